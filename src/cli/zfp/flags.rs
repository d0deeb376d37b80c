//! The flags of the `zfp` command. As there, the last of two that compete wins.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use gpress::zfp::{Mode, Params};
use gpress::{BackendKind, DType};

use crate::cli::args::{DeviceArgs, expert_mode, expert_params, one_of};

const TYPES: [&str; 3] = ["float", "double", "dtype"];
const SIZES: [&str; 4] = ["x", "xy", "xyz", "xyzw"];
const MODES: [&str; 5] = ["reversible", "rate", "precision", "tolerance", "expert"];

#[derive(Args)]
#[command(next_help_heading = "Files")]
pub struct FileFlags {
    /// Raw values to compress (`-` is standard input)
    #[arg(short = 'i', value_name = "PATH", required_unless_present = "stream")]
    pub original: Option<PathBuf>,
    /// The stream: written with -i, else read (`-` is a pipe)
    #[arg(short = 'z', value_name = "PATH")]
    pub stream: Option<PathBuf>,
    /// Where to write the decompressed values (`-` is standard output)
    #[arg(short = 'o', value_name = "PATH")]
    pub restored: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Array")]
pub struct FieldFlags {
    /// f32 values
    #[arg(short = 'f', overrides_with_all = TYPES)]
    float: bool,
    /// f64 values
    #[arg(short = 'd', overrides_with_all = TYPES)]
    double: bool,
    /// Values of this type
    #[arg(short = 't', value_name = "TYPE", overrides_with_all = TYPES)]
    #[arg(value_parser = one_of::<DType>(["i32", "i64", "f32", "f64"]))]
    dtype: Option<DType>,
    /// The size of a 1D array
    #[arg(short = '1', value_names = ["NX"], overrides_with_all = SIZES)]
    x: Vec<usize>,
    /// The size of a 2D array, fastest axis first
    #[arg(short = '2', value_names = ["NX", "NY"], num_args = 2, overrides_with_all = SIZES)]
    xy: Vec<usize>,
    /// The size of a 3D array
    #[arg(short = '3', value_names = ["NX", "NY", "NZ"], num_args = 3, overrides_with_all = SIZES)]
    xyz: Vec<usize>,
    /// The size of a 4D array
    #[arg(short = '4', value_names = ["NX", "NY", "NZ", "NW"], num_args = 4)]
    #[arg(overrides_with_all = SIZES)]
    xyzw: Vec<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Mode")]
pub struct ModeFlags {
    /// Reversible
    #[arg(short = 'R', overrides_with_all = MODES)]
    reversible: bool,
    /// Fixed rate, in bits a value
    #[arg(short = 'r', allow_hyphen_values = true, overrides_with_all = MODES)]
    rate: Option<f64>,
    /// Fixed precision, in bit planes
    #[arg(short = 'p', allow_hyphen_values = true, overrides_with_all = MODES)]
    precision: Option<u32>,
    /// Fixed accuracy: an absolute tolerance
    #[arg(short = 'a', allow_hyphen_values = true, overrides_with_all = MODES)]
    tolerance: Option<f64>,
    /// zfp's four parameters. A MAXBITS or MAXPREC of 0 is no limit
    #[arg(short = 'c', value_names = ["MINBITS", "MAXBITS", "MAXPREC", "MINEXP"], num_args = 4)]
    #[arg(allow_hyphen_values = true, overrides_with_all = MODES)]
    expert: Vec<String>,
}

impl FieldFlags {
    pub fn dtype(&self) -> Option<DType> {
        self.dtype.or(self.float.then_some(DType::F32)).or(self.double.then_some(DType::F64))
    }

    /// Slowest axis first, as everywhere else in gpress.
    pub fn shape(&self) -> Option<Vec<usize>> {
        let sizes = [&self.x, &self.xy, &self.xyz, &self.xyzw];
        let given = sizes.into_iter().find(|size| !size.is_empty())?;
        Some(given.iter().rev().copied().collect())
    }
}

impl ModeFlags {
    pub fn mode(&self, dtype: DType) -> Result<Option<Mode>> {
        if !self.expert.is_empty() {
            let fields: Vec<_> = self.expert.iter().map(String::as_str).collect();
            return Ok(Some(expert_mode(expert_params(&fields)?, dtype)));
        }
        // C takes a precision of 0, or one that is too high, for the highest.
        let highest = Params::UNLIMITED.max_precision;
        let precision =
            self.precision.map(|planes| if planes == 0 { highest } else { planes.min(highest) });
        Ok((self.reversible.then_some(Mode::Reversible))
            .or(self.rate.map(Mode::Rate))
            .or(precision.map(Mode::Precision))
            .or(self.tolerance.map(Mode::Accuracy)))
    }
}

/// The device that a policy of `-x` stands for. OpenMP's chunk size has no counterpart.
pub fn parse_policy(policy: &str) -> Result<DeviceArgs> {
    let (backend, threads) = match (policy, policy.strip_prefix("omp=")) {
        ("serial", _) => (BackendKind::Cpu, 1),
        ("omp", _) => (BackendKind::Cpu, 0),
        ("cuda", _) => (BackendKind::Cuda, 0),
        (_, Some(settings)) => {
            let threads = settings.split_once(',').map_or(settings, |(threads, _)| threads);
            (BackendKind::Cpu, threads.parse().context("the number of threads")?)
        }
        _ => bail!("expected serial, omp[=THREADS[,CHUNK]] or cuda"),
    };
    Ok(DeviceArgs { backend, threads, ..DeviceArgs::default() })
}
