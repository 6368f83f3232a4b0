//! `shaderfit export`, run as a user runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use shaderfit::internals::gallery::Example;
use tempfile::{TempDir, tempdir};

fn folder_with(shader: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("in.glsl"), shader).unwrap();
    folder
}

/// The exit status and the standard error.
fn export(folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shaderfit"));
    command
        .current_dir(folder)
        .args(["export", "in.glsl"])
        .args(arguments.split(' '));
    let output = command.output().unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn exported_wires_are_read_back() {
    let shader = "void mainImage(out vec4 c, vec2 p) { float level = 0.25; c = vec4(level); }";
    let folder = folder_with(shader);
    let [json, out] = ["wires.json", "out.glsl"].map(|name| folder.path().join(name));
    assert_eq!(export(folder.path(), "--to json -o wires.json").0, Some(0));
    fs::write(
        &json,
        "\u{FEFF}".to_owned() + &fs::read_to_string(&json).unwrap().replace("0.25", "0.75"),
    )
    .unwrap();
    assert_eq!(
        export(folder.path(), "--to glsl --wires wires.json -o out.glsl"),
        (Some(0), String::new())
    );
    assert_eq!(
        fs::read_to_string(out).unwrap(),
        shader.replace("0.25", "0.75")
    );
}

#[test]
fn a_refusal_says_what_to_do_and_spares_the_old_file() {
    let folder = folder_with(Example::named("grade").unwrap().shader);
    let page = folder.path().join("page.html");
    fs::write(&page, "old").unwrap();
    let (status, message) = export(folder.path(), "-o page.html");
    assert_eq!(status, Some(1));
    assert!(message.contains("--channel 0=PICTURE"), "{message}");
    assert_eq!(fs::read_to_string(page).unwrap(), "old");
}

#[test]
fn a_shader_too_large_to_paste_gets_a_warning() {
    let body = "c += 0.001;\n".repeat(6000);
    let folder = folder_with(&format!("void mainImage(out vec4 c, vec2 p) {{ {body} }}"));
    let (status, message) = export(folder.path(), "--to glsl -o out.glsl");
    assert_eq!(status, Some(0));
    assert!(message.contains("too large to paste"), "{message}");
}
