//! The embedded code of a block's bit planes, for blocks of `SIZE` values.
//!
//! A coefficient is significant once it or a later one has had a one-bit in an earlier plane. A
//! plane's code is the bits of the significant coefficients, then a group test: a bit that says
//! whether any one-bit is left. If so, the bits up to the next one-bit follow, and another test.
//! The last coefficient's bit is known from its test and left out, so with only that coefficient
//! insignificant, a plane is its own code. Where a block is cut between a positive test and its
//! one-bit, the decoder takes the next bit to be that one.

mod read;
mod write;

pub(super) use read::read;
pub(super) use write::{Codes, write};
