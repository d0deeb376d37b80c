//! Between a block's coefficients and its bit planes.
//!
//! The planes form one string of bits in 64-bit words, the top plane first, each with one bit of
//! every coefficient in coding order. The coefficients are negabinary, so they need no sign.
//!
//! In each of six stages a bit of the position in a word trades places with a bit of the
//! coefficient's number. Where numbers have too few bits, they take turns. A pass over the rows
//! makes two stages, and so works on one base-4 digit of the number.

use fearless_simd::prelude::*;

use super::bitio::low_in_fields;
use super::quads::Quads;
use super::vector::{Vector, Words};
use crate::zfp::order::coefficient_order;

/// Added to an integer and then flipped, these bits make it negabinary.
const ODD: u64 = !low_in_fields(1, 2);

pub(super) struct Transposition([Quads; 3]);

impl Transposition {
    pub fn new(dims: usize) -> Self {
        Self(
            [0, 1, 2].map(|pass| {
                Quads::new(dims, pass % dims, |number| coefficient_order(dims)[number])
            }),
        )
    }

    /// Uses up `rows` to fill `planes`, one group after the other.
    #[inline(always)]
    pub fn forward<S: Simd, V: Vector<S>>(&self, rows: &mut [V], planes: &mut [Words<S>]) {
        let [first, second, third] = &self.0;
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
        let quarter = rows.len() / 4;
        for (at, [i, j, k, l]) in third.iter().enumerate() {
            let ((b, a), (d, c)) = (rows[i].exchange(rows[j], 16), rows[k].exchange(rows[l], 16));
            (planes[at], planes[at + 2 * quarter]) = a.to_words(c);
            (planes[at + quarter], planes[at + 3 * quarter]) = b.to_words(d);
        }
    }

    #[inline(always)]
    pub fn inverse<S: Simd, V: Vector<S>>(&self, planes: &[Words<S>], rows: &mut [V]) {
        let [first, second, third] = &self.0;
        let quarter = rows.len() / 4;
        for (at, [i, j, k, l]) in third.iter().enumerate() {
            let (a, c) = V::from_words(planes[at], planes[at + 2 * quarter]);
            let (b, d) = V::from_words(planes[at + quarter], planes[at + 3 * quarter]);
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
pub(super) fn depths<S: Simd, V: Vector<S>>(simd: S, rows: &[V]) -> V {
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
