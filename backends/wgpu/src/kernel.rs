//! Compiling and dispatching kernels.

use std::borrow::Cow;
use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::Mutex;

use gpress_backend::naga::{AddressSpace, Module, StorageAccess};
use gpress_backend::{Dispatch, Error, Result};

use crate::{WgpuBackend, lock, raw};

const MAX_UNIFORMS: usize = 1024;

/// Uniform buffers by their contents, so that a repeated call uploads nothing.
#[derive(Debug, Default)]
pub(crate) struct Uniforms(Mutex<HashMap<Vec<u32>, wgpu::Buffer>>);

#[derive(Debug)]
pub(crate) struct Pipeline {
    pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    bindings: Vec<u32>,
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
        Pipeline { pipeline, layout, bindings: entries.iter().map(|entry| entry.binding).collect() }
    }

    pub(crate) fn record_dispatch(
        &self,
        pass: &mut wgpu::ComputePass<'_>,
        dispatch: &Dispatch<'_>,
    ) -> Result<()> {
        let kernel: &Pipeline = dispatch.kernel.handle()?;
        let uniform = self.uniform(&dispatch.params)?;
        let entry = |&binding: &u32| {
            let resource = match binding.checked_sub(1) {
                None => uniform.as_entire_binding(),
                Some(at) => {
                    let slice = dispatch.bindings.get(at as usize).filter(|slice| slice.bytes > 0);
                    let slice = slice
                        .ok_or_else(|| Error::invalid(format!("binding {binding} is missing")))?;
                    wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                        buffer: raw(slice)?,
                        offset: slice.offset,
                        size: NonZeroU64::new(slice.bytes),
                    })
                }
            };
            Ok(wgpu::BindGroupEntry { binding, resource })
        };
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &kernel.layout,
            entries: &kernel.bindings.iter().map(entry).collect::<Result<Vec<_>>>()?,
        });
        pass.set_pipeline(&kernel.pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(dispatch.workgroups, 1, 1);
        Ok(())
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
