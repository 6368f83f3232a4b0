//! Fits the numbers in a fragment shader to a picture, hard edges included.
//!
//! The numeric literals of a shader are its *wires*. [`fit()`] differentiates the render against
//! them, moves them until it matches, and hands back the same text with better numbers:
//!
//! ```
//! use shaderfit::{Control, Inputs, Settings, Shader, Size, fit};
//!
//! let circle = |numbers: &str| {
//!     let text = format!(
//!         "const vec3 CIRCLE = vec3({numbers}); // @fit
//!          void mainImage(out vec4 colour, in vec2 pixel) {{
//!              colour = vec4(distance(pixel / iResolution.xy, CIRCLE.xy) < CIRCLE.z);
//!          }}"
//!     );
//!     Shader::from_text("circle.glsl", text)
//! };
//! let picture = circle("0.6, 0.4, 0.25")?.render(Size::new(128, 128)?, &Inputs::default())?;
//!
//! let guess = circle("0.45, 0.5, 0.15")?;
//! let fitted = fit(&guess, &[picture.into()], &Settings::default(), &Control::default())?;
//! for (found, wanted) in fitted.shader.values().into_iter().zip([0.6, 0.4, 0.25]) {
//!     assert!((found - wanted).abs() < 0.002);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Fit a shader, or draw a picture that has none | [`fit()`], [`starters::fit`] |
//! | Fit in the background, and watch, pause or stop it | [`FitJob`], [`FitHandle`] |
//! | Fit under a loss of your own | [`Renderer`] |
//! | Choose the CPU or a GPU | [`Devices`] |
//! | Write a shader for another engine | [`export`] |

#![deny(missing_docs)]

#[cfg(feature = "window")]
pub mod app;
pub mod export;
pub mod fit;
pub mod picture;
pub mod project;
pub mod source;
pub mod starters;

mod choice;
mod device;
mod error;
mod job;
mod render;
mod shader;
mod trace;

#[allow(missing_docs)]
mod autodiff;
#[allow(missing_docs)]
mod cpu;
#[allow(missing_docs)]
mod engine;
mod files;
#[allow(missing_docs)]
mod front;
#[allow(missing_docs)]
mod gallery;
#[allow(missing_docs)]
mod gpu;
#[allow(missing_docs)]
mod ir;
#[allow(missing_docs)]
mod passes;
#[allow(missing_docs)]
mod touch;

/// The compiler and the engines, for the commands, the tests and the benchmarks. They are no part
/// of the API, and may change in any version.
#[doc(hidden)]
pub mod internals {
    macro_rules! expose {
        ($($layer:ident),*) => { $(pub mod $layer { pub use crate::$layer::*; })* };
    }
    expose!(
        autodiff, cpu, engine, files, front, gallery, gpu, ir, passes, touch
    );
}

pub use choice::Choice;
pub use device::{Device, Devices, Notify, Runtime};
pub use engine::{Cancel, Clock, RunError};
pub use error::Error;
pub use files::WriteError;
pub use fit::{Control, Fitted, Settings, Target, fit};
pub use front::{CompileError, Inputs, LowerError};
pub use gpu::{Compute, Gpu, GpuError};
pub use job::{FitHandle, FitJob, Outcome, Subject};
pub use picture::{Picture, Size};
pub use render::{Disagreement, RenderOptions, Renderer, Scene};
pub use shader::Shader;
