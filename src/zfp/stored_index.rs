//! A block index as files hold it: in a container's chunk, or saved beside a plain stream.

use crc32c::{crc32c, crc32c_append};

use super::plan::Plan;
use super::{BlockIndex, Format, engine};
use crate::io::{FieldReader, FieldWriter};
use crate::{Error, Result};

/// Lengths are stored as their excess over the shortest in a group of this many.
const GROUP: usize = 64;
const SHORTEST_BITS: u32 = 16;
const WIDTH_BITS: u32 = 5;

/// What starts a saved index. The last byte is the version.
const MAGIC: &[u8] = b"\x89GPZIDX\x01";
/// A stream is recognised by this many windows, so that a region reads little of a large file.
const WINDOWS: usize = 256;
const WINDOW_BYTES: usize = 4096;

impl BlockIndex {
    pub(super) fn write(&self, fields: &mut FieldWriter) {
        for group in self.lengths.chunks(GROUP) {
            let shortest = group.iter().copied().fold(u16::MAX, u16::min);
            let excess = group.iter().map(|length| length - shortest);
            let width = u16::BITS - excess.clone().fold(0, u16::max).leading_zeros();
            fields.put(shortest.into(), SHORTEST_BITS);
            fields.put(width.into(), WIDTH_BITS);
            excess.for_each(|excess| fields.put(excess.into(), width));
        }
    }

    pub(super) fn read(plan: &Plan, fields: &mut FieldReader<'_>) -> Result<Self> {
        let (count, mut lengths) = (plan.run_count() as usize, Vec::new());
        while lengths.len() < count {
            let (shortest, width) = (fields.get(SHORTEST_BITS)?, fields.get(WIDTH_BITS)? as u32);
            for _ in 0..GROUP.min(count - lengths.len()) {
                let length = shortest + fields.get(width)?;
                lengths.push(length.try_into().map_err(|_| fields.malformed())?);
            }
        }
        Ok(Self { lengths })
    }
}

impl Format {
    /// A stream's index as bytes, to keep beside it.
    pub fn save_index(&self, stream: &[u8], index: &BlockIndex) -> Result<Vec<u8>> {
        engine::check_length(self.plan(), stream, self.find_blocks(stream)?, Some(index))?;
        let mut fields = FieldWriter::after([MAGIC, &fingerprint(stream)].concat());
        index.write(&mut fields);
        let mut saved = fields.finish();
        saved.extend(crc32c(&saved).to_le_bytes());
        Ok(saved)
    }

    /// Reads what [`save_index`](Self::save_index) made, and refuses the index of another stream.
    pub fn load_index(&self, stream: &[u8], saved: &[u8]) -> Result<BlockIndex> {
        if !saved.starts_with(MAGIC) {
            return Err(Error::corrupt("the data is not a saved block index"));
        }
        let intact =
            saved.split_last_chunk().filter(|(body, sum)| crc32c(body).to_le_bytes() == **sum);
        let (body, _) =
            intact.ok_or_else(|| Error::corrupt("the block index is truncated or damaged"))?;
        let lengths = body
            .strip_prefix(&[MAGIC, &fingerprint(stream)].concat()[..])
            .ok_or_else(|| Error::corrupt("the block index belongs to another zfp stream"))?;
        let mut fields = FieldReader::new(lengths, "the block index");
        let index = BlockIndex::read(self.plan(), &mut fields)?;
        fields.finish()?;
        engine::check_length(self.plan(), stream, self.find_blocks(stream)?, Some(&index))?;
        Ok(index)
    }
}

/// The length, and a checksum of evenly spread windows.
fn fingerprint(stream: &[u8]) -> Vec<u8> {
    let parts = stream.chunks(stream.len().div_ceil(WINDOWS).max(1));
    let checksum = parts.map(|part| &part[..part.len().min(WINDOW_BYTES)]).fold(0, crc32c_append);
    [&(stream.len() as u64).to_le_bytes()[..], &checksum.to_le_bytes()].concat()
}
