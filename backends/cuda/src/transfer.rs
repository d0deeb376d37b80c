//! Copies between host and device, through reused pinned memory.
//!
//! The driver stages pageable memory on one thread, at a fraction of the bus's speed. Here each of
//! rayon's threads stages pieces of its own while the device copies the others'.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr::{copy_nonoverlapping, null_mut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::sys::{self, CUdeviceptr, CUevent, CUevent_flags, CUresult, CUstream};
use gpress_backend::Result;
use rayon::prelude::*;

use crate::CudaBackend;
use crate::driver::{Queue, check, output};

/// The driver puts writes up to this size in the stream itself, without waiting.
const SMALL_WRITE_BYTES: usize = 64 << 10;
const PIECE_BYTES: usize = 2 << 20;
/// With this many uploads waiting for the device, the next one waits rather than pin more memory.
const PIECES_IN_FLIGHT: usize = 8;

/// Pieces that no thread holds, in the order in which the device finishes with them.
#[derive(Debug, Default)]
pub(crate) struct Staging(Mutex<VecDeque<Piece>>);

impl Staging {
    /// The list stays valid even if a holder panics.
    fn idle(&self) -> MutexGuard<'_, VecDeque<Piece>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `PIECE_BYTES` of pinned memory, and an event that follows the last copy from or to it.
#[derive(Debug)]
struct Piece {
    queue: Arc<Queue>,
    memory: *mut c_void,
    copied: CUevent,
}

// SAFETY: a piece alone refers to its memory, and any thread may use the driver's handles.
unsafe impl Send for Piece {}

impl Piece {
    fn new(queue: &Arc<Queue>) -> Result<Self> {
        let flags = CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: both calls fill in their first argument.
        queue.enter(|_| unsafe {
            let copied = output(|event| sys::cuEventCreate(event, flags))?;
            let mut piece = Self { queue: Arc::clone(queue), memory: null_mut(), copied };
            piece.memory = output(|memory| sys::cuMemHostAlloc(memory, PIECE_BYTES, 0))?;
            Ok(piece)
        })
    }

    /// Queues a copy, and the event behind it.
    fn copy(&self, copy: impl FnOnce(CUstream) -> CUresult) -> Result<()> {
        self.queue.enter(|stream| {
            check(copy(stream))?;
            // SAFETY: the event and the stream are of one context.
            check(unsafe { sys::cuEventRecord(self.copied, stream) })
        })
    }

    fn is_busy(&self) -> bool {
        // SAFETY: the event is alive.
        let status = self.queue.enter(|_| Ok(unsafe { sys::cuEventQuery(self.copied) }));
        status == Ok(CUresult::CUDA_ERROR_NOT_READY)
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive. One that was never recorded counts as passed.
        self.queue.enter(|_| check(unsafe { sys::cuEventSynchronize(self.copied) }))
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        // SAFETY: the event and the memory are ours.
        self.queue.release(|| unsafe {
            let status = sys::cuEventDestroy_v2(self.copied);
            if self.memory.is_null() { status } else { sys::cuMemFreeHost(self.memory) }
        });
    }
}

impl CudaBackend {
    /// `to` must have room for `data`, in a buffer that outlives the work on it.
    pub(crate) fn upload(&self, to: CUdeviceptr, data: &[u8]) -> Result<()> {
        if data.len() <= SMALL_WRITE_BYTES {
            // If the caller's memory were pinned, the driver would read it after we return.
            let pageable = data.to_vec();
            // SAFETY: `to` has room, and the driver is done with pageable memory when it returns.
            return self.queue.enter(|stream| unsafe {
                check(sys::cuMemcpyHtoDAsync_v2(to, pageable.as_ptr().cast(), data.len(), stream))
            });
        }
        data.par_chunks(PIECE_BYTES).enumerate().try_for_each(|(number, part)| {
            let to = to + (number * PIECE_BYTES) as u64;
            // SAFETY: the part fits the piece, which neither the device nor another thread uses
            // once we have waited, and `to` has room.
            self.with_piece(|piece| unsafe {
                piece.wait()?;
                copy_nonoverlapping(part.as_ptr(), piece.memory.cast(), part.len());
                piece.copy(|stream| sys::cuMemcpyHtoDAsync_v2(to, piece.memory, part.len(), stream))
            })
        })
    }

    /// `from` must start as many bytes as `into` has.
    pub(crate) fn download(&self, from: CUdeviceptr, into: &mut [u8]) -> Result<()> {
        into.par_chunks_mut(PIECE_BYTES).enumerate().try_for_each(|(number, part)| {
            let from = from + (number * PIECE_BYTES) as u64;
            // SAFETY: the part fits the piece. The stream orders our copy after the piece's last
            // one, and once we have waited nothing else uses it.
            self.with_piece(|piece| unsafe {
                piece.copy(|stream| {
                    sys::cuMemcpyDtoHAsync_v2(piece.memory, from, part.len(), stream)
                })?;
                piece.wait()?;
                copy_nonoverlapping(piece.memory.cast(), part.as_mut_ptr(), part.len());
                Ok(())
            })
        })
    }

    /// Lends the oldest piece, or a new one while that is busy and only a few exist.
    fn with_piece(&self, work: impl FnOnce(&Piece) -> Result<()>) -> Result<()> {
        let mut idle = self.staging.idle();
        let grow = idle.len() < PIECES_IN_FLIGHT && idle.front().is_some_and(Piece::is_busy);
        let oldest = if grow { None } else { idle.pop_front() };
        drop(idle);
        let piece = oldest.map_or_else(|| Piece::new(&self.queue), Ok)?;
        work(&piece)?;
        self.staging.idle().push_back(piece);
        Ok(())
    }
}
