@compute @workgroup_size(1)
fn main() {
    // The square is 1 + 2^-11 + 2^-24, whose last term only a fused sum keeps.
    let root = f(0x1.001p0);
    expect(bits(root * root - f(0x1.002p0)), 0);
    expect(bits(fma(root, root, -f(0x1.002p0))), bits(0x1p-24));

    // Subnormals are kept, and results are rounded to nearest, ties to even.
    expect(bits(bitcast<f32>(u(3)) * f(2)), 6);
    expect(bits(f(1) / f(3)), 0x3eaaaaab);
    expect(bits(sqrt(f(2))), 0x3fb504f3);
    expect(bits(f32(i(0x1000001))), bits(0x1p24));
    expect(bits(f32(i(0x1000003))), bits(0x1.000004p24));
}
