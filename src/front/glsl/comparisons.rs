//! Counts the comparisons of whole arrays and structs, going by names alone.

use rustc_hash::FxHashMap;

use crate::source::vocabulary::{is_keyword, is_qualifier, is_type};
use crate::source::{Language, Syntax, Token};

/// How many `==` and `!=` may have arrays or structs on their sides.
pub(super) fn count(syntax: &Syntax) -> usize {
    let (code, ranks) = (&syntax.code, ranks(syntax));
    // The rank of the operand that ends at `last`. Of brackets, that of what ends within them.
    let rank = |mut last: usize| {
        let mut indices = 0;
        loop {
            let open = code.partner(last);
            match (code.text(last), code.callee(open)) {
                ("]", _) => (last, indices) = (open.wrapping_sub(1), indices + 1),
                (")", Some(_)) if code.before(open) == "]" => return 1,
                (")", Some(name)) if !is_keyword(code.text(name), Language::Glsl) => last = name,
                (")", _) => last -= 1,
                (name, _) => {
                    return ranks
                        .get(name)
                        .map_or(0, |rank| rank.saturating_sub(indices));
                }
            }
        }
    };
    let is_literal = |at| {
        code.tokens
            .get(at)
            .is_some_and(|token: &Token| token.is_number())
    };
    let compares = |&at: &usize| {
        matches!(code.text(at), "==" | "!=") && !is_literal(at + 1) && rank(at.wrapping_sub(1)) > 0
    };
    code.indices().filter(compares).count()
}

/// For each name of a type, variable, member or function, the most indices that it takes to get
/// below an array, and more than any for a struct.
fn ranks(Syntax { code, outline, .. }: &Syntax) -> FxHashMap<&str, usize> {
    let names = outline.structs.iter().map(|found| code.text(found.name));
    let mut ranks: FxHashMap<&str, usize> = names.map(|name| (name, usize::MAX)).collect();
    let structs = ranks.clone();
    let sizes = |from| code.subscripts(from).count();
    let is_declaring = |&at: &usize| {
        let word = code.text(at);
        word == "struct" || structs.contains_key(word) || is_type(word, Language::Glsl)
    };
    for ty in code.indices().filter(is_declaring) {
        let Some(first) = code
            .outermost(ty + 1..code.tokens.len())
            .find(|&at| !matches!(code.text(at), "[" | "{"))
        else {
            break;
        };
        let of_type = if is_type(code.text(ty), Language::Glsl) {
            sizes(ty + 1)
        } else {
            usize::MAX
        };
        let mut name = first;
        while code.is_word(name) && !is_declaring(&name) && !is_qualifier(code.text(name)) {
            let rank = ranks.entry(code.text(name)).or_default();
            *rank = of_type.saturating_add(sizes(name + 1)).max(*rank);
            let end = code.find(name..code.tokens.len(), &[",", ";", ")", "{"]);
            if !code.is(end, ",") {
                break;
            }
            name = end + 1;
        }
    }
    ranks
}
