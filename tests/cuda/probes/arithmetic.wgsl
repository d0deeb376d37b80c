@compute @workgroup_size(1)
fn main() {
    // Integers wrap, and the compiler may not assume otherwise.
    expect(u(MAX_U32) + 2, 1);
    expect(u(0) - 1, MAX_U32);
    expect(u(0x10001) * 0x10000, 0x10000);
    expect(word(i(MAX_I32) + 1), word(MIN_I32));
    expect(word(i(MIN_I32) - 1), word(MAX_I32));
    expect(word(i(0x40000000) * 4 / 4), 0);
    expect(u32(i(MAX_I32) + 1 > i(MAX_I32)), 0);
    expect(word(-i(MIN_I32)), word(MIN_I32));
    expect(word(abs(i(MIN_I32))), word(MIN_I32));
    expect(word(abs(i(-7))), 7);

    // A quotient that does not exist is the dividend, and its remainder zero.
    expect(u(7) / u(0), 7);
    expect(u(7) % u(0), 0);
    expect(word(i(-7) / i(0)), word(-7));
    expect(word(i(-7) % i(0)), 0);
    expect(word(i(MIN_I32) / i(-1)), word(MIN_I32));
    expect(word(i(MIN_I32) % i(-1)), 0);
    expect(u(0x80000000) / u(MAX_U32), 0);
    expect(word(i(-7) / i(2)), word(-3));
    expect(word(i(-7) % i(2)), word(-1));

    expect(min(u(MAX_U32), 3), 3);
    expect(word(min(i(-1), 3)), word(-1));
    expect(word(clamp(i(-9), -2, 5)), word(-2));
    expect(word(sign(i(-9))), word(-1));
    expect(bits(round(f(2.5))), bits(2));
    expect(bits(floor(f(-2.5)) + ceil(f(0.5)) * trunc(f(-8.5))), bits(-11));
    expect(bits(f(-7.5) % f(2)), bits(-1.5));
    expect(bits(ldexp(f(3), i(-2))), bits(0.75));
    expect(bits(-abs(f(-1.5))), bits(-1.5));

    // Vectors work by component, with a scalar standing for all.
    let mixed = vec4(vec2(u(1), 2), 3, u(4)).wzyx * 2 + vec4(u(10));
    let picked = select(mixed, vec4(0u), mixed > vec4(15u));
    expect(picked.x + picked.y + 100 * picked.z + picked[u(3)], 1412);
    expect(word(dot(vec3(i(MAX_I32), 2, 3), vec3(2, 10, -100))), word(-282));
    expect(u32(all(mixed > vec4(12u))) + 2 * u32(any(!(mixed > vec4(12u)))), 2);
    expect(u32((u(1) == 1) & (u(2) == 3)) + 2 * u32((u(1) == 1) | (u(2) == 3)), 2);
}
