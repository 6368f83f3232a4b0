//! A fit gives back its author's shader: the program and the drawing keep their meaning, and the
//! report is true.

use fastrand::Rng;
use shaderfit::fit::{Ending, psnr};
use shaderfit::{Control, Fitted, Inputs, Picture, Settings, Shader, fit};

use crate::shaders::{mean_error, shader, shadertoy, square};

const SIDE: u32 = 64;

fn toy(globals: &str, body: &str) -> Shader {
    shader(&shadertoy(
        globals,
        &format!("vec2 uv = p / iResolution.xy;\n{body}"),
    ))
}

fn drawn(shader: &Shader) -> Picture {
    shader.render(square(SIDE), &Inputs::default()).unwrap()
}

/// A picture from a colour for each point of the unit square.
fn painted(colour: impl Fn(f32, f32) -> [f32; 3] + Sync) -> Picture {
    Picture::from_fn(square(SIDE), |x, y| {
        let [x, y] = [x, SIDE - 1 - y].map(|at| (at as f32 + 0.5) / SIDE as f32);
        let [r, g, b] = colour(x, y).map(|value| value.clamp(0.0, 1.0));
        [r, g, b, 1.0]
    })
}

fn fitted_with(start: &Shader, target: &Picture, settings: Settings) -> Fitted {
    fit(
        start,
        &[target.clone().into()],
        &settings,
        &Control::default(),
    )
    .unwrap()
}

fn fitted(start: &Shader, target: &Picture) -> Fitted {
    let steps = Some(1500);
    fitted_with(
        start,
        target,
        Settings {
            steps,
            ..Settings::default()
        },
    )
}

#[track_caller]
fn value(fitted: &Fitted, name: &str) -> f32 {
    let mut wires = fitted.shader.wires().iter();
    wires.find(|wire| wire.name == name).unwrap().value
}

fn spot(radius: f32) -> Picture {
    painted(|x, y| [f32::from((x - 0.5).hypot(y - 0.5) < radius) * 0.8; 3])
}

#[test]
fn structure_stays_and_colours_keep_their_range_against_a_picture_out_of_reach() {
    let body = "vec2 q = uv * 2.0 - 1.0;
        float m = 1.0 - smoothstep(0.0, 0.3, length(q) - 0.4);
        c = vec4(mix(vec3(0.1, 0.1, 0.3), vec3(0.9, 0.8, 0.5), clamp(m, 0.0, 1.0)), 1.0);";
    let target = painted(|x, y| {
        let glow = 1.3 - 2.6 * (x - 0.47).hypot(0.9 * (y - 0.55));
        [glow + 0.1 * (40.0 * x).sin(), glow * glow, 0.3]
    });
    let (start, result) = (toy("", body), fitted(&toy("", body), &target));
    assert!(result.error_after < 0.7 * result.error_before);
    for (typed, written) in start.wires().iter().zip(result.shader.wires()) {
        assert!(
            typed.colour.is_none() || (0.0..=1.0).contains(&written.value),
            "{written:?}"
        );
    }
    let text = result.shader.source().text();
    for kept in [
        "uv * 2.0 - 1.0",
        "1.0 - smoothstep(0.0,",
        "clamp(m, 0.0, 1.0)",
    ] {
        assert!(text.contains(kept), "{text}");
    }
}

#[test]
fn no_fit_makes_an_operation_undefined() {
    // Each would gain by going negative towards the corners, where the distance is 0.7.
    for shape in [
        "sqrt(x)",
        "pow(x, 3.0)",
        "0.3 * log(x) + 0.8",
        "0.6 - 0.05 / x",
        "asin(x * x * x)",
    ] {
        let body = format!("float x = top - slope * length(uv - 0.5); c = vec4({shape});");
        let result = fitted(
            &toy("float top = 0.9, slope = 0.8; // @fit", &body),
            &spot(0.15),
        );
        let (top, slope) = (value(&result, "top"), value(&result, "slope"));
        let [middle, corner] = [0.011, 0.696].map(|distance| top - slope * distance);
        let is_defined = match shape.starts_with("asin") {
            true => middle.abs().max(corner.abs()) <= 1.001,
            false => middle.min(corner) >= -1e-3,
        };
        assert!(
            is_defined && result.error_after < result.error_before,
            "{shape}: {top}, {slope}"
        );
    }
}

#[test]
fn a_smoothstep_is_not_turned_round_and_a_loop_grows_no_longer() {
    let ramp = toy(
        "float from = 0.3, to = 0.6; // @fit",
        "c = vec4(smoothstep(from, to, uv.x));",
    );
    let result = fitted(&ramp, &painted(|x, _| [1.0 - x; 3]));
    assert!(value(&result, "from") < value(&result, "to"));

    let body = "for (float r = 1.0; r > 0.1; r *= shrink) c += 0.02 * uv.x;";
    let result = fitted(
        &toy("float shrink = 0.8; // @fit", body),
        &painted(|x, _| [x; 3]),
    );
    // It takes 11 iterations as typed, and would match with 50.
    assert!(0.1f32.ln() / value(&result, "shrink").ln() <= 13.0);
}

#[test]
fn a_loop_with_a_fixed_bound_may_use_all_of_it() {
    let body = "for (int i = 0; i < 40; i++) {
        if (float(i) > reach * uv.x) break;
        if (uv.y > level) continue;
        if (uv.y > 0.5 * level) { c += 0.02; continue; }
        if (c.r > 0.9) return;
        c += 0.025;
    }";
    let stairs = |reach: &str| {
        toy(
            &format!("float reach = {reach}, level = 0.8; // @fit"),
            body,
        )
    };
    assert!(value(&fitted(&stairs("18.0"), &drawn(&stairs("30.0"))), "reach") > 29.0);
}

#[test]
fn a_draft_that_is_undefined_where_it_looks_right_is_healed() {
    let ball = |rim: &str| {
        let body = "float r = 5.0 * dot(uv - 0.5, uv - 0.5); c = vec4(r < rim ? 0.9 * sqrt(1.0 - r) : 0.0);";
        toy(&format!("float rim = {rim};"), body)
    };
    let rim = value(&fitted(&ball("1.3"), &drawn(&ball("1.0"))), "rim");
    assert!((0.99..1.01).contains(&rim), "{rim}");
}

#[test]
fn a_doubtful_number_moves_when_no_knob_can_stand_in_and_not_otherwise() {
    let ramp = |one: &str, gain: &str| toy("", &format!("c = vec4(({one} - uv.x) * {gain});"));
    let result = fitted(&ramp("1.2", "0.7"), &drawn(&ramp("1.0", "0.7")));
    assert_eq!(
        result.shader.source().text(),
        ramp("1.0", "0.7").source().text()
    );

    let bands = |depth: &str| {
        toy(
            &format!("const float DEPTH = {depth};"),
            "c = vec4(0.9 - 0.45 * DEPTH * 2.0 * fract(uv.y * 3.0));",
        )
    };
    let result = fitted(&bands("0.3"), &drawn(&bands("0.8")));
    assert_eq!(result.shader.source().text(), bands("0.8").source().text());
}

#[test]
fn stripes_shift_rather_than_swap_their_colours() {
    let stripes = |phase: &str| {
        let body = "c.rgb = mix(vec3(0.9, 0.8, 0.1), vec3(0.1, 0.1, 0.4), step(0.0, sin(uv.x * 22.0 + phase)));";
        toy(&format!("float phase = {phase};"), body)
    };
    let result = fitted(&stripes("0.4"), &drawn(&stripes("3.5")));
    assert!(psnr(result.error_after) > 40.0);
    assert!(
        result
            .shader
            .source()
            .text()
            .contains("vec3(0.9, 0.8, 0.1), vec3(0.1, 0.1, 0.4)")
    );
}

#[test]
fn a_small_shape_that_the_picture_lacks_does_not_vanish() {
    let body = "c.rgb = distance(uv, vec2(0.3, 0.6)) < radius ? vec3(0.2, 0.2, 0.2) : vec3(0.6, 0.5, 0.4);";
    let target = painted(|x, y| [0.5 + 0.3 * (50.0 * x).sin() * (60.0 * y).sin(); 3]);
    let result = fitted(&toy("float radius = 0.03;", body), &target);
    assert!(
        value(&result, "radius") > 0.015,
        "{}",
        result.shader.source().text()
    );
}

#[test]
fn counts_are_found_and_stay_whole() {
    let flower = |petals: &str| {
        let body = format!(
            "vec2 q = uv - 0.5; c = vec4(step(length(q), 0.3 + 0.1 * cos(atan(q.y, q.x) * {petals})));"
        );
        toy("", &body)
    };
    let result = fitted(&flower("5.0"), &drawn(&flower("7.0")));
    assert_eq!(result.shader.source().text(), flower("7.0").source().text());

    let bars = |count: &str| {
        let body = "for (int i = 0; i < BARS; i++) c += step(abs(uv.x - (float(i) + 0.5) / float(BARS)), 0.03);";
        toy(&format!("#define BARS {count} // @fit 2..9"), body)
    };
    let result = fitted(&bars("3"), &drawn(&bars("7")));
    assert_eq!(result.shader.source().text(), bars("7").source().text());
}

#[test]
fn the_coefficients_of_a_polynomial_are_solved_for() {
    let body = "float t = uv.x; c = vec4(A + t * (B + t * (C + t * (D + t * (E + t * F)))));";
    let start = toy(
        "const float A = 0.5, B = 0.0, C = 0.0, D = 0.0, E = 0.0, F = 0.0;",
        body,
    );
    // This Chebyshev polynomial has coefficients of up to 500.
    let target = painted(|x, _| [0.5 + 0.4 * (5.0 * (2.0 * x - 1.0).acos()).cos(); 3]);
    assert!(psnr(fitted(&start, &target).error_after) > 40.0);
}

#[test]
fn a_stuck_fit_says_where_and_why() {
    let body = "c = vec4(level * (1.0 - uv.y) + hidden * step(3.0, uv.x));";
    let start = toy(
        "float level = 0.3; // @fit 0..0.4\nfloat hidden = 0.2; // @fit",
        body,
    );
    let target = painted(|x, y| [0.9 * (1.0 - y) + f32::from(x > 0.67 && y > 0.67); 3]);
    let result = fitted_with(
        &start,
        &target,
        Settings {
            steps: Some(20_000),
            ..Settings::default()
        },
    );
    let found = &result.findings;
    assert_eq!(result.ending, Ending::Stuck);
    assert_eq!(found.worst.unwrap().to_string(), "the top right");
    assert_eq!((&found.at_bound[..], &found.idle[..]), (&[0][..], &[1][..]));
    assert_eq!(
        found
            .most_promising
            .map(|(wire, _)| start.wires()[wire].value),
        Some(1.0)
    );
}

#[test]
fn moves_are_listed_by_their_effect() {
    let split = |numbers: &str| {
        toy(
            &format!("float {numbers};"),
            "c = vec4(p.x < float(8) ? strip : rest);",
        )
    };
    let result = fitted(
        &split("strip = 0.2, rest = 0.3"),
        &drawn(&split("strip = 0.4, rest = 0.45")),
    );
    assert_eq!(
        Vec::from_iter(result.findings.moves.iter().map(|moved| moved.wire)),
        [1, 0]
    );
}

/// An expression with numbers that a fit may land on special values, such as a whole exponent.
fn random_expression(random: &mut Rng, depth: u32) -> String {
    let number = |random: &mut Rng| {
        let value = [0.0, 0.3, 0.5, 0.8, 1.0, 1.5, 2.0, 3.0][random.usize(..8)];
        let mark = [
            "",
            "/*@fit*/",
            "/*@fit 0.9..1*/",
            "/*@fit 1..3*/",
            "/*@fixed*/",
        ][random.usize(..5)];
        format!("{value:?}{mark}")
    };
    if depth == 0 {
        return ["uv.x", "uv.y", "length(uv - 0.5)"][random.usize(..3)].into();
    }
    let (a, b, n) = (
        random_expression(random, depth - 1),
        random_expression(random, depth - 1),
        number(random),
    );
    match random.u32(..7) {
        0 => format!("pow({a} - {b}, {n})"),
        1 => format!("({a} * {n} + {b})"),
        2 => format!("({n} * sqrt({a} - {}))", number(random)),
        3 => format!("mix({a}, {b}, {n})"),
        4 => format!("step({n}, {a} + {b})"),
        5 => format!("({a} / ({n} + {b}))"),
        _ => format!("sin({a} * {n})"),
    }
}

#[test]
fn the_reported_error_is_the_written_texts_and_locks_and_ranges_hold() {
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let [r, g] = [2, 1].map(|depth| random_expression(&mut random, depth));
        let mut body = format!("c = vec4({r}, {g}, 0.4, 1.0);");
        if seed % 3 == 0 {
            body = body.replace("@fit", "");
        }
        let (start, [a, b]) = (toy("", &body), [random.f32(), random.f32()]);
        let target = painted(|x, y| [f32::from(x + a * y < b + 0.3), a * x + b * y, 0.3 * a]);
        let free: Vec<_> = start
            .wires()
            .iter()
            .map(|_| [None, None, Some(false), Some(true)][random.usize(..4)])
            .collect();
        let settings = Settings {
            steps: Some(60),
            seed,
            free: free.clone(),
            ..Settings::default()
        };
        let result = fitted_with(&start, &target, settings);

        let written = shader(&result.shader.source().text());
        let error = mean_error(&drawn(&written), &target);
        assert!(
            (error - result.error_after).abs() <= 1e-4 * error,
            "{body}: {error} is not {}",
            result.error_after
        );
        for (index, (typed, now)) in start.wires().iter().zip(written.values()).enumerate() {
            let is_held =
                free[index] == Some(false) || free[index].is_none() && typed.fixed.is_some();
            let is_in_range = typed
                .range
                .as_ref()
                .is_none_or(|range| range.contains(&now));
            assert!(
                if is_held {
                    now == typed.value
                } else {
                    is_in_range
                },
                "{body}: {} is {now}",
                typed.name
            );
        }
    }
}
