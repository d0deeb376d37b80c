//! Between a block's coefficients and its bit planes.
//!
//! The planes form one string of bits in 64-bit words, the top plane first, each with one bit of
//! every coefficient in coding order. The coefficients are negabinary, so they need no sign.
//!
//! In each of six stages a bit of the position in a word trades places with a bit of the
//! coefficient's number. Where numbers have too few bits, they take turns. A pass over the rows
//! makes two stages, and so works on one base-4 digit of the number.

use std::sync::OnceLock;

use fearless_simd::prelude::*;

use super::bitio::low_in_fields;
use super::quads::Quads;
use super::vector::{Vector, Words};
use crate::zfp::order::coefficient_order;

/// Added to an integer and then flipped, these bits make it negabinary.
const ODD: u64 = !low_in_fields(1, 2);

pub(super) struct Transposition {
    passes: &'static [Quads; 3],
    /// A quarter of a batch's rows, and of its words.
    quarter: usize,
}

impl Transposition {
    pub fn new(dims: usize) -> Self {
        static PASSES: [OnceLock<[Quads; 3]>; 4] = [const { OnceLock::new() }; 4];
        let pass =
            |pass: usize| Quads::new(dims, pass % dims, |number| coefficient_order(dims)[number]);
        let passes = PASSES[dims - 1].get_or_init(|| [0, 1, 2].map(pass));
        Self { passes, quarter: 1 << (2 * dims - 2) }
    }

    /// Where the words lie that come of one group of rows in the last pass.
    #[inline(always)]
    fn words(&self, quad: usize) -> [usize; 4] {
        let first = quad + 3 * (quad & !(self.quarter - 1));
        [first, first + self.quarter, first + 2 * self.quarter, first + 3 * self.quarter]
    }

    /// Uses up `rows` to fill `planes`, one group after the other.
    #[inline(always)]
    pub fn forward<S: Simd, V: Vector<S>>(&self, rows: &mut [V], planes: &mut [Words<S>]) {
        let [first, second, third] = self.passes;
        first.update(
            rows,
            #[inline(always)]
            |[a, b, c, d]| {
                two_stages(
                    [to_negabinary(a), to_negabinary(b), to_negabinary(c), to_negabinary(d)],
                    1,
                )
            },
        );
        second.update(
            rows,
            #[inline(always)]
            |quad| two_stages(quad, 4),
        );
        for (quad, [i, j, k, l]) in third.within(rows).enumerate() {
            let at = self.words(quad);
            let ((b, a), (d, c)) = (rows[i].exchange(rows[j], 16), rows[k].exchange(rows[l], 16));
            (planes[at[0]], planes[at[2]]) = a.to_words(c);
            (planes[at[1]], planes[at[3]]) = b.to_words(d);
        }
    }

    #[inline(always)]
    pub fn inverse<S: Simd, V: Vector<S>>(&self, planes: &[Words<S>], rows: &mut [V]) {
        let [first, second, third] = self.passes;
        for (quad, [i, j, k, l]) in third.within(rows).enumerate() {
            let at = self.words(quad);
            let (a, c) = V::from_words(planes[at[0]], planes[at[2]]);
            let (b, d) = V::from_words(planes[at[1]], planes[at[3]]);
            ((rows[i], rows[j]), (rows[k], rows[l])) = (b.exchange(a, 16), d.exchange(c, 16));
        }
        second.update(
            rows,
            #[inline(always)]
            |quad| undo_two_stages(quad, 4),
        );
        first.update(
            rows,
            #[inline(always)]
            |quad| {
                let [a, b, c, d] = undo_two_stages(quad, 1);
                [from_negabinary(a), from_negabinary(b), from_negabinary(c), from_negabinary(d)]
            },
        );
    }
}

/// For each block, the number of planes down to the last that is not empty.
#[inline(always)]
pub(super) fn count_planes<S: Simd, V: Vector<S>>(simd: S, rows: &[V]) -> V {
    let zero = V::fill(simd, 0);
    let mut union = zero;
    for &row in rows {
        union |= row;
    }
    // An integer's lowest one-bit is the same in negabinary.
    (union | (zero - union)).count_ones()
}

/// Leaves the coefficients as a decoder finds them if only `planes` planes are coded.
#[inline(always)]
pub(super) fn keep_top_planes<S: Simd, V: Vector<S>>(rows: &mut [V], planes: u32) {
    for row in rows {
        *row = from_negabinary(to_negabinary(*row) >> (V::BITS - planes) << (V::BITS - planes));
    }
}

#[inline(always)]
fn to_negabinary<S: Simd, V: Vector<S>>(integer: V) -> V {
    let odd = V::fill(integer.token(), ODD);
    (integer + odd) ^ odd
}

#[inline(always)]
fn from_negabinary<S: Simd, V: Vector<S>>(digits: V) -> V {
    let odd = V::fill(digits.token(), ODD);
    (digits ^ odd) - odd
}

/// The odd fields come out first, which puts the top plane first.
#[inline(always)]
fn two_stages<S: Simd, V: Vector<S>>([a, b, c, d]: [V; 4], width: u32) -> [V; 4] {
    let ((b, a), (d, c)) = (a.exchange(b, width), c.exchange(d, width));
    let ((c, a), (d, b)) = (a.exchange(c, 2 * width), b.exchange(d, 2 * width));
    [a, b, c, d]
}

#[inline(always)]
fn undo_two_stages<S: Simd, V: Vector<S>>([a, b, c, d]: [V; 4], width: u32) -> [V; 4] {
    let ((a, c), (b, d)) = (c.exchange(a, 2 * width), d.exchange(b, 2 * width));
    let ((a, b), (c, d)) = (b.exchange(a, width), d.exchange(c, width));
    [a, b, c, d]
}
