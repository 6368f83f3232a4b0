//! Threads that call into a driver, which nothing can interrupt.

use std::sync::Mutex;
use std::thread::{Builder, JoinHandle};

use super::{GpuError, lock};

/// Dropping it waits for its threads, since a driver can crash a process that ends while a thread
/// is inside it.
#[derive(Default)]
pub struct Background(Mutex<Vec<JoinHandle<()>>>);

impl Background {
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) -> Result<(), GpuError> {
        let mut threads = lock(&self.0);
        threads.retain(|thread| !thread.is_finished());
        threads.push(Builder::new().spawn(work).map_err(GpuError::failed)?);
        Ok(())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        for thread in lock(&self.0).drain(..) {
            _ = thread.join();
        }
    }
}
