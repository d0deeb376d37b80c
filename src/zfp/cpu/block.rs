//! A block in the stream: a header, the planes, and padding.
//!
//! | mode       | header of floats                                    | of integers |
//! |------------|-----------------------------------------------------|-------------|
//! | lossy      | 0 if all are zero; or 1, exponent                   | none        |
//! | reversible | 0; or 1, 0, exponent, precision; or 1, 1, precision | precision   |

use fearless_simd::i64x8;
use fearless_simd::prelude::*;

use super::bitio::{Code, WINDOW_BYTES, Window, Writer};
use super::cast::REINTERPRETED;
use super::isa::BitOps;
use super::planes::{self, Codes};
use super::vector::{GROUP, Vector, Words};
use crate::zfp::plan::Plan;

/// A plan's rules for one block.
pub(super) struct Coder<S> {
    simd: S,
    dims: usize,
    reversible: bool,
    /// Zero for integers.
    exponent_bits: u32,
    /// The base-2 logarithm of the bits in a value.
    precision_bits: u32,
    max_precision: u64,
    /// A lossy block has as many planes as its biased exponent, 0 for integers, is above this.
    exponent_floor: i64,
    min_bits: usize,
    max_bits: usize,
    /// The planes of every code that can follow a header, if [`Self::tabulated`] lists them.
    short_codes: Vec<u64>,
}

/// A tile's blocks, between the transforms and the stream.
pub(super) struct Blocks<S: Simd> {
    /// Biased, or [`REINTERPRETED`].
    pub exponents: Vec<u32>,
    /// The planes down to the last that is not empty. Only reversible encoding needs them.
    pub depths: Vec<u32>,
    /// Each group's planes, and a word to spare for each value of a block.
    pub planes: Vec<Words<S>>,
}

/// What a block's header says.
struct Header {
    exponent: u64,
    precision: u64,
    bits: u32,
}

/// Evaluates `$body` in the coder's instruction set, with the block size as a constant.
macro_rules! specialise {
    ($coder:ident, $size:ident => $body:expr) => {
        specialise!($coder, $size, $body, 1 => 4, 2 => 16, 3 => 64, _ => 256)
    };
    ($coder:ident, $size:ident, $body:expr, $($dims:pat => $values:literal),+) => {
        match $coder.dims {
            $($dims => $coder.simd.vectorize(#[inline(always)] move || {
                const $size: usize = $values;
                $body
            }),)+
        }
    };
}

impl<S: Simd> Coder<S> {
    pub fn new(simd: S, plan: &Plan) -> Self {
        let (params, word_bits) = (plan.params(), 8 * plan.dtype().size() as u32);
        let exponent_bits = plan.dtype().exponent_bits();
        let bias = (1 << exponent_bits) / 2 - 1;
        let exponent_floor = i64::from(params.min_exponent) + bias - 2 * (plan.dims() as i64 + 1);
        Self {
            simd,
            dims: plan.dims(),
            reversible: params.is_reversible(),
            exponent_bits,
            precision_bits: word_bits.ilog2(),
            max_precision: params.max_precision.min(word_bits).into(),
            exponent_floor: if exponent_bits > 0 { exponent_floor } else { -64 },
            min_bits: params.min_bits as usize,
            max_bits: plan.max_block_bits() as usize,
            short_codes: Vec::new(),
        }
    }

    /// Prepares to decode by table where the rate leaves a 1D block only a few bits of planes.
    pub fn tabulated(mut self) -> Self {
        let bits = self.max_bits - self.lossy_header_bits() as usize;
        if self.dims == 1 && !self.reversible && self.min_bits == self.max_bits && bits <= 8 {
            let (ops, mut stream) = (BitOps::new(self.simd), [0; WINDOW_BYTES]);
            for code in 0..1 << bits {
                let mut word = 0;
                stream[0] = code as u8;
                planes::read::<4>(ops, Window::new(&stream, 0), 0..bits, bits, |set, _| {
                    word |= set
                });
                self.short_codes.push(word);
            }
        }
        self
    }

    #[inline(always)]
    fn lossy_header_bits(&self) -> u32 {
        u32::from(self.exponent_bits > 0) + self.exponent_bits
    }

    /// The words of one block's planes.
    #[inline(always)]
    fn words(&self) -> usize {
        (1 << (2 * self.dims) << self.precision_bits) / 64
    }

    /// Room for a group's codes: the header, the empty planes, and two for each word.
    pub fn buffer(&self) -> Vec<Code<S>> {
        let zero = Words::splat(self.simd, 0);
        vec![Code { bits: zero, counts: zero }; 2 + 2 * self.words()]
    }

    /// Appends as many blocks as there are `lengths`, and fills those in.
    #[inline(never)]
    pub fn encode(
        &self,
        blocks: &Blocks<S>,
        buffer: &mut [Code<S>],
        out: &mut Writer,
        lengths: &mut [u16],
    ) {
        specialise!(self, SIZE => {
            let (words, lanes) = (self.words(), i64x8::from_fn(self.simd, |lane| lane as i64));
            out.reserve(lengths.len() * self.max_bits);
            for (group, lengths) in lengths.chunks_mut(GROUP).enumerate() {
                let exponents = i64x8::from_batch(self.simd, &blocks.exponents, group);
                if self.exponent_bits > 0 && exponents.simd_eq(0).all_true() {
                    out.append_zeros(lengths.len() * self.min_bits.max(1));
                    lengths.fill(self.min_bits.max(1) as u16);
                    continue;
                }
                let depths = i64x8::from_batch(self.simd, &blocks.depths, group).bitcast();
                // Lanes past the last block get no bits.
                let max_bits = (lanes - lengths.len() as i64).sign() & self.max_bits as i64;
                let mut codes = Codes::new(buffer, max_bits.bitcast());
                let precision = self.write_headers(exponents.bitcast(), depths, &mut codes);
                let planes = &blocks.planes[group * words..][..words];
                planes::write::<SIZE, S>(planes, precision, &mut codes);
                codes.append_to(out, self.min_bits as u64, lengths);
            }
        });
    }

    /// Reads as many blocks as there are `lengths` from bit `start` on, and gives the bit after
    /// them. The planes must be zero.
    #[inline(never)]
    pub fn decode(
        &self,
        stream: &[u8],
        start: usize,
        lengths: &mut [u16],
        blocks: &mut Blocks<S>,
    ) -> usize {
        let (exponents, planes) = (&mut blocks.exponents[..], &mut blocks.planes[..]);
        specialise!(self, SIZE => {
            let (ops, mut start) = (BitOps::new(self.simd), start);
            let words = self.words();
            for (block, (length, exponent)) in lengths.iter_mut().zip(exponents).enumerate() {
                // No block has more words than values, and indexing modulo these needs no checks.
                let group = &mut planes[block / GROUP * words..][..SIZE];
                let deposit = |bits, word: usize| group[word % SIZE][block % GROUP] |= bits;
                let bits;
                (*exponent, bits) = self.read::<SIZE>(ops, stream, start, deposit);
                (*length, start) = (bits as u16, start + bits);
            }
            start
        })
    }

    /// Like [`Self::decode`], but finds only the lengths.
    pub fn skim(&self, stream: &[u8], start: usize, lengths: &mut [u16]) -> usize {
        specialise!(self, SIZE => {
            let (ops, mut start) = (BitOps::new(self.simd), start);
            for length in lengths {
                let (_, bits) = self.read::<SIZE>(ops, stream, start, |_, _| {});
                (*length, start) = (bits as u16, start + bits);
            }
            start
        })
    }

    /// The exponent and the length of the block at `start`.
    #[inline(always)]
    fn read<const SIZE: usize>(
        &self,
        ops: BitOps,
        stream: &[u8],
        start: usize,
        mut deposit: impl FnMut(u64, usize),
    ) -> (u32, usize) {
        let (window, start) = (Window::new(stream, start), start % 8);
        let ahead = window.peek(start);
        let Header { exponent, precision, bits } = self.read_header(ahead);
        // A short code cannot reach more planes than it has bits.
        if SIZE == 4 && !self.short_codes.is_empty() && precision >= 8 {
            deposit(self.short_codes[(ahead >> bits) as usize & (self.short_codes.len() - 1)], 0);
            return (exponent as u32, self.max_bits);
        }
        let bits = start + bits as usize..start + self.max_bits;
        let mut length =
            planes::read::<SIZE>(ops, window, bits, precision as usize, deposit) - start;
        // Kept a branch, so that at a fixed rate the processor starts on the next block early.
        if length <= self.min_bits {
            std::hint::black_box(());
            length = self.min_bits;
        }
        (exponent as u32, length)
    }

    /// Gives the number of planes that follow.
    #[inline(always)]
    fn write_headers(
        &self,
        exponents: Words<S>,
        depths: Words<S>,
        codes: &mut Codes<'_, S>,
    ) -> Words<S> {
        let zero = Words::splat(self.simd, 0);
        let is_float = self.exponent_bits > 0;
        let flags = u32::from(is_float) << u32::from(self.reversible);
        let mut header = (exponents << flags) | u64::from(is_float);
        let mut bits = zero + u64::from(flags + self.exponent_bits);
        let precision;
        if self.reversible {
            let reinterpreted = exponents.simd_eq(REINTERPRETED);
            precision = depths.min(self.max_precision).max(1);
            bits = reinterpreted.select(zero + 2, bits);
            header = reinterpreted.select(zero + 0b11, header) | ((precision - 1) << bits);
            bits += u64::from(self.precision_bits);
        } else {
            let planes = exponents.bitcast::<i64x8<S>>() - self.exponent_floor;
            precision = planes.max(0).min(self.max_precision as i64).bitcast();
        }
        let all_zero = (exponents.min(precision) + u64::from(!is_float)).simd_eq(0);
        codes.push(all_zero.select(zero, header), all_zero.select(zero + 1, bits));
        all_zero.select(zero, precision)
    }

    #[inline(always)]
    fn read_header(&self, window: u64) -> Header {
        let is_float = self.exponent_bits > 0;
        if is_float && window & 1 == 0 {
            return Header { exponent: 0, precision: 0, bits: 1 };
        }
        let field = |first: u32, bits: u32| (window >> first) & ((1 << bits) - 1);
        if !self.reversible {
            let exponent = field(1, self.exponent_bits);
            let precision =
                ((exponent as i64 - self.exponent_floor).max(0) as u64).min(self.max_precision);
            return Header { exponent, precision, bits: self.lossy_header_bits() };
        }
        let (exponent, bits) = match is_float {
            true if window & 0b10 != 0 => (REINTERPRETED, 2),
            true => (field(2, self.exponent_bits), 2 + self.exponent_bits),
            false => (0, 0),
        };
        Header {
            exponent,
            precision: field(bits, self.precision_bits) + 1,
            bits: bits + self.precision_bits,
        }
    }
}
