//! Compression for scientific arrays and tensors, on any GPU or on the CPU.

#[cfg(target_endian = "big")]
compile_error!("gpress needs a little-endian processor");

mod array;
mod codec;
mod container;
mod device;
mod fill;
mod gpu;
mod io;
mod number;
mod range;
mod reader;
pub mod zfp;

pub use array::{Array, ArrayView, ArrayViewMut, DType, Element, Layout, Order};
pub use codec::Codec;
pub use container::{ContainerInfo, Options};
pub use device::{BackendKind, Device};
pub use fill::Fill;
pub use gpress_backend::{self as backend, Buffer, DeviceInfo, Error, ErrorKind, Result};
pub use gpress_cuda::{self as cuda, CudaBackend};
pub use gpress_wgpu::{WgpuBackend, wgpu};
pub use gpu::{DeviceArray, Gpu};
pub use io::Source;
pub use number::Scalar;
pub use reader::{Info, Reader};
