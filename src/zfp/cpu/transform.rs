//! All steps between a tile's values and its blocks' planes, in both directions.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::block::{Blocks, MOST_WORDS};
use super::cast;
use super::lift::Lifting;
use super::suspect::Suspects;
use super::tile::{Tile, tile_rows};
use super::transpose::{Transposition, count_planes};
use super::vector::{Vector, Words};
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
    /// Each batch's [`cast::largest`].
    largest: [V; tile_rows(1) / 4],
    /// What [`Self::forward`] fills, and [`Self::inverse`] uses up.
    pub blocks: Blocks<S>,
}

impl<S: Simd, V: Vector<S>> Transform<S, V> {
    #[inline(always)]
    pub fn new(simd: S, plan: &Plan) -> Self {
        let (rows, block_size) = (tile_rows(plan.dims()), plan.block_size() as usize);
        let (zero, blocks) = (V::fill(simd, 0), rows / block_size * V::LEN);
        Self {
            simd,
            block_size,
            is_float: plan.dtype().is_float(),
            reversible: plan.params().is_reversible(),
            lifting: Lifting::new(plan),
            transposition: Transposition::new(plan.dims()),
            rows: vec![zero; rows],
            largest: [zero; tile_rows(1) / 4],
            blocks: Blocks {
                exponents: vec![0; blocks],
                depths: vec![0; blocks],
                planes: vec![Words::splat(simd, 0); rows + MOST_WORDS],
            },
        }
    }

    /// Prepares a tile's first `count` blocks.
    #[inline(always)]
    pub fn forward(
        &mut self,
        tile: &Tile<V::Element>,
        count: usize,
        suspects: &mut Suspects<S, V>,
    ) {
        let (size, Blocks { exponents, depths, planes }) = (self.block_size, &mut self.blocks);
        let rows = &mut self.rows[..count.div_ceil(V::LEN) * size];
        tile.load(self.simd, rows);
        let batches = occupied(rows, size);
        if batches.len() * size < rows.len() {
            exponents.fill(0);
            depths.fill(0);
            // Floats' exponents say that their planes are empty.
            if !self.is_float {
                planes[..rows.len()].fill(Words::splat(self.simd, 0));
            }
        }
        let rows = &mut rows[batches.start * size..batches.end * size];
        for (rows, batch) in rows.chunks_mut(size).zip(batches.clone()) {
            self.largest[batch] = cast::largest(rows, self.is_float);
            if self.is_float {
                cast::forward(rows, self.largest[batch], self.reversible)
                    .to_batch(exponents, batch);
            }
        }
        self.lifting.forward(rows);
        for (rows, batch) in rows.chunks(size).zip(batches.clone()) {
            suspects.watch(self.largest[batch], rows, &self.lifting);
            if self.reversible {
                count_planes(self.simd, rows).to_batch(depths, batch);
            }
        }
        self.transposition.forward(rows, &mut planes[batches.start * size..]);
    }

    /// Restores a tile's first `count` blocks, and leaves their planes zero for the next tile.
    #[inline(always)]
    pub fn inverse(&mut self, count: usize, tile: &mut Tile<V::Element>) {
        let (size, Blocks { exponents, planes, .. }) = (self.block_size, &mut self.blocks);
        let all_rows = &mut self.rows[..count.div_ceil(V::LEN) * size];
        let batches = occupied(&planes[..all_rows.len()], size);
        if batches.is_empty() {
            return tile.clear();
        }
        let range = batches.start * size..batches.end * size;
        if range.len() < all_rows.len() {
            all_rows.fill(V::fill(self.simd, 0));
        }
        let (rows, planes) = (&mut all_rows[range.clone()], &mut planes[range]);
        self.transposition.inverse(planes, rows);
        planes.fill(Words::splat(self.simd, 0));
        self.lifting.inverse(rows);
        if self.is_float {
            for (rows, batch) in rows.chunks_mut(size).zip(batches) {
                cast::inverse(rows, V::from_batch(self.simd, exponents, batch));
            }
        }
        tile.store(all_rows);
    }
}

/// The batches from the first to the last that has a bit set. The others, as in the empty parts of
/// a sparse field, need no transforms.
#[inline(always)]
fn occupied<S: Simd, V: SimdInt<S>>(vectors: &[V], block_size: usize) -> Range<usize> {
    let mut batches = 0..vectors.len() >> block_size.ilog2();
    while !batches.is_empty() && are_zero(&vectors[batches.start * block_size..][..block_size]) {
        batches.start += 1;
    }
    while batches.len() > 1 && are_zero(&vectors[(batches.end - 1) * block_size..][..block_size]) {
        batches.end -= 1;
    }
    batches
}

#[inline(always)]
fn are_zero<S: Simd, V: SimdInt<S>>(vectors: &[V]) -> bool {
    for &[a, b, c, d] in vectors.as_chunks().0 {
        if !(a | b | c | d).simd_eq(V::splat(a.token(), Default::default())).all_true() {
            return false;
        }
    }
    true
}
