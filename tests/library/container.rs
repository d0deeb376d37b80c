//! Shapes, orders, chunks and pipes.

use gpress::zfp::{Format, Mode};
use gpress::{ArrayViewMut, DType, Reader, Source};

use super::*;
use crate::common::c_zfp;
use crate::common::fields::{Kind, field, from_fn};

const SHAPES: [&[usize]; 13] = [
    &[],
    &[1],
    &[0],
    &[3, 0, 2],
    &[333],
    &[21, 50],
    &[3, 4, 5],
    &[5, 1, 7],
    &[9, 14, 11],
    &[2, 2, 2, 2],
    &[1, 1, 83, 83],
    &[2, 3, 5, 6, 7],
    &[3, 1, 2, 2, 5, 1, 4, 6],
];

fn smooth(shape: &[usize]) -> Array {
    field(DType::F32, shape, Kind::Smooth, 1)
}

#[test]
fn shape_and_order_come_back_with_the_same_values() {
    for (shape, mode) in SHAPES.iter().flat_map(|shape| {
        [Mode::Rate(7.3), Mode::Accuracy(0.01), Mode::Reversible].map(|mode| (shape, mode))
    }) {
        let values = smooth(shape);
        let (_, restored) = round_trip(&values, mode, Fill::None);
        let (_, from_fortran) =
            round_trip(&in_order(&values.view(), Order::Fortran), mode, Fill::None);
        assert_eq!(in_order(&from_fortran.view(), Order::C), restored, "{shape:?} at {mode}");
        assert!(mode != Mode::Reversible || restored == values, "{shape:?}");
    }
}

#[test]
fn clean_values_decode_as_in_c_and_cost_little_more() {
    let values = smooth(&[67, 90]);
    for mode in [Mode::Rate(8.0), Mode::Precision(20), Mode::Accuracy(1e-3), Mode::Reversible] {
        let stream = c_zfp::compress(&values, mode, false);
        let (size, restored) = round_trip_everywhere(&values, mode, Fill::Unnamed);
        assert_eq!(restored, c_zfp::decompress(&stream, values.layout(), mode, false), "{mode}");
        assert!(size < stream.len() * 104 / 100 + 110, "{size} for {} at {mode}", stream.len());
    }
}

#[test]
fn axes_of_size_one_cost_nothing_but_their_place_in_the_header() {
    let size = |shape| round_trip(&smooth(shape), Mode::Rate(8.0), Fill::None).0;
    assert_eq!(size(&[1, 1, 83, 83]), size(&[83, 83]) + 16);
}

#[test]
fn an_axis_too_long_for_the_zfp_header_fits_a_container() {
    let values = field(DType::F64, &[4, 4, 65537], Kind::Steps, 1);
    assert!(decompress(&compress(&values, Mode::Reversible, &Options::default())) == values);
    let format = Format::new(DType::F64, &[4, 4, 65537], Mode::Reversible).unwrap();
    let result = format.compress(&Device::cpu(), &values.view());
    assert_refused(result, ErrorKind::Limit, &["65536", "65537", "container"]);
}

#[test]
fn negative_and_gapped_strides_are_read_and_written() {
    let memory: Vec<f32> = (0..20_000).map(|i| (i as f32 * 0.01).sin()).collect();
    let cases: [(&[usize], &[isize], usize); 2] =
        [(&[21, 38], &[-100, 2], 2000), (&[2, 3, 4, 5, 6], &[-5000, 1000, 100, -13, 2], 6000)];
    for (shape, strides, offset) in cases {
        let view = ArrayView::strided(&memory, shape, strides, offset).unwrap();
        let codec = Codec::Zfp(Mode::Rate(8.0));
        let bytes = Device::cpu().compress_with(&view, &codec, &TINY_CHUNKS).unwrap();
        assert_eq!(bytes, compress(&in_order(&view, Order::C), Mode::Rate(8.0), &TINY_CHUNKS));

        let mut target = vec![7f32; memory.len()];
        let mut out = ArrayViewMut::strided(&mut target, shape, strides, offset).unwrap();
        Device::cpu().decompress_into(&bytes, &mut out).unwrap();
        assert_eq!(in_order(&out.view(), Order::C), decompress(&bytes));
        let touched = target.iter().filter(|&&value| value != 7.0).count();
        assert_eq!(touched, view.layout().len());
    }
}

#[test]
fn chunks_are_the_largest_aligned_boxes_that_fit() {
    let chunks = |shape: &[usize], order, chunk_bytes| {
        let values = Array::zeros(DType::F32, shape, order).unwrap();
        let bytes = compress(&values, Mode::Reversible, &Options { chunk_bytes, fill: Fill::None });
        let info = Reader::new(&bytes).unwrap().info().container.clone().unwrap();
        (info.chunk_shape, info.chunk_count)
    };
    assert_eq!(chunks(&[30, 20, 10], Order::C, 24_000), (vec![30, 20, 10], 1));
    assert_eq!(chunks(&[30, 20, 10], Order::C, 9_000), (vec![8, 20, 10], 4));
    assert_eq!(chunks(&[30, 20, 10], Order::C, 2_000), (vec![4, 12, 10], 16));
    assert_eq!(chunks(&[30, 20, 10], Order::Fortran, 10_000), (vec![30, 20, 4], 3));
    assert_eq!(chunks(&[1, 1000], Order::C, 1), (vec![64], 16));
}

#[test]
fn gpus_take_many_chunks_at_once() {
    let (values, options) = (smooth(&[67, 90]), Options { chunk_bytes: 1024, fill: Fill::None });
    let expected = compress(&values, Mode::Accuracy(1e-3), &options);
    for (name, device) in devices() {
        let bytes =
            device.compress_with(&values.view(), &Codec::Zfp(Mode::Accuracy(1e-3)), &options);
        assert_same_bytes(&bytes.unwrap(), &expected, name);
        assert_same_bytes(
            device.decompress(&expected).unwrap().bytes(),
            decompress(&expected).bytes(),
            name,
        );
    }
}

/// Sends values through pipes in both directions, and gives the progress reports.
fn check_pipes(values: &Array, options: &Options) -> Vec<u64> {
    let (device, mode) = (Device::cpu(), Mode::Accuracy(0.5));
    let expected = compress(values, mode, options);
    let (mut bytes, mut reports, mut pipe) = (Vec::new(), Vec::new(), values.bytes());
    let source = Source::Pipe(&mut pipe, values.layout().clone());
    let report = |done| reports.push(done);
    let size = device.compress_to(source, &Codec::Zfp(mode), options, &mut bytes, report).unwrap();
    assert_same_bytes(&bytes, &expected, format_args!("{:?}", values.layout()));
    assert_eq!(size, bytes.len() as u64);
    for order in [Order::C, Order::Fortran] {
        let mut raw = Vec::new();
        Reader::from_pipe(&bytes[..]).unwrap().write_to(&device, order, &mut raw).unwrap();
        let restored = in_order(&decompress(&bytes).view(), order);
        assert_same_bytes(
            &raw,
            restored.bytes(),
            format_args!("{:?} as {order:?}", values.layout()),
        );
    }
    assert_eq!(Reader::from_pipe(&bytes[..]).unwrap().verify(), Ok(size));
    reports
}

#[test]
fn pipes_give_the_same_bytes_as_memory() {
    for (shape, order) in
        SHAPES.iter().flat_map(|shape| [(shape, Order::C), (shape, Order::Fortran)])
    {
        check_pipes(&in_order(&smooth(shape).view(), order), &TINY_CHUNKS);
    }
}

#[test]
fn long_pipes_go_batch_by_batch_on_any_number_of_threads() {
    let values = from_fn(DType::F64, &[130, 129, 131], |i| (i % 1000) as f64);
    let options = Options { chunk_bytes: 300_000, fill: Fill::None };
    for order in [Order::C, Order::Fortran] {
        let values = in_order(&values.view(), order);
        let reports = with_small_batches(|| check_pipes(&values, &options));
        assert_eq!((reports.len(), reports[2]), (3, values.bytes().len() as u64));
        assert!(reports.is_sorted());
    }
    let on_this_pool = || compress(&values, Mode::Precision(12), &options);
    assert_same_bytes(&with_small_batches(on_this_pool), &on_this_pool(), "one thread");
}

#[test]
fn a_pipe_of_the_wrong_length_is_refused() {
    for (len, words) in [(399, "ends after 399"), (0, "ends after 0"), (401, "has more")] {
        let mut pipe = &vec![0; len][..];
        let source = Source::Pipe(&mut pipe, Layout::new(DType::F32, &[10, 10]).unwrap());
        let result = Device::cpu().compress_to(
            source,
            &Codec::default(),
            &Options::default(),
            Vec::new(),
            drop,
        );
        assert_refused(result, ErrorKind::InvalidArgument, &["400 bytes", words]);
    }
}

#[test]
fn bad_settings_are_refused() {
    let attempt = |shape: &[usize], mode, options| {
        Device::cpu().compress_with(&smooth(shape).view(), &Codec::Zfp(mode), &options)
    };
    let invalid = ErrorKind::InvalidArgument;
    for rate in [0.0, -1.0, f64::NAN] {
        assert_refused(attempt(&[8], Mode::Rate(rate), TINY_CHUNKS), invalid, &["rate"]);
        assert_refused(attempt(&[0], Mode::Rate(rate), TINY_CHUNKS), invalid, &["rate"]);
    }
    let no_room = Options { chunk_bytes: 0, fill: Fill::None };
    assert_refused(attempt(&[8], Mode::Reversible, no_room), invalid, &["chunk size"]);
    let other_type = Options { fill: Fill::of(1f64), ..TINY_CHUNKS };
    assert_refused(attempt(&[8], Mode::Reversible, other_type), invalid, &["f64", "f32"]);

    let bytes = attempt(&[8], Mode::Reversible, TINY_CHUNKS).unwrap();
    let result = Device::cpu().decompress_into(&bytes, &mut smooth(&[2, 4]).view_mut());
    assert_refused(result, invalid, &["[8]", "[2, 4]"]);
}
