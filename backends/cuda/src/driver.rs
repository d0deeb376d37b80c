//! The driver: loading it, its errors, and the context and stream that all work goes to.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::OnceLock;

use cudarc::driver::DriverError;
use cudarc::driver::sys::{self, CUcontext, CUdevice, CUresult, CUstream, CUstream_flags};
use gpress_backend::{Error, ErrorKind, Result};

const OLDEST_CUDA: u32 = 12;

/// The newest CUDA that a driver supports.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Version {
    pub major: u32,
    pub minor: u32,
}

/// Whether a driver is installed. cudarc panics on any other call if not.
pub(crate) fn is_installed() -> bool {
    static INSTALLED: OnceLock<bool> = OnceLock::new();
    // SAFETY: loading NVIDIA's library has no preconditions.
    *INSTALLED.get_or_init(|| unsafe { sys::is_culib_present() })
}

/// Loads and starts the driver, once.
pub(crate) fn start() -> Result<Version> {
    static STARTED: OnceLock<Result<Version>> = OnceLock::new();
    let start = || {
        if !is_installed() {
            return Err(unavailable("no NVIDIA driver is installed"));
        }
        // SAFETY: the call fills in its argument.
        let version = unsafe { output(|version| sys::cuDriverGetVersion(version)) };
        let version = version.map_err(unavailable)? as u32;
        let (major, minor) = (version / 1000, version % 1000 / 10);
        if major < OLDEST_CUDA {
            return Err(unavailable(format!(
                "the NVIDIA driver is for CUDA {major}.{minor}, and {OLDEST_CUDA}.0 is the \
                 oldest supported"
            )));
        }
        // SAFETY: the library is there.
        check(unsafe { sys::cuInit(0) }).map_err(unavailable)?;
        Ok(Version { major, minor })
    };
    STARTED.get_or_init(start).clone()
}

pub(crate) fn unavailable(why: impl ToString) -> Error {
    Error::new(ErrorKind::Unavailable, why.to_string())
}

pub(crate) fn out_of_memory() -> Error {
    Error::new(ErrorKind::OutOfMemory, "the GPU is out of memory")
}

pub(crate) fn check(status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(out_of_memory()),
        _ => {
            let error = DriverError(status);
            let text = error.error_string().map_or("failure".into(), CStr::to_string_lossy);
            Err(Error::device(format!("CUDA: {text} (error {})", status as u32)))
        }
    }
}

/// The value that a driver call gives through a pointer.
///
/// # Safety
/// `call` must write the value if it succeeds.
pub(crate) unsafe fn output<T>(call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    let mut value = MaybeUninit::uninit();
    check(call(value.as_mut_ptr()))?;
    // SAFETY: the call succeeded.
    Ok(unsafe { value.assume_init() })
}

/// A context and a stream in it. Buffers and kernels share it, so that it outlives them.
#[derive(Debug)]
pub(crate) struct Queue {
    context: CUcontext,
    stream: CUstream,
    /// The device, if we retained its primary context and made the stream.
    owner: Option<CUdevice>,
}

// SAFETY: the driver's handles may be used from any thread, and from several at once.
unsafe impl Send for Queue {}
// SAFETY: as above.
unsafe impl Sync for Queue {}

impl Queue {
    /// A new stream in the primary context, which is the one that CUDA's runtime uses too.
    pub fn open(device: CUdevice) -> Result<Self> {
        // SAFETY: the call fills in its argument.
        let context = unsafe { output(|context| sys::cuDevicePrimaryCtxRetain(context, device)) }?;
        let mut queue = Self { context, stream: null_mut(), owner: Some(device) };
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: as above.
        queue.stream =
            queue.enter(|_| unsafe { output(|stream| sys::cuStreamCreate(stream, flags)) })?;
        Ok(queue)
    }

    /// # Safety
    /// The stream must belong to the context, and both must outlive the queue.
    pub unsafe fn borrow(context: CUcontext, stream: CUstream) -> Self {
        Self { context, stream, owner: None }
    }

    /// Runs `work` with the context current.
    pub fn enter<T>(&self, work: impl FnOnce(CUstream) -> Result<T>) -> Result<T> {
        // SAFETY: the context is alive.
        check(unsafe { sys::cuCtxPushCurrent_v2(self.context) })?;
        let result = work(self.stream);
        // SAFETY: this undoes the push. It is done even on a lost device, whose error `work` has.
        unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
        result
    }

    /// Waits for all work so far.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.enter(|stream| check(unsafe { sys::cuStreamSynchronize(stream) }))
    }

    /// Frees a resource once the work that may use it is over. After a failure the context is
    /// lost, and takes its resources with it.
    pub fn release(&self, free: impl FnOnce() -> CUresult) {
        if let Err(error) = self.wait().and_then(|()| self.enter(|_| check(free()))) {
            log::debug!("freeing: {error}");
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let Some(device) = self.owner else { return };
        if !self.stream.is_null() {
            // SAFETY: the stream is ours, and nothing is left that could use it.
            self.release(|| unsafe { sys::cuStreamDestroy_v2(self.stream) });
        }
        // SAFETY: this undoes our own retain.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(device) };
    }
}
