struct Place {
    @builtin(local_invocation_id) local: vec3<u32>,
    @builtin(global_invocation_id) global: vec3<u32>,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
}

const SIZE = 128u;

@group(0) @binding(2) var<storage, read_write> data: array<atomic<u32>>;
var<workgroup> squares: array<u32, SIZE>;
var<workgroup> words: array<atomic<u32>, 5>;
var<workgroup> lowest: atomic<i32>;
var<workgroup> chosen: u32;

@compute @workgroup_size(16, 4, 2)
fn main(place: Place, @builtin(local_invocation_index) index: u32) {
    expect(place.local.x + 16 * place.local.y + 64 * place.local.z, index);
    expect(place.global.x, 16 * place.group.x + place.local.x);

    squares[index] = index * index;
    if index < 5 { atomicStore(&words[index], 1000); }
    if index == 0 { atomicStore(&lowest, 0); }
    workgroupBarrier();
    expect(squares[index ^ 127], (index ^ 127) * (index ^ 127));

    atomicAdd(&words[0], index);
    atomicSub(&words[1], 1);
    atomicOr(&words[2], 1u << (index % 3));
    atomicXor(&words[3], index + 1);
    atomicMax(&words[4], index << 25);
    atomicMin(&lowest, 5 - i32(index));
    let own = &data[10 + place.group.x];
    atomicAdd(own, 2);
    if index == 77 { chosen = 5; }
    expect(workgroupUniformLoad(&chosen), 5);
    storageBarrier();
    if index > 0 { return; }

    expect(place.groups.x + place.groups.y, 3);
    expect(atomicLoad(&words[0]), 9128);
    expect(atomicLoad(&words[1]), 872);
    expect(atomicLoad(&words[2]), 1007);
    expect(atomicLoad(&words[3]), 1000 ^ 128);
    expect(atomicLoad(&words[4]), 127u << 25);
    expect(word(atomicLoad(&lowest)), word(-122));
    expect(atomicExchange(own, 6), 266 + place.group.x);
    expect(atomicAnd(own, 3), 6);
    let refused = atomicCompareExchangeWeak(own, 9, 1);
    expect(refused.old_value + 10 * u32(refused.exchanged), 2);
    while !atomicCompareExchangeWeak(own, 2, 8).exchanged {}
    expect(atomicLoad(own), 8);
}
