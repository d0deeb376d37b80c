//! Between a block's coefficients and its bit planes.
//!
//! The planes form one string of bits in 64-bit words, the top plane first, each with one bit of
//! every coefficient in coding order. The coefficients are negabinary, so they need no sign.

use super::lanes::{LANES, Lanes, Word};
use crate::zfp::order::coefficient_order;

const ODD: u64 = 0xaaaa_aaaa_aaaa_aaaa;

/// Fills `planes`, using up `values`, and gives the union of each block's negabinary bits.
#[inline(always)]
pub(super) fn forward<W: Word>(
    values: &mut [Lanes<W>],
    dims: usize,
    planes: &mut [Lanes<u64>],
) -> Lanes<W> {
    let (order, odd) = (coefficient_order(dims), W::new(ODD));
    let mut union = [W::ZERO; LANES];
    for row in values.iter_mut() {
        for lane in 0..LANES {
            row[lane] = (row[lane] + odd) ^ odd;
            union[lane] = union[lane] | row[lane];
        }
    }
    for stage in 0..W::BITS.ilog2() as usize {
        exchange(values, order, stage, |a, b, shift, low| {
            (((a >> shift) & low) | (b & !low), (a & low) | ((b << shift) & !low))
        });
    }
    for (word, planes) in planes.iter_mut().enumerate() {
        let mut joined = [0; LANES];
        for part in 0..64 / W::BITS {
            let row = &values[place::<W>(order, word, part)];
            for lane in 0..LANES {
                joined[lane] |= row[lane].get() << (part * W::BITS);
            }
        }
        *planes = joined;
    }
    union
}

#[inline(always)]
pub(super) fn inverse<W: Word>(planes: &[Lanes<u64>], dims: usize, values: &mut [Lanes<W>]) {
    let (order, odd) = (coefficient_order(dims), W::new(ODD));
    for (word, &planes) in planes.iter().enumerate() {
        for part in 0..64 / W::BITS {
            let row = &mut values[place::<W>(order, word, part)];
            for lane in 0..LANES {
                row[lane] = W::new(planes[lane] >> (part * W::BITS));
            }
        }
    }
    for stage in (0..W::BITS.ilog2() as usize).rev() {
        exchange(values, order, stage, |a, b, shift, low| {
            ((b & low) | ((a << shift) & !low), ((b >> shift) & low) | (a & !low))
        });
    }
    for value in values.as_flattened_mut() {
        *value = (*value ^ odd) - odd;
    }
}

/// One stage of the transposition: a bit of the position in a word trades places with a bit of the
/// coefficient's number. Where numbers have too few bits, they take turns.
#[inline(always)]
fn exchange<W: Word>(
    values: &mut [Lanes<W>],
    order: &[u8],
    stage: usize,
    mix: impl Fn(W, W, usize, W) -> (W, W),
) {
    let shift = 1 << stage;
    let low = W::new(u64::MAX / ((1 << shift) + 1));
    let step = 1 << (stage % order.len().ilog2() as usize);
    for pair in 0..order.len() / 2 {
        let first = 2 * pair - pair % step;
        let (i, j) = (usize::from(order[first]), usize::from(order[first + step]));
        let (mut a, mut b) = (values[i], values[j]);
        for lane in 0..LANES {
            (a[lane], b[lane]) = mix(a[lane], b[lane], shift, low);
        }
        (values[i], values[j]) = (a, b);
    }
}

/// Where the stages leave one part of a word of the planes.
#[inline(always)]
fn place<W: Word>(order: &[u8], word: usize, part: usize) -> usize {
    let digits = order.len().ilog2();
    let turned = (word * (64 / W::BITS) + part) << (W::BITS.ilog2() % digits);
    order[(turned | (turned >> digits)) & (order.len() - 1)].into()
}
