//! Sampling, written in the IR, so that gradients flow through the coordinates and the mip level.
//!
//! Texels, faces and levels are no shapes of the shader's, so whatever picks among them is detached
//! and their borders are not edges to blame.

use naga::DerivativeAxis;

use super::data::Data;
use super::expression::derivative;
use super::{LowerError, Lowered};
use crate::front::{Binding, Bindings};
use crate::ir::{Builder, Def, Entry, Func, Op, Table, Value};
use crate::picture::{Dimension, Filter, Shape, Wrap};

/// GPUs hold the weights of texels and levels in 8 bits, so they take anything less than this as 0.
const LEAST_WEIGHT: f32 = 1.0 / 512.0;

type Colour<'b> = [Value<'b>; 4];

/// How a read chooses its mip level.
pub enum Lod<'b> {
    Exact(Value<'b>),
    /// From the coordinate's change between pixels, plus this.
    Bias(Value<'b>),
    /// From these changes of the coordinate, across and up.
    Gradient([Vec<Value<'b>>; 2]),
}

pub struct Sampler<'b> {
    builder: &'b Builder,
    binding: &'b Binding,
    shape: Shape,
    channel: u8,
}

/// One mip level, in integers.
#[derive(Clone, Copy)]
struct Level<'b> {
    first: Value<'b>,
    sides: [Value<'b>; 3],
}

impl<'b> Sampler<'b> {
    pub fn of(builder: &'b Builder, bindings: &'b Bindings, image: &Data) -> Lowered<Self> {
        let &Data::Channel(channel) = image else {
            return Err(LowerError::Failed);
        };
        let binding = (bindings.0[channel].as_ref()).ok_or(LowerError::Unbound(channel))?;
        Ok(Sampler {
            builder,
            binding,
            shape: binding.shape,
            channel: channel as u8,
        })
    }

    /// The texel at whole coordinates, which are clamped.
    pub fn fetch(&self, coordinate: &[Value<'b>], level: Option<Value<'b>>) -> Data<'b> {
        let level = level.map_or(self.builder.float(0.0), |level| level.unary(Op::FromInt));
        let level = self.level(self.within_levels(level.call(Func::Detach)));
        let at: Vec<_> = coordinate.iter().map(|at| at.unary(Op::FromInt)).collect();
        Data::floats(self.texel(level, &at, Wrap::Clamp))
    }

    pub fn sample(&self, coordinate: &[Value<'b>], lod: Lod<'b>) -> Data<'b> {
        let sharp = self.filtered(self.builder.float(0.0), coordinate);
        if self.shape.levels == 1 {
            return Data::floats(sharp);
        }
        let lod = self.within_levels(self.level_of_detail(coordinate, lod));
        let whole = lod.call(Func::Detach).floor();
        let fine = self.filtered(whole, coordinate);
        let coarse = self.filtered(self.within_levels(whole + 1.0), coordinate);
        // Where a texture is magnified, all the work on levels is skipped.
        let is_minified = lod.call(Func::Detach).greater(LEAST_WEIGHT);
        let blended = between(fine, coarse, lod - whole);
        Data::floats((0..4).map(|part| is_minified.select(blended[part], sharp[part])))
    }

    fn within_levels(&self, level: Value<'b>) -> Value<'b> {
        match self.shape.levels {
            1 => self.builder.float(0.0),
            levels => level.max(0.0).min((levels - 1) as f32),
        }
    }

    fn level_of_detail(&self, coordinate: &[Value<'b>], lod: Lod<'b>) -> Value<'b> {
        let change = |axis| coordinate.iter().map(|&at| derivative(axis, at)).collect();
        let (changes, bias) = match lod {
            Lod::Exact(level) => return level,
            Lod::Bias(bias) => ([DerivativeAxis::X, DerivativeAxis::Y].map(change), bias),
            Lod::Gradient(changes) => (changes, self.builder.float(0.0)),
        };
        let [across, up] = changes.map(|mut change: Vec<Value<'b>>| {
            if self.shape.dimension == Dimension::Cube {
                change = Face::of(coordinate).change(coordinate, &change).to_vec();
            }
            let texels = (change.iter().zip(self.shape.sides)).map(|(&by, side)| by * side as f32);
            texels.fold(self.builder.float(0.0), |sum, by| by.fma(by, sum))
        });
        across.max(up).max(1e-30).call(Func::Log2).fma(0.5, bias)
    }

    fn level(&self, level: Value<'b>) -> Level<'b> {
        let (builder, shape, level) = (self.builder, self.shape, level.unary(Op::Convert));
        let firsts = (0..shape.levels).map(|level| Entry::Const(shape.first(level) as u32));
        let firsts = builder.table(Table::Values(firsts.collect()));
        let side = |axis: usize| match builder.bits(shape.sides[axis]) {
            side if axis < shape.axes() => {
                let halved = side.binary(Op::ShiftRight, level);
                halved.binary(Op::IntEqual, 0).select(1, halved)
            }
            layers => layers,
        };
        Level {
            first: builder.add(Def::Load(firsts, level.node)),
            sides: std::array::from_fn(side),
        }
    }

    fn filtered(&self, level: Value<'b>, coordinate: &[Value<'b>]) -> Colour<'b> {
        let level = self.level(level);
        if self.shape.dimension != Dimension::Cube {
            let texel = |at: &[Value<'b>]| self.texel(level, at, self.binding.wrap);
            return self.blend(level, coordinate, &mut vec![], &texel);
        }
        // Past the edge of its face, a texel is the nearest one of the face beyond.
        let (face, side) = (Face::of(coordinate), level.sides[0].unary(Op::FromInt));
        let texel = |at: &[Value<'b>]| {
            let direction = face.direction([0, 1].map(|axis| (at[axis] + 0.5) / side));
            let face = Face::of(&direction);
            let [x, y] = face.place(&direction).map(|at| (at * side).floor());
            self.texel(level, &[x, y, face.layer()], Wrap::Clamp)
        };
        self.blend(level, &face.place(coordinate), &mut vec![], &texel)
    }

    /// Filters along each axis that `chosen` has no texel for yet, from the last to the first.
    fn blend(
        &self,
        level: Level<'b>,
        coordinate: &[Value<'b>],
        chosen: &mut Vec<Value<'b>>,
        texel: &dyn Fn(&[Value<'b>]) -> Colour<'b>,
    ) -> Colour<'b> {
        let Some((&at, earlier)) = coordinate.split_last() else {
            return texel(chosen);
        };
        let mut along = |cell| {
            chosen.insert(0, cell);
            let colour = self.blend(level, earlier, chosen, texel);
            chosen.remove(0);
            colour
        };
        let position = at * level.sides[earlier.len()].unary(Op::FromInt);
        if self.binding.filter == Filter::Nearest {
            return along(position.call(Func::Detach).floor());
        }
        let mut exact = position.call(Func::Detach) - 0.5;
        if self.binding.is_drawn() {
            // A buffer that reads itself at the pixel's centre must not take in its neighbours.
            let centre = exact.unary(Op::Round);
            exact = (exact - centre)
                .abs()
                .less(LEAST_WEIGHT)
                .select(centre, exact);
        }
        let cell = exact.floor();
        // A GPU reads some texel even at a coordinate that is NaN or infinite.
        let weight = (exact - cell).max(0.0);
        between(
            along(cell),
            along(cell + 1.0),
            weight.call_with(Func::Surrogate, position),
        )
    }

    /// `at` is a column, a row from the bottom and perhaps a layer, each a whole float.
    fn texel(&self, level: Level<'b>, at: &[Value<'b>], wrap: Wrap) -> Colour<'b> {
        let (builder, [width, height, _]) = (self.builder, level.sides);
        let [x, y, layer] = std::array::from_fn(|axis| {
            let Some(&at) = at.get(axis) else {
                return builder.bits(0);
            };
            let side = level.sides[axis].unary(Op::FromInt);
            let repeated = |period: Value<'b>| at - period * (at / period).floor();
            let wrapped = match wrap {
                Wrap::Clamp => at,
                Wrap::Repeat => repeated(side),
                Wrap::Mirror => repeated(side * 2.0).min(side * 2.0 - 1.0 - repeated(side * 2.0)),
            };
            wrapped.max(0.0).min(side - 1.0).unary(Op::Convert)
        });
        let last_row =
            (layer.binary(Op::IntAdd, 1).binary(Op::IntMul, height)).binary(Op::IntSub, 1);
        let index = (last_row.binary(Op::IntSub, y).binary(Op::IntMul, width))
            .binary(Op::IntAdd, x)
            .binary(Op::IntAdd, level.first)
            .binary(Op::ShiftLeft, 2);
        std::array::from_fn(|part| {
            let table = builder.table(Table::Texels {
                channel: self.channel,
                first: part as u32,
                len: 4 * self.shape.texels() as u32 - 3,
                is_drawn: self.binding.is_drawn(),
            });
            builder.add(Def::Load(table, index.node))
        })
    }
}

fn between<'b>(a: Colour<'b>, b: Colour<'b>, weight: Value<'b>) -> Colour<'b> {
    std::array::from_fn(|part| (b[part] - a[part]).fma(weight, a[part]))
}

/// The face of a cube that a direction points at.
#[derive(Clone, Copy)]
struct Face<'b> {
    is_x: Value<'b>,
    is_y: Value<'b>,
    sign: Value<'b>,
}

impl<'b> Face<'b> {
    fn of(direction: &[Value<'b>]) -> Face<'b> {
        let along = [0, 1, 2].map(|axis| direction[axis].call(Func::Detach));
        let [x, y, z] = along.map(Value::abs);
        let (is_x, is_y) = (y.max(z).less(x), z.less(y));
        let major = is_x.select(along[0], is_y.select(along[1], along[2]));
        let sign = major.less(0.0).select(-1.0, 1.0);
        Face { is_x, is_y, sign }
    }

    fn pick(self, [x, y, z]: [Value<'b>; 3]) -> Value<'b> {
        self.is_x.select(x, self.is_y.select(y, z))
    }

    fn layer(self) -> Value<'b> {
        self.pick([0.5, 2.5, 4.5].map(|middle| self.sign.fma(-0.5, middle)))
    }

    /// A vector along the face's two axes, and out of it.
    fn frame(self, vector: &[Value<'b>]) -> [Value<'b>; 3] {
        let ([x, y, z], sign) = ([0, 1, 2].map(|axis| vector[axis]), self.sign);
        [
            self.pick([-z * sign, x, x * sign]),
            self.pick([-y, z * sign, -y]),
            self.pick([x, y, z]) * sign,
        ]
    }

    /// Where a direction meets the face, from 0 to 1 each way.
    fn place(self, direction: &[Value<'b>]) -> [Value<'b>; 2] {
        let [s, t, out] = self.frame(direction);
        [s, t].map(|along| (along / out).fma(0.5, 0.5))
    }

    /// How [`Self::place`] changes as the direction does.
    fn change(self, direction: &[Value<'b>], by: &[Value<'b>]) -> [Value<'b>; 2] {
        let (at, by) = (self.frame(direction), self.frame(by));
        [0, 1].map(|axis| (by[axis] - at[axis] * by[2] / at[2]) / at[2] * 0.5)
    }

    fn direction(self, place: [Value<'b>; 2]) -> [Value<'b>; 3] {
        let ([s, t], sign) = (place.map(|along| along.fma(2.0, -1.0)), self.sign);
        [
            self.pick([sign, s, s * sign]),
            self.pick([-t, sign, -t]),
            self.pick([-s * sign, t * sign, sign]),
        ]
    }
}
