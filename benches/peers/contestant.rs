//! Who is measured, and how each one's output is checked against C zfp's.

use std::hash::{DefaultHasher, Hasher};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use gpress::{BackendKind, Codec, Device, Options};
use rayon::prelude::*;

use crate::c_zfp;
use crate::cases::Job;
use crate::round_trip::{self, QUEUE_DEPTH, RoundTrip};
use crate::timing::{self, Timer, Times};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Contestant {
    /// Ours, with values and stream on the device.
    Wgpu,
    Cuda,
    Cpu,
    /// Ours on one thread.
    #[value(name = "cpu-1")]
    Cpu1,
    /// Ours, from host memory to a container in host memory and back.
    WgpuHost,
    CudaHost,
    CpuHost,
    /// Ours, with a plain stream in host memory that is decoded without its index.
    WgpuUnindexed,
    CudaUnindexed,
    CpuUnindexed,
    /// Ours, in microseconds for a call on 1 MiB of device data that is waited for.
    WgpuLatency,
    CudaLatency,
    /// Serial C zfp.
    C,
    /// zfp-rs on one thread.
    ZfpRs,
    /// zfp's own CUDA code, by device time alone.
    ZfpCuda,
}

/// What a contestant does with a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Resident,
    OneThread,
    Container,
    Unindexed,
    Latency,
}

impl Contestant {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// `None` for the peers.
    pub fn backend(self) -> Option<BackendKind> {
        use Contestant::*;
        match self {
            Wgpu | WgpuHost | WgpuUnindexed | WgpuLatency => Some(BackendKind::Wgpu),
            Cuda | CudaHost | CudaUnindexed | CudaLatency => Some(BackendKind::Cuda),
            Cpu | Cpu1 | CpuHost | CpuUnindexed => Some(BackendKind::Cpu),
            C | ZfpRs | ZfpCuda => None,
        }
    }

    pub fn route(self) -> Route {
        use Contestant::*;
        match self {
            Wgpu | Cuda | Cpu | ZfpCuda => Route::Resident,
            Cpu1 | C | ZfpRs => Route::OneThread,
            WgpuHost | CudaHost | CpuHost => Route::Container,
            WgpuUnindexed | CudaUnindexed | CpuUnindexed => Route::Unindexed,
            WgpuLatency | CudaLatency => Route::Latency,
        }
    }

    /// Whether the contestant has anything to show for this job.
    pub fn takes(self, job: &Job) -> bool {
        let fixed_rate = matches!(job.mode, gpress::zfp::Mode::Rate(_));
        match self {
            Self::ZfpCuda => fixed_rate && job.values.layout().shape().len() < 4,
            _ => !(fixed_rate && self.route() == Route::Unindexed),
        }
    }
}

impl Route {
    /// The most bytes of an array that are coded.
    pub fn max_bytes(self) -> usize {
        match self {
            Self::Latency => 1 << 20,
            Self::OneThread => 16 << 20,
            _ => usize::MAX,
        }
    }

    /// Takes a job through our own code.
    pub fn run(self, timer: &mut Timer, device: &Device, job: &Job) -> Result<Outcome> {
        let (format, values) = (job.format()?, job.values.view());
        let mut resident = |depth| round_trip::resident(timer, device, &format, &values, depth);
        let trip = match self {
            Self::Resident => resident(QUEUE_DEPTH),
            Self::Latency => resident(1),
            Self::OneThread => {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
                pool.install(|| resident(QUEUE_DEPTH))
            }
            Self::Unindexed => round_trip::on_host(
                timer,
                &values,
                || Ok(format.compress(device, &values)?),
                |stream, out| {
                    Ok(format.decompress_into(device, &stream.bytes, None, &mut out.view_mut())?)
                },
            ),
            Self::Container => {
                let (codec, options) = (Codec::Zfp(job.mode), Options::default());
                let trip = round_trip::host_to_host(timer, device, &codec, &options, &values)?;
                return Ok(Outcome { stream: None, ..Outcome::of(&trip, &trip.compressed) });
            }
        }?;
        let stream = &trip.compressed;
        let index = stream.index.as_ref().map(|index| format.save_index(&stream.bytes, index));
        let index_bytes = index.transpose()?.map(|saved| saved.len());
        Ok(Outcome { index_bytes, ..Outcome::of(&trip, &stream.bytes) })
    }

    /// Both directions, in microseconds for a latency and otherwise in GB/s.
    pub fn figures(self, times: Times, bytes: usize) -> String {
        let [compress, decompress] = [times.compress, times.decompress].map(|seconds| {
            let figure = match self {
                Self::Latency => seconds * 1e6,
                _ => timing::speed(bytes, seconds),
            };
            let decimals = (2.0 - figure.log10().floor()).max(0.0) as usize;
            format!("{figure:.decimals$}")
        });
        format!("{compress} / {decompress}{}", if self == Self::Latency { " µs" } else { "" })
    }
}

/// Stands in for bytes that would take too much memory to keep for every job.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Digest(u64);

impl Digest {
    fn of(bytes: &[u8]) -> Self {
        let hashes = bytes.par_chunks(1 << 20).enumerate().map(|(at, chunk)| {
            let mut hasher = DefaultHasher::new();
            hasher.write_usize(at);
            hasher.write(chunk);
            hasher.finish()
        });
        Self(hashes.reduce(|| 0, u64::wrapping_add))
    }
}

/// What C zfp makes of a job.
pub struct Reference {
    stream: Digest,
    restored: Digest,
}

impl Reference {
    pub fn of(job: &Job) -> Self {
        let stream = c_zfp::compress(&job.values, job.mode, false);
        let restored = c_zfp::decompress(&stream, job.values.layout(), job.mode, false);
        Self { stream: Digest::of(&stream), restored: Digest::of(restored.bytes()) }
    }
}

/// What a contestant made of it.
pub struct Outcome {
    pub times: Times,
    pub compressed_bytes: usize,
    pub index_bytes: Option<usize>,
    /// `None` for a container.
    stream: Option<Digest>,
    restored: Digest,
}

impl Outcome {
    pub fn of<T>(trip: &RoundTrip<T>, stream: &[u8]) -> Self {
        Self {
            times: trip.times,
            compressed_bytes: stream.len(),
            index_bytes: None,
            stream: Some(Digest::of(stream)),
            restored: Digest::of(trip.restored.bytes()),
        }
    }

    pub fn check(&self, reference: &Reference) -> Result<()> {
        let same_stream = self.stream.is_none_or(|stream| stream == reference.stream);
        ensure!(same_stream, "the stream differs from C zfp's");
        ensure!(self.restored == reference.restored, "the decoded values differ from C zfp's");
        Ok(())
    }
}
