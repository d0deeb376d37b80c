//! The container's header.

use std::sync::Arc;

use crc32c::crc32c;

use super::grid::Grid;
use super::{CHECKSUM_BYTES, Options};
use crate::codec::ChunkCoder;
use crate::io::{FieldReader, FieldWriter, Input};
use crate::number::load_bits;
use crate::{Codec, DType, Error, Info, Layout, Order, Result, Scalar};

/// As in PNG, the first byte and the line ends show up a transfer in text mode.
pub(crate) const MAGIC: &[u8] = b"\x89GPZ\r\n\x1a\n";
const VERSION: u16 = 1;
/// The magic and the header's length, which keep their places in every version.
const PREFIX_BYTES: usize = MAGIC.len() + size_of::<u32>();

const FLAG_FORTRAN: u64 = 1;
const FLAG_FILL: u64 = 2;

/// A type's number is its place here, counted from 1. New types go at the end.
const TYPES: [DType; 12] = {
    use DType::*;
    [F16, Bf16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64]
};

/// What a container's header says beyond the array and the codec.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContainerInfo {
    /// The version of the format.
    pub version: u16,
    /// The fill value that was named.
    pub fill: Option<Scalar>,
    /// The shape of a whole chunk, in the axes that are coded: none of size 1, and at most four.
    pub chunk_shape: Vec<usize>,
    /// The number of chunks.
    pub chunk_count: u64,
}

/// A valid header.
pub(super) struct Header {
    layout: Layout,
    codec: Codec,
    fill: Option<Scalar>,
    pub grid: Grid,
    pub coder: Arc<dyn ChunkCoder>,
}

impl Header {
    pub fn new(array: &Layout, codec: Codec, options: &Options) -> Result<Self> {
        let (dtype, shape, order) =
            (array.dtype(), array.shape(), array.order().unwrap_or_default());
        if shape.len() > u8::MAX.into() {
            return Err(Error::limit("axes", shape.len() as u64, u8::MAX.into()));
        }
        if options.chunk_bytes == 0 {
            return Err(Error::invalid("the chunk size must be positive"));
        }
        let fill = options.fill.value(dtype)?;
        let coder = codec.coder(array, fill)?;
        let chunk_values = options.chunk_bytes / dtype.size();
        let grid = Grid::fit(coder.field(), &coder.alignment(), order, chunk_values);
        Ok(Self { layout: Layout::dense(dtype, shape, order)?, codec, fill, grid, coder })
    }

    /// The bytes, and the checksum that ends them.
    pub fn write(&self) -> (Vec<u8>, u32) {
        let (codec, parameters) = self.codec.to_stored();
        let flags = FLAG_FORTRAN * u64::from(self.grid.order == Order::Fortran)
            + FLAG_FILL * u64::from(self.fill.is_some());
        let dtype = TYPES.iter().take_while(|&&dtype| dtype != self.layout.dtype()).count() + 1;
        let (shape, chunk) = (self.layout.shape(), &self.grid.chunk);

        let mut fields = FieldWriter::default();
        fields.put(VERSION.into(), 16);
        fields.put(flags, 16);
        for byte in [dtype, codec.into(), shape.len(), chunk.len()] {
            fields.put(byte as u64, 8);
        }
        for &len in shape.iter().chain(chunk) {
            fields.put(len as u64, 64);
        }
        if let Some(fill) = self.fill {
            fields.put(fill.bits, 8 * fill.dtype.size() as u32);
        }
        let fields = fields.finish();
        let length = (PREFIX_BYTES + fields.len() + parameters.len() + CHECKSUM_BYTES) as u32;
        let mut bytes = [MAGIC, &length.to_le_bytes(), &fields, &parameters].concat();
        let checksum = crc32c(&bytes);
        bytes.extend(checksum.to_le_bytes());
        (bytes, checksum)
    }

    /// Reads the header that starts the input, and its checksum.
    pub fn read(input: &mut Input<'_>) -> Result<(Self, u32)> {
        let prefix = input.take(PREFIX_BYTES as u64)?;
        let length = load_bits(&prefix[MAGIC.len()..]);
        let rest = input.take(length.saturating_sub(PREFIX_BYTES as u64))?;
        let (fields, stored) = rest.split_at(rest.len().saturating_sub(CHECKSUM_BYTES));
        let checksum = crc32c(&[&prefix, fields].concat());
        if stored != checksum.to_le_bytes() {
            return Err(Error::corrupt("the container's header is damaged: its checksum is wrong"));
        }
        // A header that no writer could have made is a fault of the data, whatever check finds it.
        let header = Self::parse(fields).map_err(|error| Error::corrupt(error.to_string()))?;
        Ok((header, checksum))
    }

    pub fn info(&self) -> Info {
        let container = ContainerInfo {
            version: VERSION,
            fill: self.fill,
            chunk_shape: self.grid.chunk.clone(),
            chunk_count: self.grid.count() as u64,
        };
        Info { layout: self.layout.clone(), codec: self.codec, container: Some(container) }
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let too_new =
            |what: String| Error::corrupt(format!("{what} needs a newer version of gpress"));
        let mut fields = FieldReader::new(bytes, "the container's header");
        let version = fields.get(16)?;
        if version != VERSION.into() {
            return Err(too_new(format!("container version {version}")));
        }
        let flags = fields.get(16)?;
        if flags & !(FLAG_FORTRAN | FLAG_FILL) != 0 {
            return Err(too_new(format!("a container with flags {flags:#x}")));
        }
        let mut byte = || fields.get(8).map(|byte| byte as usize);
        let (dtype, codec, axes, field_axes) = (byte()?, byte()?, byte()?, byte()?);
        let dtype =
            *TYPES.get(dtype.wrapping_sub(1)).ok_or_else(|| too_new(format!("type {dtype}")))?;
        let mut sizes = |count| (0..count).map(|_| fields.get_size()).collect::<Result<Vec<_>>>();
        let (shape, chunk) = (sizes(axes)?, sizes(field_axes)?);
        let fill_bits = (flags & FLAG_FILL != 0).then(|| fields.get(8 * dtype.size() as u32));
        let fill = fill_bits.transpose()?.map(|bits| Scalar { dtype, bits });
        let codec = Codec::from_stored(codec as u8, fields.rest())?;

        let order = if flags & FLAG_FORTRAN != 0 { Order::Fortran } else { Order::C };
        let layout = Layout::dense(dtype, &shape, order)?;
        let coder = codec.coder(&layout, fill)?;
        let grid = Grid { field: coder.field().to_vec(), chunk, order };
        if !grid.is_aligned(&coder.alignment()) {
            return Err(fields.malformed());
        }
        Ok(Self { layout, codec, fill, grid, coder })
    }
}
