//! Flutter's fragment programs: GLSL whose y points down, and whose colours are premultiplied.

use super::{FROM_THE_TOP, Host, Stage, Words};
use crate::source::{Alpha, Form};

const PRELUDE: &str = "
vec2 FlutterFragCoord() { return sf_from_top().xy; }
vec4 sf_read(sampler2D picture, vec2 uv) { vec4 c = texture(picture, uv); return vec4(c.rgb * c.a, c.a); }
#define texture sf_read
#define gl_FragCoord sf_from_top()
";

pub(super) fn host(words: &Words) -> Option<Host> {
    let is_included =
        words.has("flutter / runtime_effect") || words.has("\"flutter/runtime_effect.glsl\"");
    is_included.then(|| Host {
        alpha: Alpha::Premultiplied,
        sampling: super::clamped(true),
        library: |name| (name == "flutter/runtime_effect.glsl").then_some(""),
        fragment: Stage {
            prelude: FROM_THE_TOP.to_owned() + PRELUDE,
            ..Stage::default()
        },
        ..Host::plain(Form::Flutter)
    })
}
