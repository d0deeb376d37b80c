//! A field cut into pieces of whole runs, each of which one thread codes.

use std::ops::Range;

use crate::zfp::plan::Plan;

/// Enough values to outweigh handing them to a thread, and few enough for its cache.
const PIECE_VALUES: u64 = 1 << 16;

pub(super) struct Piece {
    pub ranges: Vec<Range<usize>>,
    /// The piece as a field of its own.
    pub plan: Plan,
    /// Its entries in the field's index.
    pub runs: Range<usize>,
}

impl Piece {
    /// The pieces of a field, in the stream's order.
    pub fn all(field: &Plan) -> Vec<Self> {
        let mut runs = 0..0;
        let piece = |ranges: Vec<Range<usize>>| {
            let plan = field.part(&ranges.iter().map(Range::len).collect::<Vec<_>>());
            runs = runs.end..runs.end + plan.run_count() as usize;
            Self { ranges, plan, runs: runs.clone() }
        };
        field.boxes(PIECE_VALUES / u64::from(field.block_size())).map(piece).collect()
    }

    /// Sums the lengths of the piece's blocks into those of its runs, unless they need no index.
    pub fn run_lengths(&self, blocks: &[u16]) -> Vec<u16> {
        if self.plan.fixed_block_bits().is_some() {
            return Vec::new();
        }
        if self.plan.run_blocks() == 1 {
            return blocks.to_vec();
        }
        let mut lengths = Vec::with_capacity(self.runs.len());
        for row in blocks.chunks(self.plan.blocks_per_row() as usize) {
            let runs = row.chunks(self.plan.run_blocks() as usize);
            lengths.extend(runs.map(|run| run.iter().sum::<u16>()));
        }
        lengths
    }
}

/// Whether threads would pay. A small field does not even start the pool.
pub(super) fn is_parallel(pieces: &[Piece]) -> bool {
    pieces.len() > 1 && rayon::current_num_threads() > 1
}
