//! The kernels that make up a compression or a decompression, in order.

use gpress_backend::{Buffer, Slice};

use super::job::Job;
use super::kernels::{self, FEW_GROUPS, PLACE_LANES, Pass, RunKernel, Step};
use super::split::{Splitter, access_for};
use crate::gpu::{Call, Submitted};
use crate::zfp::plan::Plan;
use crate::{DeviceArray, Error, Gpu, Result};

/// The encoder stores this many bytes at a time, so its buffer must hold a whole number of them.
pub(super) const QUAD_BYTES: u64 = 16;

/// A stream in device memory, with all that coding it takes.
#[derive(Clone, Copy)]
pub(super) struct Coder<'a> {
    pub gpu: &'a Gpu,
    pub plan: &'a Plan,
    /// `Encode` or `Decode`, which the job was made for.
    pub pass: Pass,
    pub job: Job,
    pub stream: &'a Buffer,
    /// The bytes of `stream` that count: for encoding, the worst case in whole quads.
    pub stream_bytes: u64,
    /// There at a variable rate.
    pub index: Option<&'a Buffer>,
    /// There if [`Job::scratch_bytes`] asks for it.
    pub scratch: Option<&'a Buffer>,
}

/// The values, the stream, the table, the index and the scratch buffer. A kernel ignores those
/// that it does not declare.
type Bindings<'a> = [Slice<'a>; 5];

impl<'a> Coder<'a> {
    /// Submits `call` with the compression from, or the decompression into, `values` at its end.
    pub fn submit(&self, call: Call<'a>, values: &'a DeviceArray) -> Result<Submitted> {
        self.plan.check_layout(values.layout())?;
        self.check_distinct(values.buffer())?;
        let (gpu, pass, job, access) = (self.gpu, self.pass, self.job, access_for(values));
        let main = kernels::run_kernel(gpu, self.plan, pass, access)?;
        let (mut call, mut bindings) = (call, [main.table.whole(); 5]);
        if let Some(scratch) = self.scratch {
            bindings[4] = scratch.slice(0, job.scratch_bytes())?;
        }
        if let Some(index) = self.index {
            bindings[3] = index.slice(0, job.index_bytes())?;
            if pass == Pass::Encode {
                let measure = kernels::run_kernel(gpu, self.plan, Pass::Measure, access)?;
                self.over_runs(&mut call, values, &measure, bindings)?;
            }
            let starts = if pass == Pass::Encode { Step::Pack } else { Step::Starts };
            self.place(&mut call, starts, job, bindings, job.groups())?;
            if job.groups() > FEW_GROUPS {
                self.place(&mut call, Step::Bases, job, bindings, 1)?;
            }
        }
        self.over_runs(&mut call, values, &main, bindings)?;
        call.submit(gpu)
    }

    /// Kernels trust the places in the scratch buffer, and read values as they write the stream.
    fn check_distinct(&self, values: &Buffer) -> Result<()> {
        let all = [Some(values), Some(self.stream), self.index, self.scratch];
        let buffers = all.iter().flatten();
        if buffers.clone().any(|one| buffers.clone().filter(|other| one.is(other)).count() > 1) {
            return Err(Error::invalid(
                "the values, the stream, the index and the scratch must be different buffers",
            ));
        }
        Ok(())
    }

    fn over_runs<'b>(
        &self,
        call: &mut Call<'b>,
        values: &'a DeviceArray,
        kernel: &RunKernel,
        mut bindings: Bindings<'b>,
    ) -> Result<()>
    where
        'a: 'b,
    {
        // Last first, since a piece's seams go into quads that the pieces after it store.
        for piece in Splitter::new(*self, values).pieces(kernel.lanes)?.into_iter().rev() {
            bindings[..2].copy_from_slice(&[piece.values, piece.stream]);
            let seams = (piece.job.end_run - piece.job.first_run).div_ceil(kernel.lanes);
            call.dispatch(&kernel.kernel, piece.job.words(), &bindings, seams);
            if kernel.pass == Pass::Encode && (seams > 1 || piece.job.end_run < self.job.run_count)
            {
                let job = Job { seams, ..piece.job };
                self.place(call, Step::Seams, job, bindings, seams.div_ceil(PLACE_LANES))?;
            }
        }
        Ok(())
    }

    fn place<'b>(
        &self,
        call: &mut Call<'b>,
        step: Step,
        job: Job,
        bindings: Bindings<'b>,
        workgroups: u32,
    ) -> Result<()> {
        let allowed = self.gpu.capabilities().max_workgroups;
        if workgroups > allowed {
            return Err(Error::limit(
                "workgroups for a block index",
                workgroups.into(),
                allowed.into(),
            ));
        }
        call.dispatch(&kernels::place_kernel(self.gpu, step)?, job.words(), &bindings, workgroups);
        Ok(())
    }
}
