//! What the window knows. Nothing here draws, and nothing waits.

pub mod document;
pub mod draft;
pub mod file;
pub mod fitting;
pub mod history;
pub mod lines;
pub mod previews;
pub mod start;
pub mod touching;
