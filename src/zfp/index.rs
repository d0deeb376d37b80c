//! The lengths that let a variable-rate stream be decoded in parallel.

use super::plan::Plan;
use crate::{Error, Result};

/// The length in bits of each run of blocks in a variable-rate stream. It lives outside the
/// stream, which stays exactly C's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockIndex {
    pub(crate) lengths: Vec<u16>,
}

impl BlockIndex {
    /// The bits of all blocks together.
    pub fn bits(&self) -> u64 {
        self.lengths.iter().map(|&length| u64::from(length)).sum()
    }

    /// The bits of each packed length.
    pub(crate) fn entry_bits(plan: &Plan) -> u32 {
        plan.max_run_bits().ilog2() + 1
    }

    /// The size of the packed form, which ends on a 32-bit word.
    pub(crate) fn packed_bytes(plan: &Plan) -> u64 {
        (plan.run_count() * u64::from(Self::entry_bits(plan))).div_ceil(32) * 4
    }

    /// The form that devices hold: the lengths back to back, lowest bit first.
    pub(crate) fn pack(&self, plan: &Plan) -> Vec<u8> {
        let width = Self::entry_bits(plan);
        let mut bytes = Vec::with_capacity(Self::packed_bytes(plan) as usize);
        let (mut pending, mut filled) = (0u64, 0);
        for &length in &self.lengths {
            pending |= u64::from(length) << filled;
            filled += width;
            if filled >= 32 {
                bytes.extend((pending as u32).to_le_bytes());
                (pending, filled) = (pending >> 32, filled - 32);
            }
        }
        if filled > 0 {
            bytes.extend((pending as u32).to_le_bytes());
        }
        bytes
    }

    /// Reads the packed form.
    pub(crate) fn unpack(plan: &Plan, bytes: &[u8]) -> Result<Self> {
        let expected = Self::packed_bytes(plan);
        if bytes.len() as u64 != expected {
            return Err(Error::corrupt(format!(
                "the block index has {} bytes, but this stream's has {expected}",
                bytes.len()
            )));
        }
        let width = Self::entry_bits(plan) as usize;
        let lengths = (0..plan.run_count() as usize).map(|run| {
            let window = super::bits::word_at(bytes, (run * width) as u64);
            (window & ((1 << width) - 1)) as u16
        });
        let index = Self { lengths: lengths.collect() };
        index.check(plan)?;
        Ok(index)
    }

    /// Refuses an index that no stream of this plan can have.
    pub(crate) fn check(&self, plan: &Plan) -> Result<()> {
        let possible = 1..=plan.max_run_bits();
        let all_possible =
            self.lengths.iter().fold(true, |all, &bits| all & possible.contains(&bits.into()));
        if self.lengths.len() as u64 != plan.run_count() || !all_possible {
            return Err(Self::mismatch());
        }
        Ok(())
    }

    /// The error for a run that does not end where the index says.
    pub(crate) fn mismatch() -> Error {
        Error::corrupt("the block index does not match the zfp stream")
    }
}
