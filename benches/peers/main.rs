//! gpress beside serial C zfp, zfp-rs and zfp's CUDA code. `docs/tools.md` says how to run it.

mod cases;
mod contestant;
mod cpu_peers;
mod lineup;
mod table;
mod zfp_cuda;

// Shared with the tests and the command.
#[path = "../../tests/common/c_zfp.rs"]
mod c_zfp;
#[path = "../../src/cli/bench/fields.rs"]
mod fields;
#[allow(dead_code, reason = "only the command writes files")]
#[path = "../../src/cli/npy.rs"]
mod npy;
#[allow(dead_code, reason = "only the command compares arrays")]
#[path = "../../src/cli/compare/numbers.rs"]
mod numbers;
#[path = "../../src/cli/bench/round_trip.rs"]
mod round_trip;
#[path = "../../src/cli/bench/timing.rs"]
mod timing;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{ArgAction, Parser};
use gpress::DType;
use rayon::prelude::*;

use crate::cases::{Input, Job};
use crate::contestant::{Contestant, Outcome, Reference, Route};
use crate::lineup::Lineup;
use crate::table::Table;

/// Measures gpress beside other zfp codecs, and checks every output against C zfp's.
#[derive(Parser)]
#[command(args_override_self = true)]
struct Args {
    /// A .npy file, the shape that it is mirrored to and its modes, as in
    /// a.npy:512x512x512:rate=8,reversible [default: generated fields]
    #[arg(value_name = "FILE[:SHAPE[:MODES]]")]
    inputs: Vec<String>,
    /// For inputs that name none: rate=R, precision=P, tolerance=T, relative=E or reversible
    #[arg(long, default_value = "rate=8,rate=5.3,precision=16")]
    modes: String,
    /// Converts every input to each of these types [default: a file's own; all four if generated]
    #[arg(long, value_delimiter = ',', action = ArgAction::Set)]
    types: Vec<DType>,
    /// The size of each generated field, in MiB
    #[arg(long, default_value_t = 64)]
    mib: usize,
    /// The contestants, in the order in which they run [default: all that this machine can run]
    #[arg(long, value_delimiter = ',', action = ArgAction::Set)]
    on: Vec<Contestant>,
    /// Keeps the rows whose names contain every word of this; may be given more than once
    #[arg(long, value_name = "WORDS")]
    only: Vec<String>,
    /// zfp's source, for zfp-cuda [default: the zfp-sys package's, found through cargo]
    #[arg(long, value_name = "FOLDER")]
    zfp_source: Option<PathBuf>,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Args {
    fn inputs(&self) -> Result<Vec<Input>> {
        let mut inputs = Vec::new();
        for spec in &self.inputs {
            inputs.extend(Input::parse(spec, &self.types, &self.modes)?);
        }
        if inputs.is_empty() {
            let all = [DType::F32, DType::F64, DType::I32, DType::I64];
            let types = if self.types.is_empty() { &all[..] } else { &self.types };
            inputs = Input::generated(types, self.mib << 20, &self.modes)?;
        }
        let matches = |name: &str, words: &str| words.split(' ').all(|word| name.contains(word));
        let wanted = |name: &str| self.only.iter().any(|words| matches(name, words));
        inputs.retain_mut(|input| self.only.is_empty() || input.retain(wanted));
        ensure!(!inputs.is_empty(), "no row's name matches --only");
        Ok(inputs)
    }
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs benchmarks too, without arguments.
    if std::env::args().len() == 1 {
        eprintln!("Run this through `cargo bench`, or see --help.");
        return Ok(());
    }
    env_logger::init_from_env("GPRESS_LOG");
    let args = Args::parse();
    let all = clap::ValueEnum::value_variants();
    let contestants = if args.on.is_empty() { all } else { &args.on[..] };
    let inputs = args.inputs()?;

    // All of this is over before any timing starts, since it takes every core.
    let started = Instant::now();
    let (lineup, jobs) = rayon::join(
        || Lineup::prepare(contestants, &inputs, args.zfp_source.as_deref()),
        || jobs_by_size(contestants, &inputs),
    );
    let jobs = jobs?;
    eprintln!("Prepared in {:.1?}. Speeds are compress / decompress, in GB/s.", started.elapsed());

    let (mut table, mut failures) = (Table::default(), 0);
    for &contestant in contestants {
        let mut run = match lineup.runner(contestant) {
            Ok(runner) => runner,
            Err(error) => {
                eprintln!("{} cannot run: {error}", contestant.name());
                failures += usize::from(!args.on.is_empty());
                continue;
            }
        };
        let jobs = &jobs[&contestant.route().max_bytes()];
        for (reference, job) in jobs.iter().filter(|(_, job)| contestant.takes(job)) {
            let outcome = run(job).and_then(|outcome| outcome.check(reference).map(|()| outcome));
            failures += usize::from(outcome.is_err());
            record(&mut table, contestant, job, &outcome);
        }
    }
    print!("{table}");
    ensure!(failures == 0, "{failures} measurements failed");
    Ok(())
}

/// The jobs and their references, for each limit on size that a contestant has.
fn jobs_by_size(
    contestants: &[Contestant],
    inputs: &[Input],
) -> Result<BTreeMap<usize, Vec<(Reference, Job)>>> {
    let limits: BTreeSet<_> = contestants.iter().map(|one| one.route().max_bytes()).collect();
    let within = |limit| {
        let jobs = cases::jobs(inputs, limit)?.into_par_iter().with_max_len(1);
        Ok((limit, jobs.map(|job| (Reference::of(&job), job)).collect()))
    };
    limits.into_par_iter().map(within).collect()
}

/// Reports a result at once, and keeps it for the table.
fn record(table: &mut Table, contestant: Contestant, job: &Job, outcome: &Result<Outcome>) {
    let (route, bytes) = (contestant.route(), job.values.bytes().len());
    let cell = match outcome {
        Ok(outcome) => route.figures(outcome.times, bytes),
        Err(error) => format!("FAILED: {error:#}"),
    };
    eprintln!("{:<15} {:<62} {cell}", contestant.name(), job.name);
    if let (Ok(outcome), Route::Resident) = (outcome, route) {
        let stream = outcome.compressed_bytes as f64;
        let share = |index| format!("{:.2}%", 100.0 * index as f64 / stream);
        table.set(&job.name, "ratio", format!("{:.2}", bytes as f64 / stream));
        table.set(&job.name, "index", outcome.index_bytes.map(share).unwrap_or_default());
    }
    table.set(&job.name, &contestant.name(), cell);
}
