//! zfp between buffers that stay on the device.

use super::job::Job;
use super::kernels::{MISMATCH, Pass, SUSPECT};
use super::passes::{Coder, QUAD_BYTES};
use crate::gpu::{Call, Submitted};
use crate::zfp::bits::BitStream;
use crate::zfp::{BlockIndex, Format, Stream, engine};
use crate::{Buffer, DeviceArray, Error, Gpu, Recorder, Result};

/// The device memory that a stream of some [`Format`] needs, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceSizes {
    /// The stream in the worst case, rounded up to 16 bytes.
    pub stream: u64,
    /// The block index. 0 at a fixed rate.
    pub index: u64,
    /// What a call overwrites as it works. Decompression at a fixed rate needs none of it.
    pub scratch: u64,
}

/// The buffers of a [`DeviceStream`], all different ones. See [`DeviceSizes`] for what each needs.
#[derive(Clone, Debug)]
pub struct DeviceBuffers {
    /// Starts with the stream. For decompression alone, it need hold no more than that.
    pub stream: Buffer,
    /// Starts with the block index.
    pub index: Option<Buffer>,
    /// Holds nothing between calls.
    pub scratch: Option<Buffer>,
}

/// A zfp stream in device memory, with its block index.
///
/// Calls return once their work is queued, and run in the order in which they were made. Once
/// warm, they neither allocate nor wait. Those that `record` run when the caller submits them.
#[derive(Clone, Debug)]
pub struct DeviceStream {
    gpu: Gpu,
    format: Format,
    encode: Job,
    decode: Job,
    buffers: DeviceBuffers,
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
        let job = Job::new(format.plan(), &BitStream::default(), Pass::Encode)?;
        let (index, scratch) = (job.index_bytes(), job.scratch_bytes());
        Ok(DeviceSizes { stream: stream_bytes(format), index, scratch })
    }

    /// Room for any stream of this format.
    pub fn allocate(gpu: &Gpu, format: &Format) -> Result<Self> {
        Self::with_sizes(gpu, format, Self::sizes(format)?)
    }

    /// A stream in the caller's buffers.
    pub fn with_buffers(gpu: &Gpu, format: &Format, mut buffers: DeviceBuffers) -> Result<Self> {
        // Streams that cannot be written can still be read.
        let header = format.header_bits().unwrap_or(BitStream::zeros(format.start_bit()));
        let encode = Job::new(format.plan(), &header, Pass::Encode)?;
        let decode = Job::new(format.plan(), &header, Pass::Decode)?;
        buffers.index = buffers.index.filter(|_| encode.index_bytes() > 0);
        check_size("index", buffers.index.as_ref(), encode.index_bytes())?;
        Ok(Self { gpu: gpu.clone(), format: format.clone(), encode, decode, buffers })
    }

    /// Copies a stream to the device. A variable-rate stream without an index is skimmed for one.
    pub fn upload(
        gpu: &Gpu,
        format: &Format,
        bytes: &[u8],
        index: Option<&BlockIndex>,
    ) -> Result<Self> {
        if format.find_blocks(bytes)? != format.start_bit() {
            let message = "the header has a shorter form than its parameters call for: \
                           decompress this stream from host memory";
            return Err(Error::invalid(message));
        }
        let built = if index.is_none() { format.build_index(bytes)? } else { None };
        let index = index.or(built.as_ref());
        engine::check_length(format.plan(), bytes, format.start_bit(), index)?;
        let scratch = Job::new(format.plan(), &BitStream::default(), Pass::Decode)?.scratch_bytes();
        let sizes = DeviceSizes { stream: bytes.len() as u64, scratch, ..Self::sizes(format)? };
        let stream = Self::with_sizes(gpu, format, sizes)?;
        gpu.write(&stream.buffers.stream, bytes)?;
        if let (Some(buffer), Some(index)) = (&stream.buffers.index, index) {
            gpu.write(buffer, &index.pack(format.plan()))?;
        }
        Ok(stream)
    }

    fn with_sizes(gpu: &Gpu, format: &Format, sizes: DeviceSizes) -> Result<Self> {
        let optional = |bytes| (bytes > 0).then(|| gpu.allocate(bytes)).transpose();
        let (index, scratch) = (optional(sizes.index)?, optional(sizes.scratch)?);
        let stream = gpu.allocate(sizes.stream)?;
        Self::with_buffers(gpu, format, DeviceBuffers { stream, index, scratch })
    }

    /// Where the stream and its index lie.
    pub fn buffers(&self) -> &DeviceBuffers {
        &self.buffers
    }

    /// Queues the compression of `values` into this stream. Leave both unchanged until `wait`,
    /// which looks at them again if the device has met a value that zfp may not keep.
    pub fn compress<'a>(&'a self, values: &'a DeviceArray) -> Result<Pending<'a>> {
        self.compression(Call::default(), values)
    }

    /// Queues the decompression of this stream into `values`.
    pub fn decompress<'a>(&'a self, values: &'a DeviceArray) -> Result<Pending<'a>> {
        self.decompression(Call::default(), values)
    }

    /// Like [`Self::compress`], into the caller's command encoder. Submit that before `wait`.
    pub fn record_compress<'a>(
        &'a self,
        recorder: &mut dyn Recorder,
        values: &'a DeviceArray,
    ) -> Result<Pending<'a>> {
        self.compression(Call::recorded_in(recorder), values)
    }

    /// Like [`Self::decompress`], into the caller's command encoder. Submit that before `wait`.
    pub fn record_decompress<'a>(
        &'a self,
        recorder: &mut dyn Recorder,
        values: &'a DeviceArray,
    ) -> Result<Pending<'a>> {
        self.decompression(Call::recorded_in(recorder), values)
    }

    /// Waits for the work so far, and copies the stream and its index to the host.
    pub fn download(&self) -> Result<Stream> {
        let plan = self.format.plan();
        let index = self
            .buffers
            .index
            .as_ref()
            .map(|packed| super::read_index(&self.gpu, plan, packed))
            .transpose()?;
        let bits =
            self.format.start_bit() + index.as_ref().map_or(plan.max_bits(), BlockIndex::bits);
        engine::check_bytes(bits, self.buffers.stream.bytes())?;
        let mut bytes = crate::array::zeroed(bits.div_ceil(64) as usize * 8)?;
        self.gpu.backend().read(
            &self.buffers.stream,
            0,
            &mut bytes[..bits.div_ceil(8) as usize],
        )?;
        Ok(Stream { bytes, index })
    }

    fn compression<'a>(&'a self, call: Call<'_>, values: &'a DeviceArray) -> Result<Pending<'a>> {
        self.format.header_bits()?;
        check_size("stream", Some(&self.buffers.stream), stream_bytes(&self.format))?;
        let submitted = self.coder(Pass::Encode)?.submit(call, values)?;
        Ok(Pending { stream: self, submitted, input: Some(values) })
    }

    fn decompression<'a>(&'a self, call: Call<'_>, values: &'a DeviceArray) -> Result<Pending<'a>> {
        let least_bits = self.format.start_bit() + self.format.plan().min_bits();
        engine::check_bytes(least_bits, self.buffers.stream.bytes())?;
        let submitted = self.coder(Pass::Decode)?.submit(call, values)?;
        Ok(Pending { stream: self, submitted, input: None })
    }

    fn coder(&self, pass: Pass) -> Result<Coder<'_>> {
        let DeviceBuffers { stream, index, scratch } = &self.buffers;
        let job = if pass == Pass::Encode { self.encode } else { self.decode };
        check_size("scratch", scratch.as_ref(), job.scratch_bytes())?;
        Ok(Coder {
            gpu: &self.gpu,
            plan: self.format.plan(),
            pass,
            job,
            stream,
            stream_bytes: stream.bytes().min(stream_bytes(&self.format)),
            index: index.as_ref(),
            scratch: scratch.as_ref(),
        })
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

fn stream_bytes(format: &Format) -> u64 {
    format.max_bytes().next_multiple_of(QUAD_BYTES)
}

fn check_size(name: &str, buffer: Option<&Buffer>, needed: u64) -> Result<()> {
    match buffer.map_or(0, Buffer::bytes) {
        bytes if bytes < needed => {
            Err(Error::invalid(format!("the {name} buffer has {bytes} bytes and needs {needed}")))
        }
        _ => Ok(()),
    }
}
