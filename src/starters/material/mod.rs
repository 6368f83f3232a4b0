//! The starters for materials: tileable patterns under a common grain, fitted by the texture loss.
//!
//! The grain alone is fitted first, to the photo in grey. Each pattern then starts from that, at the
//! best of some random sizes, and the closest go on. The winner gets its colours. Until the very end
//! tiling is off, since whole counts have no derivative.

mod candidate;

use std::f32::consts::FRAC_PI_2;

use fastrand::Rng;

use super::Method;
use super::posterior::{is_ratio, rounded, unless_interrupted};
use crate::engine::RunError;
use crate::fit::{Loss, Session};
use crate::source::Wire;
use crate::{Error, Fitted, Picture, Shader, Target};
use candidate::{Candidate, Leg, is_of_tone};

macro_rules! material {
    ($name:literal) => {
        Material {
            name: $name,
            text: include_str!(concat!(
                "../../../shaders/starters/materials/",
                $name,
                ".glsl"
            )),
        }
    };
}
pub const WOOD: Material = material!("wood");
pub const MARBLE: Material = material!("marble");
pub const STONE: Material = material!("stone");
pub const BRICKS: Material = material!("bricks");
pub const CLOTH: Material = material!("cloth");
pub const CELLS: Material = material!("cells");
pub const CLOUDS: Material = material!("clouds");
pub const ALL: [&Material; 7] = [&STONE, &WOOD, &CELLS, &CLOUDS, &MARBLE, &BRICKS, &CLOTH];
/// What those include.
const PARTS: [Material; 2] = [material!("grain"), material!("voronoi")];
const PLAIN: Material = Material {
    name: "plain",
    text: "#include \"grain.glsl\"
        void mainImage(out vec4 c, vec2 p) { c = vec4(paint(p / iResolution.y, 0.0, 0.0), 1.0); }",
};

/// The photo is scaled down to about this many pixels.
const PIXELS: usize = 256 * 256;
/// The random sizes that each start of a pattern chooses among.
const DRAWS: usize = 12;
/// The rounds of the contest: how many materials take part, whether they start afresh or go on, their
/// steps, and the fraction of a budget by which the round ends.
const ROUNDS: [(usize, bool, usize, f64); 3] = [
    (ALL.len(), true, 6, 0.43),
    (4, true, 6, 0.65),
    (3, false, 6, 0.78),
];

pub struct Material {
    name: &'static str,
    text: &'static str,
}

impl Material {
    fn shader(&self, tiles: bool) -> Result<Shader, Error> {
        let text = PARTS.iter().fold(self.text.to_owned(), |text, part| {
            text.replace(
                &format!("#include \"{}.glsl\"", part.name),
                part.text.trim_end(),
            )
        });
        let text = text.replace("TILES = true", &format!("TILES = {tiles}"));
        Shader::from_text(&format!("{}.glsl", self.name), text)
    }
}

impl Method for Material {
    fn fit(
        &'static self,
        targets: &[Target],
        _: Option<usize>,
        session: &Session,
    ) -> Result<Fitted, Error> {
        choose(&targets[0], &[self], session)
    }

    fn loss(&self, _: Loss) -> Option<Loss> {
        Some(Loss::Texture)
    }
}

/// Fits each of `materials`, and gives the closest. What counts of the picture is one tile high.
pub fn choose(
    target: &Target,
    materials: &[&'static Material],
    session: &Session,
) -> Result<Fitted, Error> {
    let photo = target.picture.trimmed().ok_or(Error::EmptyTarget)?;
    let (size, shrink) = (
        photo.size(),
        (PIXELS as f64 / photo.size().area() as f64).sqrt(),
    );
    let longest = f64::from(size.width.max(size.height)) * shrink;
    let photo: Target = photo.resized(size.at_most(longest as u32)).into();
    session.reserve(session.settings.budget.unwrap_or_default() / 40);

    let mut contest = vec![];
    match compete(&photo.picture, materials, &mut contest, session) {
        Ok(()) | Err(Error::Run(RunError::Interrupted)) => {}
        Err(error) => return Err(error),
    }
    let winner = contest.iter().min_by(|a, b| a.cost.total_cmp(&b.cost));
    let material = winner.map_or(materials[0], |winner| winner.material);
    let leg = |steps, until| Leg {
        steps,
        until,
        record: f64::INFINITY,
    };
    let mut loose = Candidate::new(material, false, &photo, session)?;
    let start = loose.values.clone();
    winner.inspect(|winner| loose.take_shapes(winner));
    unless_interrupted(loose.descend(&loose.wires(|_| true), leg(6, 0.88)))?;
    // A grain that nearly follows an axis was surely meant to.
    let angle = loose.get("ANGLE")[0];
    let square = (angle / FRAC_PI_2).round() * FRAC_PI_2;
    let angle = if (angle - square).abs() < 0.05 {
        square
    } else {
        angle
    };

    let mut tiled = Candidate::new(material, true, &photo, session)?;
    tiled.values = loose.with(loose.values.clone(), "ANGLE", &[angle]);
    let wires = tiled.wires(|wire| !is_ratio(wire) && wire.name != "ANGLE");
    unless_interrupted(tiled.descend(&wires, leg(6, 1.0)))?;
    let ending = session.ending();
    session.finish();

    let shortened = |(wire, &value): (&Wire, &f32)| match wire.fixed {
        None => rounded(value, if value.abs() < 10.0 { 3 } else { 1 }),
        Some(_) => value,
    };
    let values: Vec<f32> = tiled
        .shader
        .wires()
        .iter()
        .zip(&tiled.values)
        .map(shortened)
        .collect();
    let scores = tiled.objective.judge([&start, &values], None)?.scores;
    let (shader, free) = (tiled.shader.with_values(&values)?, tiled.shader.unfixed());
    let every_pixel = photo.picture.size() == target.picture.size();
    Ok(Fitted::new(
        shader,
        free,
        scores,
        every_pixel,
        session,
        ending,
    ))
}

/// Leaves the candidates in `contest`, also when it is interrupted.
fn compete<'a>(
    photo: &Picture,
    materials: &[&'static Material],
    contest: &mut Vec<Candidate<'a>>,
    session: &'a Session<'a>,
) -> Result<(), Error> {
    let grey = Picture::from_fn(photo.size(), |x, y| {
        let [red, green, blue, weight] = photo.pixel(x, y);
        let grey = (red + green + blue) / 3.0;
        [grey, grey, grey, weight]
    });
    let (grey, mut random) = (grey.into(), Rng::with_seed(session.settings.seed));
    let mut plain = Candidate::new(&PLAIN, false, &grey, session)?;
    let stretched = plain.with(plain.values.clone(), "STRETCH", &[2.5; 2]);
    let turned = |quarters: f32| plain.with(stretched.clone(), "ANGLE", &[quarters * FRAC_PI_2]);
    let mut began = 0.05;
    let leg = Leg {
        steps: 9,
        until: began,
        record: 0.0,
    };
    plain.start([0.0, 0.5, 1.0, 1.4, -0.4].map(turned).into(), leg)?;

    for (count, is_afresh, steps, ends) in ROUNDS {
        contest.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let count = count.min(materials.len());
        for nth in 0..count {
            if nth == contest.len() {
                contest.push(Candidate::new(materials[nth], false, &grey, session)?);
            }
            let leg = Leg {
                steps,
                until: began + (ends - began) * (nth + 1) as f64 / count as f64,
                record: contest
                    .iter()
                    .map(|other| other.cost)
                    .fold(f64::INFINITY, f64::min),
            };
            let candidate = &mut contest[nth];
            if is_afresh {
                let draws = (0..DRAWS)
                    .map(|_| candidate.draw(&plain, &mut random))
                    .collect();
                candidate.start(draws, leg)?;
            } else {
                candidate.descend(&candidate.wires(is_of_tone), leg)?;
            }
        }
        began = ends;
    }
    Ok(())
}
