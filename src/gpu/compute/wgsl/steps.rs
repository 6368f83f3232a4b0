//! Writes steps as WGSL statements.

use super::declarations::{Declarations, iteration_counter};
use super::ops::{call, operation};
use super::variables::{Expression, Variables};
use crate::gpu::compute::memory::{HEADER_WORDS, NEAR_WORDS, tape_status};
use crate::gpu::compute::program::Arithmetic;
use crate::ir::Slots;
use crate::passes::{Code, Memory, Source, Step, Uniform, Var};

/// What a program's steps are connected to.
pub trait Ports {
    /// An expression that is true if `holds`, which can differ between lanes, is true in any of them.
    fn any(&self, holds: String) -> String;
    fn column(&self, column: u32) -> String;
    /// The word at `first + offset` of the lists of live iterations, with no offset for a list's length.
    fn live_iteration(&self, first: u32, offset: Option<String>) -> String;
    /// The statement that adds the float `value` to a slot.
    fn accumulate(&mut self, slots: Slots, index: Option<Index>, value: String) -> String;
    /// The statements for additions that were put off, to be made together.
    fn flush(&mut self) -> String {
        String::new()
    }
}

/// Picks one of a run of slots.
pub struct Index {
    pub offset: String,
    /// Whether it can differ between lanes.
    pub varies: bool,
}

/// The statements of a function that runs `code`.
pub struct Statements {
    pub setup: String,
    pub sample: String,
}

/// The code's uniforms start at word `base`. `tapes` has the iterations that each loop's tape holds.
pub fn write(
    code: &Code,
    arithmetic: Arithmetic,
    ports: &mut dyn Ports,
    base: usize,
    tapes: &[u32],
) -> Statements {
    let mut writer = Writer {
        code,
        arithmetic,
        ports,
        base,
        tapes,
        declarations: Declarations::find(code),
        variables: Variables::of(code),
        blocks: 0,
        text: "let one = near.header.one;\nlet minus_zero = near.header.minus_zero;\n".into(),
    };
    for (id, (columns, iterations)) in code.tapes.iter().zip(tapes).enumerate() {
        for column in 0..columns.len() {
            writer.line(format!("var tape{id}_{column}: array<u32, {iterations}>;"));
        }
    }
    let [setup, sample] = [&code.setup, &code.sample].map(|steps| {
        writer.declare();
        writer.steps(steps);
        std::mem::take(&mut writer.text)
    });
    Statements { setup, sample }
}

struct Writer<'c> {
    code: &'c Code,
    arithmetic: Arithmetic,
    ports: &'c mut dyn Ports,
    base: usize,
    tapes: &'c [u32],
    declarations: Declarations,
    variables: Variables,
    /// How many have been opened.
    blocks: usize,
    text: String,
}

impl Writer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    /// Declares the variables of the block that has just opened.
    fn declare(&mut self) {
        for var in std::mem::take(&mut self.declarations.declared[self.blocks]) {
            let zero = self.variables.converted(var, Expression::Word("0u".into()));
            self.line(format!("var {var} = {zero};"));
        }
        self.blocks += 1;
    }

    fn any(&self, var: Var) -> String {
        let holds = self.variables.truth(var);
        if self.code.varies(var) {
            self.ports.any(holds)
        } else {
            holds
        }
    }

    /// Whether lanes may diverge at the branch around these steps. That saves the vote, and the masks
    /// within. They must stay together for whatever has to be the same in all of them afterwards.
    fn needs_no_bundle(&self, body: &[Step]) -> bool {
        let mut is_alone = true;
        Code::walk(body, &mut |step| {
            is_alone &= match *step {
                Step::Set(var, _) => {
                    self.code.varies(var) || self.declarations.is_immutable[var.0 as usize]
                }
                Step::Record { id, column, .. } => self.code.tapes[id as usize][column as usize],
                Step::Accumulate { index, .. } => index.is_none(),
                Step::Output { .. } | Step::If { .. } => true,
                Step::Loop { .. } => false,
            }
        });
        is_alone
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            if matches!(step, Step::If { .. } | Step::Loop { .. }) {
                self.text += &self.ports.flush();
            }
            match *step {
                Step::Set(var, source) => {
                    let is_new = self.declarations.is_immutable[var.0 as usize];
                    let keyword = if is_new { "let " } else { "" };
                    let value = self.variables.converted(var, self.value(source));
                    self.line(format!("{keyword}{var} = {value};"));
                }
                Step::Output { column, value } => {
                    let value = self.variables.word(value);
                    self.line(format!("outputs[output + {column}u * TILE] = {value};"));
                }
                Step::Accumulate {
                    slots,
                    index,
                    value,
                    factor,
                    scale,
                } => {
                    let factors = [Some(value), factor, scale].into_iter().flatten();
                    let value = factors
                        .map(|var| self.variables.float(var))
                        .collect::<Vec<_>>()
                        .join(" * ");
                    let index = index.map(|index| Index {
                        offset: self.offset(index, slots.len),
                        varies: self.code.varies(index),
                    });
                    let statement = self.ports.accumulate(slots, index, value);
                    self.line(statement);
                }
                Step::Record { id, column, value } => {
                    let place = self.tape(id, column, iteration_counter(self.code, id));
                    self.line(format!("{place} = {};", self.variables.word(value)));
                }
                Step::If { any, ref body } => {
                    let test = if self.needs_no_bundle(body) {
                        self.variables.truth(any)
                    } else {
                        self.any(any)
                    };
                    self.line(format!("if {test} {{"));
                    self.declare();
                    self.steps(body);
                    self.line("}");
                }
                Step::Loop {
                    id,
                    ref test,
                    again,
                    ref body,
                } => self.repeat(id, test, again, body),
            }
        }
        self.text += &self.ports.flush();
    }

    fn repeat(&mut self, id: u32, test: &[Step], again: Var, body: &[Step]) {
        let (iteration, taped) = (
            iteration_counter(self.code, id),
            &self.code.tapes[id as usize],
        );
        self.line(format!("for ({iteration} = 0u; ; {iteration}++) {{"));
        self.declare();
        self.steps(test);
        self.line(format!("work_done += {}u;", 1 + work(test) + work(body)));
        self.line(format!(
            "if !({}) | (work_done > near.header.allowance) {{ break; }}",
            self.any(again)
        ));
        self.steps(body);
        self.line("}");
        if !taped.is_empty() {
            self.line(format!(
                "if {iteration} >= {}u {{ atomicMax(&summary[{}], {iteration} + 1u); }}",
                self.tapes[id as usize],
                tape_status(id as usize)
            ));
        }
    }

    fn tape(&self, id: u32, column: u32, iteration: Var) -> String {
        format!(
            "tape{id}_{column}[{}]",
            self.offset(iteration, self.tapes[id as usize])
        )
    }

    /// An index into `len` words. One out of range picks the last.
    fn offset(&self, index: Var, len: u32) -> String {
        format!("min({}, {}u)", self.variables.word(index), len - 1)
    }

    fn value(&self, source: Source) -> Expression {
        let variables = &self.variables;
        Expression::Word(match source {
            Source::Copy(var) => return variables.read(var),
            Source::Op(op, operands) => return operation(op, operands, variables, self.arithmetic),
            Source::Call(func, operand) => return call(func, operand, variables),
            Source::Column(column) => self.ports.column(column),
            Source::Load {
                memory,
                first,
                len,
                index,
            } => self.load(memory, first, index.map(|index| self.offset(index, len))),
            Source::Iteration(id) => iteration_counter(self.code, id).to_string(),
            Source::Recall {
                id,
                column,
                iteration,
            } => self.tape(id, column, iteration),
        })
    }

    fn load(&self, memory: Memory, first: u32, offset: Option<String>) -> String {
        let word = self.base + first as usize;
        match (memory, offset) {
            (Memory::LiveIterations, offset) => self.ports.live_iteration(first, offset),
            (Memory::Texels(channel), offset) => format!(
                "texels[near.header.first_texels[{channel}] + {}]",
                address(first as usize, offset)
            ),
            (Memory::Uniforms, None)
                if let Some(Uniform::Const(bits)) = self.code.uniforms.get(first as usize) =>
            {
                format!("{bits}u")
            }
            (Memory::Uniforms, None) if word < NEAR_WORDS => {
                format!("near.words[{}][{}]", word / 4, word % 4)
            }
            (Memory::Uniforms, offset) => format!("far[{}]", address(HEADER_WORDS + word, offset)),
        }
    }
}

/// The operations in `steps` if every branch is taken. An inner loop counts its own as it runs.
fn work(steps: &[Step]) -> usize {
    let of_step = |step: &Step| match step {
        Step::If { body, .. } => 1 + work(body),
        _ => 1,
    };
    steps.iter().map(of_step).sum()
}

pub fn address(first: usize, offset: Option<String>) -> String {
    offset.map_or(format!("{first}u"), |offset| format!("{first}u + {offset}"))
}
