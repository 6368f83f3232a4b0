//! Decides how each parameter is passed.

use super::effects::{Calls, Uses};
use crate::export::tree::{Block, Op, Program, Role, Stmt};

/// glslang passes everything by reference, to a copy. That matters only for a parameter that the
/// function writes, and whose copy a caller looks at again.
pub fn pass_by_value(program: &mut Program) {
    let uses = Uses::of(program, &Calls::of(program));
    let mut is_looked_at: Vec<Vec<bool>> = program
        .functions
        .iter()
        .map(|function| vec![false; function.parameters.len()])
        .collect();
    program.inspect(|expr| {
        if let Op::Call(function) = expr.op {
            for (looked_at, argument) in is_looked_at[function].iter_mut().zip(&expr.operands) {
                *looked_at |= !argument.as_variable().is_some_and(|var| {
                    program[var].role == Role::Temporary && uses.reads[var.0] == 1
                });
            }
        }
    });
    for (function, is_looked_at) in program.functions.iter_mut().zip(is_looked_at) {
        for (parameter, is_looked_at) in function.parameters.iter_mut().zip(is_looked_at) {
            parameter.by_reference &= is_looked_at && uses.writes[parameter.var.0] > 0;
        }
    }
}

/// `t = x; f(t); x = t;` is `f(x);`, if `x` is a local that `f` cannot reach in another way.
pub fn skip_copies(program: &mut Program) {
    let calls = Calls::of(program);
    let uses = Uses::of(program, &calls);
    let mut functions = std::mem::take(&mut program.functions);
    for function in &mut functions {
        let skip_in = |block: &mut Block| {
            for at in (1..block.len()).rev() {
                skip_copy(block, at, program, &calls, &uses);
            }
        };
        skip_in(&mut function.body);
        Stmt::walk_mut(&mut function.body, &mut |statement| {
            statement.blocks_mut().into_iter().for_each(skip_in)
        });
    }
    program.functions = functions;
}

/// Does so if the statement `at` is such a copy back, among others that follow a call.
fn skip_copy(
    block: &mut Block,
    at: usize,
    program: &Program,
    calls: &Calls,
    uses: &Uses,
) -> Option<()> {
    let as_copy = |statement: &Stmt| {
        let (to, from) = statement.as_definition()?;
        Some((to, from.as_variable()?))
    };
    let (own, copy) = as_copy(block.get(at)?)?;
    if program[copy].role != Role::Temporary
        || uses.reads[copy.0] != 2
        || program[own].role == Role::Global
    {
        return None;
    }
    let is_bystander =
        |statement: &Stmt| as_copy(statement).is_some_and(|(to, from)| to != own && from != own);
    let call = block[..at]
        .iter()
        .rposition(|statement| !is_bystander(statement))?;
    let copy_in = match uses.writes[copy.0] {
        // An `out` parameter, which the function starts by clearing.
        1 => None,
        2 => {
            let before = block[..call]
                .iter()
                .rposition(|statement| !is_bystander(statement))?;
            (as_copy(&block[before]) == Some((copy, own))).then_some(Some(before))?
        }
        _ => return None,
    };
    let exprs = block[call].exprs_mut();
    if exprs.iter().any(|expr| expr.mentions(own)) {
        return None;
    }
    let call = exprs.into_iter().next_back()?;
    let position = call
        .operands
        .iter()
        .position(|argument| argument.as_variable() == Some(copy))?;
    if !calls.passes_reference(call, position) {
        return None;
    }
    call.operands[position] = program.value_of(own);
    for copied in [Some(at), copy_in].into_iter().flatten() {
        block.remove(copied);
    }
    Some(())
}

/// For WGSL, whose parameters cannot be assigned to.
pub fn copy_the_written(program: &mut Program) {
    let uses = Uses::of(program, &Calls::of(program));
    let mut functions = std::mem::take(&mut program.functions);
    for function in &mut functions {
        for parameter in function.parameters.iter_mut().rev() {
            let copy = parameter.var;
            if !parameter.by_reference && uses.writes[copy.0] > 0 {
                let name = format!("{}_in", program[copy].name);
                parameter.var =
                    program.add_variable(&name, program[copy].ty.clone(), Role::Parameter);
                program[copy].role = Role::Local;
                function.body.insert(
                    0,
                    Stmt::Assign(program.value_of(copy), program.value_of(parameter.var)),
                );
            }
        }
    }
    program.functions = functions;
}
