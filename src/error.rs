//! Everything that can go wrong between a file and a fit.

use crate::engine::RunError;
use crate::files::WriteError;
use crate::front::{CompileError, LowerError};
use crate::gpu::GpuError;
use crate::picture::PictureError;
use crate::source::{Diagnostic, SourceError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error("{file}: {cause}")]
    Lower { file: String, cause: LowerError },
    #[error(transparent)]
    Run(#[from] RunError),
    /// [`RunError::Endless`], with the place of the loop.
    #[error(transparent)]
    Loop(Diagnostic),
    #[error(transparent)]
    Picture(#[from] PictureError),
    #[error(transparent)]
    Gpu(#[from] GpuError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("the picture has nothing to fit: every pixel is transparent or masked")]
    EmptyTarget,
    #[error(
        "a starter copies a picture's positions: the texture loss needs a shader of a material"
    )]
    TextureWithoutShader,
    #[error("the project has no picture to fit to")]
    NoPicture,
}
