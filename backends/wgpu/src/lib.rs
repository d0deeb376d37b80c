//! gpress's backend for Vulkan, Metal and DX12, through wgpu.
//!
//! wgpu reports most failures to a handler that panics. Every call here runs inside error scopes
//! instead, so that running out of memory or losing the device is an [`Error`].

mod adapter;
mod kernel;
mod transfer;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use gpress_backend::{
    Backend, Buffer, Capabilities, Command, Error, ErrorKind, Kernel, KernelSource, Result, Slice,
};
pub use wgpu;

/// A wgpu device and its queue.
#[derive(Debug)]
pub struct WgpuBackend {
    device: wgpu::Device,
    queue: wgpu::Queue,
    capabilities: Capabilities,
    uniforms: kernel::Uniforms,
    staging: transfer::Staging,
    /// Why the device was lost, once it has been.
    lost: Arc<OnceLock<String>>,
}

impl WgpuBackend {
    /// Runs `work`, and returns what wgpu reported meanwhile in place of its result.
    fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|it| self.device.push_error_scope(it));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        if let Some(reason) = self.lost.get() {
            return Err(Error::device(format!("the GPU was lost: {reason}")));
        }
        match errors.first() {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(Error::new(ErrorKind::OutOfMemory, "the GPU is out of memory"))
            }
            Some(error) => Err(device_error(error)),
        }
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Records commands without submitting them.
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        commands: &[Command<'_>],
    ) -> Result<()> {
        let both_dispatch = |a: &Command<'_>, b: &Command<'_>| {
            matches!((a, b), (Command::Dispatch(_), Command::Dispatch(_)))
        };
        for group in commands.chunk_by(both_dispatch) {
            match &group[0] {
                Command::Write { to, data } => self.record_write(encoder, *to, data)?,
                Command::Clear(slice) => {
                    encoder.clear_buffer(raw(slice)?, slice.offset, Some(slice.bytes));
                }
                Command::Copy { from, to } => {
                    encoder.copy_buffer_to_buffer(
                        raw(from)?,
                        from.offset,
                        raw(to)?,
                        to.offset,
                        to.bytes,
                    );
                }
                // Each pass costs command buffers and barriers of its own.
                Command::Dispatch(_) => {
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    for command in group {
                        if let Command::Dispatch(dispatch) = command {
                            self.record_dispatch(&mut pass, dispatch)?;
                        }
                    }
                }
            }
        }
        Ok(())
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
        use wgpu::BufferUsages as Usage;
        let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
        self.guarded(|| Ok(Buffer::new(self.create_buffer(bytes, usage), bytes)))
    }

    fn compile(&self, source: &KernelSource) -> Result<Kernel> {
        let parsed = source.parse()?;
        self.guarded(|| Ok(Kernel::new(self.create_pipeline(&source.name, parsed.module))))
    }

    fn submit(&self, commands: &[Command<'_>]) -> Result<()> {
        self.guarded(|| {
            for group in commands.chunk_by(|a, b| large_write(a).or(large_write(b)).is_none()) {
                if let Some((to, data)) = large_write(&group[0]) {
                    self.upload(to, data)?;
                } else {
                    let mut encoder = self.encoder();
                    self.record(&mut encoder, group)?;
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
    slice.buffer.handle()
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
