//! What happens off the UI thread.

pub mod drawing;
pub mod recovery;
pub mod same;
pub mod tasks;
pub mod watch;
pub mod worker;
