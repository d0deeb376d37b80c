//! Where a field's blocks lie in memory, and the moves between there and the lanes of a batch.

use std::marker::PhantomData;
use std::ops::Range;

use super::lanes::{LANES, Lanes, Word};
use crate::Layout;

/// For a block with 1 to 4 values along an axis, which of them stands at each of its places.
const PADDING: [[usize; 4]; 4] = [[0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 2, 0], [0, 1, 2, 3]];

/// A layout with x first, counted in values.
pub(super) struct Grid {
    dims: usize,
    lens: [usize; 4],
    strides: [isize; 4],
    offset: isize,
}

/// The values along x that some neighbouring blocks have at one y, z and w.
struct Line {
    /// Which of a block's lines: y + 4z + 16w.
    number: usize,
    first_lane: usize,
    /// Where its first value lies.
    start: isize,
    len: usize,
    /// Whether the line lies past the field's edge, and repeats another.
    is_padding: bool,
}

impl Grid {
    pub fn new(layout: &Layout) -> Self {
        let dims = layout.shape().len();
        let (mut lens, mut strides) = ([1; 4], [0; 4]);
        for axis in 0..dims {
            lens[axis] = layout.shape()[dims - 1 - axis];
            strides[axis] = layout.strides()[dims - 1 - axis];
        }
        Self { dims, lens, strides, offset: layout.offset() as isize }
    }

    #[inline(always)]
    fn for_each_line(&self, blocks: Range<usize>, mut visit: impl FnMut(Line)) {
        let mut block = blocks.start;
        while block < blocks.end {
            let (mut rest, mut corner, mut left) = (block, self.offset, [1; 4]);
            for axis in 0..self.dims {
                let count = self.lens[axis].div_ceil(4);
                let first = 4 * (rest % count);
                rest /= count;
                corner += first as isize * self.strides[axis];
                left[axis] = self.lens[axis] - first;
            }
            let len = left[0].min(4 * (blocks.end - block));
            for number in 0..1 << (2 * self.dims - 2) {
                let (mut start, mut is_padding) = (corner, false);
                for axis in 1..4 {
                    let place = (number >> (2 * axis - 2)) % 4;
                    start += PADDING[left[axis].min(4) - 1][place] as isize * self.strides[axis];
                    is_padding |= place >= left[axis];
                }
                visit(Line { number, first_lane: block - blocks.start, start, len, is_padding });
            }
            block += len.div_ceil(4);
        }
    }

    /// Loads up to [`LANES`] blocks, padding those at the edges.
    #[inline(always)]
    pub fn gather<W: Word>(&self, bytes: &[u8], blocks: Range<usize>, values: &mut [Lanes<W>]) {
        let lines = values.as_chunks_mut::<4>().0;
        self.for_each_line(blocks, |line| {
            let to = &mut lines[line.number].as_flattened_mut()[4 * line.first_lane..];
            let from =
                |at: isize, len| &bytes[at as usize * size_of::<W>()..][..len * size_of::<W>()];
            if self.strides[0] == 1 {
                bytemuck::cast_slice_mut(&mut to[..line.len])
                    .copy_from_slice(from(line.start, line.len));
            } else {
                for (x, value) in to[..line.len].iter_mut().enumerate() {
                    *value = bytemuck::pod_read_unaligned(from(
                        line.start + x as isize * self.strides[0],
                        1,
                    ));
                }
            }
            if line.len % 4 != 0 {
                let last = &mut to[line.len / 4 * 4..][..4];
                for (x, &source) in PADDING[line.len % 4 - 1].iter().enumerate() {
                    last[x] = last[source];
                }
            }
        });
        for line in lines {
            let blocks = *line;
            for lane in 0..LANES {
                for (x, row) in line.iter_mut().enumerate() {
                    row[lane] = blocks.as_flattened()[4 * lane + x];
                }
            }
        }
    }

    /// Stores up to [`LANES`] blocks in a dense field, using up `values`.
    ///
    /// # Safety
    ///
    /// No other thread may store any of these blocks at the same time.
    #[inline(always)]
    pub unsafe fn scatter<W: Word>(
        &self,
        values: &mut [Lanes<W>],
        blocks: Range<usize>,
        out: &SharedBytes<'_>,
    ) {
        let lines = values.as_chunks_mut::<4>().0;
        for line in lines.iter_mut() {
            let rows = *line;
            for lane in 0..LANES {
                for (x, row) in rows.iter().enumerate() {
                    line.as_flattened_mut()[4 * lane + x] = row[lane];
                }
            }
        }
        self.for_each_line(blocks, |line| {
            if !line.is_padding {
                let from = &lines[line.number].as_flattened()[4 * line.first_lane..][..line.len];
                // SAFETY: blocks of a dense field do not overlap, and these are the caller's alone.
                unsafe {
                    out.write(line.start as usize * size_of::<W>(), bytemuck::cast_slice(from))
                };
            }
        });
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
