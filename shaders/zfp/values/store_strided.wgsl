// Stores a block value by value, to any layout.

@group(0) @binding(2) var<storage, read_write> values: array<Word>;

fn store_block() {
    for (var row = 0u; row < ROWS; row++) { // unroll
        if row_is_real(row) {
            let address = row_address(row);
            for (var x = 0u; x < 4u; x++) { // unroll
                if x == 0u || x < extent.x { values[address + x * job.strides.x] = block[4u * row + x]; }
            }
        }
    }
}
