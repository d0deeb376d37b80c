//! A block in the stream: a header, the planes, and padding.
//!
//! | mode       | floats                                             | integers      |
//! |------------|----------------------------------------------------|---------------|
//! | lossy      | 0 if all are zero; or 1, exponent                  | no header     |
//! | reversible | 0; or 1, 0, exponent, precision; or 1, 1, precision | precision     |

use super::bitio::{Writer, low_bits, peek};
use super::cast::REINTERPRETED;
use super::isa::{Isa, dispatch};
use super::lanes::{LANES, Lanes};
use super::planes;
use crate::zfp::params::exponent_bits;
use crate::zfp::plan::Plan;

/// Up to [`LANES`] blocks, between the transforms and the stream.
pub(super) struct Batch {
    /// The lanes in use.
    pub count: usize,
    /// Biased, or [`REINTERPRETED`]. Integers have none.
    pub exponents: Lanes<u32>,
    /// The planes down to the last that is not empty. Only the reversible encoder needs them.
    pub depths: Lanes<u32>,
    pub planes: Vec<Lanes<u64>>,
    /// The bit of the stream after each block.
    pub ends: Lanes<usize>,
}

impl Batch {
    pub fn new(plan: &Plan) -> Self {
        let planes = vec![[0; LANES]; plan.block_size() as usize * plan.dtype().size() / 8];
        Self { count: 0, exponents: [0; LANES], depths: [0; LANES], planes, ends: [0; LANES] }
    }
}

/// A plan's rules for one block.
#[derive(Clone, Copy)]
pub(super) struct Coder {
    dims: usize,
    reversible: bool,
    exponent_bits: usize,
    precision_bits: usize,
    max_precision: i64,
    /// A lossy block of floats has this many more planes than its biased exponent.
    extra_planes: i64,
    min_bits: usize,
    max_bits: usize,
}

/// Calls a method with the block size as a constant, compiled for the best instruction set.
macro_rules! specialise {
    ($coder:ident.$method:ident($($argument:expr),*)) => {
        match $coder.dims {
            1 => dispatch(#[inline(always)] |isa| $coder.$method::<4>(isa, $($argument),*)),
            2 => dispatch(#[inline(always)] |isa| $coder.$method::<16>(isa, $($argument),*)),
            3 => dispatch(#[inline(always)] |isa| $coder.$method::<64>(isa, $($argument),*)),
            _ => dispatch(#[inline(always)] |isa| $coder.$method::<256>(isa, $($argument),*)),
        }
    };
}

impl Coder {
    pub fn new(plan: &Plan) -> Self {
        let (params, word_bits) = (plan.params(), 8 * plan.dtype().size() as u32);
        let exponent_bits = exponent_bits(plan.dtype()) as usize;
        let bias = (1 << exponent_bits) / 2 - 1;
        Self {
            dims: plan.dims(),
            reversible: params.is_reversible(),
            exponent_bits,
            precision_bits: word_bits.ilog2() as usize,
            max_precision: params.max_precision.min(word_bits).into(),
            extra_planes: 2 * plan.dims() as i64 + 2 - bias - i64::from(params.min_exponent),
            min_bits: params.min_bits as usize,
            max_bits: plan.max_block_bits() as usize,
        }
    }

    /// The words that must follow the stream's end before a batch is encoded.
    pub fn room(&self) -> usize {
        // The plane that crosses a block's limit is written whole: under 16 words.
        LANES * self.max_bits / 64 + 16
    }

    /// Appends the batch at bit `start` of `words`.
    pub fn encode(self, batch: &mut Batch, words: &mut [u64], start: usize) {
        specialise!(self.encode_blocks(batch, words, start));
    }

    /// Fills the batch from bit `start` on. Zeros follow the end of the stream.
    pub fn decode(self, batch: &mut Batch, stream: &[u8], start: usize) {
        specialise!(self.decode_blocks(batch, stream, start));
    }

    /// Like [`Self::decode`], but finds only the blocks' ends.
    pub fn skim(self, batch: &mut Batch, stream: &[u8], start: usize) {
        specialise!(self.skim_blocks(batch, stream, start));
    }

    #[inline(always)]
    fn encode_blocks<const SIZE: usize>(
        self,
        isa: Isa,
        batch: &mut Batch,
        words: &mut [u64],
        start: usize,
    ) {
        let mut out = Writer::new(words, start);
        for lane in 0..batch.count {
            let start = out.position();
            let limit = start + self.max_bits;
            let precision = self.write_header(batch.exponents[lane], batch.depths[lane], &mut out);
            planes::encode::<SIZE>(isa, &batch.planes, lane, precision, limit, &mut out);
            out.end_at(out.position().max(start + self.min_bits).min(limit));
            batch.ends[lane] = out.position();
        }
    }

    #[inline(always)]
    fn decode_blocks<const SIZE: usize>(
        self,
        isa: Isa,
        batch: &mut Batch,
        stream: &[u8],
        mut position: usize,
    ) {
        let planes = batch.planes.as_mut_slice();
        planes.fill([0; LANES]);
        for lane in 0..batch.count {
            let deposit = |bits: u64, at: usize| planes[at / 64][lane] |= bits << (at % 64);
            (batch.exponents[lane], position) = self.read::<SIZE>(isa, stream, position, deposit);
            batch.ends[lane] = position;
        }
    }

    #[inline(always)]
    fn skim_blocks<const SIZE: usize>(
        self,
        isa: Isa,
        batch: &mut Batch,
        stream: &[u8],
        mut position: usize,
    ) {
        for end in &mut batch.ends[..batch.count] {
            position = self.read::<SIZE>(isa, stream, position, |_, _| {}).1;
            *end = position;
        }
    }

    /// The exponent and the end of the block at `start`.
    #[inline(always)]
    fn read<const SIZE: usize>(
        self,
        isa: Isa,
        stream: &[u8],
        start: usize,
        deposit: impl FnMut(u64, usize),
    ) -> (u32, usize) {
        let (exponent, precision, used) = self.read_header(peek(stream, start));
        let limit = start + self.max_bits;
        let end = planes::decode::<SIZE>(isa, stream, start + used, precision, limit, deposit);
        (exponent, end.max(start + self.min_bits))
    }

    #[inline(always)]
    fn lossy_precision(self, exponent: u32) -> usize {
        (i64::from(exponent) + self.extra_planes).max(0).min(self.max_precision) as usize
    }

    /// Gives the number of planes that follow.
    #[inline(always)]
    fn write_header(self, exponent: u32, depth: u32, out: &mut Writer<'_>) -> usize {
        let is_float = self.exponent_bits > 0;
        if is_float && (exponent == 0 || self.lossy_precision(exponent) == 0) {
            out.put(0, 1);
            return 0;
        }
        match (is_float, self.reversible) {
            (false, false) => return self.max_precision as usize,
            (true, false) => {
                out.put(0b1 | (u64::from(exponent) << 1), 1 + self.exponent_bits);
                return self.lossy_precision(exponent);
            }
            (false, true) => {}
            (true, true) if exponent == REINTERPRETED => out.put(0b11, 2),
            (true, true) => out.put(0b01 | (u64::from(exponent) << 2), 2 + self.exponent_bits),
        }
        let precision = i64::from(depth).min(self.max_precision).max(1);
        out.put(precision as u64 - 1, self.precision_bits);
        precision as usize
    }

    /// Gives the exponent, the number of planes that follow, and the header's length.
    #[inline(always)]
    fn read_header(self, window: u64) -> (u32, usize, usize) {
        let is_float = self.exponent_bits > 0;
        let exponent_at = |bit: usize| low_bits(window >> bit, self.exponent_bits) as u32;
        let (exponent, used) = match (is_float, self.reversible) {
            (true, _) if window & 1 == 0 => return (0, 0, 1),
            (false, false) => return (0, self.max_precision as usize, 0),
            (true, false) => {
                let exponent = exponent_at(1);
                return (exponent, self.lossy_precision(exponent), 1 + self.exponent_bits);
            }
            (false, true) => (0, 0),
            (true, true) if window & 2 != 0 => (REINTERPRETED, 2),
            (true, true) => (exponent_at(2), 2 + self.exponent_bits),
        };
        let precision = low_bits(window >> used, self.precision_bits) as usize + 1;
        (exponent, precision, used + self.precision_bits)
    }
}
