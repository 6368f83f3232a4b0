//! Derivatives, emitted as more IR.
//!
//! `rules` gives each operation its local slopes, once. `reverse` transposes them into the backward
//! sweep, for a gradient or for Jacobian rows. `blame` runs them forward, for the screen-space
//! slopes that locate a hard edge. `jumps` says where operations jump.

mod blame;
mod guards;
mod jumps;
mod reverse;
mod rules;

pub use blame::{Blame, blame};
pub use jumps::{Family, PerFamily};
pub use reverse::{Reverse, Slot};
pub use rules::Slopes;
