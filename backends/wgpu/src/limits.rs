//! Whether a kernel fits the limits that a device was opened with.

use gpress_backend::naga::{AddressSpace, Module};
use gpress_backend::{Error, Result};

use crate::WgpuBackend;

impl WgpuBackend {
    /// Refuses a kernel with the name of the limit that the caller would have to raise.
    pub(crate) fn check_limits(&self, kernel: &str, module: &Module) -> Result<()> {
        let (mut storage_buffers, mut workgroup_bytes) = (0, 0);
        for (_, global) in module.global_variables.iter() {
            match global.space {
                AddressSpace::Storage { .. } => storage_buffers += 1,
                AddressSpace::WorkGroup => {
                    let bytes = module.types[global.ty].inner.size(module.to_ctx());
                    workgroup_bytes += bytes.next_multiple_of(16);
                }
                _ => {}
            }
        }
        let lanes = module.entry_points.first().map_or(0, |entry| entry.workgroup_size[0]);
        let limits = self.device.limits();
        macro_rules! check {
            ($limit:ident, $asked:expr) => {
                if $asked > limits.$limit {
                    let what = format!("wgpu's {} for kernel {kernel}", stringify!($limit));
                    return Err(Error::limit(&what, $asked.into(), limits.$limit.into()));
                }
            };
        }
        check!(max_storage_buffers_per_shader_stage, storage_buffers);
        check!(max_compute_invocations_per_workgroup, lanes);
        check!(max_compute_workgroup_size_x, lanes);
        check!(max_compute_workgroup_storage_size, workgroup_bytes);
        Ok(())
    }
}
