//! Orders each straight run of steps for speed.
//!
//! A processor looks only so far ahead for work to do while it waits for a result, so independent
//! chains are interleaved here. And a step that is the last to read a value goes as early as it
//! can, which moves partial derivatives next to the values that they come from and keeps the tape short.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Code, Source, Step, Var};
use crate::ir::Op;

/// How far ahead a step is fetched to fill a wait. More would only spill registers.
const WINDOW: usize = 48;

pub fn order(code: &mut Code) {
    let mut orderer = Orderer {
        varying: &code.varying,
        uses: vec![Uses::default(); code.varying.len()],
    };
    Code::walk(&code.sample, &mut |step| {
        step.reads().for_each(|var| orderer.of(var).left += 1)
    });
    orderer.block(&mut code.sample);
}

struct Orderer<'c> {
    varying: &'c [bool],
    /// By variable.
    uses: Vec<Uses>,
}

#[derive(Clone, Default)]
struct Uses {
    /// The reads that are yet to be placed, in all the code.
    left: usize,
    /// The steps of the current run that last set it, and that read it.
    writer: Option<usize>,
    readers: SmallVec<[usize; 2]>,
}

/// A step of the current run.
#[derive(Clone, Default)]
struct Task {
    followers: SmallVec<[usize; 2]>,
    /// How many of the steps that it follows are yet to be placed, and when the others are done.
    missing: usize,
    ready_at: usize,
    is_ready: bool,
    is_placed: bool,
}

impl Orderer<'_> {
    fn block(&mut self, steps: &mut [Step]) {
        let is_straight = |step: &Step| !matches!(step, Step::If { .. } | Step::Loop { .. });
        for run in steps.chunk_by_mut(|a, b| is_straight(a) && is_straight(b)) {
            match &mut run[0] {
                Step::If { body, .. } => self.block(body),
                Step::Loop { test, body, .. } => {
                    [test, body].into_iter().for_each(|part| self.block(part))
                }
                _ => {
                    let ordered: Vec<Step> = self
                        .run(run)
                        .into_iter()
                        .map(|at| run[at].clone())
                        .collect();
                    run.clone_from_slice(&ordered);
                }
            }
        }
    }

    /// The places of a run's steps, in their new order. Time counts steps.
    fn run(&mut self, steps: &[Step]) -> Vec<usize> {
        let mut tasks = self.tasks(steps);
        let unhindered = (0..steps.len()).filter(|&at| tasks[at].missing == 0);
        let mut waiting: BinaryHeap<_> = unhindered.map(|at| Reverse((0, at))).collect();
        // By rank: 0 for a step that ends a value, and otherwise its place.
        let mut ready = BinaryHeap::new();
        let (mut order, mut now, mut oldest) = (vec![], 0, 0);
        while oldest < steps.len() {
            while let Some(&Reverse((_, at))) = waiting.peek().filter(|next| next.0.0 <= now) {
                waiting.pop();
                tasks[at].is_ready = true;
                ready.push(Reverse((
                    if self.ends_a_value(&steps[at]) { 0 } else { at },
                    at,
                )));
            }
            let Some(&Reverse((_, at))) = ready.peek().filter(|next| next.0.0 < oldest + WINDOW)
            else {
                now = waiting.peek().expect("the oldest step waits").0.0;
                continue;
            };
            ready.pop();
            if std::mem::replace(&mut tasks[at].is_placed, true) {
                continue;
            }
            order.push(at);
            for var in steps[at].reads() {
                self.of(var).left -= 1;
                if self.varying[var.0 as usize] && self.of(var).left == 1 {
                    let last = self
                        .of(var)
                        .readers
                        .iter()
                        .find(|&&reader| tasks[reader].is_ready && !tasks[reader].is_placed);
                    ready.extend(last.map(|&last| Reverse((0, last))));
                }
            }
            for follower in std::mem::take(&mut tasks[at].followers) {
                let task = &mut tasks[follower];
                task.missing -= 1;
                task.ready_at = task.ready_at.max(now + latency(&steps[at]));
                waiting.extend((task.missing == 0).then_some(Reverse((task.ready_at, follower))));
            }
            now += 1;
            oldest += tasks[oldest..]
                .iter()
                .take_while(|task| task.is_placed)
                .count();
        }
        for step in steps {
            step.reads().for_each(|var| self.of(var).readers.clear());
            if let Step::Set(var, _) = *step {
                self.of(var).writer = None;
            }
        }
        order
    }

    /// Each step with those that must follow it. Additions to one slot keep their order too.
    fn tasks(&mut self, steps: &[Step]) -> Vec<Task> {
        let (mut tasks, mut additions) = (vec![Task::default(); steps.len()], FxHashMap::default());
        for (at, step) in steps.iter().enumerate() {
            let mut before: SmallVec<[usize; 8]> =
                step.reads().filter_map(|var| self.of(var).writer).collect();
            match *step {
                Step::Set(var, _) => {
                    before.extend(self.of(var).writer.replace(at));
                    before.extend_from_slice(&self.of(var).readers);
                }
                Step::Accumulate { slots, .. } => before.extend(additions.insert(slots.first, at)),
                _ => {}
            }
            step.reads().for_each(|var| self.of(var).readers.push(at));
            tasks[at].missing = before.len();
            before
                .into_iter()
                .for_each(|earlier| tasks[earlier].followers.push(at));
        }
        tasks
    }

    fn ends_a_value(&self, step: &Step) -> bool {
        let here = |var| step.reads().filter(|&read| read == var).count();
        step.reads()
            .any(|var| self.varying[var.0 as usize] && self.uses[var.0 as usize].left == here(var))
    }

    fn of(&mut self, var: Var) -> &mut Uses {
        &mut self.uses[var.0 as usize]
    }
}

/// In steps: about half the cycles, since the processor hides the rest by itself.
fn latency(step: &Step) -> usize {
    match *step {
        Step::Set(_, Source::Op(Op::Sqrt, _)) => 9,
        Step::Set(_, Source::Op(Op::Div, _)) => 6,
        Step::Set(_, Source::Op(op, _))
            if op.gives_truth() || matches!(op, Op::Mul | Op::Fma | Op::Fnma | Op::IntMul) =>
        {
            2
        }
        _ => 1,
    }
}
