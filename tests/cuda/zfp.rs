//! zfp's kernels, compiled by NVRTC with no GPU.

use std::sync::{Arc, Mutex};

use gpress::backend::{Backend, Capabilities, Command, Kernel, KernelSource};
use gpress::zfp::{DeviceStream, Format, Mode};
use gpress::{Buffer, DType, Device, DeviceInfo, Result};

use super::{assert_cubin, compiler};
use crate::common::WGPU;

/// A backend that runs nothing, and keeps the kernels that it is asked for.
struct Recorder {
    capabilities: Capabilities,
    kernels: Arc<Mutex<Vec<KernelSource>>>,
}

impl Backend for Recorder {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn allocate(&self, bytes: u64) -> Result<Buffer> {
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

/// The kernels that a round trip on an NVIDIA GPU takes.
fn kernels(dtype: DType, shape: &[usize], mode: Mode) -> Result<Vec<KernelSource>> {
    let wgpu = WGPU.gpu()?.capabilities().clone();
    let capabilities = Capabilities {
        info: DeviceInfo { backend: "cuda", software: false, ..wgpu.info },
        int64: true,
        subgroups: true,
        rounds_to_nearest: true,
        max_workgroup_bytes: 48 << 10,
        max_workgroup_size: 1024,
        ..wgpu
    };
    let kernels = Arc::default();
    let device = Device::from_backend(Recorder { capabilities, kernels: Arc::clone(&kernels) });
    let stream = DeviceStream::allocate(device.gpu()?, &Format::new(dtype, shape, mode)?)?;
    let values = device.gpu()?.allocate_array(dtype, shape)?;
    drop((stream.compress(&values)?, stream.decompress(&values)?));
    Ok(kernels.lock().unwrap().clone())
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
        let kernels = kernels(dtype, shape, mode).unwrap();
        assert!(kernels.len() >= 2, "{dtype} {shape:?} {mode}: a kernel for each direction");
        for kernel in kernels {
            assert_cubin(&compiler.compile(&kernel).unwrap().image);
        }
    }
}
