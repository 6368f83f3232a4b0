//! What happens off the UI thread.

pub mod chores;
pub mod drawing;
pub mod recovery;
pub mod same;
pub mod watch;
pub mod worker;
