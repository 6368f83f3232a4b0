//! The one thread that submits work and reads it back.
//!
//! Orders that arrive during a submission all go in the next. So the hops of a search share their
//! trips to the device without knowing of each other, and a lone job waits for nobody.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use wgpu::{Buffer, BufferUsages, BufferView, CommandEncoder, ComputePipeline};

use super::GLANCE;
use super::bindings::Bindings;
use super::memory::{Parts, bytes, enlarged};
use crate::engine::RunError;
use crate::gpu::{Background, Gpu, GpuError, lock};

/// Submissions are paced to take far less, but some drivers only compile a shader when it first runs.
const STALLED: Duration = Duration::from_millis(200);
/// Judging, gathering, sampling and totalling.
const STAGES: usize = 4;

/// Dispatches that follow each other in a workspace, and the words to read back from it.
pub struct Order {
    pub workspace: Parts<Buffer>,
    pub bindings: Bindings,
    pub uniforms: Vec<u32>,
    /// The words of the outputs that are set to zero first.
    pub cleared: usize,
    /// A pipeline, and its workgroups across and up.
    pub stages: [Option<(ComputePipeline, [usize; 2])>; STAGES],
    pub summary: usize,
    pub outputs: usize,
    /// The share of a submission's time or memory that it takes.
    pub load: f32,
}

pub struct Delivery {
    read_back: Arc<ReadBack>,
    words: Range<usize>,
    /// How long the whole submission took.
    pub time: Duration,
}

struct ReadBack {
    view: BufferView,
    buffer: Buffer,
}

impl Delivery {
    /// The order's summary, then its outputs.
    pub fn words(&self) -> &[u32] {
        &bytemuck::cast_slice(&self.read_back.view)[self.words.clone()]
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// A job is one order, or several if it is long.
    pub orders: usize,
    /// Each has one read-back.
    pub submissions: usize,
}

#[derive(Default)]
struct Log {
    traffic: Traffic,
    away_since: Option<Instant>,
}

type Reply = Sender<Result<Delivery, GpuError>>;

pub struct Courier {
    gpu: Gpu,
    log: Arc<Mutex<Log>>,
    /// Dropped before the thread is waited for, which ends it.
    orders: Sender<(Order, Reply)>,
    _thread: Background,
}

impl Courier {
    pub fn new(gpu: &Gpu) -> Result<Courier, GpuError> {
        let ((orders, arriving), log) = (channel(), Arc::<Mutex<Log>>::default());
        let rounds = Rounds {
            gpu: gpu.clone(),
            log: log.clone(),
            read_backs: vec![],
        };
        let thread = Background::default();
        thread.spawn(move || rounds.serve(&arriving))?;
        Ok(Courier {
            gpu: gpu.clone(),
            log,
            orders,
            _thread: thread,
        })
    }

    pub fn traffic(&self) -> Traffic {
        lock(&self.log).traffic
    }

    pub fn is_stalled(&self) -> bool {
        let away_since = lock(&self.log).away_since;
        away_since.is_some_and(|since| since.elapsed() > STALLED)
    }

    /// An order that is interrupted may still run, so its workspace cannot be used again.
    pub fn carry(
        &self,
        order: Order,
        interrupted: &dyn Fn() -> bool,
    ) -> Result<Delivery, RunError> {
        if interrupted() {
            return Err(RunError::Interrupted);
        }
        let (reply, replies) = channel();
        _ = self.orders.send((order, reply));
        loop {
            let prompt = self.gpu.wakefully(|| replies.try_recv().ok());
            match prompt.map_or_else(|| replies.recv_timeout(GLANCE), Ok) {
                Ok(delivery) => return Ok(delivery?),
                Err(RecvTimeoutError::Disconnected) => return Err(GpuError::Lost.into()),
                Err(_) if interrupted() => return Err(RunError::Interrupted),
                Err(_) => {}
            }
        }
    }
}

struct Rounds {
    gpu: Gpu,
    log: Arc<Mutex<Log>>,
    /// Each stays mapped until it is needed again.
    read_backs: Vec<Arc<ReadBack>>,
}

impl Rounds {
    fn serve(mut self, arriving: &Receiver<(Order, Reply)>) {
        let mut waiting = VecDeque::new();
        loop {
            if waiting.is_empty() {
                let prompt = self.gpu.wakefully(|| arriving.try_recv().ok());
                match prompt.or_else(|| arriving.recv().ok()) {
                    Some(order) => waiting.push_back(order),
                    None => return,
                }
            }
            waiting.extend(arriving.try_iter());
            let count = fitting(waiting.iter().map(|(order, _)| order.load));
            let (orders, replies): (Vec<_>, Vec<_>) = waiting.drain(..count).unzip();
            self.make(&orders, replies);
        }
    }

    fn make(&mut self, orders: &[Order], replies: Vec<Reply>) {
        let (gpu, began) = (self.gpu.clone(), Instant::now());
        lock(&self.log).away_since = Some(began);
        let read_back = gpu.checked(|| self.submit(orders)).flatten();
        let mut log = lock(&self.log);
        log.away_since = None;
        log.traffic.orders += orders.len();
        log.traffic.submissions += 1;
        drop(log);
        self.read_backs.extend(read_back.iter().cloned());
        for (words, reply) in places(orders).zip(replies) {
            _ = reply.send(read_back.clone().map(|read_back| Delivery {
                read_back,
                words,
                time: began.elapsed(),
            }));
        }
    }

    fn submit(&mut self, orders: &[Order]) -> Result<Arc<ReadBack>, GpuError> {
        let words = places(orders).last().map_or(0, |place| place.end);
        let spare = self.spare_buffer();
        let gpu = &self.gpu;
        let buffer = enlarged(gpu, spare.as_ref(), words, BufferUsages::MAP_READ);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for order in orders {
            let Parts {
                uniforms, outputs, ..
            } = &order.workspace;
            gpu.queue
                .write_buffer(uniforms, 0, bytemuck::cast_slice(&order.uniforms));
            if order.cleared > 0 {
                encoder.clear_buffer(outputs, 0, Some(bytes(order.cleared)));
            }
        }
        dispatch(&mut encoder, orders);
        for (order, Range { start, .. }) in orders.iter().zip(places(orders)) {
            let workspace = &order.workspace;
            let copies = [
                (&workspace.summary, start, order.summary),
                (&workspace.outputs, start + order.summary, order.outputs),
            ];
            for (from, to, words) in copies.into_iter().filter(|copy| copy.2 > 0) {
                encoder.copy_buffer_to_buffer(from, 0, &buffer, bytes(to), bytes(words));
            }
        }
        gpu.queue.submit([encoder.finish()]);
        let view = gpu.read(&buffer, bytes(words))?;
        Ok(Arc::new(ReadBack { view, buffer }))
    }

    /// One whose deliveries have all been read.
    fn spare_buffer(&mut self) -> Option<Buffer> {
        let is_read = |read_back: &mut Arc<ReadBack>| Arc::strong_count(read_back) == 1;
        let spare = self.read_backs.extract_if(.., is_read).next()?;
        let ReadBack { view, buffer } = Arc::into_inner(spare)?;
        drop(view);
        buffer.unmap();
        Some(buffer)
    }
}

/// How many of the orders with these loads go in one submission.
fn fitting(loads: impl Iterator<Item = f32>) -> usize {
    let mut total = 0.0;
    let fits = |load: &f32| {
        total += load;
        total <= 1.0
    };
    loads.take_while(fits).count().max(1)
}

/// The words of each order in the read-back.
fn places(orders: &[Order]) -> impl Iterator<Item = Range<usize>> {
    orders.iter().scan(0, |end, order| {
        let start = *end;
        *end += order.summary + order.outputs;
        Some(start..*end)
    })
}

/// Stage by stage, since dispatches that share no workspace can run side by side.
fn dispatch(encoder: &mut CommandEncoder, orders: &[Order]) {
    let mut pass = encoder.begin_compute_pass(&Default::default());
    for stage in 0..STAGES {
        for order in orders {
            if let Some((pipeline, [across, up])) = &order.stages[stage] {
                for (index, group) in (0..).zip(&order.bindings) {
                    pass.set_bind_group(index, group, &[]);
                }
                pass.set_pipeline(pipeline);
                pass.dispatch_workgroups(*across as u32, *up as u32, 1);
            }
        }
    }
}

#[test]
fn a_submission_takes_the_orders_that_fit_and_at_least_one() {
    assert_eq!(fitting([0.25; 3].into_iter()), 3);
    assert_eq!(fitting([0.25, 0.75, 0.25].into_iter()), 2);
    assert_eq!(fitting([1.5, 0.25].into_iter()), 1);
}
