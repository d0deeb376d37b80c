//! The zfp codec, bit for bit as the C library's version 1.0.1 writes and reads it.

pub(crate) mod bits;
pub(crate) mod chunk;
mod cpu;
pub(crate) mod engine;
mod format;
mod gpu;
pub(crate) mod header;
mod index;
mod order;
mod params;
pub(crate) mod plan;
mod promise;
pub(crate) mod read;
mod region;
mod stored_index;

pub use format::{Format, Header, Stream};
pub use gpu::{DeviceBuffers, DeviceSizes, DeviceStream, Pending, WgslReader};
pub use index::BlockIndex;
pub use params::{Mode, Params};
