//! Between an array's element type and the one of zfp's four that codes it.

use rayon::prelude::*;

use crate::io::{FieldReader, FieldWriter};
use crate::number::{Number, THREAD_VALUES, numbers, with_number};
use crate::{Array, ArrayView, ArrayViewMut, DType, Order, Result};

/// The type that zfp codes in place of `dtype`.
pub(super) const fn coded_type(dtype: DType) -> DType {
    match (dtype.is_float(), dtype.size()) {
        (true, 8) => DType::F64,
        (true, _) => DType::F32,
        (false, 8) => DType::I64,
        (false, _) => DType::I32,
    }
}

/// What becomes of values on their way to zfp and back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Conversion {
    /// Promotion for a stream that gives back every bit.
    Exact,
    /// Promotion for a stream whose values can overshoot, so that demotion saturates.
    Lossy,
    /// Integers are rounded to multiples of an odd step, and the stream gives back every bit. It
    /// holds the multiples' numbers, shifted up.
    Quantise { step: u64, shift: u32 },
}

/// The width of the field that holds a chunk's shift.
const SHIFT_BITS: u32 = 6;

impl Conversion {
    /// The coarsest step that keeps integers within a tolerance.
    pub fn quantise(tolerance: f64) -> Self {
        Self::Quantise { step: 2 * (tolerance as u64).min(1 << 62) + 1, shift: 0 }
    }

    /// With the largest shift that a chunk has room for. zfp spends a bit a block on each empty
    /// plane above the values, and none on those below.
    pub fn fitted_to(self, values: &ArrayView<'_>) -> Result<Self> {
        let Self::Quantise { step, .. } = self else { return Ok(self) };
        let highest_level = magnitude_bound(values)? / step + 2;
        let top_bit = 8 * coded_type(values.layout().dtype()).size() as u32 - 1;
        Ok(Self::Quantise { step, shift: top_bit - (highest_level.ilog2() + 1) })
    }

    /// Writes what differs between chunks.
    pub fn write(self, fields: &mut FieldWriter) {
        if let Self::Quantise { shift, .. } = self {
            fields.put(shift.into(), SHIFT_BITS);
        }
    }

    /// The conversion of the chunk that these fields belong to.
    pub fn read(self, fields: &mut FieldReader<'_>) -> Result<Self> {
        let Self::Quantise { step, .. } = self else { return Ok(self) };
        Ok(Self::Quantise { step, shift: fields.get(SHIFT_BITS)? as u32 })
    }

    /// The values in the coded type, unless they can be coded as they are.
    pub fn forward(self, values: &ArrayView<'_>) -> Result<Option<Array>> {
        let (dtype, shape) = (values.layout().dtype(), values.layout().shape());
        if self.is_identity(dtype) {
            return Ok(None);
        }
        let (from, mut coded) =
            (values.dense_bytes()?, Array::zeros(coded_type(dtype), shape, Order::C)?);
        with_number!(dtype, T => match self {
            Self::Quantise { step, shift } => {
                promote_all(&from, coded.bytes_mut(), |value: T| quantise(value, step) << shift);
            }
            _ => promote_all(&from, coded.bytes_mut(), promote::<T>),
        });
        Ok(Some(coded))
    }

    /// Lets `decode` write values of the coded type, and converts them into `out`.
    pub fn backward(
        self,
        out: &mut ArrayViewMut<'_>,
        decode: impl FnOnce(&mut ArrayViewMut<'_>) -> Result<()>,
    ) -> Result<()> {
        let dtype = out.layout().dtype();
        if self.is_identity(dtype) {
            return decode(out);
        }
        let mut coded = Array::zeros(coded_type(dtype), out.layout().shape(), Order::C)?;
        decode(&mut coded.view_mut())?;
        out.fill_dense(|to| {
            with_number!(dtype, T => match self {
                Self::Quantise { step, shift } => demote_all(coded.bytes(), to, |coded| {
                    T::saturating(i128::from(coded >> shift) * i128::from(step))
                }),
                _ => demote_all(coded.bytes(), to, |coded| demote::<T>(coded, self == Self::Lossy)),
            });
            Ok(())
        })
    }

    fn is_identity(self, dtype: DType) -> bool {
        coded_type(dtype) == dtype && !matches!(self, Self::Quantise { .. })
    }
}

/// A number that no integer's [magnitude](Number::magnitude) exceeds, and as wide as the largest.
pub(super) fn magnitude_bound(values: &ArrayView<'_>) -> Result<u64> {
    let bytes = values.dense_bytes()?;
    Ok(with_number!(values.layout().dtype(), T => {
        let bound = |piece| numbers::<T>(piece).fold(0, |bound, value| bound | value.magnitude());
        bytes.par_chunks(THREAD_VALUES * size_of::<T>()).map(bound).reduce(|| 0, |a, b| a | b)
    }))
}

// Below, a coded value is passed as its bits, sign-extended.

fn promote_all<T: Number>(from: &[u8], to: &mut [u8], convert: impl Fn(T) -> i64 + Sync) {
    match coded_type(T::DTYPE).size() {
        4 => map(from, to, |value| convert(value) as i32),
        _ => map(from, to, convert),
    }
}

fn demote_all<T: Number>(from: &[u8], to: &mut [u8], convert: impl Fn(i64) -> T + Sync) {
    match coded_type(T::DTYPE).size() {
        4 => map(from, to, |coded: i32| convert(coded.into())),
        _ => map(from, to, convert),
    }
}

fn map<A: Number, B: Number>(from: &[u8], to: &mut [u8], convert: impl Fn(A) -> B + Sync) {
    let from = from.par_chunks(THREAD_VALUES * size_of::<A>());
    from.zip(to.par_chunks_mut(THREAD_VALUES * size_of::<B>())).for_each(|(from, to)| {
        for (value, place) in numbers(from).zip(to.chunks_exact_mut(size_of::<B>())) {
            place.copy_from_slice(bytemuck::bytes_of(&convert(value)));
        }
    });
}

/// As C's `zfp_promote_*`, small integers are centred on zero and shifted up to just under the top
/// two bits. Wider ones keep their bits.
fn promote<T: Number>(value: T) -> i64 {
    match T::DTYPE {
        DType::F16 | DType::Bf16 if value.is_finite() => (value.to_f64() as f32).to_bits().into(),
        // The processor's conversion would make a signalling NaN quiet.
        DType::F16 | DType::Bf16 => {
            let (bits, shift) = (value.bits() as i64, mantissa_shift::<T>());
            (bits & 0x8000) << 16 | 0x7f80_0000 | bits << shift & 0x007f_ffff
        }
        _ if T::BITS < 32 => (value.to_int() as i64 - centre::<T>()) << (31 - T::BITS),
        _ => value.bits() as i64,
    }
}

fn demote<T: Number>(coded: i64, saturate: bool) -> T {
    let float = f32::from_bits(coded as u32);
    match T::DTYPE {
        DType::F16 | DType::Bf16 if float.is_finite() => T::nearest(float.into()),
        DType::F16 | DType::Bf16 => {
            T::with_bits((coded >> 16 & 0x8000 | coded >> mantissa_shift::<T>() & 0x7fff) as u64)
        }
        _ if T::BITS < 32 => T::saturating(((coded >> (31 - T::BITS)) + centre::<T>()).into()),
        _ if saturate => T::saturating(coded.into()),
        _ => T::with_bits(coded as u64),
    }
}

/// How much longer f32's mantissa is than a 16-bit float's.
fn mantissa_shift<T: Number>() -> u32 {
    if T::DTYPE == DType::F16 { 13 } else { 16 }
}

/// The middle of a small integer type's range.
fn centre<T: Number>() -> i64 {
    if T::saturating(-1).to_int() == 0 { 1 << (T::BITS - 1) } else { 0 }
}

fn quantise<T: Number>(value: T, step: u64) -> i64 {
    let magnitude = value.to_int().unsigned_abs() as u64;
    let level = (magnitude / step + u64::from(magnitude % step > step / 2)) as i64;
    if value.to_int() < 0 { -level } else { level }
}
