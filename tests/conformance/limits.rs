//! Work that has to be split, on devices that pretend to have very small limits.

use std::sync::LazyLock;

use gpress::DType::{F32, F64, I32};
use gpress::backend::{Backend, Capabilities, Command, Kernel, KernelSource};
use gpress::zfp::{DeviceStream, Header, Mode};
use gpress::{Buffer, Device, ErrorKind, Gpu, Order, Result};

use super::layouts::variations;
use super::{Case, gpus};
use crate::common::assert_same_bytes;
use crate::common::fields::Kind;

/// Just enough for the tables of the kernels.
const MAX_BINDING_BYTES: u64 = 192 << 10;
const MAX_WORKGROUPS: u32 = 16;

/// A backend that panics at a dispatch over the limits.
struct Cramped {
    gpu: Gpu,
    capabilities: Capabilities,
}

impl Backend for Cramped {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        self.gpu.backend().allocate(bytes)
    }

    fn compile(&self, source: &KernelSource) -> Result<Kernel> {
        self.gpu.backend().compile(source)
    }

    fn submit(&self, commands: &[Command<'_>]) -> Result<()> {
        for command in commands {
            let Command::Dispatch(dispatch) = command else { continue };
            assert!(dispatch.workgroups <= MAX_WORKGROUPS, "{} workgroups", dispatch.workgroups);
            for slice in &dispatch.bindings {
                assert!(slice.bytes <= MAX_BINDING_BYTES, "a binding of {} bytes", slice.bytes);
                assert_eq!(slice.offset % self.capabilities.binding_alignment, 0);
            }
        }
        self.gpu.backend().submit(commands)
    }

    fn read(&self, buffer: &Buffer, offset: u64, into: &mut [u8]) -> Result<()> {
        self.gpu.backend().read(buffer, offset, into)
    }
}

pub static CRAMPED: LazyLock<Vec<(&str, Device)>> = LazyLock::new(|| {
    let cramp = |gpu: &Gpu| {
        let capabilities = Capabilities {
            max_binding_bytes: MAX_BINDING_BYTES,
            max_workgroups: MAX_WORKGROUPS,
            binding_alignment: gpu.capabilities().binding_alignment.max(256),
            ..gpu.capabilities().clone()
        };
        Device::from_backend(Cramped { gpu: gpu.clone(), capabilities })
    };
    gpus().map(|(name, gpu)| (name, cramp(gpu))).collect()
});

/// Each is several bindings large. Some have runs of a few bits, so that whole dispatches fall
/// inside one word of the stream.
fn cases() -> impl Iterator<Item = Case> {
    let cases: [(_, &[usize], _, _); 7] = [
        (F64, &[150_001], Mode::Rate(7.7), Kind::Noise),
        (F32, &[401, 503], Mode::Rate(7.7), Kind::Noise),
        (F32, &[303, 503], Mode::Precision(5), Kind::Sparse),
        (I32, &[401, 503], Mode::Rate(1.0 / 16.0), Kind::Noise),
        (I32, &[43, 4501], Mode::Rate(3.0 / 16.0), Kind::Noise),
        (F32, &[49, 53, 55], Mode::Rate(7.7), Kind::Smooth),
        (F32, &[49, 53, 55], Mode::Precision(5), Kind::Sparse),
    ];
    cases
        .into_iter()
        .map(|(dtype, shape, mode, kind)| Case::new(dtype, shape, mode, kind, Header::Full))
}

#[test]
fn device_arrays_take_many_dispatches() {
    for case in cases() {
        let dense = case.values.layout();
        // In Fortran order, the smallest part of the work can span the whole array.
        let others = variations(dense).into_iter().filter(|it| it.order() != Some(Order::Fortran));
        for layout in others.step_by(2).chain([dense.clone()]) {
            for (name, device) in &*CRAMPED {
                case.check(name, device.gpu().unwrap(), &layout);
            }
        }
    }
}

#[test]
fn host_arrays_take_many_boxes() {
    let long_rows = [Mode::Rate(7.7), Mode::Accuracy(0.01)]
        .map(|mode| Case::new(F32, &[7, 25_001], mode, Kind::Sparse, Header::None));
    for case in cases().chain(long_rows) {
        for (name, device) in &*CRAMPED {
            let what = format!("{name}: {case}");
            let stream = case.format.compress(device, &case.values.view()).expect(&what);
            assert_same_bytes(&stream.bytes, &case.stream, &what);
            assert_eq!(stream.index, case.format.build_index(&case.stream).unwrap(), "{what}");
            let mut restored = case.values.clone();
            let out = &mut restored.view_mut();
            case.format.decompress_into(device, &case.stream, None, out).expect(&what);
            assert_same_bytes(restored.bytes(), case.decoded.bytes(), &what);
        }
    }
}

#[test]
fn a_block_that_spans_more_than_a_binding_is_refused() {
    let case = Case::new(F32, &[7, 25_001], Mode::Rate(7.7), Kind::Noise, Header::None);
    for (name, device) in &*CRAMPED {
        let gpu = device.gpu().unwrap();
        let values = gpu.upload(&case.values.view()).unwrap();
        let stream = DeviceStream::allocate(gpu, &case.format).unwrap();
        let error = stream.compress(&values).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{name}: {error}");
        assert!(error.to_string().contains(&MAX_BINDING_BYTES.to_string()), "{name}: {error}");
    }
}
