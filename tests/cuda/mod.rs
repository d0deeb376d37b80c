//! The CUDA writer and backend. Only what needs an NVIDIA GPU is left out without one.

mod backend;
mod compiler;
mod probes;
mod writer;
mod zfp;

use gpress::backend::KernelSource;
use gpress::cuda::Compiler;

fn source(name: &str, wgsl: impl Into<String>) -> KernelSource {
    KernelSource { name: name.to_owned(), wgsl: wgsl.into(), origins: Vec::new() }
}

/// A compiler for an architecture that NVRTC 12 and 13 both know, with no cache.
fn compiler(architecture: u32) -> Compiler {
    Compiler::new(architecture, 13)
        .expect("the tests need NVRTC: see scripts/test")
        .with_cache(None)
}

#[track_caller]
fn assert_cubin(image: &[u8]) {
    const MACHINE_CUDA: [u8; 2] = 190u16.to_le_bytes();
    assert_eq!((&image[..4], &image[18..20]), (&b"\x7fELF"[..], &MACHINE_CUDA[..]));
}
