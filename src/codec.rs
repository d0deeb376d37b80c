//! The codecs, and what a container asks of each.

use std::ops::Range;
use std::sync::Arc;

use crate::device::Engine;
use crate::zfp::{self, Mode};
use crate::{ArrayView, ArrayViewMut, Error, Layout, Result, Scalar};

/// A codec with its settings. The default loses nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Codec {
    /// zfp, for every element type.
    Zfp(Mode),
}

impl Default for Codec {
    fn default() -> Self {
        Self::Zfp(Mode::Reversible)
    }
}

/// The codecs' numbers in a container's header.
const ZFP: u8 = 1;

impl Codec {
    /// The name, as `--codec` spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Zfp(_) => "zfp",
        }
    }

    /// The number and the parameters that a container's header holds.
    pub(crate) fn to_stored(self) -> (u8, Vec<u8>) {
        match self {
            Self::Zfp(mode) => (ZFP, mode.to_stored()),
        }
    }

    pub(crate) fn from_stored(number: u8, parameters: &[u8]) -> Result<Self> {
        match number {
            ZFP => Mode::from_stored(parameters).map(Self::Zfp),
            _ => Err(Error::corrupt(format!("codec {number} needs a newer version of gpress"))),
        }
    }

    /// Validates the settings for an array.
    pub(crate) fn coder(self, array: &Layout, fill: Option<Scalar>) -> Result<Arc<dyn ChunkCoder>> {
        match self {
            Self::Zfp(mode) => Ok(Arc::new(zfp::chunk::Coder::new(array, mode, fill)?)),
        }
    }
}

/// A codec, set up for the chunks of one array.
pub(crate) trait ChunkCoder: Send + Sync {
    /// The shape under which the array is coded: see [`Layout::folded`]. It has at least one axis.
    fn field(&self) -> &[usize];

    /// Chunks start at multiples of this on each axis, so that they do not change decoded values.
    fn alignment(&self) -> Vec<usize>;

    /// A lower bound on the payload of a chunk. It grows with the chunk, which bounds the memory
    /// that a small file can make a reader allocate.
    fn min_bytes(&self, shape: &[usize]) -> u64;

    /// Returns `prefix` followed by the chunk's payload.
    fn encode(&self, engine: Engine<'_>, chunk: &ArrayView<'_>, prefix: &[u8]) -> Result<Vec<u8>>;

    /// Decodes an area, which is not empty, of a chunk with this shape.
    fn decode(
        &self,
        engine: Engine<'_>,
        payload: &[u8],
        shape: &[usize],
        area: &[Range<usize>],
        out: &mut ArrayViewMut<'_>,
    ) -> Result<()>;
}
