//! Texels as kernels read them: flat, a cube's six faces or a volume's slices, with their mip levels.
//!
//! The levels follow one another in memory, and within a level the layers do, each top row first.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use rayon::prelude::*;

use super::{CHANNELS, Picture, Size};

/// The fewest numbers of a level that are worth handing to another thread.
const CHUNK: usize = 1 << 14;

/// What a texture's coordinates are.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Dimension {
    /// A place in a picture: a `sampler2D`.
    #[default]
    Flat,
    /// A direction: a `samplerCube`. Its layers are the faces +x, -x, +y, -y, +z and -z.
    Cube,
    /// A place in a box: a `sampler3D`.
    Volume,
}

impl Dimension {
    /// What follows `sampler` in the name of its type.
    pub(crate) fn in_glsl(self) -> &'static str {
        match self {
            Dimension::Flat => "2D",
            Dimension::Cube => "Cube",
            Dimension::Volume => "3D",
        }
    }
}

/// Where a texture's texels lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub dimension: Dimension,
    /// The width, the height and the layers of level 0.
    pub sides: [u32; 3],
    pub levels: u32,
}

impl Shape {
    /// A picture that holds so many layers, one below the other. It has one level.
    pub fn stacked(dimension: Dimension, size: Size, layers: u32) -> Shape {
        Shape {
            dimension,
            sides: [size.width, size.height / layers, layers],
            levels: 1,
        }
    }

    /// The same with every level down to a single texel, or with one level.
    pub fn with_mipmaps(self, wanted: bool) -> Shape {
        let longest = self.sides[..self.axes()].iter().fold(1, |a, &b| a.max(b));
        let levels = if wanted { longest.ilog2() + 1 } else { 1 };
        Shape { levels, ..self }
    }

    /// The axes along which it is filtered, and along which its levels shrink.
    pub fn axes(self) -> usize {
        2 + usize::from(self.dimension == Dimension::Volume)
    }

    pub fn sides_at(self, level: u32) -> [u32; 3] {
        let halvings = |axis| if axis < self.axes() { level } else { 0 };
        std::array::from_fn(|axis| (self.sides[axis] >> halvings(axis)).max(1))
    }

    /// The texels that come before a level.
    pub fn first(self, level: u32) -> usize {
        let count = |level| self.sides_at(level).map(|side| side as usize);
        (0..level)
            .map(|level| count(level).iter().product::<usize>())
            .sum()
    }

    pub fn texels(self) -> usize {
        self.first(self.levels)
    }

    /// For a texel of a level above 0, those of the level below that it is made of, with their
    /// weights. As on a GPU, that level is filtered at the texel's centre.
    pub fn sources(self, level: u32) -> impl Fn(usize, &mut dyn FnMut(usize, f32)) + Sync {
        let [from, to] = [level - 1, level].map(|at| self.sides_at(at).map(|side| side as usize));
        let taps: [Vec<_>; 3] = std::array::from_fn(|axis| {
            let ratio = from[axis] as f64 / to[axis] as f64;
            let around = |at: usize| {
                let centre = (at as f64 + 0.5) * ratio - 0.5;
                (centre as usize, centre.fract() as f32)
            };
            (0..to[axis]).map(around).collect()
        });
        let first = self.first(level - 1);
        move |texel, visit| {
            let (row, x) = (texel / to[0], texel % to[0]);
            let along = |axis: usize, at: usize| {
                let (before, past) = taps[axis][at];
                let both = [(before, 1.0 - past), (before + 1, past)];
                both.into_iter().take(1 + usize::from(past > 0.0))
            };
            for (z, deep) in along(2, row / to[1]) {
                for (y, high) in along(1, row % to[1]) {
                    for (x, wide) in along(0, x) {
                        visit(first + (z * from[1] + y) * from[0] + x, deep * high * wide);
                    }
                }
            }
        }
    }

    /// Makes the levels above 0, which start as zeros. Each texel has `width` numbers, at the index
    /// that `place` gives it, and only level 0 may be out of order.
    pub fn reduce(self, numbers: &mut [f32], width: usize, place: impl Fn(usize) -> usize + Sync) {
        for level in 1..self.levels {
            let (first, sources) = (self.first(level), self.sources(level));
            let (below, rest) = numbers.split_at_mut(place(first) * width);
            let texels = rest[..(self.first(level + 1) - first) * width].par_chunks_mut(width);
            let texels = texels.with_min_len(CHUNK / width + 1).enumerate();
            texels.for_each(|(texel, sums)| {
                sources(texel, &mut |source, weight| {
                    let terms = &below[place(source) * width..][..width];
                    std::iter::zip(&mut *sums, terms).for_each(|(sum, term)| *sum += weight * term);
                });
            });
        }
    }
}

/// The texels of every level.
#[derive(Debug)]
pub struct Texture {
    shape: Shape,
    store: Store,
}

#[derive(Debug)]
enum Store {
    /// With one level, a picture's own memory serves.
    Shared(Arc<Picture>),
    Own(Vec<[f32; 4]>),
}

impl Texture {
    /// From the texels of level 0.
    pub fn new(shape: Shape, mut texels: Vec<[f32; 4]>) -> Texture {
        texels.resize(shape.texels(), [0.0; 4]);
        shape.reduce(texels.as_flattened_mut(), 4, |texel| texel);
        let store = Store::Own(texels);
        Texture { shape, store }
    }

    /// A picture's texture is made and held once, however many scenes read it.
    pub fn of(picture: &Arc<Picture>, shape: Shape) -> Arc<Texture> {
        static MADE: Mutex<Vec<(Weak<Picture>, Weak<Texture>)>> = Mutex::new(vec![]);
        let made = || MADE.lock().unwrap_or_else(PoisonError::into_inner);
        let known = (made().iter())
            .filter(|(source, _)| source.as_ptr() == Arc::as_ptr(picture))
            .find_map(|(_, texture)| texture.upgrade().filter(|known| known.shape == shape));
        known.unwrap_or_else(|| {
            let texture = Arc::new(if shape.levels == 1 {
                let store = Store::Shared(picture.clone());
                Texture { shape, store }
            } else {
                let mut texels = Vec::with_capacity(shape.texels());
                texels.extend_from_slice(picture.pixels());
                Texture::new(shape, texels)
            });
            let mut made = made();
            made.retain(|(_, texture)| texture.strong_count() > 0);
            made.push((Arc::downgrade(picture), Arc::downgrade(&texture)));
            texture
        })
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn texels(&self) -> &[[f32; 4]] {
        match &self.store {
            Store::Shared(picture) => picture.pixels(),
            Store::Own(texels) => texels,
        }
    }
}

/// The memory that kernels read textures from: a texture for each channel that is read.
#[derive(Clone, Debug, Default)]
pub struct Texels(pub [Option<Arc<Texture>>; CHANNELS]);

impl Texels {
    /// The bits of each channel's RGBA values. A channel with no texture has none.
    pub fn words(&self) -> [&[u32]; CHANNELS] {
        self.0.each_ref().map(|texture| {
            let texels = texture.as_deref().map_or(&[][..], Texture::texels);
            bytemuck::cast_slice(texels)
        })
    }
}
