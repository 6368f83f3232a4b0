//! What statements and calls read and write.

use std::collections::BTreeSet;

use crate::export::tree::{Expr, Op, Program, Role, Stmt, Var};

/// What a caller can see of a function.
#[derive(Default)]
pub struct Effects {
    /// Globals, by the function or those it calls.
    pub reads: BTreeSet<Var>,
    pub writes: BTreeSet<Var>,
    by_reference: Vec<bool>,
    discards: bool,
}

/// The effects of each function.
pub struct Calls(pub Vec<Effects>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl Calls {
    pub fn of(program: &Program) -> Self {
        let mut calls = Self(Vec::new());
        for function in &program.functions {
            let by_reference = function
                .parameters
                .iter()
                .map(|parameter| parameter.by_reference)
                .collect();
            let mut effects = Effects {
                by_reference,
                ..Effects::default()
            };
            Stmt::walk(&function.body, &mut |statement| {
                let calls_discard =
                    |expr: &Expr| calls.callee(expr).is_some_and(|callee| callee.discards);
                effects.discards |= *statement == Stmt::Discard
                    || statement
                        .exprs()
                        .iter()
                        .any(|expr| expr.any(&calls_discard));
                calls.all_accesses(statement, &mut |var, access| {
                    match access {
                        _ if program[var].role != Role::Global => false,
                        Access::Read => effects.reads.insert(var),
                        Access::Write => effects.writes.insert(var),
                    };
                });
            });
            calls.0.push(effects);
        }
        calls
    }

    fn callee(&self, expr: &Expr) -> Option<&Effects> {
        match expr.op {
            Op::Call(function) => Some(&self.0[function]),
            _ => None,
        }
    }

    /// Whether computing `expr` changes nothing. A call that does is never an operand.
    pub fn is_pure(&self, expr: &Expr) -> bool {
        self.callee(expr).is_none_or(|callee| {
            callee.writes.is_empty() && !callee.discards && !callee.by_reference.contains(&true)
        })
    }

    pub fn passes_reference(&self, expr: &Expr, operand: usize) -> bool {
        self.callee(expr)
            .is_some_and(|callee| callee.by_reference[operand])
    }

    /// The accesses written out in a statement's own expressions, once for each mention.
    pub fn accesses(&self, statement: &Stmt, visit: &mut impl FnMut(Var, Access)) {
        let mut exprs = statement.exprs();
        if let Stmt::Assign(place, _) = statement {
            exprs.remove(0);
            self.place_accesses(place, visit);
        }
        for expr in exprs {
            self.value_accesses(expr, visit);
        }
    }

    /// Those, and the accesses of the functions that it calls.
    pub fn all_accesses(&self, statement: &Stmt, visit: &mut impl FnMut(Var, Access)) {
        self.accesses(statement, visit);
        for expr in statement.exprs() {
            expr.walk(&mut |expr| {
                if let Some(callee) = self.callee(expr) {
                    callee
                        .reads
                        .iter()
                        .for_each(|&var| visit(var, Access::Read));
                    callee
                        .writes
                        .iter()
                        .for_each(|&var| visit(var, Access::Write));
                }
            });
        }
    }

    pub fn value_accesses(&self, expr: &Expr, visit: &mut impl FnMut(Var, Access)) {
        if let Op::Variable(var) = expr.op {
            visit(var, Access::Read);
        }
        for (index, operand) in expr.operands.iter().enumerate() {
            self.value_accesses(operand, visit);
            if self.passes_reference(expr, index) {
                operand
                    .root()
                    .into_iter()
                    .for_each(|var| visit(var, Access::Write));
            }
        }
    }

    fn place_accesses(&self, place: &Expr, visit: &mut impl FnMut(Var, Access)) {
        match (place.as_variable(), place.operands.split_first()) {
            (Some(var), _) => visit(var, Access::Write),
            (_, Some((base, indices))) => {
                self.place_accesses(base, visit);
                indices
                    .iter()
                    .for_each(|index| self.value_accesses(index, visit));
            }
            _ => {}
        }
    }
}

/// How often each variable is mentioned in the whole program.
pub struct Uses {
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
}

impl Uses {
    pub fn of(program: &Program, calls: &Calls) -> Self {
        let zeros = vec![0; program.variables.len()];
        let mut uses = Self {
            reads: zeros.clone(),
            writes: zeros,
        };
        for function in &program.functions {
            Stmt::walk(&function.body, &mut |statement| {
                calls.accesses(statement, &mut |var, access| match access {
                    Access::Read => uses.reads[var.0] += 1,
                    Access::Write => uses.writes[var.0] += 1,
                });
            });
        }
        uses
    }
}
