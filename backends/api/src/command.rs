//! Device buffers, and the commands that work on them.

use std::any::Any;
use std::sync::Arc;

use crate::{Error, Kernel, Result};

/// Memory on a device. Clones share it.
#[derive(Clone, Debug)]
pub struct Buffer {
    handle: Arc<dyn Any + Send + Sync>,
    bytes: u64,
}

impl Buffer {
    /// Wraps a backend's own handle to `bytes` of memory.
    pub fn new(handle: impl Any + Send + Sync, bytes: u64) -> Self {
        Self { handle: Arc::new(handle), bytes }
    }

    /// The size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The backend's own handle.
    pub fn handle<T: Any>(&self) -> Result<&T> {
        self.handle
            .downcast_ref()
            .ok_or_else(|| Error::invalid("the buffer belongs to another backend"))
    }

    /// Whether both are clones of one buffer.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.handle, &other.handle)
    }

    /// All of the buffer.
    pub fn whole(&self) -> Slice<'_> {
        Slice { buffer: self, offset: 0, bytes: self.bytes }
    }

    /// A part of the buffer, in whole 32-bit words.
    pub fn slice(&self, offset: u64, bytes: u64) -> Result<Slice<'_>> {
        let inside = offset.checked_add(bytes).is_some_and(|end| end <= self.bytes);
        if !inside || !(offset | bytes).is_multiple_of(4) {
            return Err(Error::invalid(format!(
                "{bytes} bytes at offset {offset} are not whole words inside a buffer of {} bytes",
                self.bytes
            )));
        }
        Ok(Slice { buffer: self, offset, bytes })
    }
}

/// Whole words inside a buffer, from [`Buffer::slice`] or [`Buffer::whole`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Slice<'a> {
    /// The buffer.
    pub buffer: &'a Buffer,
    /// The first byte.
    pub offset: u64,
    /// The length.
    pub bytes: u64,
}

/// One step of work for a device.
#[derive(Clone, Debug)]
pub enum Command<'a> {
    /// Copies host bytes to the start of a slice. `data` is free again once it is submitted.
    Write {
        /// The destination: `data`'s length rounded up to a word. The rest is unspecified.
        to: Slice<'a>,
        /// The bytes.
        data: &'a [u8],
    },
    /// Sets a slice to zero.
    Clear(Slice<'a>),
    /// Copies between equally long slices of different buffers.
    Copy {
        /// The source.
        from: Slice<'a>,
        /// The destination.
        to: Slice<'a>,
    },
    /// Runs a kernel.
    Dispatch(Dispatch<'a>),
}

/// One run of a kernel.
#[derive(Clone, Debug)]
pub struct Dispatch<'a> {
    /// The kernel.
    pub kernel: Kernel,
    /// The words of the uniform at binding 0.
    pub params: Vec<u32>,
    /// The storage buffers at bindings 1, 2 and so on. A kernel may leave some undeclared.
    pub bindings: Vec<Slice<'a>>,
    /// How many workgroups run, along x.
    pub workgroups: u32,
}
