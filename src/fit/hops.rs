//! The changes that take a search from one basin to another.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::parameters::{Parameter, Parameters};

pub struct Hops<'a> {
    parameters: &'a Parameters,
    /// The wires of each declaration, which tend to describe one thing.
    groups: Vec<Vec<&'a Parameter>>,
    /// Every wire as it was typed.
    pub start: Vec<f32>,
}

impl<'a> Hops<'a> {
    pub fn new(parameters: &'a Parameters, start: Vec<f32>) -> Self {
        let mut groups = BTreeMap::<usize, Vec<&Parameter>>::new();
        parameters
            .iter()
            .for_each(|parameter| groups.entry(parameter.group).or_default().push(parameter));
        Hops {
            parameters,
            groups: groups.into_values().collect(),
            start,
        }
    }

    /// `idle` lists the parameters that have no effect at `from`.
    pub fn change(&self, from: &[f32], idle: &[usize], random: &mut Rng) -> Vec<f32> {
        let mut values = from.to_vec();
        let spread = 0.15 + 0.55 * random.f32();
        let redrawn: Vec<&Parameter> = match random.u32(..100) {
            0..20 => self.parameters.iter().collect(),
            20..35 if self.swap(&mut values, random).is_some() => vec![],
            _ => {
                let few_groups = (0..random.usize(1..=3))
                    .flat_map(|_| self.group(random))
                    .copied();
                few_groups
                    .chain(idle.iter().map(|&parameter| &self.parameters[parameter]))
                    .collect()
            }
        };
        for parameter in redrawn {
            values[parameter.wire] = parameter.near_start(spread * (2.0 * random.f32() - 1.0));
        }
        values
    }

    /// Puts some or all of the wires back as they were typed, and tries one or two a little way off.
    pub fn retreat(&self, from: &[f32], random: &mut Rng) -> Vec<f32> {
        let (mut values, share) = (from.to_vec(), 1.3 * random.f32());
        for parameter in self.parameters.iter().filter(|_| random.f32() < share) {
            values[parameter.wire] = parameter.start;
        }
        for _ in 0..random.usize(1..=2) {
            let parameter = &self.parameters[random.usize(..self.parameters.len())];
            values[parameter.wire] = parameter.near_start(0.4 * random.f32() - 0.2);
        }
        values
    }

    fn group(&self, random: &mut Rng) -> &[&'a Parameter] {
        &self.groups[random.usize(..self.groups.len())]
    }

    /// Two parts may each have found the other's place.
    fn swap(&self, values: &mut [f32], random: &mut Rng) -> Option<()> {
        let first = self.group(random);
        let second = random.choice(
            self.groups
                .iter()
                .filter(|other| other.len() == first.len() && other[0].wire != first[0].wire)
                .collect::<Vec<_>>(),
        )?;
        for (a, b) in first.iter().zip(second) {
            (values[a.wire], values[b.wire]) = (a.clamp(values[b.wire]), b.clamp(values[a.wire]));
        }
        Some(())
    }
}
