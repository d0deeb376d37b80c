//! The uniform that every zfp kernel reads.

use super::kernels::{self, GROUP_RUNS, MIN_LANES, Pass, SEAM_WORDS};
use crate::gpu::composer::uniform;
use crate::zfp::BlockIndex;
use crate::zfp::bits::BitStream;
use crate::zfp::plan::Plan;
use crate::{Error, Result};

uniform! {
    /// Vectors list the axes from x to w. Addresses count from the start of their binding, and wrap.
    job: Job
    vectors {
        blocks,
        /// The real values of each axis's last block.
        last_extent,
        strides,
        block_strides,
        /// The first 128 bits of the stream's header.
        header,
    }
    words {
        header_last,
        header_bits,
        /// The address of the array's first value.
        origin,
        run_count,
        run_blocks,
        runs_per_row,
        /// The runs of this dispatch.
        first_run,
        end_run,
        /// At a fixed rate, the address of the first block's first bit.
        first_bit,
        /// Where the stream's binding starts, in bytes, and its last word.
        stream_offset_low,
        stream_offset_high,
        last_word,
        min_bits,
        max_bits,
        max_planes,
        /// Added to a block's biased exponent, the planes that the lowest exponent allows.
        planes_past_exponent,
        /// The lowest suspect exponent. For integers it is 1 if they are checked.
        suspect_from,
        index_width,
        index_words,
        max_run_bits,
        /// See `shaders/zfp/place/scratch.wgsl`.
        first_base,
        first_seam,
        seams,
        /// Keeps a compiler from dropping loads that only warm the cache.
        zero,
    }
}

/// Keeps the numbers of runs and blocks, and sums of a few, inside 32 bits.
const MAX_BLOCKS: u64 = 1 << 31;

impl Job {
    /// All that does not depend on the buffers or on the dispatch.
    pub fn new(plan: &Plan, header: &BitStream, pass: Pass) -> Result<Self> {
        if plan.block_count() > MAX_BLOCKS {
            return Err(Error::limit(
                "zfp blocks in a device array",
                plan.block_count(),
                MAX_BLOCKS,
            ));
        }
        let (dtype, params) = (plan.dtype(), plan.params());
        let word_bits = 8 * dtype.size() as u32;
        let mut job = Self { blocks: [1; 4], last_extent: [1; 4], ..Self::default() };
        for (axis, len) in plan.shape().iter().rev().enumerate() {
            job.blocks[axis] = len.div_ceil(4) as u32;
            job.last_extent[axis] = (len - 1) as u32 % 4 + 1;
        }
        let mut header_words = [0u32; 5];
        bytemuck::bytes_of_mut(&mut header_words)[..header.bytes.len()]
            .copy_from_slice(&header.bytes);
        job.header.copy_from_slice(&header_words[..4]);
        job.header_last = header_words[4];
        job.header_bits = header.bits as u32;
        job.run_blocks = kernels::run_blocks(plan, pass);
        job.runs_per_row = job.blocks[0].div_ceil(job.run_blocks);
        job.run_count = job.runs_per_row * job.blocks[1..].iter().product::<u32>();

        job.min_bits = params.min_bits;
        job.max_bits = plan.max_block_bits();
        job.max_planes = params.max_precision.min(word_bits);
        let bias = (1 << dtype.exponent_bits()) / 2 - 1;
        let min_exponent = params.min_exponent.clamp(-(1 << 16), 1 << 16);
        job.planes_past_exponent = (2 * plan.dims() as i32 + 2 - bias - min_exponent) as u32;
        job.suspect_from = match plan.suspect_magnitude() {
            None => u32::MAX,
            Some(_) if !dtype.is_float() => 1,
            Some(magnitude) => (magnitude >> (word_bits - 1 - dtype.exponent_bits())) as u32 + 1,
        };
        if plan.fixed_block_bits().is_none() {
            job.index_width = BlockIndex::entry_bits(plan);
            job.index_words = (BlockIndex::packed_bytes(plan) / 4) as u32;
            job.max_run_bits = plan.max_run_bits();
            job.first_base = job.run_count;
            job.first_seam = job.first_base + 2 * job.groups();
        }
        if pass == Pass::Encode {
            job.seams = job.run_count.div_ceil(MIN_LANES);
        }
        Ok(job)
    }

    pub fn groups(&self) -> u32 {
        self.run_count.div_ceil(GROUP_RUNS)
    }

    /// 0 at a fixed rate.
    pub fn index_bytes(&self) -> u64 {
        4 * u64::from(self.index_words)
    }

    /// 0 for decoding at a fixed rate.
    pub fn scratch_bytes(&self) -> u64 {
        4 * (u64::from(self.first_seam) + u64::from(self.seams * SEAM_WORDS))
    }
}
