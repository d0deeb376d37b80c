//! The arrays and modes that are measured.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use gpress::zfp::{Format, Header, Mode};
use gpress::{Array, ArrayView, DType, Fill, Order};
use rayon::prelude::*;

use crate::numbers::Numbers;
use crate::{fields, npy};

/// A field, the shape that it grows to, and the modes that it is coded in.
pub struct Input {
    source: Array,
    shape: Vec<usize>,
    /// Each with the name of its row.
    modes: Vec<(String, Mode)>,
}

/// One array in one mode.
pub struct Job {
    pub name: String,
    pub values: Arc<Array>,
    pub mode: Mode,
}

impl Job {
    /// Without a header, as the peers write it.
    pub fn format(&self) -> Result<Format> {
        let layout = self.values.layout();
        Ok(Format::new(layout.dtype(), layout.shape(), self.mode)?.header(Header::None))
    }
}

impl Input {
    /// Reads `FILE[:SHAPE[:MODES]]`, as each of `types` or else as its own type.
    pub fn parse(spec: &str, types: &[DType], default_modes: &str) -> Result<Vec<Self>> {
        let parts: Vec<&str> = spec.splitn(3, ':').collect();
        let path = Path::new(parts[0]);
        let name = path.file_stem().unwrap_or_default().display().to_string();
        let file = read_npy(path).with_context(|| format!("cannot read {}", path.display()))?;
        let shape = match parts.get(1).filter(|shape| !shape.is_empty()) {
            Some(shape) => shape.split('x').map(str::parse).collect::<Result<_, _>>(),
            None => Ok(file.layout().shape().to_vec()),
        };
        let shape = shape.context("a shape is written as 512x512x512")?;
        let modes = parts.get(2).unwrap_or(&default_modes);
        if types.is_empty() {
            return Ok(vec![Self::new(&name, file, &shape, modes)?]);
        }
        types.iter().map(|&dtype| Self::new(&name, convert(&file, dtype)?, &shape, modes)).collect()
    }

    /// A field of about `bytes` for each type and dimensionality, and one with partial blocks.
    pub fn generated(types: &[DType], bytes: usize, modes: &str) -> Result<Vec<Self>> {
        let cubes = types
            .iter()
            .flat_map(|&dtype| (1..=4).map(move |dims| (dtype, fields::cube(dtype, dims, bytes))));
        let odd = fields::cube(types[0], 3, bytes).iter().map(|len| len - 1).collect();
        cubes
            .chain([(types[0], odd)])
            .map(|(dtype, shape)| Self::new("waves", fields::waves(dtype, &shape)?, &shape, modes))
            .collect()
    }

    fn new(name: &str, source: Array, shape: &[usize], modes: &str) -> Result<Self> {
        let dtype = source.layout().dtype();
        Format::new(dtype, source.layout().shape(), Mode::Reversible)?;
        let axes: Vec<String> = shape.iter().map(usize::to_string).collect();
        let modes = modes.split(',').map(|text| {
            let mode = parse_mode(text, &source).with_context(|| format!("bad mode {text:?}"))?;
            Format::new(dtype, shape, mode)?;
            Ok((format!("{name} {dtype} {} {text}", axes.join("x")), mode))
        });
        let modes = modes.collect::<Result<_>>()?;
        Ok(Self { source, shape: shape.to_vec(), modes })
    }

    /// Drops the rows whose names are not `wanted`, and tells whether any are left.
    pub fn retain(&mut self, wanted: impl Fn(&str) -> bool) -> bool {
        self.modes.retain(|(name, _)| wanted(name));
        !self.modes.is_empty()
    }

    /// A job for each mode, on a corner of the array of at most `max_bytes`.
    fn jobs(&self, max_bytes: usize) -> Result<Vec<Job>> {
        let mut shape = self.shape.clone();
        while shape.iter().product::<usize>() > max_bytes / self.source.layout().dtype().size() {
            // Partial blocks stay partial.
            let longest = shape.iter_mut().rev().max().context("a field has an axis")?;
            *longest = *longest / 8 * 4 + *longest % 4;
        }
        let values = Arc::new(mirrored(&self.source, &shape)?);
        let job = |(name, mode): &(String, Mode)| Job {
            name: name.clone(),
            values: values.clone(),
            mode: *mode,
        };
        Ok(self.modes.iter().map(job).collect())
    }
}

/// The jobs of all inputs, each on at most `max_bytes`.
pub fn jobs(inputs: &[Input], max_bytes: usize) -> Result<Vec<Job>> {
    let jobs = inputs.par_iter().map(|input| input.jobs(max_bytes));
    Ok(jobs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn parse_mode(text: &str, source: &Array) -> Result<Mode> {
    Ok(match text.split_once('=') {
        Some(("rate", rate)) => Mode::Rate(rate.parse()?),
        Some(("precision", planes)) => Mode::Precision(planes.parse()?),
        Some(("tolerance", tolerance)) => Mode::Accuracy(tolerance.parse()?),
        Some(("relative", share)) => Mode::Accuracy(
            share.parse::<f64>()? * Numbers::new(&source.view(), Fill::None)?.range(),
        ),
        None if text == "reversible" => Mode::Reversible,
        _ => bail!("expected rate=R, precision=P, tolerance=T, relative=E or reversible"),
    })
}

/// In C order.
fn read_npy(path: &Path) -> Result<Array> {
    let mut rest = &std::fs::read(path)?[..];
    let npy::Header { layout, big_endian } = npy::read_header(&mut rest, None)?;
    let mut array = Array::zeros(layout.dtype(), layout.shape(), Order::C)?;
    array.view_mut().copy_from(&ArrayView::from_bytes(rest, layout.clone())?)?;
    if big_endian {
        array.bytes_mut().chunks_mut(layout.dtype().size()).for_each(<[u8]>::reverse);
    }
    Ok(array)
}

/// The same field in another type, scaled to suit it.
fn convert(source: &Array, dtype: DType) -> Result<Array> {
    if source.layout().dtype() == dtype {
        return Ok(source.clone());
    }
    let values = Numbers::new(&source.view(), Fill::None)?;
    let (lowest, highest) = values.extremes().context("the field has no finite value")?;
    let largest = lowest.to_f64().abs().max(highest.to_f64().abs());
    ensure!(largest > 0.0, "the field is all zeros");
    fields::from_fn(dtype, source.layout().shape(), |index| values.get(index).to_f64() / largest)
}

/// Extends each axis as 0 1 .. n-1 n-1 .. 1 0 0 1 .., or cuts it short. If `shape` has fewer axes
/// than the source, the source's leading axes are joined into one.
fn mirrored(source: &Array, shape: &[usize]) -> Result<Array> {
    let dtype = source.layout().dtype();
    let mut have = vec![1; shape.len()];
    for (from_last, len) in source.layout().shape().iter().rev().enumerate() {
        have[(shape.len() - 1).saturating_sub(from_last)] *= len;
    }
    let last = shape.len() - 1;
    let source_row = have[last] * dtype.size();
    let mut grown = Array::zeros(dtype, shape, Order::C)?;
    let rows = grown.bytes_mut().par_chunks_mut(shape[last] * dtype.size());
    rows.enumerate().for_each(|(mut row, out)| {
        let (mut start, mut stride) = (0, source_row);
        for axis in (0..last).rev() {
            let at = row % shape[axis] % (2 * have[axis]);
            start += at.min(2 * have[axis] - 1 - at) * stride;
            (row, stride) = (row / shape[axis], stride * have[axis]);
        }
        let forth = &source.bytes()[start..][..source_row];
        let back: Vec<u8> = forth.rchunks(dtype.size()).flatten().copied().collect();
        for (part, from) in out.chunks_mut(source_row).zip([forth, &back].iter().cycle()) {
            part.copy_from_slice(&from[..part.len()]);
        }
    });
    Ok(grown)
}
