@compute @workgroup_size(1)
fn main() {
    // Floats are truncated, and saturate at the last integer that is a float too.
    expect(word(i32(f(-2.9))), word(-2));
    expect(word(i32(f(1e20))), 0x7fffff80);
    expect(word(i32(f(-1e20))), word(MIN_I32));
    expect(u32(f(-5)), 0);
    expect(u32(f(3e9)), 3000000000);
    expect(u32(f(1e20)), 0xffffff00);

    expect(bits(f32(i(-3))), bits(-3));
    expect(bits(f32(u(0x80000000))), bits(2147483648.0));
    expect(u32(i(-1)), MAX_U32);
    expect(u32(bool(u(256))) + u32(bool(f(0.5))), 2);
    expect(bitcast<vec2<u32>>(vec2(f(1), -2)).y, 0xc0000000);
    expect(pack2x16float(vec2(f(1), -2)), 0xc0003c00);
    expect(bits(unpack2x16float(u(0xc0003c00)).y), bits(-2));
}
