//! Values that C zfp silently loses: a container keeps them, and a plain stream refuses them.

use gpress::DType;
use gpress::zfp::{Format, Mode, Params};

use super::*;
use crate::common::c_zfp;
use crate::common::fields::{Kind, Random, field, from_bits, from_fn};

const OCEAN: [usize; 2] = [96, 120];
const NETCDF_FILL: f32 = 9.96921e36;
const LOSSY_MODES: [Mode; 5] = [
    Mode::Rate(8.0),
    Mode::Precision(16),
    Mode::Accuracy(0.03),
    Mode::Expert(Params { min_bits: 20, max_bits: 200, max_precision: 20, min_exponent: -10 }),
    // The reversible coder, cut short.
    Mode::Expert(Params { min_bits: 1, max_bits: 300, max_precision: 64, min_exponent: -1075 }),
];

fn is_land(i: usize) -> bool {
    let (y, x) = ((i / OCEAN[1]) as f32, (i % OCEAN[1]) as f32);
    (x * 0.09).sin() * (y * 0.11).cos() + 0.2 * (x * 0.7 + y).sin() > 0.35
}

/// Temperatures, with `land(i)` on about a quarter of the points.
fn ocean(land: impl Fn(usize) -> Option<f32>) -> Array {
    let mut random = Random(3);
    let value = |i: usize| {
        let (y, x) = ((i / OCEAN[1]) as f32, (i % OCEAN[1]) as f32);
        let sea = 15.0 + 10.0 * (x * 0.05).cos() * (y * 0.03).sin() + 0.05 * random.signed() as f32;
        land(i).filter(|_| is_land(i)).unwrap_or(sea)
    };
    array(&(0..OCEAN[0] * OCEAN[1]).map(value).collect::<Vec<_>>(), &OCEAN)
}

fn first_land() -> String {
    let first = (0..).find(|&i| is_land(i)).unwrap();
    format!("[{}, {}]", first / OCEAN[1], first % OCEAN[1])
}

fn pairs<'a, T: Element>(a: &'a Array, b: &'a Array) -> impl Iterator<Item = (T, T)> + 'a {
    a.values::<T>().unwrap().iter().copied().zip(b.values::<T>().unwrap().iter().copied())
}

fn max_error(values: &Array, restored: &Array) -> f64 {
    let error = |(a, b): (f32, f32)| match a.to_bits() == b.to_bits() {
        true => 0.0,
        false if a.is_finite() && b.is_finite() => (f64::from(a) - f64::from(b)).abs(),
        false => f64::INFINITY,
    };
    pairs(values, restored).map(error).fold(0.0, f64::max)
}

#[track_caller]
fn assert_plain_stream_refuses(values: &Array, mode: Mode, fill: Fill, words: &[&str]) {
    let format =
        Format::new(values.layout().dtype(), values.layout().shape(), mode).unwrap().fill(fill);
    for (_, device) in devices() {
        let result = format.compress(device, &values.view());
        assert_refused(
            result,
            ErrorKind::UnsupportedValue,
            &[words, &["container", "--unchecked"]].concat(),
        );
    }
    let unchecked = format.unchecked(true).compress(&Device::cpu(), &values.view()).unwrap();
    assert_same_bytes(&unchecked.bytes, &c_zfp::compress(values, mode, true), "unchecked");
}

#[test]
fn missing_values_come_back_exactly_and_do_not_harm_their_neighbours() {
    let payloads = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::from_bits(0xff80_0001)];
    let cases = [
        (ocean(|_| Some(f32::NAN)), Fill::Unnamed),
        (ocean(|i| Some(payloads[i / 3 % 4])), Fill::Unnamed),
        (ocean(|_| Some(NETCDF_FILL)), Fill::of(NETCDF_FILL)),
        (ocean(|_| Some(NETCDF_FILL)), Fill::of(9.97e36f32)),
        (ocean(|_| Some(-999.0)), Fill::of(-999f32)),
    ];
    for mode in LOSSY_MODES {
        let sea = ocean(|_| None);
        let clean_error = max_error(&sea, &round_trip(&sea, mode, Fill::None).1);
        for (values, fill) in &cases {
            let error = max_error(values, &round_trip_everywhere(values, mode, *fill).1);
            assert!(error <= 4.0 * clean_error, "{mode}, {fill:?}: {error} against {clean_error}");
            assert_plain_stream_refuses(values, mode, *fill, &[&first_land()]);
        }
    }
}

#[test]
fn one_missing_value_is_kept_in_any_dimensionality() {
    for shape in [&[1][..], &[9], &[5, 6], &[5, 6, 7], &[3, 5, 6, 7]] {
        let mut values = field(DType::F32, shape, Kind::Smooth, 2);
        let middle = values.layout().len() / 2 * 4;
        values.bytes_mut()[middle..][..4].copy_from_slice(&f32::NAN.to_le_bytes());
        let (_, restored) = round_trip(&values, Mode::Rate(20.0), Fill::Unnamed);
        assert!(max_error(&values, &restored) < 0.01, "{shape:?}");
    }
}

#[test]
fn a_mask_costs_about_as_much_as_the_values_under_it() {
    let mode = Mode::Accuracy(0.03);
    let (unmasked, _) = round_trip(&ocean(|_| None), mode, Fill::Unnamed);
    for land in [f32::NAN, NETCDF_FILL] {
        let values = ocean(|_| Some(land));
        let (size, restored) = round_trip_everywhere(&values, mode, Fill::Unnamed);
        assert!(max_error(&values, &restored) <= 0.03);
        assert!(
            size < unmasked * 11 / 10 && size * 35 < values.bytes().len() * 10,
            "{size}, {unmasked}"
        );
    }
}

#[test]
fn huge_neighbours_do_not_break_the_tolerance() {
    let cases = [
        (ocean(|_| Some(NETCDF_FILL)), 0.01, "outside the tolerance 0.01"),
        (ocean(|i| Some(1e30 + i as f32 * 1e26)), 0.01, "at index ["),
        (array(&[1e8f32, 1e-3, 1.5, 2.5], &[4]), 1e-4, "0.001 at index [1]"),
        // C's decoder gives zeros for blocks this small.
        (array(&[1e-38f32, -2e-39, 1e-44, 3e-37], &[4]), 1e-42, "at index [0]"),
    ];
    for (values, tolerance, words) in cases {
        let (_, restored) =
            round_trip_everywhere(&values, Mode::Accuracy(tolerance), Fill::Unnamed);
        assert!(max_error(&values, &restored) <= tolerance, "{words}");
        let format =
            Format::new(DType::F32, values.layout().shape(), Mode::Accuracy(tolerance)).unwrap();
        for (_, device) in devices() {
            assert_refused(
                format.compress(device, &values.view()),
                ErrorKind::UnsupportedValue,
                &[words],
            );
        }
    }
}

#[test]
fn the_tolerance_holds_for_any_bits() {
    let mut random = Random(5);
    for shape in [&[301][..], &[18, 23], &[5, 9, 10], &[5, 5, 6, 5]] {
        let any_bits = from_bits(DType::F32, shape, |_| random.bits());
        for values in [
            any_bits,
            field(DType::F32, shape, Kind::Wide, 6),
            field(DType::F32, shape, Kind::Noise, 7),
        ] {
            for tolerance in [0.0, 1e-44, 1e-20, 1e-5, 1.0, 1e20, 1e38, 1e300] {
                let (size, restored) =
                    round_trip(&values, Mode::Accuracy(tolerance), Fill::Unnamed);
                assert!(max_error(&values, &restored) <= tolerance, "{shape:?} at {tolerance}");
                assert!(
                    size < values.bytes().len() + 130,
                    "{shape:?} at {tolerance} grew to {size}"
                );
            }
        }
    }
}

#[test]
fn a_miss_by_the_smallest_step_is_patched() {
    // The small values decode to 0. One is exactly the tolerance away, the other a step further.
    let values = array(&[1e300, 1.1e300, 1.0, 1.0 + f64::EPSILON], &[4]);
    let (_, restored) = round_trip(&values, Mode::Accuracy(1.0), Fill::None);
    assert_eq!(restored.values::<f64>().unwrap(), [1e300, 1.1e300, 0.0, 1.0 + f64::EPSILON]);
}

#[test]
fn a_false_alarm_is_no_error() {
    let (values, mode) = (array(&[1e8f32; 4], &[4]), Mode::Accuracy(1e-4));
    let stream =
        Format::new(DType::F32, &[4], mode).unwrap().compress(&Device::cpu(), &values.view());
    assert_eq!(stream.unwrap().bytes, c_zfp::compress(&values, mode, true));
}

#[test]
fn finite_values_never_decode_to_infinity() {
    let mut random = Random(8);
    let values: Vec<f32> = (0..400).map(|_| f32::MAX * random.signed().signum() as f32).collect();
    for mode in [Mode::Rate(8.0), Mode::Precision(16), Mode::Accuracy(1e37), LOSSY_MODES[4]] {
        let (_, restored) = round_trip_everywhere(&array(&values, &[20, 20]), mode, Fill::None);
        assert!(restored.values::<f32>().unwrap().iter().all(|value| value.is_finite()), "{mode}");
    }
}

#[test]
fn data_never_decodes_to_the_fill_value() {
    let values = array(&[1e-6f32, 0.0, -1e-6, 2e-6, 5.0, 0.0], &[6]);
    let (_, restored) = round_trip(&values, Mode::Accuracy(0.1), Fill::of(0f32));
    assert!(pairs::<f32>(&values, &restored).all(|(a, b)| (a == 0.0) == (b == 0.0)));
}

#[test]
fn integers_keep_a_tolerance_in_a_container_only() {
    let mut random = Random(9);
    let values = from_bits(DType::I32, &[30, 40], |_| random.below(1 << 22).wrapping_sub(1 << 21));
    let mut last_size = usize::MAX;
    for tolerance in [0.5, 1.0, 13.7, 1e6] {
        let (size, restored) =
            round_trip_everywhere(&values, Mode::Accuracy(tolerance), Fill::None);
        assert!(
            pairs::<i32>(&values, &restored).all(|(a, b)| f64::from(a.abs_diff(b)) <= tolerance)
        );
        assert!(size < std::mem::replace(&mut last_size, size), "{tolerance}");
    }
    assert_plain_stream_refuses(
        &values,
        Mode::Accuracy(1.0),
        Fill::None,
        &["tolerance on integers"],
    );
}

#[test]
fn integers_that_need_the_top_bits_do_not_wrap() {
    let wave = |i: usize| (f64::from(i32::MAX) * 1.001 * (i as f64 * 0.01 + 0.1).sin()) as i32;
    let values = array(&(0..1200).map(wave).collect::<Vec<_>>(), &[30, 40]);
    for mode in [Mode::Rate(16.0), Mode::Precision(20)] {
        let (size, restored) = round_trip_everywhere(&values, mode, Fill::None);
        assert!(pairs::<i32>(&values, &restored).all(|(a, b)| a.abs_diff(b) < 1 << 22), "{mode}");
        assert!(size < 3000, "{size}");
        assert_plain_stream_refuses(&values, mode, Fill::None, &["[1, 3]", "top two bits"]);
    }
}

#[test]
fn overshoots_do_not_wrap() {
    let mut random = Random(10);
    // Each axis multiplies the overshoot.
    let cases: [(_, &[usize]); 3] =
        [((1 << 30) - 1, &[16; 3]), (i32::MAX, &[16; 3]), ((1 << 28) - 1, &[28; 4])];
    for (largest, shape) in cases {
        let values = from_fn(DType::I32, shape, |_| f64::from(largest).copysign(random.signed()));
        for precision in 1..8 {
            let (_, restored) = round_trip(&values, Mode::Precision(precision), Fill::None);
            assert!(pairs::<i32>(&values, &restored).all(|(a, b)| a.abs_diff(b) <= 1 << 31));
        }
    }
}

#[test]
fn a_relative_tolerance_leaves_missing_values_out_of_the_range() {
    let values = array(&[f32::NAN, -2.0, NETCDF_FILL, 6.0, f32::INFINITY, NETCDF_FILL], &[6]);
    for (_, device) in devices() {
        let tolerance =
            |values: &Array, fill| device.absolute_tolerance(&values.view(), 0.25, fill);
        assert_eq!(tolerance(&values, Fill::of(NETCDF_FILL)), Ok(2.0));
        assert_eq!(tolerance(&values, Fill::of(9.97e36f32)), Ok(2.0));
        assert_eq!(tolerance(&values, Fill::None), Ok(f64::from(NETCDF_FILL) / 4.0));
        let words = ["--fill 9.96921e36", "--fill none"];
        assert_refused(tolerance(&values, Fill::Unnamed), ErrorKind::UnsupportedValue, &words);
        assert_eq!(
            tolerance(&array(&[0.0, 0.0, 2f32.powi(70)], &[3]), Fill::Unnamed),
            Ok(2f64.powi(68))
        );
        assert_eq!(tolerance(&array(&[3f32; 2], &[2]), Fill::Unnamed), Ok(0.0));
        assert_eq!(tolerance(&array::<f32>(&[], &[0]), Fill::Unnamed), Ok(0.0));
        assert_eq!(
            tolerance(&array(&[f64::MIN, f64::MAX], &[2]), Fill::Unnamed),
            Ok(f64::MAX / 2.0)
        );
        assert_eq!(tolerance(&array(&[i64::MAX - 8, i64::MAX], &[2]), Fill::Unnamed), Ok(2.0));
    }
}

#[test]
fn fill_values_are_read_in_the_type_of_the_array() {
    assert_eq!(Fill::parse("9.96921e36", DType::F32), Ok(Fill::of(NETCDF_FILL)));
    assert_eq!(Fill::parse("3.4028235e38", DType::F32), Ok(Fill::of(f32::MAX)));
    assert_eq!(Fill::parse("-999.0", DType::I16), Ok(Fill::of(-999i16)));
    assert_eq!(Fill::parse("-9223372036854775806", DType::I64), Ok(Fill::of(i64::MIN + 2)));
    assert_eq!(Fill::parse("none", DType::U8), Ok(Fill::None));
    assert_eq!(Fill::parse("nan", DType::F64), Ok(Fill::Unnamed));
    for (text, dtype) in
        [("-1", DType::U8), ("0.5", DType::I32), ("1e39", DType::F32), ("x", DType::F64)]
    {
        assert_refused(Fill::parse(text, dtype), ErrorKind::InvalidArgument, &[text, dtype.name()]);
    }
}
