//! Finds wires by the names that were stored for them, which may come from an earlier shaderfit.

use rustc_hash::FxHashMap;

use super::Wire;

/// The wires of a shader by name. `TINT.b` and `TINT.z` are the same wire.
pub(crate) struct Lookup {
    by_name: FxHashMap<String, usize>,
    /// By the name with `.xyzw` for a component, or None where several have that name.
    by_component: FxHashMap<String, Option<usize>>,
}

impl Lookup {
    pub fn new(wires: &[Wire]) -> Self {
        Lookup::with_names(wires, wires.iter().map(|wire| wire.name.clone()))
    }

    /// For names that were stored without anchors. In those, a colour with a channel outside 0..1 has
    /// `.xyzw`, and each spelling has its own count of `#2`, `#3` and so on.
    pub fn of_version_1(wires: &[Wire]) -> Self {
        let is_outside =
            |wire: &&Wire| !(0.0..=1.0).contains(&wire.value) && !wire.name.ends_with(".a");
        let outside: rustc_hash::FxHashSet<usize> = wires
            .iter()
            .filter(is_outside)
            .map(|wire| wire.group)
            .collect();
        let mut given = super::names::Given::default();
        let name = |wire: &Wire| match stem(&wire.name) {
            stem if outside.contains(&wire.group) => given.numbered(component(stem), "#"),
            stem => given.numbered(stem.to_owned(), "#"),
        };
        Lookup::with_names(wires, wires.iter().map(name))
    }

    fn with_names(wires: &[Wire], names: impl Iterator<Item = String>) -> Self {
        let mut by_component = FxHashMap::default();
        for (index, wire) in wires.iter().enumerate() {
            let entry = by_component.entry(component(stem(&wire.name)));
            entry
                .and_modify(|found| *found = None)
                .or_insert(Some(index));
        }
        Lookup {
            by_name: names.zip(0..).collect(),
            by_component,
        }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let unique = || *self.by_component.get(&component(name))?;
        self.by_name.get(name).copied().or_else(unique)
    }
}

/// A name without its `#2`.
pub(super) fn stem(name: &str) -> &str {
    name.split_once('#').map_or(name, |(stem, _)| stem)
}

fn component(name: &str) -> String {
    let spellings = [(".r", ".x"), (".g", ".y"), (".b", ".z"), (".a", ".w")];
    let respelled = |(channel, axis)| Some(name.strip_suffix(channel)?.to_owned() + axis);
    spellings
        .into_iter()
        .find_map(respelled)
        .unwrap_or_else(|| name.to_owned())
}
