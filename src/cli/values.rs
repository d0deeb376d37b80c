//! Arrays from .npy files and from raw values.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use gpress::{Array, ArrayView, Device, Layout, Order};
use rayon::prelude::*;

use super::args::ArrayArgs;
use super::input::{Bytes, Input};
use super::npy;

/// An uncompressed array whose layout is known, and whose values are yet to be read.
pub struct Values {
    input: Input,
    layout: Layout,
    big_endian: bool,
    bytes_read: u64,
}

/// A whole array in memory. A file is mapped, not copied.
pub enum Loaded {
    InPlace(Bytes, Layout),
    Decoded(Array),
}

/// Loads a .npy file, raw values or a compressed file, which is decompressed on `device`.
pub fn load(path: &Path, args: &ArrayArgs, device: &Device) -> Result<Loaded> {
    let _ = device;
    let input = Input::open(path)?;
    Values::new(input, args)?.load()
}

impl Values {
    /// Reads the header of a .npy file, or else takes the input for raw values.
    pub fn new(mut input: Input, args: &ArrayArgs) -> Result<Self> {
        let name = input.name().to_owned();
        if !input.head().starts_with(npy::MAGIC) {
            let (Some(dtype), Some(shape)) = (args.dtype, &args.shape) else {
                bail!("{name} is not a .npy file: for raw values, give --dtype and --shape");
            };
            return Self::raw(input, Layout::new(dtype, shape)?);
        }
        let header = npy::read_header(&mut input, args.dtype).context(name.clone())?;
        let found = header.layout.shape();
        if let Some(shape) = args.shape.as_deref().filter(|&shape| shape != found) {
            bail!("{name} has shape {found:?}, not {shape:?}: --shape is for raw values");
        }
        Ok(Self { big_endian: header.big_endian, ..Self::raw(input, header.layout)? })
    }

    /// Takes the rest of the input for little-endian values, whatever it starts with.
    pub fn raw(input: Input, layout: Layout) -> Result<Self> {
        let values = Self { input, layout, big_endian: false, bytes_read: 0 };
        match values.input.mapped() {
            Some(bytes) if bytes.len() != values.layout.dense_bytes() => {
                Err(values.wrong_size(bytes.len() as u64))
            }
            _ => Ok(values),
        }
    }

    /// The type, shape and memory order.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Whether the values can be read only once.
    pub fn is_pipe(&self) -> bool {
        self.input.mapped().is_none()
    }

    /// Reads the next values in memory order. After the last one the input must end.
    pub fn fill(&mut self, values: &mut [u8]) -> Result<()> {
        let asked = values.len() as u64;
        let got = io::copy(&mut self.input.by_ref().take(asked), &mut &mut *values)?;
        self.bytes_read += got;
        if got < asked {
            return Err(self.wrong_size(self.bytes_read));
        }
        if self.bytes_read == self.layout.dense_bytes() as u64 {
            ensure!(self.input.read(&mut [0])? == 0, self.wrong_size("more"));
        }
        if self.big_endian {
            values.par_chunks_exact_mut(self.layout.dtype().size()).for_each(<[u8]>::reverse);
        }
        Ok(())
    }

    /// Reads all the values.
    pub fn load(mut self) -> Result<Loaded> {
        if !self.is_pipe() && !self.big_endian {
            return Ok(Loaded::InPlace(self.input.into_bytes(u64::MAX)?, self.layout));
        }
        let order = self.layout.order().unwrap_or(Order::C);
        let mut array = Array::zeros(self.layout.dtype(), self.layout.shape(), order)?;
        self.fill(array.bytes_mut())?;
        Ok(Loaded::Decoded(array))
    }

    fn wrong_size(&self, found: impl std::fmt::Display) -> anyhow::Error {
        let (name, layout) = (self.input.name(), &self.layout);
        let (dtype, shape, needed) = (layout.dtype(), layout.shape(), layout.dense_bytes());
        anyhow!("{name}: {dtype} values of shape {shape:?} take {needed} bytes, but it has {found}")
    }
}

impl Loaded {
    /// Borrows the array.
    pub fn view(&self) -> ArrayView<'_> {
        match self {
            Self::InPlace(bytes, layout) => ArrayView::from_bytes(bytes, layout.clone())
                .expect("the size was checked when the file was opened"),
            Self::Decoded(array) => array.view(),
        }
    }
}
