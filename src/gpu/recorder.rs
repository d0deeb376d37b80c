//! Lists of commands that belong to the caller, who submits them.

use gpress_backend::{Backend, Command};
use gpress_wgpu::{WgpuBackend, wgpu};

use crate::Result;

/// Takes a call's commands in place of the device's queue: a [`wgpu::CommandEncoder`].
///
/// Its backend must allocate buffers that hold zeros, which is how a call that was never submitted
/// is told from one that ran.
pub trait Recorder: 'static {
    /// Appends all the commands, or after an error none.
    fn record(&mut self, backend: &dyn Backend, commands: &[Command<'_>]) -> Result<()>;
}

impl Recorder for wgpu::CommandEncoder {
    fn record(&mut self, backend: &dyn Backend, commands: &[Command<'_>]) -> Result<()> {
        WgpuBackend::of(backend)?.record(self, commands)
    }
}
