//! Questions about the statements of a naga module.

use naga::{AddressSpace, Block, Function, Statement};

use super::Module;

impl Module {
    /// Its expressions, statements and the numbers in its variables, once every call is written out.
    pub(crate) fn inlined_size(&self) -> usize {
        let numbers = |ty| self.naga.types[ty].inner.size(self.naga.to_ctx()) as usize / 4;
        // A function comes after those that it calls.
        let mut sizes: Vec<usize> = Vec::new();
        let functions = self.naga.functions.iter().map(|(_, function)| function);
        for function in functions.chain([&self.naga.entry_points[0].function]) {
            let Function {
                expressions,
                local_variables,
                body,
                ..
            } = function;
            let locals = local_variables.iter().map(|(_, local)| numbers(local.ty));
            let mut size = expressions.len() + locals.sum::<usize>();
            walk(body, &mut |statement| {
                size = size.saturating_add(match statement {
                    Statement::Call { function, .. } => sizes[function.index()].saturating_add(1),
                    _ => 1,
                });
            });
            sizes.push(size);
        }
        let globals = self.naga.global_variables.iter().map(|(_, global)| global);
        let private = globals.filter(|global| global.space == AddressSpace::Private);
        private
            .map(|global| numbers(global.ty))
            .chain(sizes.pop())
            .fold(0, usize::saturating_add)
    }
}

/// Visits each statement, with those nested in it.
pub(super) fn walk(block: &Block, visit: &mut impl FnMut(&Statement)) {
    for statement in block {
        visit(statement);
        match statement {
            Statement::Block(inner) => walk(inner, visit),
            Statement::If {
                accept: a,
                reject: b,
                ..
            }
            | Statement::Loop {
                body: a,
                continuing: b,
                ..
            } => [a, b].into_iter().for_each(|inner| walk(inner, visit)),
            Statement::Switch { cases, .. } => {
                cases.iter().for_each(|case| walk(&case.body, visit))
            }
            _ => {}
        }
    }
}
