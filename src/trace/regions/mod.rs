//! Cuts a picture into regions that edges part.
//!
//! Each blended pixel takes the colour of a `pure` one nearby. Patches of one colour then merge
//! while that saves more numbers than it costs in error, as their `moments` tell.

mod moments;
mod pure;

use rustc_hash::FxHashMap;

pub use moments::Moments;

use super::colour::{Colour, unmix};
use super::grid::{Grid, Pixel, SIDES, Window};

/// The numbers that a region takes whatever its size, and those for each pixel of a border.
const REGION_NUMBERS: f64 = 8.0;
const BORDER_NUMBERS: f64 = 0.2;
/// A border is only shading if its squared step is below the first of these, plus the second times the
/// squared distance between the two regions' means. Smoothing it over spoils about so many pixels across.
const UNSEEN_STEP: f64 = 2e-4;
const SHADING_STEP: f64 = 0.3;
const STEP_WIDTH: f64 = 1.5;
/// The steepest step between pixels that is taken for a gradient on the word of one neighbour.
const GENTLE: f32 = 0.1;
/// What a blended pixel counts for, beside a pure one.
const BLEND_WEIGHT: f32 = 0.3;
/// Pixels this close to the first of a patch belong to it.
const SAME: f32 = 0.012;

pub struct Regions {
    pub labels: Grid<u32>,
    /// Each pixel's colour without its neighbours' share, and how far that can be trusted.
    pub pure: Grid<(Colour, f32)>,
    pub moments: Vec<Moments>,
}

/// Where two regions meet.
#[derive(Clone, Copy)]
pub struct Border {
    pub between: (u32, u32),
    pub length: f64,
    /// The sum of the squared steps in colour across it.
    contrast: f64,
}

impl Regions {
    /// Steps below `edge` are shading or noise. The price rises if more than `most` regions would remain.
    pub fn find(colours: &Grid<Colour>, edge: f32, price: &mut f64, most: usize) -> Regions {
        let sources = pure::sources(colours, edge);
        let weight = |pixel| {
            if sources[pixel] == pixel {
                1.0
            } else {
                BLEND_WEIGHT
            }
        };
        let pure = Grid::from_fn(colours.window, |pixel| {
            (colours[sources[pixel]], weight(pixel))
        });
        drop(sources);
        let mut regions = Regions::patches(pure, SAME.max(0.3 * edge));
        loop {
            regions.merge(*price, false);
            regions.merge(*price, true);
            regions.dissolve_blends(colours, *price);
            regions.merge(*price, true);
            if regions.moments.len() <= most {
                return regions;
            }
            *price *= (regions.moments.len() as f64 / most as f64).clamp(1.5, 8.0);
        }
    }

    /// Floods from each pixel that is in no patch yet, over those within `tolerance` of it.
    fn patches(pure: Grid<(Colour, f32)>, tolerance: f32) -> Regions {
        let (mut labels, mut count, mut open) = (Grid::filled(pure.window, u32::MAX), 0, vec![]);
        for seed in pure.window.pixels() {
            if labels[seed] != u32::MAX {
                continue;
            }
            labels[seed] = count;
            open.push(seed);
            while let Some((x, y)) = open.pop() {
                for next in SIDES.map(|(dx, dy)| (x + dx, y + dy)) {
                    if labels.get(next) == Some(u32::MAX)
                        && (pure[next].0 - pure[seed].0).norm_squared() <= tolerance * tolerance
                    {
                        labels[next] = count;
                        open.push(next);
                    }
                }
            }
            count += 1;
        }
        let mut regions = Regions {
            labels,
            pure,
            moments: vec![],
        };
        regions.relabel(count as usize, |label| label);
        regions
    }

    /// Maps labels below `count` to others, numbers those from zero, and sums their moments anew.
    pub fn relabel(&mut self, count: usize, mut new: impl FnMut(u32) -> u32) {
        let mut numbers = vec![u32::MAX; count];
        self.moments.clear();
        for pixel in self.labels.window.pixels() {
            let number = &mut numbers[new(self.labels[pixel]) as usize];
            if *number == u32::MAX {
                *number = self.moments.len() as u32;
                self.moments.push(Moments::default());
            }
            self.labels[pixel] = *number;
            let (colour, weight) = self.pure[pixel];
            self.moments[*number as usize].include(pixel, colour, weight.into());
        }
    }

    /// Regions that only touch at a corner have a border too, so that a thin slanted line holds together.
    pub fn borders(&self) -> Vec<Border> {
        let mut borders = vec![];
        for (x, y) in self.labels.window.pixels() {
            for (next, length) in [
                ((x + 1, y), 0.5),
                ((x, y + 1), 0.5),
                ((x + 1, y + 1), 0.25),
                ((x - 1, y + 1), 0.25),
            ] {
                let own = self.labels[(x, y)];
                if let Some(other) = self.labels.get(next).filter(|&other| other != own) {
                    let step = self.step((x, y), next);
                    borders.push(Border {
                        between: (own, other),
                        length,
                        contrast: length * f64::from(step),
                    });
                }
            }
        }
        joined(borders, |label| label)
    }

    /// The squared step in colour between two neighbours, less what a gradient through both explains.
    fn step(&self, from: Pixel, to: Pixel) -> f32 {
        let at = |steps: i32| {
            self.pure
                .nearest((
                    from.0 + steps * (to.0 - from.0),
                    from.1 + steps * (to.1 - from.1),
                ))
                .0
        };
        let step = at(1) - at(0);
        let left = |slope: Colour| (step - slope).norm_squared();
        let (before, after) = (left(at(0) - at(-1)), left(at(2) - at(1)));
        // At the rim of a shape a gradient goes on to one side only. So does a blurred edge, but that is steeper.
        let is_gentle = step.norm_squared() < GENTLE * GENTLE;
        let least = if is_gentle {
            before.min(after)
        } else {
            before.max(after)
        };
        least.min(step.norm_squared())
    }

    /// Merges neighbours, the cheapest first. With `across_shading`, also those with no edge between them.
    fn merge(&mut self, price: f64, across_shading: bool) {
        let mut parents: Vec<u32> = (0..self.moments.len() as u32).collect();
        let mut borders = self.borders();
        let mut costs: Vec<f64> = self
            .moments
            .iter()
            .map(|moments| moments.cost(price))
            .collect();
        let mut bar: f64 = 1.0 / 256.0;
        loop {
            let ratio = |border: &Border| {
                let (a, b) = (border.between.0 as usize, border.between.1 as usize);
                let (first, second) = (self.moments[a], self.moments[b]);
                let mut loss = (first + second).cost(price) - costs[a] - costs[b];
                let apart = f64::from((first.mean() - second.mean()).norm_squared());
                if across_shading
                    && border.contrast / border.length < UNSEEN_STEP + SHADING_STEP * apart
                {
                    loss = loss.min(STEP_WIDTH * border.contrast);
                }
                loss / (price * (REGION_NUMBERS + BORDER_NUMBERS * border.length))
            };
            let mut cheap: Vec<(f64, (u32, u32))> = borders
                .iter()
                .map(|border| (ratio(border), border.between))
                .filter(|(ratio, _)| *ratio < bar)
                .collect();
            if bar >= 1.0 && cheap.is_empty() {
                break;
            }
            cheap.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            // A region that has grown by much in this round must be judged anew.
            let mut room: Vec<f64> = self
                .moments
                .iter()
                .map(|moments| 0.2 * moments.weight())
                .collect();
            for &(_, (a, b)) in &cheap {
                let (a, b) = (a as usize, b as usize);
                let (large, small) = if self.moments[a].weight() < self.moments[b].weight() {
                    (b, a)
                } else {
                    (a, b)
                };
                if room[large] > 0.0 && room[small] > 0.0 {
                    room[large] -= self.moments[small].weight();
                    (room[small], parents[small]) = (0.0, large as u32);
                    self.moments[large] = self.moments[large] + self.moments[small];
                    costs[large] = self.moments[large].cost(price);
                }
            }
            if cheap.len() * 10 <= borders.len() {
                bar = (2.0 * bar).min(1.0);
            }
            borders = joined(borders, |label| root(&mut parents, label));
        }
        self.relabel(parents.len(), |label| root(&mut parents, label));
    }

    /// Shares out each thin region that is only a blend of its neighbours, as at a junction or the tip of a wedge.
    fn dissolve_blends(&mut self, colours: &Grid<Colour>, price: f64) {
        let mut members: Vec<Vec<Pixel>> = vec![vec![]; self.moments.len()];
        let mut is_thick = vec![false; members.len()];
        for (x, y) in self.labels.window.pixels() {
            let label = self.labels[(x, y)];
            is_thick[label as usize] |= Window::of_pixel((x, y))
                .grown(1)
                .pixels()
                .all(|near| self.labels.nearest(near) == label);
            if !is_thick[label as usize] {
                members[label as usize].push((x, y));
            }
        }
        let mut thin: Vec<usize> = (0..members.len())
            .filter(|&label| !is_thick[label])
            .collect();
        thin.sort_by_key(|&label| members[label].len());
        for label in thin {
            let pixels = std::mem::take(&mut members[label]);
            let neighbours = self.neighbours(label as u32, &pixels);
            let own = self.moments[label].mean();
            let pairs = neighbours
                .iter()
                .enumerate()
                .flat_map(|(index, a)| neighbours[index..].iter().map(move |b| (a, b)));
            let miss = |(a, b): (&Neighbour, &Neighbour)| {
                (unmix(own, a.colour, b.colour).0 - own).norm()
                    + 0.01 / (a.contact.min(b.contact) as f32).sqrt()
            };
            let Some((most, least)) = pairs.min_by(|&a, &b| miss(a).total_cmp(&miss(b))) else {
                continue;
            };
            let blend = unmix(own, most.colour, least.colour).0;
            let left = neighbours
                .iter()
                .map(|third| (unmix(own, blend, third.colour).0 - own).norm_squared());
            let miss = if pixels.len() <= 6 {
                left.fold(f32::MAX, f32::min)
            } else {
                (blend - own).norm_squared()
            };
            let numbers = REGION_NUMBERS + 2.0 * BORDER_NUMBERS * pixels.len() as f64;
            if pixels.len() > 2 && f64::from(miss) * self.moments[label].weight() > price * numbers
            {
                continue;
            }
            for pixel in pixels {
                // The crest of a thin line goes to the line, even if it shows less than half of its colour.
                let needed = if self.pure[pixel].1 == 1.0 && most.contact > 2 * least.contact {
                    0.25
                } else {
                    0.5
                };
                let heir = if unmix(colours[pixel], most.colour, least.colour).1 > needed {
                    least
                } else {
                    most
                };
                (self.labels[pixel], self.pure[pixel]) =
                    (heir.label, (heir.colour, 0.1 * BLEND_WEIGHT));
                members[heir.label as usize].push(pixel);
            }
        }
        self.relabel(members.len(), |label| label);
    }

    /// The regions near some pixels, by falling contact.
    fn neighbours(&self, label: u32, pixels: &[Pixel]) -> Vec<Neighbour> {
        let mut sums: FxHashMap<u32, (usize, Colour)> = FxHashMap::default();
        for near in pixels
            .iter()
            .flat_map(|&pixel| Window::of_pixel(pixel).grown(2).pixels())
        {
            if let Some(other) = self.labels.get(near).filter(|&other| other != label) {
                let (contact, sum) = sums.entry(other).or_default();
                (*contact, *sum) = (*contact + 1, *sum + self.pure[near].0);
            }
        }
        let mut neighbours: Vec<Neighbour> = (sums.into_iter())
            .map(|(label, (contact, sum))| Neighbour {
                label,
                contact,
                colour: sum / contact as f32,
            })
            .collect();
        neighbours.sort_by_key(|neighbour| (std::cmp::Reverse(neighbour.contact), neighbour.label));
        neighbours.truncate(6);
        neighbours
    }
}

struct Neighbour {
    label: u32,
    contact: usize,
    colour: Colour,
}

fn root(parents: &mut [u32], mut label: u32) -> u32 {
    while parents[label as usize] != label {
        parents[label as usize] = parents[parents[label as usize] as usize];
        label = parents[label as usize];
    }
    label
}

/// One border for each pair of regions, after their labels have changed.
fn joined(mut borders: Vec<Border>, mut new: impl FnMut(u32) -> u32) -> Vec<Border> {
    borders.retain_mut(|border| {
        let (a, b) = (new(border.between.0), new(border.between.1));
        border.between = (a.min(b), a.max(b));
        a != b
    });
    borders.sort_unstable_by_key(|border| border.between);
    borders.dedup_by(|next, kept| {
        let is_same = next.between == kept.between;
        if is_same {
            (kept.length, kept.contrast) =
                (kept.length + next.length, kept.contrast + next.contrast);
        }
        is_same
    });
    borders
}
