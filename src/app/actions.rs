//! The commands behind buttons and keys.

use egui::{Key, KeyboardShortcut, Modifiers};

use super::App;
use super::opening::Leaving;
use super::state::fitting::Phase;
use super::ui::Dialog;
use super::work::tasks::Item;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    New,
    Open,
    SaveAs,
    Save,
    Export,
    Redo,
    Undo,
    FitOrStop,
    PauseOrResume,
    Reset,
    Find,
    SidePanels,
    Help,
}

impl Action {
    /// A shortcut with Shift comes before the same one without, which would take it too.
    pub const ALL: [Self; 13] = [
        Self::New,
        Self::Open,
        Self::SaveAs,
        Self::Save,
        Self::Export,
        Self::Redo,
        Self::Undo,
        Self::FitOrStop,
        Self::PauseOrResume,
        Self::Reset,
        Self::Find,
        Self::SidePanels,
        Self::Help,
    ];

    pub fn shortcut(self) -> KeyboardShortcut {
        let (command, shifted) = (Modifiers::COMMAND, Modifiers::COMMAND | Modifiers::SHIFT);
        let (modifiers, key) = match self {
            Self::New => (command, Key::N),
            Self::Open => (command, Key::O),
            Self::SaveAs => (shifted, Key::S),
            Self::Save => (command, Key::S),
            Self::Export => (command, Key::E),
            Self::Redo => (shifted, Key::Z),
            Self::Undo => (command, Key::Z),
            Self::FitOrStop => (command, Key::Enter),
            Self::PauseOrResume => (command, Key::P),
            Self::Reset => (command, Key::R),
            Self::Find => (command, Key::F),
            Self::SidePanels => (command, Key::B),
            Self::Help => (Modifiers::NONE, Key::F1),
        };
        KeyboardShortcut::new(modifiers, key)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::New => "Start an empty project",
            Self::Open => "Open a picture, a shader, a project or an example",
            Self::SaveAs => "Save the project under another name",
            Self::Save => "Save shader, picture, locks and settings as a project",
            Self::Export => "Export or copy the shader or its picture",
            Self::Redo => "Redo",
            Self::Undo => "Undo an edit or a fit",
            Self::FitOrStop => "Fit, or stop and keep the best so far",
            Self::PauseOrResume => "Pause the fit, or resume it",
            Self::Reset => "Go back to the numbers from before the fit",
            Self::Find => "Find text in the source",
            Self::SidePanels => "Hide or show the side panels",
            Self::Help => "Show the keys and gestures",
        }
    }
}

impl App {
    /// Why `action` cannot be done now, if it cannot.
    pub(super) fn obstacle(&self, action: Action) -> Option<&'static str> {
        let (document, is_fitting) = (&self.document, self.fitting.is_active());
        let has_shader = !document.project.shader.is_blank() || self.fitting.drawn.is_some();
        match action {
            Action::Export if !has_shader => Some("There is no shader yet"),
            Action::Undo if !document.history.can_undo() && !is_fitting => Some("Nothing to undo"),
            Action::Redo if !document.history.can_redo() => Some("Nothing to redo"),
            Action::FitOrStop if is_fitting => None,
            Action::FitOrStop if document.project.picture.is_none() => {
                Some("Open a picture to fit to")
            }
            Action::FitOrStop | Action::Reset if document.fault.is_some() => {
                Some("The shader does not compile")
            }
            Action::PauseOrResume if !is_fitting => Some("No fit is running"),
            Action::Reset if document.start.is_none() => Some("Nothing has been fitted"),
            _ => None,
        }
    }

    pub(super) fn perform(&mut self, action: Action) {
        if self.obstacle(action).is_some() {
            return;
        }
        if matches!(action, Action::Undo | Action::Redo | Action::Reset) {
            self.touching.let_go();
        }
        let (document, fitting) = (&mut self.document, &mut self.fitting);
        match action {
            Action::New => self.leave(Leaving::Open(vec![(Item::Project(Box::default()), None)])),
            Action::Open => self.ask(Dialog::open()),
            Action::SaveAs => {
                self.ask(Dialog::save(self.suggested_path(crate::project::EXTENSION)))
            }
            Action::Save => {
                match document.file.clone() {
                    Some(file) if file.is_replaced() => {
                        self.ask(Dialog::save(file.path));
                        self.error = Some("Something else has written this file since it was opened or saved here.".into());
                    }
                    Some(file) => self.save_project(file.path),
                    None => self.perform(Action::SaveAs),
                }
            }
            Action::Export => self.ask(Dialog::export(
                self.suggested_path(&format!("fitted.{}", self.own_extension())),
            )),
            Action::Undo => {
                fitting.end(document);
                document.undo();
                fitting.forget();
            }
            Action::Redo => {
                document.redo();
                fitting.forget();
            }
            Action::FitOrStop if fitting.phase == Phase::Stopping => {}
            Action::FitOrStop if fitting.is_active() => fitting.phase = Phase::Stopping,
            Action::FitOrStop => {
                fitting.begin();
                self.touching.spot = None;
                self.overlays.selected_wire = None;
                self.told.clear();
            }
            Action::PauseOrResume if fitting.phase == Phase::Paused => {
                fitting.phase = Phase::Running
            }
            Action::PauseOrResume => fitting.phase = Phase::Paused,
            Action::Reset => {
                fitting.end(document);
                document.history.record(&document.project, false);
                document.reset();
                fitting.forget();
            }
            Action::Find => self.panels.find(&self.ctx),
            Action::SidePanels => self.panels.sides_hidden ^= true,
            Action::Help => self.ask(Dialog::help()),
        }
        self.ctx.request_repaint();
    }

    pub(super) fn ask(&mut self, dialog: Dialog) {
        (self.dialog, self.error) = (Some(dialog), None);
    }

    /// Runs before any widget, so that undo is the window's and not the editor's own.
    pub(super) fn take_shortcuts(&mut self) {
        if self.dialog.is_some() {
            return;
        }
        let also_redo = (
            Action::Redo,
            KeyboardShortcut::new(Modifiers::COMMAND, Key::Y),
        );
        let shortcuts = Action::ALL.map(|action| (action, action.shortcut()));
        for (action, shortcut) in shortcuts.into_iter().chain([also_redo]) {
            if self
                .ctx
                .input_mut(|input| input.consume_shortcut(&shortcut))
            {
                self.perform(action);
            }
        }
    }
}
