//! One self-contained page that draws the shader, with a slider for each free wire.

use std::collections::BTreeSet;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::json;

use super::frames::{Engine, translate};
use super::read::Uniforms;
use super::{ExportError, Options};
use crate::Shader;
use crate::front::{Binding, Content, Module};
use crate::picture::{Picture, Shape, Size, Texture};
use crate::source::Wire;

pub fn write(shader: &Shader, options: &Options) -> Result<String, ExportError> {
    let (source, inputs) = (shader.source(), &options.inputs);
    let for_page = Options {
        linear: false,
        ..options.clone()
    };
    let pipeline = shader.pipeline(inputs, options.size)?;
    let (mut passes, mut stills, mut wires) = (vec![], vec![], BTreeSet::new());
    for (index, (pass, stage)) in shader.passes().zip(&pipeline.stages).enumerate() {
        let translation = translate(&pass, Engine::OpenGl, Uniforms::Floats, &for_page)?;
        let mut channels = Vec::new();
        for &channel in &translation.channels {
            let binding = stage.bindings.0[channel].as_ref();
            let binding = binding.ok_or(ExportError::NoPicture(channel))?;
            // The page's textures are those of the passes, and then the still ones.
            let texture = match &binding.content {
                &Content::Drawn(pass) => pass,
                Content::Still(texture) => {
                    pipeline.stages.len() + place_among(&mut stills, texture)
                }
            };
            let Binding { wrap, filter, .. } = binding;
            channels.push(
                json!({ "index": channel, "texture": texture, "wrap": wrap, "filter": filter }),
            );
        }
        wires.extend(translation.uniforms.iter().map(|(_, wire)| *wire));
        passes.push(json!({
            "shader": translation.text,
            "uniforms": translation.uniforms,
            "channels": channels,
            "isRead": pipeline.is_read(index),
        }));
    }
    let sliders = wires.into_iter().map(|index| {
        let wire = &source.wires()[index];
        let [low, high] = slider_range(wire);
        json!({ "name": wire.name, "anchor": wire.anchor(), "wire": index, "value": wire.value, "low": low, "high": high })
    });
    let drawn = pipeline
        .stages
        .iter()
        .map(|stage| Ok(texture(stage.shape, vec![])));
    let stills = stills
        .iter()
        .map(|still| Ok(texture(still.shape(), layers(still)?)));
    let textures = drawn
        .chain(stills)
        .collect::<Result<Vec<_>, ExportError>>()?;
    let read = Vec::from_iter(shader.module().passes().map(Module::channels));
    let steps = pipeline
        .steps(&read)
        .map_err(|cause| shader.refusal(cause))?;
    let data = json!({
        // The folders above the file are nobody else's business.
        "title": source.name().rsplit(['/', '\\']).next(),
        "source": source.text(),
        "passes": passes,
        "textures": textures,
        "earlierFrames": steps.first().map_or(0, |step| step.age),
        "size": [options.size.width, options.size.height],
        "time": inputs.time,
        "frame": inputs.frame,
        "floats": {
            "iMouse": inputs.mouse,
            "iDate": inputs.date,
        },
        "sliders": sliders.collect::<Vec<_>>(),
    });
    // With no `<` in it, nothing in the data can end its element or start a comment.
    let data = data.to_string().replace('<', "\\u003c");
    Ok(include_str!("page.html").replace("{{data}}", &data))
}

fn place_among(textures: &mut Vec<Arc<Texture>>, texture: &Arc<Texture>) -> usize {
    let known = textures
        .iter()
        .position(|known| Arc::ptr_eq(known, texture));
    known.unwrap_or_else(|| {
        textures.push(texture.clone());
        textures.len() - 1
    })
}

fn texture(shape: Shape, layers: Vec<String>) -> serde_json::Value {
    json!({ "dimension": shape.dimension, "sides": shape.sides, "levels": shape.levels, "layers": layers })
}

/// Each as a PNG file in Base64.
fn layers(texture: &Texture) -> Result<Vec<String>, ExportError> {
    let [width, height, layers] = texture.shape().sides;
    let size = Size { width, height };
    if texture
        .texels()
        .as_flattened()
        .iter()
        .any(|&value| value > 1.001)
    {
        return Err(ExportError::lacking("channels with light above 1"));
    }
    let encoded =
        |texels: &[_]| Ok(BASE64_STANDARD.encode(Picture::new(size, texels.to_vec()).to_png()?));
    (texture
        .texels()
        .chunks(size.area())
        .take(layers as usize)
        .map(encoded))
    .collect()
}

fn slider_range(wire: &Wire) -> [f32; 2] {
    let reach = if wire.value == 0.0 {
        1.0
    } else {
        wire.value.abs()
    };
    let [low, high] = match &wire.range {
        Some(range) => [*range.start(), *range.end()],
        None if wire.colour.is_some() => [0.0, 1.0],
        None => [wire.value - reach, wire.value + reach],
    };
    [low.min(wire.value), high.max(wire.value)]
}
