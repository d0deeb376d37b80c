//! zfp's modes, and the four parameters that each of them comes down to.

use crate::{DType, Error, Result};

/// How zfp decides where to cut each block of 4^d values short.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// This many bits a value, rounded to whole bits a block.
    Rate(f64),
    /// This many bit planes a block, from 1 to 64.
    Precision(u32),
    /// As many bit planes as this absolute tolerance needs.
    Accuracy(f64),
    /// Without loss.
    Reversible,
    /// zfp's own parameters.
    Expert(Params),
}

/// zfp's parameters, as in `zfp_stream_set_params`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Params {
    /// Shorter blocks are padded to this many bits.
    pub min_bits: u32,
    /// Longer blocks are cut at this many bits.
    pub max_bits: u32,
    /// The most bit planes coded.
    pub max_precision: u32,
    /// The exponent of the lowest bit plane coded. Under -1074 it selects the reversible coder.
    pub min_exponent: i32,
}

impl Params {
    /// zfp's defaults, under which no limit is ever reached.
    pub const UNLIMITED: Self =
        Self { min_bits: 1, max_bits: 16658, max_precision: 64, min_exponent: -1074 };

    /// The longest block that zfp's header can describe.
    pub const MAX_BLOCK_BITS: u32 = 1 << 15;

    /// Whether these select the reversible coder.
    pub fn is_reversible(&self) -> bool {
        self.min_exponent < Self::UNLIMITED.min_exponent
    }
}

impl Mode {
    /// The parameters that C zfp sets for this mode.
    pub(crate) fn params(self, dtype: DType, dims: usize) -> Result<Params> {
        let unlimited = Params::UNLIMITED;
        match self {
            Self::Rate(rate) if rate > 0.0 && rate.is_finite() => {
                let bits = (f64::from(1 << (2 * dims)) * rate + 0.5) as u32;
                let bits = bits.max(block_header_bits(dtype, false)).max(1);
                Ok(Params { min_bits: bits, max_bits: bits, ..unlimited })
            }
            Self::Rate(rate) => {
                Err(Error::invalid(format!("the rate must be a positive number, not {rate}")))
            }
            Self::Precision(max_precision) => Ok(Params { max_precision, ..unlimited }),
            Self::Accuracy(tolerance) if tolerance >= 0.0 && tolerance.is_finite() => {
                Ok(Params { min_exponent: floor_log2(tolerance), ..unlimited })
            }
            Self::Accuracy(tolerance) => Err(Error::invalid(format!(
                "the tolerance must be a finite number from 0 up, not {tolerance}"
            ))),
            Self::Reversible => {
                Ok(Params { min_exponent: unlimited.min_exponent - 1, ..unlimited })
            }
            Self::Expert(params) => Ok(params),
        }
    }
}

/// The most bits that precede a block's planes: flags, exponent and, if reversible, precision.
pub(crate) const fn block_header_bits(dtype: DType, reversible: bool) -> u32 {
    let flag = dtype.is_float() as u32;
    let precision = (8 * dtype.size()).ilog2();
    flag + dtype.exponent_bits() + if reversible { flag + precision } else { 0 }
}

/// Exact for subnormals too. Zero gives the lowest exponent.
fn floor_log2(value: f64) -> i32 {
    match value.abs().to_bits() {
        bits if bits >> 52 == 0 => bits.max(1).ilog2() as i32 - 1074,
        bits => (bits >> 52) as i32 - 1023,
    }
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Rate(rate) => write!(f, "rate {rate}"),
            Self::Precision(precision) => write!(f, "precision {precision}"),
            Self::Accuracy(tolerance) => write!(f, "tolerance {tolerance:?}"),
            Self::Reversible => write!(f, "reversible"),
            Self::Expert(Params { min_bits, max_bits, max_precision, min_exponent }) => {
                write!(f, "expert {min_bits},{max_bits},{max_precision},{min_exponent}")
            }
        }
    }
}
