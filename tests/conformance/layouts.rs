//! Device arrays that are not dense in C order.

use gpress::DType::{F32, F64, I64};
use gpress::zfp::{Header, Mode};
use gpress::{Layout, Order};

use super::{Case, device_array, gpus, laid_out};
use crate::common::assert_same_bytes;
use crate::common::fields::Kind;

/// Ways in which values of the same type and shape can lie in memory.
pub fn variations(like: &Layout) -> Vec<Layout> {
    let (dtype, shape) = (like.dtype(), like.shape());
    // Rows are padded to a multiple of `pitch`. A sign reverses the last axis, or all the others.
    let strided = |step: isize, outer_sign: isize, pitch: usize, start: usize| {
        let width = shape[shape.len() - 1];
        let mut strides = vec![step];
        let mut stride = (step.unsigned_abs() * width + 1).next_multiple_of(pitch);
        for len in shape[..shape.len() - 1].iter().rev() {
            strides.insert(0, outer_sign * stride as isize);
            stride *= len;
        }
        let back = shape.iter().zip(&strides).map(|(len, it)| (len - 1) * (-it).max(0) as usize);
        Layout::strided(dtype, shape, &strides, start + back.sum::<usize>()).unwrap()
    };
    vec![
        Layout::dense(dtype, shape, Order::Fortran).unwrap(),
        Layout::strided(dtype, shape, like.strides(), 1).unwrap(),
        strided(1, 1, 4, 0),
        strided(1, 1, 32, 100),
        strided(1, -1, 4, 8),
        strided(1, 1, 1, 3),
        strided(-1, -1, 1, 0),
        strided(3, 1, 1, 70),
        strided(-2, 1, 4, 4),
    ]
}

#[test]
fn the_logical_array_is_coded_and_nothing_between_its_values_changes() {
    let cases: [(_, &[usize], _); 8] = [
        (F64, &[1001], Mode::Rate(7.7)),
        (F32, &[21, 32], Mode::Rate(7.7)),
        (F32, &[21, 33], Mode::Rate(7.7)),
        (F32, &[1, 34], Mode::Rate(7.7)),
        (F32, &[22, 35], Mode::Accuracy(0.01)),
        (I64, &[23, 35], Mode::Reversible),
        (F32, &[9, 10, 11], Mode::Rate(7.7)),
        (F32, &[5, 1, 6], Mode::Rate(7.7)),
    ];
    for (dtype, shape, mode) in cases {
        let case = Case::new(dtype, shape, mode, Kind::Noise, Header::Full);
        for layout in variations(case.values.layout()) {
            gpus().for_each(|(name, gpu)| case.check(name, gpu, &layout));
        }
    }
}

#[test]
fn any_layout_is_downloaded_in_c_order() {
    let values = Case::new(F32, &[9, 10, 11], Mode::Reversible, Kind::Noise, Header::None).values;
    for layout in variations(values.layout()) {
        for (name, gpu) in gpus() {
            let array = device_array(gpu, &laid_out(&values.view(), &layout), &layout);
            let downloaded = gpu.download(&array).unwrap();
            assert_same_bytes(downloaded.bytes(), values.bytes(), format!("{name}: {layout:?}"));
        }
    }
}
