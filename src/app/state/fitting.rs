//! A fit as the person sees it: one run of the optimiser, or several if it is steered on the way.

use std::time::Duration;

use anyhow::Result;
use egui::Context;

use super::document::Document;
use super::start::Start;
use crate::app::work::same::Same;
use crate::fit::{Ending, Findings, Loss, Progress, Region, psnr};
use crate::project::Project;
use crate::{Control, Devices, FitHandle, Fitted, Notify, Outcome, Shader};

/// How often a running fit is looked at.
const POLL: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Fitting {
    pub phase: Phase,
    /// The best of the present run.
    pub progress: Option<Progress>,
    /// The shader that `progress` is about, if a starter is making one.
    pub drawn: Option<Same<Shader>>,
    /// Seconds, with decibels or else the loss on the whole picture.
    pub trace: Vec<[f64; 2]>,
    /// The project's loss, if it is one on the whole picture.
    pub whole: Option<Loss>,
    /// How the last fit ended, until the project is changed.
    pub ending: Option<Ending>,
    /// What stood in the way of that fit, if it was poor.
    pub findings: Findings,
    /// The only wires that may move, if the fit is of a region.
    pub only: Option<Vec<usize>>,
    run: Option<Run>,
    /// The time that earlier runs of this fit took.
    earlier: f64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Idle,
    Running,
    Paused,
    Stopping,
}

struct Run {
    /// What it was started on.
    project: Project,
    handle: FitHandle,
}

impl Fitting {
    pub fn is_active(&self) -> bool {
        self.phase != Phase::Idle
    }

    pub fn begin(&mut self) {
        *self = Self::default();
        self.phase = Phase::Running;
    }

    /// Whether an optimiser is at work, on the wires as they were when it began.
    pub fn has_run(&self) -> bool {
        self.run.is_some()
    }

    /// Where most of the error lies, if the fit that gave the present text was poor.
    pub fn worst(&self) -> Option<Region> {
        self.findings.worst.filter(|_| self.ending.is_some())
    }

    /// Ends the fit at once, with the best so far in the text.
    pub fn end(&mut self, document: &mut Document) {
        if self.is_active() {
            self.interrupt(document);
            (self.phase, self.ending) = (Phase::Idle, Some(Ending::Stopped));
        }
    }

    /// Clears the plot of a fit whose result is no longer in the text.
    pub fn forget(&mut self) {
        if !self.is_active() {
            *self = Self::default();
        }
    }

    /// Writes the best so far into the text and drops the run. The fit carries on from whatever
    /// the project is next.
    pub fn interrupt(&mut self, document: &mut Document) {
        self.run = None;
        if let Some(progress) = self.progress.take() {
            if let Some(drawn) = self.drawn.take() {
                document.set_drawn(drawn);
            }
            document.set_values(&progress.values);
            self.earlier += progress.elapsed.as_secs_f64();
        }
    }

    /// The project with the best so far in its text.
    pub fn best(&self, document: &Document) -> Project {
        let mut project = document.project.clone();
        let shader = self.drawn.as_ref().or(document.current());
        if let Some((progress, shader)) = self.progress.as_ref().zip(shader) {
            let source = shader.source().with_values(&progress.values);
            project.shader.name = source.name().into();
            project.shader.setup = source.setup().clone();
            *project.shader.wired_mut() = source.bytes().into();
        }
        project
    }

    /// `whole_loss` is that of the latest render.
    ///
    /// No new run begins while something is `held`, such as a slider that is being dragged.
    pub fn update(
        &mut self,
        ctx: &Context,
        document: &mut Document,
        held: bool,
        whole_loss: Option<f64>,
        notify: impl FnOnce() -> Notify,
    ) -> Result<()> {
        let whole = Some(document.project.settings.loss).filter(|loss| !loss.compares_pixels());
        if whole != std::mem::replace(&mut self.whole, whole) {
            self.trace.clear();
        }
        let is_stopping = self.phase == Phase::Stopping;
        if let Some(run) = &mut self.run {
            // Temperatures are the one thing that a run can take on the way.
            run.project.settings.temperatures = document.project.settings.temperatures;
            if run.project != document.project {
                self.interrupt(document);
            }
        }
        if let Some(Run { project, handle }) = &self.run {
            handle.set_temperatures(project.settings.temperatures);
            handle.set_paused(self.phase == Phase::Paused);
            if is_stopping {
                handle.stop();
            }
            let outcome = handle.poll(Duration::ZERO);
            if let Some(progress) = handle.progress() {
                self.plot(progress.elapsed, progress.error, whole_loss);
                self.take(progress);
            }
            match outcome {
                Some(Ok(Outcome::Ended(fitted))) => self.finish(fitted, document),
                Some(unfinished) => {
                    self.end(document);
                    unfinished?;
                }
                None => {}
            }
        } else if is_stopping || document.fault.is_some() {
            self.end(document);
        } else if self.phase == Phase::Running && !held && document.is_read() {
            if document.start.is_none() {
                document.start = document.current().cloned().map(Start::new);
            }
            let (project, notify) = (document.project.clone(), Some(notify()));
            let only = self.only.clone();
            let job = move || {
                let mut job = project.job(&Devices {
                    notify,
                    ..Devices::default()
                })?;
                for (wire, free) in job.settings.free.iter_mut().enumerate() {
                    if only.as_ref().is_some_and(|only| !only.contains(&wire)) {
                        *free = Some(false);
                    }
                }
                Ok(job)
            };
            self.run = Some(Run {
                project: document.project.clone(),
                handle: FitHandle::spawn(Control::default(), job),
            });
        }
        if is_stopping || self.phase == Phase::Running {
            ctx.request_repaint_after(POLL);
        }
        Ok(())
    }

    fn take(&mut self, progress: Progress) {
        let is_known = |old: &Same<Shader>| {
            progress
                .shader
                .as_ref()
                .is_some_and(|new| std::ptr::eq(new.wires(), old.wires()))
        };
        self.drawn =
            (self.drawn.take().filter(is_known)).or_else(|| progress.shader.clone().map(Same::new));
        self.progress = Some(progress);
    }

    fn finish(&mut self, fitted: Fitted, document: &mut Document) {
        let before = self.figure(fitted.error_before, Some(fitted.loss_before));
        if let Some(before) = before.filter(|_| self.earlier == 0.0) {
            self.trace.insert(0, [0.0, before]);
        }
        self.plot(fitted.elapsed, fitted.error_after, Some(fitted.loss_after));
        (self.phase, self.ending) = (Phase::Idle, Some(fitted.ending));
        self.findings = fitted.findings;
        // The wires outside a region were only held for now.
        self.findings
            .most_promising
            .take_if(|_| self.only.is_some());
        (self.run, self.progress, self.drawn) = (None, None, None);
        if document.project.shader.is_blank() {
            document.set_drawn(Same::new(fitted.shader));
        } else if document
            .current()
            .is_some_and(|old| old.wires().len() < fitted.shader.wires().len())
        {
            // A restyle has added its ramp.
            document.retype(fitted.shader.source().bytes());
        } else {
            document.set_values(&fitted.shader.values());
        }
    }

    /// What tells how good a match is. Decibels compare pixels, which a loss on the whole picture does not line up.
    pub fn figure(&self, error: f64, whole_loss: Option<f64>) -> Option<f64> {
        if self.whole.is_some() {
            whole_loss
        } else {
            Some(psnr(error))
        }
    }

    fn plot(&mut self, elapsed: Duration, error: f64, whole_loss: Option<f64>) {
        let seconds = self.earlier + elapsed.as_secs_f64();
        let point = self
            .figure(error, whole_loss)
            .map(|figure| [seconds, figure]);
        self.trace
            .extend(point.filter(|point| self.trace.last() != Some(point)));
    }
}
