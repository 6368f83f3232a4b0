//! Stands in for the built-in functions that naga cannot read or write, or that GPUs get wrong, and
//! moves a shader's own names out of the way of the newer GLSL that it is compiled as.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::constants::Constants;
use super::sampling;
use crate::front::TANH_REACH;
use crate::front::bindings::CHANNELS;
use crate::front::rewrite::Rewrite;
use crate::picture::Dimension;
use crate::source::vocabulary::is_sampler_type;
use crate::source::{Diagnostic, Syntax};

/// Keywords and macros of desktop GLSL or Vulkan that are plain names in WebGL or in some host.
const NEWER_KEYWORDS: &str = "VULKAN buffer shared precise patch sample filter active common partition \
    resource coherent restrict readonly writeonly sampler samplerShadow subpassInput texture1D texture2D \
    texture3D textureCube textureBuffer texture2DArray texture2DRect \
    input output half fixed inline external interface long short cast class template this packed";

/// Built-in functions that a shader for an older GLSL may define for itself.
const NEWER_FUNCTIONS: &str = "sinh cosh tanh asinh acosh atanh trunc round roundEven modf isnan isinf \
    transpose determinant inverse outerProduct texture textureSize textureLod texelFetch fma frexp ldexp \
    bitCount bitfieldExtract bitfieldInsert bitfieldReverse findLSB findMSB uaddCarry usubBorrow \
    umulExtended imulExtended packUnorm4x8 packSnorm4x8 unpackUnorm4x8 unpackSnorm4x8 textureGather \
    imageSize imageLoad imageStore noise1 noise2 noise3 noise4";

/// Built-in functions from outside GLSL ES 3.00 that have no place in a module.
const UNSUPPORTED_FUNCTIONS: &str =
    "frexp uaddCarry usubBorrow umulExtended imulExtended textureGather";

const FLOAT_TYPES: [&str; 4] = ["float", "vec2", "vec3", "vec4"];

/// What a shader needs defined before it.
pub(super) struct Library {
    stand_ins: String,
    /// What it needs texture functions for, whichever channels it names.
    samples: Vec<Dimension>,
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
    let mut samples = vec![];
    for at in code.indices().filter(|&at| code.is_word(at)) {
        let word = code.text(at);
        let calls_built_in = code.is(at + 1, "(") && !own.contains(word);
        if calls_built_in && unsupported.contains(word) {
            return Err(code.fault_at(at, format!("`{word}` is not supported")));
        } else if calls_built_in && let Some(function) = sampling::function(word) {
            rewrite.replace(at, format!("sf_{function}"));
            let cause = format!(
                "no `{word}` takes these arguments (only a Shadertoy export can make a channel a cube map or a volume)"
            );
            rewrite.explain(code.partner(at + 1), cause);
            samples.push(Dimension::Flat);
        } else if calls_built_in
            && !constants.is_folded(at)
            && (called.contains(word) || stand_in(word).is_some())
        {
            rewrite.replace(at, format!("sf_{word}"));
            called.insert(word);
        } else if word == "main" {
            rewrite.replace(at, "sf_main");
        } else if is_sampler_type(word) {
            rewrite.replace(at, sampling::type_name(sampling::dimension(word)));
            samples.push(sampling::dimension(word));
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
    pub fn definitions(self, syntax: &Syntax, channels: [bool; CHANNELS]) -> String {
        self.stand_ins + &sampling::definitions(syntax, channels, &self.samples)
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
