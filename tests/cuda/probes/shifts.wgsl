// A shift count is taken modulo the width.
@compute @workgroup_size(1)
fn main() {
    expect(u(3) << u(32), 3);
    expect(u(3) << u(33), 6);
    expect(u(0x80000000) >> u(63), 1);
    expect(word(i(-8) >> u(33)), word(-4));
    expect(word(i(-1) << u(31)), word(MIN_I32));
    expect((vec2(u(1), 2) << vec2(u(1), u(34))).y, 8);
}
