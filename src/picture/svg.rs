//! Draws an SVG file with resvg.
//!
//! The picture depends on the file's own bytes alone, so it is the same on every machine and inside
//! a project. An SVG that needs a font or another file is refused, since resvg would leave that part out.

use std::borrow::Cow;
use std::io::{BufRead, Read};
use std::sync::{Arc, OnceLock};

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::roxmltree::{Document, Node, ParsingOptions};
use resvg::usvg::{self, Group, ImageHrefResolver, ImageKind, Options, Paint, Resolvers, Tree};

use super::{Cause, Picture, Size};

const MOST_BYTES: u64 = 64 << 20;
/// An icon's own size has too few pixels to place its edges, and a poster's has more than a fit needs.
const LONGEST_SIDE: std::ops::RangeInclusive<f32> = 256.0..=2048.0;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Whether a file that starts with these bytes may be XML. No shader and no other picture starts so.
pub fn is_markup(start: &[u8]) -> bool {
    let start = decoded(start);
    start.trim_start().starts_with('<')
}

pub fn read(file: impl BufRead) -> Result<Picture, Cause> {
    let mut bytes = vec![];
    file.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(refusal(format!("it has over {} MiB", MOST_BYTES >> 20)));
    }
    draw(&parse(&bytes, false)?)
}

fn refusal(cause: impl ToString) -> Cause {
    Cause::Svg(cause.to_string())
}

/// UTF-16 by its byte order mark, and otherwise UTF-8. Another code page can differ only in names and comments.
fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units).into()
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)),
    }
}

fn parse(bytes: &[u8], is_embedded: bool) -> Result<Tree, Cause> {
    let text = decoded(bytes);
    if !text.contains("svg") {
        return Err(Cause::UnknownContent);
    }
    let parsing = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    let document = Document::parse_with_options(text.trim_start(), parsing).map_err(refusal)?;
    if document.root_element().tag_name().name() != "svg" {
        return Err(Cause::UnknownContent);
    }
    document.descendants().try_for_each(check_self_contained)?;

    let failure = OnceLock::new();
    let image_href = ImageHrefResolver {
        resolve_data: Box::new(|_, bytes, _, _| {
            let image = embedded(&bytes, is_embedded);
            image.map_err(|cause| failure.set(cause)).ok()
        }),
        // The default would open any path that the file names.
        resolve_string: Box::new(|_, _, _| None),
    };
    let tree = Tree::from_xmltree(&document, &Options::default(), &Resolvers { image_href });
    match failure.into_inner() {
        Some(cause) => Err(refusal(format!("a picture inside it: {cause}"))),
        None => tree.map_err(refusal),
    }
}

fn check_self_contained(node: Node) -> Result<(), Cause> {
    let link = node.attributes().find(|found| found.name() == "href");
    let link = link.map_or("", |link| link.value().trim());
    let is_outside = !(link.is_empty() || link.starts_with('#') || link.starts_with("data:"));
    let has_letters =
        |part: Node| part.is_text() && part.text().is_some_and(|text| !text.trim().is_empty());
    match node.tag_name().name() {
        "image" | "feImage" | "use" if is_outside => Err(refusal(format!(
            "it links to {link:.80}, and no other file or address is read: embed it, or export a PNG"
        ))),
        "text" | "flowRoot" if node.descendants().any(has_letters) => Err(refusal(
            "it has text, whose look depends on fonts: convert the text to outlines, or export a PNG",
        )),
        _ => Ok(()),
    }
}

/// A picture in a `data:` address. One made of pixels is read as any file is, with the same limits.
fn embedded(bytes: &[u8], is_in_embedded: bool) -> Result<ImageKind, Cause> {
    if !is_markup(&bytes[..bytes.len().min(1024)]) {
        let png = Picture::decode(bytes).and_then(|picture| picture.to_png());
        Ok(ImageKind::PNG(Arc::new(png.map_err(|error| error.cause)?)))
    } else if is_in_embedded {
        Err(refusal("SVGs may lie inside each other only one deep"))
    } else {
        parse(bytes, true).map(ImageKind::SVG)
    }
}

fn draw(tree: &Tree) -> Result<Picture, Cause> {
    let own = tree.size();
    let longest = own.width().max(own.height());
    // A whole factor keeps edges that lie between the file's pixels between the picture's.
    let enlarged = (LONGEST_SIDE.start() / longest).ceil();
    let scale = enlarged.min(LONGEST_SIDE.end() / longest);
    let side = |length: f32| ((length * scale).round() as u32).max(1);
    let size = Size::new(side(own.width()), side(own.height()))?;
    let mut pixmap = Pixmap::new(size.width, size.height).expect("a size has pixels");
    let stretch = Transform::from_scale(
        size.width as f32 / own.width(),
        size.height as f32 / own.height(),
    );
    check_patterns(tree.root(), stretch)?;
    resvg::render(tree, stretch, &mut pixmap.as_mut());
    let straight = pixmap.pixels().iter().map(|pixel| {
        let coverage = f32::from(pixel.alpha().max(1));
        let [red, green, blue] =
            [pixel.red(), pixel.green(), pixel.blue()].map(|value| f32::from(value) / coverage);
        [red, green, blue, f32::from(pixel.alpha()) / 255.0].map(super::shown)
    });
    Ok(Picture::new(size, straight.collect()))
}

/// resvg draws a pattern's whole tile, however little of it shows, and aborts if that cannot be allocated.
fn check_patterns(group: &Group, to_pixels: Transform) -> Result<(), Cause> {
    for node in group.children() {
        let own = to_pixels.pre_concat(node.abs_transform());
        let usvg::Node::Path(path) = node else {
            // These are the contents of masks, filters and embedded SVGs.
            let mut outcome = Ok(());
            node.subroots(|root| {
                if outcome.is_ok() {
                    outcome = check_patterns(root, own);
                }
            });
            outcome?;
            if let usvg::Node::Group(inner) = node {
                check_patterns(inner, to_pixels)?;
            }
            continue;
        };
        let fill = path.fill().map(usvg::Fill::paint);
        for paint in fill
            .into_iter()
            .chain(path.stroke().map(usvg::Stroke::paint))
        {
            if let Paint::Pattern(pattern) = paint {
                let (x, y) = own.pre_concat(pattern.transform()).get_scale();
                let (width, height) = (pattern.rect().width() * x, pattern.rect().height() * y);
                if width * height > Size::MAX_PIXELS as f32 {
                    return Err(refusal("a pattern's tile is larger than 8192x8192 pixels"));
                }
                check_patterns(pattern.root(), Transform::from_scale(x, y))?;
            }
        }
    }
    Ok(())
}
