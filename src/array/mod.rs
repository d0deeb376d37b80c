//! Arrays in host memory: borrowed views with any strides, and owned dense arrays.

mod copy;
mod dtype;
mod layout;
pub(crate) mod parts;

use std::borrow::Cow;
use std::ops::Range;

pub use dtype::{DType, Element};
pub use layout::{Layout, Order};

use crate::{Error, ErrorKind, Result};

/// Borrowed values with a type, a shape and strides.
#[derive(Clone, Debug)]
pub struct ArrayView<'a> {
    bytes: &'a [u8],
    layout: Layout,
}

impl<'a> ArrayView<'a> {
    /// Views all of `values` as a C-order array.
    pub fn new<T: Element>(values: &'a [T], shape: &[usize]) -> Result<Self> {
        Self::from_bytes(bytemuck::cast_slice(values), exact_layout::<T>(values.len(), shape)?)
    }

    /// Views `values` through strides, as in [`Layout::strided`].
    pub fn strided<T: Element>(
        values: &'a [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self> {
        let layout = Layout::strided(T::DTYPE, shape, strides, offset)?;
        Self::from_bytes(bytemuck::cast_slice(values), layout)
    }

    /// Views bytes, which need no alignment.
    pub fn from_bytes(bytes: &'a [u8], layout: Layout) -> Result<Self> {
        layout.check_fits(bytes.len() as u64)?;
        Ok(Self { bytes, layout })
    }

    /// The type, shape and strides.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The memory that the layout indexes.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The part that lies in one range per axis.
    pub fn region(&self, ranges: &[Range<usize>]) -> Result<Self> {
        Ok(Self { bytes: self.bytes, layout: self.layout.region(ranges)? })
    }

    /// The values' bytes in C order, copied only if they do not already lie so.
    pub fn dense_bytes(&self) -> Result<Cow<'a, [u8]>> {
        if self.layout.order() == Some(Order::C) {
            return Ok(Cow::Borrowed(&self.bytes[self.layout.span()]));
        }
        let mut bytes = zeroed(self.layout.dense_bytes())?;
        let layout = Layout::new(self.layout.dtype(), self.layout.shape())?;
        ArrayViewMut::from_bytes(&mut bytes, layout)?.copy_from(self)?;
        Ok(Cow::Owned(bytes))
    }
}

/// An [`ArrayView`] that can be written to.
#[derive(Debug)]
pub struct ArrayViewMut<'a> {
    bytes: &'a mut [u8],
    layout: Layout,
}

impl<'a> ArrayViewMut<'a> {
    /// Views all of `values` as a C-order array.
    pub fn new<T: Element>(values: &'a mut [T], shape: &[usize]) -> Result<Self> {
        let layout = exact_layout::<T>(values.len(), shape)?;
        Self::from_bytes(bytemuck::cast_slice_mut(values), layout)
    }

    /// Views `values` through strides, as in [`Layout::strided`].
    pub fn strided<T: Element>(
        values: &'a mut [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self> {
        let layout = Layout::strided(T::DTYPE, shape, strides, offset)?;
        Self::from_bytes(bytemuck::cast_slice_mut(values), layout)
    }

    /// Views bytes, which need no alignment.
    pub fn from_bytes(bytes: &'a mut [u8], layout: Layout) -> Result<Self> {
        layout.check_fits(bytes.len() as u64)?;
        Ok(Self { bytes, layout })
    }

    /// The type, shape and strides.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The same values, read-only.
    pub fn view(&self) -> ArrayView<'_> {
        ArrayView { bytes: self.bytes, layout: self.layout.clone() }
    }

    /// The part that lies in one range per axis.
    pub fn region(&mut self, ranges: &[Range<usize>]) -> Result<ArrayViewMut<'_>> {
        Ok(ArrayViewMut { layout: self.layout.region(ranges)?, bytes: self.bytes })
    }

    /// Copies the values of an array of the same type and shape.
    pub fn copy_from(&mut self, from: &ArrayView<'_>) -> Result<()> {
        let (to, source) = (&self.layout, &from.layout);
        if to.dtype() != source.dtype() || to.shape() != source.shape() {
            return Err(Error::invalid(format!(
                "{} values of shape {:?} do not fit an array of {} with shape {:?}",
                source.dtype(),
                source.shape(),
                to.dtype(),
                to.shape()
            )));
        }
        copy::strided(from.bytes, source, self.bytes, to);
        Ok(())
    }

    /// Lets `fill` write all the values' bytes in C order: in place if they lie so.
    pub(crate) fn fill_dense(&mut self, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
        if self.layout.order() == Some(Order::C) {
            return fill(&mut self.bytes[self.layout.span()]);
        }
        let mut dense = Array::zeros(self.layout.dtype(), self.layout.shape(), Order::C)?;
        fill(dense.bytes_mut())?;
        self.copy_from(&dense.view())
    }
}

/// An owned, dense array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// Words, so that the values are aligned for every element type.
    words: Vec<u64>,
    layout: Layout,
}

impl Array {
    /// An array of zeros.
    pub fn zeros(dtype: DType, shape: &[usize], order: Order) -> Result<Self> {
        let layout = Layout::dense(dtype, shape, order)?;
        Ok(Self { words: zeroed(layout.dense_bytes().div_ceil(8))?, layout })
    }

    /// The type, shape and order.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The values in memory order. `T` must be the array's type.
    pub fn values<T: Element>(&self) -> Result<&[T]> {
        let dtype = self.layout.dtype();
        if T::DTYPE != dtype {
            return Err(Error::invalid(format!("the array holds {dtype}, not {}", T::DTYPE)));
        }
        Ok(bytemuck::cast_slice(self.bytes()))
    }

    /// The values' bytes in memory order.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.layout.dense_bytes()]
    }

    /// The values' bytes in memory order, for writing.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.layout.dense_bytes()]
    }

    /// Borrows the array.
    pub fn view(&self) -> ArrayView<'_> {
        ArrayView { bytes: self.bytes(), layout: self.layout.clone() }
    }

    /// Borrows the array for writing.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_> {
        ArrayViewMut { layout: self.layout.clone(), bytes: self.bytes_mut() }
    }
}

/// Zeros that cost nothing until they are touched, or an error where `vec!` would abort.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let zeros = bytemuck::try_zeroed_vec(len).map_err(|()| {
        let bytes = len.saturating_mul(size_of::<T>());
        Error::new(ErrorKind::OutOfMemory, format!("cannot allocate {bytes} bytes of host memory"))
    })?;
    prefer_huge_pages(&zeros);
    Ok(zeros)
}

/// Asks Linux to back a large allocation with huge pages, which spares most faults in filling it.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables, clippy::ptr_arg))]
pub(crate) fn prefer_huge_pages<T>(allocation: &Vec<T>) {
    #[cfg(target_os = "linux")]
    if let bytes @ 0x40_0000.. = allocation.capacity() * size_of::<T>() {
        let start = allocation.as_ptr().cast::<u8>().cast_mut();
        // SAFETY: this advice changes neither the pages' contents nor the access to them.
        unsafe {
            // Rounding inwards would split the mapping, which then could grow only by copying.
            let before = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(start.wrapping_sub(before).cast(), before + bytes, libc::MADV_HUGEPAGE);
        }
    }
}

fn exact_layout<T: Element>(values: usize, shape: &[usize]) -> Result<Layout> {
    let layout = Layout::new(T::DTYPE, shape)?;
    if layout.len() != values {
        let needed = layout.len();
        return Err(Error::invalid(format!("shape {shape:?} has {needed} values, not {values}")));
    }
    Ok(layout)
}
