//! Samples in tiles, laid out for vector loads.

use std::any::{Any, TypeId};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Arc, Mutex, OnceLock};

use bytemuck::{Pod, Zeroable};

use super::{SIDE, lock};
use crate::ir::{X, Y};

/// The samples in a tile: 8×8 pixels of a picture.
pub const TILE: usize = 64;
/// How many boxes each larger box encloses.
pub const FAN_OUT: usize = 16;

/// One value for each sample of a tile.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Column(pub [f32; TILE]);

/// The least x and y of some samples, then the greatest.
pub type Rect = [f32; 4];

/// Tiles of samples, each with the same columns. Tiles that follow each other should lie near.
#[derive(Clone, Debug)]
pub struct Batch {
    tiles: usize,
    width: usize,
    columns: Vec<Column>,
    /// How far from its samples, in pixels, an edge still matters.
    reach: f32,
    boxes: OnceLock<Vec<Vec<Rect>>>,
    is_in_rows: OnceLock<bool>,
    attachments: OnceLock<Arc<Attachments>>,
}

type Attachments = Mutex<rustc_hash::FxHashMap<u64, Box<dyn Any + Send>>>;

impl Batch {
    pub fn zeroed(tiles: usize, width: usize) -> Batch {
        Batch {
            tiles,
            width,
            columns: bytemuck::zeroed_vec(tiles * width),
            reach: 0.0,
            boxes: OnceLock::new(),
            is_in_rows: OnceLock::new(),
            attachments: OnceLock::new(),
        }
    }

    /// The last point is repeated to fill the last tile.
    pub fn of_points<const N: usize>(points: &[[f32; N]], reach: f32) -> Batch {
        let mut batch = Batch::zeroed(points.len().div_ceil(TILE), N).reaching(reach);
        for (tile, points) in batch.columns.chunks_mut(N).zip(points.chunks(TILE)) {
            for (place, Column(values)) in tile.iter_mut().enumerate() {
                *values = std::array::from_fn(|lane| points[lane.min(points.len() - 1)][place]);
            }
        }
        batch
    }

    /// For samples that an edge matters to while it is within so many pixels.
    pub fn reaching(self, reach: f32) -> Batch {
        Batch { reach, ..self }
    }

    pub fn tiles(&self) -> usize {
        self.tiles
    }

    /// The columns in each tile.
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub fn tile(&self, tile: usize) -> &[Column] {
        &self.columns[tile * self.width..][..self.width]
    }

    /// The columns of every tile, tile after tile.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn columns_mut(&mut self) -> &mut [Column] {
        self.boxes.take();
        self.is_in_rows.take();
        self.attachments.take();
        &mut self.columns
    }

    /// What `make` gave for this key, such as a copy on a device. It is kept until the batch changes.
    pub fn attached<T: Any + Clone + Send>(&self, key: impl Hash, make: impl FnOnce() -> T) -> T {
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((key, TypeId::of::<T>()));
        let attachments = self.attachments.get_or_init(Arc::default);
        let mut attachments = lock(attachments);
        let kept = attachments.entry(key).or_insert_with(|| Box::new(make()));
        kept.downcast_ref()
            .cloned()
            .expect("the key holds the type")
    }

    #[inline]
    pub fn get(&self, sample: usize, column: usize) -> f32 {
        self.columns[sample / TILE * self.width + column].0[sample % TILE]
    }

    /// `N` of a sample's columns, from `first` on.
    #[inline]
    pub fn read<const N: usize>(&self, sample: usize, first: usize) -> [f32; N] {
        let columns = &self.columns[sample / TILE * self.width + first..][..N];
        std::array::from_fn(|column| columns[column].0[sample % TILE])
    }

    /// One column along the row of a tile that starts at a sample.
    #[inline]
    pub fn row(&self, sample: usize, column: usize) -> &[f32; SIDE] {
        &self.tile(sample / TILE)[column].0.as_chunks().0[sample % TILE / SIDE]
    }

    /// Whether, in each tile, the samples of a row share their y and those of a column their x.
    pub fn is_in_rows(&self) -> bool {
        let lines_up = |tile: &[Column]| {
            let [x, y] = [X, Y].map(|axis| tile[axis as usize].0.map(f32::to_bits));
            x[SIDE..] == x[..TILE - SIDE]
                && y.as_chunks().0.iter().all(|row| *row == [row[0]; SIDE])
        };
        *self.is_in_rows.get_or_init(|| {
            self.width > Y as usize && self.columns.chunks(self.width).all(lines_up)
        })
    }

    /// A box around each tile, then around each [`FAN_OUT`] of those, and so on up to a single one.
    pub fn boxes(&self) -> &[Vec<Rect>] {
        self.boxes.get_or_init(|| {
            let union = |a: Rect, b: Rect| {
                [
                    a[0].min(b[0]),
                    a[1].min(b[1]),
                    a[2].max(b[2]),
                    a[3].max(b[3]),
                ]
            };
            let around = |tile: &[Column]| {
                let [x, y] = [X, Y].map(|axis| &tile[axis as usize].0);
                let least = |values: &[f32]| {
                    values.iter().copied().fold(f32::INFINITY, f32::min) - self.reach
                };
                let greatest = |values: &[f32]| {
                    values.iter().copied().fold(f32::NEG_INFINITY, f32::max) + self.reach
                };
                [least(x), least(y), greatest(x), greatest(y)]
            };
            let mut levels = vec![
                self.columns
                    .chunks(self.width)
                    .map(around)
                    .collect::<Vec<Rect>>(),
            ];
            while let Some(last) = levels
                .last()
                .filter(|last| last.len() > 1 || levels.len() == 1)
            {
                levels.push(
                    last.chunks(FAN_OUT)
                        .filter_map(|boxes| boxes.iter().copied().reduce(union))
                        .collect(),
                );
            }
            levels
        })
    }
}
