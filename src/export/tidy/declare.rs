//! Declares each local where it first gets a value, or else as zero at the top of its function.

use std::collections::BTreeMap;

use super::flow;
use crate::export::tree::{Block, Program, Role, Stmt, Var};

pub fn declare_locals(program: &mut Program) {
    let mut functions = std::mem::take(&mut program.functions);
    for function in &mut functions {
        let mut undeclared = mentions(&function.body);
        undeclared.retain(|&var, _| {
            let is_parameter = function
                .parameters
                .iter()
                .any(|parameter| parameter.var == var);
            matches!(program[var].role, Role::Local | Role::Temporary) && !is_parameter
        });
        declare_in(&mut function.body, 0, &mut undeclared);
        let zeros = undeclared
            .into_keys()
            .map(|var| Stmt::Declare(var, program.zero(&program[var].ty)));
        function.body.splice(0..0, zeros);
    }
    program.functions = functions;
}

/// The first and the last statement that mention a variable, counted in the order of [`Stmt::walk`].
type Mentions = BTreeMap<Var, (usize, usize)>;

fn mentions(body: &Block) -> Mentions {
    let (mut mentions, mut number) = (Mentions::new(), 0);
    Stmt::walk(body, &mut |statement| {
        for expr in statement.exprs() {
            expr.walk(&mut |expr| {
                if let Some(var) = expr.as_variable() {
                    mentions.entry(var).or_insert((number, number)).1 = number;
                }
            });
        }
        number += 1;
    });
    mentions
}

fn count(block: &[Stmt]) -> usize {
    let mut count = 0;
    Stmt::walk(block, &mut |_| count += 1);
    count
}

/// `number` is that of the block's first statement. Gives the number after its last.
fn declare_in(block: &mut Block, mut number: usize, undeclared: &mut Mentions) -> usize {
    let end = number + count(block);
    // The last mention of the variable that the previous statement declared.
    let mut previous_lasts_until = None;
    for mut statement in std::mem::take(block) {
        let mut lasts_until = None;
        if let Some((var, value)) = statement.as_definition()
            && let Some(&(first, last)) = undeclared.get(&var)
            && first == number
            && last < end
            && !value.mentions(var)
        {
            undeclared.remove(&var);
            lasts_until = Some(last);
            statement = Stmt::Declare(var, value.clone());
        }
        number += 1;
        if let Stmt::Loop(looped) = &mut statement {
            number = declare_in(&mut looped.body, number, undeclared) + count(&looped.step);
            if previous_lasts_until.is_some_and(|last| last < number) {
                let is_counter = |var| matches!(&looped.step[..], [Stmt::Assign(place, _)] if place.as_variable() == Some(var));
                let counter = block.pop_if(
                    |previous| matches!(previous, Stmt::Declare(var, _) if is_counter(*var)),
                );
                looped.start.extend(counter);
            }
            if looped.start.is_empty() && !flow::continues(&looped.body) {
                flow::step_last(looped);
            }
        } else {
            for inner in statement.blocks_mut() {
                number = declare_in(inner, number, undeclared);
            }
        }
        previous_lasts_until = lasts_until;
        block.push(statement);
    }
    end
}
