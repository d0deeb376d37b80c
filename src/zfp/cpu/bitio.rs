//! Writing a group of blocks' bits, and reading one block's, without branches.

use std::mem::MaybeUninit;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::vector::Words;
use crate::Result;
use crate::zfp::bits::BitStream;

/// The lowest `count` bits, or all.
#[inline(always)]
pub(super) const fn low_bits(bits: u64, count: usize) -> u64 {
    if count < 64 { bits & !(u64::MAX << count) } else { bits }
}

/// The lowest `count` bits of every field of `width` bits.
#[inline(always)]
pub(super) const fn low_in_fields(count: usize, width: usize) -> u64 {
    let starts = (u128::MAX >> (128 % width)) / ((1 << width) - 1);
    (starts as u64).wrapping_mul(low_bits(u64::MAX, count))
}

/// Up to 64 bits of each block in a group. Those above the count are zero.
#[derive(Clone, Copy)]
pub(super) struct Code<S: Simd> {
    pub bits: Words<S>,
    pub counts: Words<S>,
}

/// One piece's bits. Clearing it keeps its memory for the next piece.
#[derive(Clone, Default)]
pub(super) struct Writer {
    /// Zero from `bits` on.
    words: Vec<u64>,
    bits: usize,
}

impl Writer {
    pub fn clear(&mut self) {
        let used = std::mem::take(&mut self.bits).div_ceil(64);
        self.words[..used].fill(0);
    }

    /// Makes room for up to `bits` more, which appending needs.
    pub fn reserve(&mut self, bits: usize) {
        let needed = (self.bits + bits) / 64 + 3;
        if self.words.len() < needed {
            self.words.resize(needed, 0);
        }
    }

    #[inline(always)]
    pub fn append_zeros(&mut self, count: usize) {
        self.bits += count;
    }

    /// Appends one code of each block.
    #[inline(always)]
    pub fn append_short<S: Simd>(&mut self, code: Code<S>) {
        let (words, mut position) = (&mut self.words[..], self.bits);
        let mut pending = words[position / 64];
        for (&bits, &count) in code.bits.iter().zip(&*code.counts) {
            let (filled, count) = (position % 64, count as usize);
            let word = pending | (bits << filled);
            let spilled = bits.rotate_left(filled as u32) ^ (bits << filled);
            words[position / 64] = word;
            position += count;
            pending = std::hint::select_unpredictable(filled + count < 64, word, spilled);
        }
        (words[position / 64], self.bits) = (pending, position);
    }

    /// Appends all blocks at once, each of which is its `codes` and zeros up to its length.
    #[inline(always)]
    pub fn append_long<S: Simd>(&mut self, codes: &[Code<S>], lengths: Words<S>) {
        let mut positions = Words::from_fn(
            lengths.simd,
            #[inline(always)]
            |lane| {
                self.bits += lengths[lane] as usize;
                self.bits as u64 - lengths[lane]
            },
        );
        let (words, mut pending) = (&mut self.words[..], Words::splat(lengths.simd, 0));
        for &Code { bits, counts } in codes {
            let filled = positions & 63;
            let word = pending | (bits << filled);
            set_bits(words, positions >> 6, word);
            positions += counts;
            let spilled = (bits >> 1) >> (filled ^ 63);
            pending = ((filled + counts) & 64).simd_eq(0).select(word, spilled);
        }
        set_bits(words, positions >> 6, pending);
    }

    /// Fills `bytes` with the bits from `first` on, which is under 8.
    fn copy(&self, first: usize, bytes: &mut [MaybeUninit<u8>]) {
        let shifted = |low: u64, high: u64| {
            ((low >> first) | ((high << 1) << (63 - first))).to_le_bytes().map(MaybeUninit::new)
        };
        let (words, rest) = bytes.as_chunks_mut::<8>();
        let (from, last) = (&self.words[..words.len() + 2], words.len());
        for (i, word) in words.iter_mut().enumerate() {
            *word = shifted(from[i], from[i + 1]);
        }
        rest.copy_from_slice(&shifted(from[last], from[last + 1])[..rest.len()]);
    }
}

/// Sets each lane's `bits` in the word with its number.
#[inline(always)]
fn set_bits<S: Simd>(words: &mut [u64], numbers: Words<S>, bits: Words<S>) {
    // The lanes are quicker to reach in memory than in a register.
    let stored = [numbers, bits];
    let [numbers, bits] = std::hint::black_box(&stored);
    for (&number, &bits) in numbers.iter().zip(&**bits) {
        words[number as usize] |= bits;
    }
}

/// Appends streams to `out`. Threads share the copying, and with it the faults on fresh pages.
pub(super) fn join(parts: &[Writer], out: &mut BitStream) -> Result<()> {
    let bits: u64 = parts.iter().map(|part| part.bits as u64).sum();
    let len = (out.bits + bits).div_ceil(8) as usize;
    out.reserve(len - out.bytes.len())?;
    // Each part gets the bytes that start in it. Its first few bits complete an earlier byte.
    let (mut free, mut start) = (out.bytes.spare_capacity_mut(), out.bits);
    let mut copies = Vec::new();
    for part in parts {
        let head = (start.wrapping_neg() % 8) as usize;
        let bytes;
        (bytes, free) = free.split_at_mut(part.bits.saturating_sub(head).div_ceil(8));
        copies.push((part, head, bytes));
        start += part.bits as u64;
    }
    match &mut copies[..] {
        [(part, head, bytes)] => part.copy(*head, bytes),
        copies => copies.par_iter_mut().for_each(|(part, head, bytes)| part.copy(*head, bytes)),
    }
    // SAFETY: every new byte starts in one part, which filled it.
    unsafe { out.bytes.set_len(len) };
    for part in parts {
        out.bytes[(out.bits / 8) as usize] |= (part.words[0] << (out.bits % 8)) as u8;
        out.bits += part.bits as u64;
    }
    Ok(())
}

/// The bits that [`Window::peek`] is sure to give.
pub(super) const PEEK_BITS: usize = 57;

/// More bytes than any block's planes take, so that reading them needs no checks.
#[derive(Clone, Copy)]
pub(super) struct Window<'a>(&'a [u8; WINDOW_BYTES]);

pub(super) const WINDOW_BYTES: usize = WINDOW_BITS / 8 + 16;
const WINDOW_BITS: usize = 1 << 15;

impl<'a> Window<'a> {
    /// Starts at the byte that holds `bit`. The stream must be padded to reach far enough.
    #[inline(always)]
    pub fn new(stream: &'a [u8], bit: usize) -> Self {
        Self(stream[bit / 8..bit / 8 + WINDOW_BYTES].try_into().expect("the length is right"))
    }

    /// At least [`PEEK_BITS`] bits from `bit` on.
    #[inline(always)]
    pub fn peek(self, bit: usize) -> u64 {
        bytemuck::pod_read_unaligned::<u64>(&self.0[bit % WINDOW_BITS / 8..][..8]) >> (bit % 8)
    }

    /// The 64 bits from `bit` on.
    #[inline(always)]
    pub fn word(self, bit: usize) -> u64 {
        let bytes = &self.0[bit % WINDOW_BITS / 8..];
        let word = |first: usize| bytemuck::pod_read_unaligned::<u64>(&bytes[first..][..8]);
        (word(0) >> (bit % 8)) | (word(1) << (8 - bit % 8))
    }

    /// `count` words from `bit` on.
    #[inline(always)]
    pub fn words(self, bit: usize, count: usize) -> impl Iterator<Item = u64> {
        let bytes = &self.0[bit % WINDOW_BITS / 8..];
        let pairs = bytes.as_chunks().0.iter().zip(bytes[1..].as_chunks().0);
        pairs.take(count).map(move |(&word, &next)| {
            (u64::from_le_bytes(word) >> (bit % 8)) | (u64::from_le_bytes(next) << (8 - bit % 8))
        })
    }
}
