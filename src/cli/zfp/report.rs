//! The line that the `zfp` command prints, which scripts parse.

use anyhow::Result;
use gpress::{ArrayView, DType, Fill, Layout};

use crate::cli::compare::errors::Pair;

/// The array, and its size before and after.
pub fn sizes(layout: &Layout, stream_bytes: u64) -> String {
    let type_name = match layout.dtype() {
        DType::F32 => "float",
        DType::F64 => "double",
        DType::I32 => "int32",
        _ => "int64",
    };
    let [nx, ny, nz, nw] =
        [0, 1, 2, 3].map(|axis| layout.shape().iter().nth_back(axis).unwrap_or(&1));
    let raw = layout.dense_bytes();
    let ratio = general(raw as f64 / stream_bytes as f64, 3);
    let rate = general(8.0 * stream_bytes as f64 / layout.len() as f64, 4);
    format!(
        "type={type_name} nx={nx} ny={ny} nz={nz} nw={nw} \
         raw={raw} zfp={stream_bytes} ratio={ratio} rate={rate}"
    )
}

/// What `-s` adds.
pub fn errors(original: &ArrayView<'_>, restored: &ArrayView<'_>) -> Result<String> {
    let errors = Pair::of(original, restored, Fill::None)?.errors();
    let [rmse, nrmse, maxe] = [errors.rmse, errors.rmse / errors.range, errors.counts.max_error]
        .map(|value| general(value, 4));
    // zfp takes half the range for the peak.
    let psnr = errors.psnr() - 20.0 * 2f64.log10();
    Ok(format!(" rmse={rmse} nrmse={nrmse} maxe={maxe} psnr={psnr:.2}").to_lowercase())
}

/// C's `%.{digits}g`.
fn general(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.0$e}", digits - 1);
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific };
    let shortest = |text: &str| text.parse::<f64>().unwrap_or(value).to_string();
    match exponent.parse::<i32>() {
        Ok(exponent) if exponent < -4 || exponent >= digits as i32 => {
            format!("{}e{exponent:+03}", shortest(mantissa))
        }
        _ => shortest(&scientific),
    }
}
