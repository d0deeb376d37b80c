//! Vectors with one block in each lane.

use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr, Sub};

use bytemuck::Pod;

use crate::DType;
use crate::zfp::params::exponent_bits;

/// The blocks that are coded together.
pub(super) const LANES: usize = 16;

/// The same item of each block in a batch.
pub(super) type Lanes<T> = [T; LANES];

/// A wrapping signed integer as wide as the field's values. It holds a float's bits too.
pub(super) trait Word:
    Pod
    + Ord
    + Send
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    const BITS: usize = 8 * size_of::<Self>();
    const EXPONENT_BITS: usize;
    const FRACTION_BITS: usize = Self::BITS - 1 - Self::EXPONENT_BITS;
    const ZERO: Self;
    const ONE: Self;
    const MAX: Self;

    /// Keeps the low bits.
    fn new(bits: u64) -> Self;

    /// Extends with zeros.
    fn get(self) -> u64;

    /// The bits of this integer as a float, times the float whose bits are `factor`.
    fn scaled(self, factor: Self) -> Self;

    /// All ones if negative, else zero.
    #[inline(always)]
    fn sign(self) -> Self {
        self >> (Self::BITS - 1)
    }
}

macro_rules! word {
    ($signed:ty, $unsigned:ty, $float:ty, $dtype:expr) => {
        impl Word for Wrapping<$signed> {
            const EXPONENT_BITS: usize = exponent_bits($dtype) as usize;
            const ZERO: Self = Self(0);
            const ONE: Self = Self(1);
            const MAX: Self = Self(<$signed>::MAX);

            #[inline(always)]
            fn new(bits: u64) -> Self {
                Self(bits as $signed)
            }

            #[inline(always)]
            fn get(self) -> u64 {
                self.0 as $unsigned as u64
            }

            #[inline(always)]
            fn scaled(self, factor: Self) -> Self {
                let factor = <$float>::from_bits(factor.0 as $unsigned);
                Self((self.0 as $float * factor).to_bits() as $signed)
            }
        }
    };
}

word!(i32, u32, f32, DType::F32);
word!(i64, u64, f64, DType::F64);
