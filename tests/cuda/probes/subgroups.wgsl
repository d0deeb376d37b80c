// Right at every width from 4 to 128.
@compute @workgroup_size(128)
fn main(@builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) size: u32) {
    let ballot = countOneBits(subgroupBallot(lane % 2 == 1));
    expect(ballot.x + ballot.y + ballot.z + ballot.w, size / 2);
    expect(u32(subgroupAll(lane > 0)) + 2 * u32(subgroupAny(lane == 1)), 2);

    expect(subgroupAdd(vec2(1, lane)).y, size * (size - 1) / 2);
    expect(bits(subgroupMul(select(1.0, 3.0, lane < 2))), bits(9));
    expect(word(subgroupMin(-i32(lane))), 1 - size);
    expect(subgroupMax(lane) + subgroupOr(lane), 2 * (size - 1));
    expect(subgroupAnd(lane | 256) + subgroupXor(lane + 1), 256 + size);
    expect(subgroupInclusiveAdd(lane), lane * (lane + 1) / 2);
    expect(subgroupExclusiveAdd(u(3)), 3 * lane);
    expect(subgroupExclusiveMul(select(1u, 5u, lane == 0)), select(5u, 1u, lane == 0));

    expect(subgroupBroadcastFirst(lane + 7) + subgroupBroadcast(lane, 2u), 9);
    expect(subgroupShuffle(lane, size - 1 - lane), size - 1 - lane);
    expect(subgroupShuffleXor(lane, 1u), lane ^ 1);
    let below = subgroupShuffleUp(lane, 1u);
    let above = subgroupShuffleDown(lane, 2u);
    if lane == 1 { expect(below + 10 * above, 30); }
}
