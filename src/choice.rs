//! Enums whose values a person picks by name, in a command or in the window.

use strum::{EnumMessage, VariantArray};

/// An enum that derives strum's `VariantArray` and `EnumMessage`.
pub trait Choice: Copy + VariantArray + EnumMessage {
    /// The value that has this name, or this alias.
    fn named(name: &str) -> Option<Self> {
        (Self::VARIANTS.iter().copied()).find(|value| {
            value
                .get_serializations()
                .iter()
                .any(|known| known.eq_ignore_ascii_case(name))
        })
    }

    /// Its name, as it is typed.
    fn label(self) -> &'static str {
        self.get_serializations()[0]
    }

    /// Its doc comment, as a line of help.
    fn help(self) -> &'static str {
        let comment = self.get_documentation().unwrap_or_default();
        comment.trim().trim_end_matches('.')
    }
}

impl<T: Copy + VariantArray + EnumMessage> Choice for T {}
