//! When an animation's frames appear. `image` would decode every pixel to tell.

use image::ImageFormat;

/// Browsers show a frame whose delay is this short, or 0, for the usual time instead.
const TOO_SHORT: f64 = 0.0101;
const USUAL: f64 = 0.1;

/// In seconds from the first. A still picture has one or none.
pub fn starts(bytes: &[u8], format: ImageFormat) -> Vec<f32> {
    let delays = match format {
        ImageFormat::Gif => of_gif(bytes),
        ImageFormat::Png => of_png(bytes),
        ImageFormat::WebP => of_webp(bytes),
        _ => vec![],
    };
    let shown = (delays.into_iter()).map(|delay| if delay < TOO_SHORT { USUAL } else { delay });
    let start = |now: &mut f64, delay| Some(std::mem::replace(now, *now + delay) as f32);
    shown.scan(0.0, start).collect()
}

fn of_gif(bytes: &[u8]) -> Vec<f64> {
    let mut options = gif::DecodeOptions::new();
    options.skip_frame_decoding(true);
    let Ok(mut decoder) = options.read_info(bytes) else {
        return vec![];
    };
    let next = || Some(f64::from(decoder.read_next_frame().ok()??.delay) / 100.0);
    std::iter::from_fn(next).collect()
}

/// Each `fcTL` chunk holds a delay as a fraction, if an `acTL` chunk says that they count.
fn of_png(bytes: &[u8]) -> Vec<f64> {
    let (mut rest, mut delays, mut is_animated) =
        (bytes.get(8..).unwrap_or_default(), vec![], false);
    while let Some((&[a, b, c, d, ref name @ ..], body)) = rest.split_first_chunk::<8>() {
        is_animated |= name == b"acTL";
        if is_animated
            && name == b"fcTL"
            && let Some(&[a, b, c, d]) = body.get(20..24)
        {
            let [above, below] = [[a, b], [c, d]].map(u16::from_be_bytes).map(f64::from);
            delays.push(above / if below == 0.0 { 100.0 } else { below });
        }
        // A checksum follows the body.
        rest = body
            .get(u32::from_be_bytes([a, b, c, d]) as usize + 4..)
            .unwrap_or_default();
    }
    delays
}

/// Each `ANMF` chunk holds a delay in milliseconds.
fn of_webp(bytes: &[u8]) -> Vec<f64> {
    let (mut rest, mut delays) = (bytes.get(12..).unwrap_or_default(), vec![]);
    while let Some((&[ref name @ .., a, b, c, d], body)) = rest.split_first_chunk::<8>() {
        if name == b"ANMF"
            && let Some(&[a, b, c]) = body.get(12..15)
        {
            delays.push(f64::from(u32::from_le_bytes([a, b, c, 0])) / 1000.0);
        }
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        rest = body.get(length.next_multiple_of(2)..).unwrap_or_default();
    }
    delays
}
