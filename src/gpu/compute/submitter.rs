//! The one thread that submits work and reads it back.
//!
//! Dispatches that arrive during a submission all go in the next. Jobs that run side by side, such
//! as the hops of a search, therefore share submissions without knowing of each other. A job that
//! runs alone is submitted at once.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use wgpu::{Buffer, BufferUsages, BufferView, CommandEncoder, ComputePipeline};

use super::POLL_INTERVAL;
use super::bindings::Bindings;
use super::memory::{Parts, bytes, enlarged};
use crate::engine::RunError;
use crate::gpu::{Background, Gpu, GpuError, lock};

/// Submissions are paced to take far less, but some drivers only compile a shader when it first runs.
const STALLED: Duration = Duration::from_millis(200);
/// The entry points that a dispatch can run, in order: `judge`, `gather`, `sample` and `total`.
const STAGES: usize = 4;

/// The stages to run over one range of workgroups, their buffers, and the words to read back.
pub struct Dispatch {
    pub workspace: Parts<Buffer>,
    pub bindings: Bindings,
    pub uniforms: Vec<u32>,
    /// The words of the outputs that are set to zero first.
    pub cleared: usize,
    /// A pipeline, and its workgroups across and up.
    pub stages: [Option<(ComputePipeline, [usize; 2])>; STAGES],
    pub summary: usize,
    pub outputs: usize,
    /// The fraction of a submission's time or memory that it takes.
    pub load: f32,
}

pub struct Response {
    read_back: Arc<ReadBack>,
    words: Range<usize>,
    /// How long the whole submission took.
    pub time: Duration,
}

struct ReadBack {
    view: BufferView,
    buffer: Buffer,
}

impl Response {
    /// The dispatch's summary, then its outputs.
    pub fn words(&self) -> &[u32] {
        &bytemuck::cast_slice(&self.read_back.view)[self.words.clone()]
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// A job is one dispatch, or several if it is long.
    pub dispatches: usize,
    /// Each has one read-back.
    pub submissions: usize,
}

#[derive(Default)]
struct Log {
    traffic: Traffic,
    busy_since: Option<Instant>,
}

type Reply = Sender<Result<Response, GpuError>>;

pub struct Submitter {
    gpu: Gpu,
    log: Arc<Mutex<Log>>,
    /// Dropped before the thread is waited for, which ends it.
    dispatches: Sender<(Dispatch, Reply)>,
    _thread: Background,
}

impl Submitter {
    pub fn new(gpu: &Gpu) -> Result<Submitter, GpuError> {
        let ((dispatches, arriving), log) = (channel(), Arc::<Mutex<Log>>::default());
        let worker = Worker {
            gpu: gpu.clone(),
            log: log.clone(),
            read_backs: vec![],
        };
        let thread = Background::default();
        thread.spawn(move || worker.serve(&arriving))?;
        Ok(Submitter {
            gpu: gpu.clone(),
            log,
            dispatches,
            _thread: thread,
        })
    }

    pub fn traffic(&self) -> Traffic {
        lock(&self.log).traffic
    }

    pub fn is_stalled(&self) -> bool {
        let busy_since = lock(&self.log).busy_since;
        busy_since.is_some_and(|since| since.elapsed() > STALLED)
    }

    /// A dispatch that is interrupted may still run, so its workspace cannot be used again.
    pub fn run(
        &self,
        dispatch: Dispatch,
        interrupted: &dyn Fn() -> bool,
    ) -> Result<Response, RunError> {
        if interrupted() {
            return Err(RunError::Interrupted);
        }
        let (reply, replies) = channel();
        _ = self.dispatches.send((dispatch, reply));
        loop {
            let prompt = self.gpu.spin_wait(|| replies.try_recv().ok());
            match prompt.map_or_else(|| replies.recv_timeout(POLL_INTERVAL), Ok) {
                Ok(response) => return Ok(response?),
                Err(RecvTimeoutError::Disconnected) => return Err(GpuError::Lost.into()),
                Err(_) if interrupted() => return Err(RunError::Interrupted),
                Err(_) => {}
            }
        }
    }
}

struct Worker {
    gpu: Gpu,
    log: Arc<Mutex<Log>>,
    /// Each stays mapped until it is needed again.
    read_backs: Vec<Arc<ReadBack>>,
}

impl Worker {
    fn serve(mut self, arriving: &Receiver<(Dispatch, Reply)>) {
        let mut waiting = VecDeque::new();
        loop {
            if waiting.is_empty() {
                let prompt = self.gpu.spin_wait(|| arriving.try_recv().ok());
                match prompt.or_else(|| arriving.recv().ok()) {
                    Some(dispatch) => waiting.push_back(dispatch),
                    None => return,
                }
            }
            waiting.extend(arriving.try_iter());
            let count = fitting(waiting.iter().map(|(dispatch, _)| dispatch.load));
            let (dispatches, replies): (Vec<_>, Vec<_>) = waiting.drain(..count).unzip();
            self.answer(&dispatches, replies);
        }
    }

    fn answer(&mut self, dispatches: &[Dispatch], replies: Vec<Reply>) {
        let (gpu, began) = (self.gpu.clone(), Instant::now());
        lock(&self.log).busy_since = Some(began);
        let read_back = gpu.checked(|| self.submit(dispatches)).flatten();
        let mut log = lock(&self.log);
        log.busy_since = None;
        log.traffic.dispatches += dispatches.len();
        log.traffic.submissions += 1;
        drop(log);
        self.read_backs.extend(read_back.iter().cloned());
        for (words, reply) in places(dispatches).zip(replies) {
            _ = reply.send(read_back.clone().map(|read_back| Response {
                read_back,
                words,
                time: began.elapsed(),
            }));
        }
    }

    fn submit(&mut self, dispatches: &[Dispatch]) -> Result<Arc<ReadBack>, GpuError> {
        let words = places(dispatches).last().map_or(0, |place| place.end);
        let spare = self.spare_buffer();
        let gpu = &self.gpu;
        let buffer = enlarged(gpu, spare.as_ref(), words, BufferUsages::MAP_READ);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for dispatch in dispatches {
            let Parts {
                uniforms, outputs, ..
            } = &dispatch.workspace;
            gpu.queue
                .write_buffer(uniforms, 0, bytemuck::cast_slice(&dispatch.uniforms));
            if dispatch.cleared > 0 {
                encoder.clear_buffer(outputs, 0, Some(bytes(dispatch.cleared)));
            }
        }
        encode(&mut encoder, dispatches);
        for (dispatch, Range { start, .. }) in dispatches.iter().zip(places(dispatches)) {
            let workspace = &dispatch.workspace;
            let copies = [
                (&workspace.summary, start, dispatch.summary),
                (
                    &workspace.outputs,
                    start + dispatch.summary,
                    dispatch.outputs,
                ),
            ];
            for (from, to, words) in copies.into_iter().filter(|copy| copy.2 > 0) {
                encoder.copy_buffer_to_buffer(from, 0, &buffer, bytes(to), bytes(words));
            }
        }
        gpu.queue.submit([encoder.finish()]);
        let view = gpu.read(&buffer, bytes(words))?;
        Ok(Arc::new(ReadBack { view, buffer }))
    }

    /// A read-back buffer that can be used again, as all the responses in it have been read.
    fn spare_buffer(&mut self) -> Option<Buffer> {
        let is_read = |read_back: &mut Arc<ReadBack>| Arc::strong_count(read_back) == 1;
        let spare = self.read_backs.extract_if(.., is_read).next()?;
        let ReadBack { view, buffer } = Arc::into_inner(spare)?;
        drop(view);
        buffer.unmap();
        Some(buffer)
    }
}

/// How many of the dispatches with these loads go in one submission.
fn fitting(loads: impl Iterator<Item = f32>) -> usize {
    let mut total = 0.0;
    let fits = |load: &f32| {
        total += load;
        total <= 1.0
    };
    loads.take_while(fits).count().max(1)
}

/// The words of each dispatch in the read-back.
fn places(dispatches: &[Dispatch]) -> impl Iterator<Item = Range<usize>> {
    dispatches.iter().scan(0, |end, dispatch| {
        let start = *end;
        *end += dispatch.summary + dispatch.outputs;
        Some(start..*end)
    })
}

/// Records the work stage by stage, since dispatches that share no workspace can run side by side.
fn encode(encoder: &mut CommandEncoder, dispatches: &[Dispatch]) {
    let mut pass = encoder.begin_compute_pass(&Default::default());
    for stage in 0..STAGES {
        for dispatch in dispatches {
            if let Some((pipeline, [across, up])) = &dispatch.stages[stage] {
                for (index, group) in (0..).zip(&dispatch.bindings) {
                    pass.set_bind_group(index, group, &[]);
                }
                pass.set_pipeline(pipeline);
                pass.dispatch_workgroups(*across as u32, *up as u32, 1);
            }
        }
    }
}

#[test]
fn a_submission_takes_the_dispatches_that_fit_and_at_least_one() {
    assert_eq!(fitting([0.25; 3].into_iter()), 3);
    assert_eq!(fitting([0.25, 0.75, 0.25].into_iter()), 2);
    assert_eq!(fitting([1.5, 0.25].into_iter()), 1);
}
