//! Finding and opening devices.

use std::ffi::{CStr, c_char, c_int};
use std::sync::Arc;

use cudarc::driver::sys::CUdevice_attribute::{self, *};
use cudarc::driver::sys::{self, CUcontext, CUdevice, CUresult, CUstream};
use gpress_backend::{Capabilities, DeviceInfo, Result};

use crate::driver::{self, Queue, check, output, unavailable};
use crate::{Compiler, CudaBackend};

/// What kernels' vector accesses need.
pub(crate) const ALIGNMENT: u64 = 16;
/// Keeps every offset in a binding inside 32 bits, signed or not.
const MAX_BINDING_BYTES: u64 = 1 << 31;

impl CudaBackend {
    /// The devices of this machine, in CUDA's order: the fastest first, unless
    /// `CUDA_VISIBLE_DEVICES` or `CUDA_DEVICE_ORDER` says otherwise.
    pub fn list() -> Vec<DeviceInfo> {
        devices().unwrap_or_default().into_iter().map(|(_, info)| info).collect()
    }

    /// Whether NVIDIA's driver is installed, working or not.
    pub fn is_installed() -> bool {
        driver::is_installed()
    }

    /// Why no device can be opened, if that is so: the driver fails or NVRTC is missing.
    pub fn check() -> Result<()> {
        compiler(find(|_| true)?).map(drop)
    }

    /// Opens the first device that `accept` agrees to, with a stream of its own.
    pub fn open(accept: impl FnMut(&DeviceInfo) -> bool) -> Result<Self> {
        let device = find(accept)?;
        // Creating a context is slow, so all that can refuse comes first.
        let compiler = compiler(device)?;
        Self::assemble(device, compiler, Queue::open(device)?)
    }

    /// Works in the caller's context and queues everything on the caller's stream, which may be
    /// null for the legacy default stream.
    ///
    /// # Safety
    /// `stream` must belong to `context`, and both must outlive the backend with its buffers and
    /// kernels. It must mean the same on every thread, which `CU_STREAM_PER_THREAD` does not.
    pub unsafe fn new(context: CUcontext, stream: CUstream) -> Result<Self> {
        driver::start()?;
        // SAFETY: the caller's promise.
        let queue = unsafe { Queue::borrow(context, stream) };
        // SAFETY: the call fills in its argument.
        let device = queue.enter(|_| unsafe { output(|device| sys::cuCtxGetDevice(device)) })?;
        Self::assemble(device, compiler(device)?, queue)
    }

    fn assemble(device: CUdevice, compiler: Compiler, queue: Queue) -> Result<Self> {
        // SAFETY: the call fills in its first argument.
        let memory = unsafe { output(|bytes| sys::cuDeviceTotalMem_v2(bytes, device)) }? as u64;
        let capabilities = Capabilities {
            info: describe(device)?,
            int64: true,
            subgroups: true,
            rounds_to_nearest: true,
            max_buffer_bytes: memory,
            max_binding_bytes: MAX_BINDING_BYTES.min(memory),
            binding_alignment: ALIGNMENT,
            max_workgroup_bytes: attribute(
                device,
                CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
            )?,
            max_workgroup_size: attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            max_workgroups: attribute(device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
        };
        let (staging, turn) = Default::default();
        Ok(Self { queue: Arc::new(queue), capabilities, compiler, staging, turn })
    }
}

fn compiler(device: CUdevice) -> Result<Compiler> {
    let major = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Compiler::new(10 * major + minor, driver::start()?.major)
}

fn find(mut accept: impl FnMut(&DeviceInfo) -> bool) -> Result<CUdevice> {
    let found = devices()?.into_iter().find(|(_, info)| accept(info));
    found.map(|(device, _)| device).ok_or_else(|| unavailable("CUDA found no suitable device"))
}

fn devices() -> Result<Vec<(CUdevice, DeviceInfo)>> {
    driver::start()?;
    // SAFETY: the call fills in its argument.
    let count = unsafe { output(|count| sys::cuDeviceGetCount(count)) }?;
    let described = |ordinal| {
        // SAFETY: as above.
        let device = unsafe { output(|device| sys::cuDeviceGet(device, ordinal)) }?;
        Ok((device, describe(device)?))
    };
    (0..count).map(described).collect()
}

fn describe(device: CUdevice) -> Result<DeviceInfo> {
    let version = driver::start()?;
    let text = |query: unsafe fn(*mut c_char, c_int, CUdevice) -> CUresult| {
        let mut text = [0u8; 256];
        // SAFETY: the query writes at most the length that it is given.
        check(unsafe { query(text.as_mut_ptr().cast(), text.len() as c_int, device) })?;
        Result::Ok(
            CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned(),
        )
    };
    Ok(DeviceInfo {
        backend: "cuda",
        name: text(sys::cuDeviceGetName)?,
        driver: format!("CUDA {}.{}", version.major, version.minor),
        pci_address: text(sys::cuDeviceGetPCIBusId).ok().map(|address| address.to_lowercase()),
        software: false,
    })
}

fn attribute(device: CUdevice, which: CUdevice_attribute) -> Result<u32> {
    // SAFETY: the call fills in its first argument.
    Ok(unsafe { output(|value| sys::cuDeviceGetAttribute(value, which, device)) }? as u32)
}
