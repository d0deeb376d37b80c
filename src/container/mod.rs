//! The `.gpz` container, which `docs/format.md` specifies: a header, a frame for each chunk, and
//! a table of the chunks' lengths.

mod grid;
mod header;
mod read;
mod write;

pub use header::ContainerInfo;
pub(crate) use header::MAGIC;
pub(crate) use read::open;
pub use write::Options;

use crc32c::crc32c_append;

const LENGTH_BYTES: usize = size_of::<u64>();
const CHECKSUM_BYTES: usize = size_of::<u32>();
/// The payload's length and checksum.
const FRAME_PREFIX_BYTES: usize = LENGTH_BYTES + CHECKSUM_BYTES;

/// What precedes a chunk's payload. The checksum goes on from the header's and covers the chunk's
/// number, so that a chunk is only accepted in its own place.
fn frame_prefix(header_checksum: u32, number: usize, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u64).to_le_bytes();
    let parts = [&(number as u64).to_le_bytes()[..], &length, payload];
    let checksum = parts.into_iter().fold(header_checksum, crc32c_append);
    [&length[..], &checksum.to_le_bytes()].concat()
}

/// The table that ends a container with payloads of these lengths.
fn table(header_checksum: u32, lengths: &[u64]) -> Vec<u8> {
    let entries = bytemuck::cast_slice(lengths);
    [entries, &crc32c_append(header_checksum, entries).to_le_bytes()].concat()
}
