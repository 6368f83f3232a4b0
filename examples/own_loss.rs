//! Fits a shader under a loss that shaderfit does not have: the L1 distance, alpha included.
//!
//! `cargo run --release --example own_loss`

use shaderfit::{Error, RenderOptions, Renderer, Shader, Size};

const DISC: &str = "
const vec3 DISC = vec3(0.45, 0.4, 0.2); // @fit
const vec4 TINT = vec4(0.9, 0.5, 0.2, 0.6); // @fit
void mainImage(out vec4 colour, in vec2 pixel) {
    colour = TINT * float(distance(pixel / iResolution.xy, DISC.xy) < DISC.z);
}";

fn main() -> Result<(), Error> {
    let shader = Shader::from_text("disc.glsl", DISC)?;
    let renderer = Renderer::new(&shader, Size::new(256, 256)?, &RenderOptions::default())?;
    let target = renderer.render(&[0.55, 0.5, 0.26, 0.7, 0.6, 0.3, 0.8])?;

    let mut values = renderer.values();
    for step in 0..300 {
        // The loss's derivative against each pixel: for L1, the sign of the difference.
        let picture = renderer.render(&values)?;
        let cotangent: Vec<[f32; 4]> = (picture.pixels().iter().zip(target.pixels()))
            .map(|(drawn, wanted)| {
                [0, 1, 2, 3].map(|channel| sign(drawn[channel] - wanted[channel]))
            })
            .collect();
        let gradient = renderer.vjp(&values, &cotangent)?;
        for (value, partial) in values.iter_mut().zip(gradient) {
            *value -= 0.01 * 0.98f32.powi(step) * sign(partial);
        }
    }
    println!("{}", renderer.shader(&values)?.source().text());
    Ok(())
}

fn sign(x: f32) -> f32 {
    f32::from(x > 0.0) - f32::from(x < 0.0)
}
