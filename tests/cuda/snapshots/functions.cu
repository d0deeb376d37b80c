namespace wgsl {
struct Params_t3 {
    u32 count_m0;
    u32 : 32;
    u32 : 32;
    u32 : 32;
    vec<f32, 3> scale_m1;
    u32 : 32;
};
CONSTANT array<u32, 3> ORDER_c0 = array<u32, 3>{{2u, 0u, 1u}};

FUNCTION void gather_f1(u32 at_a0, i32& sum_a1, const Params_t3& params_g0, u64 input_g1_bytes, const vec<u32, 4>& input_g1, array<i32, 3>& block_g4) {
    const vec<u32, 4> words_e7 = (&input_g1)[remainder(at_a0, u32((input_g1_bytes - 0) / 16))];
    const vec<u32, 3> _e8 = vec<u32, 3>{{words_e7.at[0], words_e7.at[1], words_e7.at[2]}};
    const vec<f32, 3> _e9 = bitcast<vec<f32, 3>>(_e8);
    const vec<f32, 3> _e12 = params_g0.scale_m1;
    const vec<f32, 3> _e13 = vec<f32, 3>{{multiply(_e9.at[0], _e12.at[0]), multiply(_e9.at[1], _e12.at[1]), multiply(_e9.at[2], _e12.at[2])}};
    const vec<i32, 3> values_e14 = vec<i32, 3>{{saturate_i32(_e13.at[0]), saturate_i32(_e13.at[1]), saturate_i32(_e13.at[2])}};
    block_g4.at[ORDER_c0.at[words_e7.at[3]]] = i32(u32(values_e14.at[0]) << (words_e7.at[3] & 31));
    const i32 _e23 = sum_a1;
    sum_a1 = add(_e23, divide(abs(values_e14.at[1]), i32(0xfffffffdu)));
    return;
}

KERNEL(64) void gpress_functions(UNIFORM Params_t3 params_g0, const vec<u32, 4>* __restrict__ input_g1_start, u64 input_g1_bytes, i32* output_g3_start, u64 output_g3_bytes) {
    const vec<u32, 4>& input_g1 = *input_g1_start;
    i32& output_g3 = *output_g3_start;
    array<i32, 3> block_g4 = {};
    const vec<u32, 3> id_a0 = builtin<64, 1, 1>::global_invocation_id();
    i32 sum_v0 = {};
    u32 step_v1 = 0u;
    for (;;) {
        const u32 _e4 = step_v1;
        const u32 _e7 = params_g0.count_m0;
        if ((_e4 < _e7)) {
        }
        else {
            break;
        }
        {
            {
                const u32 _e9 = step_v1;
                if ((_e9 == id_a0.at[0])) {
                    goto next_1;
                }
                const u32 _e12 = step_v1;
                gather_f1(_e12, sum_v0, params_g0, input_g1_bytes, input_g1, block_g4);
            }
        }
        next_1:;
        const u32 _e14 = step_v1;
        step_v1 = (_e14 + 1u);
    }
    const i32 _e19 = sum_v0;
    const i32 _e22 = block_g4.at[1];
    const i32 _e23 = sum_v0;
    (&output_g3)[id_a0.at[0]] = select(_e19, _e22, (_e23 < 0));
    return;
}
}
