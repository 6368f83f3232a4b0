//! The IR and the exports of a few small shaders, stored so that a change to them shows in a diff.
//!
//! `UPDATE_EXPECT=1 ./run test snapshots` writes them again.

use std::path::Path;
use std::process::Command;

use expect_test::expect_file;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots");
const SHADERS: [&str; 3] = ["disc.glsl", "march.glsl", "stripes.wgsl"];

/// Compares what a command prints for each shader with the file `snapshot` in that shader's folder.
fn check(snapshot: &str, command: &str, options: &[&str]) {
    for shader in SHADERS {
        let output = Command::new(env!("CARGO_BIN_EXE_shaderfit"))
            .current_dir(FOLDER)
            .args([command, shader])
            .args(options)
            .output()
            .unwrap();
        assert!(output.status.success(), "{shader}: {output:?}");
        let stored = Path::new(FOLDER)
            .join(shader)
            .with_extension("")
            .join(snapshot);
        expect_file![stored].assert_eq(&String::from_utf8(output.stdout).unwrap());
    }
}

#[test]
fn the_ir_is_as_stored() {
    check("lowered.txt", "dump", &["--stage", "lowered"]);
    check("simplified.txt", "dump", &["--stage", "simplified"]);
    check(
        "gradient_steps.txt",
        "dump",
        &["--stage", "gradient", "--scheduled"],
    );
}

#[test]
fn the_exports_are_as_stored() {
    for (format, ending) in [
        ("glsl", "glsl"),
        ("frag", "frag"),
        ("wgsl", "wgsl"),
        ("hlsl", "hlsl"),
        ("godot", "gdshader"),
        ("json", "json"),
    ] {
        let options = ["--to", format, "--uniforms", "-o", "/dev/stdout"];
        check(&format!("export.{ending}"), "export", &options);
    }
}
