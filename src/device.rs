//! Choosing where the work runs.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use gpress_backend::Backend;
use gpress_cuda::CudaBackend;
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

// Round figures for `auto`, in bytes a second of uncompressed data from and to host memory.
const CORE_SPEED: f64 = 2e9;
/// Page faults and memory bandwidth stop the cores here.
const ALL_CORES_SPEED: f64 = 16e9;
const CUDA_SPEED: f64 = 24e9;
const WGPU_SPEED: f64 = 12e9;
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
            BackendKind::Cuda => CudaBackend::open(|_| true).map(Self::from_backend),
        }
    }

    /// One device of several, by its index in [`Self::list_of`], by a part of its name or by its
    /// PCI address. Of those that match, the first that opens is taken.
    pub fn select(kind: BackendKind, wanted: &str) -> Result<Self> {
        let listed = Self::list_of(kind);
        let mut failure = None;
        for (index, info) in listed.iter().enumerate() {
            if !is_selected(wanted, index, info) {
                continue;
            }
            // Two devices can have the same description, so it is the position that counts.
            let mut before = listed[..index].iter().filter(|it| it.backend == info.backend);
            let accept = |_: &DeviceInfo| before.next().is_none();
            let opened = match info.backend.parse()? {
                BackendKind::Cuda => CudaBackend::open(accept).map(Self::from_backend),
                BackendKind::Wgpu => WgpuBackend::open(accept).map(Self::from_backend),
                BackendKind::Auto | BackendKind::Cpu => Ok(Self::cpu()),
            };
            match opened {
                Ok(device) => return Ok(device),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.unwrap_or_else(|| {
            let message = format!("no device of backend {kind} matches {wanted:?}");
            Error::new(ErrorKind::Unavailable, message)
        }))
    }

    /// A backend that the caller has opened.
    pub fn from_backend(backend: impl Backend) -> Self {
        Self(Choice::Gpu(Gpu::new(backend)))
    }

    /// Every device of every backend, the best first.
    pub fn list() -> Vec<DeviceInfo> {
        [BackendKind::Cuda, BackendKind::Wgpu, BackendKind::Cpu].map(Self::list_of).concat()
    }

    /// The devices of one backend, the best first. Under `auto`, those of all.
    pub fn list_of(kind: BackendKind) -> Vec<DeviceInfo> {
        match kind {
            BackendKind::Auto => Self::list(),
            BackendKind::Cpu => vec![cpu_info()],
            BackendKind::Wgpu => WgpuBackend::list(),
            BackendKind::Cuda => CudaBackend::list(),
        }
    }

    /// A line for each backend whose driver is installed but that cannot be used, saying why.
    pub fn notes() -> Vec<String> {
        let problem = CudaBackend::is_installed().then(CudaBackend::check).and_then(Result::err);
        problem.map(|error| format!("cuda cannot be used: {error}")).into_iter().collect()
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
            let is_cuda = |gpu: &Gpu| CudaBackend::of(gpu.backend()).is_ok();
            let on_cuda = gpu.get().is_some_and(|gpu| gpu.as_ref().is_some_and(is_cuda));
            let speed = if on_cuda { CUDA_SPEED } else { WGPU_SPEED };
            let on_gpu = latency.as_secs_f64() + host_bytes as f64 / speed;
            let on_cpu =
                |cores: usize| host_bytes as f64 / ALL_CORES_SPEED.min(cores as f64 * CORE_SPEED);
            // Asking for the threads starts them, which a small job can do without.
            if on_cpu(1) <= on_gpu || on_cpu(rayon::current_num_threads()) <= on_gpu {
                return Engine::Cpu;
            }
        }
        self.gpu().map_or(Engine::Cpu, Engine::Gpu)
    }
}

impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self(Choice::Gpu(gpu))
    }
}

impl Default for Device {
    fn default() -> Self {
        Self::auto()
    }
}

fn open_hardware() -> Option<Gpu> {
    let or_log = |gpu: Result<Gpu>| gpu.inspect_err(|error| log::info!("auto: {error}")).ok();
    or_log(CudaBackend::open(|_| true).map(Gpu::new))
        .or_else(|| or_log(WgpuBackend::open(|info| !info.software).map(Gpu::new)))
}

fn is_selected(wanted: &str, index: usize, info: &DeviceInfo) -> bool {
    // Larger numbers name models, such as 4090.
    if let Ok(number @ ..100) = wanted.parse::<usize>() {
        return number == index;
    }
    // lspci leaves out a domain of zero, and nvidia-smi writes it with eight digits.
    let short = |address: &str| address.trim_start_matches(['0', ':']).to_lowercase();
    info.pci_address.as_ref().is_some_and(|address| short(address) == short(wanted))
        || info.name.to_lowercase().contains(&wanted.to_lowercase())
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
