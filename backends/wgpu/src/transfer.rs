//! Copies between host and device, through reused staging buffers.
//!
//! `Queue::write_buffer` maps fresh memory for each call, and the page faults cost more than the
//! copy. Here the host fills or drains one staging buffer while the device copies another.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};

use gpress_backend::{Result, Slice};
use rayon::prelude::*;
use wgpu::{BufferUsages, MapMode};

use crate::{WgpuBackend, device_error, lock, raw};

/// Writes up to this size travel inside the command list.
pub(crate) const SMALL_WRITE_BYTES: usize = 64 << 10;
const PIECE_BYTES: usize = 16 << 20;
/// What one thread copies of a piece.
const THREAD_BYTES: usize = 1 << 20;
const PIECES_IN_FLIGHT: usize = 3;
const MAX_IDLE: usize = 8;

/// Staging buffers between uses. Those for uploads are mapped or being mapped.
#[derive(Debug, Default)]
pub(crate) struct Staging {
    uploads: Mutex<VecDeque<Mapping>>,
    downloads: Mutex<VecDeque<wgpu::Buffer>>,
}

/// A staging buffer that becomes mapped once the device has finished with it.
#[derive(Debug)]
struct Mapping {
    buffer: wgpu::Buffer,
    submission: Option<wgpu::SubmissionIndex>,
    mapped: Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
}

impl WgpuBackend {
    pub(crate) fn create_buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    fn create_mapped(&self, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
        let size = staging_size(bytes);
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: true };
        self.device.create_buffer(&descriptor)
    }

    pub(crate) fn create_filled(&self, data: &[u8], usage: BufferUsages) -> Result<wgpu::Buffer> {
        let buffer = self.create_mapped(data.len(), usage);
        fill(&buffer, data)?;
        Ok(buffer)
    }

    pub(crate) fn upload(&self, to: Slice<'_>, data: &[u8]) -> Result<()> {
        for (offset, piece) in (to.offset..).step_by(PIECE_BYTES).zip(data.chunks(PIECE_BYTES)) {
            let buffer = self.upload_buffer(piece.len())?;
            fill(&buffer, piece)?;
            let mut encoder = self.encoder();
            encoder.copy_buffer_to_buffer(&buffer, 0, raw(&to)?, offset, whole_words(piece));
            let mapping = self.submit_and_map(encoder, buffer, MapMode::Write);
            keep(&self.staging.uploads, mapping);
        }
        Ok(())
    }

    /// The oldest staging buffer of the right size, or a new one while only a few exist.
    fn upload_buffer(&self, bytes: usize) -> Result<wgpu::Buffer> {
        let mut idle = lock(&self.staging.uploads);
        let fits = |mapping: &Mapping| mapping.buffer.size() == staging_size(bytes);
        let enough = idle.iter().filter(|mapping| fits(mapping)).count() >= PIECES_IN_FLIGHT;
        let oldest = idle.iter().position(fits).filter(|_| enough).and_then(|at| idle.remove(at));
        drop(idle);
        match oldest {
            Some(mapping) => self.wait(mapping),
            None => Ok(self.create_mapped(bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)),
        }
    }

    pub(crate) fn download(&self, from: Slice<'_>, into: &mut [u8]) -> Result<()> {
        if into.is_empty() {
            return self.wait_for(None);
        }
        let mut in_flight = VecDeque::new();
        for (offset, piece) in
            (from.offset..).step_by(PIECE_BYTES).zip(into.chunks_mut(PIECE_BYTES))
        {
            let size = staging_size(piece.len());
            let mut idle = lock(&self.staging.downloads);
            let reused =
                idle.iter().position(|it| it.size() == size).and_then(|at| idle.remove(at));
            drop(idle);
            let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
            let buffer = reused.unwrap_or_else(|| self.create_buffer(size, usage));
            let mut encoder = self.encoder();
            encoder.copy_buffer_to_buffer(raw(&from)?, offset, &buffer, 0, whole_words(piece));
            in_flight.push_back((self.submit_and_map(encoder, buffer, MapMode::Read), piece));
            if in_flight.len() == PIECES_IN_FLIGHT {
                in_flight
                    .pop_front()
                    .map(|(mapping, piece)| self.drain(mapping, piece))
                    .transpose()?;
            }
        }
        in_flight.into_iter().try_for_each(|(mapping, piece)| self.drain(mapping, piece))
    }

    fn drain(&self, mapping: Mapping, into: &mut [u8]) -> Result<()> {
        let buffer = self.wait(mapping)?;
        let view = buffer.get_mapped_range(..).map_err(device_error)?;
        let parts = into.par_chunks_mut(THREAD_BYTES).zip(view.par_chunks(THREAD_BYTES));
        parts.for_each(|(to, from)| to.copy_from_slice(&from[..to.len()]));
        drop(view);
        buffer.unmap();
        keep(&self.staging.downloads, buffer);
        Ok(())
    }

    fn submit_and_map(
        &self,
        encoder: wgpu::CommandEncoder,
        buffer: wgpu::Buffer,
        mode: MapMode,
    ) -> Mapping {
        let submission = self.queue.submit([encoder.finish()]);
        let (sender, mapped) = channel();
        // Nobody listens if the buffer has left the pool.
        buffer.map_async(mode, .., move |result| drop(sender.send(result)));
        Mapping { buffer, submission, mapped }
    }

    fn wait(&self, mapping: Mapping) -> Result<wgpu::Buffer> {
        self.wait_for(mapping.submission)?;
        // Another thread's poll may have taken the callback, and be about to run it.
        mapping.mapped.recv().map_err(device_error)?.map_err(device_error)?;
        Ok(mapping.buffer)
    }
}

/// Copies `data` to the start of a mapped buffer, and unmaps it.
fn fill(buffer: &wgpu::Buffer, data: &[u8]) -> Result<()> {
    let copy = |(at, part): (usize, &[u8])| -> Result<()> {
        let start = (at * THREAD_BYTES) as u64;
        let range = start..start + whole_words(part);
        let mut view = buffer.get_mapped_range_mut(range).map_err(device_error)?;
        view.slice(..part.len()).copy_from_slice(part);
        Ok(())
    };
    data.par_chunks(THREAD_BYTES).enumerate().try_for_each(copy)?;
    buffer.unmap();
    Ok(())
}

fn keep<T>(idle: &Mutex<VecDeque<T>>, item: T) {
    let mut idle = lock(idle);
    if idle.len() == MAX_IDLE {
        idle.pop_front();
    }
    idle.push_back(item);
}

/// Few distinct sizes, so that buffers are reused.
fn staging_size(bytes: usize) -> u64 {
    bytes.max(256).next_power_of_two() as u64
}

fn whole_words(bytes: &[u8]) -> u64 {
    bytes.len().next_multiple_of(4) as u64
}
