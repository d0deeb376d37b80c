//! Vectors with one block in each lane.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, i32x16, i64x8, u64x8};

use super::bitio::low_in_fields;
use crate::DType;

/// The blocks whose planes share a [`Words`]. A batch has one or two such groups.
pub(super) const GROUP: usize = 8;

/// One 64-bit word of each block in a group.
pub(super) type Words<S> = u64x8<S>;

/// One value of each block in a batch, as a signed integer or as a float's bits.
pub(super) trait Vector<S: Simd>: SimdInt<S, Element: Pod + Into<i64>> {
    const BITS: u32 = 512 / Self::LEN as u32;
    const FRACTION_BITS: u32;

    /// The low bits of what `lane` gives for each lane.
    fn from_lanes(simd: S, lane: impl Fn(usize) -> u64) -> Self;

    /// This integer as a float, times the float `factor`.
    fn dequantize(self, factor: Self) -> Self;

    /// The product of three floats. Whatever no integer holds gives the lowest, as it does when
    /// x86 converts it.
    fn scale(self, factors: [Self; 2]) -> Self;

    /// This float as an integer, rounded towards zero.
    fn quantize(self) -> Self;

    /// [`Self::quantize`] and [`Self::dequantize`] in one, without leaving the floats.
    fn requantize(self, factor: Self) -> Self;

    /// The last stage of the transposition. 32-bit lanes pair up with `other`'s, which gives a word
    /// of each group. 64-bit lanes give their high halves and their low ones.
    fn to_words(self, other: Self) -> (Words<S>, Words<S>);

    fn from_words(first: Words<S>, second: Words<S>) -> (Self, Self);

    /// The low bits of `bits`, in every lane.
    #[inline(always)]
    fn fill(simd: S, bits: u64) -> Self {
        Self::from_lanes(simd, |_| bits)
    }

    /// All ones if negative, else zero.
    #[inline(always)]
    fn sign(self) -> Self {
        self >> (Self::BITS - 1)
    }

    /// All but the sign bit.
    #[inline(always)]
    fn without_sign(self) -> Self {
        self & Self::fill(self.token(), u64::MAX >> (65 - Self::BITS))
    }

    /// One batch's numbers from a list with one for each block.
    #[inline(always)]
    fn from_batch(simd: S, list: &[u32], batch: usize) -> Self {
        let numbers = &list[batch * Self::LEN..][..Self::LEN];
        Self::from_lanes(simd, |lane| numbers[lane].into())
    }

    /// The reverse of [`Self::from_batch`].
    #[inline(always)]
    fn to_batch(self, list: &mut [u32], batch: usize) {
        let numbers = &mut list[batch * Self::LEN..][..Self::LEN];
        for (number, &lane) in numbers.iter_mut().zip(self.as_slice()) {
            *number = lane.into() as u32;
        }
    }

    /// Cuts two words into fields of `width` bits. Gives the even fields of both in turn, and the
    /// odd ones.
    #[inline(always)]
    fn exchange(self, other: Self, width: u32) -> (Self, Self) {
        let even = Self::fill(self.token(), low_in_fields(width as usize, 2 * width as usize));
        ((self & even) | ((other << width) & !even), ((self >> width) & even) | (other & !even))
    }
}

macro_rules! conversions {
    ($floats:ident, $integer:ty, $dtype:expr) => {
        const FRACTION_BITS: u32 = <$integer>::BITS - 1 - $dtype.exponent_bits();

        #[inline(always)]
        fn from_lanes(simd: S, lane: impl Fn(usize) -> u64) -> Self {
            Self::from_fn(simd, |number| lane(number) as $integer)
        }

        #[inline(always)]
        fn dequantize(self, factor: Self) -> Self {
            ($floats::float_from(self) * factor.bitcast::<$floats<S>>()).bitcast()
        }

        #[inline(always)]
        fn scale(self, [first, second]: [Self; 2]) -> Self {
            let product = self.bitcast::<$floats<S>>() * first.bitcast::<$floats<S>>();
            let product = product * second.bitcast::<$floats<S>>();
            let lowest = $floats::splat(self.simd, <$integer>::MIN as _);
            product.abs().simd_lt(-lowest).select(product, lowest).bitcast()
        }

        #[inline(always)]
        fn quantize(self) -> Self {
            Self::truncate_from(self.bitcast::<$floats<S>>())
        }

        #[inline(always)]
        fn requantize(self, factor: Self) -> Self {
            // Adding zero drops the sign of a zero, as an integer does.
            let whole = self.bitcast::<$floats<S>>().trunc() + 0.0;
            (whole * factor.bitcast::<$floats<S>>()).bitcast()
        }
    };
}

impl<S: Simd> Vector<S> for i32x16<S> {
    conversions!(f32x16, i32, DType::F32);

    #[inline(always)]
    fn to_words(self, other: Self) -> (Words<S>, Words<S>) {
        let (first, second) = self.interleave(other);
        (first.bitcast(), second.bitcast())
    }

    #[inline(always)]
    fn from_words(first: Words<S>, second: Words<S>) -> (Self, Self) {
        first.bitcast::<Self>().deinterleave(second.bitcast::<Self>())
    }
}

impl<S: Simd> Vector<S> for i64x8<S> {
    conversions!(f64x8, i64, DType::F64);

    #[inline(always)]
    fn to_words(self, other: Self) -> (Words<S>, Words<S>) {
        let (low, high) = self.exchange(other, 32);
        (high.bitcast(), low.bitcast())
    }

    #[inline(always)]
    fn from_words(high: Words<S>, low: Words<S>) -> (Self, Self) {
        low.bitcast::<Self>().exchange(high.bitcast(), 32)
    }
}
