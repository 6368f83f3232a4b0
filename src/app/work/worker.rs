//! A thread that answers only the latest question.
//!
//! The window asks every frame for what it wants to show. A repeated question costs a comparison,
//! and one that is overtaken while it waits is never worked on.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use egui::Context;

/// The most threads that one worker spreads its work over.
const MOST_THREADS: usize = 8;

pub struct Worker<Q, A> {
    asked: Option<Q>,
    /// How many questions were sent, and the number of the last one dealt with.
    sent: u64,
    done: u64,
    questions: Sender<(u64, Q)>,
    answers: Receiver<(u64, Option<A>)>,
}

impl<Q: Clone + PartialEq + Send + 'static, A: Send + 'static> Worker<Q, A> {
    pub fn new(ctx: &Context, mut work: impl FnMut(Q) -> A + Send + 'static) -> Self {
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
                let answer = catch_unwind(AssertUnwindSafe(|| pool.install(|| work(question))));
                _ = outbox.send((number, answer.ok()));
                ctx.request_repaint();
            }
        });
        Self {
            asked: None,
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
        self.sent += 1;
        _ = self.questions.send((self.sent, question.clone()));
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

/// A shared value that equals only its own clones, so that comparing it costs nothing.
pub struct Same<T>(pub Arc<T>);

impl<T> Same<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Same<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
