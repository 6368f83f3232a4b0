//! The shapes of a painting, as a shader's text and as the values of its wires.

use std::fmt::Write;

use nalgebra::Vector2;

use super::brush::Brush;
use super::shape::{self, Numbers};
use crate::{Error, Shader};

/// In a brush's text, the line that opens a table ends so.
const OPENING: &str = "[COUNT](";

#[derive(Clone)]
pub struct Drawing {
    pub brush: &'static Brush,
    pub size: Vector2<f32>,
    /// How far a shape reaches, where it has no size of its own.
    pub reach: f32,
    /// None if nothing lies behind the shapes.
    pub background: Option<[f32; 3]>,
    /// From the bottom layer up.
    pub shapes: Vec<Numbers>,
}

impl Drawing {
    /// The shader with tables of `count` rows, or one. Rows beyond the shapes draw nothing.
    pub fn shader(&self, count: usize) -> Result<Shader, Error> {
        Shader::from_text(
            &format!("{}.glsl", self.brush.name),
            self.text(count.max(1)),
        )
    }

    fn text(&self, count: usize) -> String {
        let [red, green, blue] = self.background.unwrap_or_default();
        let constants = [
            ("COUNT", count.to_string()),
            (
                "SIZE",
                format!("vec2({:?}, {:?})", self.size.x, self.size.y),
            ),
            ("REACH", format!("{:.2}", self.reach)),
            (
                "BACKGROUND",
                format!("vec3({red:.3}, {green:.3}, {blue:.3})"),
            ),
        ];
        let mut tables = tables(self.brush).into_iter();
        let template = self.background.map_or_else(
            || transparent(self.brush.text),
            |_| self.brush.text.to_owned(),
        );
        let (mut text, mut lines) = (String::new(), template.lines());
        while let Some(line) = lines.next() {
            let changed = constants.iter().find_map(|(name, value)| {
                let (kind, rest) = line.split_once(&format!(" {name} = "))?;
                Some(format!(
                    "{kind} {name} = {value};{}",
                    rest.split_once(';')?.1
                ))
            });
            text.extend([changed.as_deref().unwrap_or(line), "\n"]);
            if line.ends_with(OPENING) {
                let table = tables.next().expect("each opening has a table");
                self.write_rows(&mut text, &table, count);
                text.extend(lines.find(|line| *line == ");").into_iter().chain(["\n"]));
            }
        }
        text
    }

    fn write_rows(&self, text: &mut String, table: &Table, count: usize) {
        let decimals: Vec<usize> = (self.brush.fields())
            .flat_map(|(field, _)| std::iter::repeat_n(field.decimals(), field.len()))
            .collect();
        for (row, numbers) in self.rows().take(count).enumerate() {
            let numbers: Vec<String> = (table.places.clone())
                .map(|place| format!("{:.*}", decimals[place], numbers[place]))
                .collect();
            let element = match &numbers[..] {
                [number] => number.clone(),
                _ => format!("vec{}({})", numbers.len(), numbers.join(", ")),
            };
            let comma = if row + 1 < count { "," } else { "" };
            writeln!(text, "    {element}{comma} //{}", table.mark).expect("a string can grow");
        }
    }

    /// The shapes, and then parked ones without end.
    fn rows(&self) -> impl Iterator<Item = Numbers> {
        (self.shapes.iter().copied()).chain(std::iter::repeat(shape::parked(self.brush)))
    }
}

/// The text of a brush that has opacity, with no background and with premultiplied alpha.
pub fn transparent(text: &str) -> String {
    let line = |line: &str| match line.trim_start() {
        code if code.starts_with("const vec3 BACKGROUND") => "// @alpha premultiplied\n".to_owned(),
        code if code.starts_with("fragColor") => {
            "    fragColor = inFrame ? color : vec4(0.0);\n".to_owned()
        }
        _ => {
            (line.replace("vec3 color = BACKGROUND", "vec4 color = vec4(0.0)"))
                .replace("PAINT[i].rgb", "vec4(PAINT[i].rgb, 1.0)")
                + "\n"
        }
    };
    text.lines().map(line).collect()
}

struct Table {
    /// Which of a shape's numbers a row holds.
    places: std::ops::Range<usize>,
    /// The comment on each row.
    mark: &'static str,
}

fn tables(brush: &'static Brush) -> Vec<Table> {
    let mut next = 0;
    let table = |rows: &'static str| {
        let (row, mark) = rows.lines().nth(1)?.split_once("//")?;
        let first = next;
        next += row.matches(',').count();
        Some(Table {
            places: first..next,
            mark,
        })
    };
    let bodies = brush.text.split(OPENING).skip(1);
    bodies.filter_map(table).collect()
}

/// Where a drawing's numbers lie among the wires of its shader.
pub struct Wiring {
    start: Vec<f32>,
    background: Vec<usize>,
    count: usize,
    /// For each of a shape's numbers, the wire of the first shape and the wires to the next.
    columns: Vec<(usize, usize)>,
}

impl Wiring {
    pub fn new(shader: &Shader, brush: &'static Brush) -> Wiring {
        let marked: Vec<usize> = (0..)
            .zip(shader.unfixed())
            .filter_map(|(wire, free)| free.then_some(wire))
            .collect();
        let (background, rows) = marked.split_at(if shader.source().is_premultiplied() {
            0
        } else {
            3
        });
        let count = rows.len() / brush.fields().map(|(field, _)| field.len()).sum::<usize>();
        let columns = tables(brush).into_iter().flat_map(|Table { places, .. }| {
            let (first, width) = (rows[places.start * count], places.len());
            (first..first + width).map(move |wire| (wire, width))
        });
        Wiring {
            start: shader.values(),
            background: background.to_vec(),
            count,
            columns: columns.collect(),
        }
    }

    pub fn values(&self, drawing: &Drawing) -> Vec<f32> {
        let mut values = self.start.clone();
        for (&wire, &channel) in self
            .background
            .iter()
            .zip(drawing.background.iter().flatten())
        {
            values[wire] = channel;
        }
        for (row, numbers) in drawing.rows().take(self.count).enumerate() {
            for (&(first, stride), number) in self.columns.iter().zip(numbers) {
                values[first + row * stride] = number;
            }
        }
        values
    }

    /// Picks the background's entries from a list by wire.
    pub fn of_background(&self, by_wire: &[f64]) -> impl Iterator<Item = f32> {
        self.background.iter().map(|&wire| by_wire[wire] as f32)
    }

    /// Picks one shape's entries from a list by wire.
    pub fn of_shape(&self, by_wire: &[f64], row: usize) -> Numbers {
        let mut numbers = Numbers::default();
        for (&(first, stride), number) in self.columns.iter().zip(&mut numbers) {
            *number = by_wire[first + row * stride] as f32;
        }
        numbers
    }
}

#[cfg(test)]
mod tests {
    use super::super::brush::Field;
    use super::super::{CELLS, ELLIPSES, GRADIENT, SPLATS, STROKES, TRIANGLES};
    use super::*;
    use crate::export::too_large_to_paste;

    const BRUSHES: [&Brush; 6] = [&SPLATS, &ELLIPSES, &TRIANGLES, &STROKES, &CELLS, &GRADIENT];

    /// The usual count of shapes, all different, with as many digits as they ever have.
    fn crowded(brush: &'static Brush) -> Drawing {
        let shape = |row: usize| {
            let mut numbers = Numbers::default();
            for (field, first) in brush.fields() {
                for (place, number) in numbers.iter_mut().enumerate().skip(first).take(field.len())
                {
                    *number = match field {
                        Field::Colour | Field::Opacity => (place % 8) as f32 / 8.0,
                        Field::Tint => -0.125 * place as f32,
                        _ => -100.25 - (row + place) as f32,
                    };
                }
            }
            numbers
        };
        Drawing {
            brush,
            size: Vector2::new(424.5, 283.0),
            reach: 50.0,
            background: Some([0.125, 0.25, 0.5]),
            shapes: (0..brush.usual_count).map(shape).collect(),
        }
    }

    #[test]
    fn the_usual_count_can_be_pasted() {
        for brush in BRUSHES {
            let text = crowded(brush).text(brush.usual_count);
            assert_eq!(too_large_to_paste(text.as_bytes()), None, "{}", brush.name);
        }
    }

    #[test]
    fn the_wires_and_the_text_say_the_same() {
        for brush in BRUSHES {
            let mut drawing = crowded(brush);
            drawing.shapes.truncate(3);
            let empty = Drawing {
                shapes: vec![],
                background: Some([0.0; 3]),
                ..drawing.clone()
            };
            let wiring = Wiring::new(&empty.shader(3).unwrap(), brush);
            assert_eq!(
                wiring.values(&drawing),
                drawing.shader(3).unwrap().values(),
                "{}",
                brush.name
            );
        }
    }
}
