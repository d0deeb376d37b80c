//! gpress inside another CUDA program: on its context, its stream and its device memory.
//!
//! `cargo run --release --example embed_cuda`
//!
//! The program here uses cudarc. With CUDA's runtime, `cuCtxGetCurrent` gives the context, a
//! `cudaStream_t` is a `CUstream`, and a device pointer is a `CUdeviceptr`.

use std::error::Error;

use gpress::cuda::cudarc::driver::{CudaContext, CudaSlice, DevicePtr};
use gpress::zfp::{DeviceBuffers, DeviceStream, Format, Mode};
use gpress::{Buffer, CudaBackend, DType, Device, DeviceArray, Gpu, Layout};

const SHAPE: [usize; 3] = [64; 3];
const TOLERANCE: f32 = 1e-3;

fn main() -> Result<(), Box<dyn Error>> {
    // cudarc would panic without a driver.
    CudaBackend::check()?;
    let format = Format::new(DType::F32, &SHAPE, Mode::Accuracy(TOLERANCE.into()))?;
    let layout = Layout::new(DType::F32, &SHAPE)?;
    let sizes = DeviceStream::sizes(&format)?;

    // The program's side. It owns all memory, scratch included.
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let field: Vec<f32> = (0..SHAPE.iter().product()).map(wave).collect();
    let input = stream.clone_htod(&field)?;
    let output = stream.alloc_zeros::<f32>(field.len())?;
    let words = |bytes: u64| stream.alloc_zeros::<u32>(bytes.div_ceil(4) as usize);
    let (bytes, index, scratch) =
        (words(sizes.stream)?, words(sizes.index)?, words(sizes.scratch)?);

    // SAFETY: the stream is of this context, and both are dropped after all that follows.
    let backend = unsafe { CudaBackend::new(context.cu_ctx(), stream.cu_stream()) }?;
    let device = Device::from_backend(backend);
    let gpu = device.gpu()?;
    let values = DeviceArray::new(wrap(gpu, &input)?, layout.clone())?;
    let restored = DeviceArray::new(wrap(gpu, &output)?, layout)?;
    let (index, scratch) = (Some(wrap(gpu, &index)?), Some(wrap(gpu, &scratch)?));
    let buffers = DeviceBuffers { stream: wrap(gpu, &bytes)?, index, scratch };
    let compressed = DeviceStream::with_buffers(gpu, &format, buffers)?;

    // Both calls only queue work, so the program's own copy follows them in the stream.
    let compression = compressed.compress(&values)?;
    let decompression = compressed.decompress(&restored)?;
    let result = stream.clone_dtoh(&output)?;
    stream.synchronize()?;

    let size = compression.wait()?;
    decompression.wait()?;
    let error = field.iter().zip(&result).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    println!(
        "{}: {} bytes to {size}, largest error {error:.1e}",
        device.info().name,
        input.num_bytes()
    );
    assert!(error <= TOLERANCE);
    Ok(())
}

fn wrap<T>(gpu: &Gpu, memory: &CudaSlice<T>) -> gpress::Result<Buffer> {
    let (pointer, _) = memory.device_ptr(memory.stream());
    // SAFETY: `main` keeps the memory until all work is done, and uses it on one stream alone.
    unsafe { CudaBackend::of(gpu.backend())?.wrap(pointer, memory.num_bytes() as u64) }
}

fn wave(index: usize) -> f32 {
    let [_, rows, columns] = SHAPE;
    let [z, y, x] = [index / columns / rows, index / columns % rows, index % columns];
    (0.05 * x as f32).sin() * (0.03 * y as f32).cos() + 0.01 * z as f32
}
