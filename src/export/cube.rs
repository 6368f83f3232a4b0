//! A colour grade as a 3D look-up table in the `.cube` format.

use std::fmt::Write;

use super::ExportError;
use crate::picture::{Channel, Filter, Picture, Size, Wrap};
use crate::{Inputs, Shader};

/// Entries along each axis: the size that video editors exchange.
const SIDE: u32 = 33;
const ENTRIES: u32 = SIDE * SIDE * SIDE;
/// How far the same colour may come out differently in two places.
const TOLERANCE: f32 = 1.0 / 255.0;

/// Puts every colour of the table through the first channel that a shader reads.
///
/// The colours go through twice, in pictures of different shape and order. A shader that looks at
/// its position or at other pixels gives two tables, and is refused.
pub fn write(shader: &Shader, inputs: &Inputs) -> Result<String, ExportError> {
    let channel = shader
        .module()
        .channels()
        .iter()
        .position(|&is_read| is_read);
    let channel = channel.ok_or(ExportError::NotAColourMap("it reads no channel"))?;
    let graded = |order: &[u32], width: u32| {
        let size = Size {
            width,
            height: ENTRIES / width,
        };
        let picture = Picture::new(size, order.iter().map(|&entry| colour(entry)).collect()).into();
        let mut inputs = inputs.clone();
        inputs.channels[channel] = Some(Channel {
            picture,
            wrap: Wrap::Clamp,
            filter: Filter::Nearest,
        });
        shader.render(size, &inputs)
    };
    let mut order: Vec<u32> = (0..ENTRIES).collect();
    let table = graded(&order, SIDE * 9)?;
    fastrand::Rng::with_seed(0).shuffle(&mut order);
    let shuffled = graded(&order, SIDE * 3)?;
    for (&entry, again) in order.iter().zip(shuffled.pixels()) {
        let first = table.pixels()[entry as usize];
        if first
            .iter()
            .zip(again)
            .any(|(a, b)| (a - b).abs() > TOLERANCE)
        {
            return Err(ExportError::NotAColourMap(
                "its result depends on more than the colour under each pixel",
            ));
        }
    }

    let notice = super::notice(shader.source(), "#");
    let mut text = format!("{notice}TITLE \"shaderfit grade\"\nLUT_3D_SIZE {SIDE}\n");
    for [red, green, blue, _] in table.pixels() {
        writeln!(text, "{red:.6} {green:.6} {blue:.6}").expect("a string grows");
    }
    Ok(text)
}

/// Red changes fastest.
fn colour(entry: u32) -> [f32; 4] {
    let level = |stride: u32| (entry / stride % SIDE) as f32 / (SIDE - 1) as f32;
    [level(1), level(SIDE), level(SIDE * SIDE), 1.0]
}
