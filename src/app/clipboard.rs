//! Joins egui's copy and paste to the system's clipboard.

use egui::{ColorImage, Event, Key, OutputCommand};

/// Opened on first use, and then kept: on X11 what was copied lasts only as long as this does.
#[derive(Default)]
pub struct Clipboard(Option<arboard::Clipboard>);

impl Clipboard {
    fn open(&mut self) -> Result<&mut arboard::Clipboard, arboard::Error> {
        let clipboard = self.0.take().map_or_else(arboard::Clipboard::new, Ok)?;
        Ok(self.0.insert(clipboard))
    }

    /// Turns the keys for cut, copy and paste into those events.
    pub fn serve_shortcuts(&mut self, events: &mut [Event]) {
        for event in events {
            let meant = match *event {
                Event::Key {
                    key,
                    pressed: true,
                    modifiers,
                    ..
                } if modifiers.command_only() => match key {
                    Key::X => Some(Event::Cut),
                    Key::C => Some(Event::Copy),
                    Key::V => self.contents().ok(),
                    _ => None,
                },
                _ => None,
            };
            if let Some(meant) = meant {
                *event = meant;
            }
        }
    }

    fn contents(&mut self) -> Result<Event, arboard::Error> {
        let clipboard = self.open()?;
        if let Ok(text) = clipboard.get_text() {
            return Ok(Event::Paste(text.replace("\r\n", "\n")));
        }
        let image = clipboard.get_image()?;
        let image = ColorImage::from_rgba_unmultiplied([image.width, image.height], &image.bytes);
        Ok(Event::PasteImage(image.into()))
    }

    pub fn serve_copies(&mut self, commands: &[OutputCommand]) -> Result<(), arboard::Error> {
        for command in commands {
            match command {
                OutputCommand::CopyText(text) => self.open()?.set_text(text)?,
                OutputCommand::CopyImage(image) => self.open()?.set_image(arboard::ImageData {
                    width: image.width(),
                    height: image.height(),
                    bytes: image.as_raw().into(),
                })?,
                _ => {}
            }
        }
        Ok(())
    }
}
