//! The embedded coder of one block's bit planes, for blocks of `SIZE` values.
//!
//! A coefficient is significant once it or a later one has had a one-bit. A plane's code is the
//! bits of the significant coefficients as they are, then group tests for the rest. These amount
//! to a 0 if the rest is empty, and otherwise: 1, the bits before the last one-bit with every
//! one-bit doubled, then 1 and 0, which are left out if that bit is the last coefficient's.
//! So with at most one coefficient still insignificant, a plane is its own code.

use super::bitio::{PEEK_BITS, Writer, low_bits, peek, read};
use super::isa::Isa;
use super::lanes::{LANES, Lanes};

/// Appends the top `precision` planes of a block, stopping soon after bit `limit`.
#[inline(always)]
pub(super) fn encode<const SIZE: usize>(
    isa: Isa,
    planes: &[Lanes<u64>],
    lane: usize,
    precision: usize,
    limit: usize,
    out: &mut Writer<'_>,
) {
    let word = |bit: usize| planes[bit / 64][lane % LANES] >> (bit % 64);
    let (mut at, end, mut significant) = (0, precision * SIZE, 0);
    while significant < SIZE - 1 {
        if at == end || out.position() >= limit {
            return;
        }
        let mut top = 0;
        for first in (0..SIZE).step_by(64) {
            let bits = low_bits(word(at + first), SIZE);
            let count = significant.saturating_sub(first).min(64);
            out.put(low_bits(bits, count), count);
            top = if bits == 0 { top } else { first + 64 - bits.leading_zeros() as usize };
        }
        out.put((top > significant).into(), 1);
        if top > significant {
            while significant < top - 1 {
                let count = (top - 1 - significant).min(32 - significant % 32);
                let bits = low_bits(word(at + significant), count);
                out.put(isa.double_ones(bits as u32), count + bits.count_ones() as usize);
                significant += count;
            }
            if top < SIZE {
                out.put(1, 2);
            }
            significant = top;
        }
        at += SIZE;
    }
    let end = end.min(at + limit.saturating_sub(out.position()));
    while at < end {
        let count = (64 - at % 64).min(end - at);
        out.put(low_bits(word(at), count), count);
        at += count;
    }
}

/// The position just past the first run of ones of odd length, found by letting a carry ripple.
#[inline(always)]
fn end_of_odd_run(window: u64) -> usize {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let starts = window & !(window << 1);
    let from_even = window.wrapping_add(starts & EVEN) & !EVEN;
    let from_odd = window.wrapping_add(starts & !EVEN) & EVEN;
    ((from_even | from_odd) & !window).trailing_zeros() as usize
}

/// Reads up to `precision` planes from bit `position` of the stream, stopping at bit `limit`, and
/// gives the position after them. `deposit` gets bits that lie in one word of the planes, and their
/// place.
#[inline(always)]
pub(super) fn decode<const SIZE: usize>(
    isa: Isa,
    stream: &[u8],
    mut position: usize,
    precision: usize,
    limit: usize,
    mut deposit: impl FnMut(u64, usize),
) -> usize {
    let (mut at, end, mut significant) = (0, precision * SIZE, 0);
    while significant < SIZE - 1 {
        if at == end || position >= limit {
            return position.min(limit);
        }
        let verbatim = significant.min(limit - position);
        for first in (0..SIZE).step_by(64) {
            deposit(read(stream, position + first, verbatim.saturating_sub(first)), at + first);
        }
        position += significant + 1;
        let mut open = position <= limit && peek(stream, position - 1) & 1 == 1;
        while open {
            let budget = limit - position;
            let seen = budget.min(PEEK_BITS - 1);
            let window = low_bits(peek(stream, position), seen);
            let run_end = end_of_odd_run(window);
            // A run that touches the window's edge waits for the next window.
            open = run_end >= seen && (run_end > seen || seen < budget);
            let taken = if open { seen - usize::from(run_end == seen) } else { run_end };
            let doubled = low_bits(window, taken);
            let mut bits = isa.halve_ones(doubled);
            let mut width = taken - doubled.count_ones() as usize / 2;
            let mut used = taken + usize::from(!open);
            // At the last coefficient, or where the budget ends inside a run, a one-bit is implied.
            if significant + width >= SIZE || (open && seen == budget) {
                let implied = width.min(SIZE - 1 - significant);
                bits = low_bits(bits, implied);
                used = implied + bits.count_ones() as usize;
                (bits, width, open) = (bits | (1 << implied), implied + 1, false);
            }
            let room = 64 - significant % 64;
            deposit(low_bits(bits, room), at + significant);
            if SIZE > 64 && width > room {
                deposit(bits >> room, at + significant + room);
            }
            significant += width;
            position += used;
        }
        at += SIZE;
    }
    let end = end.min(at + limit.saturating_sub(position));
    let after = (position + (end - at)).min(limit);
    while at < end {
        let count = (64 - at % 64).min(end - at);
        deposit(read(stream, position, count), at);
        (at, position) = (at + count, position + count);
    }
    after
}
