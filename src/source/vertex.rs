//! Joins a vertex shader to its fragment shader, so that the two are one fragment shader.
//!
//! Each pixel runs the vertex shader at the four corners of the quad, and interpolates the varyings.
//! That work is the same for all pixels, so the compiler hoists it, and it is differentiated like any other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::diagnostic::Diagnostic;
use super::edits::{Edits, Outlined, Piece};
use super::files::Files;
use super::lexer::Language;
use super::outline::Variable;
use super::vocabulary::float_components;

/// What a vertex shader has built in, old and new.
pub(super) const MACROS: &str = "
#define attribute in
#define varying out
#define gl_Position sf_clip
#define gl_PointSize sf_point_size
#define gl_VertexID sf_corner
#define gl_VertexIndex sf_corner
#define gl_InstanceID 0
#define gl_InstanceIndex 0
#define gl_Vertex sf_corner_position
#define gl_MultiTexCoord0 sf_corner_uv
#define gl_ModelViewProjectionMatrix mat4(1)
#define gl_ModelViewMatrix mat4(1)
#define gl_ProjectionMatrix mat4(1)
#define ftransform() sf_corner_position
";

const BUILT_INS: &str = "uniform vec2 sf_size;
    vec4 sf_clip, sf_corner_position, sf_corner_uv; float sf_point_size; int sf_corner;";

/// A varying of the fragment shader.
struct Varying {
    name: String,
    ty: String,
    /// What follows its name in a declaration.
    size: String,
    location: Option<String>,
    is_flat: bool,
    /// What to say if no vertex shader gives it.
    missing: Option<Diagnostic>,
}

/// `read` gives the vertex shader, in the files that it is handed.
pub(super) fn link(
    fragment: Outlined,
    read: impl FnOnce(Files) -> Result<Outlined, Diagnostic>,
) -> Result<Outlined, Diagnostic> {
    let code = &fragment.code;
    let (mut edits, mut varyings) = (Edits::default(), Vec::new());
    for variable in fragment.globals().filter(|found| is_varying(code, found)) {
        edits.remove(variable.qualifiers.clone());
        varyings.push(Varying::new(code, variable));
    }
    let uniforms = fragment.globals().filter(|found| found.is(code, "uniform"));
    let uniforms = (uniforms.map(|found| code.text(found.name).to_owned())).collect();
    let main = main_of(&fragment)?;
    edits.insert(0, "void sf_interpolate();");
    edits.insert(main + 1, "sf_interpolate();");
    edits.splice(main + 1..main + 1, initialise_again(&fragment));
    let Code { files, tokens, .. } = fragment.edited(edits)?.code;

    let vertex = read(files)?;
    let edits = adapt(&vertex, &varyings, &uniforms)?;
    let vertex = (vertex.edited(edits)?).changed(|vertex| run_at_corners(vertex, &varyings))?;
    let both = [tokens, vertex.code.tokens].concat();
    Outlined::new(vertex.code.files, both, Language::Glsl)
}

fn is_varying(code: &Code, variable: &Variable) -> bool {
    variable.is(code, "in") || variable.is(code, "varying")
}

/// The brace that opens `main`.
fn main_of(stage: &Outlined) -> Result<usize, Diagnostic> {
    let is_main = |name: usize| stage.code.is(name, "main") && stage.code.before(name) == "void";
    let main = (stage.outline.functions.iter()).find(|function| is_main(function.name));
    let cause = "a vertex shader and its fragment shader each need a `void main`";
    Ok(main
        .ok_or_else(|| stage.code.files.fault(cause))?
        .body
        .start)
}

fn location(code: &Code, variable: &Variable) -> Option<String> {
    let location = variable.qualifier(code, "location")?;
    Some(code.text(location + 2).to_owned())
}

impl Varying {
    fn new(code: &Code, variable: &Variable) -> Self {
        let (name, ty) = (code.text(variable.name), code.text(variable.ty.start));
        let cause = format!("the vertex shader gives no `{name}`");
        Self {
            name: name.to_owned(),
            ty: ty.to_owned(),
            size: code.joined(variable.ty.start + 1..variable.ty.end)
                + &code.joined(variable.size.clone()),
            location: location(code, variable),
            is_flat: variable.is(code, "flat") || float_components(ty).is_none(),
            missing: (!variable.uses.is_empty()).then(|| code.fault_at(variable.name, cause)),
        }
    }

    /// The statement that gives it its value at the pixel, from its copies at the corners.
    fn interpolation(&self) -> String {
        let name = &self.name;
        let blend = |index: &str| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|corner| format!("sf_{name}_{corner}{index}"));
            format!(
                "{name}{index} = {a} + sf_at.x * ({b} - {a}) + sf_at.y * ({c} - {a})
                    + sf_at.z * (({d} - {c}) - ({b} - {a}));"
            )
        };
        match (self.is_flat, self.size.is_empty()) {
            // As in a strip, the last corner of each triangle provokes.
            (true, _) => format!("if (sf_at.z <= 0.0) {name} = sf_{name}_2;"),
            (false, true) => blend(""),
            (false, false) => format!(
                "for (int sf_i = 0; sf_i < {name}.length(); sf_i++) {}",
                blend("[sf_i]")
            ),
        }
    }
}

/// Assigns again each global whose first value may come from a varying or an attribute.
fn initialise_again(stage: &Outlined) -> Vec<Piece> {
    let Outlined { code, outline } = stage;
    let mut statements = Vec::new();
    for variable in stage.globals().filter(|found| {
        let is_set_outside = found.is(code, "uniform") || is_varying(code, found);
        !found.is_constant(code) && !is_set_outside
    }) {
        let value = variable.value.clone().unwrap_or_default();
        if value.clone().any(|at| outline.referent(at).is_some()) {
            statements.push(format!("{} =", code.text(variable.name)).into());
            statements.extend(stage.pieces(value).chain([";".into()]));
        }
    }
    statements
}

/// Moves the vertex shader's own names out of the way, and points what it shares at the fragment
/// shader's declarations. An attribute gets its value at the present corner.
fn adapt(
    vertex: &Outlined,
    varyings: &[Varying],
    uniforms: &FxHashSet<String>,
) -> Result<Edits, Diagnostic> {
    let Outlined { code, outline } = vertex;
    let is_built_in = code.files.is_invented(code.tokens[main_of(vertex)?]);
    let by_name: FxHashMap<&str, &Varying> = (varyings.iter())
        .flat_map(|varying| {
            let keys = varying.location.iter().chain([&varying.name]);
            keys.map(move |key| (key.as_str(), varying))
        })
        .collect();
    let own = |name: usize| format!("sf_vertex_{}", code.text(name));
    let (mut edits, mut given) = (Edits::default(), FxHashSet::default());
    edits.insert(0, BUILT_INS);
    let attributes = vertex.globals().filter(|found| found.is(code, "in"));
    let is_alone = attributes.count() == 1;
    for variable in vertex.globals() {
        let name = code.text(variable.name);
        if variable.is(code, "uniform") {
            if uniforms.contains(name) {
                edits.replace(variable.name, own(variable.name));
            }
            continue;
        }
        let at_location = || by_name.get(location(code, variable)?.as_str());
        let varying = (by_name.get(name).or_else(at_location)).filter(|_| variable.is(code, "out"));
        given.extend(varying.map(|varying| &varying.name));
        edits.replace(variable.name, own(variable.name));
        for &at in &variable.uses {
            edits.replace(at, varying.map_or(own(at), |found| found.name.clone()));
        }
        if variable.is(code, "in") || variable.is(code, "out") {
            edits.remove(variable.qualifiers.clone());
        }
        if variable.is(code, "in") && !variable.uses.is_empty() {
            let unknown = format!("`{name}` is not a corner's position, uv, normal or colour");
            let value = attribute(name).or(is_alone.then_some("sf_corner_position"));
            let value = value.ok_or_else(|| code.fault_at(variable.name, unknown))?;
            let ty = code.text(variable.ty.start);
            edits.insert(variable.end, format!("= {ty}({value})"));
        }
    }
    let lacking =
        (varyings.iter()).filter(|varying| !is_built_in && !given.contains(&varying.name));
    if let Some(fault) = lacking.filter_map(|varying| varying.missing.clone()).next() {
        return Err(fault);
    }

    let functions = outline.functions.iter().map(|function| function.name);
    let structs = outline.structs.iter().map(|found| found.name);
    let names: FxHashSet<&str> = functions.chain(structs).map(|at| code.text(at)).collect();
    for at in code.indices().filter(|&at| names.contains(code.text(at))) {
        let is_variable = outline.referent(at).is_some() || outline.declares(at);
        if code.is_word(at) && code.before(at) != "." && !is_variable {
            edits.replace(at, own(at));
        }
    }
    Ok(edits)
}

/// The value of an attribute, as a `vec4`.
fn attribute(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    Some(match () {
        () if has(&["uv", "tex"]) && !has(&["vertex"]) || has(&["texcoord", "vertexuv"]) => {
            "sf_corner_uv"
        }
        () if has(&["normal"]) => "sf_corner_uv.zzwz",
        () if has(&["color", "colour"]) => "sf_corner_uv.wwww",
        () if has(&["pos", "vert", "corner"]) => "sf_corner_position",
        () => return None,
    })
}

/// Appends the function that the fragment shader's `main` begins with.
fn run_at_corners(vertex: &Outlined, varyings: &[Varying]) -> Edits {
    let mut pieces = vec![Piece::from(
        "void sf_run_corner(int corner) { sf_corner = corner;
            sf_corner_uv = vec4(corner & 1, corner >> 1, 0, 1);
            sf_corner_position = vec4(2.0 * sf_corner_uv.xy - 1.0, 0, 1);",
    )];
    pieces.extend(initialise_again(vertex));
    let mut text = "sf_vertex_main(); }\n".to_owned() + include_str!("vertex.glsl");
    text += "void sf_interpolate() {";
    for corner in 0..4 {
        text += &format!("sf_run_corner({corner}); vec3 sf_clip_{corner} = sf_clip.xyw;");
        for Varying { name, ty, size, .. } in varyings {
            text += &format!("{ty} sf_{name}_{corner} {size} = {name};");
        }
    }
    text += "vec3 sf_at = sf_place_in_quad(sf_clip_0, sf_clip_1, sf_clip_2, sf_clip_3);";
    text.extend(varyings.iter().map(Varying::interpolation));
    pieces.push((text + "}").into());
    let (mut edits, end) = (Edits::default(), vertex.code.tokens.len());
    edits.splice(end..end, pieces);
    edits
}
