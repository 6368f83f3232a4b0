//! Reads a starter's shader back as shapes, so that it can be written as SVG after any edit of its tables.

use kurbo::{Affine, Point, Size, Vec2};
use rustc_hash::FxHashMap;

use super::{ELLIPSES, STROKES, TRIANGLES};
use crate::source::{Language, Source, TokenKind, lex};
use crate::trace::{Contour, Drawing, Paint, Primitive, Ramp, Rgba, Segment, Shape, glsl, svg};

/// The shader as SVG, if it is a starter's whose shapes SVG has, and only its tables have changed.
pub fn svg(source: &Source) -> Option<String> {
    let own = Parts::of(&source.text());
    let is = |text: &str| own.code == Parts::of(text).code;
    let is_brush = |text: &str| is(text) || is(&super::drawing::transparent(text));
    let table = |name: &str| own.tables.get(name).map(Vec::as_slice);
    let drawing = if is(glsl::TEMPLATE) {
        glsl::read(table)?
    } else if is_brush(TRIANGLES.text) {
        painting(table, ["BASE", "APEX"], triangle)?
    } else if is_brush(ELLIPSES.text) {
        painting(table, ["ELLIPSE", "EDGE"], ellipse)?
    } else if is_brush(STROKES.text) {
        painting(table, ["STROKE", "BRUSH"], stroke)?
    } else {
        return None;
    };
    Some(svg::write(&drawing))
}

/// A shader without its comments and its layout.
struct Parts {
    /// The numbers of each global constant that holds nothing else.
    tables: FxHashMap<String, Vec<f64>>,
    /// All other tokens.
    code: Vec<String>,
}

impl Parts {
    fn of(text: &str) -> Parts {
        let tokens = lex(text, Language::Glsl)
            .filter(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::Newline));
        let words: Vec<&str> = tokens.map(|token| &text[token.start..token.end]).collect();
        let mut parts = Parts {
            tables: FxHashMap::default(),
            code: vec![],
        };
        for statement in words.split_inclusive(|&word| word == ";") {
            match statement {
                ["const", _, name, rest @ ..] if let Some(numbers) = numbers(rest) => {
                    parts.tables.insert((*name).to_owned(), numbers);
                }
                _ => parts
                    .code
                    .extend(statement.iter().map(|&word| word.to_owned())),
            }
        }
        parts
    }
}

/// The literals after a declaration's equals sign, unless it computes something.
fn numbers(declaration: &[&str]) -> Option<Vec<f64>> {
    let mut words = declaration.iter().skip_while(|&&word| word != "=").skip(1);
    let (mut numbers, mut sign, mut has_number) = (vec![], 1.0, false);
    while let Some(&word) = words.next() {
        match word {
            "[" => _ = words.find(|&&word| word == "]")?,
            "float" | "vec2" | "vec3" | "vec4" | "(" | ")" | ";" => {}
            "," => has_number = false,
            _ if has_number => return None,
            "-" => sign = -sign,
            _ => {
                let number: f64 = word.trim_end_matches(['f', 'F']).parse().ok()?;
                numbers.push(number.is_finite().then_some(sign * number)?);
                (sign, has_number) = (1.0, true);
            }
        }
    }
    Some(numbers)
}

/// `shape` is given a row of each of the two tables that are `named`, with y turned down, and its paint.
fn painting<'a>(
    table: impl Fn(&str) -> Option<&'a [f64]>,
    named: [&str; 2],
    shape: fn([f64; 6], Affine, Rgba) -> Shape,
) -> Option<Drawing> {
    let (&[width, height], &[count]) = (table("SIZE")?, table("COUNT")?) else {
        return None;
    };
    let background = match table("BACKGROUND") {
        None => [0.0; 4],
        Some(&[red, green, blue]) => [red, green, blue, 1.0],
        Some(_) => return None,
    };
    let rgba = |parts: [f64; 4]| Rgba::from(parts.map(|part| part.clamp(0.0, 1.0) as f32));
    let mut drawing = Drawing::plain(Size::new(width, height), rgba(background));
    let flip = Affine::translate((0.0, height)) * Affine::FLIP_Y;
    for row in 0..count as usize {
        let &[a, b, c, d] = table(named[0])?.as_chunks().0.get(row)?;
        let &[e, f] = table(named[1])?.as_chunks().0.get(row)?;
        let colour = rgba(*table("PAINT")?.as_chunks().0.get(row)?);
        drawing
            .shapes
            .extend((colour.w > 0.0).then(|| shape([a, b, c, d, e, f], flip, colour)));
    }
    Some(drawing)
}

fn triangle([a, b, c, d, e, f]: [f64; 6], flip: Affine, colour: Rgba) -> Shape {
    Shape::flat(
        Contour::polygon(&[(a, b), (c, d), (e, f)].map(|corner| flip * Point::from(corner))),
        colour,
    )
}

/// A blurred edge becomes a radial gradient with the same middle and about the same slope.
fn ellipse([x, y, tip_x, tip_y, side, blur]: [f64; 6], flip: Affine, colour: Rgba) -> Shape {
    let (centre, axis, side) = (
        flip * Point::new(x, y),
        Vec2::new(tip_x, -tip_y),
        side.abs().max(0.01),
    );
    let outline = |scale: f64| {
        let radii = Vec2::new(axis.length(), side) * scale;
        Contour::solid(Primitive::Ellipse {
            centre,
            radii,
            angle: axis.atan2(),
        })
    };
    if blur.abs() < 0.5 {
        return Shape::flat(outline(1.0), colour);
    }
    // In the shader, cover is a smoothstep of the squared radius, this far to either side of 1.
    let spread = (1.5 + blur.abs()) / axis.length().min(side).max(0.01);
    let (inner, outer) = (
        (1.0 - 0.72 * spread).max(0.0).sqrt(),
        (1.0 + 0.72 * spread).sqrt(),
    );
    let core = (0.5 + 0.5 / spread).min(1.0) as f32;
    let stops =
        [core * core * (3.0 - 2.0 * core), 0.0].map(|cover| colour.xyz().push(colour.w * cover));
    let ramp = Ramp::Radial {
        centre,
        axis: axis * outer,
        squash: axis.length() / side,
        inner: inner / outer,
    };
    Shape {
        contours: vec![outline(outer)],
        paints: vec![Paint { ramp, stops }],
    }
}

/// The shader's stroke is as thick across its chord all along, so it is an outline and not SVG's stroke.
fn stroke([x, y, tip_x, tip_y, radius, bend]: [f64; 6], flip: Affine, colour: Rgba) -> Shape {
    // How long the handles of a half circle are, as one cubic.
    const BULGE: f64 = 4.0 / 3.0;
    let (reach, radius) = (tip_x.hypot(tip_y), radius.max(0.0));
    let place = flip * Affine::translate((x, y)) * Affine::rotate(tip_y.atan2(tip_x));
    let half = |way: f64| {
        let (end, side) = (way * reach, way * radius);
        let flank = [(-end, bend + side), (0.0, side - bend), (end, bend + side)];
        let cap = [
            flank[2],
            (end + BULGE * side, bend + side),
            (end + BULGE * side, bend - side),
            (end, bend - side),
        ];
        [&flank[..], &cap].map(|points| {
            Segment::new(&Vec::from_iter(
                points.iter().map(|&point| place * Point::from(point)),
            ))
        })
    };
    Shape::flat(Contour::Path([half(1.0), half(-1.0)].concat()), colour)
}
