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

    /// The product of three floats, rounded towards zero. As on x86, whatever does not fit gives
    /// the lowest integer.
    fn quantize(self, factors: [Self; 2]) -> Self;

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

    /// The lanes of one group, which are not negative.
    #[inline(always)]
    fn group(&self, number: usize) -> Words<S> {
        let lanes = &self.as_slice()[number * GROUP..][..GROUP];
        Words::from_fn(self.token(), |lane| lanes[lane].into() as u64)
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
        fn quantize(self, [first, second]: [Self; 2]) -> Self {
            let product = self.bitcast::<$floats<S>>() * first.bitcast::<$floats<S>>();
            let product = product * second.bitcast::<$floats<S>>();
            let lowest = Self::splat(self.simd, <$integer>::MIN);
            let fits = product.abs().simd_lt(-$floats::float_from(lowest));
            fits.select(Self::truncate_from(product), lowest)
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
