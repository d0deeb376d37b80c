//! `gpress compare`.

pub mod errors;
pub mod numbers;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gpress::Fill;
use serde_json::{Value, json};

use self::errors::{Errors, Pair};
use self::numbers::{Number, Numbers};
use super::args::{self, ArrayArgs, DeviceArgs};
use super::plot::{self, Heading, PlotArgs};
use super::report::significant;
use super::values::{self, Loaded};

#[derive(Args)]
pub struct Compare {
    /// The original: a .npy file, raw values or a compressed file. `-` is standard input
    a: PathBuf,
    /// What became of it, in any of those forms
    b: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    study: StudyArgs,
}

/// The options that `compare` and `sweep` share.
#[derive(Args)]
pub struct StudyArgs {
    #[command(flatten)]
    pub plot: PlotArgs,
    /// A missing-data value, or `none` [default: the one that a compressed input names]
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    fill: Option<String>,
    #[command(flatten)]
    pub array: ArrayArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}

impl StudyArgs {
    /// The fill value that is named for an input, on the command line or in its container.
    pub fn fill(&self, input: &Loaded) -> Result<Fill> {
        match &self.fill {
            Some(text) => args::fill(Some(text), input.view().layout().dtype()),
            None => Ok(input.fill()),
        }
    }
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let device = self.study.device.open()?;
        let figure = self.study.plot.create()?;
        let a = values::load(&self.a, &self.study.array, &device)?;
        let b = values::load(&self.b, &self.study.array, &device)?;
        let a = a.beside(&b)?;
        let b = b.beside(&a)?;
        let pair = self.pair(&a, &b)?;
        let errors = pair.errors();
        if let Some(figure) = figure {
            figure.commit_with(&self.draw(&pair, &errors)?)?;
        }
        let report =
            if self.json { json(&pair, &errors).to_string() } else { text(&pair, &errors) };
        Ok(writeln!(io::stdout(), "{report}")?)
    }

    fn pair<'a>(&self, a: &'a Loaded, b: &'a Loaded) -> Result<Pair<'a>> {
        let fill = match self.study.fill(a)? {
            Fill::Unnamed => b.fill(),
            named => named,
        };
        let mut pair = Pair::of(&a.view(), &b.view(), fill)?;
        if fill == Fill::Unnamed {
            guess_fill(&mut pair.a);
            pair.b.fill = pair.a.fill;
        }
        Ok(pair)
    }

    fn draw(&self, pair: &Pair<'_>, errors: &Errors) -> Result<Vec<u8>> {
        let counts = errors.counts;
        let mut details = format!(
            "maximum error {},  RMSE {},  PSNR {}",
            significant(counts.max_error, 4),
            significant(errors.rmse, 4),
            psnr(errors)
        );
        if counts.mismatched > 0 {
            details += &format!(",  {} mismatched", counts.mismatched);
        }
        let heading = Heading { title: describe(pair), details };
        let names = [&self.a, &self.b].map(|path| plot::file_name(path));
        plot::slices::draw(heading, pair, names, counts.first_mismatch.or(counts.max_error_at))
    }
}

/// Takes the largest magnitude for the fill value if it is huge and dwarfs all the others, which it
/// would otherwise flatten in the figure and in the PSNR.
fn guess_fill(array: &mut Numbers<'_>) {
    let size = |value: Number| value.to_f64().abs();
    let largest = |array: &Numbers<'_>| {
        let (lowest, highest) = array.extremes()?;
        Some(if size(lowest) > size(highest) { lowest } else { highest })
    };
    let is_float = array.layout().dtype().is_float();
    array.fill = largest(array).filter(|&value| is_float && size(value) >= 1e19);
    if let Some(fill) = array.fill {
        array.fill = largest(array).filter(|&next| size(next) < size(fill) / 1e3).and(Some(fill));
    }
}

fn describe(pair: &Pair<'_>) -> String {
    let (a, b, shape) = (pair.a.layout().dtype(), pair.b.layout().dtype(), pair.a.layout().shape());
    if a == b { format!("{a} {shape:?}") } else { format!("{a} and {b} {shape:?}") }
}

fn psnr(errors: &Errors) -> String {
    match errors.psnr() {
        psnr if psnr.is_nan() => "undefined".to_owned(),
        psnr => format!("{psnr:.2} dB"),
    }
}

fn text(pair: &Pair<'_>, errors: &Errors) -> String {
    let counts = errors.counts;
    let show = |array: &Numbers<'_>, value| match value {
        Number::Float(value) if array.layout().dtype().size() < 8 => format!("{:?}", value as f32),
        Number::Float(value) => format!("{value:?}"),
        Number::Integer(value) => value.to_string(),
    };
    let place = |lead: &str, index: Option<usize>| {
        index.map_or(String::new(), |index| {
            let [a, b] = [&pair.a, &pair.b].map(|array| show(array, array.get(index)));
            format!("{lead} at {:?}, where A is {a} and B is {b}", pair.a.layout().index_of(index))
        })
    };
    let mut lines = vec![
        ("arrays", describe(pair) + if pair.is_identical() { ", identical" } else { "" }),
        ("maximum error", significant(counts.max_error, 6) + &place("", counts.max_error_at)),
        ("RMSE", significant(errors.rmse, 6)),
        ("PSNR", psnr(errors)),
        ("range of A", significant(errors.range, 6)),
    ];
    lines.extend(pair.a.fill.map(|fill| ("fill value", show(&pair.a, fill))));
    if counts.missing > 0 {
        lines.push(("missing", format!("{}, the same on both sides", counts.missing)));
    }
    if counts.mismatched > 0 {
        let first = place(", the first", counts.first_mismatch);
        lines
            .push(("MISMATCHED", format!("{} missing on one side only{first}", counts.mismatched)));
    }
    lines.iter().map(|(name, text)| format!("{name:15}{text}")).collect::<Vec<_>>().join("\n")
}

fn json(pair: &Pair<'_>, errors: &Errors) -> Value {
    let (counts, shape) = (errors.counts, pair.a.layout().shape());
    let place = |index: Option<usize>| index.map(|index| pair.a.layout().index_of(index));
    let fill = pair.a.fill.map(|fill| match fill {
        Number::Float(value) => json!(value),
        Number::Integer(value) => json!(value),
    });
    json!({
        "shape": shape,
        "identical": pair.is_identical(),
        "max_error": counts.max_error,
        "max_error_at": place(counts.max_error_at),
        "rmse": errors.rmse,
        "psnr": errors.psnr(),
        "range": errors.range,
        "fill": fill,
        "compared": counts.compared,
        "missing": counts.missing,
        "mismatched": counts.mismatched,
        "first_mismatch_at": place(counts.first_mismatch),
    })
}
