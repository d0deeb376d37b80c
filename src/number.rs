//! Single values: arithmetic on every element type, and a value whose type is known at run time.

use std::fmt;

use half::{bf16, f16};

use crate::{DType, Element, Error, Result};

/// The values that one thread takes at a time in a pass over an array.
pub(crate) const THREAD_VALUES: usize = 1 << 16;

/// What code that is written once for all element types needs of them.
pub(crate) trait Number: Element + fmt::Debug {
    const BITS: u32 = 8 * size_of::<Self>() as u32;

    /// Exact for floats.
    fn to_f64(self) -> f64;

    /// The nearest finite value.
    fn nearest(value: f64) -> Self;

    /// Exact for integers.
    fn to_int(self) -> i128 {
        self.to_f64() as i128
    }

    /// The nearest value.
    fn saturating(value: i128) -> Self {
        Self::nearest(value as f64)
    }

    /// A float's bits without the sign, or an integer's with the copies of the sign cleared.
    fn magnitude(self) -> u64;

    /// False for NaN and the infinities.
    fn is_finite(self) -> bool {
        true
    }

    fn bits(self) -> u64 {
        load_bits(bytemuck::bytes_of(&self))
    }

    /// Bits past the type's width are dropped.
    fn with_bits(bits: u64) -> Self {
        bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<Self>()])
    }
}

macro_rules! floats {
    ($($float:ty: $from_f64:expr),*) => {$(
        impl Number for $float {
            fn to_f64(self) -> f64 {
                self.into()
            }

            fn nearest(value: f64) -> Self {
                $from_f64(value.clamp(Self::MIN.into(), Self::MAX.into()))
            }

            fn magnitude(self) -> u64 {
                (self.to_bits() << 1 >> 1).into()
            }

            fn is_finite(self) -> bool {
                Self::is_finite(self)
            }
        }
    )*};
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            fn to_f64(self) -> f64 {
                self as f64
            }

            fn nearest(value: f64) -> Self {
                value.round_ties_even() as Self
            }

            fn to_int(self) -> i128 {
                self.into()
            }

            fn saturating(value: i128) -> Self {
                value.clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }

            fn magnitude(self) -> u64 {
                (if self.to_int() < 0 { !self } else { self }) as u64
            }
        }
    )*};
}

// The 16-bit floats go through f32, since `half` rounds an f64 differently on different processors.
floats!(
    f16: |value| f16::from_f32(value as f32),
    bf16: |value| bf16::from_f32(value as f32),
    f32: |value| value as f32,
    f64: |value| value
);
integers!(i8, i16, i32, i64, u8, u16, u32, u64);

/// Evaluates an expression with `$number` naming the Rust type of a [`DType`].
macro_rules! with_number {
    ($dtype:expr, $number:ident => $body:expr) => {
        with_number!(@arms $dtype, $number, $body,
            F16 half::f16, Bf16 half::bf16, F32 f32, F64 f64,
            I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
    };
    (@arms $dtype:expr, $number:ident, $body:expr, $($variant:ident $element:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $number = $element;
                $body
            })*
        }
    };
}
pub(crate) use with_number;

/// Up to eight little-endian bytes as a number.
#[inline]
pub(crate) fn load_bits(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

/// The values in bytes of any alignment.
pub(crate) fn numbers<T: Number>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

/// Whether `decoded` is within `tolerance` of `original`, in exact arithmetic.
pub(crate) fn within(original: f64, decoded: f64, tolerance: f64) -> bool {
    let difference = original - decoded;
    if difference.abs() != tolerance {
        return difference.abs() < tolerance;
    }
    // Rounding hides on which side of the tolerance the true difference lies. Knuth's two-sum
    // recovers what was rounded away.
    let rounded_decoded = original - difference;
    let lost = (original - (difference + rounded_decoded)) + (rounded_decoded - decoded);
    lost == 0.0 || (lost < 0.0) != (difference < 0.0)
}

/// One value of any element type. Values are equal if their bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub(crate) dtype: DType,
    pub(crate) bits: u64,
}

impl Scalar {
    /// The value, with its type.
    pub fn of<T: Element>(value: T) -> Self {
        Self { dtype: T::DTYPE, bits: load_bits(bytemuck::bytes_of(&value)) }
    }

    /// Reads a decimal number. Floats are rounded to the type, and integers must fit it exactly.
    pub fn parse(text: &str, dtype: DType) -> Result<Self> {
        with_number!(dtype, T => parse::<T>(text).map(Self::of))
            .ok_or_else(|| Error::invalid(format!("{text:?} is not a value of type {dtype}")))
    }

    /// The element type.
    pub fn dtype(self) -> DType {
        self.dtype
    }

    /// The value. Integers over 2^53 are rounded.
    pub fn to_f64(self) -> f64 {
        with_number!(self.dtype, T => T::with_bits(self.bits).to_f64())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `Debug` is the form that switches to an exponent for very large and small floats.
        with_number!(self.dtype, T => fmt::Debug::fmt(&T::with_bits(self.bits), f))
    }
}

fn parse<T: Number>(text: &str) -> Option<T> {
    let real: f64 = text.parse().ok()?;
    if T::DTYPE.is_float() {
        // The largest value, printed to few digits, can lie just past the range.
        let value = T::nearest(real);
        let in_range = real.abs() <= T::nearest(f64::MAX).to_f64() * 1.001;
        return (real.is_finite() && in_range).then_some(value);
    }
    let integer = text.parse().ok().or((real.fract() == 0.0).then_some(real as i128))?;
    Some(T::saturating(integer)).filter(|value| value.to_int() == integer)
}
