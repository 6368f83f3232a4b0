//! The types of values.

use std::rc::Rc;

use naga::ScalarKind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// A scalar, or a vector of this many.
    Numbers(ScalarKind, usize),
    Matrix {
        columns: usize,
        rows: usize,
    },
    Array(Rc<Type>, usize),
    /// An index into the program's structs.
    Struct(usize),
}

pub struct Struct {
    pub name: String,
    pub members: Vec<(String, Type)>,
}

impl Type {
    pub const BOOL: Self = Self::Numbers(ScalarKind::Bool, 1);

    pub const fn floats(count: usize) -> Self {
        Self::Numbers(ScalarKind::Float, count)
    }

    /// The kind of a scalar or a vector.
    pub fn kind(&self) -> Option<ScalarKind> {
        match self {
            Self::Numbers(kind, _) => Some(*kind),
            _ => None,
        }
    }

    /// The components of a vector, and 1 for anything else.
    pub fn width(&self) -> usize {
        match self {
            Self::Numbers(_, width) => *width,
            _ => 1,
        }
    }

    pub fn with_kind(&self, kind: ScalarKind) -> Self {
        Self::Numbers(kind, self.width())
    }

    pub fn with_width(&self, width: usize) -> Self {
        Self::Numbers(self.kind().unwrap_or(ScalarKind::Float), width)
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self, Self::Matrix { .. })
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Struct(_))
    }
}
