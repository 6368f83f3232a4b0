//! A shader as the statements and nested expressions that a person would write.

mod expression;
mod statement;
mod types;

pub use self::expression::{Expr, Lod, Op};
pub use self::statement::{Block, Case, Loop, Stmt};
pub use self::types::{Struct, Type};

/// A language to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// GLSL ES 3.00.
    Glsl,
    Godot,
    Hlsl,
    Wgsl,
}

#[derive(Default)]
pub struct Program {
    pub structs: Vec<Struct>,
    /// Of every function and of none.
    pub variables: Vec<Variable>,
    /// Each with its value, after those that the value needs.
    pub constants: Vec<(Var, Expr)>,
    /// Each after those it calls. The last gives the colour at `fragCoord`.
    pub functions: Vec<Function>,
}

/// An index into [`Program::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub usize);

pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A local that the shader's author did not write, and so is best folded away.
    Temporary,
    Local,
    Parameter,
    Global,
    Constant,
    /// One of Shadertoy's inputs, under its name there.
    Input,
    /// The uniform for the wire of this index, and if it is a vector for those after it.
    Wire(usize),
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    pub body: Block,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub var: Var,
    /// Whether the caller sees what the function writes to it.
    pub by_reference: bool,
}

impl Program {
    pub fn add_variable(&mut self, name: &str, ty: Type, role: Role) -> Var {
        let name = name.to_owned();
        self.variables.push(Variable { name, ty, role });
        Var(self.variables.len() - 1)
    }

    pub fn value_of(&self, var: Var) -> Expr {
        Expr::new(self[var].ty.clone(), Op::Variable(var), [])
    }

    pub fn entry(&mut self) -> &mut Function {
        self.functions.last_mut().expect("a program has an entry")
    }

    /// Calls `visit` on every expression in every constant and function, inner ones first.
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Expr)) {
        for (_, value) in &mut self.constants {
            value.walk_mut(&mut visit);
        }
        for function in &mut self.functions {
            Stmt::walk_mut(&mut function.body, &mut |statement| {
                for expr in statement.exprs_mut() {
                    expr.walk_mut(&mut visit);
                }
            });
        }
    }

    /// Calls `visit` on every expression in every function.
    pub fn inspect(&self, mut visit: impl FnMut(&Expr)) {
        for function in &self.functions {
            Stmt::walk(&function.body, &mut |statement| {
                for expr in statement.exprs() {
                    expr.walk(&mut visit);
                }
            });
        }
    }

    /// The zero of a type, spelled out.
    pub fn zero(&self, ty: &Type) -> Expr {
        let parts = match ty {
            Type::Numbers(kind, 1) => return Expr::number(*kind, 0),
            Type::Numbers(kind, _) => vec![Expr::number(*kind, 0)],
            Type::Matrix { columns, rows } => vec![self.zero(&Type::floats(*rows)); *columns],
            Type::Array(element, length) => vec![self.zero(element); *length],
            Type::Struct(index) => self.structs[*index]
                .members
                .iter()
                .map(|(_, ty)| self.zero(ty))
                .collect(),
        };
        Expr::new(ty.clone(), Op::Construct, parts)
    }
}

impl std::ops::Index<Var> for Program {
    type Output = Variable;

    fn index(&self, var: Var) -> &Variable {
        &self.variables[var.0]
    }
}

impl std::ops::IndexMut<Var> for Program {
    fn index_mut(&mut self, var: Var) -> &mut Variable {
        &mut self.variables[var.0]
    }
}
