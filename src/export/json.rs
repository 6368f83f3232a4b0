//! A shader's wires as JSON, and back into the shader.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::files;
use crate::source::{Lookup, Source, SourceError, Wire};

#[derive(Serialize, Deserialize)]
struct File {
    wires: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    /// Where it is given, this decides which wire is meant, and the name is only for people.
    anchor: Option<String>,
    value: f32,
    /// It only tells that shaderfit wrote the file, which then lists every wire.
    free: Option<bool>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    range: Option<[f32; 2]>,
}

/// Why a wires file does not suit a shader.
#[derive(Debug, thiserror::Error)]
pub enum WiresError {
    /// It is not JSON of the right form.
    #[error("not a wires file: {0}")]
    Syntax(#[from] serde_json::Error),
    /// No wire has this name.
    #[error("the shader has no wire named `{0}`")]
    UnknownWire(String),
    /// The code around the wire of this name has been edited.
    #[error(
        "`{0}` cannot be matched with a number: the shader's code has changed since it was saved"
    )]
    Moved(String),
    /// The value for the wire of this name is not finite.
    #[error("the value of `{0}` is too large for a 32-bit float")]
    TooLarge(String),
    /// The shader cannot be read with the new values.
    #[error(transparent)]
    Source(#[from] SourceError),
}

pub fn write(source: &Source) -> serde_json::Result<String> {
    let wires = source.wires().iter().map(|wire| Entry {
        name: wire.name.clone(),
        anchor: Some(wire.anchor().to_owned()),
        value: wire.value,
        free: Some(wire.fixed.is_none()),
        range: (wire.range.as_ref()).map(|range| [*range.start(), *range.end()]),
    });
    Ok(serde_json::to_string_pretty(&File {
        wires: wires.collect(),
    })? + "\n")
}

/// The shader with the values of a wires file written in. Wires that the file leaves out keep theirs.
pub fn read_wires(source: &Source, json: &[u8]) -> Result<Source, WiresError> {
    let (File { wires: entries }, wires) = (files::parse_json(json)?, source.wires());
    let anchors: FxHashMap<&str, usize> = wires.iter().map(Wire::anchor).zip(0..).collect();
    let turned = |(wire, index): (&Wire, usize)| Some((wire.turned_anchor()?, index));
    let turned: FxHashMap<String, usize> = wires.iter().zip(0..).filter_map(turned).collect();
    let is_exported = |entry: &Entry| entry.anchor.is_none() && entry.free.is_some();
    let names = match entries.iter().any(is_exported) {
        true => Lookup::of_version_1(wires),
        false => Lookup::new(wires),
    };
    // Such an export has every wire that is named after its line, unless lines or numbers were added.
    let listed: FxHashSet<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let has_same_lines = wires
        .iter()
        .all(|wire| wire.is_named || listed.contains(wire.name.as_str()));

    let mut values = source.values();
    for entry in &entries {
        let name = || entry.name.clone();
        let index = match &entry.anchor {
            Some(anchor) if *anchor != entry.name => {
                anchors.get(anchor.as_str()).or(turned.get(anchor)).copied()
            }
            _ => Some(
                names
                    .find(&entry.name)
                    .ok_or_else(|| WiresError::UnknownWire(name()))?,
            ),
        };
        let is_sure = |&index: &usize| match &entry.anchor {
            Some(anchor) => *anchor != entry.name || wires[index].anchor() == wires[index].name,
            None => wires[index].is_named || has_same_lines || !is_exported(entry),
        };
        let index = index
            .filter(is_sure)
            .ok_or_else(|| WiresError::Moved(name()))?;
        if !entry.value.is_finite() {
            return Err(WiresError::TooLarge(name()));
        }
        let is_turned = entry.anchor.is_some() && entry.anchor == wires[index].turned_anchor();
        values[index] = if is_turned { -entry.value } else { entry.value };
    }
    // Read afresh, since the value of a structural wire is compiled in.
    Ok(source.with_bytes(source.with_values(&values).bytes())?)
}
