//! WGSL, rewritten so that its wires are reads of a buffer, and wrapped in the module's entry point.
//!
//! WebGPU's y points down and the module's up, so positions, texture coordinates and `dpdy` are flipped.
//! Names that this module adds to a shader start with `sf_`.

mod constants;
mod entry;
mod growth;
mod resources;
mod tanh;

use naga::valid::ModuleInfo;

use super::bindings::{INPUTS, TEXTURES, WIRES};
use super::inputs::WGSL_MEMBERS;
use super::rewrite::{Lifted, Rewrite};
use super::{Module, cause_of, validate_and_compact, watch};
use crate::source::{Diagnostic, Source, limits};

const WIRE_BUFFER: &str = "sf_wires";

pub(super) fn lift(
    source: &Source,
    most_iterations: Option<u32>,
) -> Result<Lifted<'_>, Diagnostic> {
    growth::check(source.syntax())?;
    // Only while its numbers are constants is an expression seen to overflow or divide by zero.
    let as_written = Rewrite::new(source, |wire| format!("{:?}", source.wires()[wire].value));
    parse(&as_written.finish("", ""))?;

    let syntax = source.syntax();
    let mut rewrite = Rewrite::new(source, |wire| format!("{WIRE_BUFFER}[{wire}]"));
    let resources::Connected {
        declarations,
        uniforms,
    } = resources::connect(syntax, &mut rewrite)?;
    let call = entry::call(syntax, &mut rewrite)?;
    let constants::Unfixed {
        tables,
        initialisers,
    } = constants::unfix(syntax, &mut rewrite)?;
    rewrite.check_length(limits::WGSL_TOKENS)?;
    let (counters, output) = match most_iterations {
        Some(most) => (
            watch::count_iterations(syntax, &mut rewrite, most),
            format!("vec4f({})", watch::FOUND),
        ),
        None => (String::new(), "sf_colour".to_owned()),
    };
    let epilogue = format!(
        "struct sf_Inputs {{ {WGSL_MEMBERS} }}
@group(0) @binding({INPUTS}) var<uniform> sf_inputs: sf_Inputs;
@group(0) @binding({WIRES}) var<storage, read> {WIRE_BUFFER}: array<f32>;
{declarations}{tables}{counters}
@fragment fn sf_main(@builtin(position) sf_position: vec4f) -> @location(0) vec4f {{
{uniforms}{initialisers}{call}
return {output};
}}
"
    );
    Ok(rewrite.finish("", &epilogue))
}

pub(super) fn translate(lifted: &Lifted) -> Result<Module, Diagnostic> {
    let (mut naga, mut info) = read(lifted)?;
    if let Some(text) = tanh::clamped(&lifted.text, &naga, &info) {
        (naga, info) = read(&lifted.with_text(text))?;
    }
    let bound = || {
        naga.global_variables
            .iter()
            .filter_map(|(_, global)| global.binding.as_ref())
    };
    let channels = std::array::from_fn(|channel| {
        bound().any(|bound| bound.binding == TEXTURES + channel as u32)
    });
    Ok(Module::new(naga, info, channels))
}

fn read(lifted: &Lifted) -> Result<(naga::Module, ModuleInfo), Diagnostic> {
    let mut naga = parse(lifted)?;
    let info = validate_and_compact(&mut naga).map_err(|error| {
        let innermost = error.spans().last().and_then(|(span, _)| span.to_range());
        lifted.fault_at(
            innermost.and_then(|span| lifted.token_at(span.start)),
            cause_of(&error),
        )
    })?;
    Ok((naga, info))
}

fn parse(lifted: &Lifted) -> Result<naga::Module, Diagnostic> {
    naga::front::wgsl::parse_str(&lifted.text).map_err(|error| {
        let token = error
            .location(&lifted.text)
            .and_then(|location| lifted.token_at(location.offset as usize));
        let cause = match error.message() {
            // Only its notes say that naga's parser has gone 200 levels deep.
            "internal WGSL front end error" if error.emit_to_string("").contains("recursion") => {
                "the code nests too deep".to_owned()
            }
            // naga quotes what stands for the token, which the author may never have written.
            message
                if let Some(((expected, _), at)) = message.split_once(", found \"").zip(token) =>
            {
                format!("{expected}, found `{}`", lifted.code.text(at))
            }
            message => message.replace('\n', ""),
        };
        lifted.fault_at(token, cause)
    })
}
