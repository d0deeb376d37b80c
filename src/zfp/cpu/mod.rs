//! zfp on the CPU, and the definition of the format that the shaders follow.
//!
//! Threads share a field in *pieces*, and each works through its piece a cache-sized *tile* at a
//! time. A tile holds *batches*: as many blocks as a vector has lanes, with one vector, a *row*,
//! for each place in a block. So one body of code serves every dimensionality at full vector width.
//! Decoding takes these steps backwards:
//!
//! 1. [`tile`] gathers blocks of 4^d values and pads those at the edges.
//! 2. [`cast`] turns floats into integers that share an exponent.
//! 3. [`lift`] decorrelates them.
//! 4. [`transpose`] orders the coefficients and slices them into bit planes.
//! 5. [`block`] and [`planes`] write each block's header and planes, until a limit is reached.

mod bitio;
mod block;
mod cast;
mod decode;
mod encode;
mod isa;
mod lift;
mod piece;
mod planes;
mod quads;
mod suspect;
mod tile;
mod transform;
mod transpose;
mod vector;

pub(crate) use decode::{decode, skim};
pub(crate) use encode::encode;
