//! From shader text to the CPU's picture.

use std::fmt::Write;
use std::hash::{BuildHasher, RandomState};

use shaderfit::fit::Objective;
use shaderfit::internals::autodiff::PerFamily;
use shaderfit::internals::front::CompileError;
use shaderfit::internals::passes::{PassName, Passes, cull};
use shaderfit::picture::{Channel, Filter, Wrap};
use shaderfit::{Error, Inputs, Picture, Runtime, Scene, Settings, Shader, Size};

use crate::shaders::{assert_draws, draw, shader, shaders_in, shadertoy, source, square};

#[test]
fn the_cpu_draws_the_corners_of_the_language_as_wgpu_does() {
    for shader in shaders_in("pictures")
        .into_iter()
        .chain(shaders_in("gradients"))
    {
        draw(shader.source(), &Inputs::default(), 48, 27);
    }
}

#[test]
fn awkward_values_mean_the_same_folded_compiled_and_native() {
    // `n` is 0 and `x` is 0.5, but only at run time.
    for (expression, expected) in [
        ("float(2147483647 + (n + 1) < 0)", 1.0),
        ("float(uint(n) - 1u > 5u)", 1.0),
        ("float((7 + n) / n) / 10.0", 0.7),
        ("float((7 + n) % n)", 0.0),
        ("float((-8 + n) >> 2 == -2)", 1.0),
        ("float(int(x * 1e20) > 2000000000)", 1.0),
        ("float(uint(-x * 9.0))", 0.0),
        ("float(int(-x * 3.9)) * -0.5", 0.5),
        ("float(-0.0 * x == 0.0)", 1.0),
        ("max(sqrt(-x), x)", 0.5),
        ("min(x, sqrt(-x))", 0.5),
        ("clamp(sqrt(-x), 0.25, 1.0)", 0.25),
        (
            "atan(exp(x * 1e3), exp(x * 2e3))",
            std::f32::consts::FRAC_PI_4,
        ),
        ("mod(-x, 2.0) * 0.5", 0.75),
        (
            "unpackHalf2x16(packHalf2x16(vec2(x, -x * 1.5))).y * -1.0",
            0.75,
        ),
        ("unpackSnorm2x16(packSnorm2x16(vec2(-x, x))).x + 1.0", 0.5),
        ("unpackUnorm2x16(packUnorm2x16(vec2(x, 3.0))).y", 1.0),
    ] {
        assert_draws(
            &shadertoy(
                "",
                &format!(
                    "int n = int(p.x); float x = p.x - float(n); n -= n; c = vec4({expression});"
                ),
            ),
            [expected; 3],
        );
    }
}

#[test]
fn textures_wrap_and_filter_as_wgpu_has_them() {
    let picture = Picture::from_fn(
        Size {
            width: 5,
            height: 3,
        },
        |x, y| [x as f32 / 4.0, y as f32 / 2.0, ((x + y) % 2) as f32, 1.0],
    );
    let text = shadertoy(
        "",
        "c = texture(iChannel2, p / iResolution.xy * 2.3 - 0.613) * 0.5 + texelFetch(iChannel0, ivec2(p) % 3, 0) * 0.5;",
    );
    for (wrap, filter) in [
        (Wrap::Repeat, Filter::Linear),
        (Wrap::Clamp, Filter::Linear),
        (Wrap::Repeat, Filter::Nearest),
    ] {
        let channel = Some(Channel {
            wrap,
            filter,
            ..picture.clone().into()
        });
        draw(
            &source(&text),
            &Inputs {
                channels: [channel.clone(), None, channel, None],
                ..Inputs::default()
            },
            21,
            13,
        );
    }
}

#[test]
fn what_cannot_be_drawn_is_refused_with_the_cause() {
    let cause = |globals: &str, body: &str| {
        shader(&shadertoy(globals, body))
            .render(square(8), &Inputs::default())
            .unwrap_err()
            .to_string()
    };
    assert!(cause("", "c = texture(iChannel1, p);").contains("iChannel1"));
    assert!(cause("", "while (p.x > 0.0) p.y += 1.0; c = p.yyyy;").contains("does not end"));
    let doubling: String = (1..40)
        .map(|n| {
            format!(
                "float f{n}(float x) {{ return f{0}(x + 1.0) * f{0}(sin(x)); }}\n",
                n - 1
            )
        })
        .collect();
    assert!(
        cause(
            &format!("float f0(float x) {{ return x; }}\n{doubling}"),
            "c = vec4(f39(p.x));"
        )
        .contains("operations")
    );
}

/// The line and column of what stops `text` from being drawn, with the cause.
fn obstacle(text: &str) -> (usize, usize, String) {
    let fault = match shader(text).render(square(40), &Inputs::default()) {
        Err(Error::Loop(fault) | Error::Compile(CompileError(fault))) => fault,
        other => panic!("{:?}", other.err()),
    };
    let place = fault.place.unwrap();
    (place.line, place.column, fault.cause)
}

#[test]
fn the_loop_that_does_not_end_is_named_among_those_that_do() {
    let sum =
        "float sum(float x, float n) {\nfor (float i = 0.; i != n; i++) x = sin(x); return x; }";
    for (body, line) in [
        (
            "c.x = sum(p.x, 50.);\nwhile (p.y > 30.) c.x += sum(c.x, 500.);",
            4,
        ),
        (
            "for (int i = 0; i < 9; i++) c.x += sum(p.x, p.y > 30. && i == 3 ? -1. : 5.);",
            2,
        ),
        ("if (p.x < 0.) c++; else\n\ndo c++; while (c.x > 0.);", 5),
    ] {
        let (found, column, cause) = obstacle(&shadertoy(sum, body));
        assert_eq!((found, column), (line, 1), "{body}");
        assert!(cause.contains("does not end"), "{cause}");
    }
    let wgsl = "@fragment fn f(@builtin(position) p: vec4f) -> @location(0) vec4f { var c = p;
        loop { for (var i = 0; i < 99; i++) { c = sin(c); } continuing { break if c.x > 2; } }
        return c; }";
    assert_eq!(obstacle(wgsl).0, 2);
}

#[test]
fn a_built_in_function_that_only_a_gpu_has_is_named_at_its_call() {
    let glsl = shadertoy("#version 450", "c.x = float(\n  findMSB(int(p.x)));");
    assert_eq!(obstacle(&glsl), (3, 3, "`findMSB` is not supported".into()));
    let wgsl = "@fragment fn f(@builtin(position) p: vec4f) -> @location(0) vec4f {\nreturn quantizeToF16(p); }";
    assert_eq!(
        obstacle(wgsl),
        (2, 8, "`quantizeToF16` is not supported".into())
    );
}

#[test]
fn editing_a_free_number_a_name_or_a_comment_leaves_the_program_the_same() {
    let hasher = RandomState::new();
    let hash = |body: &str| {
        let shader = shader(&shadertoy("", body));
        hasher.hash_one(
            Scene::new(
                &shader,
                &shader.unfixed(),
                &Inputs::default(),
                square(8),
                &Runtime::default(),
            )
            .unwrap()
            .program,
        )
    };
    let first = hash("float a = 0.25; c = vec4(sin(p.x * a));");
    assert_eq!(
        first,
        hash("float rate = 0.7; /* slower */ c = vec4(sin(p.x * rate));")
    );
    assert_ne!(first, hash("float a = 0.25; c = vec4(cos(p.x * a));"));
}

/// Forty shapes, some off the picture and some with no opacity, drawn by `paint`.
fn shapes(paint: &str, seed: u64) -> Shader {
    let random = &mut fastrand::Rng::with_seed(seed);
    let mut table = String::new();
    for index in 0..40 {
        let [x, y, size] = [
            random.f32() * 1.4 - 0.2,
            random.f32() * 1.4 - 0.2,
            random.f32() * 0.2 + 0.01,
        ];
        let opacity = if index % 7 == 0 { 0.0 } else { random.f32() };
        writeln!(
            table,
            "{}vec4({x:.4}, {y:.4}, {size:.4}, {opacity:.3}) // @fit",
            if index > 0 { "," } else { "" }
        )
        .unwrap();
    }
    let body = format!(
        "vec2 uv = p / iResolution.xy; c = vec4(0.2); for (int i = 0; i < 40; i++) {{ vec4 s = S[i]; vec2 d = uv - s.xy; {paint} }}"
    );
    shader(&shadertoy(
        &format!("const vec4 S[40] = vec4[40](\n{table});"),
        &body,
    ))
}

#[test]
fn culling_changes_no_picture_and_no_gradient_beyond_the_order_of_sums() {
    let size = Size {
        width: 150,
        height: 70,
    };
    let target = Picture::from_fn(size, |x, y| [x as f32 / 150.0, y as f32 / 70.0, 0.5, 1.0]);
    for (seed, paint) in (0..).zip([
        "c = mix(c, s, s.w * smoothstep(0.02, -0.02, length(d) - s.z));",
        "c += 0.3 * s.w * s * exp(-dot(d, d) * 9.0 / (s.z * s.z));",
        "if (max(abs(d.x), abs(d.y)) < s.z) c = c * 0.5 + s * 0.4;",
        "c *= 1.0 - s.w * step(abs(d.x + s.x * d.y), s.z) * step(abs(s.y * d.x - d.y), s.z);",
        "float w = max(1.0 - dot(d, d) / s.z / s.z, 0.0); c -= w * w * s.w * sin(uv.x * 9.0) * (c - 0.7);",
        "c += clamp(1.0 - s.z / (d.x + 0.01), 0.0, 1.0) * float(d.y > 0.0 && d.y < s.z) * 0.1;",
 "c += S[3].w * step(length(uv - S[3].xy), 0.3) * 0.01;",
 ].repeat(3)) {
        let shader = shapes(paint, seed);
        let [culled, plain] = [Passes::default(), Passes::default().without(PassName::Cull)].map(|passes| {
            let runtime = Runtime { passes, ..Runtime::default() };
            let scene = Scene::new(&shader, &shader.unfixed(), &Inputs::default(), size, &runtime).unwrap();
            assert!(cull(&scene.program, Passes::default()).is_some(), "{paint}");
            let objective = Objective::new(&shader, &shader.unfixed(), &[target.clone().into()], &Settings { runtime, ..Settings::default() }, &Default::default()).unwrap();
            (scene.render(&shader.values(), &Default::default()).unwrap(), [0.0, 1.0].map(|temperature| objective.gradient(&shader.values(), PerFamily([Some(temperature); 4])).unwrap().by_wire))
        });
        assert!(culled.0 == plain.0, "{paint}");
        // Where a hidden jump crosses an edge, only the culled program knows not to blame it.
        for ((culled, plain), tolerance) in culled.1.iter().zip(&plain.1).zip([1e-4, 0.1]) {
            crate::derivatives::assert_near(culled, plain, tolerance, paint);
        }
    }
}
