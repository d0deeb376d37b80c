// What a call leaves on the device for the host, or for later kernels. It starts as zeros.

struct Status {
    // Workgroups that ran to their end. Fewer than were launched means a kernel was cut short.
    completed: atomic<u32>,
    flags: atomic<u32>,
    // The call's result, such as the size of the output in bytes as a (low, high) pair.
    result: vec2<u32>,
}

@group(0) @binding(1) var<storage, read_write> status: Status;

fn report(flag: u32) {
    // Reading first spares the atomic unit when a whole array raises the same flag.
    if (atomicLoad(&status.flags) & flag) == 0u { atomicOr(&status.flags, flag); }
}

fn report_completion(lane: u32) {
    if lane == 0u { atomicAdd(&status.completed, 1u); }
}
