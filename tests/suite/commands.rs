//! The binary, as people and scripts call it.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

fn disc(radius: &str) -> Vec<u8> {
    let text = format!(
        "\u{feff}const float R = {radius}; // @fit 0..1\r\nvoid mainImage(out vec4 c, vec2 p) {{\r\n\tc = vec4(length(p / iResolution.xy - 0.5) < R); }} // caf"
    );
    [text.as_bytes(), b"\xe9"].concat()
}

/// A folder with a shader that is off, and the picture that it should draw.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("truth.glsl"), disc("0.3")).unwrap();
    std::fs::write(folder.path().join("début disc.glsl"), disc("0.2")).unwrap();
    assert!(
        run(
            folder.path(),
            "render|truth.glsl|-o|disc.png|--size|128x128"
        )
        .status
        .success()
    );
    folder
}

pub fn run(folder: &Path, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_shaderfit"))
        .current_dir(folder)
        .args(arguments.split('|'))
        .output()
        .unwrap()
}

fn json(folder: &Path, arguments: &str) -> Value {
    let output = run(folder, &format!("{arguments}|--json"));
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn fit_changes_the_number_and_no_other_byte() {
    let folder = folder();
    let report = json(
        folder.path(),
        "fit|disc.png|--shader|début disc.glsl|-o|out.glsl|--steps|200|--device|cpu",
    );
    assert_eq!(
        std::fs::read(folder.path().join("out.glsl")).unwrap(),
        disc("0.3")
    );
    assert_eq!(
        report["wires"],
        serde_json::json!([{ "name": "R", "line": 1, "before": 0.2, "after": 0.3 }])
    );
    assert!(report["psnr_before"].as_f64().unwrap() < 10.0 && report["psnr"] == 100.0);
}

#[test]
fn grad_wires_and_dump_report_on_the_shader() {
    let folder = folder();
    let grad = |options: &str| {
        json(
            folder.path(),
            &format!("grad|disc.png|--shader|début disc.glsl{options}"),
        )
    };
    // The ring between the two discs is wrong, and shrinks by the inner one's circumference.
    assert!(
        (grad("")["loss"].as_f64().unwrap() - std::f64::consts::PI * (0.09 - 0.04)).abs() < 0.003
    );
    assert!(
        (grad("|--repeat|2")["gradient"][0].as_f64().unwrap() + std::f64::consts::TAU * 0.2).abs()
            < 0.05
    );
    assert_eq!(grad("|--temperature|branch=0")["gradient"][0], 0.0);

    let wires = json(folder.path(), "wires|truth.glsl")["wires"].clone();
    assert_eq!(
        (&wires[0]["range"], &wires[0]["free"], &wires[1]["free"]),
        (&serde_json::json!([0.0, 1.0]), &true.into(), &false.into())
    );
    assert!(
        String::from_utf8_lossy(&run(folder.path(), "dump|truth.glsl").stdout).contains("wire 0")
    );
    assert!(
        String::from_utf8_lossy(
            &run(
                folder.path(),
                "dump|truth.glsl|--stage|gradient|--scheduled"
            )
            .stdout
        )
        .contains("slot 0 +=")
    );
}

#[test]
fn bad_input_gets_its_cause_and_leaves_the_output_alone() {
    let folder = folder();
    std::fs::write(
        folder.path().join("bad.glsl"),
        "void mainImage(out vec4 c, vec2 p) {\n  c = vec4(nope);\n}",
    )
    .unwrap();
    std::fs::write(folder.path().join("out.glsl"), "kept").unwrap();
    for (arguments, status, cause) in [
        (
            "fit|disc.png|--shader|bad.glsl|-o|out.glsl",
            1,
            "bad.glsl:2:12",
        ),
        (
            "fit|truth.glsl|--shader|truth.glsl|-o|out.glsl",
            1,
            "truth.glsl",
        ),
        (
            "fit|missing.png|--shader|truth.glsl|-o|out.glsl",
            1,
            "missing.png",
        ),
        (
            "fit|disc.png|--shader|truth.glsl|-o|nowhere/out.glsl",
            1,
            "nowhere",
        ),
        (
            "fit|disc.png|--shader|truth.glsl|-o|out.glsl|--budget|soon",
            2,
            "seconds",
        ),
        ("fit|disc.png|-o|./disc.png", 2, "another file"),
        (
            "grad|disc.png|--shader|truth.glsl|--temperature|ramp=1",
            2,
            "staircase",
        ),
    ] {
        let output = run(folder.path(), arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && message.contains(cause),
            "{arguments}: {message}"
        );
        assert_eq!(
            std::fs::read(folder.path().join("out.glsl")).unwrap(),
            b"kept"
        );
    }
}

#[test]
fn an_export_says_how_its_channels_are_read_unless_the_option_does() {
    let folder = folder();
    let path = |name: &str| folder.path().join(name);
    let size = shaderfit::Size::new(2, 2).unwrap();
    let ramps = shaderfit::Picture::from_fn(size, |x, y| [x as f32, y as f32, 0.0, 1.0]);
    ramps.save(path("ramps.png")).unwrap();
    let drawn = |sampler: &str, words: &str| {
        let code = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel1, vec2(1.25, .375)); \
            c.z = texelFetch(iChannel1, ivec2(0), 0).y; }";
        let inputs = format!(r#"[{{"channel": 1, "sampler": {{{sampler}}}}}]"#);
        let pass = format!(r#"{{"type": "image", "code": "{code}", "inputs": {inputs}}}"#);
        std::fs::write(path("a.json"), format!(r#"{{"renderpass": [{pass}]}}"#)).unwrap();
        let arguments = format!("render|a.json|-o|a.png|--size|1x1|--channel|1=ramps.png{words}");
        assert!(run(folder.path(), &arguments).status.success());
        shaderfit::Picture::open(path("a.png")).unwrap().pixel(0, 0)
    };
    let usual = r#""wrap": "repeat", "filter": "mipmap", "vflip": "true""#;
    let other = r#""wrap": "clamp", "filter": "nearest", "vflip": "false""#;
    crate::shaders::assert_colour(drawn(usual, ""), [0.0, 0.75, 1.0]);
    crate::shaders::assert_colour(drawn(other, ""), [1.0, 0.0, 0.0]);
    crate::shaders::assert_colour(drawn(other, ",repeat,linear"), [0.0, 0.25, 0.0]);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_half_way_loses_neither_the_old_file_nor_the_fit() {
    let folder = folder();
    let long = [&disc("0.2")[..], &[b'.'; 4000]].concat();
    std::fs::write(folder.path().join("long.glsl"), long).unwrap();
    std::fs::write(folder.path().join("out.glsl"), "kept").unwrap();
    let script = "ulimit -f 1; exec \"$0\" fit disc.png --shader long.glsl -o out.glsl --steps 200 --device cpu";
    let output = Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_shaderfit")])
        .current_dir(&folder)
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(message.contains("cannot write out.glsl") && message.contains("R = 0.3;"));
    assert_eq!(
        std::fs::read(folder.path().join("out.glsl")).unwrap(),
        b"kept"
    );
    assert_eq!(
        std::fs::read_dir(&folder).unwrap().count(),
        5,
        "no draft is left"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_fit_that_meets_a_full_disk_is_kept_elsewhere() {
    let folder = folder();
    let output = run(
        folder.path(),
        "fit|disc.png|--shader|début disc.glsl|-o|/dev/full|--steps|200|--device|cpu",
    );
    let message = String::from_utf8(output.stderr).unwrap();
    let (_, kept) = message
        .trim_end()
        .split_once("The fitted shader is in ")
        .unwrap();
    assert_eq!(
        (output.status.code(), std::fs::read(kept).unwrap()),
        (Some(1), disc("0.3"))
    );
    std::fs::remove_file(kept).unwrap();
}
