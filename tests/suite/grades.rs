//! Colour grades, from a before and an after, and from a picture of another scene.

use shaderfit::export::{self, Format};
use shaderfit::fit::{Ending, Loss, psnr};
use shaderfit::starters::Starter;
use shaderfit::{
    Control, Error, FitJob, Fitted, Inputs, Picture, Settings, Shader, Size, Subject, Target,
};

type Look = fn([f32; 3]) -> [f32; 3];

fn photo(name: &str) -> Picture {
    let path = format!("{}/assets/photos/{name}.png", env!("CARGO_MANIFEST_DIR"));
    Picture::open(path)
        .unwrap()
        .resized(Size::new(96, 64).unwrap())
}

/// Blues, greens and purples, of which the photos have none.
fn rainbow() -> Picture {
    Picture::from_fn(Size::new(64, 64).unwrap(), |x, y| {
        let [r, g, b] = [x % 16 * 4, y, x / 16 * 20].map(|level| 0.1 + level as f32 / 80.0);
        [r, g, b, 1.0]
    })
}

/// As an 8-bit file would hold it.
fn graded(picture: &Picture, look: Look) -> Picture {
    Picture::from_fn(picture.size(), |x, y| {
        let [r, g, b, _] = picture.pixel(x, y);
        let [r, g, b] =
            look([r, g, b]).map(|value| (255.0 * value.clamp(0.0, 1.0)).round() / 255.0);
        [r, g, b, 1.0]
    })
}

fn with_before(before: Picture) -> Inputs {
    let mut inputs = Inputs::default();
    inputs.channels[0] = Some(before.into());
    inputs
}

fn pair(before: Picture, look: Look) -> Target {
    Target {
        picture: graded(&before, look).into(),
        inputs: with_before(before),
    }
}

fn fit(targets: Vec<Target>, starter: Option<Starter>, loss: Loss) -> Result<Fitted, Error> {
    let (subject, settings) = (
        Subject::Starter {
            starter,
            count: None,
        },
        Settings {
            loss,
            ..Settings::default()
        },
    );
    FitJob {
        subject,
        targets,
        settings,
    }
    .run(&Control::default())
}

fn applied(grade: &Shader, picture: Picture) -> Picture {
    grade.render(picture.size(), &with_before(picture)).unwrap()
}

fn likeness(one: &Picture, other: &Picture) -> f64 {
    let values = one
        .pixels()
        .as_flattened()
        .iter()
        .zip(other.pixels().as_flattened());
    let sum: f32 = values.map(|(a, b)| (a - b).powi(2)).sum();
    psnr(f64::from(sum) / (3 * one.size().area()) as f64)
}

fn control(grade: &Shader, name: &str) -> f32 {
    grade
        .wires()
        .iter()
        .find(|wire| wire.name == name)
        .unwrap()
        .value
}

fn faded([r, g, b]: [f32; 3]) -> [f32; 3] {
    let luma = 0.3 * r + 0.6 * g + 0.1 * b;
    let [r, g, b] = [r, g, b].map(|value| luma + 0.75 * (value - luma));
    [
        0.08 + 0.88 * r.powf(0.9),
        0.06 + 0.87 * g,
        0.12 + 0.7 * b.powf(1.1),
    ]
}

#[test]
fn a_grade_carries_over_to_colours_that_the_pair_lacks_and_exports() {
    let grade = fit(vec![pair(photo("coffee"), faded)], None, Loss::L2)
        .unwrap()
        .shader;
    let carried = likeness(&applied(&grade, rainbow()), &graded(&rainbow(), faded));
    assert!(carried > 38.0, "{carried}");
    assert!(grade.source().bytes().len() < 6000);
    let cube = export::export(grade.source(), Format::Cube, &Default::default()).unwrap();
    assert!(String::from_utf8(cube).unwrap().contains("LUT_3D_SIZE 33"));
}

#[test]
fn the_first_controls_say_what_was_done() {
    let half_a_stop_down_and_paler: Look = |colour| {
        let [r, g, b] = colour.map(|value| value * (-0.5f32 / 2.2).exp2());
        let luma = 0.2126 * r + 0.7152 * g + 0.0722 * b;
        [r, g, b].map(|value| luma + 0.7 * (value - luma))
    };
    let grade = fit(
        vec![pair(rainbow(), half_a_stop_down_and_paler)],
        None,
        Loss::L2,
    );
    let grade = grade.unwrap().shader;
    for (name, value) in [
        ("EXPOSURE", -0.5),
        ("SATURATION", 0.7),
        ("TEMPERATURE", 0.0),
        ("CONTRAST", 0.0),
    ] {
        assert!(
            (control(&grade, name) - value).abs() < 0.08,
            "{}",
            grade.source().text()
        );
    }
}

#[test]
fn a_look_that_only_a_cubic_can_give_is_matched_as_well_as_rounding_allows() {
    let twisted: Look = |[r, g, b]| {
        [
            0.2 + 0.7 * g * b,
            0.8 - 0.7 * r * g * b,
            0.1 + 0.8 * r * r * g,
        ]
    };
    let pairs = vec![pair(rainbow(), twisted), pair(photo("cat"), twisted)];
    let error = fit(pairs, None, Loss::L2).unwrap().error_after;
    assert!(psnr(error) > 58.7, "{}", psnr(error));
}

#[test]
fn another_scene_lends_its_colours_and_is_no_pair() {
    let blue: Look = |[r, g, b]| [0.5 * b + 0.1, 0.6 * g + 0.1, 0.7 * r + 0.2];
    let targets = vec![Target {
        picture: graded(&photo("cat"), blue).into(),
        inputs: with_before(photo("coffee")),
    }];
    let mean = |picture: &Picture, channel: usize| {
        picture
            .pixels()
            .iter()
            .map(|pixel| pixel[channel])
            .sum::<f32>()
            / picture.size().area() as f32
    };
    let grade = fit(targets.clone(), None, Loss::Palette).unwrap().shader;
    let coffee = applied(&grade, photo("coffee"));
    for channel in 0..3 {
        let miss = mean(&coffee, channel) - mean(&targets[0].picture, channel);
        assert!(miss.abs() < 0.06, "{channel}: {miss}");
    }
    assert_eq!(fit(targets, None, Loss::L2).unwrap().ending, Ending::Stuck);
}

#[test]
fn what_cannot_be_graded_is_refused() {
    let alone = || vec![Target::from(photo("cat"))];
    assert!(matches!(
        fit(alone(), Some(Starter::Grade), Loss::L2),
        Err(Error::NoBefore)
    ));
    assert!(matches!(
        fit(alone(), None, Loss::Palette),
        Err(Error::NoBefore)
    ));
    let painted = fit(alone(), Some(Starter::Splats), Loss::Texture);
    assert!(matches!(painted, Err(Error::LossForStarter(Loss::Texture))));
}

#[test]
fn a_tone_mapper_is_fitted_to_light_above_one() {
    let light = |x: u32| (x as f32 / 4.0 - 6.0).exp2();
    let size = Size::new(48, 4).unwrap();
    let mapper = |white: f32| {
        let text = format!(
            "const float WHITE = {white:?}; // @fit
            void mainImage(out vec4 c, vec2 p) {{
                vec3 x = texelFetch(iChannel0, ivec2(p), 0).rgb;
                c = vec4(x * (1.0 + x / (WHITE * WHITE)) / (1.0 + x), 1.0);
            }}"
        );
        Shader::from_text("mapper.glsl", text).unwrap()
    };
    let linear = image::Rgb32FImage::from_fn(48, 4, |x, _| image::Rgb([light(x); 3]));
    let folder = tempfile::tempdir().unwrap();
    for name in ["light.exr", "light.hdr"] {
        let path = folder.path().join(name);
        linear.save(&path).unwrap();
        let texels = Picture::open_texels(&path).unwrap();
        assert_eq!([0, 40].map(|x| texels.pixel(x, 0)[0]), [1.0 / 64.0, 16.0]);
        assert_eq!(Picture::open(&path).unwrap().pixel(40, 0)[0], 1.0);
        let inputs = with_before(texels);
        let options = export::Options {
            inputs: inputs.clone(),
            ..Default::default()
        };
        let page = export::export(mapper(9.0).source(), Format::Html, &options);
        assert!(page.unwrap_err().to_string().contains("light above 1"));
        let picture = mapper(9.0).render(size, &inputs).unwrap().into();
        let targets = [Target { picture, inputs }];
        let fitted = shaderfit::fit(
            &mapper(4.0),
            &targets,
            &Settings::default(),
            &Control::default(),
        );
        assert!((control(&fitted.unwrap().shader, "WHITE") - 9.0).abs() < 0.3);
    }
}
