//! Finds noise that is made by scrambling a sine, which differs from one device to the next.

use std::fmt;

use super::wires::scrambles_a_sine;
use super::{Diagnostic, Language, Source, Syntax};

const GLSL: &str = "\
float portableHash(vec2 cell) {
    uvec2 n = uvec2(ivec2(floor(cell)));
    uint h = n.x * 0x9E3779B1u ^ n.y * 0x85EBCA77u;
    h = (h ^ h >> 16) * 0xC2B2AE3Du;
    h = (h ^ h >> 15) * 0x27D4EB2Fu;
    return float(h >> 8) / 16777216.0; // @fixed
}";

const WGSL: &str = "\
fn portableHash(cell: vec2f) -> f32 {
    let n = vec2u(vec2i(floor(cell)));
    var h = (n.x * 0x9E3779B1u) ^ (n.y * 0x85EBCA77u);
    h = (h ^ (h >> 16)) * 0xC2B2AE3Du;
    h = (h ^ (h >> 15)) * 0x27D4EB2Fu;
    return f32(h >> 8) / 16777216.0; // @fixed
}";

/// The places where a shader has a hash such as `fract(sin(x) * 43758.5)`. It displays as advice.
#[derive(Clone, Debug)]
pub struct SineHashes {
    /// In the order of the code; there is at least one.
    pub places: Vec<Diagnostic>,
    /// A function in the shader's language that gives every device the same noise.
    pub portable: &'static str,
}

impl Source {
    /// Where the shader hashes with a sine, which no two GPUs compute alike.
    pub fn sine_hashes(&self) -> Option<SineHashes> {
        let mut places = vec![];
        for Syntax { code, .. } in self.passes.iter().map(AsRef::as_ref) {
            let is_hash = |&at: &usize| {
                code.is(at, "fract") && code.is(at + 1, "(") && scrambles_a_sine(code, at + 1)
            };
            let place = |at| code.fault_at(at, "this hash draws different noise on each device");
            places.extend(code.indices().filter(is_hash).map(place));
        }
        // A macro is one place, however often it is used.
        let mut seen = rustc_hash::FxHashSet::default();
        places.retain(|place| seen.insert(place.to_string()));
        let portable = match self.form().language() {
            Language::Glsl => GLSL,
            Language::Wgsl => WGSL,
        };
        (!places.is_empty()).then_some(SineHashes { places, portable })
    }
}

impl fmt::Display for SineHashes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for place in &self.places {
            writeln!(f, "{place}")?;
        }
        write!(
            f,
            "A fit to such noise does not carry over to another machine. \
             This hash of a cell is the same everywhere:\n{}",
            self.portable
        )
    }
}
