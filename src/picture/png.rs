//! The colour chunks of a PNG file, which `image` does not apply. They act as they do in Chromium.

use std::io::{BufRead, Seek};

use moxcms::{
    Chromaticity, CicpProfile, ColorPrimaries, ColorProfile, MatrixCoefficients, ToneReprCurve,
    TransferCharacteristics as Transfer,
};
use png::{CodingIndependentCodePoints, Info, ScaledFloat};

use super::Cause;

/// The white point, then red, green and blue, as `(x, y)`.
type Chromaticities = [(f32, f32); 4];

const SRGB: Chromaticities = [(0.3127, 0.329), (0.64, 0.33), (0.3, 0.6), (0.15, 0.06)];

/// The file's colour space, or `None` for sRGB. The first of these chunks that is present decides:
/// `cICP`, `iCCP` (given as `icc`), `sRGB`, and `gAMA` with `cHRM`.
pub fn profile(
    mut file: impl BufRead + Seek,
    icc: Option<ColorProfile>,
) -> Result<Option<ColorProfile>, Cause> {
    file.rewind()?;
    let mut decoder = png::Decoder::new(file);
    decoder.set_ignore_iccp_chunk(true);
    decoder.set_ignore_text_chunk(true);
    let Ok(reader) = decoder.read_info() else {
        return Ok(icc);
    };
    let info = reader.info();
    match info.coding_independent_code_points.and_then(code_points) {
        Some(cicp) => of_code_points(cicp),
        None if icc.is_some() || info.srgb.is_some() => Ok(icc),
        None => Ok(of_gamma(info)),
    }
}

/// `None` for a narrow range, or for codes that name no colour space.
fn code_points(chunk: CodingIndependentCodePoints) -> Option<CicpProfile> {
    let cicp = CicpProfile {
        color_primaries: chunk.color_primaries.try_into().ok()?,
        transfer_characteristics: chunk.transfer_function.try_into().ok()?,
        matrix_coefficients: MatrixCoefficients::Identity,
        full_range: chunk.is_video_full_range_image,
    };
    let is_known = ColorPrimaries::try_from(cicp.color_primaries).is_ok()
        && ToneReprCurve::try_from(cicp.transfer_characteristics).is_ok();
    (is_known && cicp.full_range).then_some(cicp)
}

fn of_code_points(cicp: CicpProfile) -> Result<Option<ColorProfile>, Cause> {
    let profile = ColorProfile::new_from_cicp(cicp);
    Ok(match cicp.transfer_characteristics {
        Transfer::Srgb if cicp.color_primaries == moxcms::CicpColorPrimaries::Bt709 => None,
        // What these show depends on the screen and on the browser's tone mapping.
        Transfer::Smpte2084 | Transfer::Hlg => {
            return Err(Cause::Unsupported("an HDR PNG (PQ or HLG)"));
        }
        // These codes name a camera's curve. Screens show them with BT.1886's gamma.
        Transfer::Bt709 | Transfer::Bt601 | Transfer::Bt202010bit | Transfer::Bt202012bit => {
            Some(with_gamma(profile, 2.4))
        }
        _ => Some(profile),
    })
}

fn of_gamma(info: &Info) -> Option<ColorProfile> {
    let encoding = Some(info.gama_chunk?.into_value()).filter(|&gamma| gamma > 0.0)?;
    let pair = |(x, y): (ScaledFloat, ScaledFloat)| (x.into_value(), y.into_value());
    let chromaticities = info
        .chrm_chunk
        .map(|chunk| [chunk.white, chunk.red, chunk.green, chunk.blue].map(pair))
        .filter(spans_a_gamut)
        .unwrap_or(SRGB);
    let is_near = |(a, b): ((f32, f32), (f32, f32))| (a.0 - b.0).hypot(a.1 - b.1) < 0.001;
    // Many programs write a gamma of about 1/2.2 when they mean sRGB.
    if (2.2 * encoding - 1.0).abs() <= 0.05 && chromaticities.into_iter().zip(SRGB).all(is_near) {
        return None;
    }
    let [white, red, green, blue] = chromaticities.map(|(x, y)| Chromaticity::new(x, y));
    let mut profile = ColorProfile::new_srgb();
    profile.update_rgb_colorimetry(white.to_xyyb(), ColorPrimaries { red, green, blue });
    Some(with_gamma(profile, encoding.recip()))
}

/// False for a damaged chunk, such as one of zeros.
fn spans_a_gamut(chromaticities: &Chromaticities) -> bool {
    let [_, red, green, blue] = chromaticities;
    let area = (green.0 - red.0) * (blue.1 - red.1) - (blue.0 - red.0) * (green.1 - red.1);
    area.abs() > 0.001 && chromaticities.iter().all(|&(_, y)| y > 0.0)
}

fn with_gamma(mut profile: ColorProfile, gamma: f32) -> ColorProfile {
    let curve = Some(ToneReprCurve::Parametric(vec![gamma]));
    (profile.red_trc, profile.green_trc) = (curve.clone(), curve.clone());
    (profile.blue_trc, profile.cicp) = (curve, None);
    profile
}
