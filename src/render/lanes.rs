//! Loops over many floats, compiled for each width of vector. Every width gives the same bits.

use crate::engine::{Column, TILE};

const LANES: usize = 16;
type Vector = [f32; LANES];

/// Compiles functions for AVX-512 and AVX2 as well, and picks among them at run time.
macro_rules! vectorised {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw", "x86_64+avx2"))]
        $function
    )*};
}
pub(crate) use vectorised;

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, rest_of_a), (b, rest_of_b)) = (a.as_chunks(), b.as_chunks());
    let rest = rest_of_a.iter().zip(rest_of_b).map(|(a, b)| a * b);
    total(&dots([a], [b])[0][0]) + rest.sum::<f32>()
}

/// Calls `add` with each row's place, that of each row up to it, and their product. The rows have
/// one length, which is a multiple of [`TILE`].
pub fn gram(rows: &[&[f32]], mut add: impl FnMut(usize, usize, f32)) {
    let row = |place: usize| rows[place.min(rows.len() - 1)].as_chunks().0;
    // Three rows by two fill the registers of AVX2, and keep the multipliers busy.
    for first in (0..rows.len()).step_by(3) {
        let end = rows.len().min(first + 3);
        for other in (0..end).step_by(2) {
            let products = dots(
                [row(first), row(first + 1), row(first + 2)],
                [row(other), row(other + 1)],
            );
            for (i, products) in (first..end).zip(&products) {
                (other..=i)
                    .zip(products)
                    .for_each(|(j, product)| add(i, j, total(product)));
            }
        }
    }
}

vectorised! {
    /// Each of some rows times each of some others, lane by lane.
    /// Written with indices, the sums stay in registers.
    fn dots<const M: usize, const N: usize>(a: [&[Vector]; M], b: [&[Vector]; N]) -> [[Vector; N]; M] {
        let mut sums = [[[0.0; LANES]; N]; M];
        for at in 0..a[0].len() {
            for i in 0..M {
                for j in 0..N {
                    sums[i][j] = plus_product(sums[i][j], a[i][at], b[j][at]);
                }
            }
        }
        sums
    }

    pub fn is_zero(values: &[f32]) -> bool {
        for values in values.chunks(4 * TILE) {
            if any_bits(values) {
                return false;
            }
        }
        true
    }

    pub fn are_finite(columns: &[Column]) -> bool {
        let mut largest = 0;
        for value in bytemuck::cast_slice::<Column, f32>(columns) {
            largest = largest.max(value.abs().to_bits());
        }
        f32::from_bits(largest).is_finite()
    }

    /// One bit for each lane that is not zero.
    pub fn nonzero_lanes(column: &Column) -> u64 {
        if any_bits(&column.0) { mask(|lane| column.0[lane] != 0.0) } else { 0 }
    }
}

#[inline(always)]
pub fn any_bits(values: &[f32]) -> bool {
    let mut any = 0;
    for value in values {
        any |= value.to_bits();
    }
    any << 1 != 0
}

/// One bit for each lane of a tile for which something holds.
#[inline(always)]
pub fn mask(holds: impl Fn(usize) -> bool) -> u64 {
    let mut bytes = [0; TILE];
    for (lane, byte) in bytes.iter_mut().enumerate() {
        *byte = u8::from(holds(lane));
    }
    // The product gathers the lowest bit of each of eight bytes in its highest byte.
    let gathered =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let eights = bytes.as_chunks().0.iter().enumerate();
    eights.fold(0, |bits, (at, eight)| bits | gathered(eight) << (8 * at))
}

/// The lanes of a mask, in order.
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

#[inline(always)]
fn plus_product(mut sum: Vector, a: Vector, b: Vector) -> Vector {
    for lane in 0..LANES {
        sum[lane] += a[lane] * b[lane];
    }
    sum
}

#[inline(always)]
fn total(lanes: &Vector) -> f32 {
    let quarters: [f32; 4] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]));
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gram_matrix_has_each_product_of_its_lower_half_once() {
        let random = &mut fastrand::Rng::with_seed(1);
        for count in 0..9 {
            let rows: Vec<Vec<f32>> = (0..count)
                .map(|_| (0..2 * TILE).map(|_| f32::from(random.i8(..))).collect())
                .collect();
            let mut found = vec![];
            gram(
                &rows.iter().map(Vec::as_slice).collect::<Vec<_>>(),
                |i, j, product| found.push((i, j, product as i32)),
            );
            found.sort_unstable();
            let product = |i: usize, j: usize| {
                rows[i]
                    .iter()
                    .zip(&rows[j])
                    .map(|(a, b)| (a * b) as i32)
                    .sum()
            };
            let expected: Vec<_> = (0..count)
                .flat_map(|i| (0..=i).map(move |j| (i, j, product(i, j))))
                .collect();
            assert_eq!(found, expected);
        }
    }
}
