//! Turns globals into constants, locals or parameters.

use std::collections::{BTreeMap, BTreeSet};

use super::effects::{Calls, Uses};
use crate::export::tree::{Expr, Function, Op, Parameter, Program, Role, Stmt, Var};

/// Merges into the entry the layers of `main` that glslang and the front end wrap round a shader.
pub fn inline_mains(program: &mut Program) {
    while let Some((at, main)) = call_of_main(program) {
        let mut body = program.functions.remove(main).body;
        body.pop_if(|last| *last == Stmt::Return(None));
        program.entry().body.splice(at..=at, body);
        program.rewrite(|expr| match &mut expr.op {
            Op::Call(function) if *function > main => *function -= 1,
            _ => {}
        });
    }
}

/// Where the entry calls a `main` that never returns early, and which function that is.
fn call_of_main(program: &Program) -> Option<(usize, usize)> {
    program
        .functions
        .last()?
        .body
        .iter()
        .enumerate()
        .find_map(|(at, statement)| {
            let &Stmt::Call(Expr {
                op: Op::Call(index),
                ..
            }) = statement
            else {
                return None;
            };
            let Function { name, body, .. } = &program.functions[index];
            let mut returns = false;
            let all_but_the_end = body.strip_suffix(&[Stmt::Return(None)]).unwrap_or(body);
            Stmt::walk(all_but_the_end, &mut |statement| {
                returns |= matches!(statement, Stmt::Return(_))
            });
            (matches!(name.as_str(), "main" | "sf_main") && !returns).then_some((at, index))
        })
}

/// The front end makes a global of each declared uniform. One that only copies a uniform is that uniform.
pub fn read_uniforms_directly(program: &mut Program) {
    let uses = Uses::of(program, &Calls::of(program));
    let mut copies = BTreeMap::new();
    for statement in std::mem::take(&mut program.entry().body) {
        let copy = statement.as_definition().and_then(|(var, value)| {
            let uniform = whole_of(value)?;
            let is_copy = program[var].role == Role::Global && uses.writes[var.0] == 1;
            let is_same = program[var].name == program[uniform].name;
            (is_copy && is_same && matches!(program[uniform].role, Role::Wire(_)))
                .then_some((var, uniform))
        });
        match copy {
            Some((var, uniform)) => drop(copies.insert(var, uniform)),
            None => program.entry().body.push(statement),
        }
    }
    for &var in copies.keys() {
        program[var].role = Role::Temporary;
    }
    program.rewrite(|expr| {
        if let Op::Variable(var) = &mut expr.op {
            *var = copies.get(var).copied().unwrap_or(*var);
        }
    });
}

/// The variable that a value is, or that it puts together again from its components.
fn whole_of(value: &Expr) -> Option<Var> {
    let Op::Construct = value.op else {
        return value.as_variable();
    };
    let whole = value.operands.first()?.operands.first()?;
    let parts = (0..whole.ty.width()).map(|component| whole.clone().swizzle(&[component]));
    whole
        .as_variable()
        .filter(|_| value.operands.iter().cloned().eq(parts))
}

/// A global that the entry sets once to plain numbers, before anything reads it, is a constant.
pub fn find_constants(program: &mut Program) {
    let calls = Calls::of(program);
    let uses = Uses::of(program, &calls);
    let mut touched = BTreeSet::new();
    for statement in std::mem::take(&mut program.entry().body) {
        if let Some((var, value)) = statement.as_definition()
            && program[var].role == Role::Global
            && uses.writes[var.0] == 1
            && !touched.contains(&var)
            && is_constant(value, program)
        {
            program[var].role = Role::Constant;
            program.constants.push((var, value.clone()));
            continue;
        }
        Stmt::walk(std::slice::from_ref(&statement), &mut |statement| {
            calls.all_accesses(statement, &mut |var, _| {
                touched.insert(var);
            });
        });
        program.entry().body.push(statement);
    }
}

/// Calls are left out: the dialects differ in which they allow in a constant.
fn is_constant(value: &Expr, program: &Program) -> bool {
    !value.any(&|expr| match expr.op {
        Op::Variable(var) => program[var].role != Role::Constant,
        Op::Literal(_) | Op::Construct | Op::Swizzle(_) | Op::Unary(_) => false,
        Op::Binary(_) => expr.operands.iter().any(|operand| operand.ty.is_matrix()),
        _ => true,
    })
}

/// A global that only the entry touches is one of its locals.
pub fn localise(program: &mut Program) {
    let Calls(mut effects) = Calls::of(program);
    effects.pop();
    let shared: BTreeSet<usize> = effects
        .iter()
        .flat_map(|effects| effects.reads.union(&effects.writes))
        .map(|var| var.0)
        .collect();
    for (index, variable) in program.variables.iter_mut().enumerate() {
        if variable.role == Role::Global && !shared.contains(&index) {
            let is_generated = variable.name.starts_with("sf_") || variable.name.starts_with("gl_");
            variable.role = if is_generated {
                Role::Temporary
            } else {
                Role::Local
            };
        }
    }
}

/// For Godot, which has no global variables: the entry owns them, and hands them to whoever needs them.
pub fn pass_as_parameters(program: &mut Program) {
    let Calls(mut effects) = Calls::of(program);
    effects.pop();
    let mut arguments = Vec::new();
    for (index, effects) in effects.iter().enumerate() {
        let needed = || effects.reads.union(&effects.writes).copied();
        arguments.push(
            needed()
                .map(|var| program.value_of(var))
                .collect::<Vec<_>>(),
        );
        let parameters = needed().map(|var| Parameter {
            var,
            by_reference: effects.writes.contains(&var),
        });
        program.functions[index].parameters.extend(parameters);
    }
    program.rewrite(|expr| {
        if let Op::Call(function) = expr.op {
            expr.operands.extend_from_slice(&arguments[function]);
        }
    });
    for variable in program
        .variables
        .iter_mut()
        .filter(|variable| variable.role == Role::Global)
    {
        variable.role = Role::Local;
    }
}
