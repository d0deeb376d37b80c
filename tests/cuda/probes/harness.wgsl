// What every probe is joined to. Two workgroups run.

// Each word is its own index.
struct Params { zero: u32, padded: vec3<u32>, in_padding: u32, rows: array<vec4<u32>, 2> }
struct Report { count: atomic<u32>, entries: array<array<u32, 3>> }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> report: Report;

const MAX_U32 = 0xffffffffu;
const MAX_I32 = 0x7fffffffi;
const MIN_I32 = -MAX_I32 - 1;

// The test puts the line in front of a probe's two arguments.
fn expect(line: u32, got: u32, wanted: u32) {
    report.entries[atomicAdd(&report.count, 1u)] = array(line, got, wanted);
}

// These hide a value from the compilers, which would otherwise fold what is being probed.
fn u(value: u32) -> u32 { return value ^ params.zero; }
fn i(value: i32) -> i32 { return value ^ i32(params.zero); }
fn f(value: f32) -> f32 { return bitcast<f32>(u(bits(value))); }

fn bits(value: f32) -> u32 { return bitcast<u32>(value); }
fn word(value: i32) -> u32 { return bitcast<u32>(value); }
