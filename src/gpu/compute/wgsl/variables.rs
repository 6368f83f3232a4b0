//! The type of each variable, and how it is read as another.
//!
//! A variable is a `u32`, unless it only ever holds a truth value. As a `bool` that lives in a
//! predicate register, and the driver can see which tests a branch has settled.

use crate::gpu::compute::program::{Constants, constants};
use crate::ir::{FALSE, Op, TRUE};
use crate::passes::{Code, Source, Step, Var};

pub enum Expression {
    Word(String),
    Truth(String),
}

pub struct Variables {
    pub constants: Constants,
    /// By variable, whether it is always all ones or all zeros.
    truths: Vec<bool>,
}

impl Variables {
    pub fn of(code: &Code) -> Variables {
        let mut variables = Variables {
            constants: constants(code),
            truths: vec![true; code.varying.len()],
        };
        // A later iteration of a loop can give a variable a value that is not a truth value.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            code.walk_all(&mut |step| {
                if let Step::Set(var, source) = *step
                    && !variables.gives_truth(var, source)
                {
                    has_changed |= std::mem::take(&mut variables.truths[var.0 as usize]);
                }
            });
        }
        variables
    }

    fn gives_truth(&self, var: Var, source: Source) -> bool {
        use Op::*;
        match source {
            Source::Op(Select, [_, yes, no]) => self.is_truth(yes) && self.is_truth(no),
            Source::Copy(_) | Source::Op(And | Or | Not | BitAnd | BitOr, _) => {
                source.reads().all(|read| self.is_truth(read))
            }
            Source::Op(op, _) => op.gives_truth(),
            _ => matches!(self.constants.get(&var), Some(&(FALSE | TRUE))),
        }
    }

    pub fn is_truth(&self, var: Var) -> bool {
        self.truths.get(var.0 as usize) == Some(&true)
    }

    /// A constant zero is a number more often than not.
    fn is_bool(&self, var: Var) -> bool {
        self.is_truth(var) && !self.constants.contains_key(&var)
    }

    pub fn read(&self, var: Var) -> Expression {
        if self.is_bool(var) {
            Expression::Truth(var.to_string())
        } else {
            Expression::Word(var.to_string())
        }
    }

    pub fn word(&self, var: Var) -> String {
        self.read(var).word()
    }

    pub fn truth(&self, var: Var) -> String {
        self.read(var).truth()
    }

    pub fn float(&self, var: Var) -> String {
        format!("bitcast<f32>({})", self.word(var))
    }

    /// A value, in the type of the variable that it is for.
    pub fn converted(&self, var: Var, value: Expression) -> String {
        if self.is_bool(var) {
            value.truth()
        } else {
            value.word()
        }
    }
}

impl Expression {
    fn word(self) -> String {
        match self {
            Expression::Word(word) => word,
            Expression::Truth(holds) => format!("select(0u, 0xffffffffu, {holds})"),
        }
    }

    fn truth(self) -> String {
        match self {
            Expression::Word(word) => format!("(({word}) != 0u)"),
            Expression::Truth(holds) => holds,
        }
    }
}
