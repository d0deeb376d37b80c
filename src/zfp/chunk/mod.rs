//! zfp in a container: a plain stream for each chunk, and beside it what the stream cannot hold.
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
use self::screen::{Care, Screen};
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

/// A payload starts with its stream's length. If that is 0, the values follow as they are.
const LENGTH_BYTES: usize = size_of::<u64>();

/// Codes the chunks of one array.
pub(crate) struct Coder {
    field: Vec<usize>,
    /// For converted values.
    plan: Plan,
    conversion: Conversion,
    screen: Screen,
}

/// A chunk's values, converted and encoded.
struct Attempt {
    /// A prefix, then the stream.
    bytes: Vec<u8>,
    conversion: Conversion,
    encoded: Encoded,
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

    fn attempt(
        &self,
        engine: Engine<'_>,
        values: &ArrayView<'_>,
        prefix: &[u8],
    ) -> Result<Attempt> {
        let conversion = self.conversion.fitted_to(values)?;
        let converted = conversion.forward(values)?;
        let values = converted.as_ref().map_or_else(|| values.clone(), Array::view);
        let mut stream = BitStream::after(prefix.to_vec());
        let encoded =
            engine::encode(engine, &self.plan.part(values.layout().shape()), &values, &mut stream)?;
        Ok(Attempt { bytes: stream.bytes, conversion, encoded })
    }

    /// The stream after `prefix`, and the repairs that it needs.
    fn encode_and_repair(
        &self,
        engine: Engine<'_>,
        values: &ArrayView<'_>,
        prefix: &[u8],
    ) -> Result<(Attempt, Repairs)> {
        let (dtype, shape) = (values.layout().dtype(), values.layout().shape());
        let care = self.screen.care(values)?;
        let first = (care != Care::SetAside).then(|| self.attempt(engine, values, prefix));
        let first = match first.transpose()? {
            Some(first) if care == Care::None && !first.encoded.suspect => {
                return Ok((first, Repairs::default()));
            }
            first => first,
        };

        let original = values.dense_bytes()?;
        let mut scratch = Array::zeros(dtype, shape, Order::C)?;
        let mut repairs = match &first {
            Some(first) if !first.encoded.suspect => Repairs::default(),
            _ => self.screen.set_aside(&original, &mut scratch),
        };
        let last = match first {
            Some(first) if repairs.is_empty() => first,
            _ => self.attempt(engine, &scratch.view(), prefix)?,
        };
        if care != Care::None || last.encoded.suspect {
            let (stream, index) = (&last.bytes[prefix.len()..], last.encoded.index.as_ref());
            let blocks = Blocks { plan: &self.plan.part(shape), stream, start: 0, index };
            let decode = |coded: &mut ArrayViewMut<'_>| blocks.decode(engine, &whole(shape), coded);
            last.conversion.backward(&mut scratch.view_mut(), decode)?;
            repairs.apply(dtype, scratch.bytes_mut());
            repairs.patches = self.screen.patches(&original, &scratch);
        }
        Ok((last, repairs))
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
        let stream = self.plan.part(shape).min_bits() / 8;
        // Values that are stored as they are take at least a byte each.
        LENGTH_BYTES as u64 + stream.min(shape.iter().product::<usize>() as u64)
    }

    fn encode(&self, engine: Engine<'_>, chunk: &ArrayView<'_>, prefix: &[u8]) -> Result<Vec<u8>> {
        let (dtype, shape) = (chunk.layout().dtype(), chunk.layout().shape());
        let before_stream = [prefix, &[0; LENGTH_BYTES]].concat();
        let (Attempt { mut bytes, conversion, encoded }, repairs) =
            self.encode_and_repair(engine, chunk, &before_stream)?;
        let stream_length = (bytes.len() - before_stream.len()) as u64;
        bytes[prefix.len()..before_stream.len()].copy_from_slice(&stream_length.to_le_bytes());
        let mut fields = FieldWriter::default();
        conversion.write(&mut fields);
        if let Some(index) = &encoded.index {
            index.write(&mut fields);
        }
        repairs.write(dtype, &mut fields);
        let side = fields.finish();
        bytes.try_reserve_exact(side.len())?;
        bytes.extend(side);

        // A fixed rate has the size that was asked for. Any other chunk is kept from growing.
        let grew = bytes.len() - before_stream.len() > chunk.layout().dense_bytes();
        if !grew || encoded.index.is_none() {
            return Ok(bytes);
        }
        if conversion == Conversion::Exact {
            return Ok([&before_stream[..], &chunk.dense_bytes()?].concat());
        }
        // Storing the originals would make the decoded values depend on the chunk size.
        let mut decoded = Array::zeros(dtype, shape, Order::C)?;
        self.decode(engine, &bytes[prefix.len()..], shape, &whole(shape), &mut decoded.view_mut())?;
        Ok([&before_stream, decoded.bytes()].concat())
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
        if stream_length == 0 {
            let stored = ArrayView::from_bytes(fields.rest(), Layout::new(dtype, shape)?);
            return out.copy_from(&stored.map_err(|_| fields.malformed())?.region(area)?);
        }
        let (stream, side) =
            fields.rest().split_at_checked(stream_length).ok_or_else(|| fields.malformed())?;
        let mut fields = FieldReader::new(side, NAME);
        let conversion = self.conversion.read(&mut fields)?;
        let variable = plan.fixed_block_bits().is_none();
        let index = variable.then(|| BlockIndex::read(&plan, &mut fields)).transpose()?;
        let repairs = Repairs::read(dtype, shape.iter().product(), &mut fields)?;
        fields.finish()?;

        let blocks = Blocks { plan: &plan, stream, start: 0, index: index.as_ref() };
        let decode = |coded: &mut ArrayViewMut<'_>| blocks.decode(engine, area, coded);
        if repairs.is_empty() {
            return conversion.backward(out, decode);
        }
        let decode_and_repair = |bytes: &mut [u8]| {
            let mut chunk = ArrayViewMut::from_bytes(bytes, Layout::new(dtype, shape)?)?;
            conversion.backward(&mut chunk.region(area)?, decode)?;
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
