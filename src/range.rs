//! The range of an array's finite values, which a relative tolerance is a share of.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::device::Engine;
use crate::gpu::Call;
use crate::gpu::composer::Constant::Number;
use crate::gpu::composer::{Recipe, shader, uniform};
use crate::{ArrayView, Buffer, DType, DeviceArray, Error, Fill, Gpu, Result, Scalar};

const LANES: u32 = 256;
/// The loads that an invocation has in flight.
const BATCH: u32 = 8;
const MAX_WORKGROUPS: u32 = 1024;
/// What is uploaded at a time.
const PIECE_BYTES: usize = 64 << 20;
const THREAD_BYTES: usize = 1 << 18;
const SIGN: u64 = 1 << 63;

uniform! {
    /// See [`Keys`] for the masks.
    job: RangeJob
    vectors {}
    words { first, count, workgroups, sign, exponent_mask, has_fill, fill_low, fill_high, }
}

/// The least and the greatest key. They cross while no value has been seen.
type Extremes = [u64; 2];
const NONE: Extremes = [u64::MAX, 0];

fn widen(a: Extremes, b: Extremes) -> Extremes {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// Maps values, held at the top of 64 bits, to keys that order as unsigned numbers.
#[derive(Clone, Copy)]
struct Keys {
    dtype: DType,
    sign: u64,
    /// 0 for integers.
    exponent_mask: u64,
    fill: Option<u64>,
}

impl Keys {
    fn new(dtype: DType, fill: Option<Scalar>) -> Self {
        let unsigned = matches!(dtype, DType::U8 | DType::U16 | DType::U32 | DType::U64);
        Self {
            dtype,
            sign: if unsigned { 0 } else { SIGN },
            exponent_mask: !(u64::MAX >> dtype.exponent_bits()) >> 1,
            fill: fill.map(|fill| fill.bits << (64 - 8 * dtype.size())),
        }
    }

    fn scan<const SIZE: usize>(self, bytes: &[u8]) -> Extremes {
        let is_float = self.exponent_mask != 0;
        bytes.as_chunks::<SIZE>().0.iter().fold(NONE, |extremes, value| {
            let mut word = [0; 8];
            word[8 - SIZE..].copy_from_slice(value);
            let value = u64::from_le_bytes(word);
            let key = if is_float && value >= SIGN { !value } else { value ^ self.sign };
            let is_finite = !is_float || value & self.exponent_mask != self.exponent_mask;
            widen(extremes, if is_finite && Some(value) != self.fill { [key; 2] } else { NONE })
        })
    }

    fn on_cpu(self, bytes: &[u8]) -> Extremes {
        let parts = bytes.par_chunks(THREAD_BYTES).map(|part| match self.dtype.size() {
            1 => self.scan::<1>(part),
            2 => self.scan::<2>(part),
            4 => self.scan::<4>(part),
            _ => self.scan::<8>(part),
        });
        parts.reduce(|| NONE, widen)
    }

    fn on_gpu(self, gpu: &Gpu, buffer: &Buffer, bytes: std::ops::Range<u64>) -> Result<Extremes> {
        let (size, capabilities) = (self.dtype.size() as u64, gpu.capabilities());
        let kernel = gpu.kernel(Recipe {
            name: format!("range_{}", 8 * size),
            constants: vec![
                ("LANES", Number(LANES)),
                ("BATCH", Number(BATCH)),
                ("BITS", Number(8 * size as u32)),
            ],
            files: [
                &gpu.common_files()[..],
                &[RangeJob::FILE, shader!("shared/word64"), shader!("range")],
            ]
            .concat(),
        })?;
        let found = gpu.borrow(u64::from(MAX_WORKGROUPS) * size_of::<Extremes>() as u64)?;
        let step = 1 << (capabilities.max_binding_bytes / 2).min(1 << 30).ilog2();
        let max_workgroups = MAX_WORKGROUPS.min(capabilities.max_workgroups);
        let mut extremes = NONE;
        for start in bytes.clone().step_by(step) {
            let end = bytes.end.min(start + step as u64);
            let bound = start - start % capabilities.binding_alignment;
            let (count, fill) = (((end - start) / size) as u32, self.fill.unwrap_or(0));
            let job = RangeJob {
                first: ((start - bound) / size) as u32,
                count,
                workgroups: count.div_ceil(LANES * BATCH).min(max_workgroups),
                sign: (self.sign >> 32) as u32,
                exponent_mask: (self.exponent_mask >> 32) as u32,
                has_fill: self.fill.is_some().into(),
                fill_low: fill as u32,
                fill_high: (fill >> 32) as u32,
            };
            let bindings = [buffer.slice(bound, (end - bound).next_multiple_of(4))?, found.whole()];
            let mut call = Call::default();
            call.dispatch(&kernel, job.words(), &bindings, job.workgroups);
            call.submit(gpu)?.wait()?;
            let mut parts = vec![NONE; job.workgroups as usize];
            gpu.backend().read(&found, 0, bytemuck::cast_slice_mut(&mut parts))?;
            extremes = parts.into_iter().fold(extremes, widen);
        }
        Ok(extremes)
    }

    fn values(self, extremes: Extremes) -> Option<[Scalar; 2]> {
        let reversed = |key| self.exponent_mask != 0 && key < SIGN;
        let value = |key: u64| if reversed(key) { !key } else { key ^ self.sign };
        let scalar =
            |key| Scalar { dtype: self.dtype, bits: value(key) >> (64 - 8 * self.dtype.size()) };
        (extremes[0] <= extremes[1]).then(|| extremes.map(scalar))
    }
}

impl Engine<'_> {
    /// The least and the greatest finite value other than `fill`, if there is one.
    pub(crate) fn finite_range(
        self,
        values: &ArrayView<'_>,
        fill: Option<Scalar>,
    ) -> Result<Option<[Scalar; 2]>> {
        let keys = Keys::new(values.layout().dtype(), fill);
        let dense = match values.layout().order() {
            Some(_) => Cow::Borrowed(&values.bytes()[values.layout().span()]),
            None => values.dense_bytes()?,
        };
        let Self::Gpu(gpu) = self else { return Ok(keys.values(keys.on_cpu(&dense))) };
        let mut extremes = NONE;
        for piece in dense.chunks(PIECE_BYTES) {
            let buffer = gpu.borrow(piece.len() as u64)?;
            gpu.write(&buffer, piece)?;
            extremes = widen(extremes, keys.on_gpu(gpu, &buffer, 0..piece.len() as u64)?);
        }
        Ok(keys.values(extremes))
    }
}

impl Gpu {
    /// Waits for the least and the greatest finite value of a dense array, other than the fill
    /// value. `None` if there is no such value.
    pub fn finite_range(&self, values: &DeviceArray, fill: Fill) -> Result<Option<[Scalar; 2]>> {
        let layout = values.layout();
        if layout.order().is_none() {
            return Err(Error::invalid("the range of a device array needs it to be dense"));
        }
        let span = layout.span().start as u64..layout.span().end as u64;
        fill.left_out_of(layout.dtype(), |fill| {
            let keys = Keys::new(layout.dtype(), fill);
            Ok(keys.values(keys.on_gpu(self, values.buffer(), span.clone())?))
        })
    }
}
