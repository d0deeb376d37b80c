//! Bad input ends in one line that names the cause, and leaves no file.

use super::folder::npy_header;
use super::{RAW, folder_with, sample};

#[test]
fn bad_options() {
    let folder = folder_with(&sample());
    for (args, cause) in [
        ("a.npy --rate 0", "rate must be a positive number"),
        ("a.npy --rate -1", "rate must be a positive number"),
        ("a.npy --rate nan", "rate must be a positive number"),
        ("a.npy --rate eight", "'eight' for '--rate"),
        ("a.npy --tolerance -1e-3", "tolerance"),
        ("a.npy --precision 65", "precision"),
        ("a.npy --expert 1,2,3", "four numbers"),
        ("a.npy --expert 1,4,20,-9", "maxbits"),
        ("a.npy --rate 8 --precision 8", "cannot be used with"),
        ("a.npy --fill nothing", "nothing"),
        ("a.npy --codec jpeg", "jpeg"),
        ("a.npy --chunk-size big", "size such as"),
        ("a.npy --threads 100000", "--threads"),
        ("a.npy --unchecked", "--bare"),
        ("a.npy --shape 21,18,50", "has shape [18, 21, 50]"),
        ("a.npy -o missing/a.gpz", "cannot create missing/a.gpz"),
        ("a.raw", "--dtype and --shape"),
        ("a.raw --dtype f32 --shape 18,21,49", "take 74088 bytes, but it has 75600"),
        ("a.raw --dtype f64 --shape 18,21,50", "take 151200 bytes, but it has 75600"),
        ("a.raw --dtype f32 --shape 4294967296,4294967296", "too large"),
        ("missing.npy", "cannot read missing.npy"),
        (".", "directory"),
    ] {
        folder.fails(&format!("compress {args}"), cause);
    }
}

#[test]
fn bad_pipes() {
    let folder = folder_with(&sample());
    let (raw, args) = (folder.read("a.raw"), format!("compress - -o a.gpz {RAW}"));
    folder.pipe_fails(&args, &raw[1..], "75600");
    folder.pipe_fails(&args, &[&raw[..], &[0]].concat(), "75600");
    folder.pipe_fails(&format!("{args} --relative 1e-3"), &raw, "pipe");
}

#[test]
fn bad_npy_files() {
    let folder = folder_with(&sample());
    let whole = folder.read("a.npy");
    let with_header = |descr, shape| npy_header(1, descr, false, shape);
    for (file, cause) in [
        (Vec::new(), "not a .npy file"),
        (whole[..40].to_vec(), "truncated"),
        (whole[..whole.len() - 1].to_vec(), "but it has 75599"),
        (whole.repeat(2), "but it has 151328"),
        (with_header("<f4", &[1 << 40, 1 << 40]), "too large"),
        (with_header("<c8", &[0]), "'<c8' is not supported"),
        (with_header("|O", &[0]), "'|O' is not supported"),
        (with_header("<f4'", &[0]), "damaged"),
    ] {
        folder.write("b.npy", file);
        folder.fails("compress b.npy", cause);
    }
}

#[test]
fn truncated_and_damaged_files() {
    let folder = folder_with(&sample());
    let compress = |options| folder.pipe(&format!("compress a.npy -o - {options}"), &[]);
    let container = compress("--rate 8 --chunk-size 16k");
    let mut damaged = container.clone();
    damaged[container.len() / 2] ^= 1;
    let mut cases = vec![(damaged, "checksum"), (folder.read("a.npy"), ".npy file")];
    for whole in [container, compress("--rate 8 --bare"), compress("--bare")] {
        cases.extend(
            [10, whole.len() / 2, whole.len() - 9].map(|len| (whole[..len].to_vec(), "truncated")),
        );
    }
    for (file, cause) in cases {
        folder.write("b.gpz", &file);
        folder.fails("decompress b.gpz", cause);
        folder.fails("info b.gpz", cause);
        folder.pipe_fails("decompress - -o b.raw", &file, cause);
    }
}

#[test]
fn bad_regions_and_names() {
    let folder = folder_with(&sample());
    folder.ok("compress a.npy -o b.bin");
    folder.fails("decompress b.bin", "-o");
    for (region, cause) in
        [(":,:,:,:", "4 axes"), (":,0:22", "axis 1"), ("5:4", "axis 0"), ("::2", "no step")]
    {
        folder.fails(&format!("decompress b.bin -o b.raw --region {region}"), cause);
    }
}
