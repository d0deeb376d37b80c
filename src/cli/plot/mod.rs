//! Figures as PNG files, drawn with a built-in font.

mod axis;
pub mod curves;
pub mod slices;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use plotters::coord::Shift;
use plotters::prelude::*;

use self::axis::Axis;
use super::output::Output;

type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, BitMapBackend<'b>, Cartesian2d<Axis, Axis>>;

const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(40, 40, 40);
const GRID: RGBColor = RGBColor(228, 228, 228);
/// Told apart under every kind of colour blindness.
const SERIES: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(230, 159, 0), RGBColor(0, 158, 115)];
const HEADING_HEIGHT: u32 = 76;

/// Where a figure goes.
#[derive(Args)]
pub struct PlotArgs {
    /// Draw a figure into this file
    #[arg(long, value_name = "FILE.png")]
    plot: Option<PathBuf>,
    /// Replace the figure if it exists
    #[arg(long)]
    force: bool,
}

impl PlotArgs {
    /// Call it before the work, so that a file that cannot be written is found out early.
    pub fn create(&self) -> Result<Option<Output>> {
        let Some(path) = &self.plot else { return Ok(None) };
        let is_png = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("png"));
        ensure!(is_png, "a figure is a PNG file, so its name must end in .png: {}", path.display());
        Output::create(path, self.force).map(Some)
    }
}

/// The two lines above a figure.
pub struct Heading {
    pub title: String,
    pub details: String,
}

/// A path's last part, which is short enough for a title.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// Lets `draw` fill an area of this size under the heading, and encodes the whole.
fn render(
    heading: &Heading,
    (width, height): (u32, u32),
    draw: impl FnOnce(&Area<'_>) -> Result<()>,
) -> Result<Vec<u8>> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| anyhow!("the built-in font cannot be read"))?;
    let height = height + HEADING_HEIGHT;
    let mut pixels = vec![u8::MAX; (3 * width * height) as usize];
    {
        let whole = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
        whole.draw_text(&heading.title, &text(24), (20, 16))?;
        whole.draw_text(&heading.details, &text(17), (20, 48))?;
        draw(&whole.margin(HEADING_HEIGHT, 0, 0, 0))?;
        whole.present()?;
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}

fn text(size: u32) -> TextStyle<'static> {
    (FONT, size).into_font().color(&INK)
}

/// An empty chart with a grid. Each axis comes with its name.
fn chart<'a, 'b>(
    area: &'a Area<'b>,
    title: &str,
    (x, x_name): (Axis, &str),
    (y, y_name): (Axis, &str),
) -> Result<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .caption(title, text(19))
        .margin(12)
        .x_label_area_size(46)
        .y_label_area_size(y.label_width() + 34)
        .build_cartesian_2d(x, y)?;
    chart
        .configure_mesh()
        .x_desc(x_name)
        .y_desc(y_name)
        .label_style(text(15))
        .axis_desc_style(text(16))
        .axis_style(INK)
        .bold_line_style(GRID)
        .light_line_style(TRANSPARENT)
        .draw()?;
    Ok(chart)
}

/// The mark of a series in a legend.
fn key(colour: RGBColor) -> impl Fn((i32, i32)) -> PathElement<(i32, i32)> {
    move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(3))
}

fn legend<'a, 'b: 'a>(chart: &mut Chart<'a, 'b>, position: SeriesLabelPosition) -> Result<()> {
    let mut labels = chart.configure_series_labels();
    labels.position(position).label_font(text(15));
    Ok(labels.background_style(WHITE.mix(0.85)).border_style(GRID).draw()?)
}
