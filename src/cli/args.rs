//! Groups of options that several subcommands share.

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};
use gpress::zfp::{Mode, Params};
use gpress::{ArrayView, BackendKind, Codec, DType, Device, Fill, Source};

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
    /// Set zfp's four parameters. A MAXBITS or MAXPREC of 0 is no limit
    #[arg(long, value_name = "MINBITS,MAXBITS,MAXPREC,MINEXP", group = "mode")]
    #[arg(value_parser = parse_expert)]
    pub expert: Option<Params>,
    /// A missing-data value, to be kept exactly and left out of the range, or `none`
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    pub fill: Option<String>,
}

/// The codecs, as `--codec` spells them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum CodecName {
    Zfp,
}

/// Where the work runs.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// Where to run. A backend that is named is used or refused, never swapped
    #[arg(long, default_value_t)]
    #[arg(value_parser = one_of::<BackendKind>(BackendKind::ALL.map(BackendKind::name)))]
    pub backend: BackendKind,
    /// One of several devices: its index, PCI address or part of its name in `gpress devices`
    #[arg(long, value_name = "D")]
    pub device: Option<String>,
    /// The number of CPU threads, or 0 for one a core
    #[arg(long, value_name = "N", default_value_t)]
    #[arg(value_parser = value_parser!(u16).range(..=1024))]
    pub threads: u16,
}

impl CodecArgs {
    /// The codec for an array, whose values are scanned if the tolerance is relative.
    pub fn codec(&self, device: &Device, view: &ArrayView<'_>) -> Result<Codec> {
        Ok(Codec::Zfp(self.mode(device, &view.into())?))
    }

    /// zfp's mode for an array or a pipe.
    pub fn mode(&self, device: &Device, source: &Source<'_>) -> Result<Mode> {
        let dtype = source.layout().dtype();
        let tolerance = match (self.relative, source) {
            (None, _) => self.tolerance,
            (Some(relative), Source::View(view)) => {
                Some(device.absolute_tolerance(view, relative, self.fill(dtype)?)?)
            }
            (Some(_), Source::Pipe(..)) => bail!(
                "--relative needs the range of all values first, which a pipe cannot give: \
                 use --tolerance, or a file"
            ),
        };
        Ok((self.rate.map(Mode::Rate))
            .or(self.precision.map(Mode::Precision))
            .or(tolerance.map(Mode::Accuracy))
            .or(self.expert.map(|params| expert_mode(params, dtype)))
            .unwrap_or(Mode::Reversible))
    }

    /// The missing-data value, as a value of the array's type.
    pub fn fill(&self, dtype: DType) -> Result<Fill> {
        fill(self.fill.as_deref(), dtype)
    }
}

/// What the text of a `--fill` option, or its absence, means for values of this type.
pub fn fill(text: Option<&str>, dtype: DType) -> Result<Fill> {
    Ok(text.map_or(Ok(Fill::Unnamed), |text| Fill::parse(text, dtype))?)
}

impl DeviceArgs {
    /// Sizes the thread pool and opens the device. Call it once, before any parallel work.
    pub fn open(&self) -> Result<Device> {
        if let threads @ 1.. = self.threads {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads.into())
                .build_global()
                .with_context(|| format!("cannot start {threads} threads"))?;
        }
        let Some(wanted) = &self.device else { return Ok(Device::open(self.backend)?) };
        // An index means the same with and without --backend: a line of `gpress devices`.
        let among = if wanted.parse::<usize>().is_ok() { BackendKind::Auto } else { self.backend };
        let device = Device::select(among, wanted)?;
        let (found, asked) = (device.info().backend, self.backend);
        ensure!(
            asked == BackendKind::Auto || asked.name() == found,
            "device {wanted} belongs to backend {found}, not {asked}"
        );
        Ok(device)
    }
}

/// Parses one of the library's names, and lists them all in the help.
pub fn one_of<T>(names: impl IntoIterator<Item = &'static str>) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = gpress::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

/// Every suffix is a power of 1024, as in zstd and xz.
pub fn parse_bytes(text: &str) -> Result<usize> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text);
    Ok(bytes.context("expected a size such as 65536, 64k or 16MiB")?.try_into()?)
}

/// Takes a shape as Python prints it too.
fn parse_shape(text: &str) -> Result<List<usize>> {
    let lengths = text.trim_matches(['(', ')', '[', ']']).split_terminator([',', 'x']);
    let shape: Result<_, _> = lengths.map(|len| len.trim().parse()).collect();
    shape.context("expected whole numbers and commas, such as 100,500,500")
}

fn parse_expert(text: &str) -> Result<Params> {
    expert_params(&text.split(',').map(str::trim).collect::<Vec<_>>())
}

/// Parses zfp's four parameters.
pub fn expert_params(fields: &[&str]) -> Result<Params> {
    let [min_bits, max_bits, max_precision, min_exponent] = fields else {
        bail!("expected four numbers, such as 1,512,20,-1074");
    };
    Ok(Params {
        min_bits: min_bits.parse().context("MINBITS")?,
        max_bits: max_bits.parse().context("MAXBITS")?,
        max_precision: max_precision.parse().context("MAXPREC")?,
        min_exponent: min_exponent.parse().context("MINEXP")?,
    })
}

/// Reads a limit of 0 as none, the way the `zfp` command does.
pub fn expert_mode(mut params: Params, dtype: DType) -> Mode {
    if params.max_bits == 0 {
        params.max_bits = Params::UNLIMITED.max_bits;
    }
    if params.max_precision == 0 {
        // Narrower types are promoted to 32 bits.
        params.max_precision = 8 * dtype.size().max(4) as u32;
    }
    Mode::Expert(params)
}
