//! Finding NVRTC, without loading it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gpress_backend::Result;

use crate::driver::unavailable;

/// Where a toolkit keeps its libraries, on Linux and on Windows.
const TOOLKIT_FOLDERS: [&str; 4] = ["lib64", "lib", "bin", "bin/x64"];
/// Where the wheels for CUDA 13 and 12 keep theirs, in a folder of Python packages.
const WHEEL_FOLDERS: [&str; 4] =
    ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib", "nvidia/cu13/bin/x86_64", "nvidia/cuda_nvrtc/bin"];

/// A copy of NVRTC.
#[derive(Debug)]
pub(crate) struct Installation {
    pub library: PathBuf,
    /// The library's size.
    pub bytes: u64,
    major: u32,
}

impl Installation {
    fn find(folder: &Path, major: u32) -> Option<Self> {
        let library = folder.join(match cfg!(windows) {
            true => format!("nvrtc64_{major}0_0.dll"),
            false => format!("libnvrtc.so.{major}"),
        });
        let bytes = library.metadata().ok()?.len();
        Some(Self { library, bytes, major })
    }

    /// The libraries of built-in functions beside NVRTC, which it opens by name alone.
    pub fn builtins(&self) -> impl Iterator<Item = PathBuf> {
        let prefix = match cfg!(windows) {
            true => format!("nvrtc-builtins64_{}", self.major),
            false => format!("libnvrtc-builtins.so.{}.", self.major),
        };
        let files = self.library.parent().and_then(|folder| folder.read_dir().ok());
        let files = files.into_iter().flatten().flatten();
        files
            .filter(move |it| it.file_name().to_string_lossy().starts_with(&prefix))
            .map(|it| it.path())
    }
}

/// The first NVRTC of one of these major versions. `GPRESS_NVRTC` names the only folder to look in.
pub(crate) fn locate(majors: &[u32]) -> Result<Installation> {
    let search = |folders: Vec<PathBuf>| {
        let find = |folder| majors.iter().find_map(move |&major| Installation::find(folder, major));
        folders.iter().map(PathBuf::as_path).find_map(find)
    };
    let versions = majors.iter().map(u32::to_string).collect::<Vec<_>>().join(" or ");
    if let Some(folder) = folder_in("GPRESS_NVRTC") {
        let missing =
            format!("NVRTC {versions} is missing from GPRESS_NVRTC ({})", folder.display());
        return search(vec![folder]).ok_or_else(|| unavailable(missing));
    }
    search(system_folders()).or_else(|| search(wheel_folders())).ok_or_else(|| {
        let wheel = if majors == [12] { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
        unavailable(format!(
            "NVRTC {versions} is missing: run `pip install {wheel}`, or set GPRESS_NVRTC to its \
             folder"
        ))
    })
}

/// The folder that an environment variable names. An empty one counts as unset.
pub(crate) fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The loader's path, then toolkits, then the folders that distributions install to.
fn system_folders() -> Vec<PathBuf> {
    let loader = env::var_os(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" });
    let loader = loader.iter().flat_map(env::split_paths);
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().filter_map(folder_in);
    let toolkits = named.chain(["/usr/local/cuda", "/opt/cuda", "/usr"].map(PathBuf::from));
    let debian = PathBuf::from(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH));
    loader
        .chain(within(toolkits, TOOLKIT_FOLDERS))
        .chain([debian])
        .filter(|it| it.is_absolute())
        .collect()
}

/// Only Python itself knows where its packages are, among virtual environments, pyenv and conda.
fn wheel_folders() -> Vec<PathBuf> {
    let output = Command::new(if cfg!(windows) { "python" } else { "python3" })
        .args(["-X", "utf8", "-c", r"import sys; print(*sys.path, sep='\n')"])
        .stdin(Stdio::null())
        .output();
    let path = output.map(|output| output.stdout).unwrap_or_default();
    let path = String::from_utf8_lossy(&path);
    // The list starts with the working folder, which is no place to load code from.
    within(path.lines().map(PathBuf::from).filter(|it| it.is_absolute()), WHEEL_FOLDERS).collect()
}

fn within(
    roots: impl Iterator<Item = PathBuf>,
    folders: [&str; 4],
) -> impl Iterator<Item = PathBuf> {
    roots.flat_map(move |root| folders.map(|folder| root.join(folder)))
}
