//! The caller's device, buffers and command encoder.

use std::sync::LazyLock;

use gpress::wgpu::{self, BufferUsages, Limits};
use gpress::zfp::{DeviceBuffers, DeviceStream, Format, Mode};
use gpress::{Array, DType, Device, DeviceArray, Error, ErrorKind, Gpu, Result, WgpuBackend};

use super::{backend, devices};
use crate::common::fields::{Kind, field, from_fn};
use crate::common::{BASELINE, WGPU, assert_same_bytes, c_zfp};

const SHAPE: [usize; 2] = [70, 90];
const RATE: Mode = Mode::Rate(9.0);
const ACCURACY: Mode = Mode::Accuracy(0.01);

/// An array on the device, room for its stream, and room for what that decodes to.
struct Case {
    gpu: Gpu,
    mode: Mode,
    array: Array,
    values: DeviceArray,
    stream: DeviceStream,
    restored: DeviceArray,
}

impl Case {
    fn new(device: &Device, mode: Mode) -> Self {
        let (gpu, array) = (device.gpu().unwrap(), field(DType::F32, &SHAPE, Kind::Noise, 1));
        Self {
            gpu: gpu.clone(),
            mode,
            values: gpu.upload(&array.view()).unwrap(),
            array,
            stream: DeviceStream::allocate(gpu, &format(mode)).unwrap(),
            restored: gpu.allocate_array(DType::F32, &SHAPE).unwrap(),
        }
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        backend(&self.gpu).device().create_command_encoder(&Default::default())
    }

    /// Panics, by wgpu's default, if the encoder has been spoilt.
    fn submit(&self, encoder: wgpu::CommandEncoder) {
        backend(&self.gpu).queue().submit([encoder.finish()]);
    }

    fn callers_buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        backend(&self.gpu).device().create_buffer(&descriptor)
    }

    /// Both directions in one submission.
    fn round_trip(&self) -> Result<()> {
        let mut encoder = self.encoder();
        let compression = self.stream.record_compress(&mut encoder, &self.values);
        let decompression = self.stream.record_decompress(&mut encoder, &self.restored);
        self.submit(encoder);
        let expected = c_zfp::compress(&self.array, self.mode, true);
        assert_eq!(compression?.wait()?, expected.len() as u64);
        decompression?.wait()?;
        assert_same_bytes(&self.stream.download()?.bytes, &expected, self.mode);
        self.check_restored();
        Ok(())
    }

    fn check_restored(&self) {
        let stream = c_zfp::compress(&self.array, self.mode, true);
        let expected = c_zfp::decompress(&stream, self.array.layout(), self.mode, true);
        let restored = self.gpu.download(&self.restored).unwrap();
        assert_same_bytes(restored.bytes(), expected.bytes(), self.mode);
    }
}

fn format(mode: Mode) -> Format {
    Format::new(DType::F32, &SHAPE, mode).unwrap()
}

/// A device that another program opened.
fn callers_device(required_limits: Limits) -> Device {
    static ADAPTER: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
        // Not every driver can be loaded on two threads at once.
        LazyLock::force(&WGPU);
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap()
    });
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(ADAPTER.request_device(&descriptor)).unwrap();
    Device::from_backend(WgpuBackend::new(device, queue))
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error: Error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[test]
fn calls_in_the_callers_buffers_and_encoder_match_c() {
    for device in devices() {
        for mode in [RATE, ACCURACY] {
            let mut case = Case::new(device, mode);
            let wrap = |size| {
                let own = case.callers_buffer(size, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
                let wrapped = WgpuBackend::wrap(&own).unwrap();
                assert_eq!(WgpuBackend::raw(&wrapped).unwrap(), &own);
                wrapped
            };
            let sizes = DeviceStream::sizes(&format(mode)).unwrap();
            let [stream, index, scratch, restored] =
                [sizes.stream, sizes.index, sizes.scratch, case.array.bytes().len() as u64]
                    .map(wrap);
            let buffers = DeviceBuffers { stream, index: Some(index), scratch: Some(scratch) };
            case.stream = DeviceStream::with_buffers(&case.gpu, &format(mode), buffers).unwrap();
            case.restored = DeviceArray::new(restored, case.array.layout().clone()).unwrap();
            case.round_trip().unwrap();
        }
    }
}

#[test]
fn a_call_that_was_never_submitted_is_an_error_and_harms_no_other() {
    // A new device, so that the abandoned calls are the first to need the tables.
    let case = Case::new(&callers_device(Limits::default()), RATE);
    for _ in 0..2 {
        let mut abandoned = case.encoder();
        let compression = case.stream.record_compress(&mut abandoned, &case.values).unwrap();
        let decompression = case.stream.record_decompress(&mut abandoned, &case.restored).unwrap();
        for pending in [compression, decompression] {
            assert_error(pending.wait(), ErrorKind::InvalidArgument, &["submit"]);
        }
        case.stream.compress(&case.values).unwrap().wait().unwrap();
        case.stream.decompress(&case.restored).unwrap().wait().unwrap();
        case.check_restored();
    }
}

#[test]
fn a_late_submission_leaves_the_status_of_other_calls_alone() {
    for device in devices() {
        let case = Case::new(device, RATE);
        let mut late = case.encoder();
        drop(case.stream.record_decompress(&mut late, &case.restored).unwrap());
        let compression = case.stream.compress(&case.values).unwrap();
        case.submit(late);
        assert_eq!(compression.wait().unwrap(), format(RATE).max_bytes());
        case.check_restored();
    }
}

#[test]
fn a_recorded_call_flags_and_names_a_value_that_zfp_would_lose() {
    let case = Case::new(&WGPU, RATE);
    let array = from_fn(DType::F32, &SHAPE, |index| if index == 93 { f64::NAN } else { 1.0 });
    let (values, mut encoder) = (case.gpu.upload(&array.view()).unwrap(), case.encoder());
    let pending = case.stream.record_compress(&mut encoder, &values).unwrap();
    case.submit(encoder);
    let mut status = [0u32; 4];
    case.gpu.backend().read(pending.status(), 0, bytemuck::bytes_of_mut(&mut status)).unwrap();
    assert!(status[0] > 0 && status[1] != 0, "{status:?}");
    assert_error(pending.wait(), ErrorKind::UnsupportedValue, &["NaN", "[1, 3]"]);
}

#[test]
fn unsuitable_buffers_are_refused_without_spoiling_the_encoder() {
    let case = Case::new(&WGPU, ACCURACY);
    let bytes = case.values.buffer().bytes();
    for (usage, missing) in
        [(BufferUsages::COPY_SRC, "STORAGE"), (BufferUsages::STORAGE, "COPY_SRC")]
    {
        let wrapped = WgpuBackend::wrap(&case.callers_buffer(bytes, usage));
        assert_error(wrapped, ErrorKind::InvalidArgument, &[missing]);
    }

    let destroyed = case.gpu.allocate(bytes).unwrap();
    WgpuBackend::raw(&destroyed).unwrap().destroy();
    let stream = WgpuBackend::raw(&case.stream.buffers().stream).unwrap();
    let mut encoder = case.encoder();
    for (buffer, kind, word) in [
        (WgpuBackend::wrap(stream).unwrap(), ErrorKind::InvalidArgument, "another use"),
        (BASELINE.gpu().unwrap().allocate(bytes).unwrap(), ErrorKind::Device, "Device"),
        (destroyed, ErrorKind::Device, "destroyed"),
    ] {
        let values = DeviceArray::new(buffer, case.array.layout().clone()).unwrap();
        assert_error(case.stream.record_compress(&mut encoder, &values), kind, &[word]);
    }
    let pending = case.stream.record_compress(&mut encoder, &case.values).unwrap();
    case.submit(encoder);
    assert_eq!(pending.wait().unwrap(), c_zfp::compress(&case.array, ACCURACY, true).len() as u64);
}

#[test]
fn downlevel_limits_decompress_a_fixed_rate() {
    let mut case = Case::new(&callers_device(Limits::downlevel_defaults()), RATE);
    let bytes = c_zfp::compress(&case.array, RATE, true);
    case.stream = DeviceStream::upload(&case.gpu, &format(RATE), &bytes, None).unwrap();
    case.stream.decompress(&case.restored).unwrap().wait().unwrap();
    case.check_restored();
}

#[test]
fn calls_fit_themselves_to_low_limits() {
    let limits = Limits {
        max_storage_buffers_per_shader_stage: 6,
        max_compute_workgroup_storage_size: 2048,
        max_compute_workgroups_per_dimension: 2,
        ..Limits::downlevel_defaults()
    };
    let device = callers_device(limits);
    for mode in [RATE, ACCURACY] {
        Case::new(&device, mode).round_trip().unwrap();
    }
}

#[test]
fn a_limit_that_is_too_low_is_named_with_both_values() {
    let default = Limits::default;
    for (limits, words) in [
        (Limits::downlevel_defaults(), ["max_storage_buffers_per_shader_stage", ": 5 ", "of 4"]),
        (
            Limits { max_compute_invocations_per_workgroup: 128, ..default() },
            ["max_compute_invocations_per_workgroup", ": 256 ", "of 128"],
        ),
        (
            Limits { max_compute_workgroup_size_x: 16, ..default() },
            ["max_compute_workgroup_size_x", ": 32 ", "of 16"],
        ),
        (
            Limits { max_compute_workgroup_storage_size: 0, ..default() },
            ["max_compute_workgroup_storage_size", ": 1536 ", "of 0"],
        ),
    ] {
        let case = Case::new(&callers_device(limits), RATE);
        let recorded = case.stream.record_compress(&mut case.encoder(), &case.values);
        assert_error(recorded, ErrorKind::Limit, &words);
    }
}

#[test]
fn a_lost_device_is_an_error() {
    let case = Case::new(&callers_device(Limits::default()), RATE);
    let pending = case.stream.decompress(&case.restored).unwrap();
    backend(&case.gpu).device().destroy();
    let errors = [
        pending.wait().err(),
        case.stream.decompress(&case.restored).err(),
        case.stream.record_compress(&mut case.encoder(), &case.values).err(),
        case.gpu.upload(&case.array.view()).err(),
        case.stream.download().err(),
    ];
    assert_eq!(errors, [(); 5].map(|()| Some(Error::device("the GPU was lost"))));
}
