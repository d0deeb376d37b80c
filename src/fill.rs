//! Values that mark missing data, and the range of the values that do not.

use crate::number::{Number, numbers, with_number};
use crate::{ArrayView, DType, Device, Element, Error, ErrorKind, Result, Scalar};

/// A largest magnitude from here up that repeats is taken for a fill value.
const LIKELY_FILL: f64 = 1e19;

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
        // NaN and the infinities are kept anyway.
        if dtype.is_float() && text.parse().is_ok_and(|value: f64| !value.is_finite()) {
            return Ok(Self::Unnamed);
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

impl Device {
    /// The tolerance that is a fraction of the range of an array's finite values, the fill value
    /// left out. It is 0 if they are all equal.
    ///
    /// Under [`Fill::Unnamed`] it refuses values whose largest magnitude is 1e19 or more and
    /// repeats, since a fill value would make the tolerance swallow all the data. So it does if
    /// the named value misses that one by under 1%.
    pub fn absolute_tolerance(
        &self,
        values: &ArrayView<'_>,
        relative: f64,
        fill: Fill,
    ) -> Result<f64> {
        if !(relative >= 0.0 && relative.is_finite()) {
            return Err(Error::invalid(format!(
                "the relative tolerance must be a finite number from 0 up, not {relative}"
            )));
        }
        // `auto` stays on the CPU, which scans values faster than it could upload them.
        let (dtype, engine) = (values.layout().dtype(), self.engine(0));
        let Some(range) = engine.finite_range(values, fill.value(dtype)?)? else { return Ok(0.0) };
        let [low, high] = range.map(Scalar::to_f64);
        let largest = low.abs().max(high.abs());
        let overlooked = match fill {
            Fill::Unnamed => true,
            Fill::None => false,
            // It was probably named with too few digits.
            Fill::Value(named) => (named.to_f64().abs() / largest - 1.0).abs() < 0.01,
        };
        if overlooked
            && largest >= LIKELY_FILL
            && let Some(value) =
                repeated(values, range.into_iter().filter(|it| it.to_f64().abs() == largest))?
        {
            let message = format!(
                "the value {value} repeats and looks like a fill value, which would set the range: \
                 name it with --fill {value}, or take it as data with --fill none"
            );
            return Err(Error::new(ErrorKind::UnsupportedValue, message));
        }
        let tolerance = match high - low {
            // Integers over 2^53 would be rounded before the subtraction.
            _ if !dtype.is_float() => with_number!(dtype, T => {
                let [low, high] = range.map(|it| T::with_bits(it.bits).to_int());
                relative * (high - low) as f64
            }),
            f64::INFINITY => relative * high - relative * low,
            range => relative * range,
        };
        Ok(tolerance.min(f64::MAX))
    }
}

/// The first candidate that occurs more than once.
fn repeated(
    values: &ArrayView<'_>,
    mut candidates: impl Iterator<Item = Scalar>,
) -> Result<Option<Scalar>> {
    let bytes = values.dense_bytes()?;
    Ok(candidates.find(|&candidate| {
        with_number!(candidate.dtype, T => {
            numbers::<T>(&bytes).filter(|&value| Scalar::of(value) == candidate).nth(1).is_some()
        })
    }))
}
