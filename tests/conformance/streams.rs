//! Streams that stay on the device.

use gpress::DType::{F32, F64, I32, I64};
use gpress::zfp::{DeviceBuffers, DeviceStream, Header, Mode};

use super::{Case, buffer_of, gpus};
use crate::common::assert_same_bytes;
use crate::common::fields::Kind;

/// Each dimensionality and type. The sparse fields have runs of a few bits.
fn cases() -> impl Iterator<Item = Case> {
    let cases: [(_, &[usize], _, _); 10] = [
        (F64, &[8999], Mode::Rate(7.7), Kind::Noise),
        (F64, &[150_001], Mode::Accuracy(0.01), Kind::Sparse),
        (F32, &[67, 90], Mode::Rate(7.7), Kind::Wide),
        (F32, &[67, 90], Mode::Accuracy(0.01), Kind::Smooth),
        (I32, &[131, 203], Mode::Rate(1.0 / 16.0), Kind::Noise),
        (I64, &[67, 90], Mode::Reversible, Kind::Noise),
        (F32, &[18, 23, 21], Mode::Rate(7.7), Kind::Smooth),
        (F32, &[3, 2, 1], Mode::Rate(7.7), Kind::Smooth),
        (F32, &[50, 53, 55], Mode::Accuracy(0.01), Kind::Sparse),
        (F32, &[9, 14, 13, 15], Mode::Rate(7.7), Kind::Noise),
    ];
    cases.into_iter().flat_map(|(dtype, shape, mode, kind)| {
        [Header::Full, Header::None].map(|header| Case::new(dtype, shape, mode, kind, header))
    })
}

#[test]
fn round_trips_equal_c() {
    for case in cases() {
        gpus().for_each(|(name, gpu)| case.check(name, gpu, case.values.layout()));
    }
}

#[test]
fn uploaded_streams_need_no_index() {
    for case in cases() {
        let index = case.format.build_index(&case.stream).unwrap();
        for ((name, gpu), given) in gpus().flat_map(|gpu| [(gpu, None), (gpu, index.as_ref())]) {
            let what = format!("{name}: {case}");
            let stream = DeviceStream::upload(gpu, &case.format, &case.stream, given).expect(&what);
            case.check_decompression(&what, gpu, &stream, case.values.layout());
            let downloaded = stream.download().expect(&what);
            assert_same_bytes(&downloaded.bytes, &case.stream, &what);
            assert_eq!(downloaded.index, index, "{what}");
        }
    }
}

#[test]
fn decompression_needs_no_byte_past_the_stream() {
    for case in cases() {
        for (name, gpu) in gpus() {
            let what = format!("{name}: {case}");
            let roomy = DeviceStream::upload(gpu, &case.format, &case.stream, None).unwrap();
            let buffers =
                DeviceBuffers { stream: buffer_of(gpu, &case.stream), ..roomy.buffers().clone() };
            let stream = DeviceStream::with_buffers(gpu, &case.format, buffers).expect(&what);
            case.check_decompression(&what, gpu, &stream, case.values.layout());
        }
    }
}

#[test]
fn calls_run_in_the_order_they_were_queued() {
    for mode in [Mode::Rate(7.7), Mode::Accuracy(0.01)] {
        let cases = [Kind::Noise, Kind::Sparse, Kind::Smooth]
            .map(|kind| Case::new(F32, &[67, 90], mode, kind, Header::Full));
        for (name, gpu) in gpus() {
            let stream = DeviceStream::allocate(gpu, &cases[0].format).unwrap();
            let arrays = cases.each_ref().map(|case| gpu.upload(&case.values.view()).unwrap());
            let queued = arrays
                .each_ref()
                .map(|array| (stream.compress(array).unwrap(), stream.decompress(array).unwrap()));
            for ((case, array), (compressed, restored)) in cases.iter().zip(&arrays).zip(queued) {
                assert_eq!(compressed.wait().unwrap(), case.stream.len() as u64, "{name}: {case}");
                restored.wait().unwrap();
                let values = gpu.download(array).unwrap();
                assert_same_bytes(values.bytes(), case.decoded.bytes(), format!("{name}: {case}"));
            }
        }
    }
}
