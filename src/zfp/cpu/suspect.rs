//! Finding, while encoding, the blocks that may not come back as the mode promises.

use fearless_simd::prelude::*;

use super::cast;
use super::lift::Lifting;
use super::transpose::keep_top_planes;
use super::vector::Vector;
use crate::zfp::plan::Plan;

pub(super) struct Suspects<S, V> {
    simd: S,
    /// See [`Plan::suspect_magnitude`].
    limit: Option<u64>,
    largest: V,
    /// The exponent field and top fraction bit of the largest value of a block that can wrap.
    risky: Option<V>,
    few_planes: u32,
    wraps: bool,
}

impl<S: Simd, V: Vector<S>> Suspects<S, V> {
    #[inline(always)]
    pub fn new(simd: S, plan: &Plan) -> Self {
        let limit = plan.suspect_magnitude();
        let field = i64::from(plan.params().min_exponent) + cast::bias::<S, V>() as i64 - 2;
        let risky = u64::try_from(field).ok().filter(|_| plan.checks_tolerance());
        Self {
            simd,
            limit,
            largest: V::fill(simd, 0),
            risky: risky.map(|field| V::fill(simd, 2 * field + 1)),
            few_planes: 2 * plan.dims() as u32 + 1,
            wraps: false,
        }
    }

    /// Looks at a batch's `coefficients` and at each block's `largest` magnitude.
    ///
    /// A tolerance of two to four times a block's values leaves it 2d + 1 planes. Their error can
    /// carry a value in the top quarter of the integers' range past the highest integer, where it
    /// wraps and misses the tolerance. More planes err less, and with fewer a wrap is tolerable.
    #[inline(always)]
    pub fn watch(&mut self, largest: V, coefficients: &[V], lifting: &Lifting) {
        self.largest = self.largest.max(largest);
        let Some(risky) = self.risky else { return };
        let at_risk = (largest >> (V::FRACTION_BITS - 1)).simd_eq(risky);
        if at_risk.any_true() {
            let mut decoded = coefficients.to_vec();
            keep_top_planes(&mut decoded, self.few_planes);
            lifting.inverse(&mut decoded);
            // Whatever wraps lands in the outer eighth of the other side.
            let outer = V::fill(self.simd, 7 << (V::BITS - 4));
            self.wraps |= (at_risk & cast::largest(&decoded, false).simd_ge(outer)).any_true();
        }
    }

    #[inline(always)]
    pub fn any(&self) -> bool {
        let largest = self.largest.reduce_max().into() as u64;
        self.wraps || self.limit.is_some_and(|limit| largest >= limit)
    }
}
