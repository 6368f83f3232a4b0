//! What a texture looks like, wherever its grain lies: how its colours are distributed, and how
//! the answers of some small filters are, at every octave.

use nalgebra::{Matrix3, Vector3};

use super::quantiles::{Histogram, RANGES};

/// From red, green and blue to lightness and two tints. Each tint keeps some lightness: a pure one
/// would have the same statistics with its sign turned, which is a false minimum.
const OPPONENTS: Matrix3<f32> = Matrix3::new(0.3, 0.5, 0.2, 0.65, 0.25, -0.4, -0.1, 0.75, -0.15);
/// The directions in that space along which colours are compared.
const SLICES: [[f32; 3]; 5] = [
    [1.0, 0.0, 0.0],
    [0.0, 1.0, 0.0],
    [0.0, 0.0, 1.0],
    [1.0, -1.0, 0.0],
    [1.0, 0.0, -1.0],
];
const ORIENTATIONS: [[isize; 2]; 4] = [[1, 0], [0, 1], [1, 1], [1, -1]];
const CURVATURE: [f32; 3] = [-0.5, 1.0, -0.5];
const SLOPE: [f32; 3] = [-0.5, 0.0, 0.5];

/// A feature's differences count relative to its spread in the target plus this, so that a
/// photo's own noise is not worth chasing.
const FAINT_COLOUR: f32 = 0.02;
const FAINT_GRAIN: f32 = 0.005;
/// A feature that is measured at this many sites counts half: with fewer it is mostly chance.
const FEW_SITES: f32 = 500.0;
/// On octaves of more cells, features are measured at every other one each way.
const MANY_CELLS: usize = 160 * 160;
const SMALLEST_SIDE: usize = 8;

pub type Colour = Vector3<f32>;

/// The statistics of one target, and the means to take them of another picture of its size.
pub struct Statistics {
    /// For each octave but the first, the cells of the one before that each of its own averages.
    halvings: Vec<Vec<[(u32, f32); 9]>>,
    features: Vec<Feature>,
}

/// A weighted sum of three numbers near each of some sites of an octave.
struct Feature {
    octave: usize,
    /// Offsets among the octave's numbers, three to a cell, each with its factor.
    taps: [(isize, f32); 3],
    sites: Vec<u32>,
    /// One for each site, adding up to 1.
    weights: Vec<f32>,
    wanted: [f32; RANGES],
    gain: f32,
}

/// The weight of each cell of an octave, row by row.
struct Weights {
    width: usize,
    cells: Vec<f32>,
}

impl Statistics {
    /// `colours` and `weights` go row by row. With `finest`, only the grain of so many octaves is
    /// taken, and not the colours.
    pub fn new(
        colours: &[Colour],
        weights: Vec<f32>,
        width: usize,
        finest: Option<usize>,
    ) -> Statistics {
        let mut weights = Weights {
            width,
            cells: weights,
        };
        let slices = SLICES.map(|slice| [0, 1, 2].map(|channel| ([0, 0], channel, slice[channel])));
        let slices = slices.into_iter().filter(|_| finest.is_none());
        let mut features: Vec<_> = slices
            .map(|taps| (weights.feature(0, taps), FAINT_COLOUR))
            .collect();
        let mut halvings = vec![];
        for octave in 0..finest.unwrap_or(usize::MAX) {
            if weights.width.min(weights.height()) < SMALLEST_SIDE {
                break;
            }
            features
                .extend(filters(octave).map(|taps| (weights.feature(octave, taps), FAINT_GRAIN)));
            halvings.push(weights.halve());
        }
        halvings.pop();
        let mut statistics = Statistics {
            halvings,
            features: vec![],
        };
        let octaves = statistics.octaves(colours);
        for (mut feature, faint) in features {
            if !feature.sites.is_empty() {
                let values = feature.values(&octaves);
                feature.wanted = Histogram::new(&values, &feature.weights).summary();
                feature.gain /= spread(&values, &feature.weights) + faint;
                statistics.features.push(feature);
            }
        }
        statistics
    }

    /// The differences from the target's statistics. The sum of their squares is the loss.
    pub fn residuals(&self, colours: &[Colour]) -> Vec<f32> {
        let octaves = self.octaves(colours);
        let of_feature = |feature: &Feature| {
            feature.residuals(&Histogram::new(&feature.values(&octaves), &feature.weights))
        };
        self.features.iter().flat_map(of_feature).collect()
    }

    /// The derivative of the loss against each colour.
    pub fn adjoint(&self, colours: &[Colour]) -> Vec<Colour> {
        let octaves = self.octaves(colours);
        let mut adjoints: Vec<_> = octaves
            .iter()
            .map(|octave| vec![[0.0; 3]; octave.len()])
            .collect();
        for feature in &self.features {
            let values = feature.values(&octaves);
            let histogram = Histogram::new(&values, &feature.weights);
            let of_summary = feature
                .residuals(&histogram)
                .map(|residual| 2.0 * residual * feature.gain);
            let of_value = histogram.adjoint(&of_summary);
            let numbers = adjoints[feature.octave].as_flattened_mut();
            for ((&site, weight), value) in feature.sites.iter().zip(&feature.weights).zip(values) {
                for (offset, factor) in feature.taps {
                    numbers[(site as isize + offset) as usize] += factor * weight * of_value(value);
                }
            }
        }
        for (octave, halving) in self.halvings.iter().enumerate().rev() {
            for (sources, coarse) in halving.iter().zip(adjoints.remove(octave + 1)) {
                for &(source, portion) in sources {
                    let fine = &mut adjoints[octave][source as usize];
                    *fine = (Colour::from(*fine) + portion * Colour::from(coarse)).into();
                }
            }
        }
        adjoints[0]
            .iter()
            .map(|&adjoint| OPPONENTS.tr_mul(&Colour::from(adjoint)))
            .collect()
    }

    fn octaves(&self, colours: &[Colour]) -> Vec<Vec<[f32; 3]>> {
        let mut octaves: Vec<Vec<[f32; 3]>> = vec![
            colours
                .iter()
                .map(|colour| (OPPONENTS * colour).into())
                .collect(),
        ];
        for (octave, halving) in self.halvings.iter().enumerate() {
            let mean = |sources: &[(u32, f32); 9]| {
                sources.iter().fold([0.0; 3], |sum, &(source, portion)| {
                    let fine = octaves[octave][source as usize];
                    std::array::from_fn(|channel| sum[channel] + portion * fine[channel])
                })
            };
            octaves.push(halving.iter().map(mean).collect());
        }
        octaves
    }
}

/// An offset in cells, a channel and a factor.
type Tap = ([isize; 2], usize, f32);

/// Lightness is seen in four orientations, and by its slope, which tells where light comes from.
/// Tints are seen more coarsely, as the eye sees them.
fn filters(octave: usize) -> impl Iterator<Item = [Tap; 3]> {
    let tints = if octave > 0 { 2 } else { 0 };
    let kinds = [
        (CURVATURE, 0, 4),
        (SLOPE, 0, 2),
        (CURVATURE, 1, tints),
        (CURVATURE, 2, tints),
    ];
    kinds
        .into_iter()
        .flat_map(|(factors, channel, orientations)| {
            ORIENTATIONS[..orientations].iter().map(move |step| {
                [0, 1, 2].map(|tap| {
                    (
                        step.map(|step| step * (tap as isize - 1)),
                        channel,
                        factors[tap],
                    )
                })
            })
        })
}

/// The standard deviation.
fn spread(values: &[f32], weights: &[f32]) -> f32 {
    let weighted = || values.iter().zip(weights);
    let mean: f32 = weighted().map(|(value, weight)| value * weight).sum();
    weighted()
        .map(|(value, weight)| (value - mean).powi(2) * weight)
        .sum::<f32>()
        .sqrt()
}

impl Feature {
    fn values(&self, octaves: &[Vec<[f32; 3]>]) -> Vec<f32> {
        let numbers = octaves[self.octave].as_flattened();
        let at = |&site: &u32| {
            self.taps
                .iter()
                .map(|(offset, factor)| factor * numbers[(site as isize + offset) as usize])
                .sum::<f32>()
        };
        self.sites.iter().map(at).collect()
    }

    fn residuals(&self, histogram: &Histogram) -> [f32; RANGES] {
        let summary = histogram.summary();
        std::array::from_fn(|range| self.gain * (summary[range] - self.wanted[range]))
    }
}

impl Weights {
    fn height(&self) -> usize {
        self.cells.len() / self.width
    }

    /// The index and the weight of the cell at an offset from another. Outside there is no weight.
    fn near(&self, [x, y]: [usize; 2], [right, up]: [isize; 2]) -> (usize, f32) {
        let (x, y) = (x.wrapping_add_signed(right), y.wrapping_add_signed(up));
        if x < self.width && y < self.height() {
            (y * self.width + x, self.cells[y * self.width + x])
        } else {
            (0, 0.0)
        }
    }

    fn positions(&self, step: usize) -> impl Iterator<Item = [usize; 2]> {
        let columns = (0..self.width).step_by(step);
        (0..self.height())
            .step_by(step)
            .flat_map(move |y| columns.clone().map(move |x| [x, y]))
    }

    /// A site counts as much as the least of its taps, so hidden colours never show.
    fn feature(&self, octave: usize, taps: [Tap; 3]) -> Feature {
        let site = |position @ [x, y]: [usize; 2]| {
            let weights = taps.map(|(offset, ..)| self.near(position, offset).1);
            let weight = weights.into_iter().fold(f32::MAX, f32::min);
            (weight > 0.0).then_some((3 * (y * self.width + x) as u32, weight))
        };
        let step = 1 + usize::from(self.cells.len() > MANY_CELLS);
        let (sites, weights): (Vec<u32>, Vec<f32>) = self.positions(step).filter_map(site).unzip();
        let (total, count) = (weights.iter().sum::<f32>(), sites.len() as f32);
        Feature {
            octave,
            taps: taps.map(|([right, up], channel, factor)| {
                (
                    3 * (up * self.width as isize + right) + channel as isize,
                    factor,
                )
            }),
            sites,
            weights: weights.iter().map(|weight| weight / total).collect(),
            wanted: [0.0; RANGES],
            gain: (count / (count + FEW_SITES)).sqrt(),
        }
    }

    /// Becomes the next octave, by 1 2 1 each way, and gives the sources of its cells.
    fn halve(&mut self) -> Vec<[(u32, f32); 9]> {
        let coarse = |position| {
            let sources: [(usize, f32); 9] = std::array::from_fn(|tap| {
                let offset @ [right, up] = [tap as isize % 3 - 1, tap as isize / 3 - 1];
                let (index, weight) = self.near(position, offset);
                (
                    index,
                    weight * ((2 - right.abs()) * (2 - up.abs())) as f32 / 16.0,
                )
            });
            let total: f32 = sources.iter().map(|source| source.1).sum();
            let portion = |(index, weight): (usize, f32)| {
                (index as u32, weight / total.max(f32::MIN_POSITIVE))
            };
            (sources.map(portion), total)
        };
        let (halving, cells) = self.positions(2).map(coarse).unzip();
        *self = Weights {
            width: self.width.div_ceil(2),
            cells,
        };
        halving
    }
}
