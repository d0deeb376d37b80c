//! Generated inputs. `benches/` compiles this file too.

use anyhow::{Result, bail};
use gpress::{Array, DType, Element, Order};
use rayon::prelude::*;

const OCTAVES: usize = 6;

/// A shape of about `bytes` whose `dims` axes are equally long and hold whole zfp blocks.
pub fn cube(dtype: DType, dims: usize, bytes: usize) -> Vec<usize> {
    let side = (bytes as f64 / dtype.size() as f64).powf(1.0 / dims as f64);
    vec![4 * ((side / 4.0).round() as usize).max(1); dims]
}

/// Waves from some 200 values long down to 5, each weaker than the last, like a resolved flow.
pub fn waves(dtype: DType, shape: &[usize]) -> Result<Array> {
    // A prime, so that blocks do not repeat along a longer axis.
    const PERIOD: usize = 65_521;
    let table: Vec<[f64; OCTAVES]> = (0..PERIOD)
        .map(|at| std::array::from_fn(|k| (0.03 * 2.1f64.powi(k as i32) * at as f64).sin()))
        .collect();
    let amplitudes: [f64; OCTAVES] = std::array::from_fn(|k| 0.5f64.powi(k as i32 + 1));
    from_fn(dtype, shape, |mut index| {
        let mut octaves = amplitudes;
        for (axis, &len) in shape.iter().enumerate().rev() {
            let waves = &table[(index % len + 1009 * axis) % PERIOD];
            octaves.iter_mut().zip(waves).for_each(|(octave, wave)| *octave *= wave);
            index /= len;
        }
        octaves.iter().sum()
    })
}

/// An array of one of zfp's types, from a value between -1 and 1 for each index in C order.
/// Integers are scaled to leave free the top bits, which zfp needs.
pub fn from_fn(
    dtype: DType,
    shape: &[usize],
    value: impl Fn(usize) -> f64 + Sync,
) -> Result<Array> {
    let mut array = Array::zeros(dtype, shape, Order::C)?;
    match dtype {
        DType::F32 => fill(&mut array, |index| value(index) as f32),
        DType::F64 => fill(&mut array, value),
        DType::I32 => fill(&mut array, |index| (value(index) * 2f64.powi(29)) as i32),
        DType::I64 => fill(&mut array, |index| (value(index) * 2f64.powi(61)) as i64),
        _ => bail!("a generated field holds f32, f64, i32 or i64, not {dtype}"),
    }
    Ok(array)
}

fn fill<T: Element>(array: &mut Array, value: impl Fn(usize) -> T + Sync) {
    let values: &mut [T] = bytemuck::cast_slice_mut(array.bytes_mut());
    values.par_iter_mut().enumerate().for_each(|(index, out)| *out = value(index));
}
