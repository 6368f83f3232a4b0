//! GLSL of every form, rewritten as one Vulkan shader for glslang and read back from its SPIR-V.
//!
//! Names that this module adds to a shader start with `sf_`.

mod constants;
mod interface;
mod library;
mod spirv;
mod tables;
mod zeroing;

use naga::valid::ValidationError;

use super::inputs::GLSL_MEMBERS;
use super::rewrite::{Lifted, Rewrite};
use super::{Invalid, Module, bindings, cache, cause_of, validate_and_compact};
use crate::source::{Diagnostic, Form, Source, Syntax};

const WIRE_BUFFER: &str = "sf_wires.values";

pub(super) fn lift(source: &Source) -> Result<Lifted<'_>, Diagnostic> {
    let syntax = source.syntax();
    let mut rewrite = Rewrite::new(source, |wire| format!("{WIRE_BUFFER}[{wire}]"));
    let is_desktop = syntax
        .version
        .is_some_and(|version| !matches!(version, 100 | 300 | 310 | 320));

    let constants = constants::Constants::new(syntax, &rewrite);
    let library = library::link(syntax, &mut rewrite, &constants, is_desktop)?;
    let interface = interface::connect(syntax, &mut rewrite)?;
    constants.drop_const(syntax, &mut rewrite);
    zeroing::zero_variables(syntax, &mut rewrite);
    let tables = tables::view_tables(syntax, &mut rewrite);

    let (inputs, wires) = (bindings::INPUTS, bindings::WIRES);
    let (dialect, library) = (
        dialect(syntax, is_desktop),
        library.definitions(interface.channels),
    );
    let prologue = format!(
        "{dialect}
precision highp float;
precision highp int;
layout(std140, binding = {inputs}) uniform sf_Inputs {{ {GLSL_MEMBERS} }} sf_inputs;
layout(std430, binding = {wires}) readonly buffer sf_Wires {{ float values[]; }} sf_wires;
layout(location = 0) out vec4 sf_output;
vec4 sf_colour, sf_position;
{library}{tables}"
    );
    // The position is the entry point's argument only if it is read.
    let output = interface.output;
    let epilogue =
        format!("void main() {{ sf_position = gl_FragCoord; sf_main(); sf_output = {output}; }}\n");
    Ok(rewrite.finish(&prologue, &epilogue))
}

/// ES 3.10 is the first with storage buffers, and glslang sets it up far sooner than desktop GLSL.
fn dialect(syntax: &Syntax, is_desktop: bool) -> String {
    const ES: &str =
        "#version 310 es\n#extension GL_EXT_shader_non_constant_global_initializers : enable";
    match syntax.form {
        _ if is_desktop => "#version 450".to_owned(),
        Form::Shadertoy | Form::ShadertoyExport => ES.to_owned(),
        // Desktop viewers run these without a `#version`, and let an int stand for a float.
        _ => format!("{ES}\n#extension GL_EXT_shader_implicit_conversions : enable"),
    }
}

pub(super) fn translate(source: &Source, lifted: &Lifted) -> Result<Module, Diagnostic> {
    let mut naga = spirv::read(lifted)?;
    // glslang appends the types of the parameters to a function's name.
    for name in naga
        .functions
        .iter_mut()
        .filter_map(|(_, function)| function.name.as_mut())
    {
        name.truncate(name.find('(').unwrap_or(name.len()));
    }
    let info =
        validate_and_compact(&mut naga).map_err(|error| unsupported(source.syntax(), &error))?;
    let is_called = |name: String| {
        naga.functions
            .iter()
            .any(|(_, function)| function.name.as_ref() == Some(&name))
    };
    let channels = std::array::from_fn(|channel| is_called(library::channel_function(channel)));
    Ok(Module {
        naga,
        info,
        channels,
        key: cache::key(&lifted.text),
    })
}

/// The spans of a module that came through SPIR-V say nothing of the text, but a function's name does.
fn unsupported(syntax: &Syntax, error: &Invalid) -> Diagnostic {
    let (Syntax { code, outline, .. }, cause) = (syntax, cause_of(error));
    if let ValidationError::Function { name, .. } = error.as_inner()
        && let Some(function) = outline
            .functions
            .iter()
            .find(|function| code.is(function.name, name))
    {
        return code.fault_at(
            function.name,
            format!("this function uses something unsupported: {cause}"),
        );
    }
    code.files
        .fault(format!("the shader uses something unsupported: {cause}"))
}
