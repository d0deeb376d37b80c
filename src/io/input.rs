//! Compressed bytes, read from front to back.

use std::borrow::Cow;
use std::io::{self, Read};

use crate::{Error, Result};

/// Bytes in memory, which are lent out, or from a pipe, which are copied out.
///
/// Memory grows with the bytes that arrive, never with a length that the data claims.
pub(crate) struct Input<'a> {
    ahead: Ahead<'a>,
    position: u64,
}

enum Ahead<'a> {
    Memory(&'a [u8]),
    Pipe { peeked: Vec<u8>, pipe: Box<dyn Read + 'a> },
}

impl<'a> Input<'a> {
    pub fn memory(bytes: &'a [u8]) -> Self {
        Self { ahead: Ahead::Memory(bytes), position: 0 }
    }

    pub fn pipe(pipe: impl Read + 'a) -> Self {
        Self { ahead: Ahead::Pipe { peeked: Vec::new(), pipe: Box::new(pipe) }, position: 0 }
    }

    /// The bytes passed so far.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// All that is left, unless this is a pipe.
    pub fn rest(&self) -> Option<&'a [u8]> {
        match self.ahead {
            Ahead::Memory(bytes) => Some(bytes),
            Ahead::Pipe { .. } => None,
        }
    }

    /// The next `len` bytes, or as many as there are, without passing them.
    pub fn peek(&mut self, len: u64) -> Result<&[u8]> {
        let bytes = match &mut self.ahead {
            Ahead::Memory(bytes) => *bytes,
            Ahead::Pipe { peeked, pipe } => {
                pipe.take(len.saturating_sub(peeked.len() as u64)).read_to_end(peeked)?;
                peeked
            }
        };
        Ok(&bytes[..len.min(bytes.len() as u64) as usize])
    }

    /// Exactly the next `len` bytes.
    pub fn take(&mut self, len: u64) -> Result<Cow<'a, [u8]>> {
        self.take_bits(len.saturating_mul(8))
    }

    /// The bytes that hold the next `bits`. A last byte that they only reach into is not passed.
    pub fn take_bits(&mut self, bits: u64) -> Result<Cow<'a, [u8]>> {
        let (len, passed) = (self.peek(bits.div_ceil(8))?.len(), (bits / 8) as usize);
        if (len as u64) < bits.div_ceil(8) {
            return Err(truncated(self.position + len as u64));
        }
        self.position += passed as u64;
        Ok(match &mut self.ahead {
            Ahead::Memory(bytes) => {
                Cow::Borrowed(&std::mem::replace(bytes, &bytes[passed..])[..len])
            }
            Ahead::Pipe { peeked, .. } => {
                let rest = peeked[passed..].to_vec();
                peeked.truncate(len);
                Cow::Owned(std::mem::replace(peeked, rest))
            }
        })
    }

    /// Passes exactly `len` bytes.
    pub fn skip(&mut self, len: u64) -> Result<()> {
        if self.skip_up_to(len)? < len {
            return Err(truncated(self.position));
        }
        Ok(())
    }

    /// Passes `len` bytes, or as many as there are, and says how many.
    pub fn skip_up_to(&mut self, len: u64) -> Result<u64> {
        let passed = match &mut self.ahead {
            Ahead::Memory(bytes) => {
                let passed = len.min(bytes.len() as u64);
                *bytes = &bytes[passed as usize..];
                passed
            }
            Ahead::Pipe { peeked, pipe } => {
                let held = len.min(peeked.len() as u64);
                peeked.drain(..held as usize);
                held + io::copy(&mut pipe.take(len - held), &mut io::sink())?
            }
        };
        self.position += passed;
        Ok(passed)
    }
}

/// The error for an input that ends after `len` bytes, and should not.
pub(crate) fn truncated(len: u64) -> Error {
    Error::corrupt(format!("the compressed data is truncated: it ends after {len} bytes"))
}
