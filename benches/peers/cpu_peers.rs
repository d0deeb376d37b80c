//! Serial C zfp and zfp-rs. Both code through a buffer that is allocated beforehand.

use std::cell::RefCell;

use anyhow::{Context, Result};
use gpress::{DType, Element};
use zfp_rs::{ZfpBitStream, ZfpConfig, ZfpField, ZfpFieldMut, ZfpScalar};
use zfp_sys::{zfp_compress, zfp_decompress};

use crate::cases::Job;
use crate::contestant::Outcome;
use crate::timing::Timer;
use crate::{c_zfp, round_trip};

pub fn c(timer: &mut Timer, job: &Job) -> Result<Outcome> {
    let words = RefCell::new(Vec::new());
    let code = |values, code: &dyn Fn(_, _) -> usize| {
        Ok(c_zfp::with_stream(job.values.layout(), values, job.mode, &mut words.borrow_mut(), code))
    };
    let input = job.values.bytes().as_ptr().cast_mut();
    let trip = round_trip::on_host(
        timer,
        &job.values.view(),
        // SAFETY: the field covers the input, which is only read, and the buffer fits any stream.
        || code(input, &|zfp, field| unsafe { zfp_compress(zfp, field) }),
        |_, out| {
            let output = out.bytes_mut().as_mut_ptr();
            // SAFETY: the output has the input's layout, and the buffer holds the input's stream.
            code(output, &|zfp, field| unsafe { zfp_decompress(zfp, field) }).map(drop)
        },
    )?;
    Ok(Outcome::of(&trip, &bytemuck::cast_slice(&words.borrow())[..trip.compressed]))
}

pub fn zfp_rs(timer: &mut Timer, job: &Job) -> Result<Outcome> {
    match job.values.layout().dtype() {
        DType::F32 => zfp_rs_as::<f32>(timer, job),
        DType::F64 => zfp_rs_as::<f64>(timer, job),
        DType::I32 => zfp_rs_as::<i32>(timer, job),
        _ => zfp_rs_as::<i64>(timer, job),
    }
}

fn zfp_rs_as<T: Element + ZfpScalar>(timer: &mut Timer, job: &Job) -> Result<Outcome> {
    let (params, shape) = (job.format()?.params(), job.values.layout().shape());
    let config = ZfpConfig::expert(
        params.min_bits,
        params.max_bits,
        params.max_precision,
        params.min_exponent,
    )?;
    // x comes first, and axes that are not there are 0.
    let dims: [usize; 4] = std::array::from_fn(|axis| *shape.iter().rev().nth(axis).unwrap_or(&0));
    let field = ZfpField::new(job.values.values::<T>()?, dims)?;
    let max_bytes = config.maximum_size(T::SCALAR_TYPE, dims).context("the field is too large")?;
    let stream = RefCell::new(ZfpBitStream::new(max_bytes)?);
    let rewound = || {
        let mut stream = stream.borrow_mut();
        stream.rewind();
        stream
    };
    let trip = round_trip::on_host(
        timer,
        &job.values.view(),
        || Ok(rewound().compress(&config, &field)?),
        |_, out| {
            let values: &mut [T] = bytemuck::cast_slice_mut(out.bytes_mut());
            rewound().decompress(&config, &mut ZfpFieldMut::new(values, dims)?)?;
            Ok(())
        },
    )?;
    Ok(Outcome::of(&trip, &stream.borrow().backing_bytes()[..trip.compressed]))
}
