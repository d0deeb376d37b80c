//! .npy files as users save them.

use gpress::{Array, ArrayView, DType, Order};

use super::folder::npy_header;
use super::{Folder, SHAPE, folder_with, restore, sample};

/// The sample as a .npy file.
fn saved(version: u8, big_endian: bool, order: Order) -> Vec<u8> {
    let mut array = Array::zeros(DType::F32, &SHAPE, order).unwrap();
    array.view_mut().copy_from(&ArrayView::new(&sample(), &SHAPE).unwrap()).unwrap();
    if big_endian {
        array.bytes_mut().chunks_mut(4).for_each(<[u8]>::reverse);
    }
    let descr = if big_endian { ">f4" } else { "<f4" };
    [&npy_header(version, descr, order == Order::Fortran, &SHAPE), array.bytes()].concat()
}

#[test]
fn version_byte_order_and_memory_order_do_not_change_the_result() {
    let folder = folder_with(&sample());
    let stream = folder.pipe("compress a.npy --rate 6 --bare -o -", &[]);
    folder.ok("compress a.npy --relative 1e-3");
    let restored = restore(&folder, "a.npy.gpz");
    for variant in [
        (2, false, Order::C),
        (3, true, Order::C),
        (1, false, Order::Fortran),
        (1, true, Order::Fortran),
    ] {
        let file = saved(variant.0, variant.1, variant.2);
        folder.write("B.NPY", &file);
        assert_eq!(folder.pipe("compress B.NPY --rate 6 --bare -o -", &[]), stream, "{variant:?}");
        assert_eq!(folder.pipe("compress - --rate 6 --bare", &file), stream, "{variant:?}");
        folder.ok("compress B.NPY --relative 1e-3 --force");
        assert_eq!(restore(&folder, "B.NPY.gpz"), restored, "{variant:?}");
    }
}

#[test]
fn fortran_order_comes_back_in_npy_and_not_in_raw_values() {
    let (folder, file) = (Folder::new(), saved(1, false, Order::Fortran));
    folder.pipe("compress - --chunk-size 16k -o a.gpz", &file);
    folder.ok("decompress a.gpz -o B.NPY");
    assert_eq!(folder.read("B.NPY"), file);
    assert_eq!(restore(&folder, "a.gpz"), sample());
}

#[test]
fn odd_shapes_and_every_type_come_back() {
    let folder = Folder::new();
    let shapes: [&[usize]; 5] = [&[], &[0, 3], &[1], &[1, 1, 7, 5], &[2, 3, 2, 3, 2]];
    let types = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"];
    for (descr, shape) in types.iter().zip(shapes.iter().cycle()) {
        let bytes = shape.iter().product::<usize>() * descr[1..].parse::<usize>().unwrap();
        let mut file = npy_header(1, &format!("<{descr}"), false, shape);
        file.extend((0..bytes).map(|at| (at * 89) as u8));
        let container = folder.pipe("compress -", &file);
        assert_eq!(folder.pipe("decompress - --npy", &container), file, "{descr} {shape:?}");
    }
}

#[test]
fn dtype_reinterprets_values_of_the_same_width() {
    let folder = Folder::new();
    let bits: Vec<u16> = sample().iter().map(|value| (value.to_bits() >> 16) as u16).collect();
    let file = |descr| [&npy_header(1, descr, false, &SHAPE), bytemuck::cast_slice(&bits)].concat();
    // ml_dtypes saves bf16 as opaque pairs of bytes.
    for descr in ["<u2", "<V2"] {
        folder.write("a.npy", file(descr));
        folder.ok("compress a.npy --dtype bf16 --force");
        assert!(folder.ok("info a.npy.gpz").contains("bf16"));
        assert_eq!(folder.pipe("decompress a.npy.gpz --npy -o -", &[]), file("<u2"));
    }
    folder.fails("compress a.npy -o -", "--dtype");
    folder.fails("compress a.npy -o - --dtype f32", "4 bytes a value");
}

#[test]
fn a_header_from_python_2_is_read() {
    let folder = Folder::new();
    let text = b"{'descr': '|u1', 'fortran_order': False, 'shape': (2L, 2L), }\n";
    let file = [&b"\x93NUMPY\x01\x00"[..], &[text.len() as u8, 0], text, b"KLMN"].concat();
    assert_eq!(folder.pipe("decompress -", &folder.pipe("compress -", &file)), b"KLMN");
}
