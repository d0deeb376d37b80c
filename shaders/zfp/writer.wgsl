// Writes one run's bits to the stream, 16 bytes (a quad) at a time: scattered stores of single words
// are too slow. Words wait for their quad in a ring in workgroup memory, which is kept
// small because some drivers share out only 48 KiB among all workgroups of a multiprocessor.
//
// A quad belongs to the run that fills it, which collects the tails of the runs before. The tail of
// a workgroup's last run is a seam, which seams.wgsl adds afterwards. The stream needs no clearing.

@group(0) @binding(3) var<storage, read_write> stream: array<vec4<u32>>;

// Word w of a lane is ring[w % RING_WORDS * LANES + lane], so that no banks conflict.
var<workgroup> ring: array<u32, RING_WORDS * LANES>;
// Each run's first quad, and in the end its tail, marked if the run filled a quad.
var<workgroup> edges: array<vec4<u32>, LANES>;
const FILLED = 1u << 31u;

var<private> writer: u32;
// The quad from which `position` counts, and how many from there on have left the ring.
var<private> first_quad: u32;
var<private> flushed: u32;
// The bits of the word at `position` so far.
var<private> pending: u32;

fn start_writing(lane: u32, word: u32, bit: u32) {
    writer = lane;
    first_quad = word / 4u;
    position = word % 4u * 32u + bit;
    for (var i = 0u; i < 3u; i++) { // unroll
        ring[i * LANES + lane] = 0u;
    }
}

// Appends up to 32 bits. Those past `end` are dropped, but may linger in `pending`.
fn put(bits: u32, count: u32) {
    let next = min(position + count, end);
    pending |= bits << (position % 32u);
    if (next ^ position) >= 32u {
        ring[((position * (LANES / 32u)) & ((RING_WORDS - 1u) * LANES)) | writer] = pending;
        pending = funnel_left(bits, 0u, position);
    }
    position = next;
}

fn next_quad() -> vec4<u32> {
    let at = (flushed % (RING_WORDS / 4u) * 4u * LANES) | writer;
    return vec4(ring[at], ring[at + LANES], ring[at + 2u * LANES], ring[at + 3u * LANES]);
}

// Must be called after at most 128 bits, or a 4D block's longest plane.
fn flush() {
    while position / 128u > flushed {
        let quad = next_quad();
        if flushed == 0u { edges[writer] = quad; } else { stream[first_quad + flushed] = quad; }
        flushed++;
        if SIZE <= 64u { break; }
    }
}

// What the runs before `lane` in this workgroup put in the quad where it starts.
fn tails_before(lane: u32) -> vec4<u32> {
    var bits = vec4(0u);
    for (var other = lane; other > 0u && bits.w < FILLED; other--) { bits |= edges[other - 1u]; }
    return vec4(bits.xyz, bits.w & ~FILLED);
}

// Every invocation must call this, after its last flush.
fn join_runs(lane: u32) {
    var head = vec4(0u);
    if flushed > 0u { head = edges[lane]; }
    let word = vec4(position / 32u % 4u);
    const WORDS = vec4(0u, 1u, 2u, 3u);
    var tail = select(select(vec4(0u), vec4(pending), WORDS == word), next_quad(), WORDS < word);
    tail.w |= select(0u, FILLED, flushed > 0u);
    edges[lane] = tail;
    workgroupBarrier();
    if flushed > 0u { stream[first_quad] = head | tails_before(lane); }
}

// For the last run of a workgroup, after join_runs.
fn leave_seam(workgroup: u32, ends_stream: bool) {
    var tail = tails_before(writer + 1u);
    if ends_stream && position % 128u > 0u {
        stream[first_quad + flushed] = tail;
        tail = vec4(0u);
    }
    let seam = job.first_seam + SEAM_WORDS * workgroup;
    for (var i = 0u; i < 4u; i++) { // unroll
        scratch[seam + i] = tail[i];
    }
    scratch[seam + 4u] = first_quad + flushed;
}
