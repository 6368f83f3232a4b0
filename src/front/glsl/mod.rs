//! GLSL of every form, rewritten as one Vulkan shader for glslang and read back from its SPIR-V.
//!
//! Names that this module adds to a shader start with `sf_`.

mod comparisons;
mod constants;
mod growth;
mod infinities;
mod interface;
mod library;
mod patches;
mod sampling;
mod sizes;
mod spirv;
mod switches;
mod tables;
mod zeroing;

use naga::valid::ValidationError;

use super::inputs::GLSL_MEMBERS;
use super::rewrite::{Lifted, Rewrite};
use super::{Invalid, Module, bindings, cause_of, validate_and_compact, watch};
use crate::source::{Diagnostic, Source, Syntax, limits};

const WIRE_BUFFER: &str = "sf_wires.values";

pub(super) fn lift(
    source: &Source,
    most_iterations: Option<u32>,
) -> Result<Lifted<'_>, Diagnostic> {
    let syntax = source.syntax();
    let mut rewrite = Rewrite::new(source, |wire| format!("{WIRE_BUFFER}[{wire}]"));

    let constants = constants::Constants::new(syntax, &rewrite);
    let library = library::link(syntax, &mut rewrite, &constants)?;
    let interface = interface::connect(syntax, &mut rewrite)?;
    constants.drop_const(syntax, &mut rewrite);
    sizes::bound_sizes(syntax, &mut rewrite)?;
    zeroing::zero_variables(syntax, &mut rewrite);
    let selector = switches::number_defaults(&syntax.code, &mut rewrite);
    let tables = tables::view_tables(syntax, &mut rewrite);
    rewrite.check_length(limits::GLSL_TOKENS)?;
    growth::check(syntax, &rewrite)?;
    let (counters, output) = match most_iterations {
        Some(most) => (
            watch::count_iterations(syntax, &mut rewrite, most),
            format!("vec4({})", watch::FOUND),
        ),
        None if syntax.pass.is_clamped => (
            String::new(),
            format!("clamp({}, 0.0, 1.0)", interface.output),
        ),
        None => (String::new(), interface.output),
    };

    let (inputs, wires) = (bindings::INPUTS, bindings::WIRES);
    let (dialect, library) = (
        dialect(syntax.version),
        library.definitions(syntax, interface.channels),
    );
    let prologue = format!(
        "{dialect}
precision highp float;
precision highp int;
layout(std140, binding = {inputs}) uniform sf_Inputs {{ {GLSL_MEMBERS} }} sf_inputs;
layout(std430, binding = {wires}) readonly buffer sf_Wires {{ float values[]; }} sf_wires;
layout(location = 0) out vec4 sf_output;
vec4 sf_colour, sf_position;
{library}{selector}{tables}{counters}"
    );
    // The position is the entry point's argument only if it is read.
    let epilogue =
        format!("void main() {{ sf_position = gl_FragCoord; sf_main(); sf_output = {output}; }}\n");
    Ok(rewrite.finish(&prologue, &epilogue))
}

/// glslang takes 30 ms to set up GLSL 3.30, but 75 ms for ES 3.10, the first ES that it can emit, and
/// 105 ms for 4.50. With these extensions, 3.30 has all of ES 3.00 and a storage buffer.
fn dialect(version: Option<i64>) -> &'static str {
    match version {
        Some(310 | 320 | 400..) => "#version 450",
        _ => {
            "#version 330
#extension GL_ARB_shader_storage_buffer_object : enable
#extension GL_ARB_shader_image_load_store : enable
#extension GL_ARB_shading_language_420pack : enable
#extension GL_ARB_shading_language_packing : enable"
        }
    }
}

pub(super) fn translate(source: &Source, lifted: &Lifted) -> Result<Module, Diagnostic> {
    let mut naga = spirv::read(lifted)?;
    for (_, function) in naga.functions.iter_mut() {
        switches::remove_fall_through(&mut function.body, &mut function.expressions);
        // glslang appends the types of the parameters to a function's name.
        if let Some(name) = &mut function.name {
            name.truncate(name.find('(').unwrap_or(name.len()));
        }
    }
    let info =
        validate_and_compact(&mut naga).map_err(|error| unsupported(source.syntax(), &error))?;
    let is_called = |name: String| {
        naga.functions
            .iter()
            .any(|(_, function)| function.name.as_ref() == Some(&name))
    };
    let channels = std::array::from_fn(|channel| is_called(sampling::channel_function(channel)));
    Ok(Module::new(naga, info, channels))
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
