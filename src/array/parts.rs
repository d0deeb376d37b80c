//! Boxes of an array, and views that regroup or split one without copying.

use std::ops::Range;

use super::{ArrayView, ArrayViewMut, Layout, Order};

/// One range per axis.
pub(crate) type Area = Vec<Range<usize>>;

/// The area that covers a shape.
pub(crate) fn whole(shape: &[usize]) -> Area {
    shape.iter().map(|&len| 0..len).collect()
}

pub(crate) fn shape_of(area: &[Range<usize>]) -> Vec<usize> {
    area.iter().map(Range::len).collect()
}

/// The part of `area` that lies in `frame`, which it must meet, counted from the frame's corner.
pub(crate) fn seen_from(area: &[Range<usize>], frame: &[Range<usize>]) -> Area {
    let clip = |(range, frame): (&Range<usize>, &Range<usize>)| {
        range.start.max(frame.start) - frame.start..range.end.min(frame.end) - frame.start
    };
    area.iter().zip(frame).map(clip).collect()
}

/// The cells of a regular grid that an area meets.
pub(crate) fn cells_met(area: &[Range<usize>], cell: &[usize]) -> Area {
    area.iter().zip(cell).map(|(range, &len)| range.start / len..range.end.div_ceil(len)).collect()
}

/// The area that cells of a regular grid over `shape` cover.
pub(crate) fn area_of_cells(cells: &[Range<usize>], cell: &[usize], shape: &[usize]) -> Area {
    let cover = |axis: usize| {
        cells[axis].start * cell[axis]..(cells[axis].end * cell[axis]).min(shape[axis])
    };
    (0..shape.len()).map(cover).collect()
}

/// The index on each axis of the value at a C-order position.
pub(crate) fn unravel(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (index, len) in index.iter_mut().zip(shape).rev() {
        (position, *index) = (position / len, position % len);
    }
    index
}

/// The C-order positions in `shape` of the values of an area, in rising order.
pub(crate) fn positions(area: Area, shape: Vec<usize>) -> impl Iterator<Item = usize> {
    (0..area.iter().map(Range::len).product()).map(move |mut rest: usize| {
        let (mut position, mut stride) = (0, 1);
        for (range, len) in area.iter().zip(&shape).rev() {
            position += (range.start + rest % range.len()) * stride;
            (rest, stride) = (rest / range.len(), stride * len);
        }
        position
    })
}

/// Cuts a range at the multiples of `step`.
pub(crate) fn cut(range: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    (range.start / step..range.end.div_ceil(step))
        .map(move |i| range.start.max(i * step)..range.end.min((i + 1) * step))
}

impl Layout {
    /// The same values under a shape that drops axes of size 1 and joins neighbouring axes, if the
    /// strides allow it.
    pub(crate) fn folded(&self, shape: &[usize]) -> Option<Self> {
        let axes = self.shape().iter().zip(self.strides());
        let mut axes = axes.filter(|(len, _)| **len > 1).rev();
        let mut strides = vec![1; shape.len()];
        for (&len, stride) in shape.iter().zip(&mut strides).rev() {
            let mut joined = 1;
            while joined < len {
                let (&inner_len, &inner_stride) = axes.next()?;
                if joined == 1 {
                    *stride = inner_stride;
                } else if stride.checked_mul(joined as isize) != Some(inner_stride) {
                    return None;
                }
                joined *= inner_len;
            }
        }
        Self::strided(self.dtype(), shape, &strides, self.offset()).ok()
    }
}

impl ArrayView<'_> {
    /// See [`Layout::folded`].
    pub(crate) fn folded(&self, shape: &[usize]) -> Option<Self> {
        Some(Self { bytes: self.bytes, layout: self.layout.folded(shape)? })
    }
}

impl ArrayViewMut<'_> {
    /// See [`Layout::folded`].
    pub(crate) fn folded(&mut self, shape: &[usize]) -> Option<ArrayViewMut<'_>> {
        Some(ArrayViewMut { layout: self.layout.folded(shape)?, bytes: self.bytes })
    }

    /// The parts before and from an index of an axis, if they lie in memory in that order.
    pub(crate) fn split(&mut self, axis: usize, at: usize) -> Option<[ArrayViewMut<'_>; 2]> {
        let (mut before, mut after) = (whole(self.layout.shape()), whole(self.layout.shape()));
        (before[axis].end, after[axis].start) = (at, at);
        let (first, second) = (self.layout.region(&before).ok()?, self.layout.region(&after).ok()?);
        let (dtype, border) = (second.dtype(), second.span().start);
        if first.span().end > border {
            return None;
        }
        let offset = second.offset() - border / dtype.size();
        let second = Layout::strided(dtype, second.shape(), second.strides(), offset).ok()?;
        let (low, high) = self.bytes.split_at_mut(border);
        Some([
            ArrayViewMut { bytes: low, layout: first },
            ArrayViewMut { bytes: high, layout: second },
        ])
    }
}

impl Order {
    /// The axis that varies slowest, of at least one.
    pub(crate) fn slowest_axis(self, axes: usize) -> usize {
        match self {
            Self::C => 0,
            Self::Fortran => axes - 1,
        }
    }
}
