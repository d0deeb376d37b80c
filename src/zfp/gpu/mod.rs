//! zfp on a GPU. The kernels are in `shaders/zfp`.
//!
//! At a fixed rate each run's place follows from its number. Otherwise compression first measures
//! the runs, which gives the block index, and both directions sum the index to find their places.

mod device_stream;
mod host;
mod job;
mod kernels;
mod passes;
mod split;
mod tables;
mod wgsl_reader;

pub use device_stream::{DeviceBuffers, DeviceSizes, DeviceStream, Pending};
pub(super) use host::{decode, encode};
pub use wgsl_reader::WgslReader;

use super::BlockIndex;
use super::plan::Plan;
use crate::{Buffer, Gpu, Result};

fn read_index(gpu: &Gpu, plan: &Plan, packed: &Buffer) -> Result<BlockIndex> {
    let mut bytes = crate::array::zeroed(BlockIndex::packed_bytes(plan) as usize)?;
    gpu.backend().read(packed, 0, &mut bytes)?;
    BlockIndex::unpack(plan, &bytes)
}
