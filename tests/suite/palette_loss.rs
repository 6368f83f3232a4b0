//! The palette loss, with pictures that show nothing like the shader.

use shaderfit::fit::{Ending, Freedom, Loss, Objective, Temperatures};
use shaderfit::{Control, FitJob, Inputs, Picture, Settings, Shader, Size, Subject, fit};

/// From dark to light.
const SWATCHES: [[f32; 3]; 3] = [[0.25, 0.05, 0.1], [0.1, 0.55, 0.5], [0.95, 0.85, 0.5]];

/// The colours are written out of order: middle, light and dark.
fn flag() -> Shader {
    let text = "void mainImage(out vec4 c, vec2 p) {
        vec2 uv = p / iResolution.xy;
        vec3 colour = vec3(0.8, 0.3, 0.2);
        if (uv.x > 0.34) colour = vec3(0.7, 0.8, 0.9);
        if (uv.x > 0.67) colour = vec3(0.1, 0.2, 0.1);
        c = vec4(colour, 1.0);
    }";
    Shader::from_text("flag.glsl", text).unwrap()
}

fn confetti() -> Picture {
    Picture::from_fn(Size::new(60, 60).unwrap(), |x, y| {
        let [r, g, b] = SWATCHES[(x / 2 + y / 5) as usize % 3];
        [r, g, b, 1.0]
    })
}

fn settings() -> Settings {
    Settings {
        loss: Loss::Palette,
        steps: Some(30),
        ..Settings::default()
    }
}

fn assert_restyles(picture: Picture) {
    let fitted = fit(&flag(), &[picture.into()], &settings(), &Control::default()).unwrap();
    let text = fitted.shader.source().text();
    assert!(text.contains("> 0.34") && text.contains("> 0.67"), "{text}");
    let drawn = (fitted.shader).render(Size::new(3, 1).unwrap(), &Inputs::default());
    for (stripe, swatch) in drawn.unwrap().pixels().iter().zip([1, 2, 0]) {
        let is_near = |channel: usize| (stripe[channel] - SWATCHES[swatch][channel]).abs() < 0.06;
        assert!((0..3).all(is_near), "{text}");
    }
}

#[test]
fn colours_are_taken_in_their_order_of_light_and_shapes_stay() {
    assert_restyles(confetti());
}

#[test]
fn a_crop_chooses_the_colours_and_the_whole_shader_takes_them() {
    let confetti = confetti();
    let half_blue = Picture::from_fn(confetti.size(), |x, y| match x {
        ..18 => confetti.pixel(x, y),
        _ => [0.0, 0.0, 1.0, 1.0],
    });
    assert_restyles(half_blue.within("18x60+0+0".parse().unwrap()));
}

#[test]
fn a_stopped_restyle_is_left_alone() {
    let control = Control::default();
    control.stop();
    let fitted = fit(&flag(), &[confetti().into()], &settings(), &control).unwrap();
    assert_eq!(fitted.ending, Ending::Stopped);
    assert_eq!(fitted.shader.values(), flag().values());
}

#[test]
fn the_gradient_agrees_with_differences_of_the_loss() {
    let text = "const vec3 A = vec3(0.2, 0.3, 0.7), B = vec3(0.8, 0.7, 0.4); // @fit
        void mainImage(out vec4 c, vec2 p) { c = vec4(mix(A, B, p.x * p.y / 3600.0), 1.0); }";
    let shader = Shader::from_text("ramp.glsl", text).unwrap();
    let (free, targets) = (shader.unfixed(), [confetti().into()]);
    let objective = Objective::new(&shader, &free, &targets, &settings(), &Default::default());
    let objective = objective.unwrap();
    let at = |wire: usize, change: f32| {
        let mut values = shader.values();
        values[wire] += change;
        objective
            .gradient(&values, Temperatures::default())
            .unwrap()
    };
    for wire in 0..6 {
        let exact = at(wire, 0.0).by_wire[wire];
        let measured = (at(wire, 0.003).loss - at(wire, -0.003).loss) / 0.006;
        let allowed = 0.03 * measured.abs() + 0.002;
        assert!(
            (exact - measured).abs() < allowed,
            "wire {wire}: {exact} is not {measured}"
        );
    }
}

#[test]
fn a_smooth_shader_takes_on_the_tone_of_a_dark_picture() {
    let text = "const vec3 A = vec3(0.2, 0.3, 0.7), B = vec3(0.8, 0.7, 0.4); // @fit
        void mainImage(out vec4 c, vec2 p) { c = vec4(mix(A, B, p.x / iResolution.x), 1.0); }";
    let size = Size::new(60, 60).unwrap();
    let dusk = Picture::from_fn(size, |_, y| {
        [0.9, 0.7, 0.6, 1.0].map(|full| {
            if full < 1.0 {
                full * (y as f32 / 60.0).powi(2)
            } else {
                full
            }
        })
    });
    let shader = Shader::from_text("ramp.glsl", text).unwrap();
    let fitted = fit(&shader, &[dusk.into()], &settings(), &Control::default()).unwrap();
    let drawn = fitted.shader.render(size, &Inputs::default()).unwrap();
    let red = drawn.pixels().iter().map(|pixel| pixel[0]).sum::<f32>() / size.area() as f32;
    assert!((red - 0.3).abs() < 0.06, "{red}");
}

fn job(text: &str, freedom: Freedom) -> Shader {
    let job = FitJob {
        subject: Subject::Shader(Shader::from_text("a.glsl", text).unwrap()),
        targets: vec![confetti().into()],
        settings: Settings {
            freedom,
            ..settings()
        },
    };
    job.run(&Control::default()).unwrap().shader
}

#[test]
fn only_a_shader_that_cannot_reach_the_palette_gains_a_ramp() {
    let grey = "void mainImage(out vec4 c, vec2 p) {\r\nc = vec4(floor(3.0 * p.x / iResolution.x) / 2.0);\r\n}";
    let ramped = job(grey, Freedom::Auto);
    let text = ramped.source().text();
    assert!(
        text.starts_with(&grey.replace("mainImage", "unstyledImage")),
        "{text}"
    );
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    let drawn = ramped.render(Size::new(3, 1).unwrap(), &Inputs::default());
    for (stripe, swatch) in drawn.unwrap().pixels().iter().zip(SWATCHES) {
        assert!(
            (0..3).all(|channel| (stripe[channel] - swatch[channel]).abs() < 0.08),
            "{text}"
        );
    }
    assert_eq!(job(grey, Freedom::Colours).source().text(), grey);
    assert_eq!(
        job(&flag().source().text(), Freedom::Auto).wires().len(),
        flag().wires().len()
    );
}
