// 64-bit arithmetic on (low, high) pairs, for devices without u64. Shifts are by less than 64.

fn wide_add(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let sum = a + b;
    return vec2(sum.x, sum.y + u32(sum.x < a.x));
}

fn wide_subtract(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let difference = a - b;
    return vec2(difference.x, difference.y - u32(a.x < b.x));
}

fn wide_shift_left(a: vec2<u32>, count: u32) -> vec2<u32> {
    let low = a.x << (count & 31u);
    return select(vec2(0u, low), vec2(low, funnel_left(a.x, a.y, count)), count < 32u);
}

fn wide_shift_right(a: vec2<u32>, count: u32) -> vec2<u32> {
    let high = a.y >> (count & 31u);
    return select(vec2(high, 0u), vec2(funnel_right(a.x, a.y, count), high), count < 32u);
}

// The low word of the pair shifted right by `count` modulo 32.
fn funnel_right(low: u32, high: u32, count: u32) -> u32 {
    return (low >> (count & 31u)) | ((high << 1u) << (~count & 31u));
}

// The high word of the pair shifted left by `count` modulo 32.
fn funnel_left(low: u32, high: u32, count: u32) -> u32 {
    return (high << (count & 31u)) | ((low >> 1u) >> (~count & 31u));
}
