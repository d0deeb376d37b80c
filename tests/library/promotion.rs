//! The element types that zfp codes in place of one of its own four.

use gpress::DType;
use half::{bf16, f16};

use super::*;
use crate::common::c_zfp;
use crate::common::fields::{Random, from_bits};

fn integer_types() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|dtype| !dtype.is_float())
}

fn integers(values: &Array) -> Vec<i128> {
    let dtype = values.layout().dtype();
    let integer = |bytes: &[u8]| {
        let negative = dtype.name().starts_with('i') && bytes[bytes.len() - 1] >= 0x80;
        bytes.iter().rfold(-i128::from(negative), |high, &byte| high << 8 | i128::from(byte))
    };
    values.bytes().chunks(dtype.size()).map(integer).collect()
}

fn max_error(values: &Array, restored: &Array) -> u128 {
    integers(values).into_iter().zip(integers(restored)).map(|(a, b)| a.abs_diff(b)).max().unwrap()
}

#[test]
fn reversible_keeps_every_bit_pattern_of_every_type() {
    let mut random = Random(1);
    for &dtype in DType::ALL {
        let ordered = from_bits(dtype, &[256, 256], |i| i as u64);
        for values in [ordered, from_bits(dtype, &[30, 50], |_| random.bits())] {
            let bytes = compress(&values, Mode::Reversible, &Options::default());
            assert_same_bytes(decompress(&bytes).bytes(), values.bytes(), dtype);
            assert!(bytes.len() < values.bytes().len() + 100, "{dtype} grew to {}", bytes.len());
        }
    }
}

#[test]
fn small_integers_are_promoted_as_in_c() {
    let values: Vec<u16> =
        (0..1200).map(|i| (33000.0 * (1.0 + (f64::from(i) * 0.01).sin())) as u16).collect();
    let promoted: Vec<i32> =
        values.iter().map(|&value| (i32::from(value) - 0x8000) << 15).collect();
    let (promoted, mode) = (array(&promoted, &[30, 40]), Mode::Precision(12));
    let decoded =
        c_zfp::decompress(&c_zfp::compress(&promoted, mode, false), promoted.layout(), mode, false);
    let demote = |value: &i32| ((value >> 15) + 0x8000).clamp(0, 0xffff) as u16;
    let expected: Vec<u16> = decoded.values().unwrap().iter().map(demote).collect();
    let (_, restored) = round_trip_everywhere(&array(&values, &[30, 40]), mode, Fill::None);
    assert_eq!(restored.values::<u16>().unwrap(), expected);
}

#[test]
fn every_integer_type_keeps_a_tolerance_up_to_its_extremes() {
    let mut random = Random(2);
    for dtype in integer_types() {
        let top = 1u64 << (8 * dtype.size() - 1);
        let extremes = [0, u64::MAX, top, top - 1];
        let values = from_bits(dtype, &[9, 33], |i| {
            extremes.get(i).copied().unwrap_or_else(|| random.bits())
        });
        for tolerance in [0.0, 0.9, 1.0, 2.5, 100.0, 4e4, 3e9, 1e19, 1e300] {
            let (_, restored) = round_trip(&values, Mode::Accuracy(tolerance), Fill::None);
            assert!(max_error(&values, &restored) <= tolerance as u128, "{dtype} at {tolerance}");
        }
    }
}

#[test]
fn unused_top_bits_cost_nothing_at_a_tolerance() {
    let size = |dtype| {
        let values = from_bits(dtype, &[4000], |i| 7 * i as u64);
        compress(&values, Mode::Accuracy(100.0), &Options::default()).len()
    };
    // A block of i64 takes one bit more to state its precision.
    assert!(size(DType::U64) < size(DType::I16) + 200 && size(DType::I16) < 4000);
}

#[test]
fn every_integer_type_saturates_at_both_ends_of_its_range() {
    for dtype in integer_types() {
        let bits = 8 * dtype.size() as u32;
        let lowest = if dtype.name().starts_with('i') { 1 << (bits - 1) } else { 0u64 };
        let share = |i: usize| (0.5 + 0.52 * (i as f64 * 0.02).sin()).max(0.0);
        let offset = |i| ((share(i) * 2f64.powi(64)) as u64) >> (64 - bits);
        let values = from_bits(dtype, &[700], |i| lowest.wrapping_add(offset(i)));
        for mode in [Mode::Rate(12.0), Mode::Precision(12)] {
            let (_, restored) = round_trip(&values, mode, Fill::None);
            assert!(max_error(&values, &restored) < 1 << (bits - 5), "{dtype} at {mode}");
        }
    }
}

#[test]
fn an_integer_fill_value_comes_back_in_every_mode() {
    let value = |i: i16| if i % 7 == 3 { -9999 } else { i };
    let values = array(&(0..600).map(value).collect::<Vec<_>>(), &[20, 30]);
    for mode in [Mode::Rate(8.0), Mode::Precision(20), Mode::Accuracy(4.0)] {
        let (_, restored) = round_trip(&values, mode, Fill::of(-9999i16));
        assert!(max_error(&values, &restored) <= 4, "{mode}");
        assert!(restored.values::<i16>().unwrap().iter().skip(3).step_by(7).all(|&it| it == -9999));
    }
}

#[test]
fn half_floats_keep_their_guarantees_after_rounding() {
    let to_f64 = |values: &Array| -> Vec<f64> {
        match values.values::<f16>() {
            Ok(values) => values.iter().map(|value| value.to_f64()).collect(),
            Err(_) => values.values::<bf16>().unwrap().iter().map(|value| value.to_f64()).collect(),
        }
    };
    let mut random = Random(3);
    for dtype in [DType::F16, DType::Bf16] {
        let any_bits = from_bits(dtype, &[40, 50], |_| random.bits());
        for values in [any_bits, from_bits(dtype, &[40, 50], |_| 0x4000 + random.below(300))] {
            for (mode, tolerance) in [1e-6, 1.0 / 1024.0, 1.0 / 128.0, 0.3, 2e4]
                .map(|tolerance| (Mode::Accuracy(tolerance), tolerance))
                .into_iter()
                .chain([(Mode::Rate(8.0), f64::MAX)])
            {
                let (_, restored) = round_trip_everywhere(&values, mode, Fill::None);
                for (i, (a, b)) in to_f64(&values).into_iter().zip(to_f64(&restored)).enumerate() {
                    let same_bits = values.bytes()[2 * i..][..2] == restored.bytes()[2 * i..][..2];
                    assert!(
                        same_bits || (a - b).abs() <= tolerance,
                        "{dtype} at {mode}: {a} as {b}"
                    );
                }
            }
        }
    }
}
