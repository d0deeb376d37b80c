//! Reading a container's chunks: through the table from memory, frame by frame from a pipe.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::header::Header;
use super::{CHECKSUM_BYTES, FRAME_PREFIX_BYTES, LENGTH_BYTES, frame_prefix, table};
use crate::array::parts::{Area, seen_from, shape_of};
use crate::device::Engine;
use crate::io::{Input, Slabs, batch_bytes};
use crate::number::{load_bits, numbers};
use crate::reader::{Body, Job};
use crate::{Array, ArrayViewMut, Error, ErrorKind, Info, Order, Result};

/// Reads the header, and the table too unless the input is a pipe.
pub(crate) fn open<'a>(mut input: Input<'a>) -> Result<(Info, Box<dyn Body<'a> + 'a>)> {
    let (header, checksum) = Header::read(&mut input)?;
    let info = header.info();
    let header = Arc::new(header);
    let mut frames = Frames { header, checksum, input, lengths: Vec::new(), next: 0 };
    if let Some(rest) = frames.input.rest() {
        match frames.read_table(rest) {
            Some(lengths) => frames.lengths = lengths,
            // Walking the frames finds the cause.
            None => return Err(frames.finish().err().unwrap_or_else(damaged_table)),
        }
    }
    Ok((info, Box::new(frames)))
}

struct Frames<'a> {
    header: Arc<Header>,
    /// The header's checksum.
    checksum: u32,
    input: Input<'a>,
    /// The payloads' lengths: all of them, or from a pipe those that were passed.
    lengths: Vec<u64>,
    /// The chunk whose frame the input is at.
    next: usize,
}

impl<'a> Frames<'a> {
    /// The lengths in the table that ends `rest`, if it is intact and accounts for every byte.
    fn read_table(&self, rest: &[u8]) -> Option<Vec<u64>> {
        let count = self.header.grid.count();
        let table_bytes = count.checked_mul(LENGTH_BYTES)?.checked_add(CHECKSUM_BYTES)?;
        let (frames, stored) = rest.split_at(rest.len().checked_sub(table_bytes)?);
        let lengths: Vec<u64> = numbers(stored).collect();
        let total = lengths.iter().map(|&length| u128::from(length) + FRAME_PREFIX_BYTES as u128);
        let accounted = total.sum::<u128>() == frames.len() as u128;
        (accounted && table(self.checksum, &lengths) == stored).then_some(lengths)
    }

    /// The length of the next payload. The table's word goes before the frame's, so that a damaged
    /// frame spoils only its own chunk.
    fn next_length(&mut self) -> Result<u64> {
        if self.next == self.lengths.len() {
            self.lengths.push(load_bits(self.input.peek(LENGTH_BYTES as u64)?));
        }
        self.next += 1;
        Ok(self.lengths[self.next - 1])
    }

    fn skip_to(&mut self, number: usize) -> Result<()> {
        while self.next < number {
            let length = self.next_length()?;
            self.input.skip(length.saturating_add(FRAME_PREFIX_BYTES as u64))?;
        }
        Ok(())
    }

    fn take(&mut self, number: usize) -> Result<Chunk<'a>> {
        self.skip_to(number)?;
        let length = self.next_length()?;
        let frame = self.input.take(length.saturating_add(FRAME_PREFIX_BYTES as u64))?;
        let area = self.header.grid.area(number);
        if length < self.header.coder.min_bytes(&shape_of(&area)) {
            return Err(Error::corrupt(format!(
                "chunk {number} is damaged: {length} bytes cannot hold values of shape {:?}",
                shape_of(&area)
            )));
        }
        Ok(Chunk { number, area, frame })
    }
}

impl<'a> Body<'a> for Frames<'a> {
    fn field(&self) -> &[usize] {
        &self.header.grid.field
    }

    fn slabs(&self) -> Slabs {
        self.header.grid.slabs()
    }

    fn fetch(&mut self, area: Area) -> Result<Job<'a>> {
        let (header, checksum) = (self.header.clone(), self.checksum);
        let chunks = header.grid.numbers(&area).map(|number| self.take(number));
        let chunks = chunks.collect::<Result<Vec<_>>>()?;
        Ok(Box::new(move |engine, out| {
            Decoder { header: &header, checksum, engine }.decode(&chunks, &area, out)
        }))
    }

    fn finish(&mut self) -> Result<()> {
        self.skip_to(self.header.grid.count())?;
        let expected = table(self.checksum, &self.lengths);
        if *self.input.take(expected.len() as u64)? != expected {
            return Err(damaged_table());
        }
        if !self.input.peek(1)?.is_empty() {
            let end = self.input.position();
            return Err(Error::corrupt(format!("more data follows the container's {end} bytes")));
        }
        Ok(())
    }

    fn verify(&mut self) -> Result<u64> {
        for number in 0..self.header.grid.count() {
            self.take(number)?.payload(self.checksum)?;
        }
        self.finish().map(|()| self.input.position())
    }
}

fn damaged_table() -> Error {
    Error::corrupt("the container's chunk table is damaged")
}

struct Chunk<'a> {
    number: usize,
    area: Area,
    frame: Cow<'a, [u8]>,
}

impl Chunk<'_> {
    fn payload(&self, header_checksum: u32) -> Result<&[u8]> {
        let ((prefix, payload), number) = (self.frame.split_at(FRAME_PREFIX_BYTES), self.number);
        if prefix != frame_prefix(header_checksum, number, payload) {
            return Err(Error::corrupt(format!(
                "chunk {number} is damaged: its checksum is wrong"
            )));
        }
        Ok(payload)
    }
}

struct Decoder<'a> {
    header: &'a Header,
    checksum: u32,
    engine: Engine<'a>,
}

impl Decoder<'_> {
    /// Decodes an area from the chunks that it meets, halving both so that each thread writes
    /// straight into its own part of `out`.
    fn decode(
        &self,
        chunks: &[Chunk<'_>],
        area: &[Range<usize>],
        out: &mut ArrayViewMut<'_>,
    ) -> Result<()> {
        let (first, middle, last) =
            (&chunks[0], &chunks[chunks.len() / 2], &chunks[chunks.len() - 1]);
        let differs = |&axis: &usize| first.area[axis] != last.area[axis];
        let Some(axis) = self.header.grid.axes().into_iter().find(differs) else {
            return self.decode_chunk(first, area, out);
        };
        let border = middle.area[axis].start.max(first.area[axis].end);
        let Some([mut low, mut high]) = out.split(axis, border - area[axis].start) else {
            return self.decode_interleaved(chunks, area, out);
        };
        let (before, after) =
            chunks.split_at(chunks.partition_point(|it| it.area[axis].start < border));
        let (mut low_area, mut high_area) = (area.to_vec(), area.to_vec());
        (low_area[axis].end, high_area[axis].start) = (border, border);
        let (low, high) = rayon::join(
            || self.decode(before, &low_area, &mut low),
            || self.decode(after, &high_area, &mut high),
        );
        low.and(high)
    }

    /// For chunks whose parts of `out` interleave in memory: a batch is decoded aside, then copied.
    fn decode_interleaved(
        &self,
        chunks: &[Chunk<'_>],
        area: &[Range<usize>],
        out: &mut ArrayViewMut<'_>,
    ) -> Result<()> {
        let dtype = out.layout().dtype();
        let chunk_bytes = self.header.grid.chunk.iter().product::<usize>() * dtype.size();
        for batch in chunks.chunks(batch_bytes().div_ceil(chunk_bytes)) {
            let decode_aside = |chunk: &Chunk<'_>| {
                let place = seen_from(&chunk.area, area);
                let mut values = Array::zeros(dtype, &shape_of(&place), Order::C)?;
                self.decode_chunk(chunk, area, &mut values.view_mut())?;
                Ok((place, values))
            };
            for (place, values) in batch.par_iter().map(decode_aside).collect::<Result<Vec<_>>>()? {
                out.region(&place)?.copy_from(&values.view())?;
            }
        }
        Ok(())
    }

    /// Decodes the part of a chunk that lies in `area`.
    fn decode_chunk(
        &self,
        chunk: &Chunk<'_>,
        area: &[Range<usize>],
        out: &mut ArrayViewMut<'_>,
    ) -> Result<()> {
        let (shape, part) = (shape_of(&chunk.area), seen_from(area, &chunk.area));
        let payload = chunk.payload(self.checksum)?;
        self.header.coder.decode(self.engine, payload, &shape, &part, out).map_err(|error| {
            match error.kind() {
                ErrorKind::Corrupt => Error::corrupt(format!("chunk {}: {error}", chunk.number)),
                _ => error,
            }
        })
    }
}
