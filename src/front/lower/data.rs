//! Values of any type, as trees of scalar nodes, and the places that hold them.

use std::rc::Rc;

use naga::ScalarKind;

use super::{Lowering, work};
use crate::ir::{Def, Entry, Op, Table, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Float,
    Int,
    Uint,
    Bool,
}

impl Kind {
    pub fn of(kind: ScalarKind) -> Kind {
        match kind {
            ScalarKind::Float | ScalarKind::AbstractFloat => Kind::Float,
            ScalarKind::Sint | ScalarKind::AbstractInt => Kind::Int,
            ScalarKind::Uint => Kind::Uint,
            ScalarKind::Bool => Kind::Bool,
        }
    }
}

#[derive(Clone)]
pub enum Data<'b> {
    Scalar(Value<'b>, Kind),
    /// A vector, the columns of a matrix, an array or a struct.
    Parts(Rc<[Data<'b>]>),
    Pointer(Place<'b>),
    /// A channel's texture or sampler.
    Channel(usize),
}

#[derive(Clone)]
pub struct Place<'b> {
    pub root: Root,
    pub path: Vec<Value<'b>>,
}

#[derive(Clone, Copy)]
pub enum Root {
    Variable(usize),
    Wires,
}

impl<'b> FromIterator<Data<'b>> for Data<'b> {
    fn from_iter<I: IntoIterator<Item = Data<'b>>>(parts: I) -> Self {
        let parts: Rc<[_]> = parts.into_iter().collect();
        work::count(parts.len());
        Data::Parts(parts)
    }
}

impl<'b> Data<'b> {
    pub fn nothing() -> Self {
        Data::from_iter([])
    }

    pub fn float(value: Value<'b>) -> Self {
        Data::Scalar(value, Kind::Float)
    }

    pub fn floats(values: impl IntoIterator<Item = Value<'b>>) -> Self {
        values.into_iter().map(Data::float).collect()
    }

    pub fn truth(value: Value<'b>) -> Self {
        Data::Scalar(value, Kind::Bool)
    }

    pub fn parts(&self) -> &[Data<'b>] {
        if let Data::Parts(parts) = self {
            parts
        } else {
            &[]
        }
    }

    pub fn is_float(&self) -> bool {
        self.scalar().1 == Kind::Float
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self.parts(), [Data::Parts(_), ..])
    }

    /// The first scalar.
    pub fn scalar(&self) -> (Value<'b>, Kind) {
        if let Data::Scalar(value, kind) = *self {
            (value, kind)
        } else {
            self.parts()[0].scalar()
        }
    }

    pub fn value(&self) -> Value<'b> {
        self.scalar().0
    }

    pub fn values(&self) -> Vec<Value<'b>> {
        if let Data::Scalar(value, _) = *self {
            vec![value]
        } else {
            self.parts().iter().flat_map(Data::values).collect()
        }
    }

    pub fn map(&self, f: &mut impl FnMut(Value<'b>) -> Value<'b>) -> Self {
        match *self {
            Data::Scalar(value, kind) => Data::Scalar(f(value), kind),
            _ => self.parts().iter().map(|part| part.map(f)).collect(),
        }
    }

    /// Applies `f` scalar by scalar, with the first argument's kind. A scalar serves every part.
    pub fn zip<const N: usize>(all: [&Self; N], f: &impl Fn([Value<'b>; N], Kind) -> Self) -> Self {
        match all.iter().map(|data| data.parts().len()).max() {
            Some(parts @ 1..) => (0..parts)
                .map(|part| Data::zip(all.map(|data| data.parts().get(part).unwrap_or(data)), f))
                .collect(),
            _ => f(all.map(Data::value), all[0].scalar().1),
        }
    }

    pub fn select(condition: Value<'b>, yes: &Self, no: &Self) -> Self {
        match (yes, no) {
            (Data::Scalar(a, _), Data::Scalar(b, _)) if a == b => yes.clone(),
            // As logic, so that scheduling can see into it.
            (&Data::Scalar(a, Kind::Bool), &Data::Scalar(b, _)) => {
                Data::truth(match (a.constant(), b.constant()) {
                    (Some(1..), _) => condition | b,
                    (_, Some(1..)) => !condition | a,
                    _ => condition & a | !condition & b,
                })
            }
            (&Data::Scalar(a, kind), &Data::Scalar(b, _)) => {
                Data::Scalar(condition.select(a, b), kind)
            }
            (Data::Parts(a), Data::Parts(b)) if !Rc::ptr_eq(a, b) => a
                .iter()
                .zip(b.iter())
                .map(|(a, b)| Data::select(condition, a, b))
                .collect(),
            _ => yes.clone(),
        }
    }

    /// One part. An index out of range picks the last.
    pub fn pick(&self, index: Value<'b>) -> Self {
        let parts = self.parts();
        let (last, others) = parts.split_last().expect("a composite has parts");
        if let Some(index) = index.constant() {
            return parts.get(index as usize).unwrap_or(last).clone();
        }
        work::count(parts.len());
        let by_selects = || {
            (0u32..).zip(others).fold(last.clone(), |rest, (at, part)| {
                Data::select(index.binary(Op::IntEqual, at), part, &rest)
            })
        };
        (parts.len() > 4)
            .then(|| from_table(&parts.iter().collect::<Vec<_>>(), index))
            .flatten()
            .unwrap_or_else(by_selects)
    }

    /// Replaces the part at `path`. An index out of range means the last.
    pub fn set(&mut self, path: &[Value<'b>], new: &Self) {
        let (Some((&index, path)), Data::Parts(parts)) = (path.split_first(), &mut *self) else {
            *self = new.clone();
            return;
        };
        if Rc::strong_count(parts) > 1 {
            work::count(parts.len());
        }
        let (last, parts) = (parts.len() as u32 - 1, Rc::make_mut(parts));
        if let Some(index) = index.constant() {
            return parts[index.min(last) as usize].set(path, new);
        }
        work::count(4 * parts.len());
        for (at, part) in (0..).zip(parts) {
            let is_picked = if at < last {
                index.binary(Op::IntEqual, at)
            } else {
                !unsigned_less(index, index.builder.bits(last))
            };
            let mut replaced = part.clone();
            replaced.set(path, new);
            *part = Data::select(is_picked, &replaced, part);
        }
    }
}

pub fn unsigned_less<'b>(a: Value<'b>, b: Value<'b>) -> Value<'b> {
    a.binary(Op::BitXor, 1 << 31)
        .binary(Op::IntLess, b.binary(Op::BitXor, 1 << 31))
}

/// Picks among elements that hold only constants and wires, with one table for each scalar.
fn from_table<'b>(elements: &[&Data<'b>], index: Value<'b>) -> Option<Data<'b>> {
    let Data::Scalar(_, kind) = *elements[0] else {
        let column = |part| {
            from_table(
                &elements
                    .iter()
                    .map(|element| &element.parts()[part])
                    .collect::<Vec<_>>(),
                index,
            )
        };
        return (0..elements[0].parts().len()).map(column).collect();
    };
    let entry = |element: &&Data| match element.value().def() {
        Def::Const(bits) => Some(Entry::Const(bits)),
        Def::Wire(wire) => Some(Entry::Wire(wire)),
        _ => None,
    };
    let table = index.builder.table(Table::Values(
        elements.iter().map(entry).collect::<Option<_>>()?,
    ));
    Some(Data::Scalar(
        index.builder.add(Def::Load(table, index.node)),
        kind,
    ))
}

impl<'b> Lowering<'b> {
    pub(super) fn load(&mut self, place: &Place<'b>) -> Data<'b> {
        match place.root {
            Root::Variable(variable) => place
                .path
                .iter()
                .fold(self.state.variables[variable].clone(), |data, &index| {
                    data.pick(index)
                }),
            Root::Wires => {
                Data::float(self.wire(*place.path.last().expect("wires are read one by one")))
            }
        }
    }

    /// A view of a constant array reads `min(element, last) * stride + first`. That is taken apart
    /// again, so that each component has a table of just its own wires.
    fn wire(&mut self, index: Value<'b>) -> Value<'b> {
        let builder = self.builder;
        let peel = |value: Value<'b>, outer: Op| match value.def() {
            Def::Op(op, [inner, constant, _]) if op == outer => {
                Some((builder.at(inner), builder.at(constant).constant()?))
            }
            _ => None,
        };
        if let Some(wire) = index.constant() {
            return builder.add(self.wires[(wire as usize).min(self.wires.len() - 1)].def());
        }
        let (scaled, first) = peel(index, Op::IntAdd).unwrap_or((index, 0));
        let (clamped, stride) = peel(scaled, Op::IntMul).unwrap_or((scaled, 1));
        let (element, len) = match clamped.def() {
            Def::Op(Op::Select, [_, last, element])
                if let Some(last) = builder.at(last).constant() =>
            {
                (builder.at(element), last.saturating_add(1))
            }
            _ => (clamped, u32::MAX),
        };
        let entries = self
            .wires
            .iter()
            .skip(first as usize)
            .step_by(stride as usize)
            .take(len as usize);
        let table = *self
            .wire_tables
            .entry([first, stride, len])
            .or_insert_with(|| builder.table(Table::Values(entries.copied().collect())));
        builder.add(Def::Load(table, element.node))
    }
}
