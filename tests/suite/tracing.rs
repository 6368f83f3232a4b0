//! Flat art is drawn from SVG, traced, and compared with the original at four times the size.

use std::process::Command;

use shaderfit::export::{ExportError, Format, Options, export};
use shaderfit::fit::{Ending, psnr};
use shaderfit::starters::{self, Starter};
use shaderfit::{Control, Error, Fitted, Inputs, Picture, Runtime, Settings, Shader, Size};

const SMALL: Size = Size {
    width: 96,
    height: 64,
};
const LARGE: Size = Size {
    width: 384,
    height: 256,
};
const PAPER: &str = r##"<rect width="96" height="64" fill="#fff"/>"##;
const LOGO: &str = r##"<circle cx="30" cy="32" r="21" fill="#d02030"/><path d="M56 54L73 9L91 54Z" fill="#1840a0"/>"##;
const BADGE: &str = r##"<path d="M12 40C8 8 44 2 50 20S92 14 84 44Q60 66 12 40Z" fill="#20a070"/>
    <path d="M30 30q14-16 26 4t18 2l-8 14H36Z" fill="#f0c020"/><circle cx="47" cy="41" r="3" fill="#302060"/>"##;

/// The elements of an SVG, in a frame of the small size, drawn at any other.
fn drawn(elements: &str, size: Size) -> Picture {
    let side = size.width.max(LARGE.width);
    let text = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{side}" height="{}" viewBox="0 0 96 64">{elements}</svg>"#,
        side * 2 / 3
    );
    Picture::decode(text.as_bytes()).unwrap().resized(size)
}

fn fit(
    picture: &Picture,
    starter: Option<Starter>,
    count: Option<usize>,
    settings: &Settings,
) -> Fitted {
    starters::fit(
        &picture.clone().into(),
        starter,
        count,
        settings,
        &Control::default(),
    )
    .unwrap()
}

fn traced(picture: &Picture) -> Shader {
    let shader = fit(picture, None, None, &Settings::default()).shader;
    assert_eq!(shader.source().name(), "trace.glsl");
    shader
}

fn svg(shader: &Shader) -> String {
    String::from_utf8(export(shader.source(), Format::Svg, &Options::default()).unwrap()).unwrap()
}

fn from_svg(shader: &Shader) -> Picture {
    let text = svg(shader);
    let (root, rest) = text.split_once('>').unwrap();
    let frame = &root[root.find("viewBox").unwrap()..];
    drawn(
        &format!(r#"<svg width="96" height="64" {frame}>{rest}"#),
        LARGE,
    )
}

fn from_shader(shader: &Shader, size: Size) -> Picture {
    shader
        .render_transparent(&Runtime::default(), size, &Inputs::default())
        .unwrap()
}

/// In dB, over black and over white.
fn likeness(a: &Picture, b: &Picture) -> f64 {
    let error = |grey| {
        let [a, b] = [a, b].map(|picture| picture.over([grey; 3]));
        let channels = a
            .pixels()
            .as_flattened()
            .iter()
            .zip(b.pixels().as_flattened());
        channels.map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>()
    };
    psnr((error(0.0) + error(1.0)) / (6 * a.size().area()) as f64)
}

fn numbers(shader: &Shader) -> usize {
    shader.unfixed().into_iter().filter(|&free| free).count()
}

/// Traces a picture of `elements`, and returns the SVG once both that and the shader are close to them.
#[track_caller]
fn check(elements: &str, picture: &Picture, decibels: f64, most_numbers: usize) -> String {
    let (shader, truth) = (traced(picture), drawn(elements, LARGE));
    for (form, picture) in [
        ("shader", from_shader(&shader, LARGE)),
        ("SVG", from_svg(&shader)),
    ] {
        let reached = likeness(&picture, &truth);
        assert!(
            reached > decibels,
            "the {form} has {reached} dB:\n{}",
            svg(&shader)
        );
    }
    assert!(
        numbers(&shader) <= most_numbers,
        "{} numbers:\n{}",
        numbers(&shader),
        svg(&shader)
    );
    svg(&shader)
}

#[test]
fn plain_shapes_are_found_as_such() {
    let cases = [
        (r#"<circle cx="40.3" cy="30" r="21"/>"#, "<circle", 11),
        (
            r#"<ellipse rx="30" ry="14" transform="translate(48 32) rotate(25)"/>"#,
            "<ellipse",
            13,
        ),
        (
            r#"<rect x="10.5" y="9" width="70" height="41" rx="9"/>"#,
            " rx=",
            13,
        ),
        (r#"<path d="M20 55L45 6L80 48Z"/>"#, "L", 14),
        (
            r##"<path d="M9 50Q40 0 86 44" fill="none" stroke="#000" stroke-width="4" stroke-linecap="round"/>"##,
            "stroke-width",
            17,
        ),
    ];
    for (shape, sign, most_numbers) in cases {
        let elements = format!("{PAPER}{shape}");
        let svg = check(&elements, &drawn(&elements, SMALL), 36.0, most_numbers);
        assert!(svg.contains(sign), "{svg}");
    }
}

#[test]
fn overlapping_curves_are_stacked_without_seams() {
    let elements = format!(r##"{PAPER}<path d="M0 0H50V64H0Z" fill="#d03030"/>{BADGE}"##);
    let picture = drawn(&elements, SMALL);
    check(&elements, &picture, 38.0, 130);
    assert!(
        from_svg(&traced(&picture))
            .pixels()
            .iter()
            .all(|pixel| pixel[3] > 0.99)
    );
}

#[test]
fn transparency_is_kept() {
    let elements = r##"<circle cx="18" cy="32" r="14" fill="#fff"/><path fill-rule="evenodd" d="M36 9H64V55H36ZM43 20L58 26L47 44Z"/>
        <circle cx="80" cy="32" r="12" fill="#2060e0" opacity="0.5"/>"##;
    let picture = drawn(elements, SMALL);
    check(elements, &picture, 38.0, 34);
    let fitted = fit(&picture, None, None, &Settings::default());
    assert!(fitted.shader.source().is_premultiplied());
    assert!(
        (psnr(fitted.error_after) - likeness(&from_shader(&fitted.shader, SMALL), &picture)).abs()
            < 0.1
    );
}

#[test]
fn a_gradient_stays_one_gradient() {
    let stops = r##"<stop stop-color="#ff6030"/><stop offset="1" stop-color="#4030c0"/>"##;
    let shapes = [
        r#"rect x="12" y="8" width="72" height="48""#,
        r#"ellipse rx="36" ry="20" transform="translate(48 32) rotate(20)""#,
    ];
    for (kind, shape) in ["linearGradient", "radialGradient"].into_iter().zip(shapes) {
        let elements =
            format!(r#"<{kind} id="g">{stops}</{kind}>{PAPER}<{shape} fill="url(#g)"/>"#);
        let svg = check(&elements, &drawn(&elements, SMALL), 38.0, 24);
        assert_eq!(svg.matches(&format!("<{kind}")).count(), 1, "{svg}");
    }
}

#[test]
fn compression_blur_and_size_add_no_shapes() {
    let elements = format!("{PAPER}{LOGO}");
    let mut jpeg = vec![];
    let pixels = drawn(&elements, Size::new(192, 128).unwrap()).to_rgba8();
    jpeg_encoder::Encoder::new(&mut jpeg, 75)
        .encode(&pixels, 192, 128, jpeg_encoder::ColorType::Rgba)
        .unwrap();
    check(&elements, &Picture::decode(&jpeg).unwrap(), 36.0, 22);

    let sharp = drawn(&elements, LARGE);
    let blurred = Picture::from_fn(LARGE, |x, y| {
        let near = |at: u32, step: u32, side: u32| (at + step).saturating_sub(2).min(side - 1);
        let window = (0..25).map(|place| {
            sharp.pixel(
                near(x, place % 5, LARGE.width),
                near(y, place / 5, LARGE.height),
            )
        });
        window
            .fold([0.0; 4], |sum, pixel| {
                std::array::from_fn(|channel| sum[channel] + pixel[channel])
            })
            .map(|sum| sum / 25.0)
    });
    check(&elements, &blurred, 33.0, 36);
    check(
        &elements,
        &drawn(&elements, Size::new(1536, 1024).unwrap()),
        40.0,
        22,
    );
}

#[test]
fn a_hairline_in_a_large_picture_keeps_its_ink() {
    let line = r##"<path d="M4 40Q48 10 92 44" fill="none" stroke="#000" stroke-width="0.12"/>"##;
    let picture = drawn(line, Size::new(1200, 800).unwrap());
    let ours = from_shader(&traced(&picture), picture.size());
    let core = ours
        .pixels()
        .iter()
        .zip(picture.pixels())
        .filter(|(_, right)| right[3] > 0.9);
    let inks: Vec<f32> = core.map(|(ours, _)| ours[3] * (1.0 - ours[0])).collect();
    assert!(inks.len() > 300 && inks.iter().sum::<f32>() > 0.85 * inks.len() as f32);
}

#[test]
fn pixel_art_keeps_its_squares() {
    let colours = [
        [0.0; 4],
        [0.1, 0.1, 0.3, 1.0],
        [0.9, 0.2, 0.3, 1.0],
        [0.2, 0.6, 0.8, 1.0],
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let cells: Vec<_> = (0..96).map(|_| colours[random.usize(..4)]).collect();
    let sprite = |cell: u32| {
        Picture::from_fn(Size::new(12 * cell, 8 * cell).unwrap(), |x, y| {
            cells[(y / cell * 12 + x / cell) as usize]
        })
    };
    for cell in [1, 3, 8] {
        assert!(
            likeness(&from_svg(&traced(&sprite(cell))), &sprite(32)) > 50.0,
            "{cell}"
        );
    }
}

#[test]
fn detail_trades_numbers_for_closeness() {
    let picture = drawn(BADGE, SMALL);
    let [coarse, fine] = [0.05, 4.0].map(|detail| {
        let settings = Settings {
            detail: Some(detail),
            ..Settings::default()
        };
        fit(&picture, None, None, &settings)
    });
    assert!(
        numbers(&coarse.shader) < numbers(&fine.shader)
            && fine.error_after < coarse.error_after / 2.0
    );
    let two = fit(&picture, None, Some(2), &Settings::default());
    assert!(!two.shader.source().text().contains("shape 3"));
}

#[test]
fn a_trace_is_edited_exported_and_fitted_again() {
    let picture = drawn(LOGO, SMALL);
    let shader = traced(&picture);
    let text = shader.source().text();
    let row = text
        .lines()
        .find(|line| line.ends_with("@fit circle"))
        .unwrap();
    let comma = if row.contains(", //") { "," } else { "" };
    let edited = Shader::from_text(
        "a.glsl",
        text.replace(row, &format!("31.5, 30.0, 19.0{comma} // @fit")),
    )
    .unwrap();
    assert!(svg(&edited).contains(r#"<circle cx="31.5" cy="30" r="19""#));

    let settings = Settings {
        steps: Some(40),
        ..Settings::default()
    };
    let again = shaderfit::fit(
        &edited,
        &[picture.clone().into()],
        &settings,
        &Control::default(),
    )
    .unwrap();
    assert!(likeness(&from_svg(&again.shader), &drawn(LOGO, LARGE)) > 38.0);

    for (old, new) in [
        ("+ 0.5 * SIZE", "+ iTime * SIZE"),
        ("STEPS = ", "STEPS = 1"),
        (row, ""),
    ] {
        let changed = Shader::from_text("a.glsl", text.replace(old, new)).unwrap();
        let refusal = export(changed.source(), Format::Svg, &Options::default());
        assert!(matches!(refusal, Err(ExportError::NotShapes)), "{new}");
    }
}

#[test]
fn paintings_keep_transparency_and_become_svg() {
    let picture = drawn(
        r##"<circle cx="26" cy="32" r="19" fill="#fff"/><circle cx="70" cy="32" r="19"/>"##,
        SMALL,
    );
    let settings = Settings {
        steps: Some(300),
        ..Settings::default()
    };
    for starter in [Starter::Ellipses, Starter::Triangles, Starter::Strokes] {
        let shader = fit(&picture, Some(starter), Some(24), &settings).shader;
        let ours = from_shader(&shader, SMALL);
        let [close, same] =
            [&picture, &from_svg(&shader).resized(SMALL)].map(|other| likeness(&ours, other));
        assert!(
            close > 23.0 && same > 27.0,
            "{starter}: {close} dB, and its SVG {same} dB"
        );
    }
}

#[test]
fn an_ornament_whose_edges_crowd_each_other_is_traced() {
    let rings: String = (1..14)
        .map(|ring| format!(r#"<circle cx="128" cy="128" r="{}"/>"#, 3.7 * ring as f32))
        .collect();
    let svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="256" height="256">
        <rect width="256" height="256" fill="#204080"/><g fill="none" stroke="#fd4" stroke-width="1.6">{rings}</g></svg>"##
    );
    let picture = Picture::decode(svg.as_bytes()).unwrap();
    let fitted = fit(&picture, None, Some(20), &Settings::default());
    assert_eq!(fitted.shader.source().name(), "trace.glsl");
}

#[test]
fn a_photo_is_painted_unless_a_trace_is_asked_for() {
    let photo = Picture::open(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/assets/photos/coffee.png"
    ))
    .unwrap()
    .resized(Size::new(150, 100).unwrap());
    let settings = Settings {
        steps: Some(20),
        ..Settings::default()
    };
    assert_ne!(
        fit(&photo, None, Some(10), &settings)
            .shader
            .source()
            .name(),
        "trace.glsl"
    );
    let forced = fit(&photo, Some(Starter::Trace), None, &Settings::default());
    assert!(psnr(forced.error_after) > 20.0 && numbers(&forced.shader) < 3000);
}

#[test]
fn a_stopped_trace_gives_what_it_has() {
    let (target, control) = (drawn(BADGE, SMALL).into(), Control::default());
    control.stop();
    let fitted = starters::fit(&target, None, None, &Settings::default(), &control).unwrap();
    assert_eq!(fitted.ending, Ending::Stopped);
    assert!(fitted.error_after < fitted.error_before / 10.0);
}

#[test]
fn odd_pictures_give_a_shader_and_an_svg() {
    for seed in 0..24 {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = Size::new(random.u32(1..30), random.u32(1..30)).unwrap();
        let (mut pixel, rarity) = ([0.5, 0.5, 0.5, 1.0], random.usize(1..40));
        let next = |_| {
            if random.usize(..rarity) == 0 {
                pixel = [
                    random.f32(),
                    random.f32(),
                    random.f32(),
                    (3.0 * random.f32() - 1.0).clamp(0.0, 1.0),
                ];
            }
            pixel
        };
        let target = Picture::new(size, (0..size.area()).map(next).collect()).into();
        match starters::fit(
            &target,
            Some(Starter::Trace),
            None,
            &Settings::default(),
            &Control::default(),
        ) {
            Ok(fitted) => assert!(
                Picture::decode(svg(&fitted.shader).as_bytes()).is_ok()
                    && fitted.error_after <= fitted.error_before
            ),
            Err(error) => assert!(matches!(error, Error::EmptyTarget), "{seed}: {error}"),
        }
    }
}

#[test]
fn the_commands_trace_export_and_render_with_alpha() {
    let folder = tempfile::tempdir().unwrap();
    let picture = drawn(LOGO, SMALL);
    picture.save(folder.path().join("logo.png")).unwrap();
    let run = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shaderfit"));
        command
            .current_dir(&folder)
            .args(arguments.split(' '))
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(
        run("fit logo.png --detail 2 -o logo.glsl")
            && !run("fit logo.png --detail 0 -o other.glsl")
    );
    assert!(
        run("export logo.glsl -o logo.svg")
            && run("render logo.glsl --transparent --size 96x64 -o again.png")
    );
    for name in ["logo.svg", "again.png"] {
        let again = Picture::open(folder.path().join(name))
            .unwrap()
            .resized(SMALL);
        assert!(likeness(&again, &picture) > 38.0, "{name}");
    }
}
