//! Bonzomatic, the editor of live coding contests. Its music is silence here.

use super::{Host, Stage, Words};
use crate::source::{Alpha, Form};

/// Its pictures are sRGB textures, so a read gives linear light, and nothing converts the output back.
const PRELUDE: &str = "
#define fGlobalTime sf_time
#define fFrameTime sf_time_delta
#define v2Resolution sf_resolution
#define sampler1D sf_Spectrum
struct sf_Spectrum { bool plays; };
vec4 sf_light(vec4 c) {
    return vec4(mix(c.rgb / 12.92, pow((c.rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, c.rgb)), c.a);
}
vec4 sf_read(sampler2D picture, vec2 uv) { return sf_light(texture(picture, uv)); }
vec4 sf_read(sampler2D picture, vec2 uv, float level) { return sf_read(picture, uv); }
vec4 sf_read(sampler2D picture, ivec2 at, int level) { return sf_light(texelFetch(picture, at, 0)); }
vec4 sf_read(sampler1D spectrum, float at) { return vec4(0, 0, 0, 1); }
vec4 sf_read(sampler1D spectrum, float at, float level) { return vec4(0, 0, 0, 1); }
#define texture sf_read
#define texture2D sf_read
#define textureLod sf_read
#define texelFetch sf_read
";

pub(super) fn host(words: &Words) -> Option<Host> {
    (words.has("uniform vec2 v2Resolution") && words.has("void main")).then(|| Host {
        alpha: Alpha::Ignore,
        sampling: super::repeating(),
        leaves_zero: true,
        fragment: Stage {
            prelude: PRELUDE.into(),
            ..Stage::default()
        },
        ..Host::plain(Form::Bonzomatic)
    })
}
