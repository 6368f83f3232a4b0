//! Changes a tree for the conventions of the place where it will run.

use naga::BinaryOperator::{Add, Divide, Multiply, ShiftRight, Subtract};
use naga::{DerivativeAxis, Literal, MathFunction, ScalarKind, UnaryOperator};

use super::tree::{Expr, Function, Op, Parameter, Program, Role, Stmt, Type};

/// For engines that count rows from the top, in the picture and in textures. The shader itself
/// still sees y point up.
pub fn flip_rows(program: &mut Program) {
    program.rewrite(|expr| {
        let (kind, last_row) = match expr.op {
            Op::Derivative(DerivativeAxis::Y) => {
                return expr.replace(|derivative| derivative.unary(UnaryOperator::Negate));
            }
            Op::Sample(..) => (ScalarKind::Float, Expr::float(1.0)),
            Op::Fetch(channel) => {
                let size = Expr::new(
                    Type::Numbers(ScalarKind::Sint, 2),
                    Op::ChannelSize(channel),
                    [],
                );
                let (one, level) = (Expr::number(ScalarKind::Sint, 1), expr.operands[1].clone());
                let height = size
                    .swizzle(&[1])
                    .binary(ShiftRight, level.converted(ScalarKind::Uint));
                let height = Expr::math(MathFunction::Max, [height, one.clone()]);
                (ScalarKind::Sint, height.binary(Subtract, one))
            }
            _ => return,
        };
        let number = |value| Expr::number(kind, value);
        expr.operands[0].replace(|place| {
            let mirrored = place.binary(Multiply, Expr::vector([number(1), number(-1)]));
            mirrored.binary(Add, Expr::vector([number(0), last_row]))
        });
    });
}

/// WGSL refuses a constant that divides by zero, which GLSL authors write for infinity.
pub fn spell_out_infinities(program: &mut Program) {
    program.rewrite(|expr| {
        if let (Op::Binary(Divide), [left, right]) = (&expr.op, expr.operands.as_slice())
            && let (&Op::Literal(Literal::F32(value)), Op::Literal(Literal::F32(0.0))) =
                (&left.op, &right.op)
        {
            *expr = Expr::float(value * f32::INFINITY);
        }
    });
}

/// For render targets that apply the sRGB curve themselves: a new entry undoes it beforehand.
pub fn give_linear_light(program: &mut Program) {
    let var = program.add_variable("fragCoord", Type::floats(2), Role::Parameter);
    let shown = program.add_variable("shown", Type::floats(4), Role::Local);
    let whole = program.value_of(shown);
    let shown = whole.clone().swizzle(&[0, 1, 2]);
    let all = |value| Expr::float(value).splat(3);

    let colour = Expr::new(
        Type::floats(4),
        Op::Call(program.functions.len() - 1),
        [program.value_of(var)],
    );
    let clamped = Expr::math(
        MathFunction::Clamp,
        [colour, Expr::float(0.0).splat(4), Expr::float(1.0).splat(4)],
    );
    let dark = shown.clone().binary(Divide, Expr::float(12.92));
    let base = shown
        .clone()
        .binary(Add, Expr::float(0.055))
        .binary(Divide, Expr::float(1.055));
    let bright = Expr::math(MathFunction::Pow, [base, all(2.4)]);
    let is_bright = Expr::math(MathFunction::Step, [all(0.04045), shown.clone()]);
    let light = Expr::math(MathFunction::Mix, [dark, bright, is_bright]);

    let name = std::mem::replace(&mut program.entry().name, "displayed".to_owned());
    program.functions.push(Function {
        name,
        parameters: vec![Parameter {
            var,
            by_reference: false,
        }],
        result: Some(Type::floats(4)),
        body: vec![
            Stmt::Assign(whole.clone(), clamped),
            Stmt::Return(Some(Expr::vector([light, whole.swizzle(&[3])]))),
        ],
    });
}
