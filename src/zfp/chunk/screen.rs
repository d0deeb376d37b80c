//! Finding the values that zfp cannot hold, and those that it got wrong.

use std::ops::Range;

use rayon::prelude::*;

use super::block::{Block, Blocks};
use super::convert::{Conversion, magnitude_bound};
use super::repairs::{Repairs, SCALE_SHIFT};
use crate::number::{Number, THREAD_VALUES, numbers, with_number, within};
use crate::zfp::Mode;
use crate::zfp::plan::Plan;
use crate::{Array, ArrayView, Fill, Result, Scalar};

/// A value stands out if it is this many times the next largest in its block.
const OUTLIER_FACTOR: f64 = 256.0;

// What is done to a value.
const KEPT: u8 = 1;
const SCALED: u8 = 2;

/// The work that keeps a chunk's guarantees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Care {
    None,
    /// Decode the stream, and patch what came back wrong.
    Check,
    /// Set values aside before encoding, and check afterwards.
    SetAside,
}

/// The guarantees of one array's mode.
pub(super) struct Screen {
    conversion: Conversion,
    /// Whether the encoder reports values that are suspect in the coded type.
    reported: bool,
    fill: Fill,
    /// Integers with this many top bits free cannot overshoot far enough to wrap.
    safe_top_bits: u32,
    /// For floats that zfp itself rounds.
    tolerance: Option<f64>,
    /// A value from this size up can cost its block the tolerance.
    huge: f64,
}

impl Screen {
    pub fn new(plan: &Plan, mode: Mode, conversion: Conversion, fill: Option<Scalar>) -> Self {
        let tolerance = match (mode, conversion) {
            (Mode::Accuracy(tolerance), Conversion::Lossy) => Some(tolerance),
            _ => None,
        };
        let suspect = plan.suspect_magnitude();
        let huge = suspect.filter(|_| tolerance.is_some());
        Self {
            conversion,
            reported: suspect.is_some(),
            fill: fill.map_or(Fill::None, Fill::Value),
            safe_top_bits: safe_top_bits(plan),
            tolerance,
            huge: huge.map_or(f64::INFINITY, |bits| Scalar { dtype: plan.dtype(), bits }.to_f64()),
        }
    }

    /// What values need even if the encoder finds none of them suspect.
    pub fn care(&self, values: &ArrayView<'_>) -> Result<Care> {
        let dtype = values.layout().dtype();
        Ok(match self.conversion {
            Conversion::Exact => Care::None,
            _ if self.fill != Fill::None => Care::SetAside,
            Conversion::Quantise { .. } => Care::None,
            _ if !self.reported => Care::SetAside,
            // Rounding to 16 bits adds to zfp's error.
            _ if dtype.is_float() && dtype.size() < 4 && self.tolerance.is_some() => Care::Check,
            _ if dtype.is_float() => Care::None,
            // Promotion leaves small integers only the top two bits to overshoot into.
            _ if dtype.size() < 4 => Care::Check,
            _ => match magnitude_bound(values)?.leading_zeros() - (64 - 8 * dtype.size() as u32) {
                ..2 => Care::SetAside,
                free if free < self.safe_top_bits => Care::Check,
                _ => Care::None,
            },
        })
    }

    /// Fills `values` with a copy of `original` that zfp can hold, and gives the repairs that undo
    /// the changes.
    pub fn set_aside(&self, original: &[u8], values: &mut Array) -> Repairs {
        values.bytes_mut().copy_from_slice(original);
        let (layout, values) = (values.layout().clone(), values.bytes_mut());
        with_number!(layout.dtype(), T => self.set_aside_in::<T>(original, values, layout.shape()))
    }

    /// The patches for decoded values that break a guarantee.
    pub fn patches(&self, original: &[u8], decoded: &Array) -> Vec<(usize, i64)> {
        with_number!(decoded.layout().dtype(), T => self.patches_in::<T>(original, decoded.bytes()))
    }

    fn set_aside_in<T: Number>(
        &self,
        original: &[u8],
        values: &mut [u8],
        shape: &[usize],
    ) -> Repairs {
        let layer: usize = shape[1..].iter().product();
        let mut marks = vec![0; shape[0] * layer];
        let slab = THREAD_VALUES.next_multiple_of(4 * layer);
        let slabs = values.par_chunks_mut(slab * size_of::<T>()).zip(marks.par_chunks_mut(slab));
        slabs.for_each(|(values, marks)| {
            // An `Array` is aligned for every type.
            let values: &mut [T] = bytemuck::cast_slice_mut(values);
            let shape = [&[values.len() / layer], &shape[1..]].concat();
            Blocks::of(&shape).for_each(|block| self.set_aside_in_block(block, values, marks));
        });

        let mut repairs = Repairs::default();
        let join = |last: Option<&mut Range<usize>>, position| {
            last.filter(|run| run.end == position).map(|run| run.end += 1).is_some()
        };
        let marked = marks.into_iter().zip(numbers::<T>(original)).enumerate();
        for (position, (mark, value)) in marked.filter(|(_, (mark, _))| *mark != 0) {
            if mark & SCALED != 0 && !join(repairs.scaled.last_mut(), position) {
                repairs.scaled.push(position..position + 1);
            }
            let same_value = repairs.kept.last_mut().filter(|(_, bits)| *bits == value.bits());
            if mark & KEPT != 0 && !join(same_value.map(|(run, _)| run), position) {
                repairs.kept.push((position..position + 1, value.bits()));
            }
        }
        repairs
    }

    fn set_aside_in_block<T: Number>(&self, block: Block<'_>, values: &mut [T], marks: &mut [u8]) {
        let (mut any_kept, mut largest) = (false, 0.0f64);
        for at in block.positions() {
            if !values[at].is_finite() || self.fill.marks(values[at]) {
                (marks[at], any_kept) = (KEPT, true);
            } else {
                largest = largest.max(values[at].to_f64().abs());
            }
        }
        // An unnamed fill value shows as one that dwarfs the rest of its block.
        while largest >= self.huge {
            let size = |at: usize| values[at].to_f64().abs();
            let rest = block.positions().filter(|&at| marks[at] == 0 && size(at) < largest);
            let next_largest = rest.map(size).fold(0.0, f64::max);
            if largest / OUTLIER_FACTOR <= next_largest {
                break;
            }
            block.positions().filter(|&at| size(at) == largest).for_each(|at| marks[at] = KEPT);
            (any_kept, largest) = (true, next_largest);
        }
        if any_kept {
            block.interpolate(values, |at| marks[at] == KEPT);
        }
        let scalable =
            !T::DTYPE.is_float() && T::BITS >= 32 && self.conversion == Conversion::Lossy;
        if scalable && block.positions().any(|at| values[at].magnitude() >> (T::BITS - 2) != 0) {
            for at in block.positions() {
                values[at] = T::saturating(values[at].to_int() >> SCALE_SHIFT);
                marks[at] |= SCALED;
            }
        }
    }

    fn patches_in<T: Number>(&self, original: &[u8], decoded: &[u8]) -> Vec<(usize, i64)> {
        let piece = THREAD_VALUES * size_of::<T>();
        let pieces = original.par_chunks(piece).zip(decoded.par_chunks(piece)).enumerate();
        let patches = pieces.flat_map_iter(|(number, (original, decoded))| {
            let pairs =
                (number * THREAD_VALUES..).zip(numbers::<T>(original).zip(numbers(decoded)));
            pairs.filter(|&(_, (a, b))| self.is_wrong(a, b)).map(|(position, (a, b))| {
                let unused = u64::BITS - T::BITS;
                (position, (a.bits().wrapping_sub(b.bits()) << unused) as i64 >> unused)
            })
        });
        patches.collect()
    }

    fn is_wrong<T: Number>(&self, original: T, decoded: T) -> bool {
        let too_far = if T::DTYPE.is_float() {
            let holds = |tolerance| within(original.to_f64(), decoded.to_f64(), tolerance);
            !decoded.is_finite() || !self.tolerance.is_none_or(holds)
        } else {
            // An overshoot that wrapped lands on the far side of the type's range.
            self.conversion == Conversion::Lossy
                && original.to_int().abs_diff(decoded.to_int()) > 1 << (T::BITS - 1)
        };
        // Data that decoded to the fill value would pass for missing.
        (too_far || self.fill.marks(decoded)) && original.bits() != decoded.bits()
    }
}

/// A block that keeps 2d + 2 planes is off by under a quarter of the type's range. With fewer, a
/// coefficient can triple, and each axis of the inverse transform can multiply that by 15/4.
fn safe_top_bits(plan: &Plan) -> u32 {
    let (params, planes) = (plan.params(), 2 * plan.dims() as u32 + 2);
    let longest = (planes + 1) * plan.block_size() - 1;
    if params.max_precision >= planes && params.max_bits >= longest { 4 } else { planes + 1 }
}
