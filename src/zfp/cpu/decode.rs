//! Decoding: each thread needs only the bit at which its piece starts.

use std::num::Wrapping;
use std::sync::OnceLock;

use super::block::{Batch, Coder};
use super::grid::{Grid, SharedBytes};
use super::isa::dispatch;
use super::lanes::{LANES, Word};
use super::piece::{Piece, Tally};
use super::{cast, lift, transpose};
use crate::zfp::BlockIndex;
use crate::zfp::plan::Plan;
use crate::{Error, Layout, Result};

/// Decodes the blocks from bit `start` on into `out`, densely in C order.
pub(crate) fn decode(
    plan: &Plan,
    stream: &[u8],
    start: u64,
    index: Option<&BlockIndex>,
    out: &mut [u8],
) -> Result<()> {
    let grid = Grid::new(&Layout::new(plan.dtype(), plan.shape())?);
    let (pieces, out) = (Piece::all(plan), SharedBytes::new(out));
    let decode_piece = match plan.dtype().size() {
        4 => decode_piece::<Wrapping<i32>>,
        _ => decode_piece::<Wrapping<i64>>,
    };
    let decode = |piece: &Piece, start: u64| {
        // SAFETY: pieces do not overlap, and each is decoded once.
        let (bits, lengths) = unsafe { decode_piece(plan, stream, start, piece, &grid, &out) }?;
        match index {
            Some(index) if index.lengths[piece.runs.clone()] != lengths => {
                Err(BlockIndex::mismatch())
            }
            _ => Ok(bits),
        }
    };
    if !super::is_parallel(&pieces) {
        return pieces
            .iter()
            .try_fold(start, |start, piece| Ok(start + decode(piece, start)?))
            .map(drop);
    }
    // One thread finds where the pieces start, by skimming if it must, and the others follow it.
    let bits = |piece: &Piece, start: u64| match (plan.fixed_block_bits(), index) {
        (Some(bits), _) => Ok(piece.blocks.len() as u64 * u64::from(bits)),
        (_, Some(index)) => {
            Ok(index.lengths[piece.runs.clone()].iter().map(|&bits| u64::from(bits)).sum())
        }
        _ => skim_piece(plan, stream, start, piece).map(|(bits, _)| bits),
    };
    let results = vec![OnceLock::new(); pieces.len()];
    let found = rayon::scope(|scope| {
        pieces.iter().zip(&results).try_fold(start, |start, (piece, result)| {
            scope.spawn(move |_| _ = result.set(decode(piece, start)));
            Ok(start + bits(piece, start)?)
        })
    });
    results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .chain([found])
        .try_for_each(|result| result.map(drop))
}

/// Builds the index of the blocks from bit `start` on, without reconstructing their values.
pub(crate) fn skim(plan: &Plan, stream: &[u8], mut start: u64) -> Result<BlockIndex> {
    let mut index = BlockIndex::default();
    for piece in Piece::all(plan) {
        let (bits, lengths) = skim_piece(plan, stream, start, &piece)?;
        index.lengths.extend(lengths);
        start += bits;
    }
    Ok(index)
}

fn skim_piece(plan: &Plan, stream: &[u8], start: u64, piece: &Piece) -> Result<(u64, Vec<u16>)> {
    let coder = Coder::new(plan);
    walk(plan, stream, start, piece, |batch, stream, position, _| {
        coder.skim(batch, stream, position)
    })
}

/// # Safety
///
/// No other thread may decode the same piece into `out` at the same time.
unsafe fn decode_piece<W: Word>(
    plan: &Plan,
    stream: &[u8],
    start: u64,
    piece: &Piece,
    grid: &Grid,
    out: &SharedBytes<'_>,
) -> Result<(u64, Vec<u16>)> {
    let coder = Coder::new(plan);
    let mut values = vec![[W::ZERO; LANES]; plan.block_size() as usize];
    walk(plan, stream, start, piece, |batch, stream, position, blocks| {
        coder.decode(batch, stream, position);
        dispatch(
            #[inline(always)]
            |_| {
                transpose::inverse(&batch.planes, plan.dims(), &mut values);
                lift::inverse(&mut values, plan.dims(), plan.params().is_reversible());
                if plan.dtype().is_float() {
                    cast::inverse(&mut values, &batch.exponents);
                }
                // SAFETY: the blocks belong to the piece, which is this thread's alone.
                unsafe { grid.scatter(&mut values, blocks, out) };
            },
        );
    })
}

/// Lets `read` find the ends of each batch's blocks. Gives the piece's bits and its runs' lengths.
fn walk(
    plan: &Plan,
    stream: &[u8],
    start: u64,
    piece: &Piece,
    mut read: impl FnMut(&mut Batch, &[u8], usize, std::ops::Range<usize>),
) -> Result<(u64, Vec<u16>)> {
    let (rest, first) =
        (stream.get((start / 8) as usize..).unwrap_or_default(), (start % 8) as usize);
    let (mut batch, mut tally) = (Batch::new(plan), Tally::new(plan, piece, first));
    for blocks in piece.batches() {
        batch.count = blocks.len();
        read(&mut batch, rest, tally.position, blocks);
        tally.add(&batch);
    }
    if tally.position.div_ceil(8) > rest.len() {
        return Err(Error::corrupt(format!(
            "the zfp stream is truncated: its {} bytes end before its last block",
            stream.len()
        )));
    }
    Ok(((tally.position - first) as u64, tally.lengths))
}
