//! A field cut into pieces of whole runs, each of which one thread codes.

use std::ops::Range;

use super::block::Batch;
use super::lanes::LANES;
use crate::zfp::plan::Plan;

/// Enough values to outweigh handing them to a thread, and few enough for its cache.
const PIECE_VALUES: usize = 1 << 16;

#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub runs: Range<usize>,
    pub blocks: Range<usize>,
}

impl Piece {
    /// The pieces of a field, in the stream's order.
    pub fn all(plan: &Plan) -> Vec<Self> {
        let (runs, per_row) = (plan.run_count() as usize, plan.runs_per_row() as usize);
        let first_block = |run: usize| {
            run / per_row * plan.blocks_per_row() as usize
                + run % per_row * plan.run_blocks() as usize
        };
        let values = plan.block_count() as usize * plan.block_size() as usize;
        let step = runs.div_ceil(values.div_ceil(PIECE_VALUES));
        let piece = |first: usize| {
            let end = runs.min(first + step);
            Self { runs: first..end, blocks: first_block(first)..first_block(end) }
        };
        (0..runs).step_by(step).map(piece).collect()
    }

    pub fn batches(&self) -> impl Iterator<Item = Range<usize>> {
        let end = self.blocks.end;
        self.blocks.clone().step_by(LANES).map(move |first| first..end.min(first + LANES))
    }
}

/// Follows a piece through the stream and notes the length of each run, unless they are all alike.
pub(super) struct Tally {
    /// The bit after the last block so far.
    pub position: usize,
    pub lengths: Vec<u16>,
    is_needed: bool,
    run_start: usize,
    run_blocks: usize,
    /// The next block's place in its row.
    column: usize,
    columns: usize,
}

impl Tally {
    pub fn new(plan: &Plan, piece: &Piece, start: usize) -> Self {
        let is_needed = plan.fixed_block_bits().is_none();
        let columns = plan.blocks_per_row() as usize;
        Self {
            position: start,
            lengths: Vec::with_capacity(if is_needed { piece.runs.len() } else { 0 }),
            is_needed,
            run_start: start,
            run_blocks: plan.run_blocks() as usize,
            column: piece.blocks.start % columns,
            columns,
        }
    }

    pub fn add(&mut self, batch: &Batch) {
        self.position = batch.ends[batch.count - 1];
        if !self.is_needed {
            return;
        }
        for &end in &batch.ends[..batch.count] {
            self.column = if self.column + 1 == self.columns { 0 } else { self.column + 1 };
            if self.column & (self.run_blocks - 1) == 0 {
                self.lengths.push((end - self.run_start) as u16);
                self.run_start = end;
            }
        }
    }
}
