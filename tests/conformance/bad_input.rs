//! Streams, indexes, buffers and values that are not what they should be.

use gpress::DType::{F32, F64, I32, I64};
use gpress::zfp::{DeviceBuffers, DeviceStream, Format, Header, Mode};
use gpress::{DeviceArray, Error, ErrorKind, Fill, Gpu};

use super::{Case, DIRT, GUARD_BYTES, buffer_of, contents, device_array, gpus};
use crate::common::fields::{Kind, Random, from_fn};
use crate::common::{assert_same_bytes, c_zfp};

/// Noise, all ones and all zeros.
fn garbage(bytes: u64) -> [Vec<u8>; 3] {
    let mut random = Random(bytes);
    let noise = (0..bytes).map(|_| random.bits() as u8).collect();
    [noise, vec![0xff; bytes as usize], vec![0; bytes as usize]]
}

/// Decompresses, and checks that nothing was written past the values.
fn decompress(gpu: &Gpu, stream: &DeviceStream, like: &Case) -> Result<Vec<u8>, Error> {
    let layout = like.values.layout();
    let restored = device_array(gpu, &vec![DIRT; layout.dense_bytes() + GUARD_BYTES], layout);
    let outcome = stream.decompress(&restored).and_then(|pending| pending.wait());
    let mut values = contents(gpu, restored.buffer());
    assert_same_bytes(&values.split_off(layout.dense_bytes()), &[DIRT; GUARD_BYTES], like);
    outcome.map(|_| values)
}

fn compress(gpu: &Gpu, format: &Format, values: &DeviceArray) -> Result<u64, Error> {
    DeviceStream::allocate(gpu, format)?.compress(values)?.wait()
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T, Error>, kind: ErrorKind, text: &str) {
    let Err(error) = outcome else { panic!("no error that says {text:?}") };
    assert!(error.kind() == kind && error.to_string().contains(text), "{error:?}");
}

fn variable_rate_cases() -> [Case; 4] {
    [
        Case::new(F64, &[8999], Mode::Accuracy(0.01), Kind::Noise, Header::None),
        Case::new(F32, &[67, 90], Mode::Accuracy(0.01), Kind::Noise, Header::None),
        Case::new(I64, &[67, 90], Mode::Reversible, Kind::Noise, Header::None),
        Case::new(F32, &[18, 23, 21], Mode::Accuracy(0.01), Kind::Noise, Header::None),
    ]
}

#[test]
fn any_bits_are_a_fixed_rate_stream() {
    let cases: [(_, &[usize]); 4] =
        [(F64, &[8999]), (I32, &[67, 90]), (F32, &[18, 23, 21]), (F32, &[9, 14, 13, 15])];
    for (dtype, shape) in cases {
        let case = Case::new(dtype, shape, Mode::Rate(7.7), Kind::Noise, Header::None);
        for bytes in garbage(case.format.max_bytes()) {
            let by_c = c_zfp::decompress(&bytes, case.values.layout(), case.format.mode(), false);
            for (name, gpu) in gpus() {
                let stream = DeviceStream::upload(gpu, &case.format, &bytes, None).unwrap();
                let values = decompress(gpu, &stream, &case).unwrap();
                assert_same_bytes(&values, by_c.bytes(), format!("{name}: {case}"));
            }
        }
    }
}

#[test]
fn a_stream_and_an_index_that_disagree_are_an_error() {
    for (case, (_, gpu)) in variable_rate_cases().iter().flat_map(|it| gpus().map(move |g| (it, g)))
    {
        let upload = || DeviceStream::upload(gpu, &case.format, &case.stream, None).unwrap();
        let damage = |pick: fn(&DeviceBuffers) -> &gpress::Buffer| {
            for bytes in garbage(pick(upload().buffers()).bytes()) {
                let stream = upload();
                gpu.write(pick(stream.buffers()), &bytes).unwrap();
                assert_fails(decompress(gpu, &stream, case), ErrorKind::Corrupt, "does not match");
            }
        };
        damage(|buffers| &buffers.stream);
        damage(|buffers| buffers.index.as_ref().unwrap());
    }
}

#[test]
fn a_stream_cut_short_is_an_error() {
    let fixed = Case::new(F32, &[67, 90], Mode::Rate(7.7), Kind::Noise, Header::Full);
    for case in variable_rate_cases().into_iter().chain([fixed]) {
        let index = case.format.build_index(&case.stream).unwrap();
        for (name, gpu) in gpus() {
            let whole = DeviceStream::upload(gpu, &case.format, &case.stream, None).unwrap();
            for length in [4, case.stream.len() / 8 * 4, case.stream.len() - 8] {
                let cut = &case.stream[..length];
                let buffers =
                    DeviceBuffers { stream: buffer_of(gpu, cut), ..whole.buffers().clone() };
                let stream = DeviceStream::with_buffers(gpu, &case.format, buffers).unwrap();
                let outcomes = [
                    decompress(gpu, &stream, &case).map(drop),
                    stream.download().map(drop),
                    DeviceStream::upload(gpu, &case.format, cut, index.as_ref()).map(drop),
                    DeviceStream::upload(gpu, &case.format, cut, None).map(drop),
                ];
                let kinds = outcomes.map(|outcome| outcome.map_err(|error| error.kind()));
                assert_eq!(kinds, [Err(ErrorKind::Corrupt); 4], "{name}: {case} cut at {length}");
            }
        }
    }
}

#[test]
fn buffers_and_arrays_that_do_not_fit_are_refused() {
    let case = Case::new(F32, &[67, 90], Mode::Accuracy(0.01), Kind::Noise, Header::Full);
    for (_, gpu) in gpus() {
        let values = gpu.upload(&case.values.view()).unwrap();
        let enough = DeviceStream::allocate(gpu, &case.format).unwrap().buffers().clone();
        let word = buffer_of(gpu, &[0; 4]);
        for (text, buffers) in [
            ("stream buffer", DeviceBuffers { stream: word.clone(), ..enough.clone() }),
            ("index buffer", DeviceBuffers { index: Some(word.clone()), ..enough.clone() }),
            ("scratch buffer", DeviceBuffers { scratch: None, ..enough.clone() }),
        ] {
            let stream = DeviceStream::with_buffers(gpu, &case.format, buffers);
            let outcome = stream.and_then(|stream| stream.compress(&values)?.wait());
            assert_fails(outcome, ErrorKind::InvalidArgument, text);
        }
        let other = gpu.allocate_array(F32, &[90, 67]).unwrap();
        assert_fails(compress(gpu, &case.format, &other), ErrorKind::InvalidArgument, "[90, 67]");
        let too_small = DeviceArray::new(word, case.values.layout().clone());
        assert_fails(too_small, ErrorKind::InvalidArgument, "need 24120 bytes");
    }
}

#[test]
fn values_that_zfp_would_damage_are_named_by_their_first_index() {
    let (rate, tolerance) = (Mode::Rate(7.7), Mode::Accuracy(0.01));
    for (dtype, mode, bad, text) in [
        (F32, rate, f64::NAN, "NaN at index [41, 89]"),
        (F32, tolerance, f64::NEG_INFINITY, "-inf at index [41, 89]"),
        (F32, tolerance, 1e30, "at index [40, 88] would come back"),
        (F32, rate, -999.0, "-999.0 at index [41, 89] is the fill value"),
        (I32, rate, 2e9, "2000000000 at index [41, 89]"),
    ] {
        // The second lies in an earlier block.
        let is_bad = |index| index == 41 * 90 + 89 || (index == 42 * 90 && bad != 1e30);
        let values = from_fn(dtype, &[67, 90], |index| if is_bad(index) { bad } else { 1.5 });
        let fill = if bad == -999.0 { Fill::of(-999f32) } else { Fill::Unnamed };
        let format = Format::new(dtype, &[67, 90], mode).unwrap().fill(fill);
        for (_, gpu) in gpus() {
            let values = gpu.upload(&values.view()).unwrap();
            assert_fails(compress(gpu, &format, &values), ErrorKind::UnsupportedValue, text);
        }
    }
}

#[test]
fn a_stream_of_another_format_is_not_uploaded() {
    let case = Case::new(F32, &[67, 90], Mode::Rate(7.7), Kind::Noise, Header::Full);
    let other = Case::new(F32, &[90, 67], Mode::Rate(7.7), Kind::Noise, Header::Full);
    for (_, gpu) in gpus() {
        let upload = DeviceStream::upload(gpu, &case.format, &other.stream, None);
        assert_fails(upload, ErrorKind::InvalidArgument, "the stream holds f32 [90, 67]");
    }
}
