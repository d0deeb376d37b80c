//! Tables of figures, for people and for programs.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use serde_json::Value;

/// How to print a table.
#[derive(Args)]
pub struct ReportArgs {
    /// Print JSON
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print CSV
    #[arg(long)]
    csv: bool,
}

/// A key of the rows, and its heading.
pub type Column = (&'static str, &'static str);

impl ReportArgs {
    /// Prints `rows`, which are JSON objects with the same keys. Programs get all of them; people
    /// get the `preamble` and some `columns`.
    pub fn print(&self, preamble: &str, columns: &[Column], rows: Vec<Value>) -> Result<()> {
        let mut out = io::stdout().lock();
        if self.json {
            return Ok(writeln!(out, "{}", Value::Array(rows))?);
        }
        if self.csv {
            let rows: Vec<_> = rows.iter().filter_map(Value::as_object).collect();
            let mut writer = csv::Writer::from_writer(out);
            rows.first().map(|row| writer.write_record(row.keys())).transpose()?;
            for row in rows {
                writer.write_record(row.values().map(plain))?;
            }
            return Ok(writer.flush()?);
        }
        writeln!(out, "{preamble}\n")?;
        let mut lines = vec![String::new(); rows.len() + 1];
        for &(key, heading) in columns {
            let values = || rows.iter().map(|row| &row[key]);
            let cells: Vec<_> =
                [heading.to_owned()].into_iter().chain(values().map(brief)).collect();
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
            let is_text = values().any(|value| value.is_string() || value.is_array());
            for (line, cell) in lines.iter_mut().zip(cells) {
                *line +=
                    &if is_text { format!("{cell:width$}  ") } else { format!("{cell:>width$}  ") };
            }
        }
        lines.iter().try_for_each(|line| Ok(writeln!(out, "{}", line.trim_end())?))
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(axes) => axes.iter().map(plain).collect::<Vec<_>>().join("x"),
        number => number.to_string(),
    }
}

fn brief(value: &Value) -> String {
    match value.as_f64() {
        Some(number) => significant(number, 4),
        None if value.is_null() => "-".to_owned(),
        None => plain(value),
    }
}

/// Rounded to so many significant digits, with an exponent if it is very large or small.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    match rounded.abs() {
        0.0 => "0".to_owned(),
        1e-3..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}
