//! Makes the pictures that the views show.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{ColorImage, Context, TextureFilter, TextureHandle, TextureOptions};

use super::pace::Pace;
use super::same::Same;
use crate::fit::{Detail, Edge, Loss, Objective};
use crate::gpu::{Gpu, GpuError, Native};
use crate::project::InputChoices;
use crate::source::Alpha;
use crate::{Cancel, Error, Inputs, Picture, Runtime, Scene, Settings, Shader, Size, Target};

/// Every device takes a texture this large. Larger pictures are shrunk for the screen only.
const LONGEST_TEXTURE: u32 = 2048;
/// The distance between two colours that the difference map shows at half its heat.
const HALF_HEAT: f32 = 0.25;
/// About how many samples are searched for edges.
const EDGE_SAMPLES: usize = 160 * 160;
/// The fraction of its size by which a wire is moved to see where it acts.
const NUDGE: f32 = 0.05;
/// The size of a render that has no picture to match.
pub const LONE_SIZE: Size = Size {
    width: 640,
    height: 360,
};

/// A picture and its texture.
#[derive(Clone)]
pub struct Shown {
    pub picture: Arc<Picture>,
    pub texture: TextureHandle,
}

impl Shown {
    pub fn new(ctx: &Context, picture: impl Into<Arc<Picture>>) -> Self {
        let picture = picture.into();
        let options = TextureOptions {
            magnification: TextureFilter::Nearest,
            mipmap_mode: Some(TextureFilter::Linear),
            ..TextureOptions::LINEAR
        };
        let image = image(&picture.resized(picture.size().at_most(LONGEST_TEXTURE)));
        Self {
            texture: ctx.load_texture("picture", image, options),
            picture,
        }
    }

    /// Its colour at a `fragCoord`, if it stands for a picture of `size`.
    pub fn colour_at(&self, [x, y]: [f32; 2], size: Size) -> [f32; 3] {
        let down = size.height as f32 - y;
        let [red, green, blue, _] = nearest(&self.picture, [x, down], size);
        [red, green, blue]
    }
}

/// The pixel under a point, from the top left, when the picture is stretched to `size`.
fn nearest(picture: &Picture, [x, y]: [f32; 2], size: Size) -> [f32; 4] {
    let index = |at: f32, of: u32, own: u32| ((at * (own as f32 / of as f32)) as u32).min(own - 1);
    let own = picture.size();
    picture.pixel(
        index(x, size.width, own.width),
        index(y, size.height, own.height),
    )
}

pub fn image(picture: &Picture) -> ColorImage {
    let Size { width, height } = picture.size();
    ColorImage::from_rgba_unmultiplied([width as usize, height as usize], &picture.to_rgba8())
}

/// Everything that decides a render.
#[derive(Clone, PartialEq)]
pub struct Shot {
    pub shader: Same<Shader>,
    pub values: Arc<[f32]>,
    pub free: Arc<[bool]>,
    pub inputs: InputChoices,
    pub target: Option<Same<Picture>>,
    /// If it is one on the whole picture, it is measured too.
    pub loss: Loss,
    /// Whether its values are in motion, so that being quick counts for more than being sharp.
    pub is_hurried: bool,
}

impl Shot {
    pub fn size(&self) -> Size {
        self.target
            .as_ref()
            .map_or(LONE_SIZE, |target| target.size())
    }

    fn inputs(&self) -> Inputs {
        self.inputs.inputs_of(self.shader.source())
    }

    pub fn target(&self) -> Option<Target> {
        Some(Target {
            picture: self.target.as_ref()?.0.clone(),
            inputs: self.inputs(),
        })
    }

    /// The wires that cannot be compiled in: the free, and any that a fit has moved all the same.
    pub(super) fn moving(&self) -> Vec<bool> {
        let wires = self
            .shader
            .wires()
            .iter()
            .zip(&*self.values)
            .zip(&*self.free);
        wires
            .map(|((wire, &value), &free)| free || value != wire.value)
            .collect()
    }

    /// What a scene compiles in: the code, and the values of the fixed wires.
    pub(super) fn scene_key(&self) -> SceneKey {
        let wires = self.shader.wires().iter().zip(self.moving());
        let fixed = wires.map(|(wire, free)| (!free).then_some(wire.value));
        let code = self.shader.module().key();
        (
            code,
            fixed.collect(),
            self.inputs.clone(),
            self.size(),
            self.has_alpha(),
        )
    }

    fn objective(&self, loss: Loss, cancel: &Cancel) -> Result<Objective, Error> {
        let settings = Settings {
            loss,
            ..Settings::default()
        };
        let targets = Vec::from_iter(self.target());
        Objective::new(&self.shader, &self.moving(), &targets, &settings, cancel)
    }

    pub(super) fn scene(&self, free: &[bool]) -> Result<Scene, Error> {
        self.staged(free, self.size(), self.has_alpha())
    }

    fn staged(&self, free: &[bool], size: Size, has_alpha: bool) -> Result<Scene, Error> {
        let (inputs, runtime) = (self.inputs(), Runtime::default());
        let scene = if has_alpha {
            Scene::transparent
        } else {
            Scene::new
        };
        scene(&self.shader, free, &inputs, size, &runtime)
    }

    /// The picture of one of its scenes, with straight alpha.
    fn draw(&self, scene: &Scene, size: Size, cancel: &Cancel) -> Result<Picture, Error> {
        let picture = scene.render_at(size, &self.values, cancel)?;
        Ok(match self.shader.source().is_premultiplied() {
            true => picture.unpremultiplied(),
            false => picture,
        })
    }

    pub fn has_alpha(&self) -> bool {
        shows_alpha(&self.shader, self.target.as_deref())
    }
}

/// A plain `main` may write any alpha, so that shows only beside a picture that has some too.
pub fn shows_alpha(shader: &Shader, target: Option<&Picture>) -> bool {
    let source = shader.source();
    match source.alpha() {
        Alpha::Ignore => false,
        Alpha::Premultiplied => true,
        Alpha::Straight => target.map_or(source.setup().alpha.is_some(), Picture::has_transparency),
    }
}

pub(super) type SceneKey = (u64, Vec<Option<f32>>, InputChoices, Size, bool);

/// A shot as the CPU drew it.
pub struct CpuRender {
    pub shot: Shot,
    pub render: Shown,
    /// From the target, with the mean squared error.
    pub difference: Option<(Shown, f64)>,
    pub whole_loss: Option<f64>,
    pub took: Duration,
}

pub fn on_cpu(ctx: Context) -> impl FnMut(Shot, &Cancel) -> Result<CpuRender, Error> {
    let (mut kept, mut pace) = (None, Pace::default());
    move |shot, cancel| {
        let scene = recall(&mut kept, shot.scene_key(), || shot.scene(&shot.moving()))?;
        let began = Instant::now();
        let size = pace.size(shot.size(), shot.is_hurried);
        let picture = shot.draw(scene, size, cancel)?;
        let has_alpha = !picture.is_opaque();
        let difference = shot.target.as_ref().map(|target| {
            let centre = |x, y| nearest(target, [x as f32 + 0.5, y as f32 + 0.5], size);
            let coarse = (size != target.size()).then(|| Picture::from_fn(size, centre));
            let target = coarse.as_ref().unwrap_or(target);
            let shown = Shown::new(&ctx, difference(target, &picture, has_alpha));
            (shown, squared_error(target, &picture, has_alpha))
        });
        let render = Shown::new(&ctx, picture);
        pace.note(size, began.elapsed());
        Ok(CpuRender {
            render,
            difference,
            whole_loss: (!shot.loss.compares_pixels() && !shot.is_hurried)
                .then(|| whole_loss(&shot, cancel).ok())
                .flatten(),
            shot,
            took: began.elapsed(),
        })
    }
}

/// How a shot is shown in the preview.
#[derive(Clone, Copy, PartialEq)]
pub struct Staging {
    pub size: Size,
    pub time: f32,
    pub is_transparent: bool,
    pub is_playing: bool,
}

pub fn on_stage(ctx: Context) -> impl FnMut((Shot, Staging), &Cancel) -> Option<Shown> {
    let (mut kept, mut pace) = (None, Pace::default());
    move |(mut shot, staging), cancel| {
        (shot.inputs.time, shot.inputs.frame) = (0.0, None);
        let key = (shot.scene_key(), staging.size, staging.is_transparent);
        let stage = || shot.staged(&shot.moving(), staging.size, staging.is_transparent);
        let first = recall(&mut kept, key, stage).ok()?;
        shot.inputs.time = staging.time;
        let mut inputs = shot.inputs();
        if shot.shader.source().has_buffers() {
            // On whole frames, the buffers carry on from the last picture.
            inputs.time = inputs.frame as f32 / inputs.frame_rate;
        }
        let scene = first.at(&inputs);
        let size = pace.size(staging.size, staging.is_playing || shot.is_hurried);
        let began = Instant::now();
        let shown = Shown::new(&ctx, shot.draw(&scene.ok()?, size, cancel).ok()?);
        pace.note(size, began.elapsed());
        Some(shown)
    }
}

fn whole_loss(shot: &Shot, cancel: &Cancel) -> Result<f64, Error> {
    let objective = shot.objective(shot.loss, cancel)?;
    // Such a loss has samples of its own, so any level will do.
    let level = objective.level(Detail::sharp(1), 0);
    Ok(objective.score(&level, &shot.values)?.loss)
}

/// The same shot as wgpu drew it.
pub struct GpuRender {
    pub code: u64,
    pub adapter: String,
    pub render: Shown,
    /// The mean squared difference from the CPU's render.
    pub disagreement: f64,
    pub took: Duration,
}

pub fn on_gpu(ctx: Context) -> impl FnMut(Same<CpuRender>) -> Result<GpuRender, GpuError> {
    // Not the window's device, whose frames would wait behind a slow shader.
    let (mut gpu, mut native, mut last) = (None, None, None);
    move |cpu| {
        let (shot, module) = (&cpu.shot, cpu.shot.shader.module());
        let gpu = recall(&mut gpu, (), || Gpu::open(None))?;
        let native = recall(&mut native, module.key(), || Native::new(gpu, module))?;
        let began = Instant::now();
        // A comment, a lock or a stroke of the brush changes none of these.
        let key = (
            module.key(),
            shot.values.clone(),
            shot.inputs.clone(),
            shot.size(),
        );
        let render = recall(&mut last, key, || {
            let picture = native.render(&shot.values, &shot.inputs(), shot.size());
            picture.map(|picture| Shown::new(&ctx, picture))
        })?;
        // wgpu draws the colours as the shader wrote them.
        let written =
            (shot.shader.source().is_premultiplied()).then(|| cpu.render.picture.over([0.0; 3]));
        let written = written.as_ref().unwrap_or(&cpu.render.picture);
        Ok(GpuRender {
            code: module.key(),
            adapter: gpu.name(),
            disagreement: squared_error(written, &render.picture, false),
            render: render.clone(),
            took: began.elapsed(),
        })
    }
}

/// The edges that the free wires move.
pub fn edges(shot: &Shot, cancel: &Cancel) -> Result<Vec<Edge>, Error> {
    let objective = shot.objective(Loss::L2, cancel)?;
    Ok(objective.edges(&shot.values, EDGE_SAMPLES)?)
}

/// A dark veil that is clear where a small change to `wire` changes the picture most.
pub fn influence(shot: &Shot, wire: usize, cancel: &Cancel) -> Result<Picture, Error> {
    let (mut free, mut moved) = (shot.moving(), shot.values.to_vec());
    free[wire] = shot.shader.wires()[wire].lifted;
    moved[wire] += NUDGE * moved[wire].abs().max(0.1);
    let scene = shot.scene(&free)?;
    let before = scene.render(&shot.values, cancel)?;
    let after = scene.render(&moved, cancel)?;
    let change = |x, y| squared_distance(before.pixel(x, y), after.pixel(x, y)).sqrt();
    let Size { width, height } = shot.size();
    let changes = (0..height).flat_map(|y| (0..width).map(move |x| change(x, y)));
    let most = changes.fold(f32::MIN_POSITIVE, f32::max);
    Ok(Picture::from_fn(shot.size(), |x, y| {
        let strength = (change(x, y) / most).sqrt();
        [strength, 0.75 * strength, 0.15 * strength, 0.75]
    }))
}

fn difference(target: &Picture, render: &Picture, has_alpha: bool) -> Picture {
    Picture::from_fn(target.size(), |x, y| {
        let (squared, weight) = compared(target, render, [x, y], has_alpha);
        let distance = squared.sqrt();
        let heat = distance / (distance + HALF_HEAT);
        // From black through plum and orange to yellow.
        [
            1.4 * heat,
            heat.powi(2),
            3.0 * heat * (1.0 - heat).powi(2),
            weight,
        ]
    })
}

/// The mean over pixels and channels, as a fit measures it.
fn squared_error(target: &Picture, render: &Picture, has_alpha: bool) -> f64 {
    let (mut error, mut weight) = (0.0, f64::MIN_POSITIVE);
    let Size { width, height } = target.size();
    for at in (0..height).flat_map(|y| (0..width).map(move |x| [x, y])) {
        let (squared, own) = compared(target, render, at, has_alpha);
        error += f64::from(own * squared);
        weight += f64::from(3.0 * own);
    }
    error / weight
}

/// A pixel's squared error and its weight. With alpha, that is the mean of the errors on black and on white.
fn compared(target: &Picture, render: &Picture, [x, y]: [u32; 2], has_alpha: bool) -> (f32, f32) {
    if !has_alpha {
        let wanted = target.pixel(x, y);
        return (squared_distance(wanted, render.pixel(x, y)), wanted[3]);
    }
    let on = |grey: f32| {
        let [wanted, drawn] = [target.unmasked(x, y), render.pixel(x, y)]
            .map(|pixel| pixel.map(|channel| grey + (channel - grey) * pixel[3]));
        squared_distance(wanted, drawn)
    };
    (0.5 * (on(0.0) + on(1.0)), target.weight(x, y))
}

fn squared_distance(one: [f32; 4], other: [f32; 4]) -> f32 {
    (0..3)
        .map(|channel| (one[channel] - other[channel]).powi(2))
        .sum()
}

/// The kept value if it was made for `key`, and otherwise a new one.
pub(super) fn recall<K: PartialEq, T, E>(
    kept: &mut Option<(K, T)>,
    key: K,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<&mut T, E> {
    let entry = match kept.take() {
        Some(entry) if entry.0 == key => entry,
        _ => (key, make()?),
    };
    Ok(&mut kept.insert(entry).1)
}
