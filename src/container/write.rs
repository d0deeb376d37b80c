//! Writing containers.

use std::io::Write;

use rayon::prelude::*;

use super::header::Header;
use super::{FRAME_PREFIX_BYTES, frame_prefix, table};
use crate::array::parts::{seen_from, whole};
use crate::array::zeroed;
use crate::io::Slabs;
use crate::{ArrayView, Codec, Device, Fill, Result, Source};

/// A container's settings that do not depend on the codec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The most bytes of values in a chunk, unless the codec's smallest chunk is larger. It does
    /// not change the decoded values.
    pub chunk_bytes: usize,
    /// The value that marks missing data, and comes back exactly.
    pub fill: Fill,
}

impl Default for Options {
    fn default() -> Self {
        Self { chunk_bytes: 8 << 20, fill: Fill::Unnamed }
    }
}

impl Device {
    /// Compresses an array into a container. The bytes are the same on every device.
    pub fn compress(&self, values: &ArrayView<'_>, codec: &Codec) -> Result<Vec<u8>> {
        self.compress_with(values, codec, &Options::default())
    }

    /// [`compress`](Self::compress) with a chunk size or a fill value.
    pub fn compress_with(
        &self,
        values: &ArrayView<'_>,
        codec: &Codec,
        options: &Options,
    ) -> Result<Vec<u8>> {
        let header = Header::new(values.layout(), *codec, options)?;
        let axis = header.grid.slabs().axis;
        let all_at_once = Slabs { axis, thickness: header.grid.field[axis] };
        let mut parts = Vec::new();
        let keep = |part| {
            parts.push(part);
            Ok(())
        };
        self.write_parts(&header, values.into(), all_at_once, keep, |_| ())?;
        concatenate(parts)
    }

    /// Writes the bytes of [`compress_with`](Self::compress_with) in bounded memory, and counts
    /// them.
    ///
    /// `progress` gets the bytes of values done so far.
    pub fn compress_to<'a>(
        &self,
        values: impl Into<Source<'a>>,
        codec: &Codec,
        options: &Options,
        mut out: impl Write,
        progress: impl FnMut(u64),
    ) -> Result<u64> {
        let values = values.into();
        let header = Header::new(values.layout(), *codec, options)?;
        let mut written = 0;
        let write = |part: Vec<u8>| {
            written += part.len() as u64;
            Ok(out.write_all(&part)?)
        };
        self.write_parts(&header, values, header.grid.slabs(), write, progress)?;
        out.flush()?;
        Ok(written)
    }

    /// Gives `emit` the header, each chunk's frame and the table.
    fn write_parts(
        &self,
        header: &Header,
        values: Source<'_>,
        slabs: Slabs,
        mut emit: impl FnMut(Vec<u8>) -> Result<()>,
        progress: impl FnMut(u64),
    ) -> Result<()> {
        let (Header { grid, coder, .. }, (header_bytes, checksum)) = (header, header.write());
        let engine = self.engine(values.layout().dense_bytes() as u64);
        let encode = |batch: &ArrayView<'_>, start| {
            let mut batch_area = whole(&grid.field);
            batch_area[slabs.axis] = start..start + batch.layout().shape()[slabs.axis];
            let frame = |number| {
                let chunk = batch.region(&seen_from(&grid.area(number), &batch_area))?;
                let mut frame = coder.encode(engine, &chunk, &[0; FRAME_PREFIX_BYTES])?;
                let (prefix, payload) = frame.split_at_mut(FRAME_PREFIX_BYTES);
                prefix.copy_from_slice(&frame_prefix(checksum, number, payload));
                Ok(frame)
            };
            let numbers: Vec<_> = grid.numbers(&batch_area).collect();
            numbers.into_par_iter().map(frame).collect()
        };
        emit(header_bytes)?;
        let mut lengths = Vec::new();
        let store = |frames: Vec<Vec<u8>>| {
            lengths.extend(frames.iter().map(|frame| (frame.len() - FRAME_PREFIX_BYTES) as u64));
            frames.into_iter().try_for_each(&mut emit)
        };
        values.for_each_batch(&grid.field, slabs, encode, store, progress)?;
        emit(table(checksum, &lengths))
    }
}

/// Copies in parallel, since touching fresh pages on one thread is slower than a GPU compresses.
fn concatenate(parts: Vec<Vec<u8>>) -> Result<Vec<u8>> {
    let mut bytes = zeroed(parts.iter().map(Vec::len).sum())?;
    let mut rest = &mut bytes[..];
    let places: Vec<_> = parts.iter().map_while(|part| rest.split_off_mut(..part.len())).collect();
    places.into_par_iter().zip(parts).for_each(|(place, part)| place.copy_from_slice(&part));
    Ok(bytes)
}
