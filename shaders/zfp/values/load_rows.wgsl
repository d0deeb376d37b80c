// Loads a block 16 bytes at a time, where its rows are dense and aligned. Addresses count rows.

@group(0) @binding(2) var<storage, read> values: array<vec4<u32>>;

fn load_block() {
    for (var row = 0u; row < ROWS; row++) { // unroll
        let address = LIMBS * row_address(row, true);
        let line = unpack_row(values[address], values[address + LIMBS - 1u]);
        let count = select(4u, extent.x, RAGGED);
        let second = select(line[0], line[1], count > 1u);
        let third = select(second, line[2], count > 2u);
        set_line(4u * row, 1u, line[0], second, third, select(line[0], line[3], count > 3u));
    }
}
