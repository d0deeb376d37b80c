//! Reading a plain stream's rows of blocks, from front to back.

use std::ops::Range;

use super::plan::Plan;
use super::region::Blocks;
use super::{BlockIndex, Format, cpu, engine, header};
use crate::array::parts::{Area, cut};
use crate::io::{Input, Slabs, truncated};
use crate::reader::{Body, Job};
use crate::{Codec, Error, ErrorKind, Info, Layout, Result};

/// Opens a stream of a known format, or one that has a header.
pub(crate) fn open<'a>(
    mut input: Input<'a>,
    format: Option<Format>,
) -> Result<(Info, Box<dyn Body<'a> + 'a>)> {
    let first_bytes = input.peek(header::MAX_BYTES as u64)?;
    let format = format.map_or_else(|| Format::read_header(first_bytes), Ok)?;
    let start = format.find_blocks(first_bytes)?;
    if let Some(stream) = input.rest() {
        engine::check_length(format.plan(), stream, start, None)?;
    }
    input.skip(start / 8)?;
    let layout = Layout::new(format.dtype(), format.shape())?;
    let info = Info { layout, codec: Codec::Zfp(format.mode()), container: None };
    Ok((info, Box::new(Rows { format, input, index: None, row: 0, run: 0, bit: start % 8 })))
}

/// A row is an index along the first axis.
struct Rows<'a> {
    format: Format,
    input: Input<'a>,
    index: Option<BlockIndex>,
    /// The next row, its first run, and the bit of the input's next byte at which they start.
    row: usize,
    run: usize,
    bit: u64,
}

impl Rows<'_> {
    fn plan_of(&self, rows: &Range<usize>) -> Plan {
        let mut shape = self.format.shape().to_vec();
        shape[0] = rows.len();
        self.format.plan().part(&shape)
    }

    /// Moves on to the end of the next rows, but for the input. Gives their index, and their end in
    /// bits from the input's next byte.
    fn measure(&mut self, rows: Range<usize>) -> Result<(Option<BlockIndex>, u64)> {
        let plan = self.plan_of(&rows);
        let runs = self.run..self.run + plan.run_count() as usize;
        let index = match &self.index {
            _ if plan.fixed_block_bits().is_some() => None,
            Some(index) => Some(BlockIndex { lengths: index.lengths[runs.clone()].to_vec() }),
            None => {
                let passed = self.input.position();
                let stream = self.input.peek((self.bit + plan.max_bits()).div_ceil(8))?;
                let skimmed = engine::check_length(&plan, stream, self.bit, None)
                    .and_then(|()| cpu::skim(&plan, stream, self.bit));
                Some(skimmed.map_err(ended_after(passed + stream.len() as u64))?)
            }
        };
        let end = self.bit + index.as_ref().map_or(plan.max_bits(), BlockIndex::bits);
        (self.row, self.run, self.bit) = (rows.end, runs.end, end % 8);
        Ok((index, end))
    }

    fn skip_to(&mut self, row: usize) -> Result<()> {
        let batch = self.slabs().batch_len(self.format.shape(), self.format.dtype().size());
        for rows in cut(self.row..row, batch).filter(|rows| !rows.is_empty()) {
            let (_, end) = self.measure(rows)?;
            self.input.take_bits(end)?;
        }
        Ok(())
    }
}

impl<'a> Body<'a> for Rows<'a> {
    fn field(&self) -> &[usize] {
        self.format.shape()
    }

    fn slabs(&self) -> Slabs {
        self.format.slabs()
    }

    fn fetch(&mut self, mut area: Area) -> Result<Job<'a>> {
        let (thickness, len) = (self.slabs().thickness, self.format.shape()[0]);
        let rows =
            area[0].start / thickness * thickness..area[0].end.next_multiple_of(thickness).min(len);
        area[0] = area[0].start - rows.start..area[0].end - rows.start;
        self.skip_to(rows.start)?;
        let (plan, start) = (self.plan_of(&rows), self.bit);
        // If no later rows need to be found, the decoder can skim while it decodes.
        if let Some(stream) = self.input.rest().filter(|_| rows.end == len && self.index.is_none())
        {
            let total = self.input.position() + stream.len() as u64;
            return Ok(Box::new(move |engine, out| {
                let blocks = Blocks { plan: &plan, stream, start, index: None };
                blocks.decode(engine, &area, out).map_err(ended_after(total))
            }));
        }
        let (index, end) = self.measure(rows)?;
        let stream = self.input.take_bits(end)?;
        Ok(Box::new(move |engine, out| {
            Blocks { plan: &plan, stream: &stream, start, index: index.as_ref() }
                .decode(engine, &area, out)
        }))
    }

    /// As in C, whatever follows the blocks is ignored.
    fn finish(&mut self) -> Result<()> {
        self.input.skip_up_to(u64::MAX).map(drop)
    }

    fn verify(&mut self) -> Result<u64> {
        self.skip_to(self.format.shape()[0])?;
        self.finish().map(|()| self.input.position())
    }

    fn use_index(&mut self, index: BlockIndex) -> Result<()> {
        index.check(self.format.plan())?;
        self.index = Some(index);
        Ok(())
    }
}

/// Without an index, blocks can only be corrupt by running out. The coders count from the rows that
/// they were given, so this puts the input's length in their error.
fn ended_after(bytes: u64) -> impl Fn(Error) -> Error {
    move |error| if error.kind() == ErrorKind::Corrupt { truncated(bytes) } else { error }
}
