// Loads a block value by value, from any layout.

@group(0) @binding(2) var<storage, read> values: array<Word>;

fn load_block() {
    for (var i = 0u; i < SIZE; i++) { // unroll
        block[i] = values[row_address(i / 4u, true) + padded(i % 4u, extent.x) * job.strides.x];
    }
}
