//! Reuse of device buffers between calls, since allocating can take longer than a kernel.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Mutex;

use gpress_backend::Buffer;

use super::{Gpu, allocation_size, lock};
use crate::Result;

const MAX_IDLE_BYTES: u64 = 1 << 30;
const MAX_IDLE_BUFFERS: usize = 256;

/// Idle buffers, the longest unused first.
#[derive(Default)]
pub(super) struct Pool(Mutex<VecDeque<Buffer>>);

/// A buffer that goes back to the pool when dropped. Commands that are still queued may use it:
/// the next borrower's commands run after them.
#[derive(Debug)]
pub(crate) struct Pooled {
    gpu: Gpu,
    buffer: Buffer,
}

impl Gpu {
    /// Borrows a buffer of at least `bytes` and at most twice that, with unspecified contents.
    pub(crate) fn borrow(&self, bytes: u64) -> Result<Pooled> {
        let bytes = allocation_size(bytes);
        let mut idle = lock(&self.0.pool.0);
        let fit = idle.iter().rposition(|buffer| (bytes..=2 * bytes).contains(&buffer.bytes()));
        let reused = fit.and_then(|at| idle.remove(at));
        drop(idle);
        let buffer = reused.map_or_else(|| self.allocate(bytes), Ok)?;
        Ok(Pooled { gpu: self.clone(), buffer })
    }
}

impl Deref for Pooled {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.buffer
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        let mut idle = lock(&self.gpu.0.pool.0);
        idle.push_back(self.buffer.clone());
        while idle.len() > MAX_IDLE_BUFFERS
            || idle.iter().map(Buffer::bytes).sum::<u64>() > MAX_IDLE_BYTES
        {
            idle.pop_front();
        }
    }
}
