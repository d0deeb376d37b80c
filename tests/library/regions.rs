//! A region has the values that decoding everything gives there.

use std::ops::Range;

use gpress::zfp::{Format, Header};
use gpress::{DType, Reader};

use super::*;
use crate::common::fields::{Kind, Random, field, from_bits};

const MODES: [Mode; 2] = [Mode::Rate(9.3), Mode::Accuracy(0.01)];

fn random_region(random: &mut Random, shape: &[usize]) -> Vec<Range<usize>> {
    let range = |&len: &usize| match random.below(4) {
        0 => 0..len,
        _ => {
            let start = random.below(len as u64) as usize;
            start..start + 1 + random.below((len - start) as u64) as usize
        }
    };
    shape.iter().map(range).collect()
}

/// Reads random regions, and an empty one, from each reader that `open` makes.
fn check_regions<'a>(device: &Device, whole: &Array, open: impl Fn() -> Reader<'a>) {
    let (mut random, shape) = (Random(1), whole.layout().shape());
    let regions = (0..12).map(|_| random_region(&mut random, shape));
    for region in regions.chain([vec![1..1; shape.len()]]) {
        let what = format!("{region:?} of {:?}", open().info());
        let expected = whole.view().region(&region).unwrap();
        let part = open().region(&region).unwrap().read(device).expect(&what);
        assert_eq!(part.layout().shape(), expected.layout().shape());
        assert_same_bytes(
            &part.view().dense_bytes().unwrap(),
            &expected.dense_bytes().unwrap(),
            &what,
        );
        for order in [Order::C, Order::Fortran] {
            let mut raw = Vec::new();
            open().region(&region).unwrap().write_to(device, order, &mut raw).expect(&what);
            assert_same_bytes(&raw, in_order(&expected, order).bytes(), &what);
        }
    }
}

#[test]
fn of_containers() {
    let mut random = Random(2);
    for shape in [&[700][..], &[21, 70], &[9, 1, 14, 11], &[6, 5, 9, 7], &[3, 2, 4, 5, 1, 6, 5]] {
        let clean = field(DType::F32, shape, Kind::Smooth, 1);
        // These need every kind of repair.
        let mut sparse = |_| if random.below(8) == 0 { random.bits() | 0x7800_7800 } else { 0 };
        let any_bits =
            [DType::F32, DType::F16, DType::U32].map(|dtype| from_bits(dtype, shape, &mut sparse));
        let fortran = in_order(&clean.view(), Order::Fortran);
        for values in [&clean, &fortran].into_iter().chain(&any_bits) {
            for (mode, chunk_bytes) in MODES.into_iter().zip([1 << 20, 1500]) {
                let bytes = compress(values, mode, &Options { chunk_bytes, fill: Fill::None });
                check_regions(&Device::cpu(), &decompress(&bytes), || Reader::new(&bytes).unwrap());
                check_regions(&Device::cpu(), &decompress(&bytes), || {
                    Reader::from_pipe(&bytes[..]).unwrap()
                });
            }
        }
    }
}

#[test]
fn of_plain_streams() {
    let device = Device::cpu();
    for shape in [&[700][..], &[21, 70], &[9, 1, 14], &[6, 5, 9, 7]] {
        let values = field(DType::F64, shape, Kind::Noise, 1);
        for mode in MODES {
            let format = Format::new(DType::F64, shape, mode).unwrap();
            let bytes = format.compress(&device, &values.view()).unwrap().bytes;
            let whole = decompress(&bytes);
            check_regions(&device, &whole, || Reader::new(&bytes).unwrap());
            check_regions(&device, &whole, || Reader::from_pipe(&bytes[..]).unwrap());

            let format = format.header(Header::None);
            let stream = format.compress(&device, &values.view()).unwrap();
            check_regions(&device, &whole, || {
                let reader = Reader::with_format(&stream.bytes, format.clone()).unwrap();
                stream
                    .index
                    .iter()
                    .fold(reader, |reader, index| reader.with_index(index.clone()).unwrap())
            });
        }
    }
}

#[test]
fn on_every_backend() {
    let values = field(DType::F32, &[21, 70], Kind::Smooth, 1);
    for mode in [Mode::Rate(8.0), Mode::Accuracy(0.01)] {
        let bytes = compress(&values, mode, &Options { chunk_bytes: 3000, fill: Fill::None });
        for (_, device) in devices() {
            check_regions(device, &decompress(&bytes), || Reader::new(&bytes).unwrap());
        }
    }
}

#[test]
fn other_chunks_and_blocks_are_not_needed() {
    let (device, values) = (Device::cpu(), field(DType::F32, &[64, 64], Kind::Noise, 1));
    let spoil = |mut bytes: Vec<u8>| {
        let middle = bytes.len() / 2;
        bytes[middle - 300..middle + 300].fill(0xff);
        bytes
    };
    let corner = [60..64, 3..9];
    let expected = in_order(&values.view().region(&corner).unwrap(), Order::C);

    let container = spoil(compress(
        &values,
        Mode::Reversible,
        &Options { chunk_bytes: 1024, fill: Fill::None },
    ));
    assert_refused(device.decompress(&container), ErrorKind::Corrupt, &["chunk 7 is damaged"]);
    assert_eq!(
        Reader::new(&container).unwrap().region(&corner).unwrap().read(&device).unwrap(),
        expected
    );

    let format = Format::new(DType::F32, &[64, 64], Mode::Reversible).unwrap();
    let stream = format.compress(&device, &values.view()).unwrap();
    let bytes = spoil(stream.bytes);
    let reader = Reader::new(&bytes).unwrap().with_index(stream.index.unwrap()).unwrap();
    assert_eq!(reader.region(&corner).unwrap().read(&device).unwrap(), expected);
}

#[test]
fn a_region_outside_the_array_is_refused() {
    let bytes = compress(&array(&[0f32; 6], &[2, 3]), Mode::Reversible, &TINY_CHUNKS);
    for region in [&[0..2, 0..4][..], &[0..1, 0..1, 0..1]] {
        let result = Reader::new(&bytes).unwrap().region(region).map(drop);
        assert_refused(result, ErrorKind::InvalidArgument, &["[2, 3]"]);
    }
}
