//! The interface between gpress's codecs and its GPU backends.
//!
//! A codec lists [`Command`]s and a [`Backend`] runs them: a codec never names a backend, and a
//! backend never names a codec. Pooling, the kernel cache and splitting at device limits sit
//! above this interface, so a backend only has to refuse what it cannot do.

mod command;
mod error;
mod kernel;

pub use command::{Buffer, Command, Dispatch, Slice};
pub use error::{Error, ErrorKind, Result};
pub use kernel::{Kernel, KernelSource, ParsedKernel};
pub use naga;

/// A device that runs WGSL compute kernels. Commands take effect in the order of submission.
pub trait Backend: std::any::Any + Send + Sync {
    /// What the device is and what it can do.
    fn capabilities(&self) -> &Capabilities;

    /// Allocates `bytes` (a positive multiple of 4) with unspecified contents. A dropped buffer
    /// lives on until the commands that use it have run.
    fn allocate(&self, bytes: u64) -> Result<Buffer>;

    /// Compiles a kernel.
    fn compile(&self, source: &KernelSource) -> Result<Kernel>;

    /// Queues commands without waiting for them. Each sees what the ones before it wrote.
    fn submit(&self, commands: &[Command<'_>]) -> Result<()>;

    /// Waits for the commands submitted so far, then fills `into` from `offset` (a multiple of 4).
    fn read(&self, buffer: &Buffer, offset: u64, into: &mut [u8]) -> Result<()>;
}

/// A device as users see it listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    /// The backend's name, as `--backend` spells it.
    pub backend: &'static str,
    /// The model.
    pub name: String,
    /// The API and the driver's version.
    pub driver: String,
    /// The PCI address as `0000:3b:00.0`, where the driver tells it.
    pub pci_address: Option<String>,
    /// Whether a CPU emulates the device.
    pub software: bool,
}

/// The features and limits that kernels are fitted to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Which device this is.
    pub info: DeviceInfo,
    /// Whether kernels may use `u64` and `i64`.
    pub int64: bool,
    /// Whether kernels may use subgroup operations.
    pub subgroups: bool,
    /// Whether `f32(i32)` is known to round to nearest, ties to even. WGSL allows either neighbour.
    pub rounds_to_nearest: bool,
    /// The largest buffer.
    pub max_buffer_bytes: u64,
    /// The largest slice that a kernel can bind.
    pub max_binding_bytes: u64,
    /// What a bound slice's offset must be a multiple of: a power of two, at least 16.
    pub binding_alignment: u64,
    /// The most workgroup memory that a kernel can declare.
    pub max_workgroup_bytes: u32,
    /// The most invocations in a workgroup.
    pub max_workgroup_size: u32,
    /// The most workgroups in one dispatch.
    pub max_workgroups: u32,
}
