//! zfp's blocks in a dense array, and stand-ins for the values that are missing from one.

use crate::number::Number;

/// A block's cells are numbered `x + 4y + 16z + 64w`.
const MAX_CELLS: usize = 256;

/// The blocks of a C-order array.
pub(super) struct Blocks {
    /// From x to w, padded with ones.
    lens: [usize; 4],
    strides: [usize; 4],
    dims: usize,
}

/// The values of one block, which are fewer at the array's far sides.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    corner: usize,
    /// Each value's cell, and its distance from the corner.
    cells: &'a [(usize, usize)],
    dims: usize,
}

impl Blocks {
    pub fn of(shape: &[usize]) -> Self {
        let lens = std::array::from_fn(|axis| shape.iter().rev().nth(axis).copied().unwrap_or(1));
        let strides = std::array::from_fn(|axis| lens[..axis].iter().product());
        Self { lens, strides, dims: shape.len() }
    }

    pub fn for_each(&self, mut visit: impl FnMut(Block<'_>)) {
        let (mut start, mut extent, mut cells) = ([0; 4], [0; 4], Vec::new());
        loop {
            let new_extent = std::array::from_fn(|axis| (self.lens[axis] - start[axis]).min(4));
            if new_extent != extent {
                extent = new_extent;
                let index = |cell| [0, 1, 2, 3].map(|axis| coordinate(cell, axis));
                let inside =
                    |&cell: &usize| (0..4).all(|axis| coordinate(cell, axis) < extent[axis]);
                cells.clear();
                let inner = (0..1 << (2 * self.dims)).filter(inside);
                cells.extend(inner.map(|cell| (cell, self.position(index(cell)))));
            }
            visit(Block { corner: self.position(start), cells: &cells, dims: self.dims });
            let Some(axis) = (0..4).find(|&axis| start[axis] + 4 < self.lens[axis]) else { return };
            start[..axis].fill(0);
            start[axis] += 4;
        }
    }

    fn position(&self, index: [usize; 4]) -> usize {
        (0..4).map(|axis| index[axis] * self.strides[axis]).sum()
    }
}

impl Block<'_> {
    pub fn positions(self) -> impl Iterator<Item = usize> {
        self.cells.iter().map(move |(_, distance)| self.corner + distance)
    }

    /// Replaces the missing values by ones that continue the others smoothly, since zfp spends its
    /// bits on whatever is not smooth. If all are missing they become zero, which costs one bit.
    pub fn interpolate<T: Number>(self, values: &mut [T], missing: impl Fn(usize) -> bool) {
        if self.positions().all(&missing) {
            return self.positions().for_each(|at| values[at] = T::zeroed());
        }
        let mut known = [None; MAX_CELLS];
        let known = &mut known[..1 << (2 * self.dims)];
        let cells = || self.cells.iter().map(|(cell, _)| *cell).zip(self.positions());
        for (cell, at) in cells().filter(|&(_, at)| !missing(at)) {
            known[cell] = Some(values[at].to_f64());
        }
        let low = known.iter().flatten().copied().fold(f64::INFINITY, f64::min);
        let high = known.iter().flatten().copied().fold(f64::NEG_INFINITY, f64::max);
        let limits = [low - (high - low), high + (high - low)];
        // The lines that know most go first. The last round reaches every cell.
        for needed in [3, 2, 1] {
            for axis in 0..self.dims {
                for first in (0..known.len()).filter(|&cell| coordinate(cell, axis) == 0) {
                    let line = [0, 1, 2, 3].map(|i| first + (i << (2 * axis)));
                    let points = line.map(|cell| known[cell]);
                    if (needed..4).contains(&points.iter().flatten().count()) {
                        for (x, cell) in line.into_iter().enumerate() {
                            // Unlike `clamp`, these two also get rid of the NaN from an overflow.
                            known[cell].get_or_insert_with(|| {
                                lagrange(points, x).max(limits[0]).min(limits[1])
                            });
                        }
                    }
                }
            }
        }
        for (cell, at) in cells().filter(|&(_, at)| missing(at)) {
            values[at] = T::nearest(known[cell].unwrap_or_default());
        }
    }
}

fn coordinate(cell: usize, axis: usize) -> usize {
    cell >> (2 * axis) & 3
}

/// The polynomial through the known points of a line, at `x`.
fn lagrange(points: [Option<f64>; 4], x: usize) -> f64 {
    let known = || points.into_iter().enumerate().filter_map(|(i, y)| Some((i as f64, y?)));
    let weight = |i: f64| -> f64 {
        known().filter(|&(j, _)| j != i).map(|(j, _)| (x as f64 - j) / (i - j)).product()
    };
    known().map(|(i, y)| y * weight(i)).sum()
}
