//! gpress beside serial C zfp, zfp-rs and zfp's CUDA code. `docs/tools.md` says how to run it.

mod cases;
mod contestant;
mod cpu_peers;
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
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use clap::{ArgAction, Parser};
use gpress::zfp::DeviceStream;
use gpress::{BackendKind, DType, Device};
use rayon::prelude::*;

use crate::cases::{Input, Job};
use crate::contestant::{Contestant, Outcome, Reference, Route};
use crate::table::Table;
use crate::timing::Timer;
use crate::zfp_cuda::ZfpCuda;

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
    /// The size of each generated field
    #[arg(long, default_value = "64MiB", value_parser = |text: &str| parse_size::parse_size(text))]
    size: u64,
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
            inputs = Input::generated(types, self.size, &self.modes)?;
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

    let started = Instant::now();
    // All of this is over before any timing starts, since it takes every core.
    let (jobs, devices, zfp_cuda) = std::thread::scope(|scope| {
        let zfp_cuda = contestants
            .contains(&Contestant::ZfpCuda)
            .then(|| scope.spawn(|| ZfpCuda::build(args.zfp_source.as_deref())));
        let (devices, jobs) =
            rayon::join(|| open_devices(contestants, &inputs), || jobs(contestants, &inputs));
        let zfp_cuda = zfp_cuda.and_then(|build| build.join().ok());
        (jobs, devices, zfp_cuda.unwrap_or_else(|| Err(anyhow!("it was not built"))))
    });
    let jobs = jobs?;
    eprintln!("Prepared in {:.1?}. Speeds are compress / decompress, in GB/s.", started.elapsed());

    let mut results = Results::default();
    for &contestant in contestants {
        let jobs = &jobs[&contestant.route().max_bytes()];
        let device = devices.iter().find(|(kind, _)| Some(*kind) == contestant.backend());
        let absent = match (contestant, device.map(|(_, device)| device), &zfp_cuda) {
            (_, Some(Err(error)), _) | (Contestant::ZfpCuda, _, Err(error)) => Some(error),
            (_, Some(Ok(device)), _) => {
                let run = |timer: &mut _, job: &_| contestant.route().run(timer, device, job);
                results.add(contestant, round_trip::timer_for(device), jobs, run);
                None
            }
            (Contestant::ZfpCuda, _, Ok(peer)) => {
                results.add(contestant, Timer::new(true), jobs, |timer, job| peer.run(timer, job));
                None
            }
            (peer, ..) => {
                let run = if peer == Contestant::C { cpu_peers::c } else { cpu_peers::zfp_rs };
                results.add(contestant, Timer::new(false), jobs, run);
                None
            }
        };
        if let Some(error) = absent {
            eprintln!("{} cannot run: {error:#}", contestant.name());
            results.failures += usize::from(!args.on.is_empty());
        }
    }
    print!("{}", results.table);
    ensure!(results.failures == 0, "{} measurements failed", results.failures);
    Ok(())
}

/// The jobs and their references, for each limit on size that a contestant has.
fn jobs(
    contestants: &[Contestant],
    inputs: &[Input],
) -> Result<BTreeMap<usize, Vec<(Reference, Job)>>> {
    let limits: BTreeSet<_> = contestants.iter().map(|one| one.route().max_bytes()).collect();
    let with_reference = |job| (Reference::of(&job), job);
    let within = |limit| {
        let jobs = all_jobs(inputs, limit)?.into_par_iter().with_max_len(1);
        Ok((limit, jobs.map(with_reference).collect()))
    };
    limits.into_par_iter().map(within).collect()
}

fn all_jobs(inputs: &[Input], max_bytes: usize) -> Result<Vec<Job>> {
    let jobs = inputs.par_iter().map(|input| input.jobs(max_bytes));
    Ok(jobs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Opens the contestants' devices, and has their kernels compiled side by side.
fn open_devices(
    contestants: &[Contestant],
    inputs: &[Input],
) -> Vec<(BackendKind, Result<Device>)> {
    let needed = |&kind: &BackendKind| contestants.iter().any(|one| one.backend() == Some(kind));
    let open = |kind| {
        let device = Device::open(kind)?;
        let info = device.info();
        eprintln!("{kind}: {} ({})", info.name, info.driver);
        if let Ok(gpu) = device.gpu() {
            let compile = |job: &Job| -> Result<()> {
                let values = gpu.upload(&job.values.view())?;
                let stream = DeviceStream::allocate(gpu, &job.format()?)?;
                stream.compress(&values)?.wait()?;
                stream.decompress(&values)?.wait()?;
                Ok(())
            };
            // A job that fails here fails again when it is timed, and is reported then.
            let small = all_jobs(inputs, Route::Latency.max_bytes())?;
            small.par_iter().with_max_len(1).for_each(|job| _ = contained(|| compile(job)));
        }
        Ok(device)
    };
    BackendKind::ALL.into_par_iter().filter(needed).map(|kind| (kind, open(kind))).collect()
}

#[derive(Default)]
struct Results {
    table: Table,
    failures: usize,
}

impl Results {
    /// Runs one contestant's jobs, and reports each as it ends.
    fn add(
        &mut self,
        contestant: Contestant,
        mut timer: Timer,
        jobs: &[(Reference, Job)],
        run: impl Fn(&mut Timer, &Job) -> Result<Outcome>,
    ) {
        for (reference, job) in jobs.iter().filter(|(_, job)| contestant.takes(job)) {
            let (route, bytes) = (contestant.route(), job.values.bytes().len());
            let checked = contained(|| run(&mut timer, job))
                .and_then(|outcome| outcome.check(reference).map(|()| outcome));
            let cell = match &checked {
                Ok(outcome) => route.figures(outcome.times, bytes),
                Err(error) => format!("FAILED: {error:#}"),
            };
            eprintln!("{:<15} {:<62} {cell}", contestant.name(), job.name);
            self.failures += usize::from(checked.is_err());
            if let (Ok(outcome), Route::Resident) = (checked, route) {
                let stream = outcome.compressed_bytes as f64;
                let share = |index| format!("{:.2}%", 100.0 * index as f64 / stream);
                self.table.set(&job.name, "ratio", format!("{:.2}", bytes as f64 / stream));
                self.table.set(
                    &job.name,
                    "index",
                    outcome.index_bytes.map(share).unwrap_or_default(),
                );
            }
            self.table.set(&job.name, &contestant.name(), cell);
        }
    }
}

/// Turns a panic into an error, so that one contestant cannot stop the rest.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("it panicked")))
}
