//! The window.
//!
//! `state` holds what it knows, `work` does everything slow on other threads, and `ui` draws.
//! A frame ([`App::ui`](eframe::App::ui)) takes in what the threads have finished, draws, and then
//! asks them for whatever the person has changed. `actions` are the commands behind buttons and
//! keys, `steering` is how numbers are changed by hand, and `opening` is how files come in and go out.

mod actions;
mod clipboard;
mod opening;
mod state;
mod steering;
mod ui;
mod work;

use std::path::{Path, PathBuf};

use egui::{Context, IconData, Ui, ViewportBuilder};

use self::clipboard::Clipboard;
use self::opening::Leaving;
use self::state::document::Document;
use self::state::fitting::Fitting;
use self::state::previews::{Overlays, Previews};
use self::state::touching::Touching;
use self::ui::{Dialog, Listing, Panels};
use self::work::recovery::Recovery;
use self::work::tasks::{Item, Tasks};
use self::work::watch::Watch;
use crate::gpu::GpuError;
use crate::project::Project;
use crate::{Picture, gallery};

const NAME: &str = "shaderfit";
/// The key under which recent files are stored.
const RECENT: &str = "recent";
/// Typing that pauses for longer than this, in seconds, starts a new step of undo.
const TYPING_PAUSE: f64 = 0.8;

/// Why the window could not be opened.
#[derive(Debug, thiserror::Error)]
#[error("cannot open the window: {0}\nThe commands work without it: see `shaderfit --help`.")]
pub struct WindowError(String);

/// Opens the window on `files`, or on an example if there are none, and returns when it is closed.
pub fn run(files: Vec<PathBuf>) -> Result<(), WindowError> {
    let icon = Picture::decode(gallery::ICON).expect("the icon is a sound picture");
    let viewport = ViewportBuilder::default()
        .with_app_id(NAME)
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([1024.0, 640.0])
        .with_icon(IconData {
            rgba: icon.to_rgba8(),
            width: icon.size().width,
            height: icon.size().height,
        });
    let options = eframe::NativeOptions {
        viewport,
        wgpu_options: wgpu_options(),
        // Dithering would make the colours on screen differ from the exported ones.
        dithering: false,
        clipboard_shortcuts: false,
        ..Default::default()
    };
    let create = |creation: &eframe::CreationContext| {
        let folder = eframe::storage_dir(NAME);
        Ok(Box::new(App::new(creation, files, folder.as_deref())) as _)
    };
    eframe::run_native(NAME, options, Box::new(create)).map_err(|error| {
        WindowError(match error {
            eframe::Error::Wgpu(_) => GpuError::NoAdapter.to_string(),
            eframe::Error::WinitEventLoop(_) => "found no display to show it on".into(),
            other => other.to_string(),
        })
    })
}

/// The window is one texture, and eframe would ask for those of at most 8,192 pixels a side.
fn wgpu_options() -> eframe::egui_wgpu::WgpuConfiguration {
    let mut setup = eframe::egui_wgpu::WgpuSetupCreateNew::without_display_handle();
    setup.device_descriptor = std::sync::Arc::new(|adapter| wgpu::DeviceDescriptor {
        required_limits: adapter.limits(),
        ..Default::default()
    });
    eframe::egui_wgpu::WgpuConfiguration {
        wgpu_setup: setup.into(),
        ..Default::default()
    }
}

/// The window's state, which eframe drives.
pub struct App {
    ctx: Context,
    document: Document,
    fitting: Fitting,
    previews: Previews,
    overlays: Overlays,
    touching: Touching,
    tasks: Tasks,
    /// On the shader's file, if it was opened from one.
    watch: Option<Watch>,
    recovery: Option<Recovery>,
    clipboard: Clipboard,
    /// The latest first.
    recent: Vec<PathBuf>,
    /// What is to happen once unsaved work has been saved or given up.
    leaving: Option<Leaving>,
    /// How many times the project has given way to another job, so that a slow save is not credited to the wrong one.
    job: usize,
    panels: Panels,
    dialog: Option<Dialog>,
    /// The last thing that went wrong, until it is dismissed, and the last that went well.
    error: Option<String>,
    told: String,
    title: String,
    last_typed: f64,
}

impl App {
    /// Unsaved work is kept under `state_folder`.
    pub fn new(
        creation: &eframe::CreationContext,
        files: Vec<PathBuf>,
        state_folder: Option<&Path>,
    ) -> Self {
        let ctx = &creation.egui_ctx;
        ui::theme::install(ctx);
        if let Some(state) = &creation.wgpu_render_state {
            let pixels = state.device.limits().max_texture_dimension_2d as f32;
            let points = egui::Vec2::splat(pixels / ctx.pixels_per_point());
            ctx.send_viewport_cmd(egui::ViewportCommand::MaxInnerSize(points));
        }
        let recent = creation
            .storage
            .and_then(|storage| eframe::get_value(storage, RECENT));
        let mut app = Self {
            ctx: ctx.clone(),
            document: Document::new(ctx, Project::default(), None),
            fitting: Fitting::default(),
            previews: Previews::new(ctx),
            overlays: Overlays::default(),
            touching: Touching::new(ctx),
            tasks: Tasks::new(ctx),
            watch: None,
            recovery: None,
            clipboard: Clipboard::default(),
            recent: recent.unwrap_or_default(),
            leaving: None,
            job: 0,
            panels: Panels::new(ctx),
            dialog: None,
            error: None,
            told: String::new(),
            title: String::new(),
            last_typed: f64::NEG_INFINITY,
        };
        match state_folder
            .map(|folder| Recovery::new(ctx, &folder.join("unsaved")))
            .transpose()
        {
            Ok(recovery) => app.recovery = recovery,
            Err(cause) => {
                app.error = Some(format!("Unsaved work will not survive a crash: {cause}"))
            }
        }
        if files.is_empty() {
            app.open_example(&gallery::EXAMPLES[0], Item::Greeting);
        } else {
            app.tasks.open_files(files);
        }
        app
    }

    /// The project as it now stands.
    pub fn project(&self) -> &Project {
        &self.document.project
    }

    /// Whether any thread but a fit's is still working towards what the window shows.
    pub fn is_busy(&self) -> bool {
        self.document.is_busy()
            || self.touching.is_busy()
            || self.previews.is_busy()
            || self.tasks.is_busy()
            || self.panels.start.is_busy()
            || self.recovery.as_ref().is_some_and(Recovery::is_busy)
    }

    /// Trades questions and answers with the other threads.
    fn exchange(&mut self) {
        for event in self.tasks.events() {
            match event {
                Ok(event) => self.handle(event),
                Err(error) => self.fail(error),
            }
        }
        if let Some(bytes) = self.watch.as_ref().and_then(Watch::change) {
            self.reload(&bytes);
        }
        self.take_touches();
        let (held, was_fitting) = (self.is_held(), self.fitting.is_active());
        self.document.update(!held && !self.fitting.has_run());
        let notify = || self.tasks.notifier();
        let whole_loss = self.previews.whole_loss();
        if let Err(error) =
            (self.fitting).update(&self.ctx, &mut self.document, held, whole_loss, notify)
        {
            self.fail(error);
        }
        if was_fitting && !self.fitting.is_active() {
            self.panels.list(Listing::Moved);
        }
        (self.previews).update(&self.document, &self.fitting, &self.overlays, held);
        let is_unsaved = self.document.is_unsaved() || self.fitting.progress.is_some();
        let unsaved = || is_unsaved.then(|| self.fitting.best(&self.document));
        if let Some(Err(error)) = self
            .recovery
            .as_mut()
            .map(|recovery| recovery.keep(unsaved))
        {
            self.fail(format!("Unsaved work will not survive a crash: {error}"));
        }
    }

    fn fail(&mut self, error: impl ToString) {
        self.error = Some(error.to_string());
        self.leaving.take_if(|_| self.dialog.is_none());
    }

    /// Whether a gesture of the pointer is going on. A drag of the picture lasts until its last answer.
    fn is_held(&self) -> bool {
        self.ctx.input(|input| input.pointer.any_down()) || self.touching.hold.is_some()
    }

    fn record_history(&mut self) {
        let (now, held) = (self.ctx.input(|input| input.time), self.is_held());
        let typing = self.ctx.text_edit_focused() && now - self.last_typed < TYPING_PAUSE;
        let document = &mut self.document;
        // Clearing the shader for a starter and taking the starter's are one step.
        let drawing = self.fitting.is_active() && document.project.shader.is_blank();
        document
            .history
            .record(&document.project, held || typing || drawing);
    }

    fn update_title(&mut self) {
        let file = self
            .document
            .file
            .as_ref()
            .and_then(|file| file.path.file_name());
        let name = file.map_or(self.project().shader.name.as_str().into(), |name| {
            name.to_string_lossy()
        });
        let mark = if self.document.is_unsaved() { "*" } else { "" };
        let title = format!("{name}{mark} - {NAME}");
        if title != self.title {
            self.title.clone_from(&title);
            self.ctx
                .send_viewport_cmd(egui::ViewportCommand::Title(title));
        }
    }
}

impl eframe::App for App {
    /// Also runs while the window is hidden, so that a fit can finish and closing still asks.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        self.exchange();
        self.record_history();
        if ctx.input(|input| input.viewport().close_requested()) {
            self.on_close_requested();
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.take_drops_and_pastes();
        self.take_shortcuts();
        let before = self.project().clone();
        self.show(ui);
        if *self.project() != before {
            self.fitting.ending = None;
            self.ctx.request_repaint();
        }
        if self.touching.hold.is_some() && !ui.input(|input| input.pointer.primary_down()) {
            self.touching.release();
            self.ctx.request_repaint();
        }
        self.record_history();
        self.update_title();
    }

    fn raw_input_hook(&mut self, _: &Context, input: &mut egui::RawInput) {
        self.clipboard.serve_shortcuts(&mut input.events);
    }

    fn output_hook(&mut self, _: &Context, output: &mut egui::FullOutput) {
        if let Err(error) = self
            .clipboard
            .serve_copies(&output.platform_output.commands)
        {
            self.fail(format!("Cannot copy: {error}"));
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, RECENT, &self.recent);
    }

    /// The system can end the window without a request to close.
    fn on_exit(&mut self) {
        self.fitting.end(&mut self.document);
        if let Some(recovery) = self.recovery.take_if(|_| !self.document.is_unsaved()) {
            recovery.close();
        }
    }
}
