//! The commands. Each has a module, and `options` holds what they share.

mod dump;
mod export;
mod fit;
mod grad;
mod inputs;
mod options;
mod render;
mod wires;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use shaderfit::internals::cpu::InstructionSet;
use shaderfit::internals::files::{self, WriteError};

const EXAMPLES: &str = "\
Examples:
  shaderfit                                             open the window on an example
  shaderfit fit photo.jpg -o photo.glsl                 draw a picture with a starter
  shaderfit fit logo.png --shader logo.glsl -o fitted.glsl
  shaderfit render fitted.glsl -o large.png --size 2048x2048
  shaderfit export fitted.glsl -o fitted.wgsl
  shaderfit wires logo.glsl";

/// Fits the numbers in a fragment shader to a picture, hard edges included.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Pictures, shaders or a project to open in the window
    files: Vec<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    Fit(fit::Fit),
    Render(render::Render),
    Wires(wires::Wires),
    Grad(grad::Grad),
    Export(export::Export),
    Dump(dump::Dump),
    /// Prints a script that completes these commands in a shell
    #[command(
        after_help = "Example:\n  shaderfit completions bash > ~/.local/share/bash-completion/completions/shaderfit"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    conclude(run(Arguments::parse())).into()
}

/// Prints any error, and gives the exit status.
fn conclude(result: Result<()>) -> u8 {
    let Err(error) = result else {
        return 0;
    };
    if let Some(misuse) = error.downcast_ref::<clap::Error>() {
        _ = misuse.print();
        return 2;
    }
    let cause = error
        .downcast_ref()
        .or(error.downcast_ref().map(|WriteError { cause, .. }| cause));
    // Whoever closed the pipe has read enough.
    if cause.is_some_and(|cause: &io::Error| cause.kind() == ErrorKind::BrokenPipe) {
        return 0;
    }
    let message = error.to_string();
    eprintln!(
        "error: {}",
        message.trim_start_matches("error: ").trim_end()
    );
    1
}

fn run(arguments: Arguments) -> Result<()> {
    InstructionSet::chosen().map_err(anyhow::Error::msg)?;
    match arguments.command {
        Some(Command::Fit(command)) => command.run(),
        Some(Command::Render(command)) => command.run(),
        Some(Command::Wires(command)) => command.run(),
        Some(Command::Grad(command)) => command.run(),
        Some(Command::Export(command)) => command.run(),
        Some(Command::Dump(command)) => command.run(),
        Some(Command::Completions { shell }) => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Arguments::command(), "shaderfit", &mut script);
            print(String::from_utf8_lossy(&script))
        }
        None => open_window(arguments.files),
    }
}

#[cfg(feature = "window")]
fn open_window(files: Vec<PathBuf>) -> Result<()> {
    Ok(shaderfit::app::run(files)?)
}

#[cfg(not(feature = "window"))]
fn open_window(_: Vec<PathBuf>) -> Result<()> {
    anyhow::bail!("this build has no window: see `shaderfit --help` for the commands")
}

/// Bad usage that the parser cannot see by itself.
fn misuse(message: &str) -> anyhow::Error {
    clap::Error::raw(
        clap::error::ErrorKind::ArgumentConflict,
        format!("{message}\n"),
    )
    .into()
}

/// An output that would replace an input or another output is bad usage.
fn check_outputs<'a>(outputs: &[&Path], inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
    files::check_outputs(outputs, &inputs.collect::<Vec<_>>()).map_err(|error| {
        match error.cause.kind() {
            ErrorKind::InvalidInput => misuse(&error.to_string()),
            _ => error.into(),
        }
    })
}

/// Unlike `println!`, this does not panic on a closed pipe.
fn print(text: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(
        io::stdout().lock(),
        "{}",
        text.to_string().trim_end()
    )?)
}

/// The f64 that prints as an f32 does: 0.1, not 0.10000000149.
fn number(value: f32) -> f64 {
    value.to_string().parse().expect("a float reads back")
}
