//! Renders a compressed volume to a PNG with a shader that reads its blocks in place.
//!
//! `cargo run --release --example render_volume -- orbital.png`

use std::borrow::Cow;
use std::error::Error;
use std::fs::File;

use gpress::backend::naga;
use gpress::zfp::{DeviceStream, Format, Mode, WgslReader};
use gpress::{ArrayView, BackendKind, Buffer, DType, Device, WgpuBackend, wgpu};

const VOLUME_SIDE: usize = 128;
const BITS_PER_VALUE: f64 = 4.0;
/// A multiple of the tile, and at least four pixels a voxel, so that a tile fits the shader's brick.
const IMAGE_SIDE: u32 = 800;
const TILE_SIDE: u32 = 16;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: render_volume PICTURE.png")?;
    let device = Device::open(BackendKind::Wgpu)?;
    let gpu = device.gpu()?;

    // Only the stream goes to the GPU.
    let format = Format::new(DType::F32, &[VOLUME_SIDE; 3], Mode::Rate(BITS_PER_VALUE))?;
    let bytes =
        format.compress(&Device::cpu(), &ArrayView::new(&orbital(), format.shape())?)?.bytes;
    let stream = DeviceStream::upload(gpu, &format, &bytes, None)?;

    let reader = WgslReader::new(gpu, &format)?;
    let shader = include_str!("render_volume.wgsl").to_owned() + &reader.wgsl("zfp", 0, 1)?;
    let mut pixels = vec![0; 4 * (IMAGE_SIDE * IMAGE_SIDE) as usize];
    let image = gpu.allocate(pixels.len() as u64)?;
    let backend = WgpuBackend::of(gpu.backend())?;
    render(backend, &shader, [&image, &stream.buffers().stream, reader.table()])?;
    gpu.backend().read(&image, 0, &mut pixels)?;

    let mut png = png::Encoder::new(File::create(&path)?, IMAGE_SIDE, IMAGE_SIDE);
    png.set_color(png::ColorType::Rgba);
    let mut png = png.write_header()?;
    png.write_image_data(&pixels)?;
    png.finish()?;
    println!("{path}: {VOLUME_SIDE}^3 values, rendered from {} bytes", bytes.len());
    Ok(())
}

/// Runs the shader over the image, as any wgpu program would.
fn render(backend: &WgpuBackend, wgsl: &str, buffers: [&Buffer; 3]) -> Result<(), Box<dyn Error>> {
    let device = backend.device();
    // With wgpu's `wgsl` feature, `ShaderSource::Wgsl` does this.
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[("IMAGE_SIDE", IMAGE_SIDE.into())],
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    });
    let mut entries = Vec::new();
    for (binding, buffer) in (0..).zip(buffers) {
        let resource = WgpuBackend::raw(buffer)?.as_entire_binding();
        entries.push(wgpu::BindGroupEntry { binding, resource });
    }
    let layout = &pipeline.get_bind_group_layout(0);
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bind_group, &[]);
    pass.dispatch_workgroups(IMAGE_SIDE / TILE_SIDE, IMAGE_SIDE / TILE_SIDE, 1);
    drop(pass);
    backend.queue().submit([encoder.finish()]);
    Ok(())
}

/// Hydrogen's wave function for n = 5, l = 3 and m = 0, scaled to a peak of 1.
fn orbital() -> Vec<f32> {
    const HALF_WIDTH: f32 = 24.0;
    let coordinate =
        |at| ((at % VOLUME_SIDE) as f32 / (VOLUME_SIDE - 1) as f32 * 2.0 - 1.0) * HALF_WIDTH;
    let wave = |index| {
        let [x, y, z] = [index, index / VOLUME_SIDE, index / VOLUME_SIDE.pow(2)].map(coordinate);
        let radius = (x * x + y * y + z * z).sqrt();
        z * (5.0 * z * z - 3.0 * radius * radius) * (8.0 - radius) * (-radius / 2.0).exp()
    };
    let values: Vec<f32> = (0..VOLUME_SIDE.pow(3)).map(wave).collect();
    let peak = values.iter().copied().fold(0.0, f32::max);
    values.into_iter().map(|value| value / peak).collect()
}
