//! Compiling and dispatching kernels.

use std::borrow::Cow;
use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::Mutex;

use gpress_backend::naga::{AddressSpace, Module, StorageAccess};
use gpress_backend::{Dispatch, Error, Result};

use crate::{WgpuBackend, lock, raw};

const MAX_UNIFORMS: usize = 1024;
const WRITABLE: wgpu::BufferBindingType = wgpu::BufferBindingType::Storage { read_only: false };

/// Uniform buffers by their contents, so that a repeated call uploads nothing.
#[derive(Debug, Default)]
pub(crate) struct Uniforms(Mutex<HashMap<Vec<u32>, wgpu::Buffer>>);

#[derive(Debug)]
pub(crate) struct Pipeline {
    pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    entries: Vec<wgpu::BindGroupLayoutEntry>,
}

/// A dispatch with its bind group.
pub(crate) struct BoundKernel {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    workgroups: u32,
}

impl BoundKernel {
    pub(crate) fn dispatch(&self, pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(self.workgroups, 1, 1);
    }
}

impl WgpuBackend {
    pub(crate) fn create_pipeline(&self, name: &str, module: Module) -> Pipeline {
        let label = Some(name);
        let entries = layout_entries(&module);
        let layout = self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        });
        let pipeline_layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
        let checks = wgpu::ShaderRuntimeChecks {
            bounds_checks: false,
            force_loop_bounding: false,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: a `KernelSource` keeps its indices in bounds and ends its loops.
        let module = unsafe {
            self.device.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor { label, source },
                checks,
            )
        };
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        Pipeline { pipeline, layout, entries }
    }

    pub(crate) fn bind(&self, dispatch: &Dispatch<'_>) -> Result<BoundKernel> {
        let (workgroups, allowed) = (dispatch.workgroups, self.capabilities.max_workgroups);
        if workgroups > allowed {
            return Err(Error::limit("workgroups", workgroups.into(), allowed.into()));
        }
        let kernel: &Pipeline = dispatch.kernel.handle()?;
        let uniform = self.uniform(&dispatch.params)?;
        let mut entries = Vec::with_capacity(kernel.entries.len());
        let mut bound: Vec<(&wgpu::Buffer, bool)> = Vec::with_capacity(kernel.entries.len());
        for &wgpu::BindGroupLayoutEntry { binding, ty, .. } in &kernel.entries {
            let Some(at) = binding.checked_sub(1) else {
                entries
                    .push(wgpu::BindGroupEntry { binding, resource: uniform.as_entire_binding() });
                continue;
            };
            let slice = dispatch.bindings.get(at as usize).filter(|slice| slice.bytes > 0);
            let slice =
                slice.ok_or_else(|| Error::invalid(format!("binding {binding} is missing")))?;
            let buffer = raw(slice)?;
            let writes = matches!(ty, wgpu::BindingType::Buffer { ty: WRITABLE, .. });
            if bound.iter().any(|&(other, written)| other == buffer && (written || writes)) {
                return Err(Error::invalid(
                    "a buffer that a call writes has another use in it too",
                ));
            }
            bound.push((buffer, writes));
            let (offset, size) = (slice.offset, NonZeroU64::new(slice.bytes));
            let resource =
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size });
            entries.push(wgpu::BindGroupEntry { binding, resource });
        }
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &kernel.layout,
            entries: &entries,
        });
        Ok(BoundKernel { pipeline: kernel.pipeline.clone(), bind_group, workgroups })
    }

    fn uniform(&self, words: &[u32]) -> Result<wgpu::Buffer> {
        let mut uniforms = lock(&self.uniforms.0);
        if let Some(buffer) = uniforms.get(words) {
            return Ok(buffer.clone());
        }
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let buffer = self.create_filled(&bytes, wgpu::BufferUsages::UNIFORM)?;
        if uniforms.len() == MAX_UNIFORMS {
            uniforms.clear();
        }
        uniforms.insert(words.to_vec(), buffer.clone());
        Ok(buffer)
    }
}

/// Every declared resource, used or not, so that the layout does not depend on dead code.
fn layout_entries(module: &Module) -> Vec<wgpu::BindGroupLayoutEntry> {
    let entries = module.global_variables.iter().filter_map(|(_, global)| {
        let ty = match global.space {
            AddressSpace::Storage { access } => wgpu::BufferBindingType::Storage {
                read_only: !access.contains(StorageAccess::STORE),
            },
            _ => wgpu::BufferBindingType::Uniform,
        };
        Some(wgpu::BindGroupLayoutEntry {
            binding: global.binding.as_ref()?.binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        })
    });
    entries.collect()
}
