//! Sampling, written in the IR, so that gradients flow through the coordinates.

use super::data::Data;
use super::{LowerError, Lowered};
use crate::front::Inputs;
use crate::ir::{Def, Func, Op, Table, Value};
use crate::picture::{Channel, Filter, Texels, Wrap};

/// The textures that a program lowered with these inputs reads.
pub fn texels(inputs: &Inputs) -> Texels {
    let picture = |channel: &Option<Channel>| Some(channel.as_ref()?.picture.clone());
    Texels(inputs.channels.each_ref().map(picture))
}

pub struct Texture<'i> {
    channel: &'i Channel,
    index: u8,
}

impl<'i> Texture<'i> {
    pub fn of(inputs: &'i Inputs, image: &Data) -> Lowered<Self> {
        let &Data::Channel(index) = image else {
            return Err(LowerError::Failed);
        };
        Ok(Texture {
            channel: inputs.channels[index]
                .as_ref()
                .ok_or(LowerError::Unbound(index))?,
            index: index as u8,
        })
    }

    pub fn size(&self) -> [u32; 2] {
        let size = self.channel.picture.size();
        [size.width, size.height]
    }

    pub fn fetch<'b>(&self, coordinate: &Data<'b>) -> Data<'b> {
        self.texel(
            [0, 1].map(|axis| coordinate.values()[axis].unary(Op::FromInt)),
            Wrap::Clamp,
        )
    }

    pub fn sample<'b>(&self, uv: &Data<'b>, offset: Option<&Data<'b>>) -> Data<'b> {
        let position = [0, 1].map(|axis| {
            let texels = uv.values()[axis] * self.size()[axis] as f32;
            offset.map_or(texels, |offset| {
                texels + offset.values()[axis].unary(Op::FromInt)
            })
        });
        // Texels are no shapes of the shader's, so their borders are not edges to blame.
        let cell = |position: Value<'b>| position.call(Func::Detach).floor();
        let texel = |x, y| self.texel([x, y], self.channel.wrap);
        if self.channel.filter == Filter::Nearest {
            return texel(cell(position[0]), cell(position[1]));
        }
        let [(x, right), (y, up)] =
            position.map(|position| (cell(position - 0.5), position - 0.5 - cell(position - 0.5)));
        let between = |a: Data<'b>, b: Data<'b>, weight: Value<'b>| {
            Data::zip([&a, &b], &|[a, b], _| Data::float((b - a).fma(weight, a)))
        };
        between(
            between(texel(x, y), texel(x + 1.0, y), right),
            between(texel(x, y + 1.0), texel(x + 1.0, y + 1.0), right),
            up,
        )
    }

    fn texel<'b>(&self, position: [Value<'b>; 2], wrap: Wrap) -> Data<'b> {
        let (builder, [width, height]) = (position[0].builder, self.size());
        let [x, y] =
            [(position[0], width as f32), (position[1], height as f32)].map(|(at, side)| {
                let wrapped = if wrap == Wrap::Repeat {
                    at - side * (at / side).floor()
                } else {
                    at
                };
                wrapped.max(0.0).min(side - 1.0).unary(Op::Convert)
            });
        // Shaders count rows from the bottom, and a picture holds its top row first.
        let row = builder.bits(height - 1).binary(Op::IntSub, y);
        let index = row
            .binary(Op::IntMul, width)
            .binary(Op::IntAdd, x)
            .binary(Op::ShiftLeft, 2);
        let table = |part| {
            builder.table(Table::Texels {
                channel: self.index,
                first: part,
                len: 4 * width * height - 3,
            })
        };
        Data::floats((0..4).map(|part| builder.add(Def::Load(table(part), index.node))))
    }
}
