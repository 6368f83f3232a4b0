//! Remembers the last few modules by their lifted text, so that editing a number compiles nothing.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Module;

const CAPACITY: usize = 16;

/// The latest first.
type Recent = VecDeque<(String, Module)>;

fn recent() -> MutexGuard<'static, Recent> {
    static RECENT: Mutex<Recent> = Mutex::new(VecDeque::new());
    RECENT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn key(code: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(code)
}

pub(super) fn recall(text: &str) -> Option<Module> {
    let mut recent = recent();
    let index = recent.iter().position(|(known, _)| known == text)?;
    recent.make_contiguous()[..=index].rotate_right(1);
    Some(recent[0].1.clone())
}

pub(super) fn keep(text: String, module: &Module) {
    let mut recent = recent();
    recent.push_front((text, module.clone()));
    recent.truncate(CAPACITY);
}
