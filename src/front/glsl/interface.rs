//! Connects a shader's inputs and output, built in or declared, to those of the module.

use super::sampling::channel_function;
use crate::front::bindings::CHANNELS;
use crate::front::rewrite::Rewrite;
use crate::front::uniforms::{Input, assign_channels};
use crate::source::outline::{Scope, Variable};
use crate::source::vocabulary::is_sampler_type;
use crate::source::{Code, Diagnostic, Form, Syntax};

const UV: &str = "(gl_FragCoord.xy / sf_inputs.resolution.xy)";
/// The width and height of GLSL Sandbox's surface, which is one unit high.
const SURFACE: &str = "(sf_inputs.resolution.xy / sf_inputs.resolution.y)";
const STORAGE_QUALIFIERS: [&str; 4] = ["uniform", "varying", "in", "out"];

pub(super) struct Interface {
    /// The variable that holds the colour once the shader's `main` has run.
    pub output: String,
    /// The channels that the code names.
    pub channels: [bool; CHANNELS],
}

pub(super) fn connect(syntax: &Syntax, rewrite: &mut Rewrite) -> Result<Interface, Diagnostic> {
    let Syntax { code, outline, .. } = syntax;
    let mut interface = Interface {
        output: "sf_colour".to_owned(),
        channels: [false; CHANNELS],
    };
    connect_built_ins(syntax, rewrite, &mut interface)?;

    let is_external = |variable: &&Variable| {
        variable.scope == Scope::Global
            && STORAGE_QUALIFIERS
                .iter()
                .any(|word| variable.is(code, word))
    };
    let (textures, others): (Vec<_>, Vec<_>) = outline
        .variables
        .iter()
        .filter(is_external)
        .partition(|variable| is_sampler_type(code.text(variable.ty.start)));
    let channels = assign_channels_to_used(code, &textures)?;
    for &(texture, channel) in &channels {
        interface.channels[channel] = true;
        for &at in &texture.uses {
            rewrite.replace(at, format!("{}()", channel_function(channel)));
        }
    }
    let mut outputs = others
        .iter()
        .filter(|variable| variable.is(code, "out") && !variable.uses.is_empty());
    if let Some(output) = outputs.next() {
        if !code.is(output.ty.start, "vec4") || output.ty.len() + output.size.len() > 1 {
            return Err(code.fault_at(output.name, "the output must be a `vec4`"));
        }
        interface.output = rewrite.text(output.name).to_owned();
    }
    if let Some(second) = outputs.next() {
        return Err(code.fault_at(second.name, "a shader can have only one output"));
    }
    for variable in others.iter().filter(|variable| {
        !variable.is(code, "out") && variable.value.is_none() && !variable.uses.is_empty()
    }) {
        if let Some(value) = supplied_value(syntax, variable, &channels)? {
            let is_array = !variable.size.is_empty();
            let ty = if is_array {
                ""
            } else {
                code.text(variable.ty.start)
            };
            rewrite.insert_after(variable.size.end - 1, format!("= {ty}({value})"));
        }
    }
    // All of them are plain globals from here on.
    for variable in textures.iter().chain(&others) {
        rewrite.remove(variable.qualifiers.clone());
    }
    let is_left = |&at: &usize| {
        STORAGE_QUALIFIERS.contains(&rewrite.text(at)) || rewrite.text(at) == "layout"
    };
    match code.outermost(code.indices()).find(is_left) {
        Some(at) => Err(code.fault_at(
            at,
            "this input is not supported: declare each on its own, with a built-in type",
        )),
        None => Ok(interface),
    }
}

fn connect_built_ins(
    syntax: &Syntax,
    rewrite: &mut Rewrite,
    interface: &mut Interface,
) -> Result<(), Diagnostic> {
    let Syntax { code, outline, .. } = syntax;
    let is_free = |&at: &usize| {
        let follows_type = || {
            code.is_word(at.wrapping_sub(1)) && !matches!(code.before(at), "return" | "else" | "do")
        };
        code.is_word(at)
            && outline.referent(at).is_none()
            && !outline.is_member(code, at)
            && !follows_type()
            && !outline.declares(at)
    };
    for at in code.indices().filter(is_free) {
        let value = match code.text(at) {
            name @ ("iResolution" | "iTime" | "iGlobalTime" | "iTimeDelta" | "iFrame"
            | "iFrameRate" | "iSampleRate" | "iMouse" | "iDate") => {
                Input::named(name).map_or(name, |input| input.expression())
            }
            name @ ("iChannel0" | "iChannel1" | "iChannel2" | "iChannel3") => {
                let channel = usize::from(name.as_bytes()["iChannel".len()] - b'0');
                interface.channels[channel] = true;
                &format!("{}()", channel_function(channel))
            }
            "gl_FragColor" => "sf_colour",
            "gl_FragCoord" => "vec4(gl_FragCoord.xy, 0.5, 1.0)",
            "gl_FrontFacing" => "true",
            name if name.starts_with("gl_") && !name.starts_with("gl_Max") => {
                return Err(code.fault_at(at, format!("`{name}` is not supported")));
            }
            name => match channel_array(name) {
                Some(value) => value,
                None => continue,
            },
        };
        rewrite.replace(at, value);
    }
    Ok(())
}

fn channel_array(name: &str) -> Option<&'static str> {
    match name {
        "iChannelResolution" => Some("sf_inputs.channel_resolution"),
        // A still picture has no clock.
        "iChannelTime" => Some("float[4](0.0, 0.0, 0.0, 0.0)"),
        _ => None,
    }
}

fn assign_channels_to_used<'a>(
    code: &Code,
    textures: &[&'a Variable],
) -> Result<Vec<(&'a Variable, usize)>, Diagnostic> {
    let used: Vec<&Variable> = textures
        .iter()
        .copied()
        .filter(|texture| !texture.uses.is_empty())
        .collect();
    for texture in &used {
        let name = code.text(texture.name).to_lowercase();
        if name.contains("buffer") || name == "bb" || name.starts_with("u_scene") {
            return Err(code.fault_at(
                texture.name,
                "this reads another pass or an earlier frame, and only a single pass can be fitted",
            ));
        }
        if !code.is(texture.ty.start, "sampler2D") || texture.ty.len() + texture.size.len() > 1 {
            return Err(code.fault_at(
                texture.name,
                "only single `sampler2D` textures are supported",
            ));
        }
    }
    Ok(std::iter::zip(used.iter().copied(), assign_channels(code, &used)?).collect())
}

/// The value of a declared uniform or varying. `None` leaves it at zero.
fn supplied_value(
    syntax: &Syntax,
    variable: &Variable,
    channels: &[(&Variable, usize)],
) -> Result<Option<String>, Diagnostic> {
    let code = &syntax.code;
    let (name, ty) = (code.text(variable.name), code.text(variable.ty.start));
    if !variable.is(code, "uniform") {
        return match (name, ty) {
            ("surfacePosition", _) => Ok(Some(format!("({UV} - 0.5) * {SURFACE}"))),
            ("fragCoord", _) => Ok(Some("gl_FragCoord.xy".to_owned())),
            (_, "vec2") => Ok(Some(UV.to_owned())),
            _ => Err(code.fault_at(
                variable.name,
                format!(
                    "`{name}` comes from a vertex shader, and only a `vec2` texture coordinate can"
                ),
            )),
        };
    }
    let measured = channels
        .iter()
        .find(|(texture, _)| name.strip_suffix("Resolution") == Some(code.text(texture.name)));
    let value = match (name, measured) {
        (_, Some((_, channel))) => &format!("sf_inputs.channel_resolution[{channel}]"),
        ("mouse", _) => "sf_inputs.mouse / sf_inputs.resolution.xyxy",
        ("surfaceSize", _) => SURFACE,
        _ => match Input::named(name)
            .map(Input::expression)
            .or(channel_array(name))
        {
            Some(value) => value,
            // Shadertoy sets no uniform but its own.
            None if syntax.form != Form::Main => return Ok(None),
            None => {
                let cause = format!(
                    "nothing sets the uniform `{name}`: give it a value, as in `uniform float x; // = 0.5`"
                );
                return Err(code.fault_at(variable.name, cause));
            }
        },
    };
    Ok(Some(value.to_owned()))
}
