//! Fields in host memory, which pass through the device box by box.

use super::job::Job;
use super::kernels::{MISMATCH, Pass, SUSPECT};
use super::passes::{Coder, QUAD_BYTES};
use crate::array::parts::{Area, shape_of};
use crate::gpu::{Call, Pooled};
use crate::zfp::BlockIndex;
use crate::zfp::bits::BitStream;
use crate::zfp::engine::Encoded;
use crate::zfp::plan::Plan;
use crate::{ArrayView, ArrayViewMut, DeviceArray, Gpu, Layout, Result};

/// Enough to fill the largest GPU, and little enough for the smallest.
const BOX_BYTES: u64 = 64 << 20;

/// The device memory for one box.
struct Staged {
    plan: Plan,
    pass: Pass,
    job: Job,
    values: DeviceArray,
    stream: Pooled,
    stream_bytes: u64,
    index: Option<Pooled>,
    scratch: Pooled,
    _values: Pooled,
}

impl Staged {
    /// `lead` stands for the bits before the first block, in the stream's first byte.
    fn new(gpu: &Gpu, plan: Plan, pass: Pass, lead: &BitStream, stream_bytes: u64) -> Result<Self> {
        let job = Job::new(&plan, lead, pass)?;
        let layout = Layout::new(plan.dtype(), plan.shape())?;
        let values = gpu.borrow(layout.dense_bytes() as u64)?;
        Ok(Self {
            plan,
            pass,
            job,
            values: DeviceArray::new(values.clone(), layout)?,
            stream: gpu.borrow(stream_bytes)?,
            stream_bytes,
            index: (job.index_bytes() > 0).then(|| gpu.borrow(job.index_bytes())).transpose()?,
            scratch: gpu.borrow(job.scratch_bytes())?,
            _values: values,
        })
    }

    fn coder<'a>(&'a self, gpu: &'a Gpu) -> Coder<'a> {
        Coder {
            gpu,
            plan: &self.plan,
            pass: self.pass,
            job: self.job,
            stream: &self.stream,
            stream_bytes: self.stream_bytes,
            index: self.index.as_deref(),
            scratch: Some(&self.scratch),
        }
    }
}

/// See [`crate::zfp::engine::encode`].
pub(in crate::zfp) fn encode(
    gpu: &Gpu,
    plan: &Plan,
    values: &ArrayView<'_>,
    out: &mut BitStream,
) -> Result<Encoded> {
    let index = plan.fixed_block_bits().is_none().then(BlockIndex::default);
    let mut encoded = Encoded { index, suspect: false };
    for (ranges, part) in boxes(gpu, plan) {
        // The device writes the stream's unfinished byte again, so that no bits need shifting.
        let kept = (out.bits / 8) as usize;
        let lead = BitStream { bytes: out.bytes[kept..].to_vec(), bits: out.bits % 8 };
        let worst_case = (lead.bits + part.max_bits()).div_ceil(8).next_multiple_of(QUAD_BYTES);
        let staged = Staged::new(gpu, part, Pass::Encode, &lead, worst_case)?;
        let bytes = values.region(&ranges)?.dense_bytes()?;
        let mut call = Call::default();
        call.write(staged.values.buffer(), &bytes)?;
        let outcome = staged.coder(gpu).submit(call, &staged.values)?.wait()?;
        encoded.suspect |= outcome.flags & SUSPECT != 0;

        let mut bits = staged.plan.max_bits();
        if let (Some(index), Some(packed)) = (&mut encoded.index, &staged.index) {
            let part = super::read_index(gpu, &staged.plan, packed)?;
            bits = part.bits();
            index.lengths.extend(part.lengths);
        }
        out.bits += bits;
        let length = out.bits.div_ceil(8) as usize;
        out.reserve(length - out.bytes.len())?;
        out.bytes.resize(length, 0);
        gpu.backend().read(&staged.stream, 0, &mut out.bytes[kept..])?;
    }
    Ok(encoded)
}

/// See [`crate::zfp::engine::decode`], which has checked the stream's length against the index.
pub(in crate::zfp) fn decode(
    gpu: &Gpu,
    plan: &Plan,
    stream: &[u8],
    mut start: u64,
    index: Option<&BlockIndex>,
    out: &mut ArrayViewMut<'_>,
) -> Result<()> {
    if index.is_none() && plan.fixed_block_bits().is_none() {
        let index = crate::zfp::cpu::skim(plan, stream, start)?;
        return decode(gpu, plan, stream, start, Some(&index), out);
    }
    let mut lengths = index.map(|index| index.lengths.iter().copied());
    for (ranges, part) in boxes(gpu, plan) {
        let runs = part.run_count() as usize;
        let index = lengths.as_mut().map(|all| BlockIndex { lengths: all.take(runs).collect() });
        let end = start + index.as_ref().map_or(part.max_bits(), BlockIndex::bits);
        let bytes = &stream[(start / 8) as usize..end.div_ceil(8) as usize];
        let packed = index.map(|index| index.pack(&part));
        let lead = BitStream::zeros(start % 8);
        let staged = Staged::new(gpu, part, Pass::Decode, &lead, bytes.len() as u64)?;

        let mut call = Call::default();
        call.write(&staged.stream, bytes)?;
        if let (Some(packed), Some(index)) = (&packed, &staged.index) {
            call.write(index, packed)?;
        }
        let submitted = staged.coder(gpu).submit(call, &staged.values)?;
        let mut region = out.region(&ranges)?;
        region.fill_dense(|into| gpu.backend().read(staged.values.buffer(), 0, into))?;
        if submitted.wait()?.flags & MISMATCH != 0 {
            return Err(BlockIndex::mismatch());
        }
        start = end;
    }
    Ok(())
}

fn boxes<'a>(gpu: &Gpu, plan: &'a Plan) -> impl Iterator<Item = (Area, Plan)> + 'a {
    let value_bytes = plan.block_size() * plan.dtype().size() as u32;
    let block_bytes = value_bytes.max(plan.max_block_bits().div_ceil(8));
    let room = BOX_BYTES.min(gpu.capabilities().max_binding_bytes / 2);
    plan.boxes(room / u64::from(block_bytes)).map(|ranges| {
        let part = plan.part(&shape_of(&ranges));
        (ranges, part)
    })
}
