//! Passes that share one file, which is read once for each: ISF's, and those of glslViewer and glsl-canvas.

use serde_json::{Map, Value};

use super::Words;
use crate::picture::{Dimension, Size};
use crate::source::limits::PASSES;
use crate::source::passes::{Canvas, Feed};
use crate::source::sides;

/// The names under which GLSL Sandbox, KodeLife and Bonzomatic give a shader its own last frame.
const LAST_FRAME: [&str; 4] = ["backbuffer", "bb", "prevFrame", "texPreviousFrame"];

/// One pass of the file.
#[derive(Clone, Default)]
pub(in crate::source) struct Target {
    /// The sampler that reads what it draws.
    pub sampler: Option<String>,
    /// Tells the code which pass it is.
    pub prelude: String,
    pub canvas: Canvas,
    pub is_clamped: bool,
}

/// The pass that a sampler reads in the pass of an index: the last before it to draw into that target.
pub(in crate::source) fn feed(targets: &[Target], reader: usize, sampler: &str) -> Option<Feed> {
    let is_source = |&pass: &usize| targets[pass].sampler.as_deref() == Some(sampler);
    let pass = ((0..targets.len()).filter(is_source)).max_by_key(|&pass| (pass < reader, pass))?;
    Some(Feed::Pass(pass, Dimension::Flat))
}

/// From `PASSES`. `number` gives the value of an input, which a size may name.
pub(super) fn of_isf(
    passes: &[Map<String, Value>],
    number: impl Fn(&str) -> Option<f64>,
) -> Result<Vec<Target>, String> {
    if passes.len() > PASSES {
        return Err(format!("a shader may have at most {PASSES} passes"));
    }
    let target = |(index, pass): (usize, &Map<String, Value>)| {
        let side = |key: &str| {
            let formula = match pass.get(key) {
                Some(Value::String(formula)) => formula.clone(),
                Some(Value::Number(pixels)) => pixels.to_string(),
                _ => format!("${key}"),
            };
            sides::resolved(&formula, &number).ok_or_else(|| {
                format!("the {key} \"{formula}\" is not a size that can be worked out")
            })
        };
        let is_float =
            (pass.get("FLOAT")).is_some_and(|is| *is == true || *is == 1 || *is == "true");
        let sampler = pass.get("TARGET").and_then(Value::as_str).map(String::from);
        Ok(Target {
            prelude: format!("const int PASSINDEX = {index};"),
            canvas: match index + 1 < passes.len() {
                true => Canvas::Sized([side("WIDTH")?, side("HEIGHT")?]),
                false => Canvas::Picture,
            },
            is_clamped: sampler.is_some() && !is_float,
            sampler,
        })
    };
    match passes {
        [] => [Map::new()].iter().enumerate().map(target).collect(),
        _ => passes.iter().enumerate().map(target).collect(),
    }
}

/// The passes under `#ifdef BUFFER_0` and `#ifdef DOUBLE_BUFFER_0`, and then the one that is shown.
pub(super) fn of_macros(text: &str, words: &Words) -> Vec<Target> {
    let mut targets = vec![];
    for (prefix, sampler) in [
        ("BUFFER_", "u_buffer"),
        ("DOUBLE_BUFFER_", "u_doubleBuffer"),
    ] {
        let numbers = words
            .0
            .iter()
            .filter_map(|word| word.strip_prefix(prefix)?.parse().ok());
        for number in std::collections::BTreeSet::<usize>::from_iter(numbers) {
            let sampler = format!("{sampler}{number}");
            if words.has(&format!("sampler2D {sampler}")) && targets.len() + 1 < PASSES {
                targets.push(Target {
                    prelude: format!("#define {prefix}{number}\n"),
                    canvas: commented_size(text, &sampler).unwrap_or_default(),
                    sampler: Some(sampler),
                    is_clamped: false,
                });
            }
        }
    }
    // A template may declare one that the shader never reads.
    let is_read = |name: &&str| words.0.iter().filter(|word| *word == name).count() > 1;
    let is_declared = |name: &&str| words.has(&format!("sampler2D {name}"));
    let last_frame = LAST_FRAME.into_iter().filter(is_declared).find(is_read);
    targets.push(Target {
        sampler: last_frame.map(String::from),
        is_clamped: last_frame.is_some(),
        ..Target::default()
    });
    targets
}

/// As in `uniform sampler2D u_buffer0; // 512x512`, or `// 0.5` for a fraction of the picture.
fn commented_size(text: &str, sampler: &str) -> Option<Canvas> {
    let line = text.split_once(&format!("{sampler};"))?.1.lines().next()?;
    let word = line.trim_start().strip_prefix("//")?.trim();
    Some(Canvas::Sized(match word.parse::<Size>() {
        Ok(Size { width, height }) => [width, height].map(|side| side.to_string()),
        Err(_) => {
            let fraction = word
                .parse::<f64>()
                .ok()
                .filter(|number| number.is_normal())?;
            ["WIDTH", "HEIGHT"].map(|side| format!("{side} * {fraction:?}"))
        }
    }))
}
