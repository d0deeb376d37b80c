//! Finding and opening adapters.

use std::sync::{Arc, OnceLock};

use gpress_backend::{Capabilities, DeviceInfo, Error, ErrorKind, Result};
use wgpu::{DeviceType, Features};

use crate::{WgpuBackend, device_error};

const NVIDIA: u32 = 0x10de;

impl WgpuBackend {
    /// The adapters of this machine, the best first.
    pub fn list() -> Vec<DeviceInfo> {
        adapters().iter().map(|adapter| describe(&adapter.get_info())).collect()
    }

    /// Opens the best adapter that `accept` agrees to, with all its limits.
    pub fn open(accept: impl FnMut(&DeviceInfo) -> bool) -> Result<Self> {
        let adapter = find(accept)?;
        let features = adapter.features() & (Features::SHADER_INT64 | Features::SUBGROUP);
        Self::request(&adapter, features, adapter.limits())
    }

    /// Like [`Self::open`], but held to WebGPU's default limits and no optional features, as the
    /// least capable GPU is.
    pub fn open_baseline(accept: impl FnMut(&DeviceInfo) -> bool) -> Result<Self> {
        let mut backend = Self::request(&find(accept)?, Features::empty(), Default::default())?;
        backend.capabilities.rounds_to_nearest = false;
        Ok(backend)
    }

    fn request(adapter: &wgpu::Adapter, features: Features, limits: wgpu::Limits) -> Result<Self> {
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            label: Some("gpress"),
            required_features: features,
            required_limits: limits,
            ..Default::default()
        }))
        .map_err(device_error)?;
        let backend = Self::new(device, queue);
        let lost = Arc::clone(&backend.lost);
        backend.device.set_device_lost_callback(move |_, reason| {
            lost.get_or_init(|| reason);
        });
        Ok(backend)
    }

    /// Works on the caller's device, under the features and limits that it was opened with.
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let (info, limits) = (device.adapter_info(), device.limits());
        let capabilities = Capabilities {
            info: describe(&info),
            int64: device.features().contains(Features::SHADER_INT64),
            subgroups: device.features().contains(Features::SUBGROUP),
            // Only where the tests have shown it.
            rounds_to_nearest: info.vendor == NVIDIA || info.driver == "llvmpipe",
            max_buffer_bytes: limits.max_buffer_size,
            max_binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
            binding_alignment: limits.min_storage_buffer_offset_alignment.max(16).into(),
            max_workgroup_bytes: limits.max_compute_workgroup_storage_size,
            max_workgroup_size: limits
                .max_compute_invocations_per_workgroup
                .min(limits.max_compute_workgroup_size_x),
            max_workgroups: limits.max_compute_workgroups_per_dimension,
        };
        let (uniforms, staging, lost) = Default::default();
        Self { device, queue, capabilities, uniforms, staging, lost }
    }
}

fn find(mut accept: impl FnMut(&DeviceInfo) -> bool) -> Result<wgpu::Adapter> {
    let found = adapters().into_iter().find(|adapter| accept(&describe(&adapter.get_info())));
    found.ok_or_else(|| {
        Error::new(ErrorKind::Unavailable, "wgpu found no suitable Vulkan, Metal or DX12 adapter")
    })
}

fn adapters() -> Vec<wgpu::Adapter> {
    // Creating an instance loads every driver, which is slow and not safe on several threads in
    // all of them.
    static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();
    let instance = INSTANCE.get_or_init(|| {
        let descriptor = wgpu::InstanceDescriptor {
            backends: wgpu::Backends::PRIMARY,
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        };
        wgpu::Instance::new(descriptor.with_env())
    });
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

fn describe(info: &wgpu::AdapterInfo) -> DeviceInfo {
    DeviceInfo {
        backend: "wgpu",
        name: info.name.clone(),
        driver: format!("{:?} {} {}", info.backend, info.driver, info.driver_info)
            .trim()
            .to_owned(),
        pci_address: Some(info.device_pci_bus_id.clone()).filter(|address| !address.is_empty()),
        software: info.device_type == DeviceType::Cpu,
    }
}
