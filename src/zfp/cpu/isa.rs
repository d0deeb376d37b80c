//! Run-time choice of the instruction set. The codec's stages are plain Rust, which [`dispatch`]
//! compiles once for each set.

/// What the running stage may use. It is a constant in each compiled copy.
#[derive(Clone, Copy)]
pub(super) struct Isa {
    /// True only on a processor with fast `pdep` and `pext`.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    deposits: bool,
}

/// Runs `stage` with the best instructions at hand. Only what is inlined into it gets them, so
/// the closure and all that it calls are `#[inline(always)]`.
#[inline(always)]
pub(super) fn dispatch<R>(stage: impl FnOnce(Isa) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: `LEVEL` names only what the processor has.
    unsafe {
        match *x86::LEVEL {
            x86::Level::Avx512 => return x86::avx512(stage),
            x86::Level::Avx2 => return x86::avx2(stage),
            x86::Level::Baseline => {}
        }
    }
    baseline(stage)
}

#[inline(never)]
fn baseline<R>(stage: impl FnOnce(Isa) -> R) -> R {
    stage(Isa { deposits: false })
}

const EVEN: u64 = 0x5555_5555_5555_5555;

impl Isa {
    /// Writes each one-bit twice: 0b101 becomes 0b11011.
    #[inline(always)]
    pub fn double_ones(self, bits: u32) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.deposits {
            // SAFETY: `deposits` implies BMI2.
            return unsafe {
                let spread = x86::_pdep_u64(bits.into(), EVEN);
                x86::_pext_u64(3 * spread, (2 * spread) | EVEN)
            };
        }
        let (mut rest, mut doubled) = (u64::from(bits), 0);
        while rest != 0 {
            let lowest = rest & rest.wrapping_neg();
            doubled |= 3 * lowest;
            rest = (rest ^ lowest) << 1;
        }
        doubled
    }

    /// Undoes [`Self::double_ones`]. The last one-bit may lack its twin.
    #[inline(always)]
    pub fn halve_ones(self, doubled: u64) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.deposits {
            // SAFETY: `deposits` implies BMI2.
            return unsafe { x86::_pext_u64(doubled, !x86::_pdep_u64(!EVEN, doubled)) };
        }
        let (mut rest, mut bits) = (doubled, 0);
        while rest != 0 {
            let lowest = rest & rest.wrapping_neg();
            bits |= lowest;
            rest = (rest & !(lowest | (lowest << 1))) >> 1;
        }
        bits
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    pub use std::arch::x86_64::{_pdep_u64, _pext_u64};
    use std::sync::LazyLock;

    use super::Isa;

    #[derive(Clone, Copy, Debug)]
    pub enum Level {
        Baseline,
        Avx2,
        Avx512,
    }

    /// The best level that the processor has and `GPRESS_CPU` allows.
    pub static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let limit = std::env::var("GPRESS_CPU").unwrap_or_default();
        if limit == "baseline" || !has_avx2() {
            Level::Baseline
        } else if limit == "avx2" || !has_avx512() {
            Level::Avx2
        } else {
            Level::Avx512
        }
    });

    macro_rules! level {
        ($run:ident, $is_present:ident, $($feature:tt),+) => {
            $(#[target_feature(enable = $feature)])+
            pub fn $run<R>(stage: impl FnOnce(Isa) -> R) -> R {
                stage(Isa { deposits: true })
            }

            fn $is_present() -> bool {
                $(is_x86_feature_detected!($feature))&&+
            }
        };
    }

    level! { avx2, has_avx2, "avx2", "bmi1", "bmi2", "lzcnt", "popcnt" }
    level! { avx512, has_avx512, "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2", "lzcnt", "popcnt" }
}
