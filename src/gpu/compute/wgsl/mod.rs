//! The text of each compute shader: fixed WGSL around a function that is written from [`Code`].

mod homes;
mod ops;
mod steps;

use std::collections::BTreeSet;

use super::memory::{NEAR_WORDS, STATUS_WORDS};
use super::program::{Bundle, Lists, Program};
use crate::engine::{FAN_OUT, SlotMode, TILE};
use crate::ir::Slots;
use crate::passes::{Code, Step, TurnList, Var};
use steps::{Ports, Statements, address, offset};

/// The most loop turns that one thread takes. Many more could outlast a driver's watchdog.
const MOST_TURNS: usize = 1 << 18;

fn module(constants: &[(&str, usize)], parts: &[&str]) -> String {
    let shared = [
        ("TILE", TILE),
        ("FAN_OUT", FAN_OUT),
        ("NEAR_WORDS", NEAR_WORDS),
        ("STATUS_WORDS", STATUS_WORDS),
        ("MOST_TURNS", MOST_TURNS),
    ];
    let declare = |(name, value): &(&str, usize)| format!("const {name} = {value}u;\n");
    let constants: String = shared.iter().chain(constants).map(declare).collect();
    constants + include_str!("common.wgsl") + &parts.concat()
}

/// Has the entry point `total`.
pub fn total() -> String {
    module(&[], &[include_str!("total.wgsl")])
}

/// Has the entry point `sample`. `tapes` has the turns that each loop's tape holds.
pub fn sample(program: &Program, tapes: &[u32]) -> String {
    let Statements { setup, sample } = steps::write(&program.code, program, 0, tapes);
    let mut held = BTreeSet::new();
    Code::walk(&program.code.sample, &mut |step| {
        if let Step::Accumulate {
            slots, index: None, ..
        } = step
            && program.slots == SlotMode::Summed
        {
            held.insert(slots.first);
        }
    });
    let for_each = |line: fn(&u32) -> String| held.iter().map(line).collect::<String>();
    let declarations = for_each(|slot| format!("var sum{slot} = 0.0;\n"));
    let sums = for_each(|slot| format!("add({slot}u, sum{slot});\n"));
    let run = format!(
        "fn run(first_tile: u32, end_tile: u32, lane: u32) {{
{declarations}{setup}for (var tile = first_tile; tile < end_tile; tile++) {{
let input = tile * near.header.width * TILE + lane;
let output = tile * OUTPUTS * TILE + lane;
{sample}}}
{sums}}}"
    );
    let bundles = match program.bundle {
        Bundle::Subgroup { .. } => include_str!("subgroups.wgsl"),
        Bundle::Thread => include_str!("threads.wgsl"),
    };
    let constants = [
        ("BUNDLES", program.bundle.most_in_a_tile()),
        ("OUTPUTS", program.output_width()),
        ("LIVE_STRIDE", program.live_stride()),
    ];
    module(&constants, &[bundles, include_str!("sample.wgsl"), &run])
}

impl Ports for Program {
    fn any(&self, var: Var) -> String {
        match self.bundle {
            Bundle::Subgroup { .. } => format!("subgroupAny({var} != 0u)"),
            Bundle::Thread => format!("{var} != 0u"),
        }
    }

    fn column(&self, column: u32) -> String {
        format!("columns[input + {column}u * TILE]")
    }

    fn live_turn(&self, first: u32, offset: Option<String>) -> String {
        let word = address(first as usize, offset);
        format!("live_turns[tile * LIVE_STRIDE + {word}]")
    }

    fn accumulate(&self, slots: Slots, index: Option<Var>, value: String) -> String {
        let offset = index.map(|index| offset(index, slots.len));
        let (slot, outputs) = (address(slots.first as usize, offset), self.code.outputs);
        match (self.slots, index) {
            (SlotMode::PerSample, _) => {
                format!("add_to_output(output + ({outputs}u + {slot}) * TILE, {value});")
            }
            (SlotMode::Summed, None) => format!("sum{} += {value};", slots.first),
            (SlotMode::Summed, Some(index)) if self.code.varies(index) => {
                format!("scatter({slot}, {value});")
            }
            (SlotMode::Summed, Some(_)) => format!("add({slot}, {value});"),
        }
    }
}

/// Has the entry points `judge` and `gather`. The test's uniforms start at word `base`.
pub fn cull(lists: &Lists, base: usize) -> String {
    let tapes = vec![1; lists.test.tapes.len()];
    let Statements { setup, sample } = steps::write(&lists.test, lists, base, &tapes);
    let write = |TurnList { at, turns }: &TurnList| format!("write_list(tile, {at}u, {turns}u);\n");
    let writes: String = lists.layout.iter().map(write).collect();
    let functions = format!(
        "fn matters(corners: vec4u, entry: u32) -> bool {{
var marks = 0.0;
{setup}{sample}return marks != 0.0;
}}
fn write_lists(tile: u32) {{
{writes}}}"
    );
    let constants = [
        ("ENTRIES", lists.entries()),
        ("LIVE_STRIDE", lists.stride()),
    ];
    module(&constants, &[include_str!("cull.wgsl"), &functions])
}

/// Each thread sees lists that hold its own entry and nothing else, so turns are tried in parallel.
impl Ports for Lists {
    fn any(&self, var: Var) -> String {
        format!("{var} != 0u")
    }

    fn column(&self, column: u32) -> String {
        format!("corners[{column}]")
    }

    fn live_turn(&self, first: u32, _: Option<String>) -> String {
        match self.layout.iter().find(|list| list.at == first) {
            Some(TurnList { at, turns }) => format!("u32(entry - {}u < {turns}u)", at + 1),
            None => format!("entry - {first}u"),
        }
    }

    fn accumulate(&self, _: Slots, _: Option<Var>, value: String) -> String {
        format!("marks += {value};")
    }
}
