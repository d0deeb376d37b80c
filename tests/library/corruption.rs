//! Damaged input is an error: never a panic, a huge allocation or, from a container, wrong values.

use std::ops::Range;

use crc32c::{crc32c, crc32c_append};
use gpress::{DType, Reader};

use super::*;
use crate::common::c_zfp;
use crate::common::fields::{Kind, field, from_bits};

/// Every way to read all of the data.
fn read_in_every_way(bytes: &[u8]) -> [Result<()>; 5] {
    let device = Device::cpu();
    [
        device.decompress(bytes).map(drop),
        Reader::new(bytes).and_then(Reader::verify).map(drop),
        Reader::from_pipe(bytes).and_then(|reader| reader.read(&device)).map(drop),
        Reader::from_pipe(bytes).and_then(|it| it.write_to(&device, Order::C, std::io::sink())),
        Reader::from_pipe(bytes).and_then(Reader::verify).map(drop),
    ]
}

#[track_caller]
fn assert_corrupt(bytes: &[u8], words: &[&str]) {
    for result in read_in_every_way(bytes) {
        assert_refused(result, ErrorKind::Corrupt, words);
    }
}

fn with_each_bit_flipped(bytes: &[u8], range: Range<usize>) -> impl Iterator<Item = Vec<u8>> {
    (8 * range.start..8 * range.end).map(|bit| {
        let mut damaged = bytes.to_vec();
        damaged[bit / 8] ^= 1 << (bit % 8);
        damaged
    })
}

/// A container whose chunks have an index and repairs.
fn sample(dtype: DType, mode: Mode, options: &Options) -> Vec<u8> {
    // As f32: NaN, two huge values that cost their neighbours a patch, and zeros.
    let large = [0x7fc0_0000, 0x7000_0000, 0x7000_1000, 0x3f80_0000];
    let values = from_bits(dtype, &[6, 15], |i| large.get(i % 85).copied().unwrap_or(0));
    compress(&values, mode, options)
}

fn header_length(container: &[u8]) -> usize {
    u32::from_le_bytes(container[8..12].try_into().unwrap()) as usize
}

/// Makes the checksums of a container with one chunk right again.
fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let (frame, table) = (header_length(&bytes), bytes.len() - 12);
    let header = crc32c(&bytes[..frame - 4]);
    let chunk = [&[0; 8], &bytes[frame..frame + 8], &bytes[frame + 12..table]].concat();
    let last = crc32c_append(header, &bytes[table..table + 8]);
    for (at, checksum) in
        [(frame - 4, header), (frame + 8, crc32c_append(header, &chunk)), (table + 8, last)]
    {
        bytes[at..at + 4].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}

#[test]
fn a_container_cut_at_any_length_or_with_any_bit_flipped_is_refused() {
    let empty = compress(&array::<f32>(&[], &[0]), Mode::Reversible, &TINY_CHUNKS);
    for bytes in [sample(DType::F32, Mode::Accuracy(0.1), &TINY_CHUNKS), empty] {
        assert!(read_in_every_way(&bytes).iter().all(Result::is_ok));
        assert_corrupt(&[], &["empty"]);
        (1..bytes.len()).for_each(|len| assert_corrupt(&bytes[..len], &["truncated"]));
        with_each_bit_flipped(&bytes, 0..bytes.len())
            .for_each(|damaged| assert_corrupt(&damaged, &[]));
        assert_corrupt(&[&bytes[..], &[0]].concat(), &["more data follows"]);
    }
}

#[test]
fn swapped_chunks_are_refused() {
    let mut bytes =
        compress(&field(DType::F32, &[8, 4], Kind::Noise, 1), Mode::Rate(8.0), &TINY_CHUNKS);
    let (start, end) = (header_length(&bytes), bytes.len() - 20);
    bytes[start..end].rotate_left((end - start) / 2);
    assert_corrupt(&bytes, &["chunk 0 is damaged"]);
}

#[test]
fn damage_under_right_checksums_gives_an_error_or_some_values() {
    for (dtype, mode) in [(DType::F32, Mode::Accuracy(0.1)), (DType::U32, Mode::Rate(3.0))] {
        let bytes = sample(dtype, mode, &Options::default());
        assert_eq!(resealed(bytes.clone()), bytes);
        let results = with_each_bit_flipped(&bytes, 12..bytes.len())
            .flat_map(|damaged| read_in_every_way(&resealed(damaged)));
        let errors: Vec<_> = results.filter_map(Result::err).collect();
        assert!(!errors.is_empty());
        errors.iter().for_each(|error| assert_eq!(error.kind(), ErrorKind::Corrupt, "{error}"));
    }
}

#[test]
fn a_header_that_claims_too_much_is_refused_before_allocating() {
    let mut bytes = compress(&array(&[0f64; 8], &[8]), Mode::Reversible, &Options::default());
    // The array's length, then the chunk's.
    for at in [20, 28] {
        bytes[at..at + 8].copy_from_slice(&(1u64 << 50).to_le_bytes());
    }
    assert_corrupt(&resealed(bytes.clone()), &["cannot hold"]);
    bytes[28..36].copy_from_slice(&64u64.to_le_bytes());
    assert_corrupt(&resealed(bytes), &[]);

    let mut stream = c_zfp::compress(&array(&[0f64; 8], &[8]), Mode::Reversible, true);
    stream[5..10].fill(0xff);
    assert_corrupt(&stream, &["truncated"]);
}

#[test]
fn what_a_later_version_adds_is_named() {
    let bytes = sample(DType::F32, Mode::Reversible, &Options::default());
    for (at, words) in [(12, "version 99"), (14, "flags"), (16, "type 99"), (17, "codec 99")] {
        let mut later = bytes.clone();
        later[at] = 99;
        assert_corrupt(&resealed(later), &[words, "newer version"]);
    }
}

#[test]
fn a_plain_stream_may_lose_its_padding_but_no_more() {
    let values = field(DType::F32, &[6, 7], Kind::Noise, 1);
    for mode in [Mode::Rate(8.25), Mode::Accuracy(0.1), Mode::Precision(64)] {
        let bytes = c_zfp::compress(&values, mode, true);
        let needed =
            (0..=bytes.len()).find(|&len| Device::cpu().decompress(&bytes[..len]).is_ok()).unwrap();
        assert!(needed + 8 > bytes.len() && bytes[needed..].iter().all(|&byte| byte == 0));
        assert_eq!(decompress(&bytes[..needed]), decompress(&bytes));
        assert!(read_in_every_way(&bytes[..needed]).iter().all(Result::is_ok));
        for len in 1..needed {
            let cause = if len < 19 { "truncated".to_owned() } else { format!(" {len} bytes") };
            assert_corrupt(&bytes[..len], &["truncated", &cause]);
        }
        for result in
            with_each_bit_flipped(&bytes, 0..bytes.len()).flat_map(|it| read_in_every_way(&it))
        {
            assert!(
                result.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Corrupt),
                "{result:?}"
            );
        }
    }
}
