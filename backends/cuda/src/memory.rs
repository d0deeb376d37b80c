//! Device memory, our own and the caller's.

use std::sync::Arc;

use cudarc::driver::sys::{self, CUdeviceptr};
use gpress_backend::{Buffer, Error, Result, Slice};

use crate::CudaBackend;
use crate::device::ALIGNMENT;
use crate::driver::{Queue, output};

#[derive(Debug)]
pub(crate) struct Memory {
    queue: Arc<Queue>,
    pointer: CUdeviceptr,
    owned: bool,
}

impl Memory {
    pub fn allocate(queue: &Arc<Queue>, bytes: usize) -> Result<Self> {
        // SAFETY: the call fills in its first argument.
        let pointer = queue.enter(|_| unsafe { output(|it| sys::cuMemAlloc_v2(it, bytes)) })?;
        Ok(Self { queue: Arc::clone(queue), pointer, owned: true })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: the memory is ours, and no buffer is left to queue more work on it.
            self.queue.release(|| unsafe { sys::cuMemFree_v2(self.pointer) });
        }
    }
}

impl CudaBackend {
    /// The caller's device memory as a buffer, without a copy. Dropping it frees nothing and
    /// waits for nothing. `pointer` must be a multiple of 16, and `bytes` of 4.
    ///
    /// # Safety
    /// The memory must be accessible in this backend's context, and stay so until the work that is
    /// submitted on it has run. Whatever else uses it must be ordered with this backend's stream.
    pub unsafe fn wrap(&self, pointer: CUdeviceptr, bytes: u64) -> Result<Buffer> {
        if pointer == 0 || !pointer.is_multiple_of(ALIGNMENT) || !bytes.is_multiple_of(4) {
            return Err(Error::invalid(format!(
                "{bytes} bytes at {pointer:#x} are not whole words at a device address that is \
                 a multiple of {ALIGNMENT}"
            )));
        }
        Ok(Buffer::new(Memory { queue: Arc::clone(&self.queue), pointer, owned: false }, bytes))
    }

    /// The device address of one of this backend's buffers.
    pub fn pointer(&self, buffer: &Buffer) -> Result<CUdeviceptr> {
        let memory: &Memory = buffer.handle()?;
        self.check_owner(&memory.queue, "buffer")?;
        Ok(memory.pointer)
    }

    /// Checks the bounds again, since anyone may have changed a slice's fields.
    pub(crate) fn start(&self, slice: Slice<'_>) -> Result<CUdeviceptr> {
        slice.buffer.slice(slice.offset, slice.bytes)?;
        Ok(self.pointer(slice.buffer)? + slice.offset)
    }

    /// A resource waits for its own stream before it is freed, so no other may use it.
    pub(crate) fn check_owner(&self, queue: &Arc<Queue>, what: &str) -> Result<()> {
        if !Arc::ptr_eq(queue, &self.queue) {
            return Err(Error::invalid(format!("the {what} belongs to another backend")));
        }
        Ok(())
    }
}
