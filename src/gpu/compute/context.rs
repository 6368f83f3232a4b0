//! What all the kernels of one engine share.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use wgpu::{BindGroup, Buffer};

use super::bindings::{Layouts, STORAGE_BUFFERS};
use super::compiler::{Compiler, Pipelines};
use super::memory::{Workspace, upload};
use super::pace::submission_work;
use super::program::Bundle;
use super::submitter::Submitter;
use super::textures::Textures;
use super::wgsl;
use crate::engine::{Batch, FAN_OUT};
use crate::gpu::{Gpu, GpuError};

/// No buffer of a run is larger, so that a fit leaves a small GPU some memory.
const LARGEST_BUFFER_BYTES: u64 = 128 << 20;

pub struct Context {
    pub gpu: Gpu,
    pub bundle: Bundle,
    /// The operations that the loops of one submission may run.
    pub submission_work: u64,
    /// The most words in one buffer: a power of two.
    pub buffer_words: usize,
    pub layouts: Layouts,
    pub total: Pipelines<1>,
    pub textures: Textures,
    pub compiler: Compiler,
    pub submitter: Submitter,
    /// The workspaces that no run is using.
    pub workspaces: Mutex<Vec<Workspace>>,
    /// Tells this engine's copies of a batch from another's.
    id: u64,
    /// A dummy buffer, bound where a kernel reads nothing.
    nothing: Buffer,
}

impl Context {
    pub fn new(gpu: &Gpu) -> Result<Context, GpuError> {
        static ENGINES: AtomicU64 = AtomicU64::new(0);
        gpu.require_storage_buffers(STORAGE_BUFFERS)?;
        let limits = gpu.device.limits();
        let buffer_bytes = LARGEST_BUFFER_BYTES
            .min(limits.max_storage_buffer_binding_size)
            .min(limits.max_buffer_size / 2);
        let (layouts, nothing) = gpu.checked(|| (Layouts::new(gpu), upload(gpu, &[0; 16])))?;
        let compiler = Compiler::new(gpu, &layouts.pipeline);
        let has_subgroups = gpu.device.features().contains(wgpu::Features::SUBGROUP);
        Ok(Context {
            gpu: gpu.clone(),
            bundle: Bundle::of(&gpu.info, has_subgroups),
            submission_work: submission_work(gpu.info.device_type),
            buffer_words: 1 << (buffer_bytes / 4).ilog2(),
            layouts,
            total: compiler.start(wgsl::total(), ["total"])?,
            compiler,
            submitter: Submitter::new(gpu)?,
            workspaces: Mutex::default(),
            id: ENGINES.fetch_add(1, Relaxed),
            textures: Textures::default(),
            nothing,
        })
    }

    /// Some tiles of a batch, uploaded unless they are there already.
    pub fn samples(&self, batch: &Batch, tiles: &Range<usize>, with_boxes: bool) -> BindGroup {
        let columns = || {
            let columns = &batch.columns()[tiles.start * batch.width()..tiles.end * batch.width()];
            upload(&self.gpu, bytemuck::cast_slice(columns))
        };
        let boxes = || {
            let (levels, groups) = (
                batch.boxes(),
                tiles.start / FAN_OUT..tiles.end.div_ceil(FAN_OUT),
            );
            let boxes = [&levels[0][tiles.clone()], &levels[1][groups]].concat();
            upload(&self.gpu, bytemuck::cast_slice(&boxes))
        };
        let columns = batch.attached((self.id, tiles, "columns"), columns);
        let boxes = with_boxes.then(|| batch.attached((self.id, tiles, "boxes"), boxes));
        let buffers = [&columns, boxes.as_ref().unwrap_or(&self.nothing)];
        batch.attached((self.id, tiles, with_boxes), || {
            self.layouts.samples.bind(&self.gpu, buffers)
        })
    }
}
