//! A compiled shader.

use std::path::Path;
use std::sync::Arc;

use crate::front::{self, Bindings, Inputs, LowerError, Module, Pipeline};
use crate::ir::{Entry, Program};
use crate::source::passes::Feed;
use crate::source::{Source, Wire};
use crate::{Error, Size};

/// A shader's text, known to compile. Clones share their contents.
#[derive(Clone, Debug)]
pub struct Shader {
    source: Source,
    module: Arc<Module>,
}

impl Shader {
    /// Compiles a source.
    pub fn new(source: Source) -> Result<Shader, Error> {
        Ok(Shader {
            module: Arc::new(front::compile(&source)?),
            source,
        })
    }

    /// A pass whose red is the token of the first loop to take more than so many iterations.
    pub(crate) fn watching_loops(source: Source, iterations: u32) -> Result<Shader, Error> {
        let module = Arc::new(front::watch_loops(&source, iterations)?);
        Ok(Shader { source, module })
    }

    /// Reads and compiles a file, which may include others from its own folder and below.
    pub fn open(path: impl AsRef<Path>) -> Result<Shader, Error> {
        Shader::new(Source::open(path)?)
    }

    /// Compiles some text. Messages call it `name`.
    pub fn from_text(name: &str, text: impl Into<Vec<u8>>) -> Result<Shader, Error> {
        Shader::new(Source::new(name, text)?)
    }

    /// The text and its wires.
    pub fn source(&self) -> &Source {
        &self.source
    }

    #[doc(hidden)]
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Every wire, free or fixed, in source order.
    pub fn wires(&self) -> &[Wire] {
        self.source.wires()
    }

    /// The value of every wire.
    pub fn values(&self) -> Vec<f32> {
        self.source.values()
    }

    /// The same shader with one value for each wire written into its text.
    pub fn with_values(&self, values: &[f32]) -> Result<Shader, Error> {
        Error::check_length(
            "values, one for each wire",
            values.len(),
            self.wires().len(),
        )?;
        let source = self.source.with_values(values);
        let same_code = self
            .wires()
            .iter()
            .zip(source.wires())
            .all(|(old, new)| old.lifted || old.value == new.value);
        if same_code {
            Ok(Shader {
                source,
                module: self.module.clone(),
            })
        } else {
            Shader::new(self.source.with_bytes(source.bytes())?)
        }
    }

    /// Each pass as a shader of its own, with the wires of the whole, in the order in which they run.
    pub(crate) fn passes(&self) -> impl Iterator<Item = Shader> {
        let modules = self.module.earlier.iter().chain([&self.module]).cloned();
        (self.source.passes().zip(modules)).map(|(source, module)| Shader { source, module })
    }

    /// Binds the passes to some inputs.
    #[doc(hidden)]
    pub fn pipeline(&self, inputs: &Inputs, size: Size) -> Result<Pipeline, Error> {
        Pipeline::new(&self.module, inputs, size).map_err(|cause| self.refusal(cause))
    }

    /// The program as written, with RGBA as its outputs. Wires that are not `free` are constants.
    #[doc(hidden)]
    pub fn lower(&self, free: &[bool], channels: &Bindings) -> Result<Program, Error> {
        front::lower(&self.module, &self.entries(free)?, channels)
            .map_err(|cause| self.refusal(cause))
    }

    /// The program that counts undefined operations and iterations, and what each of its slots counts.
    pub(crate) fn lower_checks(
        &self,
        free: &[bool],
        channels: &Bindings,
    ) -> Result<(Program, Vec<front::Check>), Error> {
        front::lower_checks(&self.module, &self.entries(free)?, channels)
            .map_err(|cause| self.refusal(cause))
    }

    fn entries(&self, free: &[bool]) -> Result<Vec<Entry>, Error> {
        Error::check_length("flags, one for each wire", free.len(), self.wires().len())?;
        let entry = |((index, wire), &free): ((u32, &Wire), &bool)| {
            if free {
                Entry::Wire(index)
            } else {
                Entry::Const(wire.value.to_bits())
            }
        };
        Ok((0..).zip(self.wires()).zip(free).map(entry).collect())
    }

    /// Refuses inputs that leave a channel which the shader reads without a picture.
    pub fn check_channels(&self, inputs: &Inputs) -> Result<(), Error> {
        let lacks = |channel: usize| {
            let needs =
                |pass: &Module| pass.channels()[channel] && pass.pass.feeds[channel] == Feed::Given;
            inputs.channels[channel].is_none() && self.module.passes().any(needs)
        };
        let unbound = (0..inputs.channels.len()).find(|&channel| lacks(channel));
        unbound.map_or(Ok(()), |channel| {
            Err(self.refusal(LowerError::Unbound(channel)))
        })
    }

    pub(crate) fn refusal(&self, cause: LowerError) -> Error {
        if let Some(placed) = cause.placed(&self.source) {
            return placed.into();
        }
        Error::Lower {
            file: self.source.name().to_owned(),
            cause,
        }
    }

    /// For each wire, whether its text leaves it free.
    pub fn unfixed(&self) -> Vec<bool> {
        self.wires()
            .iter()
            .map(|wire| wire.fixed.is_none())
            .collect()
    }
}
