//! Replaces each `switch` that a compiler would refuse by `if`s in a loop that runs once.
//!
//! Neither Godot 4 nor FXC takes a `continue` inside a `switch`. Godot's parser also ends a block at
//! a `break` or a `return` anywhere within a case, and wants `default` last, so it gets no `switch` at all.

use naga::BinaryOperator::{Equal, LogicalOr};
use naga::{Literal, ScalarKind, SwitchValue};

use super::tidy::continues;
use super::tree::{Block, Case, Dialect, Expr, Loop, Op, Program, Role, Stmt, Type};

pub fn replace_unsupported(program: &mut Program, dialect: Dialect) {
    let mut functions = std::mem::take(&mut program.functions);
    for function in &mut functions {
        replace_in(&mut function.body, program, dialect);
    }
    program.functions = functions;
}

fn replace_in(block: &mut Block, program: &mut Program, dialect: Dialect) {
    for mut statement in std::mem::take(block) {
        for inner in statement.blocks_mut() {
            replace_in(inner, program, dialect);
        }
        match statement {
            Stmt::Switch(selector, cases)
                if dialect == Dialect::Godot
                    || dialect == Dialect::Hlsl
                        && cases.iter().any(|case| continues(&case.body)) =>
            {
                push_as_loop(block, selector, cases, program)
            }
            other => block.push(other),
        }
    }
}

/// Every case ends in a jump, and its `break` now leaves the loop.
fn push_as_loop(block: &mut Block, mut selector: Expr, cases: Vec<Case>, program: &mut Program) {
    if !selector.is_trivial() {
        let var = program.add_variable("selector", selector.ty.clone(), Role::Local);
        block.push(Stmt::Assign(program.value_of(var), selector));
        selector = program.value_of(var);
    }
    let (mut body, mut default) = (Block::new(), vec![Stmt::Break]);
    for case in cases {
        match condition(&selector, &case.labels) {
            Some(condition) => body.push(Stmt::If(condition, case.body, Block::new())),
            None => default = case.body,
        }
    }
    body.extend(default);

    // A `continue` was meant for the loop around the `switch`, so a flag takes it there.
    let mut after = None;
    if continues(&body) {
        let flag = program.add_variable("skip", Type::BOOL, Role::Local);
        let flag = program.value_of(flag);
        let set = |value| Stmt::Assign(flag.clone(), Expr::number(ScalarKind::Bool, value));
        block.push(set(0));
        break_instead_of_continue(&mut body, &set(1));
        after = Some(Stmt::If(flag, vec![Stmt::Continue], Block::new()));
    }
    block.push(Stmt::Loop(Loop {
        body,
        ..Loop::default()
    }));
    block.extend(after);
}

/// Whether the selector has one of the labels, or `None` if one of them is `default`.
fn condition(selector: &Expr, labels: &[SwitchValue]) -> Option<Expr> {
    let test = |label: &SwitchValue| {
        let label = Expr::literal(match *label {
            SwitchValue::I32(value) => Literal::I32(value),
            SwitchValue::U32(value) => Literal::U32(value),
            SwitchValue::Default => return None,
        });
        Some(Expr::new(
            Type::BOOL,
            Op::Binary(Equal),
            [selector.clone(), label],
        ))
    };
    let tests: Option<Vec<Expr>> = labels.iter().map(test).collect();
    tests?.into_iter().reduce(|a, b| a.binary(LogicalOr, b))
}

fn break_instead_of_continue(block: &mut Block, set_flag: &Stmt) {
    for mut statement in std::mem::take(block) {
        if statement == Stmt::Continue {
            block.push(set_flag.clone());
            statement = Stmt::Break;
        } else if let Stmt::If(_, accept, reject) = &mut statement {
            break_instead_of_continue(accept, set_flag);
            break_instead_of_continue(reject, set_flag);
        }
        block.push(statement);
    }
}
