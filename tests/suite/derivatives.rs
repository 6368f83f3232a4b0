//! Gradients against differences, and the derivatives that the two estimators give jumps.

use shaderfit::fit::{Estimator, Objective, Temperatures};
use shaderfit::internals::autodiff::{Family, PerFamily};
use shaderfit::{Inputs, Picture, Runtime, Scene, Settings, Shader, Target};

use crate::shaders::{mean_error, shader, shaders_in, shadertoy, square};

fn ramp(side: u32) -> Picture {
    Picture::from_fn(square(side), |x, y| {
        let [x, y] = [x, side - 1 - y].map(|at| (at as f32 + 0.5) / side as f32);
        [x, y, 1.0 - x * y, 1.0]
    })
}

fn all(temperature: f32) -> Temperatures {
    PerFamily([Some(temperature); 4])
}

/// Against the free wires.
fn gradient(
    shader: &Shader,
    target: &Target,
    estimator: Estimator,
    temperatures: Temperatures,
) -> Vec<f64> {
    let (free, settings) = (
        shader.unfixed(),
        Settings {
            estimator,
            ..Settings::default()
        },
    );
    let objective = Objective::new(
        shader,
        &free,
        std::slice::from_ref(target),
        &settings,
        &Default::default(),
    )
    .unwrap();
    let by_wire = objective
        .gradient(&shader.values(), temperatures)
        .unwrap()
        .by_wire;
    by_wire
        .into_iter()
        .zip(free)
        .filter(|(_, free)| *free)
        .map(|(derivative, _)| derivative)
        .collect()
}

/// Central differences, with the step that `step` gives for each value.
fn differences(shader: &Shader, target: &Target, step: impl Fn(f32) -> f32) -> Vec<f64> {
    let free = shader.unfixed();
    let scene = Scene::new(
        shader,
        &free,
        &target.inputs,
        target.picture.size(),
        &Runtime::default(),
    )
    .unwrap();
    let derivative = |wire: usize| {
        let (mut values, step) = (shader.values(), step(shader.values()[wire]));
        let [up, down] = [step, -2.0 * step].map(|change| {
            values[wire] += change;
            mean_error(
                &scene.render(&values, &Default::default()).unwrap(),
                &target.picture,
            )
        });
        (up - down) / f64::from(2.0 * step)
    };
    (0..free.len())
        .filter(|&wire| free[wire])
        .map(derivative)
        .collect()
}

#[track_caller]
pub fn assert_near(got: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    let norm = |values: &mut dyn Iterator<Item = f64>| {
        values.map(|value| value * value).sum::<f64>().sqrt()
    };
    let (error, size) = (
        norm(&mut got.iter().zip(expected).map(|(a, b)| a - b)),
        norm(&mut expected.iter().copied()),
    );
    assert!(
        got.len() == expected.len() && size > 0.0 && error <= tolerance * size,
        "{what}: {got:?} is not {expected:?}"
    );
}

#[test]
fn the_plain_gradient_is_what_central_differences_give() {
    let target = ramp(64).into();
    for shader in shaders_in("gradients") {
        assert_near(
            &gradient(&shader, &target, Estimator::Edges, all(0.0)),
            &differences(&shader, &target, |_| 1e-3),
            0.02,
            shader.source().name(),
        );
    }
}

#[test]
fn gradients_flow_through_texture_coordinates() {
    let shader = shader(&shadertoy(
        "const vec3 VIEW = vec3(0.7, 0.11, 0.16); // @fit",
        "c = texture(iChannel0, p / iResolution.xy * VIEW.x + VIEW.yz);",
    ));
    let inputs = Inputs {
        channels: [Some(ramp(9).into()), None, None, None],
        ..Inputs::default()
    };
    let target = Target {
        inputs,
        ..ramp(32).into()
    };
    assert_near(
        &gradient(&shader, &target, Estimator::Edges, all(1.0)),
        &differences(&shader, &target, |_| 1e-3),
        0.01,
        "texture",
    );
}

#[test]
fn the_edge_gradient_is_that_of_a_supersampled_render() {
    let (coarse, fine) = (ramp(512).into(), ramp(1536).into());
    for upright in shaders_in("edges") {
        // Differences move an edge along the pixel grid by whole rows or not at all.
        let shader = shader(
            &upright
                .source()
                .text()
                .replace("fragCoord /", "(fragCoord + 0.13 * fragCoord.yx) /"),
        );
        // In proportion to each wire, since their sizes differ by orders.
        let values: Vec<f64> = shader
            .wires()
            .iter()
            .filter(|wire| wire.fixed.is_none())
            .map(|wire| wire.value.into())
            .collect();
        let scaled = |derivatives: Vec<f64>| {
            derivatives
                .iter()
                .zip(&values)
                .map(|(derivative, value)| derivative * value)
                .collect::<Vec<_>>()
        };
        let expected = scaled(differences(&shader, &fine, |value| 0.01 * value));
        assert_near(
            &scaled(gradient(&shader, &coarse, Estimator::Edges, all(1.0))),
            &expected,
            // The two sides of a thin ring nearly cancel, which leaves the noise of sampling.
            0.15,
            upright.source().name(),
        );
    }
}

#[test]
fn edges_are_seen_through_every_kind_of_branch() {
    let (coarse, fine) = (ramp(128).into(), ramp(768).into());
    for body in [
        "c = vec4(float(r < A));",
        "c = vec4(0.1); if (r < A) { c.r = 0.9; return; } c.g = 0.4;",
        "int best = 0; float least = 9.0; for (int i = 0; i < 20; i++) { float d = distance(uv, vec2(0.05 * float(i), A * float(i % 2))); if (d < least) { least = d; best = i; } } c = vec4(best % 2);",
        "float t = 0.0; for (int i = 0; i < 50; i++) { if (t * A > r) break; t += 0.3; } c = vec4(0.3 * t);",
        "c = vec4(0.2 * float(int(r * 2.0 / A)));",
        "c = vec4(0.5 + 0.4 * sign(r - A));",
    ] {
        let shader = shader(&shadertoy(
            "const float A = 0.37; // @fit",
            &format!("vec2 uv = p / iResolution.xy; float r = length(uv - 0.2); {body}"),
        ));
        assert_near(
            &gradient(&shader, &coarse, Estimator::Edges, all(1.0)),
            &differences(&shader, &fine, |_| 0.005),
            0.08,
            body,
        );
        assert_eq!(
            gradient(&shader, &coarse, Estimator::Edges, all(0.0)),
            [0.0],
            "{body}"
        );
    }
}

/// The derivative that the `sigmoid` estimator gives an expression of the wire `W`, at one pixel.
fn sigmoid_derivative(expression: &str, wire: f32, temperatures: Temperatures) -> f64 {
    let shader = shader(&shadertoy(
        &format!("const float W = {wire:?}; // @fit"),
        &format!("c = vec4(0.5 + 0.1 * ({expression}));"),
    ));
    let value = f64::from(
        shader
            .render(square(1), &Inputs::default())
            .unwrap()
            .pixel(0, 0)[0],
    );
    gradient(
        &shader,
        &Picture::new(square(1), vec![[0.0, 0.0, 0.0, 1.0]]).into(),
        Estimator::Sigmoid,
        temperatures,
    )[0] / (2.0 * value * 0.1)
}

#[test]
fn a_jumps_derivative_is_its_height_times_the_sigmoid() {
    for temperature in [0.05, 0.3, 2.0] {
        let sigmoid = |u: f64| (u / (2.0 * temperature)).cosh().powi(-2) / (4.0 * temperature);
        for (expression, wire, family, expected) in [
            ("step(0.5, W)", 0.6, Family::Step, sigmoid(0.1)),
            ("step(W, 0.5)", 0.6, Family::Step, -sigmoid(0.1)),
            ("sign(W)", -0.2, Family::Sign, 2.0 * sigmoid(0.2)),
            ("floor(W)", 1.9, Family::Staircase, sigmoid(0.1)),
            ("ceil(W)", 1.25, Family::Staircase, sigmoid(0.25)),
            ("round(W)", 1.4, Family::Staircase, sigmoid(0.1)),
            ("trunc(W)", 0.3, Family::Staircase, sigmoid(0.7)),
            (
                "W < 0.5 ? 1.0 : 4.0",
                0.6,
                Family::Branch,
                3.0 * sigmoid(0.1),
            ),
            ("float(int(W))", 2.1, Family::Branch, sigmoid(0.1)),
        ] {
            let mut only = all(0.0);
            only[family] = Some(temperature as f32);
            assert_near(
                &[sigmoid_derivative(expression, wire, only)],
                &[expected],
                1e-3,
                expression,
            );
            let mut others = all(1.0);
            others[family] = Some(0.0);
            assert_eq!(
                sigmoid_derivative(expression, wire, others),
                0.0,
                "{expression}"
            );
        }
    }
}

#[test]
fn a_mask_that_is_cut_again_keeps_its_own_derivative_at_every_temperature() {
    for temperature in [0.01, 0.1, 1.0] {
        for mask in [
            "step(0.5, W)",
            "1.0 - step(0.5, W)",
            "max(step(0.5, W), step(0.53, W)) * step(W, 0.7)",
        ] {
            let [bare, cut] = [mask, &format!("step(0.5, abs({mask}))")]
                .map(|expression| sigmoid_derivative(expression, 0.52, all(temperature)));
            assert_near(&[cut], &[bare], 1e-5, mask);
        }
    }
}

#[test]
fn a_floor_that_feeds_a_hash_stays_hard() {
    assert_eq!(
        sigmoid_derivative("fract(sin(floor(W) * 12.9898) * 43758.5453)", 1.9, all(0.3)),
        0.0
    );
}

#[test]
fn a_gradient_is_finite_at_singular_points() {
    for expression in [
        "sqrt(W)",
        "pow(W, 0.3)",
        "log(W) * W",
        "atan(W, W)",
        "asin(W + 1.0)",
        "min(1.0 / W, 0.5)",
        "normalize(vec2(W)).x",
        "1.0 / (1.0 + exp(200.0 + W))",
    ] {
        let shader = shader(&shadertoy(
            "const float W = 0.0; // @fit\nconst float B = 0.25; // @fit",
            &format!("c = vec4(0.3 * ({expression}), B, 0, 1);"),
        ));
        let derivatives = gradient(&shader, &ramp(8).into(), Estimator::Edges, all(1.0));
        assert!(derivatives[0].is_finite(), "{expression}");
        assert_near(
            &derivatives[1..],
            &[2.0 * (0.25 - 0.5) / 3.0],
            1e-4,
            expression,
        );
    }
}

#[test]
fn the_search_for_edges_keeps_off_a_singular_centre() {
    let shader = shader(&shadertoy(
        "const float EDGE = 0.2; // @fit",
        "vec2 q = p - 0.5 * iResolution.xy; float r = log(length(q)); while (r < 0.0) r += 1.0; c = vec4(step(EDGE, q.x) + 0.01 * r);",
    ));
    let target = Picture::from_fn(shaderfit::Size::new(8, 9).unwrap(), |_, _| [1.0; 4]);
    assert!(gradient(&shader, &target.into(), Estimator::Edges, all(1.0))[0] > 0.01);
}

#[test]
fn a_derivative_that_passes_through_physical_units_is_not_lost_to_overflow() {
    let shader = shader(&shadertoy(
        "const float LENGTH = 2.0; // @fit\nconst float POWER = 8.0; // @fit",
        "c = vec4(0, 1e-35 * POWER * pow((LENGTH + 1e-9 * p.x) * 1e-7, -5.0), 0, 1);",
    ));
    let derivatives = gradient(&shader, &ramp(8).into(), Estimator::Edges, all(0.0));
    let pull = 2.0 * (0.25 - 0.5) / 3.0;
    assert_near(
        &derivatives,
        &[pull * -5.0 * 0.25 / 2.0, pull * 0.25 / 8.0],
        1e-3,
        "radiance",
    );
}

#[test]
fn the_side_that_wins_over_a_nan_has_the_derivative() {
    for expression in [
        "min(B, NAN)",
        "max(NAN, B)",
        "clamp(NAN, B, 1.0)",
        "min(NAN, B + 1e-9 * p.x)",
    ] {
        let shader = shader(&shadertoy(
            "#define NAN sqrt(-p.x)\nconst float B = 0.25; // @fit",
            &format!("c = vec4(0, {expression}, 0, 1);"),
        ));
        let derivatives = gradient(&shader, &ramp(8).into(), Estimator::Edges, all(0.0));
        assert_near(&derivatives, &[2.0 * (0.25 - 0.5) / 3.0], 1e-4, expression);
    }
}

#[test]
fn an_edge_is_found_on_a_ramp_beside_another_and_between_any_two_pixels() {
    let crossings = |colour: &str, at: f32| {
        let shader = shader(&shadertoy(
            &format!("const float AT = {at:?}; // @fit"),
            &format!("c = vec4(vec3({colour}), 1.0);"),
        ));
        let targets = [ramp(20).into()];
        let (free, settings) = (shader.unfixed(), Settings::default());
        let objective = Objective::new(&shader, &free, &targets, &settings, &Default::default());
        let edges = objective.unwrap().edges(&shader.values(), usize::MAX);
        edges.unwrap().len()
    };
    for (axis, pixel) in ["x", "y"]
        .into_iter()
        .flat_map(|axis| (1..20).map(move |at| (axis, at)))
    {
        let count = |colour: &str| crossings(&colour.replace('@', axis), pixel as f32 - 0.31);
        assert_eq!(count("step(AT, p.@)"), 20, "{axis} {pixel}");
        assert_eq!(
            count("0.04 * p.@ + 0.05 * step(AT, p.@)"),
            20,
            "{axis} {pixel}"
        );
        assert_eq!(
            count("0.9 * step(AT, p.@) - 0.6 * step(AT + 0.6, p.@)"),
            40,
            "{axis} {pixel}"
        );
        assert_eq!(
            count("0.04 * p.@ + 0.001 * step(AT, p.@)"),
            0,
            "{axis} {pixel}"
        );
    }
}
