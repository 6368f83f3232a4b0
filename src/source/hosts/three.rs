//! three.js's `ShaderMaterial`, on a plane that fills an orthographic camera's view.

use super::{Host, Stage, Words};
use crate::source::Form;

const VERTEX_OFFERS: &str = "
in vec3 position;
in vec3 normal;
in vec2 uv;
uniform mat4 projectionMatrix;
uniform mat4 modelViewMatrix;
uniform mat4 modelMatrix;
uniform mat4 viewMatrix;
uniform mat3 normalMatrix;
const vec3 cameraPosition = vec3(0);
const bool isOrthographic = true;
";

const FRAGMENT_OFFERS: &str = "
uniform mat4 viewMatrix;
const vec3 cameraPosition = vec3(0);
const bool isOrthographic = true;
float luminance(vec3 light) { return dot(light, vec3(0.2126, 0.7152, 0.0722)); }
vec4 LinearTransferOETF(vec4 c) { return c; }
vec4 sRGBTransferEOTF(vec4 c) { return vec4(mix(c.rgb / 12.92, pow((max(c.rgb, 0.0) + 0.055) / 1.055, vec3(2.4)), step(0.04045, c.rgb)), c.a); }
vec4 sRGBTransferOETF(vec4 c) { return vec4(mix(c.rgb * 12.92, 1.055 * pow(max(c.rgb, 0.0031308), vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c.rgb)), c.a); }
vec4 linearToOutputTexel(vec4 c) { return sRGBTransferOETF(c); }
";

/// What 2D shaders use of the chunk `common`.
const COMMON: &str = "
#define PI 3.14159265358979
#define PI2 6.28318530717959
#define PI_HALF 1.57079632679490
#define RECIPROCAL_PI (1.0 / PI)
#define RECIPROCAL_PI2 (1.0 / PI2)
#define EPSILON 1e-6
#ifndef saturate
#define saturate(x) clamp(x, 0.0, 1.0)
#endif
float pow2(float x) { return x * x; }
vec3 pow2(vec3 x) { return x * x; }
float pow3(float x) { return pow2(x) * x; }
float pow4(float x) { return pow2(pow2(x)); }
float max3(vec3 c) { return max(c.r, max(c.g, c.b)); }
float average(vec3 c) { return (c.r + c.g + c.b) / 3.0; }
float rand(vec2 p) { return fract(43758.5453 * sin(mod(dot(p, vec2(12.9898, 78.233)), PI))); }
";

/// With a renderer's defaults: no tone mapping, fog or clipping planes, and sRGB on the screen.
fn chunk(name: &str) -> Option<&'static str> {
    let features = [
        "tonemapping_",
        "fog_",
        "clipping_planes_",
        "logdepthbuf_",
        "dithering_",
    ];
    Some(match name {
        "common" => COMMON,
        "colorspace_fragment" | "encodings_fragment" => {
            "gl_FragColor = linearToOutputTexel(gl_FragColor);"
        }
        "colorspace_pars_fragment" => "",
        "begin_vertex" => "vec3 transformed = position;",
        "project_vertex" => {
            "vec4 mvPosition = modelViewMatrix * vec4(transformed, 1); gl_Position = projectionMatrix * mvPosition;"
        }
        _ if features.iter().any(|feature| name.starts_with(feature)) => "",
        _ => return None,
    })
}

pub(super) fn host(words: &Words) -> Option<Host> {
    let signs = [
        "vUv",
        "tDiffuse",
        "modelViewMatrix",
        "projectionMatrix",
        "pc_fragColor",
    ];
    let includes_chunk = matches!(words.after("# include <"), Some([_, ">", ..]));
    let is_three = includes_chunk || signs.iter().any(|sign| words.has(sign));
    (is_three && words.has("void main")).then(material)
}

pub(super) fn material() -> Host {
    Host {
        sampling: super::clamped(false),
        library: chunk,
        fragment: Stage {
            prelude: "#define pc_fragColor gl_FragColor\n".into(),
            offers: FRAGMENT_OFFERS,
            translate: None,
        },
        vertex: Stage {
            offers: VERTEX_OFFERS,
            ..Stage::default()
        },
        ..Host::plain(Form::Three)
    }
}
