//! An even choice from a sequence whose length is not known beforehand.

const MOST_KEPT: usize = 100;

/// However many moments are pushed, it keeps about a hundred at most, evenly spaced, with the first
/// and the last among them.
#[derive(Debug)]
pub struct Reel<T> {
    /// Every `stride`th moment, and the latest, each with its number.
    kept: Vec<(usize, T)>,
    stride: usize,
}

impl<T> Default for Reel<T> {
    fn default() -> Self {
        Self {
            kept: Vec::new(),
            stride: 1,
        }
    }
}

impl<T> Reel<T> {
    /// Adds the next moment.
    pub fn push(&mut self, moment: T) {
        let number = self.kept.last().map_or(0, |(last, _)| last + 1);
        if self.kept.len() > MOST_KEPT {
            self.stride *= 2;
        }
        self.kept.retain(|(kept, _)| kept % self.stride == 0);
        self.kept.push((number, moment));
    }

    /// The moments that are kept, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        self.kept.iter().map(|(_, moment)| moment)
    }

    /// Turns the moments into something else until `turn` gives None. It begins with the last and
    /// the first and then halves the gaps, so what is done by then is still an even choice.
    pub(super) fn map_while<U>(&self, mut turn: impl FnMut(&T) -> Option<U>) -> Reel<U> {
        let mut places: Vec<usize> = (0..self.kept.len()).collect();
        let last = places.pop();
        places.sort_by_key(|place| std::cmp::Reverse(place.trailing_zeros()));
        let mut kept: Vec<_> = (last.into_iter().chain(places))
            .map(|place| &self.kept[place])
            .map_while(|(number, moment)| Some((*number, turn(moment)?)))
            .collect();
        kept.sort_by_key(|(number, _)| *number);
        Reel {
            kept,
            stride: self.stride,
        }
    }
}
