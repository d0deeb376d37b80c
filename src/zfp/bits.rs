//! Bit streams in zfp's order: the lowest bit of the lowest byte first.

use std::ops::Range;

use crate::Result;
use crate::array::prefer_huge_pages;

/// Bytes that end at any bit. The unused bits of the last byte are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct BitStream {
    /// Exactly `bits.div_ceil(8)` long.
    pub bytes: Vec<u8>,
    pub bits: u64,
}

impl BitStream {
    /// A stream that goes on after whole bytes.
    pub fn after(bytes: Vec<u8>) -> Self {
        Self { bits: 8 * bytes.len() as u64, bytes }
    }

    pub fn zeros(bits: u64) -> Self {
        Self { bytes: vec![0; bits.div_ceil(8) as usize], bits }
    }

    /// Makes room for `bytes` more.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.bytes.capacity() - self.bytes.len() {
            self.bytes.try_reserve(bytes)?;
            prefer_huge_pages(&self.bytes);
        }
        Ok(())
    }

    /// Appends a range of another stream's bits, which must lie inside `from`.
    pub fn append(&mut self, from: &[u8], range: Range<u64>) -> Result<()> {
        let count = range.end - range.start;
        let head = (self.bits.wrapping_neg() % 8).min(count);
        if let Some(last) = self.bytes.last_mut().filter(|_| head > 0) {
            *last |= (word_at(from, range.start) as u8 & ((1 << head) - 1)) << (self.bits % 8);
        }
        let (start, rest) = (range.start + head, (count - head).div_ceil(8) as usize);
        let end = self.bytes.len() + rest;
        self.reserve(rest + 8)?;
        if start.is_multiple_of(8) {
            self.bytes.extend_from_slice(&from[(start / 8) as usize..][..rest]);
        } else {
            for word in 0..rest.div_ceil(8) as u64 {
                self.bytes.extend(word_at(from, start + 64 * word).to_le_bytes());
            }
            self.bytes.truncate(end);
        }
        self.bits += count;
        if let Some(last) = self.bytes.last_mut() {
            *last &= u8::MAX >> (self.bits.wrapping_neg() % 8);
        }
        Ok(())
    }

    /// The bytes, padded with zeros to a whole 64-bit word as C pads them.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        self.bytes
    }
}

/// The 64 bits from `bit` on. Zeros follow the end.
#[inline]
pub(crate) fn word_at(bytes: &[u8], bit: u64) -> u64 {
    let rest = bytes.get((bit / 8) as usize..).unwrap_or_default();
    let window = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    (u128::from_le_bytes(window) >> (bit % 8)) as u64
}
