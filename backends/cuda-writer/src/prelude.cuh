// WGSL's types and built-in functions in CUDA C++. The writer names nothing of CUDA but through
// this file. The writer applies a function of scalars to each component of a vector.

// An array stays in registers only if every function that indexes it is inlined.
#define FUNCTION static __device__ __forceinline__
#define KERNEL(...) extern "C" __global__ __launch_bounds__(__VA_ARGS__)
#define CONSTANT static __device__ constexpr
#define WORKGROUP static __shared__
#define UNIFORM const __grid_constant__

// Inside a namespace, these names hide CUDA's own.
namespace wgsl {

using u32 = unsigned int;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f32 = float;

// The alignment makes a whole vector one memory access. A vec3 leaves its fourth slot to the next
// member of a struct, so only the struct or array around it can align it.
template <class T, u32 N> struct alignas(N == 3 ? sizeof(T) : N * sizeof(T)) vec { T at[N]; };
template <class T> struct alignas(sizeof(T) / 3 * 4) padded { T value; };
template <class T, u32 N> struct array { T at[N]; };

template <class T> struct twin { using Unsigned = T; };
template <> struct twin<i32> { using Unsigned = u32; };
template <> struct twin<i64> { using Unsigned = u64; };
template <class T> using Unsigned = typename twin<T>::Unsigned;
template <class T> constexpr u32 BITS = 8 * sizeof(T);
template <class T> constexpr bool SIGNED = T(-1) < T(0);

// Arithmetic. Integers wrap, and a quotient that does not exist is the dividend.

template <class T> FUNCTION T add(T a, T b) { return T(Unsigned<T>(a) + Unsigned<T>(b)); }
template <class T> FUNCTION T subtract(T a, T b) { return T(Unsigned<T>(a) - Unsigned<T>(b)); }
template <class T> FUNCTION T multiply(T a, T b) { return T(Unsigned<T>(a) * Unsigned<T>(b)); }
template <class T> FUNCTION T negate(T a) { return T(-Unsigned<T>(a)); }
template <class T> FUNCTION T divisor(T a, T b) {
    bool overflows = SIGNED<T> && b == T(-1) && Unsigned<T>(a) == Unsigned<T>(1) << (BITS<T> - 1);
    return b == 0 || overflows ? T(1) : b;
}
template <class T> FUNCTION T divide(T a, T b) { return a / divisor(a, b); }
template <class T> FUNCTION T remainder(T a, T b) { return a % divisor(a, b); }
// Unlike `*`, this is never fused with an addition.
FUNCTION f32 multiply(f32 a, f32 b) { return __fmul_rn(a, b); }
FUNCTION f32 divide(f32 a, f32 b) { return __fdiv_rn(a, b); }
FUNCTION f32 remainder(f32 a, f32 b) { return a - multiply(b, ::truncf(divide(a, b))); }

template <class T> FUNCTION T select(T no, T yes, bool condition) { return condition ? yes : no; }
template <class T> FUNCTION T min(T a, T b) { return ::min(a, b); }
template <class T> FUNCTION T max(T a, T b) { return ::max(a, b); }
template <class T> FUNCTION T clamp(T a, T low, T high) { return min(max(a, low), high); }
template <class T> FUNCTION T abs(T a) { return SIGNED<T> ? max(a, negate(a)) : a; }
template <class T> FUNCTION T sign(T a) { return T((a > T(0)) - (a < T(0))); }
FUNCTION f32 abs(f32 a) { return ::fabsf(a); }
FUNCTION f32 floor(f32 a) { return ::floorf(a); }
FUNCTION f32 ceil(f32 a) { return ::ceilf(a); }
FUNCTION f32 trunc(f32 a) { return ::truncf(a); }
FUNCTION f32 round(f32 a) { return ::rintf(a); }
FUNCTION f32 sqrt(f32 a) { return __fsqrt_rn(a); }
FUNCTION f32 fma(f32 a, f32 b, f32 c) { return __fmaf_rn(a, b, c); }
FUNCTION f32 ldexp(f32 a, i32 exponent) { return ::ldexpf(a, exponent); }
template <class T, u32 N> FUNCTION T dot(vec<T, N> a, vec<T, N> b) {
    T sum = multiply(a.at[0], b.at[0]);
    _Pragma("unroll") for (u32 i = 1; i < N; i++) sum = add(sum, multiply(a.at[i], b.at[i]));
    return sum;
}

// Conversions. The instructions saturate at the integer's limits, but WGSL stops at the last
// integer that is also an f32.

FUNCTION u32 saturate_u32(f32 a) { return min(__float2uint_rz(a), 0xffffff00u); }
FUNCTION i32 saturate_i32(f32 a) { return min(__float2int_rz(a), 0x7fffff80); }
FUNCTION u64 saturate_u64(f32 a) { return min(__float2ull_rz(a), 0xffffff0000000000ull); }
FUNCTION i64 saturate_i64(f32 a) { return min(__float2ll_rz(a), 0x7fffff8000000000ll); }

template <class To, class From> FUNCTION To bitcast(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

FUNCTION u32 pack2x16float(vec<f32, 2> a) {
    u32 packed;
    asm("{ .reg .f16 a, b; cvt.rn.f16.f32 a, %1; cvt.rn.f16.f32 b, %2; mov.b32 %0, {a, b}; }"
        : "=r"(packed) : "f"(a.at[0]), "f"(a.at[1]));
    return packed;
}
FUNCTION vec<f32, 2> unpack2x16float(u32 packed) {
    f32 low, high;
    asm("{ .reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b; }"
        : "=f"(low), "=f"(high) : "r"(packed));
    return {{low, high}};
}

// Bits.

template <class T> FUNCTION T countOneBits(T a) { return BITS<T> == 32 ? __popc(a) : __popcll(a); }
template <class T> FUNCTION T reverseBits(T a) { return BITS<T> == 32 ? __brev(a) : __brevll(a); }
template <class T> FUNCTION T countLeadingZeros(T a) {
    return BITS<T> == 32 ? __clz(a) : __clzll(a);
}
template <class T> FUNCTION T countTrailingZeros(T a) { return countLeadingZeros(reverseBits(a)); }
template <class T> FUNCTION T firstTrailingBit(T a) {
    return (BITS<T> == 32 ? __ffs(a) : __ffsll(a)) - 1;
}
template <class T> FUNCTION T firstLeadingBit(T a) {
    return T(BITS<T> - 1) - countLeadingZeros(SIGNED<T> ? a ^ (a >> (BITS<T> - 1)) : a);
}

// Shifts that give zero from the width on.
FUNCTION u32 shift_out_left(u32 a, u32 count) { return __funnelshift_lc(0, a, count); }
FUNCTION u32 shift_out_right(u32 a, u32 count) { return __funnelshift_rc(a, 0, count); }
FUNCTION u64 shift_out_left(u64 a, u32 count) { return count < 64 ? a << count : 0; }
FUNCTION u64 shift_out_right(u64 a, u32 count) { return count < 64 ? a >> count : 0; }
template <class T> FUNCTION Unsigned<T> ones(u32 count) {
    return ~shift_out_left(~Unsigned<T>(0), count);
}

template <class T> FUNCTION T extractBits(T a, u32 offset, u32 count) {
    Unsigned<T> field = shift_out_right(Unsigned<T>(a), offset) & ones<T>(count);
    if (!SIGNED<T>) return field;
    u32 above = BITS<T> - min(count, BITS<T> - min(offset, BITS<T>));
    return T(shift_out_left(field, above)) >> min(above, BITS<T> - 1);
}
template <class T> FUNCTION T insertBits(T a, T field, u32 offset, u32 count) {
    Unsigned<T> mask = shift_out_left(ones<T>(count), offset);
    return (a & ~mask) | (shift_out_left(Unsigned<T>(field), offset) & mask);
}

// Atomics and barriers. A volatile access is a relaxed atomic one, and a single instruction.

template <class T> FUNCTION T atomicLoad(const T* at) { return *(const volatile T*)at; }
template <class T> FUNCTION void atomicStore(T* at, T value) { *(volatile T*)at = value; }
template <class T> FUNCTION T atomicExchange(T* at, T value) { return ::atomicExch(at, value); }
template <class Result, class T>
FUNCTION Result atomicCompareExchangeWeak(T* at, T expected, T value) {
    T old = ::atomicCAS(at, expected, value);
    return {old, old == expected};
}
using ::atomicAdd, ::atomicSub, ::atomicAnd, ::atomicOr, ::atomicXor, ::atomicMin, ::atomicMax;

// This orders the workgroup's accesses to storage too.
FUNCTION void workgroupBarrier() { __syncthreads(); }
FUNCTION void subgroupBarrier() { __syncwarp(); }
template <class T> FUNCTION T workgroupUniformLoad(const T* at) {
    workgroupBarrier();
    T value = *at;
    workgroupBarrier();
    return value;
}

// Subgroups are warps. All of a warp takes part, since WGSL wants uniform control flow here.

constexpr u32 LANES = 32, ALL_LANES = 0xffffffff;
FUNCTION u32 lane() {
    u32 id;
    asm("mov.u32 %0, %%laneid;" : "=r"(id));
    return id;
}
FUNCTION vec<u32, 4> subgroupBallot(bool a = true) { return {{__ballot_sync(ALL_LANES, a)}}; }
FUNCTION bool subgroupAll(bool a) { return __all_sync(ALL_LANES, a); }
FUNCTION bool subgroupAny(bool a) { return __any_sync(ALL_LANES, a); }
template <class T> FUNCTION T subgroupShuffle(T a, u32 from) {
    return __shfl_sync(ALL_LANES, a, from);
}
template <class T> FUNCTION T subgroupShuffleUp(T a, u32 by) {
    return __shfl_up_sync(ALL_LANES, a, by);
}
template <class T> FUNCTION T subgroupShuffleDown(T a, u32 by) {
    return __shfl_down_sync(ALL_LANES, a, by);
}
template <class T> FUNCTION T subgroupShuffleXor(T a, u32 mask) {
    return __shfl_xor_sync(ALL_LANES, a, mask);
}
template <class T> FUNCTION T subgroupBroadcastFirst(T a) { return subgroupShuffle(a, 0); }

#define REDUCTION(name, combined) \
    template <class T> FUNCTION T subgroup##name(T a) { \
        _Pragma("unroll") for (u32 step = 1; step < LANES; step *= 2) { \
            T b = subgroupShuffleXor(a, step); \
            a = combined; \
        } \
        return a; \
    }
REDUCTION(Add, add(a, b))
REDUCTION(Mul, multiply(a, b))
REDUCTION(Min, min(a, b))
REDUCTION(Max, max(a, b))
REDUCTION(And, a & b)
REDUCTION(Or, a | b)
REDUCTION(Xor, a ^ b)
#if __CUDA_ARCH__ >= 800
FUNCTION u32 subgroupAdd(u32 a) { return __reduce_add_sync(ALL_LANES, a); }
FUNCTION u32 subgroupMin(u32 a) { return __reduce_min_sync(ALL_LANES, a); }
FUNCTION u32 subgroupMax(u32 a) { return __reduce_max_sync(ALL_LANES, a); }
FUNCTION u32 subgroupOr(u32 a) { return __reduce_or_sync(ALL_LANES, a); }
#endif

#define SCANS(name, combine, identity) \
    template <class T> FUNCTION T subgroupInclusive##name(T a) { \
        _Pragma("unroll") for (u32 step = 1; step < LANES; step *= 2) { \
            a = select(a, combine(subgroupShuffleUp(a, step), a), lane() >= step); \
        } \
        return a; \
    } \
    template <class T> FUNCTION T subgroupExclusive##name(T a) { \
        return select(subgroupShuffleUp(subgroupInclusive##name(a), 1), T(identity), lane() == 0); \
    }
SCANS(Add, add, 0)
SCANS(Mul, multiply, 1)

// From Hopper on, a shared address includes the block's place in its cluster, which the assembler
// reads and adds anew in every branch. It cannot do so with an address that it does not see through.
template <class T> FUNCTION T& workgroup_variable(T& memory) {
#if __CUDA_ARCH__ >= 900
    u32 address = __reduce_or_sync(ALL_LANES, u32(__cvta_generic_to_shared(&memory)));
    return *(T*)__builtin_assume_aligned(__cvta_shared_to_generic(address), alignof(T));
#else
    return memory;
#endif
}

// The entry point's inputs, for a workgroup of X by Y by Z.
template <u32 X, u32 Y, u32 Z> struct builtin {
    FUNCTION u32 below(u32 size, u32 index) {
        __builtin_assume(index < size);
        return size == 1 ? 0 : index;
    }
    FUNCTION vec<u32, 3> local_invocation_id() {
        return {{below(X, threadIdx.x), below(Y, threadIdx.y), below(Z, threadIdx.z)}};
    }
    FUNCTION u32 local_invocation_index() {
        vec<u32, 3> id = local_invocation_id();
        return id.at[0] + X * (id.at[1] + Y * id.at[2]);
    }
    FUNCTION vec<u32, 3> global_invocation_id() {
        vec<u32, 3> id = local_invocation_id();
        return {{blockIdx.x * X + id.at[0], blockIdx.y * Y + id.at[1], blockIdx.z * Z + id.at[2]}};
    }
    FUNCTION vec<u32, 3> workgroup_id() { return {{blockIdx.x, blockIdx.y, blockIdx.z}}; }
    FUNCTION vec<u32, 3> num_workgroups() { return {{gridDim.x, gridDim.y, gridDim.z}}; }
    FUNCTION u32 subgroup_size() { return LANES; }
    FUNCTION u32 num_subgroups() { return (X * Y * Z + LANES - 1) / LANES; }
    FUNCTION u32 subgroup_id() { return local_invocation_index() / LANES; }
    FUNCTION u32 subgroup_invocation_id() { return local_invocation_index() % LANES; }
};

} // namespace wgsl
