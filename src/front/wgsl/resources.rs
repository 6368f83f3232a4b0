//! Connects the uniforms and textures that a WGSL shader declares to those of the module.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::front::bindings::{SAMPLERS, TEXTURES};
use crate::front::rewrite::Rewrite;
use crate::source::outline::wgsl::struct_members;
use crate::source::outline::{Scope, Variable};
use crate::source::{Code, Diagnostic, Input, Syntax};

pub(super) struct Connected {
    /// The channels' textures and samplers.
    pub declarations: String,
    /// Statements that fill the shader's uniforms, which are now private variables.
    pub uniforms: String,
}

pub(super) fn connect(syntax: &Syntax, rewrite: &mut Rewrite) -> Result<Connected, Diagnostic> {
    let Syntax { code, outline, .. } = syntax;
    let (mut uniforms, mut textures) = (String::new(), Vec::new());
    let accessed = code
        .indices()
        .filter(|&at| code.before(at) == ".")
        .map(|at| code.text(at))
        .collect();
    let is_resource = |variable: &&Variable| {
        variable.scope == Scope::Global && variable.is(code, "var") && !variable.is(code, "private")
    };
    for variable in outline.variables.iter().filter(is_resource) {
        if variable.is(code, "uniform") {
            rewrite.remove(variable.qualifiers.clone());
            rewrite.insert_before(variable.name, "var<private>");
            uniforms += &fill(code, variable, &accessed)?;
            continue;
        }
        rewrite.remove(variable.qualifiers.start..variable.end + 1);
        match code.joined(variable.ty.clone()).as_str() {
            _ if variable.uses.is_empty() => {}
            "texture_2d < f32 >" => textures.push(variable),
            "sampler" => {}
            _ => {
                return Err(code.fault_at(
                    variable.name,
                    "a shader can bind only uniforms, samplers and `texture_2d<f32>`",
                ));
            }
        }
    }

    let mut declarations =
        "fn sf_flip(uv: vec2f) -> vec2f { return vec2f(uv.x, 1 - uv.y); }\n".to_owned();
    for (texture, channel) in textures
        .iter()
        .filter_map(|it| Some((it, syntax.channel_of(it)?)))
    {
        let name = code.text(texture.name);
        let [texture_binding, sampler_binding] =
            [TEXTURES, SAMPLERS].map(|first| first + channel as u32);
        declarations +=
            &format!("@group(0) @binding({texture_binding}) var {name}: texture_2d<f32>;\n");
        declarations +=
            &format!("@group(0) @binding({sampler_binding}) var sf_sampler_{channel}: sampler;\n");
        for &at in &texture.uses {
            read_channel(code, rewrite, at, channel)?;
        }
    }
    for at in code.indices().filter(|&at| {
        matches!(code.text(at), "dpdy" | "dpdyFine" | "dpdyCoarse") && code.is(at + 1, "(")
    }) {
        rewrite.insert_before(at, "(-");
        rewrite.insert_after(code.partner(at + 1), ")");
    }
    Ok(Connected {
        declarations,
        uniforms,
    })
}

/// Assigns the inputs to a uniform by its name, or to the members of its struct by theirs.
fn fill(code: &Code, uniform: &Variable, accessed: &FxHashSet<&str>) -> Result<String, Diagnostic> {
    let name = code.text(uniform.name);
    let Some(members) = struct_members(code, code.text(uniform.ty.start)) else {
        return assignment(
            code,
            name,
            uniform.name,
            uniform.ty.clone(),
            !uniform.uses.is_empty(),
        );
    };
    let is_read = |member: usize| accessed.contains(code.text(member));
    members
        .iter()
        .map(|member| {
            assignment(
                code,
                &format!("{name}.{}", code.text(member.name)),
                member.name,
                member.ty.clone(),
                is_read(member.name),
            )
        })
        .collect()
}

fn assignment(
    code: &Code,
    target: &str,
    name: usize,
    ty: Range<usize>,
    is_read: bool,
) -> Result<String, Diagnostic> {
    let value = match Input::named(code.text(name)) {
        _ if !is_read => return Ok(String::new()),
        Some(Input::Resolution) => "vec4f(sf_inputs.resolution, 0)",
        Some(input) => input.expression(),
        None => {
            return Err(code.fault_at(
                name,
                format!(
                    "nothing sets the uniform `{}`: make it a `const`",
                    code.text(name)
                ),
            ));
        }
    };
    let swizzle = match code.text(ty.start).get(.."vecN".len()) {
        Some("vec2") => ".xy",
        Some("vec3") => ".xyz",
        _ => "",
    };
    Ok(format!(
        "{target} = {}({value}{swizzle});\n",
        code.joined(ty)
    ))
}

/// Rewrites the call whose first argument is the texture at `at`.
fn read_channel(
    code: &Code,
    rewrite: &mut Rewrite,
    at: usize,
    channel: usize,
) -> Result<(), Diagnostic> {
    let unsupported = || {
        code.fault_at(
            at,
            "a texture can only be sampled, loaded from or measured, directly and with no offset",
        )
    };
    let open = code
        .call_around(at..at + 1)
        .filter(|&open| open + 1 == at)
        .ok_or_else(unsupported)?;
    let arguments: Vec<_> = code.arguments(open).collect();
    let size = format!("sf_inputs.channel_resolution[{channel}]");
    match (code.called(open), arguments.as_slice()) {
        ("textureSample", [_, sampler, uv])
        | ("textureSampleLevel" | "textureSampleBias", [_, sampler, uv, _])
        | ("textureSampleGrad", [_, sampler, uv, _, _]) => {
            rewrite.remove(sampler.clone());
            rewrite.replace(sampler.end, format!("sf_sampler_{channel}, sf_flip("));
            rewrite.insert_before(uv.end, ")");
        }
        ("textureLoad", [_, texel, level]) => {
            let height = format!(
                "max(i32({size}.y) >> u32({}), 1)",
                rewrite.joined(level.clone())
            );
            rewrite.insert_after(texel.start - 1, "vec2i(");
            rewrite.insert_before(
                texel.end,
                format!(") * vec2i(1, -1) + vec2i(0, {height} - 1)"),
            );
        }
        ("textureDimensions", [_, level @ ..]) => {
            let level = level.first().map(|level| rewrite.joined(level.clone()));
            let sides = format!("vec2u({size}.xy)");
            rewrite.remove(code.inside(open));
            rewrite.replace(open - 1, "vec2u");
            rewrite.replace(
                at,
                match level {
                    Some(level) => format!("max({sides} >> vec2u(u32({level})), vec2u(1))"),
                    None => sides,
                },
            );
        }
        _ => return Err(unsupported()),
    }
    Ok(())
}
