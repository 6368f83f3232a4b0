//! A thread that answers only the latest question.
//!
//! The window asks every frame for what it wants to show. A repeated question costs a comparison,
//! and one that is overtaken while it waits is never worked on. Slow work can also be told to give up.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use egui::Context;

/// The most threads that one worker spreads its work over.
const MOST_THREADS: usize = 8;
/// Work that is overtaken may still take this long, or nothing would show during a drag.
const PATIENCE: Duration = Duration::from_millis(500);

/// Says whether the work at hand should give up.
pub type Interrupted<'a> = &'a (dyn Fn() -> bool + Sync);

pub struct Worker<Q, A> {
    asked: Option<Q>,
    /// How many questions were sent, and the number of the last one dealt with.
    sent: Arc<AtomicU64>,
    done: u64,
    questions: Sender<(u64, Q)>,
    answers: Receiver<(u64, Option<A>)>,
}

impl<Q: Clone + PartialEq + Send + 'static, A: Send + 'static> Worker<Q, A> {
    pub fn new(ctx: &Context, mut work: impl FnMut(Q) -> A + Send + 'static) -> Self {
        Self::interruptible(ctx, move |question, _| work(question))
    }

    /// What `work` gives after it was told to give up is dropped.
    pub fn interruptible(
        ctx: &Context,
        mut work: impl FnMut(Q, Interrupted) -> A + Send + 'static,
    ) -> Self {
        let sent = Arc::new(AtomicU64::new(0));
        let latest = sent.clone();
        let (questions, inbox) = channel();
        let (outbox, answers) = channel();
        let ctx = ctx.clone();
        std::thread::spawn(move || {
            // A fit fills the global pool, and a preview must not queue behind it.
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.min(MOST_THREADS));
            let pool = pool.build().expect("threads can be started");
            while let Ok(oldest) = inbox.recv() {
                let (number, question) = inbox.try_iter().last().unwrap_or(oldest);
                let (began, gave_up) = (Instant::now(), AtomicBool::new(false));
                let interrupted = || {
                    if latest.load(Relaxed) != number && began.elapsed() > PATIENCE {
                        gave_up.store(true, Relaxed);
                    }
                    gave_up.load(Relaxed)
                };
                let work = || pool.install(|| work(question, &interrupted));
                let answer = catch_unwind(AssertUnwindSafe(work)).ok();
                _ = outbox.send((number, answer.filter(|_| !gave_up.into_inner())));
                ctx.request_repaint();
            }
        });
        Self {
            asked: None,
            sent,
            done: 0,
            questions,
            answers,
        }
    }

    pub fn ask(&mut self, question: Q) {
        if self.asked.as_ref() != Some(&question) {
            self.ask_again(question);
        }
    }

    /// Asks even if this was the last question.
    pub fn ask_again(&mut self, question: Q) {
        let number = self.sent.fetch_add(1, Relaxed) + 1;
        _ = self.questions.send((number, question.clone()));
        self.asked = Some(question);
    }

    /// The newest answer that has come since the last call. It may be to an earlier question.
    pub fn answer(&mut self) -> Option<A> {
        let (number, answer) = self.answers.try_iter().last()?;
        self.done = number;
        answer
    }

    pub fn is_busy(&self) -> bool {
        self.done < self.sent.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_work_gives_way_to_the_next_question() {
        let (began, has_begun) = channel();
        let mut worker =
            Worker::interruptible(&Context::default(), move |is_endless, interrupted| {
                began.send(()).unwrap();
                while is_endless && !interrupted() {
                    std::thread::sleep(Duration::from_millis(5));
                }
                is_endless
            });
        worker.ask(true);
        has_begun.recv().unwrap();
        worker.ask(false);
        let answers: Vec<_> = worker.answers.iter().take(2).collect();
        assert_eq!(answers, [(1, None), (2, Some(false))]);
    }
}
