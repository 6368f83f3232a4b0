//! The changes that take a search from one basin to another. Each wire is redrawn as its role suggests.

use std::collections::BTreeMap;

use fastrand::Rng;
use strum::{EnumCount, VariantArray};

use super::descent::Gait;
use super::model::Gains;
use super::objective::Level;
use super::parameters::{Parameter, within};
use super::problem::Problem;
use crate::engine::RunError;
use crate::source::Role;

/// How many candidates a scan draws, of which the descent starts from the best.
const SCANNED: usize = 24;
/// A doubtful wire is tried if the model expects this fraction of its price from it.
const PROMISING: f64 = 0.25;

#[derive(Clone, Copy, PartialEq, EnumCount, VariantArray)]
pub enum Hop {
    /// Redraws a few declarations near their starts, with every wire that has lost its effect.
    Few,
    /// Redraws every knob.
    All,
    /// Exchanges two declarations, which may each have found the other's place.
    Swap,
    /// Puts many wires back as typed, and descends sparsely.
    Retreat,
    /// Takes a few neighbours in the text from the draft or from the best so far, which revives a faded shape.
    Revive,
    /// Scans the phases, frequencies and counts of a pattern.
    Pattern,
    /// Scans the places of one shape.
    Relocate,
    /// Moves a few neighbours in the text, one at a time, to wherever a scan finds them best.
    Climb,
    /// Changes a sign.
    Flip,
    /// Lets promising wires leave their usual ranges.
    Venture,
    /// Brings a wire back into its usual range.
    Restore,
}

/// Where a hop's descent begins.
pub struct Landing {
    pub values: Vec<f32>,
    pub gait: Gait,
    /// The wires that may leave their usual ranges.
    pub released: Vec<usize>,
    /// How many of the coarsest levels it leaves out, since a fine pattern blurs away on them.
    pub skipped: usize,
}

/// What the quadratic model says of a basin.
pub struct Survey {
    /// The parameters that have lost their effect, such as those of a shape that has left the frame.
    idle: Vec<usize>,
    /// The wires that may gain their price by leaving their usual ranges, the likeliest first.
    pub promising: Vec<usize>,
}

impl Survey {
    pub fn new(problem: &Problem, level: &Level, values: &[f32]) -> Result<Survey, RunError> {
        let all: Vec<&Parameter> = problem.parameters.iter().collect();
        let mut normal = problem.normal(level, values, &all)?;
        let is_idle = |&place: &usize| {
            normal.curvature[(place, place)] == 0.0
                && !all[place].is_doubtful()
                && !all[place].is_whole()
        };
        let idle = (0..all.len()).filter(is_idle).collect();
        let is_confined = |&place: &usize| {
            let Parameter {
                usual, wire, price, ..
            } = all[place];
            *price > 0.0 && [usual.start(), usual.end()].contains(&&values[*wire])
        };
        let (confined, loose): (Vec<usize>, Vec<usize>) = (0..all.len()).partition(is_confined);
        let ridge = 0.01 * normal.loss.max(1e-12);
        let diagonal = normal
            .curvature
            .diagonal()
            .map(|entry| entry * (1.0 + 1e-5) + ridge);
        normal.curvature.set_diagonal(&diagonal);
        let mut gains = Gains::new(&normal.curvature, &normal.gradient);
        for place in loose.into_iter().filter(|_| !confined.is_empty()) {
            gains.take(place);
        }
        let promise = |place: usize| gains.of(place) / problem.worth(all[place], normal.loss);
        let mut promising: Vec<usize> = confined
            .into_iter()
            .filter(|&place| promise(place) > PROMISING)
            .collect();
        promising.sort_by(|&a, &b| promise(b).total_cmp(&promise(a)));
        let promising = promising.into_iter().map(|place| all[place].wire).collect();
        Ok(Survey { idle, promising })
    }
}

pub struct Hops<'a> {
    problem: &'a Problem<'a>,
    /// The knobs of each declaration, which tend to describe one thing.
    groups: Vec<Vec<&'a Parameter>>,
    /// The phases, frequencies and counts.
    periodic: Vec<&'a Parameter>,
    /// For each kind of hop, how often it was tried and how often that gained.
    record: [[u32; 2]; Hop::COUNT],
}

impl<'a> Hops<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let (mut groups, all) = (BTreeMap::<usize, Vec<_>>::new(), &problem.parameters);
        for knob in all
            .iter()
            .filter(|parameter| !parameter.is_doubtful() || parameter.looks_edited())
        {
            groups.entry(knob.group).or_default().push(knob);
        }
        let is_periodic = |parameter: &&Parameter| {
            matches!(parameter.role, Role::Angle | Role::Frequency | Role::Count)
                && parameter.is_cheap()
        };
        Hops {
            problem,
            groups: groups.into_values().collect(),
            periodic: all.iter().filter(is_periodic).collect(),
            record: Default::default(),
        }
    }

    pub fn note(&mut self, hop: Hop, has_gained: bool) {
        let [tried, gained] = &mut self.record[hop as usize];
        (*tried, *gained) = (*tried + 1, *gained + u32::from(has_gained));
    }

    /// Draws a kind of hop that applies. Those that have gained in this fit come up more often.
    pub fn choose(&self, from: &[f32], survey: &Survey, random: &mut Rng) -> Hop {
        let parameters = &self.problem.parameters;
        // Marked wires are all in doubt, so wide changes pay more often.
        let boldness = if self.problem.is_mostly_right {
            1.0
        } else {
            4.0
        };
        let weight = |hop: Hop| {
            let (usual, applies) = match hop {
                Hop::Few => (3.0 * boldness, true),
                Hop::All => (boldness, true),
                Hop::Swap => (0.7 * boldness, self.groups.len() > 1),
                Hop::Retreat => (3.0, self.problem.is_mostly_right),
                Hop::Revive => (1.0, true),
                Hop::Pattern => (3.0, !self.periodic.is_empty()),
                Hop::Relocate => (
                    1.5,
                    parameters
                        .iter()
                        .any(|parameter| parameter.role == Role::Position),
                ),
                Hop::Climb => (2.0, true),
                Hop::Flip => (0.5, true),
                Hop::Venture => (3.0, !survey.promising.is_empty()),
                Hop::Restore => (
                    1.0,
                    parameters
                        .iter()
                        .any(|parameter| parameter.is_unusual(from)),
                ),
            };
            let [tried, gained] = self.record[hop as usize].map(f64::from);
            usual * f64::from(applies) * ((1.0 + 4.0 * gained) / (1.0 + tried / 4.0)).sqrt()
        };
        let mut drawn = random.f64() * Hop::VARIANTS.iter().map(|&hop| weight(hop)).sum::<f64>();
        let is_drawn = |&hop: &Hop| {
            drawn -= weight(hop);
            drawn < 0.0
        };
        Hop::VARIANTS
            .iter()
            .copied()
            .find(is_drawn)
            .unwrap_or(Hop::Few)
    }

    /// `from` is the present basin, which after a restart is not the `best`. `level` is where scans are judged.
    pub fn land(
        &self,
        hop: Hop,
        [from, best]: [&[f32]; 2],
        survey: &Survey,
        level: &Level,
        random: &mut Rng,
    ) -> Result<Landing, RunError> {
        let Problem {
            parameters,
            start,
            is_mostly_right,
            ..
        } = self.problem;
        let mut landing = Landing {
            values: from.to_vec(),
            gait: if *is_mostly_right && random.u32(..3) == 0 {
                Gait::Sparse
            } else {
                Gait::Dense
            },
            released: vec![],
            skipped: random.usize(..3),
        };
        let (values, spread) = (&mut landing.values, 0.15 + 0.55 * random.f32());
        let few: Vec<&Parameter> = (0..random.usize(1..=3))
            .flat_map(|_| self.group(random))
            .copied()
            .collect();
        let idle = survey.idle.iter().map(|&place| &parameters[place]);
        match hop {
            Hop::Few => redraw(values, few.into_iter().chain(idle), spread, random),
            Hop::All => {
                values.clone_from(start);
                redraw(
                    values,
                    self.groups.iter().flatten().copied(),
                    spread,
                    random,
                );
                landing
                    .released
                    .extend(self.cheap().filter(|_| spread > 0.4));
            }
            Hop::Swap => self.swap(values, random),
            Hop::Retreat => {
                let fraction = 1.3 * random.f32();
                for parameter in parameters.iter().filter(|_| random.f32() < fraction) {
                    values[parameter.wire] = parameter.start;
                }
                redraw(values, few.into_iter().take(2), 0.2, random);
                landing
                    .released
                    .extend(self.cheap().filter(|_| spread > 0.3));
                (landing.gait, landing.skipped) = (Gait::Sparse, random.usize(..4));
            }
            Hop::Revive => {
                // The wires that describe a shape stand together in the text.
                let donor = if best != from && random.bool() {
                    best
                } else {
                    start
                };
                let first = random.usize(..parameters.len());
                for parameter in parameters[first..]
                    .iter()
                    .take(random.usize(2..16))
                    .chain(idle)
                {
                    values[parameter.wire] = donor[parameter.wire];
                }
                landing.skipped = random.usize(..4);
            }
            Hop::Pattern => {
                // In the wrong basin a pattern's colours fade into each other, so start from the draft's.
                for parameter in parameters.iter().filter(|parameter| {
                    spread > 0.5
                        || spread > 0.3 && matches!(parameter.role, Role::Colour | Role::Gain)
                }) {
                    values[parameter.wire] = parameter.start;
                }
                let first = random
                    .usize(..self.periodic.len())
                    .saturating_sub(random.usize(..3));
                let chosen =
                    &self.periodic[first..self.periodic.len().min(first + random.usize(1..=4))];
                self.scan(values, level, random, |values, random| {
                    chosen
                        .iter()
                        .for_each(|parameter| repattern(values, parameter, random));
                })?;
                landing.skipped = random.usize(1..4);
            }
            Hop::Relocate => {
                let is_position = |parameter: &&Parameter| parameter.role == Role::Position;
                let lost: Vec<_> = idle.clone().filter(is_position).collect();
                let any: Vec<_> = parameters.iter().filter(is_position).collect();
                let group = random.choice(if lost.is_empty() || spread > 0.5 {
                    any
                } else {
                    lost
                });
                let group = group.map(|parameter| parameter.group);
                idle.for_each(|parameter| values[parameter.wire] = parameter.start);
                self.scan(values, level, random, |values, random| {
                    let moved = parameters
                        .iter()
                        .filter(|parameter| Some(parameter.group) == group);
                    redraw(
                        values,
                        moved.filter(|parameter| !parameter.is_doubtful()),
                        4.0 * spread,
                        random,
                    );
                })?;
            }
            Hop::Climb => {
                let is_shape =
                    |parameter: &&Parameter| parameter.role != Role::Colour && parameter.is_cheap();
                let first = match random.choice(&survey.idle).filter(|_| spread > 0.4) {
                    Some(&place) => place.saturating_sub(random.usize(..6)),
                    None => random.usize(..parameters.len()),
                };
                let run: Vec<_> = parameters[first..]
                    .iter()
                    .filter(is_shape)
                    .take(random.usize(2..9))
                    .collect();
                let faded = parameters[first..]
                    .iter()
                    .take(16)
                    .filter(|parameter| parameter.role == Role::Colour);
                for parameter in faded.filter(|_| spread < 0.4) {
                    values[parameter.wire] = parameter.start;
                }
                redraw(values, run.iter().copied(), spread, random);
                for parameter in run.iter().cycle().take(2 * run.len()) {
                    let kept = values.clone();
                    self.scan(values, level, random, |values, random| {
                        values[parameter.wire] = parameter.near_start(1.4 * random.f32() - 0.7);
                    })?;
                    if self.problem.cost(level, &kept)? < self.problem.cost(level, values)? {
                        *values = kept;
                    }
                }
                landing.skipped = random.usize(2..4);
            }
            Hop::Flip => {
                let is_signed = |parameter: &&Parameter| {
                    parameter.role != Role::Colour && !parameter.is_doubtful()
                };
                let signed: Vec<_> = parameters.iter().filter(is_signed).collect();
                self.scan(values, level, random, |values, random| {
                    if let Some(parameter) = random.choice(&signed) {
                        values[parameter.wire] = parameter.clamp(-parameter.start);
                    }
                })?;
            }
            Hop::Venture => {
                let first = random
                    .usize(..survey.promising.len())
                    .min(random.usize(..4));
                let count = [1, 1, 2, 4, usize::MAX][random.usize(..5)];
                landing
                    .released
                    .extend(survey.promising[first..].iter().take(count));
                (landing.gait, landing.skipped) = (Gait::Dense, 3);
            }
            Hop::Restore => {
                let unusual: Vec<_> = parameters
                    .iter()
                    .filter(|parameter| parameter.is_unusual(from))
                    .collect();
                if let Some(parameter) = random.choice(unusual) {
                    values[parameter.wire] = within(&parameter.usual, from[parameter.wire]);
                }
                (landing.gait, landing.skipped) = (Gait::Dense, random.usize(1..4));
            }
        }
        Ok(landing)
    }

    /// The wires that may leave their usual ranges in a descent that is bold.
    pub fn cheap(&self) -> impl Iterator<Item = usize> {
        let all = self.problem.parameters.iter();
        all.filter(|parameter| parameter.price > 0.0 && parameter.is_cheap())
            .map(|parameter| parameter.wire)
    }

    fn group(&self, random: &mut Rng) -> &[&'a Parameter] {
        random.choice(&self.groups).map_or(&[], Vec::as_slice)
    }

    /// Sets `values` to the best of a few candidates that `change` makes of them.
    fn scan(
        &self,
        values: &mut Vec<f32>,
        level: &Level,
        random: &mut Rng,
        change: impl Fn(&mut [f32], &mut Rng),
    ) -> Result<(), RunError> {
        let (from, mut least) = (values.clone(), f64::INFINITY);
        for _ in 0..random.usize(1..=SCANNED) {
            let mut candidate = from.clone();
            change(&mut candidate, random);
            let cost = self.problem.cost(level, &candidate)?;
            if cost < least && candidate != from {
                (*values, least) = (candidate, cost);
            }
        }
        Ok(())
    }

    fn swap(&self, values: &mut [f32], random: &mut Rng) {
        let first = self.group(random);
        let roles =
            |group: &[&Parameter]| Vec::from_iter(group.iter().map(|parameter| parameter.role));
        let alike = (self.groups.iter())
            .filter(|other| roles(other) == roles(first) && other[0].wire != first[0].wire);
        for (a, b) in first.iter().zip(
            random
                .choice(alike.collect::<Vec<_>>())
                .into_iter()
                .flatten(),
        ) {
            (values[a.wire], values[b.wire]) = (
                within(&a.usual, values[b.wire]),
                within(&b.usual, values[a.wire]),
            );
        }
    }
}

/// Draws each parameter anew, within `spread` times its reach of its start.
fn redraw<'p>(
    values: &mut [f32],
    parameters: impl Iterator<Item = &'p Parameter>,
    spread: f32,
    random: &mut Rng,
) {
    for parameter in parameters {
        let drawn = parameter.near_start(spread * (2.0 * random.f32() - 1.0));
        values[parameter.wire] = if parameter.looks_edited() {
            drawn
        } else {
            within(&parameter.usual, drawn)
        };
    }
}

/// Draws any phase, another count, or a frequency that may be half or twice the draft's, or reversed.
fn repattern(values: &mut [f32], parameter: &Parameter, random: &mut Rng) {
    let (value, offset) = (&mut values[parameter.wire], 2.0 * random.f32() - 1.0);
    let [low, high] = [*parameter.range.start(), *parameter.range.end()];
    *value = parameter.clamp(match (parameter.role, random.u32(..10)) {
        (Role::Angle, _) => parameter.start + offset * parameter.period.unwrap_or(1.0) / 2.0,
        (Role::Count, 0..5) if high - low < 100.0 => low - 0.5 + random.f32() * (high - low + 1.0),
        (Role::Count, 0..8) => *value + offset.signum(),
        (_, 0) => -parameter.start * (0.2 * offset).exp(),
        (_, 1) => parameter.start * offset.signum().exp2(),
        (_, 2..5) => *value,
        (_, 5..8) => parameter.start * (0.25 * offset).exp(),
        _ => parameter.start * (0.7 * offset).exp(),
    });
}
