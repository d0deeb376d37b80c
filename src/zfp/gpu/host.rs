//! Fields in host memory, which pass through the device box by box.

use std::ops::Range;

use super::job::Job;
use super::kernels::{MISMATCH, SUSPECT};
use super::passes::Coder;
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
    job: Job,
    values: DeviceArray,
    stream: Pooled,
    placement: Option<[Pooled; 2]>,
    _values: Pooled,
}

impl Staged {
    /// `lead` stands for the bits before the first block, in the stream's first byte.
    fn new(gpu: &Gpu, plan: Plan, lead: &BitStream, stream_bytes: u64) -> Result<Self> {
        let job = Job::new(&plan, lead)?;
        let layout = Layout::new(plan.dtype(), plan.shape())?;
        let values = gpu.borrow(layout.dense_bytes() as u64)?;
        let placement = match job.placement_bytes() {
            Some([index, scratch]) => Some([gpu.borrow(index)?, gpu.borrow(scratch)?]),
            None => None,
        };
        let stream = gpu.borrow(stream_bytes)?;
        let array = DeviceArray::new(values.clone(), layout)?;
        Ok(Self { plan, job, values: array, stream, placement, _values: values })
    }

    fn coder<'a>(&'a self, gpu: &'a Gpu, stream_bytes: u64) -> Coder<'a> {
        let placement = self.placement.as_ref().map(|[index, scratch]| [&**index, scratch]);
        Coder {
            gpu,
            plan: &self.plan,
            job: self.job,
            stream: &self.stream,
            stream_bytes,
            placement,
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
        let worst_case = (lead.bits + part.max_bits()).div_ceil(64) * 8;
        let staged = Staged::new(gpu, part, &lead, worst_case)?;
        let bytes = values.region(&ranges)?.dense_bytes()?;
        let mut call = Call::default();
        call.write(staged.values.buffer(), &bytes)?;
        let outcome = staged.coder(gpu, worst_case).encode(call, &staged.values)?.wait()?;
        encoded.suspect |= outcome.flags & SUSPECT != 0;

        let mut bits = staged.plan.max_bits();
        if let (Some(index), Some([packed, _])) = (&mut encoded.index, &staged.placement) {
            let part = super::read_index(gpu, &staged.plan, packed)?;
            bits = part.bits();
            index.lengths.extend(part.lengths);
        }
        out.bits += bits;
        let length = out.bits.div_ceil(8) as usize;
        out.bytes.try_reserve(length - out.bytes.len())?;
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
        let staged = Staged::new(gpu, part, &lead, bytes.len() as u64)?;

        let mut call = Call::default();
        call.write(&staged.stream, bytes)?;
        if let (Some(packed), Some([index, _])) = (&packed, &staged.placement) {
            call.write(index, packed)?;
        }
        let submitted = staged.coder(gpu, bytes.len() as u64).decode(call, &staged.values)?;
        let mut region = out.region(&ranges)?;
        region.fill_dense(|into| gpu.backend().read(staged.values.buffer(), 0, into))?;
        if submitted.wait()?.flags & MISMATCH != 0 {
            return Err(BlockIndex::mismatch());
        }
        start = end;
    }
    Ok(())
}

fn boxes<'a>(gpu: &Gpu, plan: &'a Plan) -> impl Iterator<Item = (Vec<Range<usize>>, Plan)> + 'a {
    let value_bytes = plan.block_size() * plan.dtype().size() as u32;
    let block_bytes = value_bytes.max(plan.max_block_bits().div_ceil(8));
    let room = BOX_BYTES.min(gpu.capabilities().max_binding_bytes / 2);
    plan.boxes(room / u64::from(block_bytes)).map(|ranges| {
        let part = plan.part(&ranges.iter().map(Range::len).collect::<Vec<_>>());
        (ranges, part)
    })
}
