//! Rewrites a shader so that, in place of a colour, it gives the loop that does not end.
//!
//! Each loop counts the iterations since it was entered, with those of the loops within. An inner loop
//! looks at its count first, so the innermost one that takes too many is the one found.

use super::rewrite::Rewrite;
use crate::source::{Language, Syntax};

/// A float: the token of the keyword of the loop that was found, or 0.
pub(super) const FOUND: &str = "sf_found";

/// Adds the counting, which must be the last edit, and gives the declarations that it needs.
pub(super) fn count_iterations(
    syntax: &Syntax,
    rewrite: &mut Rewrite,
    most_iterations: u32,
) -> String {
    let (declare, declarations) = match syntax.form.language() {
        Language::Glsl => ("int", format!("int sf_iterations; float {FOUND};\n")),
        Language::Wgsl => (
            "let",
            format!("var<private> sf_iterations: i32; var<private> {FOUND}: f32;\n"),
        ),
    };
    for found in &syntax.outline.loops {
        let (keyword, body) = (found.statement.start, &found.body);
        let count = format!(
            "sf_iterations++; if ({FOUND} == 0.0 && sf_iterations - sf_start > {most_iterations}) \
             {{ {FOUND} = {keyword}.0; }} if ({FOUND} != 0.0) {{ break; }}"
        );
        rewrite.insert_before(keyword, format!("{{ {declare} sf_start = sf_iterations;"));
        if syntax.code.is(body.start, "{") {
            rewrite.insert_after(body.start, count);
        } else {
            rewrite.insert_before(body.start, format!("{{ {count}"));
            rewrite.insert_after(body.end - 1, "}");
        }
        rewrite.insert_after(found.statement.end - 1, "}");
    }
    declarations
}
