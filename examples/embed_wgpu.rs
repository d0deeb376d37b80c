//! gpress inside another wgpu program: on its device, in its buffers and its command encoder.
//!
//! `cargo run --release --example embed_wgpu`

use std::error::Error;

use gpress::wgpu::util::{BufferInitDescriptor, DeviceExt};
use gpress::wgpu::{self, BufferUsages};
use gpress::zfp::{DeviceBuffers, DeviceStream, Format, Mode};
use gpress::{DType, Device, DeviceArray, Layout, WgpuBackend};

const SHAPE: [usize; 2] = [300, 500];
const TOLERANCE: f32 = 1e-3;

fn main() -> Result<(), Box<dyn Error>> {
    let format = Format::new(DType::F32, &SHAPE, Mode::Accuracy(TOLERANCE.into()))?;
    let layout = Layout::new(DType::F32, &SHAPE)?;
    let sizes = DeviceStream::sizes(&format)?;

    // The program's side. It picks the features and limits, and owns all large buffers.
    let instance = wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let field: Vec<f32> = (0..layout.len()).map(ripple).collect();
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
    let contents = bytemuck::cast_slice(&field);
    let input = device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let create = |size, usage| {
        let mapped_at_creation = false;
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation,
        })
    };
    let [output, bytes, index, scratch] =
        [input.size(), sizes.stream, sizes.index, sizes.scratch].map(|size| create(size, usage));
    let readback = create(output.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST);

    let embedded = Device::from_backend(WgpuBackend::new(device.clone(), queue.clone()));
    let wrap = WgpuBackend::wrap;
    let values = DeviceArray::new(wrap(&input)?, layout.clone())?;
    let restored = DeviceArray::new(wrap(&output)?, layout)?;
    let (index, scratch) = (Some(wrap(&index)?), Some(wrap(&scratch)?));
    let buffers = DeviceBuffers { stream: wrap(&bytes)?, index, scratch };
    let compressed = DeviceStream::with_buffers(embedded.gpu()?, &format, buffers)?;

    // One submission holds both calls and the program's own copy.
    let mut encoder = device.create_command_encoder(&Default::default());
    let compression = compressed.record_compress(&mut encoder, &values)?;
    let decompression = compressed.record_decompress(&mut encoder, &restored)?;
    encoder.copy_buffer_to_buffer(&output, 0, &readback, 0, None);
    encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., |_| ());
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;

    let size = compression.wait()?;
    decompression.wait()?;
    let mapped = readback.get_mapped_range(..)?;
    let result: &[f32] = bytemuck::cast_slice(&mapped);
    let error = field.iter().zip(result).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    let name = embedded.info().name;
    println!("{name}: {} bytes to {size}, largest error {error:.1e}", input.size());
    assert!(error <= TOLERANCE);
    Ok(())
}

fn ripple(index: usize) -> f32 {
    let [y, x] = [index / SHAPE[1], index % SHAPE[1]];
    (0.05 * (x as f32).hypot(y as f32)).sin()
}
