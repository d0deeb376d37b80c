//! What the tests share: devices, seeded fields and the C library.

pub mod c_zfp;
pub mod fields;

use std::sync::LazyLock;

use gpress::{BackendKind, CudaBackend, Device, WgpuBackend};

/// The best wgpu adapter, which is lavapipe on a machine without a GPU.
pub static WGPU: LazyLock<Device> = LazyLock::new(|| {
    Device::open(BackendKind::Wgpu).expect("the tests need a wgpu adapter: see scripts/test")
});

/// The same adapter, held to WebGPU's default limits and no optional features.
pub static BASELINE: LazyLock<Device> =
    LazyLock::new(|| Device::from_backend(WgpuBackend::open_baseline(|_| true).unwrap()));

/// wgpu, and CUDA where the machine has an NVIDIA GPU.
pub fn gpus() -> &'static [(&'static str, Device)] {
    &devices()[1..]
}

/// The CPU, then [`gpus`], each with its name.
pub fn devices() -> &'static [(&'static str, Device)] {
    static DEVICES: LazyLock<Vec<(&str, Device)>> = LazyLock::new(|| {
        let mut devices = vec![("cpu", Device::cpu()), ("wgpu", WGPU.clone())];
        if CudaBackend::is_installed() {
            devices.push(("cuda", Device::open(BackendKind::Cuda).unwrap()));
        } else {
            eprintln!("left out: the cuda backend, since there is no NVIDIA driver");
        }
        devices
    });
    &DEVICES
}

/// Like `assert_eq!`, but names the first difference instead of printing everything.
#[track_caller]
pub fn assert_same_bytes(got: &[u8], expected: &[u8], what: impl std::fmt::Display) {
    if let Some(at) = got.iter().zip(expected).position(|(a, b)| a != b) {
        panic!("{what}: byte {at} is {:#04x}, not {:#04x}", got[at], expected[at]);
    }
    assert_eq!(got.len(), expected.len(), "{what}: the lengths differ");
}
