//! Leaving no unfinished file behind when a signal ends the process.

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

use libc::{SIG_DFL, SIG_IGN, SIGABRT, SIGBUS, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};

/// Fixed slots, because a handler may not lock. No subcommand writes more than two files.
static UNFINISHED: [OnceLock<CString>; 2] = [const { OnceLock::new() }; 2];

/// Installs the handlers. A closed pipe then ends the process quietly, as it ends other filters.
pub fn install() {
    let handler = clean_up_and_die as extern "C" fn(c_int) as libc::sighandler_t;
    // SAFETY: the handler only loads atomics and calls async-signal-safe functions.
    unsafe {
        libc::signal(SIGPIPE, handler);
        // A write past `ulimit -f` then fails like one to a full disk.
        libc::signal(SIGXFSZ, SIG_IGN);
        // A failed allocation aborts, and a mapped input that shrinks is a bus error.
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGBUS] {
            // What the parent ignores, as `nohup` does, stays ignored.
            if libc::signal(signal, SIG_IGN) != SIG_IGN {
                libc::signal(signal, handler);
            }
        }
    }
}

/// Has `path` removed if a signal ends the process.
pub fn remove_on_signal(path: &Path) {
    let free = UNFINISHED.iter().find(|slot| slot.get().is_none());
    if let (Some(slot), Ok(path)) = (free, CString::new(path.as_os_str().as_bytes())) {
        slot.get_or_init(|| path);
    }
}

extern "C" fn clean_up_and_die(signal: c_int) {
    // SAFETY: these calls are async-signal-safe, and the paths are never freed.
    unsafe {
        for path in UNFINISHED.iter().filter_map(OnceLock::get) {
            libc::unlink(path.as_ptr());
        }
        libc::signal(signal, SIG_DFL);
        libc::raise(signal);
    }
}
