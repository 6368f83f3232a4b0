//! Fitting a picture with no shader given.

use std::path::Path;
use std::process::{Command, Output};

use shaderfit::fit::{Ending, Loss, psnr};
use shaderfit::starters::{self, Starter};
use shaderfit::{Choice, Control, Error, Fitted, Inputs, Picture, Settings, Shader, Size};
use strum::VariantArray;
use tempfile::tempdir;

const PHOTO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/photos/coffee.png");

fn size(width: u32, height: u32) -> Size {
    Size::new(width, height).unwrap()
}

fn photo() -> Picture {
    Picture::open(PHOTO).unwrap().resized(size(72, 48))
}

/// A black wedge and a black disc, antialiased, on a paper of this opacity.
fn logo(size: Size, paper: f32) -> Picture {
    let fine = Size::new(4 * size.width, 4 * size.height).unwrap();
    let paint = |x, y| {
        let [x, y] = [x, y].map(|at| (at as f32 + 0.5) / fine.height as f32);
        let is_ink = (x - 0.4).hypot(y - 0.5) < 0.3 || y < 0.8 && y > 0.2 + 2.0 * (x - 1.1).abs();
        if is_ink {
            [0.0, 0.0, 0.0, 1.0]
        } else {
            [1.0, 1.0, 1.0, paper]
        }
    };
    Picture::from_fn(fine, paint).resized(size)
}

fn steps(steps: usize) -> Settings {
    Settings {
        steps: Some(steps),
        ..Settings::default()
    }
}

fn fit(picture: &Picture, starter: Option<Starter>, count: usize, most_steps: usize) -> Fitted {
    let target = picture.clone().into();
    starters::fit(
        &target,
        starter,
        Some(count),
        &steps(most_steps),
        &Control::default(),
    )
    .unwrap()
}

fn render(shader: &Shader, size: Size) -> Picture {
    shader.render(size, &Inputs::default()).unwrap()
}

/// Of a fresh compile of the shader's text against a picture, in dB.
fn likeness(shader: &Shader, picture: &Picture) -> f64 {
    let shader = Shader::from_text("again.glsl", shader.source().bytes()).unwrap();
    let drawn = render(&shader, picture.size());
    let squares = (drawn.pixels().iter().zip(picture.pixels()))
        .flat_map(|(a, b)| (0..3).map(|channel| f64::from(a[channel] - b[channel]).powi(2)));
    psnr(squares.sum::<f64>() / (3 * picture.size().area()) as f64)
}

fn command(output: &Path, arguments: &str, threads: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_shaderfit"))
        .env("RAYON_NUM_THREADS", threads)
        .args(["fit", PHOTO, "--device", "cpu", "-o"])
        .arg(output)
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

/// Those that copy a picture's shapes.
fn drawing_starters() -> impl Iterator<Item = Starter> {
    let draws =
        |starter: &Starter| *starter != Starter::Grade && starter.loss(Loss::L2) == Loss::L2;
    Starter::VARIANTS.iter().copied().filter(draws)
}

#[test]
fn every_starter_draws_a_photo_as_well_as_it_says() {
    let photo = photo();
    for starter in drawing_starters() {
        let fitted = fit(&photo, Some(starter), 40, 200);
        let [flat, said] = [fitted.error_before, fitted.error_after].map(psnr);
        assert!(said > flat + 5.0, "{starter}: {flat} to {said}");
        assert!(
            (likeness(&fitted.shader, &photo) - said).abs() < 0.01,
            "{starter}"
        );
        let text = fitted.shader.source().text();
        assert!(
            text.contains("COUNT = 40;") || starter == Starter::Trace && !text.contains("shape 41"),
            "{starter}"
        );
    }
}

#[test]
fn every_starter_is_a_shader_as_it_stands() {
    for starter in drawing_starters() {
        let shader = Shader::open(format!(
            "{}/shaders/starters/{starter}.glsl",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        let drawn = render(&shader, size(30, 20));
        let is_flat = drawn.pixels().windows(2).all(|pair| pair[0] == pair[1]);
        assert!(!is_flat, "{starter}");
    }
}

#[test]
fn a_logo_stays_crisp_when_enlarged() {
    let fitted = fit(&logo(size(96, 64), 1.0), Some(Starter::Ellipses), 20, 800);
    let enlarged = likeness(&fitted.shader, &logo(size(384, 256), 1.0));
    assert!(enlarged > 28.0, "{enlarged}");
}

#[test]
fn a_smooth_picture_gets_soft_shapes() {
    let waves = Picture::from_fn(size(72, 48), |x, y| {
        let [x, y] = [x, y].map(|at| 0.5 + 0.4 * (at as f32 / 9.0).sin());
        [x, y, x * y, 1.0]
    });
    let fitted = fit(&waves, None, 20, 800);
    let name = fitted.shader.source().name();
    assert!(["splats.glsl", "ellipses.glsl"].contains(&name), "{name}");
}

#[test]
fn the_aspect_is_kept_in_a_wider_frame() {
    let shader = fit(&photo(), Some(Starter::Triangles), 20, 50).shader;
    let (own, wide) = (
        render(&shader, size(72, 48)),
        render(&shader, size(112, 48)),
    );
    for (x, y) in (0..112).flat_map(|x| (0..48).map(move |y| (x, y))) {
        let expected = if (20..92).contains(&x) {
            own.pixel(x - 20, y)
        } else {
            wide.pixel(0, 0)
        };
        assert_eq!(wide.pixel(x, y), expected, "{x}, {y}");
    }
}

#[test]
fn the_outline_of_a_transparent_logo_is_drawn() {
    let fitted = fit(&logo(size(96, 64), 0.0), Some(Starter::Cells), 40, 300);
    assert!(likeness(&fitted.shader, &logo(size(96, 64), 1.0)) > 20.0);

    let nothing = Picture::from_fn(size(8, 8), |_, _| [0.0; 4]).into();
    let refusal = starters::fit(&nothing, None, None, &steps(10), &Control::default());
    assert!(matches!(refusal, Err(Error::EmptyTarget)));
}

#[test]
fn a_flat_picture_of_any_size_needs_no_shapes() {
    for size in [size(1, 1), size(300, 1), size(20, 30)] {
        let flat = Picture::from_fn(size, |_, _| [0.2, 0.4, 0.8, 1.0]);
        let fitted = fit(&flat, Some(Starter::Ellipses), 100, 100);
        assert_eq!(fitted.ending, Ending::Converged);
        assert!(likeness(&fitted.shader, &flat) > 60.0);
        assert!(fitted.shader.source().text().contains("COUNT = 1;"));
    }
}

#[test]
fn a_fit_can_be_watched_and_stopped() {
    let (photo, control) = (photo(), Control::default());
    let (target, settings) = (photo.clone().into(), steps(20_000));
    let (seen, fitted) = std::thread::scope(|scope| {
        let fit = || {
            starters::fit(
                &target,
                Some(Starter::Splats),
                Some(200),
                &settings,
                &control,
            )
        };
        // Paused, the fit waits after its first report, however slow this thread is.
        control.set_paused(true);
        let fitting = scope.spawn(fit);
        while control.progress().is_none() && !fitting.is_finished() {
            std::thread::yield_now();
        }
        control.stop();
        (
            control.progress().unwrap(),
            fitting.join().unwrap().unwrap(),
        )
    });
    let shown = seen.shader.unwrap().with_values(&seen.values).unwrap();
    assert!((likeness(&shown, &photo) - psnr(seen.error)).abs() < 0.01);
    assert_eq!(fitted.ending, Ending::Stopped);
    assert!(fitted.error_after <= fitted.error_before);
    assert!(likeness(&fitted.shader, &photo) > psnr(seen.error) - 0.05);
}

#[test]
fn with_no_time_the_result_is_a_flat_colour() {
    let settings = Settings {
        budget: Some(Default::default()),
        ..Settings::default()
    };
    let fitted =
        starters::fit(&photo().into(), None, None, &settings, &Control::default()).unwrap();
    assert_eq!(fitted.ending, Ending::Budget);
    assert!((psnr(fitted.error_after) - psnr(fitted.error_before)).abs() < 0.01);
}

#[test]
fn an_edited_result_is_fitted_again() {
    let photo = photo();
    let first = fit(&photo, Some(Starter::Ellipses), 60, 200);
    let mut values = first.shader.values();
    for (value, wire) in values.iter_mut().zip(first.shader.wires()) {
        if wire.name.starts_with("ELLIPSE") && wire.name.ends_with("0].x") {
            *value += 2.0;
        }
    }
    let edited = first.shader.with_values(&values).unwrap();
    let again = shaderfit::fit(&edited, &[photo.into()], &steps(200), &Control::default()).unwrap();
    assert!(psnr(again.error_before) < psnr(first.error_after) - 2.0);
    assert!(psnr(again.error_after) > psnr(first.error_after) - 1.0);
}

#[test]
fn steps_and_a_seed_give_the_same_bytes_on_any_threads() {
    let folder = tempdir().unwrap();
    let [one, three] = ["1", "3"].map(|threads| {
        let path = folder.path().join(threads);
        let output = command(
            &path,
            "--size 72x48 --count 30 --steps 150 --seed 5 --json",
            threads,
        );
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(report["steps"], 150);
        assert!(Starter::named(report["starter"].as_str().unwrap()).is_some());
        std::fs::read(path).unwrap()
    });
    assert_eq!(one, three);
}

#[test]
fn a_result_too_large_to_paste_is_said_to_be() {
    let folder = tempdir().unwrap();
    for (count, is_too_large) in [(100, false), (1000, true)] {
        let arguments = format!("--starter splats --count {count} --steps 15");
        let output = command(&folder.path().join("out.glsl"), &arguments, "2");
        assert!(output.status.success());
        let warnings = String::from_utf8(output.stderr).unwrap();
        assert_eq!(warnings.contains("too large to paste"), is_too_large);
    }
}

#[test]
fn senseless_options_are_bad_usage() {
    let folder = tempdir().unwrap();
    for arguments in [
        "--count 0",
        "--count 50001",
        "--starter splats --shader a.glsl",
        "--count 5 --shader a.glsl",
    ] {
        let output = command(&folder.path().join("out.glsl"), arguments, "1");
        assert_eq!(output.status.code(), Some(2), "{arguments}");
    }
}
