//! Colours, sizes and spacing, in light and dark.

use egui::{
    Color32, Context, CornerRadius, FontFamily, FontId, Stroke, Style, TextStyle, Theme, Ui, vec2,
};

use crate::autodiff::PerFamily;

/// The surfaces are near neutral, so that they do not tint the pictures beside them.
pub struct Palette {
    pub ground: Color32,
    pub panel: Color32,
    pub well: Color32,
    pub control: Color32,
    pub line: Color32,
    pub text: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    pub error: Color32,
    pub added: Color32,
    pub keyword: Color32,
    pub kind: Color32,
}

/// Bright in both themes, as they are drawn on pictures.
pub const FAMILY_COLOURS: PerFamily<Color32> =
    PerFamily([rgb(0x22c7ee), rgb(0xf7b500), rgb(0x4fd14f), rgb(0xff4fa8)]);

const DARK: Palette = Palette {
    ground: rgb(0x121315),
    panel: rgb(0x1d1e21),
    well: rgb(0x17181a),
    control: rgb(0x303237),
    line: rgb(0x303237),
    text: rgb(0xe2e3e6),
    faint: rgb(0x92969e),
    accent: rgb(0xf5a742),
    on_accent: rgb(0x1a1206),
    error: rgb(0xff7b72),
    added: rgb(0x7ee08a),
    keyword: rgb(0xc9a0f5),
    kind: rgb(0x6fc3e8),
};

const LIGHT: Palette = Palette {
    ground: rgb(0xe4e5e8),
    panel: rgb(0xf6f6f7),
    well: rgb(0xffffff),
    control: rgb(0xe1e2e6),
    line: rgb(0xd2d4d9),
    text: rgb(0x16171a),
    faint: rgb(0x5f636b),
    accent: rgb(0xb95a00),
    on_accent: rgb(0xffffff),
    error: rgb(0xc4281c),
    added: rgb(0x17722e),
    keyword: rgb(0x7b34c4),
    kind: rgb(0x0a6a94),
};

const fn rgb(code: u32) -> Color32 {
    let [_, red, green, blue] = code.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

impl Palette {
    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode {
            &DARK
        } else {
            &LIGHT
        }
    }

    fn apply(&self, style: &mut Style) {
        style.text_styles.extend([
            (TextStyle::Small, FontId::proportional(11.5)),
            (TextStyle::Body, FontId::proportional(13.5)),
            (TextStyle::Button, FontId::proportional(13.5)),
            (TextStyle::Heading, FontId::proportional(20.0)),
            (TextStyle::Monospace, FontId::monospace(12.0)),
        ]);
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(6.0, 6.0);
        style.spacing.button_padding = vec2(8.0, 3.0);
        style.spacing.interact_size.y = 22.0;
        style.spacing.slider_rail_height = 4.0;

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill) = (self.panel, self.panel);
        (visuals.extreme_bg_color, visuals.weak_text_color) = (self.well, Some(self.faint));
        (visuals.error_fg_color, visuals.hyperlink_color) = (self.error, self.accent);
        visuals.window_stroke = Stroke::new(1.0, self.line);
        visuals.menu_corner_radius = CornerRadius::same(8);
        visuals.selection.bg_fill = self.panel.lerp_to_gamma(self.accent, 0.28);
        visuals.selection.stroke = Stroke::new(1.0, self.text);
        visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.55 };
        // A blinking cursor would keep an idle window drawing.
        visuals.text_cursor.blink = false;
        visuals.text_cursor.stroke.color = self.accent;

        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, self.line);
        widgets.noninteractive.fg_stroke.color = self.text;
        let states = [
            (&mut widgets.inactive, 0.0),
            (&mut widgets.open, 0.08),
            (&mut widgets.hovered, 0.1),
            (&mut widgets.active, 0.18),
        ];
        for (state, lift) in states {
            state.bg_fill = self.control.lerp_to_gamma(self.text, lift);
            (state.weak_bg_fill, state.fg_stroke) = (state.bg_fill, Stroke::new(1.0, self.text));
            (state.corner_radius, state.expansion) = (CornerRadius::same(5), 0.0);
        }
        widgets.hovered.bg_stroke.color = self.faint.gamma_multiply(0.5);
        widgets.active.bg_stroke.color = self.accent;
    }
}

pub fn install(ctx: &Context) {
    // Only the monospace font has arrows.
    let mut fonts = egui::FontDefinitions::default();
    let monospace = fonts.families[&FontFamily::Monospace][0].clone();
    let proportional = fonts.families.entry(FontFamily::Proportional);
    proportional.or_default().push(monospace);
    ctx.set_fonts(fonts);
    ctx.style_mut_of(Theme::Dark, |style| DARK.apply(style));
    ctx.style_mut_of(Theme::Light, |style| LIGHT.apply(style));
}
