//! Interface blocks, such as `in VertexData { vec2 uv; } data;`, as one declaration for each member.

use rustc_hash::FxHashSet;

use super::edits::{Edits, Outlined};
use super::vocabulary::is_qualifier;

/// Members keep their names, by which apps set them and stages match them.
pub(super) fn flatten(Outlined { code, outline }: &Outlined) -> Edits {
    let mut edits = Edits::default();
    let (mut instances, mut members) = (FxHashSet::default(), FxHashSet::default());
    let (mut start, mut blocks) = (0, FxHashSet::default());
    for open in code.outermost(code.indices()) {
        let storage = code.text(open.wrapping_sub(2));
        let after = code.skip(open);
        let end = after + usize::from(code.is_word(after));
        if code.is(open, "{") && is_qualifier(storage) && code.is(end, ";") {
            blocks.insert(open);
            if code.before(open) == "gl_PerVertex" {
                edits.remove(start..end + 1);
                continue;
            }
            edits.remove(start..open + 1);
            edits.remove(after - 1..end + 1);
            for declaration in code.split(code.inside(open), ";") {
                edits.insert(declaration.start, storage);
                let names = code
                    .outermost(declaration)
                    .filter(|&at| code.is_word(at) && matches!(code.text(at + 1), ";" | "," | "["));
                members.extend(names.filter(|_| end > after).map(|at| code.text(at)));
            }
            instances.extend((end > after).then(|| code.text(after)));
        }
        if matches!(code.text(open), ";" | "{") {
            start = after;
        }
    }
    if instances.is_empty() {
        return edits;
    }
    for at in code.indices().filter(|&at| !outline.is_member(code, at)) {
        let (word, parent) = (code.text(at), code.parent(at));
        if instances.contains(word) && outline.referent(at).is_none() && code.is(at + 1, ".") {
            edits.remove(at..at + 2);
        } else if members.contains(word) && !parent.is_some_and(|open| blocks.contains(&open)) {
            // Something else of the same name would now hide the member.
            edits.replace(at, format!("{word}_"));
        }
    }
    edits
}
