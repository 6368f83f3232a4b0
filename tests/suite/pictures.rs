//! Scaling, weighting, saving and recording pictures.

use std::io::Cursor;

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;
use shaderfit::picture::{Animation, Cause, Crop, Depth, GeometryError, Picture, Reel, Size};
use tempfile::tempdir;

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const CLEAR_GREEN: [f32; 4] = [0.0, 1.0, 0.0, 0.0];

pub fn size(width: u32, height: u32) -> Size {
    Size::new(width, height).unwrap()
}

pub fn grey(value: f32) -> [f32; 4] {
    [value, value, value, 1.0]
}

/// The largest difference in any value of any pixel.
pub fn difference(a: &Picture, b: &Picture) -> f32 {
    assert_eq!(a.size(), b.size());
    let pairs = std::iter::zip(a.pixels().as_flattened(), b.pixels().as_flattened());
    let differences = pairs.map(|(a, b)| (a - b).abs());
    differences.max_by(f32::total_cmp).unwrap()
}

fn strip(pixels: &[[f32; 4]]) -> Picture {
    Picture::new(size(pixels.len() as u32, 1), pixels.to_vec())
}

fn alphas(picture: &Picture) -> Vec<f32> {
    picture.pixels().iter().map(|pixel| pixel[3]).collect()
}

#[test]
fn sizes_and_crops_read_as_they_print() {
    assert_eq!("640x360".parse(), Ok(size(640, 360)));
    assert_eq!(size(640, 360).to_string(), "640x360");
    assert_eq!(
        "20x10+4+0".parse::<Crop>().unwrap().to_string(),
        "20x10+4+0"
    );
    for text in ["", "640", "640x", "-1x4", "1.5x2", "1x2x3"] {
        assert_eq!(text.parse::<Size>(), Err(GeometryError::SizeSpelling));
    }
    assert_eq!("20x10+4".parse::<Crop>(), Err(GeometryError::CropSpelling));
    assert!(matches!(
        "0x9".parse::<Size>(),
        Err(GeometryError::Empty(_))
    ));
    assert!(matches!(
        "8193x8192".parse::<Size>(),
        Err(GeometryError::TooLarge(_))
    ));
    assert!(matches!(
        "20000000x1".parse::<Size>(),
        Err(GeometryError::TooLong(_))
    ));
}

#[test]
fn a_size_shrinks_with_its_aspect_and_never_grows() {
    assert_eq!(size(4000, 3000).at_most(400), size(400, 300));
    assert_eq!(size(4000, 1).at_most(400), size(400, 1));
    assert_eq!(size(40, 30).at_most(400), size(40, 30));
}

#[test]
fn resizing_averages_by_area() {
    let thirds = strip(&[0.0, 0.75, 0.375].map(grey));
    assert_eq!(thirds.resized(size(2, 1)).pixels(), [0.25, 0.5].map(grey));
    let halves = strip(&[0.0, 1.0].map(grey));
    assert_eq!(
        halves.resized(size(3, 1)).pixels(),
        [0.0, 0.5, 1.0].map(grey)
    );
    let rows = Picture::from_fn(size(7, 4), |_, y| grey(y as f32));
    assert_eq!(rows.resized(size(1, 2)).pixels(), [0.5, 2.5].map(grey));
}

#[test]
fn resizing_hides_the_colour_of_transparent_pixels() {
    let picture = strip(&[RED, CLEAR_GREEN, CLEAR_GREEN, CLEAR_GREEN]);
    let expected = [[1.0, 0.0, 0.0, 0.5], [0.0; 4]];
    assert_eq!(picture.resized(size(2, 1)).pixels(), expected);
}

#[test]
fn a_background_fills_what_is_transparent() {
    let picture = strip(&[RED, CLEAR_GREEN, [1.0, 0.0, 0.0, 0.5]]);
    let expected = [RED, [0.0, 0.0, 1.0, 1.0], [0.5, 0.0, 0.5, 1.0]];
    assert_eq!(picture.over([0.0, 0.0, 1.0]).pixels(), expected);
}

#[test]
fn masks_and_crops_set_the_weight() {
    let picture = Picture::from_fn(size(4, 2), |_, _| [1.0, 0.0, 0.0, 0.5]);
    let masked = picture.masked(&strip(&[grey(1.0), grey(0.5)]));
    assert_eq!(alphas(&masked), [0.5, 0.5, 0.25, 0.25].repeat(2));
    let cropped = picture.within("9x1+2+1".parse().unwrap());
    assert_eq!(alphas(&cropped), [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.5]);
}

#[test]
fn every_format_reads_back_to_its_precision() {
    let folder = tempdir().unwrap();
    let ramp = |alpha| {
        Picture::from_fn(size(16, 8), |x, y| {
            [0.3 + x as f32 / 71.0, 0.4 + y as f32 / 53.0, 0.5, alpha]
        })
    };
    for (name, depth, alpha, levels) in [
        ("a.png", Depth::Eight, 0.7, 0.51),
        ("a.PNG", Depth::Sixteen, 0.7, 0.002),
        ("a.tiff", Depth::Sixteen, 0.7, 0.002),
        ("a.exr", Depth::Eight, 0.7, 0.001),
        ("a.webp", Depth::Eight, 0.7, 0.51),
        ("a.bmp", Depth::Eight, 1.0, 0.51),
        ("a.gif", Depth::Eight, 1.0, 0.51),
        ("a.hdr", Depth::Eight, 1.0, 2.0),
        ("a.jpg", Depth::Eight, 1.0, 3.0),
    ] {
        let path = folder.path().join(name);
        ramp(alpha).save_with(&path, depth).unwrap();
        let off = difference(&Picture::open(&path).unwrap(), &ramp(alpha)) * 255.0;
        assert!(off <= levels, "{name} is {off} levels off");
    }
}

#[test]
fn values_out_of_range_are_saved_as_shown() {
    let picture = strip(&[[-1.0, 7.0, f32::NAN, 1.0]]);
    assert_eq!(picture.to_rgba8(), [0, 255, 0, 255]);
    let read_back = Picture::decode(&picture.to_png().unwrap()).unwrap();
    assert_eq!(read_back.pixels(), [[0.0, 1.0, 0.0, 1.0]]);
}

#[test]
fn a_save_that_cannot_work_spares_the_old_file() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("old.jpg");
    std::fs::write(&path, "old").unwrap();
    let too_wide = Picture::from_fn(size(70_000, 1), |_, _| RED);
    assert!(
        too_wide
            .save(&path)
            .unwrap_err()
            .to_string()
            .contains("old.jpg")
    );
    assert_eq!(std::fs::read(&path).unwrap(), b"old");

    let cause = |path, depth| Picture::check_savable(path, depth).unwrap_err().cause;
    assert!(matches!(
        cause(path.clone(), Depth::Sixteen),
        Cause::NoSixteenBits
    ));
    assert!(matches!(
        cause(path.with_extension("txt"), Depth::Eight),
        Cause::UnknownExtension
    ));
    assert!(matches!(
        cause(path.join("a.png"), Depth::Eight),
        Cause::Write(_)
    ));
}

#[test]
fn a_long_animation_is_thinned_evenly_and_keeps_both_ends() {
    let mut animation = Animation::new(size(2, 2));
    for level in 0..=255 {
        animation.record(&strip(&[grey(level as f32 / 255.0)]));
    }
    let expected: Vec<u8> = (0..255).step_by(4).chain([255]).collect();
    assert_eq!(saved_levels(&animation), expected);
}

#[test]
fn an_animation_that_is_cut_short_is_still_an_even_choice() {
    let mut reel = Reel::default();
    (0..=64).for_each(|level| reel.push(level as f32 / 255.0));
    let mut turns = 0..5;
    let draw = |&level: &f32| turns.next().map(|_| strip(&[grey(level)]));
    assert_eq!(
        saved_levels(&Animation::drawn(size(2, 2), &reel, draw)),
        [0, 16, 32, 48, 64]
    );
}

fn saved_levels(animation: &Animation) -> Vec<u8> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("fit.gif");
    animation.save(&path).unwrap();
    let gif = GifDecoder::new(Cursor::new(std::fs::read(path).unwrap())).unwrap();
    let frames = gif.into_frames().map(Result::unwrap);
    frames.map(|frame| frame.buffer()[(1, 1)][0]).collect()
}
