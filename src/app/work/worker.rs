//! A thread that answers only the latest question.
//!
//! The window asks every frame for what it wants to show. A repeated question costs a comparison,
//! and one that is overtaken while it waits is never worked on. Slow work can also be told to give up.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use egui::Context;

use crate::Cancel;

/// The most threads that one worker spreads its work over.
const MOST_THREADS: usize = 8;
/// Work that is overtaken may still take this long, or nothing would show during a drag.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Worker<Q, A> {
    asked: Option<Q>,
    /// The token of the last question.
    cancel: Cancel,
    /// How many questions were sent, and the number of the last one dealt with.
    sent: u64,
    done: u64,
    questions: Sender<(u64, Q, Cancel)>,
    answers: Receiver<(u64, Option<A>)>,
}

impl<Q: Clone + PartialEq + Send + 'static, A: Send + 'static> Worker<Q, A> {
    pub fn new(ctx: &Context, mut work: impl FnMut(Q) -> A + Send + 'static) -> Self {
        Self::spawn(ctx, move |question, _| Some(work(question)))
    }

    /// What `work` gives after it was cancelled is dropped.
    pub fn interruptible(
        ctx: &Context,
        mut work: impl FnMut(Q, &Cancel) -> A + Send + 'static,
    ) -> Self {
        Self::spawn(ctx, move |question, cancel| {
            Some(work(question, cancel)).filter(|_| !cancel.is_cancelled())
        })
    }

    fn spawn(
        ctx: &Context,
        mut work: impl FnMut(Q, &Cancel) -> Option<A> + Send + 'static,
    ) -> Self {
        let ((questions, inbox), (outbox, answers)) = (channel(), channel());
        let ctx = ctx.clone();
        std::thread::spawn(move || {
            // A fit fills the global pool, and a preview must not queue behind it.
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.min(MOST_THREADS));
            let pool = pool.build().expect("threads can be started");
            while let Ok(oldest) = inbox.recv() {
                let (number, question, cancel) = inbox.try_iter().last().unwrap_or(oldest);
                let work = || pool.install(|| work(question, &cancel));
                _ = outbox.send((number, catch_unwind(AssertUnwindSafe(work)).ok().flatten()));
                ctx.request_repaint();
            }
        });
        Self {
            asked: None,
            cancel: Cancel::default(),
            sent: 0,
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
        std::mem::take(&mut self.cancel).set_deadline(PATIENCE, Duration::ZERO);
        self.sent += 1;
        _ = (self.questions).send((self.sent, question.clone(), self.cancel.clone()));
        self.asked = Some(question);
    }

    /// The newest answer that has come since the last call. It may be to an earlier question.
    pub fn answer(&mut self) -> Option<A> {
        let (number, answer) = self.answers.try_iter().last()?;
        self.done = number;
        answer
    }

    pub fn is_busy(&self) -> bool {
        self.done < self.sent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_work_gives_way_to_the_next_question() {
        let (began, has_begun) = channel();
        let mut worker = Worker::interruptible(&Context::default(), move |is_endless, cancel| {
            began.send(()).unwrap();
            while is_endless && !cancel.is_cancelled() {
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
