//! A shader's wires as JSON, and back into the shader.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::source::{Source, SourceError};

#[derive(Serialize, Deserialize)]
struct File {
    wires: Vec<Entry>,
}

/// Only the name and the value are read back.
#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    value: f32,
    #[serde(skip_deserializing)]
    free: bool,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    range: Option<[f32; 2]>,
}

/// Why a wires file does not suit a shader.
#[derive(Debug, thiserror::Error)]
pub enum WiresError {
    #[error("not a wires file: {0}")]
    Syntax(#[from] serde_json::Error),
    #[error("the shader has no wire named `{0}`")]
    UnknownWire(String),
    #[error("the value of `{0}` is too large for a 32-bit float")]
    TooLarge(String),
    #[error(transparent)]
    Source(#[from] SourceError),
}

pub fn write(source: &Source) -> serde_json::Result<String> {
    let wires = source.wires().iter().map(|wire| Entry {
        name: wire.name.clone(),
        value: wire.value,
        free: wire.fixed.is_none(),
        range: wire
            .range
            .as_ref()
            .map(|range| [*range.start(), *range.end()]),
    });
    Ok(serde_json::to_string_pretty(&File {
        wires: wires.collect(),
    })? + "\n")
}

/// The shader with the values of a wires file written in. Wires that the file leaves out keep theirs.
pub fn read_wires(source: &Source, json: &[u8]) -> Result<Source, WiresError> {
    let file: File = files::parse_json(json)?;
    let indices: FxHashMap<&str, usize> = source
        .wires()
        .iter()
        .map(|wire| wire.name.as_str())
        .zip(0..)
        .collect();
    let mut values = source.values();
    for Entry { name, value, .. } in file.wires {
        match indices.get(name.as_str()) {
            Some(&index) if value.is_finite() => values[index] = value,
            Some(_) => return Err(WiresError::TooLarge(name)),
            None => return Err(WiresError::UnknownWire(name)),
        }
    }
    // Read afresh, since the value of a structural wire is compiled in.
    Ok(source.with_bytes(source.with_values(&values).bytes())?)
}
