//! The project being worked on, with its history and its compiled shader.

use std::path::PathBuf;
use std::sync::Arc;

use egui::Context;

use super::file::ProjectFile;
use super::history::History;
use super::start::{Start, heirs};
use crate::app::work::same::Same;
use crate::app::work::worker::Worker;
use crate::project::{Mask, PictureFile, Project, Script};
use crate::source::{Diagnostic, Wire};
use crate::{Error, Shader};

pub struct Document {
    pub project: Project,
    pub history: History<Project>,
    /// The project as it was opened or last saved, and its file if it has one.
    pub saved: Project,
    pub file: Option<ProjectFile>,
    /// The last text that compiled.
    pub shader: Option<Same<Shader>>,
    /// Why the present text does not.
    pub fault: Option<Diagnostic>,
    /// The shader before it was first fitted.
    pub start: Option<Start>,
    /// Whether the shader is of use only for this picture, as a starter's is, and goes when it goes.
    pub is_tied_to_picture: bool,
    /// The script that `shader` or `fault` is about.
    compiled: Script,
    /// Whether the text was rewritten since it last compiled, which may have renamed wires.
    retyped: bool,
    /// Whether values were written into `shader` since it was read. What a number is taken for depends on its value.
    revalued: bool,
    compiler: Worker<Script, (Script, Result<Shader, Error>)>,
}

impl Document {
    pub fn new(ctx: &Context, project: Project, path: Option<PathBuf>) -> Self {
        let mut history = History::default();
        history.amend(&project);
        let compile = |script: Script| {
            let shader = script.source().map_err(Error::from).and_then(Shader::new);
            (script, shader)
        };
        Self {
            saved: project.clone(),
            project,
            history,
            file: path.map(ProjectFile::at),
            shader: None,
            fault: None,
            start: None,
            compiled: Script::default(),
            retyped: false,
            revalued: false,
            is_tied_to_picture: false,
            compiler: Worker::new(ctx, compile),
        }
    }

    /// Takes in what was compiled, and asks for what has changed. New values are read afresh only when
    /// it `is_calm`, since a gesture or a fit goes by the wires as they were when it began.
    pub fn update(&mut self, is_calm: bool) {
        let answer = self.compiler.answer();
        let is_wanted = |(script, _): &(Script, _)| {
            !self.is_compiled() || self.revalued && is_calm && *script == self.compiled
        };
        if let Some((script, outcome)) = answer.filter(is_wanted) {
            self.revalued = false;
            match outcome {
                Ok(shader) => {
                    self.take(shader);
                    self.retyped &= script != self.project.shader;
                }
                Err(error) => self.fault = Some(diagnostic(error, &script)),
            }
            self.compiled = script;
        }
        if self.project.shader.is_blank() {
            (self.shader, self.fault, self.start) = (None, None, None);
            (self.compiled, self.revalued) = (self.project.shader.clone(), false);
        } else if (!self.is_compiled() || self.revalued && is_calm) && !self.compiler.is_busy() {
            self.compiler.ask_again(self.project.shader.clone());
        }
    }

    fn take(&mut self, shader: Shader) {
        let old = self.shader.take();
        let old = old.as_ref().map_or(&[][..], |old| old.wires());
        if self.retyped && !self.project.wires.is_empty() {
            self.carry_choices(old, shader.wires());
        }
        if let Some(start) = &mut self.start {
            start.follow(if self.retyped { old } else { &[] }, shader.wires());
        }
        (self.shader, self.fault) = (Some(Same::new(shader)), None);
    }

    /// A wire's lock outlasts an edit of its statement. A choice that finds no wire stays, for when its
    /// statement is pasted back.
    fn carry_choices(&mut self, old: &[Wire], new: &[Wire]) {
        let take =
            |(wire, heir): (&Wire, _)| Some((heir, self.project.wires.remove(wire.anchor())?));
        for (heir, choice) in Vec::from_iter(heirs(old, new).into_iter().filter_map(take)) {
            self.project.wires.insert(Wire::anchor(heir).into(), choice);
        }
        self.history.amend(&self.project);
    }

    /// Whether the wires are those that a fit would find in the present text.
    pub fn is_read(&self) -> bool {
        self.is_compiled() && !self.revalued
    }

    pub fn is_busy(&self) -> bool {
        !self.is_compiled() || self.compiler.is_busy()
    }

    /// Whether the compiler has spoken on the present text.
    pub fn is_compiled(&self) -> bool {
        self.compiled == self.project.shader
    }

    /// The shader, if it is that of the present text.
    pub fn current(&self) -> Option<&Same<Shader>> {
        self.shader
            .as_ref()
            .filter(|_| self.fault.is_none() && self.is_compiled())
    }

    pub fn is_unsaved(&self) -> bool {
        self.project != self.saved
    }

    pub fn set_picture(&mut self, picture: PictureFile) {
        if self.is_tied_to_picture {
            self.set_script(Script::default());
        }
        (self.project.picture, self.project.mask) = (Some(picture), Mask::default());
    }

    /// Puts an unrelated shader in place of the text.
    pub fn set_script(&mut self, script: Script) {
        self.project.wires.clear();
        (self.project.shader, self.start, self.retyped) = (script, None, false);
        self.is_tied_to_picture = false;
    }

    /// Takes the shader that a starter made.
    pub fn set_drawn(&mut self, shader: Same<Shader>) {
        self.set_script(Script::new(shader.source().name(), &[]));
        self.set_shader(shader);
        self.is_tied_to_picture = true;
    }

    /// Puts another version of the same shader in place of the text.
    pub fn retype(&mut self, bytes: &[u8]) {
        *self.project.shader.wired_mut() = bytes.into();
        (self.retyped, self.is_tied_to_picture) = (true, false);
        if self.project.shader.name.is_empty() {
            self.project.shader.name = "untitled.glsl".into();
        }
    }

    pub fn undo(&mut self) {
        self.history.undo(&mut self.project);
        (self.retyped, self.is_tied_to_picture) = (false, false);
    }

    pub fn redo(&mut self) {
        self.history.redo(&mut self.project);
        (self.retyped, self.is_tied_to_picture) = (false, false);
    }

    /// Writes one value for each wire into the text. Only lifted wires may change, so nothing is compiled.
    pub fn set_values(&mut self, values: &[f32]) {
        let changed = self.current().filter(|shader| shader.values() != values);
        if let Some(Ok(shader)) = changed.map(|shader| shader.with_values(values)) {
            self.set_shader(Same::new(shader));
        }
    }

    fn set_shader(&mut self, shader: Same<Shader>) {
        *self.project.shader.wired_mut() = Arc::from(shader.source().bytes());
        (self.compiled, self.revalued) = (self.project.shader.clone(), true);
        (self.shader, self.fault) = (Some(shader), None);
    }

    /// Brings back the numbers from before the first fit, and their spelling too if nothing else was typed.
    pub fn reset(&mut self) {
        if let Some(now) = self.current().cloned()
            && let Some(start) = self.start.take()
        {
            match start.as_typed(&now) {
                Some(shader) => self.set_shader(shader),
                None => self.set_values(&start.values),
            }
        }
    }
}

fn diagnostic(error: Error, script: &Script) -> Diagnostic {
    match error {
        Error::Source(error) => error.0,
        Error::Compile(error) => error.0,
        other => Diagnostic::of_file(&script.name, other),
    }
}
