//! The kernels that make up a compression or a decompression, in order.

use gpress_backend::{Buffer, Slice};

use super::job::Job;
use super::kernels::{self, PLACE_LANES, Pass, RunKernel};
use super::split::{Splitter, access_for};
use crate::gpu::{Call, Submitted};
use crate::zfp::plan::Plan;
use crate::{DeviceArray, Error, Gpu, Result};

/// A stream in device memory, with all that coding it takes.
#[derive(Clone, Copy)]
pub(super) struct Coder<'a> {
    pub gpu: &'a Gpu,
    pub plan: &'a Plan,
    pub job: Job,
    pub stream: &'a Buffer,
    /// The bytes of `stream` that count: for encoding, the worst case.
    pub stream_bytes: u64,
    /// The index and the scratch buffer, unless the rate is fixed.
    pub placement: Option<[&'a Buffer; 2]>,
}

impl<'a> Coder<'a> {
    /// Submits `call` with the compression of `values` at its end.
    pub fn encode(&self, call: Call<'a>, values: &'a DeviceArray) -> Result<Submitted> {
        self.submit(call, values, Pass::Encode)
    }

    /// Submits `call` with the decompression into `values` at its end.
    pub fn decode(&self, call: Call<'a>, values: &'a DeviceArray) -> Result<Submitted> {
        self.submit(call, values, Pass::Decode)
    }

    fn submit(&self, call: Call<'a>, values: &'a DeviceArray, pass: Pass) -> Result<Submitted> {
        self.plan.check_layout(values.layout())?;
        let splitter = Splitter {
            capabilities: self.gpu.capabilities(),
            plan: self.plan,
            job: self.job,
            access: access_for(values),
            values,
            stream: self.stream,
            stream_bytes: self.stream_bytes,
        };
        let main = kernels::run_kernel(self.gpu, self.plan, pass, splitter.access)?;
        let (mut call, table) = (call, main.table.whole());
        // Kernels ignore the bindings that they do not declare.
        let mut shared = [table; 5];
        if let Some(([index, scratch], bytes)) = self.placement.zip(self.job.placement_bytes()) {
            shared[3] = index.slice(0, bytes[0])?;
            shared[4] = scratch.slice(0, bytes[1])?;
            if pass == Pass::Encode {
                let measure =
                    kernels::run_kernel(self.gpu, self.plan, Pass::Measure, splitter.access)?;
                over_runs(&mut call, &splitter, &measure, shared)?;
                let workgroups = self.workgroups(self.job.index_words.div_ceil(PLACE_LANES))?;
                call.dispatch(
                    &kernels::pack_kernel(self.gpu)?,
                    self.job.words(),
                    &shared,
                    workgroups,
                );
            }
            let groups = self.workgroups(self.job.groups())?;
            call.dispatch(&kernels::starts_kernel(self.gpu)?, self.job.words(), &shared, groups);
            call.dispatch(&kernels::bases_kernel(self.gpu)?, self.job.words(), &shared, 1);
        }
        over_runs(&mut call, &splitter, &main, shared)?;
        call.submit(self.gpu)
    }

    fn workgroups(&self, count: u32) -> Result<u32> {
        let allowed = self.gpu.capabilities().max_workgroups;
        if count > allowed {
            return Err(Error::limit("workgroups for a block index", count.into(), allowed.into()));
        }
        Ok(count)
    }
}

/// `bindings` are the values, the stream, the table, the index and the scratch buffer.
fn over_runs<'a>(
    call: &mut Call<'a>,
    splitter: &Splitter<'a, '_>,
    kernel: &RunKernel,
    mut bindings: [Slice<'a>; 5],
) -> Result<()> {
    for piece in splitter.pieces(kernel.lanes)? {
        bindings[..2].copy_from_slice(&[piece.values, piece.stream]);
        let workgroups = (piece.job.end_run - piece.job.first_run).div_ceil(kernel.lanes);
        call.dispatch(&kernel.kernel, piece.job.words(), &bindings, workgroups);
    }
    Ok(())
}
