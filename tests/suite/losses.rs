//! What the robust and the perceptual loss find that the squared error does not.

use shaderfit::fit::Loss;
use shaderfit::{Control, Inputs, Picture, Settings, Shader, Size, fit};

const TRUTH: [f32; 6] = [0.55, 0.45, 0.3, 0.2, 0.3, 0.6];

fn disc([x, y, radius, r, g, b]: [f32; 6]) -> Shader {
    let text = format!(
        "const vec3 DISC = vec3({x:?}, {y:?}, {radius:?}), PAINT = vec3({r:?}, {g:?}, {b:?}); // @fit
         void mainImage(out vec4 colour, vec2 pixel) {{
             colour = vec4(distance(pixel / iResolution.xy, DISC.xy) < DISC.z ? PAINT : vec3(0.1), 1.0);
         }}"
    );
    Shader::from_text("disc.glsl", text).unwrap()
}

fn clean() -> Picture {
    disc(TRUTH)
        .render(Size::new(96, 96).unwrap(), &Inputs::default())
        .unwrap()
}

/// How far off the worst wire ends.
fn miss(picture: &Picture, loss: Loss) -> f32 {
    let settings = Settings {
        loss,
        steps: Some(300),
        ..Settings::default()
    };
    let start = disc([0.45, 0.5, 0.22, 0.3, 0.25, 0.45]);
    let fitted = fit(
        &start,
        &[picture.clone().into()],
        &settings,
        &Control::default(),
    )
    .unwrap();
    let values = fitted.shader.values().into_iter();
    values
        .zip(TRUTH)
        .map(|(found, truth)| (found - truth).abs())
        .fold(0.0, f32::max)
}

#[test]
fn the_robust_loss_ignores_specks_that_pull_l2() {
    let clean = clean();
    let specked = Picture::from_fn(clean.size(), |x, y| {
        let is_speck = fastrand::Rng::with_seed((x << 8 | y).into()).f32() < 0.2;
        if is_speck {
            [1.0; 4]
        } else {
            clean.pixel(x, y)
        }
    });
    let [robust, l2] = [Loss::Robust, Loss::L2].map(|loss| miss(&specked, loss));
    assert!(
        robust < 0.01 && l2 > 0.1,
        "robust is off by {robust}, l2 by {l2}"
    );
}

#[test]
fn the_perceptual_loss_recovers_shape_and_colour() {
    let miss = miss(&clean(), Loss::Perceptual);
    assert!(miss < 0.005, "off by {miss}");
}
