//! A weighted distribution of numbers, summed up as the means of its quantile ranges.
//!
//! The squared distance between two such summaries is about their squared Wasserstein distance.
//! A histogram stands in for sorting.

use std::f32::consts::PI;

pub const RANGES: usize = 16;
const BINS: usize = 256;

pub struct Histogram {
    least: f32,
    bins_per_unit: f32,
    /// The weight in each bin, and the weighted sum of its values above the least.
    bins: [[f32; 2]; BINS],
}

impl Histogram {
    /// The weights add up to 1.
    pub fn new(values: &[f32], weights: &[f32]) -> Histogram {
        let (least, greatest) = values
            .iter()
            .fold((f32::MAX, f32::MIN), |(least, greatest), &value| {
                (least.min(value), greatest.max(value))
            });
        let mut histogram = Histogram {
            least,
            bins_per_unit: (BINS - 1) as f32 / (greatest - least).max(1e-12),
            bins: [[0.0; 2]; BINS],
        };
        for (&value, weight) in values.iter().zip(weights) {
            let bin = &mut histogram.bins[histogram.bin(value)];
            *bin = [bin[0] + weight, bin[1] + weight * (value - least)];
        }
        histogram
    }

    /// The mean of each range, times the root of the weight in it.
    pub fn summary(&self) -> [f32; RANGES] {
        let mut summary = [0.0; RANGES];
        self.for_each_part(|bin, range, factor| {
            let [weight, sum] = self.bins[bin];
            summary[range] += factor * (self.least + sum / weight);
        });
        summary
    }

    /// From the adjoints of the summary, that of a value whose weight is 1.
    pub fn adjoint(&self, of_summary: &[f32]) -> impl Fn(f32) -> f32 {
        let mut of_bins = [0.0; BINS];
        self.for_each_part(|bin, range, factor| {
            of_bins[bin] += of_summary[range] * factor / self.bins[bin][0];
        });
        move |value| of_bins[self.bin(value)]
    }

    fn bin(&self, value: f32) -> usize {
        usize::from(((value - self.least) * self.bins_per_unit) as u8)
    }

    /// Gives each bin with each range that it reaches into, and what its mean counts for there.
    fn for_each_part(&self, mut visit: impl FnMut(usize, usize, f32)) {
        // Ranges narrow towards the tails, where thin veins and specks are.
        let bounds: [f32; RANGES + 1] =
            std::array::from_fn(|range| 0.5 - 0.5 * (PI * range as f32 / RANGES as f32).cos());
        let total: f32 = self.bins.iter().map(|bin| bin[0]).sum();
        let (mut reached, mut range) = (0.0, 0);
        for (bin, [weight, _]) in self.bins.iter().enumerate() {
            let end = reached + weight / total;
            while reached < end && range < RANGES {
                let next = end.min(bounds[range + 1]);
                let root = (bounds[range + 1] - bounds[range]).sqrt();
                visit(bin, range, (next - reached) / root);
                range += usize::from(next < end);
                reached = next;
            }
        }
    }
}
