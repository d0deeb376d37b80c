//! Codes the blocks of a field in host memory, on the CPU or a GPU. Headers, padding and
//! guarantees are the callers' business.

use super::BlockIndex;
use super::bits::BitStream;
use super::plan::Plan;
use crate::device::Engine;
use crate::{ArrayView, ArrayViewMut, Error, Result};

/// What encoding found out, beside the bits.
#[derive(Debug)]
pub(crate) struct Encoded {
    /// There unless [`Plan::fixed_block_bits`] is.
    pub index: Option<BlockIndex>,
    /// Whether some value reached [`Plan::suspect_magnitude`].
    pub suspect: bool,
}

/// Appends the blocks of `values`, which has the plan's type and shape, to `out`.
pub(crate) fn encode(
    engine: Engine<'_>,
    plan: &Plan,
    values: &ArrayView<'_>,
    out: &mut BitStream,
) -> Result<Encoded> {
    plan.check_layout(values.layout())?;
    match engine {
        Engine::Cpu => super::cpu::encode(plan, values, out),
        Engine::Gpu(gpu) => super::gpu::encode(gpu, plan, values, out),
    }
}

/// Decodes the blocks that start at bit `start` of `stream`. A variable-rate stream without an
/// index is skimmed for one.
pub(crate) fn decode(
    engine: Engine<'_>,
    plan: &Plan,
    stream: &[u8],
    start: u64,
    index: Option<&BlockIndex>,
    out: &mut ArrayViewMut<'_>,
) -> Result<()> {
    plan.check_layout(out.layout())?;
    let index = index.filter(|_| plan.fixed_block_bits().is_none());
    check_length(plan, stream, start, index)?;
    match engine {
        Engine::Cpu => out.fill_dense(|out| super::cpu::decode(plan, stream, start, index, out)),
        Engine::Gpu(gpu) => super::gpu::decode(gpu, plan, stream, start, index, out),
    }
}

/// Refuses a stream that is certainly too short for its plan. Call it before allocating the output.
pub(crate) fn check_length(
    plan: &Plan,
    stream: &[u8],
    start: u64,
    index: Option<&BlockIndex>,
) -> Result<()> {
    let bits = match index {
        Some(index) => index.check(plan).map(|()| index.bits())?,
        None => plan.min_bits(),
    };
    check_bytes(start + bits, stream.len() as u64)
}

/// Refuses a stream whose bytes cannot hold `bits`.
pub(super) fn check_bytes(bits: u64, bytes: u64) -> Result<()> {
    let needed = bits.div_ceil(8);
    if needed > bytes {
        return Err(Error::corrupt(format!(
            "the zfp stream is truncated: it has {bytes} bytes and needs at least {needed}"
        )));
    }
    Ok(())
}
