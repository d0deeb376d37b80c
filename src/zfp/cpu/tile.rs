//! The way between a field in memory and the rows of a batch.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

use super::vector::Vector;
use crate::Layout;

/// The vectors in a tile: one batch, or as many as fill a small part of the first-level cache.
pub(super) fn tile_rows(dims: usize) -> usize {
    (1 << (2 * dims)).max(128)
}

/// For a block with 1 to 4 values along an axis, which of them stands at each of its places.
const PADDING: [[usize; 4]; 4] = [[0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 2, 0], [0, 1, 2, 3]];

/// A copy of a few batches' blocks, side by side along x even where they span rows of the field.
pub(super) struct Tile<T> {
    grid: Grid,
    /// One line for each y, z and w of a block.
    lines: Vec<CacheLine>,
    values: PhantomData<T>,
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// A box of a field, with x first, counted in values.
struct Grid {
    dims: usize,
    lens: [usize; 4],
    strides: [isize; 4],
    offset: isize,
    tile_blocks: usize,
}

/// The part of a tile's line that lies in one row of blocks.
struct Segment {
    in_tile: usize,
    in_field: isize,
    len: usize,
    /// Whether it lies past the field's edge, and repeats another.
    is_padding: bool,
}

impl<T: Pod + SimdIntElement> Tile<T> {
    /// For the blocks in a box of the field.
    pub fn new(field: &Layout, ranges: &[Range<usize>]) -> Self {
        let (mut lens, mut strides, mut offset) = ([1; 4], [0; 4], field.offset() as isize);
        for (axis, (range, &stride)) in ranges.iter().zip(field.strides()).rev().enumerate() {
            (lens[axis], strides[axis]) = (range.len(), stride);
            offset += range.start as isize * stride;
        }
        let size = 1 << (2 * ranges.len());
        let vectors = tile_rows(ranges.len());
        let tile_blocks = vectors * size_of::<CacheLine>() / (size * size_of::<T>());
        let grid = Grid { dims: ranges.len(), lens, strides, offset, tile_blocks };
        Self { grid, lines: bytemuck::zeroed_vec(vectors), values: PhantomData }
    }

    pub fn clear(&mut self) {
        bytemuck::fill_zeroes(&mut self.lines);
    }

    pub fn blocks(&self) -> usize {
        self.grid.tile_blocks
    }

    /// Copies one of the box's tiles from the field, padding the blocks at the edges.
    pub fn gather(&mut self, field: &[u8], tile: usize) {
        let (lines, stride) =
            (bytemuck::cast_slice_mut::<_, T>(&mut self.lines), self.grid.strides[0]);
        let from = |at: isize, len| &field[at as usize * size_of::<T>()..][..len * size_of::<T>()];
        self.grid.for_each_segment(tile, |Segment { in_tile, in_field, len, .. }| {
            let to = &mut lines[in_tile..];
            if stride == 1 {
                bytemuck::cast_slice_mut(&mut to[..len]).copy_from_slice(from(in_field, len));
            } else {
                for (x, value) in (0..).zip(&mut to[..len]) {
                    *value = bytemuck::pod_read_unaligned(from(in_field + x * stride, 1));
                }
            }
            if len % 4 != 0 {
                let last = &mut to[len / 4 * 4..][..4];
                for (x, &source) in PADDING[len % 4 - 1].iter().enumerate() {
                    last[x] = last[source];
                }
            }
        });
    }

    /// The reverse of [`Self::gather`], for a dense field.
    ///
    /// # Safety
    ///
    /// No other thread may write to the box at the same time.
    pub unsafe fn scatter(&self, field: &SharedBytes<'_>, tile: usize) {
        let lines = bytemuck::cast_slice::<_, T>(&self.lines);
        self.grid.for_each_segment(tile, |Segment { in_tile, in_field, len, is_padding }| {
            if !is_padding {
                let bytes = bytemuck::cast_slice(&lines[in_tile..][..len]);
                // SAFETY: the segment lies in the box.
                unsafe { field.write(in_field as usize * size_of::<T>(), bytes) };
            }
        });
    }

    /// Deals batches out to their `rows`, a block to each lane.
    #[inline(always)]
    pub fn load<S: Simd, V: Vector<S, Element = T>>(&self, simd: S, rows: &mut [V]) {
        for (quad, rows) in rows.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let line = &self.lines[self.grid.first_vector(quad)..][..4];
            for (row, values) in rows.iter_mut().zip(line) {
                *row = V::from_slice(simd, bytemuck::cast_slice(std::slice::from_ref(values)));
            }
            let ((a, b), (c, d)) = (rows[0].deinterleave(rows[1]), rows[2].deinterleave(rows[3]));
            ((rows[0], rows[2]), (rows[1], rows[3])) = (a.deinterleave(c), b.deinterleave(d));
        }
    }

    /// The reverse of [`Self::load`].
    #[inline(always)]
    pub fn store<S: Simd, V: Vector<S, Element = T>>(&mut self, rows: &[V]) {
        for (quad, &[x0, x1, x2, x3]) in rows.as_chunks().0.iter().enumerate() {
            let ((a, c), (b, d)) = (x0.interleave(x2), x1.interleave(x3));
            let ((a, b), (c, d)) = (a.interleave(b), c.interleave(d));
            let line = &mut self.lines[self.grid.first_vector(quad)..][..4];
            for (vector, values) in [a, b, c, d].iter().zip(line) {
                vector.store_slice(bytemuck::cast_slice_mut(std::slice::from_mut(values)));
            }
        }
    }
}

impl Grid {
    /// Where in a tile's lines the values of four rows lie, which differ only in x.
    #[inline(always)]
    fn first_vector(&self, quad: usize) -> usize {
        let line_bits = 2 * self.dims - 2;
        let (batch, line) = (quad >> line_bits, quad & ((1 << line_bits) - 1));
        line * (tile_rows(self.dims) >> line_bits) + 4 * batch
    }

    #[inline(always)]
    fn for_each_segment(&self, tile: usize, mut visit: impl FnMut(Segment)) {
        let mut done = 0;
        while done < self.tile_blocks {
            let (mut rest, mut corner, mut left) =
                (tile * self.tile_blocks + done, self.offset, [1; 4]);
            for (axis, left) in left.iter_mut().enumerate().take(self.dims) {
                let blocks = self.lens[axis].div_ceil(4);
                let first = 4 * (rest % blocks);
                rest /= blocks;
                corner += first as isize * self.strides[axis];
                *left = self.lens[axis] - first;
            }
            if rest > 0 {
                return;
            }
            let len = left[0].min(4 * (self.tile_blocks - done));
            let step = |axis: usize, place: usize| {
                PADDING[left[axis].min(4) - 1][place] as isize * self.strides[axis]
            };
            for line in 0..1 << (2 * self.dims - 2) {
                let (y, z, w) = (line % 4, line / 4 % 4, line / 16 % 4);
                visit(Segment {
                    in_tile: 4 * (line * self.tile_blocks + done),
                    in_field: corner + step(1, y) + step(2, z) + step(3, w),
                    len,
                    is_padding: y >= left[1] || z >= left[2] || w >= left[3],
                });
            }
            done += len.div_ceil(4);
        }
    }
}

/// Bytes that several threads fill. Their blocks interleave, so slices cannot divide them.
pub(super) struct SharedBytes<'a> {
    start: *mut u8,
    len: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: the only access is `write`, whose callers keep threads apart.
unsafe impl Sync for SharedBytes<'_> {}

impl<'a> SharedBytes<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), len: bytes.len(), borrow: PhantomData }
    }

    /// # Safety
    ///
    /// No other thread may write the same bytes at the same time.
    #[inline(always)]
    unsafe fn write(&self, at: usize, bytes: &[u8]) {
        assert!(at <= self.len && bytes.len() <= self.len - at);
        // SAFETY: the range lies inside the borrowed bytes, and is this thread's alone.
        unsafe { self.start.add(at).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
}
