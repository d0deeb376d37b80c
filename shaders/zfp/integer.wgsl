// Integers are transformed as they are. float.wgsl declares the same functions.

fn to_integers() -> Header {
    var changes = 0u;
    for (var i = 0u; i < SIZE; i++) { // unroll
        changes |= top_limb(block[i]) ^ (top_limb(block[i]) << 1u);
    }
    // The transform can wrap unless the top two bits are equal.
    if changes >> 31u >= job.suspect_from { report(SUSPECT); }
    return Header(0u, 0u, job.max_planes);
}

fn read_header(window: u32) -> Header {
    return Header(window, 0u, job.max_planes);
}

fn from_integers(header: Header) {}
