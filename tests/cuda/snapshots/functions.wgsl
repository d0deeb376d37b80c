struct Params { count: u32, scale: vec3<f32> }

const ORDER = array<u32, 3>(2, 0, 1);

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> input: array<vec4<u32>>;
@group(0) @binding(2) var<storage> unused: array<u32>;
@group(0) @binding(3) var<storage, read_write> output: array<i32>;
var<private> block: array<i32, 3>;

fn never_called() -> f32 { return sin(params.scale.x); }

fn gather(at: u32, sum: ptr<function, i32>) {
    let words = input[at % arrayLength(&input)];
    let values = vec3<i32>(bitcast<vec3<f32>>(words.xyz) * params.scale);
    block[ORDER[words.w]] = values.x << words.w;
    *sum += abs(values.y) / -3;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    var sum: i32;
    for (var step = 0u; step < params.count; step++) {
        if step == id.x { continue; }
        gather(step, &sum);
    }
    output[id.x] = select(sum, block[1], sum < 0);
}
