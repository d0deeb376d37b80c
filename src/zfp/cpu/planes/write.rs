//! Encodes the planes of a group, a word of each block at a time.
//!
//! Each coefficient has two slots in a plane's code, for a test and for its own bit. Masks say
//! which slots are used, and the code is what they select.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, i64x8, u8x64};

use crate::zfp::cpu::bitio::{Code, Writer, low_in_fields};
use crate::zfp::cpu::isa::BitOps;
use crate::zfp::cpu::vector::{Vector, Words};

/// Each block's code so far. Short codes are merged, so that fewer are left to write one by one.
pub struct Codes<'a, S: Simd> {
    ops: BitOps,
    full: &'a mut [Code<S>],
    count: usize,
    last: Code<S>,
    /// The bits that each block may still take.
    budget: Words<S>,
    max_bits: Words<S>,
}

impl<'a, S: Simd> Codes<'a, S> {
    #[inline(always)]
    pub fn new(buffer: &'a mut [Code<S>], max_bits: Words<S>) -> Self {
        let zero = Words::splat(max_bits.simd, 0);
        Self {
            ops: BitOps::new(max_bits.simd),
            full: buffer,
            count: 0,
            last: Code { bits: zero, counts: zero },
            budget: max_bits,
            max_bits,
        }
    }

    /// Appends up to 64 low bits to each block, as far as its budget allows.
    #[inline(always)]
    pub fn push(&mut self, bits: Words<S>, counts: Words<S>) {
        let counts = fewer(counts, self.budget);
        let bits = bits & low_ones(counts);
        self.budget -= counts;
        let together = self.last.counts + counts;
        if any_bits(together >> 6) {
            self.full[self.count] = std::mem::replace(&mut self.last, Code { bits, counts });
            self.count += 1;
        } else {
            self.last =
                Code { bits: self.last.bits | (bits << self.last.counts), counts: together };
        }
    }

    /// Writes the blocks, padded to `min_bits`, and fills in their `lengths`.
    #[inline(always)]
    pub fn append_to(self, out: &mut Writer, min_bits: u64, lengths: &mut [u16]) {
        let padded = (self.max_bits - self.budget).max(min_bits).min(self.max_bits);
        for (length, &bits) in lengths.iter_mut().zip(&*padded) {
            *length = bits as u16;
        }
        if self.count == 0 && min_bits <= 64 {
            return out.append_short(Code { counts: padded, ..self.last });
        }
        self.full[self.count] = self.last;
        out.append_long(&self.full[..=self.count], padded);
    }

    /// Appends the `used` ones of each coefficient's two `slots`.
    #[inline(always)]
    fn push_slots(&mut self, slots: [Words<S>; 2], used: [Words<S>; 2]) {
        if !any_bits(used[0]) {
            // Without tests, the values lie side by side already.
            return self.push(slots[1], used[1].count_ones());
        }
        let (slots, used) = (interleave(slots), interleave(used));
        self.push_selected(slots.0, used.0);
        self.push_selected(slots.1, used.1);
    }

    #[inline(always)]
    fn push_selected(&mut self, bits: Words<S>, masks: Words<S>) {
        if any_bits(masks) {
            self.push(self.ops.extract_lanes(bits, masks), masks.count_ones());
        }
    }
}

/// Appends each block's top `precision` planes.
#[inline(always)]
pub fn write<const SIZE: usize, S: Simd>(
    planes: &[Words<S>],
    precision: Words<S>,
    codes: &mut Codes<'_, S>,
) {
    let (words, width) = (SIZE.div_ceil(64), SIZE.min(64));
    let zero = Words::splat(precision.simd, 0);

    // While all blocks are empty, a plane is one negative test.
    let mut at = 0;
    while at < planes.len() && !any_bits(planes[at]) {
        at += 1;
    }
    at -= at % words;
    let empty = precision.min((64 * at / SIZE) as u64);
    codes.push(zero, empty);

    let mut bits_left = (precision - empty) << SIZE.ilog2();
    let mut significant = [zero; 4];
    loop {
        let ended = fewer(bits_left, codes.budget).simd_eq(0);
        if (ended | (significant[words - 1] >> (width as u32 - 1)).simd_eq(1)).all_true() {
            break;
        }
        let (plane, wanted) = (&planes[at..][..words], ended.select(zero, low_ones(bits_left)));
        let mut first_test = zero + low_in_fields(1, width);
        for (word, &bits) in plane.iter().enumerate() {
            let mut answers = up_to_last_one(bits, width);
            for later in &plane[word + 1..] {
                answers = later.simd_eq(0).select(answers, !zero);
            }
            let last = if word + 1 == words { !low_in_fields(width - 1, width) } else { 0 };
            // With all others significant, the last coefficient is as good as that too.
            let reached = answers | ((answers << 1) & last);
            let known = in_earlier_fields(reached, significant[word], width);
            let tests = (((bits | known) << 1) | first_test) & !known;
            let values = known | (answers & !last);
            codes.push_slots([answers, bits], [tests & wanted, values & wanted]);
            significant[word] = (known | reached) >> (64 - width as u32);
            first_test = (bits | known) >> 63;
        }
        bits_left -= fewer(bits_left, zero + 64 * words as u64);
        at += words;
    }

    // The other planes are their own code.
    while any_bits(fewer(bits_left, codes.budget)) {
        let counts = fewer(bits_left, zero + 64);
        codes.push(planes[at], counts);
        bits_left -= counts;
        at += 1;
    }
}

#[inline(always)]
fn any_bits<S: Simd>(words: Words<S>) -> bool {
    !words.simd_eq(0).all_true()
}

/// The lower of two counts of bits. Taken as 32-bit lanes, they need no emulation under AVX2.
#[inline(always)]
fn fewer<S: Simd>(a: Words<S>, b: Words<S>) -> Words<S> {
    a.bitcast::<i32x16<S>>().min(b.bitcast::<i32x16<S>>()).bitcast()
}

/// `counts` low one-bits, or all.
#[inline(always)]
fn low_ones<S: Simd>(counts: Words<S>) -> Words<S> {
    let ones = Words::splat(counts.simd, u64::MAX);
    (counts >> 6).simd_eq(0).select(!(ones << counts), ones)
}

/// The bits of two words in turn, as two words.
#[inline(always)]
fn interleave<S: Simd>([even, odd]: [Words<S>; 2]) -> (Words<S>, Words<S>) {
    let (low, high) = even.bitcast::<i64x8<S>>().exchange(odd.bitcast(), 1);
    let (low, high) = low.exchange(high, 2);
    let (low, high) = low.exchange(high, 4);
    let (first, second) = low.bitcast::<u8x64<S>>().interleave(high.bitcast::<u8x64<S>>());
    first.bitcast::<Words<S>>().deinterleave(second.bitcast::<Words<S>>())
}

/// In each field of `width` bits, ones up to its highest one-bit.
#[inline(always)]
fn up_to_last_one<S: Simd>(mut bits: Words<S>, width: usize) -> Words<S> {
    for doubling in 0..width.ilog2() {
        bits |= (bits >> (1 << doubling)) & low_in_fields(width - (1 << doubling), width);
    }
    bits
}

/// In each field of `width` bits, the union of `first` and the fields below.
#[inline(always)]
fn in_earlier_fields<S: Simd>(bits: Words<S>, first: Words<S>, width: usize) -> Words<S> {
    let mut union = if width < 64 { first | (bits << width as u32) } else { first };
    for doubling in width.ilog2()..6 {
        union |= union << (1 << doubling);
    }
    union
}
