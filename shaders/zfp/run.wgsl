// Where an invocation's blocks lie in the array. It takes one run: up to RUN_BLOCKS blocks that
// follow each other along x. Addresses wrap, so that strides can be negative.

struct Run {
    number: u32,
    // How many blocks precede it in the stream.
    first_block: u32,
    blocks: u32,
    // The last workgroup's invocations past the end are given the last run.
    is_spare: bool,
    // The first block's place along each axis, in blocks.
    at: vec4<u32>,
}

fn find_run(workgroup: u32, lane: u32) -> Run {
    var run: Run;
    let number = job.first_run + workgroup * LANES + lane;
    run.number = min(number, job.end_run - 1u);
    run.is_spare = number >= job.end_run;
    var row = 0u;
    if DIMS > 1u { row = run.number / job.runs_per_row; }
    run.at.x = (run.number - row * job.runs_per_row) * RUN_BLOCKS;
    run.first_block = select(row * job.blocks.x + run.at.x, run.number, RUN_BLOCKS == 1u);
    run.blocks = min(RUN_BLOCKS, job.blocks.x - run.at.x);
    for (var axis = 0u; axis < 3u; axis++) { // unroll
        if axis + 2u < DIMS {
            run.at[axis + 1u] = row % job.blocks[axis + 1u];
            row /= job.blocks[axis + 1u];
        } else if axis + 2u == DIMS {
            run.at[axis + 1u] = row;
        }
    }
    return run;
}

// The current block's first value, and how many of its four values along each axis are real.
var<private> corner: u32;
var<private> extent: vec4<u32>;

fn move_to_block(run: Run, step: u32) {
    let at = run.at + vec4(step, 0u, 0u, 0u);
    corner = job.origin;
    for (var axis = 0u; axis < DIMS; axis++) { // unroll
        corner += at[axis] * job.block_strides[axis];
    }
    extent = select(vec4(4u), job.last_extent, at + 1u == job.blocks);
}

// zfp fills a partial block with copies: values a, ab and abc become aaaa, abba and abca.
fn padded(i: u32, count: u32) -> u32 {
    return select(u32(i == 2u && count == 2u), i, i < count);
}

// The address of a row of four values along x, or of the row that it copies if `pads`.
fn row_address(row: u32, pads: bool) -> u32 {
    var address = corner;
    for (var axis = 0u; axis < 3u; axis++) { // unroll
        if axis + 1u < DIMS {
            let step = (row >> (2u * axis)) % 4u;
            address += select(step, padded(step, extent[axis + 1u]), pads) * job.strides[axis + 1u];
        }
    }
    return address;
}

fn row_is_real(row: u32) -> bool {
    return all(vec3(row % 4u, row / 4u % 4u, row / 16u) < extent.yzw) || row == 0u;
}
