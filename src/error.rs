//! Everything that can go wrong between a file and a fit.

use crate::Choice;
use crate::engine::RunError;
use crate::files::WriteError;
use crate::fit::Loss;
use crate::front::{CompileError, LowerError};
use crate::gpu::GpuError;
use crate::picture::PictureError;
use crate::source::{Diagnostic, SourceError};

/// Why a shader could not be read, drawn or fitted. It displays as a message for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The shader's text cannot be read.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// The shader does not compile.
    #[error(transparent)]
    Compile(#[from] CompileError),
    /// The shader compiles, but shaderfit cannot run it with these inputs.
    #[error("{file}: {cause}")]
    Lower {
        /// The shader's name.
        file: String,
        /// What stands in the way.
        cause: LowerError,
    },
    /// A run failed or was cancelled.
    #[error(transparent)]
    Run(RunError),
    /// The loop at this place does not end.
    #[error(transparent)]
    Loop(Diagnostic),
    /// A picture cannot be read or written.
    #[error(transparent)]
    Picture(#[from] PictureError),
    /// A size is empty or past the limits.
    #[error(transparent)]
    Size(#[from] crate::picture::GeometryError),
    /// A GPU cannot be opened or used.
    #[error(transparent)]
    Gpu(#[from] GpuError),
    /// A file cannot be written.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// A list has the wrong length.
    #[error("expected {expected} {what}, but got {found}")]
    Length {
        /// What the list holds.
        what: &'static str,
        /// The length that it has.
        found: usize,
        /// The length that it should have.
        expected: usize,
    },
    /// A Jacobian would take more than 1 GiB.
    #[error("this Jacobian would take more than 1 GiB: use a smaller size, fewer wires or `vjp`")]
    LargeJacobian,
    /// No pixel of the target has any weight.
    #[error("the picture has nothing to fit: every pixel is transparent or masked")]
    EmptyTarget,
    /// A starter was given a loss that it cannot lower.
    #[error("this starter cannot be fitted by the {} loss: leave the choice of starter out", .0.label())]
    LossForStarter(Loss),
    /// A grade was asked for, and no channel holds a picture.
    #[error("there is nothing to recolour: give a shader, or the picture to grade as channel 0")]
    NoBefore,
    /// A project with no picture was fitted.
    #[error("the project has no picture to fit to")]
    NoPicture,
    /// A project has locks or ranges under these names, which match no wire.
    #[error("the project locks or bounds `{}`, and its shader has no such wire", .0.join("`, `"))]
    UnmatchedChoices(Vec<String>),
    /// A fit's thread panicked.
    #[error("the fit failed on a fault in shaderfit")]
    Panicked,
}

impl Error {
    pub(crate) fn check_length(
        what: &'static str,
        found: usize,
        expected: usize,
    ) -> Result<(), Error> {
        let error = Error::Length {
            what,
            found,
            expected,
        };
        if found == expected {
            Ok(())
        } else {
            Err(error)
        }
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Error {
        match &error {
            RunError::Endless(place) => place.find().map_or(Error::Run(error), Error::Loop),
            _ => Error::Run(error),
        }
    }
}
