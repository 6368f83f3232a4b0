//! Counts the work of lowering, which calls and large variables multiply even where it all folds away.
//!
//! Each lowering has a thread of its own, and so a count of its own. A unit is a statement, an
//! expression, or a part of a composite that is made or copied.

use std::cell::Cell;

/// Under a second, and under a gigabyte if every part is kept.
const MOST: usize = 20_000_000;

thread_local! {
    static DONE: Cell<usize> = const { Cell::new(0) };
}

pub fn count(units: usize) {
    DONE.set(DONE.get() + units);
}

pub fn is_too_much() -> bool {
    DONE.get() > MOST
}
