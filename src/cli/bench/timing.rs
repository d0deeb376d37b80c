//! How a speed is measured. `benches/` compiles this file too.

use std::time::{Duration, Instant};

use anyhow::Result;

/// How long a GPU needs under load to reach its full clocks.
const WARM_UP: Duration = Duration::from_millis(1500);
/// After this long without work, a GPU may have lowered them again.
const COOL_DOWN: Duration = Duration::from_secs(2);
/// Long enough that the wait at its end does not show.
const BATCH: Duration = Duration::from_millis(50);
const BATCHES: usize = 3;

/// Times batches of calls on one device.
pub struct Timer {
    needs_warm_up: bool,
    last_busy: Option<Instant>,
}

/// The seconds that one call takes.
#[derive(Clone, Copy)]
pub struct Times {
    pub compress: f64,
    pub decompress: f64,
}

impl Timer {
    /// Only a hardware GPU `needs_warm_up`.
    pub fn new(needs_warm_up: bool) -> Self {
        Self { needs_warm_up, last_busy: None }
    }

    /// The seconds a call takes by the host's clock. `run` makes that many calls and waits for them.
    pub fn wall_time(&mut self, mut run: impl FnMut(u32) -> Result<()>) -> Result<f64> {
        self.time(|calls| {
            let started = Instant::now();
            run(calls)?;
            Ok(started.elapsed())
        })
    }

    /// The seconds a call takes in the median batch. `run` makes that many calls and times them.
    pub fn time(&mut self, mut run: impl FnMut(u32) -> Result<Duration>) -> Result<f64> {
        // The first call compiles kernels and touches fresh memory.
        run(1)?;
        let cold = self.last_busy.is_none_or(|busy| busy.elapsed() > COOL_DOWN);
        let warm_up = if self.needs_warm_up && cold { WARM_UP } else { Duration::ZERO };
        let started = Instant::now();
        let (mut calls, mut samples) = (1, Vec::new());
        while samples.len() < BATCHES {
            let warm = started.elapsed() >= warm_up;
            let elapsed = run(calls)?;
            let per_call = elapsed.as_secs_f64() / f64::from(calls);
            if warm && elapsed >= BATCH / 2 {
                samples.push(per_call);
            }
            calls = ((BATCH.as_secs_f64() / per_call) as u32).clamp(1, calls.saturating_mul(8));
        }
        self.last_busy = Some(Instant::now());
        samples.sort_by(f64::total_cmp);
        Ok(samples[BATCHES / 2])
    }
}

/// In GB/s (10^9).
pub fn speed(bytes: usize, seconds: f64) -> f64 {
    bytes as f64 / seconds / 1e9
}
