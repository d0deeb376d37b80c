//! The range of a device array.

use gpress::{Array, Element, Fill, Gpu, Layout, Order, Scalar};
use half::{bf16, f16};

use super::limits::CRAMPED;
use super::{device_array, gpus, laid_out};
use crate::common::fields::{Random, from_bits};

/// What a plain scan finds.
fn scan<T: Element + PartialOrd>(values: &[T], is_data: impl Fn(&T) -> bool) -> Option<[T; 2]> {
    let data = values.iter().copied().filter(is_data).map(|value| [value; 2]);
    data.reduce(|[low, high], [value, _]| {
        [if value < low { value } else { low }, if value > high { value } else { high }]
    })
}

fn check<T: Element + PartialOrd>(gpu: &Gpu, is_finite: fn(T) -> bool, array: &Array) {
    let (values, shape) = (array.values::<T>().unwrap(), array.layout().shape());
    let range = scan(values, |&value| is_finite(value));
    let fills = range.into_iter().flatten().map(Fill::of).chain([Fill::None]);
    let layouts = [
        Layout::dense(T::DTYPE, shape, Order::Fortran).unwrap(),
        Layout::strided(T::DTYPE, shape, array.layout().strides(), 259).unwrap(),
    ];
    for (fill, layout) in fills.zip(layouts.iter().cycle()) {
        let expected = scan(values, |&value| is_finite(value) && Fill::of(value) != fill);
        let on_device = device_array(gpu, &laid_out(&array.view(), layout), layout);
        let found = gpu.finite_range(&on_device, fill).unwrap();
        assert_eq!(found, expected.map(|it| it.map(Scalar::of)), "{gpu:?}: {layout:?}, {fill:?}");
    }
}

fn check_type<T: Element + PartialOrd>(is_finite: fn(T) -> bool) {
    let mut random = Random(T::DTYPE.size() as u64);
    // Any bits, then the same bits throughout: NaN, or all of the fill value.
    let mut arrays = [[1, 1], [3, 5], [301, 457]]
        .map(|shape| from_bits(T::DTYPE, &shape, |_| random.bits()))
        .to_vec();
    arrays.push(from_bits(T::DTYPE, &[7, 9], |_| !0));
    arrays.push(Array::zeros(T::DTYPE, &[0, 3], Order::C).unwrap());
    let cramped = CRAMPED.iter().map(|(_, device)| device.gpu().unwrap());
    for gpu in gpus().map(|(_, gpu)| gpu).chain(cramped) {
        arrays.iter().for_each(|array| check(gpu, is_finite, array));
    }
}

#[test]
fn floats_leave_out_what_is_not_finite() {
    check_type(f16::is_finite);
    check_type(bf16::is_finite);
    check_type(f32::is_finite);
    check_type(f64::is_finite);
}

#[test]
fn integers_order_by_their_sign() {
    check_type(|_: i8| true);
    check_type(|_: i16| true);
    check_type(|_: i32| true);
    check_type(|_: i64| true);
    check_type(|_: u8| true);
    check_type(|_: u16| true);
    check_type(|_: u32| true);
    check_type(|_: u64| true);
}
