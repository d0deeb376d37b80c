//! From WGSL to machine code, which needs no GPU and no driver.

use std::path::PathBuf;
use std::sync::OnceLock;

use gpress_backend::{Error, KernelSource, Result};
use gpress_cuda_writer::{PRELUDE, Translation, translate};

use crate::cache::{self, Entry};
use crate::driver::unavailable;
use crate::locate::{Installation, locate};
use crate::nvrtc::{Nvrtc, OPTIONS};

/// Volta, the first with `__grid_constant__` and with relaxed atomics as volatile accesses.
const OLDEST_ARCHITECTURE: u32 = 70;
/// Each major version of NVRTC with the oldest architecture that it compiles for, the newest first.
const NVRTC_VERSIONS: [(u32, u32); 2] = [(13, 75), (12, 50)];

/// Compiles kernels for one architecture, and caches them on disk.
#[derive(Debug)]
pub struct Compiler {
    architecture: u32,
    installation: Installation,
    /// Loaded for the first kernel that is not cached.
    nvrtc: OnceLock<Result<Nvrtc>>,
    cache: Option<PathBuf>,
}

/// A compiled kernel.
#[derive(Clone, Debug)]
pub struct Binary {
    /// The CUDA C++, and how to call it.
    pub translation: Translation,
    /// A cubin, or PTX for a GPU that is newer than NVRTC.
    pub image: Vec<u8>,
    /// Whether the image came from the cache.
    pub cached: bool,
}

impl Compiler {
    /// Finds an NVRTC for a compute capability (90 for 9.0) and a driver's major CUDA version.
    ///
    /// The cache is in `GPRESS_CACHE_DIR`, or else in the user's cache folder.
    pub fn new(architecture: u32, driver_major: u32) -> Result<Self> {
        if architecture < OLDEST_ARCHITECTURE {
            return Err(unavailable(format!(
                "the GPU is sm_{architecture}, and sm_{OLDEST_ARCHITECTURE} is the oldest supported"
            )));
        }
        // A driver runs the output of any NVRTC up to its own major version.
        let suitable = NVRTC_VERSIONS
            .into_iter()
            .filter(|&(major, oldest)| major <= driver_major && oldest <= architecture);
        let installation = locate(&suitable.map(|(major, _)| major).collect::<Vec<_>>())?;
        log::debug!("found {}", installation.library.display());
        let cache = cache::default_folder();
        Ok(Self { architecture, installation, nvrtc: OnceLock::new(), cache })
    }

    /// Keeps compiled kernels in another folder than the default, or nowhere.
    pub fn with_cache(self, folder: Option<PathBuf>) -> Self {
        Self { cache: folder, ..self }
    }

    /// Translates a kernel and compiles it, unless the cache has the result.
    pub fn compile(&self, source: &KernelSource) -> Result<Binary> {
        let translation = translate(source)?;
        let code = format!("{PRELUDE}{}", translation.code);
        // The library's size tells its releases apart without loading it.
        let inputs = (self.architecture, self.installation.bytes, OPTIONS);
        let entry = self
            .cache
            .as_ref()
            .map(|folder| Entry::new(folder, &source.name, format!("{inputs:?}{code}").as_bytes()));
        if let Some(image) = entry.as_ref().and_then(Entry::read) {
            return Ok(Binary { translation, image, cached: true });
        }
        let nvrtc = self.nvrtc.get_or_init(|| Nvrtc::load(&self.installation));
        let image = nvrtc.as_ref().map_err(Error::clone)?.compile(
            &source.name,
            &code,
            self.architecture,
        )?;
        if let Some(Err(error)) = entry.map(|entry| entry.write(&image)) {
            log::info!("kernel {} is not cached: {error}", source.name);
        }
        Ok(Binary { translation, image, cached: false })
    }
}
