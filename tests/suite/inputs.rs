//! The mouse, textures and the choice of instructions, as they reach a shader from outside.

use std::path::Path;
use std::process::{Command, Output};
use std::sync::Arc;

use shaderfit::picture::{Channel, Filter};
use shaderfit::project::InputChoices;
use shaderfit::{Inputs, Picture};

use crate::pictures::size;
use crate::shaders::{assert_colour, shadertoy};

fn render(folder: &Path, body: &str, options: &[&str], variables: &[(&str, &str)]) -> Output {
    std::fs::write(folder.join("a.glsl"), shadertoy("", body)).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_shaderfit"));
    command.args(["render", "a.glsl", "-o", "a.tiff", "--size", "2x2"]);
    command.args(options).envs(variables.iter().copied());
    command.current_dir(folder).output().unwrap()
}

#[track_caller]
fn assert_renders(body: &str, options: &[&str], variables: &[(&str, &str)], colour: [f32; 3]) {
    let folder = tempfile::tempdir().unwrap();
    let output = render(folder.path(), body, options, variables);
    assert!(output.status.success(), "{output:?}");
    assert_colour(
        Picture::open(folder.path().join("a.tiff"))
            .unwrap()
            .pixel(0, 0),
        colour,
    );
}

#[track_caller]
fn assert_refused(options: &[&str], variables: &[(&str, &str)], cause: &str) {
    let output = render(
        tempfile::tempdir().unwrap().path(),
        "c = p.xyxy;",
        options,
        variables,
    );
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && message.contains(cause),
        "{message}"
    );
}

#[test]
fn the_mouse_takes_two_numbers_or_four() {
    let body = "c = (iMouse.yzwx + 1.0) / 5.0;";
    assert_renders(body, &["--mouse", "1,2"], &[], [0.6, 0.4, 0.6]);
    assert_renders(body, &["--mouse", "-1,0,3,-1"], &[], [0.2, 0.8, 0.0]);
    assert_refused(&["--mouse", "1,2,3"], &[], "2 or 4 numbers");
    for (saved, mouse) in [
        (r#"{"mouse": [1, 2]}"#, [1.0, 2.0, 1.0, 2.0]),
        (
            r#"{"mouse": [1, 2], "press": [3, -4]}"#,
            [1.0, 2.0, 3.0, -4.0],
        ),
    ] {
        let choices: InputChoices = serde_json::from_str(saved).unwrap();
        assert_eq!(choices.inputs().mouse, mouse);
    }
}

#[test]
fn the_instructions_can_be_chosen_but_not_misspelt() {
    let body = "c = vec4(0.4 * p, 0.8, 1.0);";
    assert_renders(body, &[], &[("SHADERFIT_SIMD", "none")], [0.2, 0.6, 0.8]);
    assert_refused(&[], &[("SHADERFIT_SIMD", "AVX")], "SHADERFIT_SIMD is `AVX`");
}

#[test]
fn kernels_read_a_channel_from_the_pictures_own_memory() {
    let channel = Channel::from(Picture::from_fn(size(5, 3), |_, _| [0.5; 4]));
    let (picture, filter) = (Arc::clone(&channel.picture), Filter::Linear);
    let linear = Channel {
        filter,
        ..channel.clone()
    };
    let inputs = Inputs {
        channels: [None, Some(linear), Some(channel.clone()), Some(channel)],
        ..Inputs::default()
    };
    let text = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel1, p) + texture(iChannel2, p) + texture(iChannel3, p); }";
    let shader = shaderfit::Shader::from_text("a.glsl", text).unwrap();
    let texels = shader.pipeline(&inputs, size(1, 1)).unwrap().texels(0, &[]);
    let words = texels.words();
    assert_eq!(words.map(<[_]>::len), [0, 60, 72, 72]);
    assert_eq!(words[1].as_ptr(), picture.pixels().as_ptr().cast());
    // With mip levels it is a copy, but only one.
    assert_eq!(words[2].as_ptr(), words[3].as_ptr());
}

/// Where there is no OpenGL driver either, it is the message that is checked.
#[test]
fn the_native_render_needs_no_more_than_opengl() {
    let (folder, only_gl) = (tempfile::tempdir().unwrap(), [("WGPU_BACKEND", "gl")]);
    let body = "c = vec4(0.4 * p, dFdy(0.8 * p.y), 1.0);";
    let output = render(folder.path(), body, &["--device", "gpu"], &only_gl);
    if output.status.success() {
        let picture = Picture::open(folder.path().join("a.tiff")).unwrap();
        assert_colour(picture.pixel(0, 0), [0.2, 0.6, 0.8]);
    } else {
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains("mesa-vulkan-drivers"), "{message}");
    }
}
