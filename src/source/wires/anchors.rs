//! Identifies literals in a way that survives new values, new lines and edits elsewhere.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Wire;
use super::literals::{Literal, is_subtracted};
use super::lookup::stem;
use crate::source::code::Code;

/// Anchors each wire whose name could come to mean another: one that is named after its line, or
/// that shares its name. `contexts` holds the function, macro or global of each.
pub(super) fn set(code: &Code, literals: &[Literal], contexts: &[&str], wires: &mut [Wire]) {
    let repeated = wires.iter().filter(|wire| wire.name.contains('#'));
    let shared: FxHashSet<String> = repeated.map(|wire| stem(&wire.name).to_owned()).collect();
    let ends: Vec<usize> = (code
        .indices()
        .filter(|&at| matches!(code.text(at), ";" | "{" | "}")))
    .collect();
    let (mut shapes, mut alike) = (
        FxHashMap::default(),
        FxHashMap::<String, Vec<usize>>::default(),
    );
    for (index, wire) in wires.iter().enumerate() {
        let key = match literals[index].sites.first() {
            _ if wire.is_named && !shared.contains(stem(&wire.name)) => {
                continue;
            }
            _ if wire.is_named => stem(&wire.name).to_owned(),
            None => String::new(),
            Some(site) => {
                let next = ends.partition_point(|&end| end < site.start);
                let start = next.checked_sub(1).map_or(0, |last| ends[last] + 1);
                let end = ends.get(next).copied().unwrap_or(code.tokens.len());
                format!(
                    "{:08x}",
                    shapes
                        .entry(start)
                        .or_insert_with(|| shape(code, start..end))
                )
            }
        };
        alike
            .entry(format!("{}/{key}", contexts[index]))
            .or_default()
            .push(index);
    }
    // With one more or one fewer of the same shape, nobody can tell which is which, so none matches.
    for (key, indices) in alike {
        for (ordinal, &index) in indices.iter().enumerate() {
            let site = literals[index].sites.first();
            let is_subtracted = site.is_some_and(|site| is_subtracted(code, site.clone()));
            let sign = if is_subtracted { "-" } else { "" };
            wires[index].anchor = Some(format!("{key}/{sign}{}of{}", ordinal + 1, indices.len()));
        }
    }
}

/// The FNV-1a hash of a statement without what a fit may rewrite: numbers, signs and brackets.
fn shape(code: &Code, tokens: std::ops::Range<usize>) -> u32 {
    let kept = tokens.filter(|&at| !matches!(code.text(at), "+" | "-" | "(" | ")"));
    let words = kept.map(|at| match code.text(at) {
        _ if code.tokens[at].is_number() => "0",
        "-=" => "+=",
        word => word,
    });
    let bytes = words.flat_map(|word| word.bytes().chain([b' ']));
    bytes.fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}
