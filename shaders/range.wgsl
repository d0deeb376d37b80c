// Finds the least and the greatest finite value of a dense array, leaving out a fill value.
// Invocations stride over its words, and each workgroup writes one pair of keys for the host.
//
// A value is held at the top of a (low, high) pair. Its key orders as an unsigned number.

@group(0) @binding(2) var<storage, read> words: array<u32>;
@group(0) @binding(3) var<storage, read_write> extremes: array<vec4<u32>>;

var<workgroup> found: array<vec4<u32>, LANES>;

const SIGN = 0x80000000u;
const NONE = vec4(~0u, ~0u, 0u, 0u);

// Each argument is a least key and a greatest.
fn widen(range: vec4<u32>, other: vec4<u32>) -> vec4<u32> {
    return vec4(
        select(range.xy, other.xy, is_less(other.xy, range.xy)),
        select(range.zw, other.zw, is_less(range.zw, other.zw)),
    );
}

fn range_of(value: vec2<u32>) -> vec4<u32> {
    let is_fill = job.has_fill != 0u && all(value == vec2(job.fill_low, job.fill_high));
    let is_finite = job.exponent_mask == 0u || (value.y & job.exponent_mask) != job.exponent_mask;
    let reversed = job.exponent_mask != 0u && value.y >= SIGN;
    let key = select(value ^ vec2(0u, job.sign), ~value, reversed);
    return select(NONE, vec4(key, key), is_finite && !is_fill);
}

fn value_at(index: u32) -> vec2<u32> {
    let at = job.first + index;
    if BITS == 64u { return vec2(words[2u * at], words[2u * at + 1u]); }
    const IN_WORD = max(32u / BITS, 1u);
    return vec2(0u, (words[at / IN_WORD] >> (at % IN_WORD * BITS)) << ((64u - BITS) % 32u));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    var range = NONE;
    let stride = job.workgroups * BATCH * LANES;
    for (var start = workgroup.x * BATCH * LANES + lane; start < job.count; start += stride) {
        for (var i = 0u; i < BATCH; i++) { // unroll
            range = widen(range, range_of(value_at(min(start + i * LANES, job.count - 1u))));
        }
    }
    for (var others = LANES / 2u; others > 0u; others /= 2u) {
        found[lane] = range;
        workgroupBarrier();
        if lane < others { range = widen(range, found[lane + others]); }
        workgroupBarrier();
    }
    if lane == 0u { extremes[workgroup.x] = range; }
    report_completion(lane);
}
