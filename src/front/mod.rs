//! Compiles a [`Source`] to a validated naga module in which each wire is a read of a buffer.
//!
//! Whatever form the shader has, its module has one entry point: a fragment one that takes
//! `@builtin(position)` and gives the colour at location 0. The position is Shadertoy's `fragCoord`,
//! so row 0 is the bottom one. Resources are as in [`bindings`]. As always in naga, a variable without
//! an initialiser starts at zero, a local one on every call.

mod cache;
mod glsl;
mod inputs;
mod lower;
mod pipeline;
mod rewrite;
mod statements;
mod table;
mod uniforms;
mod watch;
mod wgsl;

use std::ops::Deref;
use std::sync::Arc;

use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};

pub use self::inputs::Inputs;
pub use self::lower::{Check, LowerError, lower, lower_checks};
pub use self::pipeline::{Binding, Bindings, Content, Drawn, Pipeline, Stage, Step};
use crate::source::passes::Pass;
use crate::source::{Diagnostic, Language, Sampling, Source, Syntax};

/// The bindings of group 0. A module need not declare those that it does not use.
pub mod bindings {
    /// A uniform struct, filled by [`super::Pipeline::words`].
    pub const INPUTS: u32 = 0;
    /// A read-only `array<f32>`, or a struct of one, with a value for each wire.
    pub const WIRES: u32 = 1;
    pub use crate::source::limits::CHANNELS;
    /// The first of the channels' textures. Each has its first row at the bottom.
    pub const TEXTURES: u32 = 2;
    /// The first of the channels' samplers.
    pub const SAMPLERS: u32 = TEXTURES + CHANNELS as u32;
}

/// glslang and naga recurse over a shader's syntax. This holds the deepest that the limits let in.
const STACK_BYTES: usize = 128 << 20;

/// In `f32`, `tanh` is 1 well before this. Beyond it, GPUs divide one overflowed exponential by another.
const TANH_REACH: f32 = 15.0;

/// A compiled pass, with those that run before it. It does not depend on the values of lifted wires.
#[derive(Clone, Debug)]
pub struct Module {
    pub naga: naga::Module,
    pub info: ModuleInfo,
    channels: [bool; bindings::CHANNELS],
    key: u64,
    pub(crate) pass: Pass,
    sampling: [Sampling; bindings::CHANNELS],
    pub(crate) earlier: Vec<Arc<Module>>,
}

impl Module {
    fn new(naga: naga::Module, info: ModuleInfo, channels: [bool; bindings::CHANNELS]) -> Module {
        Module {
            naga,
            info,
            channels,
            key: 0,
            pass: Pass::default(),
            sampling: Default::default(),
            earlier: vec![],
        }
    }

    /// Every pass in the order in which they run, this one last.
    pub fn passes(&self) -> impl Iterator<Item = &Module> {
        self.earlier.iter().map(AsRef::as_ref).chain([self])
    }

    /// Which of the channels this pass reads.
    pub fn channels(&self) -> [bool; bindings::CHANNELS] {
        self.channels
    }

    /// The channels through which some pass would read a picture that is bound to them.
    pub fn picture_channels(&self) -> [bool; bindings::CHANNELS] {
        std::array::from_fn(|at| {
            (self.passes()).any(|pass| pass.channels[at] && pass.pass.feeds[at].takes_picture())
        })
    }

    /// A hash of the code, which editing a lifted wire, a comment or the layout leaves the same.
    pub fn key(&self) -> u64 {
        self.key
    }
}

/// A shader that does not compile, or uses something unsupported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct CompileError(#[from] pub Diagnostic);

impl Deref for CompileError {
    type Target = Diagnostic;

    fn deref(&self) -> &Diagnostic {
        &self.0
    }
}

/// Compiles a shader, or recalls the module of a recent one with the same [`Module::key`].
pub fn compile(source: &Source) -> Result<Module, CompileError> {
    let passes = source.passes().map(|pass| compile_watching(&pass, None));
    let mut passes = passes.collect::<Result<Vec<_>, _>>()?;
    let key = cache::key(Vec::from_iter(passes.iter().map(Module::key)));
    let shown = passes.pop().expect("a shader has a pass");
    let earlier = passes.into_iter().map(Arc::new).collect();
    Ok(Module {
        key,
        earlier,
        ..shown
    })
}

/// Compiles one pass so that its red is the token that starts a loop which took more than
/// `most_iterations`, or 0 if none did.
pub(crate) fn watch_loops(source: &Source, most_iterations: u32) -> Result<Module, CompileError> {
    compile_watching(source, Some(most_iterations))
}

fn compile_watching(source: &Source, most_iterations: Option<u32>) -> Result<Module, CompileError> {
    let failed = || Diagnostic::of_file(source.name(), "the shader compiler failed on this shader");
    Ok(on_deep_stack(|| recall_or_build(source, most_iterations)).ok_or_else(failed)??)
}

fn recall_or_build(source: &Source, most_iterations: Option<u32>) -> Result<Module, Diagnostic> {
    let language = source.form().language();
    let lifted = match language {
        Language::Glsl => glsl::lift(source, most_iterations)?,
        Language::Wgsl => wgsl::lift(source, most_iterations)?,
    };
    let Syntax { pass, sampling, .. } = source.syntax();
    let key = cache::key((&lifted.text, pass, sampling));
    let module = match cache::recall(&lifted.text) {
        Some(module) => module,
        None => {
            let module = match language {
                Language::Glsl => glsl::translate(source, &lifted)?,
                Language::Wgsl => wgsl::translate(&lifted)?,
            };
            cache::keep(lifted.text, &module);
            module
        }
    };
    Ok(Module {
        key,
        pass: pass.clone(),
        sampling: *sampling,
        ..module
    })
}

/// Runs work that recurses over a shader. `None` if it panics, or no thread can be had.
pub(crate) fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, work).ok()?.join().ok()
    })
}

type Invalid = Box<naga::WithSpan<ValidationError>>;

/// Validates a module, and then drops whatever its entry point does not reach.
fn validate_and_compact(module: &mut naga::Module) -> Result<ModuleInfo, Invalid> {
    let mut validator = Validator::new(
        ValidationFlags::all(),
        Capabilities::SHADER_FLOAT16_IN_FLOAT32,
    );
    validator.validate(module)?;
    naga::compact::compact(module, naga::compact::KeepUnused::No);
    Ok(validator.validate(module)?)
}

/// The innermost cause, as the outer ones only say where in the module it lies.
fn cause_of(error: &Invalid) -> String {
    let causes = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| {
        cause.source()
    });
    causes.last().map(ToString::to_string).unwrap_or_default()
}
