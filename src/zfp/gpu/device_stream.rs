//! zfp between buffers that stay on the device.

use super::job::Job;
use super::kernels::{MISMATCH, SUSPECT};
use super::passes::Coder;
use crate::gpu::{Call, Submitted};
use crate::zfp::bits::BitStream;
use crate::zfp::{BlockIndex, Format, Stream, engine};
use crate::{Buffer, DeviceArray, Error, Gpu, Result};

/// The device memory that a stream of some [`Format`] needs, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceSizes {
    /// The stream, in the worst case.
    pub stream: u64,
    /// The block index. 0 at a fixed rate.
    pub index: u64,
    /// What a call overwrites as it works. 0 at a fixed rate.
    pub scratch: u64,
}

/// A zfp stream in device memory, with its block index.
///
/// Calls return once their work is queued, and run in the order in which they were made. Once
/// warm, they neither allocate nor wait.
#[derive(Clone, Debug)]
pub struct DeviceStream {
    gpu: Gpu,
    format: Format,
    job: Job,
    bytes: Buffer,
    /// The index and the scratch buffer, unless the rate is fixed.
    placement: Option<[Buffer; 2]>,
}

/// A call that the device may still be working on. Only [`Pending::wait`] reports its errors.
#[derive(Debug)]
#[must_use = "errors are reported by `wait`"]
pub struct Pending<'a> {
    stream: &'a DeviceStream,
    submitted: Submitted,
    /// What is being compressed, if that is the call.
    input: Option<&'a DeviceArray>,
}

impl DeviceStream {
    /// The buffers that [`Self::with_buffers`] needs.
    pub fn sizes(format: &Format) -> Result<DeviceSizes> {
        let job = Job::new(format.plan(), &BitStream::default())?;
        let (index, scratch) = job.placement_bytes().map_or((0, 0), Into::into);
        Ok(DeviceSizes { stream: format.max_bytes(), index, scratch })
    }

    /// Room for any stream of this format.
    pub fn allocate(gpu: &Gpu, format: &Format) -> Result<Self> {
        Self::around(gpu, format, gpu.allocate(format.max_bytes())?)
    }

    /// A stream in the caller's buffers, which must all be different ones. For decompression alone,
    /// `bytes` need only hold the stream. A fixed rate takes no `index_and_scratch`.
    pub fn with_buffers(
        gpu: &Gpu,
        format: &Format,
        bytes: Buffer,
        index_and_scratch: Option<[Buffer; 2]>,
    ) -> Result<Self> {
        // Streams that cannot be written can still be read.
        let header = format.header_bits().unwrap_or(BitStream::zeros(format.start_bit()));
        let job = Job::new(format.plan(), &header)?;
        let placement = match (job.placement_bytes(), index_and_scratch) {
            (None, _) => None,
            (Some(needed), Some(buffers)) => {
                check_size("index", &buffers[0], needed[0])?;
                check_size("scratch", &buffers[1], needed[1])?;
                Some(buffers)
            }
            (Some(_), None) => {
                return Err(Error::invalid("a variable rate needs an index and a scratch buffer"));
            }
        };
        Ok(Self { gpu: gpu.clone(), format: format.clone(), job, bytes, placement })
    }

    /// Copies a stream to the device. A variable-rate stream without an index is skimmed for one.
    pub fn upload(
        gpu: &Gpu,
        format: &Format,
        bytes: &[u8],
        index: Option<&BlockIndex>,
    ) -> Result<Self> {
        let built = if index.is_none() { format.build_index(bytes)? } else { None };
        let index = index.or(built.as_ref());
        engine::check_length(format.plan(), bytes, format.start_bit(), index)?;
        let stream = Self::around(gpu, format, gpu.allocate(bytes.len() as u64)?)?;
        gpu.write(&stream.bytes, bytes)?;
        if let (Some(buffer), Some(index)) = (stream.index(), index) {
            gpu.write(buffer, &index.pack(format.plan()))?;
        }
        Ok(stream)
    }

    fn around(gpu: &Gpu, format: &Format, bytes: Buffer) -> Result<Self> {
        let placement = match Self::sizes(format)? {
            DeviceSizes { index: 0, .. } => None,
            sizes => Some([gpu.allocate(sizes.index)?, gpu.allocate(sizes.scratch)?]),
        };
        Self::with_buffers(gpu, format, bytes, placement)
    }

    /// The buffer that starts with the stream.
    pub fn bytes(&self) -> &Buffer {
        &self.bytes
    }

    /// The buffer that starts with the block index, unless the rate is fixed.
    pub fn index(&self) -> Option<&Buffer> {
        self.placement.as_ref().map(|[index, _]| index)
    }

    /// Queues the compression of `values` into this stream. Leave both unchanged until `wait`,
    /// which looks at them again if the device has met a value that zfp may not keep.
    pub fn compress<'a>(&'a self, values: &'a DeviceArray) -> Result<Pending<'a>> {
        self.format.header_bits()?;
        check_size("stream", &self.bytes, self.format.max_bytes())?;
        let submitted = self.coder().encode(Call::default(), values)?;
        Ok(Pending { stream: self, submitted, input: Some(values) })
    }

    /// Queues the decompression of this stream into `values`.
    pub fn decompress<'a>(&'a self, values: &'a DeviceArray) -> Result<Pending<'a>> {
        let plan = self.format.plan();
        engine::check_bytes(self.format.start_bit() + plan.min_bits(), self.bytes.bytes())?;
        let submitted = self.coder().decode(Call::default(), values)?;
        Ok(Pending { stream: self, submitted, input: None })
    }

    /// Waits for the work so far, and copies the stream and its index to the host.
    pub fn download(&self) -> Result<Stream> {
        let plan = self.format.plan();
        let index =
            self.index().map(|packed| super::read_index(&self.gpu, plan, packed)).transpose()?;
        let bits =
            self.format.start_bit() + index.as_ref().map_or(plan.max_bits(), BlockIndex::bits);
        engine::check_bytes(bits, self.bytes.bytes())?;
        let mut bytes = crate::array::zeroed(bits.div_ceil(64) as usize * 8)?;
        self.gpu.backend().read(&self.bytes, 0, &mut bytes[..bits.div_ceil(8) as usize])?;
        Ok(Stream { bytes, index })
    }

    fn coder(&self) -> Coder<'_> {
        Coder {
            gpu: &self.gpu,
            plan: self.format.plan(),
            job: self.job,
            stream: &self.bytes,
            stream_bytes: self.bytes.bytes().min(self.format.max_bytes()),
            placement: self.placement.as_ref().map(<[Buffer; 2]>::each_ref),
        }
    }
}

impl Pending<'_> {
    /// The call's status on the device, for the caller's own kernels. It starts with four 32-bit
    /// words: the workgroups that finished; flags that are 0 if all is well; and the low and the
    /// high half of the stream's size in bytes, after compression.
    pub fn status(&self) -> &Buffer {
        self.submitted.status()
    }

    /// Waits for the call, and returns the bytes that it wrote: of stream, or of values.
    pub fn wait(self) -> Result<u64> {
        let (DeviceStream { gpu, format, .. }, outcome) = (self.stream, self.submitted.wait()?);
        let Some(values) = self.input else {
            if outcome.flags & MISMATCH != 0 {
                return Err(BlockIndex::mismatch());
            }
            return Ok((format.shape().iter().product::<usize>() * format.dtype().size()) as u64);
        };
        // Kernels only notice blocks that may be at fault. The host finds out, and where.
        let promise = format.promise()?;
        if outcome.flags & SUSPECT != 0 || promise.escapes_the_encoder() {
            let (values, Stream { bytes, index }) =
                (gpu.download(values)?, self.stream.download()?);
            promise.check_stream(&values.view(), 0, &bytes, format.start_bit(), index.as_ref())?;
        }
        Ok(outcome.result)
    }
}

fn check_size(name: &str, buffer: &Buffer, needed: u64) -> Result<()> {
    if buffer.bytes() < needed {
        let bytes = buffer.bytes();
        return Err(Error::invalid(format!(
            "the {name} buffer has {bytes} bytes and needs {needed}"
        )));
    }
    Ok(())
}
