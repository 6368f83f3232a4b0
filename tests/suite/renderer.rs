//! The public renderer: its picture, its two derivatives, and its refusals.

use std::f32::consts::{PI, TAU};

use shaderfit::fit::{Estimator, Objective, PerFamily};
use shaderfit::{
    Cancel, Error, Picture, RenderOptions, Renderer, RunError, Settings, Shader, Size,
};

use crate::derivatives::assert_near;

/// Its sides are not whole tiles.
const SIZE: Size = Size {
    width: 90,
    height: 61,
};

const SMOOTH: &str = "vec2 uv = p / iResolution.xy;
    c = vec4(0.8 * uv.x, 0.3 + 0.2 * sin(4.0 * uv.y), 0.5, exp(-1.5 * uv.y) * 0.9); // @fit";
/// The disc shows in alpha alone, and the bar in colour alone.
const SHAPES: &str = "c = vec4(0.25);
    if (distance(p, vec2(40.3, 33.1)) < 17.2) c.a = 0.75; // @fit
    if (p.x + 0.2 * p.y > 75.4) c.rb = vec2(0.9, 0.6); // @fit";

fn shader(body: &str) -> Shader {
    let text = format!("void mainImage(out vec4 c, vec2 p) {{\n{body}\n}}");
    Shader::from_text("test.glsl", text).unwrap()
}

fn renderer(body: &str, options: RenderOptions) -> Renderer {
    Renderer::new(&shader(body), SIZE, &options).unwrap()
}

fn noise() -> Vec<[f32; 4]> {
    let mut random = fastrand::Rng::with_seed(5);
    (0..SIZE.area())
        .map(|_| [(); 4].map(|()| random.f32() - 0.3))
        .collect()
}

fn dot(a: &[[f32; 4]], b: &[[f32; 4]]) -> f64 {
    let pairs = a.as_flattened().iter().zip(b.as_flattened());
    pairs.map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

fn vjp(renderer: &Renderer, cotangent: &[[f32; 4]]) -> Vec<f64> {
    let gradient = renderer.vjp(&renderer.values(), cotangent).unwrap();
    gradient.into_iter().map(f64::from).collect()
}

#[test]
fn the_picture_has_the_shaders_alpha_and_its_top_row_first() {
    let body = "c = vec4(2.0, -1.0, 0.5, p.y / 61.0);";
    let renderer = renderer(body, RenderOptions::default());
    let picture = renderer.render(&renderer.values()).unwrap();
    assert_eq!(picture.pixel(3, 0), [1.0, 0.0, 0.5, 60.5 / 61.0]);
    assert_eq!(picture.pixel(89, 60)[3], 0.5 / 61.0);
}

#[test]
fn a_smooth_vjp_is_the_central_difference_in_all_four_channels() {
    let (renderer, cotangent) = (renderer(SMOOTH, RenderOptions::default()), noise());
    let difference = |wire: usize| {
        let [down, up] = [-0.004, 0.004].map(|step| {
            let mut values = renderer.values();
            values[wire] += step;
            dot(renderer.render(&values).unwrap().pixels(), &cotangent)
        });
        (up - down) / 0.008
    };
    let differences: Vec<f64> = (0..7).map(difference).collect();
    assert_near(&vjp(&renderer, &cotangent), &differences, 1e-3, "smooth");
}

#[test]
fn an_edge_that_only_alpha_shows_has_its_gradient() {
    let renderer = renderer(SHAPES, RenderOptions::default());
    let gradient = vjp(&renderer, &vec![[0.0, 0.0, 0.0, 1.0]; SIZE.area()]);
    let expected = [
        0.0,
        0.0,
        0.5 * TAU * 17.2,
        PI * 17.2 * 17.2,
        0.0,
        0.0,
        0.0,
        0.0,
    ];
    assert_eq!(gradient.len(), expected.len());
    for (found, expected) in gradient.into_iter().zip(expected.map(f64::from)) {
        assert!(
            (found - expected).abs() < 1.0 + 0.02 * expected,
            "{found} is not {expected}"
        );
    }
}

#[test]
fn the_jacobian_times_a_cotangent_is_the_vjp() {
    for (body, estimator, temperature) in [
        (SMOOTH, Estimator::Edges, None),
        (SHAPES, Estimator::Edges, None),
        (SHAPES, Estimator::Edges, Some(4.0)),
        (SHAPES, Estimator::Sigmoid, Some(2.0)),
    ] {
        let temperatures = PerFamily([temperature; 4]);
        let renderer = renderer(
            body,
            RenderOptions {
                estimator,
                temperatures,
                ..RenderOptions::default()
            },
        );
        let (jacobian, cotangent) = (renderer.jacobian(&renderer.values()).unwrap(), noise());
        let products: Vec<f64> = jacobian
            .iter()
            .map(|column| dot(column, &cotangent))
            .collect();
        assert!(products.iter().all(|&product| product != 0.0));
        assert_near(&products, &vjp(&renderer, &cotangent), 1e-4, body);
    }
}

#[test]
fn the_fused_gradient_is_the_vjp_of_its_loss() {
    let (shader, renderer) = (shader(SHAPES), renderer(SHAPES, RenderOptions::default()));
    let target = Picture::from_fn(SIZE, |x, y| [x as f32 / 90.0, 0.4, y as f32 / 61.0, 1.0]);
    let (drawn, mean) = (
        renderer.render(&renderer.values()).unwrap(),
        1.0 / (3 * SIZE.area()) as f32,
    );
    let cotangent: Vec<_> = (drawn.pixels().iter().zip(target.pixels()))
        .map(|(a, b)| [a[0] - b[0], a[1] - b[1], a[2] - b[2], 0.0].map(|x| 2.0 * mean * x))
        .collect();
    let (free, settings) = (shader.unfixed(), Settings::default());
    let objective = Objective::new(
        &shader,
        &free,
        &[target.into()],
        &settings,
        &Cancel::default(),
    );
    let fused = objective
        .unwrap()
        .gradient(&shader.values(), PerFamily::default())
        .unwrap();
    let fused: Vec<f64> = renderer
        .free_wires()
        .iter()
        .map(|&wire| fused.by_wire[wire])
        .collect();
    assert_near(&vjp(&renderer, &cotangent), &fused, 1e-4, "fused");
}

#[test]
fn values_are_written_into_the_free_literals_alone() {
    let renderer = renderer(
        "c = vec4(0.25);\nc.r = 0.5; // @fit",
        RenderOptions::default(),
    );
    let written = renderer.shader(&[0.75]).unwrap();
    assert!(written.source().text().contains("vec4(0.25);\nc.r = 0.75;"));
}

#[test]
fn wrong_lengths_are_errors() {
    let (shader, renderer) = (shader(SMOOTH), renderer(SMOOTH, RenderOptions::default()));
    let (values, options) = (
        renderer.values(),
        RenderOptions {
            free: Some(vec![true]),
            ..RenderOptions::default()
        },
    );
    let settings = Settings {
        free: vec![Some(true)],
        ..Settings::default()
    };
    let target = renderer.render(&values).unwrap().into();
    for error in [
        renderer.render(&values[1..]).err(),
        renderer.jacobian(&[]).err(),
        renderer.shader(&[0.0; 30]).err(),
        renderer.vjp(&values, &noise()[1..]).err(),
        Renderer::new(&shader, SIZE, &options).err(),
        shader.with_values(&[1.0]).err(),
        shaderfit::fit(&shader, &[target], &settings, &Default::default()).err(),
    ] {
        assert!(matches!(error, Some(Error::Length { .. })), "{error:?}");
    }
    let large = Renderer::new(
        &shader,
        Size::new(4096, 4096).unwrap(),
        &RenderOptions::default(),
    );
    assert!(matches!(
        large.unwrap().jacobian(&values),
        Err(Error::LargeJacobian)
    ));
}

#[test]
fn a_loop_that_only_the_given_values_make_endless_is_named_by_its_line() {
    let body = "c = vec4(0.0);\nfloat pace = 0.25; // @fit\nwhile (c.r < p.x) c.r += pace;";
    let renderer = Renderer::new(
        &shader(body),
        Size::new(4, 4).unwrap(),
        &RenderOptions::default(),
    )
    .unwrap();
    assert!(renderer.render(&[0.25]).is_ok());
    match renderer.render(&[0.0]) {
        Err(Error::Loop(fault)) => assert_eq!(fault.place.unwrap().line, 4),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_stopped_token_ends_a_render() {
    let options = RenderOptions::default();
    let renderer = renderer(SMOOTH, options.clone());
    options.cancel.stop();
    let picture = renderer.render(&renderer.values());
    assert!(matches!(picture, Err(Error::Run(RunError::Interrupted))));
}
