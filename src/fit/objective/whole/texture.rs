//! The texture loss: the distribution of colour and the grain, against those of a photo in even light.

use nalgebra::Matrix3;

use super::grain::Grain;
use super::light::Light;
use super::plane::{Colour, Plane};
use super::sliced::{Sites, Sliced};
use super::{Part, View};
use crate::engine::RunError;
use crate::fit::objective::Window;
use crate::render::Sampling;

/// Colours count relative to the photo's spread in their direction, which is taken to be at least this.
const FAINT: f32 = 0.012;
const COLOUR_GAIN: f32 = 1.5;

/// Looks at a target on a lattice, and if that has to skip pixels, also at every pixel of the middle,
/// where the finest grain shows.
pub fn parts(view: &View, _: &[f32], side: usize) -> Result<Vec<Part>, RunError> {
    let lattice = |window: &Window| Sampling::new(&view.picture, window, side * side, None);
    let whole = lattice(&view.window);
    let (light, weights) = (Light::on(&whole), Plane::weights(&whole));
    let (target, sites) = (light.removed_from(&whole), Sites::new(&weights));
    let (colours, shares) = (sites.colours(&target), sites.weights.clone());
    let [main, second, third] = axes(&colours, &shares);
    // A material's colours lie near a line or a plane. In this space they are a ball, so a hue that
    // the photo lacks is far away however little it takes to reach it.
    let whitened =
        |(axis, spread): (Colour, f32)| COLOUR_GAIN * axis.transpose() / spread.hypot(FAINT);
    let (space, tints) = (
        Matrix3::from_rows(&[main, second, third].map(whitened)),
        [second.0, third.0],
    );
    let skipped = whole.stride[0].max(whole.stride[1]) / view.picture.pitch() as f32;
    let missed = skipped.log2().ceil() as usize;
    let mut parts = vec![Part {
        sampling: whole,
        comparison: Box::new((
            Sliced::new(sites, &colours, &shares, space),
            Grain::new(&target, &weights, tints, None),
        )),
    }];
    if missed > 0 {
        let sampling = lattice(&middle(&view.window, side));
        let (target, weights) = (light.removed_from(&sampling), Plane::weights(&sampling));
        parts.push(Part {
            sampling,
            comparison: Box::new(Grain::new(&target, &weights, tints, Some(missed))),
        });
    }
    Ok(parts)
}

/// The principal axes of some colours, each with their spread along it, the widest first.
fn axes(colours: &[Colour], weights: &[f32]) -> [(Colour, f32); 3] {
    let weighted = || colours.iter().zip(weights);
    let mean: Colour = weighted().map(|(colour, &weight)| weight * colour).sum();
    let covariance: Matrix3<f32> = weighted()
        .map(|(colour, &weight)| weight * (colour - mean) * (colour - mean).transpose())
        .sum();
    let found = covariance.symmetric_eigen();
    let mut axes = [0, 1, 2].map(|nth| {
        (
            found.eigenvectors.column(nth).into(),
            found.eigenvalues[nth].abs().sqrt(),
        )
    });
    axes.sort_by(|a, b| b.1.total_cmp(&a.1));
    axes
}

fn middle(window: &Window, length: usize) -> Window {
    let [columns, rows] = [&window.columns, &window.rows].map(|side| {
        let margin = side.len().saturating_sub(length) / 2;
        side.start + margin..side.end - margin
    });
    Window { columns, rows }
}
