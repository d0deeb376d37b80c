//! Running the command in a scratch folder.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use gpress::{ArrayView, DType};
use tempfile::TempDir;

/// A scratch folder to run the command in. Arguments are one string, split at spaces.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Saves the values in C order.
    pub fn write_npy(&self, name: &str, view: &ArrayView<'_>) {
        let dtype = view.layout().dtype();
        let kind = if dtype == DType::Bf16 { "u" } else { &dtype.name()[..1] };
        let descr = format!("<{kind}{}", dtype.size());
        let header = npy_header(1, &descr, false, view.layout().shape());
        self.write(name, [&header[..], &view.dense_bytes().unwrap()].concat());
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names of all files, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The command, with pipes on all three streams.
    pub fn command(&self, args: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_gpress"), args)
    }

    pub fn program(&self, program: &str, args: &str) -> Command {
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(&self.0);
        command.env_remove("GPRESS_LOG").env_remove("NODEVICE_SELECT");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &str, stdin: &[u8]) -> Output {
        let mut child = self.command(args).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // A command that fails may not read all of its input.
            scope.spawn(move || pipe.write_all(stdin).ok());
            child.wait_with_output().unwrap()
        })
    }

    /// Expects success, and returns standard output.
    #[track_caller]
    pub fn pipe(&self, args: &str, stdin: &[u8]) -> Vec<u8> {
        let output = self.run(args, stdin);
        assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    /// Expects success, and returns what was printed.
    #[track_caller]
    pub fn ok(&self, args: &str) -> String {
        String::from_utf8(self.pipe(args, &[])).unwrap()
    }

    /// Expects a failure with one line that holds `cause`, and no new file.
    #[track_caller]
    pub fn fails(&self, args: &str, cause: &str) {
        self.pipe_fails(args, &[], cause);
    }

    #[track_caller]
    pub fn pipe_fails(&self, args: &str, stdin: &[u8], cause: &str) {
        let before = self.names();
        assert_failed(&self.run(args, stdin), cause);
        assert_eq!(self.names(), before, "{args}");
    }
}

#[track_caller]
pub fn assert_failed(output: &Output, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{}: {message}", output.status);
    assert!(message.starts_with("gpress: ") && message.lines().count() == 1, "{message}");
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}

/// A .npy header as NumPy's specification has it, made without the command's .npy library.
pub fn npy_header(version: u8, descr: &str, fortran: bool, shape: &[usize]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let shape: String = shape.iter().map(|len| format!("{len}, ")).collect();
    let text = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}");
    let length_bytes = if version == 1 { 2 } else { 4 };
    let length = (8 + length_bytes + text.len() + 1).next_multiple_of(64) - 8 - length_bytes;
    let text = format!("{text:0$}\n", length - 1);
    [b"\x93NUMPY", &[version, 0][..], &length.to_le_bytes()[..length_bytes], text.as_bytes()]
        .concat()
}
