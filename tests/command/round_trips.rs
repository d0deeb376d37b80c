//! Compressing and getting the values back.

use gpress::zfp::{Format, Mode};
use gpress::{ArrayView, DType, Device};
use serde_json::{Value, json};

use super::folder::npy_header;
use super::{Folder, RAW, SHAPE, folder_with, restore, sample};

fn max_error(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    let errors = a.iter().zip(b).map(|(a, b)| (a - b).abs());
    errors.max_by(f32::total_cmp).unwrap()
}

fn info(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.ok(&format!("info {name} --json"))).unwrap()
}

#[test]
fn the_defaults_are_lossless_and_restore_the_name() {
    let folder = folder_with(&sample());
    let original = folder.read("a.npy");
    let output = folder.run("compress a.npy", &[]);
    assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty());
    std::fs::remove_file(folder.path("a.npy")).unwrap();
    folder.ok("decompress a.npy.gpz");
    assert_eq!(folder.read("a.npy"), original);

    folder.ok("compress a.npy -o b.GPZ");
    folder.ok("decompress b.GPZ");
    assert_eq!(folder.read("b.npy"), original);
}

#[test]
fn every_mode_gives_the_librarys_stream() {
    let values = sample();
    let (folder, view) = (folder_with(&values), ArrayView::new(&values, &SHAPE).unwrap());
    let expert =
        gpress::zfp::Params { min_bits: 64, max_bits: 512, max_precision: 32, min_exponent: -9 };
    for (options, mode) in [
        ("--rate 5.5", Mode::Rate(5.5)),
        ("--precision 14", Mode::Precision(14)),
        ("--tolerance 1e-3", Mode::Accuracy(1e-3)),
        ("--relative 1e-3", Mode::Accuracy(0.02)),
        ("--expert 64,512,0,-9", Mode::Expert(expert)),
        ("--codec zfp", Mode::Reversible),
    ] {
        let format = Format::new(DType::F32, &SHAPE, mode).unwrap();
        let stream = format.compress(&Device::cpu(), &view).unwrap().bytes;
        folder.ok(&format!("compress a.npy --bare --force {options}"));
        assert_eq!(folder.read("a.npy.zfp"), stream, "{options}");

        folder.ok(&format!("compress a.npy --force {options}"));
        let expected = Device::cpu().decompress(&stream).unwrap();
        for file in ["a.npy.zfp", "a.npy.gpz"] {
            assert_eq!(
                restore(&folder, file),
                expected.values::<f32>().unwrap(),
                "{file} {options}"
            );
        }
    }
}

#[test]
fn the_backend_and_the_threads_do_not_change_the_bytes() {
    let folder = folder_with(&sample());
    let compress = |device| folder.pipe(&format!("compress a.npy -o - --rate 8 {device}"), &[]);
    let container = compress("--backend cpu");
    assert_eq!(compress("--threads 1"), container);
    assert_eq!(compress("--backend wgpu"), container);
    folder.write("a.gpz", container);
    assert_eq!(restore(&folder, "a.gpz --backend wgpu"), restore(&folder, "a.gpz --backend cpu"));
}

#[test]
fn pipes_give_what_files_give() {
    let folder = folder_with(&sample());
    for options in
        ["--tolerance 0.01 --chunk-size 16k", "--tolerance 0.01 --bare", "--rate 6 --bare"]
    {
        folder.ok(&format!("compress a.npy -o a.gpz --force {options}"));
        let compressed = folder.read("a.gpz");
        assert_eq!(
            folder.pipe(&format!("compress - {options}"), &folder.read("a.npy")),
            compressed
        );
        assert_eq!(
            folder.pipe(&format!("compress - {RAW} {options}"), &folder.read("a.raw")),
            compressed
        );

        folder.ok("decompress a.gpz -o b.raw --force");
        folder.ok("decompress a.gpz -o b.npy --force");
        assert_eq!(folder.pipe("decompress -", &compressed), folder.read("b.raw"));
        assert_eq!(folder.pipe("decompress - --npy", &compressed), folder.read("b.npy"));
        assert_eq!(folder.pipe("info -", &compressed), folder.ok("info a.gpz").as_bytes());
    }
}

#[test]
fn a_container_keeps_nan_and_the_fill_value() {
    let mut values = sample();
    (values[7], values[1000]) = (f32::NAN, -999.0);
    let folder = folder_with(&values);
    folder.ok("compress a.npy --relative 1e-4 --fill -999");
    let mut restored = restore(&folder, "a.npy.gpz");
    assert!(restored[7].is_nan() && restored[1000] == -999.0);
    (values[7], restored[7]) = (0.0, 0.0);
    assert!(max_error(&values, &restored) <= 20.0 * 1e-4);
    assert_eq!(info(&folder, "a.npy.gpz")["fill"], "-999.0");

    folder.fails("compress a.npy --rate 8 --bare", "[0, 0, 7]");
    folder.ok("compress a.npy --rate 8 --bare --unchecked");
}

#[test]
fn a_region_is_sliced_as_in_numpy() {
    let values = sample();
    let (folder, view) = (folder_with(&values), ArrayView::new(&values, &SHAPE).unwrap());
    folder.ok("compress a.npy --chunk-size 8KiB");
    folder.ok("compress a.npy --bare");
    for (region, ranges, shape) in [
        ("0:5,10:20,:", [0..5, 10..20, 0..50], &[5, 10, 50][..]),
        ("-3:,:-19", [15..18, 0..2, 0..50], &[3, 2, 50]),
        ("9,:,-1", [9..10, 0..21, 49..50], &[21]),
        ("4:4", [4..4, 0..21, 0..50], &[0, 21, 50]),
    ] {
        let part = view.region(&ranges).unwrap().dense_bytes().unwrap();
        let expected = [&npy_header(1, "<f4", false, shape)[..], &part].concat();
        for file in ["a.npy.gpz", "a.npy.zfp"] {
            let args = format!("decompress {file} --region {region} --npy -o -");
            assert_eq!(folder.pipe(&args, &[]), expected, "{args}");
            let args = format!("decompress - --region {region} --npy");
            assert_eq!(folder.pipe(&args, &folder.read(file)), expected, "{file}: {args}");
        }
    }
}

#[test]
fn an_index_is_saved_once_and_belongs_to_its_stream() {
    let folder = folder_with(&sample());
    folder.ok("compress a.npy --bare --tolerance 0.01 -o a.zfp");
    let expected = restore(&folder, "a.zfp");
    assert_eq!(restore(&folder, "a.zfp --index a.idx"), expected);
    assert!(folder.read("a.idx").len() < folder.read("a.zfp").len() / 10);
    assert_eq!(restore(&folder, "a.zfp --index a.idx"), expected);

    folder.ok("compress a.npy --bare --tolerance 0.1 -o b.zfp");
    folder.fails("decompress b.zfp --index a.idx", "a.idx");
}

#[test]
fn info_describes_containers_and_bare_streams() {
    let folder = folder_with(&sample());
    folder.ok("compress a.npy --rate 8 --chunk-size 16k");
    folder.ok("compress a.npy --rate 8 --bare");
    for format in ["gpz", "zfp"] {
        let name = format!("a.npy.{format}");
        let (found, bytes) = (info(&folder, &name), folder.read(&name).len());
        let expected = json!({
            "format": format, "dtype": "f32", "shape": SHAPE, "order": "C", "codec": "zfp",
            "mode": "rate", "rate": 8.0, "original_bytes": 75600, "compressed_bytes": bytes,
        });
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&found[key], value, "{name}: {key}");
        }
        assert!(folder.ok(&format!("info {name}")).contains("[18,21,50]"));
    }
    assert!(info(&folder, "a.npy.gpz")["chunks"].as_u64().unwrap() >= 5);
}
