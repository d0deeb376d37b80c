//! `gpress compress`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gpress::zfp::Format;
use gpress::{Codec, Device, Options, Source};

use super::args::{ArrayArgs, CodecArgs, DeviceArgs, parse_bytes};
use super::input::Input;
use super::is_standard_stream;
use super::output::Output;
use super::progress::Progress;
use super::values::Values;

/// What is added to the name of a container.
pub const CONTAINER_EXTENSION: &str = "gpz";
/// What is added to the name of a bare stream.
pub const BARE_EXTENSION: &str = "zfp";

#[derive(Args)]
pub struct Compress {
    /// A .npy file, or raw values with --dtype and --shape. `-` is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write. `-` is standard output [default: IN.gpz, or IN.zfp with --bare]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace OUT if it exists
    #[arg(short, long)]
    force: bool,
    /// Write the codec's standard stream, not a container
    #[arg(long)]
    bare: bool,
    /// Write what C zfp would, even where that damages values
    #[arg(long, requires = "bare")]
    unchecked: bool,
    /// The most uncompressed bytes in one of the container's chunks, such as 65536, 64k or 16MiB
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes, conflicts_with = "bare")]
    chunk_size: Option<usize>,
    #[command(flatten)]
    array: ArrayArgs,
    #[command(flatten)]
    codec: CodecArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Compress {
    pub fn run(self) -> Result<()> {
        let values = Values::new(Input::open(&self.input)?, &self.array)?;
        let mut output = Output::create(&self.output_path(), self.force)?;
        let device = self.device.open()?;
        values.stream(self.codec.relative.is_some(), |source| {
            self.write(&device, source, &mut output)
        })?;
        output.commit()
    }

    fn write(&self, device: &Device, source: Source<'_>, output: &mut Output) -> Result<u64> {
        let layout = source.layout().clone();
        let (mode, fill) = (self.codec.mode(device, &source)?, self.codec.fill(layout.dtype())?);
        let progress = Progress::new("compressing", layout.dense_bytes());
        let report = |done| progress.set(done);
        if self.bare {
            let format = Format::new(layout.dtype(), layout.shape(), mode)?;
            return Ok(format
                .unchecked(self.unchecked)
                .fill(fill)
                .compress_to(device, source, output, report)?);
        }
        let chunk_bytes = self.chunk_size.unwrap_or(Options::default().chunk_bytes);
        Ok(device.compress_to(
            source,
            &Codec::Zfp(mode),
            &Options { chunk_bytes, fill },
            output,
            report,
        )?)
    }

    fn output_path(&self) -> PathBuf {
        self.output.clone().unwrap_or_else(|| {
            let mut path = self.input.clone().into_os_string();
            if !is_standard_stream(&self.input) {
                path.push(".");
                path.push(if self.bare { BARE_EXTENSION } else { CONTAINER_EXTENSION });
            }
            path.into()
        })
    }
}
