//! Folds temporaries into the expressions that use them, and drops what nothing reads.

use std::collections::BTreeSet;

use super::effects::{Access, Calls, Uses};
use super::flow;
use crate::export::tree::{Block, Expr, Op, Program, Role, Stmt, Var, Variable};

/// How many statements a value may move past. It keeps the work linear in a long function.
const REACH: usize = 64;

pub fn fold_temporaries(program: &mut Program) {
    loop {
        let calls = Calls::of(program);
        let uses = Uses::of(program, &calls);
        let mut folder = Folder {
            variables: &program.variables,
            calls,
            uses,
            changed: false,
        };
        for function in &mut program.functions {
            folder.block(&mut function.body);
        }
        if !folder.changed {
            return;
        }
    }
}

struct Folder<'a> {
    variables: &'a [Variable],
    calls: Calls,
    /// Never too low, though too high for what this round has removed.
    uses: Uses,
    changed: bool,
}

impl Folder<'_> {
    /// Goes backwards, so that a value meets a user into which the later values have been folded.
    fn block(&mut self, block: &mut Block) {
        let mut later = Block::new();
        while let Some(mut statement) = block.pop() {
            for inner in statement.blocks_mut() {
                self.block(inner);
            }
            self.changed |= flow::simplify(&mut statement, &self.calls);
            if let Stmt::If(_, accept, reject) = &mut statement
                && accept.last().is_some_and(Stmt::is_jump)
            {
                // No `else` is needed after a jump.
                self.changed |= !reject.is_empty();
                later.extend(reject.drain(..).rev());
            }
            if self.absorb(&statement, &mut later) {
                self.changed = true;
            } else {
                later.push(statement);
            }
        }
        later.reverse();
        *block = later;
    }

    /// Tries to do without `statement`, by changing those after it, of which the nearest is last.
    fn absorb(&mut self, statement: &Stmt, later: &mut Block) -> bool {
        let (place, value) = match statement {
            Stmt::Assign(place, value) => (place, value),
            Stmt::If(condition, accept, reject) => {
                return accept.is_empty() && reject.is_empty() && self.calls.is_pure(condition);
            }
            _ => return false,
        };
        let Some(var) = place.root() else {
            return false;
        };
        let role = self.variables[var.0].role;
        if role != Role::Parameter && self.uses.reads[var.0] == 0 {
            later.extend((!self.calls.is_pure(value)).then(|| Stmt::Call(value.clone())));
            return true;
        }
        if role != Role::Temporary || place.as_variable().is_none() {
            return false;
        }
        if let Some(next) = later.last_mut()
            && let Some(merged) = flow::short_circuit(place, value, next, &self.calls)
        {
            *next = merged;
            return true;
        }
        // HLSL builds arrays and structs only as the value of a variable.
        let is_nestable =
            self.calls.is_pure(value) && !(value.ty.is_aggregate() && value.op == Op::Construct);
        match (self.uses.writes[var.0], self.uses.reads[var.0]) {
            (1, 1) if !is_nestable => self.hand_over(var, value, later),
            (1, reads) if is_nestable && (reads == 1 || value.is_trivial()) => {
                self.substitute(var, value, later)
            }
            _ => false,
        }
    }

    /// `t = value; x = t` is `x = value`. An aggregate may also go into the one that holds it.
    fn hand_over(&mut self, var: Var, value: &Expr, later: &mut Block) -> bool {
        let is_pure = self.calls.is_pure(value);
        let slot = match later.last_mut() {
            Some(Stmt::Assign(_, whole)) if is_pure && whole.op == Op::Construct => whole
                .operands
                .iter_mut()
                .find(|part| part.as_variable() == Some(var)),
            Some(Stmt::Assign(place, slot)) if place.as_variable().is_some() => Some(slot),
            Some(Stmt::Return(Some(slot)) | Stmt::If(slot, ..)) if !is_pure => Some(slot),
            _ => None,
        };
        let slot = slot.filter(|slot| slot.as_variable() == Some(var));
        slot.map(|slot| *slot = value.clone()).is_some()
    }

    /// Writes `value` wherever `var` is read, if all those places come before anything changes it.
    fn substitute(&mut self, var: Var, value: &Expr, later: &mut Block) -> bool {
        let mut needs = BTreeSet::new();
        self.calls
            .all_accesses(&Stmt::Call(value.clone()), &mut |needed, _| {
                needs.insert(needed);
            });
        let reads = self.uses.reads[var.0];
        let mut found = 0;
        for index in (0..later.len()).rev().take(REACH) {
            let statement = &later[index];
            if matches!(statement, Stmt::Loop(_)) {
                return false;
            }
            let mut disturbs = !statement.blocks().is_empty();
            self.calls
                .all_accesses(statement, &mut |touched, access| match access {
                    Access::Read => found += usize::from(touched == var),
                    Access::Write => disturbs |= needs.contains(&touched),
                });
            if found == reads {
                for expr in later[index..].iter_mut().flat_map(Stmt::exprs_mut) {
                    expr.walk_mut(&mut |expr| {
                        if expr.as_variable() == Some(var) {
                            *expr = value.clone();
                        }
                    });
                }
                self.calls.value_accesses(value, &mut |needed, _| {
                    self.uses.reads[needed.0] += reads - 1
                });
                return true;
            }
            if disturbs {
                return false;
            }
        }
        false
    }
}
