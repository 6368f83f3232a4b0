//! The project being worked on, with its history and its compiled shader.

use std::path::PathBuf;
use std::sync::Arc;

use egui::Context;
use rustc_hash::FxHashSet;

use super::file::ProjectFile;
use super::history::History;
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
    pub start: Option<Same<Shader>>,
    /// Whether the shader is of use only for this picture, as a starter's is, and goes when it goes.
    pub is_tied_to_picture: bool,
    /// The script that `shader` or `fault` is about.
    compiled: Script,
    /// Whether the text was rewritten since it last compiled, which may have renamed wires.
    retyped: bool,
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
            is_tied_to_picture: false,
            compiler: Worker::new(ctx, compile),
        }
    }

    /// Takes in what was compiled, and asks for what has changed.
    pub fn update(&mut self) {
        let answer = self.compiler.answer();
        let is_overtaken = self.is_compiled();
        if let Some((script, outcome)) = answer.filter(|_| !is_overtaken) {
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
            self.compiled = self.project.shader.clone();
        } else if !self.is_compiled() && !self.compiler.is_busy() {
            self.compiler.ask_again(self.project.shader.clone());
        }
    }

    fn take(&mut self, shader: Shader) {
        if self.retyped {
            self.carry_choices_to(shader.wires());
        }
        let same_code = |start: &Same<Shader>| {
            start.module().key() == shader.module().key()
                && start.wires().len() == shader.wires().len()
        };
        self.start = self.start.take().filter(same_code);
        (self.shader, self.fault) = (Some(Same::new(shader)), None);
    }

    /// An anchor ends when its own statement is edited, and the wire's lock must outlast that. A choice
    /// that finds no wire stays, for when its statement is pasted back.
    fn carry_choices_to(&mut self, new: &[Wire]) {
        let Some(old) = self.shader.as_ref().map(|shader| shader.wires()) else {
            return;
        };
        // Twins that have become more or fewer are told apart by their values.
        let left = |own: &'_ [Wire], other: &[Wire]| {
            let kept: FxHashSet<&str> = other.iter().map(Wire::anchor).collect();
            Vec::from_iter((0..own.len()).filter(|&index| !kept.contains(own[index].anchor())))
        };
        let (gone, mut come) = (left(old, new), left(new, old));
        let (is_like_for_like, mut moved) = (gone.len() == come.len(), vec![]);
        for (place, &index) in gone.iter().enumerate() {
            let wire = &old[index];
            let has_value = |&other: &usize| new[other].value == wire.value;
            let heir = match is_like_for_like {
                _ if self.project.wires.is_empty() => break,
                true => Some(come[place]),
                false => come
                    .iter()
                    .position(has_value)
                    .map(|place| come.remove(place)),
            };
            let choice = heir.and_then(|_| self.project.wires.remove(wire.anchor()));
            moved.extend(heir.zip(choice));
        }
        for (heir, choice) in moved {
            self.project.choose(&new[heir], choice);
        }
        self.history.amend(&self.project);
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
        self.project.shader.bytes = bytes.into();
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
        if let Some(Ok(shader)) = self.current().map(|shader| shader.with_values(values)) {
            self.set_shader(Same::new(shader));
        }
    }

    fn set_shader(&mut self, shader: Same<Shader>) {
        self.project.shader.bytes = Arc::from(shader.source().bytes());
        self.compiled = self.project.shader.clone();
        (self.shader, self.fault) = (Some(shader), None);
    }

    /// Brings back the numbers from before the first fit, and their spelling too if nothing else was typed.
    pub fn reset(&mut self) {
        let Some((now, start)) = self.current().cloned().zip(self.start.clone()) else {
            return;
        };
        let respelled = |shader: &Shader| {
            shader
                .source()
                .with_values(&vec![-f32::MAX; now.wires().len()])
        };
        if respelled(&start).bytes() == respelled(&now).bytes() {
            self.set_shader(start);
        } else {
            self.set_values(&start.values());
        }
        self.start = None;
    }
}

fn diagnostic(error: Error, script: &Script) -> Diagnostic {
    match error {
        Error::Source(error) => error.0,
        Error::Compile(error) => error.0,
        other => Diagnostic::of_file(&script.name, other),
    }
}
