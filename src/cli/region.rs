//! Regions in NumPy's slice notation.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

/// One slice for each of the first axes. The others are taken whole.
#[derive(Clone, Debug)]
pub struct Region(Vec<Slice>);

/// Negative positions count from the end of the axis.
#[derive(Clone, Copy, Debug)]
enum Slice {
    Index(isize),
    Range(Option<isize>, Option<isize>),
}

impl Region {
    /// One range for each axis. Unlike NumPy, it refuses bounds past an end.
    pub fn ranges(&self, shape: &[usize]) -> Result<Vec<Range<usize>>> {
        let axes = self.0.len();
        ensure!(axes <= shape.len(), "the region has {axes} axes, but the shape is {shape:?}");
        let ranges = shape.iter().enumerate().map(|(axis, &len)| {
            self.0.get(axis).map_or(Some(0..len), |slice| slice.within(len)).with_context(|| {
                format!("axis {axis} of the region runs backwards or lies outside shape {shape:?}")
            })
        });
        ranges.collect()
    }

    /// The shape that NumPy would give the region, which has `shape` with all axes kept.
    pub fn without_indexed_axes(&self, shape: &[usize]) -> Vec<usize> {
        let kept = |&axis: &usize| !matches!(self.0.get(axis), Some(Slice::Index(_)));
        (0..shape.len()).filter(kept).map(|axis| shape[axis]).collect()
    }
}

impl Slice {
    fn within(self, len: usize) -> Option<Range<usize>> {
        let position =
            |at: isize| if at < 0 { len.checked_add_signed(at) } else { Some(at as usize) };
        let range = match self {
            Self::Index(at) => position(at).map(|at| at..at + 1)?,
            Self::Range(start, end) => {
                start.map_or(Some(0), position)?..end.map_or(Some(len), position)?
            }
        };
        (range.start <= range.end && range.end <= len).then_some(range)
    }
}

impl FromStr for Region {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let bound = |text: &str| (!text.is_empty()).then(|| text.parse()).transpose();
        let text = text.replace([' ', '[', ']'], "");
        let slices = text.split(',').map(|slice| match slice.split_once(':') {
            Some((start, end)) => Ok(Slice::Range(bound(start)?, bound(end)?)),
            None => slice.parse().map(Slice::Index),
        });
        let slices: Result<_, _> = slices.collect();
        slices.map(Self).context("expected START:END or an index for each axis, and no step")
    }
}
