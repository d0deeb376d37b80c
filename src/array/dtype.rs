//! Element types.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A Rust type that arrays can hold.
pub trait Element: bytemuck::Pod + Send + Sync {
    /// The same type at run time.
    const DTYPE: DType;
}

macro_rules! dtypes {
    ($($variant:ident $name:literal $element:ty),* $(,)?) => {
        /// The type of an array's values. They are stored little-endian.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl DType {
            /// Every type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name, as `--dtype` spells it.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The bytes of one value.
            pub const fn size(self) -> usize {
                match self { $(Self::$variant => size_of::<$element>(),)* }
            }
        }

        $(impl Element for $element { const DTYPE: DType = DType::$variant; })*
    };
}

dtypes! {
    F16 "f16" half::f16, Bf16 "bf16" half::bf16, F32 "f32" f32, F64 "f64" f64,
    I8 "i8" i8, I16 "i16" i16, I32 "i32" i32, I64 "i64" i64,
    U8 "u8" u8, U16 "u16" u16, U32 "u32" u32, U64 "u64" u64,
}

impl DType {
    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        self.exponent_bits() > 0
    }

    /// The width of a float's exponent, or 0.
    pub(crate) const fn exponent_bits(self) -> u32 {
        match self {
            Self::F16 => 5,
            Self::Bf16 | Self::F32 => 8,
            Self::F64 => 11,
            _ => 0,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|dtype| dtype.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|dtype| dtype.name()).collect();
            Error::invalid(format!("unknown type {name:?}: expected one of {}", names.join(", ")))
        })
    }
}
