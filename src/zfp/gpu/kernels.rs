//! Which files and constants make each zfp kernel, fitted to the device.

use gpress_backend::{Buffer, Kernel};

use super::job::Job;
use super::tables::{self, Table};
use crate::gpu::composer::Constant::{self, Flag, Number};
use crate::gpu::composer::{File, Recipe, shader};
use crate::zfp::Params;
use crate::zfp::order::coefficient_order;
use crate::zfp::plan::Plan;
use crate::{DType, Gpu, Result};

/// The status flag for a value that reached [`Plan::suspect_magnitude`].
pub(super) const SUSPECT: u32 = 1;
/// The status flag for a run that did not end where it should.
pub(super) const MISMATCH: u32 = 2;

/// The workgroup size of the kernels that place runs.
pub(super) const PLACE_LANES: u32 = 256;
const LANE_RUNS: u32 = 8;
pub(super) const GROUP_RUNS: u32 = PLACE_LANES * LANE_RUNS;
/// Up to this many groups need no [`Step::Bases`].
pub(super) const FEW_GROUPS: u32 = 8;

/// See `shaders/zfp/place/seams.wgsl`.
pub(super) const SEAM_WORDS: u32 = 5;
/// The fewest runs that a workgroup of the encoder takes, on any device.
pub(super) const MIN_LANES: u32 = 32;

type Constants = Vec<(&'static str, Constant)>;

/// What a kernel does with each run of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pass {
    Measure,
    Encode,
    Decode,
}

/// How a kernel reaches the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// Four at a time.
    Rows,
    /// Four at a time, with rows that end inside such a group.
    RaggedRows,
    /// One by one.
    Strided,
}

/// A kernel that gives each invocation one run.
pub(super) struct RunKernel {
    pub kernel: Kernel,
    pub pass: Pass,
    pub lanes: u32,
    pub table: Buffer,
}

/// The blocks of a run. An index fixes them. Otherwise one-dimensional blocks are too little work
/// for an invocation each, while the decoder's stores must stay close together.
pub(super) fn run_blocks(plan: &Plan, pass: Pass) -> u32 {
    match (plan.fixed_block_bits(), plan.dims(), pass) {
        (None, ..) => plan.run_blocks(),
        (Some(_), 1, Pass::Decode) => 2,
        (Some(_), 1, _) => 4,
        _ => 1,
    }
}

pub(super) fn run_kernel(gpu: &Gpu, plan: &Plan, pass: Pass, access: Access) -> Result<RunKernel> {
    let (mut constants, mut files) = block_parts(gpu, plan, pass);
    let indexed = plan.fixed_block_bits().is_none();
    constants.extend([
        ("RUN_BLOCKS", Number(run_blocks(plan, pass))),
        // The blocks that are loaded or stored together. Only an index makes runs long enough.
        ("BATCH", Number(if indexed { [4, 2, 1, 1][plan.dims() - 1] } else { 1 })),
        ("RAGGED", Flag(access == Access::RaggedRows)),
    ]);
    files.extend_from_slice(match (pass, access) {
        (Pass::Decode, Access::Strided) => &[shader!("zfp/values/store_strided")],
        (Pass::Decode, _) => &[shader!("zfp/values/store_rows")],
        (_, Access::Strided) => &[shader!("zfp/values/load_strided")],
        (..) => &[shader!("zfp/values/load_rows")],
    });
    files.push(if pass == Pass::Decode {
        shader!("zfp/values/emit")
    } else {
        shader!("zfp/values/fetch")
    });
    files.extend_from_slice(match pass {
        Pass::Measure => &[shader!("zfp/measure")],
        Pass::Encode => &[shader!("zfp/writer"), shader!("zfp/encode")],
        Pass::Decode => {
            &[shader!("zfp/reader"), shader!("zfp/decode_block"), shader!("zfp/decode")]
        }
    });
    files.extend_from_slice(match (pass, indexed) {
        (Pass::Measure, _) => &[],
        (_, true) => &[shader!("zfp/place/index"), shader!("zfp/place/indexed")],
        (_, false) => &[shader!("zfp/place/fixed")],
    });
    if indexed || pass == Pass::Encode {
        files.push(shader!("zfp/place/scratch"));
    }
    let mut lanes = lanes(plan, pass).min(gpu.capabilities().max_workgroup_size.max(MIN_LANES));
    match pass {
        Pass::Measure => constants.push(("CHECKS_WRAP", Flag(plan.checks_tolerance()))),
        Pass::Decode => {
            constants.push(("INDEXED", Flag(indexed)));
            // NVRTC would take 128 registers where 80 do.
            if (plan.dims(), plan.dtype().size()) == (3, 4) {
                constants.push(("RESIDENT_WORKGROUPS", Number(3)));
            }
        }
        Pass::Encode => {
            // Room for an unfinished quad and the longest plane, beside a quad for the edges.
            let ring_words = (plan.block_size() / 8).max(8);
            let room = gpu.capabilities().max_workgroup_bytes / (4 * ring_words + 16);
            lanes = 1 << lanes.min(room.max(MIN_LANES)).ilog2();
            constants.push(("RING_WORDS", Number(ring_words)));
        }
    }
    let name = format!("{pass:?}_{}_{}d", plan.dtype(), plan.dims()).to_lowercase();
    let table = plane_coder(plan, pass).1;
    let kernel = compile(gpu, &name, lanes, constants, &files)?;
    Ok(RunKernel { kernel, pass, lanes, table: gpu.table(table.name, table.build)? })
}

/// The workgroup size that was fastest on an H100. Invocations that start together share their
/// instruction fetches, but hold their registers until the last one has passed the encoder's barrier.
fn lanes(plan: &Plan, pass: Pass) -> u32 {
    match (pass, plan.dims()) {
        (Pass::Encode, 3..) | (Pass::Measure, 4) => 128,
        _ => 256,
    }
}

/// What codes one block, wherever its values and its bits lie.
pub(super) fn block_parts(gpu: &Gpu, plan: &Plan, pass: Pass) -> (Constants, Vec<File>) {
    let (dtype, size, params) = (plan.dtype(), plan.block_size(), plan.params());
    let decodes = pass == Pass::Decode;
    let square = size.min(32);
    let round = if size < 32 { square } else { 8 };
    // Otherwise every block has all its planes. Tiny f64 blocks never do.
    let limits_planes = params.max_precision < 64
        || params.min_exponent != Params::UNLIMITED.min_exponent
        || dtype == DType::F64;
    let constants = vec![
        ("DIMS", Number(plan.dims() as u32)),
        ("SIZE", Number(size)),
        ("ROWS", Number(size / 4)),
        ("ORDER", Constant::Table(coefficient_order(plan.dims()))),
        ("LIMBS", Number(dtype.size() as u32 / 4)),
        ("EXPONENT_BITS", Number(dtype.exponent_bits())),
        ("REVERSIBLE", Flag(params.is_reversible())),
        ("UNCHECKED", Flag(plan.is_unchecked() && dtype.is_float() && !decodes)),
        ("LIMITS_PLANES", Flag(limits_planes)),
        ("ROUNDS_TO_NEAREST", Flag(gpu.capabilities().rounds_to_nearest)),
        // See `shaders/zfp/planes/transpose.wgsl`. Bounds of unrolled loops must be given here.
        ("SQUARE", Number(square)),
        ("PAIRS", Number(square / 2)),
        ("FULL_SQUARES", Number(size / 32)),
        ("EARLY_STAGES", Number(if size < 32 { square.ilog2() } else { 2 })),
        ("PLANE_WORDS", Number(size / square)),
        ("ROUND", Number(round)),
        ("ROUNDS", Number(32 / round)),
        ("STEP", Number(tables::STEP)),
        // These four change the speed alone.
        ("STEPS", Number(if size > 64 { 3 } else { 1 })),
        ("PREFETCHES", Number([0, 0, 4, 8][plan.dims() - 1])),
        ("UNROLL_AXES", Flag(size <= 64)),
        ("UNROLL_PLANES", Flag(size <= if decodes { 64 } else { 16 })),
    ];
    let mut files = vec![
        if dtype.size() == 4 { shader!("shared/word32") } else { shader!("shared/word64") },
        if dtype.is_float() { shader!("zfp/float") } else { shader!("zfp/integer") },
        shader!("zfp/block"),
        shader!("zfp/run"),
    ];
    if !decodes {
        files.push(shader!("zfp/analyse"));
    }
    if pass != Pass::Measure {
        files.extend([
            shader!("zfp/cursor"),
            shader!("zfp/planes/transpose"),
            plane_coder(plan, pass).0,
        ]);
    }
    (constants, files)
}

/// The small kernels in `shaders/zfp/place`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// `Starts`, from measured lengths that it also packs into the index.
    Pack,
    Starts,
    Bases,
    Seams,
}

pub(super) fn place_kernel(gpu: &Gpu, step: Step) -> Result<Kernel> {
    let mut files = vec![shader!("zfp/place/scratch")];
    files.extend_from_slice(match step {
        Step::Pack => {
            &[shader!("shared/scan"), shader!("zfp/place/pack"), shader!("zfp/place/starts")]
        }
        Step::Starts => {
            &[shader!("shared/scan"), shader!("zfp/place/index"), shader!("zfp/place/starts")]
        }
        Step::Bases => &[shader!("shared/scan"), shader!("zfp/place/bases")],
        Step::Seams => &[shader!("zfp/place/seams")],
    });
    let name = format!("{step:?}").to_lowercase();
    compile(gpu, &name, PLACE_LANES, vec![("LANE_RUNS", Number(LANE_RUNS))], &files)
}

fn compile(
    gpu: &Gpu,
    name: &str,
    lanes: u32,
    mut constants: Constants,
    files: &[File],
) -> Result<Kernel> {
    constants.extend([
        ("LANES", Number(lanes)),
        ("GROUP_RUNS", Number(GROUP_RUNS)),
        ("FEW_GROUPS", Number(FEW_GROUPS)),
        ("SEAM_WORDS", Number(SEAM_WORDS)),
        ("SUSPECT", Number(SUSPECT)),
        ("MISMATCH", Number(MISMATCH)),
    ]);
    let files = [&gpu.common_files()[..], &[Job::FILE], files].concat();
    gpu.kernel(Recipe { name: format!("zfp_{name}"), constants, files })
}

pub(super) fn plane_coder(plan: &Plan, pass: Pass) -> (File, Table) {
    match (plan.dims(), pass) {
        (1, Pass::Decode) => (shader!("zfp/planes/decode_short"), tables::DECODE_SHORT),
        (1, _) => (shader!("zfp/planes/encode_short"), tables::ENCODE_SHORT),
        (_, Pass::Decode) => (shader!("zfp/planes/decode"), tables::DECODE),
        (..) => (shader!("zfp/planes/encode"), tables::ENCODE),
    }
}
