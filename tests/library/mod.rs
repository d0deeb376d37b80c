//! The API for host data: containers, plain streams, regions and guarantees.

mod container;
mod corruption;
mod fixtures;
mod guarantees;
mod promotion;
mod regions;
mod streams;

use std::fmt::Debug;

use gpress::zfp::Mode;
use gpress::{
    Array, ArrayView, Codec, Device, Element, ErrorKind, Fill, Layout, Options, Order, Result,
};

use crate::common::{assert_same_bytes, devices};

/// Gives every chunk the smallest size there is.
const TINY_CHUNKS: Options = Options { chunk_bytes: 1, fill: Fill::Unnamed };

fn array<T: Element>(values: &[T], shape: &[usize]) -> Array {
    in_order(&ArrayView::new(values, shape).unwrap(), Order::C)
}

fn in_order(values: &ArrayView<'_>, order: Order) -> Array {
    let layout = values.layout();
    let mut copy = Array::zeros(layout.dtype(), layout.shape(), order).unwrap();
    copy.view_mut().copy_from(values).unwrap();
    copy
}

fn compress(values: &Array, mode: Mode, options: &Options) -> Vec<u8> {
    Device::cpu().compress_with(&values.view(), &Codec::Zfp(mode), options).unwrap()
}

fn decompress(bytes: &[u8]) -> Array {
    Device::cpu().decompress(bytes).unwrap()
}

/// The container's size and its values, which must not depend on the chunk size.
fn round_trip(values: &Array, mode: Mode, fill: Fill) -> (usize, Array) {
    let bytes = compress(values, mode, &Options { fill, ..Options::default() });
    let restored = decompress(&bytes);
    let describe = |it: &Layout| (it.dtype(), it.shape().to_vec(), it.order());
    assert_eq!(describe(restored.layout()), describe(values.layout()));
    let chunked = decompress(&compress(values, mode, &Options { fill, ..TINY_CHUNKS }));
    assert_same_bytes(chunked.bytes(), restored.bytes(), format_args!("tiny chunks at {mode}"));
    (bytes.len(), restored)
}

/// [`round_trip`], whose bytes and values must be the same on every backend.
fn round_trip_everywhere(values: &Array, mode: Mode, fill: Fill) -> (usize, Array) {
    let options = Options { fill, ..Options::default() };
    let (expected, (size, restored)) =
        (compress(values, mode, &options), round_trip(values, mode, fill));
    for (name, device) in devices() {
        let bytes = device.compress_with(&values.view(), &Codec::Zfp(mode), &options).unwrap();
        assert_same_bytes(&bytes, &expected, format_args!("{name}: container at {mode}"));
        let decoded = device.decompress(&bytes).unwrap();
        assert_same_bytes(
            decoded.bytes(),
            restored.bytes(),
            format_args!("{name}: values at {mode}"),
        );
    }
    (size, restored)
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.expect_err("this must be refused");
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

/// Runs on one thread, where a streamed job's batches are 8 MiB.
fn with_small_batches<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(job)
}
