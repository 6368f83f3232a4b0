//! Writes a finished tree in one of the dialects.

mod builtins;
mod expressions;
pub mod names;
mod statements;

use naga::ScalarKind;

use super::ExportError;
use super::tree::{Dialect, Function, Parameter, Program, Role, Type, Var};

pub use self::expressions::float;

type Result<T> = std::result::Result<T, ExportError>;

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub program: &'a Program,
    pub dialect: Dialect,
    /// Those of the function being written.
    parameters: &'a [Parameter],
}

impl<'a> Printer<'a> {
    pub fn new(program: &'a Program, dialect: Dialect) -> Self {
        Self {
            program,
            dialect,
            parameters: &[],
        }
    }

    /// The variables that the code names, in the order of their indices.
    pub fn used(self) -> Vec<Var> {
        let mut used = std::collections::BTreeSet::new();
        self.program.inspect(|expr| used.extend(expr.as_variable()));
        for (constant, value) in self.program.constants.iter().rev() {
            if used.contains(constant) {
                value.walk(&mut |expr| used.extend(expr.as_variable()));
            }
        }
        used.into_iter().collect()
    }

    /// Everything but the inputs, the uniforms and the engine's own entry point.
    pub fn code(self) -> Result<String> {
        let Self {
            program, dialect, ..
        } = self;
        let used = self.used();
        let mut paragraphs: Vec<String> = (0..program.structs.len())
            .map(|index| self.record(index))
            .collect();

        let mut constants = String::new();
        for (var, value) in program
            .constants
            .iter()
            .filter(|(var, _)| used.binary_search(var).is_ok())
        {
            let keyword = if dialect == Dialect::Hlsl {
                "static const"
            } else {
                "const"
            };
            constants += &format!(
                "{keyword} {} = {};\n",
                self.variable(*var),
                self.initialiser(value, "")?
            );
        }
        let mut globals = String::new();
        for &var in used
            .iter()
            .filter(|&&var| program[var].role == Role::Global)
        {
            let (variable, zero) = (
                self.variable(var),
                self.initialiser(&program.zero(&program[var].ty), "")?,
            );
            globals += &match dialect {
                Dialect::Wgsl => format!("var<private> {variable};\n"),
                Dialect::Hlsl => format!("static {variable} = {zero};\n"),
                Dialect::Glsl | Dialect::Godot => format!("{variable} = {zero};\n"),
            };
        }
        paragraphs.extend([constants, globals]);
        for function in &program.functions {
            paragraphs.push(
                Self {
                    parameters: &function.parameters,
                    ..self
                }
                .function(function)?,
            );
        }
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        Ok(paragraphs.join("\n"))
    }

    fn record(self, index: usize) -> String {
        let record = &self.program.structs[index];
        let (after_member, end) = if self.dialect == Dialect::Wgsl {
            (",", "")
        } else {
            (";", ";")
        };
        let members = record
            .members
            .iter()
            .map(|(name, ty)| format!("    {}{after_member}\n", self.declarator(name, ty)));
        format!(
            "struct {} {{\n{}}}{end}\n",
            record.name,
            members.collect::<String>()
        )
    }

    fn function(self, function: &Function) -> Result<String> {
        let parameters = function
            .parameters
            .iter()
            .map(
                |&Parameter { var, by_reference }| match (by_reference, self.dialect) {
                    (false, _) => self.variable(var),
                    (true, Dialect::Wgsl) => format!(
                        "{}: ptr<function, {}>",
                        self.program[var].name,
                        self.ty(&self.program[var].ty)
                    ),
                    (true, _) => format!("inout {}", self.variable(var)),
                },
            );
        let head = format!(
            "{}({})",
            function.name,
            parameters.collect::<Vec<_>>().join(", ")
        );
        let head = match (&function.result, self.dialect) {
            (None, Dialect::Wgsl) => format!("fn {head}"),
            (None, _) => format!("void {head}"),
            (Some(ty), Dialect::Wgsl) => format!("fn {head} -> {}", self.ty(ty)),
            (Some(ty @ Type::Array(..)), Dialect::Hlsl) => {
                let alias = format!("_{}_result", function.name);
                format!("typedef {};\n{alias} {head}", self.declarator(&alias, ty))
            }
            (Some(ty), _) => format!("{} {head}", self.ty(ty)),
        };
        Ok(format!("{head} {}\n", self.block(&function.body, "")?))
    }

    /// A variable's name with its type.
    pub fn variable(self, var: Var) -> String {
        self.declarator(&self.program[var].name, &self.program[var].ty)
    }

    fn declarator(self, name: &str, ty: &Type) -> String {
        match (ty, self.dialect) {
            (_, Dialect::Wgsl) => format!("{name}: {}", self.ty(ty)),
            (Type::Array(element, length), _) => {
                self.declarator(&format!("{name}[{length}]"), element)
            }
            _ => format!("{} {name}", self.ty(ty)),
        }
    }

    /// An HLSL matrix holds GLSL's columns as its rows, so constructors and indices keep their order.
    fn ty(self, ty: &Type) -> String {
        match (ty, self.dialect) {
            (&Type::Numbers(kind, width), dialect) => {
                let (name, letter) = match kind {
                    ScalarKind::Bool => ("bool", "b"),
                    ScalarKind::Sint => ("int", "i"),
                    ScalarKind::Uint => ("uint", "u"),
                    _ => ("float", "f"),
                };
                match (dialect, width, letter) {
                    (Dialect::Wgsl, 1, "i" | "u" | "f") => format!("{letter}32"),
                    (_, 1, _) => name.to_owned(),
                    (Dialect::Wgsl, _, "b") => format!("vec{width}<bool>"),
                    (Dialect::Wgsl, ..) => format!("vec{width}{letter}"),
                    (Dialect::Hlsl, ..) => format!("{name}{width}"),
                    (.., "f") => format!("vec{width}"),
                    _ => format!("{letter}vec{width}"),
                }
            }
            (Type::Matrix { columns, rows }, Dialect::Wgsl) => format!("mat{columns}x{rows}f"),
            (Type::Matrix { columns, rows }, Dialect::Hlsl) => format!("float{columns}x{rows}"),
            (Type::Matrix { columns, rows }, _) if columns == rows => format!("mat{columns}"),
            (Type::Matrix { columns, rows }, _) => format!("mat{columns}x{rows}"),
            (Type::Array(element, length), Dialect::Wgsl) => {
                format!("array<{}, {length}>", self.ty(element))
            }
            (Type::Array(element, length), _) => format!("{}[{length}]", self.ty(element)),
            (&Type::Struct(index), _) => self.program.structs[index].name.clone(),
        }
    }
}
