//! Plain zfp streams, as the C library writes and reads them.

use std::io::Write;

use super::bits::BitStream;
use super::plan::Plan;
use super::promise::Promise;
use super::{BlockIndex, Mode, Params, cpu, engine, header};
use crate::device::Engine;
use crate::io::Slabs;
use crate::{ArrayView, ArrayViewMut, DType, Device, Error, ErrorKind, Fill, Result, Source};

/// Whether a stream starts with zfp's header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Header {
    /// Magic, type, shape and parameters: `ZFP_HEADER_FULL`, which zfpy writes and needs.
    #[default]
    Full,
    /// Blocks alone. The reader must know the format.
    None,
}

/// A plain zfp stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    /// C's bytes, padded with zeros to a whole 64-bit word.
    pub bytes: Vec<u8>,
    /// What spares a decoder the skim. There is none if all blocks are equally long.
    pub index: Option<BlockIndex>,
}

/// The type, shape and mode of a plain zfp stream, validated once for any number of calls.
#[derive(Clone, Debug, PartialEq)]
pub struct Format {
    plan: Plan,
    mode: Mode,
    header: Header,
    fill: Fill,
}

impl Format {
    /// A stream with a header, for f32, f64, i32 or i64 with one to four axes. The last is zfp's x.
    pub fn new(dtype: DType, shape: &[usize], mode: Mode) -> Result<Self> {
        let plan = Plan::new(dtype, shape, mode)?;
        Ok(Self { plan, mode, header: Header::Full, fill: Fill::Unnamed })
    }

    /// The format that a stream's header gives.
    pub fn read_header(stream: &[u8]) -> Result<Self> {
        let (dtype, shape, params, _) = header::read(stream)?;
        Self::new(dtype, &shape, header::mode_of(params, dtype, shape.len()))
            .map_err(|error| Error::corrupt(format!("the zfp header is invalid: {error}")))
    }

    /// Chooses whether the stream has a header.
    pub fn header(self, header: Header) -> Self {
        Self { header, ..self }
    }

    /// Writes what C would, even for values that the stream does not give back as promised.
    pub fn unchecked(self, unchecked: bool) -> Self {
        Self { plan: self.plan.unchecked(unchecked), ..self }
    }

    /// Names a fill value. A lossy stream cannot keep one, so values that hold it are refused.
    pub fn fill(self, fill: Fill) -> Self {
        Self { fill, ..self }
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.plan.dtype()
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.plan.shape()
    }

    /// The mode. One that was read from a header has zfp's rounding of the rate or tolerance.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The parameters that the mode comes down to.
    pub fn params(&self) -> Params {
        self.plan.params()
    }

    /// The size of the longest stream. At a fixed rate it is the size of every stream.
    pub fn max_bytes(&self) -> u64 {
        (self.start_bit() + self.plan.max_bits()).div_ceil(64) * 8
    }

    /// Compresses values of the format's type and shape.
    ///
    /// Unless the format is [unchecked](Self::unchecked), values that the stream would not give
    /// back as promised are an [`ErrorKind::UnsupportedValue`] that names the first of them.
    pub fn compress(&self, device: &Device, values: &ArrayView<'_>) -> Result<Stream> {
        let engine = device.engine(values.layout().dense_bytes() as u64);
        let mut stream = self.header_bits()?;
        let index = self.encode(engine, &self.plan, values, 0, &mut stream)?;
        Ok(Stream { bytes: stream.finish(), index })
    }

    /// Writes the bytes of [`compress`](Self::compress) in bounded memory, and counts them.
    ///
    /// `progress` gets the bytes of values done so far.
    pub fn compress_to<'a>(
        &self,
        device: &Device,
        values: impl Into<Source<'a>>,
        mut out: impl Write,
        progress: impl FnMut(u64),
    ) -> Result<u64> {
        let values = values.into();
        self.plan.check_layout(values.layout())?;
        let engine = device.engine(values.layout().dense_bytes() as u64);
        let (mut pending, mut written) = (self.header_bits()?, 0);
        let encode = |batch: &ArrayView<'_>, first_row| {
            let mut blocks = BitStream::default();
            let plan = self.plan.part(batch.layout().shape());
            self.encode(engine, &plan, batch, first_row, &mut blocks)?;
            Ok(blocks)
        };
        let write_whole_words = |blocks: BitStream| {
            pending.append(&blocks.bytes, 0..blocks.bits)?;
            let ready = (pending.bits / 64 * 8) as usize;
            out.write_all(&pending.bytes[..ready])?;
            pending.bytes.drain(..ready);
            pending.bits %= 64;
            written += ready as u64;
            Ok(())
        };
        values.for_each_batch(self.shape(), self.slabs(), encode, write_whole_words, progress)?;
        let last_word = pending.finish();
        out.write_all(&last_word)?;
        out.flush()?;
        Ok(written + last_word.len() as u64)
    }

    /// Decompresses a stream of this format. A variable-rate stream without an index is skimmed.
    pub fn decompress_into(
        &self,
        device: &Device,
        stream: &[u8],
        index: Option<&BlockIndex>,
        out: &mut ArrayViewMut<'_>,
    ) -> Result<()> {
        let engine = device.engine(out.layout().dense_bytes() as u64);
        engine::decode(engine, &self.plan, stream, self.find_blocks(stream)?, index, out)
    }

    /// Skims a stream for its index, without reconstructing values. A stream whose blocks are all
    /// equally long has none.
    pub fn build_index(&self, stream: &[u8]) -> Result<Option<BlockIndex>> {
        let start = self.find_blocks(stream)?;
        engine::check_length(&self.plan, stream, start, None)?;
        let variable = self.plan.fixed_block_bits().is_none();
        variable.then(|| cpu::skim(&self.plan, stream, start)).transpose()
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// What precedes the blocks. Every writer starts here, so this also refuses formats that can be
    /// read but not written.
    pub(crate) fn header_bits(&self) -> Result<BitStream> {
        if matches!(self.mode, Mode::Accuracy(_))
            && !self.dtype().is_float()
            && !self.plan.is_unchecked()
        {
            let message = "zfp ignores the tolerance on integers: write a container, which keeps \
                           it, or use --unchecked to write what C would";
            return Err(Error::new(ErrorKind::UnsupportedValue, message));
        }
        match self.header {
            Header::Full => header::write(&self.plan),
            Header::None => Ok(BitStream::default()),
        }
    }

    /// Where the blocks start in a stream that this format writes.
    pub(crate) fn start_bit(&self) -> u64 {
        match self.header {
            Header::Full => header::bits(self.params()),
            Header::None => 0,
        }
    }

    /// Where the blocks start in `stream`, whose header must agree with this format.
    pub(crate) fn find_blocks(&self, stream: &[u8]) -> Result<u64> {
        if self.header == Header::None {
            return Ok(0);
        }
        let (found, (.., start)) = (Self::read_header(stream)?, header::read(stream)?);
        if header::write(&found.plan) != header::write(&self.plan) {
            let describe = |f: &Self| format!("{} {:?} at {}", f.dtype(), f.shape(), f.mode);
            let (found, expected) = (describe(&found), describe(self));
            return Err(Error::invalid(format!("the stream holds {found}, not {expected}")));
        }
        Ok(start)
    }

    /// What the stream promises of the whole field.
    pub(super) fn promise(&self) -> Result<Promise<'_>> {
        Ok(Promise::new(&self.plan, self.mode, self.fill.value(self.dtype())?))
    }

    /// Whole rows of runs follow each other in the stream.
    pub(super) fn slabs(&self) -> Slabs {
        Slabs { axis: 0, thickness: self.plan.run_shape()[0] }
    }

    /// Appends the blocks of the rows from `first_row` on, for which `plan` is.
    fn encode(
        &self,
        engine: Engine<'_>,
        plan: &Plan,
        values: &ArrayView<'_>,
        first_row: usize,
        out: &mut BitStream,
    ) -> Result<Option<BlockIndex>> {
        let promise = Promise::new(plan, self.mode, self.fill.value(self.dtype())?);
        let start = out.bits;
        let encoded = engine::encode(engine, plan, values, out)?;
        if encoded.suspect || promise.escapes_the_encoder() {
            promise.check_stream(values, first_row, &out.bytes, start, encoded.index.as_ref())?;
        }
        Ok(encoded.index)
    }
}
