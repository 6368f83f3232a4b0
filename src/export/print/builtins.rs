//! Each dialect's spelling of the built-in functions.

use naga::common::wgsl::TryToWgsl;
use naga::{DerivativeAxis, MathFunction, RelationalFunction, ScalarKind};

use super::{Printer, Result};
use crate::export::ExportError;
use crate::export::tree::{Dialect, Expr, Lod, Op};

impl Printer<'_> {
    pub(super) fn builtin(self, expr: &Expr) -> Result<String> {
        if let Op::Sample(channel, _) | Op::Fetch(channel) = expr.op {
            return self.read_channel(channel, expr);
        }
        let spelling = match self.dialect {
            Dialect::Glsl | Dialect::Godot => self.in_glsl(expr),
            Dialect::Hlsl => self.in_hlsl(expr),
            Dialect::Wgsl => self.in_wgsl(expr),
        };
        let Some(spelling) = spelling else {
            let name = self
                .in_wgsl(expr)
                .unwrap_or_else(|| format!("{:?}", expr.op));
            return Err(ExportError::lacking(&format!("the function `{name}`")));
        };
        if self.dialect == Dialect::Wgsl
            && !expr.operands.is_empty()
            && expr.operands.iter().all(is_abstract)
        {
            // naga cannot always give a type to a call whose numbers have none.
            let mut typed = expr.clone();
            typed.operands[0].replace(|first| Expr::vector([first]));
            return self.builtin(&typed);
        }
        // A spelling is a function's name, or a whole expression with `$` for the one operand.
        match expr.operands.first() {
            _ if !spelling.ends_with(')') => self.call(&spelling, &expr.operands),
            Some(operand) => Ok(spelling.replace('$', &self.atom(operand)?)),
            None => Ok(spelling),
        }
    }

    fn read_channel(self, channel: usize, expr: &Expr) -> Result<String> {
        let operands = self.call("", &expr.operands)?;
        let (rest, texture) = (&operands[1..], format!("iChannel{channel}"));
        let Op::Sample(_, lod) = expr.op else {
            return Ok(match self.dialect {
                Dialect::Glsl | Dialect::Godot => format!("texelFetch({texture}, {rest}"),
                Dialect::Hlsl => format!("{texture}.Load(int3{operands})"),
                Dialect::Wgsl => format!("textureLoad({texture}, {rest}"),
            });
        };
        let [in_glsl, elsewhere] = match lod {
            Lod::Implicit => ["", ""],
            Lod::Bias => ["", "Bias"],
            Lod::Exact => ["Lod", "Level"],
            Lod::Gradient => ["Grad", "Grad"],
        };
        Ok(match self.dialect {
            Dialect::Glsl | Dialect::Godot => format!("texture{in_glsl}({texture}, {rest}"),
            Dialect::Hlsl => format!("{texture}.Sample{elsewhere}(iSampler{channel}, {rest}"),
            Dialect::Wgsl => {
                format!("textureSample{elsewhere}({texture}, iSampler{channel}, {rest}")
            }
        })
    }

    fn in_glsl(self, expr: &Expr) -> Option<String> {
        use MathFunction::*;
        let name = match expr.op {
            Op::ChannelSize(channel) => &format!("textureSize(iChannel{channel}, 0)"),
            Op::Bitcast => match (expr.operands[0].ty.kind()?, expr.ty.kind()?) {
                (ScalarKind::Sint, _) => "intBitsToFloat",
                (ScalarKind::Uint, _) => "uintBitsToFloat",
                (_, ScalarKind::Sint) => "floatBitsToInt",
                _ => "floatBitsToUint",
            },
            Op::Derivative(DerivativeAxis::X) => "dFdx",
            Op::Derivative(DerivativeAxis::Y) => "dFdy",
            Op::Math(Atan2) => "atan",
            Op::Math(Round) => "roundEven",
            Op::Math(InverseSqrt) => "inversesqrt",
            Op::Math(FaceForward) => "faceforward",
            Op::Math(Pack2x16float) => "packHalf2x16",
            Op::Math(Pack2x16snorm) => "packSnorm2x16",
            Op::Math(Pack2x16unorm) => "packUnorm2x16",
            Op::Math(Unpack2x16float) => "unpackHalf2x16",
            Op::Math(Unpack2x16snorm) => "unpackSnorm2x16",
            Op::Math(Unpack2x16unorm) => "unpackUnorm2x16",
            Op::Math(Dot) if expr.ty.kind() != Some(ScalarKind::Float) => return None,
            _ => common_name(&expr.op)?,
        };
        Some(name.to_owned())
    }

    fn in_hlsl(self, expr: &Expr) -> Option<String> {
        use MathFunction::*;
        let name = match expr.op {
            Op::ChannelSize(channel) => &format!("channel_size(iChannel{channel})"),
            Op::Bitcast => &format!("as{}", self.ty(&expr.ty.with_width(1))),
            Op::Derivative(DerivativeAxis::X) => "ddx",
            Op::Derivative(DerivativeAxis::Y) => "ddy",
            Op::Math(Fract) => "frac",
            Op::Math(Mix) => "lerp",
            Op::Math(InverseSqrt) => "rsqrt",
            Op::Math(FaceForward) => "faceforward",
            Op::Math(Sign) => &format!("(({})sign($))", self.ty(&expr.ty)),
            Op::Math(Asinh) => "log($ + sqrt($ * $ + 1.0))",
            Op::Math(Acosh) => "log($ + sqrt($ * $ - 1.0))",
            Op::Math(Atanh) => "(0.5 * log((1.0 + $) / (1.0 - $)))",
            Op::Math(CountOneBits) => "countbits",
            Op::Math(ReverseBits) => "reversebits",
            Op::Math(Pack2x16float) => "(f32tof16($.x) | f32tof16($.y) << 16)",
            Op::Math(Unpack2x16float) => "f16tof32(uint2($, $ >> 16))",
            _ => common_name(&expr.op)?,
        };
        Some(name.to_owned())
    }

    fn in_wgsl(self, expr: &Expr) -> Option<String> {
        // WGSL has no test for these, so the bits of the exponent tell.
        let against_infinity = |comparison| {
            let bits = self.ty(&expr.ty.with_kind(ScalarKind::Uint));
            format!("((bitcast<{bits}>($) & {bits}(0x7fffffffu)) {comparison} {bits}(0x7f800000u))")
        };
        let name = match expr.op {
            Op::ChannelSize(channel) => &format!("vec2i(textureDimensions(iChannel{channel}))"),
            Op::Bitcast => &format!("bitcast<{}>", self.ty(&expr.ty)),
            Op::Derivative(DerivativeAxis::X) => "dpdx",
            Op::Derivative(DerivativeAxis::Y) => "dpdy",
            Op::Relational(RelationalFunction::IsNan) => &against_infinity(">"),
            Op::Relational(RelationalFunction::IsInf) => &against_infinity("=="),
            Op::Math(MathFunction::Modf | MathFunction::Frexp) => return None,
            Op::Math(function) => function.try_to_wgsl()?,
            _ => common_name(&expr.op)?,
        };
        Some(name.to_owned())
    }
}

fn is_abstract(expr: &Expr) -> bool {
    matches!(expr.op, Op::Literal(_) | Op::Unary(_) | Op::Binary(_))
        && expr.operands.iter().all(is_abstract)
}

/// The name of a function that is the same wherever a dialect above does not say otherwise.
fn common_name(op: &Op) -> Option<&'static str> {
    use MathFunction::*;
    match *op {
        Op::Derivative(DerivativeAxis::Width) => Some("fwidth"),
        Op::Relational(RelationalFunction::All) => Some("all"),
        Op::Relational(RelationalFunction::Any) => Some("any"),
        Op::Relational(RelationalFunction::IsNan) => Some("isnan"),
        Op::Relational(RelationalFunction::IsInf) => Some("isinf"),
        Op::Math(
            function @ (Abs | Min | Max | Clamp | Sign | Ceil | Floor | Round | Fract | Trunc | Mix
            | Step | SmoothStep | Cos | Cosh | Sin | Sinh | Tan | Tanh | Acos | Asin
            | Atan | Atan2 | Asinh | Acosh | Atanh | Radians | Degrees | Exp | Exp2
            | Log | Log2 | Pow | Sqrt | Dot | Cross | Distance | Length | Normalize
            | Reflect | Refract | Transpose | Determinant),
        ) => function.try_to_wgsl(),
        _ => None,
    }
}
