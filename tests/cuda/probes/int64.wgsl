fn wide(value: u64) -> u64 { return value ^ u64(params.zero); }
fn high(value: u64) -> u32 { return u32(value >> 32); }

@compute @workgroup_size(1)
fn main() {
    let lowest = bitcast<i64>(wide(0x8000000000000000lu));
    expect(high(wide(0xfffffffflu) + 1), 1);
    expect(high(u64(u(MAX_U32)) * u64(u(MAX_U32))), 0xfffffffe);
    expect(high(bitcast<u64>(lowest - 1)), 0x7fffffff);
    expect(high(bitcast<u64>(lowest / i64(i(-1)))), 0x80000000);
    expect(u32(wide(7) / wide(0)), 7);
    expect(high(wide(1) << u(63)), 0x80000000);
    expect(high(bitcast<u64>(lowest >> u(40))), MAX_U32);
    expect(high(bitcast<u64>(i64(i(-1)))), MAX_U32);
    expect(high(min(wide(0x500000000), wide(0x8000000000000000lu))), 5);
}
