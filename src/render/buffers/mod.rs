//! The passes that run before a scene's own, over as many frames as it depends on.
//!
//! To the rest of the renderer they are textures that depend on the wires: [`Buffers::drawn`] gives
//! them for any values. For derivatives, `partials` takes each step's against the wires and against
//! the texels that it read. `tangents` chains those forward, for the Jacobian, and `cotangents` chains
//! them back, for the vector-Jacobian product.

mod cotangents;
mod kept;
mod partials;
mod tangents;

use std::sync::Arc;

use self::kept::{History, Kept};
use super::{Derivatives, Sampling, Scene};
use crate::engine::{Batch, Cancel, Grid, RunError, SIDE, TILE};
use crate::front::{Drawn, LowerError, Pipeline, Stage, Step};
use crate::ir::{Def, Entry, Outline, Program, Table};
use crate::picture::{CHANNELS, Shape, Texture};
use crate::{Error, Shader};

#[derive(Clone)]
pub struct Buffers {
    pipeline: Arc<Pipeline>,
    /// One for each pass that another reads.
    buffers: Arc<[Option<Buffer>]>,
    /// For each pass, the channels through which it reads others.
    read: Vec<[bool; CHANNELS]>,
    /// The free wires that the buffers read, in order.
    pub wires: Vec<usize>,
    steps: Vec<Step>,
    history: History,
    kept: Arc<Kept>,
}

/// A pass that is drawn at every pixel, into a texture.
struct Buffer {
    scene: Scene,
    shape: Shape,
    pixels: Sampling,
    /// The sample of each texel of level 0.
    samples: Vec<u32>,
}

impl Buffers {
    /// None if the `shown` scene of the shader reads no pass.
    pub fn new(shader: &Shader, free: &[bool], shown: &Scene) -> Result<Option<Buffers>, Error> {
        let pipeline = shown.pipeline.clone();
        if !shader.source().has_buffers() {
            return Ok(None);
        }
        let buffer = |(pass, shader): (usize, Shader)| {
            let scene =
                || Scene::of_pass(&shader, free, &pipeline, pass, &shown.runtime, |rgba| rgba);
            let scene = pipeline.is_read(pass).then(scene).transpose()?;
            Ok(scene.map(|scene| Buffer::new(scene, &pipeline.stages[pass])))
        };
        let buffers =
            (shader.passes().enumerate().map(buffer)).collect::<Result<Vec<_>, Error>>()?;
        let program = |pass: usize| &buffers[pass].as_ref().map_or(shown, |it| &it.scene).program;
        let read: Vec<_> = (0..buffers.len())
            .map(|pass| drawn_channels(program(pass)))
            .collect();
        let wires = buffers
            .iter()
            .flatten()
            .flat_map(|buffer| wires_of(&buffer.scene.program));
        let idle = Buffers {
            wires: Vec::from_iter(std::collections::BTreeSet::from_iter(wires)),
            pipeline: pipeline.clone(),
            buffers: buffers.into(),
            read,
            steps: vec![],
            history: History::default(),
            kept: Arc::default(),
        };
        Ok(Some(
            idle.at(&pipeline).map_err(|cause| shader.refusal(cause))?,
        ))
    }

    /// The same passes, in the frames of a pipeline that has the same stages.
    pub fn at(&self, pipeline: &Arc<Pipeline>) -> Result<Buffers, LowerError> {
        let steps = pipeline.steps(&self.read)?;
        Ok(Buffers {
            history: History::of(pipeline, &steps),
            pipeline: pipeline.clone(),
            steps,
            ..self.clone()
        })
    }

    /// The buffers as the shown pass finds them.
    pub fn drawn(&self, values: &[f32], cancel: &Cancel) -> Result<Drawn, RunError> {
        let bits = Vec::from_iter(self.wires.iter().map(|&wire| values[wire].to_bits()));
        let known = self.kept.latest(&bits, &self.history);
        let (done, mut drawn) = known.unwrap_or_else(|| (0, self.pipeline.blank()));
        // The last frames may run other passes than those on the way to a later frame do.
        let steady = self.steps.partition_point(|step| step.age >= 2);
        for (count, &step) in (1..).zip(&self.steps).skip(done) {
            self.advance(&mut drawn, step, values, cancel)?;
            if count == steady || count == self.steps.len() {
                self.kept.keep(&bits, &self.history, count, &drawn);
            }
        }
        Ok(drawn)
    }

    fn advance(
        &self,
        drawn: &mut Drawn,
        step: Step,
        values: &[f32],
        cancel: &Cancel,
    ) -> Result<(), RunError> {
        let buffer = self.buffer(step.pass);
        let colours = (buffer.scene.in_step(&self.pipeline, step, drawn)).draw(
            values,
            &buffer.pixels.batch,
            cancel,
        )?;
        drawn[step.pass] = Some(buffer.texture(&colours));
        Ok(())
    }

    fn buffer(&self, pass: usize) -> &Buffer {
        self.buffers[pass]
            .as_ref()
            .expect("a pass that is read has a buffer")
    }

    /// The scene of each pass that another reads.
    pub fn scenes(&self) -> impl Iterator<Item = Option<&Scene>> {
        (self.buffers.iter()).map(|buffer| Some(&buffer.as_ref()?.scene))
    }
}

impl Buffer {
    fn new(scene: Scene, stage: &Stage) -> Buffer {
        let grid = Grid::new(stage.size().width as usize, stage.size().height as usize);
        let samples = grid
            .along((0..grid.height).rev())
            .map(|sample| sample as u32);
        Buffer {
            scene,
            shape: stage.shape,
            samples: samples.collect(),
            pixels: Sampling {
                batch: grid.batch(|x, y, real| [x as f32 + 0.5, y as f32 + 0.5, f32::from(real)]),
                stride: [1.0; 2],
                grid,
            },
        }
    }

    fn texture(&self, colours: &Batch) -> Arc<Texture> {
        let mut texels = Vec::with_capacity(self.shape.texels());
        let Grid { width, height, .. } = self.pixels.grid;
        for y in (0..height).rev() {
            for x in (0..width).step_by(SIDE) {
                let sample = self.pixels.grid.sample(x, y);
                let rows = [0, 1, 2, 3].map(|part| colours.row(sample, part));
                let run: [_; SIDE] = std::array::from_fn(|x| rows.map(|row| row[x]));
                texels.extend_from_slice(&run[..SIDE.min(width - x)]);
            }
        }
        Texture::new(self.shape, texels).into()
    }

    /// Where a texel's derivatives are kept: level 0 in the order of its samples, and then the others.
    #[inline]
    fn place(&self, texel: usize) -> usize {
        match self.samples.get(texel) {
            Some(&sample) => sample as usize,
            None => self.pixels.batch.tiles() * TILE + (texel - self.samples.len()),
        }
    }

    fn places(&self) -> usize {
        self.place(self.shape.texels())
    }
}

impl<const N: usize> Derivatives<N> {
    /// Those of the pass of a step, reading what was drawn before it.
    fn of_step(&self, step: Step, drawn: &Drawn) -> Derivatives<4> {
        let pass = self.buffers[step.pass]
            .as_ref()
            .expect("a pass that runs is read");
        let mut pass = pass.of_scene(pass.scene.in_step(&self.scene.pipeline, step, drawn));
        pass.skips_faint_edges = self.skips_faint_edges;
        pass
    }

    /// Those of the shown pass alone, reading what was drawn before it.
    fn after(&self, drawn: &Drawn) -> Self {
        let pipeline = &self.scene.pipeline;
        self.of_scene(self.scene.in_step(pipeline, pipeline.shown(), drawn))
    }
}

/// For each channel, whether a program reads another pass through it.
pub fn drawn_channels(program: &Program) -> [bool; CHANNELS] {
    let mut channels = [false; CHANNELS];
    for &node in Outline::new(program).live() {
        (program.graph.drawn_channel(node)).inspect(|&channel| channels[channel] = true);
    }
    channels
}

fn wires_of(program: &Program) -> Vec<usize> {
    let (graph, mut wires) = (&program.graph, vec![]);
    for &node in Outline::new(program).live() {
        let entries = match graph[node] {
            Def::Wire(wire) => &[Entry::Wire(wire)][..],
            Def::Load(table, _) if let Table::Values(entries) = &graph[table] => entries,
            _ => &[],
        };
        wires.extend(entries.iter().filter_map(|entry| match *entry {
            Entry::Wire(wire) => Some(wire as usize),
            Entry::Const(_) => None,
        }));
    }
    wires
}
