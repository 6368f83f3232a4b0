//! Scaling by area.

use rayon::prelude::*;

use super::{Picture, Size};

impl Picture {
    /// Each new pixel is the mean of the area it covers. Colours count by their alpha, so the
    /// hidden colour of a transparent pixel never shows.
    pub fn resized(&self, size: Size) -> Self {
        if size == self.size {
            return self.clone();
        }
        let whole = self.size.area() as f64;
        let mut pixels = vec![[0.0; 4]; size.area()];
        let rows = pixels.par_chunks_mut(size.width as usize);
        rows.enumerate().for_each(|(y, row)| {
            let columns = self.column_sums(overlaps(y, size.height, self.size.height));
            for (x, pixel) in row.iter_mut().enumerate() {
                let mut sum = [0.0; 4];
                for (column, weight) in overlaps(x, size.width, self.size.width) {
                    add(&mut sum, columns[column], weight);
                }
                let [red, green, blue, alpha] = sum;
                if alpha > 0.0 {
                    let mean = [red / alpha, green / alpha, blue / alpha, alpha / whole];
                    *pixel = mean.map(|value| value as f32);
                }
            }
        });
        Self {
            mask: self.mask.as_ref().map(|mask| mask.resized(size).into()),
            ..Self::new(size, pixels)
        }
    }

    /// The premultiplied sum of some rows, each by its weight.
    fn column_sums(&self, rows: impl Iterator<Item = (usize, f64)>) -> Vec<[f64; 4]> {
        let mut sums = vec![[0.0; 4]; self.size.width as usize];
        for (y, weight) in rows {
            for (sum, pixel) in sums.iter_mut().zip(self.row(y)) {
                let [red, green, blue, alpha] = pixel.map(f64::from);
                add(sum, [red, green, blue, 1.0], alpha * weight);
            }
        }
        sums
    }
}

/// The old cells under new cell `index`, with the length of each overlap. Lengths are whole
/// numbers that add up to `old_count`, so an opaque picture stays exactly opaque.
fn overlaps(index: usize, new_count: u32, old_count: u32) -> impl Iterator<Item = (usize, f64)> {
    let (new_length, old_length) = (u64::from(old_count), u64::from(new_count));
    let start = index as u64 * new_length;
    let end = start + new_length;
    (start / old_length..end.div_ceil(old_length)).map(move |old| {
        let overlap = end.min((old + 1) * old_length) - start.max(old * old_length);
        (old as usize, overlap as f64)
    })
}

fn add(sum: &mut [f64; 4], value: [f64; 4], weight: f64) {
    for (sum, value) in sum.iter_mut().zip(value) {
        *sum += value * weight;
    }
}
