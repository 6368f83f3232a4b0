//! The changes that take a search from one basin to another.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::parameters::{Parameter, Parameters};
use super::tune;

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
        let few_groups = |random: &mut Rng| -> Vec<&Parameter> {
            (0..random.usize(1..=3))
                .flat_map(|_| self.group(random))
                .copied()
                .collect()
        };
        let kind = random.f64();
        let (all, swap, fresh) = (tune("ALL", 0.2), tune("SWAP", 0.15), tune("FRESH", 0.0));
        let redrawn = match kind {
            _ if kind < all => self.parameters.iter().collect(),
            _ if kind < all + swap && self.swap(&mut values, random).is_some() => vec![],
            _ if kind > 1.0 - fresh => {
                values.clone_from(&self.start);
                few_groups(random)
            }
            _ => few_groups(random)
                .into_iter()
                .chain(idle.iter().map(|&parameter| &self.parameters[parameter]))
                .collect(),
        };
        for parameter in redrawn {
            values[parameter.wire] = parameter.near_start(spread * (2.0 * random.f32() - 1.0));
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
