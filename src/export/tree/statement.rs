//! Statements, and ways through them.

use naga::SwitchValue;

use super::{Expr, Var};

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// Only a finished program has these.
    Declare(Var, Expr),
    /// A place and its new value.
    Assign(Expr, Expr),
    Call(Expr),
    If(Expr, Block, Block),
    Loop(Loop),
    Switch(Expr, Vec<Case>),
    Break,
    Continue,
    Return(Option<Expr>),
    Discard,
}

/// A C `for` loop. In a finished program, `start` and `step` hold at most one statement each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loop {
    pub start: Block,
    pub condition: Option<Expr>,
    pub body: Block,
    pub step: Block,
}

/// Its body never falls through to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub labels: Vec<SwitchValue>,
    pub body: Block,
}

/// Writes the ways to a statement's parts, which are the same to look at them and to change them.
macro_rules! parts {
    ($exprs:ident, $blocks:ident $(, $mutable:tt)?) => {
        /// Its own expressions, not those of the statements inside it.
        pub fn $exprs(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
            match self {
                Self::Assign(place, value) => vec![place, value],
                Self::Declare(_, expr)
                | Self::Call(expr)
                | Self::If(expr, ..)
                | Self::Switch(expr, _) => vec![expr],
                Self::Loop(Loop { condition: expr, .. }) | Self::Return(expr) => {
                    Vec::from_iter(expr)
                }
                Self::Break | Self::Continue | Self::Discard => vec![],
            }
        }

        pub fn $blocks(&$($mutable)? self) -> Vec<&$($mutable)? Block> {
            match self {
                Self::If(_, accept, reject) => vec![accept, reject],
                Self::Loop(Loop { start, body, step, .. }) => vec![start, body, step],
                Self::Switch(_, cases) => {
                    IntoIterator::into_iter(cases).map(|Case { body, .. }| body).collect()
                }
                _ => vec![],
            }
        }
    };
}

impl Stmt {
    parts!(exprs, blocks);
    parts!(exprs_mut, blocks_mut, mut);

    /// The variable that this assigns as a whole, and the value.
    pub fn as_definition(&self) -> Option<(Var, &Expr)> {
        match self {
            Self::Assign(place, value) => Some((place.as_variable()?, value)),
            _ => None,
        }
    }

    /// Whether the next statement cannot be reached from this one, as seen at a glance.
    pub fn is_jump(&self) -> bool {
        matches!(self, Self::Break | Self::Continue | Self::Return(_))
    }

    /// Visits each statement before those inside it.
    pub fn walk(block: &[Self], visit: &mut impl FnMut(&Self)) {
        for statement in block {
            visit(statement);
            for inner in statement.blocks() {
                Self::walk(inner, visit);
            }
        }
    }

    /// Visits each statement after those inside it.
    pub fn walk_mut(block: &mut [Self], visit: &mut impl FnMut(&mut Self)) {
        for statement in block {
            for inner in statement.blocks_mut() {
                Self::walk_mut(inner, visit);
            }
            visit(statement);
        }
    }
}
