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
        Engine::Gpu(_) => Err(Error::new(crate::ErrorKind::Unavailable, "zfp has no GPU kernels")),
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
        Engine::Gpu(_) => Err(Error::new(crate::ErrorKind::Unavailable, "zfp has no GPU kernels")),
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
        None => plan.block_count() * u64::from(plan.params().min_bits.max(1)),
    };
    let needed = (start + bits).div_ceil(8);
    if needed > stream.len() as u64 {
        return Err(Error::corrupt(format!(
            "the zfp stream is truncated: it has {} bytes and needs at least {needed}",
            stream.len()
        )));
    }
    Ok(())
}
