//! Choosing a device, and sharing one.

use gpress::backend::KernelSource;
use gpress::zfp::{DeviceStream, Header, Mode};
use gpress::{DType, Device};

use super::{Case, gpus};
use crate::common::assert_same_bytes;
use crate::common::fields::Kind;

const THREADS: usize = 8;
const ROUNDS: usize = 10;

fn in_threads(work: impl Fn(usize) + Sync) {
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            let work = &work;
            scope.spawn(move || (0..ROUNDS).for_each(|_| work(thread)));
        }
    });
}

#[test]
fn threads_share_a_device() {
    let cases = (0..THREADS).map(|thread| {
        let mode = [Mode::Rate(7.7), Mode::Accuracy(0.01)][thread % 2];
        Case::new(DType::F32, &[60 + thread, 90], mode, Kind::Noise, Header::Full)
    });
    let cases: Vec<_> = cases.collect();
    for (name, gpu) in gpus() {
        in_threads(|thread| {
            let case = &cases[thread];
            case.check(name, gpu, case.values.layout());
            let stream = case.format.compress(&gpu.clone().into(), &case.values.view()).unwrap();
            assert_same_bytes(&stream.bytes, &case.stream, name);
        });
    }
}

#[test]
fn threads_share_a_stream_that_they_only_read() {
    let case = Case::new(DType::F32, &[67, 90], Mode::Accuracy(0.01), Kind::Noise, Header::Full);
    for (name, gpu) in gpus() {
        let stream = DeviceStream::upload(gpu, &case.format, &case.stream, None).unwrap();
        in_threads(|_| case.check_decompression(name, gpu, &stream, case.values.layout()));
    }
}

#[test]
fn auto_takes_hardware_or_the_cpu() {
    let has_hardware = gpus().any(|(_, gpu)| !gpu.capabilities().info.software);
    let auto = Device::auto();
    assert_eq!(auto.for_host_bytes(1000).info().backend, "cpu");
    assert_eq!(auto.gpu().is_ok(), has_hardware);
    assert!(!auto.info().software);
    assert!(!auto.for_host_bytes(1 << 40).info().software);
}

#[test]
fn a_faulty_kernel_is_reported_with_its_file_and_line() {
    for fault in ["let a = ;", "let a = missing;", "let a: u32 = 1.5f;"] {
        let source = KernelSource {
            name: "faulty".into(),
            wgsl: format!("@compute @workgroup_size(1) fn main() {{\n{fault}\n}}"),
            origins: vec![("main.wgsl", 1), ("body.wgsl", 17), ("main.wgsl", 2)],
        };
        for (name, gpu) in gpus() {
            let error = gpu.backend().compile(&source).unwrap_err().to_string();
            assert!(error.contains("faulty: body.wgsl:17: "), "{name}: {error}");
        }
    }
}
