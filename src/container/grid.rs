//! How a field is cut into chunks.

use std::ops::Range;

use crate::Order;
use crate::array::parts::{Area, area_of_cells, cells_met, positions, unravel};
use crate::io::Slabs;

/// Equal boxes, cut off at the field's far sides. They are numbered in the array's memory order, so
/// that a pipe delivers or takes them a slab at a time.
#[derive(Clone, Debug)]
pub(super) struct Grid {
    pub field: Vec<usize>,
    pub chunk: Vec<usize>,
    pub order: Order,
}

impl Grid {
    /// The largest aligned chunks of at most `max_values`, cut across the slowest axes, or else the
    /// smallest.
    pub fn fit(field: &[usize], alignment: &[usize], order: Order, max_values: usize) -> Self {
        let chunk = field.iter().map(|&len| len.max(1)).collect();
        let mut grid = Self { field: field.to_vec(), chunk, order };
        for axis in grid.axes() {
            let layer = grid.chunk.iter().product::<usize>() / grid.chunk[axis];
            if max_values / layer < grid.chunk[axis] {
                let units = (max_values / layer / alignment[axis]).max(1);
                grid.chunk[axis] = grid.chunk[axis].min(units * alignment[axis]);
            }
        }
        grid
    }

    pub fn is_aligned(&self, alignment: &[usize]) -> bool {
        let fits = |axis: usize| {
            let (chunk, len) = (self.chunk[axis], self.field[axis].max(1));
            chunk == len || (1..len).contains(&chunk) && chunk.is_multiple_of(alignment[axis])
        };
        self.chunk.len() == self.field.len() && (0..self.field.len()).all(fits)
    }

    /// The axes, the slowest first.
    pub fn axes(&self) -> Vec<usize> {
        self.slowest_first((0..self.field.len()).collect())
    }

    pub fn slabs(&self) -> Slabs {
        let axis = self.order.slowest_axis(self.field.len());
        Slabs { axis, thickness: self.chunk[axis] }
    }

    pub fn count(&self) -> usize {
        self.counts().iter().product()
    }

    /// The numbers of the chunks that an area meets, in rising order.
    pub fn numbers(&self, area: &[Range<usize>]) -> impl Iterator<Item = usize> + use<> {
        positions(self.slowest_first(cells_met(area, &self.chunk)), self.counts())
    }

    pub fn area(&self, number: usize) -> Area {
        // Reversing twice restores the order of the axes.
        let index = self.slowest_first(unravel(number, &self.counts()));
        let cell: Area = index.into_iter().map(|i| i..i + 1).collect();
        area_of_cells(&cell, &self.chunk, &self.field)
    }

    /// The chunks along each axis, the slowest first.
    fn counts(&self) -> Vec<usize> {
        let counts = self.field.iter().zip(&self.chunk).map(|(len, chunk)| len.div_ceil(*chunk));
        self.slowest_first(counts.collect())
    }

    fn slowest_first<T>(&self, mut per_axis: Vec<T>) -> Vec<T> {
        if self.order == Order::Fortran {
            per_axis.reverse();
        }
        per_axis
    }
}
