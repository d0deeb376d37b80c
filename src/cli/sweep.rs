//! `gpress sweep`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gpress::zfp::Mode;
use gpress::{ArrayView, Codec, Device, Options};
use serde_json::{Value, json};

use super::args::CodecName;
use super::compare::StudyArgs;
use super::compare::errors::{Errors, Pair};
use super::plot::{self, Heading};
use super::progress::Progress;
use super::report::{Column, ReportArgs, significant};
use super::values;

const RATES: [f64; 9] = [1.0, 2.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0, 32.0];
const PRECISIONS: [f64; 9] = [8.0, 12.0, 16.0, 20.0, 24.0, 28.0, 36.0, 44.0, 52.0];
/// How many powers of ten are tried as tolerances, from the range of the values down.
const TOLERANCES: i32 = 7;

const COLUMNS: [Column; 7] = [
    ("codec", "codec"),
    ("options", "options"),
    ("ratio", "ratio"),
    ("bits_per_value", "bits/value"),
    ("max_error", "max error"),
    ("rmse", "RMSE"),
    ("psnr", "PSNR (dB)"),
];

#[derive(Args)]
pub struct Sweep {
    /// A .npy file, raw values or a compressed file. `-` is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    report: ReportArgs,
    /// Try only this codec
    #[arg(long, value_enum, value_name = "NAME")]
    codec: Option<CodecName>,
    #[command(flatten)]
    study: StudyArgs,
}

/// What the settings of one option give, from the coarsest to the finest.
pub struct Curve {
    pub codec: &'static str,
    pub option: &'static str,
    /// Each with its setting.
    pub points: Vec<(f64, Point)>,
}

/// One round trip through a container.
pub struct Point {
    pub ratio: f64,
    pub errors: Errors,
    bytes: usize,
}

/// An option of `compress`, and the settings of it that are tried.
struct Ladder {
    option: &'static str,
    settings: Vec<f64>,
    mode: fn(f64) -> Mode,
}

/// The array, and how it is compressed apart from the codec.
struct Trial<'a> {
    device: Device,
    values: ArrayView<'a>,
    options: Options,
}

impl Sweep {
    pub fn run(self) -> Result<()> {
        let device = self.study.device.open()?;
        let figure = self.study.plot.create()?;
        let loaded = values::load(&self.input, &self.study.array, &device)?;
        let values = loaded.view();
        let layout = values.layout().clone();
        let options = Options { fill: self.study.fill(&loaded)?, ..Options::default() };
        let trial = Trial { device, values, options };

        let ladders = match self.codec {
            None | Some(CodecName::Zfp) => trial.zfp_ladders()?,
        };
        let lossless = trial.point(&Codec::default())?;
        let curves = trial.climb(ladders, &lossless)?;

        let title =
            format!("{}: {} {:?}", plot::file_name(&self.input), layout.dtype(), layout.shape());
        let details = format!("The values span {}.", significant(lossless.errors.range, 4));
        if let Some(figure) = figure {
            let details = format!("{details} Each point is labelled with its setting.");
            let heading = Heading { title: title.clone(), details };
            figure.commit_with(&plot::curves::draw(&heading, &curves, lossless.ratio)?)?;
        }
        let mut rows = Vec::new();
        for Curve { codec, option, points } in &curves {
            for (setting, point) in points {
                let options = format!("{option} {}", significant(*setting, 3));
                rows.push(point.row(codec, &options, layout.len()));
            }
        }
        rows.push(lossless.row(Codec::default().name(), "", layout.len()));
        self.report.print(&format!("{title}. {details} The last row is lossless."), &COLUMNS, rows)
    }
}

impl Trial<'_> {
    fn zfp_ladders(&self) -> Result<Vec<Ladder>> {
        let dtype = self.values.layout().dtype();
        let range = self.device.absolute_tolerance(&self.values, 1.0, self.options.fill)?;
        let top = if range > 0.0 { range.log10().floor() as i32 } else { 0 };
        let tolerances = (0..TOLERANCES)
            .filter_map(|step| format!("1e{}", top - step).parse().ok())
            .filter(|&tolerance| dtype.is_float() || tolerance >= 1.0);
        let bits = 8.0 * dtype.size() as f64;
        let rates = RATES.into_iter().filter(|&rate| rate < bits);
        // Narrower types are promoted to 32 bits.
        let precisions = PRECISIONS.into_iter().filter(|&planes| planes < bits.max(32.0));
        let ladder = |option, settings, mode| Ladder { option, settings, mode };
        Ok(vec![
            ladder("--tolerance", tolerances.collect(), Mode::Accuracy as fn(_) -> _),
            ladder("--rate", rates.collect(), Mode::Rate),
            ladder("--precision", precisions.collect(), |planes| Mode::Precision(planes as u32)),
        ])
    }

    /// Tries each ladder's settings in turn, until nothing is to be gained over lossless coding.
    fn climb(&self, ladders: Vec<Ladder>, lossless: &Point) -> Result<Vec<Curve>> {
        let bytes = self.values.layout().dense_bytes();
        let steps: usize = ladders.iter().map(|ladder| ladder.settings.len()).sum();
        let (progress, mut done) = (Progress::new("sweeping", steps * bytes), 0);
        let is_last =
            |point: &Point| point.errors.counts.max_error == 0.0 || point.bytes >= lossless.bytes;
        let mut curves = Vec::new();
        for Ladder { option, settings, mode } in ladders {
            let mut points = Vec::<(f64, Point)>::new();
            for setting in settings {
                if !points.last().is_some_and(|(_, point)| is_last(point)) {
                    points.push((setting, self.point(&Codec::Zfp(mode(setting)))?));
                }
                done += bytes as u64;
                progress.set(done);
            }
            // An RMSE over the range is worse than keeping nothing but the mean.
            points.retain(|(_, point)| point.errors.rmse <= point.errors.range);
            curves.push(Curve { codec: "zfp", option, points });
        }
        Ok(curves)
    }

    fn point(&self, codec: &Codec) -> Result<Point> {
        let container = self.device.compress_with(&self.values, codec, &self.options)?;
        let restored = self.device.decompress(&container)?;
        let errors = Pair::of(&self.values, &restored.view(), self.options.fill)?.errors();
        let (original, bytes) = (self.values.layout().dense_bytes(), container.len());
        Ok(Point { ratio: original as f64 / bytes as f64, errors, bytes })
    }
}

impl Point {
    fn row(&self, codec: &str, options: &str, values: usize) -> Value {
        json!({
            "codec": codec,
            "options": options,
            "compressed_bytes": self.bytes,
            "ratio": self.ratio,
            "bits_per_value": 8.0 * self.bytes as f64 / values as f64,
            "max_error": self.errors.counts.max_error,
            "rmse": self.errors.rmse,
            "psnr": self.errors.psnr(),
        })
    }
}
