//! Splits a pass over an array into dispatches that fit the device's limits.

use std::ops::Range;

use gpress_backend::{Buffer, Slice};

use super::job::Job;
use super::kernels::Access;
use super::passes::{Coder, QUAD_BYTES};
use crate::{DeviceArray, Error, Result};

/// Keeps addresses of values and of bits inside 32 bits.
const MAX_VALUE_BYTES: u64 = 1 << 32;
const MAX_FIXED_STREAM_BYTES: u64 = 1 << 29;

/// One dispatch: its runs, and the parts of the buffers that they touch.
pub(super) struct Piece<'a> {
    pub job: Job,
    pub values: Slice<'a>,
    pub stream: Slice<'a>,
}

/// A pass over one array and one stream.
pub(super) struct Splitter<'a> {
    coder: Coder<'a>,
    values: &'a DeviceArray,
    access: Access,
}

/// The widest access that an array's layout allows.
pub(super) fn access_for(values: &DeviceArray) -> Access {
    let layout = values.layout();
    let mut axes = layout.shape().iter().zip(layout.strides()).rev();
    let Some((&width, &1)) = axes.next() else { return Access::Strided };
    let row_bytes = 4 * layout.dtype().size();
    let aligned = layout.offset().is_multiple_of(4)
        && axes.all(|(&len, stride)| len == 1 || stride % 4 == 0)
        && layout.span().end.next_multiple_of(row_bytes) as u64 <= values.buffer().bytes();
    match (aligned, width % 4) {
        (false, _) => Access::Strided,
        (true, 0) => Access::Rows,
        (true, _) => Access::RaggedRows,
    }
}

impl<'a> Splitter<'a> {
    pub fn new(coder: Coder<'a>, values: &'a DeviceArray) -> Self {
        Self { coder, values, access: access_for(values) }
    }

    /// The dispatches for a kernel with `lanes` runs a workgroup.
    pub fn pieces(&self, lanes: u32) -> Result<Vec<Piece<'a>>> {
        let (mut pieces, mut waiting) = (Vec::new(), Vec::new());
        waiting.push(0..self.coder.job.run_count);
        while let Some(runs) = waiting.pop() {
            match (self.piece(runs.clone(), lanes), self.middle(&runs)) {
                (Ok(piece), _) => pieces.push(piece),
                (Err(_), Some(middle)) => waiting.extend([middle..runs.end, runs.start..middle]),
                (Err(error), None) => return Err(error),
            }
        }
        Ok(pieces)
    }

    /// The runs along each axis, and the runs that one step along it passes, from x to w.
    fn axes(&self) -> impl DoubleEndedIterator<Item = (u32, u32)> + ExactSizeIterator {
        let [_, y, z, w] = self.coder.job.blocks;
        let x = self.coder.job.runs_per_row;
        [(x, 1), (y, x), (z, x * y), (w, x * y * z)].into_iter().take(self.coder.plan.dims())
    }

    /// Halves along the slowest axis that the runs differ in, so that each half spans less memory.
    fn middle(&self, runs: &Range<u32>) -> Option<u32> {
        self.axes().rev().find_map(|(_, step)| {
            let (first, last) = (runs.start / step, (runs.end - 1) / step);
            (first < last).then(|| (first + (last - first).div_ceil(2)) * step)
        })
    }

    fn piece(&self, runs: Range<u32>, lanes: u32) -> Result<Piece<'a>> {
        let workgroups = (runs.end - runs.start).div_ceil(lanes);
        if workgroups > self.coder.gpu.capabilities().max_workgroups {
            let allowed = self.coder.gpu.capabilities().max_workgroups.into();
            return Err(Error::limit("workgroups", workgroups.into(), allowed));
        }
        let mut job = Job { first_run: runs.start, end_run: runs.end, ..self.coder.job };
        let values = self.bind_values(&mut job)?;
        let stream = self.bind_stream(&mut job)?;
        Ok(Piece { job, values, stream })
    }

    /// Binds the smallest box around the job's runs.
    fn bind_values(&self, job: &mut Job) -> Result<Slice<'a>> {
        let layout = self.values.layout();
        let ranges: Vec<_> = self
            .axes()
            .enumerate()
            .rev()
            .zip(layout.shape())
            .map(|((axis, (count, step)), &len)| {
                let (first, last) = (job.first_run / step, (job.end_run - 1) / step);
                let width = 4 * if axis == 0 { job.run_blocks as usize } else { 1 };
                if first / count != last / count {
                    return 0..len;
                }
                (first % count) as usize * width..len.min((last % count + 1) as usize * width)
            })
            .collect();
        let span = layout.region(&ranges)?.span();
        let unit = if self.access == Access::Strided { 1 } else { 4 };
        let unit_bytes = (unit * layout.dtype().size()) as u64;
        let bytes = span.start as u64..(span.end as u64).next_multiple_of(unit_bytes);
        let what = "bytes that one zfp block of a device array spans";
        let slice = self.bind(self.values.buffer(), bytes, MAX_VALUE_BYTES, what)?;
        job.origin =
            ((layout.offset() / unit) as u64).wrapping_sub(slice.offset / unit_bytes) as u32;
        for (axis, &stride) in layout.strides().iter().rev().enumerate() {
            job.strides[axis] = (stride / unit as isize) as u32;
            job.block_strides[axis] = stride.wrapping_mul(4 / unit as isize) as u32;
        }
        Ok(slice)
    }

    fn bind_stream(&self, job: &mut Job) -> Result<Slice<'a>> {
        let slice = match self.coder.plan.fixed_block_bits() {
            Some(block_bits) => {
                let bit_of = |run: u32| {
                    let along = run % job.runs_per_row * job.run_blocks;
                    let block = run / job.runs_per_row * job.blocks[0] + along;
                    u64::from(job.header_bits) + u64::from(block) * u64::from(block_bits)
                };
                let start = if job.first_run == 0 { 0 } else { bit_of(job.first_run) / 8 };
                let end = (bit_of(job.end_run).div_ceil(8).next_multiple_of(QUAD_BYTES))
                    .min(self.coder.stream_bytes);
                self.bind(self.coder.stream, start..end, MAX_FIXED_STREAM_BYTES, "bytes of stream")?
            }
            None => {
                let what = "bytes of a variable-rate stream in device memory";
                self.bind(self.coder.stream, 0..self.coder.stream_bytes, u64::from(u32::MAX), what)?
            }
        };
        job.first_bit = job.header_bits.wrapping_sub((8 * slice.offset) as u32);
        job.stream_offset_low = slice.offset as u32;
        job.stream_offset_high = (slice.offset >> 32) as u32;
        job.last_word = (slice.bytes / 4 - 1) as u32;
        Ok(slice)
    }

    fn bind(
        &self,
        buffer: &'a Buffer,
        bytes: Range<u64>,
        most: u64,
        what: &str,
    ) -> Result<Slice<'a>> {
        // 32 keeps rows of four 64-bit values whole.
        let alignment = self.coder.gpu.capabilities().binding_alignment.max(32);
        let start = bytes.start / alignment * alignment;
        let length = bytes.end.next_multiple_of(4) - start;
        let allowed = most.min(self.coder.gpu.capabilities().max_binding_bytes);
        if length > allowed {
            return Err(Error::limit(what, length, allowed));
        }
        buffer.slice(start, length)
    }
}
