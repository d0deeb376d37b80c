//! How far one array is from another.

use anyhow::{Result, ensure};
use gpress::{ArrayView, Fill};
use rayon::prelude::*;

use super::numbers::Numbers;

/// Fixed, so that sums do not depend on the number of threads.
const CHUNK: usize = 1 << 16;

/// Two arrays of one shape and of any types: an original, and what became of it.
pub struct Pair<'a> {
    pub a: Numbers<'a>,
    pub b: Numbers<'a>,
}

/// The errors over the places where both arrays are finite, but for those where both are missing.
#[derive(Clone, Copy, Debug)]
pub struct Errors {
    pub counts: Counts,
    pub rmse: f64,
    /// Of the first array, without its missing values.
    pub range: f64,
}

/// What one pass over a pair finds. Places are indices in C order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub compared: usize,
    pub max_error: f64,
    /// The first place with that error, unless it is zero.
    pub max_error_at: Option<usize>,
    /// The places with the same NaN, infinity or fill value on both sides.
    pub missing: usize,
    /// The places with one of those on one side, and something else on the other.
    pub mismatched: usize,
    pub first_mismatch: Option<usize>,
}

/// How the two values at one place differ.
#[derive(Clone, Copy)]
pub struct Difference {
    /// The second less the first, if they are compared.
    pub error: Option<f64>,
    pub mismatched: bool,
}

impl<'a> Pair<'a> {
    pub fn of(a: &ArrayView<'a>, b: &ArrayView<'a>, fill: Fill) -> Result<Self> {
        let (first, second) = (a.layout().shape(), b.layout().shape());
        ensure!(first == second, "the shapes differ: {first:?} and {second:?}");
        Ok(Self { a: Numbers::new(a, fill)?, b: Numbers::new(b, fill)? })
    }

    /// Whether both have the same type and the same bits.
    pub fn is_identical(&self) -> bool {
        self.a.layout() == self.b.layout() && self.a.bytes() == self.b.bytes()
    }

    pub fn difference(&self, index: usize) -> Difference {
        if let (Some(a), Some(b)) = (self.a.present(index), self.b.present(index)) {
            return Difference { error: Some(b.minus(a)), mismatched: false };
        }
        let (a, b) = (self.a.get(index), self.b.get(index));
        let both = |is: fn(f64) -> bool| is(a.to_f64()) && is(b.to_f64());
        let mismatched = !(a == b || b.minus(a) == 0.0 || both(f64::is_nan));
        Difference { error: (mismatched && both(f64::is_finite)).then(|| b.minus(a)), mismatched }
    }

    pub fn errors(&self) -> Errors {
        let places = || (0..self.a.layout().len()).into_par_iter();
        let counts = places()
            .map(|index| Counts::of(index, self.difference(index)))
            .reduce(Counts::default, Counts::then);
        // Relative to the largest error, squares neither overflow nor vanish.
        let largest = counts.max_error;
        let rmse = if largest > 0.0 && largest.is_finite() {
            let square =
                |index| self.difference(index).error.map_or(0.0, |e| (e / largest).powi(2));
            let sums: Vec<f64> =
                places().fold_chunks(CHUNK, || 0.0, |sum, index| sum + square(index)).collect();
            largest * (sums.iter().sum::<f64>() / counts.compared as f64).sqrt()
        } else {
            largest
        };
        Errors { counts, rmse, range: self.a.range() }
    }
}

impl Errors {
    /// 20 log10(range / RMSE), in dB: infinite without any error, and NaN if the range is 0 or overflows.
    pub fn psnr(&self) -> f64 {
        match (self.rmse, self.range) {
            (0.0, _) => f64::INFINITY,
            (_, 0.0 | f64::INFINITY) => f64::NAN,
            (rmse, range) => 20.0 * (range.log10() - rmse.log10()),
        }
    }
}

impl Counts {
    fn of(index: usize, Difference { error, mismatched }: Difference) -> Self {
        let max_error = error.map_or(0.0, f64::abs);
        Self {
            compared: error.is_some().into(),
            max_error,
            max_error_at: (max_error > 0.0).then_some(index),
            missing: (error.is_none() && !mismatched).into(),
            mismatched: mismatched.into(),
            first_mismatch: mismatched.then_some(index),
        }
    }

    fn then(self, later: Self) -> Self {
        Self {
            compared: self.compared + later.compared,
            missing: self.missing + later.missing,
            mismatched: self.mismatched + later.mismatched,
            first_mismatch: self.first_mismatch.or(later.first_mismatch),
            ..if later.max_error > self.max_error { later } else { self }
        }
    }
}
