//! Putting commands into a command encoder, which may be the caller's.
//!
//! A bad command spoils its whole encoder, and wgpu says so only when that is finished. So all that
//! can fail is done first, and the encoder gets either every command or none.

use gpress_backend::{Command, Error, Result, Slice};
use wgpu::BufferUsages;

use crate::kernel::BoundKernel;
use crate::{WgpuBackend, check_usage, raw};

/// A command that has been checked, and has all its resources.
pub(crate) enum Step {
    Clear(Place, u64),
    Copy { from: Place, to: Place, bytes: u64 },
    Dispatch(BoundKernel),
}

/// A buffer and an offset.
type Place = (wgpu::Buffer, u64);

impl WgpuBackend {
    /// Appends commands to the caller's encoder. After an error it is as it was.
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        commands: &[Command<'_>],
    ) -> Result<()> {
        encode(encoder, &self.guarded(|| self.prepare(commands))?);
        Ok(())
    }

    pub(crate) fn prepare(&self, commands: &[Command<'_>]) -> Result<Vec<Step>> {
        let source = |slice| place(slice, BufferUsages::COPY_SRC);
        let destination = |slice| place(slice, BufferUsages::COPY_DST);
        let step = |command| match command {
            &Command::Write { to, data } => {
                let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
                let from = (self.create_filled(data, usage)?, 0);
                Ok(Step::Copy { from, to: destination(to)?, bytes: to.bytes })
            }
            &Command::Clear(slice) => Ok(Step::Clear(destination(slice)?, slice.bytes)),
            &Command::Copy { from, to } => {
                if from.bytes != to.bytes || raw(&from)? == raw(&to)? {
                    return Err(Error::invalid("a copy needs equal slices of different buffers"));
                }
                Ok(Step::Copy { from: source(from)?, to: destination(to)?, bytes: to.bytes })
            }
            Command::Dispatch(dispatch) => self.bind(dispatch).map(Step::Dispatch),
        };
        commands.iter().map(step).collect()
    }
}

pub(crate) fn encode(encoder: &mut wgpu::CommandEncoder, steps: &[Step]) {
    for group in steps.chunk_by(|a, b| matches!((a, b), (Step::Dispatch(_), Step::Dispatch(_)))) {
        match &group[0] {
            Step::Clear((buffer, offset), bytes) => {
                encoder.clear_buffer(buffer, *offset, Some(*bytes));
            }
            Step::Copy { from, to, bytes } => {
                encoder.copy_buffer_to_buffer(&from.0, from.1, &to.0, to.1, *bytes);
            }
            // Each pass costs command buffers and barriers of its own.
            Step::Dispatch(_) => {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                for step in group {
                    if let Step::Dispatch(kernel) = step {
                        kernel.dispatch(&mut pass);
                    }
                }
            }
        }
    }
}

fn place(slice: Slice<'_>, usage: BufferUsages) -> Result<Place> {
    let buffer = raw(&slice)?;
    check_usage(buffer, usage)?;
    Ok((buffer.clone(), slice.offset))
}
