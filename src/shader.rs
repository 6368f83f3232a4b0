//! A compiled shader, and a scene: that shader ready to run.

mod disagreement;
mod endless;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::Error;
use crate::cpu::Cpu;
use crate::engine::{Batch, Engine, Grid, Job, Kernel, Outcome, Plan, RunError, SIDE, SlotMode};
use crate::front::{self, Inputs, LowerError, Module};
use crate::ir::{Entry, Program};
use crate::passes::{self, Culling, Passes};
use crate::picture::{Picture, Size, Texels, shown};
use crate::source::{Source, Wire};

pub use disagreement::Disagreement;

/// Large pictures are worked on in bands of about this many pixels, to keep memory flat.
const BAND_PIXELS: usize = 1 << 17;

/// A shader's text, known to compile. Clones share their contents.
#[derive(Clone, Debug)]
pub struct Shader {
    source: Source,
    module: Arc<Module>,
}

impl Shader {
    pub fn new(source: Source) -> Result<Shader, Error> {
        Ok(Shader {
            module: Arc::new(front::compile(&source)?),
            source,
        })
    }

    pub fn open(path: impl AsRef<Path>) -> Result<Shader, Error> {
        Shader::new(Source::open(path)?)
    }

    /// `name` stands in messages.
    pub fn from_text(name: &str, text: impl Into<Vec<u8>>) -> Result<Shader, Error> {
        Shader::new(Source::new(name, text)?)
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn wires(&self) -> &[Wire] {
        self.source.wires()
    }

    pub fn values(&self) -> Vec<f32> {
        self.source.values()
    }

    /// The same shader with one value for each wire written into its text.
    pub fn with_values(&self, values: &[f32]) -> Result<Shader, Error> {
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

    /// Draws the shader on the CPU, opaque.
    pub fn render(&self, size: Size, inputs: &Inputs) -> Result<Picture, Error> {
        self.render_on(&Runtime::default(), size, inputs)
    }

    /// Draws the shader with all its numbers compiled in, as a GPU's compiler would have them.
    pub fn render_on(
        &self,
        runtime: &Runtime,
        size: Size,
        inputs: &Inputs,
    ) -> Result<Picture, Error> {
        let fixed = vec![false; self.wires().len()];
        Scene::new(self, &fixed, inputs, size, runtime)?
            .render(&[], &|| false)
            .map_err(|error| self.with_loop_found(error.into(), size, inputs))
    }

    /// Refuses inputs that leave a channel which the shader reads without a picture.
    pub fn check_channels(&self, inputs: &Inputs) -> Result<(), Error> {
        let unbound = self
            .module
            .channels()
            .iter()
            .zip(&inputs.channels)
            .position(|(&read, channel)| read && channel.is_none());
        unbound.map_or(Ok(()), |channel| {
            Err(self.refusal(LowerError::Unbound(channel)))
        })
    }

    fn refusal(&self, cause: LowerError) -> Error {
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

/// What runs programs. The default is the CPU with every pass.
#[derive(Clone)]
pub struct Runtime {
    pub engine: Arc<dyn Engine>,
    pub passes: Passes,
}

impl Default for Runtime {
    fn default() -> Self {
        Runtime {
            engine: Arc::new(Cpu::default()),
            passes: Passes::default(),
        }
    }
}

/// A shader with its inputs and its size, as a program whose free wires can take any values.
pub struct Scene {
    pub size: Size,
    pub runtime: Runtime,
    /// Its outputs are red, green and blue, unclamped.
    pub program: Program,
    /// The same with loop turns culled, and what that needs, if any can be.
    culled: Option<(Program, Arc<Culling>)>,
    inputs: Vec<u32>,
    texels: Texels,
    drawing: OnceLock<Result<Arc<dyn Kernel>, RunError>>,
}

impl Scene {
    /// Wires that are not `free` are compiled in with the values that they have.
    pub fn new(
        shader: &Shader,
        free: &[bool],
        inputs: &Inputs,
        size: Size,
        runtime: &Runtime,
    ) -> Result<Scene, Error> {
        let program = passes::simplify(&Scene::lower(shader, free, inputs)?, runtime.passes);
        let culled = passes::cull(&program, runtime.passes)
            .map(|(program, culling)| (program, Arc::new(culling)));
        Ok(Scene {
            size,
            runtime: runtime.clone(),
            program,
            culled,
            inputs: inputs.words(size),
            texels: front::texels(inputs),
            drawing: OnceLock::new(),
        })
    }

    /// The program before any pass.
    pub fn lower(shader: &Shader, free: &[bool], inputs: &Inputs) -> Result<Program, Error> {
        let entry = |((index, wire), &free): ((u32, &Wire), &bool)| {
            if free {
                Entry::Wire(index)
            } else {
                Entry::Const(wire.value.to_bits())
            }
        };
        let entries: Vec<Entry> = (0..).zip(shader.wires()).zip(free).map(entry).collect();
        front::lower(shader.module(), &entries, inputs).map_err(|cause| shader.refusal(cause))
    }

    /// The program to derive others from, and the plan for one so derived. Culling keeps values,
    /// plain derivatives and edges, but not the slopes that the `sigmoid` estimator gives far jumps.
    pub(crate) fn plan(
        &self,
        cull: bool,
        slots: SlotMode,
        derive: impl FnOnce(&Program) -> Program,
    ) -> Plan {
        let culled = self.culled.as_ref().filter(|_| cull);
        let program = derive(culled.map_or(&self.program, |culled| &culled.0));
        Plan {
            program,
            culling: culled.map(|culled| culled.1.clone()),
            slots,
            passes: self.runtime.passes,
        }
    }

    /// `more_inputs` follow the shader's own, from [`Inputs::WORDS`] on.
    pub(crate) fn run(
        &self,
        kernel: &dyn Kernel,
        wires: &[f32],
        more_inputs: &[f32],
        batch: &Batch,
        interrupted: &(dyn Fn() -> bool + Sync),
    ) -> Result<Outcome, RunError> {
        let inputs = &[&self.inputs, bytemuck::cast_slice(more_inputs)].concat();
        kernel.run(&Job {
            wires,
            inputs,
            texels: &self.texels,
            batch,
            interrupted,
        })
    }

    /// The unclamped colours of any samples. The kernel is loaded on the first call.
    fn draw(
        &self,
        values: &[f32],
        batch: &Batch,
        interrupted: &(dyn Fn() -> bool + Sync),
    ) -> Result<Outcome, RunError> {
        let load = || {
            self.runtime
                .engine
                .load(&self.plan(true, SlotMode::Summed, Program::clone))
        };
        let kernel = self.drawing.get_or_init(load).clone()?;
        self.run(&*kernel, values, &[], batch, interrupted)
    }

    /// The exact picture for one value for each wire, opaque.
    pub fn render(
        &self,
        values: &[f32],
        interrupted: &(dyn Fn() -> bool + Sync),
    ) -> Result<Picture, RunError> {
        let width = self.size.width as usize;
        let mut pixels = bytemuck::zeroed_vec::<[f32; 4]>(self.size.area());
        for rows in bands(width, self.size.height as usize) {
            let grid = Grid::new(width, rows.len());
            let batch = grid.centres(rows.start);
            let colours = self.draw(values, &batch, interrupted)?.samples;
            pixels
                .par_rchunks_mut(width)
                .skip(rows.start)
                .take(rows.len())
                .with_min_len(BAND_PIXELS / 16 / width + 1)
                .enumerate()
                .for_each(|(y, row)| {
                    for (pixels, x) in row.chunks_mut(SIDE).zip((0..).step_by(SIDE)) {
                        let sample = grid.sample(x, y);
                        let [r, g, b] = [
                            colours.row(sample, 0),
                            colours.row(sample, 1),
                            colours.row(sample, 2),
                        ];
                        for (x, pixel) in (0..SIDE).zip(pixels) {
                            *pixel = [shown(r[x]), shown(g[x]), shown(b[x]), 1.0];
                        }
                    }
                });
        }
        Ok(Picture::new(self.size, pixels))
    }
}

/// The rows of each band of a picture.
pub(crate) fn bands(width: usize, height: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let rows = (BAND_PIXELS / width).max(1).next_multiple_of(32);
    (0..height)
        .step_by(rows)
        .map(move |first| first..height.min(first + rows))
}
