// Lets any shader read a fixed-rate array in place. An invocation keeps the block it decoded last.
//
// The host declares SHAPE, Coordinates, Value and all_axes for the array, and `job` as a constant.

// A copy, because an index that varies would keep `block` out of registers while it is decoded.
var<private> loaded: array<Word, SIZE>;
var<private> loaded_number = ~0u;

// Decodes the block at these block coordinates, or the nearest one that the array has.
fn load_block(at: Coordinates) {
    let inside = min(all_axes(at), job.blocks - 1u);
    let number = inside.x + job.blocks.x * (inside.y + job.blocks.y * (inside.z + job.blocks.z * inside.w));
    if number == loaded_number { return; }
    // Always 0. Mesa 22's lavapipe miscompiles the decoder if it can tell where the block starts,
    // as it can with constant coordinates.
    let hidden = u32(arrayLength(&stream) == 0u);
    // Every 32 blocks fill whole words, so no product needs more than 32 bits.
    let bit = job.header_bits + number % 32u * job.max_bits + hidden;
    start_reading(Place(number / 32u * job.max_bits + bit / 32u, bit % 32u, job.max_bits));
    decode_block();
    loaded = block;
    loaded_number = number;
}

// A value of the block that was loaded last. Each coordinate counts modulo 4.
fn block_value(at: Coordinates) -> Value {
    return bitcast<Value>(loaded[dot(all_axes(at) % 4u, vec4(1u, 4u, 16u, 64u))]);
}

// The array's value at these coordinates, or the nearest one that it has.
fn value_at(at: Coordinates) -> Value {
    let inside = min(at, SHAPE - 1u);
    load_block(inside / 4u);
    return block_value(inside);
}
