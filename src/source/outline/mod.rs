//! The declarations, functions and loops of a shader, and what each name refers to.
//!
//! This is as much syntax as wires need. Expressions stay runs of tokens, and code that makes no
//! sense is passed over, since the compiler will say what is wrong with it.

mod glsl;
mod scopes;
pub(crate) mod wgsl;

use std::ops::Range;

use super::code::Code;
use super::diagnostic::Diagnostic;
use super::lexer::Language;
use super::limits;
use super::vocabulary::is_assignment;

/// Every number and range in here counts the tokens of a [`Code`].
#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// In the order of their names.
    pub variables: Vec<Variable>,
    /// Those with a body, in order.
    pub functions: Vec<Function>,
    /// Each after those within it.
    pub loops: Vec<Loop>,
    /// GLSL only.
    pub structs: Vec<Struct>,
    /// GLSL only, and none that is a member of a struct.
    pub arrays: Vec<Array>,
    /// Expressions that the language wants constant, such as array sizes and `case` labels.
    pub constant_expressions: Vec<Range<usize>>,
    /// For each token, the index of the variable that it refers to.
    referents: Vec<Option<usize>>,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: usize,
    /// `const`, `uniform`, `out` and the like; in WGSL, attributes and `let` or `var<…>`.
    pub qualifiers: Range<usize>,
    pub ty: Range<usize>,
    /// The array size after a GLSL name, with its brackets.
    pub size: Range<usize>,
    pub value: Option<Range<usize>>,
    /// The comma, semicolon or bracket after the declarator.
    pub end: usize,
    pub scope: Scope,
    /// The tokens that refer to it.
    pub uses: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Global,
    Parameter,
    Local,
    /// A local that is declared afresh on each iteration of a loop.
    Looped,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: usize,
    /// Indices into [`Outline::variables`].
    pub parameters: Range<usize>,
    /// From the opening brace to after the closing one.
    pub body: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Loop {
    /// All of it, from the keyword.
    pub statement: Range<usize>,
    pub body: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Struct {
    /// The first token of its declaration.
    pub start: usize,
    /// The same as `body` if it has no name.
    pub name: usize,
    /// The opening brace.
    pub body: usize,
}

/// An array type, in a declaration or a constructor.
#[derive(Debug)]
pub(crate) struct Array {
    /// The name of the elements' type, as in [`Struct::name`].
    pub element: usize,
    /// The opening bracket.
    pub size: usize,
}

impl Outline {
    pub(super) fn new(code: &Code, language: Language) -> Result<Self, Diagnostic> {
        let outline = match language {
            Language::Glsl => glsl::outline(code)?,
            Language::Wgsl => wgsl::outline(code)?,
        };
        let names = outline.functions.iter().map(|function| function.name);
        code.at_most(limits::FUNCTIONS, "functions", names)?;
        Ok(outline)
    }

    /// The index of the variable that the token at `at` refers to.
    pub fn referent(&self, at: usize) -> Option<usize> {
        self.referents.get(at).copied().flatten()
    }

    /// Whether the token at `at` is the name in a variable's declaration.
    pub fn declares(&self, at: usize) -> bool {
        self.variables
            .binary_search_by_key(&at, |variable| variable.name)
            .is_ok()
    }

    /// Whether the token at `at` follows a dot, or stands in the body of a GLSL struct.
    pub fn is_member(&self, code: &Code, at: usize) -> bool {
        let is_struct = |open| {
            self.structs
                .binary_search_by_key(&open, |found| found.body)
                .is_ok()
        };
        code.before(at) == "." || code.parent(at).is_some_and(is_struct)
    }

    pub fn function_around(&self, at: usize) -> Option<&Function> {
        let after = self
            .functions
            .partition_point(|function| function.body.start <= at);
        self.functions[..after]
            .last()
            .filter(|function| function.body.contains(&at))
    }

    /// The index of the variable whose initial value holds the token at `at`.
    pub fn initialised_at(&self, at: usize) -> Option<usize> {
        let index = self
            .variables
            .partition_point(|variable| variable.name <= at)
            .checked_sub(1)?;
        self.variables[index]
            .value
            .as_ref()?
            .contains(&at)
            .then_some(index)
    }
}

impl Variable {
    /// Where `word` stands among the qualifiers.
    pub fn qualifier(&self, code: &Code, word: &str) -> Option<usize> {
        self.qualifiers.clone().find(|&at| code.is(at, word))
    }

    pub fn is(&self, code: &Code, qualifier: &str) -> bool {
        self.qualifier(code, qualifier).is_some()
    }

    /// Whether the language lets it stand in a constant expression.
    pub fn is_constant(&self, code: &Code) -> bool {
        self.scope != Scope::Parameter && (self.is(code, "const") || self.is(code, "override"))
    }
}

/// The end of the indices and fields that follow the name at `name`, as in `a[i].xy`.
pub(crate) fn access_end(code: &Code, name: usize) -> usize {
    let mut end = name + 1;
    loop {
        end = match code.text(end) {
            "[" => code.skip(end),
            "." => end + 2,
            _ => return end,
        };
    }
}

/// Whether `.length()` follows the name at `name`. That is a constant, whatever the array holds.
pub(crate) fn is_measured(code: &Code, name: usize) -> bool {
    code.is(name + 1, ".") && code.is(name + 2, "length") && code.is(name + 3, "(")
}

/// Whether the name at `name` is the target of an assignment, `++` or `--`.
pub(crate) fn is_assigned(code: &Code, name: usize) -> bool {
    let target = code.wrapped(name..access_end(code, name));
    let steps = |operator| matches!(operator, "++" | "--");
    is_assignment(code.text(target.end))
        || steps(code.text(target.end))
        || steps(code.before(target.start))
}
