//! gpress inside another wgpu program.

mod recording;
mod wgsl_reader;

use gpress::{Device, Gpu, WgpuBackend};

use crate::common::{BASELINE, WGPU};

/// With all of the adapter's features and limits, and with WebGPU's least.
fn devices() -> [&'static Device; 2] {
    [&WGPU, &BASELINE]
}

fn backend(gpu: &Gpu) -> &WgpuBackend {
    WgpuBackend::of(gpu.backend()).unwrap()
}
