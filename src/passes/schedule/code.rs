//! The scheduled form of a program, which every back end runs.
//!
//! A back end runs the steps for a bundle of samples at once: one lane each. It skips an `If` and
//! leaves a `Loop` only when no lane wants it, so other lanes compute garbage meanwhile. The steps
//! never let that garbage reach an output or a slot.

use std::fmt::{self, Display, Formatter};

use crate::ir::{Func, Op, Slots};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Var(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Code {
    /// Runs once for each set of uniforms. Its variables keep their values for `sample`.
    pub setup: Vec<Step>,
    pub sample: Vec<Step>,
    /// For each variable, whether it can differ between lanes.
    pub varying: Vec<bool>,
    /// For each loop, whether each column of its tape can differ between lanes.
    pub tapes: Vec<Vec<bool>>,
    /// The loops whose last iteration is read after them, to go back through their iterations.
    pub revisited: Vec<u32>,
    /// What [`Memory::Uniforms`] must hold.
    pub uniforms: Vec<Uniform>,
    /// How many words of each [`Memory`] the steps can read.
    pub extents: [usize; Memory::COUNT],
    /// How many input columns, output columns and slots the steps use.
    pub columns: usize,
    pub outputs: usize,
    pub slots: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Uniform {
    Const(u32),
    Wire(u32),
    Input(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Uniforms,
    LiveIterations,
    /// The picture of one channel.
    Texels(u8),
}

impl Memory {
    pub const COUNT: usize = 2 + crate::picture::CHANNELS;

    /// Its place in an array that has an element for each memory.
    pub fn index(self) -> usize {
        match self {
            Memory::Uniforms => 0,
            Memory::LiveIterations => 1,
            Memory::Texels(channel) => 2 + usize::from(channel),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    Set(Var, Source),
    Output {
        column: u32,
        value: Var,
    },
    /// Adds `value`, times `factor` and `scale` if there are any, to a slot. An index out of range picks
    /// the last. The scale is the same in all lanes. There is neither where the index varies.
    Accumulate {
        slots: Slots,
        index: Option<Var>,
        value: Var,
        factor: Option<Var>,
        scale: Option<Var>,
    },
    /// Puts a value on a loop's tape, for the current iteration.
    Record {
        id: u32,
        column: u32,
        value: Var,
    },
    If {
        any: Var,
        body: Vec<Step>,
    },
    /// Each iteration runs `test`. If `again` then holds in any lane, it runs `body`.
    Loop {
        id: u32,
        test: Vec<Step>,
        again: Var,
        body: Vec<Step>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Copy(Var),
    Op(Op, [Var; 3]),
    /// Only of a function that the back end asked to keep.
    Call(Func, Var),
    Column(u32),
    /// The word at `first + index`. An index of `len` or more picks the last.
    Load {
        memory: Memory,
        first: u32,
        len: u32,
        index: Option<Var>,
    },
    /// The iteration that a loop is on, or after it, the last that it took.
    Iteration(u32),
    /// Entry `column` of a loop's tape. `iteration` is the same in all lanes.
    Recall {
        id: u32,
        column: u32,
        iteration: Var,
    },
}

impl Source {
    pub fn reads(self) -> impl Iterator<Item = Var> {
        let (vars, count) = match self {
            Source::Op(op, vars) => (vars, op.arity()),
            Source::Copy(var)
            | Source::Call(_, var)
            | Source::Load {
                index: Some(var), ..
            }
            | Source::Recall { iteration: var, .. } => ([var; 3], 1),
            _ => ([Var(0); 3], 0),
        };
        vars.into_iter().take(count)
    }
}

impl Step {
    /// The variables that it reads, apart from those of the steps within it.
    pub fn reads(&self) -> impl Iterator<Item = Var> + use<> {
        let vars = match *self {
            Step::Set(_, source) => {
                let mut reads = source.reads();
                std::array::from_fn(|_| reads.next())
            }
            Step::Accumulate {
                index,
                value,
                factor,
                scale,
                ..
            } => [index, Some(value), factor, scale],
            Step::Output { value: var, .. }
            | Step::Record { value: var, .. }
            | Step::If { any: var, .. }
            | Step::Loop { again: var, .. } => [Some(var), None, None, None],
        };
        vars.into_iter().flatten()
    }
}

impl Code {
    pub fn varies(&self, var: Var) -> bool {
        self.varying[var.0 as usize]
    }

    /// For each variable, what it is set to, unless it is set more than once.
    pub fn definitions(&self) -> Vec<Option<Source>> {
        let (mut definitions, mut is_set) = (
            vec![None; self.varying.len()],
            vec![false; self.varying.len()],
        );
        self.walk_all(&mut |step| {
            if let Step::Set(Var(var), source) = *step {
                definitions[var as usize] =
                    (!std::mem::replace(&mut is_set[var as usize], true)).then_some(source);
            }
        });
        definitions
    }

    /// Visits every step of the set-up, and then of the sample.
    pub fn walk_all(&self, visit: &mut impl FnMut(&Step)) {
        Code::walk(&self.setup, visit);
        Code::walk(&self.sample, visit);
    }

    /// Visits every step, outer ones first.
    pub fn walk(steps: &[Step], visit: &mut impl FnMut(&Step)) {
        for step in steps {
            visit(step);
            match step {
                Step::If { body, .. } => Code::walk(body, visit),
                Step::Loop { test, body, .. } => [test, body]
                    .into_iter()
                    .for_each(|part| Code::walk(part, visit)),
                _ => {}
            }
        }
    }
}

impl Display for Var {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "setup:")?;
        self.print(f, &self.setup, 2)?;
        writeln!(f, "sample:")?;
        self.print(f, &self.sample, 2)
    }
}

impl Code {
    fn print(&self, f: &mut Formatter, steps: &[Step], indent: usize) -> fmt::Result {
        let list = |vars: &mut dyn Iterator<Item = Var>| {
            vars.map(|var| format!(" {var}")).collect::<String>()
        };
        for step in steps {
            write!(f, "{:indent$}", "")?;
            match step {
                Step::Set(var, source) => {
                    let what = match *source {
                        Source::Copy(_) => "copy".into(),
                        Source::Op(op, _) => format!("{op:?}"),
                        Source::Call(func, _) => format!("{func:?}"),
                        Source::Column(column) => format!("column {column}"),
                        Source::Load {
                            memory: Memory::Uniforms,
                            first,
                            index: None,
                            ..
                        } => format!("{:?}", self.uniforms[first as usize]),
                        Source::Load { memory, first, .. } => format!("{memory:?} from {first}"),
                        Source::Iteration(id) => format!("iteration of loop {id}"),
                        Source::Recall { id, column, .. } => {
                            format!("column {column} of tape {id} on iteration")
                        }
                    };
                    writeln!(f, "{var} = {what}{}", list(&mut source.reads()))?;
                }
                Step::Output { column, value } => writeln!(f, "output {column} = {value}")?,
                Step::Accumulate {
                    slots,
                    index,
                    value,
                    factor,
                    scale,
                } => {
                    let index = index.map_or(String::new(), |index| format!(" + {index}"));
                    writeln!(
                        f,
                        "slot {}{index} +={}",
                        slots.first,
                        list(&mut [*value].into_iter().chain(*factor).chain(*scale))
                    )?;
                }
                Step::Record { id, column, value } => {
                    writeln!(f, "column {column} of tape {id} = {value}")?
                }
                Step::If { any, body } => {
                    writeln!(f, "if {any}:")?;
                    self.print(f, body, indent + 2)?;
                }
                Step::Loop {
                    id,
                    test,
                    again,
                    body,
                } => {
                    writeln!(f, "loop {id}:")?;
                    self.print(f, test, indent + 2)?;
                    writeln!(f, "{:indent$}while {again}:", "")?;
                    self.print(f, body, indent + 2)?;
                }
            }
        }
        Ok(())
    }
}
