//! What zfp asks of a CUDA backend, and its kernels compiled by NVRTC, with no GPU.

use std::any::Any;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gpress::backend::{Backend, Capabilities, Command, Kernel, KernelSource};
use gpress::zfp::{DeviceBuffers, DeviceStream, Format, Mode};
use gpress::{Buffer, DType, Device, DeviceArray, DeviceInfo, Gpu, Result};

use super::{assert_cubin, compiler};
use crate::common::WGPU;

/// A backend that runs nothing, and keeps the kernels that it is asked for.
struct Recorder {
    capabilities: Capabilities,
    kernels: Mutex<Vec<KernelSource>>,
    allocations: AtomicUsize,
}

impl Backend for Recorder {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        self.allocations.fetch_add(1, Relaxed);
        Ok(Buffer::new((), bytes))
    }

    fn compile(&self, source: &KernelSource) -> Result<Kernel> {
        self.kernels.lock().unwrap().push(source.clone());
        Ok(Kernel::new(()))
    }

    fn submit(&self, _: &[Command<'_>]) -> Result<()> {
        Ok(())
    }

    fn read(&self, _: &Buffer, _: u64, _: &mut [u8]) -> Result<()> {
        unreachable!("no call is waited for")
    }
}

impl Recorder {
    /// A device with the capabilities of an NVIDIA GPU.
    fn open() -> Gpu {
        let wgpu = WGPU.gpu().unwrap().capabilities().clone();
        let capabilities = Capabilities {
            info: DeviceInfo { backend: "cuda", software: false, ..wgpu.info },
            int64: true,
            subgroups: true,
            rounds_to_nearest: true,
            max_workgroup_bytes: 48 << 10,
            max_workgroup_size: 1024,
            ..wgpu
        };
        let (kernels, allocations) = Default::default();
        Device::from_backend(Self { capabilities, kernels, allocations }).gpu().unwrap().clone()
    }

    fn of(gpu: &Gpu) -> &Self {
        (gpu.backend() as &dyn Any).downcast_ref().unwrap()
    }
}

fn allocate(gpu: &Gpu, format: &Format) -> (DeviceStream, DeviceArray) {
    let values = gpu.allocate_array(format.dtype(), format.shape()).unwrap();
    (DeviceStream::allocate(gpu, format).unwrap(), values)
}

fn round_trip((stream, values): &(DeviceStream, DeviceArray)) {
    drop((stream.compress(values).unwrap(), stream.decompress(values).unwrap()));
}

#[test]
fn kernels_of_each_type_dimensionality_and_kind_of_stream_compile() {
    let cases: [(DType, &[usize], Mode); 4] = [
        (DType::F32, &[8, 8, 8], Mode::Rate(8.0)),
        (DType::F64, &[9, 7], Mode::Accuracy(1e-3)),
        (DType::I64, &[100], Mode::Reversible),
        (DType::I32, &[5, 5, 5, 5], Mode::Rate(7.7)),
    ];
    let compiler = compiler(90);
    for (dtype, shape, mode) in cases {
        let gpu = Recorder::open();
        round_trip(&allocate(&gpu, &Format::new(dtype, shape, mode).unwrap()));
        let kernels = Recorder::of(&gpu).kernels.lock().unwrap().clone();
        assert!(kernels.len() >= 2, "{dtype} {shape:?} {mode}: a kernel for each direction");
        for kernel in kernels {
            assert_cubin(&compiler.compile(&kernel).unwrap().image);
        }
    }
}

#[test]
fn warm_calls_neither_allocate_nor_compile_nor_wait() {
    for mode in [Mode::Rate(8.0), Mode::Accuracy(1e-3)] {
        let gpu = Recorder::open();
        let recorder = Recorder::of(&gpu);
        let counts =
            || (recorder.allocations.load(Relaxed), recorder.kernels.lock().unwrap().len());
        let buffers = allocate(&gpu, &Format::new(DType::F32, &[200; 3], mode).unwrap());
        round_trip(&buffers);
        let warm = counts();
        round_trip(&buffers);
        assert_eq!(counts(), warm, "{mode}");
    }
}

#[test]
fn a_buffer_with_two_uses_never_reaches_the_backend() {
    let gpu = Recorder::open();
    let format = Format::new(DType::F32, &[8; 3], Mode::Accuracy(1e-3)).unwrap();
    let (stream, values) = allocate(&gpu, &format);
    let own = stream.buffers();
    for buffers in [
        DeviceBuffers { scratch: Some(own.stream.clone()), ..own.clone() },
        DeviceBuffers { index: Some(values.buffer().clone()), ..own.clone() },
    ] {
        let stream = DeviceStream::with_buffers(&gpu, &format, buffers).unwrap();
        for outcome in [stream.compress(&values), stream.decompress(&values)] {
            assert!(outcome.unwrap_err().to_string().ends_with("must be different buffers"));
        }
    }
}
