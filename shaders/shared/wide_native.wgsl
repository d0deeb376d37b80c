// 64-bit arithmetic on (low, high) pairs, for devices with u64. See wide_pairs.wgsl.

fn join(pair: vec2<u32>) -> u64 { return u64(pair.x) | (u64(pair.y) << 32u); }
fn split(wide: u64) -> vec2<u32> { return vec2(u32(wide), u32(wide >> 32u)); }

fn wide_add(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return split(join(a) + join(b)); }
fn wide_subtract(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return split(join(a) - join(b)); }
fn wide_shift_left(a: vec2<u32>, count: u32) -> vec2<u32> { return split(join(a) << count); }
fn wide_shift_right(a: vec2<u32>, count: u32) -> vec2<u32> { return split(join(a) >> count); }

fn funnel_right(low: u32, high: u32, count: u32) -> u32 {
    return u32(join(vec2(low, high)) >> (count & 31u));
}

fn funnel_left(low: u32, high: u32, count: u32) -> u32 {
    return u32((join(vec2(low, high)) << (count & 31u)) >> 32u);
}
