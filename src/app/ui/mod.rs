//! The window's layout, with a file for each part of it.

mod advice;
mod dialogs;
mod editor;
mod export;
mod frames;
mod help;
mod inputs;
mod passes;
mod picker;
mod plot;
mod settings;
mod setup;
mod start;
pub mod theme;
mod toolbar;
mod views;
mod widgets;
mod wires;

use std::ops::Range;

use egui::{
    Align2, CentralPanel, Context, FontId, Frame, Id, LayerId, Margin, Order, Panel, ScrollArea, Ui,
};

pub use self::dialogs::Dialog;
use self::editor::Editor;
use self::start::StartScreen;
use self::theme::Palette;
use self::views::Views;
pub use self::wires::Listing;
use self::wires::WireTable;
use super::App;

const SETTINGS_WIDTH: f32 = 264.0;
const NARROWEST_VIEWS: f32 = 420.0;

/// What the parts remember between frames.
pub struct Panels {
    pub views: Views,
    pub start: StartScreen,
    pub sides_hidden: bool,
    editor: Editor,
    wires: WireTable,
}

impl Panels {
    pub fn new(ctx: &Context) -> Self {
        Self {
            views: Views::default(),
            start: StartScreen::new(ctx),
            sides_hidden: false,
            editor: Editor::default(),
            wires: WireTable::default(),
        }
    }

    /// Scrolls to the top of a shader that has just been opened.
    pub fn rewind(&mut self) {
        self.list(Listing::All);
        self.editor.seek(0..0);
    }

    /// Shows other wires in the table, from its top.
    pub fn list(&mut self, listing: Listing) {
        (self.wires.listing, self.wires.sought) = (listing, Some(usize::MAX));
        self.wires.search.clear();
    }

    /// Scrolls the table and the source to a wire.
    pub fn reveal(&mut self, wire: usize, span: Range<usize>) {
        self.wires.sought = Some(wire);
        self.editor.seek(span);
    }

    pub fn find(&mut self, ctx: &Context) {
        self.sides_hidden = false;
        self.editor.find(ctx);
    }
}

impl App {
    pub(super) fn show(&mut self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        let panel = |across, down| {
            Frame::new()
                .fill(palette.panel)
                .inner_margin(Margin::symmetric(across, down))
        };
        let window = ui.available_size();
        Panel::top("toolbar")
            .frame(panel(12, 8))
            .show(ui, |ui| self.toolbar(ui));
        Panel::bottom("status")
            .frame(panel(12, 2))
            .show(ui, |ui| self.status_bar(ui));
        if !self.panels.sides_hidden {
            let code = Panel::left("code")
                .frame(panel(0, 0))
                .default_size(0.32 * window.x);
            code.size_range(320.0..=(window.x - SETTINGS_WIDTH - NARROWEST_VIEWS).max(320.0))
                .show(ui, |ui| {
                    let wires = Panel::bottom("wires").frame(panel(12, 8)).resizable(true);
                    let wires = wires
                        .default_size(0.4 * window.y)
                        .size_range(150.0..=(window.y - 360.0).max(150.0));
                    wires.show(ui, |ui| self.wire_table(ui));
                    CentralPanel::no_frame().show(ui, |ui| self.editor(ui));
                });
            let settings = Panel::right("settings").frame(panel(0, 0)).resizable(false);
            settings.exact_size(SETTINGS_WIDTH).show(ui, |ui| {
                let scroll = ScrollArea::vertical().auto_shrink(false);
                scroll
                    .content_margin(Margin::symmetric(12, 8))
                    .show(ui, |ui| {
                        self.fit_settings(ui);
                        self.starter_settings(ui);
                        self.mask_settings(ui);
                        self.input_settings(ui);
                        self.setup_settings(ui);
                    });
            });
        }
        let plot = Panel::bottom("plot").frame(panel(12, 8)).resizable(false);
        plot.exact_size((0.17 * window.y).round().max(120.0))
            .show(ui, |ui| self.plot(ui));
        let centre = CentralPanel::no_frame().frame(panel(10, 8).fill(palette.ground));
        centre.show(ui, |ui| {
            self.banners(ui);
            self.views(ui);
        });
        self.show_dialog();
        show_drop_hint(ui);
    }
}

fn show_drop_hint(ui: &Ui) {
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        let painter = ui
            .ctx()
            .layer_painter(LayerId::new(Order::Foreground, Id::unique("drop")));
        let (window, palette) = (ui.ctx().content_rect(), Palette::of(ui));
        painter.rect_filled(window, 0, palette.ground.gamma_multiply(0.85));
        let hint = "Drop a picture, a shader or a project";
        painter.text(
            window.center(),
            Align2::CENTER_CENTER,
            hint,
            FontId::proportional(26.0),
            palette.accent,
        );
    }
}
