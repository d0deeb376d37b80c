//! `gpress bench`, `compare` and `sweep`.

use gpress::{ArrayView, DType, Element};
use serde_json::{Value, json};

use super::Folder;
use super::folder::npy_header;
use crate::common::fields::{Kind, field, from_bits, from_fn};

const OCEAN_FILL: f32 = 9.96921e36;

fn write<T: Element>(folder: &Folder, name: &str, values: &[T], shape: &[usize]) {
    folder.write_npy(name, &ArrayView::new(values, shape).unwrap());
}

/// A folder with a smooth f32 field in a.npy.
fn smooth(shape: &[usize]) -> Folder {
    let folder = Folder::new();
    folder.write_npy("a.npy", &field(DType::F32, shape, Kind::Smooth, 1).view());
    folder
}

fn json_of(folder: &Folder, args: &str) -> Value {
    serde_json::from_str(&folder.ok(&format!("{args} --json"))).unwrap()
}

fn rows_of(folder: &Folder, args: &str) -> Vec<Value> {
    serde_json::from_value(json_of(folder, args)).unwrap()
}

fn compare<A: Element, B: Element>(a: &[A], b: &[B], shape: &[usize], options: &str) -> Value {
    let folder = Folder::new();
    write(&folder, "a.npy", a, shape);
    write(&folder, "b.npy", b, shape);
    json_of(&folder, &format!("compare a.npy b.npy --plot out.png {options}"))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The pixels of a figure.
fn pixels(folder: &Folder, name: &str) -> Vec<[u8; 3]> {
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(folder.read(name))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

#[test]
fn compare_finds_the_largest_error_and_the_averages() {
    let a = [0f32, 1.0, 2.0, 3.0, 4.0, 10.0];
    let b = [0f32, 1.5, 2.0, 1.0, 6.0, 10.0];
    let found = compare(&a, &b, &[2, 3], "");
    let rmse = (8.25f64 / 6.0).sqrt();
    assert_eq!((&found["max_error"], &found["max_error_at"]), (&json!(2.0), &json!([1, 0])));
    assert!((number(&found["rmse"]) - rmse).abs() < 1e-12);
    assert!((number(&found["psnr"]) - 20.0 * (10.0 / rmse).log10()).abs() < 1e-9);
    assert_eq!(found["identical"], false);

    let widened = compare(&a, &a.map(f64::from), &[6], "");
    assert_eq!((&widened["max_error"], &widened["identical"]), (&json!(0.0), &json!(false)));
}

#[test]
fn compare_is_exact_at_the_ends_of_each_range() {
    assert_eq!(compare(&[i64::MAX, 0], &[i64::MAX - 1, 0], &[2], "")["max_error"], 1.0);
    assert_eq!(compare(&[u64::MAX], &[u64::MAX - 3], &[1], "")["max_error"], 3.0);
    assert_eq!(compare(&[i8::MIN, 0], &[i8::MAX, 0], &[2], "")["max_error"], 255.0);
    for size in [1e300, 1e-300, 5e-324] {
        let found = compare(&[0.0; 4], &[size, -size, size, -size], &[2, 2], "");
        assert!((number(&found["rmse"]) / size - 1.0).abs() < 1e-12, "{found}");
    }
    let widest = [f64::MIN, f64::MAX, 0.0, 1.0];
    assert_eq!(compare(&widest, &widest, &[4], "")["identical"], true);
}

#[test]
fn compare_reads_every_type() {
    for &dtype in DType::ALL {
        // The bits of 1 and of 4.
        let (one, four) = match dtype {
            DType::F16 => (0x3c00, 0x4400),
            DType::Bf16 => (0x3f80, 0x4080),
            DType::F32 => (1f32.to_bits().into(), 4f32.to_bits().into()),
            DType::F64 => (1f64.to_bits(), 4f64.to_bits()),
            _ => (1, 4),
        };
        let folder = Folder::new();
        folder.write("a", from_bits(dtype, &[3], |_| one).bytes());
        folder.write("b", from_bits(dtype, &[3], |at| if at == 2 { four } else { one }).bytes());
        let text = folder.ok(&format!("compare a b --dtype {dtype} --shape 3"));
        assert!(text.contains("maximum error  3 at [2], where A is 1"), "{text}");
    }
}

#[test]
fn compare_takes_u16_beside_bf16_for_its_bits() {
    let folder = Folder::new();
    write(&folder, "a.npy", &[0x3f80u16, 0xc080], &[2]);
    folder.ok("compress a.npy --dtype bf16");
    for files in ["a.npy a.npy.gpz", "a.npy.gpz a.npy"] {
        let found = json_of(&folder, &format!("compare {files}"));
        assert_eq!((&found["identical"], &found["range"]), (&json!(true), &json!(5.0)));
    }
}

#[test]
fn compare_knows_a_huge_fill_value_by_its_first_digits() {
    let a = [1.0, OCEAN_FILL, 3.0];
    let found = compare(&a, &a, &[3], "--fill 9.97e36");
    assert_eq!((&found["missing"], &found["range"]), (&json!(1), &json!(2.0)));
}

#[test]
fn compare_keeps_missing_values_apart() {
    let a = [f32::NAN, f32::INFINITY, -999.0, 1.0, 3.0, f32::NAN, 2.0, f32::INFINITY];
    let b = [f32::NAN, f32::INFINITY, -999.0, 1.5, 3.0, 0.0, f32::NAN, f32::NEG_INFINITY];
    let found = compare(&a, &b, &[2, 4], "--fill -999");
    let expected = json!({
        "max_error": 0.5, "range": 2.0, "compared": 2, "missing": 3, "mismatched": 3,
        "first_mismatch_at": [1, 1],
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&found[key], value, "{key}");
    }

    let folder = Folder::new();
    write(&folder, "a.npy", &a, &[8]);
    folder.ok("compress a.npy -o a.gpz --rate 16 --fill -999");
    assert_eq!(json_of(&folder, "compare a.npy a.gpz")["range"], 2.0);

    let ocean = [OCEAN_FILL, 1.0, OCEAN_FILL, 5.0];
    assert_eq!(compare(&ocean, &ocean, &[4], "")["range"], 4.0);
    assert!(number(&compare(&ocean, &ocean, &[4], "--fill none")["range"]) > 1e36);
    let lost = compare(&ocean, &[OCEAN_FILL, 1.0, 0.0, 5.0], &[4], "");
    assert!(number(&lost["max_error"]) > 1e36 && lost["mismatched"] == 1, "{lost}");
}

#[test]
fn compare_goes_by_index_whatever_the_memory_order() {
    let folder = Folder::new();
    write(&folder, "a.npy", &[1i16, 2, 3, 4, 5, 6], &[2, 3]);
    let columns = [1i16, 4, 2, 5, 9, 6].map(i16::to_be_bytes).concat();
    folder.write("b.npy", [npy_header(1, ">i2", true, &[2, 3]), columns].concat());
    assert_eq!(json_of(&folder, "compare a.npy b.npy")["max_error_at"], json!([0, 2]));
}

#[test]
fn either_side_of_compare_may_be_compressed() {
    let folder = smooth(&[9, 10, 11]);
    folder.ok("compress a.npy -o a.gpz --tolerance 0.5");
    folder.ok("compress a.npy -o a.zfp --bare");
    let error = json_of(&folder, "compare a.npy a.gpz")["max_error"].clone();
    assert!(number(&error) > 0.0 && number(&error) <= 0.5);
    assert_eq!(json_of(&folder, "compare a.gpz a.zfp")["max_error"], error);
    assert_eq!(json_of(&folder, "compare a.zfp a.npy")["identical"], true);
}

#[test]
fn a_figure_shows_one_bad_value_among_many() {
    const DEEPEST_RED: [u8; 3] = [103, 0, 31];
    let (folder, shape, bad) = (Folder::new(), [3, 900, 1000], 2_000_777);
    folder.write_npy("a.npy", &from_fn(DType::F32, &shape, |_| 1.0).view());
    let counts = [1.0, 2.0, f64::NAN].map(|value| {
        let b = from_fn(DType::F32, &shape, |at| if at == bad { value } else { 1.0 });
        folder.write_npy("b.npy", &b.view());
        folder.ok("compare a.npy b.npy --plot out.png --force");
        let pixels = pixels(&folder, "out.png");
        [DEEPEST_RED, [255, 0, 200]].map(|colour| pixels.iter().filter(|&&it| it == colour).count())
    });
    let [[red, magenta], wrong, lost] = counts;
    assert_eq!([wrong, lost], [[red + 1, magenta], [red, magenta + 1]]);
}

#[test]
fn figures_are_drawn_for_any_shape_and_any_values() {
    let shapes: [&[usize]; 6] = [&[], &[0], &[4, 0, 3], &[5000], &[1, 7, 1], &[2, 3, 1, 5, 4, 2]];
    let kinds: [fn(usize) -> f64; 3] = [|at| (at % 11) as f64, |_| 7.0, |_| f64::NAN];
    for (shape, kind) in shapes
        .into_iter()
        .zip(kinds.iter().cycle())
        .chain(kinds.iter().map(|kind| (&[6, 5][..], kind)))
    {
        let folder = Folder::new();
        folder.write_npy("a.npy", &from_fn(DType::F32, shape, kind).view());
        assert_eq!(json_of(&folder, "compare a.npy a.npy --plot c.png")["identical"], true);
        let rows = rows_of(&folder, "sweep a.npy --plot s.png");
        assert_eq!(rows.last().unwrap()["max_error"], 0.0, "{shape:?}");
        for figure in ["c.png", "s.png"] {
            assert!(pixels(&folder, figure).iter().any(|&pixel| pixel != [255; 3]), "{shape:?}");
        }
    }
}

#[test]
fn the_tools_refuse_bad_input_and_keep_existing_figures() {
    let folder = smooth(&[4, 6]);
    write(&folder, "b.npy", &[0f32; 24], &[6, 4]);
    folder.write("old.png", "kept");
    folder.fails("compare a.npy b.npy --plot new.png", "the shapes differ: [4, 6] and [6, 4]");
    for tool in ["compare a.npy", "sweep"] {
        folder.fails(&format!("{tool} a.npy --plot old.png"), "--force");
        folder.fails(&format!("{tool} a.npy --plot new.svg"), ".png");
        folder.fails(&format!("{tool} none.npy --plot new.png"), "none.npy");
    }
    assert_eq!(folder.read("old.png"), b"kept");
    folder.fails("bench a.npy --rate 0 --backend cpu", "rate");
    folder.fails("bench a.npy --json --csv", "--csv");
}

#[test]
fn each_row_of_a_sweep_is_what_compress_gives() {
    let folder = smooth(&[20, 24, 28]);
    let rows = rows_of(&folder, "sweep a.npy");
    for option in ["--tolerance", "--rate", "--precision"] {
        let settings =
            rows.iter().filter(|row| row["options"].as_str().unwrap().starts_with(option));
        assert!(settings.count() >= 4, "{option}");
    }
    for row in &rows {
        folder.ok(&format!("compress a.npy -o a.gpz --force {}", row["options"].as_str().unwrap()));
        assert_eq!(row["compressed_bytes"], folder.read("a.gpz").len(), "{row}");
        let found = json_of(&folder, "compare a.npy a.gpz");
        assert_eq!([&found["max_error"], &found["psnr"]], [&row["max_error"], &row["psnr"]]);
    }
    assert!(folder.ok("sweep a.npy").contains("--rate 8"));
}

#[test]
fn a_sweep_needs_the_fill_value_named() {
    let folder = Folder::new();
    let value = |at: usize| if at % 30 < 7 { OCEAN_FILL.into() } else { (at as f64 / 50.0).sin() };
    folder.write_npy("a.npy", &from_fn(DType::F32, &[20, 30], value).view());
    folder.fails("sweep a.npy", "--fill");
    let rows = rows_of(&folder, "sweep a.npy --fill 9.96921e36");
    assert!(rows.iter().all(|row| number(&row["max_error"]) < 100.0), "{rows:?}");
}

#[test]
fn bench_reports_every_figure_on_each_backend() {
    let folder = smooth(&[16, 20, 24]);
    folder.ok("compress a.npy -o a.gpz --rate 8");
    let ratio = (4 * 16 * 20 * 24) as f64 / folder.read("a.gpz").len() as f64;
    for backend in ["cpu", "wgpu"] {
        let rows = rows_of(&folder, &format!("bench a.npy --rate 8 --backend {backend}"));
        let [row] = &rows[..] else { panic!("{rows:?}") };
        assert_eq!([&row["backend"], &row["mode"]], [backend, "rate 8"]);
        assert!((number(&row["ratio"]) - ratio).abs() < 1e-9);
        let speeds = row.as_object().unwrap().iter().filter(|(key, _)| key.ends_with("_gbps"));
        assert_eq!(speeds.filter(|(_, speed)| speed.is_f64()).count(), 5, "{row}");
    }
}

#[test]
fn bench_generates_fields_if_it_is_given_none() {
    let csv = Folder::new().ok("bench --size 16KiB --relative 1e-3 --backend cpu --csv");
    let lines: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    let column = |key| lines[0].iter().position(|name| *name == key).unwrap();
    let shapes: Vec<_> = lines[1..].iter().map(|line| line[column("shape")]).collect();
    assert_eq!(shapes, ["16x16x16", "12x12x12", "64x64"]);
    assert!(lines[1..].iter().all(|line| line[column("ratio")].parse::<f64>().unwrap() > 1.0));
}

#[test]
fn bench_measures_what_only_a_container_holds_from_host_to_host() {
    let folder = Folder::new();
    write(&folder, "a.npy", &[1.0, f32::NAN, 2.0, 3.0], &[4]);
    let rows = rows_of(&folder, "bench a.npy --backend cpu");
    let [lossy, lossless] = &rows[..] else { panic!("{rows:?}") };
    assert!(lossy["device_compress_gbps"].is_null() && lossy["host_compress_gbps"].is_f64());
    assert!(lossless["device_compress_gbps"].is_f64() && lossless["mode"] == "reversible");
}
