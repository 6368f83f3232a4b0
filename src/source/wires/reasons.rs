//! Why a fit leaves a wire alone, or is slow to move it.

/// Why a wire is fixed. It displays as a clause that says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[expect(missing_docs, reason = "each variant has its sentence")]
pub enum Reason {
    #[strum(to_string = "other numbers are marked @fit and this one is not")]
    Unmarked,
    #[strum(to_string = "it is marked @fixed")]
    MarkedFixed,
    #[strum(to_string = "it is locked")]
    Locked,
    #[strum(to_string = "it is not among the numbers that were asked for")]
    NotAsked,
    #[strum(to_string = "it is a constant of a hash")]
    Hash,
    #[strum(to_string = "it is π or another mathematical constant")]
    MathConstant,
    #[strum(to_string = "it sets the number of a loop's iterations")]
    LoopConstant,
    #[strum(to_string = "it is a tolerance")]
    Epsilon,
    #[strum(to_string = "it is how far a ray may go, or stands for infinity")]
    Limit,
    #[strum(to_string = "it starts a sum, a product or a search")]
    Start,
    #[strum(to_string = "it is the 1 of a complement or a reciprocal")]
    Complement,
    #[strum(to_string = "it sets up the coordinates")]
    Coordinates,
    #[strum(to_string = "it maps between 0..1 and -1..1")]
    Remapping,
    #[strum(to_string = "it is a corner or the middle of a grid's cell")]
    Lattice,
    #[strum(to_string = "it is a usual bound of a clamp")]
    Bound,
    #[strum(to_string = "it is the 0 that marks an edge")]
    Edge,
    #[strum(to_string = "it converts between units")]
    Unit,
    #[strum(to_string = "it is the display's gamma")]
    Gamma,
    #[strum(to_string = "it is part of a standard formula")]
    Formula,
    #[strum(to_string = "it selects a case")]
    Selector,
    #[strum(to_string = "it is an opaque alpha")]
    Alpha,
    #[strum(to_string = "it is a small whole exponent")]
    WholeExponent,
    #[strum(to_string = "the language needs a constant here")]
    Structural,
    #[strum(to_string = "it is in code that is never compiled")]
    Unused,
    /// Found by a trial, never from the text.
    #[strum(to_string = "it has no effect on the picture at this size and time")]
    NoEffect,
    /// Found by a trial, never from the text.
    #[strum(to_string = "the smallest change to it scrambles the picture")]
    Chaotic,
}

impl Reason {
    /// Whether the code itself is the reason, rather than a person or a trial.
    pub fn is_structure(self) -> bool {
        use Reason::*;
        !matches!(
            self,
            Unmarked | MarkedFixed | Locked | NotAsked | NoEffect | Chaotic
        )
    }
}

/// How likely a free wire is to be structure after all. It moves only for a gain that no knob gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Doubt {
    /// A round number where knobs are common, or an odd one where a round one is usual.
    #[strum(to_string = "it may be structure, so it moves only for a clear gain")]
    Slight,
    /// A round number where knobs are rare.
    #[strum(to_string = "it is probably structure, so it moves only for a large gain")]
    Strong,
}

/// What the text says of a literal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Knob,
    Doubtful(Doubt),
    Fixed(Reason),
}
