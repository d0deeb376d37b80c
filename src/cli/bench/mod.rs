//! `gpress bench`.

mod fields;
mod round_trip;
mod timing;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use gpress::backend::Command;
use gpress::zfp::{Format, Header, Mode};
use gpress::{Array, ArrayView, Codec, DType, Device, ErrorKind, Fill, Options, Order};
use rayon::prelude::*;
use serde_json::{Value, json};

use self::round_trip::QUEUE_DEPTH;
use self::timing::{Timer, Times, speed};
use super::args::{ArrayArgs, CodecArgs, DeviceArgs, parse_bytes};
use super::compare::errors::{Errors, Pair};
use super::progress::Progress;
use super::report::{Column, ReportArgs, significant};
use super::values;

/// The type and the number of axes of each generated field.
const GENERATED: [(DType, usize); 3] = [(DType::F32, 3), (DType::F64, 3), (DType::F32, 2)];
/// Large enough to hide a GPU's launches and to overflow its cache.
const GPU_BYTES: usize = 256 << 20;
const CPU_BYTES: usize = 32 << 20;
const SOFTWARE_BYTES: usize = 1 << 20;

const COLUMNS: [Column; 10] = [
    ("input", "input"),
    ("dtype", "type"),
    ("shape", "shape"),
    ("mode", "mode"),
    ("ratio", "ratio"),
    ("max_error", "max error"),
    ("device_compress_gbps", "compress"),
    ("device_decompress_gbps", "decompress"),
    ("host_compress_gbps", "host compress"),
    ("host_decompress_gbps", "host decompress"),
];

#[derive(Args)]
pub struct Bench {
    /// .npy files, raw values or compressed files [default: generated fields]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The size of each generated field, such as 64MiB [default: to suit the device]
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes, conflicts_with = "files")]
    size: Option<usize>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    codec: CodecArgs,
    #[command(flatten)]
    array: ArrayArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

/// One device under measurement.
struct Meter {
    device: Device,
    timer: Timer,
    /// In GB/s.
    copy_speed: f64,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        // `auto` must not choose anew for each input, since all figures are one device's.
        let device = self.device.open()?;
        let device = device.gpu().map_or_else(|_| Device::cpu(), |gpu| gpu.clone().into());
        let info = device.info();
        let default_size = match device.gpu() {
            Ok(_) if info.software => SOFTWARE_BYTES,
            Ok(_) => GPU_BYTES,
            Err(_) => CPU_BYTES,
        };
        let files = self.files.iter().map(|path| values::load(path, &self.array, &device));
        let files = files.collect::<Result<Vec<_>>>()?;
        let size = self.size.unwrap_or(default_size);
        let generate = |&(dtype, dims)| fields::waves(dtype, &fields::cube(dtype, dims, size));
        let generated = GENERATED.iter().filter(|_| files.is_empty()).map(generate);
        let generated = generated.collect::<Result<Vec<_>>>()?;
        let inputs: Vec<_> = (self.files.iter().zip(&files))
            .map(|(path, file)| (path.display().to_string(), file.view()))
            .chain(generated.iter().map(|field| ("waves".to_owned(), field.view())))
            .collect();

        let bytes = |(_, values): &(_, ArrayView<'_>)| values.layout().dense_bytes();
        let (progress, mut done) = (Progress::new("measuring", inputs.iter().map(bytes).sum()), 0);
        let mut meter = Meter::new(device.clone(), default_size)?;
        let mut rows = Vec::new();
        for input @ (name, values) in &inputs {
            let fill = self.codec.fill(values.layout().dtype())?;
            for codec in self.codecs(&device, values).with_context(|| name.clone())? {
                rows.push(meter.row(name, values, &codec, fill).with_context(|| name.clone())?);
            }
            done += bytes(input) as u64;
            progress.set(done);
        }
        drop(progress);
        let preamble = format!(
            "{}: {} [{}] copies at {} GB/s. Every round trip was verified.\n\
             Speeds are GB/s of values: within the device's memory (if a plain zfp stream can \
             hold them), then from host to host.",
            info.backend,
            info.name,
            info.driver,
            significant(meter.copy_speed, 4)
        );
        self.report.print(&preamble, &COLUMNS, rows)
    }

    /// The mode that was asked for, or else a fixed rate and lossless coding.
    fn codecs(&self, device: &Device, values: &ArrayView<'_>) -> Result<Vec<Codec>> {
        let asked = self.codec.codec(device, values)?;
        let rate = Codec::Zfp(Mode::Rate((2 * values.layout().dtype().size()).min(8) as f64));
        Ok(if asked == Codec::default() { vec![rate, asked] } else { vec![asked] })
    }
}

impl Meter {
    /// Warms the device up, and times a copy of `bytes` within its memory.
    fn new(device: Device, bytes: usize) -> Result<Self> {
        let mut timer = round_trip::timer_for(&device);
        let seconds = if let Ok(gpu) = device.gpu() {
            let (from, to, backend) =
                (gpu.allocate(bytes as u64)?, gpu.allocate(bytes as u64)?, gpu.backend());
            let copy = || backend.submit(&[Command::Copy { from: from.whole(), to: to.whole() }]);
            round_trip::queued(&mut timer, QUEUE_DEPTH, copy, |()| {
                backend.read(&to, 0, &mut [0; 4])
            })?
        } else {
            let (from, mut to) = (vec![1u8; bytes], vec![0u8; bytes]);
            let copy = || {
                let pieces = to.par_chunks_mut(1 << 20).zip(from.par_chunks(1 << 20));
                pieces.for_each(|(to, from)| std::hint::black_box(to).copy_from_slice(from));
                Ok(())
            };
            round_trip::queued(&mut timer, QUEUE_DEPTH, copy, Ok)?
        };
        Ok(Self { device, timer, copy_speed: speed(bytes, seconds) })
    }

    fn row(
        &mut self,
        name: &str,
        values: &ArrayView<'_>,
        codec: &Codec,
        fill: Fill,
    ) -> Result<Value> {
        let (layout, info) = (values.layout(), self.device.info());
        let bytes = layout.dense_bytes();
        let Codec::Zfp(mode) = *codec else { anyhow::bail!("{} has no benchmark", codec.name()) };
        let options = Options { fill, ..Options::default() };
        let host =
            round_trip::host_to_host(&mut self.timer, &self.device, codec, &options, values)?;
        let errors = check_promises(values, &host.restored, mode, fill)?;
        let cpu = Device::cpu();
        let expected = cpu.decompress(&cpu.compress_with(values, codec, &options)?)?;
        ensure!(host.restored == expected, "the container's values differ from the CPU's");
        let resident = self.resident(values, mode)?;
        Ok(json!({
            "input": name,
            "dtype": layout.dtype().name(),
            "shape": layout.shape(),
            "bytes": bytes,
            "codec": codec.name(),
            "mode": mode.to_string(),
            "backend": info.backend,
            "device": info.name,
            "ratio": bytes as f64 / host.compressed.len() as f64,
            "max_error": errors.counts.max_error,
            "device_compress_gbps": resident.map(|times| speed(bytes, times.compress)),
            "device_decompress_gbps": resident.map(|times| speed(bytes, times.decompress)),
            "host_compress_gbps": speed(bytes, host.times.compress),
            "host_decompress_gbps": speed(bytes, host.times.decompress),
            "copy_gbps": self.copy_speed,
        }))
    }

    /// `None` for what only a container can hold: device memory holds plain zfp streams.
    fn resident(&mut self, values: &ArrayView<'_>, mode: Mode) -> Result<Option<Times>> {
        let (layout, cpu) = (values.layout(), Device::cpu());
        let plain = Format::new(layout.dtype(), layout.shape(), mode).and_then(|format| {
            let format = format.header(Header::None);
            Ok((format.compress(&cpu, values)?, format))
        });
        let (expected, format) = match plain {
            Err(error) if error.kind() != ErrorKind::OutOfMemory => {
                log::info!("no device-resident figures: {error}");
                return Ok(None);
            }
            plain => plain?,
        };
        let trip =
            round_trip::resident(&mut self.timer, &self.device, &format, values, QUEUE_DEPTH)?;
        ensure!(trip.compressed.bytes == expected.bytes, "the stream differs from the CPU's");
        let mut restored = Array::zeros(layout.dtype(), layout.shape(), Order::C)?;
        format.decompress_into(
            &cpu,
            &expected.bytes,
            expected.index.as_ref(),
            &mut restored.view_mut(),
        )?;
        let same = trip.restored.view().dense_bytes()? == restored.bytes();
        ensure!(same, "the decoded values differ from the CPU's");
        Ok(Some(trip.times))
    }
}

/// Checks what a container promises in this mode.
fn check_promises(
    values: &ArrayView<'_>,
    restored: &Array,
    mode: Mode,
    fill: Fill,
) -> Result<Errors> {
    let pair = Pair::of(values, &restored.view(), fill)?;
    let errors = pair.errors();
    let kept = match mode {
        Mode::Reversible => pair.is_identical(),
        Mode::Accuracy(tolerance) => errors.counts.max_error <= tolerance,
        _ => true,
    };
    ensure!(kept, "the round trip at {mode} is off by {}", errors.counts.max_error);
    let lost = (0..values.layout().len())
        .into_par_iter()
        .find_first(|&index| pair.a.present(index).is_none() && pair.difference(index).mismatched);
    ensure!(lost.is_none(), "the round trip at {mode} lost a NaN, an infinity or a fill value");
    Ok(errors)
}
