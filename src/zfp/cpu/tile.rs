//! The way between a field in memory and the rows of a batch.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

use super::vector::Vector;
use crate::Layout;

/// The vectors in a tile: one batch, or as many as fill a small part of the first-level cache.
pub(super) const fn tile_rows(dims: usize) -> usize {
    if dims < 4 { 128 } else { 256 }
}

/// For a block with 1 to 4 values along an axis, which of them stands at each of its places.
const PADDING: [[usize; 4]; 4] = [[0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 2, 0], [0, 1, 2, 3]];

/// A copy of a few batches' blocks, side by side along x even where they span rows of the field.
pub(super) struct Tile<T> {
    grid: Grid,
    /// One line for each y, z and w of a block.
    lines: Vec<CacheLine>,
    /// Whether `lines` are known to be zero, as they stay through the empty parts of a field.
    is_clear: bool,
    values: PhantomData<T>,
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// A walk through the blocks in a box of a field, with x first, counted in values.
struct Grid {
    dims: usize,
    lens: [usize; 4],
    strides: [isize; 4],
    offset: isize,
    tile_blocks: usize,
    /// The corner of the next block.
    next: [usize; 4],
    /// The values along y, z and w that the blocks of the latest row have.
    extent: [usize; 3],
    /// How far each of their lines is from the first, and whether it is padding.
    lines: Vec<(isize, bool)>,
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
        let grid = Grid {
            dims: ranges.len(),
            lens,
            strides,
            offset,
            tile_blocks,
            next: [0; 4],
            extent: [0; 3],
            lines: vec![(0, false); size / 4],
        };
        Self { grid, lines: bytemuck::zeroed_vec(vectors), is_clear: true, values: PhantomData }
    }

    pub fn clear(&mut self) {
        if !std::mem::replace(&mut self.is_clear, true) {
            bytemuck::fill_zeroes(&mut self.lines);
        }
    }

    pub fn blocks(&self) -> usize {
        self.grid.tile_blocks
    }

    /// Copies the box's next tile from the field, padding the blocks at the edges.
    pub fn gather(&mut self, field: &[u8]) {
        self.is_clear = false;
        let (lines, stride) =
            (bytemuck::cast_slice_mut::<_, T>(&mut self.lines), self.grid.strides[0]);
        let from =
            move |at: isize, len| &field[at as usize * size_of::<T>()..][..len * size_of::<T>()];
        self.grid.advance(
            #[inline(always)]
            move |Segment { in_tile, in_field, len, .. }| {
                let to = &mut lines[in_tile..][..len.next_multiple_of(4)];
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
            },
        );
    }

    /// The reverse of [`Self::gather`], for a dense field.
    ///
    /// # Safety
    ///
    /// No other thread may write to the box at the same time.
    pub unsafe fn scatter(&mut self, field: &SharedBytes<'_>) {
        let lines = bytemuck::cast_slice::<_, T>(&self.lines);
        self.grid.advance(
            #[inline(always)]
            move |Segment { in_tile, in_field, len, is_padding }| {
                if !is_padding {
                    let bytes = bytemuck::cast_slice(&lines[in_tile..][..len]);
                    // SAFETY: the segment lies in the box.
                    unsafe { field.write(in_field as usize * size_of::<T>(), bytes) };
                }
            },
        );
    }

    /// The values of four rows that differ only in x, in the field's order.
    #[inline(always)]
    pub fn quad<S: Simd, V: Vector<S, Element = T>>(&self, simd: S, quad: usize) -> [V; 4] {
        let line = &self.lines[self.grid.first_vector(quad)..][..4];
        let mut vectors = [V::fill(simd, 0); 4];
        for (vector, values) in vectors.iter_mut().zip(line) {
            *vector = V::from_slice(simd, bytemuck::cast_slice(std::slice::from_ref(values)));
        }
        vectors
    }

    /// Deals batches out to their `rows`, from the `first` row on, a block to each lane.
    #[inline(always)]
    pub fn load<S: Simd, V: Vector<S, Element = T>>(&self, simd: S, first: usize, rows: &mut [V]) {
        for (quad, rows) in (first / 4..).zip(rows.as_chunks_mut().0) {
            let [a, b, c, d] = self.quad::<S, V>(simd, quad);
            let ((a, b), (c, d)) = (a.deinterleave(b), c.deinterleave(d));
            let ((x0, x2), (x1, x3)) = (a.deinterleave(c), b.deinterleave(d));
            *rows = [x0, x1, x2, x3];
        }
    }

    /// The reverse of [`Self::load`].
    #[inline(always)]
    pub fn store<S: Simd, V: Vector<S, Element = T>>(&mut self, first: usize, rows: &[V]) {
        self.is_clear &= rows.is_empty();
        for (quad, &[x0, x1, x2, x3]) in (first / 4..).zip(rows.as_chunks().0) {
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

    /// Passes a tile's blocks, or those that are left.
    #[inline(always)]
    fn advance(&mut self, mut visit: impl FnMut(Segment)) {
        let mut done = 0;
        while done < self.tile_blocks && self.next[3] < self.lens[3] {
            let extent = [1, 2, 3].map(|axis| (self.lens[axis] - self.next[axis]).min(4));
            if extent != self.extent {
                self.place_lines(extent);
            }
            let steps =
                self.next.iter().zip(self.strides).map(|(&at, stride)| at as isize * stride);
            let corner = self.offset + steps.sum::<isize>();
            let len = (self.lens[0] - self.next[0]).min(4 * (self.tile_blocks - done));
            // Copies of a constant length need no call, which counts in a thin field.
            match len {
                1 => self.visit_lines(done, corner, 1, &mut visit),
                2 => self.visit_lines(done, corner, 2, &mut visit),
                3 => self.visit_lines(done, corner, 3, &mut visit),
                4 => self.visit_lines(done, corner, 4, &mut visit),
                _ => self.visit_lines(done, corner, len, &mut visit),
            }
            done += len.div_ceil(4);
            self.next[0] += len;
            for axis in 0..3 {
                if self.next[axis] >= self.lens[axis] {
                    self.next[axis] = 0;
                    self.next[axis + 1] += 4;
                }
            }
        }
    }

    #[inline(always)]
    fn visit_lines(
        &self,
        block: usize,
        corner: isize,
        len: usize,
        visit: &mut impl FnMut(Segment),
    ) {
        let line_len = 4 * self.tile_blocks;
        for (line, &(distance, is_padding)) in self.lines.iter().enumerate() {
            let in_tile = line * line_len + 4 * block;
            visit(Segment { in_tile, in_field: corner + distance, len, is_padding });
        }
    }

    /// Works out the lines for blocks with this extent.
    fn place_lines(&mut self, extent: [usize; 3]) {
        self.extent = extent;
        for (number, (distance, is_padding)) in self.lines.iter_mut().enumerate() {
            (*distance, *is_padding) = (0, false);
            for (axis, len) in extent.into_iter().enumerate() {
                let place = (number >> (2 * axis)) % 4;
                *distance += PADDING[len - 1][place] as isize * self.strides[axis + 1];
                *is_padding |= place >= len;
            }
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
