//! Writes statements.

use naga::{BinaryOperator, SwitchValue};

use super::expressions::symbol;
use super::{Printer, Result};
use crate::export::tree::{Case, Dialect, Expr, Loop, Op, Stmt};

impl Printer<'_> {
    /// Statements in braces, of which the closing one stands at `indent`.
    pub(super) fn block(self, block: &[Stmt], indent: &str) -> Result<String> {
        let inner = format!("{indent}    ");
        let mut text = "{\n".to_owned();
        for statement in block {
            let end = if statement.blocks().is_empty() && !self.needs_scope(statement) {
                ";"
            } else {
                ""
            };
            text += &format!("{inner}{}{end}\n", self.statement(statement, &inner)?);
        }
        Ok(text + indent + "}")
    }

    /// Without its semicolon.
    fn statement(self, statement: &Stmt, indent: &str) -> Result<String> {
        Ok(match statement {
            Stmt::Declare(var, value) => {
                let keyword = if self.dialect == Dialect::Wgsl {
                    "var "
                } else {
                    ""
                };
                format!(
                    "{keyword}{} = {}",
                    self.variable(*var),
                    self.initialiser(value, indent)?
                )
            }
            Stmt::Assign(place, value) if self.needs_scope(statement) => {
                let made = self.declarator("made", &value.ty);
                format!(
                    "{{ {made} = {}; {} = made; }}",
                    self.initialiser(value, indent)?,
                    self.expr(place)?
                )
            }
            Stmt::Assign(place, value) => self.assignment(place, value)?,
            Stmt::Call(call) => self.expr(call)?,
            Stmt::If(condition, accept, reject) => {
                let otherwise = match reject.as_slice() {
                    [] => String::new(),
                    [only @ Stmt::If(..)] => format!(" else {}", self.statement(only, indent)?),
                    _ => format!(" else {}", self.block(reject, indent)?),
                };
                format!(
                    "if ({}) {}{otherwise}",
                    self.expr(condition)?,
                    self.block(accept, indent)?
                )
            }
            Stmt::Loop(looped) => format!(
                "{} {}",
                self.loop_head(looped)?,
                self.block(&looped.body, indent)?
            ),
            Stmt::Switch(selector, cases) => {
                let cases = cases
                    .iter()
                    .map(|case| self.case(case, &format!("{indent}    ")));
                format!(
                    "switch ({}) {{\n{}{indent}}}",
                    self.expr(selector)?,
                    cases.collect::<Result<String>>()?
                )
            }
            Stmt::Return(Some(value)) => format!("return {}", self.expr(value)?),
            Stmt::Return(None) => "return".to_owned(),
            Stmt::Break => "break".to_owned(),
            Stmt::Continue => "continue".to_owned(),
            Stmt::Discard => "discard".to_owned(),
        })
    }

    /// HLSL builds an array or a struct only in a declaration.
    fn needs_scope(self, statement: &Stmt) -> bool {
        let builds_aggregate = |value: &Expr| value.ty.is_aggregate() && value.op == Op::Construct;
        self.dialect == Dialect::Hlsl
            && matches!(statement, Stmt::Assign(_, value) if builds_aggregate(value))
    }

    /// Never with `/=`, which Godot 3 misreads.
    fn assignment(self, place: &Expr, value: &Expr) -> Result<String> {
        use BinaryOperator::{Add, Multiply, Subtract};
        Ok(match (&value.op, value.operands.as_slice()) {
            (&Op::Binary(operator @ (Add | Subtract | Multiply)), [left, right])
                if left == place && !left.ty.is_matrix() && !right.ty.is_matrix() =>
            {
                format!(
                    "{} {}= {}",
                    self.expr(place)?,
                    symbol(operator),
                    self.expr(right)?
                )
            }
            _ => format!("{} = {}", self.expr(place)?, self.expr(value)?),
        })
    }

    fn loop_head(self, looped: &Loop) -> Result<String> {
        let is_godot_for = self.dialect == Dialect::Godot && !looped.step.is_empty();
        // The condition of a `for` in Godot must be an operation, or nothing.
        let condition = match &looped.condition {
            None if is_godot_for => String::new(),
            None => "true".to_owned(),
            Some(flag) if is_godot_for && (flag.is_trivial() || flag.root().is_some()) => {
                format!("{} == true", self.expr(flag)?)
            }
            Some(condition) => self.expr(condition)?,
        };
        let [start, step] = [&looped.start, &looped.step].map(|part| {
            part.iter()
                .map(|only| self.statement(only, ""))
                .collect::<Result<String>>()
        });
        Ok(match (start?, step?) {
            (_, step) if step.is_empty() => format!("while ({condition})"),
            (start, step) => format!("for ({start}; {condition}; {step})"),
        })
    }

    fn case(self, case: &Case, indent: &str) -> Result<String> {
        let labels = case.labels.iter().map(|label| match label {
            SwitchValue::I32(value) => value.to_string(),
            SwitchValue::U32(value) => format!("{value}u"),
            SwitchValue::Default => "default".to_owned(),
        });
        let labels: Vec<String> = labels.collect();
        let labels = match self.dialect {
            Dialect::Wgsl => labels.join(", "),
            _ => labels.join(": case "),
        };
        let head = format!("case {labels}:").replace("case default:", "default:");
        Ok(format!(
            "{indent}{head} {}\n",
            self.block(&case.body, indent)?
        ))
    }
}
