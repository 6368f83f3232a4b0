//! A constant whose value comes from a wire is no longer one, so it loses its `const`.

use crate::front::rewrite::Rewrite;
use crate::source::Syntax;
use crate::source::outline::is_measured;

pub(super) struct Constants {
    /// For each variable, whether it is declared `const` and can stay so.
    kept: Vec<bool>,
    /// For each token, whether it is in an expression that the compiler must still fold.
    folded: Vec<bool>,
}

impl Constants {
    pub fn new(syntax: &Syntax, rewrite: &Rewrite) -> Self {
        let Syntax { code, outline, .. } = syntax;
        let mut kept: Vec<bool> = Vec::with_capacity(outline.variables.len());
        let mut folded = vec![false; code.tokens.len()];
        for variable in &outline.variables {
            let value = variable.value.clone().unwrap_or_default();
            let varies = |at: usize| {
                let lost_const = |index: usize| {
                    outline.variables[index].is_constant(code) && kept.get(index) == Some(&false)
                };

                // These can spell infinity and NaN, which naga refuses as constants.
                let casts_bits = matches!(code.text(at), "intBitsToFloat" | "uintBitsToFloat");
                rewrite.wire_at(at).is_some()
                    || casts_bits
                    || outline.referent(at).is_some_and(lost_const) && !is_measured(code, at)
            };
            let keeps = variable.is_constant(code) && !value.clone().any(varies);
            folded[value].fill(keeps);
            kept.push(keeps);
        }
        for expression in &outline.constant_expressions {
            folded[expression.clone()].fill(true);
        }
        Self { kept, folded }
    }

    pub fn is_folded(&self, at: usize) -> bool {
        self.folded[at]
    }

    pub fn drop_const(&self, syntax: &Syntax, rewrite: &mut Rewrite) {
        let Syntax { code, outline, .. } = syntax;
        for (index, variable) in outline.variables.iter().enumerate() {
            let Some(keyword) = variable
                .qualifier(code, "const")
                .filter(|_| variable.is_constant(code))
            else {
                continue;
            };
            let qualifier = if self.kept[index] { "const" } else { "" };
            let follows_comma = index > 0 && outline.variables[index - 1].ty == variable.ty;
            if !follows_comma {
                rewrite.replace(keyword, qualifier);
            } else if self.kept[index] != self.kept[index - 1] {
                let ty = variable.ty.clone();
                let ty = if code.is(ty.start, "struct") {
                    ty.start + 1..ty.start + 2
                } else {
                    ty
                };
                rewrite.replace(
                    variable.name - 1,
                    format!("; {qualifier} {}", rewrite.joined(ty)),
                );
            }
        }
    }
}
