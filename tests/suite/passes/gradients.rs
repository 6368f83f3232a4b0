//! Derivatives and fits through passes and frames.

use shaderfit::fit::PerFamily;
use shaderfit::{Control, Picture, RenderOptions, Renderer, Settings, Shader, Size, Target, fit};

use super::{SIZE, at_frame, on_gpu, tab, toy};

/// The gradient of a smooth weighting of the picture, by `vjp`, by the Jacobian and by central differences.
#[track_caller]
fn assert_gradient(shader: &Shader, options: RenderOptions, size: Size, [step, within]: [f32; 2]) {
    let renderer = Renderer::new(shader, size, &options).unwrap();
    let weights = Picture::from_fn(size, |x, y| {
        let [u, v] = [x as f32 / size.width as f32, y as f32 / size.height as f32];
        [2.0 * u, 2.0 - 2.0 * v * v, u.sin(), 0.0]
    });
    let total = |pixels: &[[f32; 4]]| {
        let pairs = pixels
            .as_flattened()
            .iter()
            .zip(weights.pixels().as_flattened());
        pairs
            .map(|(&a, &b)| f64::from(a) * f64::from(b))
            .sum::<f64>() as f32
    };
    let values = renderer.values();
    let (backward, forward) = (
        renderer.vjp(&values, weights.pixels()).unwrap(),
        renderer.jacobian(&values).unwrap(),
    );
    assert!(values.len() > 1);
    for (place, &wire) in renderer.free_wires().iter().enumerate() {
        let [below, above] = [-step, step].map(|step| {
            let mut values = values.clone();
            values[place] += step;
            total(renderer.render(&values).unwrap().pixels())
        });
        let (name, difference) = (&shader.wires()[wire].name, (above - below) / (2.0 * step));
        let (backward, forward) = (backward[place], total(&forward[place]));
        assert!(
            (backward - forward).abs() < 1e-3 * forward.abs(),
            "{name}: {backward} back, {forward} forward"
        );
        assert!(
            (backward - difference).abs() < within * difference.abs(),
            "{name}: {backward} for {difference}"
        );
    }
}

fn options(frame: i32) -> RenderOptions {
    RenderOptions {
        inputs: at_frame(frame),
        ..RenderOptions::default()
    }
}

/// Feedback through two buffers, a loop whose length varies, mip levels, and a number that all passes share.
pub fn smoke() -> Shader {
    let source = "c = GAIN * exp(-30.0 * dot(uv - 0.4, uv - 0.4)) * vec4(1, 0.6 /*@fit*/, 0.3, 1);
        c += 0.8 /*@fit*/ * texture(iChannel0, uv - vec2(0.04 /*@fit*/, 0.01)).gbra;";
    let blur = "c = vec4(0);
        for (int i = 0; i < 3 + int(p.x); i++) c += texture(iChannel0, uv + vec2(0.013, 0.01) * float(i)) / (3.0 + p.x);
        if (p.y > 8.0) c *= 1.0 - 0.5 /*@fit*/ * texelFetch(iChannel1, ivec2(14, 8), 0).r;";
    toy(&[
        tab("Common", "#define GAIN 0.2 // @fit", &[]),
        tab("A", source, &[("B", "linear")]),
        tab("B", blur, &[("A", "linear"), ("B", "nearest")]),
        tab(
            "Image",
            "c = GAIN + textureLod(iChannel0, uv, 2.4 /*@fit*/) * uv.x;",
            &[("B", "mipmap")],
        ),
    ])
}

#[test]
fn gradients_through_passes_and_frames_agree_with_central_differences() {
    assert_gradient(&smoke(), options(7), SIZE, [2e-3, 0.02]);
}

#[test]
fn gradients_through_passes_agree_on_a_gpu() {
    let options = RenderOptions {
        runtime: on_gpu(),
        temperatures: PerFamily([Some(0.0); 4]),
        ..options(2)
    };
    assert_gradient(&smoke(), options, SIZE, [2e-3, 0.02]);
}

/// A disc whose place is kept in one buffer and moves with each frame, drawn into a second and blurred by a third.
fn comet(speed: f32, radius: f32) -> Shader {
    let place = format!(
        "c = iFrame == 0 ? vec4(0.3) : texelFetch(iChannel0, ivec2(0), 0) + {speed} /*@fit*/;"
    );
    let disc = format!(
        "c = vec4(distance(uv, texelFetch(iChannel0, ivec2(0), 0).xy) < {radius} /*@fit*/);"
    );
    let blur = "c = vec4(0); for (int i = -2; i <= 2; i++) c += 0.18 * texture(iChannel0, uv + 0.01 * float(i));";
    toy(&[
        tab("A", &place, &[("A", "nearest")]),
        tab("B", &disc, &[("A", "nearest")]),
        tab("Image", blur, &[("B", "linear")]),
    ])
}

#[test]
fn a_hard_edge_in_a_buffer_has_a_gradient_also_where_another_buffer_moves_it() {
    assert_gradient(
        &comet(0.05, 0.2),
        options(2),
        Size::new(160, 128).unwrap(),
        [0.02, 0.06],
    );
}

#[test]
fn a_fit_writes_the_same_export_with_every_passs_numbers() {
    let (inputs, size) = (at_frame(3), Size::new(64, 48).unwrap());
    let picture = comet(0.08, 0.25).render(size, &inputs).unwrap().into();
    let settings = Settings {
        steps: Some(60),
        ..Settings::default()
    };
    let draft = comet(0.05, 0.15);
    let fitted = fit(
        &draft,
        &[Target { picture, inputs }],
        &settings,
        &Control::default(),
    )
    .unwrap();
    let &[speed, radius] = &Renderer::new(&fitted.shader, size, &options(0))
        .unwrap()
        .values()[..]
    else {
        panic!("two wires are marked");
    };
    assert!(
        (speed - 0.08).abs() < 0.002 && (radius - 0.25).abs() < 0.004,
        "{speed}, {radius}"
    );
    assert_eq!(
        fitted.shader.source().text(),
        comet(speed, radius).source().text()
    );
}
