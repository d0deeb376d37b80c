//! Progress on a terminal.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Jobs shorter than this show nothing.
const QUIET_TIME: Duration = Duration::from_millis(300);

/// A bar on standard error, if that is a terminal. It is wiped when dropped.
pub struct Progress {
    bar: ProgressBar,
    start: Instant,
}

impl Progress {
    /// A job on this many uncompressed bytes.
    pub fn new(verb: &'static str, bytes: usize) -> Self {
        let style = "{prefix} {wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left";
        let bar = ProgressBar::with_draw_target(Some(bytes as u64), ProgressDrawTarget::stderr())
            .with_style(ProgressStyle::with_template(style).expect("the template is valid"))
            .with_prefix(verb)
            .with_finish(ProgressFinish::AndClear);
        Self { bar, start: Instant::now() }
    }

    /// Says how many bytes are done.
    pub fn set(&self, bytes: u64) {
        if self.start.elapsed() > QUIET_TIME {
            self.bar.set_position(bytes);
        }
    }

    /// Counts the bytes that go to `writer` as done.
    pub fn counting(&self, writer: impl Write) -> impl Write {
        Counting { progress: self, writer, done: 0 }
    }
}

struct Counting<'a, W> {
    progress: &'a Progress,
    writer: W,
    done: u64,
}

impl<W: Write> Write for Counting<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.writer.write(bytes)?;
        self.done += written as u64;
        self.progress.set(self.done);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
