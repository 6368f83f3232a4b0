//! Undo and redo, by whole states.

const MOST_STEPS: usize = 200;

#[derive(Default)]
pub struct History<T> {
    past: Vec<T>,
    present: T,
    future: Vec<T>,
    /// Whether the last step is a gesture that is still going on.
    open: bool,
}

impl<T: Clone + PartialEq> History<T> {
    /// Takes note of `state`. All the changes within one gesture, such as a drag, make one step.
    pub fn record(&mut self, state: &T, within_gesture: bool) {
        if *state != self.present {
            let before = std::mem::replace(&mut self.present, state.clone());
            if !self.open {
                self.past.push(before);
                self.past
                    .drain(..self.past.len().saturating_sub(MOST_STEPS));
            }
            self.future.clear();
            self.open = true;
        }
        self.open &= within_gesture;
    }

    /// Makes `state` the outcome of the last step.
    pub fn amend(&mut self, state: &T) {
        self.present = state.clone();
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self, state: &mut T) {
        self.record(state, false);
        step(&mut self.past, &mut self.present, &mut self.future);
        state.clone_from(&self.present);
    }

    pub fn redo(&mut self, state: &mut T) {
        self.record(state, false);
        step(&mut self.future, &mut self.present, &mut self.past);
        state.clone_from(&self.present);
    }
}

fn step<T>(from: &mut Vec<T>, present: &mut T, to: &mut Vec<T>) {
    to.extend(from.pop().map(|state| std::mem::replace(present, state)));
}
