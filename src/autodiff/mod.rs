//! Derivatives, emitted as more IR.
//!
//! `rules` gives each operation its partial derivatives, once. `reverse` transposes them into the backward
//! sweep, for a gradient or for Jacobian rows. `blame` runs them forward, for the screen-space
//! derivatives that locate a hard edge. `jumps` says where operations jump.
//!
//! The sweep is made short by `links`, which bypasses nodes, and `product`, which defers
//! multiplications. `guards` confines it to the paths taken, and `tape` takes it through loops.

mod blame;
mod guards;
mod jumps;
mod links;
mod product;
mod reverse;
mod rules;
mod tape;

pub use blame::{Blame, blame};
pub use jumps::{Family, PerFamily};
pub use reverse::{Header, Reverse, Slot, differentiate, likely_log_length};
pub use rules::RuleOptions;
