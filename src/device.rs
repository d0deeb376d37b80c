//! Choosing where the work runs.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use gpress_backend::Backend;
use gpress_wgpu::WgpuBackend;

use crate::{DeviceInfo, Error, ErrorKind, Gpu, Result};

/// Which backend to use. One that is asked for by name is used or refused, never swapped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackendKind {
    /// See [`Device::auto`].
    #[default]
    Auto,
    /// All cores of rayon's current thread pool.
    Cpu,
    /// Vulkan, Metal or DX12. A software adapter is taken if there is no other.
    Wgpu,
    /// NVIDIA's own driver.
    Cuda,
}

impl BackendKind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Auto, Self::Cpu, Self::Wgpu, Self::Cuda];

    /// The name, as `--backend` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Wgpu => "wgpu",
            Self::Cuda => "cuda",
        }
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for BackendKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            Error::invalid(format!("unknown backend {name:?}: expected auto, cpu, wgpu or cuda"))
        })
    }
}

/// The CPU or a GPU. Clones share it, and any number of threads can use it at once.
#[derive(Clone, Debug)]
pub struct Device(Choice);

#[derive(Clone, Debug)]
enum Choice {
    Auto(Arc<OnceLock<Option<Gpu>>>),
    Cpu,
    Gpu(Gpu),
}

/// Where one job on host data runs.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Engine<'a> {
    Cpu,
    Gpu(&'a Gpu),
}

// Round figures for `auto`, in bytes a second of uncompressed data. Only their ratios matter.
const CORE_SPEED: f64 = 1.5e9;
const GPU_HOST_SPEED: f64 = 8e9;
const GPU_START_UP: Duration = Duration::from_millis(1500);
const GPU_CALL: Duration = Duration::from_millis(1);

impl Device {
    /// The fastest device for each job: CUDA, then a hardware wgpu adapter, then the CPU.
    ///
    /// It never takes a software adapter, and opens no GPU for host data that the CPU would
    /// finish sooner.
    pub fn auto() -> Self {
        Self(Choice::Auto(Arc::default()))
    }

    /// The CPU.
    pub fn cpu() -> Self {
        Self(Choice::Cpu)
    }

    /// The best device of one backend.
    pub fn open(kind: BackendKind) -> Result<Self> {
        match kind {
            BackendKind::Auto => Ok(Self::auto()),
            BackendKind::Cpu => Ok(Self::cpu()),
            BackendKind::Wgpu => WgpuBackend::open(|_| true).map(Self::from_backend),
            BackendKind::Cuda => {
                Err(Error::new(ErrorKind::Unavailable, "this version has no CUDA backend"))
            }
        }
    }

    /// A backend that the caller has opened.
    pub fn from_backend(backend: impl Backend) -> Self {
        Self(Choice::Gpu(Gpu::new(backend)))
    }

    /// Every device of every backend, the best first.
    pub fn list() -> Vec<DeviceInfo> {
        WgpuBackend::list().into_iter().chain([cpu_info()]).collect()
    }

    /// The GPU, for work on device buffers. Under `auto` this opens it.
    pub fn gpu(&self) -> Result<&Gpu> {
        match &self.0 {
            Choice::Auto(gpu) => gpu.get_or_init(open_hardware).as_ref(),
            Choice::Cpu => None,
            Choice::Gpu(gpu) => Some(gpu),
        }
        .ok_or_else(|| Error::new(ErrorKind::Unavailable, "this device has no GPU"))
    }

    /// The device that a job on this many bytes of host data runs on. Ask once for a job that is
    /// done in parts, so that `auto` weighs opening a GPU against the whole of it.
    pub fn for_host_bytes(&self, bytes: u64) -> Self {
        match self.engine(bytes) {
            Engine::Cpu => Self::cpu(),
            Engine::Gpu(gpu) => Self(Choice::Gpu(gpu.clone())),
        }
    }

    /// What the device is. Under `auto` this opens the GPU, if there is one.
    pub fn info(&self) -> DeviceInfo {
        self.gpu().map_or_else(|_| cpu_info(), |gpu| gpu.capabilities().info.clone())
    }

    pub(crate) fn engine(&self, host_bytes: u64) -> Engine<'_> {
        if let Choice::Auto(gpu) = &self.0 {
            let latency = if gpu.get().is_some() { GPU_CALL } else { GPU_START_UP };
            let on_gpu = latency.as_secs_f64() + host_bytes as f64 / GPU_HOST_SPEED;
            let on_one_core = host_bytes as f64 / CORE_SPEED;
            if on_one_core <= on_gpu || on_one_core / rayon::current_num_threads() as f64 <= on_gpu
            {
                return Engine::Cpu;
            }
        }
        self.gpu().map_or(Engine::Cpu, Engine::Gpu)
    }
}

impl Default for Device {
    fn default() -> Self {
        Self::auto()
    }
}

fn open_hardware() -> Option<Gpu> {
    WgpuBackend::open(|info| !info.software)
        .map(Gpu::new)
        .inspect_err(|error| log::info!("auto: {error}"))
        .ok()
}

fn cpu_info() -> DeviceInfo {
    DeviceInfo {
        backend: "cpu",
        name: format!("{} threads", rayon::current_num_threads()),
        driver: std::env::consts::ARCH.to_owned(),
        pci_address: None,
        software: false,
    }
}
