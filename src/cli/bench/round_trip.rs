//! Timed round trips through the library. `benches/` compiles this file too.

use anyhow::Result;
use gpress::zfp::{DeviceStream, Format, Stream};
use gpress::{Array, ArrayView, Codec, Device, Gpu, Options, Order};

use super::timing::{Timer, Times};

/// Queued calls are waited for after this many, which bounds what a driver must hold.
pub const QUEUE_DEPTH: u32 = 256;

/// What the last of the timed calls left behind.
pub struct RoundTrip<T> {
    pub times: Times,
    pub compressed: T,
    pub restored: Array,
}

/// A timer that warms `device` up if it is a hardware GPU.
pub fn timer_for(device: &Device) -> Timer {
    Timer::new(device.gpu().is_ok() && !device.info().software)
}

/// Through a plain zfp stream, with input and output in the device's own memory. A GPU is waited
/// for after every `depth` calls.
pub fn resident(
    timer: &mut Timer,
    device: &Device,
    format: &Format,
    values: &ArrayView<'_>,
    depth: u32,
) -> Result<RoundTrip<Stream>> {
    match device.gpu() {
        Ok(gpu) => on_gpu(timer, gpu, format, values, depth),
        Err(_) => on_host(
            timer,
            values,
            || Ok(format.compress(device, values)?),
            |stream, out| {
                let index = stream.index.as_ref();
                Ok(format.decompress_into(device, &stream.bytes, index, &mut out.view_mut())?)
            },
        ),
    }
}

/// From host memory to a container in host memory and back, checksums included.
pub fn host_to_host(
    timer: &mut Timer,
    device: &Device,
    codec: &Codec,
    options: &Options,
    values: &ArrayView<'_>,
) -> Result<RoundTrip<Vec<u8>>> {
    on_host(
        timer,
        values,
        || Ok(device.compress_with(values, codec, options)?),
        |container, out| Ok(device.decompress_into(container, &mut out.view_mut())?),
    )
}

/// Through any pair of blocking calls.
pub fn on_host<T>(
    timer: &mut Timer,
    values: &ArrayView<'_>,
    mut compress: impl FnMut() -> Result<T>,
    mut decompress: impl FnMut(&T, &mut Array) -> Result<()>,
) -> Result<RoundTrip<T>> {
    let layout = values.layout();
    let mut restored =
        Array::zeros(layout.dtype(), layout.shape(), layout.order().unwrap_or(Order::C))?;
    let mut compressed = compress()?;
    let compress = timer
        .wall_time(|calls| (0..calls).try_for_each(|_| compress().map(|new| compressed = new)))?;
    let decompress = timer
        .wall_time(|calls| (0..calls).try_for_each(|_| decompress(&compressed, &mut restored)))?;
    Ok(RoundTrip { times: Times { compress, decompress }, compressed, restored })
}

fn on_gpu(
    timer: &mut Timer,
    gpu: &Gpu,
    format: &Format,
    values: &ArrayView<'_>,
    depth: u32,
) -> Result<RoundTrip<Stream>> {
    let restored = gpu.allocate_array(values.layout().dtype(), values.layout().shape())?;
    let values = gpu.upload(values)?;
    let stream = DeviceStream::allocate(gpu, format)?;
    let times = Times {
        compress: queued(timer, depth, || stream.compress(&values), |last| last.wait())?,
        decompress: queued(timer, depth, || stream.decompress(&restored), |last| last.wait())?,
    };
    Ok(RoundTrip { times, compressed: stream.download()?, restored: gpu.download(&restored)? })
}

/// The seconds a call takes when calls are queued back to back, up to `depth` of them.
pub fn queued<Pending, Done>(
    timer: &mut Timer,
    depth: u32,
    mut call: impl FnMut() -> gpress::Result<Pending>,
    mut wait: impl FnMut(Pending) -> gpress::Result<Done>,
) -> Result<f64> {
    timer.wall_time(|calls| {
        for made in 1..=calls {
            let pending = call()?;
            if made == calls || made % depth == 0 {
                wait(pending)?;
            }
        }
        Ok(())
    })
}
