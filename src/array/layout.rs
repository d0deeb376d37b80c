//! Where an array's values lie in memory.

use std::ops::Range;

use super::DType;
use crate::{Error, Result};

/// The two dense memory orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// The last axis varies fastest.
    #[default]
    C,
    /// The first axis varies fastest.
    Fortran,
}

/// An element type, a shape and strides, on the host or on a device.
///
/// Axes are listed as in NumPy, so the last one is zfp's x. Strides and the offset count values,
/// not bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    dtype: DType,
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
}

impl Layout {
    /// Dense, in C order.
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::dense(dtype, shape, Order::C)
    }

    /// Dense, in the given order.
    pub fn dense(dtype: DType, shape: &[usize], order: Order) -> Result<Self> {
        check_size(dtype, shape)?;
        Ok(Self { dtype, shape: shape.to_vec(), strides: dense_strides(shape, order), offset: 0 })
    }

    /// Any strides, negative ones too. `offset` is where the value at index 0, 0, .. lies.
    pub fn strided(
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self> {
        check_size(dtype, shape)?;
        if strides.len() != shape.len() {
            return Err(Error::invalid(format!("shape {shape:?} cannot have strides {strides:?}")));
        }
        let layout = Self { dtype, shape: shape.to_vec(), strides: strides.to_vec(), offset };
        let reach = layout.reach();
        if reach.start < 0 || reach.end > (isize::MAX as usize / dtype.size()) as i128 {
            return Err(Error::invalid(format!(
                "strides {strides:?} from offset {offset} lead outside the buffer"
            )));
        }
        Ok(layout)
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The step along each axis.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// Where the value at index 0, 0, .. lies.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The size of the values when stored densely.
    pub fn dense_bytes(&self) -> usize {
        self.len() * self.dtype.size()
    }

    /// The order, if the values are dense. Where both orders fit, it is C.
    pub fn order(&self) -> Option<Order> {
        [Order::C, Order::Fortran].into_iter().find(|&order| {
            let dense = dense_strides(&self.shape, order);
            self.is_empty()
                || (0..dense.len()).all(|i| self.shape[i] == 1 || self.strides[i] == dense[i])
        })
    }

    /// The bytes from the lowest value to the end of the highest.
    pub fn span(&self) -> Range<usize> {
        let (reach, size) = (self.reach(), self.dtype.size());
        reach.start as usize * size..reach.end as usize * size
    }

    /// The index on each axis of the value that comes at `position` in C order.
    pub fn index_of(&self, position: usize) -> Vec<usize> {
        super::parts::unravel(position, &self.shape)
    }

    /// The part that lies in one range per axis.
    pub fn region(&self, ranges: &[Range<usize>]) -> Result<Self> {
        let fits = |(range, &len): (&Range<usize>, _)| range.start <= range.end && range.end <= len;
        if ranges.len() != self.shape.len() || !ranges.iter().zip(&self.shape).all(fits) {
            return Err(Error::invalid(format!(
                "region {ranges:?} does not lie inside shape {:?}",
                self.shape
            )));
        }
        let mut part = Self { shape: ranges.iter().map(Range::len).collect(), ..self.clone() };
        if !part.is_empty() {
            for (range, &stride) in ranges.iter().zip(&self.strides) {
                part.offset = part.offset.wrapping_add_signed(range.start as isize * stride);
            }
        }
        Ok(part)
    }

    /// Refuses a buffer that does not reach the last value.
    pub(crate) fn check_fits(&self, bytes: u64) -> Result<()> {
        let needed = self.span().end;
        if needed as u64 > bytes {
            return Err(Error::invalid(format!(
                "{} values of shape {:?} need {needed} bytes, but there are {bytes}",
                self.dtype, self.shape
            )));
        }
        Ok(())
    }

    fn reach(&self) -> Range<i128> {
        if self.is_empty() {
            return 0..0;
        }
        let mut reach = self.offset as i128..self.offset as i128 + 1;
        for (&len, &stride) in self.shape.iter().zip(&self.strides) {
            let far = (len - 1) as i128 * stride as i128;
            reach = reach.start + far.min(0)..reach.end + far.max(0);
        }
        reach
    }
}

fn check_size(dtype: DType, shape: &[usize]) -> Result<()> {
    let bytes = shape.iter().try_fold(dtype.size(), |bytes, &len| bytes.checked_mul(len.max(1)));
    match bytes {
        Some(bytes) if bytes <= isize::MAX as usize => Ok(()),
        _ => Err(Error::invalid(format!("shape {shape:?} is too large to address"))),
    }
}

fn dense_strides(shape: &[usize], order: Order) -> Vec<isize> {
    let faster_axes = |axis: usize| match order {
        Order::C => &shape[axis + 1..],
        Order::Fortran => &shape[..axis],
    };
    (0..shape.len()).map(|axis| faster_axes(axis).iter().product::<usize>() as isize).collect()
}
