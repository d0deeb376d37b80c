//! Loading and launching kernels.

use std::borrow::Cow;
use std::ffi::c_void;
use std::ptr::{from_ref, null_mut};
use std::sync::Arc;

use cudarc::driver::sys::{self, CUfunction, CUmodule};
use gpress_backend::{Dispatch, Error, Result};
use gpress_cuda_writer::Parameter;

use crate::device::ALIGNMENT;
use crate::driver::{Queue, check, output};
use crate::nvrtc::c_string;
use crate::{Binary, CudaBackend};

#[derive(Debug)]
pub(crate) struct Function {
    queue: Arc<Queue>,
    module: CUmodule,
    function: CUfunction,
    workgroup_size: [u32; 3],
    parameters: Vec<Parameter>,
}

// SAFETY: the driver's handles may be used from any thread, and from several at once.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

impl Function {
    pub fn load(queue: &Arc<Queue>, Binary { translation, image, .. }: Binary) -> Result<Self> {
        let entry = c_string(&translation.entry)?;
        // SAFETY: the image is NVRTC's output, whole, and the call fills in its first argument.
        let module = queue
            .enter(|_| unsafe { output(|it| sys::cuModuleLoadData(it, image.as_ptr().cast())) })?;
        let mut loaded = Self {
            queue: Arc::clone(queue),
            module,
            function: null_mut(),
            workgroup_size: translation.workgroup_size,
            parameters: translation.parameters,
        };
        // SAFETY: the module is loaded, and the call fills in its first argument.
        loaded.function = queue.enter(|_| unsafe {
            output(|it| sys::cuModuleGetFunction(it, module, entry.as_ptr()))
        })?;
        Ok(loaded)
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and no kernel is left to launch it again.
        self.queue.release(|| unsafe { sys::cuModuleUnload(self.module) });
    }
}

/// The values that one [`Parameter`] stands for.
enum Argument<'a> {
    Uniform(Cow<'a, [u32]>),
    /// The address and the size.
    Storage([u64; 2]),
}

impl CudaBackend {
    pub(crate) fn launch(&self, dispatch: &Dispatch<'_>) -> Result<()> {
        let kernel: &Function = dispatch.kernel.handle()?;
        self.check_owner(&kernel.queue, "kernel")?;
        let arguments = kernel.parameters.iter().map(|&it| self.argument(it, dispatch));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let mut pointers: Vec<*const c_void> = Vec::with_capacity(2 * arguments.len());
        for argument in &arguments {
            match argument {
                Argument::Uniform(words) => pointers.push(words.as_ptr().cast()),
                Argument::Storage(pair) => {
                    pointers.extend(pair.iter().map(|it| from_ref(it).cast()))
                }
            }
        }
        // CUDA refuses an empty grid.
        if dispatch.workgroups == 0 {
            return Ok(());
        }
        let (grid, [x, y, z]) = (dispatch.workgroups, kernel.workgroup_size);
        let pointers = pointers.as_mut_ptr().cast();
        // SAFETY: there is a pointer to a value of the right size for each of the function's
        // arguments, which the call only copies. A `KernelSource` stays inside its buffers.
        self.queue.enter(|stream| unsafe {
            check(sys::cuLaunchKernel(
                kernel.function,
                grid,
                1,
                1,
                x,
                y,
                z,
                0,
                stream,
                pointers,
                null_mut(),
            ))
        })
    }

    fn argument<'a>(&self, parameter: Parameter, of: &'a Dispatch<'_>) -> Result<Argument<'a>> {
        match parameter {
            Parameter::Uniform { bytes } => {
                // The words may stop short of the padding at the struct's end.
                let mut words = Cow::Borrowed(&of.params[..]);
                if words.len() < bytes as usize / 4 {
                    words.to_mut().resize(bytes as usize / 4, 0);
                }
                Ok(Argument::Uniform(words))
            }
            Parameter::Storage { binding, min_bytes } => {
                let slice = of.bindings.get(binding as usize - 1);
                let slice =
                    slice.ok_or_else(|| Error::invalid(format!("binding {binding} is missing")))?;
                if slice.bytes < min_bytes.into() || !slice.offset.is_multiple_of(ALIGNMENT) {
                    return Err(Error::invalid(format!(
                        "binding {binding} needs at least {min_bytes} bytes at a multiple of \
                         {ALIGNMENT}, and has {} at {}",
                        slice.bytes, slice.offset
                    )));
                }
                Ok(Argument::Storage([self.start(*slice)?, slice.bytes]))
            }
        }
    }
}
