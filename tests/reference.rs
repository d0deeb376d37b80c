//! Every backend's bytes and decoded values against the C library's.

use gpress::zfp::{Format, Header, Mode, Params};
use gpress::{Array, DType, Device, Order};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use rayon::prelude::*;

use crate::common::fields::{KINDS, Kind, Random, TYPES, field, from_bits, from_fn};
use crate::common::{BASELINE, assert_same_bytes, c_zfp, devices};

/// For each dimensionality: whole blocks, partial ones, a single value and several workgroups.
const SHAPES: [&[&[usize]]; 4] = [
    &[&[64], &[1], &[6], &[8999]],
    &[&[8, 16], &[1, 1], &[5, 7], &[67, 90]],
    &[&[4, 8, 12], &[1, 1, 1], &[3, 4, 5], &[5, 1, 7], &[18, 23, 21]],
    &[&[4, 4, 8, 4], &[2, 2, 2, 2], &[1, 1, 9, 7], &[9, 14, 13, 15]],
];

/// Checks both directions of one stream. Integers and tolerances go unchecked, as in C.
fn check<'a>(
    devices: impl IntoIterator<Item = &'a (&'a str, Device)>,
    values: &Array,
    format: &Format,
    header: bool,
    what: &str,
) {
    let (layout, mode) = (values.layout(), format.mode());
    let expected = c_zfp::compress(values, mode, header);
    let expected_values = c_zfp::decompress(&expected, layout, mode, header);
    let format = format.clone().header(if header { Header::Full } else { Header::None });
    for (name, device) in devices {
        let what = format!("{name}: {} {:?} {mode:?} {what}", layout.dtype(), layout.shape());
        let stream = format.compress(device, &values.view()).expect(&what);
        assert_same_bytes(&stream.bytes, &expected, format_args!("{what}, stream"));
        assert_eq!(stream.index, format.build_index(&expected).unwrap(), "{what}, index");
        let mut restored = Array::zeros(layout.dtype(), layout.shape(), Order::C).unwrap();
        restored.bytes_mut().fill(0xa5);
        format
            .decompress_into(device, &expected, stream.index.as_ref(), &mut restored.view_mut())
            .expect(&what);
        assert_same_bytes(
            restored.bytes(),
            expected_values.bytes(),
            format_args!("{what}, values"),
        );
    }
}

/// A format that writes what C does even where the tolerance cannot hold.
fn format_like_c(values: &Array, mode: Mode) -> Format {
    let format = Format::new(values.layout().dtype(), values.layout().shape(), mode).unwrap();
    format.unchecked(matches!(mode, Mode::Accuracy(_)))
}

/// Every type, dimensionality and kind of data, in each of `modes`.
fn matrix(
    devices: &[(&str, Device)],
    shapes_of: fn(usize) -> Vec<Vec<usize>>,
    modes: fn(DType, u32) -> Vec<Mode>,
) {
    // In parallel, since compiling the kernels takes most of the time.
    variants().for_each(|(dtype, dims)| {
        let mut seed = 1000 * dims as u64;
        for mode in modes(dtype, 1 << (2 * dims)) {
            for (shape, kind) in
                shapes_of(dims).iter().flat_map(|shape| KINDS.map(|kind| (shape, kind)))
            {
                seed += 1;
                let values = field(dtype, shape, kind, seed);
                let what = format!("{kind:?} seed {seed}");
                check(devices, &values, &format_like_c(&values, mode), seed % 5 < 3, &what);
            }
        }
    });
}

fn variants() -> impl ParallelIterator<Item = (DType, usize)> {
    TYPES.into_par_iter().flat_map(|dtype| (1..5).into_par_iter().map(move |dims| (dtype, dims)))
}

fn all_shapes(dims: usize) -> Vec<Vec<usize>> {
    SHAPES[dims - 1].iter().map(|shape| shape.to_vec()).collect()
}

/// Shapes that share their kernels, each of which takes a while to compile.
fn odd_shapes(dims: usize) -> Vec<Vec<usize>> {
    let mut shapes = all_shapes(dims);
    shapes.retain(|shape| shape[dims - 1] % 4 != 0 && shape.iter().any(|&len| len > 1));
    shapes
}

#[test]
fn whole_rates() {
    matrix(devices(), all_shapes, |_, _| vec![Mode::Rate(8.0)]);
}

#[test]
fn fractional_and_extreme_rates() {
    matrix(devices(), odd_shapes, |dtype, size| {
        // The least that C accepts, one that splits words, and more than any block needs.
        let most = 8.0 * dtype.size() as f64 + 4.3;
        vec![Mode::Rate(1.0 / f64::from(size)), Mode::Rate(7.7), Mode::Rate(most)]
    });
}

#[test]
fn variable_rates() {
    matrix(devices(), odd_shapes, |dtype, _| {
        let planes = 8 * dtype.size() as u32;
        vec![
            Mode::Accuracy(0.01),
            Mode::Accuracy(0.0),
            Mode::Precision(planes - 1),
            Mode::Precision(planes),
        ]
    });
}

#[test]
fn expert_limits() {
    matrix(devices(), odd_shapes, |_, size| {
        let params = Params {
            min_bits: 2 * size + 13,
            max_bits: 8 * size,
            max_precision: 13,
            min_exponent: -5,
        };
        vec![Mode::Expert(params)]
    });
}

#[test]
fn reversible() {
    matrix(devices(), odd_shapes, |_, _| vec![Mode::Reversible]);
}

#[test]
fn without_optional_features() {
    let baseline = [("baseline", BASELINE.clone())];
    matrix(&baseline, odd_shapes, |_, _| vec![Mode::Rate(20.3), Mode::Reversible]);
}

#[test]
fn reversible_keeps_any_bits() {
    variants().for_each(|(dtype, dims)| {
        let shape = odd_shapes(dims).pop().unwrap();
        let mut random = Random(dims as u64);
        let top = 8 * dtype.size() as u64 - 1;
        // Random bits; zeros of both signs; subnormals; the extremes, NaN among them.
        for mask in [!0, 1 << top, 1 << top | 0xff, !0 << (top - 11) | 1] {
            let values = from_bits(dtype, &shape, |_| random.bits() & mask);
            let format = format_like_c(&values, Mode::Reversible);
            check(devices(), &values, &format, true, &format!("mask {mask:#x}"));
            let restored = c_zfp::compress(&values, Mode::Reversible, true);
            let restored = c_zfp::decompress(&restored, values.layout(), Mode::Reversible, true);
            assert_same_bytes(restored.bytes(), values.bytes(), "round trip");
        }
    });
}

#[test]
fn every_exponent_that_c_can_scale() {
    let all = [devices(), &[("baseline", BASELINE.clone())]].concat();
    for (dtype, lowest, highest) in [(DType::F32, -97, 128), (DType::F64, -961, 1024)] {
        let mut random = Random(7);
        let shape = [(highest - lowest + 1) as usize * 4 + 1];
        let values = from_fn(dtype, &shape, |index| {
            let exponent = (lowest + index as i32 / 4).min(highest);
            let fraction = if index % 4 == 0 { 1.99 } else { random.signed().powi(9) };
            fraction * 2f64.powi(exponent - 1)
        });
        for mode in [Mode::Rate(20.3), Mode::Reversible] {
            check(&all, &values, &format_like_c(&values, mode), true, "exponents");
        }
    }
}

#[test]
fn tiny_blocks_are_scaled_where_c_overflows() {
    let all = [devices(), &[("baseline", BASELINE.clone())]].concat();
    for (dtype, lowest, binades) in [(DType::F32, -149, 52), (DType::F64, -1074, 113)] {
        let mut random = Random(3);
        let shape = [4 * binades + 1];
        let scale = |index: usize| {
            2f64.powi(lowest / 2) * 2f64.powi(lowest - lowest / 2 + index as i32 / 4)
        };
        let values = from_fn(dtype, &shape, |index| (0.5 + random.signed() / 4.0) * scale(index));
        let format = Format::new(dtype, &shape, Mode::Rate(20.3)).unwrap();
        let expected = format.compress(&Device::cpu(), &values.view()).unwrap().bytes;
        let by_c = c_zfp::decompress(&expected, values.layout(), format.mode(), true);
        // The last blocks are large enough for C's decoder.
        for index in shape[0] - 40..shape[0] {
            let at = |array: &Array| match dtype {
                DType::F32 => f64::from(array.values::<f32>().unwrap()[index]),
                _ => array.values::<f64>().unwrap()[index],
            };
            assert!((at(&by_c) / at(&values) - 1.0).abs() < 1e-3, "{dtype} value {index}");
        }
        for (name, device) in &all {
            assert_same_bytes(
                &format.compress(device, &values.view()).unwrap().bytes,
                &expected,
                name,
            );
            let mut restored = values.clone();
            format.decompress_into(device, &expected, None, &mut restored.view_mut()).unwrap();
            assert_same_bytes(restored.bytes(), by_c.bytes(), name);
        }
    }
}

/// Other processors turn NaN into other integers.
#[cfg(target_arch = "x86_64")]
#[test]
fn unchecked_streams_are_what_c_writes() {
    for dtype in TYPES {
        let mut random = Random(11);
        let values = from_fn(dtype, &[67, 90], |_| match random.below(40) {
            0 => f64::NAN,
            1 => f64::INFINITY.copysign(random.signed()),
            _ if dtype.is_float() => 3.0 * random.signed(),
            _ => 2f64.powi(8 * dtype.size() as i32 - 1) * random.signed(),
        });
        let mode = Mode::Accuracy(0.01);
        check(devices(), &values, &format_like_c(&values, mode), true, "not finite");
    }
}

/// Any shape and data, with parameters drawn so that the matrix's kernels serve.
#[test]
fn random_fields() {
    let shapes = (1..=4usize).prop_flat_map(|dims| {
        let longest: usize = [700, 40, 14, 9][dims - 1];
        (prop::collection::vec(2..longest, dims - 1), 0..longest / 4, 1..4usize)
            .prop_map(|(outer, blocks, rest)| [outer, vec![4 * blocks + rest]].concat())
    });
    let modes = prop_oneof![
        (7.6..8.0).prop_map(Mode::Rate),
        (-40.0..40.0).prop_map(|exponent: f64| Mode::Accuracy(exponent.exp2())),
        Just(Mode::Reversible),
    ];
    let types = prop::sample::select(&TYPES[..]);
    let cases = (types, shapes, modes, prop::sample::select(&KINDS[..]), any::<(u64, bool)>());
    let config = Config { cases: 600, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome =
        runner.run(&cases, |(dtype, shape, mode, kind, (seed, header)): (_, _, _, Kind, _)| {
            let values = field(dtype, &shape, kind, seed);
            check(devices(), &values, &format_like_c(&values, mode), header, "");
            Ok(())
        });
    outcome.unwrap();
}
