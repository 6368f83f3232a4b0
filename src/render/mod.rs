//! Pictures of a shader, and their derivatives against its wires, hard edges included.
//!
//! A `scene` is a shader with its inputs and its size, as a program. `derivatives` gives that
//! program's two products, the vector-Jacobian product and the Jacobian, from the `kernels` for the
//! smooth part and the `edges` for the jumps. [`Renderer`] offers them for whole pictures, and the
//! losses use them on a `sampling` of the pixels. A shader of several passes has `buffers` behind its scene.

mod alpha;
mod buffers;
mod cells;
mod checks;
mod derivatives;
mod disagreement;
mod edges;
mod endless;
mod kernels;
pub(crate) mod lanes;
mod points;
mod renderer;
mod sampling;
mod scene;

pub(crate) use cells::Cells;
pub(crate) use checks::Checks;
pub(crate) use derivatives::Plane;
pub use derivatives::{Estimator, Temperatures};
pub use disagreement::Disagreement;
pub use edges::Edge;
pub(crate) use kernels::{At, Clamping, Derivatives, Residual};
pub use renderer::{RenderOptions, Renderer};
pub(crate) use sampling::{GIVEN, Sampling, WEIGHT};
pub use scene::Scene;
pub(crate) use scene::bands;
