//! Vertex shaders, and the varyings of a shader that has none.

use shaderfit::{Control, Inputs, Settings, Shader};

use crate::shaders::{
    assert_colour, assert_draws, assert_refused, assert_source_draws, draw, hosted, square,
};

#[test]
fn varyings_are_interpolated_from_the_corners() {
    let vertex = "#version 300 es
        layout(location = 0) in vec4 a_position; in vec2 a_texCoord;
        uniform float gain; uniform vec2 u_resolution; uniform mat4 u_mvp;
        out vec2 pair[2]; flat out int id; out float square; layout(location = 3) out float other_name;
        vec2 early = a_texCoord;
        float same(float x) { return x * gain; }
        void main() {
            gl_Position = u_mvp * a_position;
            pair[1] = early; id = gl_VertexID; other_name = same(u_resolution.y);
            square = a_position.x * a_position.x;
        }";
    let fragment = "#version 300 es
        in vec2 pair[2]; flat in int id; in float square; layout(location = 3) in float height;
        uniform float gain; out vec4 colour;
        float early = pair[1].y;
        float same(float x) { return x; }
        void main() { colour = vec4(early * same(square), float(id) / 4.0, height + gain, 1.0); }";
    let source = hosted(fragment, vertex, r#"{"gain": 0.125}"#).unwrap();
    assert_source_draws(&source, [0.75, 0.5, 0.375]);
    assert_eq!(source.wires().len(), 1);
}

#[test]
fn a_quad_may_move_and_lean() {
    // The right edge is three times as far away, which puts it at x = 1/3 of the screen.
    let vertex = "attribute vec2 position; varying float u;
        void main() { u = 0.5 + 0.5 * position.x; gl_Position = vec4(position.x, 9.0 * position.y, 0.0, 2.0 + position.x); }";
    let fragment = "varying float u; void main() { gl_FragColor = vec4(u, 1.0, 0.0, 1.0); }";
    let picture = draw(
        &hosted(fragment, vertex, "").unwrap(),
        &Inputs::default(),
        5,
        1,
    );
    assert_colour(picture.pixel(2, 0), [0.5, 1.0, 0.0]);
    assert_colour(picture.pixel(1, 0), [3.0 / 14.0, 1.0, 0.0]);
    assert_colour(picture.pixel(4, 0), [0.0; 3]);
}

#[test]
fn uniforms_of_the_vertex_shader_are_fitted() {
    let vertex = "uniform float scale; uniform vec2 offset; varying vec2 p;
        void main() { p = (uv - offset) / scale; gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0); }";
    let fragment =
        "varying vec2 p; void main() { gl_FragColor = vec4(vec3(step(length(p), 1.0)), 1.0); }";
    let shader = |json| Shader::new(hosted(fragment, vertex, json).unwrap()).unwrap();
    let truth = shader(r#"{"scale": 0.3, "offset": [0.45, 0.6]}"#);
    let target = truth.render(square(96), &Inputs::default()).unwrap();
    let settings = Settings {
        steps: Some(150),
        ..Settings::default()
    };
    let start = shader(r#"{"scale": 0.2, "offset": [0.52, 0.5]}"#);
    let fitted = shaderfit::fit(&start, &[target.into()], &settings, &Control::default()).unwrap();
    for (found, truth) in fitted.shader.values().into_iter().zip(truth.values()) {
        assert!((found - truth).abs() < 0.005, "{found} is not {truth}");
    }
}

#[test]
fn varyings_are_never_guessed() {
    let main = "void main() { gl_FragColor = vec4(a, 0.0, 1.0); }";
    assert_draws(&format!("varying vec2 a; {main}"), [0.125, 0.75, 0.0]);
    assert_refused(&format!("varying vec2 a, box; {main}"), "a", "--vertex");
    assert_draws(
        "varying vec2 v_texCoord, box; void main() { gl_FragColor.xy = v_texCoord; }",
        [0.125, 0.75, 0.0],
    );
    let refusal = |vertex| hosted(&format!("varying vec2 a; {main}"), vertex, "").unwrap_err();
    assert!(refusal("void main() {}").cause.contains("gives no `a`"));
    let skinned = "attribute vec2 pos, bones; varying vec2 a; void main() { a = pos + bones; }";
    assert!(refusal(skinned).cause.contains("`bones`"));
}
