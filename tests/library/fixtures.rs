//! Files written by the first release, which every later one must decode to the same values.

use crc32c::crc32c;
use gpress::zfp::{Format, Params};
use gpress::{DType, Reader};

use super::*;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn containers_keep_decoding() {
    let expert = Params { min_bits: 20, max_bits: 900, max_precision: 20, min_exponent: -10 };
    // With the checksum of the decoded values.
    let fixtures: [(&str, DType, &[usize], Mode, u32); 7] = [
        ("masked_f32.gpz", DType::F32, &[14, 37], Mode::Accuracy(0.01), 0x5be9_469e),
        ("fortran_f64.gpz", DType::F64, &[5, 1, 6, 9], Mode::Rate(7.5), 0xaac5_03b8),
        ("folded_f16.gpz", DType::F16, &[2, 3, 4, 3, 5], Mode::Expert(expert), 0x7134_5d54),
        ("scaled_u32.gpz", DType::U32, &[200], Mode::Precision(18), 0x7fd7_cdb2),
        ("quantised_i16.gpz", DType::I16, &[10, 20], Mode::Accuracy(3.0), 0x6588_a771),
        ("reversible_u8.gpz", DType::U8, &[10, 20], Mode::Reversible, 0xaba3_21ae),
        ("stored_i32.gpz", DType::I32, &[3], Mode::Reversible, 0x1b6c_97d8),
    ];
    for (name, dtype, shape, mode, checksum) in fixtures {
        let bytes = fixture(name);
        assert_eq!(Reader::new(&bytes).unwrap().info().codec, Codec::Zfp(mode), "{name}");
        let values = decompress(&bytes);
        assert_eq!((values.layout().dtype(), values.layout().shape()), (dtype, shape), "{name}");
        assert_eq!(crc32c(values.bytes()), checksum, "{name}");
    }
}

#[test]
fn a_saved_index_keeps_loading() {
    let stream = fixture("plain_f32.zfp");
    let format = Format::read_header(&stream).unwrap();
    let index = format.load_index(&stream, &fixture("plain_f32.index")).unwrap();
    assert_eq!(format.build_index(&stream), Ok(Some(index)));
}
