//! Stands in for the built-in functions that naga cannot read or write, or that GPUs get wrong, and
//! moves a shader's own names out of the way of the newer GLSL that it is compiled as.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::constants::Constants;
use crate::front::TANH_REACH;
use crate::front::bindings::{self, CHANNELS};
use crate::front::rewrite::Rewrite;
use crate::source::vocabulary::is_sampler_type;
use crate::source::{Diagnostic, Sampling, Syntax};

/// Keywords and macros of desktop GLSL or Vulkan that are plain names in WebGL.
const NEWER_KEYWORDS: &str = "VULKAN buffer shared precise patch sample filter active common partition \
    resource coherent restrict readonly writeonly sampler samplerShadow subpassInput texture1D texture2D \
    texture3D textureCube textureBuffer texture2DArray texture2DRect";

/// Built-in functions that a shader for an older GLSL may define for itself.
const NEWER_FUNCTIONS: &str = "sinh cosh tanh asinh acosh atanh trunc round roundEven modf isnan isinf \
    transpose determinant inverse outerProduct texture textureSize textureLod texelFetch fma frexp ldexp \
    bitCount bitfieldExtract bitfieldInsert bitfieldReverse findLSB findMSB uaddCarry usubBorrow \
    umulExtended imulExtended packUnorm4x8 packSnorm4x8 unpackUnorm4x8 unpackSnorm4x8 textureGather \
    imageSize imageLoad imageStore noise1 noise2 noise3 noise4";

/// Built-in functions from outside GLSL ES 3.00 that have no place in a module.
const UNSUPPORTED_FUNCTIONS: &str =
    "frexp uaddCarry usubBorrow umulExtended imulExtended textureGather textureCube texture3D";

const FLOAT_TYPES: [&str; 4] = ["float", "vec2", "vec3", "vec4"];

/// What a shader needs defined before it.
pub(super) struct Library {
    stand_ins: String,
    samples: bool,
}

pub(super) fn link(
    syntax: &Syntax,
    rewrite: &mut Rewrite,
    constants: &Constants,
) -> Result<Library, Diagnostic> {
    let Syntax { code, outline, .. } = syntax;
    let [keywords, newer, unsupported] = [NEWER_KEYWORDS, NEWER_FUNCTIONS, UNSUPPORTED_FUNCTIONS]
        .map(|words| words.split(' ').collect::<FxHashSet<_>>());
    let own: FxHashSet<&str> = outline
        .functions
        .iter()
        .map(|function| code.text(function.name))
        .collect();
    // Where these functions are built in, a shader's own is an overload and keeps the name.
    let may_redefine = syntax
        .version
        .is_none_or(|version| version <= 120 || version == 300);
    let mut called = BTreeSet::new();
    let mut samples = false;
    for at in code.indices().filter(|&at| code.is_word(at)) {
        let word = code.text(at);
        let calls_built_in = code.is(at + 1, "(") && !own.contains(word);
        if calls_built_in && unsupported.contains(word) {
            return Err(code.fault_at(at, format!("`{word}` is not supported")));
        } else if calls_built_in && let Some(function) = sampling_function(word) {
            rewrite.replace(at, format!("sf_{function}"));
            let cause = format!(
                "no `{word}` takes these arguments (a channel is a 2D picture, never a cube map or a volume)"
            );
            rewrite.explain(code.partner(at + 1), cause);
            samples = true;
        } else if calls_built_in
            && !constants.is_folded(at)
            && (called.contains(word) || stand_in(word).is_some())
        {
            rewrite.replace(at, format!("sf_{word}"));
            called.insert(word);
        } else if word == "main" {
            rewrite.replace(at, "sf_main");
        } else if is_sampler_type(word) {
            rewrite.replace(at, "sf_Channel");
            samples = true;
            // A struct has no precision.
            if matches!(code.before(at), "lowp" | "mediump" | "highp") {
                let is_default = code.before(at - 1) == "precision" && code.is(at + 1, ";");
                rewrite.remove(if is_default {
                    at - 2..at + 2
                } else {
                    at - 1..at
                });
            }
        } else if word == "length" && !code.is(at + 1, "(") && outline.is_member(code, at) {
            // glslang takes any `.length` for the method.
            rewrite.replace(at, "length_");
        } else if keywords.contains(word)
            || may_redefine && own.contains(word) && newer.contains(word)
        {
            rewrite.replace(at, format!("{word}_"));
        }
    }
    Ok(Library {
        stand_ins: called.into_iter().filter_map(stand_in).collect(),
        samples,
    })
}

impl Library {
    /// The definitions for a shader that names `channels`.
    pub fn definitions(self, channels: [bool; CHANNELS], asked: &[Sampling]) -> String {
        let named: Vec<usize> = (0..CHANNELS).filter(|&channel| channels[channel]).collect();
        let sampling = if self.samples || !named.is_empty() {
            sampling(&named, asked)
        } else {
            String::new()
        };
        self.stand_ins + &sampling
    }
}

fn stand_in(function: &str) -> Option<String> {
    let for_floats = |definition: &str| {
        FLOAT_TYPES
            .map(|ty| definition.replace("TYPE", ty) + "\n")
            .concat()
    };
    // naga takes these for vectors only.
    let with_scalar = |vectors: &str, scalar: &str| {
        FLOAT_TYPES[1..]
            .iter()
            .map(|ty| vectors.replace("TYPE", ty) + "\n")
            .collect::<String>()
            + scalar
            + "\n"
    };
    Some(match function {
        "tanh" => for_floats(&format!(
            "TYPE sf_tanh(TYPE x) {{ return tanh(clamp(x, -{TANH_REACH:?}, {TANH_REACH:?})); }}"
        )),
        "modf" => for_floats(
            "TYPE sf_modf(TYPE x, out TYPE whole) { whole = trunc(x); return x - whole; }",
        ),
        "reflect" => with_scalar(
            "TYPE sf_reflect(TYPE i, TYPE n) { return reflect(i, n); }",
            "float sf_reflect(float i, float n) { return i - 2.0 * (n * i) * n; }",
        ),
        "refract" => with_scalar(
            "TYPE sf_refract(TYPE i, TYPE n, float eta) { return refract(i, n, eta); }",
            "float sf_refract(float i, float n, float eta) { return refract(vec2(i, 0), vec2(n, 0), eta).x; }",
        ),
        "faceforward" => for_floats(
            "TYPE sf_faceforward(TYPE n, TYPE i, TYPE r) { return dot(r, i) < 0.0 ? n : -n; }",
        ),
        // Behind a call, glslang cannot fold these to an infinite constant.
        "intBitsToFloat" => from_bits(function, ["int", "ivec2", "ivec3", "ivec4"]),
        "uintBitsToFloat" => from_bits(function, ["uint", "uvec2", "uvec3", "uvec4"]),
        "inverse" => include_str!("inverse.glsl").to_owned(),
        "outerProduct" => (2..=4)
            .flat_map(|columns| (2..=4).map(move |rows| outer_product(columns, rows)))
            .collect(),
        _ => return None,
    })
}

fn from_bits(function: &str, integer_types: [&str; 4]) -> String {
    std::iter::zip(FLOAT_TYPES, integer_types)
        .map(|(float, integer)| {
            format!("{float} sf_{function}({integer} bits) {{ return {function}(bits); }}\n")
        })
        .collect()
}

fn outer_product(columns: usize, rows: usize) -> String {
    let matrix = format!("mat{columns}x{rows}");
    let products: Vec<String> = (0..columns)
        .map(|column| format!("c * r[{column}]"))
        .collect();
    format!(
        "{matrix} sf_outerProduct(vec{rows} c, vec{columns} r) {{ return {matrix}({}); }}\n",
        products.join(", ")
    )
}

/// The function of `sampling.glsl` that does the work of a built-in one.
fn sampling_function(name: &str) -> Option<&str> {
    match name {
        "texture2D" => Some("texture"),
        "texture2DProj" => Some("textureProj"),
        "texture2DLod" | "texture2DLodEXT" => Some("textureLod"),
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

/// The function whose result stands for a channel's `sampler2D`.
pub(super) fn channel_function(channel: usize) -> String {
    format!("sf_channel_{channel}")
}

/// naga has no combined samplers, so a `sampler2D` is a channel's number, which each read branches on.
fn sampling(channels: &[usize], asked: &[Sampling]) -> String {
    let (mut text, mut samples, mut fetches) = (
        "struct sf_Channel { int index; };\n".to_owned(),
        String::new(),
        String::new(),
    );
    for &channel in channels {
        let (texture, sampler) = (
            format!("sf_texture_{channel}"),
            format!("sf_sampler_{channel}"),
        );
        text += &format!(
            "layout(binding = {}) uniform highp texture2D {texture};\n",
            bindings::TEXTURES + channel as u32
        );
        text += &format!(
            "layout(binding = {}) uniform highp sampler {sampler};\n",
            bindings::SAMPLERS + channel as u32
        );
        text += &format!(
            "sf_Channel {}() {{ return sf_Channel({channel}); }}\n",
            channel_function(channel)
        );
        let branch = if channels.len() > 1 {
            format!("if (channel.index == {channel})")
        } else {
            String::new()
        };
        let (uv, at) = if asked[channel].upside_down {
            let last_row = format!("int(sf_inputs.channel_resolution[{channel}].y) - 1");
            (
                "vec2(uv.x, 1.0 - uv.y)",
                &*format!("ivec2(at.x, {last_row} - at.y)"),
            )
        } else {
            ("uv", "at")
        };
        samples +=
            &format!("{branch} texel = textureLod(sampler2D({texture}, {sampler}), {uv}, 0.0); ");
        fetches +=
            &format!("{branch} texel = texelFetch(sampler2D({texture}, {sampler}), {at}, 0); ");
    }
    text += &format!(
        "vec4 sf_texture(sf_Channel channel, vec2 uv) {{ vec4 texel; {samples}return texel; }}\n"
    );
    text += &format!(
        "vec4 sf_fetch(sf_Channel channel, ivec2 at) {{ vec4 texel; {fetches}return texel; }}\n"
    );
    text + include_str!("sampling.glsl")
}
