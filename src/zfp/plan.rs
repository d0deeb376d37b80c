//! A field and its parameters, validated once for both directions and every device.

use super::params::{Mode, Params, block_header_bits};
use crate::array::parts::{Area, area_of_cells, cells_met, shape_of, unravel, whole};
use crate::{DType, Error, ErrorKind, Layout, Result};

/// Everything that decides a zfp stream's bits, apart from the values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    dtype: DType,
    shape: Vec<usize>,
    params: Params,
    /// Blocks with a biased exponent from this one up are reported as suspect.
    suspect_exponent: u32,
    has_tolerance: bool,
    unchecked: bool,
}

impl Plan {
    /// Validates a field of f32, f64, i32 or i64 with one to four axes, none of them empty.
    pub fn new(dtype: DType, shape: &[usize], mode: Mode) -> Result<Self> {
        if !matches!(dtype, DType::F32 | DType::F64 | DType::I32 | DType::I64) {
            return Err(Error::invalid(format!(
                "a plain zfp stream holds f32, f64, i32 or i64, not {dtype}: use a container"
            )));
        }
        if !(1..=4).contains(&shape.len()) || Layout::new(dtype, shape)?.is_empty() {
            return Err(Error::invalid(format!(
                "a plain zfp stream holds one to four axes, none of them empty, not shape \
                 {shape:?}: use a container"
            )));
        }
        let params = mode.params(dtype, shape.len())?;
        check_params(dtype, shape.len(), params)?;
        // A decoded value can be several times its block's largest, and overflow.
        let mut suspect_exponent = (1u32 << dtype.exponent_bits()).saturating_sub(4);
        let has_tolerance = matches!(mode, Mode::Accuracy(_)) && dtype.is_float();
        if has_tolerance {
            let can_miss = first_exponent_that_can_miss(dtype, shape.len(), params.min_exponent);
            suspect_exponent = suspect_exponent.min(can_miss);
        }
        let plan = Self {
            dtype,
            shape: shape.to_vec(),
            params,
            suspect_exponent,
            has_tolerance,
            unchecked: false,
        };
        // Bit offsets then never overflow.
        let most_blocks = (1 << 62) / u64::from(plan.max_block_bits());
        if plan.block_count() > most_blocks {
            return Err(Error::limit("zfp blocks", plan.block_count(), most_blocks));
        }
        Ok(plan)
    }

    /// Makes encoders write C's bits (on x86-64) for blocks with NaN or infinity, and report no
    /// suspect blocks. Otherwise such blocks' bits are unspecified.
    pub fn unchecked(self, unchecked: bool) -> Self {
        Self { unchecked, ..self }
    }

    /// The plan for a part of the field, with as many axes and none of them empty.
    pub fn part(&self, shape: &[usize]) -> Self {
        debug_assert!(shape.len() == self.dims() && !shape.contains(&0));
        Self { shape: shape.to_vec(), ..self.clone() }
    }

    /// Cuts the field into boxes of whole runs, each of at most `max_blocks` blocks or one run.
    /// They come in the stream's order, so their streams and indexes join into the field's.
    pub fn boxes(&self, max_blocks: u64) -> impl Iterator<Item = Area> + '_ {
        let mut room = max_blocks.max(self.run_blocks().into());
        let mut extent = self.shape.clone();
        for (axis, len) in extent.iter_mut().enumerate().rev() {
            let blocks = len.div_ceil(4) as u64;
            if room < blocks {
                let unit = if axis + 1 == self.dims() { self.run_blocks().into() } else { 1 };
                *len = 4 * (room / unit * unit).max(1) as usize;
            }
            room /= blocks;
        }
        let counts = shape_of(&cells_met(&whole(&self.shape), &extent));
        (0..counts.iter().product()).map(move |number| {
            let cell: Area = unravel(number, &counts).into_iter().map(|at| at..at + 1).collect();
            area_of_cells(&cell, &extent, &self.shape)
        })
    }

    /// Refuses values of another type or shape.
    pub fn check_layout(&self, layout: &Layout) -> Result<()> {
        if layout.dtype() != self.dtype || layout.shape() != self.shape {
            return Err(Error::invalid(format!(
                "the stream is for {} with shape {:?}, but the array is {} with shape {:?}",
                self.dtype,
                self.shape,
                layout.dtype(),
                layout.shape()
            )));
        }
        Ok(())
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The last axis is zfp's x.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn dims(&self) -> usize {
        self.shape.len()
    }

    pub fn params(&self) -> Params {
        self.params
    }

    pub fn is_unchecked(&self) -> bool {
        self.unchecked
    }

    /// Whether encoders report blocks whose integers wrap when decoded, which breaks a tolerance.
    pub fn checks_tolerance(&self) -> bool {
        self.has_tolerance && !self.unchecked
    }

    /// The values of a block.
    pub fn block_size(&self) -> u32 {
        1 << (2 * self.dims())
    }

    pub fn block_count(&self) -> u64 {
        self.shape.iter().map(|len| len.div_ceil(4) as u64).product()
    }

    /// The blocks along x.
    pub fn blocks_per_row(&self) -> u64 {
        self.shape[self.dims() - 1].div_ceil(4) as u64
    }

    /// The most bits that a block can take, padding included.
    pub fn max_block_bits(&self) -> u32 {
        self.longest_code_bits().clamp(self.params.min_bits, self.params.max_bits)
    }

    /// The most bits that a block's code can have, before it is cut short or padded.
    fn longest_code_bits(&self) -> u32 {
        let planes = self.params.max_precision.min(8 * self.dtype.size() as u32);
        let header = block_header_bits(self.dtype, self.params.is_reversible());
        header + (planes + 1) * self.block_size() - 1
    }

    /// Whether every bit pattern comes back. Expert limits can cut the reversible coder short.
    pub fn is_lossless(&self) -> bool {
        self.params.is_reversible()
            && self.params.max_precision >= 8 * self.dtype.size() as u32
            && self.params.max_bits >= self.longest_code_bits()
    }

    /// The bits of every block, if they cannot differ. Such a stream needs no index.
    pub fn fixed_block_bits(&self) -> Option<u32> {
        Some(self.max_block_bits()).filter(|&bits| bits == self.params.min_bits)
    }

    /// The fewest bits that all blocks together can take.
    pub fn min_bits(&self) -> u64 {
        self.block_count() * u64::from(self.params.min_bits.max(1))
    }

    /// The most bits that all blocks together can take.
    pub fn max_bits(&self) -> u64 {
        self.block_count() * u64::from(self.max_block_bits())
    }

    /// The blocks in a run, the unit that a [`BlockIndex`](super::BlockIndex) lists: 64 values,
    /// or one block. Runs lie along x, and the last of each row may be shorter.
    pub fn run_blocks(&self) -> u32 {
        (64 / self.block_size()).max(1)
    }

    pub fn runs_per_row(&self) -> u64 {
        self.blocks_per_row().div_ceil(self.run_blocks().into())
    }

    pub fn run_count(&self) -> u64 {
        self.block_count() / self.blocks_per_row() * self.runs_per_row()
    }

    /// The most bits that a run can take: under 2^16 unless all blocks are equally long.
    pub fn max_run_bits(&self) -> u32 {
        self.run_blocks() * self.max_block_bits()
    }

    /// What makes a block suspect, so that an encoder reports it; `None` if nothing does.
    ///
    /// For floats, a value whose bits without the sign reach this: NaN, infinity, or a value so
    /// large that it could overflow or miss the tolerance. For integers, a value `v` for which
    /// `v ^ (v >> top bit)` does: the transform needs the top two bits free.
    pub fn suspect_magnitude(&self) -> Option<u64> {
        let bits = 8 * self.dtype.size() as u32;
        if self.unchecked || self.params.is_reversible() {
            None
        } else if self.dtype.is_float() {
            // A block's biased exponent is one more than its largest value's exponent field.
            let field = u64::from(self.suspect_exponent.saturating_sub(1));
            Some((field << (bits - 1 - self.dtype.exponent_bits())).max(1))
        } else {
            Some(1 << (bits - 2))
        }
    }
}

fn check_params(dtype: DType, dims: usize, params: Params) -> Result<()> {
    let Params { min_bits, max_bits, max_precision, .. } = params;
    let header = block_header_bits(dtype, params.is_reversible()).max(1);
    if !(1..=64).contains(&max_precision) {
        Err(Error::invalid(format!("the precision must be from 1 to 64, not {max_precision}")))
    } else if min_bits > max_bits {
        Err(Error::invalid(format!("minbits {min_bits} is over maxbits {max_bits}")))
    } else if max_bits < header {
        Err(Error::invalid(format!(
            "maxbits {max_bits} is under the {header} bits that start a block of {dtype}"
        )))
    } else if min_bits > Params::MAX_BLOCK_BITS {
        let (most, rate) = (Params::MAX_BLOCK_BITS, Params::MAX_BLOCK_BITS >> (2 * dims));
        let message = format!(
            "the rate or minbits is too high: a zfp block takes at most {most} bits, which is a \
             rate of {rate} in {dims}D"
        );
        Err(Error::new(ErrorKind::Limit, message))
    } else {
        Ok(())
    }
}

/// The lowest biased block exponent at which a tolerance of 2^`min_exponent` is not certain.
///
/// Dropped planes use up at most (2/3)(15/16)^d of the tolerance. A quarter covers rounding in the
/// transforms, under 2^(2d+2) integer steps, and an eighth covers rounding to a float.
fn first_exponent_that_can_miss(dtype: DType, dims: usize, min_exponent: i32) -> u32 {
    let (bits, exponent_bits) = (8 * dtype.size() as i32, dtype.exponent_bits() as i32);
    let bias = (1 << (exponent_bits - 1)) - 1;
    // Blocks with a biased exponent under `exponent_bits` decode to zeros.
    if min_exponent + bias < exponent_bits {
        return 0;
    }
    let safe_planes = (bits - exponent_bits - 3).min(bits - 6 - 2 * dims as i32);
    (min_exponent + bias + safe_planes + 1) as u32
}
