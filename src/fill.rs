//! Values that mark missing data, and the range of the values that do not.

use crate::number::{Number, numbers, with_number};
use crate::{ArrayView, DType, Device, Element, Error, ErrorKind, Result, Scalar};

/// A largest magnitude from here up that repeats is taken for a fill value.
const LIKELY_FILL: f64 = 1e19;
/// How far off such a value may be named.
const ROUNDING: f64 = 0.01;

/// The value that marks missing data. NaN and the infinities need no naming.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fill {
    /// Nothing was said. A relative tolerance is refused for data that seems to have a fill value.
    #[default]
    Unnamed,
    /// Every finite value is data.
    None,
    /// Values with these bits are missing, and those that it [is short for](Self::is_short_for). It
    /// must have the array's type.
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

    /// Whether a float from 1e19 up is named, and lies within 1% of `value`. Such fill values are
    /// often quoted with too few digits, as netCDF's 9.969209968386869e36 is.
    #[inline]
    pub fn is_short_for(self, value: f64) -> bool {
        value.abs() >= LIKELY_FILL
            && matches!(self, Self::Value(named)
                if named.dtype.is_float() && (named.to_f64() / value - 1.0).abs() < ROUNDING)
    }

    /// Whether a value of the array is missing.
    #[inline]
    pub(crate) fn marks<T: Number>(self, value: T) -> bool {
        matches!(self, Self::Value(named) if named.bits == value.bits())
            || self.is_short_for(value.to_f64())
    }

    /// The range of the data, from a `scan` that leaves out one exact value: the named one, or the
    /// only one that it is short for.
    pub(crate) fn left_out_of(
        self,
        dtype: DType,
        scan: impl Fn(Option<Scalar>) -> Result<Option<[Scalar; 2]>>,
    ) -> Result<Option<[Scalar; 2]>> {
        let meant = |range: Option<[Scalar; 2]>| {
            range.into_iter().flatten().find(|end| self.is_short_for(end.to_f64()))
        };
        let range = scan(self.value(dtype)?)?;
        let Some(value) = meant(range) else { return Ok(range) };
        let without = scan(Some(value))?;
        Ok(if meant(without).is_none() { without } else { range })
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
    /// repeats, since a fill value would make the tolerance swallow all the data.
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
        let range = fill.left_out_of(dtype, |fill| engine.finite_range(values, fill))?;
        let Some(range) = range else { return Ok(0.0) };
        let [low, high] = range.map(Scalar::to_f64);
        let largest = low.abs().max(high.abs());
        if (fill == Fill::Unnamed || fill.is_short_for(low) || fill.is_short_for(high))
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
