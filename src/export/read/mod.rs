//! From a naga module to a tree.
//!
//! The tree is correct but long-winded: every load, call and shared value has a temporary of its
//! own. It uses only the operations that all the dialects have.

mod expressions;
mod statements;
mod wires;

use std::rc::Rc;

use naga::proc::TypeResolution;
use naga::{AddressSpace, ArraySize, Handle, ScalarKind, TypeInner};
use rustc_hash::FxHashMap;

use super::ExportError;
use super::tree::{
    Block, Dialect, Expr, Function, Op, Parameter, Program, Role, Stmt, Struct, Type, Var,
};
use crate::Shader;
use crate::front::{Module, bindings};
use crate::picture::Dimension;
use crate::source::Language;

pub use self::wires::{MOST_UNIFORMS, Uniforms};

type Result<T> = std::result::Result<T, ExportError>;

/// The wires that do not become `uniforms` become literals.
pub fn read(shader: &Shader, uniforms: Uniforms, dialect: Dialect) -> Result<Program> {
    let (module, wires) = (shader.module(), shader.wires());
    let mut reader = Reader {
        module,
        language: shader.source().form().language(),
        dialect,
        wires: wires::Wires::new(wires, uniforms),
        program: Program::default(),
        structs: FxHashMap::default(),
        globals: FxHashMap::default(),
        constants: FxHashMap::default(),
        inputs: FxHashMap::default(),
        callees: Vec::new(),
        setup: Block::new(),
    };
    for (handle, function) in module.naga.functions.iter() {
        let callee = match reader.table(function)? {
            Some(table) => Callee::Table(table),
            None => {
                let function = reader.function(function, &module.info[handle])?;
                reader.program.functions.push(function);
                Callee::Function(reader.program.functions.len() - 1)
            }
        };
        reader.callees.push(callee);
    }
    reader.entry()?;
    Ok(reader.program)
}

struct Reader<'a> {
    module: &'a Module,
    /// The language that the shader was written in.
    language: Language,
    dialect: Dialect,
    wires: wires::Wires<'a>,
    program: Program,
    structs: FxHashMap<Handle<naga::Type>, usize>,
    globals: FxHashMap<Handle<naga::GlobalVariable>, Var>,
    constants: FxHashMap<Handle<naga::Constant>, Expr>,
    inputs: FxHashMap<usize, Var>,
    /// What each of naga's functions became.
    callees: Vec<Callee>,
    /// Gives globals their first values.
    setup: Block,
}

#[derive(Clone, Copy)]
enum Callee {
    Function(usize),
    /// The array whose elements the function fetched from the wire buffer.
    Table(Var),
}

impl Reader<'_> {
    /// Reads the entry point as a function of `fragCoord`.
    fn entry(&mut self) -> Result<()> {
        let entry = &self.module.naga.entry_points[0].function;
        let mut function = self.function(entry, self.module.info.get_entry_point(0))?;
        let var = self
            .program
            .add_variable("fragCoord", Type::floats(2), Role::Parameter);
        let position = Expr::vector([
            self.program.value_of(var),
            Expr::float(0.5),
            Expr::float(1.0),
        ]);
        let parameters = vec![Parameter {
            var,
            by_reference: false,
        }];
        for old in std::mem::replace(&mut function.parameters, parameters) {
            self.program[old.var].role = Role::Temporary;
            self.setup.push(Stmt::Assign(
                self.program.value_of(old.var),
                position.clone(),
            ));
        }
        function.name = "shade".to_owned();
        function.body.splice(0..0, self.setup.drain(..));
        self.program.functions.push(function);
        Ok(())
    }

    fn resolved(&mut self, resolution: &TypeResolution) -> Result<Type> {
        match resolution {
            TypeResolution::Handle(handle) => self.ty(*handle),
            TypeResolution::Value(inner) => self.unnamed_type(inner),
        }
    }

    fn ty(&mut self, handle: Handle<naga::Type>) -> Result<Type> {
        let ty = &self.module.naga.types[handle];
        let TypeInner::Struct { members, .. } = &ty.inner else {
            return self.unnamed_type(&ty.inner);
        };
        if !self.structs.contains_key(&handle) {
            let members = members.iter().map(|member| {
                Ok((
                    named(&member.name, "member").to_owned(),
                    self.ty(member.ty)?,
                ))
            });
            let members = members.collect::<Result<_>>()?;
            let name = named(&ty.name, "Record").to_owned();
            self.structs.insert(handle, self.program.structs.len());
            self.program.structs.push(Struct { name, members });
        }
        Ok(Type::Struct(self.structs[&handle]))
    }

    /// A pointer has the type of what it points to.
    fn unnamed_type(&mut self, inner: &TypeInner) -> Result<Type> {
        let is_glsl = matches!(self.dialect, Dialect::Glsl | Dialect::Godot);
        Ok(match *inner {
            TypeInner::Scalar(scalar) => Type::Numbers(scalar.kind, 1),
            TypeInner::Vector { size, scalar } => Type::Numbers(scalar.kind, size as usize),
            TypeInner::ValuePointer { size, scalar, .. } => {
                Type::Numbers(scalar.kind, size.map_or(1, |size| size as usize))
            }
            TypeInner::Pointer { base, .. } => self.ty(base)?,
            TypeInner::Matrix { columns, rows, .. }
                if columns != rows && self.dialect == Dialect::Godot =>
            {
                return Err(ExportError::lacking("matrices that are not square"));
            }
            TypeInner::Matrix { columns, rows, .. } => Type::Matrix {
                columns: columns as usize,
                rows: rows as usize,
            },
            TypeInner::Array {
                base,
                size: ArraySize::Constant(length),
                ..
            } => match self.ty(base)? {
                Type::Array(..) if is_glsl => return Err(ExportError::lacking("arrays of arrays")),
                element => Type::Array(Rc::new(element), length.get() as usize),
            },
            _ => return Err(ExportError::lacking("one of the shader's types")),
        })
    }

    fn global(&mut self, handle: Handle<naga::GlobalVariable>) -> Result<Expr> {
        let global = &self.module.naga.global_variables[handle];
        if global.space != AddressSpace::Private {
            return Err(ExportError::lacking("this use of a buffer or a texture"));
        }
        if !self.globals.contains_key(&handle) {
            let ty = self.ty(global.ty)?;
            let var = self
                .program
                .add_variable(named(&global.name, "global"), ty, Role::Global);
            if let Some(value) = global.init {
                let value = self.constant_value(value)?;
                self.setup
                    .push(Stmt::Assign(self.program.value_of(var), value));
            }
            self.globals.insert(handle, var);
        }
        Ok(self.program.value_of(self.globals[&handle]))
    }

    /// A member of the front end's uniform struct, as the Shadertoy input that it holds.
    fn input(&mut self, members: &[naga::StructMember], index: usize) -> Result<Expr> {
        if !self.inputs.contains_key(&index) {
            let words = named(&members[index].name, "").split('_');
            let words: String = words
                .map(|word| word[..1].to_uppercase() + &word[1..])
                .collect();
            let ty = self.ty(members[index].ty)?;
            let var = self
                .program
                .add_variable(&format!("i{words}"), ty.clone(), Role::Input);
            if ty.is_aggregate() {
                // `iChannelResolution` need not be supplied: the textures know their sizes.
                let sizes: [Expr; bindings::CHANNELS] =
                    std::array::from_fn(|channel| self.channel_resolution(channel));
                self.program[var].role = Role::Global;
                self.setup.push(Stmt::Assign(
                    self.program.value_of(var),
                    Expr::new(ty, Op::Construct, sizes),
                ));
            }
            self.inputs.insert(index, var);
        }
        Ok(self.program.value_of(self.inputs[&index]))
    }

    fn channel_resolution(&self, channel: usize) -> Expr {
        if !self.module.channels()[channel] {
            return Expr::float(0.0).splat(3);
        }
        let size = |axes| {
            let sides = Type::Numbers(ScalarKind::Sint, axes);
            Expr::new(sides, Op::ChannelSize(channel), []).converted(ScalarKind::Float)
        };
        match self.module.pass.feeds[channel].dimension() {
            Dimension::Volume => size(3),
            _ => Expr::vector([size(2), Expr::float(1.0)]),
        }
    }

    fn constant(&mut self, handle: Handle<naga::Constant>) -> Result<Expr> {
        if !self.constants.contains_key(&handle) {
            let constant = &self.module.naga.constants[handle];
            let mut value = self.constant_value(constant.init)?;
            if constant.name.is_some() || value.ty.is_aggregate() {
                let var = self.add_constant(named(&constant.name, "TABLE"), value);
                value = self.program.value_of(var);
            }
            self.constants.insert(handle, value);
        }
        Ok(self.constants[&handle].clone())
    }

    fn add_constant(&mut self, name: &str, value: Expr) -> Var {
        let var = self
            .program
            .add_variable(name, value.ty.clone(), Role::Constant);
        self.program.constants.push((var, value));
        var
    }

    fn constant_value(&mut self, handle: Handle<naga::Expression>) -> Result<Expr> {
        use naga::Expression::{Compose, Constant, Literal, Splat, ZeroValue};
        Ok(match self.module.naga.global_expressions[handle] {
            Literal(literal) => Expr::literal(literal),
            Constant(constant) => self.constant_value(self.module.naga.constants[constant].init)?,
            ZeroValue(ty) => {
                let ty = self.ty(ty)?;
                self.program.zero(&ty)
            }
            Splat { size, value } => self.constant_value(value)?.splat(size as usize),
            Compose { ty, ref components } => {
                let parts = components
                    .iter()
                    .map(|&part| self.constant_value(part))
                    .collect::<Result<_>>()?;
                expressions::construct(self.ty(ty)?, parts)
            }
            _ => return Err(ExportError::lacking("one of the shader's constants")),
        })
    }

    fn function(
        &mut self,
        function: &naga::Function,
        info: &naga::valid::FunctionInfo,
    ) -> Result<Function> {
        statements::FunctionReader::read(self, function, info)
    }

    fn binding(&self, global: Handle<naga::GlobalVariable>) -> Option<u32> {
        let global = &self.module.naga.global_variables[global];
        global.binding.as_ref().map(|bound| bound.binding)
    }
}

fn named<'a>(name: &'a Option<String>, otherwise: &'a str) -> &'a str {
    name.as_deref()
        .filter(|name| !name.is_empty())
        .unwrap_or(otherwise)
}
