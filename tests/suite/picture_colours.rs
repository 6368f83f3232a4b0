//! What a file says about its colours: PNG's chunks, TIFF's alpha, and the forms that are refused by name.

use std::io::Cursor;

use png::chunk::ChunkType;
use shaderfit::picture::Picture;
use tiff::encoder::colortype::{ColorType, RGB8, RGB32Float, RGBA8, RGBA16, RGBA32Float};
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::Tag;

type Chunk = (&'static [u8; 4], Vec<u8>);

const STORED: [u8; 9] = [16, 16, 16, 200, 100, 50, 40, 160, 90];
const SRGB: Chunk = (b"sRGB", Vec::new());

fn png_with(chunks: &[Chunk]) -> Vec<u8> {
    let mut bytes = vec![];
    let mut encoder = png::Encoder::new(&mut bytes, 3, 1);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().unwrap();
    for (name, data) in chunks {
        let data = if data.is_empty() { &[0][..] } else { data };
        writer.write_chunk(ChunkType(**name), data).unwrap();
    }
    writer.write_image_data(&STORED).unwrap();
    drop(writer);
    bytes
}

fn gamma(value: u32) -> Chunk {
    (b"gAMA", value.to_be_bytes().into())
}

fn green_at(x: u32, y: u32) -> Chunk {
    let values = [31270, 32900, 64000, 33000, x, y, 15000, 6000];
    (b"cHRM", values.map(u32::to_be_bytes).concat())
}

fn code_points(primaries: u8, curve: u8, is_full_range: bool) -> Chunk {
    (b"cICP", vec![primaries, curve, 0, is_full_range.into()])
}

#[track_caller]
fn assert_shows(chunks: &[Chunk], expected: [u8; 9], levels: f32) {
    let picture = Picture::decode(&png_with(chunks)).unwrap();
    let shown = picture.pixels().iter().flat_map(|pixel| &pixel[..3]);
    for (shown, expected) in shown.zip(expected) {
        let off = (shown - f32::from(expected) / 255.0).abs() * 255.0;
        assert!(off <= levels, "{chunks:?}: {expected} is {off} levels off");
    }
}

/// The expected values were read back from a canvas in Chromium 156.
#[test]
fn png_colour_chunks_act_as_in_chromium() {
    let linear = [71, 71, 71, 229, 168, 122, 110, 208, 160];
    let cases = [
        (vec![gamma(100_000)], linear),
        (
            vec![gamma(55_556)],
            [20, 20, 20, 210, 119, 65, 53, 176, 109],
        ),
        (vec![gamma(43_000)], [5, 5, 5, 199, 95, 41, 31, 157, 84]),
        (
            vec![gamma(45_455), green_at(21000, 71000)],
            [7, 7, 7, 227, 100, 42, 0, 161, 85],
        ),
        (
            vec![code_points(12, 13, true)],
            [16, 16, 16, 215, 93, 31, 0, 163, 82],
        ),
        (
            vec![code_points(1, 1, true)],
            [4, 4, 4, 197, 91, 39, 28, 155, 81],
        ),
        (
            vec![code_points(9, 14, true)],
            [4, 4, 4, 239, 63, 5, 0, 163, 69],
        ),
        (vec![code_points(1, 8, true), SRGB], linear),
        (vec![code_points(2, 2, true), gamma(100_000)], linear),
    ];
    for (chunks, expected) in cases {
        assert_shows(&chunks, expected, 1.0);
    }
}

#[test]
fn png_chunks_that_mean_srgb_change_nothing() {
    for chunks in [
        vec![gamma(45_455)],
        vec![gamma(47_500)],
        vec![gamma(0)],
        vec![gamma(45_455), green_at(30000, 60000)],
        vec![gamma(45_455), (b"cHRM", vec![0; 32])],
        vec![green_at(21000, 71000)],
        vec![gamma(100_000), SRGB],
        vec![code_points(1, 13, true), gamma(100_000)],
        vec![code_points(1, 8, false)],
    ] {
        assert_shows(&chunks, STORED, 0.0);
    }
}

fn tiff_with<C: ColorType>(pixel: &[C::Inner], tag: Tag, value: u16) -> Vec<u8>
where
    [C::Inner]: TiffValue,
{
    let mut bytes = Cursor::new(vec![]);
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = encoder.new_image::<C>(1, 1).unwrap();
    image.encoder().write_tag(tag, value).unwrap();
    image.write_data(pixel).unwrap();
    bytes.into_inner()
}

#[test]
fn a_premultiplied_tiff_gives_its_true_colours() {
    let (associated, straight) = (1, 2);
    let pixel = |file: Vec<u8>| Picture::decode(&file).unwrap().pixel(0, 0);
    let extra = Tag::ExtraSamples;
    let floats = tiff_with::<RGB32Float>(&[0.25, 0.5, 1.0], Tag::Orientation, 1);
    let [red, green, blue, _] = pixel(floats);
    let cases = [
        (
            tiff_with::<RGBA8>(&[51, 17, 0, 51], extra, associated),
            [1.0, 1.0 / 3.0, 0.0, 0.2],
        ),
        (
            tiff_with::<RGBA8>(&[51, 17, 0, 51], extra, straight),
            [0.2, 1.0 / 15.0, 0.0, 0.2],
        ),
        (
            tiff_with::<RGBA16>(&[0, 0, 0, 0], extra, associated),
            [0.0; 4],
        ),
        (
            tiff_with::<RGBA16>(&[13107, 0, 65535, 26214], extra, associated),
            [0.5, 0.0, 1.0, 0.4],
        ),
        (
            tiff_with::<RGBA32Float>(&[0.125, 0.25, 0.5, 0.5], extra, associated),
            [red, green, blue, 0.5],
        ),
    ];
    for (file, expected) in cases {
        let got = pixel(file);
        let is_near = got.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
        assert!(is_near, "{got:?} is not {expected:?}");
    }
}

#[test]
fn a_form_that_is_not_read_is_named() {
    let media = |brands: &str| [b"\0\0\0\x18ftyp", brands.as_bytes(), &[0; 40]].concat();
    let photometric = |value| tiff_with::<RGB8>(&[1, 2, 3], Tag::PhotometricInterpretation, value);
    for (file, name) in [
        (media("heix\0\0\0\0mif1heix"), "HEIC"),
        (media("mif1\0\0\0\0mif1avif"), "AVIF"),
        (media("avis\0\0\0\0msf1miaf"), "AVIF"),
        (b"\xFF\x0A\0\0".to_vec(), "JPEG XL"),
        (b"%PDF-1.7\n".to_vec(), "PDF"),
        (photometric(6), "YCbCr TIFF"),
        (photometric(8), "Lab TIFF"),
        (png_with(&[code_points(9, 16, true)]), "HDR PNG"),
    ] {
        let message = Picture::decode(&file).unwrap_err().to_string();
        assert!(message.contains(name), "{name}: {message}");
    }
}
