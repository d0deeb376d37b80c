//! Between floats and the integers that zfp transforms, which share their block's exponent.

use super::lanes::{LANES, Lanes, Word};

/// Stands for the exponent of a reversible block whose floats' bits are taken as integers.
pub(super) const REINTERPRETED: u32 = u32::MAX;

/// The exponent field of NaN and infinity.
#[inline(always)]
fn non_finite<W: Word>() -> W {
    W::MAX >> W::FRACTION_BITS
}

/// Each block's largest `magnitude`.
#[inline(always)]
pub(super) fn largest<W: Word>(values: &[Lanes<W>], magnitude: impl Fn(W) -> W) -> Lanes<W> {
    let mut largest = [W::ZERO; LANES];
    for row in values {
        for lane in 0..LANES {
            largest[lane] = largest[lane].max(magnitude(row[lane]));
        }
    }
    largest
}

/// Each block's biased exponent: one more than its largest value's field, or 0 if all are zero.
/// As in C, NaN is passed over and infinity counts as 0.5.
#[inline(always)]
fn exponents<W: Word>(values: &[Lanes<W>]) -> Lanes<W> {
    let infinity = non_finite::<W>() << W::FRACTION_BITS;
    let mut exponents =
        largest(values, |bits| if bits & W::MAX > infinity { W::ZERO } else { bits & W::MAX });
    for largest in &mut exponents {
        *largest = match *largest {
            bits if bits == W::ZERO => W::ZERO,
            bits if bits == infinity => non_finite::<W>() >> 1,
            bits => (bits >> W::FRACTION_BITS) + W::ONE,
        };
    }
    exponents
}

/// A float as a multiple of 2^(exponent - bias - BITS + 2), rounded towards zero, and whether that
/// is exact. Integer arithmetic keeps it right for tiny blocks, whose scale no float can hold.
#[inline(always)]
fn quantize<W: Word>(bits: W, exponent: W) -> (W, bool) {
    let field = (bits & W::MAX) >> W::FRACTION_BITS;
    let normal = field.max(W::ONE);
    let significand = (bits & W::MAX) - ((normal - W::ONE) << W::FRACTION_BITS);
    let aligned = significand << (W::EXPONENT_BITS - 1);
    let shift = (exponent - normal).min(W::new(W::BITS as u64 - 1));
    let magnitude = aligned >> shift.get() as usize;
    let fits = (field != non_finite()) & (exponent >= field);
    let exact = (magnitude << shift.get() as usize == aligned) & (bits != !W::MAX);
    // x86 converts whatever does not fit to the lowest integer.
    (if fits { (magnitude ^ bits.sign()) - bits.sign() } else { !W::MAX }, fits & exact)
}

/// Maps sign and magnitude to two's complement, and back.
#[inline(always)]
fn reinterpret<W: Word>(bits: W) -> W {
    bits ^ (bits.sign() & W::MAX)
}

/// Turns floats into integers, and gives the blocks' exponents.
#[inline(always)]
pub(super) fn forward<W: Word>(values: &mut [Lanes<W>], reversible: bool) -> Lanes<u32> {
    let mut exponents = exponents(values);
    if reversible {
        // C's scale overflows for tiny blocks, so it never finds them exact.
        let tiny = W::ONE..W::new(W::BITS as u64 - 2);
        let mut inexact = [W::ZERO; LANES];
        for row in values.iter() {
            for lane in 0..LANES {
                let exact = quantize(row[lane], exponents[lane]).1;
                inexact[lane] = inexact[lane] | if exact { W::ZERO } else { !W::ZERO };
            }
        }
        for lane in 0..LANES {
            let exponent = exponents[lane];
            exponents[lane] =
                if tiny.contains(&exponent) { !W::ZERO } else { exponent | inexact[lane] };
        }
    }
    for row in values {
        for lane in 0..LANES {
            let (bits, exponent) = (row[lane], exponents[lane]);
            let integer = quantize(bits, exponent).0;
            row[lane] = if exponent < W::ZERO { reinterpret(bits) } else { integer };
        }
    }
    exponents.map(|exponent| exponent.get() as u32)
}

/// Turns integers into floats.
#[inline(always)]
pub(super) fn inverse<W: Word>(values: &mut [Lanes<W>], exponents: &Lanes<u32>) {
    let mut scales = [W::ZERO; LANES];
    for lane in 0..LANES {
        // A power of two, which underflows as C's does.
        let field = W::new(exponents[lane].into()) - W::new(W::BITS as u64 - 2);
        let below_normal = (W::ONE - field).min(W::new(W::BITS as u64 - 1));
        let subnormal = (W::ONE << W::FRACTION_BITS) >> below_normal.get() as usize;
        scales[lane] = match exponents[lane] {
            REINTERPRETED => !W::MAX,
            _ if field > W::ZERO => field << W::FRACTION_BITS,
            _ => subnormal,
        };
    }
    for row in values {
        for lane in 0..LANES {
            let (integer, scale) = (row[lane], scales[lane]);
            let scaled = integer.scaled(scale);
            row[lane] = if scale < W::ZERO { reinterpret(integer) } else { scaled };
        }
    }
}
