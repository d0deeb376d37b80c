//! What every GPU backend must do with arrays and streams in its own memory.

mod bad_input;
mod devices;
mod layouts;
mod limits;
mod range;
mod streams;

use std::fmt;

use gpress::zfp::{DeviceBuffers, DeviceStream, Format, Header, Mode};
use gpress::{Array, ArrayView, ArrayViewMut, Buffer, DType, DeviceArray, Gpu, Layout};

use crate::common::fields::{Kind, field};
use crate::common::{self, assert_same_bytes, c_zfp};

/// What memory holds before a call, so that a missing write shows as well as a stray one.
const DIRT: u8 = 0xa5;
/// What follows the bytes that a call may use.
const GUARD_BYTES: usize = 64;

fn gpus() -> impl Iterator<Item = (&'static str, &'static Gpu)> {
    common::gpus().iter().map(|(name, device)| (*name, device.gpu().unwrap()))
}

/// A buffer that holds `bytes`, and is no longer than whole words make it.
fn buffer_of(gpu: &Gpu, bytes: &[u8]) -> Buffer {
    let buffer = gpu.backend().allocate(bytes.len().next_multiple_of(4) as u64).unwrap();
    gpu.write(&buffer, bytes).unwrap();
    buffer
}

fn contents(gpu: &Gpu, buffer: &Buffer) -> Vec<u8> {
    let mut bytes = vec![0; buffer.bytes() as usize];
    gpu.backend().read(buffer, 0, &mut bytes).unwrap();
    bytes
}

/// Memory that holds the values in a layout, with dirt around and between them.
fn laid_out(values: &ArrayView<'_>, layout: &Layout) -> Vec<u8> {
    let mut bytes = vec![DIRT; layout.span().end.next_multiple_of(4) + GUARD_BYTES];
    ArrayViewMut::from_bytes(&mut bytes, layout.clone()).unwrap().copy_from(values).unwrap();
    bytes
}

fn device_array(gpu: &Gpu, memory: &[u8], layout: &Layout) -> DeviceArray {
    DeviceArray::new(buffer_of(gpu, memory), layout.clone()).unwrap()
}

/// A field, and what C makes of it.
struct Case {
    values: Array,
    format: Format,
    stream: Vec<u8>,
    decoded: Array,
}

impl Case {
    fn new(dtype: DType, shape: &[usize], mode: Mode, kind: Kind, header: Header) -> Self {
        let values = field(dtype, shape, kind, shape.iter().sum::<usize>() as u64);
        let stream = c_zfp::compress(&values, mode, header == Header::Full);
        let decoded = c_zfp::decompress(&stream, values.layout(), mode, header == Header::Full);
        let format = Format::new(dtype, shape, mode).unwrap().header(header);
        Self { values, format, stream, decoded }
    }

    /// Checks both directions on values that lie in `layout`, with every buffer dirty.
    fn check(&self, name: &str, gpu: &Gpu, layout: &Layout) {
        let what = format!("{name}: {self}, strides {:?}", layout.strides());
        let sizes = DeviceStream::sizes(&self.format).unwrap();
        let dirty = |bytes| buffer_of(gpu, &vec![DIRT; bytes as usize + GUARD_BYTES]);
        let [stream, index, scratch] = [sizes.stream, sizes.index, sizes.scratch].map(dirty);
        let used = [(&stream, sizes.stream), (&index, sizes.index), (&scratch, sizes.scratch)];
        let buffers = DeviceBuffers {
            stream: stream.clone(),
            index: Some(index.clone()),
            scratch: Some(scratch.clone()),
        };
        let on_device = DeviceStream::with_buffers(gpu, &self.format, buffers).unwrap();

        let values = device_array(gpu, &laid_out(&self.values.view(), layout), layout);
        let size = on_device.compress(&values).expect(&what).wait().expect(&what);
        assert_same_bytes(&contents(gpu, &stream)[..size as usize], &self.stream, &what);
        let downloaded = on_device.download().expect(&what);
        assert_same_bytes(&downloaded.bytes, &self.stream, format_args!("{what}, downloaded"));
        assert_eq!(downloaded.index, self.format.build_index(&self.stream).unwrap(), "{what}");

        self.check_decompression(&what, gpu, &on_device, layout);
        for (buffer, bytes) in used {
            let guard = &contents(gpu, buffer)[bytes as usize..];
            assert_same_bytes(guard, &[DIRT; GUARD_BYTES], format_args!("{what}, past {bytes}"));
        }
    }

    fn check_decompression(&self, what: &str, gpu: &Gpu, stream: &DeviceStream, layout: &Layout) {
        let expected = laid_out(&self.decoded.view(), layout);
        let restored = device_array(gpu, &vec![DIRT; expected.len()], layout);
        let size = stream.decompress(&restored).expect(what).wait().expect(what);
        assert_eq!(size, layout.dense_bytes() as u64, "{what}");
        let memory = contents(gpu, restored.buffer());
        assert_same_bytes(&memory, &expected, format_args!("{what}, values"));
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} at {}", self.format.dtype(), self.format.shape(), self.format.mode())
    }
}
