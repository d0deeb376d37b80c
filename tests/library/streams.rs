//! Plain zfp streams: headers, pipes and saved indexes.

use gpress::zfp::{Format, Params};
use gpress::{DType, Reader, Source};

use super::*;
use crate::common::c_zfp;
use crate::common::fields::{Kind, TYPES, field, from_fn};

fn expert(min_bits: u32, max_bits: u32, max_precision: u32, min_exponent: i32) -> Mode {
    Mode::Expert(Params { min_bits, max_bits, max_precision, min_exponent })
}

#[test]
fn headers_are_those_of_c_at_the_edges_of_both_forms() {
    let modes = [
        Mode::Rate(1e-9),
        Mode::Precision(1),
        Mode::Precision(63),
        Mode::Precision(64),
        Mode::Accuracy(0.0),
        Mode::Accuracy(1e-323),
        Mode::Accuracy(2f64.powi(843)),
        Mode::Accuracy(2f64.powi(844)),
        Mode::Reversible,
        expert(2048, 2048, 64, -1074),
        expert(2049, 2049, 64, -1074),
        expert(32768, 32768, 64, -1074),
        expert(0, 100_000, 64, -1074),
        expert(0, 100_000, 20, -20_000),
        expert(1, 16658, 64, -2000),
        expert(1, 16658, 64, 20_000),
        expert(30, 99, 17, -3),
    ];
    for (dtype, shape) in TYPES.into_iter().zip([&[7][..], &[5, 3], &[2, 5, 3], &[1, 2, 3, 4]]) {
        let values = field(dtype, shape, Kind::Noise, 1);
        // C rounds the lowest rate of integers to blocks of no bits.
        for &mode in &modes[usize::from(!dtype.is_float())..] {
            let format = Format::new(dtype, shape, mode).unwrap().unchecked(true);
            let bytes = format.compress(&Device::cpu(), &values.view()).unwrap().bytes;
            assert_same_bytes(
                &bytes,
                &c_zfp::compress(&values, mode, true),
                format_args!("{dtype} {mode}"),
            );
            assert!(bytes.len() as u64 <= format.max_bytes());
            assert_eq!(
                decompress(&bytes),
                c_zfp::decompress(&bytes, values.layout(), mode, true),
                "{mode}"
            );
        }
    }
}

#[test]
fn a_header_gives_back_the_named_mode() {
    let values = field(DType::F64, &[5, 6], Kind::Smooth, 1);
    for mode in [
        Mode::Rate(7.25),
        Mode::Precision(9),
        Mode::Accuracy(0.125),
        Mode::Reversible,
        expert(30, 99, 17, -3),
    ] {
        let format = Format::read_header(&c_zfp::compress(&values, mode, true));
        assert_eq!(format, Format::new(DType::F64, &[5, 6], mode));
    }
}

#[test]
fn a_header_under_the_lowest_rate_is_refused() {
    let mut bytes = c_zfp::compress(&array(&[1f32; 4], &[4]), Mode::Rate(0.1), true);
    // The mode is the header's last 12 bits: a block's bits less one.
    assert_eq!(bytes[10..12], [8 << 4, 0]);
    bytes[10] = 7 << 4;
    assert_refused(Device::cpu().decompress(&bytes), ErrorKind::Corrupt, &["maxbits 8", "9 bits"]);
}

#[test]
fn maxbits_under_the_header_of_a_block_is_refused() {
    for (min_exponent, words) in [(-1074, "12 bits"), (-1075, "19 bits")] {
        let result = Format::new(DType::F64, &[4], expert(1, 11, 64, min_exponent));
        assert_refused(result, ErrorKind::InvalidArgument, &["maxbits 11", words]);
    }
}

#[test]
fn what_only_a_container_holds_is_refused_with_that_way_out() {
    let cases: [(_, &[usize], _); 4] = [
        (DType::F16, &[4], "not f16"),
        (DType::U8, &[4], "not u8"),
        (DType::F32, &[], "not shape []"),
        (DType::F32, &[2; 5], "not shape [2, 2, 2, 2, 2]"),
    ];
    for (dtype, shape, words) in cases {
        let result = Format::new(dtype, shape, Mode::Reversible);
        assert_refused(result, ErrorKind::InvalidArgument, &[words, "use a container"]);
    }
}

#[test]
fn too_high_a_rate_is_refused_with_the_highest() {
    let result = Format::new(DType::F32, &[4, 4, 4], Mode::Rate(1e9));
    assert_refused(result, ErrorKind::Limit, &["32768 bits", "rate of 512"]);
}

#[test]
fn reversible_zero_blocks_are_padded_so_that_c_decodes_them() {
    let values = from_fn(DType::F32, &[12, 20], |i| if i % 97 == 50 { 1.5 } else { 0.0 });
    let mode = expert(40, 16658, 64, -1075);
    let format = Format::new(DType::F32, &[12, 20], mode).unwrap();
    for (name, device) in devices() {
        let bytes = format.compress(device, &values.view()).unwrap().bytes;
        assert_eq!(c_zfp::decompress(&bytes, values.layout(), mode, true), values, "{name}");
        assert_eq!(device.decompress(&bytes).unwrap(), values, "{name}");
    }
}

#[test]
fn a_stream_of_another_format_is_refused() {
    let mut values = array(&[1f32; 4], &[4]);
    let bytes = c_zfp::compress(&values, Mode::Rate(8.0), true);
    let format = Format::new(DType::F32, &[4], Mode::Rate(4.0)).unwrap();
    let result = format.decompress_into(&Device::cpu(), &bytes, None, &mut values.view_mut());
    assert_refused(result, ErrorKind::InvalidArgument, &["rate 8", "rate 4"]);
}

#[test]
fn pipes_give_the_stream_of_c_batch_by_batch() {
    let device = Device::cpu();
    let cases = [
        (&[2_200_001][..], Mode::Accuracy(50.0), Order::C),
        (&[1501, 1499], Mode::Rate(2.3), Order::C),
        (&[131, 129, 130], Mode::Precision(5), Order::Fortran),
    ];
    for (shape, mode, order) in cases {
        let values = from_fn(DType::F64, shape, |i| (i % 1000) as f64);
        let (format, stored) =
            (Format::new(DType::F64, shape, mode).unwrap(), in_order(&values.view(), order));
        let expected = c_zfp::compress(&values, mode, true);
        let restored = decompress(&expected);
        with_small_batches(|| {
            let (mut bytes, mut batches, mut pipe) = (Vec::new(), 0, stored.bytes());
            let source = Source::Pipe(&mut pipe, stored.layout().clone());
            let size = format.compress_to(&device, source, &mut bytes, |_| batches += 1).unwrap();
            assert_same_bytes(&bytes, &expected, mode);
            assert_eq!((size, batches), (bytes.len() as u64, 3));
            for reader in [Reader::new(&bytes), Reader::from_pipe(&bytes[..])] {
                let mut raw = Vec::new();
                reader.unwrap().write_to(&device, Order::C, &mut raw).unwrap();
                assert_same_bytes(&raw, restored.bytes(), mode);
            }
            assert_eq!(Reader::from_pipe(&bytes[..]).unwrap().verify(), Ok(size));
        });
    }
}

#[test]
fn a_later_batch_names_the_index_in_the_whole_array() {
    let values =
        from_fn(DType::F64, &[1100, 1000], |i| if i == 1_090_007 { f64::NAN } else { 0.0 });
    let format = Format::new(DType::F64, &[1100, 1000], Mode::Rate(4.0)).unwrap();
    let result =
        with_small_batches(|| format.compress_to(&Device::cpu(), &values.view(), Vec::new(), drop));
    assert_refused(result, ErrorKind::UnsupportedValue, &["NaN at index [1090, 7]"]);
}

#[test]
fn a_saved_index_serves_its_own_stream_only() {
    let (shape, mode) = ([30, 31, 32], Mode::Accuracy(1e-4));
    let [stream, other] = [1, 2]
        .map(|seed| c_zfp::compress(&field(DType::F32, &shape, Kind::Smooth, seed), mode, true));
    let format = Format::read_header(&stream).unwrap();
    let index = format.build_index(&stream).unwrap().unwrap();
    let saved = format.save_index(&stream, &index).unwrap();
    assert_eq!(format.load_index(&stream, &saved), Ok(index.clone()));
    assert!(saved.len() * 25 < stream.len(), "{} of {}", saved.len(), stream.len());

    assert_refused(format.load_index(&other, &saved), ErrorKind::Corrupt, &["another"]);
    for at in 0..saved.len() {
        let mut damaged = saved.clone();
        damaged[at] ^= 4;
        assert_refused(format.load_index(&stream, &damaged), ErrorKind::Corrupt, &["index"]);
        assert_refused(format.load_index(&stream, &saved[..at]), ErrorKind::Corrupt, &["index"]);
    }
    let misused = Reader::new(&other).unwrap().with_index(index).unwrap().read(&Device::cpu());
    assert_eq!(misused.unwrap_err().kind(), ErrorKind::Corrupt);
}
