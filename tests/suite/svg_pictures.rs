//! SVG files as pictures.

use base64::prelude::{BASE64_STANDARD, Engine};
use shaderfit::picture::{Cause, Picture};

use crate::pictures::size;

fn svg(attributes: &str, body: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{body}</svg>"#)
}

fn icon(body: &str) -> String {
    svg(r#"viewBox="0 0 4 2""#, body)
}

fn image(link: &str) -> String {
    icon(&format!(r#"<image width="2" height="2" href="{link}"/>"#))
}

fn embedding(file: &[u8]) -> String {
    image(&format!(
        "data:image/png;base64,{}",
        BASE64_STANDARD.encode(file)
    ))
}

fn drawn(text: &str) -> Picture {
    Picture::decode(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(text: &str) -> String {
    Picture::decode(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn an_svg_has_straight_colours_on_a_transparent_ground() {
    let picture = drawn(&icon(
        r##"<rect width="2" height="1" fill="#f03" opacity="0.6"/>"##,
    ));
    let [red, green, blue, alpha] = picture.pixel(127, 63);
    assert_eq!([red, green, alpha], [1.0, 0.0, 0.6]);
    assert!((blue - 0.2).abs() < 0.005);
    assert_eq!(
        [picture.pixel(128, 63)[3], picture.pixel(127, 64)[3]],
        [0.0; 2]
    );
}

#[test]
fn an_svg_keeps_its_own_size_unless_that_is_tiny_or_huge() {
    for (attributes, expected) in [
        (r#"width="640" height="100""#, size(640, 100)),
        (r#"viewBox="0 0 24 12""#, size(264, 132)),
        (r#"viewBox="0 0 0.5 1""#, size(128, 256)),
        (r#"width="4in" height="2in""#, size(384, 192)),
        (r#"width="1e9" height="10""#, size(2048, 1)),
    ] {
        assert_eq!(drawn(&svg(attributes, "")).size(), expected, "{attributes}");
    }
}

#[test]
fn an_svg_as_editors_save_it_is_the_same_picture() {
    let plain = icon(r#"<circle r="2"/><text> </text><a href="https://example.com"/>"#);
    let prologue = "<?xml version='1.0'?>\r\n<!DOCTYPE svg [<!ENTITY a 'b'>]>\r\n";
    let utf16 = format!("\u{FEFF}{plain}");
    for file in [
        format!("\u{FEFF}\n{prologue}{plain}").into_bytes(),
        [b"<!-- caf\xE9 -->", plain.as_bytes()].concat(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(Picture::decode(&file).unwrap(), drawn(&plain));
    }
}

#[test]
fn an_svg_draws_the_pictures_inside_it_and_opens_no_others() {
    let green = Picture::new(size(1, 1), vec![[0.0, 1.0, 0.0, 1.0]]);
    let green_square = svg(
        r#"viewBox="0 0 1 1""#,
        r#"<rect width="1" height="1" fill="lime"/>"#,
    );
    for file in [green.to_png().unwrap(), green_square.into_bytes()] {
        assert_eq!(drawn(&embedding(&file)).pixel(64, 64), green.pixel(0, 0));
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("green.png");
    green.save(&path).unwrap();
    let linking = image(path.to_str().unwrap());
    for text in [
        &embedding(linking.as_bytes()),
        &linking,
        &icon(r#"<use href="other.svg#a"/>"#),
    ] {
        assert!(
            refusal(text).contains("no other file or address is read"),
            "{text}"
        );
    }
}

#[test]
fn an_svg_that_would_lose_a_part_is_refused_with_the_cause() {
    assert!(refusal(&icon("<text><tspan>Acme</tspan></text>")).contains("to outlines"));
    assert!(refusal(&embedding(b"not a picture")).contains("a picture inside it"));
    assert!(refusal(&icon("<g>")).contains("cannot draw this SVG"));
    let nested = icon(&("<g>".repeat(100_000) + &"</g>".repeat(100_000)));
    assert!(refusal(&nested).contains("cannot draw this SVG"));
    let page = Picture::decode(format!("<html>{}</html>", icon("")).as_bytes());
    assert!(matches!(page.unwrap_err().cause, Cause::UnknownContent));
}

#[test]
fn a_pattern_is_drawn_unless_its_tile_could_not_be_held() {
    let tiled = |side: u32| {
        icon(&format!(
            r##"<pattern id="p" patternUnits="userSpaceOnUse" width="{side}" height="{side}"><rect width="1" height="1"/></pattern>
            <mask id="m"><rect width="4" height="2" fill="#fff"/></mask>
            <g mask="url(#m)"><rect width="4" height="2" fill="url(#p)"/></g>"##
        ))
    };
    let alphas = [32, 96, 160].map(|x| drawn(&tiled(2)).pixel(x, 32)[3]);
    assert_eq!(alphas, [1.0, 0.0, 1.0]);
    assert!(refusal(&tiled(5000)).contains("a pattern's tile"));
}
