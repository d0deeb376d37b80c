//! Numbers of any width in a row, the lowest bit first. Whole bytes come out little-endian.

use crate::zfp::bits::word_at;
use crate::{Error, Result};

/// Appends fields to bytes.
#[derive(Default)]
pub(crate) struct FieldWriter {
    bytes: Vec<u8>,
    pending: u128,
    pending_bits: u32,
}

impl FieldWriter {
    pub fn after(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    /// Writes the low `bits` of a value, up to 64.
    #[inline]
    pub fn put(&mut self, value: u64, bits: u32) {
        self.pending |= u128::from(value & low_bits(bits)) << self.pending_bits;
        self.pending_bits += bits;
        if self.pending_bits >= 64 {
            self.bytes.extend((self.pending as u64).to_le_bytes());
            (self.pending, self.pending_bits) = (self.pending >> 64, self.pending_bits - 64);
        }
    }

    /// Writes a number that is usually small, as the Elias gamma code of its successor.
    pub fn put_count(&mut self, count: usize) {
        let successor = count as u64 + 1;
        let width = successor.ilog2();
        self.put(1 << width, width + 1);
        self.put(successor, width);
    }

    /// The bytes, the last of them padded with zeros.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize]);
        self.bytes
    }
}

/// Reads what a [`FieldWriter`] wrote, and nothing past the end.
pub(crate) struct FieldReader<'a> {
    bytes: &'a [u8],
    bit: u64,
    /// What the bytes are, for errors.
    name: &'static str,
}

impl<'a> FieldReader<'a> {
    pub fn new(bytes: &'a [u8], name: &'static str) -> Self {
        Self { bytes, bit: 0, name }
    }

    #[inline]
    pub fn get(&mut self, bits: u32) -> Result<u64> {
        let value = word_at(self.bytes, self.bit) & low_bits(bits);
        self.bit += u64::from(bits);
        if self.bit > 8 * self.bytes.len() as u64 {
            return Err(self.malformed());
        }
        Ok(value)
    }

    /// Reads a 64-bit length or offset.
    pub fn get_size(&mut self) -> Result<usize> {
        self.get(64)?.try_into().map_err(|_| self.malformed())
    }

    /// Reads a count, and refuses one that is not under `limit`.
    pub fn get_count(&mut self, limit: usize) -> Result<usize> {
        let width = word_at(self.bytes, self.bit).trailing_zeros();
        if width == u64::BITS {
            return Err(self.malformed());
        }
        let count = (self.get(width + 1)? | self.get(width)?) - 1;
        usize::try_from(count).ok().filter(|&count| count < limit).ok_or_else(|| self.malformed())
    }

    /// The whole bytes that follow.
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.bit.div_ceil(8) as usize..]
    }

    /// Refuses whole bytes that were not read.
    pub fn finish(self) -> Result<()> {
        if self.rest().is_empty() { Ok(()) } else { Err(self.malformed()) }
    }

    pub fn malformed(&self) -> Error {
        Error::corrupt(format!("{} is malformed", self.name))
    }
}

fn low_bits(bits: u32) -> u64 {
    ((1u128 << bits) - 1) as u64
}
