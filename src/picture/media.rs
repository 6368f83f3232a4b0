//! The files that a Shadertoy export names: pictures, cube maps and volumes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{Cause, Dimension, Picture, PictureError, Shape, Size, stand_ins};

/// Videos are not decoded, so a picture with the video's name and one of these endings stands for it.
const STILL_ENDINGS: [&str; 4] = ["png", "jpg", "webp", "gif"];
const VIDEO_ENDINGS: [&str; 3] = ["mp4", "ogv", "webm"];

/// A file that a shader asks for.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct MediumName {
    /// The last part of its path.
    pub file: String,
    /// What it holds.
    pub dimension: Dimension,
}

/// Layers of one size, one below the other.
#[derive(Clone, Debug)]
pub(crate) struct Medium {
    pub picture: Arc<Picture>,
    pub layers: u32,
}

/// The media that have been found for a shader. Any other that it asks for gets a generated stand-in.
#[derive(Clone, Debug, Default)]
pub struct Media(Arc<BTreeMap<MediumName, Medium>>);

impl Media {
    /// Whether it is a clone of the other, or both are empty.
    pub(crate) fn is(&self, other: &Media) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.is_empty() && other.0.is_empty()
    }

    /// Reads those of the `wanted` media that are in a folder.
    pub fn open(folder: impl AsRef<Path>, wanted: &[MediumName]) -> Result<Media, PictureError> {
        let folder = folder.as_ref();
        Media::from_files(wanted, |name| Media::read(folder, name)).map_err(|error| PictureError {
            path: Some(folder.join(error.path.unwrap_or_default())),
            ..error
        })
    }

    /// The bytes of a file in a folder, which must itself exist.
    pub(crate) fn read(folder: &Path, name: &str) -> std::io::Result<Option<Vec<u8>>> {
        folder.read_dir()?;
        let path = folder.join(name);
        path.is_file().then(|| crate::files::read(path)).transpose()
    }

    /// Decodes those of the `wanted` media that `read` has, which gives the bytes of a file by its name.
    pub fn from_files(
        wanted: &[MediumName],
        mut read: impl FnMut(&str) -> std::io::Result<Option<Vec<u8>>>,
    ) -> Result<Media, PictureError> {
        let mut found = BTreeMap::new();
        for name in wanted {
            let medium = name.load(&mut read)?;
            found.extend(medium.map(|medium| (name.clone(), medium)));
        }
        Ok(Media(found.into()))
    }

    /// Whether a medium was found.
    pub fn has(&self, name: &MediumName) -> bool {
        self.0.contains_key(name)
    }

    pub(crate) fn get_or_stand_in(&self, name: &MediumName) -> Medium {
        (self.0.get(name).cloned()).unwrap_or_else(|| stand_ins::stand_in(name))
    }
}

/// Two are equal if one is a clone of the other, or both are empty.
impl PartialEq for Media {
    fn eq(&self, other: &Media) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.is_empty() && other.0.is_empty()
    }
}

impl MediumName {
    /// The files that it may be read from: a cube map's faces in order, or the stills for a video.
    pub fn files(&self) -> Vec<String> {
        let (stem, ending) = self.file.rsplit_once('.').unwrap_or((&self.file, ""));
        match self.dimension {
            Dimension::Flat if VIDEO_ENDINGS.contains(&ending) => STILL_ENDINGS
                .map(|ending| format!("{stem}.{ending}"))
                .into(),
            Dimension::Cube => {
                let others = (1..6).map(|face| format!("{stem}_{face}.{ending}"));
                std::iter::once(self.file.clone()).chain(others).collect()
            }
            Dimension::Flat | Dimension::Volume => vec![self.file.clone()],
        }
    }

    fn load(
        &self,
        read: &mut impl FnMut(&str) -> std::io::Result<Option<Vec<u8>>>,
    ) -> Result<Option<Medium>, PictureError> {
        let mut bytes =
            |name: &str| read(name).map_err(|cause| Cause::from(cause).at(name.as_ref()));
        let mut picture = |name: &str| {
            let decoded = bytes(name)?.map(|bytes| Picture::decode(&bytes));
            (decoded.transpose()).map_err(|error| error.cause.at(name.as_ref()))
        };
        match self.dimension {
            Dimension::Flat => {
                let found = self
                    .files()
                    .iter()
                    .find_map(|name| picture(name).transpose());
                Ok(found.transpose()?.map(Medium::flat))
            }
            Dimension::Cube => {
                let (mut side, mut pixels) = (None, vec![]);
                for name in self.files() {
                    let face = picture(&name)?;
                    let Some(width) = side.or(face.as_ref().map(|face| face.size().width)) else {
                        return Ok(None);
                    };
                    let face = face.filter(|face| {
                        face.size()
                            == Size {
                                width,
                                height: width,
                            }
                    });
                    let face = face.ok_or_else(|| Cause::Face.at(name.as_ref()))?;
                    pixels.extend_from_slice(face.pixels());
                    side = Some(width);
                }
                Ok(side.map(|side| Medium::stacked([side, side, 6], pixels)))
            }
            Dimension::Volume => {
                let decode = |bytes: Vec<u8>| {
                    volume(&bytes).ok_or_else(|| Cause::Volume.at(self.file.as_ref()))
                };
                bytes(&self.file)?.map(decode).transpose()
            }
        }
    }
}

impl Medium {
    pub fn flat(picture: impl Into<Arc<Picture>>) -> Medium {
        let picture = picture.into();
        Medium { picture, layers: 1 }
    }

    pub fn stacked([width, height, layers]: [u32; 3], pixels: Vec<[f32; 4]>) -> Medium {
        let height = height * layers;
        let picture = Picture::new(Size { width, height }, pixels).into();
        Medium { picture, layers }
    }

    pub fn shape(&self, dimension: Dimension) -> Shape {
        Shape::stacked(dimension, self.picture.size(), self.layers)
    }

    /// A cube map as Shadertoy binds it: each face upside down, unless the input asks for a flip,
    /// which also exchanges the top and the bottom.
    pub fn oriented_cube(&self, is_flipped: bool) -> Medium {
        let side = self.picture.size().width;
        let faces: Vec<_> = (self.picture.pixels().chunks((side * side) as usize)).collect();
        let pixels = if is_flipped {
            [0, 1, 3, 2, 4, 5].map(|face| faces[face]).concat()
        } else {
            upside_down(self.picture.pixels(), [side; 2])
        };
        Medium::stacked([side, side, 6], pixels)
    }
}

fn upside_down(layers: &[[f32; 4]], [width, height]: [u32; 2]) -> Vec<[f32; 4]> {
    let layers = layers.chunks((width * height) as usize);
    let rows = layers.flat_map(|layer| layer.rchunks(width as usize));
    rows.flatten().copied().collect()
}

/// `BIN\n`, three sides, the channels, a layout, a format of bytes (0) or floats (10), and the texels.
fn volume(bytes: &[u8]) -> Option<Medium> {
    let (header, data) = bytes.split_first_chunk::<20>()?;
    let [magic, x, y, z, [channels, _, format, _]] = bytemuck::cast::<_, [[u8; 4]; 5]>(*header);
    let (sides, channels) = ([x, y, z].map(u32::from_le_bytes), usize::from(channels));
    let numbers: Vec<f32> = match format {
        0 => data.iter().map(|&byte| f32::from(byte) / 255.0).collect(),
        10 => (data.as_chunks().0.iter().copied().map(f32::from_le_bytes)).collect(),
        _ => return None,
    };
    let count = (sides.iter()).try_fold(1usize, |count, &side| count.checked_mul(side as usize))?;
    let is_sound = magic.starts_with(b"BIN") && (1..=4).contains(&channels) && count > 0;
    if !is_sound || numbers.len() / channels != count || count as u64 > Size::MAX_PIXELS {
        return None;
    }
    let texel = |numbers: &[f32]| {
        let mut texel = [0.0, 0.0, 0.0, 1.0];
        texel[..channels].copy_from_slice(numbers);
        texel
    };
    let texels: Vec<_> = numbers.chunks_exact(channels).map(texel).collect();
    let texels = upside_down(&texels, [sides[0], sides[1]]);
    Some(Medium::stacked(sides, texels))
}
