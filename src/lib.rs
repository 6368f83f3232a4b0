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

#[cfg(feature = "window")]
pub mod app;
pub mod autodiff;
mod choice;
pub mod cpu;
mod device;
pub mod engine;
mod error;
pub mod export;
pub mod files;
pub mod fit;
pub mod front;
pub mod gallery;
pub mod gpu;
pub mod ir;
mod job;
pub mod passes;
pub mod picture;
pub mod project;
mod render;
mod shader;
pub mod source;
pub mod starters;

pub use choice::Choice;
pub use device::{Device, Devices, Notify, Runtime};
pub use engine::{Cancel, Clock};
pub use error::Error;
pub use fit::{Control, Fitted, Settings, Target, fit};
pub use front::Inputs;
pub use job::{FitHandle, FitJob, Outcome, Subject};
pub use picture::{Picture, Size};
pub use render::{Disagreement, RenderOptions, Renderer, Scene};
pub use shader::Shader;
