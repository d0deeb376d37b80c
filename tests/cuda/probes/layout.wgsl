struct Inner { first: u32, @size(12) wide: u32, @align(16) last: u32 }
struct Data {
    head: u32,
    pair: vec2<u32>,
    triple: vec3<u32>,
    in_padding: u32,
    inner: array<Inner, 2>,
    tail: array<vec3<u32>>,
}

// Each word is its own index, of 64.
@group(0) @binding(2) var<storage, read_write> data: Data;

fn tail_length() -> u32 { return arrayLength(&data.tail); }

@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) group: vec3<u32>) {
    if group.x > 0 { return; }
    expect(params.padded.z, 6);
    expect(params.in_padding, 7);
    expect(params.rows[u(1)][u(2)], 14);

    expect(data.pair.x, 2);
    expect(data.triple.x, 4);
    expect(data.inner[u(0)].last, 12);
    let copy = data.inner[u(1)];
    expect(copy.wide + 100 * copy.last, 2017);
    expect(Inner(1, 2, u(3)).last, 3);
    expect(data.tail[u(2)].y, 33);
    expect(tail_length(), 10);

    data.triple = vec3(u(0));
    expect(data.in_padding, 7);
}
