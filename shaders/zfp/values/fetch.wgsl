// Loads a run's blocks BATCH at a time. A small block's row is a fraction of a cache line, and the
// rest of the line would be evicted before the next block came for it.

var<private> fetched: array<array<Word, SIZE>, BATCH>;

// Steps must come in order.
fn fetch_block(run: Run, step: u32) {
    if step % BATCH == 0u {
        for (var i = 0u; i < BATCH; i++) { // unroll
            move_to_block(run, min(step + i, run.blocks - 1u));
            load_block();
            fetched[i] = block;
        }
    }
    block = fetched[0];
    for (var i = 0u; i < BATCH; i++) { // unroll
        fetched[i] = fetched[min(i + 1u, BATCH - 1u)];
    }
}
