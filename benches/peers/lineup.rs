//! Getting the contestants ready: devices opened, kernels compiled and zfp's CUDA code built.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use gpress::zfp::DeviceStream;
use gpress::{BackendKind, Device, Gpu};
use rayon::prelude::*;

use crate::cases::{self, Input, Job};
use crate::contestant::{Contestant, Outcome, Route};
use crate::timing::Timer;
use crate::zfp_cuda::ZfpCuda;
use crate::{cpu_peers, round_trip};

/// Takes a job through one contestant.
pub type Runner<'a> = Box<dyn FnMut(&Job) -> Result<Outcome> + 'a>;

/// What the contestants run on, or why it is not there.
pub struct Lineup {
    devices: Vec<(BackendKind, Result<Device>)>,
    zfp_cuda: Option<Result<ZfpCuda>>,
}

impl Lineup {
    /// Does all the slow things side by side.
    pub fn prepare(contestants: &[Contestant], inputs: &[Input], zfp: Option<&Path>) -> Self {
        let needed = |&kind: &_| contestants.iter().any(|one| one.backend() == Some(kind));
        let kinds = BackendKind::ALL.into_par_iter().filter(needed);
        let (zfp_cuda, devices) = rayon::join(
            || {
                contestants
                    .contains(&Contestant::ZfpCuda)
                    .then(|| contained(|| ZfpCuda::build(zfp)))
            },
            || kinds.map(|kind| (kind, contained(|| open(kind, inputs)))).collect(),
        );
        Self { devices, zfp_cuda }
    }

    /// Fails if this machine cannot run the contestant.
    pub fn runner(&self, contestant: Contestant) -> Result<Runner<'_>> {
        Ok(match contestant {
            Contestant::C => timed(Timer::new(false), cpu_peers::c),
            Contestant::ZfpRs => timed(Timer::new(false), cpu_peers::zfp_rs),
            Contestant::ZfpCuda => {
                let peer = ready(self.zfp_cuda.as_ref())?;
                timed(Timer::new(true), |timer, job| peer.run(timer, job))
            }
            ours => {
                let opened = self.devices.iter().find(|(kind, _)| Some(*kind) == ours.backend());
                let device = ready(opened.map(|(_, device)| device))?;
                let timer = round_trip::timer_for(device);
                timed(timer, move |timer, job| ours.route().run(timer, device, job))
            }
        })
    }
}

fn timed<'a>(
    mut timer: Timer,
    run: impl Fn(&mut Timer, &Job) -> Result<Outcome> + 'a,
) -> Runner<'a> {
    Box::new(move |job| contained(|| run(&mut timer, job)))
}

fn ready<T>(prepared: Option<&Result<T>>) -> Result<&T> {
    prepared.context("it was not prepared")?.as_ref().map_err(|error| anyhow!("{error:#}"))
}

fn open(kind: BackendKind, inputs: &[Input]) -> Result<Device> {
    let device = Device::open(kind)?;
    let info = device.info();
    eprintln!("{kind}: {} [{}]", info.name, info.driver);
    if let Ok(gpu) = device.gpu() {
        // A job that fails here fails again when it is timed, and is reported then.
        let small = cases::jobs(inputs, Route::Latency.max_bytes())?;
        small
            .par_iter()
            .with_max_len(1)
            .for_each(|job| _ = contained(|| compile_kernels(gpu, job)));
    }
    Ok(device)
}

fn compile_kernels(gpu: &Gpu, job: &Job) -> Result<()> {
    let values = gpu.upload(&job.values.view())?;
    let stream = DeviceStream::allocate(gpu, &job.format()?)?;
    stream.compress(&values)?.wait()?;
    stream.decompress(&values)?.wait()?;
    Ok(())
}

/// Turns a panic into an error, so that one contestant cannot stop the rest.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("it panicked")))
}
