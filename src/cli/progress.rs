//! Progress on a terminal.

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
}
