//! Opens a wgpu device, and turns what goes wrong on it into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use wgpu::{Adapter, AdapterInfo, Device, DeviceDescriptor, DeviceType, ErrorFilter, Queue};

use super::lock;

/// Waking a thread takes as long as a short submission, so a waiting thread spins for this long.
const SPIN: Duration = Duration::from_millis(2);

/// Drivers can hang or crash when threads open them at once, so a process has one instance, and
/// opens its devices in turn.
static INSTANCE: LazyLock<Mutex<wgpu::Instance>> = LazyLock::new(|| {
    let options = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    Mutex::new(wgpu::Instance::new(options))
});

/// A device and its queue. Clones share them.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// wgpu's device.
    pub device: Device,
    /// Its queue.
    pub queue: Queue,
    /// The adapter that it was opened on.
    pub info: AdapterInfo,
}

/// Why a GPU could not be opened, or could not do some work.
#[derive(Clone, Debug, thiserror::Error)]
pub enum GpuError {
    /// There is no adapter.
    #[error(
        "found no GPU adapter: a Vulkan, Metal, Direct3D 12 or OpenGL ES 3.1 driver is needed \
         (on Debian and Ubuntu, the packages libvulkan1 and mesa-vulkan-drivers)"
    )]
    NoAdapter,
    /// No adapter has the name that was asked for.
    #[error("no GPU adapter is called \"{wanted}\": the adapters are {}", .found.join("; "))]
    UnknownAdapter { wanted: String, found: Vec<String> },
    /// This adapter cannot run shaderfit's shaders.
    #[error(
        "{0} lacks the storage buffers that shaderfit needs: install a Vulkan driver \
         (on Debian and Ubuntu, the packages libvulkan1 and mesa-vulkan-drivers)"
    )]
    NoStorageBuffers(String),
    /// The adapter refused to open.
    #[error("cannot open the GPU: {0}")]
    Open(#[from] wgpu::RequestDeviceError),
    /// wgpu reported this error.
    #[error("the GPU failed: {0}")]
    Failed(String),
    /// The device is lost.
    #[error("the GPU is lost")]
    Lost,
    /// The driver ended a loop early.
    #[error("the shader's loops take more iterations than the GPU allows")]
    LoopsCutShort,
    /// A loop's values do not fit the GPU's memory for the backward sweep.
    #[error("the shader's loops take too many iterations to differentiate in the GPU's memory")]
    TapeFull,
    /// The program is too long to compile.
    #[error("the shader, with its derivatives, is too long for a GPU's compiler")]
    TooLong,
}

impl GpuError {
    pub(super) fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl Gpu {
    /// Opens the most capable adapter, software ones included, or the best whose name holds `adapter_name`.
    pub fn open(adapter_name: Option<&str>) -> Result<Self, GpuError> {
        Self::open_with(adapter_name, |adapter| DeviceDescriptor {
            label: Some("shaderfit"),
            required_features: adapter.features()
                & (wgpu::Features::SUBGROUP | wgpu::Features::FLOAT32_FILTERABLE),
            required_limits: adapter.limits(),
            ..Default::default()
        })
    }

    /// As [`Gpu::open`], with the features and limits that `wishes` asks of the adapter.
    pub fn open_with(
        adapter_name: Option<&str>,
        wishes: impl FnOnce(&Adapter) -> DeviceDescriptor<'static>,
    ) -> Result<Self, GpuError> {
        let instance = lock(&INSTANCE);
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        adapters.sort_by_key(|adapter| rank(&adapter.get_info()));
        let wanted = adapter_name.unwrap_or_default();
        let names = || adapters.iter().map(|adapter| describe(&adapter.get_info()));
        let adapter =
            match names().position(|name| name.to_lowercase().contains(&wanted.to_lowercase())) {
                Some(index) => &adapters[index],
                None if adapters.is_empty() => return Err(GpuError::NoAdapter),
                None => {
                    return Err(GpuError::UnknownAdapter {
                        wanted: wanted.to_owned(),
                        found: names().collect(),
                    });
                }
            };
        let (device, queue) = pollster::block_on(adapter.request_device(&wishes(adapter)))?;
        Ok(Self::new(device, queue, adapter.get_info()))
    }

    /// Shares a device that is already open, such as a window's.
    pub fn new(device: Device, queue: Queue, info: AdapterInfo) -> Self {
        Self {
            device,
            queue,
            info,
        }
    }

    /// The adapter's name and the API it is driven through.
    pub fn name(&self) -> String {
        describe(&self.info)
    }

    /// Whether the adapter runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    /// OpenGL has storage buffers only from version 4.3, or ES 3.1, and then sometimes too few.
    pub(super) fn require_storage_buffers(&self, count: u32) -> Result<(), GpuError> {
        if self.device.limits().max_storage_buffers_per_shader_stage < count {
            return Err(GpuError::NoStorageBuffers(self.name()));
        }
        Ok(())
    }

    /// Runs `work`, and returns the first error that it causes on the device. wgpu reports some
    /// to the scopes of the calling thread, and panics at others, such as a loss during a wait.
    pub fn checked<T>(&self, work: impl FnOnce() -> T) -> Result<T, GpuError> {
        let filters = [
            ErrorFilter::Validation,
            ErrorFilter::OutOfMemory,
            ErrorFilter::Internal,
        ];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = catch_unwind(AssertUnwindSafe(work)).map_err(|_| GpuError::Lost);
        let errors: Vec<_> = scopes
            .into_iter()
            .rev()
            .filter_map(|scope| pollster::block_on(scope.pop()))
            .collect();
        errors
            .first()
            .map_or(result, |error| Err(GpuError::failed(error)))
    }

    /// Spins on `attempt` for a moment, unless the adapter is software, which needs this core.
    pub(super) fn spin_wait<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        let began = Instant::now();
        while !self.is_software() && began.elapsed() < SPIN {
            match attempt() {
                None => std::thread::yield_now(),
                success => return success,
            }
        }
        None
    }

    /// Waits for the work submitted so far, and maps the first bytes of a buffer.
    pub(super) fn read(
        &self,
        buffer: &wgpu::Buffer,
        bytes: u64,
    ) -> Result<wgpu::BufferView, GpuError> {
        // Another thread that polls a shared device may be the one to finish the mapping.
        let (sender, mapped) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, ..bytes, move |outcome| {
            _ = sender.send(outcome)
        });
        let poll = |kind| self.device.poll(kind).map_err(GpuError::failed);
        let prompt = self.spin_wait(|| poll(wgpu::PollType::Poll).ok().and(mapped.try_recv().ok()));
        let outcome = match prompt {
            Some(outcome) => outcome,
            // With no timeout: wgpu can panic at one when another thread polls the device too.
            None => {
                poll(wgpu::PollType::wait_indefinitely())?;
                mapped.recv().map_err(GpuError::failed)?
            }
        };
        outcome.map_err(GpuError::failed)?;
        buffer.get_mapped_range(..bytes).map_err(GpuError::failed)
    }
}

/// Lower is better.
fn rank(info: &AdapterInfo) -> (u8, bool) {
    let kind = match info.device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    };
    (kind, info.backend == wgpu::Backend::Gl)
}

fn describe(info: &AdapterInfo) -> String {
    format!("{} on {:?}", info.name, info.backend)
}
