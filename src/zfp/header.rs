//! zfp's full header: 32 bits of magic, 52 of type and shape, and 12 or 64 of parameters.

use super::bits::{BitStream, word_at};
use super::plan::Plan;
use super::{Mode, Params};
use crate::{DType, Error, ErrorKind, Result};

/// The letters that start a header. The codec's version follows.
pub(crate) const MAGIC: &[u8] = b"zfp";
/// The bytes that the long form reaches into.
pub(super) const MAX_BYTES: usize = (MODE_START + LONG_MODE_BITS).div_ceil(8) as usize;

const CODEC_VERSION: u8 = 5;
const TYPES: [DType; 4] = [DType::I32, DType::I64, DType::F32, DType::F64];
const SHAPE_BITS: usize = 48;
const FIELD_START: u64 = 32;
const MODE_START: u64 = 84;
const SHORT_MODE_BITS: u64 = 12;
const LONG_MODE_BITS: u64 = 64;

// The short form's codes, in rising order. The rates start at 0.
const FIRST_PRECISION: u64 = 2048;
const REVERSIBLE: u64 = 2176;
const FIRST_ACCURACY: u64 = 2177;
const LONG_FORM: u64 = 4095;
/// The long form adds this to the exponent.
const EXPONENT_BIAS: i64 = 16495;

/// The header that C writes for this plan.
pub(super) fn write(plan: &Plan) -> Result<BitStream> {
    let axis_bits = SHAPE_BITS / plan.dims();
    let mut field = 0;
    for &len in plan.shape() {
        if (len as u64 - 1) >> axis_bits != 0 {
            let message = format!(
                "zfp's header holds axes of up to {} values in {}D, not {len}: use a container",
                1u64 << axis_bits,
                plan.dims()
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        field = field << axis_bits | (len as u64 - 1);
    }
    let dtype = TYPES.iter().take_while(|&&dtype| dtype != plan.dtype()).count();
    field = field << 4 | (plan.dims() as u64 - 1) << 2 | dtype as u64;

    let mut header = BitStream::after([MAGIC, &[CODEC_VERSION]].concat());
    header.append(&field.to_le_bytes(), 0..MODE_START - FIELD_START)?;
    header.append(&mode_code(plan.params()).to_le_bytes(), 0..bits(plan.params()) - MODE_START)?;
    Ok(header)
}

/// The length of the header that C writes for these parameters.
pub(super) fn bits(params: Params) -> u64 {
    MODE_START + if mode_code(params) < LONG_FORM { SHORT_MODE_BITS } else { LONG_MODE_BITS }
}

/// What a header says, and its length in bits.
pub(super) fn read(bytes: &[u8]) -> Result<(DType, Vec<usize>, Params, u64)> {
    if bytes.iter().zip(MAGIC).any(|(found, expected)| found != expected) {
        return Err(Error::corrupt("the data does not start with a zfp header"));
    }
    let long = word_at(bytes, MODE_START) & LONG_FORM == LONG_FORM;
    let mode_bits = if long { LONG_MODE_BITS } else { SHORT_MODE_BITS };
    if (bytes.len() as u64) < (MODE_START + mode_bits).div_ceil(8) {
        return Err(Error::corrupt("the zfp stream is truncated inside its header"));
    }
    let version = bytes[MAGIC.len()];
    if version != CODEC_VERSION {
        return Err(Error::corrupt(format!(
            "the zfp stream has codec version {version}, and only {CODEC_VERSION} can be read"
        )));
    }
    let field = word_at(bytes, FIELD_START);
    let dims = (field >> 2 & 3) as usize + 1;
    let axis_bits = SHAPE_BITS / dims;
    let len = |axis| (field >> (4 + axis * axis_bits) & ((1 << axis_bits) - 1)) as usize + 1;
    let params = mode_params(word_at(bytes, MODE_START) & u64::MAX >> (64 - mode_bits));
    let shape = (0..dims).rev().map(len).collect();
    Ok((TYPES[(field & 3) as usize], shape, params, MODE_START + mode_bits))
}

/// The simplest mode that comes down to exactly these parameters.
pub(super) fn mode_of(params: Params, dtype: DType, dims: usize) -> Mode {
    let named = [
        Mode::Rate(f64::from(params.max_bits) / f64::from(1 << (2 * dims))),
        Mode::Precision(params.max_precision),
        Mode::Reversible,
        Mode::Accuracy(f64::from(params.min_exponent).exp2()),
    ];
    let fits = |mode: &Mode| mode.params(dtype, dims) == Ok(params);
    named.into_iter().find(fits).unwrap_or(Mode::Expert(params))
}

/// Whatever is clamped here lies past the point where it changes a block.
fn mode_code(params: Params) -> u64 {
    let Params { min_bits, max_bits, max_precision, min_exponent } = params;
    let unlimited = Params::UNLIMITED;
    let any_length = min_bits <= unlimited.min_bits && max_bits >= unlimited.max_bits;
    let all_planes = max_precision >= unlimited.max_precision;
    let exponent = i64::from(min_exponent) - i64::from(unlimited.min_exponent);
    let (max_bits, precision) = (u64::from(max_bits), u64::from(max_precision));
    match exponent {
        _ if params == unlimited => {}
        0 if u64::from(min_bits) == max_bits && all_planes && max_bits <= FIRST_PRECISION => {
            return max_bits - 1;
        }
        0 if any_length => return FIRST_PRECISION + precision - 1,
        ..0 if any_length && all_planes => return REVERSIBLE,
        1.. if any_length && all_planes && FIRST_ACCURACY + (exponent as u64) < LONG_FORM => {
            return FIRST_ACCURACY + exponent as u64;
        }
        _ => {}
    }
    let length = |bits: u64| bits.clamp(1, Params::MAX_BLOCK_BITS.into()) - 1;
    let exponent = (i64::from(min_exponent) + EXPONENT_BIAS).clamp(0, 0x7fff) as u64;
    let lengths = length(max_bits) << 27 | length(min_bits.into()) << 12;
    exponent << 49 | (precision - 1) << 42 | lengths | LONG_FORM
}

fn mode_params(code: u64) -> Params {
    let unlimited = Params::UNLIMITED;
    let above = |first: u64| (code - first) as u32 + 1;
    let with_exponent =
        |offset| Params { min_exponent: unlimited.min_exponent + offset, ..unlimited };
    match code {
        0..FIRST_PRECISION => Params { min_bits: above(0), max_bits: above(0), ..unlimited },
        FIRST_PRECISION..REVERSIBLE => {
            Params { max_precision: above(FIRST_PRECISION), ..unlimited }
        }
        REVERSIBLE => with_exponent(-1),
        FIRST_ACCURACY..LONG_FORM => with_exponent((code - FIRST_ACCURACY) as i32),
        _ => Params {
            min_bits: (code >> 12 & 0x7fff) as u32 + 1,
            max_bits: (code >> 27 & 0x7fff) as u32 + 1,
            max_precision: (code >> 42 & 0x7f) as u32 + 1,
            min_exponent: ((code >> 49) as i64 - EXPONENT_BIAS) as i32,
        },
    }
}
