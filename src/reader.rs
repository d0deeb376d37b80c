//! Reading containers and plain zfp streams: whole or in part, from memory or from a pipe.

use std::io::{Read, Write};
use std::ops::Range;

use crate::array::parts::{Area, cut, shape_of, whole};
use crate::array::zeroed;
use crate::device::Engine;
use crate::io::{Input, Slabs, pipeline};
use crate::zfp::{self, BlockIndex};
use crate::{
    Array, ArrayView, ArrayViewMut, Codec, ContainerInfo, Device, Error, Layout, Order, Result,
    container,
};

impl Device {
    /// Decompresses a container, or a zfp stream with a header.
    pub fn decompress(&self, bytes: &[u8]) -> Result<Array> {
        Reader::new(bytes)?.read(self)
    }

    /// [`decompress`](Self::decompress) into values of the same type and shape, with any strides.
    pub fn decompress_into(&self, bytes: &[u8], out: &mut ArrayViewMut<'_>) -> Result<()> {
        Reader::new(bytes)?.read_into(self, out)
    }
}

/// What compressed data says about itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// The type, shape and memory order of the array.
    pub layout: Layout,
    /// The codec and its settings.
    pub codec: Codec,
    /// `None` for a plain stream.
    pub container: Option<ContainerInfo>,
}

/// Decodes an area of a field from bytes that are at hand, into values of the area's shape.
pub(crate) type Job<'a> =
    Box<dyn FnOnce(Engine<'_>, &mut ArrayViewMut<'_>) -> Result<()> + Send + 'a>;

/// What follows the header of a container or of a plain stream.
pub(crate) trait Body<'a> {
    /// The shape under which the array was coded: see [`Layout::folded`].
    fn field(&self) -> &[usize];

    fn slabs(&self) -> Slabs;

    /// Reads the bytes for an area that is not empty, and lies in later slabs than the last one.
    /// It refuses bytes that cannot hold the area, so call it before allocating the output.
    fn fetch(&mut self, area: Area) -> Result<Job<'a>>;

    /// Checks what the format has after the last area.
    fn finish(&mut self) -> Result<()>;

    /// See [`Reader::verify`].
    fn verify(&mut self) -> Result<u64>;

    fn use_index(&mut self, _: BlockIndex) -> Result<()> {
        Err(Error::invalid("a container holds its own block index"))
    }
}

/// A container or a plain zfp stream whose header has been read.
///
/// ```
/// # use gpress::{ArrayView, Codec, Device, Reader};
/// # let device = Device::cpu();
/// let values: Vec<i32> = (0..10_000).collect();
/// let bytes = device.compress(&ArrayView::new(&values, &[100, 100])?, &Codec::default())?;
/// let corner = Reader::new(&bytes)?.region(&[98..100, 0..2])?.read(&device)?;
/// assert_eq!(corner.values::<i32>()?, [9800, 9801, 9900, 9901]);
/// # Ok::<(), gpress::Error>(())
/// ```
pub struct Reader<'a> {
    info: Info,
    body: Box<dyn Body<'a> + 'a>,
    region: Area,
    /// Of the region.
    layout: Layout,
}

impl<'a> Reader<'a> {
    /// Whether these first bytes, eight or all there are, start a container or a zfp header.
    pub fn recognises(start: &[u8]) -> bool {
        start.starts_with(container::MAGIC) || start.starts_with(zfp::header::MAGIC)
    }

    /// Opens bytes in memory or in a mapped file. A region touches only the bytes that it needs.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Self::open(Input::memory(bytes))
    }

    /// Opens bytes that can be read only once, in order.
    pub fn from_pipe(pipe: impl Read + 'a) -> Result<Self> {
        Self::open(Input::pipe(pipe))
    }

    /// Opens a plain zfp stream of a known format, which may have no header.
    pub fn with_format(bytes: &'a [u8], format: zfp::Format) -> Result<Self> {
        zfp::read::open(Input::memory(bytes), Some(format)).map(Self::of_whole)
    }

    fn open(mut input: Input<'a>) -> Result<Self> {
        let start = input.peek(container::MAGIC.len() as u64)?;
        let could_be = |magic: &[u8]| start.iter().zip(magic).all(|(a, b)| a == b);
        let opened = if start.is_empty() {
            Err(Error::corrupt("the compressed data is empty"))
        } else if could_be(container::MAGIC) {
            container::open(input)
        } else if could_be(zfp::header::MAGIC) {
            zfp::read::open(input, None)
        } else {
            Err(Error::corrupt(
                "the data is neither a gpress container nor a zfp stream with a header",
            ))
        };
        opened.map(Self::of_whole)
    }

    fn of_whole((info, body): (Info, Box<dyn Body<'a> + 'a>)) -> Self {
        Self { region: whole(info.layout.shape()), layout: info.layout.clone(), info, body }
    }

    /// What the header says.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// The layout of what will be read: the region's shape, dense in the stored order.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Supplies the index of a plain variable-rate stream, which otherwise has to be skimmed.
    pub fn with_index(mut self, index: BlockIndex) -> Result<Self> {
        self.body.use_index(index)?;
        Ok(self)
    }

    /// Narrows what will be read to one range per axis. Only blocks near it are decoded.
    pub fn region(mut self, ranges: &[Range<usize>]) -> Result<Self> {
        let part = self.layout.region(ranges)?;
        self.layout = Layout::dense(part.dtype(), part.shape(), self.stored_order())?;
        for (outer, inner) in self.region.iter_mut().zip(ranges) {
            *outer = outer.start + inner.start..outer.start + inner.end;
        }
        Ok(self)
    }

    /// Decompresses into a new array, in the stored order.
    pub fn read(self, device: &Device) -> Result<Array> {
        let order = self.stored_order();
        self.read_in(device, order)
    }

    /// Decompresses into values of the [layout](Self::layout)'s type and shape, with any strides.
    pub fn read_into(mut self, device: &Device, out: &mut ArrayViewMut<'_>) -> Result<()> {
        let (held, given) = (&self.layout, out.layout());
        if (held.dtype(), held.shape()) != (given.dtype(), given.shape()) {
            return Err(Error::invalid(format!(
                "the data is {} with shape {:?}, but the array is {} with shape {:?}",
                held.dtype(),
                held.shape(),
                given.dtype(),
                given.shape()
            )));
        }
        self.fetch_region()?(self.engine(device), out)
    }

    /// Writes the raw values in this order. In the stored order that takes bounded memory.
    ///
    /// After an error, what was written is incomplete.
    pub fn write_to(mut self, device: &Device, order: Order, mut out: impl Write) -> Result<()> {
        let (dtype, slabs) = (self.layout.dtype(), self.body.slabs());
        let Some(area) = self.area_that_streams(order)? else {
            out.write_all(self.read_in(device, order)?.bytes())?;
            return Ok(out.flush()?);
        };
        let engine = self.engine(device);
        pipeline(
            cut(area[slabs.axis].clone(), slabs.batch_len(self.body.field(), dtype.size())),
            |batch, _| {
                let mut part = area.clone();
                part[slabs.axis] = batch;
                Ok((Layout::dense(dtype, &shape_of(&part), order)?, self.body.fetch(part)?))
            },
            |(layout, job), buffer| {
                let len = layout.dense_bytes();
                if buffer.len() < len {
                    *buffer = zeroed(len)?;
                }
                job(engine, &mut ArrayViewMut::from_bytes(buffer, layout)?).map(|()| len)
            },
            |len, buffer| Ok(out.write_all(&buffer[..len])?),
        )?;
        self.body.finish()?;
        Ok(out.flush()?)
    }

    /// Checks a container's every checksum, or that a plain stream has all its blocks, without
    /// decoding values. Gives the compressed size.
    pub fn verify(mut self) -> Result<u64> {
        self.body.verify()
    }

    fn stored_order(&self) -> Order {
        self.info.layout.order().unwrap_or_default()
    }

    fn engine<'d>(&self, device: &'d Device) -> Engine<'d> {
        device.engine(self.layout.dense_bytes() as u64)
    }

    fn read_in(mut self, device: &Device, order: Order) -> Result<Array> {
        let job = self.fetch_region()?;
        let mut array = Array::zeros(self.layout.dtype(), self.layout.shape(), order)?;
        job(self.engine(device), &mut array.view_mut())?;
        Ok(array)
    }

    /// Reads to the end. The job's output has the region's shape.
    fn fetch_region(&mut self) -> Result<Job<'a>> {
        if self.layout.is_empty() {
            return self
                .body
                .finish()
                .map(|()| Box::new(|_: Engine, _: &mut ArrayViewMut| Ok(())) as _);
        }
        let (area, inside) = self.area_in_field()?;
        let (shape, exact) = (shape_of(&area), inside.order().is_some());
        let job = self.body.fetch(area)?;
        self.body.finish()?;
        Ok(Box::new(move |engine, out| {
            if exact && let Some(mut out) = out.folded(&shape) {
                return job(engine, &mut out);
            }
            let mut values = Array::zeros(inside.dtype(), &shape, Order::C)?;
            job(engine, &mut values.view_mut())?;
            out.copy_from(&ArrayView::from_bytes(values.bytes(), inside)?)
        }))
    }

    /// The region's area of the field, if its slabs follow each other in this order.
    fn area_that_streams(&self, order: Order) -> Result<Option<Area>> {
        if self.layout.is_empty() {
            return Ok(None);
        }
        let (area, inside) = self.area_in_field()?;
        let output = Layout::dense(inside.dtype(), inside.shape(), order)?;
        let streams = inside.order().is_some()
            && output.folded(&shape_of(&area)).is_some()
            && self.body.slabs().axis == order.slowest_axis(area.len());
        Ok(streams.then_some(area))
    }

    /// The smallest area of the field that holds the region, and where the region lies in that
    /// area's values in C order. It fills them unless it cuts through folded axes.
    fn area_in_field(&self) -> Result<(Area, Layout)> {
        let shape = self.info.layout.shape();
        let mut axes = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1);
        let (mut area, mut strides, mut area_stride) = (Area::new(), vec![0; shape.len()], 1);
        for &len in self.body.field().iter().rev() {
            let (mut first, mut last, mut joined) = (0, 0, 1);
            while joined < len
                && let Some(axis) = axes.next()
            {
                first += self.region[axis].start * joined;
                last += (self.region[axis].end - 1) * joined;
                strides[axis] = (area_stride * joined) as isize;
                joined *= shape[axis];
            }
            area.insert(0, first..last + 1);
            area_stride *= last + 1 - first;
        }
        Ok((area, Layout::strided(self.layout.dtype(), self.layout.shape(), &strides, 0)?))
    }
}
