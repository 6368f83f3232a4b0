//! The numbers from before a fit, which outlast edits of the code.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Shader;
use crate::app::work::same::Same;
use crate::source::{Source, Wire};

pub struct Start {
    shader: Same<Shader>,
    /// By anchor. One that finds no wire stays, for when its statement is pasted back.
    by_anchor: FxHashMap<String, f32>,
    /// One for each wire of the present shader. A wire that has been added since has the value that it came with.
    pub values: Vec<f32>,
}

impl Start {
    pub fn new(shader: Same<Shader>) -> Self {
        let mut start = Self {
            shader: shader.clone(),
            by_anchor: FxHashMap::default(),
            values: vec![],
        };
        start.follow(&[], shader.wires());
        start
    }

    /// Takes the `new` wires for those of the present shader.
    pub fn follow(&mut self, old: &[Wire], new: &[Wire]) {
        for (wire, heir) in heirs(old, new) {
            if let Some(&value) = self.by_anchor.get(wire.anchor()) {
                self.by_anchor.insert(heir.anchor().into(), value);
            }
        }
        let value = |wire: &Wire| {
            let turned = || Some(-*self.by_anchor.get(&wire.turned_anchor()?)?);
            let known = self.by_anchor.get(wire.anchor()).copied().or_else(turned);
            if known.is_none() {
                self.by_anchor.insert(wire.anchor().into(), wire.value);
            }
            known.filter(|_| wire.lifted).unwrap_or(wire.value)
        };
        self.values = new.iter().map(value).collect();
    }

    /// The shader as it was, if only its numbers have changed since. This keeps how they were spelt.
    pub fn as_typed(&self, now: &Shader) -> Option<Same<Shader>> {
        let respelled = |source: &Source, values: &[f32]| {
            // Every number is written out, and then written back.
            let others = vec![f32::MAX; values.len()];
            source.with_values(&others).with_values(values)
        };
        let is_same = respelled(self.shader.source(), &self.shader.values()).bytes()
            == respelled(now.source(), &self.values).bytes();
        is_same.then(|| self.shader.clone())
    }
}

/// An anchor ends when its own statement is edited. This pairs each wire that has lost its anchor
/// with the one that has taken its place.
pub fn heirs<'w>(old: &'w [Wire], new: &'w [Wire]) -> Vec<(&'w Wire, &'w Wire)> {
    let left = |own: &'w [Wire], other: &[Wire]| {
        let kept: FxHashSet<&str> = other.iter().map(Wire::anchor).collect();
        Vec::from_iter(own.iter().filter(|wire| !kept.contains(wire.anchor())))
    };
    let (gone, mut come) = (left(old, new), left(new, old));
    if gone.len() == come.len() {
        return gone.into_iter().zip(come).collect();
    }
    // Where they have become more or fewer, they are told apart by their values.
    let pair = |wire: &'w Wire| {
        let place = come.iter().position(|heir| heir.value == wire.value)?;
        Some((wire, come.remove(place)))
    };
    gone.into_iter().filter_map(pair).collect()
}
