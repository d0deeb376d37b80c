//! Values that mark missing data, and the range of the values that do not.

use crate::{DType, Element, Error, Result, Scalar};

/// The value that marks missing data. NaN and the infinities need no naming.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fill {
    /// Nothing was said. A relative tolerance is refused for data that seems to have a fill value.
    #[default]
    Unnamed,
    /// Every finite value is data.
    None,
    /// Values with these bits are missing. It must have the array's type.
    Value(Scalar),
}

impl Fill {
    /// Names a fill value.
    pub fn of<T: Element>(value: T) -> Self {
        Self::Value(Scalar::of(value))
    }

    /// Reads `none`, or a number as [`Scalar::parse`] does.
    pub fn parse(text: &str, dtype: DType) -> Result<Self> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self::None);
        }
        if dtype.is_float() && Scalar::parse(text, DType::F64).is_err() {
            // A spelling of NaN or infinity, which are kept anyway.
            if text.parse::<f64>().is_ok() {
                return Ok(Self::Unnamed);
            }
        }
        Scalar::parse(text, dtype).map(Self::Value)
    }

    /// The named value, for an array of this type.
    pub(crate) fn value(self, dtype: DType) -> Result<Option<Scalar>> {
        match self {
            Self::Value(value) if value.dtype != dtype => Err(Error::invalid(format!(
                "the fill value {value} has type {}, but the array holds {dtype}",
                value.dtype
            ))),
            Self::Value(value) => Ok(Some(value)),
            Self::Unnamed | Self::None => Ok(None),
        }
    }
}
