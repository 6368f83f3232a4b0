//! Writes a drawing as SVG.

use kurbo::{Affine, Point, Rect, Vec2};

use super::colour::Rgba;
use super::drawing::{Drawing, Shape};
use super::outline::{Contour, Primitive, Segment, Whole};
use super::paint::{Paint, Ramp};

pub fn write(drawing: &Drawing) -> String {
    let mut document = Document::default();
    drawing.shapes.iter().for_each(|shape| document.add(shape));
    let (width, height) = (number(drawing.size.width), number(drawing.size.height));
    let mut text = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">"#
    );
    text += "\n";
    if drawing.overflows() {
        document.definitions.push(format!(
            r#"<clipPath id="frame"><rect width="{width}" height="{height}"/></clipPath>"#
        ));
        let inside = document.elements.join("\n  ").replace('\n', "\n  ");
        document.elements = vec![format!(
            "<g clip-path=\"url(#frame)\">\n    {inside}\n  </g>"
        )];
    }
    if !document.definitions.is_empty() {
        text += "  <defs>\n";
        text.extend(
            document
                .definitions
                .iter()
                .map(|definition| format!("    {definition}\n")),
        );
        text += "  </defs>\n";
    }
    text.extend(
        document
            .elements
            .iter()
            .map(|element| format!("  {element}\n")),
    );
    text + "</svg>\n"
}

#[derive(Default)]
struct Document {
    definitions: Vec<String>,
    elements: Vec<String>,
}

impl Document {
    fn add(&mut self, shape: &Shape) {
        let paints: Vec<(String, f32)> =
            shape.paints.iter().map(|paint| self.paint(paint)).collect();
        let coat = |role: &str, (paint, opacity): &(String, f32)| {
            let opacity = (*opacity < 1.0)
                .then(|| format!(r#" {role}-opacity="{}""#, digits((*opacity).into(), 3)));
            format!(r#"{role}="{paint}"{}"#, opacity.unwrap_or_default())
        };
        for (element, role) in elements(shape) {
            if let [paint] = &paints[..] {
                self.elements
                    .push(format!("<{element} {}/>", coat(role, paint)));
            } else if let Some((first, others)) = paints.split_first() {
                // Further coats use the same outline, so that one edit moves them all.
                let id = format!("shape{}", self.elements.len());
                let uses = others
                    .iter()
                    .map(|paint| format!("\n    <use href=\"#{id}\" {}/>", coat(role, paint)));
                let uses: String = uses.collect();
                self.elements.push(format!(
                    "<g>\n    <g {}><{element} id=\"{id}\"/></g>{uses}\n  </g>",
                    coat(role, first)
                ));
            }
        }
    }

    /// What `fill` or `stroke` says for a paint, and its opacity.
    fn paint(&mut self, paint: &Paint) -> (String, f32) {
        let (tag, place, inner) = match paint.ramp {
            Ramp::Flat => return (hex(paint.stops[0]), paint.stops[0].w),
            Ramp::Linear { start, along } => {
                let end = start + along;
                (
                    "linearGradient",
                    attributes([
                        ("x1", start.x),
                        ("y1", start.y),
                        ("x2", end.x),
                        ("y2", end.y),
                    ]),
                    0.0,
                )
            }
            Ramp::Radial {
                centre,
                axis,
                squash,
                inner,
            } => {
                let (mut centre, mut transform) = (centre, String::new());
                if (squash - 1.0).abs() > 1e-3 {
                    let (degrees, flatness) = (
                        rounded(axis.atan2().to_degrees(), 2),
                        rounded(1.0 / squash, 4),
                    );
                    centre = (Affine::rotate(degrees.to_radians())
                        * Affine::scale_non_uniform(1.0, flatness))
                    .inverse()
                        * centre;
                    transform =
                        format!(r#" gradientTransform="rotate({degrees}) scale(1 {flatness})""#);
                }
                (
                    "radialGradient",
                    attributes([("cx", centre.x), ("cy", centre.y), ("r", axis.length())])
                        + &transform,
                    inner,
                )
            }
        };
        let stop = |offset: f64, colour: Rgba| {
            let offset = (offset > 0.0).then(|| format!(r#" offset="{}""#, digits(offset, 3)));
            let opacity = (colour.w < 1.0)
                .then(|| format!(r#" stop-opacity="{}""#, digits(colour.w.into(), 3)));
            format!(
                r#"<stop{} stop-color="{}"{}/>"#,
                offset.unwrap_or_default(),
                hex(colour),
                opacity.unwrap_or_default()
            )
        };
        let (id, stops) = (
            format!("paint{}", self.definitions.len()),
            stop(inner, paint.stops[0]) + &stop(1.0, paint.stops[1]),
        );
        self.definitions.push(format!(
            r#"<{tag} id="{id}" gradientUnits="userSpaceOnUse" {place}>{stops}</{tag}>"#
        ));
        (format!("url(#{id})"), 1.0)
    }
}

/// The elements of an outline, each without its brackets, and whether it is filled or stroked.
fn elements(Shape { contours, paints }: &Shape) -> Vec<(String, &'static str)> {
    let holes: Vec<Rect> = contours
        .iter()
        .filter(|contour| contour.is_hole())
        .map(Contour::bounds)
        .collect();
    let stands_alone = |contour: &Contour, primitive: &Primitive| match primitive {
        Primitive::Stroke { .. } => true,
        // The transform that turns an ellipse would turn its gradient too.
        Primitive::Ellipse { angle, .. }
            if *angle != 0.0 && paints.iter().any(|paint| paint.ramp != Ramp::Flat) =>
        {
            false
        }
        _ => !holes.iter().any(|hole| hole.overlaps(contour.bounds())),
    };
    let (mut elements, mut data) = (vec![], String::new());
    for contour in contours {
        match contour {
            Contour::Whole(Whole { primitive, .. }) if stands_alone(contour, primitive) => {
                elements.push(element(primitive))
            }
            Contour::Whole(whole) => data += &subpath(whole),
            Contour::Path(ring) => data += &(path(ring, true) + "Z"),
        }
    }
    let path = (!data.is_empty()).then(|| (format!(r#"path d="{data}""#), "fill"));
    path.into_iter().chain(elements).collect()
}

fn element(primitive: &Primitive) -> (String, &'static str) {
    let element = match *primitive {
        Primitive::Circle { centre, radius } => format!(
            "circle {}",
            attributes([("cx", centre.x), ("cy", centre.y), ("r", radius)])
        ),
        Primitive::Ellipse {
            centre,
            radii,
            angle,
        } => {
            let size = attributes([("rx", radii.x), ("ry", radii.y)]);
            match rounded(angle.to_degrees(), 2) {
                0.0 => format!(
                    "ellipse {} {size}",
                    attributes([("cx", centre.x), ("cy", centre.y)])
                ),
                degrees => format!(
                    r#"ellipse {size} transform="translate({}) rotate({degrees})""#,
                    pair(centre)
                ),
            }
        }
        Primitive::Box { rect, radius } => {
            let all = [
                ("x", rect.x0),
                ("y", rect.y0),
                ("width", rect.width()),
                ("height", rect.height()),
                ("rx", radius),
            ];
            format!(
                "rect {}",
                attributes(all.into_iter().filter(|(_, value)| *value != 0.0))
            )
        }
        Primitive::Stroke { ref spine, width } => {
            let style = r#"fill="none" stroke-linecap="round" stroke-linejoin="round""#;
            return (
                format!(
                    r#"path d="{}" {style} stroke-width="{}""#,
                    path(spine, false),
                    number(width)
                ),
                "stroke",
            );
        }
    };
    (element, "fill")
}

/// A primitive as lines and arcs, so that it can have a hole or be one.
fn subpath(Whole { primitive, is_hole }: &Whole) -> String {
    let arc = |radii: Vec2, angle: f64, end: Point| {
        format!(
            "A{} {} 0 {} {}",
            pair(radii.to_point()),
            number(angle.to_degrees()),
            u8::from(!is_hole),
            pair(end)
        )
    };
    let ellipse = |centre: Point, radii: Vec2, angle: f64| {
        // Radii a little short of the half chord are stretched to it. Longer ones would shift the centre.
        let is_exact = angle == 0.0
            && [centre.x, radii.x]
                .iter()
                .all(|&length| (rounded(length, 2) - length).abs() < 1e-9);
        let short = if is_exact {
            radii
        } else {
            radii * (1.0 - 0.02 / radii.x).max(0.5)
        };
        let axis = Vec2::from_angle(angle) * radii.x;
        format!(
            "M{}{}{}Z",
            pair(centre + axis),
            arc(short, angle, centre - axis),
            arc(short, angle, centre + axis)
        )
    };
    match *primitive {
        Primitive::Circle { centre, radius } => ellipse(centre, Vec2::splat(radius), 0.0),
        Primitive::Ellipse {
            centre,
            radii,
            angle,
        } => ellipse(centre, radii, angle),
        Primitive::Box { rect, radius } => {
            let (left, right, inward) = if *is_hole {
                (rect.x1, rect.x0, -radius)
            } else {
                (rect.x0, rect.x1, radius)
            };
            let (top, bottom) = (rect.y0, rect.y1);
            let corner = |x: f64, y: f64| {
                if radius > 0.0 {
                    arc(Vec2::splat(radius), 0.0, Point::new(x, y))
                } else {
                    String::new()
                }
            };
            let sides = [
                ("H", right - inward, corner(right, top + radius)),
                ("V", bottom - radius, corner(right - inward, bottom)),
                ("H", left + inward, corner(left, bottom - radius)),
                ("V", top + radius, corner(left + inward, top)),
            ];
            let sides = sides.map(|(verb, to, corner)| format!("{verb}{}{corner}", number(to)));
            format!(
                "M{}{}Z",
                pair(Point::new(left + inward, top)),
                sides.concat()
            )
        }
        Primitive::Stroke { ref spine, .. } => path(spine, false),
    }
}

fn path(segments: &[Segment], is_closed: bool) -> String {
    let mut data = format!("M{}", pair(segments[0].start()));
    let closes_itself = is_closed && segments[segments.len() - 1].degree() == 1;
    for segment in &segments[..segments.len() - usize::from(closes_itself)] {
        let (start, end) = (segment.start(), segment.end());
        let points: Vec<String> = segment.points()[1..]
            .iter()
            .map(|&point| pair(point))
            .collect();
        data += &match segment.degree() {
            1 if number(start.y) == number(end.y) => format!("H{}", number(end.x)),
            1 if number(start.x) == number(end.x) => format!("V{}", number(end.y)),
            degree => format!("{}{}", ["L", "Q", "C"][degree - 1], points.join(" ")),
        };
    }
    data
}

fn attributes(all: impl IntoIterator<Item = (&'static str, f64)>) -> String {
    let all: Vec<String> = all
        .into_iter()
        .map(|(name, value)| format!(r#"{name}="{}""#, number(value)))
        .collect();
    all.join(" ")
}

fn hex(colour: Rgba) -> String {
    let byte = |part: f32| (part * 255.0).round() as u8;
    format!(
        "#{:02x}{:02x}{:02x}",
        byte(colour.x),
        byte(colour.y),
        byte(colour.z)
    )
}

fn pair(point: Point) -> String {
    format!("{} {}", number(point.x), number(point.y))
}

fn number(value: f64) -> String {
    digits(value, 2)
}

fn digits(value: f64, decimals: i32) -> String {
    rounded(value, decimals).to_string()
}

/// Adding zero takes the sign off a negative zero.
pub fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (value * scale).round() / scale + 0.0
}
