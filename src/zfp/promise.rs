//! Refusing values that a plain stream would not give back as promised.

use rayon::prelude::*;

use super::plan::Plan;
use super::{BlockIndex, Mode, engine};
use crate::device::Engine;
use crate::number::{Number, THREAD_VALUES, load_bits, numbers, with_number, within};
use crate::{Array, ArrayView, Error, ErrorKind, Fill, Order, Result, Scalar};

/// What a lossy stream owes its values.
pub(super) struct Promise<'a> {
    plan: &'a Plan,
    mode: Mode,
    fill: Option<Scalar>,
}

impl<'a> Promise<'a> {
    pub fn new(plan: &'a Plan, mode: Mode, fill: Option<Scalar>) -> Self {
        Self { plan, mode, fill }
    }

    /// Whether the values need checking even if the encoder finds none suspect.
    pub fn escapes_the_encoder(&self) -> bool {
        let unseen = self.fill.is_some() || self.plan.params().is_reversible();
        unseen && !self.plan.is_unchecked() && !self.plan.is_lossless()
    }

    /// Names the first value that the blocks from bit `start` of `stream` fail. `first_row` is the
    /// index at which `values` start in the caller's array.
    pub fn check_stream(
        &self,
        values: &ArrayView<'_>,
        first_row: usize,
        stream: &[u8],
        start: u64,
        index: Option<&BlockIndex>,
    ) -> Result<()> {
        let (dtype, shape) = (self.plan.dtype(), self.plan.shape());
        let original = values.dense_bytes()?;
        let value_at = |bytes: &[u8], position: usize| Scalar {
            dtype,
            bits: load_bits(&bytes[position * dtype.size()..][..dtype.size()]),
        };
        let refuse = |position, fault: &str| {
            let mut index = values.layout().index_of(position);
            index[0] += first_row;
            let message = format!(
                "the value {} at index {index:?} {fault}: write a container, which keeps it, use \
                 the reversible mode, or use --unchecked to write what C would",
                value_at(&original, position)
            );
            Err(Error::new(ErrorKind::UnsupportedValue, message))
        };
        if let Some((position, fault)) = with_number!(dtype, T => self.first_unfit::<T>(&original))
        {
            return refuse(position, fault);
        }
        let Mode::Accuracy(tolerance) = self.mode else { return Ok(()) };
        let mut decoded = Array::zeros(dtype, shape, Order::C)?;
        engine::decode(Engine::Cpu, self.plan, stream, start, index, &mut decoded.view_mut())?;
        let miss = with_number!(dtype, T => search(&original, decoded.bytes(), |a: T, b| {
            (!within(a.to_f64(), b.to_f64(), tolerance)).then_some(())
        }));
        miss.map_or(Ok(()), |(position, ())| {
            let decoded = value_at(decoded.bytes(), position);
            refuse(position, &format!("would come back as {decoded}, outside the {}", self.mode))
        })
    }

    fn first_unfit<T: Number>(&self, values: &[u8]) -> Option<(usize, &'static str)> {
        let too_large = self.plan.suspect_magnitude().filter(|_| !T::DTYPE.is_float());
        search(values, values, |value: T, _| {
            if !value.is_finite() {
                Some("cannot be stored in a lossy zfp stream")
            } else if self.fill.is_some_and(|fill| Fill::Value(fill).marks(value)) {
                Some("is the fill value, which a lossy zfp stream would change")
            } else if too_large.is_some_and(|limit| value.magnitude() >= limit) {
                Some("needs the top two bits, which a lossy zfp stream cannot hold")
            } else {
                None
            }
        })
    }
}

/// The first position at which `fault` finds something in a pair of values, and what it finds.
fn search<T: Number, Fault: Send>(
    first: &[u8],
    second: &[u8],
    fault: impl Fn(T, T) -> Option<Fault> + Sync,
) -> Option<(usize, Fault)> {
    let piece = THREAD_VALUES * size_of::<T>();
    let pieces = first.par_chunks(piece).zip(second.par_chunks(piece));
    pieces.enumerate().find_map_first(|(number, (first, second))| {
        let mut pairs = (number * THREAD_VALUES..).zip(numbers(first).zip(numbers(second)));
        pairs.find_map(|(position, (a, b))| Some((position, fault(a, b)?)))
    })
}
