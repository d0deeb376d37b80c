//! Groups of options that several subcommands share.

use std::num::NonZeroUsize;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use gpress::zfp::{Mode, Params};
use gpress::{BackendKind, DType, Device};

/// A list that clap takes as one value.
type List<T> = Vec<T>;

/// How to read an uncompressed input.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Input")]
pub struct ArrayArgs {
    /// The type of raw values. On a .npy file, reinterprets values of the same width
    #[arg(long, value_parser = one_of::<DType>(DType::ALL.iter().map(|dtype| dtype.name())))]
    pub dtype: Option<DType>,
    /// The shape of raw values, slowest axis first as in NumPy, such as 100,500,500
    #[arg(long, value_parser = parse_shape)]
    pub shape: Option<List<usize>>,
}

/// The codec and its setting.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Codec")]
pub struct CodecArgs {
    /// The codec. With none of the modes below it is lossless
    #[arg(long, value_enum, value_name = "NAME")]
    pub codec: Option<CodecName>,
    /// Spend R bits on each value
    #[arg(long, value_name = "R", group = "mode", allow_hyphen_values = true)]
    pub rate: Option<f64>,
    /// Keep P bit planes of each block
    #[arg(long, value_name = "P", group = "mode", allow_hyphen_values = true)]
    pub precision: Option<u32>,
    /// Keep every value within T of the original
    #[arg(long, value_name = "T", group = "mode", allow_hyphen_values = true)]
    pub tolerance: Option<f64>,
    /// Keep every value within E times the range of the finite values
    #[arg(long, value_name = "E", group = "mode", allow_hyphen_values = true)]
    pub relative: Option<f64>,
    /// Set zfp's four parameters. A MAXBITS or MAXPREC of 0 is unlimited
    #[arg(long, value_name = "MINBITS,MAXBITS,MAXPREC,MINEXP", group = "mode", value_parser = parse_expert)]
    pub expert: Option<Params>,
}

/// The codecs, as `--codec` spells them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum CodecName {
    Zfp,
}

/// Where the work runs.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// Where to run. A backend that is named is used or refused, never swapped
    #[arg(long, default_value_t, value_parser = one_of::<BackendKind>(BackendKind::ALL.map(BackendKind::name)))]
    pub backend: BackendKind,
    /// The number of CPU threads [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

impl CodecArgs {
    /// zfp's mode, unless a relative tolerance has yet to be made absolute.
    pub fn mode(&self) -> Mode {
        None.or(self.rate.map(Mode::Rate))
            .or(self.precision.map(Mode::Precision))
            .or(self.tolerance.map(Mode::Accuracy))
            .or(self.expert.map(Mode::Expert))
            .unwrap_or(Mode::Reversible)
    }
}

impl DeviceArgs {
    /// Sizes the thread pool and opens the device. Call it once, before any parallel work.
    pub fn open(&self) -> Result<Device> {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads.get())
                .build_global()
                .with_context(|| format!("cannot start {threads} threads"))?;
        }
        Ok(Device::open(self.backend)?)
    }
}

/// Parses one of the library's names, and lists them all in the help.
fn one_of<T>(names: impl IntoIterator<Item = &'static str>) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = gpress::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

/// Takes a shape as Python prints it too.
fn parse_shape(text: &str) -> Result<List<usize>> {
    let lengths = text.trim_matches(['(', ')', '[', ']']).split_terminator([',', 'x']);
    let shape: Result<_, _> = lengths.map(|len| len.trim().parse()).collect();
    shape.context("expected whole numbers and commas, such as 100,500,500")
}

fn parse_expert(text: &str) -> Result<Params> {
    let fields: Vec<_> = text.split(',').map(str::trim).collect();
    let [min_bits, max_bits, max_precision, min_exponent] = fields[..] else {
        bail!("expected four numbers, such as 1,512,20,-1074");
    };
    let limit = |text: &str, unlimited| text.parse().map(|n| if n == 0 { unlimited } else { n });
    Ok(Params {
        min_bits: min_bits.parse()?,
        max_bits: limit(max_bits, Params::UNLIMITED.max_bits)?,
        max_precision: limit(max_precision, Params::UNLIMITED.max_precision)?,
        min_exponent: min_exponent.parse()?,
    })
}
