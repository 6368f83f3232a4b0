//! Writes steps as WGSL statements.

use super::homes::{Homes, turn_counter};
use super::ops::expression;
use crate::gpu::compute::memory::{HEADER_WORDS, NEAR_WORDS, tape_status};
use crate::gpu::compute::program::{Constants, constants};
use crate::ir::Slots;
use crate::passes::{Code, Memory, Source, Step, Uniform, Var};

/// What a program's steps are connected to.
pub trait Ports {
    /// The condition that `var`, which differs between lanes, holds in any.
    fn any(&self, var: Var) -> String;
    fn column(&self, column: u32) -> String;
    /// The word at `first + offset` of the lists of live turns, with no offset for a list's length.
    fn live_turn(&self, first: u32, offset: Option<String>) -> String;
    /// The statement that adds the float `value` to a slot.
    fn accumulate(&mut self, slots: Slots, index: Option<Var>, value: String) -> String;
    /// The statements for additions that were put off, to be made together.
    fn flush(&mut self) -> String {
        String::new()
    }
}

/// The statements of a function that runs `code`.
pub struct Statements {
    pub setup: String,
    pub sample: String,
}

/// The code's uniforms start at word `base`. `tapes` has the turns that each loop's tape holds.
pub fn write(code: &Code, ports: &mut dyn Ports, base: usize, tapes: &[u32]) -> Statements {
    let mut writer = Writer {
        code,
        ports,
        base,
        tapes,
        homes: Homes::find(code),
        constants: constants(code),
        blocks: 0,
        text: "let one = near.header.one;\nlet minus_zero = near.header.minus_zero;\n".into(),
    };
    for (id, (columns, turns)) in code.tapes.iter().zip(tapes).enumerate() {
        for column in 0..columns.len() {
            writer.line(format!("var tape{id}_{column}: array<u32, {turns}>;"));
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
    ports: &'c mut dyn Ports,
    base: usize,
    tapes: &'c [u32],
    homes: Homes,
    constants: Constants,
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
        for var in std::mem::take(&mut self.homes.declared[self.blocks]) {
            self.line(format!("var {var} = 0u;"));
        }
        self.blocks += 1;
    }

    fn any(&self, var: Var) -> String {
        if self.code.varies(var) {
            self.ports.any(var)
        } else {
            format!("{var} != 0u")
        }
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            if matches!(step, Step::If { .. } | Step::Loop { .. }) {
                self.text += &self.ports.flush();
            }
            match *step {
                Step::Set(var, source) => {
                    let is_new = self.homes.is_immutable[var.0 as usize];
                    let keyword = if is_new { "let " } else { "" };
                    self.line(format!("{keyword}{var} = {};", self.value(source)));
                }
                Step::Output { column, value } => {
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
                        .map(|var| format!("bitcast<f32>({var})"))
                        .collect::<Vec<_>>()
                        .join(" * ");
                    let statement = self.ports.accumulate(slots, index, value);
                    self.line(statement);
                }
                Step::Record { id, column, value } => {
                    let place = self.tape(id, column, turn_counter(self.code, id));
                    self.line(format!("{place} = {value};"));
                }
                Step::If { any, ref body } => {
                    self.line(format!("if {} {{", self.any(any)));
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
        let (turn, taped) = (turn_counter(self.code, id), &self.code.tapes[id as usize]);
        self.line(format!("for ({turn} = 0u; ; {turn}++) {{"));
        self.declare();

        self.steps(test);
        self.line("turns_taken++;");
        self.line(format!(
            "if !({}) | (turns_taken > MOST_TURNS) {{ break; }}",
            self.any(again)
        ));
        self.steps(body);
        self.line("}");
        if !taped.is_empty() {
            self.line(format!(
                "if {turn} >= {}u {{ atomicMax(&summary[{}], {turn} + 1u); }}",
                self.tapes[id as usize],
                tape_status(id as usize)
            ));
        }
    }

    fn tape(&self, id: u32, column: u32, turn: Var) -> String {
        let last = self.tapes[id as usize] - 1;
        format!("tape{id}_{column}[min({turn}, {last}u)]")
    }

    fn value(&self, source: Source) -> String {
        match source {
            Source::Copy(var) => var.to_string(),
            Source::Op(op, operands) => expression(op, operands, &self.constants),
            Source::Column(column) => self.ports.column(column),
            Source::Load {
                memory,
                first,
                len,
                index,
            } => self.load(memory, first, index.map(|index| offset(index, len))),
            Source::Turn(id) => turn_counter(self.code, id).to_string(),
            Source::Recall { id, column, turn } => self.tape(id, column, turn),
        }
    }

    fn load(&self, memory: Memory, first: u32, offset: Option<String>) -> String {
        let word = self.base + first as usize;
        match (memory, offset) {
            (Memory::LiveTurns, offset) => self.ports.live_turn(first, offset),
            (Memory::Texels, offset) => format!("texels[{}]", address(first as usize, offset)),
            (Memory::Uniforms, None)
                if let Uniform::Const(bits) = self.code.uniforms[first as usize] =>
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

/// An index into `len` words. One out of range picks the last.
pub fn offset(index: Var, len: u32) -> String {
    format!("min({index}, {}u)", len - 1)
}

pub fn address(first: usize, offset: Option<String>) -> String {
    offset.map_or(format!("{first}u"), |offset| format!("{first}u + {offset}"))
}
