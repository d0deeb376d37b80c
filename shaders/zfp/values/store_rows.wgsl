// Stores a block 16 bytes at a time, where its rows are dense and aligned. Addresses count rows.
// The test for each row lets compilers spread the stores between the conversions of 64-bit values.

@group(0) @binding(2) var<storage, read_write> values: array<vec4<u32>>;

fn store_block() {
    for (var row = 0u; row < ROWS; row++) { // unroll
        if row_is_real(row) {
            let address = LIMBS * row_address(row, false);
            let at = 4u * row;
            var line = array<Word, 4>(block[at], block[at + 1u], block[at + 2u], block[at + 3u]);
            if RAGGED && extent.x < 4u {
                // What follows the row's last value is not ours to change.
                let old = unpack_row(values[address], values[address + LIMBS - 1u]);
                line[1] = select(old[1], line[1], extent.x > 1u);
                line[2] = select(old[2], line[2], extent.x > 2u);
                line[3] = old[3];
            }
            for (var part = 0u; part < LIMBS; part++) { // unroll
                values[address + part] = pack_row(line, part);
            }
        }
    }
}
