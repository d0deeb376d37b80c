//! The block decoder as a WGSL module, for other people's shaders.

use super::job::Job;
use super::kernels::{self, Pass};
use crate::gpu::Export;
use crate::gpu::composer::Constant::Flag;
use crate::gpu::composer::{Recipe, shader};
use crate::zfp::Format;
use crate::zfp::bits::BitStream;
use crate::{Buffer, DType, Error, Gpu, Result};

/// Keeps the numbers of a stream's words inside 32 bits, with room to read ahead.
const MAX_STREAM_BYTES: u64 = 1 << 33;

/// WGSL that reads any stream of one fixed-rate [`Format`] in place, from the caller's shader.
///
/// With the prefix `zfp`, the module declares:
///
/// | name | meaning |
/// |---|---|
/// | `zfp_value_at(at)` | the array's value at `at`, from a block that is decoded if need be |
/// | `zfp_load_block(at)` | decodes the block that starts at `4 * at` |
/// | `zfp_block_value(at)` | the value at `at % 4` in the block that was decoded last |
/// | `zfp_SHAPE` | the length of each axis |
/// | `zfp_Coordinates` | `u32` in one dimension, else a vector of them; x is the shape's last axis |
/// | `zfp_Value` | `f32` or `i32`, or the (low, high) bits of a 64-bit value as a `vec2<u32>` |
#[derive(Clone, Debug)]
pub struct WgslReader {
    /// Before it is pruned and renamed.
    wgsl: String,
    table: Buffer,
}

impl WgslReader {
    /// The decoder for a format, with the features that the device has.
    pub fn new(gpu: &Gpu, format: &Format) -> Result<Self> {
        let plan = format.plan();
        if plan.fixed_block_bits().is_none() {
            let message = format!("a shader can only read a fixed rate, not {}", format.mode());
            return Err(Error::invalid(message));
        }
        let allowed = gpu.capabilities().max_binding_bytes.min(MAX_STREAM_BYTES);
        if format.max_bytes() > allowed {
            let what = "bytes of a stream that a shader reads";
            return Err(Error::limit(what, format.max_bytes(), allowed));
        }
        let mut job = Job::new(plan, &BitStream::zeros(format.start_bit()), Pass::Decode)?;
        job.last_word = (format.max_bytes() / 4 - 1) as u32;

        let (mut constants, block) = kernels::block_parts(gpu, plan, Pass::Decode);
        // Every call site gets a copy of the decoder, so it is kept short. Unrolled, its dead
        // branches also hold shifts that naga refuses once the caller's shader has an `override`.
        constants.retain(|(name, _)| *name != "UNROLL_PLANES");
        constants.push(("UNROLL_PLANES", Flag(false)));
        let own =
            [shader!("zfp/reader"), shader!("zfp/decode_block"), shader!("zfp/random_access")];
        let files = [&gpu.common_files()[..], &[Job::FILE], &block, &own].concat();
        let shared = Recipe { name: "zfp_reader".into(), constants, files }.compose()?.wgsl;
        let table = kernels::plane_coder(plan, Pass::Decode).1;
        Ok(Self {
            wgsl: shared + &job.as_constant() + &array_declarations(format)?,
            table: gpu.table(table.name, table.build)?,
        })
    }

    /// The module, to go after the caller's text. All its names start with `prefix` and `_`.
    ///
    /// It needs two read-only storage buffers in `group`: the stream at `first_binding`, and
    /// [`Self::table`] at the next.
    pub fn wgsl(&self, prefix: &str, group: u32, first_binding: u32) -> Result<String> {
        let (interface, resources) = (&["value_at"], &["stream", "table"]);
        Export { prefix, interface, resources, group, first_binding }.module(&self.wgsl)
    }

    /// What the decoder looks up, already on the device.
    pub fn table(&self) -> &Buffer {
        &self.table
    }
}

/// What `shaders/zfp/random_access.wgsl` leaves to the host.
fn array_declarations(format: &Format) -> Result<String> {
    let dims = format.shape().len();
    let length = |&len: &usize| match u32::try_from(len) {
        Ok(len) => Ok(format!("{len}u")),
        Err(_) => {
            Err(Error::limit("values along an axis in a shader", len as u64, u32::MAX.into()))
        }
    };
    let shape = format.shape().iter().rev().map(length).collect::<Result<Vec<_>>>()?.join(", ");
    let coordinates = ["u32", "vec2<u32>", "vec3<u32>", "vec4<u32>"][dims - 1];
    let other_axes = ", 0u".repeat(4 - dims);
    let value = match format.dtype() {
        DType::F32 => "f32",
        DType::I32 => "i32",
        _ => "vec2<u32>",
    };
    Ok(format!(
        "alias Coordinates = {coordinates};\n\
         alias Value = {value};\n\
         const SHAPE = {coordinates}({shape});\n\
         fn all_axes(at: Coordinates) -> vec4<u32> {{ return vec4<u32>(at{other_axes}); }}\n"
    ))
}
