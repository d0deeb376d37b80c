//! The `gpress` command, run as users run it.

mod bad_input;
#[cfg(unix)]
mod files;
mod folder;
mod npy;
mod round_trips;
mod tools;
mod usage;
#[cfg(unix)]
mod zfp;

use gpress::ArrayView;

pub use folder::Folder;

/// The shape of the sample, which has partial blocks along every axis.
const SHAPE: [usize; 3] = [18, 21, 50];
/// The options that describe the sample's raw values.
const RAW: &str = "--dtype f32 --shape 18,21,50";

/// Smooth values from -10 to 10.
fn sample() -> Vec<f32> {
    let [planes, rows, columns] = SHAPE;
    let value = |at: usize| {
        let (z, y, x) = (at / columns / rows, at / columns % rows, at % columns);
        10.0 * (0.2 * x as f32 + 0.1 * z as f32).sin() * (0.15 * y as f32).cos()
    };
    (0..planes * rows * columns).map(value).collect()
}

/// A folder that holds `values`, in the sample's shape, as `a.npy` and `a.raw`.
fn folder_with(values: &[f32]) -> Folder {
    let folder = Folder::new();
    folder.write_npy("a.npy", &ArrayView::new(values, &SHAPE).unwrap());
    folder.write("a.raw", bytemuck::cast_slice(values));
    folder
}

/// What `gpress decompress ARGS` gives, as f32.
#[track_caller]
fn restore(folder: &Folder, args: &str) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(&folder.pipe(&format!("decompress {args} -o -"), &[]))
}
