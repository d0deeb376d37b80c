// Integers are transformed as they are. float.wgsl declares the same functions.

fn to_integers() -> Header {
    if u32(uses_top_bits()) >= job.suspect_from { report(SUSPECT); }
    return Header(0u, 0u, job.max_planes);
}

fn read_header(window: u32) -> Header {
    return Header(window, 0u, job.max_planes);
}

fn from_integers(header: Header) {}
