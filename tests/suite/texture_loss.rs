//! The texture loss, on a noise whose grain can never line up with its target's.

use shaderfit::fit::{Ending, Loss, Objective, Optimizer, Temperatures};
use shaderfit::{Control, Fitted, Inputs, Picture, Settings, Shader, Size, fit};

/// Two colours, the scale and the contrast.
const TRUTH: [f32; 8] = [0.35, 0.2, 0.12, 0.75, 0.6, 0.4, 28.0, 1.6];
const KNOCKS: [f32; 8] = [1.3, 0.7, 1.3, 0.7, 1.3, 0.7, 0.7, 1.3];
const SCALE: usize = 6;

fn material([r, g, b, red, green, blue, scale, contrast]: [f32; 8], offset: u32) -> Shader {
    let text = format!(
        "const vec3 DARK = vec3({r:?}, {g:?}, {b:?}), LIGHT = vec3({red:?}, {green:?}, {blue:?}); // @fit
         const float SCALE = {scale:?}; // @fit 4..40
         const float CONTRAST = {contrast:?}; // @fit
         float hash(vec2 cell) {{
             uint h = uint(cell.x) * 0x9e3779b1u ^ (uint(cell.y) + {offset}u) * 0x85ebca6bu;
             h = (h ^ (h >> 15)) * 0x2c1b3c6du;
             return float((h ^ (h >> 12)) * 0x297a2d39u >> 8) / 16777216.0 - 0.5;
         }}
         float noise(vec2 p) {{
             vec2 cell = floor(p), t = smoothstep(0.0, 1.0, p - cell);
             return mix(mix(hash(cell), hash(cell + vec2(1, 0)), t.x),
                        mix(hash(cell + vec2(0, 1)), hash(cell + vec2(1, 1)), t.x), t.y);
         }}
         void mainImage(out vec4 colour, vec2 pixel) {{
             vec2 p = SCALE * pixel / iResolution.y;
             float cloud = 0.7 * noise(p) + 0.3 * noise(2.1 * p + 50.0);
             colour = vec4(mix(DARK, LIGHT, smoothstep(-0.5, 0.5, CONTRAST * cloud)), 1.0);
         }}"
    );
    Shader::from_text("material.glsl", text).unwrap()
}

fn knocked() -> Shader {
    material(std::array::from_fn(|wire| TRUTH[wire] * KNOCKS[wire]), 0)
}

fn photo(truth: [f32; 8], side: u32) -> Picture {
    material(truth, 700)
        .render(Size::new(side, side).unwrap(), &Inputs::default())
        .unwrap()
}

fn settings(loss: Loss, steps: usize) -> Settings {
    Settings {
        loss,
        steps: Some(steps),
        ..Settings::default()
    }
}

fn fitted(picture: Picture, settings: &Settings) -> Fitted {
    fit(&knocked(), &[picture.into()], settings, &Control::default()).unwrap()
}

/// The largest share by which a wire is off.
fn miss(fitted: &Fitted) -> f32 {
    let values = fitted.shader.values().into_iter();
    values
        .zip(TRUTH)
        .map(|(found, truth)| (found / truth - 1.0).abs())
        .fold(0.0, f32::max)
}

#[test]
fn scale_contrast_and_colours_are_recovered_where_l2_fails() {
    let [texture, l2] = [(Loss::Texture, 50), (Loss::L2, 200)]
        .map(|(loss, steps)| fitted(photo(TRUTH, 128), &settings(loss, steps)));
    assert!(miss(&texture) < 0.1, "{:?}", texture.shader.values());
    assert!(miss(&l2) > 0.3, "{:?}", l2.shader.values());
}

#[test]
fn uneven_light_is_not_taken_for_grain() {
    let photo = photo(TRUTH, 128);
    let lit = Picture::from_fn(photo.size(), |x, y| {
        let light = (0.8 * (x as f32 - 63.5) / 128.0 - 0.3 * (y as f32 - 63.5) / 128.0).exp();
        let [r, g, b, _] = photo.pixel(x, y).map(|value| (light * value).min(1.0));
        [r, g, b, 1.0]
    });
    let fitted = fitted(lit, &settings(Loss::Texture, 50));
    let values = fitted.shader.values();
    let is_near = |channel: usize| (values[channel] - TRUTH[channel]).abs() < 0.05;
    assert!((0..SCALE).all(is_near), "{values:?}");
    assert!(
        (values[SCALE] / TRUTH[SCALE] - 1.0).abs() < 0.08,
        "{values:?}"
    );
}

#[test]
fn a_shader_of_two_tints_takes_no_hue_that_a_plain_photo_lacks() {
    let text = material(TRUTH, 0).source().text().replace(
        "1.0);\n         }",
        "1.0);
         const vec3 STAIN = vec3(0.6, 1.0, 0.7); // @fit
         colour.rgb *= mix(vec3(1), STAIN, step(0.3, noise(0.5 * p + 9.0))); }",
    );
    let (stained, photo) = (
        Shader::from_text("stained.glsl", text).unwrap(),
        photo(TRUTH, 96),
    );
    let strange = |shader: &Shader| {
        let drawn = shader.render(photo.size(), &Inputs::default()).unwrap();
        // The photo's colours lie on the line from its dark one to its light one.
        let is_off_the_line = |colour: &&[f32; 4]| {
            let along = (colour[0] - TRUTH[0]) / (TRUTH[3] - TRUTH[0]);
            let on_line = |i: usize| TRUTH[i] + along * (TRUTH[3 + i] - TRUTH[i]);
            (1..3).any(|i| (colour[i] - on_line(i)).abs() > 0.03)
        };
        drawn.pixels().iter().filter(is_off_the_line).count()
    };
    let (targets, settings) = ([photo.clone().into()], settings(Loss::Texture, 50));
    let fitted = fit(&stained, &targets, &settings, &Control::default()).unwrap();
    assert!(strange(&stained) > 50);
    assert_eq!(strange(&fitted.shader), 0, "{:?}", fitted.shader.values());
}

#[test]
fn a_large_picture_is_matched_too() {
    let fitted = fitted(photo(TRUTH, 700), &settings(Loss::Texture, 40));
    // Two patches of this noise differ by about so much.
    assert!(miss(&fitted) < 0.15, "{:?}", fitted.shader.values());
}

#[test]
fn hidden_pixels_change_nothing_and_a_seed_repeats() {
    let photo = photo(TRUTH, 64);
    let [black, red] = [[0.0; 4], [1.0, 0.0, 0.0, 0.0]].map(|hidden| {
        let is_hidden = |x: u32, y: u32| x.abs_diff(30) + y.abs_diff(25) < 20;
        let holed = Picture::from_fn(photo.size(), |x, y| {
            if is_hidden(x, y) {
                hidden
            } else {
                photo.pixel(x, y)
            }
        });
        fitted(holed, &settings(Loss::Texture, 15))
    });
    assert_eq!(black.shader.values(), red.shader.values());
    assert!(black.steps <= 15 && black.loss_after < 0.1 * black.loss_before);
}

#[test]
fn a_range_holds_a_wire_back() {
    let mut truth = TRUTH;
    truth[SCALE] = 55.0;
    let scale = fitted(photo(truth, 128), &settings(Loss::Texture, 15))
        .shader
        .values()[SCALE];
    assert!((35.0..=40.0).contains(&scale), "{scale}");
}

#[test]
fn a_perfect_start_and_a_stopped_fit_are_left_alone() {
    let (target, settings) = ([photo(TRUTH, 64).into()], settings(Loss::Texture, 5));
    let (perfect, control) = (material(TRUTH, 700), Control::default());
    let fitted = fit(&perfect, &target, &settings, &control).unwrap();
    assert_eq!(fitted.shader.values(), perfect.values());
    assert!(control.progress().is_some());

    control.stop();
    let fitted = fit(&knocked(), &target, &settings, &control).unwrap();
    assert_eq!(
        (fitted.ending, fitted.shader.values()),
        (Ending::Stopped, knocked().values())
    );
}

#[test]
fn tiny_and_flat_pictures_give_their_colour() {
    for (width, height) in [(1, 1), (40, 1), (9, 9)] {
        let flat = Picture::from_fn(Size::new(width, height).unwrap(), |_, _| {
            [0.5, 0.4, 0.3, 1.0]
        });
        let fitted = fitted(flat, &settings(Loss::Texture, 20));
        assert!(
            fitted.error_after < 1e-4,
            "{width}x{height}: {}",
            fitted.error_after
        );
    }
}

#[test]
fn adam_goes_downhill_on_it() {
    let settings = Settings {
        optimizer: Optimizer::Adam,
        ..settings(Loss::Texture, 100)
    };
    let fitted = fitted(photo(TRUTH, 64), &settings);
    assert!(fitted.loss_after < 0.2 * fitted.loss_before);
}

#[test]
fn the_gradient_agrees_with_differences_of_the_loss() {
    let shader = knocked();
    // The larger picture is also seen close up.
    for side in [96, 400] {
        let target = photo(TRUTH, side)
            .within("300x300+20+10".parse().unwrap())
            .into();
        let larger = photo(TRUTH, side + 7).into();
        let objective = Objective::new(
            &shader,
            &shader.unfixed(),
            &[target, larger],
            &settings(Loss::Texture, 0),
            &Default::default(),
        )
        .unwrap();
        let at = |wire: usize, factor: f32| {
            let mut values = shader.values();
            values[wire] *= factor;
            objective
                .gradient(&values, Temperatures::default())
                .unwrap()
        };
        let gradient = at(0, 1.0);
        for wire in (0..TRUTH.len()).filter(|&wire| wire != SCALE) {
            let exact = gradient.by_wire[wire] * f64::from(shader.values()[wire]);
            let measured = (at(wire, 1.01).loss - at(wire, 0.99).loss) / 0.02;
            assert!(
                (exact - measured).abs() < 0.02 * measured.abs() + 0.01 * gradient.loss,
                "wire {wire}: {exact} is not {measured}"
            );
        }
    }
}

#[test]
fn progress_gives_the_texture_loss_of_its_values() {
    let targets = [photo(TRUTH, 64).into()];
    for optimizer in [Optimizer::Lm, Optimizer::Adam] {
        let control = Control::default();
        let settings = Settings {
            optimizer,
            ..settings(Loss::Texture, 3)
        };
        fit(&knocked(), &targets, &settings, &control).unwrap();
        let progress = control.progress().unwrap();
        let so_far = knocked().with_values(&progress.values).unwrap();
        let again = fit(&so_far, &targets, &settings, &Control::default()).unwrap();
        let (reported, measured) = (progress.loss, again.loss_before);
        assert!(
            (reported / measured - 1.0).abs() < 1e-3,
            "{optimizer:?}: {reported} is not {measured}"
        );
    }
}
