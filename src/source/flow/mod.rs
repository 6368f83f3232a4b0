//! The expressions of a shader, and how values flow between them through variables and calls.
//!
//! This serves to guess what a literal is for, so it is approximate and never fails. `parse` builds
//! the trees, and `kinds` says what sort of quantity each expression is.

mod kinds;
mod parse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::kinds::{Kind, is_near};
use super::code::Code;
use super::outline::{Function, Outline, Scope};
use super::vocabulary::float_components;

/// The most expressions that one search through the flow visits, which keeps the work linear.
pub(super) const REACH: usize = 48;

pub(super) struct Flow<'a> {
    pub code: &'a Code,
    pub outline: &'a Outline,
    /// Each comes after its operands.
    nodes: Vec<Node<'a>>,
    kinds: Vec<Kind>,
    /// For each variable, its kind if it counts a loop's iterations or is marched along a ray.
    looped: Vec<Option<Kind>>,
    /// The node of each number, by its token.
    numbers: FxHashMap<usize, usize>,
    /// For each variable, in the order of the code.
    reads: Vec<Vec<usize>>,
    writes: Vec<Vec<usize>>,
    /// By the name of a function that the shader defines.
    routines: FxHashMap<&'a str, Routine>,
}

struct Node<'a> {
    form: Form,
    /// The operator, or the name of the variable, function or field.
    word: &'a str,
    token: usize,
    operands: SmallVec<[usize; 2]>,
    /// The node that this is an operand of, and which operand.
    parent: Option<(usize, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// With its sign.
    Number(f32),
    Name(Option<usize>),
    /// Also a constructor, and the header of an `if`, `for` or `while`.
    Call,
    /// With one, two or three operands. An index is `[`, and `a ? b : c` is `?`.
    Operator,
    Field,
    /// `x += y` is stored as `x = x + y`, and the one operand is the value.
    Assign {
        variable: Option<usize>,
        /// Whether it sets all of the variable rather than a field or an element.
        is_whole: bool,
    },
    Return,
}

/// The functions of one name. Overloads are not told apart.
#[derive(Default)]
struct Routine {
    /// Indices into [`Outline::functions`].
    functions: Vec<usize>,
    calls: Vec<usize>,
    results: Vec<usize>,
}

impl<'a> Flow<'a> {
    pub fn new(code: &'a Code, outline: &'a Outline) -> Self {
        let mut flow = Flow {
            code,
            outline,
            nodes: parse::parse(code, outline),
            kinds: vec![],
            looped: vec![],
            numbers: FxHashMap::default(),
            reads: vec![vec![]; outline.variables.len()],
            writes: vec![vec![]; outline.variables.len()],
            routines: FxHashMap::default(),
        };
        for (index, function) in outline.functions.iter().enumerate() {
            let routine = flow.routines.entry(code.text(function.name)).or_default();
            routine.functions.push(index);
        }
        for (id, node) in flow.nodes.iter().enumerate() {
            let around = outline.function_around(node.token);
            match node.form {
                Form::Number(_) => drop(flow.numbers.insert(node.token, id)),
                Form::Name(Some(variable)) => flow.reads[variable].push(id),
                Form::Assign {
                    variable: Some(variable),
                    ..
                } => flow.writes[variable].push(id),
                Form::Call if around.is_some() || node.parent.is_some() => {
                    let routine = flow.routines.get_mut(node.word);
                    routine.into_iter().for_each(|found| found.calls.push(id));
                }
                Form::Return if let Some(function) = around => {
                    let routine = flow.routines.entry(code.text(function.name)).or_default();
                    routine.results.extend(&node.operands);
                }
                _ => {}
            }
        }
        flow.find_kinds();
        flow
    }

    fn at(&self, id: usize) -> Expr<'_> {
        Expr { flow: self, id }
    }

    fn all<'f>(&'f self, ids: &'f [usize]) -> impl Iterator<Item = Expr<'f>> {
        ids.iter().map(|&id| self.at(id))
    }

    pub fn expressions(&self) -> impl Iterator<Item = Expr<'_>> {
        (0..self.nodes.len()).map(|id| self.at(id))
    }

    /// The number whose token is at `token`.
    pub fn number(&self, token: usize) -> Option<Expr<'_>> {
        self.numbers.get(&token).map(|&id| self.at(id))
    }

    /// The assignments to a variable, with its initial value first.
    pub fn writes(&self, variable: usize) -> impl ExactSizeIterator<Item = Expr<'_>> {
        self.writes[variable].iter().map(|&id| self.at(id))
    }

    pub fn is_marched(&self, variable: usize) -> bool {
        self.looped[variable] == Some(Kind::Travel)
    }

    /// What the functions of this name return.
    pub fn results(&self, name: &str) -> impl Iterator<Item = Expr<'_>> {
        let routine = self.routines.get(name);
        self.all(routine.map_or(&[], |routine| &routine.results))
    }

    pub fn calls(&self, name: &str) -> impl Iterator<Item = Expr<'_>> {
        let routine = self.routines.get(name);
        self.all(routine.map_or(&[], |routine| &routine.calls))
    }

    /// The function that has this variable as a parameter, and which parameter it is.
    pub fn parameter(&self, variable: usize) -> Option<(&'a Function, usize)> {
        let found = &self.outline.variables[variable];
        let functions = &self.outline.functions;
        let before = functions.partition_point(|function| function.name < found.name);
        let function = &functions[before.checked_sub(1)?];
        (found.scope == Scope::Parameter && function.parameters.contains(&variable))
            .then(|| (function, variable - function.parameters.start))
    }

    /// What callers pass for a parameter.
    pub fn arguments(&self, variable: usize) -> impl Iterator<Item = Expr<'_>> {
        let parameter = self.parameter(variable).into_iter();
        parameter.flat_map(|(function, position)| {
            self.calls(self.code.text(function.name))
                .filter(|call| call.arity() == function.parameters.len())
                .filter_map(move |call| call.operand(position))
        })
    }
}

/// One expression of a [`Flow`].
#[derive(Clone, Copy)]
pub(super) struct Expr<'f> {
    pub flow: &'f Flow<'f>,
    pub id: usize,
}

impl<'f> Expr<'f> {
    fn node(self) -> &'f Node<'f> {
        &self.flow.nodes[self.id]
    }

    pub fn form(self) -> Form {
        self.node().form
    }

    pub fn word(self) -> &'f str {
        self.node().word
    }

    pub fn token(self) -> usize {
        self.node().token
    }

    pub fn kind(self) -> Kind {
        self.flow.kinds[self.id]
    }

    /// The value, if it is known and the same in every component.
    pub fn constant(self) -> Option<f32> {
        match self.kind() {
            Kind::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn number(self) -> Option<f32> {
        match self.form() {
            Form::Number(value) => Some(value),
            _ => None,
        }
    }

    /// Whether it applies one of these operators or functions.
    pub fn applies(self, words: &[&str]) -> bool {
        matches!(self.form(), Form::Operator | Form::Call) && words.contains(&self.word())
    }

    /// Whether it makes a float, a vector, a matrix or an array of those.
    pub fn constructs(self) -> bool {
        self.form() == Form::Call
            && (self.word() == "array" || float_components(self.word()).is_some())
    }

    /// Whether it makes an array, whose operands are elements rather than components.
    pub fn lists(self) -> bool {
        self.constructs() && (self.word() == "array" || self.flow.code.is(self.token() + 1, "["))
    }

    pub fn is_swizzle(self) -> bool {
        let spells = |letters: &&str| self.word().chars().all(|letter| letters.contains(letter));
        self.form() == Form::Field
            && self.word().len() <= 4
            && ["xyzw", "rgba", "stpq"].iter().any(spells)
    }

    /// Whether it is one component of a vector, or a variable that was given one.
    pub fn is_component(self) -> bool {
        let values = std::iter::successors(Some(self), |expr| match expr.word() {
            "/" => expr.operand(0),
            _ => expr.definition(),
        });
        values
            .take(4)
            .any(|expr| expr.is_swizzle() && expr.word().len() == 1)
    }

    pub fn arity(self) -> usize {
        self.node().operands.len()
    }

    pub fn operand(self, position: usize) -> Option<Self> {
        Some(self.flow.at(*self.node().operands.get(position)?))
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        self.flow.all(&self.node().operands)
    }

    pub fn parent(self) -> Option<Self> {
        Some(self.flow.at(self.node().parent?.0))
    }

    /// The expressions that this is part of, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |expr| expr.parent()).take(REACH)
    }

    /// Which operand of its parent it is.
    pub fn position(self) -> usize {
        self.node().parent.map_or(0, |(_, position)| position)
    }

    /// The other operand of a parent that has two.
    pub fn sibling(self) -> Option<Self> {
        let parent = self.parent().filter(|parent| parent.arity() == 2)?;
        parent.operand(1 - self.position())
    }

    /// Whether it is an operand of one of these operators or functions.
    pub fn is_in(self, words: &[&str]) -> bool {
        self.parent().is_some_and(|parent| parent.applies(words))
    }

    pub fn function(self) -> Option<&'f Function> {
        self.flow.outline.function_around(self.token())
    }

    /// The variable that it reads or assigns.
    pub fn variable(self) -> Option<usize> {
        match self.form() {
            Form::Name(variable) | Form::Assign { variable, .. } => variable,
            _ => None,
        }
    }

    /// The parameter that it is passed as, if it is an argument of one of the shader's functions.
    pub fn passed_as(self) -> Option<usize> {
        let call = self.parent().filter(|call| call.form() == Form::Call)?;
        let functions = &self.flow.routines.get(call.word())?.functions;
        let parameters = (functions.iter())
            .map(|&index| &self.flow.outline.functions[index].parameters)
            .find(|parameters| parameters.len() == call.arity())?;
        Some(parameters.start + self.position())
    }

    /// The expressions that have this one's value next: the reads of the variable or parameter that
    /// it is given to, or the calls of the function that returns it.
    pub fn receivers(self) -> Option<Vec<Self>> {
        let (flow, parent) = (self.flow, self.parent()?);
        let reads = |variable: usize, after: usize| {
            let reads = &flow.reads[variable];
            let writes = &flow.writes[variable];
            let is_global = flow.outline.variables[variable].scope == Scope::Global;
            let after = if is_global { 0 } else { after };
            let later = &writes[writes.partition_point(|&write| write <= after)..];
            let end = (flow.all(later).take(REACH))
                .find(|write| !is_global && write.replaces(self))
                .map_or(usize::MAX, |write| write.id);
            flow.all(&reads[reads.partition_point(|&read| read < after)..])
                .take_while(|read| read.id < end)
                .take(REACH)
                .collect()
        };
        match parent.form() {
            Form::Assign { variable, .. } => Some(variable.map_or(vec![], |v| reads(v, parent.id))),
            Form::Return => {
                let name = flow.code.text(self.function()?.name);
                Some(flow.calls(name).take(REACH).collect())
            }
            _ => self.passed_as().map(|parameter| reads(parameter, 0)),
        }
    }

    /// Whether this assignment always follows `earlier`, and leaves nothing of the variable's value.
    fn replaces(self, earlier: Expr) -> bool {
        let code = self.flow.code;
        let block = code.parent(self.token());
        matches!(self.form(), Form::Assign { is_whole: true, .. })
            && matches!(code.before(self.token()), ";" | "{" | "}")
            && code
                .ancestors(earlier.token())
                .any(|open| Some(open) == block)
    }

    /// The value that a name was last given above this read of it, or that its first caller passes.
    pub fn definition(self) -> Option<Self> {
        let Form::Name(Some(variable)) = self.form() else {
            return None;
        };
        let writes = &self.flow.writes[variable];
        let earlier = &writes[..writes.partition_point(|&write| write < self.id)];
        match earlier.last().or(writes.first()) {
            Some(&write) if write < self.id || self.flow.parameter(variable).is_none() => {
                self.flow.at(write).operand(0)
            }
            _ => self.flow.arguments(variable).next(),
        }
    }

    /// The whole product or quotient that this is a factor of.
    pub fn product(self) -> Self {
        let products = self.ancestors();
        let whole = products.take_while(|expr| expr.applies(&["*", "/"]));
        whole.last().unwrap_or(self)
    }

    /// The factors and divisors of a product, or the expression alone.
    pub fn factors(self) -> Vec<Self> {
        let (mut pending, mut factors) = (vec![self], vec![]);
        while let Some(expr) = pending.pop().filter(|_| pending.len() < REACH) {
            if expr.applies(&["*", "/"]) {
                pending.extend(expr.operands());
            } else {
                factors.push(expr);
            }
        }
        factors
    }
}
