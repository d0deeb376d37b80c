// Stores a block value by value, to any layout.

@group(0) @binding(2) var<storage, read_write> values: array<Word>;

fn store_block() {
    // Knowing that every value is real spares a test for each.
    let is_whole = all((extent == vec4(4u)) | (vec4(0u, 1u, 2u, 3u) >= vec4(DIMS)));
    if DIMS > 2u && is_whole { store_values(true); } else { store_values(false); }
}

fn store_values(whole: bool) {
    for (var row = 0u; row < ROWS; row++) { // unroll
        if whole || row_is_real(row) {
            let address = row_address(row, false);
            for (var x = 0u; x < 4u; x++) { // unroll
                if whole || x == 0u || x < extent.x {
                    values[address + x * job.strides.x] = block[4u * row + x];
                }
            }
        }
    }
}
