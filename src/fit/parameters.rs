//! The free wires as an optimiser sees them: their bounds, their scales, and what moving them costs.
//!
//! Costs are in decibels of the loss, so that they matter less the more a move gains.

use std::ops::RangeInclusive;

use crate::source::{Doubt, Role, Wire};

/// The size taken for a wire that starts at zero, until its effect is measured.
const SIZE_OF_ZERO: f32 = 0.1;
const ANY: RangeInclusive<f32> = f32::MIN / 2.0..=f32::MAX / 2.0;

/// What it costs to move a doubtful wire at all.
const ODD_PRICE: f64 = 0.1;
const SLIGHT_PRICE: f64 = 0.25;
const STRONG_PRICE: f64 = 1.0;
/// What it costs to take a channel of paint, or of added light, past black or full brightness.
const PAINT_PRICE: f64 = 3.0;
const LIGHT_PRICE: f64 = 0.3;
/// About what it costs to move a knob by its reach. A name halves it, and a mark halves it again.
const STIFFNESS: f64 = 0.03;

#[derive(Clone)]
pub struct Parameter {
    pub wire: usize,
    pub start: f32,
    /// A change that counts as large. Steps are measured in it, so that all wires move alike.
    pub scale: f32,
    /// How far off an author's guess may well be.
    pub reach: f32,
    /// It never leaves this.
    pub range: RangeInclusive<f32>,
    /// It leaves this only for a gain of more than `price`. For a doubtful wire, it is the start alone.
    pub usual: RangeInclusive<f32>,
    pub price: f64,
    pub stiffness: f64,
    pub role: Role,
    /// For an angle, the change that brings it full circle.
    pub period: Option<f32>,
    /// Whether the picture is linear in it, but for clamping.
    pub is_linear: bool,
    /// Of several wires with one effect, the one with the highest rank is the author's knob.
    pub rank: f64,
    /// Shared by the wires of one declaration.
    pub group: usize,
}

/// How a wire came to be free.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// By its role in the code.
    Guessed,
    /// By a mark, a lock or an option, which leaves no doubt.
    Asked,
    /// Only to see what it would gain.
    Withheld,
}

/// For each wire, `origins` says whether and why it is free, and `linear` whether it is linear.
pub fn parameters(wires: &[Wire], origins: &[Option<Origin>], linear: &[bool]) -> Vec<Parameter> {
    let free: Vec<(usize, Origin)> = (0..)
        .zip(origins)
        .filter_map(|(wire, &origin)| Some((wire, origin?)))
        .collect();
    let mut lengths: Vec<f32> = (free.iter().map(|&(wire, _)| &wires[wire]))
        .filter(|wire| matches!(wire.role, Role::Position | Role::Size) && wire.value != 0.0)
        .map(|wire| wire.value.abs())
        .collect();
    lengths.sort_by(f32::total_cmp);
    let length = lengths
        .get(lengths.len() / 2)
        .copied()
        .unwrap_or(SIZE_OF_ZERO);
    let mut brightest = rustc_hash::FxHashMap::<usize, f32>::default();
    for wire in wires.iter().filter(|wire| wire.role == Role::Colour) {
        let most = brightest.entry(wire.group).or_default();
        *most = most.max(wire.value);
    }
    let parameter = |&(index, origin): &(usize, Origin)| {
        let wire = &wires[index];
        let mut parameter = Parameter::new(index, wire, origin, linear[index]);
        match (wire.role, wire.unit) {
            (Role::Colour, Some(full)) => parameter.paint(wire, full, brightest[&wire.group]),
            (Role::Position, _) => parameter.reach = parameter.reach.max(length),
            (Role::Angle, Some(period)) => parameter.reach = period / 4.0,
            _ => {}
        }
        let doubt = match origin {
            Origin::Guessed => wire.doubt,
            Origin::Asked => None,
            Origin::Withheld => Some(Doubt::Slight),
        };
        if let Some(doubt) = doubt {
            parameter.usual = parameter.start..=parameter.start;
            parameter.price = match doubt {
                Doubt::Slight if parameter.is_round() => SLIGHT_PRICE,
                Doubt::Slight => ODD_PRICE,
                Doubt::Strong => STRONG_PRICE,
            };
        }
        parameter
    };
    free.iter().map(parameter).collect()
}

impl Parameter {
    fn new(index: usize, wire: &Wire, origin: Origin, is_linear: bool) -> Parameter {
        let is_whole = wire.role == Role::Count && (wire.is_integer() || wire.range.is_none());
        let keeps_sign = matches!(wire.role, Role::Size | Role::Exponent) || is_whole;
        let least = f32::from(is_whole);
        let range = match &wire.range {
            Some(range) if is_whole => {
                range.start().ceil()..=range.end().floor().max(range.start().ceil())
            }
            Some(range) => range.clone(),
            None if keeps_sign && wire.value > 0.0 => least..=*ANY.end(),
            None if keeps_sign && wire.value < 0.0 => *ANY.start()..=-least,
            None => ANY,
        };
        let start = wire.value.clamp(*range.start(), *range.end());
        let scale = if start == 0.0 {
            SIZE_OF_ZERO
        } else {
            start.abs()
        };
        let halvings = i32::from(wire.is_named) + i32::from(origin == Origin::Asked);
        // A coefficient that was typed as 0 is a blank to fill in, and no guess.
        let is_blank = is_linear && start == 0.0 && (wire.role != Role::Colour || wire.is_light);
        Parameter {
            wire: index,
            start,
            scale,
            reach: scale,
            usual: range.clone(),
            range,
            price: 0.0,
            stiffness: if is_blank {
                0.0
            } else {
                STIFFNESS * 0.5f64.powi(halvings)
            },
            role: if wire.role == Role::Count && !is_whole {
                Role::Frequency
            } else {
                wire.role
            },
            period: wire.unit.filter(|_| wire.role == Role::Angle),
            is_linear,
            rank: if wire.is_named { 100.0 } else { 1.0 } * if is_round(start) { 1.0 } else { 4.0 },
            group: wire.group,
        }
    }

    /// Keeps a channel between black and `full`, unless its colour was typed outside that.
    fn paint(&mut self, wire: &Wire, full: f32, brightest: f32) {
        (self.scale, self.reach) = (self.start.abs().max(0.3 * full), brightest.max(full) * 0.3);
        let is_blank = wire.is_light && brightest == 0.0;
        if wire.range.is_none() && self.start >= 0.0 && !is_blank {
            self.usual = 0.0..=if brightest > full { *ANY.end() } else { full };
            self.price = if wire.is_light {
                LIGHT_PRICE
            } else {
                PAINT_PRICE
            };
            self.stiffness = self.stiffness.max(STIFFNESS / 4.0);
        }
    }

    /// Gives a small wire, which may only happen to lie near zero, a scale at which it shows.
    /// `effect` is the root mean square change of the picture for a step of one scale.
    pub fn rescale(&mut self, effect: f64) {
        let visible = self.scale * (0.02 / effect) as f32;
        if effect > 0.0 && self.role != Role::Colour {
            self.scale = match self.start {
                0.0 => visible.clamp(1e-4, 10.0),
                _ => self.scale.max(visible.min(SIZE_OF_ZERO)),
            };
            if !self.is_ratio() {
                self.reach = self.reach.max(self.scale);
            }
        }
    }

    pub fn clamp(&self, value: f32) -> f32 {
        within(
            &self.range,
            if self.is_whole() {
                value.round()
            } else {
                value
            },
        )
    }

    /// Whether it moves only by hops, and never by a descent.
    pub fn is_whole(&self) -> bool {
        self.role == Role::Count
    }

    pub fn is_round(&self) -> bool {
        is_round(self.start)
    }

    pub fn is_doubtful(&self) -> bool {
        self.price > 0.0 && self.usual.start() == self.usual.end()
    }

    /// Whether it is odd where a round number is usual, which suggests that somebody has changed it.
    pub fn looks_edited(&self) -> bool {
        self.is_doubtful() && self.is_cheap() && !self.is_round()
    }

    /// Whether it is cheap enough to leave its usual range that a descent may try that unasked.
    pub fn is_cheap(&self) -> bool {
        self.price <= SLIGHT_PRICE.max(LIGHT_PRICE)
    }

    pub fn is_unusual(&self, values: &[f32]) -> bool {
        !self.usual.contains(&values[self.wire])
    }

    /// The usual range, unless it has left that.
    pub fn bounds(&self, values: &[f32]) -> &RangeInclusive<f32> {
        if self.is_unusual(values) {
            &self.range
        } else {
            &self.usual
        }
    }

    /// Whether twice and half its value are equally far off.
    fn is_ratio(&self) -> bool {
        self.start != 0.0
            && matches!(
                self.role,
                Role::Size | Role::Frequency | Role::Exponent | Role::Count
            )
    }

    /// The start, changed by about `amount` times its reach.
    pub fn near_start(&self, amount: f32) -> f32 {
        let is_factor =
            self.is_ratio() || self.role == Role::Gain && self.reach == self.start.abs();
        self.clamp(if is_factor {
            self.start * amount.exp()
        } else {
            self.start + amount * self.reach
        })
    }

    /// The scale grows with a wire that does, so that it can cross orders of magnitude.
    pub fn scale_at(&self, value: f32) -> f32 {
        (self.scale * (0.5 * value.abs() / self.scale.max(self.start.abs())).max(1.0))
            .min(self.range.end() - self.range.start())
            .max(f32::MIN_POSITIVE)
    }

    /// How far a value is from the start, in reaches, and the derivative of that.
    pub fn drift(&self, value: f32) -> (f64, f64) {
        let [value, start, reach] = [value, self.start, self.reach].map(f64::from);
        if !self.is_ratio() {
            return ((value - start) / reach, 1.0 / reach);
        }
        // This is the logarithm, but for passing smoothly through zero. A reach is a factor of 1.6.
        let knee = start.abs() / 16.0;
        let drift = (value / knee).asinh() - (start / knee).asinh();
        (2.0 * drift, 2.0 / value.hypot(knee))
    }
}

fn is_round(value: f32) -> bool {
    (2.0 * value).fract() == 0.0
}

pub fn within(range: &RangeInclusive<f32>, value: f32) -> f32 {
    value.max(*range.start()).min(*range.end())
}
