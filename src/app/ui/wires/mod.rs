//! The table of wires. Only the rows in view are built, so thousands cost no more than twenty.

mod details;
mod row;
mod spot;

use std::ops::RangeInclusive;

use egui::{Button, ComboBox, Frame, Margin, Panel, RichText, ScrollArea, TextEdit, Ui, vec2};

use super::widgets::{at_right, title};
use crate::app::App;
use crate::source::{Role, Wire};

const ROW_HEIGHT: f32 = 22.0;
const ROW_GAP: f32 = 2.0;

/// Which wires the table shows.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Listing {
    #[default]
    All,
    Free,
    /// Since before the fit, the largest effect first.
    Moved,
    /// Those that draw the spot that was clicked, the foremost first.
    Spot,
    Of(Role),
}

const LISTINGS: [(Listing, &str); 12] = [
    (Listing::All, "All wires"),
    (Listing::Free, "Free wires"),
    (Listing::Moved, "Moved"),
    (Listing::Spot, "This spot"),
    (Listing::Of(Role::Colour), "Colours"),
    (Listing::Of(Role::Position), "Positions"),
    (Listing::Of(Role::Size), "Sizes"),
    (Listing::Of(Role::Angle), "Angles"),
    (Listing::Of(Role::Frequency), "Frequencies"),
    (Listing::Of(Role::Gain), "Gains"),
    (Listing::Of(Role::Exponent), "Exponents"),
    (Listing::Of(Role::Count), "Counts"),
];

#[derive(Default)]
pub struct WireTable {
    pub listing: Listing,
    /// A wire to scroll to.
    pub sought: Option<usize>,
    pub search: String,
    /// The slider being dragged keeps its span, which would otherwise follow its value.
    held: Option<(usize, RangeInclusive<f32>)>,
}

#[derive(PartialEq)]
enum Row<'w> {
    /// Above the wires of a function, or of none.
    Heading(Option<&'w str>),
    Wire(usize),
}

impl App {
    pub(super) fn wire_table(&mut self, ui: &mut Ui) {
        ui.take_available_space();
        let shader = self.document.shader.clone();
        let wires = shader.as_ref().map_or(&[][..], |shader| shader.wires());
        // The previews learn of a new shader a frame later.
        let wires = &wires[..wires.len().min(self.previews.free.len())];
        let listed = self.listed(wires);
        if self.document.fault.is_some() {
            ui.disable();
        }
        self.wire_header(ui, wires, &listed);
        if self.panels.wires.listing == Listing::Spot {
            self.spot_bar(ui);
        }
        if let Some(index) = (self.overlays.selected_wire).filter(|&index| index < wires.len()) {
            let margin = Margin {
                top: 6,
                ..Margin::ZERO
            };
            let details = Panel::bottom("wire details").frame(Frame::new().inner_margin(margin));
            details.show(ui, |ui| self.wire_details(ui, &wires[index], index));
        }

        let rows = rows(wires, &listed, self.panels.wires.listing);
        ui.spacing_mut().item_spacing.y = ROW_GAP;
        let mut scroll = ScrollArea::vertical()
            .auto_shrink(false)
            .min_scrolled_height(0.0);
        if let Some(wire) = self.panels.wires.sought.take() {
            let row = rows.iter().position(|row| *row == Row::Wire(wire));
            let above = row.unwrap_or_default().saturating_sub(2);
            scroll = scroll.vertical_scroll_offset(above as f32 * (ROW_HEIGHT + ROW_GAP));
        }
        let label_width = row::label_width(ui, listed.iter().map(|&index| &wires[index]));
        scroll.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, shown| {
            for row in &rows[shown] {
                match *row {
                    Row::Heading(function) => heading(ui, function),
                    Row::Wire(index) => {
                        let id = ui.scope_id().with(index);
                        ui.scope_builder(egui::UiBuilder::new().scope_id(id), |ui| {
                            ui.horizontal(|ui| self.wire_row(ui, wires, index, label_width));
                        });
                    }
                }
            }
        });
    }

    /// The wires that the listing and the search leave, in their order.
    fn listed(&mut self, wires: &[Wire]) -> Vec<usize> {
        let table = &mut self.panels.wires;
        let moved = self.touching.moved(&self.document);
        let spot = self.touching.spot.as_ref();
        let is_over = match table.listing {
            Listing::Moved => moved.is_empty(),
            Listing::Spot => spot.is_none(),
            _ => false,
        };
        if is_over {
            table.listing = Listing::All;
        }
        let mut listed = match table.listing {
            Listing::Moved => moved,
            Listing::Spot => spot.and_then(|spot| spot.wires.clone()).unwrap_or_default(),
            _ => (0..wires.len()).collect(),
        };
        let search = table.search.to_lowercase();
        let is_found = |wire: &Wire| {
            let words = [&wire.name, wire.label(), wire.function().unwrap_or("")];
            search.is_empty() || (words.iter()).any(|word| word.to_lowercase().contains(&search))
        };
        listed.retain(|&index| {
            wires.get(index).is_some_and(is_found)
                && match table.listing {
                    Listing::Free => self.previews.free[index],
                    Listing::Of(role) => wires[index].role == role,
                    _ => true,
                }
        });
        listed
    }

    fn wire_header(&mut self, ui: &mut Ui, wires: &[Wire], listed: &[usize]) {
        ui.horizontal(|ui| {
            title(ui, "Wires").on_hover_text("The numbers in the shader that a fit may move");
            let free = self.previews.free[..wires.len()].iter();
            let free = free.filter(|&&is_free| is_free).count();
            ui.label(format!("{free} free of {}", wires.len()));
            at_right(ui, |ui| {
                for (name, is_free) in [("Lock all", false), ("Free all", true)] {
                    let button = ui.add(Button::new(name).frame_when_inactive(false));
                    if button.on_hover_text("All that are listed").clicked() {
                        for &index in listed {
                            self.set_free(&wires[index], index, is_free);
                        }
                    }
                }
            });
        });
        ui.horizontal(|ui| {
            at_right(ui, |ui| {
                self.listing_choice(ui, wires);
                let search = TextEdit::singleline(&mut self.panels.wires.search)
                    .hint_text("Search")
                    .margin(vec2(6.0, 3.0));
                ui.add(search.desired_width(ui.available_width()))
                    .accessible_name("Search wires");
            });
        });
    }

    fn listing_choice(&mut self, ui: &mut Ui, wires: &[Wire]) {
        let chosen = &mut self.panels.wires.listing;
        let shown = LISTINGS.iter().find(|(listing, _)| listing == chosen);
        let list = ComboBox::from_id_salt("listing").width(110.0).height(400.0);
        let list = list.selected_text(shown.map_or("", |shown| shown.1));
        let list = list.show_ui(ui, |ui| {
            for (listing, name) in LISTINGS {
                let has_any = match listing {
                    Listing::All | Listing::Free => true,
                    Listing::Moved => !self.touching.moved(&self.document).is_empty(),
                    Listing::Spot => self.touching.spot.is_some(),
                    Listing::Of(role) => wires.iter().any(|wire| wire.role == role),
                };
                if has_any {
                    ui.selectable_value(chosen, listing, name);
                }
            }
        });
        list.response.accessible_name("Which wires");
    }
}

/// Wires that are ranked keep their order, and others go under their functions.
fn rows<'w>(wires: &'w [Wire], listed: &[usize], listing: Listing) -> Vec<Row<'w>> {
    let has_functions = listed
        .iter()
        .any(|&index| wires[index].function().is_some());
    let is_grouped = has_functions && !matches!(listing, Listing::Moved | Listing::Spot);
    let mut rows = vec![];
    for group in listed.chunk_by(|&one, &next| wires[one].function() == wires[next].function()) {
        rows.extend(is_grouped.then(|| Row::Heading(wires[group[0]].function())));
        rows.extend(group.iter().map(|&index| Row::Wire(index)));
    }
    rows
}

fn heading(ui: &mut Ui, function: Option<&str>) {
    let text = function.map_or("Outside functions".into(), |name| format!("{name}()"));
    ui.horizontal(|ui| {
        ui.label(RichText::new(text).small().weak());
        ui.add(egui::Separator::default().horizontal());
    });
}
