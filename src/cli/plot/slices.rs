//! The figure of `gpress compare`: a slice of both arrays, and their difference.

use std::ops::Range;

use anyhow::Result;
use colorous::{Gradient, RED_BLUE, VIRIDIS};
use plotters::prelude::*;

use super::axis::extremes;
use super::{Area, Axis, Chart, Heading, INK, SERIES, chart, key, legend, render, text};
use crate::cli::compare::errors::{Difference, Pair};
use crate::cli::compare::numbers::{Number, Numbers};

const WIDTH: u32 = 1560;
const MISSING: RGBColor = RGBColor(190, 190, 190);
const MISMATCHED: RGBColor = RGBColor(255, 0, 200);
const COLOUR_BAR_HEIGHT: u32 = 64;
/// Shorter lines have a dot for each value.
const MOST_DOTS: usize = 200;

/// The lowest and the highest point in each column of pixels, where there are any.
type Envelope = [Option<[(f64, f64); 2]>];

/// One axis of the array that the slice extends along.
#[derive(Clone, Copy)]
struct Extent {
    axis: usize,
    len: usize,
    stride: usize,
}

/// Both arrays along one or two axes.
struct Slice<'a> {
    pair: &'a Pair<'a>,
    names: [String; 2],
    /// The index of the first value.
    origin: usize,
    /// The index to mark.
    worst: Option<usize>,
}

/// Draws the slice along the two longest axes that goes through `worst`, or else the middle.
pub fn draw(
    mut heading: Heading,
    pair: &Pair<'_>,
    names: [String; 2],
    worst: Option<usize>,
) -> Result<Vec<u8>> {
    let layout = pair.a.layout();
    let (shape, strides) = (layout.shape(), layout.strides());
    let mut extents: Vec<_> = (0..shape.len())
        .filter(|&axis| shape[axis] > 1 && !layout.is_empty())
        .map(|axis| Extent { axis, len: shape[axis], stride: strides[axis] as usize })
        .collect();
    extents.sort_by_key(|extent| extent.len);
    extents.drain(..extents.len().saturating_sub(2));
    extents.sort_by_key(|extent| extent.axis);

    let middle = || shape.iter().map(|len| len / 2).collect();
    let through = worst.map_or_else(middle, |index| pair.a.layout().index_of(index));
    let (mut origin, mut subscripts) = (0, Vec::new());
    for (axis, at) in through.into_iter().enumerate() {
        let whole = extents.iter().any(|extent| extent.axis == axis);
        origin += if whole { 0 } else { at * strides[axis] as usize };
        subscripts.push(if whole { ":".to_owned() } else { at.to_string() });
    }
    if shape.len() > extents.len() && layout.len() > 1 {
        heading.title += &format!(", slice [{}]", subscripts.join(", "));
    }

    let names = [format!("A: {}", names[0]), format!("B: {}", names[1])];
    let slice = Slice { pair, names, origin, worst };
    if let [rows, columns] = extents[..] {
        let height = (420 * rows.len / columns.len).clamp(200, 640) as u32;
        render(&heading, (WIDTH, height + 200), |area| slice.images(area, rows, columns))
    } else {
        let along = extents.pop().unwrap_or(Extent { axis: 0, len: layout.len(), stride: 1 });
        render(&heading, (WIDTH, 760), |area| slice.lines(area, along))
    }
}

impl Slice<'_> {
    fn images(&self, area: &Area<'_>, rows: Extent, columns: Extent) -> Result<()> {
        let (area, footer) = area.split_vertically(area.dim_in_pixel().1 - 34);
        let panels = area.split_evenly((1, 3));
        let indices = || self.indices(rows, 0..rows.len, columns, 0..columns.len);
        let values = self.value_axis(indices);
        for ((panel, name), array) in panels.iter().zip(&self.names).zip(self.arrays()) {
            let shade = |value| shade(VIRIDIS, values.fraction(value));
            self.image(panel, name, rows, columns, |covered| {
                covered.next().and_then(|index| value(array, index)).map_or(MISSING, shade)
            })?;
            colour_bar(panel, &values, |fraction| self::shade(VIRIDIS, fraction))?;
        }

        // A pixel shows the worst of the values under it, so that no error is hidden.
        let errors = self.error_axis(indices());
        let blue_to_red = |fraction: f64| shade(RED_BLUE, 1.0 - fraction);
        self.image(&panels[2], "B − A", rows, columns, |covered| {
            let badness = |one: &Difference| (one.mismatched, one.error.map(|e| e.abs().to_bits()));
            match covered.map(|index| self.pair.difference(index)).max_by_key(badness) {
                Some(Difference { mismatched: true, .. }) => MISMATCHED,
                Some(Difference { error: Some(error), .. }) => blue_to_red(errors.fraction(error)),
                _ => MISSING,
            }
        })?;
        colour_bar(&panels[2], &errors, blue_to_red)?;

        let notes = [
            ("■", MISSING, "NaN, infinity or fill value"),
            ("■", MISMATCHED, "mismatched"),
            ("○", INK, "the worst place"),
        ];
        for (x, (mark, colour, note)) in [20, 280, 440].into_iter().zip(notes) {
            footer.draw_text(mark, &text(16).color(&colour), (x, 6))?;
            footer.draw_text(note, &text(15), (x + 20, 7))?;
        }
        Ok(())
    }

    /// Draws each pixel in the `colour` of the indices that it covers.
    fn image(
        &self,
        panel: &Area<'_>,
        title: &str,
        rows: Extent,
        columns: Extent,
        colour: impl Fn(&mut dyn Iterator<Item = usize>) -> RGBColor,
    ) -> Result<()> {
        let area = panel.margin(0, COLOUR_BAR_HEIGHT, 0, 8);
        let x = (Axis::indices(columns.len), &*columns.name());
        let y = (Axis::indices(rows.len).reversed(), &*rows.name());
        let mut chart = chart(&area, title, x, y)?;
        let canvas = chart.plotting_area().strip_coord_spec();
        let (width, height) = canvas.dim_in_pixel();
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            let mut covered =
                self.indices(rows, rows.under(y, height), columns, columns.under(x, width));
            canvas.draw_pixel((x as i32, y as i32), &colour(&mut covered))?;
        }
        let worst = self.worst.map(|index| (columns.position(index), rows.position(index)));
        circle(&mut chart, worst)
    }

    fn lines(&self, area: &Area<'_>, along: Extent) -> Result<()> {
        let panels = area.split_evenly((2, 1));
        let indices = || (0..along.len).map(|at| self.origin + at * along.stride);
        let name = along.name();
        let x = || (Axis::indices(along.len), &*name);
        let (values, errors) =
            (self.value_axis(indices).padded(), self.error_axis(indices()).padded());
        // So that both charts start at one pixel.
        let widest = values.label_width().max(errors.label_width());
        let [upper, lower] = [(&panels[0], &values), (&panels[1], &errors)]
            .map(|(panel, axis)| panel.margin(0, 0, widest - axis.label_width(), 16));

        let mut both = chart(&upper, "A and B", x(), (values, "value"))?;
        for ((array, name), colour) in self.arrays().into_iter().zip(&self.names).zip(SERIES) {
            line(&mut both, &self.envelope(along, |index| value(array, index)), name, colour)?;
        }
        legend(&mut both, SeriesLabelPosition::UpperRight)?;

        let mut difference = chart(&lower, "B − A", x(), (errors, "difference"))?;
        let error = |index| self.pair.difference(index).error;
        line(&mut difference, &self.envelope(along, error), "B − A", SERIES[2])?;
        let mismatch = |index| self.pair.difference(index).mismatched.then_some(0.0);
        let mismatches = self.envelope(along, mismatch).into_iter().flatten();
        let marks: Vec<_> = mismatches.map(|[at, _]| Cross::new(at, 5, MISMATCHED)).collect();
        if !marks.is_empty() {
            difference.draw_series(marks)?.label("mismatched").legend(key(MISMATCHED));
            legend(&mut difference, SeriesLabelPosition::UpperRight)?;
        }
        let worst = self.worst.map(|index| (along.position(index), error(index).unwrap_or(0.0)));
        circle(&mut difference, worst)
    }

    fn envelope(&self, along: Extent, value: impl Fn(usize) -> Option<f64>) -> Box<Envelope> {
        let columns = along.len.min(WIDTH as usize) as u32;
        let column = |x| {
            let places = along.under(x, columns);
            let x = (places.start + places.end - 1) as f64 / 2.0;
            let values = places.filter_map(|at| value(self.origin + at * along.stride));
            extremes(values).map(|(lowest, highest)| [(x, lowest), (x, highest)])
        };
        (0..columns).map(column).collect()
    }

    fn arrays(&self) -> [&Numbers<'_>; 2] {
        [&self.pair.a, &self.pair.b]
    }

    fn indices(
        &self,
        rows: Extent,
        ys: Range<usize>,
        columns: Extent,
        xs: Range<usize>,
    ) -> impl Iterator<Item = usize> {
        let origin = self.origin;
        ys.flat_map(move |y| xs.clone().map(move |x| origin + y * rows.stride + x * columns.stride))
    }

    /// One scale for both arrays.
    fn value_axis<I: Iterator<Item = usize>>(&self, indices: impl Fn() -> I) -> Axis {
        let values = |array| indices().filter_map(move |index| value(array, index));
        Axis::over(self.arrays().into_iter().flat_map(values))
    }

    /// With zero in the middle.
    fn error_axis(&self, indices: impl Iterator<Item = usize>) -> Axis {
        let errors = indices.filter_map(|index| self.pair.difference(index).error);
        Axis::over(errors.flat_map(|error| [-error, error]))
    }
}

impl Extent {
    fn name(self) -> String {
        format!("axis {}", self.axis)
    }

    /// Where an index lies along this axis.
    fn position(self, index: usize) -> f64 {
        (index / self.stride % self.len) as f64
    }

    /// The places under one of so many pixels: at least one.
    fn under(self, pixel: u32, pixels: u32) -> Range<usize> {
        let [start, end] =
            [pixel, pixel + 1].map(|edge| edge as usize * self.len / pixels as usize);
        start..end.max(start + 1)
    }
}

fn value(array: &Numbers<'_>, index: usize) -> Option<f64> {
    array.present(index).map(Number::to_f64)
}

fn shade(gradient: Gradient, fraction: f64) -> RGBColor {
    let (red, green, blue) = gradient.eval_continuous(fraction).into_tuple();
    RGBColor(red, green, blue)
}

/// Marks a place so that it shows on any colour.
fn circle(chart: &mut Chart<'_, '_>, place: Option<(f64, f64)>) -> Result<()> {
    for (radius, colour) in [(10, WHITE), (9, BLACK), (8, BLACK), (7, WHITE)] {
        chart.draw_series(place.map(|place| Circle::new(place, radius, colour)))?;
    }
    Ok(())
}

/// Draws a line through an envelope, with gaps where values are missing.
fn line(
    chart: &mut Chart<'_, '_>,
    envelope: &Envelope,
    name: &str,
    colour: RGBColor,
) -> Result<()> {
    let runs = || envelope.split(Option::is_none);
    let points = |run: &Envelope| run.iter().flatten().flatten().copied().collect::<Vec<_>>();
    let paths = runs().map(|run| PathElement::new(points(run), colour));
    chart.draw_series(paths)?.label(name).legend(key(colour));
    let dotted = runs().filter(|run| run.len() == 1 || envelope.len() <= MOST_DOTS);
    chart.draw_series(dotted.flat_map(points).map(|at| Circle::new(at, 3, colour.filled())))?;
    Ok(())
}

/// Draws a scale along the bottom of a panel.
fn colour_bar(panel: &Area<'_>, scale: &Axis, colour: impl Fn(f64) -> RGBColor) -> Result<()> {
    let area = panel.margin(panel.dim_in_pixel().1 - COLOUR_BAR_HEIGHT, 16, 0, 0);
    let mut chart = ChartBuilder::on(&area)
        .margin_left(74)
        .margin_right(36)
        .x_label_area_size(30)
        .build_cartesian_2d(scale.clone().thinned(400), 0..1)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .set_all_tick_mark_size(5)
        .label_style(text(15))
        .axis_style(INK)
        .draw()?;
    let canvas = chart.plotting_area().strip_coord_spec();
    let (width, height) = canvas.dim_in_pixel();
    for x in 0..width as i32 {
        let colour = colour(f64::from(x) / f64::from(width));
        canvas.draw(&PathElement::new([(x, 0), (x, height as i32)], colour))?;
    }
    Ok(())
}
