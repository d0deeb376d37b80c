//! All steps between a tile's values and its blocks' planes, in both directions.

use fearless_simd::prelude::*;

use super::block::{Group, MOST_WORDS};
use super::cast;
use super::lift::Lifting;
use super::suspect::Suspects;
use super::tile::{Tile, tile_rows};
use super::transpose::{Transposition, count_planes};
use super::vector::{GROUP, Vector, Words};
use crate::zfp::plan::Plan;

pub(super) struct Transform<S: Simd, V> {
    simd: S,
    block_size: usize,
    is_float: bool,
    reversible: bool,
    lifting: Lifting,
    transposition: Transposition,
    /// Each batch's values or coefficients.
    rows: Vec<V>,
    batches: Vec<Batch<V>>,
    /// Each group's planes, and the spare words that the decoder asks for.
    planes: Vec<Words<S>>,
}

/// What the encoder knows of each block in a batch.
#[derive(Clone, Copy)]
struct Batch<V> {
    largest: V,
    exponents: V,
    depths: V,
}

impl<S: Simd, V: Vector<S>> Transform<S, V> {
    #[inline(always)]
    pub fn new(simd: S, plan: &Plan) -> Self {
        let (rows, block_size) = (tile_rows(plan.dims()), plan.block_size() as usize);
        let zero = V::fill(simd, 0);
        Self {
            simd,
            block_size,
            is_float: plan.dtype().is_float(),
            reversible: plan.params().is_reversible(),
            lifting: Lifting::new(plan),
            transposition: Transposition::new(plan.dims()),
            rows: vec![zero; rows],
            batches: vec![
                Batch { largest: zero, exponents: zero, depths: zero };
                rows / block_size
            ],
            planes: vec![Words::splat(simd, 0); rows + MOST_WORDS],
        }
    }

    /// Prepares the [groups](Self::group) of a tile's first `blocks` blocks.
    #[inline(always)]
    pub fn forward(
        &mut self,
        tile: &Tile<V::Element>,
        blocks: usize,
        suspects: &mut Suspects<S, V>,
    ) {
        let rows = &mut self.rows[..blocks.div_ceil(V::LEN) * self.block_size];
        tile.load(self.simd, rows);
        if self.is_float && are_zero(rows) {
            for batch in &mut self.batches {
                batch.exponents = V::fill(self.simd, 0);
            }
            return;
        }
        for (rows, batch) in rows.chunks_mut(self.block_size).zip(&mut self.batches) {
            batch.largest = cast::largest(rows, self.is_float);
            if self.is_float {
                batch.exponents = cast::forward(rows, batch.largest, self.reversible);
            }
        }
        self.lifting.forward(rows);
        for (rows, batch) in rows.chunks(self.block_size).zip(&mut self.batches) {
            suspects.watch(batch.largest, rows, &self.lifting);
            if self.reversible {
                batch.depths = count_planes(self.simd, rows);
            }
        }
        self.transposition.forward(rows, &mut self.planes);
    }

    #[inline(always)]
    pub fn group(&self, number: usize) -> Group<'_, S> {
        let (per_batch, words) = (V::LEN / GROUP, self.block_size * V::BITS as usize / 64);
        let Batch { exponents, depths, .. } = &self.batches[number / per_batch];
        Group {
            exponents: exponents.group(number % per_batch),
            depths: depths.group(number % per_batch),
            planes: &self.planes[number * words..][..words],
        }
    }

    /// Zeroed planes, for the decoder to fill before [`Self::inverse`].
    #[inline(always)]
    pub fn empty_planes(&mut self) -> &mut [Words<S>] {
        self.planes[..self.rows.len()].fill(Words::splat(self.simd, 0));
        &mut self.planes
    }

    /// Restores a tile's first `blocks` blocks. `exponents` has one for each block of a full tile.
    #[inline(always)]
    pub fn inverse(&mut self, exponents: &[u32], blocks: usize, tile: &mut Tile<V::Element>) {
        let rows = &mut self.rows[..blocks.div_ceil(V::LEN) * self.block_size];
        if are_zero(&self.planes[..rows.len()]) {
            return tile.clear();
        }
        self.transposition.inverse(&self.planes, rows);
        self.lifting.inverse(rows);
        if self.is_float {
            for (rows, exponents) in
                rows.chunks_mut(self.block_size).zip(exponents.chunks_exact(V::LEN))
            {
                cast::inverse(rows, V::from_lanes(self.simd, |lane| exponents[lane].into()));
            }
        }
        tile.store(rows);
    }
}

/// Whether no bit is set, as in the empty parts of a sparse field, which need no transforms.
#[inline(always)]
fn are_zero<S: Simd, V: SimdInt<S>>(vectors: &[V]) -> bool {
    for vector in vectors {
        if !vector.simd_eq(V::splat(vector.token(), Default::default())).all_true() {
            return false;
        }
    }
    true
}
