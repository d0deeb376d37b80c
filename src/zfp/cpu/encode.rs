//! Encoding: threads code pieces into buffers of their own, which are then joined.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, i64x8};
use rayon::prelude::*;

use super::bitio::{Writer, join};
use super::block::Coder;
use super::isa::dispatch;
use super::piece::{Piece, is_parallel};
use super::suspect::Suspects;
use super::tile::Tile;
use super::transform::Transform;
use super::vector::Vector;
use crate::zfp::BlockIndex;
use crate::zfp::bits::BitStream;
use crate::zfp::engine::Encoded;
use crate::zfp::plan::Plan;
use crate::{ArrayView, Result};

/// The pieces that a thread codes, on average, before they are joined and the buffers used again.
const PIECES_PER_THREAD: usize = 16;

/// Appends the blocks of `values`, which has the plan's type and shape.
pub(crate) fn encode(plan: &Plan, values: &ArrayView<'_>, out: &mut BitStream) -> Result<Encoded> {
    let encode_piece = |(piece, part): (&Piece, &mut Writer)| {
        dispatch!(simd => match plan.dtype().size() {
            4 => encode_piece::<_, i32x16<_>>(simd, values, piece, part),
            _ => encode_piece::<_, i64x8<_>>(simd, values, piece, part),
        })
    };
    let pieces = Piece::all(plan);
    let wave =
        if is_parallel(&pieces) { PIECES_PER_THREAD * rayon::current_num_threads() } else { 1 };
    let mut parts = vec![Writer::default(); wave.min(pieces.len())];
    let (mut lengths, mut suspect) = (Vec::new(), false);
    // One word more lets the caller pad the stream in place.
    out.reserve((plan.min_bits() / 8 + 8) as usize)?;
    for pieces in pieces.chunks(wave) {
        let parts = &mut parts[..pieces.len()];
        let summaries = match parts {
            [part] => vec![encode_piece((&pieces[0], part))],
            _ => pieces.par_iter().zip(&mut *parts).map(encode_piece).collect(),
        };
        join(parts, out)?;
        for summary in summaries {
            lengths.extend(summary.run_lengths);
            suspect |= summary.suspect;
        }
    }
    Ok(Encoded {
        index: plan.fixed_block_bits().is_none().then_some(BlockIndex { lengths }),
        suspect,
    })
}

/// What encoding a piece found out.
struct Summary {
    run_lengths: Vec<u16>,
    suspect: bool,
}

#[inline(always)]
fn encode_piece<S: Simd, V: Vector<S>>(
    simd: S,
    field: &ArrayView<'_>,
    piece: &Piece,
    out: &mut Writer,
) -> Summary {
    let plan = &piece.plan;
    let (coder, mut tile) = (Coder::new(simd, plan), Tile::new(field.layout(), &piece.ranges));
    let mut transform = Transform::<S, V>::new(simd, plan);
    let (mut buffer, mut suspects) = (coder.buffer(), Suspects::new(simd, plan));
    let mut lengths = vec![0; plan.block_count() as usize];
    out.clear();
    for lengths in lengths.chunks_mut(tile.blocks()) {
        tile.gather(field.bytes());
        transform.forward(&tile, lengths.len(), &mut suspects);
        coder.encode(&transform.blocks, &mut buffer, out, lengths);
    }
    Summary { run_lengths: piece.run_lengths(&lengths), suspect: suspects.any() }
}
