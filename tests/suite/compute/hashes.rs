//! Noise that differs from one driver to the next.

use shaderfit::internals::gpu::Native;
use shaderfit::{Disagreement, Inputs, Shader, Size};

use super::shader;
use crate::shaders::{GPU, draw};

fn disagreement(shader: &Shader) -> Option<Disagreement> {
    let inputs = Inputs::default();
    let native = Native::new(&GPU, shader.module()).unwrap();
    let picture = native.render(&shader.values(), &inputs, Size::new(48, 32).unwrap());
    Disagreement::find(shader, &inputs, &picture.unwrap()).unwrap()
}

#[test]
fn a_sine_hash_is_named_where_it_changes_the_picture() {
    let hash =
        "\nfloat hash(vec2 p) { return fract(sin(dot(p, vec2(12.9898, 78.233))) * 4375854.5); }";
    assert!(disagreement(&shader(hash, "c.r = .5 + .001 * hash(p);")).is_none());
    let found = disagreement(&shader(hash, "c.r = hash(p);")).unwrap();
    let advice = found.to_string();
    assert!(
        advice.contains("test.glsl:2:") && advice.contains("float portableHash"),
        "{advice}"
    );
}

#[test]
fn the_portable_hash_is_the_same_noise_everywhere() {
    let wgsl = |globals: &str, value: &str| {
        let entry = "@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f";
        Shader::from_text(
            "test.wgsl",
            format!("{globals}\n{entry} {{ return vec4f({value}); }}"),
        )
        .unwrap()
    };
    let glsl = |globals: &str, value: &str| shader(globals, &format!("c = vec4({value});"));
    for write in [&glsl as &dyn Fn(&str, &str) -> Shader, &wgsl] {
        let hashes = write("", "fract(sin(p.x) * 43758.5)")
            .source()
            .sine_hashes()
            .unwrap();
        let (shader, inputs) = (
            write(hashes.portable, "portableHash(p.xy - 9.)"),
            Inputs::default(),
        );
        let native = draw(shader.source(), &inputs, 32, 32);
        assert_eq!(
            shader.render(native.size(), &inputs).unwrap().pixels(),
            native.pixels()
        );
        let bright = native
            .pixels()
            .iter()
            .filter(|pixel| pixel[0] > 0.5)
            .count();
        assert!(
            (450..574).contains(&bright),
            "{bright} of 1024 pixels are bright"
        );
    }
}
