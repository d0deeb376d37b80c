//! What turns a chunk's decoded values into the promised ones. Positions count values in C order.

use std::ops::Range;

use crate::io::{FieldReader, FieldWriter};
use crate::number::{Number, with_number};
use crate::{DType, Result};

/// Large integers are coded without this many low bits: two for zfp's transform, and one so that
/// unsigned values have as much room to overshoot as signed ones.
pub(super) const SCALE_SHIFT: u32 = 3;

/// Three lists, each in rising order of position, and applied in this order.
#[derive(Debug, Default)]
pub(super) struct Repairs {
    /// Integers that were shifted down by [`SCALE_SHIFT`].
    pub scaled: Vec<Range<usize>>,
    /// Runs of one value that was set aside, with its bits.
    pub kept: Vec<(Range<usize>, u64)>,
    /// Values that zfp missed, with what to add to their bits. That is never zero.
    pub patches: Vec<(usize, i64)>,
}

impl Repairs {
    pub fn is_empty(&self) -> bool {
        self.scaled.is_empty() && self.kept.is_empty() && self.patches.is_empty()
    }

    pub fn apply(&self, dtype: DType, values: &mut [u8]) {
        with_number!(dtype, T => self.apply_to::<T>(values));
    }

    fn apply_to<T: Number>(&self, values: &mut [u8]) {
        let mut update = |run: Range<usize>, new: &dyn Fn(T) -> T| {
            let bytes = &mut values[run.start * size_of::<T>()..run.end * size_of::<T>()];
            for place in bytes.chunks_exact_mut(size_of::<T>()) {
                let value = new(bytemuck::pod_read_unaligned(place));
                place.copy_from_slice(bytemuck::bytes_of(&value));
            }
        };
        for run in &self.scaled {
            update(run.clone(), &|value| T::saturating(value.to_int() << SCALE_SHIFT));
        }
        for (run, bits) in &self.kept {
            update(run.clone(), &|_| T::with_bits(*bits));
        }
        for &(position, change) in &self.patches {
            let patch = |value: T| T::with_bits(value.bits().wrapping_add_signed(change));
            update(position..position + 1, &patch);
        }
    }

    pub fn write(&self, dtype: DType, fields: &mut FieldWriter) {
        let mut runs = RunCoder::default();
        fields.put_count(self.scaled.len());
        self.scaled.iter().for_each(|run| runs.write(run, fields));

        let (mut runs, mut last_bits) = (RunCoder::default(), 0);
        fields.put_count(self.kept.len());
        for (run, bits) in &self.kept {
            runs.write(run, fields);
            fields.put((*bits != last_bits).into(), 1);
            if *bits != last_bits {
                fields.put(*bits, 8 * dtype.size() as u32);
            }
            last_bits = *bits;
        }

        let mut end = 0;
        fields.put_count(self.patches.len());
        for &(position, change) in &self.patches {
            let zigzag = (change << 1 ^ change >> 63) as u64;
            fields.put_count(position - end);
            fields.put_count(zigzag.ilog2() as usize);
            fields.put(zigzag, zigzag.ilog2());
            end = position + 1;
        }
    }

    /// Reads the repairs of a chunk of `len` values, and refuses any that lie outside it.
    pub fn read(dtype: DType, len: usize, fields: &mut FieldReader<'_>) -> Result<Self> {
        let (mut repairs, mut runs) = (Self::default(), RunCoder::default());
        for _ in 0..fields.get_count(if dtype.is_float() { 1 } else { len + 1 })? {
            repairs.scaled.push(runs.read(len, fields)?);
        }

        let (mut runs, mut bits) = (RunCoder::default(), 0);
        for _ in 0..fields.get_count(len + 1)? {
            let run = runs.read(len, fields)?;
            if fields.get(1)? == 1 {
                bits = fields.get(8 * dtype.size() as u32)?;
            }
            repairs.kept.push((run, bits));
        }

        let mut end = 0;
        for _ in 0..fields.get_count(len + 1)? {
            let position = end + fields.get_count(len - end)?;
            let width = fields.get_count(64)? as u32;
            let zigzag = 1 << width | fields.get(width)?;
            repairs.patches.push((position, (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)));
            end = position + 1;
        }
        Ok(repairs)
    }
}

/// Codes a run as its distance from the one before, and its length less one.
#[derive(Default)]
struct RunCoder {
    end: usize,
}

impl RunCoder {
    fn write(&mut self, run: &Range<usize>, fields: &mut FieldWriter) {
        fields.put_count(run.start - self.end);
        fields.put_count(run.len() - 1);
        self.end = run.end;
    }

    fn read(&mut self, len: usize, fields: &mut FieldReader<'_>) -> Result<Range<usize>> {
        let start = self.end + fields.get_count(len - self.end)?;
        self.end = start + fields.get_count(len - start)? + 1;
        Ok(start..self.end)
    }
}
