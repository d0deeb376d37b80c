//! Writing and reading bits without branches.

/// The lowest `count` bits, for a count up to 64.
#[inline(always)]
pub(super) fn low_bits(bits: u64, count: usize) -> u64 {
    if count < 64 { bits & !(u64::MAX << count) } else { bits }
}

/// Appends to words that have room for all that is written and one word more.
pub(super) struct Writer<'a> {
    words: &'a mut [u64],
    /// The word that `position` is in, which is stored only by the next write.
    pending: u64,
    position: usize,
}

impl<'a> Writer<'a> {
    /// Goes on after the first `position` bits.
    #[inline(always)]
    pub fn new(words: &'a mut [u64], position: usize) -> Self {
        Self { pending: low_bits(words[position / 64], position % 64), words, position }
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        self.position
    }

    /// Appends up to 64 bits. Those above `count` must be zero.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, count: usize) {
        let filled = self.position % 64;
        let word = self.pending | (bits << filled);
        self.words[self.position / 64] = word;
        let spilled = (bits >> 1) >> (63 - filled);
        self.pending = std::hint::select_unpredictable(filled + count >= 64, spilled, word);
        self.position += count;
    }

    /// Pads with zeros, or takes bits back, to end at `end`. All bits are then in the words.
    #[inline(always)]
    pub fn end_at(&mut self, end: usize) {
        while self.position < end {
            self.put(0, 64);
        }
        self.put(0, 0);
        self.pending = low_bits(self.words[end / 64], end % 64);
        self.position = end;
    }
}

/// The bits that [`peek`] is sure to give.
pub(super) const PEEK_BITS: usize = 57;

/// At least [`PEEK_BITS`] bits from `bit` on. Zeros follow the end.
#[inline(always)]
pub(super) fn peek(bytes: &[u8], bit: usize) -> u64 {
    match bytes.get(bit / 8..bit / 8 + 8) {
        Some(window) => bytemuck::pod_read_unaligned::<u64>(window) >> (bit % 8),
        None => peek_at_end(bytes, bit),
    }
}

#[cold]
fn peek_at_end(bytes: &[u8], bit: usize) -> u64 {
    crate::zfp::bits::word_at(bytes, bit as u64)
}

/// `count` bits from `bit` on, up to 64.
#[inline(always)]
pub(super) fn read(bytes: &[u8], bit: usize, count: usize) -> u64 {
    low_bits(peek(bytes, bit) | (peek(bytes, bit + 32) << 32), count)
}
