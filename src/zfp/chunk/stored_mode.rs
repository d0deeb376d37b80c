//! A mode as a container's header holds it: a tag, then the mode's arguments as the user gave them.

use crate::Result;
use crate::io::{FieldReader, FieldWriter};
use crate::zfp::{Mode, Params};

const RATE: u64 = 1;
const PRECISION: u64 = 2;
const ACCURACY: u64 = 3;
const REVERSIBLE: u64 = 4;
const EXPERT: u64 = 5;

impl Mode {
    pub(crate) fn to_stored(self) -> Vec<u8> {
        let mut fields = FieldWriter::default();
        let mut put = |tag, arguments: &[u64], bits| {
            fields.put(tag, 8);
            arguments.iter().for_each(|&argument| fields.put(argument, bits));
        };
        match self {
            Self::Rate(rate) => put(RATE, &[rate.to_bits()], 64),
            Self::Precision(precision) => put(PRECISION, &[precision.into()], 32),
            Self::Accuracy(tolerance) => put(ACCURACY, &[tolerance.to_bits()], 64),
            Self::Reversible => put(REVERSIBLE, &[], 0),
            Self::Expert(Params { min_bits, max_bits, max_precision, min_exponent }) => {
                let arguments = [min_bits, max_bits, max_precision, min_exponent as u32];
                put(EXPERT, &arguments.map(u64::from), 32);
            }
        }
        fields.finish()
    }

    pub(crate) fn from_stored(bytes: &[u8]) -> Result<Self> {
        let mut fields = FieldReader::new(bytes, "the container's zfp mode");
        let mode = match fields.get(8)? {
            RATE => Self::Rate(f64::from_bits(fields.get(64)?)),
            PRECISION => Self::Precision(fields.get(32)? as u32),
            ACCURACY => Self::Accuracy(f64::from_bits(fields.get(64)?)),
            REVERSIBLE => Self::Reversible,
            EXPERT => Self::Expert(Params {
                min_bits: fields.get(32)? as u32,
                max_bits: fields.get(32)? as u32,
                max_precision: fields.get(32)? as u32,
                min_exponent: fields.get(32)? as i32,
            }),
            _ => return Err(fields.malformed()),
        };
        fields.finish().map(|()| mode)
    }
}
