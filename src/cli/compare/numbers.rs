//! The values of an array of any type, as numbers. `benches/` compiles this file too.

use std::borrow::Cow;

use bytemuck::pod_read_unaligned as read;
use gpress::{ArrayView, DType, Fill, Layout};
use half::{bf16, f16};
use rayon::prelude::*;

/// Any element, exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Float(f64),
    Integer(i128),
}

impl Number {
    /// Reads the bytes of one value.
    fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        match dtype {
            DType::F16 => Self::Float(read::<f16>(bytes).into()),
            DType::Bf16 => Self::Float(read::<bf16>(bytes).into()),
            DType::F32 => Self::Float(read::<f32>(bytes).into()),
            DType::F64 => Self::Float(read(bytes)),
            DType::I8 => Self::Integer(read::<i8>(bytes).into()),
            DType::I16 => Self::Integer(read::<i16>(bytes).into()),
            DType::I32 => Self::Integer(read::<i32>(bytes).into()),
            DType::I64 => Self::Integer(read::<i64>(bytes).into()),
            _unsigned => {
                Self::Integer(bytes.iter().rfold(0, |high, &byte| high << 8 | i128::from(byte)))
            }
        }
    }

    /// The nearest f64.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Float(value) => value,
            Self::Integer(value) => value as f64,
        }
    }

    /// Integers are subtracted before they are rounded, since f64 cannot tell large ones apart.
    pub fn minus(self, other: Self) -> f64 {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => (a - b) as f64,
            _ => self.to_f64() - other.to_f64(),
        }
    }
}

/// An array in C order, and the value that marks missing data in it.
pub struct Numbers<'a> {
    bytes: Cow<'a, [u8]>,
    layout: Layout,
    pub fill: Option<Number>,
    named: Fill,
}

impl<'a> Numbers<'a> {
    pub fn new(view: &ArrayView<'a>, named: Fill) -> gpress::Result<Self> {
        let fill = match named {
            Fill::Value(fill) if fill.dtype().is_float() => Some(Number::Float(fill.to_f64())),
            Fill::Value(fill) => fill.to_string().parse().ok().map(Number::Integer),
            Fill::Unnamed | Fill::None => None,
        };
        let layout = Layout::new(view.layout().dtype(), view.layout().shape())?;
        Ok(Self { bytes: view.dense_bytes()?, layout, fill, named })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn get(&self, index: usize) -> Number {
        let dtype = self.layout.dtype();
        Number::from_bytes(dtype, &self.bytes[index * dtype.size()..][..dtype.size()])
    }

    /// The value, unless it is NaN, infinite or the fill value.
    pub fn present(&self, index: usize) -> Option<Number> {
        let is_fill =
            |value: Number| Some(value) == self.fill || self.named.is_short_for(value.to_f64());
        Some(self.get(index)).filter(|&value| value.to_f64().is_finite() && !is_fill(value))
    }

    /// The lowest and the highest value that is present.
    pub fn extremes(&self) -> Option<(Number, Number)> {
        let present = (0..self.layout.len()).into_par_iter().filter_map(|at| self.present(at));
        present.map(|value| (value, value)).reduce_with(|a, b| {
            let lowest = if b.0.minus(a.0) < 0.0 { b.0 } else { a.0 };
            let highest = if b.1.minus(a.1) > 0.0 { b.1 } else { a.1 };
            (lowest, highest)
        })
    }

    /// The distance between the extremes, or 0 without any.
    pub fn range(&self) -> f64 {
        self.extremes().map_or(0.0, |(lowest, highest)| highest.minus(lowest))
    }
}
