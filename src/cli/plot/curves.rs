//! The figure of `gpress sweep`: ratio against error.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Area, Axis, Heading, INK, SERIES, chart, key, legend, render, text};
use crate::cli::report::significant;
use crate::cli::sweep::{Curve, Point};

/// Draws a panel for the maximum error and one for the RMSE.
pub fn draw(heading: &Heading, curves: &[Curve], lossless_ratio: f64) -> Result<Vec<u8>> {
    render(heading, (1400, 620), |area| {
        let halves = area.split_evenly((1, 2));
        let max_error = |point: &Point| point.errors.counts.max_error;
        panel(&halves[0], "maximum error", curves, lossless_ratio, max_error)?;
        panel(&halves[1], "RMSE", curves, lossless_ratio, |point| point.errors.rmse)
    })
}

fn panel(
    area: &Area<'_>,
    measure: &str,
    curves: &[Curve],
    lossless_ratio: f64,
    error: impl Fn(&Point) -> f64,
) -> Result<()> {
    let points = || curves.iter().flat_map(|curve| &curve.points).map(|(_, point)| point);
    let x = Axis::logarithmic(points().map(&error)).padded();
    let y = Axis::logarithmic(points().map(|point| point.ratio).chain([lossless_ratio]));
    let title = format!("Ratio against {measure}");
    let mut chart = chart(area, &title, (x, measure), (y, "compression ratio"))?;

    // Each curve's labels have a side of their own, since curves often run close together.
    let sides = [
        ((-5, -6), Pos::new(HPos::Right, VPos::Bottom)),
        ((7, 6), Pos::new(HPos::Left, VPos::Top)),
        ((-2, 9), Pos::new(HPos::Center, VPos::Top)),
    ];
    for (curve, (&colour, &(offset, side))) in curves.iter().zip(SERIES.iter().zip(&sides).cycle())
    {
        let place = |(_, point): &(f64, Point)| (error(point).log10(), point.ratio.log10());
        // A setting without any error has no place on a logarithmic axis.
        let shown = || curve.points.iter().filter(|point| place(point).0.is_finite());
        chart
            .draw_series(LineSeries::new(shown().map(place), colour.stroke_width(2)))?
            .label(format!("{} {}", curve.codec, curve.option))
            .legend(key(colour));
        chart.draw_series(shown().map(|point| {
            let label = significant(point.0, 3);
            EmptyElement::at(place(point))
                + Circle::new((0, 0), 4, colour.filled())
                + Text::new(label, offset, text(14).color(&colour).pos(side))
        }))?;
    }
    if lossless_ratio > 0.0 {
        let across = chart.x_range();
        let line = [across.start, across.end].map(|x| (x, lossless_ratio.log10()));
        chart
            .draw_series(DashedLineSeries::new(line, 6, 5, INK.into()))?
            .label(format!("lossless: {}", significant(lossless_ratio, 3)))
            .legend(key(INK));
    }
    legend(&mut chart, SeriesLabelPosition::UpperLeft)
}
