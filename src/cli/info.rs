//! `gpress info`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gpress::zfp::Mode;
use gpress::{Codec, Order};
use serde_json::{Map, Value, json};

use super::input::Input;

#[derive(Args)]
pub struct Info {
    /// A .gpz container, or a zfp stream with a header. `-` is standard input
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

type Fields = Vec<(&'static str, Value)>;

impl Info {
    pub fn run(self) -> Result<()> {
        let mut input = Input::open(&self.file)?;
        let reader = input.compressed()?;
        let info = reader.info().clone();
        let fields = describe(&info, reader.verify()?);
        let mut out = io::stdout().lock();
        if self.json {
            let object: Map<_, _> =
                fields.into_iter().map(|(key, value)| (key.into(), value)).collect();
            return Ok(writeln!(out, "{}", Value::Object(object))?);
        }
        for (key, value) in fields {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            writeln!(out, "{:18}{text}", key.replace('_', " "))?;
        }
        Ok(())
    }
}

fn describe(info: &gpress::Info, compressed_bytes: u64) -> Fields {
    let layout = &info.layout;
    let mut fields = match &info.container {
        Some(container) => vec![("format", json!("gpz")), ("version", json!(container.version))],
        None => vec![("format", json!("zfp"))],
    };
    fields.extend([
        ("dtype", json!(layout.dtype().name())),
        ("shape", json!(layout.shape())),
        ("order", json!(if layout.order() == Some(Order::Fortran) { "F" } else { "C" })),
        ("codec", json!(info.codec.name())),
    ]);
    if let Codec::Zfp(mode) = info.codec {
        fields.extend(describe_mode(mode));
    }
    if let Some(container) = &info.container {
        fields.extend(container.fill.map(|fill| ("fill", json!(fill.to_string()))));
        fields.extend([
            ("chunks", json!(container.chunk_count)),
            ("chunk_shape", json!(container.chunk_shape)),
        ]);
    }
    let rounded = |value: f64| json!((value * 1e3).round() / 1e3);
    fields.extend([
        ("original_bytes", json!(layout.dense_bytes())),
        ("compressed_bytes", json!(compressed_bytes)),
        ("ratio", rounded(layout.dense_bytes() as f64 / compressed_bytes as f64)),
        ("bits_per_value", rounded(8.0 * compressed_bytes as f64 / layout.len() as f64)),
    ]);
    fields
}

/// The mode and its setting, under the name of the option that sets it.
fn describe_mode(mode: Mode) -> Fields {
    let (name, setting) = match mode {
        Mode::Rate(rate) => ("rate", json!(rate)),
        Mode::Precision(precision) => ("precision", json!(precision)),
        Mode::Accuracy(tolerance) => ("tolerance", json!(tolerance)),
        Mode::Expert(p) => {
            ("expert", json!([p.min_bits, p.max_bits, p.max_precision, p.min_exponent]))
        }
        Mode::Reversible => return vec![("mode", json!("reversible"))],
    };
    vec![("mode", json!(name)), (name, setting)]
}
