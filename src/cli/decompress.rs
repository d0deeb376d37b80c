//! `gpress decompress`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gpress::zfp::Format;
use gpress::{Layout, Order};

use super::args::DeviceArgs;
use super::compress::{BARE_EXTENSION, CONTAINER_EXTENSION};
use super::index::IndexArgs;
use super::input::Input;
use super::output::Output;
use super::progress::Progress;
use super::region::Region;
use super::{has_extension, is_standard_stream, npy};

#[derive(Args)]
pub struct Decompress {
    /// A .gpz container, or a zfp stream with a header. `-` is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write: a .npy file if the name ends so, else raw values in C order. `-` is
    /// standard output [default: IN without its .gpz or .zfp]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace OUT if it exists
    #[arg(short, long)]
    force: bool,
    /// Write .npy whatever OUT is called, as for a pipe
    #[arg(long)]
    npy: bool,
    /// Read only this part, sliced as in NumPy, such as 0:64,100:200,:
    #[arg(long, value_name = "SLICES", allow_hyphen_values = true)]
    region: Option<Region>,
    #[command(flatten)]
    index: IndexArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Decompress {
    pub fn run(self) -> Result<()> {
        let mut input = Input::open(&self.input)?;
        let path = self.output.clone().map_or_else(|| self.default_output(), Ok)?;
        let mut output = Output::create(&path, self.force)?;
        let device = self.device.open()?;

        let bytes;
        let mut reader = match Format::read_header(input.head()) {
            Ok(format) if self.index.is_given() => {
                bytes = input.into_bytes(u64::MAX)?;
                self.index.reader(&bytes, format)?
            }
            _ => input.compressed()?,
        };
        let mut shape = reader.layout().shape().to_vec();
        if let Some(region) = &self.region {
            reader = reader.region(&region.ranges(&shape)?)?;
            shape = region.without_indexed_axes(reader.layout().shape());
        }

        let layout = reader.layout();
        let mut order = Order::C;
        if self.npy || has_extension(&path, "npy") {
            order = layout.order().unwrap_or(order);
            npy::write_header(&mut output, &Layout::dense(layout.dtype(), &shape, order)?)?;
        }
        let progress = Progress::new("decompressing", layout.dense_bytes());
        reader.write_to(&device, order, progress.counting(&mut output))?;
        output.commit()
    }

    /// A name that says nothing of its format gets .npy, which keeps the type and the shape.
    fn default_output(&self) -> Result<PathBuf> {
        if is_standard_stream(&self.input) {
            return Ok(self.input.clone());
        }
        ensure!(
            [CONTAINER_EXTENSION, BARE_EXTENSION]
                .iter()
                .any(|known| has_extension(&self.input, known)),
            "{} ends in neither .{CONTAINER_EXTENSION} nor .{BARE_EXTENSION}: \
             name the output with -o",
            self.input.display()
        );
        let stem = self.input.with_extension("");
        Ok(if stem.extension().is_none() { stem.with_extension("npy") } else { stem })
    }
}
