//! Runs glslang, and has naga read the SPIR-V.

use glslang::error::GlslangError;
use glslang::{Compiler, CompilerOptions, ShaderInput, ShaderMessage, ShaderSource, ShaderStage};
use naga::front::spv;

use super::patches::patch;
use crate::front::rewrite::Lifted;
use crate::source::{Diagnostic, TokenKind};

pub(super) fn read(lifted: &Lifted) -> Result<naga::Module, Diagnostic> {
    let code = lifted.code;
    let is_foreign = |&at: &usize| {
        let text = code.text(at);
        matches!(code.tokens[at].kind, TokenKind::Stray | TokenKind::Quoted)
            || !text.is_ascii()
            || text.starts_with('#')
    };
    if let Some(at) = code.indices().find(is_foreign) {
        return Err(code.fault_at(
            at,
            format!(
                "`{}` has no place here in GLSL",
                code.text(at).escape_debug()
            ),
        ));
    }
    let compiler =
        Compiler::acquire().ok_or_else(|| code.files.fault("the GLSL compiler did not start"))?;
    let words = compile(compiler, &lifted.text).map_err(|error| explain(lifted, &error))?;
    let words = patch(&words).map_err(|cause| code.files.fault(cause))?;
    let options = spv::Options {
        adjust_coordinate_space: false,
        ..spv::Options::default()
    };
    let module = spv::Frontend::new(words.into_iter(), &options).parse();
    module.map_err(|cause| {
        code.files
            .fault(format!("the shader uses something unsupported: {cause}"))
    })
}

fn compile(compiler: &Compiler, text: &str) -> Result<Vec<u32>, GlslangError> {
    let source = ShaderSource::from(text);
    let options = CompilerOptions {
        messages: ShaderMessage::SUPPRESS_WARNINGS,
        ..CompilerOptions::default()
    };
    let input = ShaderInput::new(
        &source,
        ShaderStage::Fragment,
        &options,
        None::<&[(&str, Option<&str>)]>,
        None,
    )?;
    compiler.create_shader(input)?.compile()
}

/// The first error of glslang's log, which has lines such as `ERROR: 0:12: 'x' : undeclared identifier`.
fn explain(lifted: &Lifted, error: &GlslangError) -> Diagnostic {
    let code = lifted.code;
    let (GlslangError::ParseError(log) | GlslangError::LinkError(log)) = error else {
        return code.files.fault(error);
    };
    let mut lines = log
        .log
        .lines()
        .skip_while(|line| !line.starts_with("ERROR: "));
    let first = lines
        .next()
        .unwrap_or_default()
        .trim_start_matches("ERROR: ");
    let Some((line, message)) = first
        .strip_prefix("0:")
        .and_then(|rest| rest.split_once(": "))
    else {
        // The linker names a function on the next line, as in `shade(vf2;`.
        let cause = first
            .trim_start_matches("Linking fragment stage: ")
            .trim_end_matches([':', ' ']);
        let function = lines
            .next()
            .and_then(|line| line.trim().split_once('('))
            .map(|(name, _)| name);
        return lifted.fault_at(
            code.indices().find(|&at| Some(code.text(at)) == function),
            tidy(cause),
        );
    };
    let (subject, cause) = message
        .strip_prefix('\'')
        .and_then(|rest| rest.split_once("' : "))
        .unwrap_or(("", message));
    let subject = subject.trim_start_matches("sf_");
    let noticed = line.parse().ok().and_then(|line| lifted.token_on(line));
    let mut cause = tidy(cause);
    if !subject.trim().is_empty() {
        cause = format!("`{subject}`: {cause}");
    }
    // To the parser a wire, too, starts with a name.
    if let Some(at) = noticed {
        cause = cause.replace(
            "unexpected IDENTIFIER",
            &format!("unexpected `{}`", code.text(at)),
        );
    }
    let explained = lifted.explanation(noticed).map_or(cause, str::to_owned);
    // A call is found wanting at its closing bracket, but is better shown by its name.
    let call = noticed.and_then(|at| {
        code.callee(code.partner(at))
            .filter(|_| code.is(at, ")") && !subject.is_empty())
    });
    lifted.fault_at(call.or(noticed), explained)
}

/// Leaves out the storage and precision that glslang spells out with every type.
fn tidy(cause: &str) -> String {
    const NOISE: [&str; 9] = [
        "temp", "global", "highp", "mediump", "lowp", "const", "uniform", "readonly", "buffer",
    ];
    // This one would name the buffer that a number or an input is now read from.
    if cause.contains("l-value required") {
        return "only a variable that is neither constant nor an input can be changed".to_owned();
    }
    // The parser's stack is full.
    if cause.contains("memory exhausted") {
        return "this expression nests too deep".to_owned();
    }
    let mut tidied = String::new();
    for (index, part) in cause.replace("can't", "cannot").split('\'').enumerate() {
        let is_quoted = index % 2 == 1;
        if is_quoted {
            let ty = part
                .rsplit_once(')')
                .map_or(part, |(_, after_layout)| after_layout);
            let words: Vec<&str> = ty
                .split_whitespace()
                .filter(|word| !NOISE.contains(word))
                .collect();
            tidied += &format!("`{}`", words.join(" "));
        } else {
            tidied += part;
        }
    }
    tidied.split_whitespace().collect::<Vec<_>>().join(" ")
}
