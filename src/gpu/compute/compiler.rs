//! Compiles shaders in the background, one at a time: a driver can take a minute over one.

use std::sync::{Arc, Mutex, OnceLock};

use wgpu::{ComputePipeline, PipelineLayout};

use super::POLL_INTERVAL;
use crate::engine::RunError;
use crate::front::on_deep_stack;
use crate::gpu::{Background, Gpu, GpuError, lock};

pub struct Compiler {
    gpu: Gpu,
    layout: PipelineLayout,
    one_at_a_time: Arc<Mutex<()>>,
    threads: Background,
}

/// One pipeline for each entry point. If all clones are dropped before compiling starts, none is compiled.
#[derive(Clone)]
pub struct Pipelines<const N: usize>(Arc<OnceLock<Result<[ComputePipeline; N], GpuError>>>);

impl Compiler {
    pub fn new(gpu: &Gpu, layout: &PipelineLayout) -> Compiler {
        Compiler {
            gpu: gpu.clone(),
            layout: layout.clone(),
            one_at_a_time: Arc::default(),
            threads: Background::default(),
        }
    }

    pub fn start<const N: usize>(
        &self,
        text: String,
        entry_points: [&'static str; N],
    ) -> Result<Pipelines<N>, GpuError> {
        let pipelines = Pipelines(Arc::default());
        let wanted = Arc::downgrade(&pipelines.0);
        let (gpu, layout, one_at_a_time) = (
            self.gpu.clone(),
            self.layout.clone(),
            self.one_at_a_time.clone(),
        );
        self.threads.spawn(move || {
            let _compiling = lock(&one_at_a_time);
            if let Some(pipelines) = wanted.upgrade() {
                pipelines.get_or_init(|| compile(&gpu, &layout, &text, entry_points));
            }
        })?;
        Ok(pipelines)
    }
}

impl<const N: usize> Pipelines<N> {
    pub fn are_ready(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn wait(&self, interrupted: &dyn Fn() -> bool) -> Result<[ComputePipeline; N], RunError> {
        loop {
            match self.0.get() {
                Some(pipelines) => return Ok(pipelines.clone()?),
                None if interrupted() => return Err(RunError::Interrupted),
                None => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }
}

fn compile<const N: usize>(
    gpu: &Gpu,
    layout: &PipelineLayout,
    text: &str,
    entry_points: [&str; N],
) -> Result<[ComputePipeline; N], GpuError> {
    let device = &gpu.device;
    let build = || {
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("kernel"),
            source: wgpu::ShaderSource::Wgsl(text.into()),
        });
        entry_points.map(|entry_point| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry_point),
                layout: Some(layout),
                module: &module,
                entry_point: Some(entry_point),
                compilation_options: Default::default(),
                cache: None,
            })
        })
    };
    on_deep_stack(|| gpu.checked(build))
        .ok_or_else(|| GpuError::failed("its compiler gave up on this shader"))?
}

#[test]
fn a_job_that_waits_for_the_compiler_can_be_interrupted() {
    let gpu = Gpu::open(None).unwrap();
    let compiler = Compiler::new(&gpu, &super::bindings::Layouts::new(&gpu).pipeline);
    let busy = lock(&compiler.one_at_a_time);
    let pipelines = compiler.start(super::wgsl::total(), ["total"]).unwrap();
    assert_eq!(pipelines.wait(&|| true), Err(RunError::Interrupted));
    drop(busy);
    assert!(pipelines.wait(&|| false).is_ok());
}
