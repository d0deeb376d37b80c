@compute @workgroup_size(1)
fn main() {
    expect(countOneBits(u(0xf0f00001)), 9);
    expect(word(countOneBits(i(-1))), 32);
    expect(reverseBits(u(0x80000003)), 0xc0000001);
    expect(countLeadingZeros(u(0)), 32);
    expect(countLeadingZeros(u(0x10)), 27);
    expect(countTrailingZeros(u(0)), 32);
    expect(countTrailingZeros(u(0x30)), 4);
    expect(firstLeadingBit(u(0)), MAX_U32);
    expect(firstLeadingBit(u(MAX_U32)), 31);
    expect(word(firstLeadingBit(i(-1))), MAX_U32);
    expect(word(firstLeadingBit(i(-9))), 3);
    expect(word(firstLeadingBit(i(9))), 3);
    expect(firstTrailingBit(u(0)), MAX_U32);
    expect(word(firstTrailingBit(i(MIN_I32))), 31);

    // A field is cut off at the top of the word.
    expect(extractBits(u(0x12345678), u(8), u(12)), 0x456);
    expect(extractBits(u(0x12345678), u(0), u(32)), 0x12345678);
    expect(extractBits(u(0x12345678), u(4), u(0)), 0);
    expect(extractBits(u(0x92345678), u(28), u(300)), 9);
    expect(extractBits(u(MAX_U32), u(256), u(8)), 0);
    expect(word(extractBits(i(0x00000a00), u(8), u(4))), word(-6));
    expect(word(extractBits(i(-1), u(8), u(0))), 0);
    expect(word(extractBits(i(MIN_I32), u(28), u(300))), word(-8));
    expect(insertBits(u(0x12345678), u(0xfabc), u(8), u(12)), 0x123abc78);
    expect(insertBits(u(1), u(MAX_U32), u(0), u(32)), MAX_U32);
    expect(insertBits(u(1), u(MAX_U32), u(28), u(300)), 0xf0000001);
    expect(insertBits(u(1), u(MAX_U32), u(256), u(4)), 1);
    expect(word(insertBits(i(0), i(-1), u(4), u(4))), 0xf0);
}
