//! The decorrelating transforms: four values at a time, along each axis in turn.

use super::lanes::{LANES, Lanes, Word};

#[inline(always)]
pub(super) fn forward<W: Word>(values: &mut [Lanes<W>], dims: usize, reversible: bool) {
    for axis in 0..dims {
        if reversible {
            along(values, axis, differences);
        } else {
            along(values, axis, decorrelate);
        }
    }
}

#[inline(always)]
pub(super) fn inverse<W: Word>(values: &mut [Lanes<W>], dims: usize, reversible: bool) {
    for axis in (0..dims).rev() {
        if reversible {
            along(values, axis, sums);
        } else {
            along(values, axis, correlate);
        }
    }
}

#[inline(always)]
fn along<W: Word>(values: &mut [Lanes<W>], axis: usize, lift: impl Fn([W; 4]) -> [W; 4]) {
    let step = 1 << (2 * axis);
    for line in 0..values.len() / 4 {
        let first = 4 * line - 3 * (line % step);
        let at = [first, first + step, first + 2 * step, first + 3 * step];
        let (mut x, mut y, mut z, mut w) =
            (values[at[0]], values[at[1]], values[at[2]], values[at[3]]);
        for lane in 0..LANES {
            [x[lane], y[lane], z[lane], w[lane]] = lift([x[lane], y[lane], z[lane], w[lane]]);
        }
        (values[at[0]], values[at[1]], values[at[2]], values[at[3]]) = (x, y, z, w);
    }
}

/// The mean of two values, and the second's distance from it.
#[inline(always)]
fn split<W: Word>(a: W, b: W) -> (W, W) {
    let mean = (a + b) >> 1;
    (mean, b - mean)
}

/// Undoes [`split`], but for the bit that the mean lost.
#[inline(always)]
fn merge<W: Word>(mean: W, distance: W) -> (W, W) {
    (mean - distance, mean + distance)
}

/// Up to rounding, multiplies by (4 4 4 4; 5 1 -1 -5; -4 4 4 -4; -2 6 -6 2) / 16.
#[inline(always)]
fn decorrelate<W: Word>([x, y, z, w]: [W; 4]) -> [W; 4] {
    let ((x, w), (z, y)) = (split(x, w), split(z, y));
    let ((x, z), (w, y)) = (split(x, z), split(w, y));
    let w = w + (y >> 1);
    [x, y - (w >> 1), z, w]
}

#[inline(always)]
fn correlate<W: Word>([x, y, z, w]: [W; 4]) -> [W; 4] {
    let y = y + (w >> 1);
    let w = w - (y >> 1);
    let ((x, z), (w, y)) = (merge(x, z), merge(w, y));
    let ((x, w), (z, y)) = (merge(x, w), merge(z, y));
    [x, y, z, w]
}

/// The first value and its differences of order one to three.
#[inline(always)]
fn differences<W: Word>([x, y, z, w]: [W; 4]) -> [W; 4] {
    let (y, z, w) = (y - x, z - y, w - z);
    let (z, w) = (z - y, w - z);
    [x, y, z, w - z]
}

#[inline(always)]
fn sums<W: Word>([x, y, z, w]: [W; 4]) -> [W; 4] {
    let (y, z, w) = (y + x, z + y, w + z);
    let (z, w) = (z + y, w + z);
    [x, y, z, w + z]
}
