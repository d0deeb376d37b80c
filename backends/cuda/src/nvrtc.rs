//! NVIDIA's run-time compiler.
//!
//! cudarc can only load it by fixed names from the loader's path, which misses Python's wheels and
//! may find a version that is too new for the driver. So the few calls are bound here.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};

use gpress_backend::{Error, Result};
use libloading::{Library, Symbol};

use crate::driver::unavailable;
use crate::locate::Installation;

/// Warnings are off, since generated code has unused variables.
pub(crate) const OPTIONS: [&str; 2] = ["--std=c++17", "--disable-warnings"];

type Status = c_int;
type Program = *mut c_void;
type Text = *const c_char;

/// The library, which is never unloaded: it leaves handlers behind for the end of the process.
#[derive(Debug)]
pub(crate) struct Nvrtc(ManuallyDrop<Library>);

/// Calls a function of NVRTC, given with the types of its arguments in `nvrtc.h`, inside `unsafe`.
macro_rules! call {
    ($nvrtc:expr, $name:expr, $($argument:expr => $type:ty),*) => {
        $nvrtc.symbol::<unsafe extern "C" fn($($type),*) -> Status>($name)
            .and_then(|function| $nvrtc.check(function($($argument),*)))
    };
}

impl Nvrtc {
    pub fn load(installation: &Installation) -> Result<Self> {
        // SAFETY: loading NVIDIA's libraries has no preconditions.
        let open = |path| unsafe { Library::new(path) }.map(ManuallyDrop::new);
        // Once loaded they are found by name. If one fails to, NVRTC reports what it misses.
        installation.builtins().for_each(|path| drop(open(path)));
        let path = &installation.library;
        open(path.clone()).map(Self).map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            unavailable(format!("cannot load {}: {cause}", path.display()))
        })
    }

    /// A cubin for the architecture. If that is newer than NVRTC, PTX for the driver to finish.
    pub fn compile(&self, name: &str, code: &str, architecture: u32) -> Result<Vec<u8>> {
        let known = self.newest_architecture_up_to(architecture)?;
        let (target, format) =
            if known == architecture { ("sm", "CUBIN") } else { ("compute", "PTX") };
        let target = format!("--gpu-architecture={target}_{known}");
        let options =
            OPTIONS.into_iter().chain([&*target]).map(c_string).collect::<Result<Vec<_>>>()?;
        let options: Vec<Text> = options.iter().map(|option| option.as_ptr()).collect();
        let (code, file) = (c_string(code)?, c_string(&format!("{name}.cu"))?);
        let mut program: Program = null_mut();
        // SAFETY: the strings end in zero and outlive the calls, and the program is used only
        // between its creation and its destruction.
        unsafe {
            call!(self, "nvrtcCreateProgram", &mut program => *mut Program, code.as_ptr() => Text,
                file.as_ptr() => Text, 0 => c_int, null() => *const Text, null() => *const Text)?;
            let compiled = call!(self, "nvrtcCompileProgram", program => Program,
                options.len() as c_int => c_int, options.as_ptr() => *const Text);
            let image = compiled.and_then(|()| self.output(program, format)).map_err(|error| {
                let log = self.output(program, "ProgramLog").unwrap_or_default();
                let log = String::from_utf8_lossy(&log);
                log::debug!("{log}");
                let cause = log.lines().find(|line| line.contains("error")).unwrap_or_default();
                Error::device(format!("kernel {name}: {error}: {}", cause.trim_end_matches('\0')))
            });
            call!(self, "nvrtcDestroyProgram", &mut program => *mut Program).and(image)
        }
    }

    fn newest_architecture_up_to(&self, limit: u32) -> Result<u32> {
        let mut count = 0;
        // SAFETY: the first call writes one number, and the second as many as that says.
        let known = unsafe {
            call!(self, "nvrtcGetNumSupportedArchs", &mut count => *mut c_int)?;
            let mut known = vec![0; count as usize];
            call!(self, "nvrtcGetSupportedArchs", known.as_mut_ptr() => *mut c_int)?;
            known
        };
        let newest = known.into_iter().map(|it| it as u32).filter(|&it| it <= limit).max();
        newest.ok_or_else(|| unavailable(format!("this NVRTC does not compile for sm_{limit}")))
    }

    /// # Safety
    /// The program must be alive, and `what` one of `CUBIN`, `PTX` and `ProgramLog`.
    unsafe fn output(&self, program: Program, what: &str) -> Result<Vec<u8>> {
        let (get, mut size) = (format!("nvrtcGet{what}"), 0);
        // SAFETY: the second call writes as many bytes as the first says, a text's zero included.
        unsafe {
            call!(self, &format!("{get}Size"), program => Program, &mut size => *mut usize)?;
            let mut bytes = vec![0; size];
            call!(self, &get, program => Program, bytes.as_mut_ptr() => *mut u8)?;
            Ok(bytes)
        }
    }

    /// # Safety
    /// `F` must be the function's type.
    unsafe fn symbol<F>(&self, name: &str) -> Result<Symbol<'_, F>> {
        // SAFETY: the caller's promise.
        unsafe { self.0.get(name) }.map_err(|_| unavailable(format!("NVRTC lacks {name}")))
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: this is the function's type, and it gives a static string for any status.
        let text = unsafe {
            let describe =
                self.symbol::<unsafe extern "C" fn(Status) -> Text>("nvrtcGetErrorString")?;
            CStr::from_ptr(describe(status))
        };
        Err(Error::device(text.to_string_lossy()))
    }
}

pub(crate) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| Error::invalid(error.to_string()))
}
