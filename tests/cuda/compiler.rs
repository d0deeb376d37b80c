//! NVRTC and the cache of its output, with no GPU.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use gpress::ErrorKind;
use gpress::cuda::{Binary, Compiler};
use tempfile::tempdir;

use super::{assert_cubin, compiler, source};

/// Compiles a kernel that stores `value`, with a new compiler as a new process would have.
fn compile(cache: &Path, architecture: u32, value: u32) -> Binary {
    let wgsl = format!(
        "@group(0) @binding(1) var<storage, read_write> word: u32;
         @compute @workgroup_size(1) fn main() {{ word = {value}; }}"
    );
    let compiler = compiler(architecture).with_cache(Some(cache.to_owned()));
    compiler.compile(&source("store", wgsl)).unwrap()
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    cache.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_kernel_is_compiled_once_for_each_text_and_architecture() {
    let folder = tempdir().unwrap();
    let cache = folder.path().join("not/there/yet");
    let variants = [(90, 1), (90, 2), (80, 1)];
    let first = variants.map(|(architecture, value)| compile(&cache, architecture, value));
    for ((architecture, value), first) in variants.into_iter().zip(first) {
        let again = compile(&cache, architecture, value);
        assert_eq!((first.cached, again.cached), (false, true));
        assert_eq!(first.image, again.image);
    }
    assert_eq!(entries(&cache).len(), variants.len());
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let (cache, other) = (tempdir().unwrap(), tempdir().unwrap());
    let image = compile(cache.path(), 90, 1).image;
    compile(other.path(), 90, 2);
    let path = &entries(cache.path())[0];
    let whole = fs::read(path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let foreign = fs::read(&entries(other.path())[0]).unwrap();
    for damaged in [&[][..], &whole[..whole.len() - 1], &flipped, &foreign] {
        fs::write(path, damaged).unwrap();
        let rebuilt = compile(cache.path(), 90, 1);
        assert!(!rebuilt.cached && rebuilt.image == image);
        assert_eq!(fs::read(path).unwrap(), whole);
    }
}

#[test]
fn an_unwritable_cache_only_costs_time() {
    // Permissions would not stop root, but nobody can make a folder inside a file.
    let file = tempfile::NamedTempFile::new().unwrap();
    for _ in 0..2 {
        let binary = compile(&file.path().join("cache"), 90, 1);
        assert!(!binary.cached);
        assert_cubin(&binary.image);
    }
}

#[test]
fn racing_compilers_leave_one_whole_entry() {
    let cache = tempdir().unwrap();
    let images = thread::scope(|scope| {
        let racers = [(); 4].map(|()| scope.spawn(|| compile(cache.path(), 90, 1).image));
        racers.map(|racer| racer.join().unwrap())
    });
    let later = compile(cache.path(), 90, 1);
    assert!(later.cached && images.iter().all(|image| *image == later.image));
    assert_eq!(entries(cache.path()).len(), 1);
}

#[test]
fn a_gpu_newer_than_nvrtc_gets_ptx() {
    let image = compile(tempdir().unwrap().path(), 990, 1).image;
    let ptx = std::ffi::CStr::from_bytes_with_nul(&image).unwrap().to_str().unwrap();
    assert!(ptx.contains(".entry gpress_store("), "{ptx}");
}

#[test]
fn a_gpu_that_is_too_old_is_refused() {
    let error = Compiler::new(61, 12).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(error.to_string().contains("sm_61, and sm_70 is the oldest"), "{error}");
}

#[test]
fn a_kernel_that_nvrtc_rejects_is_one_line_with_the_cause() {
    let wgsl = "var<workgroup> huge: array<atomic<u32>, 100000>;
        @compute @workgroup_size(1) fn main() { atomicStore(&huge[99999], 1); }";
    let message = compiler(90).compile(&source("greedy", wgsl)).unwrap_err().to_string();
    assert!(message.starts_with("kernel greedy: ") && !message.contains('\n'), "{message}");
    assert!(message.contains("too much shared data"), "{message}");
}
