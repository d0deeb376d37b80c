//! The commands of one call, and the status that its kernels leave on the device.

use gpress_backend::{Buffer, Command, Dispatch, Kernel, Slice};

use super::{Gpu, Pooled, Recorder};
use crate::{Error, Result};

/// The size of `Status` in `shaders/shared/status.wgsl`.
const STATUS_BYTES: u64 = 16;

/// Commands being listed. Every dispatch gets the call's status as its first binding.
#[derive(Default)]
pub(crate) struct Call<'a> {
    commands: Vec<Command<'a>>,
    workgroups: u32,
    recorder: Option<&'a mut dyn Recorder>,
}

/// A call that is on its way, or in the caller's hands.
#[derive(Debug)]
pub(crate) struct Submitted {
    gpu: Gpu,
    status: Status,
    workgroups: u32,
}

#[derive(Debug)]
enum Status {
    Queued(Pooled),
    /// The caller may submit at any time or never. A buffer from the pool would show an earlier
    /// call's success until then, and could be written while a later call has it.
    Recorded(Buffer),
}

/// What a call's kernels reported.
pub(crate) struct Outcome {
    pub flags: u32,
    pub result: u64,
}

impl<'a> Call<'a> {
    /// A call that [`Self::submit`] hands to `recorder` instead of the device.
    pub fn recorded_in(recorder: &'a mut dyn Recorder) -> Self {
        Self { recorder: Some(recorder), ..Self::default() }
    }

    pub fn write(&mut self, buffer: &'a Buffer, data: &'a [u8]) -> Result<()> {
        let to = buffer.slice(0, data.len().next_multiple_of(4) as u64)?;
        self.commands.push(Command::Write { to, data });
        Ok(())
    }

    /// Runs a kernel whose bindings from 2 on are `bindings`.
    pub fn dispatch(
        &mut self,
        kernel: &Kernel,
        params: Vec<u32>,
        bindings: &[Slice<'a>],
        workgroups: u32,
    ) {
        self.workgroups = self.workgroups.wrapping_add(workgroups);
        let (kernel, bindings) = (kernel.clone(), bindings.to_vec());
        self.commands.push(Command::Dispatch(Dispatch { kernel, params, bindings, workgroups }));
    }

    pub fn submit(self, gpu: &Gpu) -> Result<Submitted> {
        let status = match self.recorder {
            Some(_) => Status::Recorded(gpu.allocate(STATUS_BYTES)?),
            None => Status::Queued(gpu.borrow(STATUS_BYTES)?),
        };
        let slice = status.buffer().slice(0, STATUS_BYTES)?;
        let mut commands = self.commands;
        for command in &mut commands {
            if let Command::Dispatch(dispatch) = command {
                dispatch.bindings.insert(0, slice);
            }
        }
        commands.insert(0, Command::Clear(slice));
        match self.recorder {
            Some(recorder) => recorder.record(gpu.backend(), &commands)?,
            None => gpu.backend().submit(&commands)?,
        }
        Ok(Submitted { gpu: gpu.clone(), status, workgroups: self.workgroups })
    }
}

impl Status {
    fn buffer(&self) -> &Buffer {
        match self {
            Self::Queued(buffer) => buffer,
            Self::Recorded(buffer) => buffer,
        }
    }
}

impl Submitted {
    pub fn status(&self) -> &Buffer {
        self.status.buffer()
    }

    pub fn wait(self) -> Result<Outcome> {
        let mut words = [0u32; STATUS_BYTES as usize / 4];
        self.gpu.backend().read(self.status(), 0, bytemuck::bytes_of_mut(&mut words))?;
        let [completed, flags, low, high] = words;
        if completed == 0 && matches!(self.status, Status::Recorded(_)) {
            return Err(Error::invalid("the call has not run: submit its commands before waiting"));
        }
        if completed != self.workgroups {
            return Err(Error::device(format!(
                "a kernel was cut short: {completed} of {} workgroups finished",
                self.workgroups
            )));
        }
        Ok(Outcome { flags, result: u64::from(high) << 32 | u64::from(low) })
    }
}
