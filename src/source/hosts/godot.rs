//! Godot's `canvas_item` shaders, on a rectangle that fills the picture. y points down.

use super::{FROM_THE_TOP, Host, Stage, Words};
use crate::picture::{Filter, Wrap};
use crate::source::diagnostic::Diagnostic;
use crate::source::edits::{Edits, Outlined};
use crate::source::files::Files;
use crate::source::uniforms::comments::{numbers, ranges};
use crate::source::uniforms::{Blank, Hints};
use crate::source::vocabulary::{float_components, is_qualifier};
use crate::source::{Alpha, Form, Sampling};

const PRELUDE: &str = "
varying vec2 VERTEX = sf_from_top().xy;
varying vec2 UV = sf_from_top().xy / sf_resolution;
varying vec4 COLOR = vec4(1);
#define FRAGCOORD sf_from_top()
#define SCREEN_UV (sf_from_top().xy / sf_resolution)
#define SCREEN_PIXEL_SIZE (1.0 / sf_resolution)
#define main main_
";

const OFFERS: &str = "
const float PI = 3.14159265358979;
const float TAU = 6.28318530717959;
const float E = 2.71828182845905;
uniform float TIME;
uniform sampler2D TEXTURE;
uniform sampler2D SCREEN_TEXTURE;
uniform sampler2D NORMAL_TEXTURE;
vec2 TEXTURE_PIXEL_SIZE = 1.0 / vec2(textureSize(TEXTURE, 0));
const vec4 REGION_RECT = vec4(0, 0, 1, 1);
const vec4 MODULATE = vec4(1);
const vec4 INSTANCE_CUSTOM = vec4(0);
const int INSTANCE_ID = 0;
const bool AT_LIGHT_PASS = false;
const mat4 MODEL_MATRIX = mat4(1);
const mat4 CANVAS_MATRIX = mat4(1);
const mat4 WORLD_MATRIX = mat4(1);
vec3 NORMAL = vec3(0, 0, 1);
vec3 NORMAL_MAP;
float NORMAL_MAP_DEPTH;
vec2 SHADOW_VERTEX;
";

const FLAT_NORMAL: [u8; 4] = [128, 128, 255, 255];

const VERTEX: &str = "
void main() {
    UV = vec2(sf_corner_uv.x, 1.0 - sf_corner_uv.y); VERTEX = UV * sf_resolution; COLOR = vec4(1);
    vertex();
    gl_Position = vec4((2.0 * (VERTEX / sf_resolution) - 1.0) * vec2(1, -1), 0, 1);
}";

pub(super) fn host(files: &mut Files, words: &Words) -> Result<Option<Host>, Diagnostic> {
    match words.after("shader_type") {
        Some(["canvas_item", ";", ..]) => {}
        Some([kind, ";", ..]) => {
            let cause =
                format!("this is a `{kind}` shader, and only Godot's `canvas_item` is supported");
            return Err(files.fault(cause));
        }
        _ => return Ok(None),
    }
    // `COLOR` starts as the node's texture, which matters only if something reads or keeps part of it.
    let sets = |pair: &[&str]| pair[0] != "COLOR" || pair[1] == "=";
    let textured = if !words.has("COLOR =") || !words.0.windows(2).all(sets) {
        "COLOR *= texture(TEXTURE, UV);"
    } else {
        ""
    };
    let shaded = if words.has("void fragment (") {
        "fragment();"
    } else {
        ""
    };
    Ok(Some(Host {
        alpha: match words.has("blend_premul_alpha") {
            true => Alpha::Premultiplied,
            false => Alpha::Straight,
        },
        sampling: super::clamped(true),
        leaves_zero: true,
        fragment: Stage {
            prelude: FROM_THE_TOP.to_owned() + PRELUDE,
            offers: OFFERS,
            translate: Some(translate),
        },
        epilogue: format!("void main() {{ {textured} {shaded} gl_FragColor = COLOR; }}"),
        vertex_text: words.has("void vertex (").then(|| files.append(VERTEX)),
        ..Host::plain(Form::Godot)
    }))
}

fn translate(shader: &Outlined, hints: &mut Hints) -> Edits {
    let (code, mut edits) = (&shader.code, Edits::default());
    let (sampling, white) = texture();
    for (name, unbound) in [("TEXTURE", white), ("NORMAL_TEXTURE", FLAT_NORMAL)] {
        hints.entry(name.into()).or_default().texture = Some((sampling, unbound));
    }
    for at in code.outermost(code.indices()) {
        let end = || code.find(at..code.tokens.len(), &[";"]);
        match (code.text(at), code.text(at + 1)) {
            ("shader_type" | "render_mode" | "group_uniforms", _) => edits.remove(at..end() + 1),
            ("instance" | "global", "uniform") => edits.remove(at..at + 1),
            ("uniform", _) => uniform(shader, at + 1..end(), hints, &mut edits),
            _ => {}
        }
    }
    if let Some(light) = shader.function("light") {
        edits.remove(light.name - 1..light.body.end);
    }
    edits
}

/// How a texture without hints is read. One that is not set is white.
fn texture() -> (Sampling, [u8; 4]) {
    (super::clamped(true).unwrap_or_default(), [255; 4])
}

/// Reads and removes the hints of `TYPE NAME : HINTS = VALUE`.
fn uniform(
    shader: &Outlined,
    tokens: std::ops::Range<usize>,
    hints: &mut Hints,
    edits: &mut Edits,
) {
    let code = &shader.code;
    let ty = tokens.start + usize::from(is_qualifier(code.text(tokens.start)));
    let Some(name) = (ty + 1..tokens.end).find(|&at| code.is_word(at) && code.parent(at).is_none())
    else {
        return;
    };
    let equals = code.find(tokens.clone(), &["="]);
    let listed = code.find(tokens.start..equals, &[":"])..equals;
    let hint = hints.entry(code.text(name).to_owned()).or_default();
    let (mut sampling, mut unbound) = texture();
    for at in code.outermost(listed.clone()) {
        match code.text(at) {
            "source_color" | "hint_color" => hint.is_colour = true,
            "hint_range" => {
                let bounds = numbers(&code.files, &code.tokens[at..code.skip(at + 1).min(equals)]);
                hint.ranges = ranges(&bounds, bounds.get(1..2).unwrap_or_default());
            }
            "hint_default_black" | "hint_black" => unbound = [0, 0, 0, 255],
            "hint_normal" => unbound = FLAT_NORMAL,
            "hint_default_transparent" => unbound = [0; 4],
            "repeat_enable" => sampling.wrap = Wrap::Repeat,
            word if word.starts_with("filter_nearest") => sampling.filter = Filter::Nearest,
            word if word.starts_with("filter_linear_mipmap") => sampling.filter = Filter::Mipmap,
            _ => {}
        }
    }
    hint.texture = Some((sampling, unbound));
    let is_single = name == ty + 1 && name + 1 == listed.start;
    if let Some(count) = float_components(code.text(ty)).filter(|_| is_single) {
        let (ty, end) = (code.text(ty), code.tokens[equals - 1].end);
        let (before, after) = match count {
            1 => (" = ".to_owned(), ""),
            _ => (format!(" = {ty}("), ")"),
        };
        // A colour starts as opaque black, and a matrix as the identity.
        let start = match ty {
            "vec4" if hint.is_colour => vec![0.0, 0.0, 0.0, 1.0],
            _ if ty.starts_with("mat") => {
                Vec::from_iter((0..count).map(|at| f32::from(at % (count.isqrt() + 1) == 0)))
            }
            _ => vec![],
        };
        let blank = Blank {
            span: end..end,
            before,
            after: after.to_owned(),
            is_json: false,
        };
        hint.unset = Some((start, blank));
    }
    edits.remove(listed);
}
