//! Finds the variables that a loop may change, which are those that it must carry.

use std::collections::BTreeSet;

use naga::{Block, Expression, Function, Handle, Statement};

use super::data::{Data, Place, Root};
use super::flow::Call;
use super::{DISCARDED, Lowering};
use crate::front::statements::walk;

impl<'b> Call<'_, 'b> {
    pub(super) fn written(&mut self, blocks: [&Block; 2]) -> Vec<usize> {
        let mut variables = BTreeSet::new();
        for block in blocks {
            walk(block, &mut |statement| {
                variables.extend(self.lowering.globals_written(self.function, statement));
                variables.extend(pointers(self.function, statement).filter_map(
                    |root| match *root {
                        Expression::LocalVariable(local) => Some(self.local(local)),
                        Expression::FunctionArgument(index) => {
                            variable(&self.arguments[index as usize])
                        }
                        _ => None,
                    },
                ));
                if matches!(statement, Statement::Return { .. } | Statement::Kill) {
                    variables.extend([self.result, self.result + 1]);
                }
            });
        }
        variables.into_iter().collect()
    }
}

impl Lowering<'_> {
    /// The globals that one statement writes, with any function that it calls.
    fn globals_written(&mut self, function: &Function, statement: &Statement) -> Vec<usize> {
        let global = |root: &Expression| {
            if let Expression::GlobalVariable(global) = root {
                variable(&self.globals[global.index()])
            } else {
                None
            }
        };
        let mut variables: Vec<usize> = pointers(function, statement).filter_map(global).collect();
        match *statement {
            Statement::Kill => variables.push(DISCARDED),
            Statement::Call { function, .. } => variables.extend(self.globals_written_by(function)),
            _ => {}
        }
        variables
    }

    fn globals_written_by(&mut self, handle: Handle<Function>) -> Vec<usize> {
        if !self.global_writes.contains_key(&handle) {
            let (function, mut variables) = (&self.module.functions[handle], BTreeSet::new());
            walk(&function.body, &mut |statement| {
                variables.extend(self.globals_written(function, statement))
            });
            self.global_writes
                .insert(handle, variables.into_iter().collect());
        }
        self.global_writes[&handle].clone()
    }
}

fn variable(pointer: &Data) -> Option<usize> {
    if let Data::Pointer(Place {
        root: Root::Variable(variable),
        ..
    }) = pointer
    {
        Some(*variable)
    } else {
        None
    }
}

/// The roots of what a statement stores to or hands to a call.
fn pointers<'f>(
    function: &'f Function,
    statement: &'f Statement,
) -> impl Iterator<Item = &'f Expression> {
    let handles = match statement {
        Statement::Store { pointer, .. } => std::slice::from_ref(pointer),
        Statement::Call { arguments, .. } => arguments,
        _ => &[],
    };
    handles.iter().map(|&(mut handle)| {
        while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
            function.expressions[handle]
        {
            handle = base;
        }
        &function.expressions[handle]
    })
}
