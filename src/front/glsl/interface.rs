//! Connects a shader's inputs and output, built in or declared, to those of the module.

use super::sampling::channel_function;
use crate::front::bindings::CHANNELS;
use crate::front::rewrite::Rewrite;
use crate::source::outline::{Scope, Variable};
use crate::source::vocabulary::is_sampler_type;
use crate::source::{Code, Declared, Diagnostic, Input, Syntax, limits};

const UV: &str = "(gl_FragCoord.xy / sf_inputs.resolution.xy)";
const UV_PREFIXES: [&str; 9] = ["", "v", "f", "in", "out", "frag", "vert", "var", "isf"];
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
    let channels = channels_of_used(syntax, &textures)?;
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
    let declared = Declared::new(code, outline);
    let is_varying =
        |variable: &&&Variable| !variable.is(code, "out") && !variable.is(code, "uniform");
    let varyings = others.iter().filter(is_varying);
    let has_one_pair = varyings
        .filter(|varying| code.is(varying.ty.start, "vec2"))
        .count()
        == 1;
    for variable in others.iter().filter(|variable| {
        !variable.is(code, "out") && variable.value.is_none() && !variable.uses.is_empty()
    }) {
        let value = match variable.is(code, "uniform") {
            true => input_value(code, &declared, variable, &channels)?,
            false => varying_value(code, variable, has_one_pair)?,
        };
        let is_array = !variable.size.is_empty();
        let ty = if is_array {
            ""
        } else {
            code.text(variable.ty.start)
        };
        rewrite.insert_after(variable.size.end - 1, format!("= {ty}({value})"));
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
            "iChannelResolution" => Input::ChannelSizes.expression(),
            "iChannelTime" => Input::ChannelTimes.expression(),
            _ => continue,
        };
        rewrite.replace(at, value);
    }
    Ok(())
}

fn channels_of_used<'a>(
    syntax: &Syntax,
    textures: &[&'a Variable],
) -> Result<Vec<(&'a Variable, usize)>, Diagnostic> {
    let with_channel = |&texture: &&'a Variable| Some((texture, syntax.channel_of(texture)?));
    let (code, used) = (
        &syntax.code,
        Vec::from_iter(textures.iter().filter_map(with_channel)),
    );
    for (texture, _) in &used {
        if code.text(texture.name).starts_with("u_scene") {
            return Err(code.fault_at(texture.name, "this reads a 3D scene, which is not drawn"));
        }
        if !code.is(texture.ty.start, "sampler2D") || texture.ty.len() + texture.size.len() > 1 {
            return Err(code.fault_at(
                texture.name,
                "only single `sampler2D` textures are supported",
            ));
        }
    }
    Ok(used)
}

/// The value of a uniform that has none of its own.
fn input_value(
    code: &Code,
    declared: &Declared,
    uniform: &Variable,
    channels: &[(&Variable, usize)],
) -> Result<String, Diagnostic> {
    let Some(input) = declared.input(uniform) else {
        let (name, limit) = (code.text(uniform.name), limits::UNIFORM_NUMBERS);
        let cause = format!("the uniform `{name}` must hold only numbers, and at most {limit}");
        return Err(code.fault_at(uniform.name, cause));
    };
    let Input::SizeOf(texture) = input else {
        return Ok(input.expression().to_owned());
    };
    // A texture that is never read has no picture, and the render's size is the best guess.
    Ok(
        match channels.iter().find(|(found, _)| found.name == texture) {
            Some((_, channel)) => format!("{}[{channel}]", input.expression()),
            None => Input::Resolution.expression().to_owned(),
        },
    )
}

/// The value of a varying that no vertex shader gives. `is_alone` if the shader has one `vec2` varying.
fn varying_value(code: &Code, varying: &Variable, is_alone: bool) -> Result<String, Diagnostic> {
    let name = code.text(varying.name);
    let bare = name.to_lowercase().replace('_', "");
    let is_uv = |start: &str| {
        let rest = bare.strip_prefix(start).unwrap_or_default();
        let names = [
            "uv",
            "st",
            "texcoord",
            "texcoords",
            "texturecoord",
            "fragnormcoord",
        ];
        names.contains(&rest.trim_end_matches('0'))
    };
    let is_pair = code.is(varying.ty.start, "vec2") && varying.size.is_empty();
    Ok(match name {
        "surfacePosition" => format!("({UV} - 0.5) * {}", Input::Surface.expression()),
        "fragCoord" => "gl_FragCoord.xy".to_owned(),
        _ if is_pair && (is_alone || UV_PREFIXES.into_iter().any(is_uv)) => UV.to_owned(),
        _ => {
            let cause = format!("`{name}` comes from a vertex shader: give that with `--vertex`");
            return Err(code.fault_at(varying.name, cause));
        }
    })
}
