// Bit fields in a 32-bit word. Here and in every kernel a shift by 32 or more is masked by hand:
// WGSL defines it, but naga hands it to Vulkan unmasked, where it is undefined.

// The lowest `count` bits, for a count under 32.
fn low_bits(bits: u32, count: u32) -> u32 {
    return bits & ~(0xffffffffu << count);
}

// The position just past the highest one-bit, or 0.
fn bit_length(bits: u32) -> u32 {
    return firstLeadingBit(bits) + 1u;
}
