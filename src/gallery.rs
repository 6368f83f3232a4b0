//! The examples and pictures built into the program.

/// A shader whose numbers are off, and the picture that a fit brings it to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Example {
    pub name: &'static str,
    pub summary: &'static str,
    /// GLSL with `// @fit` marks.
    pub shader: &'static str,
    /// A PNG file.
    pub target: &'static [u8],
    /// A PNG file for `iChannel0`, if the shader reads it.
    pub channel: Option<&'static [u8]>,
    /// The time of the picture, in seconds.
    pub time: f32,
}

/// A photo to try a starter or a material on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Photo {
    pub name: &'static str,
    /// A PNG file.
    pub picture: &'static [u8],
}

macro_rules! example {
    ($name:literal, $summary:literal) => {
        Example {
            name: $name,
            summary: $summary,
            shader: include_str!(concat!("../shaders/gallery/", $name, ".glsl")),
            target: include_bytes!(concat!("../assets/gallery/", $name, ".png")),
            channel: None,
            time: 0.0,
        }
    };
}

macro_rules! photo {
    ($name:literal) => {
        Photo {
            name: $name,
            picture: include_bytes!(concat!("../assets/photos/", $name, ".png")),
        }
    };
}

pub const EXAMPLES: &[Example] = &[
    example!("landscape", "Mountain ridges in an evening haze"),
    example!("logo", "A flat badge, all hard edges"),
    example!("planet", "A banded planet with rings and a moon"),
    example!("still_life", "Ray-marched shapes with soft shadows"),
    example!("tiles", "A repeating pattern of glazed stars"),
    example!("brick", "A wall in running bond"),
    example!("wood", "Growth rings in a flat-sawn board"),
    example!("marble", "Gold veins bent by turbulence"),
    example!("neon", "A sign with a bloom, in three passes"),
    Example {
        time: 0.4,
        ..example!("smoke", "A plume that feedback builds up over 25 frames")
    },
    Example {
        channel: Some(COFFEE.picture),
        ..example!("grade", "A colour grade from a before-and-after pair")
    },
];

const COFFEE: Photo = photo!("coffee");

pub const PHOTOS: &[Photo] = &[photo!("cat"), COFFEE, photo!("gravel")];

/// The program's icon, a PNG file.
pub const ICON: &[u8] = include_bytes!("../assets/icon.png");

impl Example {
    pub fn named(name: &str) -> Option<&'static Self> {
        EXAMPLES.iter().find(|example| example.name == name)
    }
}
