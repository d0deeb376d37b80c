// Stores a run's blocks BATCH at a time. A small block's row is a fraction of a cache line, and a
// line that is evicted half written must be read back.

var<private> decoded: array<array<Word, SIZE>, BATCH>;

// Steps must come in order.
fn emit_block(run: Run, step: u32) {
    for (var i = 0u; i < BATCH; i++) { // unroll
        decoded[i] = decoded[min(i + 1u, BATCH - 1u)];
    }
    decoded[BATCH - 1u] = block;
    let waiting = step % BATCH + 1u;
    if waiting == BATCH || step + 1u == run.blocks {
        for (var i = 0u; i < BATCH; i++) { // unroll
            if i + waiting >= BATCH {
                block = decoded[i];
                move_to_block(run, step + i - (BATCH - 1u));
                store_block();
            }
        }
    }
}
