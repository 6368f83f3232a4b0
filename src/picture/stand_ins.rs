//! Generated textures that stand in for Shadertoy's own, each of the kind and the size of its original.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::sync::{Mutex, PoisonError};

use super::media::Medium;
use super::{Dimension, MediumName, Picture, Size};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    GreyNoise,
    ColourNoise,
    Dither,
    Font,
    Photo,
}

/// The site's files by the start of their names, with their width and height. Those that are left out
/// are photos of 512 a side.
const KNOWN: [(&str, Kind, [u32; 2]); 20] = [
    ("0a405623", Kind::GreyNoise, [64; 2]),
    ("0c7bf5fe", Kind::GreyNoise, [256; 2]),
    ("27012b4e", Kind::GreyNoise, [32; 2]),
    ("3083c722", Kind::ColourNoise, [64; 2]),
    ("f735bee5", Kind::ColourNoise, [256; 2]),
    ("cb49c003", Kind::ColourNoise, [1024; 2]),
    ("aea6b99d", Kind::ColourNoise, [32; 2]),
    ("85a6d686", Kind::Dither, [8; 2]),
    ("08b42b43", Kind::Font, [1024; 2]),
    ("cbcbb5a6", Kind::Photo, [256, 32]),
    ("52d2a8f5", Kind::Photo, [1024; 2]),
    ("8979352a", Kind::Photo, [1024; 2]),
    ("fb918796", Kind::Photo, [1024; 2]),
    ("cd4c518b", Kind::Photo, [1024; 2]),
    ("92d7758c", Kind::Photo, [1024; 2]),
    ("79520a3d", Kind::Photo, [1024; 2]),
    ("3871e838", Kind::Photo, [1024; 2]),
    ("0681c014", Kind::Photo, [128; 2]),
    ("550a8cce", Kind::Photo, [128; 2]),
    ("793a1056", Kind::Photo, [128; 2]),
];

/// Each is made once, and is the same on every machine.
pub fn stand_in(name: &MediumName) -> Medium {
    type Recipe = (Dimension, Kind, [u32; 2]);
    static MADE: Mutex<BTreeMap<Recipe, Medium>> = Mutex::new(BTreeMap::new());
    let made = || MADE.lock().unwrap_or_else(PoisonError::into_inner);
    let known = KNOWN.iter().find(|known| name.file.starts_with(known.0));
    let (kind, size) = match (name.dimension, known) {
        (Dimension::Volume, _) => (known.map_or(Kind::ColourNoise, |known| known.1), [32; 2]),
        (Dimension::Cube, Some(&(.., [side, _]))) => (Kind::Photo, [side; 2]),
        (Dimension::Flat, Some(&(_, kind, size))) => (kind, size),
        (_, None) => (Kind::Photo, [512; 2]),
    };
    let recipe = (name.dimension, kind, size);
    let known = made().get(&recipe).cloned();
    // Drawing uses the thread pool, which must not be entered under the lock.
    known.unwrap_or_else(|| {
        let medium = draw(name.dimension, kind, size);
        made().entry(recipe).or_insert(medium).clone()
    })
}

fn draw(dimension: Dimension, kind: Kind, [width, height]: [u32; 2]) -> Medium {
    let layers = match dimension {
        Dimension::Flat => 1,
        Dimension::Cube => 6,
        Dimension::Volume => width,
    };
    let size = Size {
        width,
        height: height * layers,
    };
    let picture = Picture::from_fn(size, |x, row| {
        let [u, v] = [(x, width), (row % height, height)];
        let [u, v] = [u, v].map(|(at, side)| (at as f32 + 0.5) / side as f32);
        let grey = |level| [level, level, level, 1.0];
        match kind {
            _ if dimension == Dimension::Cube => landscape(row / height, u, v),
            Kind::GreyNoise => grey(random(x, row, 0)),
            Kind::ColourNoise => {
                // Shaders make 3D noise from one read, since green repeats red 37 and 17 texels on.
                let [left, up] = [
                    (x + width - 37 % width) % width,
                    (row + size.height - 17) % size.height,
                ];
                [(x, row, 0), (left, up, 0), (x, row, 1), (left, up, 1)]
                    .map(|(x, y, seed)| random(x, y, seed))
            }
            Kind::Dither => grey(bayer(x, row)),
            Kind::Font => ring(u, v),
            Kind::Photo => marble(u, v),
        }
    });
    let picture = picture.into();
    Medium { picture, layers }
}

fn random(x: u32, y: u32, seed: u64) -> f32 {
    let seed = seed << 48 | u64::from(y) << 24 | u64::from(x);
    f32::from(fastrand::Rng::with_seed(seed).u8(..)) / 255.0
}

fn bayer(x: u32, y: u32) -> f32 {
    let rank = (0..3).fold(0, |rank, bit| {
        rank << 2 | ((x ^ y) >> bit & 1) << 1 | y >> bit & 1
    });
    rank as f32 / 64.0
}

/// A ring in each of the 16 by 16 cells of a font: its coverage, its gradient and its distance.
fn ring(u: f32, v: f32) -> [f32; 4] {
    let [x, y] = [u, v].map(|at| (16.0 * at).fract() - 0.5);
    let radius = x.hypot(y);
    let (distance, outwards) = ((radius - 0.18).abs() - 0.04, (radius - 0.18).signum());
    let [x, y] = [x, y].map(|along| 0.5 + 0.5 * outwards * along / radius);
    [
        (0.5 - 64.0 * distance).clamp(0.0, 1.0),
        x,
        y,
        0.5 + distance,
    ]
}

/// Coarse and fine detail in natural colours, which tiles.
fn marble(u: f32, v: f32) -> [f32; 4] {
    let wave = |across: f32, up: f32, shift: f32| (TAU * (across * u + up * v) + shift).sin();
    let coarse = wave(1.0, 2.0, 1.5 * wave(3.0, -1.0, 0.0));
    let middle = wave(-5.0, 3.0, 2.0 * coarse);
    let fine = wave(17.0, 23.0, 3.0 * middle);
    let light = 0.45 + 0.15 * coarse + 0.1 * middle + 0.06 * fine;
    [
        light + 0.08 + 0.05 * middle,
        light,
        light - 0.08 - 0.05 * coarse,
        1.0,
    ]
}

/// A sky over brown ground, as the face's own file would show it.
fn landscape(face: u32, u: f32, v: f32) -> [f32; 4] {
    let [s, t] = [u, v].map(|at| 2.0 * at - 1.0);
    let faces = [
        [1.0, -t, -s],
        [-1.0, -t, s],
        [s, 1.0, t],
        [s, -1.0, -t],
        [s, -t, 1.0],
        [-s, -t, -1.0],
    ];
    let length = (1.0 + s * s + t * t).sqrt();
    let [x, y, z] = faces[face as usize].map(|along| along / length);
    let ripple = (9.0 * x + 2.0 * (7.0 * z).sin()).sin();
    if y > 0.05 * ripple {
        let haze = (1.0 - y).powi(3) * 0.4 + 0.06 * ripple;
        [0.35 + haze, 0.5 + 0.8 * haze, 0.8 + 0.3 * haze, 1.0]
    } else {
        let light = 1.0 + 0.4 * y + 0.15 * ripple;
        [0.36 * light, 0.3 * light, 0.2 * light, 1.0]
    }
}
