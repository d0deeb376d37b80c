//! The values that a job compresses, a batch at a time.

use std::io::Read;
use std::ops::Range;

use super::{Slabs, pipeline};
use crate::array::parts::{cut, shape_of, whole};
use crate::{ArrayView, Error, Layout, Order, Result};

/// Where values to compress come from.
pub enum Source<'a> {
    /// An array in memory, or in a mapped file.
    View(ArrayView<'a>),
    /// Exactly the little-endian values of a dense layout, in its order.
    Pipe(&'a mut dyn Read, Layout),
}

impl<'a> From<&ArrayView<'a>> for Source<'a> {
    fn from(view: &ArrayView<'a>) -> Self {
        Self::View(view.clone())
    }
}

impl Source<'_> {
    /// The type, shape and order of the values.
    pub fn layout(&self) -> &Layout {
        match self {
            Self::View(view) => view.layout(),
            Self::Pipe(_, layout) => layout,
        }
    }

    /// Folds the values into the shape `field`, and passes each batch of slabs through `work` and
    /// then `store`. `work` also gets the index at which the batch starts.
    pub(crate) fn for_each_batch<Done: Send>(
        self,
        field: &[usize],
        slabs: Slabs,
        work: impl Fn(&ArrayView<'_>, usize) -> Result<Done> + Sync,
        mut store: impl FnMut(Done) -> Result<()>,
        mut progress: impl FnMut(u64),
    ) -> Result<()> {
        let layout = self.layout().clone();
        let (dtype, len) = (layout.dtype(), field[slabs.axis]);
        let mut pipe = None;
        let (whole_input, dense);
        let view = match self {
            Source::View(view) => Some(view),
            Source::Pipe(read, _) => {
                let pipe = pipe.insert(Pipe::new(read, &layout)?);
                if !layout.is_empty() && pipe.comes_in_slabs(field, slabs) {
                    None
                } else {
                    whole_input = pipe.read_all()?;
                    let layout = Layout::dense(dtype, layout.shape(), pipe.order)?;
                    Some(ArrayView::from_bytes(&whole_input, layout)?)
                }
            }
        };
        if layout.is_empty() {
            return Ok(());
        }
        let mut folded = view.as_ref().and_then(|view| view.folded(field));
        if let (Some(view), None) = (view, &folded) {
            dense = view.dense_bytes()?;
            folded = Some(ArrayView::from_bytes(&dense, Layout::new(dtype, field)?)?);
        }
        let order = layout.order().unwrap_or_default();
        let bytes_before = |index: usize| layout.dense_bytes() / len * index;
        pipeline(
            cut(0..len, slabs.batch_len(field, dtype.size())),
            |batch, buffer| {
                if let (None, Some(pipe)) = (&folded, &mut pipe) {
                    pipe.read(bytes_before(batch.len()), buffer)?;
                }
                Ok(batch)
            },
            |batch: Range<usize>, buffer| {
                let mut area = whole(field);
                area[slabs.axis] = batch.clone();
                let values = match &folded {
                    Some(view) => view.region(&area)?,
                    None => ArrayView::from_bytes(
                        buffer,
                        Layout::dense(dtype, &shape_of(&area), order)?,
                    )?,
                };
                Ok((work(&values, batch.start)?, batch.end))
            },
            |(done, end), _| store(done).map(|()| progress(bytes_before(end) as u64)),
        )
    }
}

/// A pipe that must hold exactly a layout's values.
struct Pipe<'a> {
    read: &'a mut dyn Read,
    layout: &'a Layout,
    order: Order,
    arrived: usize,
}

impl<'a> Pipe<'a> {
    fn new(read: &'a mut dyn Read, layout: &'a Layout) -> Result<Self> {
        let order =
            layout.order().ok_or_else(|| Error::invalid("a pipe's layout must be dense"))?;
        Ok(Self { read, layout, order, arrived: 0 })
    }

    fn comes_in_slabs(&self, field: &[usize], slabs: Slabs) -> bool {
        slabs.axis == self.order.slowest_axis(field.len()) && self.layout.folded(field).is_some()
    }

    fn read_all(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read(self.layout.dense_bytes(), &mut bytes)?;
        Ok(bytes)
    }

    fn read(&mut self, len: usize, buffer: &mut Vec<u8>) -> Result<()> {
        let needed = self.layout.dense_bytes();
        // Asking for one byte more at the end shows whether the input goes on.
        let asked = len + usize::from(self.arrived + len == needed);
        buffer.clear();
        self.arrived += self.read.take(asked as u64).read_to_end(buffer)?;
        let found = match buffer.len().cmp(&len) {
            std::cmp::Ordering::Equal => return Ok(()),
            std::cmp::Ordering::Less => format!("ends after {}", self.arrived),
            std::cmp::Ordering::Greater => "has more".to_owned(),
        };
        let (dtype, shape) = (self.layout.dtype(), self.layout.shape());
        Err(Error::invalid(format!(
            "{dtype} values of shape {shape:?} take {needed} bytes, but the input {found}"
        )))
    }
}
