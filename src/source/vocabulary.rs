//! The words that GLSL and WGSL give a meaning to.

use super::Language;

/// Whether `word` is a keyword other than a type's name.
pub fn is_keyword(word: &str, language: Language) -> bool {
    let own = match language {
        Language::Glsl => is_qualifier(word) || matches!(word, "do" | "precision"),
        Language::Wgsl => matches!(
            word,
            "alias"
                | "const"
                | "const_assert"
                | "continuing"
                | "enable"
                | "fn"
                | "let"
                | "loop"
                | "override"
                | "var"
        ),
    };
    own || matches!(
        word,
        "break"
            | "case"
            | "continue"
            | "default"
            | "discard"
            | "else"
            | "false"
            | "for"
            | "if"
            | "return"
            | "struct"
            | "switch"
            | "true"
            | "while"
    )
}

/// Whether `word` names a built-in type.
pub fn is_type(word: &str, language: Language) -> bool {
    match language {
        Language::Glsl => word == "void" || is_numeric_type(word) || is_sampler_type(word),
        Language::Wgsl => {
            float_components(word.trim_end_matches(['i', 'u'])).is_some() && word != "float"
                || matches!(
                    word,
                    "i32" | "u32" | "bool" | "array" | "ptr" | "sampler" | "texture_2d"
                )
        }
    }
}

/// A GLSL word that may stand before the type in a declaration.
pub(crate) fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const"
            | "uniform"
            | "varying"
            | "in"
            | "out"
            | "inout"
            | "highp"
            | "mediump"
            | "lowp"
            | "flat"
            | "smooth"
            | "centroid"
            | "invariant"
            | "layout"
    )
}

/// A GLSL scalar, vector or matrix type.
pub(crate) fn is_numeric_type(word: &str) -> bool {
    let vector = word.strip_prefix(['i', 'u', 'b']).unwrap_or(word);
    matches!(word, "float" | "int" | "uint" | "bool")
        || matches!(vector, "vec2" | "vec3" | "vec4")
        || word.starts_with("mat") && !word.ends_with('f') && float_components(word).is_some()
}

pub(crate) fn is_sampler_type(word: &str) -> bool {
    matches!(
        word,
        "sampler2D" | "sampler2DRect" | "sampler3D" | "samplerCube"
    )
}

/// How many floats a value of this type holds, in either language's spelling.
pub(crate) fn float_components(word: &str) -> Option<usize> {
    let side = |digit: u8| usize::from(digit - b'0');
    match *word.strip_suffix('f').unwrap_or(word).as_bytes() {
        _ if matches!(word, "float" | "f32") => Some(1),
        [b'v', b'e', b'c', n @ b'2'..=b'4'] => Some(side(n)),
        [b'm', b'a', b't', n @ b'2'..=b'4'] => Some(side(n) * side(n)),
        [
            b'm',
            b'a',
            b't',
            columns @ b'2'..=b'4',
            b'x',
            rows @ b'2'..=b'4',
        ] => Some(side(columns) * side(rows)),
        _ => None,
    }
}

pub(crate) fn is_assignment(operator: &str) -> bool {
    matches!(
        operator,
        "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>="
    )
}
