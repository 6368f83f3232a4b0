//! How the values of a bundle of samples lie in vectors.

use crate::engine::{SIDE, SlotMode};
use crate::ir::{X, Y};
use crate::passes::{Code, Source, Step, Var};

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
        // More vectors hide more latency, until the code and its spills outgrow the caches. Long
        // straight code does so sooner, since its whole tape is spills.
        let vectors = match code.varying.len() {
            ..1000 => 4,
            1000..4000 if !code.tapes.is_empty() => 4,
            1000..2500 => 2,
            2500..150_000 if !code.tapes.is_empty() => 2,
            _ => 1,
        };
        Shape {
            mode,
            vector_lanes,
            vectors: vectors.min(most_lanes / vector_lanes) as u32,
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
