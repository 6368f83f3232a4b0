//! A drawing as the tables of `shaders/starters/trace.glsl`, and back.

use kurbo::{Point, Rect, Size, Vec2};

use super::colour::Rgba;
use super::drawing::{Drawing, Shape};
use super::outline::{Contour, Primitive, Segment, Whole};
use super::paint::{Paint, Ramp};
use super::svg::rounded;

pub const TEMPLATE: &str = include_str!("../../shaders/starters/trace.glsl");

/// The verbs, as the shader's comment lists them. A segment's is its degree.
const CLOSE: i32 = 0;
const STROKED: i32 = 3;
const CIRCLE: i32 = 7;
const ELLIPSE: i32 = 8;
const BOX: i32 = 9;
const FLAT: i32 = 10;
const LINEAR: i32 = 11;
const RADIAL: i32 = 12;

/// What a verb is called, and how many numbers it takes.
const VERBS: [(&str, usize); 13] = [
    ("close", 0),
    ("line", 2),
    ("quadratic", 4),
    ("cubic", 6),
    ("stroked line", 5),
    ("stroked quadratic", 7),
    ("stroked cubic", 9),
    ("circle", 3),
    ("ellipse", 5),
    ("box", 5),
    ("flat", 0),
    ("linear", 4),
    ("radial", 6),
];

struct Step {
    verb: i32,
    numbers: Vec<String>,
}

pub fn write(drawing: &Drawing) -> String {
    let (background, shapes) = drawing.background();
    let (mut verbs, mut numbers, mut colours) =
        (Table::default(), Table::default(), Table::default());
    let mut count = 0;
    for (index, shape) in (1..).zip(shapes) {
        let name = format!("shape {index}");
        let contours = shape.contours.iter().flat_map(steps);
        let steps: Vec<Step> = contours.chain(shape.paints.iter().map(fill)).collect();
        count += steps.len();
        for line in steps.chunks(24) {
            verbs.row(
                line.iter().map(|step| format!("{}.", step.verb)).collect(),
                &name,
            );
        }
        numbers.row(vec![], &name);
        for Step { verb, numbers: row } in steps.into_iter().filter(|step| !step.numbers.is_empty())
        {
            numbers.row(
                row,
                &format!("@fit {}", VERBS[verb.unsigned_abs() as usize].0),
            );
        }
        for paint in &shape.paints {
            for &stop in &paint.stops[..if paint.ramp == Ramp::Flat { 1 } else { 2 }] {
                colours.row(vec![colour(stop)], &format!("@fit 0..1 {name}"));
            }
        }
    }
    let Size { width, height } = drawing.size;
    let mut text = String::new();
    let mut lines = TEMPLATE.lines();
    while let Some(line) = lines.next() {
        let name = line
            .strip_prefix("const ")
            .and_then(|rest| rest.split(' ').nth(1));
        let mut table = |table: &Table, least: &str| {
            lines.find(|line| *line == ");");
            format!("{line}\n{});", table.text(least))
        };
        text += &match name {
            Some("SIZE") => {
                let alpha = if drawing.is_opaque() {
                    ""
                } else {
                    "\n// @alpha premultiplied"
                };
                format!("const vec2 SIZE = vec2({width:?}, {height:?});{alpha}")
            }
            Some("BACKGROUND") => {
                let mark = if background.w > 0.0 {
                    " // @fit 0..1"
                } else {
                    ""
                };
                format!("const vec4 BACKGROUND = {};{mark}", colour(background))
            }
            Some("STEPS") => format!("const int STEPS = {};", count.max(1)),
            Some("VERB[]") => table(&verbs, "0."),
            Some("NUMBER[]") => table(&numbers, "0.0"),
            Some("COLOR[]") => table(&colours, "vec4(0.0, 0.0, 0.0, 0.0)"),
            _ => line.to_owned(),
        };
        text += "\n";
    }
    text
}

/// Lines of elements, each with a comment.
#[derive(Default)]
struct Table(Vec<(String, String)>);

impl Table {
    fn row(&mut self, elements: Vec<String>, comment: &str) {
        self.0.push((elements.join(", "), comment.to_owned()));
    }

    /// GLSL has no empty arrays, so an empty table holds the element `least`.
    fn text(&self, least: &str) -> String {
        let line =
            |(index, (elements, comment)): (usize, &(String, String))| match elements.as_str() {
                "" => format!("    // {comment}\n"),
                _ if index + 1 == self.0.len() => format!("    {elements} // {comment}\n"),
                _ => format!("    {elements}, // {comment}\n"),
            };
        if self.0.is_empty() {
            format!("    {least}\n")
        } else {
            self.0.iter().enumerate().map(line).collect()
        }
    }
}

fn step(verb: i32, points: &[Point], lengths: &[f64], ratios: &[f64]) -> Step {
    let lengths = points
        .iter()
        .flat_map(|point| [point.x, point.y])
        .chain(lengths.iter().copied());
    let numbers = lengths
        .map(|length| rounded(length, 2))
        .chain(ratios.iter().map(|&ratio| rounded(ratio, 4)));
    Step {
        verb,
        numbers: numbers.map(|number| format!("{number:?}")).collect(),
    }
}

fn steps(contour: &Contour) -> Vec<Step> {
    let Whole { primitive, is_hole } = match contour {
        Contour::Whole(whole) => whole,
        Contour::Path(ring) => {
            let open = |segment: &Segment| {
                step(
                    segment.degree() as i32,
                    &segment.points()[..segment.degree()],
                    &[],
                    &[],
                )
            };
            return ring
                .iter()
                .map(open)
                .chain([step(CLOSE, &[], &[], &[])])
                .collect();
        }
    };
    let sign = if *is_hole { -1 } else { 1 };
    match *primitive {
        Primitive::Circle { centre, radius } => {
            vec![step(sign * CIRCLE, &[centre], &[radius], &[])]
        }
        Primitive::Ellipse {
            centre,
            radii,
            angle,
        } => vec![step(
            sign * ELLIPSE,
            &[centre],
            &[radii.x, radii.y],
            &[angle],
        )],
        Primitive::Box { rect, radius } => vec![step(
            sign * BOX,
            &[],
            &[rect.x0, rect.y0, rect.x1, rect.y1, radius],
            &[],
        )],
        Primitive::Stroke { ref spine, width } => spine
            .iter()
            .map(|segment| {
                step(
                    STROKED + segment.degree() as i32,
                    segment.points(),
                    &[width],
                    &[],
                )
            })
            .collect(),
    }
}

fn fill(paint: &Paint) -> Step {
    match paint.ramp {
        Ramp::Flat => step(FLAT, &[], &[], &[]),
        Ramp::Linear { start, along } => step(LINEAR, &[start, start + along], &[], &[]),
        Ramp::Radial {
            centre,
            axis,
            squash,
            inner,
        } => step(RADIAL, &[centre], &[axis.x, axis.y], &[squash, inner]),
    }
}

fn colour(rgba: Rgba) -> String {
    let [red, green, blue, alpha] = <[f32; 4]>::from(rgba).map(|part| rounded(part.into(), 3));
    format!("vec4({red:?}, {green:?}, {blue:?}, {alpha:?})")
}

/// The drawing in a shader's tables, which `table` gives by name, unless they do not go together.
pub fn read<'a>(table: impl Fn(&str) -> Option<&'a [f64]>) -> Option<Drawing> {
    let (&[width, height], &[count]) = (table("SIZE")?, table("STEPS")?) else {
        return None;
    };
    let rgba = |parts: &[f64]| {
        Some(Rgba::from(
            <[f64; 4]>::try_from(parts)
                .ok()?
                .map(|part| part.clamp(0.0, 1.0) as f32),
        ))
    };
    let mut drawing = Drawing::plain(Size::new(width, height), rgba(table("BACKGROUND")?)?);
    let (mut numbers, mut colours) = (table("NUMBER")?, table("COLOR")?.chunks(4));
    let (mut shape, mut open) = (Shape::default(), Vec::<Vec<Point>>::new());
    for &signed in table("VERB")?.get(..count as usize)? {
        let verb = signed.abs() as i32;
        let row = numbers.split_off(..VERBS.get(verb as usize)?.1)?;
        let points: Vec<Point> = row
            .chunks_exact(2)
            .map(|pair| Point::new(pair[0], pair[1]))
            .collect();
        if verb < FLAT && !shape.paints.is_empty() {
            drawing.shapes.push(std::mem::take(&mut shape));
        }
        let whole = |primitive| {
            Contour::Whole(Whole {
                primitive,
                is_hole: signed < 0.0,
            })
        };
        let mut gradient = |ramp| {
            Some(Paint {
                ramp,
                stops: [rgba(colours.next()?)?, rgba(colours.next()?)?],
            })
        };
        match verb {
            CLOSE if open.is_empty() => {}
            CLOSE => {
                let ends = open.iter().cycle().skip(1).map(|next| next[0]);
                let ring = open
                    .iter()
                    .zip(ends)
                    .map(|(points, end)| Segment::new(&[&points[..], &[end]].concat()));
                shape.contours.push(Contour::Path(ring.collect()));
                open.clear();
            }
            1..=STROKED => open.push(points),
            _ if !open.is_empty() => return None,
            CIRCLE => shape.contours.push(whole(Primitive::Circle {
                centre: points[0],
                radius: row[2].max(0.0),
            })),
            ELLIPSE => shape.contours.push(whole(Primitive::Ellipse {
                centre: points[0],
                radii: Vec2::new(row[2].abs(), row[3].abs()),
                angle: row[4],
            })),
            BOX => shape.contours.push(whole(Primitive::Box {
                rect: Rect::from_points(points[0], points[1]),
                radius: row[4].max(0.0),
            })),
            LINEAR => shape.paints.push(gradient(Ramp::Linear {
                start: points[0],
                along: points[1] - points[0],
            })?),
            RADIAL => shape.paints.push(gradient(Ramp::Radial {
                centre: points[0],
                axis: points[1].to_vec2(),
                squash: row[4].abs(),
                inner: row[5],
            })?),
            FLAT => shape.paints.push(Paint::flat(rgba(colours.next()?)?)),
            _ => add_stroke(
                &mut shape.contours,
                Segment::new(&points),
                row[row.len() - 1].max(0.0),
            ),
        }
    }
    drawing
        .shapes
        .extend((!shape.paints.is_empty()).then_some(shape));
    // A background that a gradient covers is only there for the bars beside the frame.
    if drawing.shapes.get(1).is_some_and(|shape| {
        shape.contours == [Contour::frame(drawing.size)] && shape.paints[0].is_opaque()
    }) {
        drawing.shapes.remove(0);
    }
    Some(drawing)
}

/// A stroke that goes on from the last one becomes part of it.
fn add_stroke(contours: &mut Vec<Contour>, segment: Segment, width: f64) {
    match contours.last_mut() {
        Some(Contour::Whole(Whole {
            primitive: Primitive::Stroke { spine, width: same },
            ..
        })) if *same == width && spine[spine.len() - 1].end() == segment.start() => {
            spine.push(segment)
        }
        _ => contours.push(Contour::solid(Primitive::Stroke {
            spine: vec![segment],
            width,
        })),
    }
}
