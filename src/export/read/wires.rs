//! Puts numbers and uniforms in the place of the wire buffer.

use std::ops::Range;
use std::rc::Rc;

use naga::{BinaryOperator, Expression, Handle, Literal, MathFunction};
use rustc_hash::FxHashMap;

use super::{Reader, Result, expressions, named};
use crate::export::ExportError;
use crate::export::tree::{Expr, Op, Program, Role, Stmt, Type, Var};
use crate::front::bindings;
use crate::source::Wire;

/// WebGL promises room for 224 uniforms, and the inputs need some.
pub const MOST_UNIFORMS: usize = 200;

/// Each pixel copies an array of uniforms, so a longer table stays constant.
const MOST_UNIFORMS_IN_A_TABLE: usize = 64;

pub struct Wires<'a> {
    wires: &'a [Wire],
    uniforms: FxHashMap<usize, Var>,
    most_uniforms: usize,
    keeps_shapes: bool,
}

/// Which wires become uniforms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uniforms {
    None,
    /// Each free wire is a float, for a slider to set.
    Floats,
    /// The same, but the shader's own uniforms all stay, and their vectors stay whole.
    AsDeclared,
}

impl<'a> Wires<'a> {
    pub fn new(wires: &'a [Wire], uniforms: Uniforms) -> Self {
        let most_uniforms = if uniforms == Uniforms::None {
            0
        } else {
            MOST_UNIFORMS
        };
        Self {
            wires,
            uniforms: FxHashMap::default(),
            most_uniforms,
            keeps_shapes: uniforms == Uniforms::AsDeclared,
        }
    }

    pub fn value(&mut self, index: usize, program: &mut Program) -> Expr {
        let wire = &self.wires[index];
        let vector = self.vector_around(index);
        let is_free = self.wires[vector.clone()]
            .iter()
            .any(|wire| wire.fixed.is_none());
        // What the shader declares as a uniform stays one, whatever a fit does with it.
        if (is_free || wire.is_uniform && self.keeps_shapes)
            && self.uniforms.len() < self.most_uniforms
        {
            let name = match vector.len() {
                _ if !wire.is_uniform => format!("u_{}", wire.name),
                1 => wire.name.clone(),
                _ => wire.name[..wire.name.len() - ".x".len()].to_owned(),
            };
            let ty = Type::floats(vector.len());
            let add = || program.add_variable(&name, ty, Role::Wire(vector.start));
            self.uniforms.entry(vector.start).or_insert_with(add);
        }
        match self.uniforms.get(&vector.start) {
            Some(&var) => program.value_of(var).swizzle(&[index - vector.start]),
            None => Expr::float(wire.value),
        }
    }

    /// The wires that make up a vector in a uniform, if this is one of them, or else it alone.
    fn vector_around(&self, index: usize) -> Range<usize> {
        let component = |index: usize| {
            let wire = self
                .wires
                .get(index)
                .filter(|wire| wire.is_uniform && self.keeps_shapes)?;
            let (_, letter) = wire
                .name
                .rsplit_once('.')
                .filter(|(_, letter)| letter.len() == 1)?;
            Some((wire.group, "xyzw".find(letter).or("rgba".find(letter))?))
        };
        let vector = component(index).and_then(|(group, place)| {
            let first = index.checked_sub(place)?;
            let parts =
                (0..4).take_while(|&place| component(first + place) == Some((group, place)));
            Some(first..first + parts.count()).filter(|vector| vector.contains(&index))
        });
        vector.unwrap_or(index..index + 1)
    }
}

impl Reader<'_> {
    /// Whether an expression of `function` is the array of wires.
    pub(super) fn is_wire_buffer(
        &self,
        function: &naga::Function,
        handle: Handle<Expression>,
    ) -> bool {
        let types = &self.module.naga.types;
        let is_struct = |global: Handle<naga::GlobalVariable>| {
            let ty = self.module.naga.global_variables[global].ty;
            matches!(types[ty].inner, naga::TypeInner::Struct { .. })
        };
        let (buffer, is_member) = match function.expressions[handle] {
            Expression::AccessIndex { base, .. } => (base, true),
            _ => (handle, false),
        };
        matches!(function.expressions[buffer], Expression::GlobalVariable(global)
            if self.binding(global) == Some(bindings::WIRES) && is_struct(global) == is_member)
    }

    /// The value of an expression that is a constant index.
    pub(super) fn fixed_index(
        &self,
        function: &naga::Function,
        handle: Handle<Expression>,
    ) -> Option<usize> {
        let module = &self.module.naga;
        let mut expression = &function.expressions[handle];
        if let &Expression::Constant(constant) = expression {
            expression = &module.global_expressions[module.constants[constant].init];
        }
        match *expression {
            Expression::Literal(Literal::I32(index)) => index.try_into().ok(),
            Expression::Literal(Literal::U32(index)) => index.try_into().ok(),
            _ => None,
        }
    }

    /// The array that the front end turned into `function`, if it is one of those. Such a function
    /// reads each component at `clamp(index, 0, last) * components + wire`.
    pub(super) fn table(&mut self, function: &naga::Function) -> Result<Option<Var>> {
        let expressions = || {
            function
                .expressions
                .iter()
                .map(|(_, expression)| expression)
        };
        let first_wire = expressions().find_map(|expression| match *expression {
            Expression::Access { base, index } if self.is_wire_buffer(function, base) => {
                match function.expressions[index] {
                    Expression::Binary {
                        op: BinaryOperator::Add,
                        right,
                        ..
                    } => self.fixed_index(function, right),
                    _ => None,
                }
            }
            _ => None,
        });
        let last = expressions().find_map(|expression| match *expression {
            Expression::Math {
                fun: MathFunction::Clamp,
                arg2,
                ..
            } => self.fixed_index(function, arg2?),
            _ => None,
        });
        let (Some(first_wire), Some(last), Some(result)) = (first_wire, last, &function.result)
        else {
            return Ok(None);
        };
        let element = self.ty(result.ty)?;
        let (columns, rows) = match element {
            Type::Matrix { columns, rows } => (columns, rows),
            Type::Numbers(_, width) => (1, width),
            _ => return Err(ExportError::lacking("this table of wires")),
        };
        let count = (last + 1) * columns * rows;
        let mut values: Vec<Expr> = (first_wire..first_wire + count)
            .map(|wire| match count {
                ..=MOST_UNIFORMS_IN_A_TABLE => self.wires.value(wire, &mut self.program),
                _ => Expr::float(self.wires.wires[wire].value),
            })
            .collect();
        for (ty, parts) in [(Type::floats(rows), rows), (element.clone(), columns)] {
            if parts > 1 {
                values = values
                    .chunks(parts)
                    .map(|parts| expressions::construct(ty.clone(), parts.to_vec()))
                    .collect();
            }
        }

        let name = named(&function.name, "TABLE");
        let name = name.rsplit_once("_at").map_or(name, |(name, _)| name);
        let ty = Type::Array(Rc::new(element), last + 1);
        let var = self.program.add_variable(name, ty.clone(), Role::Global);
        self.setup.push(Stmt::Assign(
            self.program.value_of(var),
            Expr::new(ty, Op::Construct, values),
        ));
        Ok(Some(var))
    }
}
