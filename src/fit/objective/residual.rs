//! Extends a shader's program to compare its colour with the target's.

use crate::fit::Loss;
use crate::ir::{Builder, Copier, Def, Folding, Func, Op, Outline, Program, Value, Verbatim};

/// The input columns after x and y: the target's red, green and blue, and the root of its weight.
pub const TARGET: usize = 2;
pub const WEIGHT: usize = 5;
pub const COLUMNS: usize = 6;
/// The outputs: three weighted residuals, whose squares are the loss, and the displayed colour.
pub const RESIDUAL: usize = 0;
pub const COLOUR: usize = 3;
pub const OUTPUTS: usize = 6;

/// The difference at which the robust loss has levelled off to half its slope.
const OUTLIER: f32 = 0.1;

/// The slope of a channel that lies outside 0..1.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Clamping {
    /// None, as the loss has it.
    #[default]
    Exact,
    /// Fading with the excess, unless the target is saturated too. Otherwise it could never come back.
    Leaky,
}

pub fn with_residuals(
    program: &Program,
    loss: Loss,
    clamping: Clamping,
    folding: Folding,
) -> Program {
    let (outline, builder) = (
        Outline::new(program),
        Builder::after(&program.graph, folding),
    );
    let column = |column: usize| builder.add(Def::Column(column as u32));
    let raw = Copier::new(&outline, &builder).outputs(&mut Verbatim);
    let target = [0, 1, 2].map(|channel| column(TARGET + channel));
    let colour = [0, 1, 2].map(|channel| displayed(raw[channel], target[channel], clamping));
    let differences = match loss {
        Loss::L2 | Loss::Robust | Loss::Texture => {
            [0, 1, 2].map(|channel| colour[channel] - target[channel])
        }
        Loss::Perceptual => {
            let (colour, target) = (oklab(colour), oklab(target));
            [0, 1, 2].map(|axis| colour[axis] - target[axis])
        }
    };
    let mut weight = column(WEIGHT);
    if loss == Loss::Robust {
        let squared = differences
            .iter()
            .fold(builder.float(0.0), |sum, &difference| {
                difference.fma(difference, sum)
            });
        weight = weight / squared.fma(1.0 / (3.0 * OUTLIER * OUTLIER), 1.0).sqrt();
    }
    builder.finish(
        differences
            .map(|difference| difference * weight)
            .into_iter()
            .chain(colour),
    )
}

fn displayed<'b>(raw: Value<'b>, target: Value<'b>, clamping: Clamping) -> Value<'b> {
    let shown = raw.max(0.0).min(1.0);
    let slope = match clamping {
        Clamping::Exact => {
            let inside = raw.ternary(Op::Fnma, raw, raw);
            // 1 within, 0 without, and the mean of those at either end.
            inside.fma(f32::MAX, 0.5).max(0.0).min(1.0)
        }
        Clamping::Leaky => {
            let excess = (raw - shown).abs();
            let pulled = excess.equals(0.0) | excess.less(1e4) & !shown.equals(target);
            pulled.binary(Op::BitAnd, 1.0 / (1.0 + excess))
        }
    };
    shown.call_with(Func::Surrogate, raw * slope.call(Func::Detach))
}

/// Björn Ottosson's Oklab, with a toe so that black has a finite slope.
fn oklab(display: [Value; 3]) -> [Value; 3] {
    const CONES: [[f32; 3]; 3] = [
        [0.412_221_46, 0.536_332_55, 0.051_445_995],
        [0.211_903_5, 0.680_699_5, 0.107_396_96],
        [0.088_302_46, 0.281_718_85, 0.629_978_7],
    ];
    const AXES: [[f32; 3]; 3] = [
        [0.210_454_26, 0.793_617_8, -0.004_072_047],
        [1.977_998_5, -2.428_592_2, 0.450_593_7],
        [0.025_904_037, 0.782_771_77, -0.808_675_77],
    ];
    fn times<'b>(matrix: [[f32; 3]; 3], [a, b, c]: [Value<'b>; 3]) -> [Value<'b>; 3] {
        matrix.map(|row| a.fma(row[0], b.fma(row[1], c * row[2])))
    }
    let linear = display.map(|value| {
        value.at_most(0.040_45).select(
            value / 12.92,
            ((value + 0.055) / 1.055).call_with(Func::Pow, 2.4),
        )
    });
    times(
        AXES,
        times(CONES, linear).map(|cone| (cone + 0.003).call_with(Func::Pow, 1.0 / 3.0)),
    )
}
