//! The free wires, as an optimiser sees them.

use std::ops::RangeInclusive;

use crate::Shader;

/// The size taken for a wire that starts at zero, until its effect is measured.
const SIZE_OF_ZERO: f32 = 0.1;

#[derive(Clone)]
pub struct Parameter {
    pub wire: usize,
    pub start: f32,
    /// A change that counts as large. Steps are measured in it, so that all wires move alike.
    pub scale: f32,
    pub range: RangeInclusive<f32>,
    /// Shared by the wires of one declaration.
    pub group: usize,
}

impl Parameter {
    pub fn clamp(&self, value: f32) -> f32 {
        value.max(*self.range.start()).min(*self.range.end())
    }

    /// The start, changed by about `amount` times its scale.
    pub fn near_start(&self, amount: f32) -> f32 {
        self.clamp(if self.scale == self.start.abs() {
            self.start * amount.exp()
        } else {
            self.start + amount * self.scale
        })
    }

    /// The scale grows with a wire that does, so that it can cross orders of magnitude.
    pub fn scale_at(&self, value: f32) -> f32 {
        (self.scale * (0.5 * value.abs() / self.scale.max(self.start.abs())).max(1.0))
            .min(self.range.end() - self.range.start())
            .max(f32::MIN_POSITIVE)
    }
}

#[derive(Clone)]
pub struct Parameters(pub Vec<Parameter>);

impl Parameters {
    pub fn new(shader: &Shader, free: &[bool]) -> Parameters {
        let wires = shader
            .wires()
            .iter()
            .enumerate()
            .filter(|&(index, _)| free[index]);
        let parameter = |(wire, about): (usize, &crate::source::Wire)| Parameter {
            wire,
            start: about.value,
            scale: match about.colour {
                Some(_) => about.value.abs().max(0.3),
                None if about.value == 0.0 => SIZE_OF_ZERO,
                None => about.value.abs(),
            },
            range: about
                .range
                .clone()
                .unwrap_or(f32::MIN / 2.0..=f32::MAX / 2.0),
            group: about.group,
        };
        Parameters(wires.map(parameter).collect())
    }

    /// Gives a small wire, which may only happen to lie near zero, a scale at which it shows.
    /// `effects` are the root mean square changes of the picture for a step of one scale.
    pub fn rescale(&mut self, effects: Vec<f64>) {
        for (parameter, effect) in self
            .0
            .iter_mut()
            .zip(effects)
            .filter(|(_, effect)| *effect > 0.0)
        {
            let visible = parameter.scale * (0.02 / effect) as f32;
            parameter.scale = if parameter.start == 0.0 {
                visible.clamp(1e-4, 10.0)
            } else {
                parameter.scale.max(visible.min(SIZE_OF_ZERO))
            };
        }
    }
}

impl std::ops::Deref for Parameters {
    type Target = [Parameter];

    fn deref(&self) -> &[Parameter] {
        &self.0
    }
}
