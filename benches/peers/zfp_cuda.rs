//! zfp's own CUDA code, built with nvcc at run time and timed by the device's clock.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cudarc::driver::sys::{self, CUevent_flags};
use cudarc::driver::{CudaContext, CudaStream, DevicePtr};
use gpress::{Array, Order};
use libloading::Library;
use tempfile::TempDir;
use zfp_sys::{
    stream_close, stream_open, zfp_field, zfp_field_set_pointer, zfp_stream,
    zfp_stream_set_bit_stream,
};

use crate::c_zfp;
use crate::cases::Job;
use crate::contestant::Outcome;
use crate::round_trip::RoundTrip;
use crate::timing::{Timer, Times};

/// The entry points in zfp's `cuZFP.h`.
type Compress = unsafe extern "C" fn(*mut zfp_stream, *const zfp_field) -> usize;
type Decompress = unsafe extern "C" fn(*mut zfp_stream, *mut zfp_field);

/// The built library, and the stream that it launches on.
pub struct ZfpCuda {
    library: Library,
    queue: Arc<CudaStream>,
    _folder: TempDir,
}

impl ZfpCuda {
    /// Builds the source in `source`, or else in the zfp-sys package, for the first CUDA device.
    pub fn build(source: Option<&Path>) -> Result<Self> {
        // SAFETY: this only tries to load NVIDIA's driver.
        ensure!(unsafe { sys::is_culib_present() }, "there is no CUDA driver");
        // zfp's runtime calls use the same primary context and legacy default stream.
        let context = CudaContext::new(0)?;
        let (major, minor) = context.compute_capability()?;
        let source = source.map_or_else(packaged_source, |source| Ok(source.to_owned()))?;
        let folder = TempDir::new()?;
        let path = folder.path().join(libloading::library_filename("zfp_cuda"));
        compile(&source, &format!("sm_{major}{minor}"), &path)?;
        // SAFETY: the library's initialisers only register its kernels with the CUDA runtime.
        let library = unsafe { Library::new(&path) }?;
        Ok(Self { library, queue: context.default_stream(), _folder: folder })
    }

    /// With the values and the stream in device memory. zfp has one to three axes at a fixed rate.
    pub fn run(&self, timer: &mut Timer, job: &Job) -> Result<Outcome> {
        // SAFETY: these are the signatures that the header declares.
        let (compress, decompress) = unsafe {
            let compress = self.library.get::<Compress>(b"cuda_compress\0")?;
            (compress, self.library.get::<Decompress>(b"cuda_decompress\0")?)
        };
        let (queue, layout) = (&self.queue, job.values.layout());
        let input = queue.clone_htod(job.values.bytes())?;
        // The kernels touch a word past the stream's end.
        let stream = queue.alloc_zeros::<u8>(job.format()?.max_bytes() as usize + 16)?;
        let output = queue.alloc_zeros::<u8>(input.len())?;
        let [input_at, stream_at, output_at] =
            [&input, &stream, &output].map(|slice| slice.device_ptr(queue).0 as *mut c_void);

        let (mut bytes, mut seconds) = (0, Vec::new());
        c_zfp::with_stream(layout, input_at.cast(), job.mode, &mut Vec::new(), |zfp, field| {
            // SAFETY: the three buffers outlive the calls and fit the field or its stream. Only
            // the kernels follow the pointers to them.
            unsafe {
                let bits = stream_open(stream_at, stream.len());
                zfp_stream_set_bit_stream(zfp, bits);
                seconds.push(self.time(timer, || bytes = compress(zfp, field)));
                zfp_field_set_pointer(field, output_at);
                seconds.push(self.time(timer, || decompress(zfp, field)));
                stream_close(bits);
            }
            bytes
        });
        let times = Times { compress: seconds.remove(0)?, decompress: seconds.remove(0)? };

        let mut restored = Array::zeros(layout.dtype(), layout.shape(), Order::C)?;
        queue.memcpy_dtoh(&output, restored.bytes_mut())?;
        let compressed = queue.clone_dtoh(&stream.slice(..bytes))?;
        queue.synchronize()?;
        let trip = RoundTrip { times, compressed, restored };
        Ok(Outcome::of(&trip, &trip.compressed))
    }

    /// Given device pointers, zfp only queues a fill and a kernel, so events see nothing else.
    fn time(&self, timer: &mut Timer, mut call: impl FnMut()) -> Result<f64> {
        let event = || self.queue.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        timer.time(|calls| {
            let start = event()?;
            (0..calls).for_each(|_| call());
            Ok(Duration::from_secs_f32(start.elapsed_ms(&event()?)? / 1000.0))
        })
    }
}

fn compile(source: &Path, architecture: &str, library: &Path) -> Result<()> {
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-arch", architecture, "-shared", "-Xcompiler", "-fPIC", "-DNDEBUG", "-w"]);
    nvcc.arg("-I").arg(source.join("include")).arg("-o").arg(library);
    nvcc.arg(source.join("src/cuda_zfp/cuZFP.cu"));
    let folder = source.join("src");
    for file in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        nvcc.args(Some(file?.path()).filter(|path| path.extension().is_some_and(|end| end == "c")));
    }
    output(&mut nvcc).map(drop)
}

fn packaged_source() -> Result<PathBuf> {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    let arguments = ["metadata", "--format-version=1", "--manifest-path", manifest];
    let json = output(Command::new("cargo").args(arguments))
        .context("name zfp's source folder with --zfp-source")?;
    let metadata: serde_json::Value = serde_json::from_slice(&json)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "zfp-sys");
    let manifest = package.and_then(|package| package["manifest_path"].as_str());
    Ok(Path::new(manifest.context("cargo lists no zfp-sys package")?).with_file_name("zfp"))
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
