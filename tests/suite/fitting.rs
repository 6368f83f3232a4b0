//! Whole fits. They are limited by steps, so they take the same course on any machine.

use shaderfit::fit::{Ending, Estimator, Optimizer, choose_wires, psnr};
use shaderfit::source::Reason;
use shaderfit::{Control, Fitted, Inputs, Picture, Settings, Shader, fit};

use crate::shaders::{mean_error, shader, shaders_in, shadertoy, square};

fn picture(shader: &Shader, side: u32) -> Picture {
    shader.render(square(side), &Inputs::default()).unwrap()
}

fn steps(steps: usize) -> Settings {
    Settings {
        steps: Some(steps),
        ..Settings::default()
    }
}

fn fitted(start: &Shader, target: &Picture, settings: &Settings) -> Fitted {
    fit(
        start,
        &[target.clone().into()],
        settings,
        &Control::default(),
    )
    .unwrap()
}

/// Each free wire scaled by its own factor, of up to `exp(spread)` either way.
fn knocked(shader: &Shader, spread: f32) -> Shader {
    let mut random = fastrand::Rng::with_seed(7);
    let knock = |wire: &shaderfit::source::Wire| {
        wire.value
            * if wire.fixed.is_none() {
                (spread * (2.0 * random.f32() - 1.0)).exp()
            } else {
                1.0
            }
    };
    shader
        .with_values(&shader.wires().iter().map(knock).collect::<Vec<_>>())
        .unwrap()
}

fn disc(numbers: &str) -> Shader {
    shader(&shadertoy(
        &format!("const vec3 DISC = vec3({numbers}"),
        "c = vec4(0.2 + 0.6 * step(length(p / iResolution.xy - 0.5 - DISC.xy), DISC.z));",
    ))
}

#[test]
fn hard_edged_scenes_come_back_and_the_reported_error_is_the_texts() {
    for truth in shaders_in("edges").into_iter().chain(shaders_in("scenes")) {
        let target = picture(&truth, 128);
        let result = fitted(&knocked(&truth, 0.2), &target, &steps(5000));
        let exported = Shader::from_text("fitted", result.shader.source().bytes()).unwrap();
        let error = mean_error(&picture(&exported, 128), &target);
        assert!(
            psnr(error) > 35.0,
            "{}: {} dB",
            truth.source().name(),
            psnr(error)
        );
        assert!(
            result.every_pixel && (error - result.error_after).abs() <= 1e-4 * error,
            "{error} is not {}",
            result.error_after
        );
    }
}

#[test]
fn an_anti_aliased_noisy_target_gives_the_true_numbers() {
    let clean = picture(&disc("0.1, -0.12, 0.23); // @fit"), 512).resized(square(128));
    let mut random = fastrand::Rng::with_seed(1);
    let noisy = Picture::new(
        square(128),
        clean
            .pixels()
            .iter()
            .map(|pixel| {
                [0, 1, 2, 3].map(|channel| {
                    pixel[channel]
                        + if channel < 3 {
                            0.2 * (random.f32() - 0.5)
                        } else {
                            0.0
                        }
                })
            })
            .collect(),
    );
    let found = fitted(&disc("-0.05, 0.05, 0.15); // @fit"), &noisy, &steps(400))
        .shader
        .values();
    assert!(
        found
            .iter()
            .zip([0.1, -0.12, 0.23])
            .all(|(found, truth)| (found - truth).abs() < 0.002),
        "{found:?}"
    );
}

#[test]
fn every_estimator_and_optimiser_moves_wires_that_start_at_zero() {
    let target = picture(&disc("0.1, -0.12, 0.23); // @fit"), 96);
    for (estimator, optimizer) in [Estimator::Edges, Estimator::Sigmoid]
        .into_iter()
        .flat_map(|estimator| [(estimator, Optimizer::Lm), (estimator, Optimizer::Adam)])
    {
        let found = fitted(
            &disc("0.0, 0.0, 0.2); // @fit"),
            &target,
            &Settings {
                estimator,
                optimizer,
                ..steps(600)
            },
        )
        .shader
        .values();
        assert!(
            found
                .iter()
                .zip([0.1, -0.12, 0.23])
                .all(|(found, truth)| (found - truth).abs() < 0.005),
            "{estimator:?}, {optimizer:?}: {found:?}"
        );
    }
}

#[test]
fn a_shape_that_has_left_the_frame_is_found() {
    let target = picture(&disc("0.3, 0.3, 0.1); // @fit"), 96);
    assert!(
        psnr(fitted(&disc("0.62, 0.5, 0.08); // @fit"), &target, &steps(3000)).error_after) > 35.0
    );
}

#[test]
fn ranges_are_kept() {
    let target = picture(&disc("0.1, 0.05, 0.3); // @fit"), 96);
    for optimizer in [Optimizer::Lm, Optimizer::Adam] {
        let found = fitted(
            &disc("0.0, 0.0, 0.1); // @fit -0.2..0.2"),
            &target,
            &Settings {
                optimizer,
                ..steps(400)
            },
        )
        .shader
        .values();
        assert!(
            found[2] == 0.2 && found[..2].iter().all(|value| value.abs() <= 0.2),
            "{optimizer:?}: {found:?}"
        );
    }
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let truth = &shaders_in("edges")[0];
    let (start, target) = (knocked(truth, 0.5), picture(truth, 128));
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| {
                fitted(
                    &start,
                    &target,
                    &Settings {
                        seed: 3,
                        ..steps(300)
                    },
                )
                .shader
                .source()
                .bytes()
                .to_vec()
            })
    };
    assert!(on(1) == on(5) && on(1) != start.source().bytes());
}

#[test]
fn a_perfect_start_and_a_stopped_fit_come_back_unchanged() {
    let truth = disc("0.1, -0.12, 0.23); // @fit");
    let result = fitted(&truth, &picture(&truth, 64), &Settings::default());
    assert_eq!(
        (result.shader.source().bytes(), result.ending),
        (truth.source().bytes(), Ending::Converged)
    );

    let (start, control) = (knocked(&truth, 0.3), Control::default());
    control.stop();
    let result = fit(
        &start,
        &[picture(&truth, 64).into()],
        &Settings::default(),
        &control,
    )
    .unwrap();
    assert_eq!(
        (result.shader.source().bytes(), result.ending),
        (start.source().bytes(), Ending::Stopped)
    );
}

#[test]
fn pixels_without_weight_do_not_count() {
    let whole = picture(&disc("0.1, -0.12, 0.23); // @fit"), 96);
    let holed = Picture::from_fn(square(96), |x, y| {
        if (x / 4 + y / 4) % 2 == 0 {
            whole.pixel(x, y)
        } else {
            [1.0, 0.0, 0.0, 0.0]
        }
    });
    assert!(
        psnr(mean_error(
            &picture(
                &fitted(&disc("0.0, 0.0, 0.2); // @fit"), &holed, &steps(400)).shader,
                96
            ),
            &whole
        )) > 30.0
    );
    let nothing = Picture::from_fn(square(8), |_, _| [0.0; 4]);
    assert!(
        fit(
            &disc("0.0, 0.0, 0.2); // @fit"),
            &[nothing.into()],
            &steps(1),
            &Control::default()
        )
        .is_err()
    );
}

fn sunrise(height: &str, warmth: &str) -> Shader {
    let body = format!(
        "vec2 uv = p / iResolution.xy;
        vec3 sky = mix(vec3({warmth}, 0.55, 0.3), vec3(0.2, 0.35, 0.7), uv.y * 0.9);
        sky += vec3(0.3, 0.25, 0.1) * smoothstep(0.16, 0.12, distance(uv, vec2(0.62, {height})));
        if (uv.y < 0.25 + 0.06 * sin(uv.x * 7.0 + 1.3)) sky = vec3(0.1, 0.22, 0.15) * (0.6 + uv.y);
        c = vec4(sky, 1.0);"
    );
    shader(&shadertoy("", &body))
}

#[test]
fn an_unmarked_shader_gets_only_the_numbers_that_were_wrong_in_few_digits() {
    let truth = sunrise("0.55", "0.65");
    let result = fitted(
        &sunrise("0.47", "0.52"),
        &picture(&truth, 128),
        &steps(2000),
    );
    assert_eq!(result.shader.source().text(), truth.source().text());
}

#[test]
fn trials_fix_wires_that_do_nothing_or_scramble_the_picture() {
    let body = "float gain = 0.8, hidden = 0.3, seed = 0.731; float x = fract(p.x * 0.013 + p.y * 0.007) * seed;
        for (int i = 0; i < 40; i++) x = abs(x + x - sign(x)) * (sign(x) - x * x * x * x * x * x / float(90));
        c = vec4(gain * p.x / iResolution.x, p.x < -p.y ? hidden : x, 0, 1);";
    let shader = shader(&shadertoy("", body));
    let reasons = choose_wires(
        &shader,
        &[picture(&shader, 64).into()],
        &Settings::default(),
    )
    .unwrap();
    let reason = |name| {
        reasons[shader
            .wires()
            .iter()
            .position(|wire| wire.name == name)
            .unwrap()]
    };
    assert_eq!(
        ["gain", "hidden", "seed"].map(reason),
        [None, Some(Reason::NoEffect), Some(Reason::Chaotic)]
    );
}
