//! What every codec needs above a backend: arrays on the device, a kernel cache and a buffer pool.

mod call;
pub(crate) mod composer;
mod export;
mod pool;
mod recorder;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

// Every call looks its kernels up, and the standard hasher takes microseconds over a recipe.
use foldhash::HashMap;
use gpress_backend::{Backend, Buffer, Capabilities, Command, Kernel};

pub(crate) use self::call::{Call, Submitted};
use self::composer::{File, Recipe, shader};
pub(crate) use self::export::Export;
use self::pool::Pool;
pub(crate) use self::pool::Pooled;
pub use self::recorder::Recorder;
use crate::{Array, ArrayView, DType, Layout, Order, Result};

/// An open GPU, from [`Device::gpu`](crate::Device::gpu). Clones share it.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    /// A cell for each kernel, so that compiling one does not hold up the users of another.
    kernels: Mutex<HashMap<Recipe, Arc<OnceLock<Result<Kernel>>>>>,
    tables: Mutex<HashMap<&'static str, Buffer>>,
    pool: Pool,
}

/// Values in a device buffer, with a type, a shape and strides.
#[derive(Clone, Debug)]
pub struct DeviceArray {
    buffer: Buffer,
    layout: Layout,
}

impl DeviceArray {
    /// Views a buffer through a layout.
    pub fn new(buffer: Buffer, layout: Layout) -> Result<Self> {
        layout.check_fits(buffer.bytes())?;
        Ok(Self { buffer, layout })
    }

    /// The memory that the layout indexes.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The type, shape and strides.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }
}

impl Gpu {
    pub(crate) fn new(backend: impl Backend) -> Self {
        log::info!("opened {:?}", backend.capabilities());
        let backend = Box::new(backend);
        let (kernels, tables, pool) = Default::default();
        Self(Arc::new(Shared { backend, kernels, tables, pool }))
    }

    /// The backend, for raw commands and reads.
    pub fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// The device's features and limits.
    pub fn capabilities(&self) -> &Capabilities {
        self.backend().capabilities()
    }

    /// A buffer of at least `bytes`, with unspecified contents.
    pub fn allocate(&self, bytes: u64) -> Result<Buffer> {
        self.backend().allocate(allocation_size(bytes))
    }

    /// A C-order array with unspecified values.
    pub fn allocate_array(&self, dtype: DType, shape: &[usize]) -> Result<DeviceArray> {
        let layout = Layout::new(dtype, shape)?;
        DeviceArray::new(self.allocate(layout.dense_bytes() as u64)?, layout)
    }

    /// Copies an array to the device, in C order.
    pub fn upload(&self, values: &ArrayView<'_>) -> Result<DeviceArray> {
        let array = self.allocate_array(values.layout().dtype(), values.layout().shape())?;
        self.write(&array.buffer, &values.dense_bytes()?)?;
        Ok(array)
    }

    /// Waits for the work so far, and copies an array to the host, in C order.
    pub fn download(&self, array: &DeviceArray) -> Result<Array> {
        let layout = &array.layout;
        let mut values = Array::zeros(layout.dtype(), layout.shape(), Order::C)?;
        let span = layout.span();
        let start = span.start / 8 * 8;
        if layout.order() == Some(Order::C) && start == span.start {
            self.backend().read(&array.buffer, start as u64, values.bytes_mut())?;
        } else {
            let mut bytes = crate::array::zeroed(span.end - start)?;
            self.backend().read(&array.buffer, start as u64, &mut bytes)?;
            let offset = layout.offset() - start / layout.dtype().size();
            let moved = Layout::strided(layout.dtype(), layout.shape(), layout.strides(), offset)?;
            values.view_mut().copy_from(&ArrayView::from_bytes(&bytes, moved)?)?;
        }
        Ok(values)
    }

    /// Copies bytes to the start of a buffer.
    pub fn write(&self, buffer: &Buffer, data: &[u8]) -> Result<()> {
        let to = buffer.slice(0, data.len().next_multiple_of(4) as u64)?;
        self.backend().submit(&[Command::Write { to, data }])
    }

    /// A constant table on the device, built and uploaded on first use.
    pub(crate) fn table(&self, name: &'static str, build: fn() -> Vec<u32>) -> Result<Buffer> {
        if let Some(buffer) = lock(&self.0.tables).get(name) {
            return Ok(buffer.clone());
        }
        let words = build();
        let buffer = self.allocate(4 * words.len() as u64)?;
        self.write(&buffer, bytemuck::cast_slice(&words))?;
        lock(&self.0.tables).insert(name, buffer.clone());
        Ok(buffer)
    }

    /// What every kernel includes, with the 64-bit arithmetic that suits the device.
    pub(crate) fn common_files(&self) -> [File; 3] {
        let (native, pairs) = (shader!("shared/wide_native"), shader!("shared/wide_pairs"));
        let wide = if self.capabilities().int64 { native } else { pairs };
        [shader!("shared/bits"), wide, shader!("shared/status")]
    }

    /// The kernel for a recipe, compiled on first use.
    pub(crate) fn kernel(&self, recipe: Recipe) -> Result<Kernel> {
        let cell = lock(&self.0.kernels).entry(recipe.clone()).or_default().clone();
        let kernel = cell.get_or_init(|| {
            let started = Instant::now();
            let source = recipe.compose()?;
            let kernel = self.backend().compile(&source)?;
            log::debug!("compiled {} in {:.0?}", source.name, started.elapsed());
            Ok(kernel)
        });
        if kernel.is_err() {
            // The cause may pass, as a lack of memory does.
            lock(&self.0.kernels).remove(&recipe);
        }
        kernel.clone()
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.capabilities().info).finish()
    }
}

/// Whole rows of four values, so that kernels can use their widest loads.
fn allocation_size(bytes: u64) -> u64 {
    bytes.max(1).checked_next_multiple_of(32).unwrap_or(u64::MAX)
}

/// The caches behind these locks stay valid even if a holder panics.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
