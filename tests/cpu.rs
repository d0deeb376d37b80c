//! What is particular to the CPU path: instruction sets, threads and skimming.

use gpress::zfp::{BlockIndex, Format, Header, Mode, Params};
use gpress::{Array, ArrayView, Codec, DType, Device, ErrorKind, Order};

use crate::common::fields::{KINDS, Kind, Random, TYPES, field, from_fn};
use crate::common::{assert_same_bytes, c_zfp};

/// Partial blocks, and more of them than one batch holds.
const SMALL: [&[usize]; 4] = [&[291], &[18, 71], &[5, 10, 27], &[3, 6, 9, 13]];

/// Several pieces for threads to share, cut inside rows as well as between them.
const LARGE: [&[usize]; 4] = [&[400_003], &[7, 70_001], &[41, 97, 99], &[10, 21, 38, 43]];

fn format_of(values: &Array, mode: Mode) -> Format {
    Format::new(values.layout().dtype(), values.layout().shape(), mode).unwrap().unchecked(true)
}

fn decompress(format: &Format, stream: &[u8], index: Option<&BlockIndex>) -> gpress::Result<Array> {
    let mut values = Array::zeros(format.dtype(), format.shape(), Order::C)?;
    values.bytes_mut().fill(0xa5);
    format.decompress_into(&Device::cpu(), stream, index, &mut values.view_mut()).map(|()| values)
}

/// Compresses, skims, and decompresses with and without the index.
fn check_against_c(values: &Array, mode: Mode) {
    let (format, layout) = (format_of(values, mode), values.layout());
    let what = format!("{} {:?} {mode:?}", layout.dtype(), layout.shape());
    let stream = format.compress(&Device::cpu(), &values.view()).unwrap();
    assert_same_bytes(&stream.bytes, &c_zfp::compress(values, mode, true), &what);
    assert_eq!(format.build_index(&stream.bytes).unwrap(), stream.index, "{what}");
    let expected = c_zfp::decompress(&stream.bytes, layout, mode, true);
    for index in [stream.index.as_ref(), None] {
        assert_same_bytes(
            decompress(&format, &stream.bytes, index).unwrap().bytes(),
            expected.bytes(),
            &what,
        );
    }
}

fn with_threads<R: Send>(threads: usize, job: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}

/// Lossy limits drawn so that blocks end in every part of a plane's code.
fn random_limits(random: &mut Random, dims: usize) -> Mode {
    let max_bits = 12 + random.below(40 << (2 * dims)) as u32;
    Mode::Expert(Params {
        min_bits: 1 + random.below(max_bits.into()) as u32,
        max_bits,
        max_precision: 1 + random.below(64) as u32,
        min_exponent: random.below(40) as i32 - 30,
    })
}

#[test]
fn any_limits_match_c() {
    let mut random = Random(1);
    for (dtype, shape) in TYPES.into_iter().flat_map(|dtype| SMALL.map(|shape| (dtype, shape))) {
        for kind in KINDS {
            let values = field(dtype, shape, kind, random.bits());
            check_against_c(&values, Mode::Reversible);
            for _ in 0..4 {
                check_against_c(&values, random_limits(&mut random, shape.len()));
                check_against_c(&values, Mode::Rate(12.5 + 12.0 * random.signed()));
            }
        }
    }
}

/// Zeros fill whole tiles, their first or last batches, or parts of a batch. Thin rows are copied
/// by code of their own.
#[test]
fn any_stretch_of_zeros_matches_c() {
    let shapes: [&[usize]; 7] = [
        &[30_001],
        &[9001, 1],
        &[9, 4003],
        &[70, 190, 2],
        &[70, 130, 3],
        &[4, 4, 3001],
        &[30, 18, 17, 4],
    ];
    let mut random = Random(3);
    for (dtype, shape) in TYPES.into_iter().flat_map(|dtype| shapes.map(|shape| (dtype, shape))) {
        let len: usize = shape.iter().product();
        let values = from_fn(dtype, shape, |_| match random.below(len as u64 / 12) {
            0 => 1e6 * random.signed(),
            _ => 0.0,
        });
        for mode in [Mode::Reversible, Mode::Rate(9.0), Mode::Precision(20)] {
            check_against_c(&values, mode);
        }
    }
}

#[test]
fn any_bytes_decode_as_in_c() {
    let mut random = Random(2);
    for (dtype, shape) in TYPES.into_iter().flat_map(|dtype| SMALL.map(|shape| (dtype, shape))) {
        for density in [|a, b| a & b, |a, _| a, |a, b| a | b] as [fn(u64, u64) -> u64; 3] {
            let mode = random_limits(&mut random, shape.len());
            let format = Format::new(dtype, shape, mode).unwrap().header(Header::None);
            let words = 0..format.max_bytes().div_ceil(8);
            let stream: Vec<u8> =
                words.flat_map(|_| density(random.bits(), random.bits()).to_le_bytes()).collect();
            let values = decompress(&format, &stream, None).unwrap();
            let expected = c_zfp::decompress(&stream, values.layout(), mode, false);
            assert_same_bytes(
                values.bytes(),
                expected.bytes(),
                format_args!("{dtype} {shape:?} {mode:?}"),
            );
        }
    }
}

/// A process chooses its instruction set once, so the tests above run again in new ones.
#[test]
fn every_instruction_set_matches_c() {
    for level in ["baseline", "avx2"] {
        let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
        let output = tests.arg("cpu::any_").env("GPRESS_CPU", level).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 3 passed"), "{level}: {report}");
    }
}

#[test]
fn every_number_of_threads_matches_c() {
    for (dtype, shape) in TYPES.into_iter().zip(LARGE) {
        let values = field(dtype, shape, Kind::Smooth, 3);
        for (threads, mode) in [1, 3]
            .into_iter()
            .flat_map(|threads| [(threads, Mode::Rate(5.3)), (threads, Mode::Precision(19))])
        {
            with_threads(threads, || check_against_c(&values, mode));
        }
    }
}

#[test]
fn pieces_join_over_several_rounds() {
    let values = field(DType::F32, &[70, 250, 250], Kind::Smooth, 4);
    with_threads(2, || check_against_c(&values, Mode::Precision(7)));
}

#[test]
fn a_cut_stream_or_another_index_is_an_error() {
    let [values, others] =
        [Kind::Smooth, Kind::Noise].map(|kind| field(DType::F32, LARGE[2], kind, 5));
    let format = format_of(&values, Mode::Precision(16));
    let [shorter, longer] =
        [values, others].map(|values| format.compress(&Device::cpu(), &values.view()).unwrap());
    let assert_corrupt = |error: gpress::Error, cause: &str| {
        assert!(error.kind() == ErrorKind::Corrupt && error.to_string().contains(cause), "{error}");
    };
    for threads in [1, 3] {
        with_threads(threads, || {
            for len in [longer.bytes.len() / 2, longer.bytes.len() - 8] {
                assert_corrupt(
                    decompress(&format, &longer.bytes[..len], None).unwrap_err(),
                    "truncated",
                );
                assert_corrupt(format.build_index(&longer.bytes[..len]).unwrap_err(), "truncated");
            }
            let wrong = decompress(&format, &longer.bytes, shorter.index.as_ref());
            assert_corrupt(wrong.unwrap_err(), "does not match");
        });
    }
}

/// With three planes this block's second value overshoots the highest integer. C returns 0.9375.
#[test]
fn a_block_that_wraps_is_refused_or_repaired() {
    let block = [-0.49999997f32, -0.49999997, 0.13504216, 0.49999997];
    let (view, mode) = (ArrayView::new(&block, &[4]).unwrap(), Mode::Accuracy(1.0));
    for (name, device) in crate::common::devices() {
        let error =
            Format::new(DType::F32, &[4], mode).unwrap().compress(device, &view).unwrap_err();
        assert!(error.to_string().contains("index [1]"), "{name}: {error}");
        let restored =
            device.decompress(&device.compress(&view, &Codec::Zfp(mode)).unwrap()).unwrap();
        for (restored, value) in restored.values::<f32>().unwrap().iter().zip(block) {
            assert!((restored - value).abs() <= 1.0, "{name}: {value} came back as {restored}");
        }
    }
}
