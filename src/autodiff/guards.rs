//! Adjoints that exist only where some conditions hold.
//!
//! The side of a branch that is not taken must contribute nothing, even where its partial is NaN. So
//! an adjoint is never multiplied by zero: it carries its conditions, and is selected where it joins
//! others. Scheduling then skips the backward work wherever those conditions fail.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::product::Product;
use crate::ir::{Builder, Node, TRUE, Value};

/// Past this many conditions an adjoint is selected and starts afresh, to bound the bookkeeping.
const DEEPEST: usize = 16;

/// A path of conditions, which all hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Guard(usize);

/// A value that counts where its guard holds, and stands for zero elsewhere.
#[derive(Clone, Copy)]
pub struct Guarded<'b> {
    pub value: Product<'b>,
    pub guard: Guard,
}

/// A sum in the making. Each term's guard lies within that of the term before.
pub type Sum<'b> = SmallVec<[Guarded<'b>; 1]>;

pub struct Guards<'b> {
    steps: Vec<Step<'b>>,
    known: FxHashMap<(Guard, Node), Guard>,
}

#[derive(Clone, Copy)]
struct Step<'b> {
    parent: Guard,
    depth: usize,
    condition: Value<'b>,
    whole: Value<'b>,
}

impl<'b> Guards<'b> {
    pub const ALWAYS: Guard = Guard(0);

    pub fn new(builder: &'b Builder) -> Self {
        let always = builder.truth(true);
        Guards {
            steps: vec![Step {
                parent: Self::ALWAYS,
                depth: 0,
                condition: always,
                whole: always,
            }],
            known: FxHashMap::default(),
        }
    }

    pub fn holds(&self, guard: Guard) -> Value<'b> {
        self.steps[guard.0].whole
    }

    /// `term`, but only where `condition` holds as well.
    pub fn only(&mut self, mut term: Guarded<'b>, condition: Value<'b>) -> Guarded<'b> {
        if condition.constant() == Some(TRUE) {
            return term;
        }
        if self.steps[term.guard.0].depth == DEEPEST {
            term = self.widen(term, Self::ALWAYS);
        }
        let (parent, outer) = (term.guard, self.steps[term.guard.0]);
        let guard = *self
            .known
            .entry((parent, condition.node))
            .or_insert_with(|| {
                self.steps.push(Step {
                    parent,
                    depth: outer.depth + 1,
                    condition,
                    whole: outer.whole & condition,
                });
                Guard(self.steps.len() - 1)
            });
        Guarded { guard, ..term }
    }

    pub fn common(&self, mut a: Guard, mut b: Guard) -> Guard {
        while a != b {
            let deeper = if self.steps[a.0].depth > self.steps[b.0].depth {
                &mut a
            } else {
                &mut b
            };
            *deeper = self.steps[deeper.0].parent;
        }
        a
    }

    /// The same term under a guard that encloses its own.
    pub fn widen(&self, term: Guarded<'b>, guard: Guard) -> Guarded<'b> {
        let step = self.steps[term.guard.0];
        let test = if step.parent == guard {
            step.condition
        } else {
            step.whole
        };
        Guarded {
            value: if term.guard == guard {
                term.value
            } else {
                term.value.only(test)
            },
            guard,
        }
    }

    pub fn add(&self, sum: &mut Sum<'b>, term: Guarded<'b>) {
        if let Some(last) = sum.last() {
            self.settle(sum, self.common(last.guard, term.guard));
        }
        match sum.last_mut() {
            Some(last) if last.guard == term.guard => last.value = last.value + term.value,
            _ => sum.push(term),
        }
    }

    pub fn total(&self, mut sum: Sum<'b>) -> Option<Guarded<'b>> {
        let outermost = sum.first()?.guard;
        self.settle(&mut sum, outermost);
        sum.pop()
    }

    /// Folds the terms that lie strictly within `guard` into one under it.
    fn settle(&self, sum: &mut Sum<'b>, guard: Guard) {
        let depth = |guard: Guard| self.steps[guard.0].depth;
        while let Some(&inner) = sum.last().filter(|last| depth(last.guard) > depth(guard)) {
            sum.pop();
            match sum
                .last_mut()
                .filter(|outer| depth(outer.guard) >= depth(guard))
            {
                Some(outer) => outer.value = outer.value + self.widen(inner, outer.guard).value,
                None => sum.push(self.widen(inner, guard)),
            }
        }
    }
}
