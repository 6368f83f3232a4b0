//! The starters for materials.

use shaderfit::fit::{Ending, Loss};
use shaderfit::starters::{self, Starter};
use shaderfit::{Control, Fitted, Inputs, Picture, Settings, Shader, Size};

const NAMES: [&str; 7] = [
    "wood", "marble", "stone", "bricks", "cloth", "cells", "clouds",
];

fn material(name: &str, changes: &[(&str, f32)]) -> Shader {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/starters/materials");
    let read = |name: &str| std::fs::read_to_string(format!("{folder}/{name}.glsl")).unwrap();
    let text = ["grain", "voronoi"].iter().fold(read(name), |text, part| {
        text.replace(&format!("#include \"{part}.glsl\""), &read(part))
    });
    let shader = Shader::from_text(name, text).unwrap();
    let value = |wire: &shaderfit::source::Wire| {
        let change = changes
            .iter()
            .find(|(start, _)| wire.name.starts_with(start));
        change.map_or(wire.value, |change| change.1)
    };
    shader
        .with_values(&Vec::from_iter(shader.wires().iter().map(value)))
        .unwrap()
}

fn render(shader: &Shader, width: u32, height: u32) -> Picture {
    shader
        .render(Size::new(width, height).unwrap(), &Inputs::default())
        .unwrap()
}

fn fit(picture: Picture, starter: Option<Starter>, control: &Control) -> Fitted {
    let settings = Settings {
        loss: Loss::Texture,
        ..Settings::default()
    };
    starters::fit(&picture.into(), starter, None, &settings, control).unwrap()
}

/// Draws one tile to the right and one up as well, and compares them with the first.
fn assert_tiles(shader: &Shader) {
    let (name, text) = (shader.source().name(), shader.source().text());
    let first = render(shader, 64, 64);
    for shift in ["1, 0", "0, 1"] {
        let moved = text.replace("uv = fragCoord", &format!("uv = vec2({shift}) + fragCoord"));
        assert_ne!(moved, text);
        let next = render(&Shader::from_text(name, moved).unwrap(), 64, 64);
        let pairs = first.pixels().iter().zip(next.pixels());
        let unlike = pairs.filter(|(a, b)| (a[1] - b[1]).abs() > 0.01).count();
        assert!(
            unlike < 20,
            "{name}, moved by {shift}: {unlike} pixels differ"
        );
    }
}

#[test]
fn every_material_tiles_at_any_angle() {
    for name in NAMES {
        for angle in [0.4, 1.9] {
            assert_tiles(&material(name, &[("ANGLE", angle), ("STRETCH", 3.3)]));
        }
    }
}

#[test]
fn a_wall_gets_bricks_that_tile_and_keep_its_colour() {
    let changes = [
        ("COURSES", 4.0),
        ("GRAIN", 0.05),
        ("DISORDER", 0.2),
        ("MORTAR_TONE", -2.0),
    ];
    let grey = render(&material("bricks", &changes), 72, 72);
    let wall = Picture::from_fn(grey.size(), |x, y| {
        let tone = grey.pixel(71 - x, y)[0];
        [1.2 * tone, 0.6 * tone, 0.4 * tone, 1.0]
    });
    let fitted = fit(wall, None, &Control::default());
    assert_eq!(fitted.shader.source().name(), "bricks.glsl");
    assert!(fitted.loss_after < 0.5 * fitted.loss_before);
    assert_tiles(&fitted.shader);
    let drawn = render(&fitted.shader, 72, 72);
    let is_astray = |[r, g, b, _]: &&[f32; 4]| (r - 2.0 * g).abs().max((r - 3.0 * b).abs()) > 0.06;
    assert!(drawn.pixels().iter().filter(is_astray).count() < 50);
}

#[test]
fn a_tiny_picture_and_a_stopped_fit_give_their_colour() {
    let flat = |side| Picture::from_fn(Size::new(side, side).unwrap(), |_, _| [0.5, 0.4, 0.3, 1.0]);
    let fitted = fit(flat(1), Some(Starter::Cells), &Control::default());
    assert!(fitted.shader.source().text().contains("TILES") && fitted.error_after < 1e-4);

    let control = Control::default();
    control.stop();
    let fitted = fit(flat(20), None, &control);
    assert!(fitted.ending == Ending::Stopped && fitted.error_after < 1e-4);
}
