//! Animations as targets and as output.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use shaderfit::picture::{Film, Footage, PictureError};
use shaderfit::project::{PictureFile, Project, Script};
use shaderfit::{Control, Inputs, Picture, Settings, Shader, Size, Target};

/// It counts in pixels, so a frame that is scaled down would not match.
fn wave(speed: f32) -> String {
    format!(
        "const float SPEED = {speed:?}; // @fit
        void mainImage(out vec4 c, vec2 p) {{ c = vec4(vec3(0.5 + 0.5 * sin(0.2 * p.x + 0.1 * p.y + SPEED * iTime)), 1.0); }}"
    )
}

fn shaderfit(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shaderfit"));
    command
        .current_dir(folder)
        .args(arguments.split(' '))
        .args(["--device", "cpu"])
        .output()
        .unwrap()
}

fn folder_with_waves() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("true.glsl"), wave(3.1)).unwrap();
    std::fs::write(folder.path().join("draft.glsl"), wave(2.0)).unwrap();
    folder
}

fn assert_speed(shader: &Shader) {
    assert!(
        (shader.values()[0] - 3.1).abs() < 0.02,
        "{}",
        shader.values()[0]
    );
}

#[test]
fn what_render_writes_is_fitted_frame_by_frame_in_every_format() {
    let folder = folder_with_waves();
    let folder = folder.path();
    for name in ["wave.gif", "wave.png", "wave.webp"] {
        let render =
            format!("render true.glsl -o {name} --size 40x24 --duration 0.5 --fps 30 --time 0.2");
        assert!(shaderfit(folder, &render).status.success(), "{name}");
        let film = Film::open(folder.join(name)).unwrap().unwrap();
        assert_eq!(film.starts().len(), 15);
        let inputs = Inputs::default().later(0.2 + film.starts()[11]);
        let truth = Shader::open(folder.join("true.glsl")).unwrap();
        let (read, drawn) = (
            film.frame(11).unwrap(),
            truth.render(Size::new(40, 24).unwrap(), &inputs).unwrap(),
        );
        let is_near = |(a, b): (&[f32; 4], &[f32; 4])| (a[0] - b[0]).abs() < 0.003;
        assert!(
            read.pixels().iter().zip(drawn.pixels()).all(is_near),
            "{name}"
        );

        let fit = format!("fit {name} --shader draft.glsl -o fitted.glsl --time 0.2 --steps 200");
        assert!(shaderfit(folder, &fit).status.success(), "{name}");
        assert_speed(&Shader::open(folder.join("fitted.glsl")).unwrap());
    }
}

#[test]
fn frames_keep_their_own_delays_and_a_delay_of_nothing_is_a_tenth_of_a_second() {
    let mut encoder = gif::Encoder::new(vec![], 1, 1, &[0; 6]).unwrap();
    for delay in [5, 30, 0, 7] {
        let frame = gif::Frame::from_indexed_pixels(1, 1, [0], None);
        encoder.write_frame(&gif::Frame { delay, ..frame }).unwrap();
    }
    let film = Film::decode(encoder.into_inner().unwrap().into())
        .unwrap()
        .unwrap();
    assert_eq!(film.starts(), [0.0, 0.05, 0.35, 0.45]);
    let still = Picture::from_fn(Size::new(2, 2).unwrap(), |_, _| [1.0; 4]);
    assert!(
        Film::decode(still.to_png().unwrap().into())
            .unwrap()
            .is_none()
    );
}

#[test]
fn a_long_animation_keeps_few_pixels_and_fits_all_the_same() {
    let (folder, size) = (tempfile::tempdir().unwrap(), Size::new(160, 120).unwrap());
    let (path, truth) = (
        folder.path().join("long.png"),
        Shader::from_text("true", wave(3.1)).unwrap(),
    );
    let footage = Footage::new(&path, size, Duration::from_secs(6), 20).unwrap();
    let draw =
        |time| Ok::<_, PictureError>(truth.render(size, &Inputs::default().later(time)).unwrap());
    footage.save(draw).unwrap();
    let film = Film::open(&path).unwrap().unwrap();
    let targets = Target::frames(&film, &Inputs::default(), |frame| frame).unwrap();
    let kept: usize = targets
        .iter()
        .map(|target| target.picture.size().area())
        .sum();
    assert!(
        targets.len() == 120 && kept <= 120 * size.area() / 4,
        "{kept}"
    );
    let settings = Settings {
        steps: Some(200),
        ..Settings::default()
    };
    let draft = Shader::from_text("draft", wave(2.0)).unwrap();
    let fitted = shaderfit::fit(&draft, &targets, &settings, &Control::default()).unwrap();
    assert_speed(&fitted.shader);
    assert!(fitted.error_after < 2e-5, "{}", fitted.error_after);
}

#[test]
fn a_saved_project_fits_every_frame() {
    let folder = folder_with_waves();
    let folder = folder.path();
    assert!(
        shaderfit(
            folder,
            "render true.glsl -o wave.gif --size 40x24 --duration 0.4"
        )
        .status
        .success()
    );
    let project = Project {
        shader: Script::new("draft.glsl", wave(2.0).as_bytes()),
        picture: Some(
            PictureFile::new("wave.gif", &std::fs::read(folder.join("wave.gif")).unwrap()).unwrap(),
        ),
        ..Project::default()
    };
    project.save(&folder.join("wave.shaderfit")).unwrap();
    assert!(
        shaderfit(folder, "fit wave.shaderfit -o fitted.glsl --steps 200")
            .status
            .success()
    );
    assert_speed(&Shader::open(folder.join("fitted.glsl")).unwrap());
}

#[test]
fn what_cannot_be_written_or_used_is_named() {
    let folder = folder_with_waves();
    assert!(
        shaderfit(
            folder.path(),
            "render true.glsl -o wave.gif --size 8x8 --duration 0.2"
        )
        .status
        .success()
    );
    for (arguments, words) in [
        ("render true.glsl -o a.jpg --duration 1", ".gif, .png"),
        (
            "render true.glsl -o a.gif --duration 1 --fps 60",
            "at most 50",
        ),
        (
            "render true.glsl -o a.png --duration 9000",
            "at most 10000 frames",
        ),
        (
            "fit wave.gif -o a.glsl --starter gradient --steps 2",
            "only the first frame",
        ),
        (
            "fit wave.gif -o a.glsl --starter splats --channel 0=wave.gif",
            "only a grade reads --channel",
        ),
    ] {
        let said = String::from_utf8(shaderfit(folder.path(), arguments).stderr).unwrap();
        assert!(said.contains(words), "{arguments}: {said}");
    }
}
