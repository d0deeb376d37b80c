//! All steps between a tile's values and its blocks' planes, in both directions.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::block::Blocks;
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
        let (zero, block_size) = (V::fill(simd, 0), plan.block_size() as usize);
        let batches = (plan.block_count() as usize).div_ceil(V::LEN);
        let rows = tile_rows(plan.dims()).min(batches * block_size);
        let blocks = rows / block_size * V::LEN;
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
                planes: vec![Words::splat(simd, 0); rows + block_size],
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
        let all = count.div_ceil(V::LEN);
        let batches = occupied(
            all,
            size,
            #[inline(always)]
            |quad| tile.quad::<S, V>(self.simd, quad),
        );
        if batches.len() < all {
            exponents.fill(0);
            depths.fill(0);
            // Floats' exponents say that their planes are empty.
            if !self.is_float {
                planes.fill(Words::splat(self.simd, 0));
            }
        }
        let (first, rows) = (batches.start * size, &mut self.rows[..batches.len() * size]);
        tile.load(self.simd, first, rows);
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
        self.transposition.forward(rows, &mut planes[first..]);
    }

    /// Restores a tile's first `count` blocks, and leaves their planes zero for the next tile.
    #[inline(always)]
    pub fn inverse(&mut self, count: usize, tile: &mut Tile<V::Element>) {
        let (size, Blocks { exponents, planes, .. }) = (self.block_size, &mut self.blocks);
        let all = count.div_ceil(V::LEN);
        let batches = occupied(
            all,
            size,
            #[inline(always)]
            |quad| planes.as_chunks().0[quad],
        );
        if batches.len() < all {
            tile.clear();
        }
        let (first, rows) = (batches.start * size, &mut self.rows[..batches.len() * size]);
        let planes = &mut planes[first..][..rows.len()];
        self.transposition.inverse(planes, rows);
        planes.fill(Words::splat(self.simd, 0));
        self.lifting.inverse(rows);
        if self.is_float {
            for (rows, batch) in rows.chunks_mut(size).zip(batches) {
                cast::inverse(rows, V::from_batch(self.simd, exponents, batch));
            }
        }
        tile.store(first, rows);
    }
}

/// Of `count` batches, those from the first to the last that has a bit set. The others, as in the
/// empty parts of a sparse field, need no transforms. `quad` gives their vectors four at a time.
#[inline(always)]
fn occupied<S: Simd, V: SimdInt<S>>(
    count: usize,
    block_size: usize,
    quad: impl Fn(usize) -> [V; 4],
) -> Range<usize> {
    let (mut batches, quads) = (0..count, block_size / 4);
    while !batches.is_empty() && are_zero(batches.start * quads, quads, &quad) {
        batches.start += 1;
    }
    while batches.len() > 1 && are_zero((batches.end - 1) * quads, quads, &quad) {
        batches.end -= 1;
    }
    batches
}

#[inline(always)]
fn are_zero<S: Simd, V: SimdInt<S>>(
    first: usize,
    count: usize,
    quad: &impl Fn(usize) -> [V; 4],
) -> bool {
    for number in first..first + count {
        let [a, b, c, d] = quad(number);
        if !(a | b | c | d).simd_eq(V::splat(a.token(), Default::default())).all_true() {
            return false;
        }
    }
    true
}
