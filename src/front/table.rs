//! An array of nothing but wires is compiled as a view of the wire buffer, so that no pixel copies it.

use std::ops::Range;

use super::rewrite::Rewrite;
use crate::source::Code;
use crate::source::vocabulary::float_components;

/// The elements of an array, whose components are consecutive wires.
pub(super) struct Table {
    /// The tokens of the elements' constructor, before its bracket. `None` for bare numbers.
    pub constructor: Option<Range<usize>>,
    pub length: usize,
    pub components: usize,
    first_wire: usize,
}

impl Table {
    /// The table that the array constructor with its bracket at `open` spells, if it is one.
    pub fn at(code: &Code, rewrite: &Rewrite, open: usize) -> Option<Self> {
        let wire = |argument: Range<usize>| {
            let argument = code.unwrapped(argument);
            let number = argument.clone().next_back()?;
            let is_bare = (argument.start..number)
                .all(|sign| rewrite.text(sign).is_empty() || code.is(sign, "+"));
            rewrite.wire_at(number).filter(|_| is_bare)
        };
        let constructor_of = |element: &Range<usize>| {
            let open = code.partner(element.end - 1);
            (code.callee(open) == Some(element.start)).then_some(element.start..open)
        };
        let constructor = constructor_of(&code.unwrapped(code.arguments(open).next()?));
        let name = constructor
            .as_ref()
            .map_or("float", |constructor| code.text(constructor.start));
        let components = float_components(name)?;

        let mut wires = Vec::new();
        for element in code.arguments(open).map(|element| code.unwrapped(element)) {
            if constructor.is_none() {
                wires.push(wire(element)?);
                continue;
            }
            let own = constructor_of(&element)
                .filter(|own| code.is(own.start, name) && code.arity(own.end) == components)?;
            for component in code.arguments(own.end) {
                wires.push(wire(component)?);
            }
        }
        let (first_wire, length) = (*wires.first()?, code.arguments(open).count());
        let is_consecutive = wires
            .into_iter()
            .eq(first_wire..first_wire + length * components);
        is_consecutive.then_some(Self {
            constructor,
            length,
            components,
            first_wire,
        })
    }

    /// Where the element at `index` starts among the table's wires, in words that are both GLSL and WGSL.
    pub fn offset(&self, index: &str) -> String {
        format!(
            "clamp({index}, 0, {}) * {}",
            self.length - 1,
            self.components
        )
    }

    /// The components of the element at `offset`, as arguments.
    pub fn reads(&self, buffer: &str, offset: &str) -> String {
        let wires = self.first_wire..self.first_wire + self.components;
        wires
            .map(|wire| format!("{buffer}[{offset} + {wire}]"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
