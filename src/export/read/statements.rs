//! Reads one function's variables and statements.

use naga::valid::FunctionInfo;
use naga::{Expression, Handle, Statement, SwitchCase, TypeInner};
use rustc_hash::FxHashMap;

use super::{Callee, Reader, Result, named};
use crate::export::ExportError;
use crate::export::tree::{
    Block, Case, Expr, Function, Loop, Op, Parameter, Role, Stmt, Type, Var,
};

/// The names that glslang gives to its own variables.
const GENERATED_NAMES: [&str; 3] = ["param", "indexable", "arg"];

pub(super) struct FunctionReader<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub function: &'r naga::Function,
    pub info: &'r FunctionInfo,
    pub parameters: Vec<Parameter>,
    pub locals: Vec<Var>,
    /// The expressions that have been given a variable.
    pub kept: FxHashMap<Handle<Expression>, Var>,
    /// The block being filled.
    block: Block,
}

impl<'r, 'a> FunctionReader<'r, 'a> {
    pub fn read(
        reader: &'r mut Reader<'a>,
        function: &'r naga::Function,
        info: &'r FunctionInfo,
    ) -> Result<Function> {
        let mut this = Self {
            reader,
            function,
            info,
            parameters: Vec::new(),
            locals: Vec::new(),
            kept: FxHashMap::default(),
            block: Block::new(),
        };
        this.variables()?;
        this.statements(&function.body)?;
        Ok(Function {
            name: named(&function.name, "function").to_owned(),
            result: function
                .result
                .as_ref()
                .map(|result| this.reader.ty(result.ty))
                .transpose()?,
            parameters: this.parameters,
            body: this.block,
        })
    }

    fn variables(&mut self) -> Result<()> {
        for argument in &self.function.arguments {
            let ty = self.reader.ty(argument.ty)?;
            let var = self.reader.program.add_variable(
                named(&argument.name, "unused"),
                ty,
                Role::Parameter,
            );
            let by_reference = matches!(
                self.reader.module.naga.types[argument.ty].inner,
                TypeInner::Pointer { .. }
            );
            self.parameters.push(Parameter { var, by_reference });
        }
        for (_, local) in self.function.local_variables.iter() {
            let ty = self.reader.ty(local.ty)?;
            let var = self.add_local(local.name.as_deref(), ty);
            self.locals.push(var);
            if let Some(value) = local.init {
                let value = self.value(value)?;
                self.block
                    .push(Stmt::Assign(self.reader.program.value_of(var), value));
            }
        }
        Ok(())
    }

    fn add_local(&mut self, name: Option<&str>, ty: Type) -> Var {
        let is_generated = |name: &str| GENERATED_NAMES.contains(&name) || name.starts_with("phi_");
        let (name, role) = match name.filter(|name| !name.is_empty() && !is_generated(name)) {
            Some(name) if name.starts_with("sf_") => (name, Role::Temporary),
            Some(name) => (name, Role::Local),
            None => ("t", Role::Temporary),
        };
        self.reader.program.add_variable(name, ty, role)
    }

    /// Computes `value` now, into a new variable.
    fn keep(&mut self, name: Option<&str>, value: Expr) -> Var {
        let var = self.add_local(name, value.ty.clone());
        self.block
            .push(Stmt::Assign(self.reader.program.value_of(var), value));
        var
    }

    /// `value`, in a form that may be written more than once.
    pub fn shared(&mut self, value: Expr) -> Expr {
        if value.is_trivial() {
            return value;
        }
        let var = self.keep(None, value);
        self.reader.program.value_of(var)
    }

    fn keep_expression(&mut self, handle: Handle<Expression>, value: Expr) {
        let var = self.keep(
            self.function
                .named_expressions
                .get(&handle)
                .map(String::as_str),
            value,
        );
        self.kept.insert(handle, var);
    }

    fn nested(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let outer = std::mem::take(&mut self.block);
        fill(self)?;
        Ok(std::mem::replace(&mut self.block, outer))
    }

    fn statements(&mut self, block: &naga::Block) -> Result<()> {
        for statement in block {
            if self.block.last().is_some_and(Stmt::is_jump) {
                break;
            }
            match statement {
                Statement::Emit(range) => range.clone().try_for_each(|handle| self.emit(handle))?,
                Statement::Block(inner) => self.statements(inner)?,
                Statement::Call {
                    function,
                    arguments,
                    result,
                } => self.call(*function, arguments, *result)?,
                other => {
                    let statement = self.statement(other)?;
                    self.block.push(statement);
                }
            }
        }
        Ok(())
    }

    /// What is not kept depends only on values that never change, so it can be written where it is used.
    fn emit(&mut self, handle: Handle<Expression>) -> Result<()> {
        let types = &self.reader.module.naga.types;
        let must_keep = match self.info[handle].ty.inner_with(types) {
            TypeInner::Pointer { .. }
            | TypeInner::ValuePointer { .. }
            | TypeInner::Image { .. }
            | TypeInner::Sampler { .. } => false,
            TypeInner::Array { .. } | TypeInner::Struct { .. } => true,
            _ => {
                self.info[handle].ref_count > 1
                    || self.function.named_expressions.contains_key(&handle)
                    || matches!(self.function.expressions[handle], Expression::Load { .. })
            }
        };
        if must_keep {
            self.kept.remove(&handle);
            let value = self.value(handle)?;
            self.keep_expression(handle, value);
        }
        Ok(())
    }

    fn call(
        &mut self,
        function: Handle<naga::Function>,
        arguments: &[Handle<Expression>],
        result: Option<Handle<Expression>>,
    ) -> Result<()> {
        let mut operands = self.values(arguments)?;
        let op = match self.reader.callees[function.index()] {
            Callee::Function(index) => Op::Call(index),
            Callee::Table(table) => {
                operands.insert(0, self.reader.program.value_of(table));
                Op::Index
            }
        };
        match result {
            Some(result) => {
                let ty = self.reader.resolved(&self.info[result].ty)?;
                self.keep_expression(result, Expr::new(ty, op, operands));
            }
            None => self
                .block
                .push(Stmt::Call(Expr::new(Type::BOOL, op, operands))),
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<Stmt> {
        Ok(match statement {
            Statement::Store { pointer, value } => {
                Stmt::Assign(self.value(*pointer)?, self.value(*value)?)
            }
            Statement::If {
                condition,
                accept,
                reject,
            } => Stmt::If(
                self.value(*condition)?,
                self.nested(|this| this.statements(accept))?,
                self.nested(|this| this.statements(reject))?,
            ),
            Statement::Loop {
                body,
                continuing,
                break_if,
            } => Stmt::Loop(Loop {
                body: self.nested(|this| this.statements(body))?,
                step: self.nested(|this| {
                    this.statements(continuing)?;
                    if let Some(condition) = break_if {
                        let condition = this.value(*condition)?;
                        this.block
                            .push(Stmt::If(condition, vec![Stmt::Break], Block::new()));
                    }
                    Ok(())
                })?,
                ..Loop::default()
            }),
            Statement::Switch { selector, cases } => {
                Stmt::Switch(self.value(*selector)?, self.cases(cases)?)
            }
            Statement::Return { value } => {
                Stmt::Return(value.map(|value| self.value(value)).transpose()?)
            }
            Statement::Break => Stmt::Break,
            Statement::Continue => Stmt::Continue,
            Statement::Kill => Stmt::Discard,
            _ => return Err(ExportError::lacking("one of the shader's statements")),
        })
    }

    /// WGSL and HLSL cannot fall through, so a case takes a copy of those it would fall into.
    fn cases(&mut self, cases: &[SwitchCase]) -> Result<Vec<Case>> {
        let (mut read, mut labels) = (Vec::new(), Vec::new());
        for (index, case) in cases.iter().enumerate() {
            labels.push(case.value);
            if case.fall_through && case.body.is_empty() {
                continue;
            }
            let length = cases[index..]
                .iter()
                .take_while(|case| case.fall_through)
                .count()
                + 1;
            let mut run = cases[index..].iter().take(length);
            let mut body =
                self.nested(|this| run.try_for_each(|case| this.statements(&case.body)))?;
            if !body.last().is_some_and(Stmt::is_jump) {
                body.push(Stmt::Break);
            }
            read.push(Case {
                labels: std::mem::take(&mut labels),
                body,
            });
        }
        Ok(read)
    }
}
