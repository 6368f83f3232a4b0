//! A shader's passes, bound to its inputs and its size: what each reads, and in which frames it runs.

use std::sync::Arc;

use super::bindings::CHANNELS;
use super::{Inputs, LowerError, Module};
use crate::picture::{Dimension, Filter, Medium, Shape, Size, Texels, Texture, Wrap};
use crate::source::passes::{BLACK, CUBE_SIDE, Canvas, Feed};
use crate::source::sides;

/// The most pixels that the buffers may draw for one picture, over all frames.
pub const MOST_BUFFER_PIXELS: u64 = 1 << 32;
/// The most texels in one buffer, mip levels included. Derivatives count them in a float.
pub const LARGEST_BUFFER: usize = 1 << 24;
/// A smaller buffer takes about as long to draw as one of so many pixels.
const SMALLEST_BUFFER: usize = 64 * 64;

/// A texture as one channel of one pass reads it.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The levels that the channel reads, which may be fewer than the texture has.
    pub shape: Shape,
    pub wrap: Wrap,
    pub filter: Filter,
    pub content: Content,
    /// `iChannelResolution`.
    pub resolution: [u32; 3],
}

#[derive(Clone, Debug)]
pub enum Content {
    Still(Arc<Texture>),
    /// What the pass of this index drew last.
    Drawn(usize),
}

impl Binding {
    pub fn is_drawn(&self) -> bool {
        matches!(self.content, Content::Drawn(_))
    }
}

/// What each channel of a pass reads.
#[derive(Clone, Debug, Default)]
pub struct Bindings(pub [Option<Binding>; CHANNELS]);

impl Bindings {
    /// The pass whose picture a channel reads.
    pub fn pass_in(&self, channel: usize) -> Option<usize> {
        match self.0[channel].as_ref()?.content {
            Content::Drawn(pass) => Some(pass),
            Content::Still(_) => None,
        }
    }
}

/// One pass.
#[derive(Clone, Debug)]
pub struct Stage {
    pub bindings: Bindings,
    /// The texture that it draws.
    pub shape: Shape,
}

impl Stage {
    /// The pixels that it draws: its layers, one below the other.
    pub fn size(&self) -> Size {
        let [width, height, layers] = self.shape.sides;
        let height = height * layers;
        Size { width, height }
    }
}

/// One run of one pass.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub pass: usize,
    /// How many frames before the shown one it is.
    pub age: u32,
}

/// What each pass drew last, if another reads it.
pub type Drawn = Vec<Option<Arc<Texture>>>;

#[derive(Clone, Debug)]
pub struct Pipeline {
    /// The last is the one that is shown.
    pub stages: Vec<Stage>,
    inputs: Inputs,
}

impl Pipeline {
    pub fn new(module: &Module, inputs: &Inputs, size: Size) -> Result<Pipeline, LowerError> {
        let shape = |(pass, drawing): (usize, &Module)| {
            let shape = match &drawing.pass.canvas {
                Canvas::Picture => Shape::stacked(Dimension::Flat, size, 1),
                Canvas::Sized(formulas) => {
                    let [width, height] = formulas.each_ref().map(|it| sides::pixels(it, size));
                    Shape::stacked(Dimension::Flat, Size { width, height }, 1)
                }
                Canvas::Cube => Shape {
                    dimension: Dimension::Cube,
                    sides: [CUBE_SIDE, CUBE_SIDE, 6],
                    levels: 1,
                },
            };
            let wants_mipmaps = |reader: &Module| {
                (0..CHANNELS).any(|channel| {
                    reader.pass.feeds[channel] == Feed::Pass(pass, shape.dimension)
                        && reader.sampling[channel].filter == Filter::Mipmap
                })
            };
            shape.with_mipmaps(module.passes().any(wants_mipmaps))
        };
        let shapes: Vec<Shape> = module.passes().enumerate().map(shape).collect();
        let stage = |(module, &shape)| Stage {
            bindings: Bindings(std::array::from_fn(|at| bind(module, at, inputs, &shapes))),
            shape,
        };
        let pipeline = Pipeline {
            stages: module.passes().zip(&shapes).map(stage).collect(),
            inputs: inputs.clone(),
        };
        let is_large =
            |pass: usize| pipeline.is_read(pass) && shapes[pass].texels() > LARGEST_BUFFER;
        match (0..shapes.len()).any(is_large) {
            true => Err(LowerError::LargeBuffer),
            false => Ok(pipeline),
        }
    }

    /// The same with the time, the frame and the mouse of other inputs.
    pub fn at(&self, inputs: &Inputs) -> Pipeline {
        Pipeline {
            stages: self.stages.clone(),
            inputs: inputs.clone(),
        }
    }

    /// The last step, which draws the picture.
    pub fn shown(&self) -> Step {
        let pass = self.stages.len() - 1;
        Step { pass, age: 0 }
    }

    /// Whether some channel is bound to what a pass draws.
    pub fn is_read(&self, pass: usize) -> bool {
        let reads =
            |stage: &Stage| (0..CHANNELS).any(|at| stage.bindings.pass_in(at) == Some(pass));
        self.stages.iter().any(reads)
    }

    /// The steps that [`Self::shown`] depends on, in order, given the channels that each pass
    /// really reads. Without feedback, that leaves out all but the last frames.
    pub fn steps(&self, read: &[[bool; CHANNELS]]) -> Result<Vec<Step>, LowerError> {
        let mut is_wanted = vec![false; self.stages.len()];
        let (mut steps, mut pixels) = (vec![], 0);
        is_wanted[self.shown().pass] = true;
        for age in 0..=self.inputs.frame.max(0).cast_unsigned() {
            for (pass, stage) in self.stages.iter().enumerate().rev() {
                if std::mem::take(&mut is_wanted[pass]) {
                    steps.push(Step { pass, age });
                    pixels += stage.size().area().max(SMALLEST_BUFFER) as u64;
                    let channels = (0..CHANNELS).filter(|&channel| read[pass][channel]);
                    let sources = channels.filter_map(|channel| stage.bindings.pass_in(channel));
                    sources.for_each(|source| is_wanted[source] = true);
                }
            }
            if !is_wanted.contains(&true) {
                break;
            } else if pixels > MOST_BUFFER_PIXELS {
                return Err(LowerError::ManyFrames(self.inputs.frame));
            }
        }
        Ok(steps.into_iter().skip(1).rev().collect())
    }

    /// The buffers before the first frame, which are zero.
    pub fn blank(&self) -> Drawn {
        let blank = |(pass, stage): (usize, &Stage)| {
            (self.is_read(pass)).then(|| Arc::new(Texture::new(stage.shape, vec![])))
        };
        self.stages.iter().enumerate().map(blank).collect()
    }

    /// The contents of the uniform buffer in a step.
    pub fn words(&self, Step { pass, age }: Step) -> Vec<u32> {
        let (Stage { bindings, shape }, mut inputs) = (&self.stages[pass], self.inputs.clone());
        if age > 0 {
            let Inputs {
                time,
                frame,
                frame_rate,
                ..
            } = inputs;
            inputs.frame -= age.cast_signed();
            // In a run from time 0, a frame has the same time whichever later one is shown.
            inputs.time = match time == frame as f32 / frame_rate {
                true => inputs.frame as f32 / frame_rate,
                false => (f64::from(time) - f64::from(age) / f64::from(frame_rate)) as f32,
            };
        }
        inputs.words([shape.sides[0], shape.sides[1]], bindings)
    }

    /// The textures that a pass reads.
    pub fn texels(&self, pass: usize, drawn: &[Option<Arc<Texture>>]) -> Texels {
        Texels(self.stages[pass].bindings.0.each_ref().map(|binding| {
            match &binding.as_ref()?.content {
                Content::Still(texture) => Some(texture.clone()),
                &Content::Drawn(pass) => drawn.get(pass)?.clone(),
            }
        }))
    }
}

/// `shapes` are those of the passes.
fn bind(module: &Module, channel: usize, inputs: &Inputs, shapes: &[Shape]) -> Option<Binding> {
    let (feed, asked) = (&module.pass.feeds[channel], module.sampling[channel]);
    let given = inputs.channels[channel].as_ref();
    let given = given.filter(|_| feed.takes_picture());
    let (wrap, filter) = given.map_or((asked.wrap, asked.filter), |it| (it.wrap, it.filter));
    let (dimension, mipmaps) = (feed.dimension(), filter == Filter::Mipmap);
    let binding = |shape: Shape, content| Binding {
        shape,
        wrap,
        filter,
        content,
        resolution: std::array::from_fn(|axis| match (feed, given) {
            (Feed::Empty(_), None) => 0,
            _ if axis < shape.axes() => shape.sides[axis],
            _ => 1,
        }),
    };
    let plain = |sides: [u32; 3], colour: [u8; 4]| {
        let count = sides.iter().product::<u32>() as usize;
        Medium::stacked(
            sides,
            vec![colour.map(|level| f32::from(level) / 255.0); count],
        )
    };
    let medium = match (feed, given) {
        (_, Some(given)) => Medium::flat(given.picture.clone()),
        (Feed::Given, _) => return None,
        (Feed::Empty(Dimension::Cube), _) => plain([1, 1, 6], BLACK),
        (Feed::Empty(_), _) => plain([1; 3], BLACK),
        (&Feed::Plain(size, colour), _) => plain([size.width, size.height, 1], colour),
        (Feed::Medium(name), _) if dimension == Dimension::Cube => {
            (inputs.media.get_or_stand_in(name)).oriented_cube(!asked.upside_down)
        }
        (Feed::Medium(name), _) => inputs.media.get_or_stand_in(name),
        (&Feed::Pass(pass, _), _) => {
            let shape = shapes[pass].with_mipmaps(mipmaps);
            return Some(binding(shape, Content::Drawn(pass)));
        }
    };
    let shape = (medium.shape(dimension)).with_mipmaps(mipmaps && module.channels[channel]);
    let texture = Texture::of(&medium.picture, shape);
    Some(binding(shape, Content::Still(texture)))
}
