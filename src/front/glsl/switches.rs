//! Takes the falling through out of `switch`, which naga misreads around `default`, writes as invalid
//! SPIR-V after shared labels, and cannot write as WGSL at all.

use naga::{
    Arena, BinaryOperator, Block, Expression, Handle, Literal, Span, Statement, SwitchCase,
    SwitchValue,
};

use crate::front::rewrite::Rewrite;
use crate::source::Code;

/// naga moves `default` to the end, so anywhere else it becomes one more numbered `case`.
/// Gives the declarations that the rewritten code needs.
pub(super) fn number_defaults(code: &Code, rewrite: &mut Rewrite) -> &'static str {
    let mut declarations = "";
    for open in code
        .indices()
        .filter(|&at| code.before(at) == "switch" && code.is(at, "("))
    {
        let body = code.inside(code.skip(open));
        let labels: Vec<usize> = code
            .outermost(body.clone())
            .filter(|&at| matches!(code.text(at), "case" | "default"))
            .collect();
        let Some(default) = labels.iter().position(|&at| code.is(at, "default")) else {
            continue;
        };
        let shares_statements = default > 0 && code.before(labels[default]) == ":";
        if default + 1 == labels.len() && !shares_statements {
            continue;
        }
        let mut number = "0".to_owned();
        for (index, &label) in labels
            .iter()
            .enumerate()
            .filter(|&(index, _)| index != default)
        {
            let value =
                label + 1..code.find(label..*labels.get(index + 1).unwrap_or(&body.end), &[":"]);
            number += &format!(
                " + int(sf_selector == int({})) * {}",
                rewrite.joined(value.clone()),
                index + 1
            );
            rewrite.remove(value);
            rewrite.insert_after(label, index + 1);
        }
        rewrite.replace(labels[default], "case 0");
        rewrite.insert_after(open, "sf_selector = int((");
        rewrite.insert_before(code.partner(open), format!(")), {number}"));
        declarations = "int sf_selector;\n";
    }
    declarations
}

/// Rewrites each `switch` in which statements fall through as a run of `if`s, within a `switch` of
/// one case for `break` to leave.
pub(super) fn remove_fall_through(block: &mut Block, expressions: &mut Arena<Expression>) {
    for statement in block.iter_mut() {
        match statement {
            Statement::Block(inner) => remove_fall_through(inner, expressions),
            Statement::If {
                accept: first,
                reject: second,
                ..
            }
            | Statement::Loop {
                body: first,
                continuing: second,
                ..
            } => {
                remove_fall_through(first, expressions);
                remove_fall_through(second, expressions);
            }
            Statement::Switch { selector, cases } => {
                for case in cases.iter_mut() {
                    remove_fall_through(&mut case.body, expressions);
                }
                if cases
                    .iter()
                    .any(|case| case.fall_through && !case.body.is_empty())
                {
                    let body = chain(*selector, std::mem::take(cases), expressions);
                    cases.push(SwitchCase {
                        value: SwitchValue::Default,
                        body,
                        fall_through: false,
                    });
                }
            }
            _ => {}
        }
    }
}

/// Runs each case if the selector matches it or an earlier one, and then `default`, which is last.
fn chain(
    selector: Handle<Expression>,
    cases: Vec<SwitchCase>,
    expressions: &mut Arena<Expression>,
) -> Block {
    let mut add = |expression| expressions.append(expression, Span::UNDEFINED);
    let mut entered = add(Expression::Literal(Literal::Bool(false)));
    let mut statements = Vec::new();
    for case in cases {
        let SwitchValue::I32(value) = case.value else {
            statements.push(Statement::Block(case.body));
            continue;
        };
        let value = add(Expression::Literal(Literal::I32(value)));
        let matches = add(Expression::Binary {
            op: BinaryOperator::Equal,
            left: selector,
            right: value,
        });
        entered = add(Expression::Binary {
            op: BinaryOperator::LogicalOr,
            left: entered,
            right: matches,
        });
        statements.push(Statement::Emit(naga::Range::new_from_bounds(
            matches, entered,
        )));
        statements.push(Statement::If {
            condition: entered,
            accept: case.body,
            reject: Block::new(),
        });
    }
    Block::from_vec(statements)
}
