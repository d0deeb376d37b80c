//! A file appears whole or not at all, and replaces nothing unasked.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Output};

use super::folder::assert_failed;
use super::{Folder, folder_with, restore, sample};

/// More than a pipe holds.
const HALF_INPUT: &[u8] = &[0; 1 << 21];

/// The command, run by a shell after `setup`.
fn after(folder: &Folder, setup: &str, args: &str) -> Command {
    let mut shell = folder.program("sh", "-c");
    shell.arg(format!("{setup}; exec \"$0\" {args}")).arg(env!("CARGO_BIN_EXE_gpress"));
    shell
}

/// A job that has begun to write `out.gpz` and waits for the second half of its input.
fn half_done(folder: &Folder, setup: &str) -> Child {
    let args = "compress - -o out.gpz --dtype f32 --shape 1024,1024";
    let mut child = after(folder, setup, args).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(HALF_INPUT).unwrap();
    assert!(folder.names().len() == 1 && !folder.path("out.gpz").exists());
    child
}

fn finish(mut child: Child) -> Output {
    child.stdin.as_mut().unwrap().write_all(HALF_INPUT).unwrap();
    child.wait_with_output().unwrap()
}

fn send(child: &Child, signal: i32) {
    // SAFETY: the child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

#[test]
fn only_force_replaces_a_file() {
    let folder = folder_with(&sample());
    let original = folder.read("a.npy");
    folder.ok("compress a.npy --rate 4");
    for args in ["compress a.npy", "compress a.npy -o a.npy", "decompress a.npy.gpz"] {
        folder.fails(args, "--force");
    }
    folder.fails("compress a.npy -o a.npy --force --rate 0", "rate");
    assert_eq!(folder.read("a.npy"), original);

    folder.ok("compress a.npy -o a.npy --force");
    assert_eq!(restore(&folder, "a.npy"), sample());
}

#[test]
fn a_file_that_appears_meanwhile_is_kept() {
    let folder = Folder::new();
    let child = half_done(&folder, ":");
    folder.write("out.gpz", "first");
    assert_failed(&finish(child), "already exists");
    assert_eq!(folder.names(), ["out.gpz"]);
    assert_eq!(folder.read("out.gpz"), b"first");
}

#[test]
fn a_signal_leaves_nothing_unless_it_is_ignored() {
    let folder = Folder::new();
    let mut child = half_done(&folder, ":");
    send(&child, libc::SIGTERM);
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert!(folder.names().is_empty());

    let child = half_done(&folder, "trap '' HUP");
    send(&child, libc::SIGHUP);
    assert!(finish(child).status.success());
    assert_eq!(folder.names(), ["out.gpz"]);
}

#[test]
fn running_out_of_room_leaves_nothing() {
    let folder = folder_with(&sample());
    let output = after(&folder, "ulimit -f 4", "compress a.npy").output().unwrap();
    assert_failed(&output, "cannot write a.npy.gpz");
    assert_eq!(folder.names(), ["a.npy", "a.raw"]);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = folder_with(&sample());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder.command("compress a.npy --rate 32 -o -").stdout(writer).output().unwrap();
    assert_eq!((output.status.signal(), &output.stderr[..]), (Some(libc::SIGPIPE), &[][..]));
}

#[test]
fn a_fifo_and_a_link_are_written_through() {
    let folder = folder_with(&sample());
    let container = folder.pipe("compress a.npy -o -", &[]);
    let kind = |name| fs::symlink_metadata(folder.path(name)).unwrap().file_type();

    assert!(folder.program("mkfifo", "fifo").status().unwrap().success());
    let fifo = folder.path("fifo");
    let reader = std::thread::spawn(|| fs::read(fifo).unwrap());
    folder.ok("compress a.npy -o fifo");
    assert!(kind("fifo").is_fifo());
    assert_eq!(reader.join().unwrap(), container);

    symlink("a.raw", folder.path("link")).unwrap();
    folder.fails("compress a.npy -o link", "--force");
    folder.ok("compress a.npy -o link --force");
    assert!(kind("link").is_symlink());
    assert_eq!(folder.read("a.raw"), container);
}

#[test]
fn permissions_follow_the_umask_or_the_replaced_file() {
    let folder = folder_with(&sample());
    let mode = || fs::metadata(folder.path("a.npy.gpz")).unwrap().permissions().mode() & 0o777;
    assert!(after(&folder, "umask 027", "compress a.npy").status().unwrap().success());
    assert_eq!(mode(), 0o640);
    fs::set_permissions(folder.path("a.npy.gpz"), Permissions::from_mode(0o604)).unwrap();
    folder.ok("compress a.npy --force");
    assert_eq!(mode(), 0o604);
}
