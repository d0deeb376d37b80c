//! gpress's backend for Vulkan, Metal and DX12, through wgpu.
//!
//! wgpu reports most failures to a handler that panics. Every call here runs inside error scopes
//! instead, so that running out of memory or losing the device is an [`Error`].

mod adapter;
mod kernel;
mod limits;
mod record;
mod transfer;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use gpress_backend::{
    Backend, Buffer, Capabilities, Command, Error, ErrorKind, Kernel, KernelSource, Result, Slice,
};
pub use wgpu;
use wgpu::BufferUsages;

/// A wgpu device and its queue.
#[derive(Debug)]
pub struct WgpuBackend {
    device: wgpu::Device,
    queue: wgpu::Queue,
    capabilities: Capabilities,
    uniforms: kernel::Uniforms,
    staging: transfer::Staging,
    /// Why the device was lost, if it has been and gpress opened it.
    lost: Arc<OnceLock<String>>,
}

impl WgpuBackend {
    /// The backend behind a device, if it is this one.
    pub fn of(backend: &dyn Backend) -> Result<&Self> {
        let backend: &dyn Any = backend;
        backend.downcast_ref().ok_or_else(|| Error::invalid("the device's backend is not wgpu"))
    }

    /// The device that all work runs on.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The whole words of the caller's buffer, without a copy. It must have the usages `STORAGE`
    /// and `COPY_SRC`, since a call's result may depend on a second look from the host.
    pub fn wrap(buffer: &wgpu::Buffer) -> Result<Buffer> {
        check_usage(buffer, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?;
        Ok(Buffer::new(buffer.clone(), buffer.size() / 4 * 4))
    }

    /// wgpu's handle to a buffer. Those that gpress allocates are `STORAGE`, `COPY_SRC` and
    /// `COPY_DST`.
    pub fn raw(buffer: &Buffer) -> Result<&wgpu::Buffer> {
        buffer.handle()
    }

    /// Runs `work`, and returns what wgpu reported meanwhile in place of its result.
    fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|it| self.device.push_error_scope(it));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        // wgpu tells a loss to no scope, and the one callback for it may be the caller's.
        if self.device.as_core().is_some_and(|device| !device.is_valid()) {
            let reason = self.lost.get().map_or(String::new(), |reason| format!(": {reason}"));
            return Err(Error::device(format!("the GPU was lost{reason}")));
        }
        match errors.first() {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(Error::new(ErrorKind::OutOfMemory, "the GPU is out of memory"))
            }
            Some(error) => Err(device_error(error)),
        }
    }

    /// Waits for a submission, or for all. wgpu panics if the device is lost meanwhile.
    fn wait_for(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let poll = || self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
        let status = catch_unwind(AssertUnwindSafe(poll));
        status.map_err(|_| device_error("waiting failed"))?.map(drop).map_err(device_error)
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }
}

impl Backend for WgpuBackend {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        let allowed = self.capabilities.max_buffer_bytes;
        if bytes > allowed {
            return Err(Error::limit("bytes in one GPU buffer", bytes, allowed));
        }
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.guarded(|| Ok(Buffer::new(self.create_buffer(bytes, usage), bytes)))
    }

    fn compile(&self, source: &KernelSource) -> Result<Kernel> {
        let parsed = source.parse()?;
        self.check_limits(&source.name, &parsed.module)?;
        self.guarded(|| Ok(Kernel::new(self.create_pipeline(&source.name, parsed.module))))
    }

    fn submit(&self, commands: &[Command<'_>]) -> Result<()> {
        self.guarded(|| {
            for group in commands.chunk_by(|a, b| large_write(a).or(large_write(b)).is_none()) {
                if let Some((to, data)) = large_write(&group[0]) {
                    self.upload(to, data)?;
                } else {
                    let mut encoder = self.encoder();
                    record::encode(&mut encoder, &self.prepare(group)?);
                    self.queue.submit([encoder.finish()]);
                }
            }
            Ok(())
        })
    }

    fn read(&self, buffer: &Buffer, offset: u64, into: &mut [u8]) -> Result<()> {
        let from = buffer.slice(offset, into.len().next_multiple_of(4) as u64)?;
        self.guarded(|| self.download(from, into))
    }
}

fn large_write<'a>(command: &Command<'a>) -> Option<(Slice<'a>, &'a [u8])> {
    match *command {
        Command::Write { to, data } if data.len() > transfer::SMALL_WRITE_BYTES => Some((to, data)),
        _ => None,
    }
}

fn raw<'a>(slice: &Slice<'a>) -> Result<&'a wgpu::Buffer> {
    WgpuBackend::raw(slice.buffer)
}

fn check_usage(buffer: &wgpu::Buffer, needed: BufferUsages) -> Result<()> {
    match needed.difference(buffer.usage()).iter_names().next() {
        Some((name, _)) => Err(Error::invalid(format!("the wgpu buffer lacks the usage {name}"))),
        None => Ok(()),
    }
}

/// wgpu's messages span several lines.
fn device_error(error: impl std::fmt::Display) -> Error {
    let message = error.to_string();
    Error::device(format!("wgpu: {}", message.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// The caches behind these locks stay valid even if a holder panics.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
