//! Makes one list of the wires of several passes. A literal that they share is one wire.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Reason, Role, Wire};
use crate::source::Syntax;

/// A pass's view of a literal.
struct Sighting {
    pass: usize,
    index: usize,
    /// Whether the pass compiles it.
    is_used: bool,
    wire: Wire,
}

/// Gives the wires in source order, and makes the sites of each pass refer to those.
pub(in crate::source) fn merge(found: Vec<Vec<Wire>>, passes: &mut [Syntax]) -> Vec<Wire> {
    if let [_] = &found[..] {
        return found.into_iter().flatten().collect();
    }
    // A literal is known by its end, since passes may disagree on whether a minus is part of it.
    let mut literals = BTreeMap::<(usize, usize), Vec<Sighting>>::new();
    // Those that are not yet written share their place, and keep the order in which they were first seen.
    let mut unwritten = FxHashMap::default();
    let mut used_as_integers = FxHashSet::default();
    for (pass, (wires, Syntax { code, sites, .. })) in found.into_iter().zip(&*passes).enumerate() {
        let used: FxHashSet<usize> = sites.iter().map(|site| site.wire).collect();
        let own: FxHashSet<usize> = wires.iter().map(|wire| wire.span.end).collect();
        let numbers = code.tokens.iter().filter(|token| token.is_number());
        let ends = numbers.filter_map(|token| Some(code.files.byte_span(token.span())?.end));
        used_as_integers.extend(ends.filter(|end| !own.contains(end)));
        for (index, wire) in wires.into_iter().enumerate() {
            let is_used = used.contains(&index);
            let next = unwritten.len() + 1;
            let order = match wire.spelling.unwritten {
                Some(_) => *unwritten.entry(wire.name.clone()).or_insert(next),
                None => 0,
            };
            literals
                .entry((wire.span.end, order))
                .or_default()
                .push(Sighting {
                    pass,
                    index,
                    is_used,
                    wire,
                });
        }
    }
    literals.retain(|(end, _), _| !used_as_integers.contains(end));

    let (mut wires, mut places) = (vec![], FxHashMap::default());
    let (mut groups, mut names, mut anchors) = Default::default();
    for sightings in literals.into_values() {
        let best = likeliest(&sightings);
        let agrees = |other: &&Sighting| {
            (other.wire.span == best.wire.span) && other.wire.is_integer() == best.wire.is_integer()
        };
        let agreeing = sightings.iter().filter(agrees);
        places.extend(agreeing.map(|seen| ((seen.pass, seen.index), wires.len())));
        let mut wire = best.wire.clone();
        if (sightings.iter()).any(|other| other.is_used && !agrees(&other)) {
            (wire.fixed, wire.doubt) = (Some(Reason::Structural), None);
            (wire.role, wire.lifted) = (Role::Structure, false);
        }
        let owner = &passes[best.pass].pass.name;
        if sightings.len() == 1 && !owner.is_empty() {
            for name in [
                Some(&mut wire.name),
                wire.label.as_mut(),
                wire.anchor.as_mut(),
            ] {
                name.into_iter()
                    .for_each(|name| *name = format!("{owner}/{name}"));
            }
        }
        make_unique(&mut wire.name, &mut names);
        (wire.anchor.iter_mut()).for_each(|anchor| make_unique(anchor, &mut anchors));
        wire.group = number((best.pass, wire.group), &mut groups);
        wires.push(wire);
    }
    for (pass, Syntax { sites, .. }) in passes.iter_mut().enumerate() {
        // A number that loses its site is compiled as it is written.
        sites.retain_mut(|site| {
            let place = places.get(&(pass, site.wire));
            place.inspect(|&&place| site.wire = place).is_some()
        });
    }
    wires
}

/// The view that decides: a need for a constant, or else the freest among the passes that compile it.
fn likeliest(sightings: &[Sighting]) -> &Sighting {
    let rank = |Sighting { is_used, wire, .. }: &&Sighting| {
        let is_unused = wire.fixed == Some(Reason::Unused);
        (
            !is_used,
            wire.lifted,
            is_unused,
            wire.fixed.is_some(),
            wire.doubt.is_some(),
        )
    };
    (sightings.iter().rev().min_by_key(rank)).expect("some pass saw the literal")
}

fn make_unique(name: &mut String, taken: &mut FxHashSet<String>) {
    while !taken.insert(name.clone()) {
        name.push('\'');
    }
}

fn number(key: (usize, usize), numbers: &mut FxHashMap<(usize, usize), usize>) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}
