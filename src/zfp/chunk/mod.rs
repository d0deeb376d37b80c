//! zfp in a container: a plain stream for each chunk, and beside it whatever the stream cannot hold.
//!
//! Clean data is encoded once. If the encoder finds values suspect, those that zfp cannot hold are
//! set aside ([`screen`]) and the rest are encoded again. If some are still suspect, the stream is
//! decoded, and values that came back wrong are patched. Each decision depends on one block alone,
//! so the decoded values do not depend on the chunk size.

mod block;
mod convert;
mod repairs;
mod screen;
mod stored_mode;

use std::ops::Range;

use self::convert::Conversion;
use self::repairs::Repairs;
use self::screen::Screen;
use super::bits::BitStream;
use super::engine::{self, Encoded};
use super::plan::Plan;
use super::region::Blocks;
use super::{BlockIndex, Mode};
use crate::array::parts::{shape_of, whole};
use crate::codec::ChunkCoder;
use crate::device::Engine;
use crate::io::{FieldReader, FieldWriter};
use crate::{Array, ArrayView, ArrayViewMut, Layout, Order, Result, Scalar};

/// A payload starts with its stream's length.
const LENGTH_BYTES: usize = size_of::<u64>();

/// Codes the chunks of one array.
pub(crate) struct Coder {
    field: Vec<usize>,
    /// For converted values.
    plan: Plan,
    conversion: Conversion,
    screen: Screen,
}

impl Coder {
    pub fn new(array: &Layout, mode: Mode, fill: Option<Scalar>) -> Result<Self> {
        let (dtype, field) = (array.dtype(), field_of(array));
        let shape: Vec<_> = field.iter().map(|&len| len.max(1)).collect();
        let plan_for = |mode| Plan::new(convert::coded_type(dtype), &shape, mode);
        let plan = plan_for(mode)?;
        let (plan, conversion) = match mode {
            Mode::Accuracy(tolerance) if !dtype.is_float() && tolerance >= 1.0 => {
                (plan_for(Mode::Reversible)?, Conversion::quantise(tolerance))
            }
            Mode::Accuracy(tolerance) if !dtype.is_float() || tolerance == 0.0 => {
                (plan_for(Mode::Reversible)?, Conversion::Exact)
            }
            _ if plan.is_lossless() => (plan, Conversion::Exact),
            _ => (plan, Conversion::Lossy),
        };
        let screen = Screen::new(&plan, mode, conversion, fill);
        Ok(Self { field, plan, conversion, screen })
    }

    /// Appends the blocks of the converted values to `prefix`.
    fn encode_blocks(
        &self,
        engine: Engine<'_>,
        plan: &Plan,
        values: &ArrayView<'_>,
        prefix: &[u8],
    ) -> Result<(Vec<u8>, Encoded)> {
        let converted = self.conversion.forward(values)?;
        let values = converted.as_ref().map_or_else(|| values.clone(), Array::view);
        let mut stream = BitStream::after(prefix.to_vec());
        let encoded = engine::encode(engine, plan, &values, &mut stream)?;
        Ok((stream.bytes, encoded))
    }

    /// Decodes an area and converts it back, without repairs.
    fn decode_blocks(
        &self,
        engine: Engine<'_>,
        blocks: Blocks<'_>,
        area: &[Range<usize>],
        out: &mut ArrayViewMut<'_>,
    ) -> Result<()> {
        self.conversion.backward(out, |coded| blocks.decode(engine, area, coded))
    }

    /// The stream after `prefix`, its index, and the repairs that it needs.
    fn encode_and_repair(
        &self,
        engine: Engine<'_>,
        values: &ArrayView<'_>,
        prefix: &[u8],
    ) -> Result<(Vec<u8>, Option<BlockIndex>, Repairs)> {
        let (dtype, shape) = (values.layout().dtype(), values.layout().shape());
        let plan = self.plan.part(shape);
        let encode = |values: &ArrayView<'_>| self.encode_blocks(engine, &plan, values, prefix);
        let trusted = self.screen.encoder_sees_every_risk(values)?;
        let first_try = match trusted.then(|| encode(values)).transpose()? {
            Some((bytes, Encoded { index, suspect: false })) => {
                return Ok((bytes, index, Repairs::default()));
            }
            first_try => first_try,
        };

        let original = values.dense_bytes()?;
        let mut scratch = Array::zeros(dtype, shape, Order::C)?;
        scratch.bytes_mut().copy_from_slice(&original);
        let mut repairs = self.screen.set_aside(&original, &mut scratch);
        let (bytes, Encoded { index, suspect }) = match first_try {
            Some(first_try) if repairs.is_empty() => first_try,
            _ => encode(&scratch.view())?,
        };
        if suspect || !trusted {
            let stream = &bytes[prefix.len()..];
            let blocks = Blocks { plan: &plan, stream, start: 0, index: index.as_ref() };
            self.decode_blocks(engine, blocks, &whole(shape), &mut scratch.view_mut())?;
            repairs.apply(dtype, scratch.bytes_mut());
            repairs.patches = self.screen.patches(&original, &scratch);
        }
        Ok((bytes, index, repairs))
    }
}

impl ChunkCoder for Coder {
    fn field(&self) -> &[usize] {
        &self.field
    }

    fn alignment(&self) -> Vec<usize> {
        self.plan.run_shape()
    }

    fn min_bytes(&self, shape: &[usize]) -> u64 {
        let block_bits = self.plan.params().min_bits.max(1);
        LENGTH_BYTES as u64 + self.plan.part(shape).block_count() * u64::from(block_bits) / 8
    }

    fn encode(&self, engine: Engine<'_>, chunk: &ArrayView<'_>, prefix: &[u8]) -> Result<Vec<u8>> {
        let before_stream = [prefix, &[0; LENGTH_BYTES]].concat();
        let (mut bytes, index, repairs) = self.encode_and_repair(engine, chunk, &before_stream)?;
        let stream_length = (bytes.len() - before_stream.len()) as u64;
        bytes[prefix.len()..before_stream.len()].copy_from_slice(&stream_length.to_le_bytes());
        let mut fields = FieldWriter::default();
        if let Some(index) = index {
            index.write(&mut fields);
        }
        repairs.write(chunk.layout().dtype(), &mut fields);
        let side = fields.finish();
        bytes.try_reserve_exact(side.len())?;
        bytes.extend(side);
        Ok(bytes)
    }

    fn decode(
        &self,
        engine: Engine<'_>,
        payload: &[u8],
        shape: &[usize],
        area: &[Range<usize>],
        out: &mut ArrayViewMut<'_>,
    ) -> Result<()> {
        const NAME: &str = "the payload";
        let (dtype, plan) = (out.layout().dtype(), self.plan.part(shape));
        let mut fields = FieldReader::new(payload, NAME);
        let stream_length = fields.get_size()?;
        let (stream, side) =
            fields.rest().split_at_checked(stream_length).ok_or_else(|| fields.malformed())?;
        let mut fields = FieldReader::new(side, NAME);
        let variable = plan.fixed_block_bits().is_none();
        let index = variable.then(|| BlockIndex::read(&plan, &mut fields)).transpose()?;
        let repairs = Repairs::read(dtype, shape.iter().product(), &mut fields)?;
        fields.finish()?;

        let blocks = Blocks { plan: &plan, stream, start: 0, index: index.as_ref() };
        if repairs.is_empty() {
            return self.decode_blocks(engine, blocks, area, out);
        }
        let decode_and_repair = |bytes: &mut [u8]| {
            let mut chunk = ArrayViewMut::from_bytes(bytes, Layout::new(dtype, shape)?)?;
            self.decode_blocks(engine, blocks, area, &mut chunk.region(area)?)?;
            repairs.apply(dtype, bytes);
            Ok(())
        };
        if shape_of(area) == shape {
            return out.fill_dense(decode_and_repair);
        }
        // Repairs count positions in the whole chunk.
        let mut chunk = Array::zeros(dtype, shape, Order::C)?;
        decode_and_repair(chunk.bytes_mut())?;
        out.copy_from(&chunk.view().region(area)?)
    }
}

/// The shape without its axes of size 1, which zfp would pad to 4, and with the leading axes joined
/// until at most four are left.
fn field_of(array: &Layout) -> Vec<usize> {
    if array.len() <= 1 {
        return vec![array.len()];
    }
    let axes: Vec<_> = array.shape().iter().copied().filter(|&len| len > 1).collect();
    let (joined, rest) = axes.split_at(axes.len().saturating_sub(3).max(1));
    [&[joined.iter().product()], rest].concat()
}
