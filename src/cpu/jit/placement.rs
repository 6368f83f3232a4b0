//! Machine code in memory, in whichever of a few places runs it fastest.
//!
//! On AMD's Zen, about one mapping in fourteen runs a kernel of some pages at half its speed. It goes
//! with the physical pages, which a process can neither choose nor see. So the first calls are timed.

use std::io;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use dynasmrt::cache_control;
use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};

const COPIES: usize = 3;
/// Longer code is too long for the caches in any place.
const LONGEST: usize = 128 << 10;
/// The calls that are timed, and how many in a row go to one copy.
const TRIALS: usize = 256 * COPIES;
const STINT: usize = 8;

#[cfg(test)]
thread_local! {
    /// Makes this thread act as one on a system that gives no executable memory.
    pub static IS_REFUSED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

pub struct Placement {
    /// Each with the sum of the logarithms of its trials' times, which one interruption hardly moves.
    copies: Vec<(ExecutableBuffer, AtomicU64)>,
    calls: AtomicUsize,
}

impl Placement {
    pub fn new(code: &[u8]) -> io::Result<Placement> {
        #[cfg(test)]
        if IS_REFUSED.get() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let copy = |_| {
            let mut buffer = MutableBuffer::new(code.len())?;
            buffer.set_len(code.len());
            buffer.copy_from_slice(code);
            flush_instruction_cache(&buffer)?;
            Ok((buffer.make_exec()?, AtomicU64::new(0)))
        };
        let copies = (0..if code.len() > LONGEST { 1 } else { COPIES }).map(copy);
        Ok(Placement {
            copies: copies.collect::<io::Result<_>>()?,
            calls: AtomicUsize::new(0),
        })
    }

    /// Must be called on each thread before it runs the code. Gives any of the copies.
    pub fn prepare(&self) -> &[u8] {
        self.copies
            .iter()
            .for_each(|copy| cache_control::prepare_for_execution(&copy.0));
        &self.copies[0].0
    }

    /// Gives `run` one of the copies, which all do the same.
    #[inline]
    pub fn with<T>(&self, run: impl FnOnce(&[u8]) -> T) -> T {
        let trial = (self.calls.load(Relaxed) < TRIALS)
            .then(|| (self.calls.fetch_add(1, Relaxed), Instant::now()));
        let (code, cost) = match trial {
            Some((call, _)) => &self.copies[call / STINT % self.copies.len()],
            None => self
                .copies
                .iter()
                .min_by_key(|copy| copy.1.load(Relaxed))
                .expect("there is a copy"),
        };
        let result = run(code);
        if let Some((_, began)) = trial {
            cost.fetch_add(
                (100.0 * (began.elapsed().as_nanos() as f32).ln()) as u64,
                Relaxed,
            );
        }
        result
    }
}

#[cfg(not(windows))]
fn flush_instruction_cache(code: &[u8]) -> io::Result<()> {
    cache_control::synchronize_icache(code);
    Ok(())
}

/// On Arm, dynasmrt would use the processor's cache instructions directly. Windows asks for this call instead.
#[cfg(windows)]
fn flush_instruction_cache(code: &[u8]) -> io::Result<()> {
    use std::ffi::c_void;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetCurrentProcess() -> *mut c_void;
        fn FlushInstructionCache(process: *mut c_void, start: *const c_void, bytes: usize) -> i32;
    }
    // SAFETY: the handle stands for this process, and the range is memory that it has mapped.
    match unsafe { FlushInstructionCache(GetCurrentProcess(), code.as_ptr().cast(), code.len()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
