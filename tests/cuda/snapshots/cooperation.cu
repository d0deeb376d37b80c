namespace wgsl {
struct Totals_t4 {
    u32 sum_m0;
    u32 : 32;
    u64 groups_m1;
};

KERNEL(64) void gpress_cooperation(Totals_t4* totals_g0_start, u64 totals_g0_bytes) {
    Totals_t4& totals_g0 = *totals_g0_start;
    WORKGROUP u32 seen_g1_memory;
    u32& seen_g1 = workgroup_variable(seen_g1_memory);
    WORKGROUP u32 first_g2_memory;
    u32& first_g2 = workgroup_variable(first_g2_memory);
    const u32 index_a0 = builtin<32, 2, 1>::local_invocation_index();
    const vec<u32, 3> group_a1 = builtin<32, 2, 1>::workgroup_id();
    atomicStore(&seen_g1, 0u);
    workgroupBarrier();
    const u32 _e5 = subgroupExclusiveAdd(index_a0);
    const u32 _e6 = atomicOr(&seen_g1, _e5);
    switch (index_a0) {
        case 0u: {
            const u32 _e11 = atomicAdd(&totals_g0.sum_m0, 1u);
            first_g2 = _e11;
            break;
        }
        default: {
            break;
        }
    }
    const u32 _e17 = workgroupUniformLoad(&first_g2);
    const u32 _e20 = atomicLoad(&seen_g1);
    (&totals_g0.groups_m1)[group_a1.at[0]] = (u64(_e17) << (_e20 & 63));
    return;
}
}
