//! Writing and reading bits without branches.

use std::mem::MaybeUninit;

use rayon::prelude::*;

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

/// One piece's bits. Clearing it keeps its memory for the next piece.
#[derive(Clone, Default)]
pub(super) struct Writer {
    /// Zero from `bits` to the end of the next word, and stale after that.
    words: Vec<u64>,
    bits: usize,
}

/// Appends to a [`Writer`] that has room.
pub(super) struct Appender<'a> {
    words: &'a mut [u64],
    /// The word that `position` is in, which is stored only by the next write.
    pending: u64,
    position: usize,
    end: &'a mut usize,
}

impl Writer {
    pub fn clear(&mut self) {
        self.bits = 0;
    }

    /// Makes room for up to `bits` more.
    #[inline(always)]
    pub fn reserve(&mut self, bits: usize) -> Appender<'_> {
        let needed = (self.bits + bits) / 64 + 3;
        if self.words.len() < needed {
            self.words.resize(needed.next_multiple_of(256), 0);
        }
        let pending = low_bits(self.words[self.bits / 64], self.bits % 64);
        Appender { words: &mut self.words, pending, position: self.bits, end: &mut self.bits }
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

impl Appender<'_> {
    /// Appends up to 64 bits. Those above `count` must be zero.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, count: usize) {
        let (before, filled) = (self.position / 64, self.position % 64);
        let (word, spilled) =
            (self.pending | (bits << filled), bits.rotate_left(filled as u32) ^ (bits << filled));
        self.words[before] = word;
        self.position += count;
        self.pending = std::hint::select_unpredictable(filled + count < 64, word, spilled);
    }

    #[inline(always)]
    pub fn put_zeros(&mut self, count: usize) {
        if count > 64 {
            let before = self.position / 64;
            self.position += count;
            self.words[before] = std::mem::take(&mut self.pending);
            self.words[before + 1..self.position / 64].fill(0);
        } else if count > 0 {
            self.put(0, count);
        }
    }

    #[inline(always)]
    pub fn finish(mut self) {
        self.put(0, 0);
        self.words[self.position / 64 + 1] = 0;
        *self.end = self.position;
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
