//! The sliced Wasserstein distance between two distributions of colour: each is projected on some
//! directions, and there the quantiles are compared.

use nalgebra::Matrix3;

use super::Comparison;
use super::plane::{Colour, Place, Plane, Planes};
use super::quantiles::{Histogram, RANGES};

/// The axes, and the diagonals between each two, which tie them into a joint distribution.
const DIRECTIONS: [[f32; 3]; 9] = [
    [1.0, 0.0, 0.0],
    [0.0, 1.0, 0.0],
    [0.0, 0.0, 1.0],
    [1.0, 1.0, 0.0],
    [1.0, -1.0, 0.0],
    [1.0, 0.0, 1.0],
    [1.0, 0.0, -1.0],
    [0.0, 1.0, 1.0],
    [0.0, 1.0, -1.0],
];
const MOST_SITES: usize = 64 * 64;

/// Some of the cells of a plane that have weight, in no pattern that a picture could share.
pub struct Sites {
    pub places: Vec<Place>,
    /// They add up to 1.
    pub weights: Vec<f32>,
}

pub struct Sliced {
    sites: Sites,
    slices: Vec<(Colour, [f32; RANGES])>,
}

impl Sites {
    pub fn new(weights: &Plane) -> Sites {
        let mut places: Vec<_> = (weights.places())
            .filter(|&place| weights[place] > 0.0)
            .collect();
        if places.len() > MOST_SITES {
            let mut random = fastrand::Rng::with_seed(0);
            let run = |site: usize| site * places.len() / MOST_SITES;
            let pick = |site| places[random.usize(run(site)..run(site + 1))];
            places = (0..MOST_SITES).map(pick).collect();
        }
        let total: f32 = places.iter().map(|&place| weights[place]).sum();
        Sites {
            weights: places.iter().map(|&place| weights[place] / total).collect(),
            places,
        }
    }

    pub fn colours(&self, picture: &Planes) -> Vec<Colour> {
        self.places.iter().map(|&place| picture.at(place)).collect()
    }
}

impl Sliced {
    /// Compares the colours at a picture's `sites` with those `wanted`, which have `weights`.
    /// Distances are those in the space into which `space` maps colours.
    pub fn new(sites: Sites, wanted: &[Colour], weights: &[f32], space: Matrix3<f32>) -> Sliced {
        let slice = |direction: [f32; 3]| {
            // The squares of a colour's projections then add up to that of its length.
            let direction = space.tr_mul(&Colour::from(direction).normalize()) / 3f32.sqrt();
            let histogram = Histogram::new(&projected(wanted, direction), weights);
            (direction, histogram.summary())
        };
        let slices = DIRECTIONS.map(slice).into();
        Sliced { sites, slices }
    }

    /// For each slice: its direction, the colours along it, their histogram and the residuals.
    fn compare(
        &self,
        picture: &Planes,
    ) -> impl Iterator<Item = (Colour, Vec<f32>, Histogram, [f32; RANGES])> {
        let colours = self.sites.colours(picture);
        self.slices.iter().map(move |&(direction, wanted)| {
            let values = projected(&colours, direction);
            let histogram = Histogram::new(&values, &self.sites.weights);
            let summary = histogram.summary();
            let residuals = std::array::from_fn(|range| summary[range] - wanted[range]);
            (direction, values, histogram, residuals)
        })
    }
}

impl Comparison for Sliced {
    fn residuals(&self, picture: &Planes) -> Vec<f32> {
        self.compare(picture).flat_map(|slice| slice.3).collect()
    }

    fn cotangent(&self, picture: &Planes) -> Planes {
        let (mut cotangent, Sites { places, weights }) = (picture.zeroed_like(), &self.sites);
        for (direction, values, histogram, residuals) in self.compare(picture) {
            let of_value = histogram.adjoint(&residuals);
            for ((&place, weight), value) in places.iter().zip(weights).zip(values) {
                cotangent.add(place, 2.0 * weight * of_value(value) * direction);
            }
        }
        cotangent
    }
}

fn projected(colours: &[Colour], direction: Colour) -> Vec<f32> {
    let [x, y, z] = direction.into();
    let project = |colour: &Colour| {
        let [red, green, blue] = (*colour).into();
        x * red + y * green + z * blue
    };
    colours.iter().map(project).collect()
}
