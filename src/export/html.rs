//! One self-contained page that draws the shader, with a slider for each free wire.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::json;

use super::frames::{Engine, translate};
use super::read::Uniforms;
use super::{ExportError, Options};
use crate::Shader;
use crate::picture::{Filter, Wrap};
use crate::source::Wire;

pub fn write(shader: &Shader, options: &Options) -> Result<String, ExportError> {
    let source = shader.source();
    let for_page = Options {
        linear: false,
        ..options.clone()
    };
    let translation = translate(shader, Engine::OpenGl, Uniforms::Floats, &for_page)?;
    let sliders = translation.uniforms.iter().map(|(uniform, index)| {
        let wire = &source.wires()[*index];
        let [low, high] = slider_range(wire);
        json!({ "name": wire.name, "anchor": wire.anchor(), "uniform": uniform, "value": wire.value, "low": low, "high": high })
    });
    let inputs = &options.inputs;
    let mut channels = Vec::new();
    for &index in &translation.channels {
        let channel = inputs.channels[index]
            .as_ref()
            .ok_or(ExportError::NoPicture(index))?;
        channels.push(json!({
            "index": index,
            "png": BASE64_STANDARD.encode(channel.picture.to_png()?),
            "repeats": channel.wrap == Wrap::Repeat,
            "blends": channel.filter == Filter::Linear,
        }));
    }
    let data = json!({
        // The folders above the file are nobody else's business.
        "title": source.name().rsplit(['/', '\\']).next(),
        "source": source.text(),
        "shader": translation.text,
        "size": [options.size.width, options.size.height],
        "time": inputs.time,
        "frame": inputs.frame,
        "floats": {
            "iMouse": inputs.mouse,
            "iDate": inputs.date,
        },
        "sliders": sliders.collect::<Vec<_>>(),
        "channels": channels,
    });
    // With no `<` in it, nothing in the data can end its element or start a comment.
    let data = data.to_string().replace('<', "\\u003c");
    Ok(include_str!("page.html").replace("{{data}}", &data))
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
