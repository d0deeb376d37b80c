//! `gpress zfp` against the real `zfp` command.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Folder, folder_with, sample};

/// The real command, compiled from the source in the zfp-sys package.
static ZFP: LazyLock<String> = LazyLock::new(|| {
    let version = stdout_of(Command::new(env!("CARGO")).arg("-vV"));
    let host = version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
    let args = ["metadata", "--format-version=1", "--locked", "--filter-platform", host];
    let metadata: Value =
        serde_json::from_str(&stdout_of(Command::new(env!("CARGO")).args(args))).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|package| package["name"] == "zfp-sys").unwrap();

    let program =
        format!("{}/zfp-{}", env!("CARGO_TARGET_TMPDIR"), package["version"].as_str().unwrap());
    if !Path::new(&program).exists() {
        let source = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("zfp");
        let compile = r#"cc -fwrapv -Iinclude utils/zfp.c src/*.c -lm -o "$0""#;
        let unfinished = format!("{program}.{}", std::process::id());
        stdout_of(Command::new("sh").args(["-c", compile, &unfinished]).current_dir(source));
        fs::rename(unfinished, &program).unwrap();
    }
    program
});

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs both commands, with `@` standing for a prefix of their own, and compares all they write.
#[track_caller]
fn assert_same(folder: &Folder, args: &str) {
    let theirs = folder.program(&ZFP, &args.replace('@', "c.")).output().unwrap();
    let ours = folder.run(&format!("zfp --force {}", args.replace('@', "g.")), &[]);
    let [our_report, their_report] =
        [&ours, &theirs].map(|run| String::from_utf8_lossy(&run.stderr));
    assert_eq!(our_report, their_report, "{args}");
    assert!(ours.status.success() && theirs.status.success(), "{args}");
    assert!(ours.stdout == theirs.stdout, "{args}");
    for name in args.split(' ').filter_map(|word| word.strip_prefix('@')) {
        assert!(
            folder.read(&format!("g.{name}")) == folder.read(&format!("c.{name}")),
            "{args}: {name}"
        );
    }
}

#[test]
fn files_and_reports_equal_the_real_commands() {
    let values = sample();
    let folder = folder_with(&values);
    let wide: Vec<f64> = values.iter().map(|&value| f64::from(value) / 3.0).collect();
    let integers: Vec<i32> = values.iter().map(|value| (value * 1e6) as i32).collect();
    let wide_integers: Vec<i64> = wide.iter().map(|value| (value * 1e15) as i64).collect();
    folder.write("f64", bytemuck::cast_slice(&wide));
    folder.write("i32", bytemuck::cast_slice(&integers));
    folder.write("i64", bytemuck::cast_slice(&wide_integers));
    for (input, array) in [
        ("a.raw", "-f -3 50 21 18"),
        ("f64", "-d -2 50 378"),
        ("i32", "-t i32 -1 18900"),
        ("i64", "-t i64 -4 50 21 6 3"),
    ] {
        for mode in
            ["-r 6.3", "-p 17", "-p 0", "-a 1e-3", "-R", "-c 20 300 0 -12", "-c 0 0 24 -1074"]
        {
            if mode.starts_with("-a") && input.starts_with('i') {
                continue;
            }
            assert_same(&folder, &format!("-i {input} {array} {mode} -z @z -o @o -s"));
            assert_same(&folder, &format!("-z c.z {array} {mode} -o @o"));
            assert_same(&folder, &format!("-i {input} {array} {mode} -h -z @z"));
            assert_same(&folder, "-z c.z -h -o @o");
        }
    }
}

#[test]
fn pipes_policies_and_repeated_flags_work_as_there() {
    let folder = folder_with(&sample());
    for args in [
        "-i a.raw -f -1 18900 -r 8 -z - -q",
        "-i a.raw -f -1 18900 -a 0.1 -o - -x serial",
        "-i a.raw -d -f -2 9 9 -1 5 -1 18900 -R -r 3 -p 9 -p 12 -z @z",
        "-z c.z -f -1 18900 -p 12",
    ] {
        assert_same(&folder, args);
    }
    let args = "zfp -i - -z - -f -1 18900 -p 12 -x omp=2,256";
    assert_eq!(folder.pipe(args, &folder.read("a.raw")), folder.read("c.z"));
}

#[test]
fn what_would_lose_data_needs_an_option() {
    let mut values = sample();
    values[100] = f32::INFINITY;
    let folder = folder_with(&values);
    for (args, cause) in [
        ("-f -1 18900 -r 8", "[100]"),
        ("-f -1 100 -r 8", "longer"),
        ("-t i32 -1 18900 -a 1", "tolerance"),
    ] {
        folder.fails(&format!("zfp -i a.raw -z g.z {args}"), cause);
        folder.fails(&format!("zfp -i a.raw -z g.z {args}"), "--unchecked");
        stdout_of(&mut folder.program(&ZFP, &format!("-i a.raw -z c.z {args}")));
        assert_eq!(
            folder.pipe(&format!("zfp -i a.raw -z - --unchecked {args}"), &[]),
            folder.read("c.z")
        );
    }
    folder.fails("zfp -i a.raw -z c.z -f -1 18900 -R", "--force");
}

#[test]
fn missing_flags_are_named() {
    let folder = folder_with(&sample());
    for (args, cause) in [
        ("-f -1 4 -R", "-i"),
        ("-i a.raw -1 18900 -R", "-f, -d or -t"),
        ("-i a.raw -f -R", "-1, -2, -3 or -4"),
        ("-i a.raw -f -1 18900", "-R, -r, -p, -a or -c"),
        ("-i a.raw -f -1 18901 -R", "75604 bytes"),
        ("-z a.raw -h -f", "header"),
        ("-z a.raw -h", "header"),
    ] {
        folder.fails(&format!("zfp {args}"), cause);
    }
}
