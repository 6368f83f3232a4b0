//! Statements. Where paths meet, each variable is selected from the states that arrive.

use naga::{Block, Expression, Function, Handle, Statement, SwitchCase, SwitchValue};

use super::data::{Data, Place, Root};
use super::expression::{Scope, compute};
use super::{
    DEEPEST_BLOCKS, DEEPEST_LOOPS, DISCARDED, LowerError, Lowered, Lowering, unsupported, work,
};
use crate::ir::{FALSE, Op, Value};

pub struct State<'b> {
    /// The globals, then those of each call in progress.
    pub variables: Vec<Data<'b>>,
    /// Whether this point is reached, from the start of the function or of the loop's iteration.
    pub reach: Value<'b>,
}

impl Clone for State<'_> {
    fn clone(&self) -> Self {
        work::count(self.variables.len());
        State {
            variables: self.variables.clone(),
            reach: self.reach,
        }
    }
}

impl<'b> State<'b> {
    fn is_dead(&self) -> bool {
        self.reach.constant() == Some(FALSE)
    }

    /// Joins a state that is in effect where `condition` holds.
    fn join(&mut self, condition: Value<'b>, other: State<'b>) {
        if self.is_dead() {
            *self = other;
        } else if !other.is_dead() {
            self.variables
                .iter_mut()
                .zip(&other.variables)
                .for_each(|(own, other)| *own = Data::select(condition, other, own));
            self.reach = other.reach | self.reach;
        }
    }

    fn join_all(&mut self, earlier: Vec<State<'b>>) {
        earlier
            .into_iter()
            .rev()
            .for_each(|state| self.join(state.reach, state));
    }

    /// Sets this state aside for a jump's target, and leaves what follows unreached.
    fn jump(&mut self) -> State<'b> {
        let taken = self.clone();
        self.reach = self.reach.builder.truth(false);
        taken
    }
}

/// A loop or a switch, with the states that have jumped to it.
#[derive(Default)]
struct Target<'b> {
    is_loop: bool,
    breaks: Vec<State<'b>>,
    continues: Vec<State<'b>>,
}

/// One call of a function.
pub struct Call<'l, 'b> {
    pub lowering: &'l mut Lowering<'b>,
    pub function: &'b Function,
    pub arguments: Vec<Data<'b>>,
    /// The variable for the result. The next says whether a loop was left by `return`, and the
    /// locals follow.
    pub result: usize,
    values: Vec<Option<Data<'b>>>,
    targets: Vec<Target<'b>>,
    returns: Vec<State<'b>>,
}

impl<'l, 'b> Call<'l, 'b> {
    pub fn run(
        lowering: &'l mut Lowering<'b>,
        function: &'b Function,
        arguments: Vec<Data<'b>>,
    ) -> Lowered<Data<'b>> {
        let always = lowering.builder.truth(true);
        let (reach, context) = (
            std::mem::replace(&mut lowering.state.reach, always),
            lowering.context,
        );
        lowering.context = context & reach;
        let result = lowering.state.variables.len();
        let nothing = match &function.result {
            Some(result) => lowering.zero(result.ty)?,
            None => Data::nothing(),
        };
        lowering.declare(nothing);
        lowering.declare(Data::truth(!always));
        work::count(function.expressions.len() / 4 + function.local_variables.len());
        let values = vec![None; function.expressions.len()];
        let mut call = Call {
            lowering,
            function,
            arguments,
            result,
            values,
            targets: vec![],
            returns: vec![],
        };
        for (_, local) in function.local_variables.iter() {
            let value = if let Some(init) = local.init {
                call.operand(init)
            } else {
                call.lowering.zero(local.ty)
            }?;
            call.lowering.declare(value);
        }
        call.block(&function.body)?;

        let Call {
            lowering,
            mut returns,
            ..
        } = call;
        returns
            .iter_mut()
            .chain([&mut lowering.state])
            .for_each(|state| state.variables.truncate(result + 1));
        lowering.state.join_all(returns);
        (lowering.state.reach, lowering.context) = (reach, context);
        Ok(lowering
            .state
            .variables
            .pop()
            .expect("the result is the last variable"))
    }

    pub fn local(&self, local: Handle<naga::LocalVariable>) -> usize {
        self.result + 2 + local.index()
    }

    fn evaluate(&mut self, handle: Handle<Expression>) -> Lowered<Data<'b>> {
        let value = match self.function.expressions[handle] {
            Expression::FunctionArgument(index) => self.arguments[index as usize].clone(),
            Expression::LocalVariable(local) => Data::Pointer(Place {
                root: Root::Variable(self.local(local)),
                path: vec![],
            }),
            ref expression => return compute(self, expression),
        };
        Ok(value)
    }

    fn block(&mut self, block: &'b Block) -> Lowered<()> {
        self.lowering.depth += 1;
        if self.lowering.depth > DEEPEST_BLOCKS {
            return Err(LowerError::TooDeep);
        }
        for statement in block {
            work::count(1);
            self.lowering.check_size()?;
            if !self.lowering.state.is_dead() {
                self.statement(statement)?;
            }
        }
        self.lowering.depth -= 1;
        Ok(())
    }

    fn statement(&mut self, statement: &'b Statement) -> Lowered<()> {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    self.values[handle.index()] = Some(self.evaluate(handle)?);
                }
            }
            Statement::Block(ref block) => self.block(block)?,
            Statement::Store { pointer, value } => {
                let Data::Pointer(Place {
                    root: Root::Variable(variable),
                    path,
                }) = self.operand(pointer)?
                else {
                    return Err(unsupported("writing to a buffer", self.place()));
                };
                let value = self.operand(value)?;
                self.lowering.state.variables[variable].set(&path, &value);
            }
            Statement::Call {
                function,
                ref arguments,
                result,
            } => {
                let arguments = arguments
                    .iter()
                    .map(|&argument| self.operand(argument))
                    .collect::<Lowered<_>>()?;
                let value = Call::run(
                    self.lowering,
                    &self.lowering.module.functions[function],
                    arguments,
                )?;
                result
                    .into_iter()
                    .for_each(|result| self.values[result.index()] = Some(value.clone()));
            }
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                let condition = self.operand(condition)?.value();
                self.branch(
                    condition,
                    |call| call.block(accept),
                    |call| call.block(reject),
                )?;
            }
            Statement::Switch {
                selector,
                ref cases,
            } => self.switch(selector, cases)?,
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => self.repeat(body, continuing, break_if)?,
            Statement::Break => self.leave(),
            Statement::Continue => {
                let state = self.lowering.state.jump();
                self.innermost_loop()
                    .expect("`continue` is in a loop")
                    .continues
                    .push(state);
            }
            Statement::Return { value } => {
                if let Some(value) = value {
                    self.lowering.state.variables[self.result] = self.operand(value)?;
                }
                self.give_back();
            }
            Statement::Kill => {
                self.lowering.state.variables[DISCARDED] =
                    Data::truth(self.lowering.builder.truth(true));
                self.give_back();
            }
            _ => return Err(unsupported("a statement of compute shaders", self.place())),
        }
        Ok(())
    }

    fn innermost_loop(&mut self) -> Option<&mut Target<'b>> {
        self.targets.iter_mut().rfind(|target| target.is_loop)
    }

    fn leave(&mut self) {
        self.targets
            .last_mut()
            .expect("`break` is in a loop or a switch")
            .breaks
            .push(self.lowering.state.jump());
    }

    /// Returns; from within a loop, by leaving it with a flag set.
    fn give_back(&mut self) {
        let mut state = self.lowering.state.jump();
        state.variables[self.result + 1] = Data::truth(self.lowering.builder.truth(true));
        match self.innermost_loop() {
            Some(target) => target.breaks.push(state),
            None => self.returns.push(state),
        }
    }

    fn branch(
        &mut self,
        condition: Value<'b>,
        yes: impl FnOnce(&mut Self) -> Lowered<()>,
        no: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let before = self.lowering.state.clone();
        self.lowering.state.reach = before.reach & condition;
        yes(self)?;
        let taken = std::mem::replace(
            &mut self.lowering.state,
            State {
                reach: before.reach & !condition,
                ..before
            },
        );
        no(self)?;
        self.lowering.state.join(condition, taken);
        Ok(())
    }

    fn jump_if(&mut self, condition: Value<'b>, jump: fn(&mut Self)) {
        let reach = self.lowering.state.reach;
        self.lowering.state.reach = reach & condition;
        jump(self);
        self.lowering.state.reach = reach & !condition;
    }

    fn switch(&mut self, selector: Handle<Expression>, cases: &'b [SwitchCase]) -> Lowered<()> {
        let selector = self.operand(selector)?.value();
        let matches = |case: &SwitchCase| match case.value {
            SwitchValue::I32(value) => Some(selector.binary(Op::IntEqual, value.cast_unsigned())),
            SwitchValue::U32(value) => Some(selector.binary(Op::IntEqual, value)),
            SwitchValue::Default => None,
        };
        let none = cases
            .iter()
            .filter_map(matches)
            .fold(selector.builder.truth(true), |none, one| none & !one);
        let before = self.lowering.state.jump();
        let jumps_before = self.jumps();
        self.targets.push(Target::default());
        for case in cases {
            let chosen = matches(case).unwrap_or(none);
            self.lowering.state.join(
                chosen,
                State {
                    reach: before.reach & chosen,
                    ..before.clone()
                },
            );
            self.block(&case.body)?;
            if !case.fall_through {
                self.leave();
            }
        }
        let breaks = self.targets.pop().expect("the switch is a target").breaks;
        self.lowering.state.join_all(breaks);
        if self.jumps() == jumps_before {
            self.lowering.state.reach = before.reach;
        }
        Ok(())
    }

    /// How many states are waiting for their targets.
    fn jumps(&self) -> usize {
        self.returns.len()
            + self
                .targets
                .iter()
                .map(|target| target.breaks.len() + target.continues.len())
                .sum::<usize>()
    }

    fn repeat(
        &mut self,
        body: &'b Block,
        continuing: &'b Block,
        break_if: Option<Handle<Expression>>,
    ) -> Lowered<()> {
        let builder = self.lowering.builder;
        if builder.open_loops() >= DEEPEST_LOOPS {
            return Err(LowerError::TooDeep);
        }
        let written = self.written([body, continuing]);
        let (before, context) = (self.lowering.state.clone(), self.lowering.context);
        let enter = context & before.reach;
        (self.lowering.context, self.lowering.state.reach) = (enter, builder.truth(true));
        let region = builder.open_loop();
        let mut carried = Vec::new();
        for &variable in &written {
            self.lowering.check_size()?;
            let value = before.variables[variable].map(&mut |first| builder.carry(region, first));
            self.lowering.state.variables[variable] = value.clone();
            carried.push(value);
        }

        self.targets.push(Target {
            is_loop: true,
            ..Target::default()
        });
        self.block(body)?;
        let continues = std::mem::take(
            &mut self
                .innermost_loop()
                .expect("the loop is a target")
                .continues,
        );
        self.lowering.state.join_all(continues);
        self.block(continuing)?;
        if let Some(condition) = break_if.filter(|_| !self.lowering.state.is_dead()) {
            let condition = self.operand(condition)?.value();
            self.jump_if(condition, Self::leave);
        }

        self.lowering.check_loop(self.lowering.state.reach);
        let mut left = self.lowering.state.clone();
        left.reach = builder.truth(false);
        left.join_all(self.targets.pop().expect("the loop is a target").breaks);
        let going_on = std::mem::replace(&mut self.lowering.state, before);
        for (&variable, carried) in written.iter().zip(&carried) {
            carried
                .values()
                .into_iter()
                .zip(going_on.variables[variable].values())
                .for_each(|(carried, next)| carried.then(next));
        }
        let run = builder.close_loop(enter, going_on.reach);
        for &variable in &written {
            self.lowering.state.variables[variable] =
                left.variables[variable].map(&mut |value| run.result(value));
        }
        self.lowering.context = context;
        let returned = self.lowering.state.variables[self.result + 1].value();
        self.lowering.state.variables[self.result + 1] = Data::truth(builder.truth(false));
        self.jump_if(returned, Self::give_back);
        Ok(())
    }
}

impl<'b> Scope<'b> for Call<'_, 'b> {
    /// From when it was emitted, or for the expressions that never are, computed now.
    fn operand(&mut self, handle: Handle<Expression>) -> Lowered<Data<'b>> {
        self.values[handle.index()]
            .clone()
            .map_or_else(|| self.evaluate(handle), Ok)
    }

    fn lowering(&mut self) -> &mut Lowering<'b> {
        self.lowering
    }

    fn place(&self) -> &str {
        self.function.name.as_deref().unwrap_or("main")
    }
}
