//! Encoding: threads code pieces into buffers of their own, which are then joined.

use std::num::Wrapping;

use rayon::prelude::*;

use super::block::{Batch, Coder};
use super::grid::Grid;
use super::isa::dispatch;
use super::lanes::{LANES, Lanes, Word};
use super::piece::{Piece, Tally};
use super::{cast, lift, transpose};
use crate::zfp::BlockIndex;
use crate::zfp::bits::BitStream;
use crate::zfp::engine::Encoded;
use crate::zfp::plan::Plan;
use crate::{ArrayView, Result};

/// The pieces that a thread codes, on average, before they are joined and the buffers used again.
const PIECES_PER_THREAD: usize = 16;

/// Appends the blocks of `values`, which has the plan's type and shape.
pub(crate) fn encode(plan: &Plan, values: &ArrayView<'_>, out: &mut BitStream) -> Result<Encoded> {
    let encode_piece = match plan.dtype().size() {
        4 => encode_piece::<Wrapping<i32>>,
        _ => encode_piece::<Wrapping<i64>>,
    };
    let pieces = Piece::all(plan);
    let wave = if super::is_parallel(&pieces) {
        PIECES_PER_THREAD * rayon::current_num_threads()
    } else {
        1
    };
    let mut parts = vec![Part::default(); wave.min(pieces.len())];
    let (mut lengths, mut suspect) = (Vec::new(), false);
    for pieces in pieces.chunks(wave) {
        let parts = &mut parts[..pieces.len()];
        match parts {
            [part] => encode_piece(plan, values, &pieces[0], part),
            _ => (pieces, &mut *parts)
                .into_par_iter()
                .for_each(|(piece, part)| encode_piece(plan, values, piece, part)),
        }
        for part in parts {
            out.append(bytemuck::cast_slice(&part.words), 0..part.bits as u64)?;
            lengths.extend_from_slice(&part.lengths);
            suspect |= part.suspect;
        }
    }
    let index = plan.fixed_block_bits().is_none().then_some(BlockIndex { lengths });
    Ok(Encoded { index, suspect })
}

/// One piece's part of the stream.
#[derive(Clone, Default)]
struct Part {
    words: Vec<u64>,
    bits: usize,
    lengths: Vec<u16>,
    suspect: bool,
}

fn encode_piece<W: Word>(plan: &Plan, field: &ArrayView<'_>, piece: &Piece, part: &mut Part) {
    let (grid, coder) = (Grid::new(field.layout()), Coder::new(plan));
    let mut values = vec![[W::ZERO; LANES]; plan.block_size() as usize];
    let (mut batch, mut tally) = (Batch::new(plan), Tally::new(plan, piece, 0));
    part.suspect = false;
    for blocks in piece.batches() {
        batch.count = blocks.len();
        part.suspect |= dispatch(
            #[inline(always)]
            |_| {
                grid.gather(field.bytes(), blocks, &mut values);
                transform(plan, &mut values, &mut batch)
            },
        );
        let needed = tally.position / 64 + coder.room();
        if part.words.len() < needed {
            part.words.resize(needed, 0);
        }
        coder.encode(&mut batch, &mut part.words, tally.position);
        tally.add(&batch);
    }
    (part.bits, part.lengths) = (tally.position, tally.lengths);
}

/// Turns values into the batch's planes, and tells whether any was suspect.
#[inline(always)]
fn transform<W: Word>(plan: &Plan, values: &mut [Lanes<W>], batch: &mut Batch) -> bool {
    let reversible = plan.params().is_reversible();
    let largest;
    if plan.dtype().is_float() {
        largest = cast::largest(values, |bits| bits & W::MAX);
        batch.exponents = cast::forward(values, reversible);
    } else {
        largest = cast::largest(values, |value| value ^ value.sign());
    }
    lift::forward(values, plan.dims(), reversible);
    let union = transpose::forward(values, plan.dims(), &mut batch.planes);
    if reversible {
        batch.depths =
            union.map(|bits| (W::BITS as u32).saturating_sub(bits.get().trailing_zeros()));
    }
    plan.suspect_magnitude()
        .is_some_and(|limit| largest[..batch.count].iter().any(|bits| bits.get() >= limit))
}
