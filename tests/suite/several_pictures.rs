//! `shaderfit fit` on frames and on before-and-after pairs, and its recording, run as a user runs it.

use std::fs;
use std::io::BufReader;
use std::process::{Command, Output};

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;
use serde_json::Value;
use shaderfit::internals::gallery::{Example, PHOTOS};
use shaderfit::{Picture, Size};
use tempfile::{TempDir, tempdir};

struct Folder(TempDir);

impl Folder {
    /// Holds `start.glsl`, and `truth.glsl`, which is the same with some text replaced.
    fn new(start: &str, changes: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempdir().unwrap());
        let truth = changes.iter().fold(start.to_owned(), |text, (old, new)| {
            assert!(text.contains(old), "{old}");
            text.replace(old, new)
        });
        fs::write(folder.0.path().join("start.glsl"), start).unwrap();
        fs::write(folder.0.path().join("truth.glsl"), truth).unwrap();
        folder
    }

    fn try_run(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shaderfit"));
        command
            .current_dir(&self.0)
            .args(arguments.split(' '))
            .args(["--device", "cpu"])
            .output()
            .unwrap()
    }

    fn run(&self, arguments: &str) -> Vec<u8> {
        let output = self.try_run(arguments);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    fn fit(&self, arguments: &str) -> Value {
        let report = self.run(&format!(
            "fit {arguments} --shader start.glsl -o fitted.glsl --steps 200 --json"
        ));
        serde_json::from_slice(&report).unwrap()
    }

    fn picture(&self, name: &str) -> Picture {
        Picture::open(self.0.path().join(name)).unwrap()
    }
}

/// Frames at times 0 and 1 of a glow that starts at 0.3 and moves at 0.4.
fn moving_glow() -> Folder {
    let shader = "void mainImage(out vec4 colour, vec2 pixel) {
        float start = 0.4;
        float speed = 0.1;
        float x = pixel.x / iResolution.x - start - speed * iTime;
        colour = vec4(exp(-20.0 * x * x)); // @fixed
    }";
    let folder = Folder::new(shader, &[("0.4", "0.3"), ("0.1", "0.4")]);
    for time in [0, 1] {
        folder.run(&format!(
            "render truth.glsl -o {time}.png --size 64x16 --time {time}"
        ));
    }
    folder
}

#[test]
fn two_frames_pin_a_speed_that_one_cannot() {
    let folder = moving_glow();
    let [one, two] = ["1.png --time 1", "0.png 1.png --time 0,1"].map(|frames| {
        let report = folder.fit(frames);
        assert!(report["psnr"].as_f64().unwrap() > 50.0, "{report}");
        (report["wires"][1]["after"].as_f64().unwrap() - 0.4).abs()
    });
    assert!(one > 0.05 && two < 0.002, "off by {one} and by {two}");
}

#[test]
fn a_grade_is_recovered_from_pairs_and_carries_over_to_another_photo() {
    let changes = [
        (
            "GAMMA = vec3(1.0, 1.0, 1.0)",
            "GAMMA = vec3(1.25, 1.05, 0.85)",
        ),
        ("GAIN = vec3(1.0, 1.0, 1.0)", "GAIN = vec3(0.98, 0.92, 0.8)"),
        ("CONTRAST = 0.1", "CONTRAST = 0.45"),
        ("SATURATION = 1.1", "SATURATION = 0.7"),
    ];
    let folder = Folder::new(Example::named("grade").unwrap().shader, &changes);
    let draw = |shader: &str, name: &str| {
        folder.run(&format!(
            "render {shader}.glsl -o {shader}-{name}.png --size 96x64 --channel 0={name}.png"
        ));
        folder.picture(&format!("{shader}-{name}.png"))
    };
    for photo in PHOTOS {
        let small = Picture::decode(photo.picture)
            .unwrap()
            .resized(Size::new(96, 64).unwrap());
        small
            .save(folder.0.path().join(format!("{}.png", photo.name)))
            .unwrap();
        draw("truth", photo.name);
    }
    for pairs in [
        "truth-coffee.png --channel 0=coffee.png",
        "truth-coffee.png truth-gravel.png --channel 0=coffee.png --channel 0=gravel.png",
    ] {
        let report = folder.fit(pairs);
        assert!(report["psnr_before"].as_f64().unwrap() < 30.0, "{report}");
        assert!(report["psnr"].as_f64().unwrap() > 40.0, "{report}");
        let [found, wanted] = ["fitted", "truth"].map(|shader| draw(shader, "cat").to_rgba8());
        assert!(
            found
                .iter()
                .zip(wanted)
                .all(|(found, wanted)| found.abs_diff(wanted) <= 3)
        );
    }
}

#[test]
fn a_recording_goes_from_the_start_to_the_fit() {
    let folder = moving_glow();
    folder.fit("1.png --time 1 --record fit.gif");
    let file = BufReader::new(fs::File::open(folder.0.path().join("fit.gif")).unwrap());
    let frames = GifDecoder::new(file)
        .unwrap()
        .into_frames()
        .collect_frames()
        .unwrap();
    for (frame, shader) in [(frames.first(), "start"), (frames.last(), "fitted")] {
        folder.run(&format!(
            "render {shader}.glsl -o frame.png --size 64x16 --time 1"
        ));
        assert_eq!(
            **frame.unwrap().buffer(),
            folder.picture("frame.png").to_rgba8()
        );
    }
}

#[test]
fn options_that_do_not_go_together_are_refused_before_any_work() {
    let folder = moving_glow();
    for (arguments, status, advice) in [
        (
            "fit 0.png 1.png --time 0,1,2 --shader start.glsl",
            2,
            "once for each of the 2",
        ),
        ("fit 0.png 1.png", 2, "give --shader"),
        ("fit 0.png --loss palette", 1, "nothing to recolour"),
        ("fit 0.png --record fit.mp4", 2, "must end in .gif"),
        ("fit 0.png --record missing/fit.gif", 1, "missing/fit.gif"),
        ("render start.glsl --time 0,1", 2, "--time only once"),
    ] {
        let output = folder.try_run(&format!("{arguments} -o out.png"));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(status) && message.contains(advice),
            "{arguments}: {message}"
        );
        assert!(!folder.0.path().join("out.png").exists());
    }
}
