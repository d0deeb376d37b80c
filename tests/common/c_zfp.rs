//! The C library, as the reference for bytes and values.

use gpress::zfp::Mode;
use gpress::{Array, DType, Layout, Order};
use zfp_sys::*;

/// C's stream for a C-order array, with the full header or with none.
pub fn compress(array: &Array, mode: Mode, header: bool) -> Vec<u8> {
    let mut words = Vec::new();
    let values = array.bytes().as_ptr().cast_mut();
    let length = with_stream(array.layout(), values, mode, &mut words, |zfp, field| {
        // SAFETY: the field covers `array`, which is only read, and the stream has room for it.
        unsafe {
            assert!(!header || zfp_write_header(zfp, field, ZFP_HEADER_FULL) > 0);
            zfp_compress(zfp, field)
        }
    });
    bytemuck::cast_slice(&words)[..length].to_vec()
}

/// What C decodes from a stream.
pub fn decompress(stream: &[u8], like: &Layout, mode: Mode, header: bool) -> Array {
    let mut array = Array::zeros(like.dtype(), like.shape(), Order::C).unwrap();
    let mut words = vec![0u64; stream.len().div_ceil(8)];
    bytemuck::cast_slice_mut(&mut words)[..stream.len()].copy_from_slice(stream);
    with_stream(like, array.bytes_mut().as_mut_ptr(), mode, &mut words, |zfp, field| {
        // SAFETY: the field covers `array`, and the buffer is as long as the worst case.
        unsafe {
            assert!(!header || zfp_read_header(zfp, field, ZFP_HEADER_FULL) > 0);
            zfp_decompress(zfp, field)
        }
    });
    array
}

/// Grows `words` to the worst case, and runs `code` on a stream over them.
pub fn with_stream(
    layout: &Layout,
    values: *mut u8,
    mode: Mode,
    words: &mut Vec<u64>,
    code: impl FnOnce(*mut zfp_stream, *mut zfp_field) -> usize,
) -> usize {
    let scalar = match layout.dtype() {
        DType::F32 => zfp_type_zfp_type_float,
        DType::F64 => zfp_type_zfp_type_double,
        DType::I32 => zfp_type_zfp_type_int32,
        DType::I64 => zfp_type_zfp_type_int64,
        other => panic!("C zfp has no {other}"),
    };
    let values = values.cast();
    // SAFETY: each object is used between its creation and its release, and `words` outlives them.
    unsafe {
        let field = match *layout.shape() {
            [x] => zfp_field_1d(values, scalar, x),
            [y, x] => zfp_field_2d(values, scalar, x, y),
            [z, y, x] => zfp_field_3d(values, scalar, x, y, z),
            [w, z, y, x] => zfp_field_4d(values, scalar, x, y, z, w),
            _ => panic!("C zfp has no shape {:?}", layout.shape()),
        };
        let zfp = zfp_stream_open(std::ptr::null_mut());
        let dims = layout.shape().len() as u32;
        match mode {
            Mode::Rate(rate) => _ = zfp_stream_set_rate(zfp, rate, scalar, dims, 0),
            Mode::Precision(planes) => _ = zfp_stream_set_precision(zfp, planes),
            Mode::Accuracy(tolerance) => _ = zfp_stream_set_accuracy(zfp, tolerance),
            Mode::Reversible => zfp_stream_set_reversible(zfp),
            Mode::Expert(it) => {
                zfp_stream_set_params(
                    zfp,
                    it.min_bits,
                    it.max_bits,
                    it.max_precision,
                    it.min_exponent,
                );
            }
        }
        words.resize(words.len().max(zfp_stream_maximum_size(zfp, field) / 8), 0);
        let bits = stream_open(words.as_mut_ptr().cast(), 8 * words.len());
        zfp_stream_set_bit_stream(zfp, bits);
        zfp_stream_rewind(zfp);
        let length = code(zfp, field);
        stream_close(bits);
        zfp_stream_close(zfp);
        zfp_field_free(field);
        assert!(length > 0, "C zfp failed");
        length
    }
}
