struct Totals { @size(8) sum: atomic<u32>, groups: array<u64> }

@group(0) @binding(1) var<storage, read_write> totals: Totals;
var<workgroup> seen: atomic<u32>;
var<workgroup> first: u32;

@compute @workgroup_size(32, 2)
fn main(@builtin(local_invocation_index) index: u32, @builtin(workgroup_id) group: vec3<u32>) {
    atomicStore(&seen, 0);
    workgroupBarrier();
    atomicOr(&seen, subgroupExclusiveAdd(index));
    switch index {
        case 0 { first = atomicAdd(&totals.sum, 1); }
        default {}
    }
    totals.groups[group.x] = u64(workgroupUniformLoad(&first)) << atomicLoad(&seen);
}
