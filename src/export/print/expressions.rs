//! Writes expressions, with the brackets that the strictest dialect asks for.

use naga::{BinaryOperator, Literal, UnaryOperator};

use super::{Printer, Result};
use crate::export::tree::{Dialect, Expr, Op, Role, Type, Var};

/// Numbers on one line of a long array.
const NUMBERS_ON_A_LINE: usize = 8;

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Selection,
    Logical,
    Bitwise,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

impl Printer<'_> {
    pub fn expr(self, expr: &Expr) -> Result<String> {
        Ok(self.bound(expr)?.0)
    }

    /// `expr` as something that a dot or an operator may follow.
    pub(super) fn atom(self, expr: &Expr) -> Result<String> {
        self.operand(expr, Binding::Atom)
    }

    fn operand(self, expr: &Expr, least: Binding) -> Result<String> {
        let (text, binding) = self.bound(expr)?;
        Ok(if binding < least {
            format!("({text})")
        } else {
            text
        })
    }

    pub(super) fn call<'e>(
        self,
        name: &str,
        arguments: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<String> {
        let arguments = arguments
            .into_iter()
            .map(|argument| self.argument(argument));
        Ok(format!(
            "{name}({})",
            arguments.collect::<Result<Vec<_>>>()?.join(", ")
        ))
    }

    /// WGSL would read `f(a < b, c > d)` as a template.
    fn argument(self, expr: &Expr) -> Result<String> {
        let ends_in_less = |expr: &Expr| expr.op == Op::Binary(BinaryOperator::Less);
        match self.dialect {
            Dialect::Wgsl
                if ends_in_less(expr) || expr.operands.last().is_some_and(ends_in_less) =>
            {
                self.atom(expr)
            }
            _ => self.expr(expr),
        }
    }

    /// A value as it stands in a declaration, where a long array takes many lines.
    pub(super) fn initialiser(self, value: &Expr, indent: &str) -> Result<String> {
        if value.op != Op::Construct || !value.ty.is_aggregate() {
            return self.expr(value);
        }
        let (open, close) = match (&value.ty, self.dialect) {
            (_, Dialect::Hlsl) | (Type::Array(..), Dialect::Godot) => ("{".to_owned(), "}"),
            _ => (self.ty(&value.ty) + "(", ")"),
        };
        let inner = format!("{indent}    ");
        let parts = value.operands.iter().map(|part| match self.dialect {
            Dialect::Hlsl => self.initialiser(part, &inner),
            _ => self.argument(part),
        });
        let parts = parts.collect::<Result<Vec<_>>>()?;
        let on_a_line = match &value.ty {
            Type::Array(element, _) if matches!(**element, Type::Numbers(_, 1)) => {
                NUMBERS_ON_A_LINE
            }
            Type::Array(..) => 1,
            _ => parts.len(),
        };
        let lines: Vec<String> = parts
            .chunks(on_a_line)
            .map(|line| line.join(", "))
            .collect();
        Ok(match lines.as_slice() {
            [only] => format!("{open}{only}{close}"),
            _ => format!(
                "{open}\n{inner}{}\n{indent}{close}",
                lines.join(&format!(",\n{inner}"))
            ),
        })
    }

    fn bound(self, expr: &Expr) -> Result<(String, Binding)> {
        let text = match (&expr.op, expr.operands.as_slice()) {
            // Not every Godot reads an unsigned literal.
            (&Op::Literal(Literal::U32(value)), _) if self.dialect == Dialect::Godot => {
                format!("uint({})", literal(Literal::I32(value.cast_signed())))
            }
            (&Op::Literal(value), _) => {
                let text = literal(value);
                let binding = if text.starts_with('-') {
                    Binding::Prefix
                } else {
                    Binding::Atom
                };
                return Ok((text, binding));
            }
            (&Op::Variable(var), _) => return Ok(self.name(var)),
            (&Op::Unary(operator), [operand]) => {
                let symbol = match operator {
                    UnaryOperator::Negate => "-",
                    UnaryOperator::LogicalNot => "!",
                    UnaryOperator::BitwiseNot => "~",
                };
                return Ok((format!("{symbol}{}", self.atom(operand)?), Binding::Prefix));
            }
            (&Op::Binary(operator), [left, right]) => return self.binary(operator, left, right),
            (Op::Select, [condition, accept, reject]) if self.dialect == Dialect::Wgsl => {
                self.call("select", [reject, accept, condition])?
            }
            (Op::Select, [condition, accept, reject]) => {
                let [condition, accept, reject] =
                    [condition, accept, reject].map(|part| self.operand(part, Binding::Logical));
                return Ok((
                    format!("{} ? {} : {}", condition?, accept?, reject?),
                    Binding::Selection,
                ));
            }
            (Op::Construct, [only]) if self.dialect == Dialect::Hlsl => {
                return Ok((
                    format!("({}){}", self.ty(&expr.ty), self.atom(only)?),
                    Binding::Prefix,
                ));
            }
            (Op::Construct, parts) => self.call(&self.ty(&expr.ty), parts)?,
            (Op::Index, [base, index]) => format!("{}[{}]", self.atom(base)?, self.expr(index)?),
            (
                &Op::Member(member),
                [
                    base @ Expr {
                        ty: Type::Struct(record),
                        ..
                    },
                ],
            ) => {
                format!(
                    "{}.{}",
                    self.atom(base)?,
                    self.program.structs[*record].members[member].0
                )
            }
            (Op::Swizzle(components), [base]) => {
                let letters: String = components
                    .iter()
                    .map(|&at| ['x', 'y', 'z', 'w'][at])
                    .collect();
                format!("{}.{letters}", self.atom(base)?)
            }
            (&Op::Call(function), arguments) => {
                let function = &self.program.functions[function];
                let arguments = function.parameters.iter().zip(arguments).map(
                    |(parameter, argument)| match self.dialect {
                        Dialect::Wgsl if parameter.by_reference => {
                            Ok(format!("&{}", self.atom(argument)?))
                        }
                        _ => self.argument(argument),
                    },
                );
                format!(
                    "{}({})",
                    function.name,
                    arguments.collect::<Result<Vec<_>>>()?.join(", ")
                )
            }
            _ => self.builtin(expr)?,
        };
        Ok((text, Binding::Atom))
    }

    fn name(self, var: Var) -> (String, Binding) {
        let variable = &self.program[var];
        let is_pointer = || {
            self.parameters
                .iter()
                .any(|parameter| parameter.var == var && parameter.by_reference)
        };
        let (prefix, binding) = match (self.dialect, variable.role) {
            (Dialect::Wgsl, Role::Input) => ("inputs.", Binding::Atom),
            (Dialect::Wgsl, Role::Wire(_)) => ("wires.", Binding::Atom),
            (Dialect::Wgsl, _) if is_pointer() => ("*", Binding::Prefix),
            _ => ("", Binding::Atom),
        };
        (format!("{prefix}{}", variable.name), binding)
    }

    fn binary(
        self,
        operator: BinaryOperator,
        left: &Expr,
        right: &Expr,
    ) -> Result<(String, Binding)> {
        use BinaryOperator::*;
        let is_scalar = |expr: &Expr| matches!(expr.ty, Type::Numbers(_, 1));
        let is_matrix_product =
            (left.ty.is_matrix() || right.ty.is_matrix()) && !is_scalar(left) && !is_scalar(right);
        let compares_vectors =
            left.ty.width() > 1 && matches!(self.dialect, Dialect::Glsl | Dialect::Godot);
        let as_call = |name, operands| Ok((self.call(name, operands)?, Binding::Atom));
        // The result's binding, and the least that the left and the right operand may have.
        let (binding, least_left, least_right) = match operator {
            // An HLSL matrix is the transpose of the shader's, which swaps the factors.
            Multiply if is_matrix_product && self.dialect == Dialect::Hlsl => {
                return as_call("mul", [right, left]);
            }
            Equal if compares_vectors => return as_call("equal", [left, right]),
            NotEqual if compares_vectors => return as_call("notEqual", [left, right]),
            Less if compares_vectors => return as_call("lessThan", [left, right]),
            LessEqual if compares_vectors => return as_call("lessThanEqual", [left, right]),
            Greater if compares_vectors => return as_call("greaterThan", [left, right]),
            GreaterEqual if compares_vectors => return as_call("greaterThanEqual", [left, right]),
            Multiply | Divide | Modulo => (Binding::Product, Binding::Product, Binding::Prefix),
            Add | Subtract => (Binding::Sum, Binding::Sum, Binding::Product),
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => {
                (Binding::Comparison, Binding::Sum, Binding::Sum)
            }
            And | ExclusiveOr | InclusiveOr | ShiftLeft | ShiftRight => {
                (Binding::Bitwise, Binding::Prefix, Binding::Prefix)
            }
            LogicalAnd | LogicalOr if left.op == Op::Binary(operator) => {
                (Binding::Logical, Binding::Logical, Binding::Comparison)
            }
            LogicalAnd | LogicalOr => (Binding::Logical, Binding::Comparison, Binding::Comparison),
        };
        let (left, right) = (
            self.operand(left, least_left)?,
            self.operand(right, least_right)?,
        );
        Ok((format!("{left} {} {right}", symbol(operator)), binding))
    }
}

pub fn symbol(operator: BinaryOperator) -> &'static str {
    naga::back::binary_operation_str(operator)
}

fn literal(literal: Literal) -> String {
    match literal {
        Literal::F32(value) => float(value),
        Literal::I32(i32::MIN) => format!("({} - 1)", i32::MIN + 1),
        Literal::I32(value) => value.to_string(),
        Literal::U32(value @ ..0x1_0000) => format!("{value}u"),
        Literal::U32(value) => format!("{value:#x}u"),
        Literal::Bool(value) => value.to_string(),
        other => unreachable!("a module holds only 32-bit numbers, not {other:?}"),
    }
}

/// The shortest literal that reads back as `value`, or the nearest one if there is none.
pub fn float(value: f32) -> String {
    // WGSL refuses the shortest spelling of the largest f32, which lies just above it.
    let largest = f32::MAX.next_down();
    let text = format!(
        "{:?}",
        if value.is_nan() {
            0.0
        } else {
            value.clamp(-largest, largest)
        }
    );
    if text.contains('.') {
        text
    } else {
        text.replace('e', ".0e")
    }
}
