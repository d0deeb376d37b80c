//! gpress's backend for NVIDIA's CUDA driver.
//!
//! WGSL kernels are translated to CUDA C++, compiled by NVRTC and cached on disk. The driver and
//! NVRTC are loaded at run time, so one binary runs with CUDA 12, with CUDA 13 or without either.
//!
//! All work goes to one stream, whose order is the order that [`Backend`] promises. Each call makes
//! the context current and then restores the thread's own, so any thread may call.

mod cache;
mod compiler;
mod device;
mod driver;
mod kernel;
mod locate;
mod memory;
mod nvrtc;
mod transfer;

use std::any::Any;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use cudarc;
use cudarc::driver::sys;
use gpress_backend::{Backend, Buffer, Capabilities, Command, Error, Kernel, KernelSource, Result};
pub use gpress_cuda_writer as writer;

pub use crate::compiler::{Binary, Compiler};
use crate::driver::{Queue, check};

/// A CUDA context and a stream in it.
#[derive(Debug)]
pub struct CudaBackend {
    queue: Arc<Queue>,
    capabilities: Capabilities,
    compiler: Compiler,
    staging: transfer::Staging,
    turn: Mutex<()>,
}

impl CudaBackend {
    /// The backend behind a device, if it is this one.
    pub fn of(backend: &dyn Backend) -> Result<&Self> {
        let backend: &dyn Any = backend;
        backend.downcast_ref().ok_or_else(|| Error::invalid("the device's backend is not CUDA"))
    }

    /// Keeps compiled kernels in another folder than the default, or nowhere.
    pub fn with_cache(self, folder: Option<PathBuf>) -> Self {
        Self { compiler: self.compiler.with_cache(folder), ..self }
    }

    fn run(&self, command: &Command<'_>) -> Result<()> {
        match *command {
            Command::Write { to, data } if data.len() as u64 > to.bytes => {
                Err(Error::limit("bytes written to a slice", data.len() as u64, to.bytes))
            }
            Command::Write { to, data } => self.upload(self.start(to)?, data),
            Command::Clear(slice) => {
                let (start, words) = (self.start(slice)?, slice.bytes as usize / 4);
                // SAFETY: a slice lies inside its buffer, which outlives the work on it.
                self.queue.enter(|stream| unsafe {
                    check(sys::cuMemsetD32Async(start, 0, words, stream))
                })
            }
            Command::Copy { from, to } if from.bytes != to.bytes || from.buffer.is(to.buffer) => {
                Err(Error::invalid("a copy needs equally long slices of different buffers"))
            }
            Command::Copy { from, to } => {
                let (bytes, from, to) = (to.bytes as usize, self.start(from)?, self.start(to)?);
                // SAFETY: as for clearing, and both slices are this long.
                self.queue.enter(|stream| unsafe {
                    check(sys::cuMemcpyDtoDAsync_v2(to, from, bytes, stream))
                })
            }
            Command::Dispatch(ref dispatch) => self.launch(dispatch),
        }
    }
}

impl Backend for CudaBackend {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        if bytes > self.capabilities.max_buffer_bytes {
            return Err(driver::out_of_memory());
        }
        Ok(Buffer::new(memory::Memory::allocate(&self.queue, bytes as usize)?, bytes))
    }

    fn compile(&self, source: &KernelSource) -> Result<Kernel> {
        let binary = self.compiler.compile(source)?;
        Ok(Kernel::new(kernel::Function::load(&self.queue, binary)?))
    }

    fn submit(&self, commands: &[Command<'_>]) -> Result<()> {
        // Other threads' commands must not come between these, which may share scratch memory with
        // them. Writes stay outside the lock, since they run on rayon's threads.
        let is_write = |command: &Command<'_>| matches!(command, Command::Write { .. });
        commands.chunk_by(|a, b| is_write(a) == is_write(b)).try_for_each(|group| {
            let _turn = (!is_write(&group[0])).then(|| self.turn.lock());
            group.iter().try_for_each(|command| self.run(command))
        })
    }

    fn read(&self, buffer: &Buffer, offset: u64, into: &mut [u8]) -> Result<()> {
        let from = self.start(buffer.slice(offset, into.len().next_multiple_of(4) as u64)?)?;
        if into.is_empty() { self.queue.wait() } else { self.download(from, into) }
    }
}
