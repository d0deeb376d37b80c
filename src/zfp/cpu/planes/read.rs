//! Decodes one block's planes. Each step waits for the position that the last one found, so what
//! counts here is the length of that chain of instructions.

use std::ops::Range;

use crate::zfp::cpu::bitio::{PEEK_BITS, Window, low_bits, low_in_fields};
use crate::zfp::cpu::isa::BitOps;

/// Reads `precision` planes, or as much of them as lies in `bits` of the stream, and gives the bit
/// after them. `deposit` takes bits for a word of the planes, and the word's number.
#[inline(always)]
pub fn read<const SIZE: usize>(
    ops: BitOps,
    stream: Window<'_>,
    bits: Range<usize>,
    precision: usize,
    deposit: impl FnMut(u64, usize),
) -> usize {
    if precision == 0 || bits.is_empty() {
        return bits.start;
    }
    let mut cursor = Cursor::<SIZE, _> {
        ops,
        stream,
        position: bits.start,
        limit: bits.end,
        plane: 0,
        last_plane: precision - 1,
        significant: 0,
        owed: 0,
        deposit,
    };
    cursor.run();
    cursor.position
}

/// Stands at a group test before `limit`. A step gives `None` once the block has ended.
struct Cursor<'a, const SIZE: usize, D> {
    ops: BitOps,
    stream: Window<'a>,
    position: usize,
    limit: usize,
    /// Counted from the top.
    plane: usize,
    last_plane: usize,
    significant: usize,
    /// 1 if a one-bit is still owed to an earlier test. The bit at `position` is then a spent one
    /// that stands in for a positive test.
    owed: u64,
    deposit: D,
}

impl<const SIZE: usize, D: FnMut(u64, usize)> Cursor<'_, SIZE, D> {
    #[inline(always)]
    fn run(&mut self) -> Option<()> {
        let ahead = self.next_positive_test::<1>()?;
        self.one_coefficient(ahead)?;
        let ahead = self.next_positive_test::<2>()?;
        if SIZE == 4 {
            self.one_coefficient(ahead)?;
            let ahead = self.next_positive_test::<3>()?;
            self.one_coefficient(ahead)?;
        }
        let mut ahead = self.stream.peek(self.position);
        while self.significant < SIZE - 1 {
            // Smooth fields have runs of planes without news, which a predicted branch passes
            // sooner. Branching on a single test would mispredict too often on rough ones.
            let two_tests = 1 | (2 << (self.significant % 16));
            if (ahead | self.owed) & two_tests == 0 && self.significant < 16 {
                while ahead & 1 == 0 {
                    self.next_plane(1, Some(ahead >> 1))?;
                    ahead = self.stream.peek(self.position);
                }
            }
            ahead = self.rest_of_plane(ahead)?;
        }
        self.copy_rest();
        None
    }

    /// Sets bits of the planes from `offset` bits after this plane's start on.
    #[inline(always)]
    fn set(&mut self, bits: u64, offset: usize, may_straddle: bool) {
        let at = self.plane * SIZE + offset;
        (self.deposit)(bits << (at % 64), at / 64);
        if may_straddle {
            (self.deposit)((bits >> 1) >> (63 - at % 64), at / 64 + 1);
        }
    }

    /// Sets bits of this plane from the first insignificant coefficient on.
    #[inline(always)]
    fn set_next(&mut self, bits: u64) {
        match SIZE {
            64 => self.set(bits << self.significant, 0, false),
            _ => self.set(bits, self.significant, SIZE > 64),
        }
    }

    /// While few coefficients are significant, many planes in a row are `STEP` bits each. Gives the
    /// stream's bits from the test on.
    #[inline(always)]
    fn next_positive_test<const STEP: usize>(&mut self) -> Option<u64> {
        // One turn takes whole words of planes, eight planes at least, unless they are empty.
        let (word_planes, word_bits) = (64usize.div_ceil(SIZE), SIZE.max(64));
        let words = 8usize.div_ceil(word_planes);
        let most = if STEP == 1 { PEEK_BITS - 2 } else { words * word_planes * STEP };
        loop {
            let to_last_test = (self.last_plane - self.plane) * STEP;
            let room = (to_last_test + 1).min(self.limit - self.position);
            let ahead = self.stream.peek(self.position) | self.owed;
            let passed = ((ahead & low_in_fields(1, STEP)) | (1 << most)).trailing_zeros() as usize;
            if STEP > 1 {
                // A negative test is as good as its coefficient's zero.
                let bits = low_bits(ahead, passed.min(room)) >> 1;
                for word in 0..words {
                    let planes =
                        self.ops.spread(bits >> (word * word_planes * STEP), STEP, SIZE.min(64));
                    self.set(planes, SIZE + word * word_bits, SIZE < 64);
                }
            }
            if passed >= room {
                self.position += room;
                return None;
            }
            self.position += passed;
            self.plane += passed / STEP;
            if passed < most {
                return Some(ahead >> passed);
            }
        }
    }

    /// Passes a positive test and one coefficient's bit.
    #[inline(always)]
    fn one_coefficient(&mut self, ahead: u64) -> Option<()> {
        self.position += 1;
        if self.position == self.limit {
            self.set_next(1);
            return None;
        }
        let bit = (ahead >> 1) & 1;
        self.set_next(bit);
        self.position += bit as usize;
        self.significant += 1;
        self.owed = bit ^ 1;
        (self.position < self.limit).then_some(())
    }

    /// Goes to the next plane's first test, if one peek reaches that far, and peeks there.
    #[inline(always)]
    fn rest_of_plane(&mut self, ahead: u64) -> Option<u64> {
        const ODD: u64 = !low_in_fields(1, 2);
        // A test follows each one-bit that is not itself a test. In a run of ones the two
        // alternate, which one subtraction works out for all runs.
        let marks = ((ahead << 1) | ODD).wrapping_sub(ahead & !1) ^ (ODD | 1);
        let (tests, negative) = (marks ^ (ahead & !1), marks & !(ahead | self.owed));
        let values = (negative ^ negative.wrapping_sub(1)) & !tests;
        let (start, used) = (self.position, negative.trailing_zeros() as usize + 1);
        let significant = self.significant + values.count_ones() as usize;
        if (SIZE > 16 && used > PEEK_BITS) || significant >= SIZE || start + used > self.limit {
            self.part_of_plane(ahead, !tests)?;
            return Some(self.stream.peek(self.position));
        }
        self.set_next(self.ops.extract(ahead, values));
        (self.significant, self.owed) = (significant, 0);
        self.next_plane(used, (SIZE <= 16).then(|| ahead >> used))?;
        if SIZE > 16 {
            return Some(self.stream.peek(self.position));
        }
        // A small plane stays within the peek, so the next need not wait for memory.
        let (moved, further) = (used + significant, self.stream.peek(start + PEEK_BITS));
        Some((ahead >> moved) | (further << (PEEK_BITS - moved)))
    }

    /// Passes the `used` bits that end a plane, and reads the next one's significant bits, unless
    /// the caller has `peeked` them.
    #[inline(always)]
    fn next_plane(&mut self, used: usize, peeked: Option<u64>) -> Option<()> {
        self.position += used;
        if self.plane == self.last_plane {
            return None;
        }
        self.plane += 1;
        if self.position + self.significant >= self.limit {
            self.copy_significant(self.limit - self.position, peeked);
            return None;
        }
        self.copy_significant(self.significant, peeked);
        Some(())
    }

    /// Copies a plane's first `count` bits.
    #[inline(always)]
    fn copy_significant(&mut self, count: usize, peeked: Option<u64>) {
        for first in (0..if peeked.is_some() { 1 } else { SIZE }).step_by(64) {
            let bits = peeked.unwrap_or_else(|| self.stream.word(self.position + first));
            self.set(low_bits(bits, (count % SIZE).saturating_sub(first)), first, false);
        }
        self.position += count;
    }

    /// Goes as far as the peek, the limit or the last coefficient but one.
    #[inline(always)]
    fn part_of_plane(&mut self, ahead: u64, values: u64) -> Option<()> {
        let budget = self.limit - self.position;
        let seen = budget.min(PEEK_BITS - 1);
        let found = low_bits(values, seen).count_ones() as usize;
        let kept = found.min(SIZE - 1 - self.significant);
        let bits = low_bits(self.ops.extract(ahead, values), kept);
        self.set_next(bits);
        self.significant += kept;
        self.owed = u64::from(kept < found) | ((values >> seen) & 1);
        if kept == found && seen == budget {
            self.set_next(self.owed);
            self.position = self.limit;
            return None;
        }
        self.position += kept + bits.count_ones() as usize;
        Some(())
    }

    /// Copies the planes that are their own code.
    #[inline(always)]
    fn copy_rest(&mut self) {
        let (at, start) = ((self.plane + 1) * SIZE - 1, self.position);
        let count = ((self.last_plane - self.plane) * SIZE + 1).min(self.limit - start);
        self.set(low_bits(self.stream.word(start) | self.owed, count), SIZE - 1, false);
        let first = 64 - at % 64;
        if first < count {
            let (whole, last) = ((count - first) / 64, (count - first) % 64);
            for (word, bits) in self.stream.words(start + first, whole).enumerate() {
                (self.deposit)(bits, at / 64 + 1 + word);
            }
            (self.deposit)(
                low_bits(self.stream.word(start + count - last), last),
                (at + count) / 64,
            );
        }
        self.position += count;
    }
}
