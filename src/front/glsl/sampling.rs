//! GLSL's texture functions. naga has no combined samplers, so a sampler is a channel's number, which
//! each read branches on. `sampling.glsl` builds the other functions on those reads.

use crate::front::bindings::{CHANNELS, SAMPLERS, TEXTURES};
use crate::picture::Dimension;
use crate::source::Syntax;

/// The function of ours that does the work of a built-in one, without its `sf_`.
pub(super) fn function(name: &str) -> Option<&str> {
    match name {
        "texture2D" | "textureCube" | "texture3D" => Some("texture"),
        "texture2DProj" => Some("textureProj"),
        "texture2DLod" | "texture2DLodEXT" | "textureCubeLod" | "textureCubeLodEXT" => {
            Some("textureLod")
        }
        "texture2DGradEXT" => Some("textureGrad"),
        "textureSize" | "texelFetch" | "texelFetchOffset" => Some(name),
        _ => {
            let level = name
                .strip_prefix("texture")?
                .trim_start_matches("Proj")
                .trim_end_matches("Offset");
            matches!(level, "" | "Lod" | "Grad").then_some(name)
        }
    }
}

/// What the sampler type of this name holds.
pub(super) fn dimension(sampler: &str) -> Dimension {
    match sampler {
        "samplerCube" => Dimension::Cube,
        "sampler3D" => Dimension::Volume,
        _ => Dimension::Flat,
    }
}

/// The struct that stands for a sampler type.
pub(super) fn type_name(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::Flat => "sf_Channel",
        Dimension::Cube => "sf_Cube",
        Dimension::Volume => "sf_Volume",
    }
}

/// The function whose result stands for a channel's sampler.
pub(super) fn channel_function(channel: usize) -> String {
    format!("sf_channel_{channel}")
}

/// The definitions for a shader that names some channels, and the sampler types of some dimensions.
pub(super) fn definitions(syntax: &Syntax, named: [bool; CHANNELS], types: &[Dimension]) -> String {
    let mut text = String::new();
    for dimension in [Dimension::Flat, Dimension::Cube, Dimension::Volume] {
        let is_such = |&at: &usize| named[at] && syntax.pass.feeds[at].dimension() == dimension;
        let channels: Vec<usize> = (0..CHANNELS).filter(is_such).collect();
        if !channels.is_empty() || types.contains(&dimension) {
            text += &reads(syntax, dimension, &channels);
        }
    }
    text
}

fn reads(syntax: &Syntax, dimension: Dimension, channels: &[usize]) -> String {
    let (ty, kind) = (type_name(dimension), dimension.in_glsl());
    // The numbers in a coordinate, and in a size.
    let (axes, measured) = match dimension {
        Dimension::Flat => (2, 2),
        Dimension::Cube => (3, 2),
        Dimension::Volume => (3, 3),
    };
    let mut text = format!("struct {ty} {{ int index; }};\n");
    for &channel in channels {
        let [texture, sampler] = [TEXTURES, SAMPLERS].map(|first| first as usize + channel);
        text += &format!(
            "layout(binding = {texture}) uniform highp texture{kind} sf_texture_{channel};
layout(binding = {sampler}) uniform highp sampler sf_sampler_{channel};
{ty} {}() {{ return {ty}({channel}); }}\n",
            channel_function(channel)
        );
    }
    // `$` is the sampler, and `@` the place, which `flipped` turns upside down.
    let read = |name: &str, parameters: &str, call: &str, flipped: &str| {
        let branch = |&channel: &usize| {
            let is_flipped = syntax.sampling[channel].upside_down && dimension == Dimension::Flat;
            let sampler = format!("sampler{kind}(sf_texture_{channel}, sf_sampler_{channel})");
            let call = call.replace('@', if is_flipped { flipped } else { "at" });
            let condition =
                (channels.len() > 1).then(|| format!("if (channel.index == {channel})"));
            format!(
                "{} texel = {}; ",
                condition.unwrap_or_default(),
                call.replace('$', &sampler)
            )
        };
        let branches: String = channels.iter().map(branch).collect();
        format!(
            "vec4 sf_{name}({ty} channel, {parameters}) {{ vec4 texel; {branches}return texel; }}\n"
        )
    };
    let sample = |name: &str, more: &str, arguments: &str| {
        let (parameters, call) = (
            format!("vec{axes} at{more}"),
            format!("{name}($, @{arguments})"),
        );
        read(name, &parameters, &call, "vec2(at.x, 1.0 - at.y)")
    };
    text += &format!(
        "ivec{measured} sf_textureSize({ty} channel, int level) {{ \
         return max(ivec{measured}(sf_inputs.channel_resolution[channel.index]) >> level, 1); }}\n"
    );
    text += &sample("texture", "", "");
    text += &sample("texture", ", float bias", ", bias");
    text += &sample("textureLod", ", float level", ", level");
    text += &sample(
        "textureGrad",
        &format!(", vec{axes} dx, vec{axes} dy"),
        ", dx, dy",
    );
    if dimension == Dimension::Cube {
        return text;
    }
    let flipped = "ivec2(at.x, sf_textureSize(channel, level).y - 1 - at.y)";
    text += &read(
        "fetch",
        &format!("ivec{axes} at, int level"),
        "texelFetch($, @, level)",
        flipped,
    );
    let (common, projected) = (include_str!("sampling.glsl").split_once("// Projections"))
        .expect("the file has two parts");
    let mut derived = common.to_owned();
    for (vector, last) in [("vec3", "z"), ("vec4", "w")].into_iter().skip(axes - 2) {
        derived += &format!(
            "//{}",
            projected.replace("LONGER", vector).replace("LAST", last)
        );
    }
    text + &derived
        .replace("SAMPLER", ty)
        .replace("vecN", &format!("vec{axes}"))
}
