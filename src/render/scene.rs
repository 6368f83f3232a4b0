//! A shader with its inputs and its size, ready to run.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::buffers::Buffers;
use crate::engine::{Batch, Cancel, Grid, Job, Kernel, Outcome, Plan, RunError, SIDE, SlotMode};
use crate::front::{Bindings, Drawn, Inputs, Pipeline, Step};
use crate::ir::Program;
use crate::passes::{self, Culling};
use crate::picture::{Picture, Size, Texels, shown};
use crate::source::Source;
use crate::{Error, Runtime, Shader};

/// Large pictures are worked on in bands of about this many pixels, to keep memory flat.
const BAND_PIXELS: usize = 1 << 17;

impl Shader {
    /// Draws the shader on the CPU, opaque.
    pub fn render(&self, size: Size, inputs: &Inputs) -> Result<Picture, Error> {
        self.render_on(&Runtime::default(), size, inputs)
    }

    /// Draws the shader, opaque, with all its numbers compiled in as a GPU's compiler would have them.
    pub fn render_on(
        &self,
        runtime: &Runtime,
        size: Size,
        inputs: &Inputs,
    ) -> Result<Picture, Error> {
        self.painter(runtime, size, inputs, false)?(inputs)
    }

    /// Draws the shader with its alpha, which is taken as straight unless the shader says that it is premultiplied.
    pub fn render_transparent(
        &self,
        runtime: &Runtime,
        size: Size,
        inputs: &Inputs,
    ) -> Result<Picture, Error> {
        self.painter(runtime, size, inputs, true)?(inputs)
    }

    /// What draws the shader as those two do, with the time, the frame and the mouse of any inputs.
    /// It compiles once, and buffers carry on from one call to the next.
    pub fn painter(
        &self,
        runtime: &Runtime,
        size: Size,
        inputs: &Inputs,
        is_transparent: bool,
    ) -> Result<impl Fn(&Inputs) -> Result<Picture, Error> + use<>, Error> {
        let (fixed, values) = (vec![false; self.wires().len()], self.values());
        let channels = 3 + usize::from(is_transparent);
        let scene = Scene::of_channels(channels, self, &fixed, inputs, size, runtime)?;
        let is_premultiplied = is_transparent && self.source().is_premultiplied();
        Ok(move |inputs: &Inputs| {
            let picture = scene.at(inputs)?.render(&values, &Cancel::default())?;
            Ok(match is_premultiplied {
                true => picture.unpremultiplied(),
                false => picture,
            })
        })
    }
}

/// A shader with its inputs and its size, as a program whose free wires can take any values.
#[derive(Clone)]
pub struct Scene {
    /// The size of its picture.
    pub size: Size,
    /// What runs it.
    pub runtime: Runtime,
    /// Its outputs are red, green and blue, and alpha if that was asked for, all unclamped.
    pub program: Arc<Program>,
    /// The same with its loops culled, and what that needs, if any can be.
    culled: Option<Arc<(Program, Arc<Culling>)>>,
    pub(super) source: Source,
    pub(super) pipeline: Arc<Pipeline>,
    /// Which of the pipeline's passes it is.
    pub(super) pass: usize,
    pub(super) words: Vec<u32>,
    pub(super) texels: Texels,
    /// What draws the textures that `texels` lacks, anew for any values.
    pub(super) buffers: Option<Arc<Buffers>>,
    drawing: Arc<OnceLock<Result<Arc<dyn Kernel>, RunError>>>,
}

impl Scene {
    /// A scene without alpha. Wires that are not `free` are compiled in with the values that they have.
    pub fn new(
        shader: &Shader,
        free: &[bool],
        inputs: &Inputs,
        size: Size,
        runtime: &Runtime,
    ) -> Result<Scene, Error> {
        Scene::of_channels(3, shader, free, inputs, size, runtime)
    }

    pub(super) fn of_channels(
        channels: usize,
        shader: &Shader,
        free: &[bool],
        inputs: &Inputs,
        size: Size,
        runtime: &Runtime,
    ) -> Result<Scene, Error> {
        Scene::shown(shader, free, inputs, size, runtime, |mut program| {
            program.outputs.truncate(channels);
            program
        })
    }

    /// A scene whose pictures have the shader's alpha.
    pub(crate) fn transparent(
        shader: &Shader,
        free: &[bool],
        inputs: &Inputs,
        size: Size,
        runtime: &Runtime,
    ) -> Result<Scene, Error> {
        Scene::of_channels(4, shader, free, inputs, size, runtime)
    }

    /// The shader's last pass, with the outputs that `finish` makes of its RGBA.
    pub(super) fn shown(
        shader: &Shader,
        free: &[bool],
        inputs: &Inputs,
        size: Size,
        runtime: &Runtime,
        finish: impl FnOnce(Program) -> Program,
    ) -> Result<Scene, Error> {
        let pipeline = Arc::new(shader.pipeline(inputs, size)?);
        let mut scene = Scene::of_pass(
            shader,
            free,
            &pipeline,
            pipeline.shown().pass,
            runtime,
            finish,
        )?;
        scene.buffers = Buffers::new(shader, free, &scene)?.map(Arc::new);
        Ok(scene)
    }

    /// One pass in the last frame, with nothing in the channels that other passes feed.
    pub(super) fn of_pass(
        shader: &Shader,
        free: &[bool],
        pipeline: &Arc<Pipeline>,
        pass: usize,
        runtime: &Runtime,
        finish: impl FnOnce(Program) -> Program,
    ) -> Result<Scene, Error> {
        let program = finish(shader.lower(free, &pipeline.stages[pass].bindings)?);
        let mut scene = Scene::uncullable(shader, &program, pipeline, pass, runtime);
        let culled = passes::cull(&scene.program, runtime.passes);
        scene.culled = culled.map(|(program, culling)| (program, Arc::new(culling)).into());
        Ok(scene)
    }

    /// A scene that runs every iteration of any program that was lowered from a pass.
    pub(super) fn uncullable(
        shader: &Shader,
        program: &Program,
        pipeline: &Arc<Pipeline>,
        pass: usize,
        runtime: &Runtime,
    ) -> Scene {
        Scene {
            size: pipeline.stages[pass].size(),
            runtime: runtime.clone(),
            program: passes::simplify(program, runtime.passes).into(),
            culled: None,
            source: shader.source().clone(),
            pipeline: pipeline.clone(),
            pass,
            words: pipeline.words(Step { pass, age: 0 }),
            texels: pipeline.texels(pass, &[]),
            buffers: None,
            drawing: Arc::default(),
        }
    }

    /// The same scene with the time, the frame and the mouse of other inputs. It compiles nothing
    /// anew, and its buffers carry on from an earlier frame that either has drawn.
    pub fn at(&self, inputs: &Inputs) -> Result<Scene, Error> {
        let pipeline = Arc::new(self.pipeline.at(inputs));
        let buffers = self.buffers.as_ref().map(|buffers| buffers.at(&pipeline));
        let buffers = buffers.transpose().map_err(|cause| Error::Lower {
            file: self.source.name().to_owned(),
            cause,
        })?;
        Ok(Scene {
            words: pipeline.words(pipeline.shown()),
            buffers: buffers.map(Arc::new),
            pipeline,
            ..self.clone()
        })
    }

    /// The same pass in one step of a pipeline, reading buffers that are already drawn.
    pub(super) fn in_step(&self, pipeline: &Pipeline, step: Step, drawn: &Drawn) -> Scene {
        Scene {
            words: pipeline.words(step),
            texels: pipeline.texels(step.pass, drawn),
            buffers: None,
            ..self.clone()
        }
    }

    pub(super) fn bindings(&self) -> &Bindings {
        &self.pipeline.stages[self.pass].bindings
    }

    /// The free wires that act through buffers, which [`Self::program`] does not show.
    pub(crate) fn buffer_wires(&self) -> &[usize] {
        self.buffers.as_ref().map_or(&[], |buffers| &buffers.wires)
    }

    /// The plan for a program that is derived from this one. Culling keeps values, smooth
    /// derivatives and edges, but not the derivatives that the `sigmoid` estimator gives far jumps.
    pub(super) fn plan(
        &self,
        cull: bool,
        slots: SlotMode,
        derive: impl FnOnce(&Program) -> Program,
    ) -> Plan {
        let culled = self.culled.as_ref().filter(|_| cull);
        Plan {
            program: derive(culled.map_or(&*self.program, |culled| &culled.0)),
            culling: culled.map(|culled| culled.1.clone()),
            slots,
            passes: self.runtime.passes,
        }
    }

    /// Every run of a kernel comes through here. `more_inputs` follow the shader's own, from
    /// [`Inputs::WORDS`] on.
    pub(super) fn run(
        &self,
        kernel: &dyn Kernel,
        wires: &[f32],
        more_inputs: &[f32],
        batch: &Batch,
        cancel: &Cancel,
    ) -> Result<Outcome, RunError> {
        if let Some(buffers) = &self.buffers {
            let scene = self.in_step(
                &self.pipeline,
                self.pipeline.shown(),
                &buffers.drawn(wires, cancel)?,
            );
            return scene.run(kernel, wires, more_inputs, batch, cancel);
        }
        let job = Job {
            wires,
            inputs: &[&self.words, bytemuck::cast_slice(more_inputs)].concat(),
            texels: &self.texels,
            batch,
            interrupted: &|| cancel.is_cancelled(),
            allowance: cancel.allowance(),
        };
        kernel.run(&job).map_err(|error| match error {
            RunError::Endless(_) => RunError::Endless(self.loop_place(wires)),
            other => other,
        })
    }

    /// The unclamped colours of any samples. The kernel is loaded on the first call.
    pub(crate) fn draw(
        &self,
        values: &[f32],
        batch: &Batch,
        cancel: &Cancel,
    ) -> Result<Batch, RunError> {
        let load =
            || (self.runtime.engine).load(&self.plan(true, SlotMode::Summed, Program::clone));
        let kernel = self.drawing.get_or_init(load).clone()?;
        Ok(self.run(&*kernel, values, &[], batch, cancel)?.samples)
    }

    /// The exact picture, given one value for each wire.
    pub fn render(&self, values: &[f32], cancel: &Cancel) -> Result<Picture, RunError> {
        self.render_at(self.size, values, cancel)
    }

    /// A picture of `size`, which is no larger than the scene's, made of the nearest pixels of that.
    pub fn render_at(
        &self,
        size: Size,
        values: &[f32],
        cancel: &Cancel,
    ) -> Result<Picture, RunError> {
        let (width, height) = (size.width as usize, size.height as usize);
        let centre = |at: usize, count: usize, all: u32| {
            ((2 * at + 1) * all as usize / (2 * count)) as f32 + 0.5
        };
        let has_alpha = self.program.outputs.len() == 4;
        let mut pixels = bytemuck::zeroed_vec::<[f32; 4]>(size.area());
        for rows in bands(width, height) {
            let grid = Grid::new(width, rows.len());
            let batch = if size == self.size {
                grid.centres(rows.start)
            } else {
                grid.batch(|x, y, _| {
                    [
                        centre(x, width, self.size.width),
                        centre(rows.start + y, height, self.size.height),
                    ]
                })
            };
            let colours = self.draw(values, &batch, cancel)?;
            let copy_row = |(y, row): (usize, &mut [[f32; 4]])| {
                for (pixels, x) in row.chunks_mut(SIDE).zip((0..).step_by(SIDE)) {
                    let sample = grid.sample(x, y);
                    let of = |channel| colours.row(sample, channel);
                    let (r, g, b) = (of(0), of(1), of(2));
                    let a = if has_alpha { of(3) } else { &[1.0; SIDE] };
                    for (x, pixel) in (0..SIDE).zip(pixels) {
                        *pixel = [shown(r[x]), shown(g[x]), shown(b[x]), shown(a[x])];
                    }
                }
            };
            let band = pixels
                .par_rchunks_mut(width)
                .skip(rows.start)
                .take(rows.len());
            let fewest_rows = BAND_PIXELS / 16 / width + 1;
            band.with_min_len(fewest_rows)
                .enumerate()
                .for_each(copy_row);
        }
        Ok(Picture::new(size, pixels))
    }
}

/// The rows of each band of a picture.
pub fn bands(width: usize, height: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let rows = (BAND_PIXELS / width).max(1).next_multiple_of(32);
    (0..height)
        .step_by(rows)
        .map(move |first| first..height.min(first + rows))
}
