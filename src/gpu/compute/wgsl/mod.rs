//! The text of each compute shader: fixed WGSL around a function that is written from scheduled code.

mod declarations;
mod ops;
mod samples;
mod steps;
mod variables;

use super::memory::{LOOPS_CUT_SHORT, NEAR_WORDS, OUT_OF_WORK, STATUS_WORDS};
use super::program::{Arithmetic, Bundle, Lists, Program};
use crate::engine::{FAN_OUT, TILE};
use crate::gpu::Gpu;
use crate::ir::Slots;
use crate::passes::IterationList;
use samples::Samples;
use steps::{Index, Ports, Statements};

fn module(constants: &[(&str, usize)], parts: &[&str]) -> String {
    let shared = [
        ("TILE", TILE),
        ("FAN_OUT", FAN_OUT),
        ("NEAR_WORDS", NEAR_WORDS),
        ("STATUS_WORDS", STATUS_WORDS),
        ("OUT_OF_WORK", OUT_OF_WORK as usize),
        ("LOOPS_CUT_SHORT", LOOPS_CUT_SHORT as usize),
    ];
    let declare = |(name, value): &(&str, usize)| format!("const {name} = {value}u;\n");
    let constants: String = shared.iter().chain(constants).map(declare).collect();
    constants + include_str!("common.wgsl") + &parts.concat()
}

fn division(gpu: &Gpu, arithmetic: Arithmetic) -> &'static str {
    if gpu.is_software() || arithmetic == Arithmetic::Approximate {
        include_str!("plain.wgsl")
    } else {
        include_str!("newton.wgsl")
    }
}

/// Has the entry point `total`.
pub fn total() -> String {
    module(&[], &[include_str!("total.wgsl")])
}

/// Has the entry point `sample`. `tapes` has the iterations that each loop's tape holds.
pub fn sample(gpu: &Gpu, program: &Program, tapes: &[u32]) -> String {
    let mut ports = Samples::new(program);
    let Statements { setup, sample } =
        steps::write(&program.code, program.arithmetic, &mut ports, 0, tapes);
    let [declarations, sums] = ports.finish();
    let run = format!(
        "fn run(first_tile: u32, end_tile: u32, lane: u32) {{
{declarations}{setup}for (var tile = first_tile; tile < end_tile; tile += near.header.step) {{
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
    module(
        &constants,
        &[
            division(gpu, program.arithmetic),
            bundles,
            include_str!("sample.wgsl"),
            &run,
        ],
    )
}

/// Has the entry points `judge` and `gather`. The test's uniforms start at word `base`.
pub fn cull(gpu: &Gpu, lists: &Lists, base: usize) -> String {
    let tapes = vec![1; lists.test.tapes.len()];
    let Statements { setup, sample } = steps::write(
        &lists.test,
        Arithmetic::Exact,
        &mut Boxes(&lists.layout),
        base,
        &tapes,
    );
    let write = |IterationList { at, iterations }: &IterationList| {
        format!("write_list(tile, {at}u, {iterations}u);\n")
    };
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
    module(
        &constants,
        &[
            division(gpu, Arithmetic::Exact),
            include_str!("cull.wgsl"),
            &functions,
        ],
    )
}

/// Each thread sees lists that hold its own entry and nothing else, so iterations are tried in parallel.
struct Boxes<'l>(&'l [IterationList]);

impl Ports for Boxes<'_> {
    fn any(&self, holds: String) -> String {
        holds
    }

    fn column(&self, column: u32) -> String {
        format!("corners[{column}]")
    }

    fn live_iteration(&self, first: u32, _: Option<String>) -> String {
        match self.0.iter().find(|list| list.at == first) {
            Some(IterationList { at, iterations }) => {
                format!("u32(entry - {}u < {iterations}u)", at + 1)
            }
            None => format!("entry - {first}u"),
        }
    }

    fn accumulate(&mut self, _: Slots, _: Option<Index>, value: String) -> String {
        format!("marks += {value};")
    }
}
