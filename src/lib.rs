//! Compression for scientific arrays and tensors, on any GPU or on the CPU.
//!
//! ```
//! use gpress::{ArrayView, Codec, Device, zfp::Mode};
//!
//! let values: Vec<f32> = (0..60_000).map(|i| (i as f32 * 0.001).sin()).collect();
//! let (device, view) = (Device::auto(), ArrayView::new(&values, &[200, 300])?);
//! let bytes = device.compress(&view, &Codec::Zfp(Mode::Accuracy(1e-3)))?;
//! let restored = device.decompress(&bytes)?;
//! assert!((restored.values::<f32>()?[1234] - values[1234]).abs() <= 1e-3);
//! # Ok::<(), gpress::Error>(())
//! ```
//!
//! # Design
//!
//! - **Each kernel is written once, in WGSL.** It runs through wgpu, or is translated for CUDA. A
//!   CPU path opens whatever a GPU wrote. Every [`Device`] gives the same bytes and values.
//! - **A container is the default.** It describes itself, is checksummed, and keeps what the codec
//!   alone would lose: NaN, infinities, a [`Fill`] value, and values that miss a tolerance.
//! - **A plain stream is the C library's, bit for bit.** [`zfp::Format`] writes one, and refuses
//!   values that it would silently damage.
//! - **Axes are listed as in NumPy**, so the last is zfp's x. The logical array is coded, whatever
//!   its strides.
//! - **Bad input is an [`Error`]** with a kind and a line that names the cause.
//!
//! # Where to look
//!
//! | to | use |
//! |---|---|
//! | compress an array in memory | [`Device::compress`], [`Device::decompress`] |
//! | stream through files and pipes | [`Device::compress_to`], [`Reader::write_to`] |
//! | read a header, or a region | [`Reader`] |
//! | exchange streams with C zfp or zfpy | [`zfp::Format`] |
//! | keep the data on the GPU | [`Gpu`], [`zfp::DeviceStream`] |
//! | read compressed values from your own shader | [`zfp::WgslReader`] |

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
pub use gpu::{DeviceArray, Gpu, Recorder};
pub use io::Source;
pub use number::Scalar;
pub use reader::{Info, Reader};
