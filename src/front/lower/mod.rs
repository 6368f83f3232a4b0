//! From a naga module to the IR, by running the module on symbols.
//!
//! Calls are inlined, composites are taken apart into scalars, and variables become the values last
//! stored in them. `flow` follows the statements, `expression` and `builtins` compute, `data` holds
//! composites, and `texture` samples the channels.

mod builtins;
mod checks;
mod data;
mod expression;
mod flow;
mod packing;
mod texture;
mod work;
mod writes;

use naga::{AddressSpace, Handle, TypeInner};
use rustc_hash::FxHashMap;

use super::pipeline::{LARGEST_BUFFER, MOST_BUFFER_PIXELS};
use super::{Bindings, CompileError, Module, bindings, on_deep_stack};
use crate::ir::{Builder, Def, Entry, Folding, Program, TableId, Value, X, Y};
use crate::source::{Source, Syntax};
pub use checks::Check;
use data::{Data, Kind, Place, Root};
use flow::{Call, State};

/// The most operations that a shader may have once its calls are inlined.
pub const MOST_NODES: usize = 1_500_000;
/// The most loops within each other. The passes need the rest of what a builder allows.
const DEEPEST_LOOPS: usize = Builder::DEEPEST - 4;
/// The most blocks within each other, through all calls.
const DEEPEST_BLOCKS: usize = 5_000;
/// The most numbers in one variable.
pub const LARGEST_VARIABLE: u32 = 1 << 17;

/// Why a shader that compiles cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LowerError {
    /// A function uses something that shaderfit lacks.
    #[error("{what}, in `{function}`, is not supported")]
    Unsupported { what: String, function: String },
    /// This channel is read, and has no picture.
    #[error("the shader reads iChannel{0}, which has no picture")]
    Unbound(usize),
    /// Its buffers would run too long to reach this frame.
    #[error(
        "to reach frame {0}, the buffers would draw more than {MOST_BUFFER_PIXELS} pixels: choose an earlier time or a smaller size"
    )]
    ManyFrames(i32),
    /// One of its buffers is too large.
    #[error(
        "a buffer may have at most {LARGEST_BUFFER} texels, mip levels included: choose a smaller size"
    )]
    LargeBuffer,
    /// It has too many operations.
    #[error("the shader has more than {MOST_NODES} operations once its calls are written out")]
    TooLarge,
    /// One of its variables is too large.
    #[error("a variable of the shader holds more than {LARGEST_VARIABLE} numbers")]
    LargeVariable,
    /// Its loops or blocks nest too deeply.
    #[error(
        "the shader has more than {DEEPEST_LOOPS} loops or {DEEPEST_BLOCKS} blocks within each other"
    )]
    TooDeep,
    /// The compiler failed.
    #[error("the shader compiler failed on this shader")]
    Failed,
}

impl LowerError {
    /// The error with its place, if it has one: a sampler, the call of a built-in function, or else the function.
    pub(crate) fn placed(&self, source: &Source) -> Option<CompileError> {
        let Syntax { code, outline, .. } = source.syntax();
        if let &LowerError::Unbound(channel) = self {
            let name = source.channel_names()[channel].take()?;
            let cause = format!("the shader reads `{name}`, which has no picture");
            let sampler = outline
                .variables
                .iter()
                .find(|found| code.is(found.name, &name));
            return Some(code.fault_at(*sampler?.uses.first()?, cause).into());
        }
        let LowerError::Unsupported { what, function } = self else {
            return None;
        };
        let named = || {
            outline
                .functions
                .iter()
                .filter(|found| code.is(found.name, function))
        };
        let call = named().flat_map(|found| found.body.clone()).find(|&at| {
            code.is(at + 1, "(") && builtins::wgsl_name(code.text(at)) == what.trim_matches('`')
        });
        let fault = match call {
            Some(at) => code.fault_at(at, format!("`{}` is not supported", code.text(at))),
            None => code.fault_at(named().next()?.name, self),
        };
        Some(fault.into())
    }
}

type Lowered<T> = Result<T, LowerError>;

/// The program whose outputs are the shader's red, green, blue and alpha. `wires` says for each wire
/// whether it stays one or is compiled in. Of the channels, only the shapes matter.
pub fn lower(module: &Module, wires: &[Entry], channels: &Bindings) -> Lowered<Program> {
    let run = || {
        let builder = Builder::new(Folding::default());
        let colour = Lowering::new(&builder, &module.naga, wires, channels)?.entry_point()?;
        Ok(builder.finish(colour))
    };
    on_deep_stack(run).unwrap_or(Err(LowerError::Failed))
}

/// A program with no outputs, whose slots hold one count for each of the checks.
pub fn lower_checks(
    module: &Module,
    wires: &[Entry],
    channels: &Bindings,
) -> Lowered<(Program, Vec<Check>)> {
    let run = || {
        let builder = Builder::new(Folding::default());
        let mut lowering = Lowering::new(&builder, &module.naga, wires, channels)?;
        lowering.checks = Some(vec![]);
        lowering.entry_point()?;
        Ok((builder.finish([]), lowering.checks.unwrap_or_default()))
    };
    on_deep_stack(run).unwrap_or(Err(LowerError::Failed))
}

struct Lowering<'b> {
    builder: &'b Builder,
    module: &'b naga::Module,
    wires: &'b [Entry],
    channels: &'b Bindings,
    constants: Vec<Data<'b>>,
    /// What each global variable's name stands for.
    globals: Vec<Data<'b>>,
    state: State<'b>,
    /// Whether the function or the loop iteration that `state.reach` is relative to is reached.
    context: Value<'b>,
    /// How many blocks are being followed.
    depth: usize,
    zeros: FxHashMap<Handle<naga::Type>, Data<'b>>,
    /// By first wire, stride and length.
    wire_tables: FxHashMap<[u32; 3], TableId>,
    global_writes: FxHashMap<Handle<naga::Function>, Vec<usize>>,
    /// What each slot counts, if checks are wanted.
    checks: Option<Vec<Check>>,
}

/// The variable that says whether the pixel was discarded.
const DISCARDED: usize = 0;

impl<'b> Lowering<'b> {
    fn new(
        builder: &'b Builder,
        module: &'b naga::Module,
        wires: &'b [Entry],
        channels: &'b Bindings,
    ) -> Lowered<Self> {
        let always = builder.truth(true);
        let state = State {
            variables: vec![Data::truth(!always)],
            reach: always,
        };
        let mut lowering = Lowering {
            builder,
            module,
            wires,
            channels,
            constants: vec![],
            globals: vec![],
            state,
            context: always,
            depth: 0,
            zeros: FxHashMap::default(),
            wire_tables: FxHashMap::default(),
            global_writes: FxHashMap::default(),
            checks: None,
        };
        for (_, expression) in module.global_expressions.iter() {
            let constant = expression::compute(&mut lowering, expression)?;
            lowering.constants.push(constant);
        }
        for (_, global) in module.global_variables.iter() {
            let global = match (global.space, global.binding.map(|binding| binding.binding)) {
                (AddressSpace::Handle, Some(binding)) => {
                    Data::Channel((binding - bindings::TEXTURES) as usize % bindings::CHANNELS)
                }
                (_, Some(bindings::WIRES)) => Data::Pointer(Place {
                    root: Root::Wires,
                    path: vec![],
                }),
                (_, Some(_)) => lowering.declare(
                    lowering.of_type(global.ty, 0, &|word| builder.add(Def::Input(word)))?,
                ),
                (_, None) => {
                    let value = match global.init {
                        Some(init) => lowering.constants[init.index()].clone(),
                        None => lowering.zero(global.ty)?,
                    };
                    lowering.declare(value)
                }
            };
            lowering.globals.push(global);
        }
        Ok(lowering)
    }

    fn entry_point(&mut self) -> Lowered<Vec<Value<'b>>> {
        let (builder, function) = (self.builder, &self.module.entry_points[0].function);
        let position = [
            builder.add(Def::Column(X)),
            builder.add(Def::Column(Y)),
            builder.float(0.0),
            builder.float(1.0),
        ];
        let arguments = vec![Data::floats(position); function.arguments.len()];
        let colour = Call::run(self, function, arguments)?;
        let discarded = self.state.variables[DISCARDED].value();
        Ok(colour
            .values()
            .into_iter()
            .take(4)
            .map(|channel| discarded.select(0.0, channel))
            .collect())
    }

    /// A pointer to a new variable.
    fn declare(&mut self, value: Data<'b>) -> Data<'b> {
        self.state.variables.push(value);
        Data::Pointer(Place {
            root: Root::Variable(self.state.variables.len() - 1),
            path: vec![],
        })
    }

    fn check_size(&self) -> Lowered<()> {
        if self.builder.size() > MOST_NODES || work::is_too_much() {
            return Err(LowerError::TooLarge);
        }
        Ok(())
    }

    fn zero(&mut self, ty: Handle<naga::Type>) -> Lowered<Data<'b>> {
        if !self.zeros.contains_key(&ty) {
            self.check_size()?;
            let zero = self.of_type(ty, 0, &|_| self.builder.bits(0))?;
            self.zeros.insert(ty, zero);
        }
        Ok(self.zeros[&ty].clone())
    }

    fn check_type(&self, ty: Handle<naga::Type>) -> Lowered<()> {
        match self.module.types[ty].inner.try_size(self.module.to_ctx()) {
            Some(bytes) if bytes / 4 <= LARGEST_VARIABLE => Ok(()),
            _ => Err(LowerError::LargeVariable),
        }
    }

    /// A value of a type that lies at byte `offset`, each scalar made from the number of its word.
    fn of_type(
        &self,
        ty: Handle<naga::Type>,
        offset: u32,
        word: &dyn Fn(u32) -> Value<'b>,
    ) -> Lowered<Data<'b>> {
        self.check_type(ty)?;
        let scalar = |offset: u32, scalar: naga::Scalar| {
            Data::Scalar(word(offset / 4), Kind::of(scalar.kind))
        };
        let vector = |offset: u32, size: naga::VectorSize, of| {
            (0..size as u32)
                .map(|part| scalar(offset + 4 * part, of))
                .collect::<Data>()
        };
        match self.module.types[ty].inner {
            TypeInner::Scalar(of) => Ok(scalar(offset, of)),
            TypeInner::Vector { size, scalar } => Ok(vector(offset, size, scalar)),
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => Ok((0..columns as u32)
                .map(|column| {
                    vector(
                        offset + 4 * column * (rows as u32).next_power_of_two(),
                        rows,
                        scalar,
                    )
                })
                .collect()),
            TypeInner::Array {
                base,
                size: naga::ArraySize::Constant(size),
                stride,
            } => (0..size.get())
                .map(|index| self.of_type(base, offset + index * stride, word))
                .collect(),
            TypeInner::Struct { ref members, .. } => members
                .iter()
                .map(|member| self.of_type(member.ty, offset + member.offset, word))
                .collect(),
            ref other => Err(unsupported(format!("the type {other:?}"), "a declaration")),
        }
    }
}

fn unsupported(what: impl Into<String>, function: &str) -> LowerError {
    LowerError::Unsupported {
        what: what.into(),
        function: function.to_owned(),
    }
}
