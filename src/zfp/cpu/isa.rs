//! The choice of instruction set, and the bit operations that x86 has instructions for.
//!
//! Code is compiled for a set only where it is inlined into `dispatch!` or `Simd::vectorize`, hence
//! the `#[inline(always)]` throughout the codec.

use std::sync::LazyLock;

use fearless_simd::{Level, Simd, SimdBase};

use super::bitio::{low_bits, low_in_fields};
use super::vector::Words;

/// The best set that the processor has and `GPRESS_CPU` allows.
pub(super) static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let allowed = match std::env::var("GPRESS_CPU").as_deref() {
        Ok("baseline") => Some(Level::baseline()),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => Level::new().as_avx2().map(Level::Avx2),
        _ => None,
    };
    allowed.unwrap_or_else(Level::new)
});

/// Evaluates `$body` with the token of the best set. Unlike fearless_simd's macro it compiles no
/// copy for SSE4.2, which would add a third to the build for few processors.
macro_rules! dispatch {
    ($simd:ident => $body:expr) => {{
        use fearless_simd::{Level, Simd};
        macro_rules! run {
            ($token:expr) => {{
                let $simd = $token;
                Simd::vectorize($simd, #[inline(always)] || $body)
            }};
        }
        let level: Level = *$crate::zfp::cpu::isa::LEVEL;
        #[cfg(target_arch = "x86_64")]
        let result = match (level.as_avx512(), level.as_avx2()) {
            (Some(avx512), _) => run!(avx512),
            (_, Some(avx2)) => run!(avx2),
            _ => run!(level.as_sse2().expect("x86-64 has SSE2")),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, simd => run!(simd));
        result
    }};
}

pub(super) use dispatch;

/// x86's `pext` and `pdep` where they are fast, and their equivalents elsewhere.
#[derive(Clone, Copy)]
pub(super) struct BitOps {
    #[cfg(target_arch = "x86_64")]
    has_bmi2: bool,
}

impl BitOps {
    #[inline(always)]
    pub fn new(_simd: impl Simd) -> Self {
        Self {
            // AMD processors before Zen 3, the first with VAES, take up to hundreds of cycles.
            #[cfg(target_arch = "x86_64")]
            has_bmi2: match _simd.level() {
                Level::Avx512(_) => true,
                Level::Avx2(_) => {
                    is_x86_feature_detected!("vaes") || !is_x86_feature_detected!("sse4a")
                }
                _ => false,
            },
        }
    }

    /// Packs the bits that `mask` selects.
    #[inline(always)]
    pub fn extract(self, bits: u64, mask: u64) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.has_bmi2 {
            // SAFETY: both levels that set the flag include BMI2.
            return unsafe { std::arch::x86_64::_pext_u64(bits, mask) };
        }
        extract_by_table(bits, mask)
    }

    /// [`Self::extract`] in each lane.
    #[inline(always)]
    pub fn extract_lanes<S: Simd>(self, bits: Words<S>, masks: Words<S>) -> Words<S> {
        #[cfg(target_arch = "x86_64")]
        if self.has_bmi2 {
            // The lanes are quicker to reach in memory than in a register.
            let stored = [bits, masks];
            let [from, by] = std::hint::black_box(&stored);
            return Words::from_fn(
                bits.simd,
                #[inline(always)]
                |lane| self.extract(from[lane], by[lane]),
            );
        }
        let mut lanes = bits;
        extract_lanes_by_table(&mut *lanes, &*masks);
        lanes
    }

    /// Moves each group of `from` low bits to the start of a field of `to` bits, for as many
    /// fields as a word holds. Both are constants, and `to` is a power of two.
    #[inline(always)]
    pub fn spread(self, bits: u64, from: usize, to: usize) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.has_bmi2 && to < 64 {
            // SAFETY: both levels that set the flag include BMI2.
            return unsafe { std::arch::x86_64::_pdep_u64(bits, low_in_fields(from, to)) };
        }
        let mut bits = low_bits(bits, 64 / to * from);
        for halving in (0..(64 / to).ilog2()).rev() {
            let (from, to) = (from << halving, to << halving);
            let stay = low_in_fields(from, 2 * to);
            bits = (bits & stay) | ((bits & !stay) << (to - from));
        }
        bits
    }
}

#[inline(never)]
fn extract_lanes_by_table(lanes: &mut [u64], masks: &[u64]) {
    for (bits, &mask) in lanes.iter_mut().zip(masks) {
        *bits = extract_by_table(*bits, mask);
    }
}

#[inline(always)]
fn extract_by_table(bits: u64, mask: u64) -> u64 {
    let (counts, bytes) = &EXTRACTED;
    let mut packed = 0;
    for byte in (0..8).rev() {
        let (bits, mask) =
            ((bits >> (8 * byte)) as usize % 256, (mask >> (8 * byte)) as usize % 256);
        packed = (packed << counts[mask]) | u64::from(bytes[mask][bits]);
    }
    packed
}

/// For each byte of a mask: its number of ones, and what it extracts from each byte.
static EXTRACTED: ([u8; 256], [[u8; 256]; 256]) = {
    let (mut counts, mut bytes) = ([0; 256], [[0; 256]; 256]);
    let mut at = 256;
    while at < 256 * 256 {
        let (mask, bits) = (at / 256, at % 256);
        counts[mask] = counts[mask / 2] + (mask & 1) as u8;
        bytes[mask][bits] = (bytes[mask / 2][bits / 2] << (mask & 1)) | (mask & bits & 1) as u8;
        at += 1;
    }
    (counts, bytes)
};
