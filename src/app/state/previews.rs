//! The pictures of a document, kept up to date by workers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::Context;

use super::document::Document;
use super::fitting::{Fitting, Phase};
use crate::app::work::drawing::{self, CpuRender, GpuRender, Shot, Shown, Staging};
use crate::app::work::same::Same;
use crate::app::work::worker::Worker;
use crate::fit::{Edge, Freedom, choose_wires_until};
use crate::gpu::GpuError;
use crate::picture::Film;
use crate::project::{Mask, PictureFile};
use crate::source::Reason;
use crate::{Error, Settings};

/// During a fit, a view waits this many times as long as it took to draw.
const CPU_REST: u32 = 6;
const GPU_REST: u32 = 20;
/// How long a GPU render that failed counts as having taken.
const GPU_RETRY: Duration = Duration::from_secs(1);

/// The key of some code, and what trying its wires out showed.
type Trial = (u64, Vec<Option<Reason>>);

/// What the person has asked to see besides the renders.
#[derive(Default)]
pub struct Overlays {
    pub edges: bool,
    pub selected_wire: Option<usize>,
    pub staging: Option<Staging>,
}

pub struct Previews {
    /// What the pictures are to show, once they have caught up.
    pub shot: Option<Shot>,
    pub target: Option<Shown>,
    /// Which frame that is, if the picture is an animation.
    pub frame: usize,
    pub cpu: Option<Same<CpuRender>>,
    /// Why the CPU could not draw the last shot.
    pub cpu_fault: Option<Error>,
    pub gpu: Option<Result<GpuRender, GpuError>>,
    pub edges: Vec<Edge>,
    pub influence: Option<Shown>,
    pub staged: Option<Shown>,
    /// For each wire: why a fit would leave it alone if nobody chose, and whether it is free after all.
    pub reasons: Vec<Option<Reason>>,
    pub free: Arc<[bool]>,
    tried: Option<Trial>,
    cpu_rests_until: Instant,
    gpu_rests_until: Instant,
    masker: Worker<(PictureFile, usize, Mask), Shown>,
    cpu_painter: Worker<Shot, Result<CpuRender, Error>>,
    gpu_painter: Worker<Same<CpuRender>, Result<GpuRender, GpuError>>,
    stager: Worker<(Shot, Staging), Option<Shown>>,
    edge_finder: Worker<Shot, Vec<Edge>>,
    prober: Worker<(Shot, usize), Option<Shown>>,
    chooser: Worker<Shot, Option<Trial>>,
}

impl Previews {
    pub fn new(ctx: &Context) -> Self {
        let (masking, probing) = (ctx.clone(), ctx.clone());
        Self {
            shot: None,
            target: None,
            frame: 0,
            cpu: None,
            cpu_fault: None,
            gpu: None,
            edges: vec![],
            influence: None,
            staged: None,
            reasons: vec![],
            free: Arc::default(),
            tried: None,
            cpu_rests_until: Instant::now(),
            gpu_rests_until: Instant::now(),
            masker: Worker::new(
                ctx,
                move |(file, frame, mask): (PictureFile, usize, Mask)| {
                    // A damaged frame is reported by the fit.
                    let later = file.film().filter(|_| frame > 0);
                    let later = later.and_then(|film| Some(Arc::new(film.frame(frame).ok()?)));
                    Shown::new(
                        &masking,
                        mask.apply(later.as_ref().unwrap_or(file.picture())),
                    )
                },
            ),
            cpu_painter: Worker::interruptible(ctx, drawing::on_cpu(ctx.clone())),
            gpu_painter: Worker::new(ctx, drawing::on_gpu(ctx.clone())),
            // What stops these four also stops the CPU's render, which reports it.
            stager: Worker::interruptible(ctx, drawing::on_stage(ctx.clone())),
            edge_finder: Worker::interruptible(ctx, |shot, cancel| {
                drawing::edges(&shot, cancel).unwrap_or_default()
            }),
            prober: Worker::interruptible(ctx, move |(shot, wire), cancel| {
                Some(Shown::new(
                    &probing,
                    drawing::influence(&shot, wire, cancel).ok()?,
                ))
            }),
            chooser: Worker::interruptible(ctx, |shot: Shot, cancel| {
                let settings = Settings {
                    free: shot
                        .free
                        .iter()
                        .map(|&free| (!free).then_some(false))
                        .collect(),
                    freedom: Freedom::All,
                    ..Settings::default()
                };
                let reasons =
                    choose_wires_until(&shot.shader, &[shot.target()?], &settings, cancel);
                Some((shot.shader.module().key(), reasons.ok()?))
            }),
        }
    }

    /// While something is `held` and changes the numbers, only the CPU draws.
    pub fn update(
        &mut self,
        document: &Document,
        fitting: &Fitting,
        overlays: &Overlays,
        held: bool,
    ) {
        self.receive();
        let last = self.shot.take();
        let project = &document.project;
        let film = project.picture.as_ref().and_then(PictureFile::film);
        let starts = film.map_or(&[0.0][..], Film::starts);
        self.frame = self.frame.min(starts.len() - 1);
        match &project.picture {
            Some(file) => self
                .masker
                .ask((file.clone(), self.frame, project.mask.clone())),
            None => self.target = None,
        }
        let Some(shader) = fitting.drawn.as_ref().or(document.shader.as_ref()) else {
            if document.is_compiled() {
                (self.cpu, self.cpu_fault, self.gpu) = (None, None, None);
            }
            return;
        };
        let (wires, code) = (shader.wires(), shader.module().key());
        let tried = self.tried.as_ref().filter(|tried| tried.0 == code);
        let measured = |index: usize| {
            let reason = *tried?.1.get(index)?;
            reason.filter(|reason| matches!(reason, Reason::NoEffect | Reason::Chaotic))
        };
        let freedom = project.settings.freedom.under(project.settings.loss);
        let is_guess = freedom.needs_trial(shader);
        let untried = || wires.iter().map(|wire| freedom.reason(wire, None));
        self.reasons = (untried().enumerate())
            .map(|(index, reason)| reason.or(measured(index).filter(|_| is_guess)))
            .collect();
        self.free = (wires.iter().zip(&self.reasons))
            .map(|(wire, reason)| {
                wire.lifted && project.choice(wire).free.unwrap_or(reason.is_none())
            })
            .collect();
        if project.picture.is_some() && self.target.is_none() {
            return;
        }

        let live = fitting.progress.as_ref().map(|best| best.values.clone());
        let values = live.unwrap_or_else(|| shader.values().into());
        let is_hurried = held
            && !fitting.has_run()
            && last.is_some_and(|last| last.is_hurried || last.values != values);
        let shot = Shot {
            shader: shader.clone(),
            values,
            is_hurried,
            free: self.free.clone(),
            inputs: project.inputs.later(starts[self.frame], shader.source()),
            target: self
                .target
                .as_ref()
                .map(|target| Same(target.picture.clone())),
            loss: project.settings.loss,
        };
        self.shot = Some(shot.clone());
        match overlays.staging {
            Some(staging) if !self.stager.is_busy() || !staging.is_playing => {
                self.stager.ask((shot.clone(), staging))
            }
            _ => {}
        }
        let is_rested = |busy: bool, until| {
            is_hurried || fitting.phase != Phase::Running || !busy && Instant::now() >= until
        };
        if is_rested(
            self.cpu_painter.is_busy() || self.edge_finder.is_busy() || self.prober.is_busy(),
            self.cpu_rests_until,
        ) {
            self.cpu_painter.ask(shot.clone());
            if overlays.edges {
                self.edge_finder.ask(shot.clone());
            }
            if let Some(wire) = overlays.selected_wire.filter(|&wire| wire < wires.len()) {
                self.prober.ask((shot.clone(), wire));
            }
        }
        if let Some(cpu) = self
            .cpu
            .as_ref()
            .filter(|cpu| !cpu.shot.is_hurried)
            .filter(|_| is_rested(self.gpu_painter.is_busy(), self.gpu_rests_until))
        {
            self.gpu_painter.ask(cpu.clone());
        }
        self.gpu
            .take_if(|gpu| gpu.as_ref().is_ok_and(|gpu| gpu.code != code));
        if is_guess && !fitting.is_active() && !is_hurried {
            self.chooser.ask(Shot {
                free: untried().map(|reason| reason.is_none()).collect(),
                ..shot
            });
        }
    }

    fn receive(&mut self) {
        let after = |took: Duration, rest| Instant::now() + took * rest;
        self.target = self.masker.answer().or(self.target.take());
        match self.cpu_painter.answer() {
            Some(Ok(cpu)) => {
                self.cpu_rests_until = after(cpu.took, CPU_REST);
                (self.cpu, self.cpu_fault) = (Some(Same::new(cpu)), None);
            }
            Some(Err(error)) => self.cpu_fault = Some(error),
            None => {}
        }
        if let Some(gpu) = self.gpu_painter.answer() {
            let took = gpu.as_ref().map_or(GPU_RETRY, |gpu| gpu.took);
            self.gpu_rests_until = after(took, GPU_REST);
            self.gpu = Some(gpu);
        }
        if let Some(edges) = self.edge_finder.answer() {
            self.edges = edges;
        }
        if let Some(influence) = self.prober.answer() {
            self.influence = influence;
        }
        self.staged = self.stager.answer().flatten().or(self.staged.take());
        if let Some(tried) = self.chooser.answer() {
            self.tried = tried;
        }
    }

    pub fn whole_loss(&self) -> Option<f64> {
        self.cpu.as_ref()?.whole_loss
    }

    pub fn is_busy(&self) -> bool {
        self.masker.is_busy()
            || self.cpu_painter.is_busy()
            || self.gpu_painter.is_busy()
            || self.stager.is_busy()
            || self.edge_finder.is_busy()
            || self.prober.is_busy()
            || self.chooser.is_busy()
    }
}
