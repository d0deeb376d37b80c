//! Decoding part of a field from the blocks that it meets.

use std::ops::Range;

use super::bits::BitStream;
use super::plan::Plan;
use super::{BlockIndex, cpu, engine};
use crate::array::parts::{area_of_cells, cells_met, positions, seen_from, shape_of};
use crate::device::Engine;
use crate::{Array, ArrayViewMut, Order, Result};

impl Plan {
    /// The values of a whole run along each axis.
    pub(crate) fn run_shape(&self) -> Vec<usize> {
        let mut shape = vec![4; self.dims()];
        shape[self.dims() - 1] *= self.run_blocks() as usize;
        shape
    }
}

/// A field's blocks, from bit `start` of `stream`.
#[derive(Clone, Copy)]
pub(super) struct Blocks<'a> {
    pub plan: &'a Plan,
    pub stream: &'a [u8],
    pub start: u64,
    pub index: Option<&'a BlockIndex>,
}

impl Blocks<'_> {
    /// Decodes an area that is not empty.
    ///
    /// Blocks are independent, so the runs of any box, joined, are the stream of that box.
    pub fn decode(
        self,
        engine: Engine<'_>,
        area: &[Range<usize>],
        out: &mut ArrayViewMut<'_>,
    ) -> Result<()> {
        let Self { plan, stream, start, index } = self;
        if shape_of(area) == plan.shape() {
            return engine::decode(engine, plan, stream, start, index, out);
        }
        let runs = cells_met(area, &plan.run_shape());
        let frame = area_of_cells(&runs, &plan.run_shape(), plan.shape());
        let part = plan.part(&shape_of(&frame));
        let (stream, index) = self.gather(&runs)?;
        if frame == area {
            return engine::decode(engine, &part, &stream.bytes, 0, index.as_ref(), out);
        }
        let mut framed = Array::zeros(plan.dtype(), part.shape(), Order::C)?;
        engine::decode(engine, &part, &stream.bytes, 0, index.as_ref(), &mut framed.view_mut())?;
        out.copy_from(&framed.view().region(&seen_from(area, &frame))?)
    }

    /// The stream and index of a box of runs.
    fn gather(self, runs: &[Range<usize>]) -> Result<(BitStream, Option<BlockIndex>)> {
        let Self { plan, stream, start, index } = self;
        engine::check_length(plan, stream, start, index)?;
        let x = plan.dims() - 1;
        let row_counts: Vec<_> = plan.shape()[..x].iter().map(|len| len.div_ceil(4)).collect();
        let rows = positions(runs[..x].to_vec(), row_counts);
        let mut joined = BitStream::default();
        if let Some(block_bits) = plan.fixed_block_bits() {
            let block =
                |run| (run as u64 * u64::from(plan.run_blocks())).min(plan.blocks_per_row());
            for row in rows {
                let row_start = row as u64 * plan.blocks_per_row();
                let bit = |run| start + (row_start + block(run)) * u64::from(block_bits);
                joined.append(stream, bit(runs[x].start)..bit(runs[x].end))?;
            }
            return Ok((joined, None));
        }
        let skimmed;
        let lengths = match index {
            Some(index) => &index.lengths,
            None => {
                skimmed = cpu::skim(plan, stream, start)?;
                &skimmed.lengths
            }
        };
        let total = |lengths: &[u16]| lengths.iter().map(|&bits| u64::from(bits)).sum::<u64>();
        let (mut index, mut run, mut bit) = (BlockIndex::default(), 0, start);
        for row in rows {
            let first = row * plan.runs_per_row() as usize + runs[x].start;
            let wanted = &lengths[first..][..runs[x].len()];
            (bit, run) = (bit + total(&lengths[run..first]), first);
            joined.append(stream, bit..bit + total(wanted))?;
            index.lengths.extend(wanted);
        }
        Ok((joined, Some(index)))
    }
}
