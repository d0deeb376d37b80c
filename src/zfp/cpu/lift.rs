//! The decorrelating transforms: four values at a time, along each axis in turn.

use std::sync::OnceLock;

use fearless_simd::Simd;

use super::quads::Quads;
use super::vector::Vector;
use crate::zfp::plan::Plan;

pub(super) struct Lifting {
    /// The lines along each axis, x first.
    axes: &'static [Quads],
    reversible: bool,
}

impl Lifting {
    pub fn new(plan: &Plan) -> Self {
        static AXES: [OnceLock<Vec<Quads>>; 4] = [const { OnceLock::new() }; 4];
        let lines = |axis| Quads::new(plan.dims(), axis, |place| place as u8);
        let axes = AXES[plan.dims() - 1].get_or_init(|| (0..plan.dims()).map(lines).collect());
        Self { axes, reversible: plan.params().is_reversible() }
    }

    #[inline(always)]
    pub fn forward<S: Simd, V: Vector<S>>(&self, rows: &mut [V]) {
        for lines in self.axes {
            if self.reversible {
                lines.update(
                    rows,
                    #[inline(always)]
                    |line| differences(line),
                );
            } else {
                lines.update(
                    rows,
                    #[inline(always)]
                    |line| decorrelate(line),
                );
            }
        }
    }

    #[inline(always)]
    pub fn inverse<S: Simd, V: Vector<S>>(&self, rows: &mut [V]) {
        for lines in self.axes.iter().rev() {
            if self.reversible {
                lines.update(
                    rows,
                    #[inline(always)]
                    |line| sums(line),
                );
            } else {
                lines.update(
                    rows,
                    #[inline(always)]
                    |line| correlate(line),
                );
            }
        }
    }
}

/// The mean of two values, and the second's distance from it.
#[inline(always)]
fn split<S: Simd, V: Vector<S>>(a: V, b: V) -> (V, V) {
    let mean = (a + b) >> 1;
    (mean, b - mean)
}

/// Undoes [`split`], but for the bit that the mean lost.
#[inline(always)]
fn merge<S: Simd, V: Vector<S>>(mean: V, distance: V) -> (V, V) {
    (mean - distance, mean + distance)
}

/// Up to rounding, multiplies by (4 4 4 4; 5 1 -1 -5; -4 4 4 -4; -2 6 -6 2) / 16.
#[inline(always)]
fn decorrelate<S: Simd, V: Vector<S>>([x, y, z, w]: [V; 4]) -> [V; 4] {
    let ((x, w), (z, y)) = (split(x, w), split(z, y));
    let ((x, z), (w, y)) = (split(x, z), split(w, y));
    let w = w + (y >> 1);
    [x, y - (w >> 1), z, w]
}

#[inline(always)]
fn correlate<S: Simd, V: Vector<S>>([x, y, z, w]: [V; 4]) -> [V; 4] {
    let y = y + (w >> 1);
    let w = w - (y >> 1);
    let ((x, z), (w, y)) = (merge(x, z), merge(w, y));
    let ((x, w), (z, y)) = (merge(x, w), merge(z, y));
    [x, y, z, w]
}

/// The first value and its differences of order one to three.
#[inline(always)]
fn differences<S: Simd, V: Vector<S>>([x, y, z, w]: [V; 4]) -> [V; 4] {
    let (y, z, w) = (y - x, z - y, w - z);
    let (z, w) = (z - y, w - z);
    [x, y, z, w - z]
}

#[inline(always)]
fn sums<S: Simd, V: Vector<S>>([x, y, z, w]: [V; 4]) -> [V; 4] {
    let (y, z, w) = (y + x, z + y, w + z);
    let (z, w) = (z + y, w + z);
    [x, y, z, w + z]
}
