//! `gpress zfp`: a stand-in for the `zfp` command.

mod flags;
mod report;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{ArgAction, Args};
use gpress::zfp::{Format, Header};
use gpress::{ArrayView, Device, Layout, Order};

use self::flags::{FieldFlags, FileFlags, ModeFlags, parse_policy};
use super::args::DeviceArgs;
use super::index::IndexArgs;
use super::input::Input;
use super::output::Output;
use super::progress::Progress;

#[derive(Args)]
#[command(disable_help_flag = true, args_override_self = true, arg_required_else_help = true)]
pub struct Zfp {
    /// Write a header, or take the array and the mode from one
    #[arg(short = 'h')]
    header: bool,
    /// Print nothing
    #[arg(short)]
    quiet: bool,
    /// Print error statistics
    #[arg(short, requires = "original")]
    statistics: bool,
    /// serial, omp[=THREADS[,CHUNK]] or cuda, in place of --backend and --threads
    #[arg(short = 'x', value_parser = parse_policy, conflicts_with = "DeviceArgs")]
    policy: Option<DeviceArgs>,
    /// Replace outputs that exist
    #[arg(long)]
    force: bool,
    /// Write what C zfp would, even where that damages values or leaves out the input's end
    #[arg(long)]
    unchecked: bool,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
    #[command(flatten)]
    index: IndexArgs,
    #[command(flatten)]
    files: FileFlags,
    #[command(flatten)]
    field: FieldFlags,
    #[command(flatten)]
    mode: ModeFlags,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Zfp {
    pub fn run(self) -> Result<()> {
        let device = self.policy.as_ref().unwrap_or(&self.device).open()?;
        let report = match (&self.files.original, &self.files.stream) {
            (Some(original), _) => self.compress(&device, original)?,
            (None, stream) => {
                self.decompress(&device, stream.as_ref().context("give -i or -z")?)?
            }
        };
        if !self.quiet {
            writeln!(io::stderr(), "{report}")?;
        }
        Ok(())
    }

    /// Compresses, and decompresses again if the values or their errors are wanted.
    fn compress(&self, device: &Device, path: &Path) -> Result<String> {
        let format = self.format()?;
        let layout = Layout::new(format.dtype(), format.shape())?;
        let input = Input::open(path)?;
        let (mut stream_file, restored_file) =
            (self.create(&self.files.stream)?, self.create(&self.files.restored)?);

        let needed = layout.dense_bytes();
        let bytes = input.into_bytes(needed as u64 + 1)?;
        ensure!(
            bytes.len() <= needed || self.unchecked,
            "the input is longer than the array's {needed} bytes: correct the size, or pass \
             --unchecked to leave out the rest"
        );
        let original = ArrayView::from_bytes(&bytes, layout.clone())?;

        let mut stream = Vec::new();
        let round_trip = self.statistics || restored_file.is_some();
        let destination: &mut dyn Write = match &mut stream_file {
            Some(file) if !round_trip => file,
            _ => &mut stream,
        };
        let progress = Progress::new("compressing", needed);
        let size = format.compress_to(device, &original, destination, |done| progress.set(done))?;
        drop(progress);
        stream_file.map(|file| file.commit_with(&stream)).transpose()?;

        let mut report = report::sizes(&layout, size);
        if round_trip {
            let restored = self.index.reader(&stream, format)?.read(device)?;
            restored_file.map(|file| file.commit_with(restored.bytes())).transpose()?;
            if self.statistics {
                report += &report::errors(&original, &restored.view())?;
            }
        }
        Ok(report)
    }

    fn decompress(&self, device: &Device, path: &Path) -> Result<String> {
        let stream = Input::open(path)?.into_bytes(u64::MAX)?;
        let format = if self.header {
            let described = self.field.dtype().is_some() || self.field.shape().is_some();
            ensure!(!described, "-h takes the type and the size from the header: leave them out");
            Format::read_header(&stream)?
        } else {
            self.format()?
        };
        let mut file = self.create(&self.files.restored)?;
        let reader = self.index.reader(&stream, format)?;
        let layout = reader.layout().clone();
        let mut nowhere = io::sink();
        let destination = file.as_mut().map_or(&mut nowhere as &mut dyn Write, |file| file);
        let progress = Progress::new("decompressing", layout.dense_bytes());
        reader.write_to(device, Order::C, progress.counting(destination))?;
        file.map(Output::commit).transpose()?;
        Ok(report::sizes(&layout, stream.len() as u64))
    }

    /// The stream that the flags describe.
    fn format(&self) -> Result<Format> {
        let dtype = self.field.dtype().context("give the type with -f, -d or -t")?;
        let shape = self.field.shape().context("give the size with -1, -2, -3 or -4")?;
        let mode = self.mode.mode(dtype)?.context("give the mode with -R, -r, -p, -a or -c")?;
        let header = if self.header { Header::Full } else { Header::None };
        Ok(Format::new(dtype, &shape, mode)?.header(header).unchecked(self.unchecked))
    }

    fn create(&self, path: &Option<PathBuf>) -> Result<Option<Output>> {
        path.as_deref().map(|path| Output::create(path, self.force)).transpose()
    }
}
