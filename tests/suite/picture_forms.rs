//! Every form of picture file, loaded against its plain twin.

use std::io::Cursor;

use image::codecs::{jpeg::JpegEncoder, png::PngEncoder, tiff::TiffEncoder, webp::WebPEncoder};
use image::{
    ColorType, DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, Rgba32FImage,
};
use moxcms::{ColorProfile, DataColorSpace, LutDataType, LutStore, LutType, LutWarehouse};
use shaderfit::picture::{Cause, GeometryError, Picture};
use tiff::encoder::colortype::CMYK8;

use crate::pictures::{difference, grey, size};

const WIDTH: u32 = 16;
const HEIGHT: u32 = 12;

/// Smooth enough for JPEG, few enough colours for a palette, and like no turn or flip of itself.
fn colours() -> DynamicImage {
    let paint = |x, y| Rgb([60 + 8 * x, 200 - 9 * y, 90 + 2 * (x + y)].map(|value| value as u8));
    RgbImage::from_fn(WIDTH, HEIGHT, paint).into()
}

fn twin(image: &DynamicImage) -> Picture {
    let image = image.to_rgba8();
    Picture::from_fn(size(image.width(), image.height()), |x, y| {
        image[(x, y)].0.map(|value| f32::from(value) / 255.0)
    })
}

#[track_caller]
fn check(form: &str, bytes: &[u8], twin: &Picture, levels: f32) {
    let picture = Picture::decode(bytes).unwrap_or_else(|error| panic!("{form}: {error}"));
    let off = difference(&picture, twin) * 255.0;
    assert!(off <= levels, "{form} is {off} levels off");
}

fn file(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

enum Tag {
    Profile(Vec<u8>),
    Orientation(u8),
}

fn tagged(image: &DynamicImage, format: ImageFormat, tag: Tag) -> Vec<u8> {
    fn write(mut encoder: impl ImageEncoder, image: &DynamicImage, tag: Tag) {
        match tag {
            Tag::Profile(profile) => encoder.set_icc_profile(profile).unwrap(),
            Tag::Orientation(value) => {
                let header = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0";
                let exif = [header, &[value, 0, 0, 0, 0, 0, 0, 0][..]].concat();
                encoder.set_exif_metadata(exif).unwrap();
            }
        }
        image.write_with_encoder(encoder).unwrap();
    }
    let mut bytes = Cursor::new(Vec::new());
    match format {
        ImageFormat::Png => write(PngEncoder::new(&mut bytes), image, tag),
        ImageFormat::Tiff => write(TiffEncoder::new(&mut bytes), image, tag),
        ImageFormat::WebP => write(WebPEncoder::new_lossless(&mut bytes), image, tag),
        _ => write(JpegEncoder::new_with_quality(&mut bytes, 100), image, tag),
    }
    bytes.into_inner()
}

fn linear(display: f32) -> f32 {
    ((display + 0.055) / 1.055).powf(2.4)
}

fn display(linear: f32) -> f32 {
    1.055 * linear.powf(1.0 / 2.4) - 0.055
}

/// The test colours with `change` applied to their linear light.
fn light(change: impl Fn([f32; 3]) -> [f32; 3]) -> DynamicImage {
    let mut image = colours().to_rgb32f();
    for pixel in image.pixels_mut() {
        pixel.0 = change(pixel.0.map(linear));
    }
    image.into()
}

#[test]
fn lossless_forms_load_exactly() {
    use ImageFormat::{Bmp, Gif, Png, Tiff, WebP};
    let mut translucent = colours().to_rgba8();
    for (x, _, pixel) in translucent.enumerate_pixels_mut() {
        pixel[3] = 255 - 15 * x as u8;
    }
    let translucent = DynamicImage::from(translucent);
    let (grey, grey_alpha) = (colours().grayscale(), translucent.grayscale());
    let forms: [(DynamicImage, &[ImageFormat]); 8] = [
        (colours(), &[Png, WebP, Bmp, Tiff, Gif]),
        (colours().to_rgb16().into(), &[Png, Tiff]),
        (translucent.to_rgba16().into(), &[Png, Tiff]),
        (translucent, &[Png, WebP, Bmp, Tiff]),
        (grey.to_luma16().into(), &[Png, Tiff]),
        (grey, &[Png, Bmp, Tiff]),
        (grey_alpha.to_luma_alpha16().into(), &[Png]),
        (grey_alpha, &[Png]),
    ];
    for (image, formats) in forms {
        for &format in formats {
            let form = format!("{:?} {format:?}", image.color());
            check(&form, &file(&image, format), &twin(&image), 0.0);
        }
    }
}

#[test]
fn a_palette_png_keeps_its_colours_and_transparency() {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 2, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::Four);
    encoder.set_palette(&[255, 0, 0, 0, 51, 255][..]);
    encoder.set_trns(&[0][..]);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[0x10])
        .unwrap();
    let pixels = vec![[0.0, 0.2, 1.0, 1.0], [1.0, 0.0, 0.0, 0.0]];
    check("palette", &bytes, &Picture::new(size(2, 1), pixels), 0.0);
}

fn jpeg(samples: &[u8], color: jpeg_encoder::ColorType, profile: Option<&[u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, 100);
    encoder.set_progressive(color == jpeg_encoder::ColorType::Rgb);
    if let Some(profile) = profile {
        encoder.add_icc_profile(profile).unwrap();
    }
    encoder
        .encode(samples, WIDTH as u16, HEIGHT as u16, color)
        .unwrap();
    bytes
}

#[test]
fn grey_and_progressive_jpegs_load() {
    use jpeg_encoder::ColorType::{Luma, Rgb};
    for (image, color) in [(colours(), Rgb), (colours().grayscale(), Luma)] {
        check(
            "JPEG",
            &jpeg(image.as_bytes(), color, None),
            &twin(&image),
            3.0,
        );
    }
}

#[test]
fn linear_forms_are_encoded_for_display() {
    use ImageFormat::{Hdr, OpenExr, Tiff};
    for (format, levels) in [(OpenExr, 0.001), (Tiff, 0.001), (Hdr, 3.0)] {
        let bytes = file(&light(|light| light), format);
        check(&format!("{format:?}"), &bytes, &twin(&colours()), levels);
    }
}

#[test]
fn an_exr_is_unpremultiplied_and_brought_into_range() {
    let stored = [
        [0.5 * linear(0.6), 9.0, -1.0, 0.5],
        [f32::NAN, f32::INFINITY, 0.0, 1.0],
    ];
    let image = Rgba32FImage::from_fn(2, 1, |x, _| Rgba(stored[x as usize]));
    let shown = Picture::new(size(2, 1), vec![[0.6, 1.0, 0.0, 0.5], [0.0, 1.0, 0.0, 1.0]]);
    check(
        "EXR",
        &file(&image.into(), ImageFormat::OpenExr),
        &shown,
        0.001,
    );
}

#[test]
fn exif_orientation_is_applied() {
    use ImageFormat::{Jpeg, Png, WebP};
    let upright = colours();
    let stored = [
        upright.clone(),
        upright.fliph(),
        upright.rotate180(),
        upright.flipv(),
        upright.rotate90().fliph(),
        upright.rotate270(),
        upright.rotate270().fliph(),
        upright.rotate90(),
    ];
    for (value, image) in (1..).zip(stored) {
        for format in [Jpeg, Png, WebP] {
            let bytes = tagged(&image, format, Tag::Orientation(value));
            check(
                &format!("{format:?} turned {value}"),
                &bytes,
                &twin(&upright),
                3.0,
            );
        }
    }
}

#[test]
fn a_display_p3_profile_is_converted_to_srgb() {
    use ImageFormat::{Jpeg, Png, Tiff, WebP};
    let in_p3 = light(|[r, g, b]| {
        let green = 0.0332 * r + 0.9668 * g;
        [
            0.8225 * r + 0.1775 * g,
            green,
            0.0171 * r + 0.0724 * g + 0.9105 * b,
        ]
        .map(display)
    });
    assert!(difference(&twin(&in_p3), &twin(&colours())) > 0.1);
    let [eight, sixteen]: [DynamicImage; 2] = [in_p3.to_rgb8().into(), in_p3.to_rgba16().into()];
    for (image, format, levels) in [
        (&sixteen, Png, 0.5),
        (&sixteen, Tiff, 0.5),
        (&eight, Tiff, 2.5),
        (&eight, WebP, 2.5),
        (&eight, Jpeg, 6.0),
    ] {
        let profile = ColorProfile::new_display_p3().encode().unwrap();
        let bytes = tagged(image, format, Tag::Profile(profile));
        check(&format!("P3 {format:?}"), &bytes, &twin(&colours()), levels);
    }
}

#[test]
fn a_grey_profile_is_converted_to_srgb() {
    let stored = colours().grayscale();
    let profile = ColorProfile::new_gray_with_gamma(1.0).encode().unwrap();
    let bytes = tagged(&stored, ImageFormat::Png, Tag::Profile(profile));
    let stored = twin(&stored);
    let shown = Picture::from_fn(stored.size(), |x, y| grey(display(stored.pixel(x, y)[0])));
    check("linear grey", &bytes, &shown, 0.5);
}

#[test]
fn a_profile_that_cannot_apply_is_ignored() {
    let for_grey = ColorProfile::new_gray_with_gamma(1.0).encode().unwrap();
    for profile in [b"damaged".to_vec(), for_grey, grey_press()] {
        let bytes = tagged(&colours(), ImageFormat::Png, Tag::Profile(profile));
        check("odd profile", &bytes, &twin(&colours()), 0.0);
    }
}

/// The test colours as cyan, magenta and yellow, with some black.
fn inks(x: u32, y: u32) -> [u8; 4] {
    let [red, green, blue] = colours().to_rgb8()[(x, y)].0;
    [255 - red, 255 - green, 255 - blue, 4 * y as u8]
}

fn check_cmyk(profile: Option<&[u8]>, print: impl Fn([f32; 4]) -> [f32; 4] + Sync) {
    use jpeg_encoder::ColorType::{Cmyk, CmykAsYcck};
    let places = (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| (x, y)));
    let samples: Vec<u8> = places.flat_map(|(x, y)| inks(x, y)).collect();
    let printed = Picture::from_fn(size(WIDTH, HEIGHT), |x, y| {
        print(inks(x, y).map(|ink| f32::from(ink) / 255.0))
    });
    check("CMYK JPEG", &jpeg(&samples, Cmyk, profile), &printed, 3.0);
    check(
        "YCCK JPEG",
        &jpeg(&samples, CmykAsYcck, profile),
        &printed,
        4.0,
    );

    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut bytes).unwrap();
    let mut image = encoder.new_image::<CMYK8>(WIDTH, HEIGHT).unwrap();
    if let Some(profile) = profile {
        image
            .encoder()
            .write_tag(tiff::tags::Tag::IccProfile, profile)
            .unwrap();
    }
    image.write_data(&samples).unwrap();
    check("CMYK TIFF", bytes.get_ref(), &printed, 1.5);
}

#[test]
fn cmyk_without_a_profile_is_mixed_plainly() {
    check_cmyk(None, |[cyan, magenta, yellow, black]| {
        let left = |ink: f32| (1.0 - ink) * (1.0 - black);
        [left(cyan), left(magenta), left(yellow), 1.0]
    });
}

/// The lightness, in 0..1, that an imaginary press prints with four grey inks.
fn grey_press_lightness([cyan, magenta, yellow, black]: [f32; 4]) -> f32 {
    1.0 - 0.25 * cyan - 0.1 * magenta - 0.05 * yellow - 0.4 * black
}

fn grey_press() -> Vec<u8> {
    let corners = (0..16).map(|corner| [3, 2, 1, 0].map(|bit| (corner >> bit & 1) as f32));
    let lab = |inks| {
        [
            (grey_press_lightness(inks) * 65280.0) as u16,
            0x8000,
            0x8000,
        ]
    };
    let straight = |channels| LutStore::Store16([0, u16::MAX].repeat(channels));
    let mut profile = ColorProfile::default();
    profile.profile_class = moxcms::ProfileClass::OutputDevice;
    profile.color_space = DataColorSpace::Cmyk;
    profile.pcs = DataColorSpace::Lab;
    profile.lut_a_to_b_perceptual = Some(LutWarehouse::Lut(LutDataType {
        num_input_channels: 4,
        num_output_channels: 3,
        num_clut_grid_points: 2,
        matrix: moxcms::Matrix3d::IDENTITY,
        num_input_table_entries: 2,
        num_output_table_entries: 2,
        input_table: straight(4),
        clut_table: LutStore::Store16(corners.flat_map(lab).collect()),
        output_table: straight(3),
        lut_type: LutType::Lut16,
    }));
    profile.encode().unwrap()
}

#[test]
fn cmyk_with_a_profile_is_printed_by_it() {
    check_cmyk(Some(&grey_press()), |inks| {
        let luminance = ((grey_press_lightness(inks) + 0.16) / 1.16).powi(3);
        grey(display(luminance))
    });
}

#[test]
fn the_format_is_known_by_content() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["really a png.jpg", "nameless"] {
        let path = folder.path().join(name);
        std::fs::write(&path, file(&colours(), ImageFormat::Png)).unwrap();
        assert_eq!(Picture::open(path).unwrap(), twin(&colours()));
    }
}

#[test]
fn unreadable_files_are_named_with_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("target.png");
    assert!(matches!(
        Picture::open(&path).unwrap_err().cause,
        Cause::Read(_)
    ));
    std::fs::write(&path, "void mainImage() {}").unwrap();
    let message = Picture::open(&path).unwrap_err().to_string();
    assert!(message.contains("target.png: not a PNG, JPEG"), "{message}");
    let png = file(&colours(), ImageFormat::Png);
    let cut_short = Picture::decode(&png[..png.len() / 2]).unwrap_err();
    assert!(matches!(cut_short.cause, Cause::Codec(_)));
}

#[test]
fn too_many_pixels_are_refused_from_the_header() {
    let mut bmp = file(&DynamicImage::new(1, 1, ColorType::Rgb8), ImageFormat::Bmp);
    bmp[18..26].copy_from_slice(&30_000_u32.to_le_bytes().repeat(2));
    let cause = Picture::decode(&bmp).unwrap_err().cause;
    assert!(
        matches!(cause, Cause::Size(GeometryError::TooLarge(_))),
        "{cause}"
    );
}

#[test]
fn a_jpeg_that_is_cut_short_is_refused_but_a_trailer_does_no_harm() {
    let jpeg = file(&colours().to_rgb8().into(), ImageFormat::Jpeg);
    let whole = Picture::decode(&jpeg).unwrap();
    let cause = Picture::decode(&jpeg[..jpeg.len() - 40]).unwrap_err().cause;
    assert!(matches!(cause, Cause::CutShort), "{cause}");
    assert_eq!(
        Picture::decode(&[&jpeg[..], b"a video"].concat()).unwrap(),
        whole
    );
}

#[test]
fn a_frame_far_larger_than_its_gif_is_refused() {
    let mut gif = file(&DynamicImage::new(1, 1, ColorType::Rgba8), ImageFormat::Gif);
    let frame = gif
        .windows(5)
        .position(|bytes| bytes == b",\0\0\0\0")
        .unwrap();
    gif[frame + 5..][..4].copy_from_slice(&20_000_u16.to_le_bytes().repeat(2));
    let cause = Picture::decode(&gif).unwrap_err().cause;
    assert!(
        matches!(cause, Cause::Codec(image::ImageError::Limits(_))),
        "{cause}"
    );
}

#[test]
fn a_mangled_picture_is_refused_or_else_has_values_in_range() {
    use ImageFormat::{Bmp, Gif, Hdr, Jpeg, OpenExr, Png, Tiff, WebP};
    for format in [Png, Jpeg, WebP, Bmp, Tiff, Gif, OpenExr, Hdr] {
        let sound = match format {
            OpenExr | Hdr => file(&colours().to_rgb32f().into(), format),
            _ => file(&colours().to_rgb8().into(), format),
        };
        for seed in 0..60 {
            let (mut bytes, mut random) = (sound.clone(), fastrand::Rng::with_seed(seed));
            for _ in 0..random.u8(1..4) {
                let reach = if random.bool() { 200 } else { usize::MAX };
                bytes[random.usize(..sound.len().min(reach))] = random.u8(..);
            }
            if let Ok(picture) = Picture::decode(&bytes) {
                let mut values = picture.pixels().as_flattened().iter();
                assert!(
                    values.all(|value| (0.0..=1.0).contains(value)),
                    "{format:?} {seed}"
                );
            }
        }
    }
}
