//! What happens off the UI thread.

pub mod drawing;
mod pace;
pub mod recovery;
pub mod same;
pub mod tasks;
pub mod touches;
pub mod watch;
pub mod worker;
