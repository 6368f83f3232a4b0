//! Remembers what the buffers held, so that no frame is drawn twice for the same values.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use crate::engine::lock;
use crate::front::{Drawn, Pipeline, Step};

/// So many states are kept, as far as they fit in so many texels. The last two always are.
const MOST_STATES: usize = 32;
const MOST_TEXELS: usize = 1 << 23;

/// For each count of steps from 0 on, a hash of their passes and their uniforms.
#[derive(Clone, Default)]
pub struct History(Vec<u64>);

impl History {
    pub fn of(pipeline: &Pipeline, steps: &[Step]) -> History {
        let mut hasher = DefaultHasher::new();
        let hashes = steps.iter().map(|&step| {
            (step.pass, pipeline.words(step)).hash(&mut hasher);
            hasher.finish()
        });
        History(std::iter::once(0).chain(hashes).collect())
    }
}

/// The latest to be used comes first.
#[derive(Default)]
pub struct Kept(Mutex<VecDeque<State>>);

struct State {
    /// Of the wires that the buffers read.
    bits: Vec<u32>,
    steps: usize,
    hash: u64,
    drawn: Drawn,
}

impl Kept {
    /// The most steps of a history whose outcome is known, and that outcome.
    pub fn latest(&self, bits: &[u32], History(hashes): &History) -> Option<(usize, Drawn)> {
        let mut states = lock(&self.0);
        let fits =
            |state: &State| hashes.get(state.steps) == Some(&state.hash) && state.bits == bits;
        let fitting = states.iter().enumerate().filter(|(_, state)| fits(state));
        let (place, _) = fitting.max_by_key(|(_, state)| state.steps)?;
        states.make_contiguous()[..=place].rotate_right(1);
        Some((states[0].steps, states[0].drawn.clone()))
    }

    pub fn keep(&self, bits: &[u32], history: &History, steps: usize, drawn: &Drawn) {
        let texels = drawn.iter().flatten().map(|texture| texture.texels().len());
        let room = MOST_TEXELS / texels.sum::<usize>().max(1);
        let mut states = lock(&self.0);
        states.push_front(State {
            bits: bits.to_vec(),
            steps,
            hash: history.0[steps],
            drawn: drawn.clone(),
        });
        states.truncate(room.clamp(2, MOST_STATES));
    }
}
