//! Between floats and the integers that zfp transforms, which share their block's exponent.
//!
//! A block's exponent is biased: one more than its largest value's field, or 0 if all are zero.
//! Its integers count in steps of 2^(exponent - bias - BITS + 2).

use fearless_simd::prelude::*;

use super::vector::Vector;

/// Stands for the exponent of a reversible block whose floats' bits are taken as integers.
pub(super) const REINTERPRETED: u64 = 1 << 16;

/// Each block's highest magnitude: a float's bits without the sign, or an integer's, flipped if it
/// is negative.
#[inline(always)]
pub(super) fn largest<S: Simd, V: Vector<S>>(rows: &[V], is_float: bool) -> V {
    let mut largest = V::fill(rows[0].token(), 0);
    for &row in rows {
        largest = largest.max(if is_float { row.without_sign() } else { row ^ row.sign() });
    }
    largest
}

/// Turns floats into integers and gives the blocks' exponents.
#[inline(always)]
pub(super) fn forward<S: Simd, V: Vector<S>>(rows: &mut [V], largest: V, reversible: bool) -> V {
    let simd = largest.token();
    let exponents = exponents(rows, largest);
    // The steps in 1, as two factors, since no float can hold a tiny block's.
    let (bias, fraction_bits) = (V::fill(simd, bias::<S, V>()), V::fill(simd, V::BITS as u64 - 2));
    let power = fraction_bits + bias - exponents;
    let half = power >> 1;
    let factors = [(bias + half) << V::FRACTION_BITS, (bias + power - half) << V::FRACTION_BITS];
    if !reversible {
        for row in rows {
            *row = row.scale(factors).quantize();
        }
        return exponents;
    }
    // C's one factor overflows for tiny blocks, so it never finds them exact.
    let mut errors = exponents.simd_lt(fraction_bits).select(exponents, V::fill(simd, 0));
    let steps = steps(exponents);
    for &row in rows.iter() {
        errors |= row.scale(factors).requantize(steps) ^ row;
    }
    let exact = errors.simd_eq(V::fill(simd, 0));
    for row in rows {
        *row = exact.select(row.scale(factors).quantize(), reinterpret(*row));
    }
    exact.select(exponents, V::fill(simd, REINTERPRETED))
}

/// Turns integers into floats.
#[inline(always)]
pub(super) fn inverse<S: Simd, V: Vector<S>>(rows: &mut [V], exponents: V) {
    let scaled = exponents.simd_lt(V::fill(exponents.token(), REINTERPRETED));
    let steps = scaled.select(steps(exponents), V::fill(exponents.token(), 0));
    for row in rows {
        *row = scaled.select(row.dequantize(steps), reinterpret(*row));
    }
}

#[inline(always)]
pub(super) fn bias<S: Simd, V: Vector<S>>() -> u64 {
    (1 << (V::BITS - V::FRACTION_BITS - 2)) - 1
}

/// As in C, NaN is passed over and infinity counts as 0.5.
#[inline(always)]
fn exponents<S: Simd, V: Vector<S>>(rows: &[V], mut largest: V) -> V {
    let (simd, bias) = (largest.token(), bias::<S, V>());
    let (zero, infinity) = (V::fill(simd, 0), V::fill(simd, (2 * bias + 1) << V::FRACTION_BITS));
    if largest.simd_gt(infinity).any_true() {
        largest = zero;
        for row in rows {
            let magnitude = row.without_sign();
            largest = largest.max(magnitude.simd_gt(infinity).select(zero, magnitude));
        }
    }
    let finite = (largest >> V::FRACTION_BITS) + largest.min(V::fill(simd, 1));
    largest.simd_eq(infinity).select(V::fill(simd, bias), finite)
}

/// The float that is one step of each block's integers. It underflows as C's does.
#[inline(always)]
fn steps<S: Simd, V: Vector<S>>(exponents: V) -> V {
    let simd = exponents.token();
    let (field, one) = (exponents - V::fill(simd, V::BITS as u64 - 2), V::fill(simd, 1));
    let normal = field.max(one);
    (normal << V::FRACTION_BITS) >> (normal - field)
}

/// Maps sign and magnitude to two's complement, and back.
#[inline(always)]
fn reinterpret<S: Simd, V: Vector<S>>(bits: V) -> V {
    bits ^ bits.sign().without_sign()
}
