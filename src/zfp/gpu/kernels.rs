//! Which files and constants make each zfp kernel, fitted to the device.

use gpress_backend::{Buffer, Kernel};

use super::job::Job;
use super::tables::{self, Table};
use crate::gpu::composer::Constant::{self, Flag, Number};
use crate::gpu::composer::{File, Recipe, shader};
use crate::zfp::order::coefficient_order;
use crate::zfp::params::exponent_bits;
use crate::zfp::plan::Plan;
use crate::{DType, Error, Gpu, Result};

/// The status flag for a value that reached [`Plan::suspect_magnitude`].
pub(super) const SUSPECT: u32 = 1;
/// The status flag for a run that did not end where it should.
pub(super) const MISMATCH: u32 = 2;

/// The workgroup size of the kernels that code runs, where their slots fit.
const LANES: u32 = 128;
/// The workgroup size of the kernels that place runs.
pub(super) const PLACE_LANES: u32 = 256;
const LANE_RUNS: u32 = 8;
pub(super) const GROUP_RUNS: u32 = PLACE_LANES * LANE_RUNS;

/// The workgroup memory of one invocation beside its slot: `moves` and `tails`.
const LANE_WORDS: u32 = 3;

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
    pub lanes: u32,
    pub table: Buffer,
}

/// The blocks of a run. An index fixes them; otherwise they are what runs fastest.
pub(super) fn run_blocks(plan: &Plan) -> u32 {
    match (plan.fixed_block_bits(), plan.dims()) {
        (None, _) => plan.run_blocks(),
        (Some(..=512), 1) => 4,
        (Some(..=512), 2) => 2,
        _ => 1,
    }
}

pub(super) fn run_kernel(gpu: &Gpu, plan: &Plan, pass: Pass, access: Access) -> Result<RunKernel> {
    let (dtype, size, params) = (plan.dtype(), plan.block_size(), plan.params());
    let (decodes, fixed) = (pass == Pass::Decode, plan.fixed_block_bits().is_some());
    let (plane_coder, table) = plane_coder(size, decodes);
    let square = size.min(32);
    let mut constants = vec![
        ("DIMS", Number(plan.dims() as u32)),
        ("SIZE", Number(size)),
        ("ROWS", Number(size / 4)),
        ("ORDER", Constant::Table(coefficient_order(plan.dims()))),
        ("EXPONENT_BITS", Number(exponent_bits(dtype))),
        ("REVERSIBLE", Flag(params.is_reversible())),
        ("UNCHECKED", Flag(plan.is_unchecked() && dtype.is_float() && !decodes)),
        ("ROUNDS_TO_NEAREST", Flag(gpu.capabilities().rounds_to_nearest)),
        ("RUN_BLOCKS", Number(run_blocks(plan))),
        ("RAGGED", Flag(access == Access::RaggedRows)),
    ];
    let mut files = vec![
        if dtype.size() == 4 { shader!("shared/word32") } else { shader!("shared/word64") },
        if dtype.is_float() { shader!("zfp/float") } else { shader!("zfp/integer") },
        shader!("zfp/block"),
        shader!("zfp/run"),
        if decodes { shader!("zfp/synthesise") } else { shader!("zfp/analyse") },
        match (access == Access::Strided, decodes) {
            (false, false) => shader!("zfp/values/load_rows"),
            (false, true) => shader!("zfp/values/store_rows"),
            (true, false) => shader!("zfp/values/load_strided"),
            (true, true) => shader!("zfp/values/store_strided"),
        },
        match pass {
            Pass::Measure => shader!("zfp/measure"),
            Pass::Encode => shader!("zfp/encode"),
            Pass::Decode => shader!("zfp/decode"),
        },
    ];
    let mut lanes = LANES.min(gpu.capabilities().max_workgroup_size);
    if pass != Pass::Measure {
        let slots = Slots::fit(gpu, plan, decodes, table, lanes)?;
        lanes = slots.lanes;
        // Only there can the coder be asked for fewer planes than a limb has.
        let limits_planes = params.max_precision < 64
            || params.min_exponent != crate::zfp::Params::UNLIMITED.min_exponent
            || dtype == DType::F64;
        constants.extend([
            ("SQUARE", Number(square)),
            ("PAIRS", Number(square / 2)),
            ("STAGES", Number(square.ilog2())),
            ("PLANE_WORDS", Number(size / square)),
            ("FENCE_WORDS", Number(size / square + 1)),
            ("PLANES_IN_REGISTERS", Flag(size <= 64)),
            ("LIMITS_PLANES", Flag(limits_planes)),
            ("TABLE_WORDS", Number(table.words)),
            ("SLOT_WORDS", Number(slots.words)),
            ("TEAM", Number(slots.team)),
        ]);
        files.extend([shader!("zfp/slots"), shader!("zfp/planes/transpose"), plane_coder]);
        if fixed {
            files.push(shader!("zfp/place/fixed"));
        } else {
            files.extend([shader!("zfp/place/index"), shader!("zfp/place/indexed")]);
        }
    }
    let name = format!("{pass:?}_{dtype}_{}d", plan.dims()).to_lowercase();
    let kernel = compile(gpu, &name, lanes, constants, &files)?;
    Ok(RunKernel { kernel, lanes, table: gpu.table(table.name, table.build)? })
}

pub(super) fn pack_kernel(gpu: &Gpu) -> Result<Kernel> {
    compile(gpu, "pack", PLACE_LANES, Vec::new(), &[shader!("zfp/place/pack")])
}

pub(super) fn starts_kernel(gpu: &Gpu) -> Result<Kernel> {
    let files = [shader!("shared/scan"), shader!("zfp/place/index"), shader!("zfp/place/starts")];
    compile(gpu, "starts", PLACE_LANES, vec![("LANE_RUNS", Number(LANE_RUNS))], &files)
}

pub(super) fn bases_kernel(gpu: &Gpu) -> Result<Kernel> {
    let files = [shader!("shared/scan"), shader!("zfp/place/bases")];
    compile(gpu, "bases", PLACE_LANES, Vec::new(), &files)
}

fn compile(
    gpu: &Gpu,
    name: &str,
    lanes: u32,
    mut constants: Vec<(&'static str, Constant)>,
    files: &[File],
) -> Result<Kernel> {
    constants.extend([
        ("LANES", Number(lanes)),
        ("GROUP_RUNS", Number(GROUP_RUNS)),
        ("SUSPECT", Number(SUSPECT)),
        ("MISMATCH", Number(MISMATCH)),
    ]);
    let files = [&gpu.common_files()[..], &[Job::FILE], files].concat();
    gpu.kernel(Recipe { name: format!("zfp_{name}"), constants, files })
}

fn plane_coder(block_size: u32, decodes: bool) -> (File, Table) {
    match (block_size, decodes) {
        (4, false) => (shader!("zfp/planes/encode_short"), tables::ENCODE_SHORT),
        (4, true) => (shader!("zfp/planes/decode_short"), tables::DECODE_SHORT),
        (_, false) => (shader!("zfp/planes/encode"), tables::ENCODE),
        (_, true) => (shader!("zfp/planes/decode"), tables::DECODE),
    }
}

/// How a workgroup's memory is shared out. See `shaders/zfp/slots.wgsl`.
struct Slots {
    words: u32,
    lanes: u32,
    team: u32,
}

impl Slots {
    fn fit(gpu: &Gpu, plan: &Plan, decodes: bool, table: Table, most_lanes: u32) -> Result<Self> {
        let size = plan.block_size();
        // Rounded up, so that similar rates share a kernel.
        let run_words = (run_blocks(plan) * plan.max_block_bits()).div_ceil(128) * 4;
        // A run starts anywhere in a word. Past its end the decoder needs a plane and a word to
        // read, and the encoder a plane with its group tests and a word to write.
        let slack = if decodes { size.div_ceil(32) + 1 } else { size.div_ceil(16) };
        let words = (1 + run_words + slack + 1) | 1;
        let available = gpu.capabilities().max_workgroup_bytes;
        let needed = |lanes: u32| 4 * (lanes * (words + LANE_WORDS) + table.words) + 64;
        let lanes = (0..=most_lanes.ilog2()).rev().map(|power| 1 << power);
        let Some(lanes) = lanes.into_iter().find(|&lanes| needed(lanes) <= available) else {
            return Err(Error::limit(
                "bytes of workgroup memory",
                needed(1).into(),
                available.into(),
            ));
        };
        let team = if plan.fixed_block_bits().is_some() { 1 << run_words.ilog2() } else { 8 };
        Ok(Self { words, lanes, team: team.min(16).min(lanes) })
    }
}
