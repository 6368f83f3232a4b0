//! SkSL, the language of Skia's runtime effects, and Android's AGSL. y points down, and colours are premultiplied.

use super::{FROM_THE_TOP, Host, Stage, Words};
use crate::source::code::Code;
use crate::source::edits::{Edits, Outlined, Piece};
use crate::source::uniforms::Hints;
use crate::source::{Alpha, Form, TokenKind};

const PRELUDE: &str = "
#define inline
#define noinline
#define sk_FragCoord sf_from_top()
";

const OFFERS: &str = "
float saturate(float x) { return clamp(x, 0.0, 1.0); }
vec2 saturate(vec2 x) { return clamp(x, 0.0, 1.0); }
vec3 saturate(vec3 x) { return clamp(x, 0.0, 1.0); }
vec4 saturate(vec4 x) { return clamp(x, 0.0, 1.0); }
vec4 unpremul(vec4 c) { return vec4(c.rgb / max(c.a, 1e-4), c.a); }
vec3 toLinearSrgb(vec3 c) { vec3 s = abs(c); return sign(c) * mix(s / 12.92, pow((s + 0.055) / 1.055, vec3(2.4)), step(0.04045, s)); }
vec3 fromLinearSrgb(vec3 c) { vec3 s = abs(c); return sign(c) * mix(s * 12.92, 1.055 * pow(s, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, s)); }
vec4 sf_eval(sampler2D child, vec2 at) { vec4 c = texture(child, at / vec2(textureSize(child, 0))); return vec4(c.rgb * c.a, c.a); }
uniform sampler2D inputColor;
";

pub(super) fn host(words: &Words) -> Option<Host> {
    let results = ["half4", "float4", "vec4"].iter();
    let parameters = (results.filter_map(|ty| words.after(&format!("{ty} main (")))).next()?;
    let ty = (parameters.iter()).find(|word| !matches!(**word, "in" | "const" | "highp"))?;
    let argument = match ty.chars().last()? {
        '2' => "sf_from_top().xy",
        // A colour filter.
        '4' => {
            "sf_eval(inputColor, sf_from_top().xy / sf_resolution * vec2(textureSize(inputColor, 0)))"
        }
        _ => "",
    };
    Some(Host {
        alpha: Alpha::Premultiplied,
        sampling: super::clamped(true),
        fragment: Stage {
            prelude: FROM_THE_TOP.to_owned() + PRELUDE + &type_macros(),
            offers: OFFERS,
            translate: Some(translate),
        },
        epilogue: format!("void main() {{ gl_FragColor = main({argument}); }}"),
        ..Host::plain(Form::Skia)
    })
}

fn type_macros() -> String {
    let mut macros = "#define half float\n#define short int\n".to_owned();
    for n in 2..=4 {
        for (scalar, prefix) in [
            ("float", ""),
            ("half", ""),
            ("int", "i"),
            ("short", "i"),
            ("bool", "b"),
        ] {
            macros += &format!("#define {scalar}{n} {prefix}vec{n}\n");
        }
        macros += &format!("#define float{n}x{n} mat{n}\n#define half{n}x{n} mat{n}\n");
    }
    macros
}

fn translate(shader: &Outlined, hints: &mut Hints) -> Edits {
    let (code, mut edits) = (&shader.code, Edits::default());
    for uniform in shader.globals() {
        if uniform.is(code, "color") {
            let name = code.text(uniform.name).to_owned();
            hints.entry(name).or_default().is_colour = true;
        }
    }
    for at in code.indices() {
        match (code.text(at), code.text(at + 1), code.text(at + 2)) {
            ("uniform", "shader", _) => edits.replace(at + 1, "sampler2D"),
            (_, ".", "eval") => {
                let child = shader.pieces(at..at + 1);
                edits.splice(
                    at..at + 4,
                    ["sf_eval(".into()]
                        .into_iter()
                        .chain(child)
                        .chain([",".into()]),
                );
            }
            _ => pad_swizzle(shader, at, &mut edits).unwrap_or_default(),
        }
    }
    edits
}

/// A swizzle may hold constants, as in `c.rgb1` and `x.000r`. This rewrites the one whose dot is at `dot`.
fn pad_swizzle(shader: &Outlined, dot: usize, edits: &mut Edits) -> Option<()> {
    let code = &shader.code;
    let ends_operand = |at: usize| matches!(code.text(at), ")" | "]") || code.is_word(at);
    let touches =
        |at: usize| Some(code.tokens[at].end) == code.tokens.get(at + 1).map(|next| next.start);
    // The lexer takes `.000` for a number.
    let is_split = code.tokens[dot].kind == TokenKind::Float && code.text(dot).starts_with('.');
    if !(code.is(dot, ".") || is_split && touches(dot)) || !code.is_word(dot + 1) {
        return None;
    }
    let mask = code.text(dot)[1..].to_owned() + code.text(dot + 1);
    let is_mask = mask.len() <= 4 && mask.chars().all(|letter| "01xyzwrgbastpq".contains(letter));
    let mut members = (shader.outline.structs.iter()).flat_map(|found| code.inside(found.body));
    let is_padded = is_mask && mask.contains(['0', '1']) && ends_operand(dot.checked_sub(1)?);
    if !is_padded || members.any(|at| code.is(at, &mask)) {
        return None;
    }
    let picked = mask.replace(['0', '1'], "");
    let mut next = "xyz".chars();
    let places = mask.chars().map(|letter| match letter {
        '0' => 'z',
        '1' => 'w',
        _ => next.next().unwrap_or('x'),
    });
    // Beside a constant there is room for three components, and beside both for two.
    let order: String = places.collect();
    let (filling, order) = match picked.len() {
        1 => ("0, 0, 1", order),
        2 => ("0, 1", order),
        _ => {
            let at = mask.find(['0', '1'])?;
            (&mask[at..=at], format!("{}w{}", &"xyz"[..at], &"xyz"[at..]))
        }
    };
    edits.insert(start_of_operand(code, dot - 1), "vec4(");
    edits.splice(
        dot..dot + 2,
        [Piece::from(format!(".{picked}, {filling}).{order}"))],
    );
    Some(())
}

/// The first token of the chain of calls, indices and fields that ends at `at`.
fn start_of_operand(code: &Code, mut at: usize) -> usize {
    loop {
        let open = code.partner(at);
        at = match code.text(open) {
            "(" => {
                return code
                    .callee(open)
                    .filter(|&name| !code.is(name, "return"))
                    .map_or(open, |name| {
                        if code.before(name) == "." {
                            name.saturating_sub(2)
                        } else {
                            name
                        }
                    });
            }
            "[" if open > 0 => open - 1,
            _ if code.before(at) == "." && at > 1 => at - 2,
            _ => return at,
        };
    }
}
