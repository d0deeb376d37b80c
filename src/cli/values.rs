//! Arrays from .npy files and from raw values.

use std::io::{self, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gpress::{Array, ArrayView, DType, Device, Fill, Layout, Reader, Scalar, Source};

use super::args::ArrayArgs;
use super::input::{Bytes, Input};
use super::npy;

/// An uncompressed array whose layout is known, and whose values are yet to be read.
pub struct Values {
    input: Input,
    layout: Layout,
    big_endian: bool,
}

/// A whole array in memory.
pub enum Loaded {
    /// The bytes are as many as the layout needs.
    Stored(Bytes, Layout),
    /// With the fill value that a container names.
    Decompressed(Array, Option<Scalar>),
}

/// Loads a .npy file, raw values or a compressed file, which is decompressed on `device`.
pub fn load(path: &Path, args: &ArrayArgs, device: &Device) -> Result<Loaded> {
    let mut input = Input::open(path)?;
    if !Reader::recognises(input.head()) {
        return Values::new(input, args)?.load();
    }
    let name = input.name().to_owned();
    let reader = input.compressed()?;
    let fill = reader.info().container.as_ref().and_then(|container| container.fill);
    Ok(Loaded::Decompressed(reader.read(device).context(name)?, fill))
}

impl Values {
    /// Reads the header of a .npy file, or else takes the input for raw values.
    pub fn new(mut input: Input, args: &ArrayArgs) -> Result<Self> {
        let name = input.name().to_owned();
        let npy::Header { layout, big_endian } = if input.head().starts_with(npy::MAGIC) {
            npy::read_header(&mut input, args.dtype).with_context(|| name.clone())?
        } else if let (Some(dtype), Some(shape)) = (args.dtype, &args.shape) {
            npy::Header { layout: Layout::new(dtype, shape)?, big_endian: false }
        } else {
            bail!("{name} is not a .npy file: for raw values, give --dtype and --shape");
        };
        if let Some(shape) = args.shape.as_deref().filter(|&shape| shape != layout.shape()) {
            bail!(
                "{name} has shape {:?}, not {shape:?}: --shape is for raw values",
                layout.shape()
            );
        }
        if let Some(bytes) = input.mapped() {
            check_size(&name, &layout, bytes.len())?;
        }
        Ok(Self { input, layout, big_endian })
    }

    /// Calls `consume` with the values: in place where they can be, else in bounded memory.
    /// A big-endian file is held whole if the caller wants `two_passes`.
    pub fn stream<T>(
        self,
        two_passes: bool,
        consume: impl FnOnce(Source<'_>) -> Result<T>,
    ) -> Result<T> {
        if self.input.mapped().is_some() && (two_passes || !self.big_endian) {
            return consume(Source::View(self.load()?.view()));
        }
        let layout = self.layout.clone();
        consume(Source::Pipe(&mut self.into_reader(), layout))
    }

    /// Reads all the values. A little-endian file is mapped, not copied.
    pub fn load(self) -> Result<Loaded> {
        let (name, layout) = (self.input.name().to_owned(), self.layout);
        let needed = layout.dense_bytes();
        let mut bytes = self.input.into_bytes(needed as u64 + 1)?;
        ensure!(bytes.len() <= needed, "{name} is longer than the array's {needed} bytes");
        check_size(&name, &layout, bytes.len())?;
        if self.big_endian {
            let mut swapped = bytes.to_vec();
            swap_bytes(&mut swapped, layout.dtype().size());
            bytes = Bytes::Owned(swapped);
        }
        Ok(Loaded::Stored(bytes, layout))
    }

    fn into_reader(self) -> Box<dyn Read> {
        if self.big_endian {
            Box::new(BufReader::new(Swapped {
                input: self.input,
                width: self.layout.dtype().size(),
            }))
        } else {
            Box::new(self.input)
        }
    }
}

impl Loaded {
    /// Borrows the array.
    pub fn view(&self) -> ArrayView<'_> {
        match self {
            Self::Stored(bytes, layout) => {
                ArrayView::from_bytes(bytes, layout.clone()).expect("the size has been checked")
            }
            Self::Decompressed(array, _) => array.view(),
        }
    }

    /// NumPy has no bf16, so beside bf16 a .npy file of u16 holds the bits of such values.
    pub fn beside(self, other: &Self) -> Result<Self> {
        Ok(match (self, other.view().layout().dtype()) {
            (Self::Stored(bytes, layout), DType::Bf16) if layout.dtype() == DType::U16 => {
                Self::Stored(
                    bytes,
                    Layout::strided(DType::Bf16, layout.shape(), layout.strides(), 0)?,
                )
            }
            (loaded, _) => loaded,
        })
    }

    /// The fill value that the file names, if any.
    pub fn fill(&self) -> Fill {
        match self {
            Self::Decompressed(_, Some(value)) => Fill::Value(*value),
            _ => Fill::Unnamed,
        }
    }
}

/// Big-endian values read as little-endian. It needs a buffer in front, to be asked for whole ones.
struct Swapped {
    input: Input,
    width: usize,
}

impl Read for Swapped {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let whole = into.len() - into.len() % self.width;
        let mut got = 0;
        loop {
            let more = self.input.read(&mut into[got..whole])?;
            got += more;
            if more == 0 || got % self.width == 0 {
                swap_bytes(&mut into[..got], self.width);
                return Ok(got);
            }
        }
    }
}

fn swap_bytes(values: &mut [u8], width: usize) {
    // A width that is known when compiling lets the loop be vectorised.
    fn of_width<const WIDTH: usize>(values: &mut [u8]) {
        values.as_chunks_mut::<WIDTH>().0.iter_mut().for_each(|value| value.reverse());
    }
    match width {
        2 => of_width::<2>(values),
        4 => of_width::<4>(values),
        8 => of_width::<8>(values),
        _ => {}
    }
}

fn check_size(name: &str, layout: &Layout, found: usize) -> Result<()> {
    let (dtype, shape, needed) = (layout.dtype(), layout.shape(), layout.dense_bytes());
    ensure!(
        found == needed,
        "{name}: {dtype} values of shape {shape:?} take {needed} bytes, but it has {found}"
    );
    Ok(())
}
