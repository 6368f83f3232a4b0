//! Finds `?:`, `&&`, `||`, `for` and `while` again in plain branches and endless loops.

use naga::{BinaryOperator, ScalarKind, SwitchValue};

use super::effects::Calls;
use crate::export::tree::{Block, Expr, Loop, Op, Program, Role, Stmt, Type};

/// Improves one statement, and tells whether it could.
pub fn simplify(statement: &mut Stmt, calls: &Calls) -> bool {
    match statement {
        Stmt::If(condition, accept, reject) => match (accept.as_slice(), reject.as_slice()) {
            ([], [_, ..]) | ([_, _, ..] | [Stmt::Continue], [Stmt::Break]) => {
                condition.replace(Expr::negated_condition);
                std::mem::swap(accept, reject);
            }
            ([Stmt::Assign(place, yes)], [Stmt::Assign(same, no)])
                if place == same
                    && place.ty.kind().is_some()
                    && place.as_variable().is_some()
                    && calls.is_pure(condition)
                    && is_cheap(yes)
                    && is_cheap(no) =>
            {
                *statement = Stmt::Assign(
                    place.clone(),
                    condition.clone().select(yes.clone(), no.clone()),
                );
            }
            _ => return false,
        },
        Stmt::Loop(Loop {
            condition, body, ..
        }) => match body.as_slice() {
            [.., Stmt::Continue] => drop(body.pop()),
            [Stmt::If(leave, accept, reject), ..]
                if condition.is_none()
                    && *accept == [Stmt::Break]
                    && reject.is_empty()
                    && calls.is_pure(leave) =>
            {
                *condition = Some(leave.clone().negated_condition());
                body.remove(0);
            }
            _ => return false,
        },
        // The front end leaves a `switch` only as something to break out of, which some compilers mishandle.
        Stmt::Switch(_, cases)
            if cases.len() == 1
                && cases[0].labels == [SwitchValue::Default]
                && !continues(&cases[0].body) =>
        {
            let body = cases.remove(0).body;
            *statement = Stmt::Loop(Loop {
                body,
                ..Loop::default()
            });
        }
        _ => return false,
    }
    true
}

/// WGSL and older HLSL compute both sides of a selection.
fn is_cheap(expr: &Expr) -> bool {
    !expr.any(&|expr| matches!(expr.op, Op::Call(_)))
}

/// `place = first; if (first) place = second;` as one statement with `&&`, and likewise with `||`.
pub fn short_circuit(place: &Expr, first: &Expr, next: &Stmt, calls: &Calls) -> Option<Stmt> {
    let Stmt::If(condition, accept, reject) = next else {
        return None;
    };
    let ([Stmt::Assign(same, second)], [], true) =
        (accept.as_slice(), reject.as_slice(), first.ty == Type::BOOL)
    else {
        return None;
    };
    let operator = match condition {
        _ if condition == first => BinaryOperator::LogicalAnd,
        _ if *condition == first.clone().negated_condition() => BinaryOperator::LogicalOr,
        _ => return None,
    };
    let is_movable =
        |expr: &Expr| calls.is_pure(expr) && place.root().is_some_and(|var| !expr.mentions(var));
    (same == place && is_movable(first) && is_movable(second)).then(|| {
        Stmt::Assign(
            place.clone(),
            first.clone().binary(operator, second.clone()),
        )
    })
}

/// Leaves each loop a step of at most one assignment, and each function a plain ending.
pub fn finish(program: &mut Program) {
    let mut functions = std::mem::take(&mut program.functions);
    for function in &mut functions {
        finish_block(&mut function.body, program);
        function.body.pop_if(|last| *last == Stmt::Return(None));
        if let Some(ty) = &function.result
            && !function.body.last().is_some_and(Stmt::is_jump)
        {
            // Some compilers do not see that the end cannot be reached.
            let unreached = program.add_variable("unreached", ty.clone(), Role::Local);
            function
                .body
                .push(Stmt::Return(Some(program.value_of(unreached))));
        }
    }
    program.functions = functions;
}

fn finish_block(block: &mut Block, program: &mut Program) {
    for mut statement in std::mem::take(block) {
        for inner in statement.blocks_mut() {
            finish_block(inner, program);
        }
        if let Stmt::Loop(looped) = &mut statement {
            match looped.step.as_slice() {
                [] => {}
                [Stmt::Assign(place, _)] if !place.ty.is_aggregate() => {}
                _ if continues(&looped.body) => block.push(step_first(looped, program)),
                _ => step_last(looped),
            }
        }
        block.push(statement);
    }
}

/// Puts the step at the end of a body that has no `continue`.
pub fn step_last(looped: &mut Loop) {
    let step = std::mem::take(&mut looped.step);
    if !looped.body.last().is_some_and(Stmt::is_jump) {
        looped.body.extend(step);
    }
}

pub fn continues(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Stmt::Continue => true,
        Stmt::Loop(_) => false,
        _ => statement.blocks().into_iter().any(continues),
    })
}

/// Puts the step where a `continue` reaches it: at the top, under a flag that skips it the first
/// time. Gives the statement that clears the flag.
fn step_first(looped: &mut Loop, program: &mut Program) -> Stmt {
    let flag = program.add_variable("again", Type::BOOL, Role::Local);
    let set = |value| {
        Stmt::Assign(
            program.value_of(flag),
            Expr::number(ScalarKind::Bool, value),
        )
    };
    let step = Stmt::If(
        program.value_of(flag),
        std::mem::take(&mut looped.step),
        Block::new(),
    );
    let leave = looped.condition.take().map(|condition| {
        Stmt::If(
            condition.negated_condition(),
            vec![Stmt::Break],
            Block::new(),
        )
    });
    looped
        .body
        .splice(0..0, [step, set(1)].into_iter().chain(leave));
    set(0)
}
