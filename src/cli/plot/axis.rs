//! Axes with ticks of our own: those of plotters hang on ranges that are tiny, huge or empty.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::cli::report::significant;

/// About how many ticks an axis has.
const TICKS: f64 = 6.0;

/// A linear map from an interval, which may run backwards, to pixels or colours.
#[derive(Clone)]
pub struct Axis {
    start: f64,
    end: f64,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Reaches over all finite `values`.
    pub fn over(values: impl IntoIterator<Item = f64>) -> Self {
        let (start, end) = extremes(values).unwrap_or_default();
        let step = round_up((end / TICKS - start / TICKS).max(f64::MIN_POSITIVE));
        let digits = (start.abs().max(end.abs()) / step).log10().clamp(0.0, 15.0) as usize + 2;
        let mut ticks: Vec<f64> = multiples(step, start, end).collect();
        if start == end || ticks.is_empty() {
            ticks = vec![start];
        }
        let digits = if ticks.len() == 1 { 7 } else { digits };
        Self::new(start, end, ticks.into_iter().map(|tick| (tick, significant(tick, digits))))
    }

    /// For the places along an array's axis, each one unit wide.
    pub fn indices(len: usize) -> Self {
        let (start, end) = (-0.5, len.max(1) as f64 - 0.5);
        let ticks = multiples(round_up((end / TICKS).max(1.0)), 0.0, end);
        Self::new(start, end, ticks.map(|tick| (tick, significant(tick, 4))))
    }

    /// For the base-10 logarithms of positive `values`.
    pub fn logarithmic(values: impl IntoIterator<Item = f64>) -> Self {
        let (start, end) = extremes(values.into_iter().map(f64::log10)).unwrap_or_default();
        let (start, end) = (start - 0.2, end + 0.2);
        let step = round_up(((end - start) / (1.5 * TICKS)).max(1.0));
        let factors: &[f64] = if end - start < 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let ticks = multiples(step, start.floor(), end)
            .flat_map(|power| factors.iter().map(move |factor| power + factor.log10()))
            .filter(|tick| (start..=end).contains(tick));
        Self::new(start, end, ticks.map(|tick| (tick, significant(10f64.powf(tick), 1))))
    }

    fn new(start: f64, end: f64, ticks: impl Iterator<Item = (f64, String)>) -> Self {
        Self { start, end, ticks: ticks.collect() }
    }

    pub fn reversed(self) -> Self {
        Self { start: self.end, end: self.start, ..self }
    }

    /// With a margin at both ends.
    pub fn padded(self) -> Self {
        let margin = self.end / 20.0 - self.start / 20.0;
        let (start, end) = ((self.start - margin).max(f64::MIN), (self.end + margin).min(f64::MAX));
        Self { start, end, ..self }
    }

    /// With only as many labels as fit side by side in so many pixels.
    pub fn thinned(self, pixels: u32) -> Self {
        let step = (self.ticks.len() as u32 * self.label_width()).div_ceil(pixels).max(1);
        Self { ticks: self.ticks.into_iter().step_by(step as usize).collect(), ..self }
    }

    /// About how many pixels the longest label takes.
    pub fn label_width(&self) -> u32 {
        9 * self.ticks.iter().map(|(_, label)| label.len() as u32).max().unwrap_or(0)
    }

    /// How far along a value lies, from 0 to 1. Halving keeps the differences finite.
    pub fn fraction(&self, value: f64) -> f64 {
        let fraction = (value / 2.0 - self.start / 2.0) / (self.end / 2.0 - self.start / 2.0);
        if fraction.is_nan() { 0.5 } else { fraction.clamp(0.0, 1.0) }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        first + (self.fraction(*value) * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.iter().map(|(tick, _)| *tick).collect()
    }

    fn range(&self) -> Range<f64> {
        self.start..self.end
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(tick, _)| tick == value);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

/// The lowest and the highest of the finite `values`.
pub fn extremes(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(step: f64) -> f64 {
    let power = 10f64.powf(step.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= step).unwrap_or(10.0) * power
}

fn multiples(step: f64, start: f64, end: f64) -> impl Iterator<Item = f64> {
    let first = (start / step).ceil();
    let ticks = (0..2 * TICKS as u32).map(move |n| (first + f64::from(n)) * step);
    ticks.take_while(move |&tick| tick <= end)
}
