//! Turns a shader's entry points into plain functions, and calls the fragment one.

use crate::front::rewrite::Rewrite;
use crate::source::outline::Function;
use crate::source::outline::wgsl::{Member, attributes_end, members, struct_members};
use crate::source::{Code, Diagnostic, Syntax};

/// The pixel as WebGPU counts it, from the top left.
const PIXEL: &str = "vec2f(sf_position.x, sf_inputs.resolution.y - sf_position.y)";

/// Gives the statements that call the fragment function and name its colour `sf_colour`.
pub(super) fn call(syntax: &Syntax, rewrite: &mut Rewrite) -> Result<String, Diagnostic> {
    let code = &syntax.code;
    let fragment = match entry_points(syntax, "fragment")[..] {
        [] => return Err(code.files.fault("found no `@fragment fn`")),
        [only] => only,
        [_, second, ..] => {
            return Err(code.fault_at(
                second.name,
                "a shader can have only one `@fragment` function",
            ));
        }
    };
    for at in code
        .outermost(code.indices())
        .filter(|&at| code.is(at, "@"))
    {
        rewrite.remove(at..attributes_end(code, at));
    }
    for function in &syntax.outline.functions {
        for parameter in members(code, function.name + 1) {
            rewrite.remove(parameter.attributes);
        }
    }

    let corners = entry_points(syntax, "vertex")
        .first()
        .and_then(|vertex| Corners::of(code, vertex));
    let arguments = arguments(code, &members(code, fragment.name + 1), &|input| {
        fragment_input(code, input, corners.as_ref())
    })?;
    let colour = match result_members(code, fragment) {
        None => String::new(),
        Some(members) => match members
            .iter()
            .find(|member| member.attribute(code, "location") == Some("0"))
        {
            Some(colour) => format!(".{}", code.text(colour.name)),
            None => {
                return Err(code.fault_at(fragment.name, "the colour must be at `@location(0)`"));
            }
        },
    };
    let setup = corners.map(|corners| corners.setup).unwrap_or_default();
    Ok(format!(
        "{setup}let sf_colour = {}({arguments}){colour};",
        code.text(fragment.name)
    ))
}

fn entry_points<'a>(syntax: &'a Syntax, stage: &str) -> Vec<&'a Function> {
    let Syntax { code, outline, .. } = syntax;
    let attributes = code
        .outermost(code.indices())
        .filter(|&at| code.before(at) == "@" && code.is(at, stage));
    attributes
        .filter_map(|at| {
            outline.functions.get(
                outline
                    .functions
                    .partition_point(|function| function.name < at),
            )
        })
        .collect()
}

/// The members of the struct that a function returns, if it returns one.
fn result_members(code: &Code, function: &Function) -> Option<Vec<Member>> {
    struct_members(code, code.before(function.body.start))
}

/// An argument for each input, with structs of inputs built from their members.
fn arguments(
    code: &Code,
    inputs: &[Member],
    value: &dyn Fn(&Member) -> Result<String, Diagnostic>,
) -> Result<String, Diagnostic> {
    let argument = |input: &Member| match struct_members(code, code.text(input.ty.start)) {
        Some(members) => {
            let values: Vec<String> = members.iter().map(value).collect::<Result<_, _>>()?;
            Ok(format!(
                "{}({})",
                code.text(input.ty.start),
                values.join(", ")
            ))
        }
        None => value(input),
    };
    Ok(inputs
        .iter()
        .map(argument)
        .collect::<Result<Vec<_>, _>>()?
        .join(", "))
}

fn fragment_input(
    code: &Code,
    input: &Member,
    corners: Option<&Corners>,
) -> Result<String, Diagnostic> {
    let value = match (input.attribute(code, "builtin"), corners) {
        (Some("position"), _) => Some(format!("vec4f({PIXEL}, 0, 1)")),
        (Some("front_facing"), _) => Some("true".to_owned()),
        (Some(_), _) => None,
        (None, Some(corners)) => corners.interpolated(code, input),
        (None, None) => code
            .text(input.ty.start)
            .starts_with("vec2")
            .then(|| format!("{PIXEL} / sf_inputs.resolution.xy")),
    };
    value.ok_or_else(|| {
        code.fault_at(
            input.name,
            "nothing supplies this input: use the position, or a `vec2f` texture coordinate",
        )
    })
}

/// The first triangle of a vertex function that needs no buffers. What it hands to the fragment
/// function is extended over the whole picture, as a triangle or a quad that covers the screen does.
struct Corners {
    setup: String,
    outputs: Vec<Member>,
}

impl Corners {
    fn of(code: &Code, vertex: &Function) -> Option<Self> {
        let outputs = result_members(code, vertex)?;
        let position = code.text(
            outputs
                .iter()
                .find(|output| output.attribute(code, "builtin") == Some("position"))?
                .name,
        );
        let mut setup = String::new();
        for corner in 0..3 {
            let index = |input: &Member| match input.attribute(code, "builtin") {
                Some("vertex_index") => Ok(corner.to_string()),
                Some(_) => Ok("0".to_owned()),
                None => Err(code.fault_at(input.name, "this input comes from a buffer")),
            };
            let arguments = arguments(code, &members(code, vertex.name + 1), &index).ok()?;
            setup += &format!(
                "let sf_corner_{corner} = {}({arguments});\n",
                code.text(vertex.name)
            );
            setup += &format!(
                "let sf_to_{corner} = sf_corner_{corner}.{position}.xy / sf_corner_{corner}.{position}.w \
                 - (2 * sf_position.xy / sf_inputs.resolution.xy - 1);\n"
            );
        }
        setup += "let sf_areas = cross(vec3f(sf_to_0.x, sf_to_1.x, sf_to_2.x), vec3f(sf_to_0.y, sf_to_1.y, sf_to_2.y));\n";
        setup += "let sf_weights = sf_areas / (sf_areas.x + sf_areas.y + sf_areas.z);\n";
        Some(Self { setup, outputs })
    }

    fn interpolated(&self, code: &Code, input: &Member) -> Option<String> {
        let location = input.attribute(code, "location")?;
        let output = code.text(
            self.outputs
                .iter()
                .find(|output| output.attribute(code, "location") == Some(location))?
                .name,
        );
        if input.attribute(code, "interpolate") == Some("flat") {
            return Some(format!("sf_corner_0.{output}"));
        }
        Some(
            [0, 1, 2]
                .map(|corner| format!("sf_weights[{corner}] * sf_corner_{corner}.{output}"))
                .join(" + "),
        )
    }
}
