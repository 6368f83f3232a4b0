//! Gives everything a name that is legal, unambiguous and as near the author's as can be.

use naga::keywords::wgsl;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::export::tree::{Dialect, Program, Role, Stmt};
use crate::source::Language;
use crate::source::vocabulary::is_type;

/// What the code round a translated shader declares.
const FRAME: &str = "main vertex fragment inputs wires Inputs Wires made outColor u_resolution u_time \
    iResolution iTime iTimeDelta iFrame iFrameRate iSampleRate iMouse iDate iChannelTime iChannelResolution \
    iChannel0 iChannel1 iChannel2 iChannel3 iSampler0 iSampler1 iSampler2 iSampler3 u_tex0 u_tex1 u_tex2 u_tex3";

/// Makes every name unique. Locals avoid the top level's names, as Godot allows no shadowing.
pub fn assign(program: &mut Program, dialect: Dialect, also_taken: &'static str) {
    let reserved: FxHashSet<&str> = reserved(dialect)
        .chain(FRAME.split_whitespace())
        .chain([also_taken])
        .collect();
    let is_reserved = |name: &str| {
        reserved.contains(name)
            || is_type(name, Language::Glsl)
            || dialect == Dialect::Hlsl && is_hlsl_type(name)
    };

    let mut top = Scope::default();
    for function in program.functions.iter_mut().rev().take(1) {
        top.claim(&mut function.name, is_reserved);
    }
    // Apps set uniforms by name, so those choose first.
    let (uniforms, others): (Vec<_>, Vec<_>) = (program.variables.iter_mut())
        .filter(|variable| matches!(variable.role, Role::Global | Role::Constant | Role::Wire(_)))
        .partition(|variable| matches!(variable.role, Role::Wire(_)));
    for variable in uniforms.into_iter().chain(others) {
        top.claim(&mut variable.name, is_reserved);
    }
    let helpers = program.functions.len() - 1;
    for function in &mut program.functions[..helpers] {
        top.claim(&mut function.name, is_reserved);
    }
    for record in &mut program.structs {
        top.claim(&mut record.name, is_reserved);
    }
    let is_taken = |name: &str| is_reserved(name) || top.taken.contains(name);
    for record in &mut program.structs {
        let mut members = Scope::default();
        record
            .members
            .iter_mut()
            .for_each(|(name, _)| members.claim(name, is_taken));
    }

    for function in &program.functions {
        let mut mentioned: Vec<_> = function
            .parameters
            .iter()
            .map(|parameter| parameter.var)
            .collect();
        Stmt::walk(&function.body, &mut |statement| {
            for expr in statement.exprs() {
                expr.walk(&mut |expr| mentioned.extend(expr.as_variable()));
            }
        });
        // The author's variables choose first.
        mentioned.sort_by_key(|var| (program.variables[var.0].role == Role::Temporary, *var));
        mentioned.dedup();
        let mut locals = Scope::default();
        for var in mentioned {
            let variable = &mut program.variables[var.0];
            if matches!(
                variable.role,
                Role::Parameter | Role::Local | Role::Temporary
            ) {
                locals.claim(&mut variable.name, is_taken);
            }
        }
    }
}

#[derive(Default)]
struct Scope {
    taken: FxHashSet<String>,
    /// The last number put after each stem.
    numbers: FxHashMap<String, usize>,
}

impl Scope {
    fn claim(&mut self, name: &mut String, is_taken_outside: impl Fn(&str) -> bool) {
        let stem = stem(name);
        name.clone_from(&stem);
        while is_taken_outside(name) || !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            *name = format!("{stem}_{number}");
        }
    }
}

/// ASCII letters and digits with single underscores between, and no prefix that is spoken for.
fn stem(name: &str) -> String {
    let words = name
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let words: Vec<&str> = words
        .skip_while(|word| matches!(*word, "sf" | "gl" | "GL" | "webgl"))
        .collect();
    match words.join("_") {
        stem if stem.starts_with(|first: char| first.is_ascii_alphabetic()) => stem,
        stem => format!("v{stem}"),
    }
}

fn reserved(dialect: Dialect) -> impl Iterator<Item = &'static str> {
    let (lists, wgsl): (&[&str], &[&[&str]]) = match dialect {
        Dialect::Glsl => (&[include_str!("reserved/glsl.txt")], &[]),
        Dialect::Godot => (
            &[
                include_str!("reserved/glsl.txt"),
                include_str!("reserved/godot.txt"),
            ],
            &[],
        ),
        Dialect::Hlsl => (
            &[
                include_str!("reserved/glsl.txt"),
                include_str!("reserved/hlsl.txt"),
            ],
            &[],
        ),
        Dialect::Wgsl => (&[], &[wgsl::RESERVED, wgsl::BUILTIN_IDENTIFIERS]),
    };
    lists
        .iter()
        .flat_map(|list| list.split_whitespace())
        .chain(wgsl.concat())
}

/// Such as `float3`, `half` or `int2x2`.
fn is_hlsl_type(name: &str) -> bool {
    let scalar = name.trim_end_matches(['1', '2', '3', '4', 'x']);
    matches!(
        scalar,
        "float" | "half" | "double" | "fixed" | "int" | "uint" | "dword" | "bool"
    )
}
