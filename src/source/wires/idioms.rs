//! The places where nearly every author writes the same number, such as the 1 of `1.0 - x`.

use super::roles::COMPARISONS;
use super::{Doubt, Reason, Verdict};
use crate::source::flow::{Expr, Kind};

/// A conventional number, and the place where it is conventional.
struct Idiom {
    values: &'static [f32],
    holds: fn(Place) -> bool,
    verdict: Verdict,
}

const fn fixed(values: &'static [f32], reason: Reason, holds: fn(Place) -> bool) -> Idiom {
    Idiom {
        values,
        holds,
        verdict: Verdict::Fixed(reason),
    }
}

const fn doubtful(values: &'static [f32], doubt: Doubt, holds: fn(Place) -> bool) -> Idiom {
    Idiom {
        values,
        holds,
        verdict: Verdict::Doubtful(doubt),
    }
}

const SUM: &[&str] = &["+", "-"];
const PRODUCT: &[&str] = &["*", "/"];

/// The first that holds decides.
const IDIOMS: &[Idiom] = &[
    // 1.0 - x, 1.0 / x
    fixed(&[1.0], Reason::Complement, |at| at.is(&["-", "/"], 0)),
    // 0.5 * iResolution.xy, 2.0 * fragCoord - iResolution.xy
    fixed(&[0.5, 2.0], Reason::Coordinates, |at| {
        let centres = at.product().is_in(SUM) && at.product().other() == Kind::Resolution;
        at.is_in(PRODUCT) && (at.other() == Kind::Resolution || centres)
    }),
    // vec2(iResolution.x / iResolution.y, 1.0), (fragCoord + 0.5) / iResolution.xy
    fixed(&[0.5, 1.0], Reason::Coordinates, |at| {
        at.is_in(&["vec2", "vec2f"]) && at.other() == Kind::Resolution
    }),
    // uv * 2.0 - 1.0
    fixed(&[2.0], Reason::Remapping, |at| {
        at.is_in(&["*"]) && at.product().term() == Some(1.0)
    }),
    fixed(&[1.0], Reason::Remapping, |at| {
        at.is_in(SUM) && at.other_factor(2.0)
    }),
    // length(uv - 0.5) may place a disc, but uv -= 0.5 centres the picture.
    doubtful(&[0.5], Doubt::Slight, |at| {
        let is_centre = at.is_in(&["distance"]) || at.up().is_in(&["length", "abs", "dot"]);
        at.other() == Kind::Uv
            && (is_centre || at.is_in(SUM) && at.0.sibling().is_some_and(Expr::is_component))
    }),
    doubtful(&[0.5], Doubt::Strong, |at| {
        at.other() == Kind::Uv && at.0.arity() > 1
    }),
    fixed(&[0.5], Reason::Coordinates, |at| {
        at.is(&["-"], 1) && at.other() == Kind::Uv
    }),
    doubtful(&[0.5], Doubt::Strong, |at| {
        at.is(&["-"], 1) && at.0.sibling().is_some_and(|other| other.applies(&["/"]))
    }),
    // (uv - 0.5) * 2.0
    fixed(&[2.0], Reason::Remapping, |at| {
        let inner = |other| Expr::operand(other, 0).filter(|_| other.applies(&["abs", "length"]));
        let other =
            at.0.sibling()
                .and_then(|other| inner(other).unwrap_or(other).operand(1));
        at.is_in(&["*"]) && other.and_then(Expr::constant) == Some(0.5)
    }),
    // 0.5 + 0.5 * cos(x) brings a wave into 0..1, but may also be a palette.
    doubtful(&[0.5], Doubt::Strong, |at| {
        at.is_in(SUM) && at.other_factor(0.5)
            || at.is_in(&["*"]) && at.product().term() == Some(0.5)
    }),
    // fract(p) - 0.5, floor(p) + vec2(1.0, 0.0), floor(x + 0.5), mod(n, 2.0)
    fixed(&[0.5, 1.0], Reason::Lattice, |at| {
        at.is_in(&["+", "-", "distance"]) && matches!(at.other(), Kind::Fraction | Kind::Cell)
    }),
    fixed(&[0.5], Reason::Lattice, |at| {
        at.is_in(SUM) && at.up().is_in(&["floor"])
    }),
    doubtful(&[0.5], Doubt::Strong, |at| {
        at.is_in(SUM) && at.up().is_in(&["fract"])
    }),
    fixed(&[1.0, 2.0], Reason::Lattice, |at| at.is(&["mod"], 1)),
    // mod(x, period) - 0.5 * period
    fixed(&[0.5, 2.0], Reason::Lattice, |at| {
        let repeated = at
            .product()
            .0
            .sibling()
            .filter(|other| other.applies(&["mod"]));
        at.is_in(PRODUCT) && at.product().is(&["-"], 1) && repeated.is_some()
    }),
    // t * t * (3.0 - 2.0 * t)
    fixed(&[3.0], Reason::Formula, |at| {
        at.is(&["-"], 0) && at.other_factor(2.0)
    }),
    fixed(&[2.0], Reason::Formula, |at| {
        at.is_in(&["*"]) && at.product().term() == Some(3.0)
    }),
    // clamp(x, 0.0, 1.0), max(x, 0.0), smoothstep(0.0, 1.0, x)
    fixed(&[0.0, 1.0], Reason::Bound, |at| {
        at.is_in(&["clamp"]) && at.0.position() > 0
    }),
    fixed(&[0.0], Reason::Bound, |at| at.is_in(&["min", "max"])),
    fixed(&[1.0], Reason::Bound, |at| at.is_in(&["min"])),
    doubtful(&[0.0, 1.0], Doubt::Strong, |at| {
        at.is_in(&["smoothstep"])
            && at.argument(2).is_some_and(|x| x.kind().is_coordinate())
            && at.spans_unit()
    }),
    fixed(&[0.0, 1.0], Reason::Bound, |at| {
        at.is_in(&["smoothstep"]) && at.spans_unit()
    }),
    // The 0 of a coordinate may be a horizon, but that of a distance is the shape's own edge.
    doubtful(&[0.0], Doubt::Strong, |at| {
        at.compared()
            .is_some_and(|x| x.kind().is_coordinate() && x.is_component())
    }),
    fixed(&[0.0], Reason::Edge, |at| at.compared().is_some()),
    // c / 255.0, a * PI / 180.0
    fixed(
        &[255.0, 256.0, 289.0, 65535.0, 180.0, 360.0],
        Reason::Unit,
        |at| at.is_in(PRODUCT),
    ),
    // pow(c, vec3(1.0 / 2.2))
    fixed(&[2.2, 2.4, 0.4545, 0.454_545], Reason::Gamma, |at| {
        at.is(&["pow"], 1)
            || at.is(&["/"], 1) && at.0.sibling().and_then(Expr::constant) == Some(1.0)
    }),
    // 2.0 * PI, 4.0 * atan(1.0)
    fixed(&[2.0], Reason::MathConstant, |at| {
        at.is_in(&["*"])
            && at
                .product()
                .0
                .factors()
                .iter()
                .any(|factor| factor.kind().is_pi())
    }),
    fixed(&[2.0, 4.0, 8.0], Reason::MathConstant, |at| {
        at.is_in(&["*"]) && at.up().0.kind().is_pi()
    }),
];

/// An odd number counts as a slip for the conventional one up to this ratio between them.
const NEAR: f32 = 1.45;

/// What the idioms say of a literal with this value, which stands at `expr`.
pub(super) fn verdict(value: f32, expr: Expr) -> Option<Verdict> {
    let (size, place) = (value.abs(), Place::of(expr));
    let holding = |matches: fn(f32, f32) -> bool| {
        let has_value = |idiom: &&Idiom| idiom.values.iter().any(|&usual| matches(size, usual));
        IDIOMS
            .iter()
            .filter(has_value)
            .find(|idiom| (idiom.holds)(place))
    };
    if let Some(idiom) = holding(|size, usual| size == usual) {
        return Some(idiom.verdict);
    }
    let near = holding(|size, usual| size.max(usual) < NEAR * size.min(usual))?;
    matches!(near.verdict, Verdict::Fixed(_)).then_some(Verdict::Doubtful(Doubt::Slight))
}

/// An expression, seen as an operand of its parent.
#[derive(Clone, Copy)]
pub(super) struct Place<'f>(pub Expr<'f>);

impl<'f> Place<'f> {
    /// `vec2(0.5)` and `vec2(0.5, 0.5)` stand for their number.
    pub fn of(literal: Expr<'f>) -> Self {
        let is_same = |outer: &Expr| outer.constructs() && outer.constant() == literal.constant();
        Place(
            literal
                .ancestors()
                .take_while(is_same)
                .last()
                .unwrap_or(literal),
        )
    }

    pub fn is_in(self, words: &[&str]) -> bool {
        self.0.is_in(words)
    }

    pub fn is(self, words: &[&str], position: usize) -> bool {
        self.is_in(words) && self.0.position() == position
    }

    pub fn up(self) -> Self {
        Place(self.0.parent().unwrap_or(self.0))
    }

    fn product(self) -> Self {
        Place(self.0.product())
    }

    fn argument(self, position: usize) -> Option<Expr<'f>> {
        self.0.parent()?.operand(position)
    }

    pub fn other(self) -> Kind {
        self.0.sibling().map_or(Kind::Other, Expr::kind)
    }

    /// The size of the constant that this is summed with.
    fn term(self) -> Option<f32> {
        let other = self.0.sibling().filter(|_| self.is_in(SUM))?;
        other.constant().map(f32::abs)
    }

    /// Whether the other operand is a product with this factor.
    fn other_factor(self, size: f32) -> bool {
        let factors = self.0.sibling().map_or(vec![], Expr::factors);
        factors.len() > 1 && factors.iter().any(|factor| factor.constant() == Some(size))
    }

    /// What this is a threshold for.
    pub fn compared(self) -> Option<Expr<'f>> {
        if self.is_in(&["smoothstep"]) {
            return self.argument(2).filter(|_| self.0.position() < 2);
        }
        self.0.sibling().filter(|_| self.is_in(&COMPARISONS))
    }

    /// Whether the edges of the `smoothstep` that this is in are 0 and 1.
    fn spans_unit(self) -> bool {
        let edges = [0, 1].map(|position| self.argument(position).and_then(Expr::constant));
        edges == [Some(0.0), Some(1.0)] || edges == [Some(1.0), Some(0.0)]
    }
}
