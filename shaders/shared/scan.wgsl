// A prefix sum of 64-bit pairs across a workgroup of LANES invocations.

var<workgroup> scan_sums: array<vec2<u32>, LANES>;

// The sum of the lanes before this one. Call it once, from every invocation.
fn exclusive_scan(lane: u32, value: vec2<u32>) -> vec2<u32> {
    var sum = value;
    for (var distance = 1u; distance < LANES; distance *= 2u) {
        scan_sums[lane] = sum;
        workgroupBarrier();
        if lane >= distance { sum = wide_add(sum, scan_sums[lane - distance]); }
        workgroupBarrier();
    }
    return wide_subtract(sum, value);
}
