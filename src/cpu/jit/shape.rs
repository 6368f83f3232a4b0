//! How the values of a bundle of samples lie in vectors.

use crate::engine::{SIDE, SlotMode};
use crate::ir::{X, Y};
use crate::passes::{Code, Source, Step, Var};

/// For each number of vectors, the time that a step takes for a sample: in code that stays in the
/// instruction cache, where more vectors hide more latency, and in longer code, where they only spill more.
const PACES: [(usize, f64, f64); 3] = [(4, 1.0, 1.9), (2, 1.15, 1.65), (1, 1.45, 1.45)];
/// A guess at the iterations of a loop.
const ITERATIONS: f64 = 16.0;

/// How many samples the code computes at once.
#[derive(Clone, Copy)]
pub struct Shape {
    pub mode: SlotMode,
    vector_lanes: usize,
    /// The vectors of a value that differs from sample to sample.
    pub vectors: u32,
}

impl Shape {
    pub fn choose(code: &Code, mode: SlotMode, vector_lanes: usize, most_lanes: usize) -> Shape {
        // The steps on single vectors that fit the cache. AVX2 has half the registers, so it spills more.
        let room = if vector_lanes == 8 { 3000 } else { 4500 };
        let time = |&(vectors, cached, streamed): &(usize, f64, f64)| {
            let pace = |steps: usize| {
                if steps * vectors <= room {
                    cached
                } else {
                    streamed
                }
            };
            likely_time(vec![&code.sample], &pace).0
        };
        let fitting = PACES
            .iter()
            .filter(|pace| pace.0 * vector_lanes <= most_lanes);
        let best = fitting.min_by(|a, b| time(a).total_cmp(&time(b)));
        Shape {
            mode,
            vector_lanes,
            vectors: best.expect("one vector fits").0 as u32,
        }
    }

    pub fn lanes(self) -> usize {
        self.vector_lanes * self.vectors as usize
    }

    pub fn vector_bytes(self) -> u32 {
        4 * self.vector_lanes as u32
    }

    /// The vectors after which the columns of a tile repeat.
    pub fn period(self) -> u32 {
        self.vectors.min(SIDE.div_ceil(self.vector_lanes) as u32)
    }

    /// The byte offset of a column within one iteration of a tape, or with none, the size of an iteration.
    pub fn tape_offset(self, code: &Code, id: u32, column: Option<u32>) -> u32 {
        let before = code.tapes[id as usize]
            .iter()
            .take(column.map_or(usize::MAX, |column| column as usize));
        before
            .map(|&varies| if varies { self.vectors } else { 1 } * self.vector_bytes())
            .sum()
    }
}

/// The time that some blocks take, and how many steps they have. They run over and over, and `pace`
/// gives the time of one of their own steps from that count.
fn likely_time(mut blocks: Vec<&[Step]>, pace: &impl Fn(usize) -> f64) -> (f64, usize) {
    let (mut own, mut inner, mut inner_time) = (0, 0, 0.0);
    while let Some(block) = blocks.pop() {
        own += block.len();
        for step in block {
            match step {
                Step::If { body, .. } => blocks.push(body),
                Step::Loop { test, body, .. } => {
                    let (time, steps) = likely_time(vec![test, body], pace);
                    (inner, inner_time) = (inner + steps, inner_time + ITERATIONS * time);
                }
                _ => {}
            }
        }
    }
    (own as f64 * pace(own + inner) + inner_time, own + inner)
}

/// What a value is the same for, within a tile whose samples lie in rows and columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rate {
    /// One vector, with all lanes alike.
    Tile,
    /// Only the first [`Shape::period`] vectors are computed.
    Column,
    /// One vector is computed for four: lane `k` of each four lanes stands for vector `k`. It is
    /// `spread` into those if anything else reads it.
    Row {
        spread: bool,
    },
    Sample,
}

/// The rate of each variable. Without `in_rows`, the samples of a tile may lie anywhere.
pub fn rates(code: &Code, shape: Shape, in_rows: bool) -> Vec<Rate> {
    let mut rates: Vec<Rate> = code
        .varying
        .iter()
        .map(|&varies| if varies { Rate::Sample } else { Rate::Tile })
        .collect();
    if !in_rows {
        return rates;
    }
    let (definitions, at) = (code.definitions(), |var: Var| var.0 as usize);
    // A variable is numbered after all that it is made from.
    let varying = || {
        definitions
            .iter()
            .enumerate()
            .filter_map(|(var, source)| Some((var, source.filter(|_| code.varying[var])?)))
    };
    for (var, source) in varying() {
        rates[var] = match source {
            Source::Column(X) => Rate::Column,
            Source::Column(Y) if shape.vectors == 4 => Rate::Row { spread: false },
            Source::Op(op, _) if !op.divides_integers() => {
                let operands = source
                    .reads()
                    .map(|read| rates[at(read)])
                    .filter(|&rate| rate != Rate::Tile);
                operands
                    .reduce(|a, b| if a == b { a } else { Rate::Sample })
                    .unwrap_or(Rate::Sample)
            }
            _ => Rate::Sample,
        };
    }
    Code::walk(&code.sample, &mut |step| {
        if !matches!(step, Step::Set(var, _) if matches!(rates[at(*var)], Rate::Row { .. })) {
            for read in step.reads() {
                if let Rate::Row { spread } = &mut rates[at(read)] {
                    *spread = true;
                }
            }
        }
    });
    // Spreading a value costs as much as computing it from operands that are spread already.
    let mut feeds_a_row = vec![false; rates.len()];
    for (var, source) in varying().rev() {
        let Rate::Row { spread } = rates[var] else {
            continue;
        };
        if spread
            && !feeds_a_row[var]
            && source
                .reads()
                .all(|read| rates[at(read)] != Rate::Row { spread: false })
        {
            rates[var] = Rate::Sample;
        } else {
            source.reads().for_each(|read| feeds_a_row[at(read)] = true);
        }
    }
    rates
}
