//! Connects a program to a batch of samples, its outputs and its sums.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::steps::{Index, Ports, address};
use crate::engine::SlotMode;
use crate::gpu::compute::program::{Bundle, Program, SEATS};
use crate::ir::Slots;

pub struct Samples<'p> {
    program: &'p Program,
    /// The summed slots with no index, which each thread sums by itself until its last tile.
    held: BTreeSet<u32>,
    /// For each run of slots, which argument of `add` it is. It keeps that seat, so that no two
    /// lanes ever write one partial sum.
    seats: FxHashMap<u32, usize>,
    /// The slot and the value in each seat of the next `add`.
    waiting: [Option<[String; 2]>; SEATS],
    /// How many values have been given names.
    named: usize,
}

impl<'p> Samples<'p> {
    pub fn new(program: &'p Program) -> Self {
        Samples {
            program,
            held: BTreeSet::new(),
            seats: FxHashMap::default(),
            waiting: Default::default(),
            named: 0,
        }
    }

    /// The statements for before the first tile, and those for after the last.
    pub fn finish(mut self) -> [String; 2] {
        let held = std::mem::take(&mut self.held);
        let declare = |slot| format!("var sum{slot} = 0.0;\n");
        let add = |&slot| self.add(slot, format!("{slot}u"), format!("sum{slot}"));
        let sums: String = held.iter().map(add).collect();
        [held.iter().map(declare).collect(), sums + &self.flush()]
    }

    fn seat(&mut self, first: u32) -> usize {
        let next = self.seats.len() % SEATS;
        *self.seats.entry(first).or_insert(next)
    }

    fn add(&mut self, first: u32, slot: String, value: String) -> String {
        let (seat, name) = (self.seat(first), self.named);
        self.named += 1;
        let earlier = match self.waiting[seat] {
            Some(_) => self.flush(),
            None => String::new(),
        };
        self.waiting[seat] = Some([format!("slot{name}"), format!("term{name}")]);
        format!("{earlier}let slot{name} = {slot};\nlet term{name} = {value};\n")
    }
}

impl Ports for Samples<'_> {
    fn any(&self, holds: String) -> String {
        match self.program.bundle {
            Bundle::Subgroup { .. } => format!("subgroupAny({holds})"),
            Bundle::Thread => holds,
        }
    }

    fn column(&self, column: u32) -> String {
        format!("columns[input + {column}u * TILE]")
    }

    fn live_iteration(&self, first: u32, offset: Option<String>) -> String {
        let word = address(first as usize, offset);
        format!("live_iterations[tile * LIVE_STRIDE + {word}]")
    }

    fn accumulate(&mut self, slots: Slots, index: Option<Index>, value: String) -> String {
        let (code, first) = (&self.program.code, slots.first);
        let varies = index.as_ref().map(|index| index.varies);
        let slot = address(first as usize, index.map(|index| index.offset));
        match (self.program.slots, varies) {
            (SlotMode::PerSample, _) => {
                let outputs = code.outputs;
                format!("add_to_output(output + ({outputs}u + {slot}) * TILE, {value});")
            }
            (SlotMode::Summed, None) => {
                self.held.insert(first);
                format!("sum{first} += {value};")
            }
            (SlotMode::Summed, Some(true)) => {
                format!("scatter({}u, {slot}, {value});", self.seat(first))
            }
            (SlotMode::Summed, Some(false)) => self.add(first, slot, value),
        }
    }

    fn flush(&mut self) -> String {
        if self.waiting.iter().all(Option::is_none) {
            return String::new();
        }
        let seats = std::mem::take(&mut self.waiting)
            .map(|seat| seat.unwrap_or(["0u".into(), "0.0".into()]));
        let vectors = |part: usize, kind: &str| {
            let parts = seats.each_ref().map(|seat| seat[part].as_str());
            let (low, high) = parts.split_at(SEATS / 2);
            format!("{kind}({}), {kind}({})", low.join(", "), high.join(", "))
        };
        format!("add({}, {});\n", vectors(0, "vec4u"), vectors(1, "vec4f"))
    }
}
