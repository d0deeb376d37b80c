//! Decoding: each thread needs only the bit at which its piece starts.

use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, i64x8};

use super::bitio::WINDOW_BYTES;
use super::block::Coder;
use super::isa::dispatch;
use super::piece::{Piece, is_parallel};
use super::tile::{SharedBytes, Tile};
use super::transform::Transform;
use super::vector::Vector;
use crate::zfp::BlockIndex;
use crate::zfp::engine::check_bytes;
use crate::zfp::plan::Plan;
use crate::{Layout, Result};

/// The values skimmed at a time: few, so that little is copied near the stream's end.
const SKIM_VALUES: usize = 1 << 14;

/// Decodes the blocks from bit `start` on into `out`, densely in C order.
pub(crate) fn decode(
    plan: &Plan,
    stream: &[u8],
    start: u64,
    index: Option<&BlockIndex>,
    out: &mut [u8],
) -> Result<()> {
    let layout = Layout::new(plan.dtype(), plan.shape())?;
    let (pieces, out) = (Piece::all(plan), SharedBytes::new(out));
    // Gives the bit after the piece.
    let decode = |piece: &Piece, start: u64| {
        let mut source = Source::new(stream, start, piece);
        let lengths = dispatch!(simd => match plan.dtype().size() {
            4 => decode_piece::<_, i32x16<_>>(simd, &mut source, piece, &layout, &out),
            _ => decode_piece::<_, i64x8<_>>(simd, &mut source, piece, &layout, &out),
        });
        let end = source.finish()?;
        match index {
            Some(index) if index.lengths[piece.runs.clone()] != piece.run_lengths(&lengths) => {
                Err(BlockIndex::mismatch())
            }
            _ => Ok(end),
        }
    };
    if !is_parallel(&pieces) {
        return pieces.iter().try_fold(start, |start, piece| decode(piece, start)).map(drop);
    }
    // One thread finds where the pieces start, by skimming if it must, and the others follow it.
    let end = |piece: &Piece, start: u64| match (plan.fixed_block_bits(), index) {
        (Some(_), _) => Ok(start + piece.plan.max_bits()),
        (_, Some(index)) => {
            let lengths = &index.lengths[piece.runs.clone()];
            Ok(start + lengths.iter().map(|&bits| u64::from(bits)).sum::<u64>())
        }
        _ => skim_piece(stream, start, piece).map(|(end, _)| end),
    };
    let results = vec![OnceLock::new(); pieces.len()];
    let found = rayon::scope(|scope| {
        pieces.iter().zip(&results).try_fold(start, |start, (piece, result)| {
            scope.spawn(move |_| _ = result.set(decode(piece, start)));
            end(piece, start)
        })
    });
    // The first error in the stream is the one that a single thread gives.
    let results = results.into_iter().filter_map(OnceLock::into_inner);
    results.chain([found]).try_for_each(|result| result.map(drop))
}

/// Builds the index of the blocks from bit `start` on, without reconstructing their values.
pub(crate) fn skim(plan: &Plan, stream: &[u8], mut start: u64) -> Result<BlockIndex> {
    let mut index = BlockIndex::default();
    for piece in Piece::all(plan) {
        let lengths;
        (start, lengths) = skim_piece(stream, start, &piece)?;
        index.lengths.extend(piece.run_lengths(&lengths));
    }
    Ok(index)
}

/// Gives the bit after the piece, and its blocks' lengths.
fn skim_piece(stream: &[u8], start: u64, piece: &Piece) -> Result<(u64, Vec<u16>)> {
    let mut source = Source::new(stream, start, piece);
    let mut lengths = vec![0; piece.plan.block_count() as usize];
    for lengths in lengths.chunks_mut(SKIM_VALUES / piece.plan.block_size() as usize) {
        source.read(lengths.len(), |bytes, start| {
            dispatch!(simd => Coder::new(simd, &piece.plan).skim(bytes, start, lengths))
        });
    }
    Ok((source.finish()?, lengths))
}

/// Gives the blocks' lengths.
#[inline(always)]
fn decode_piece<S: Simd, V: Vector<S>>(
    simd: S,
    source: &mut Source<'_>,
    piece: &Piece,
    layout: &Layout,
    out: &SharedBytes<'_>,
) -> Vec<u16> {
    let plan = &piece.plan;
    let (coder, mut tile) = (Coder::new(simd, plan).tabulated(), Tile::new(layout, &piece.ranges));
    let mut transform = Transform::<S, V>::new(simd, plan);
    let mut lengths = vec![0; plan.block_count() as usize];
    for lengths in lengths.chunks_mut(tile.blocks()) {
        source.read(lengths.len(), |bytes, start| {
            coder.decode(bytes, start, lengths, &mut transform.blocks)
        });
        transform.inverse(lengths.len(), &mut tile);
        // SAFETY: pieces do not overlap, and `decode`, the only caller, takes each once.
        unsafe { tile.scatter(out) };
    }
    lengths
}

/// A place in the stream. Zeros follow its end, which is checked only afterwards.
struct Source<'a> {
    stream: &'a [u8],
    position: u64,
    max_block_bits: usize,
    padded: Vec<u8>,
}

impl<'a> Source<'a> {
    fn new(stream: &'a [u8], position: u64, piece: &Piece) -> Self {
        let max_block_bits = piece.plan.max_block_bits() as usize;
        Self { stream, position, max_block_bits, padded: Vec::new() }
    }

    /// Lets `read` take some blocks from a bit of some bytes, and goes on from the bit it gives.
    #[inline(always)]
    fn read(&mut self, blocks: usize, read: impl FnOnce(&[u8], usize) -> usize) {
        let mut bytes = self.stream.get((self.position / 8) as usize..).unwrap_or_default();
        let reach = (blocks * self.max_block_bits).div_ceil(8) + WINDOW_BYTES;
        if bytes.len() < reach {
            bytes.clone_into(&mut self.padded);
            self.padded.resize(reach, 0);
            bytes = &self.padded;
        }
        self.position = self.position / 8 * 8 + read(bytes, (self.position % 8) as usize) as u64;
    }

    fn finish(self) -> Result<u64> {
        check_bytes(self.position, self.stream.len() as u64).map(|()| self.position)
    }
}
