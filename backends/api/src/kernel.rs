//! Kernels, as source and compiled.

use std::any::Any;
use std::sync::Arc;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::{Error, Result};

/// A compute kernel in WGSL.
///
/// It has one entry point, `main`. Its resources are in group 0: a uniform at binding 0, and
/// storage buffers from binding 1 on. Backends run it without bounds checks, loop bounding or
/// zeroed workgroup memory, so it must keep every index in bounds, end every loop and write
/// workgroup memory before reading it, whatever its buffers hold.
///
/// A `u32` constant named `RESIDENT_WORKGROUPS` is a hint that so many workgroups should share a
/// multiprocessor, for compilers that would otherwise spend too many registers.
#[derive(Clone, Debug)]
pub struct KernelSource {
    /// A name for logs, profilers and errors: letters, digits and underscores.
    pub name: String,
    /// The whole text.
    pub wgsl: String,
    /// For each line of the text, the file and the line that it came from. May be empty.
    pub origins: Vec<(&'static str, u32)>,
}

/// A kernel as valid naga IR.
#[derive(Debug)]
pub struct ParsedKernel {
    /// The IR.
    pub module: naga::Module,
    /// What validation found out about it.
    pub info: ModuleInfo,
}

impl KernelSource {
    /// Parses and validates the text. An error names the file and line.
    pub fn parse(&self) -> Result<ParsedKernel> {
        let module = naga::front::wgsl::parse_str(&self.wgsl)
            .map_err(|error| self.error_at(error.location(&self.wgsl), &error))?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(&module)
            .map_err(|error| self.error_at(error.location(&self.wgsl), error.as_inner()))?;
        Ok(ParsedKernel { module, info })
    }

    fn error_at(&self, at: Option<naga::SourceLocation>, error: &dyn std::error::Error) -> Error {
        let line = at.map_or(1, |at| at.line_number);
        let (file, line) = match self.origins.get(line as usize - 1) {
            Some(&origin) => origin,
            None => ("source", line),
        };
        let causes: Vec<String> = std::iter::successors(Some(error), |error| error.source())
            .map(ToString::to_string)
            .collect();
        Error::device(format!("kernel {}: {file}:{line}: {}", self.name, causes.join(": ")))
    }
}

/// A compiled kernel. Clones share it.
#[derive(Clone, Debug)]
pub struct Kernel(Arc<dyn Any + Send + Sync>);

impl Kernel {
    /// Wraps a backend's own handle.
    pub fn new(handle: impl Any + Send + Sync) -> Self {
        Self(Arc::new(handle))
    }

    /// The backend's own handle.
    pub fn handle<T: Any>(&self) -> Result<&T> {
        self.0.downcast_ref().ok_or_else(|| Error::invalid("the kernel belongs to another backend"))
    }
}
