//! The names under which shaders ask for the size, the time and the like.

use rustc_hash::FxHashMap;

use crate::source::code::Code;
use crate::source::outline::{Outline, Scope, Variable};
use crate::source::vocabulary::is_sampler_type;

/// What a uniform without a value stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    Resolution,
    Width,
    Height,
    Time,
    TimeDelta,
    Frame,
    FrameRate,
    SampleRate,
    Mouse,
    Date,
    /// The pixel ratio, and the matrices that would place the quad.
    One,
    /// GLSL Sandbox's mouse, from 0 to 1.
    UnitMouse,
    /// The size of GLSL Sandbox's surface, which is one unit high.
    Surface,
    ChannelSizes,
    ChannelTimes,
    /// The size of the texture whose name is declared at this token.
    SizeOf(usize),
}

/// The name in lower case and without underscores, and the same without a prefix such as `u`.
fn spellings(name: &str) -> [String; 2] {
    let name = name.trim_start_matches("sf_").to_lowercase();
    let name = name.replace('_', "");
    let bare = name.strip_prefix(['u', 'i']).unwrap_or(&name).to_owned();
    [name, bare]
}

impl Input {
    /// `iTime`, `u_time`, `uTime`, `TIME` and `time` are all the same input.
    pub fn named(name: &str) -> Option<Self> {
        spellings(name).iter().find_map(|name| {
            Some(match name.as_str() {
                "resolution" | "res" | "rendersize" | "screensize" | "size" => Self::Resolution,
                "width" => Self::Width,
                "height" => Self::Height,
                "time" | "globaltime" => Self::Time,
                "timedelta" | "deltatime" | "delta" => Self::TimeDelta,
                "frame" | "frameindex" => Self::Frame,
                "framerate" => Self::FrameRate,
                "samplerate" => Self::SampleRate,
                "mouse" => Self::Mouse,
                "date" => Self::Date,
                "pixelratio" | "devicepixelratio" => Self::One,
                _ => return None,
            })
        })
    }
}

/// The uniforms of a GLSL shader, by name.
pub(crate) struct Declared<'a> {
    code: &'a Code,
    pub uniforms: FxHashMap<&'a str, &'a Variable>,
    /// Without the other, a width or a height is that of something in the picture.
    has_both_sides: bool,
}

impl<'a> Declared<'a> {
    pub fn new(code: &'a Code, outline: &'a Outline) -> Self {
        let uniforms: FxHashMap<_, _> = (outline.variables.iter())
            .filter(|found| found.scope == Scope::Global && found.is(code, "uniform"))
            .map(|found| (code.text(found.name), found))
            .collect();
        let has = |side| uniforms.keys().any(|name| Input::named(name) == Some(side));
        Self {
            has_both_sides: has(Input::Width) && has(Input::Height),
            code,
            uniforms,
        }
    }

    /// The input that both the name and the type of a uniform ask for.
    pub fn input(&self, uniform: &Variable) -> Option<Input> {
        use Input::*;
        let code = self.code;
        let (name, ty) = (code.text(uniform.name), code.text(uniform.ty.start));
        let is_array = uniform.ty.len() + uniform.size.len() > 1;
        let is_scalar = matches!(ty, "float" | "int" | "uint");
        let width = (ty.trim_start_matches(['i', 'u']).strip_prefix("vec")).unwrap_or_default();
        let texture = (name.strip_suffix("Resolution"))
            .and_then(|name| self.uniforms.get(name))
            .filter(|found| is_sampler_type(code.text(found.ty.start)));
        let places_the_quad = || {
            let [_, name] = spellings(name);
            let words = ["proj", "view", "model", "world", "normalmatrix", "mvp"];
            name == "mv" || words.iter().any(|word| name.contains(word))
        };
        let input = match (name, texture) {
            ("iChannelResolution", _) => return is_array.then_some(ChannelSizes),
            ("iChannelTime", _) => return is_array.then_some(ChannelTimes),
            _ if is_array => return None,
            _ if ty.starts_with("mat") => return places_the_quad().then_some(One),
            (_, Some(texture)) => SizeOf(texture.name),
            ("mouse", _) => UnitMouse,
            ("surfaceSize", _) => Surface,
            _ => Input::named(name)?,
        };
        let suits = match input {
            Resolution | SizeOf(_) => matches!(width, "2" | "3"),
            Mouse | UnitMouse | Date => !width.is_empty(),
            Surface => width == "2",
            Width | Height => is_scalar && self.has_both_sides,
            _ => is_scalar,
        };
        suits.then_some(input)
    }
}
