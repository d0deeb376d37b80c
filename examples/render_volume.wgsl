// Renders a signed field as two nested surfaces, by parallel rays. The zfp_ names are gpress's module.
//
// An invocation follows one ray, and a workgroup a square tile of them. Neighbouring rays cross the
// same blocks, so for each short stretch the workgroup decodes the blocks around it together,
// into a brick of workgroup memory. That is all that is ever decompressed.

@group(0) @binding(0) var<storage, read_write> pixels: array<u32>;

override IMAGE_SIDE: u32;
const TILE_SIDE = 16u;

// Lengths are in voxels.
const STRETCH = 7.0;
const STRETCH_SAMPLES = 14u;
// How far from a stretch's middle a tile samples, with the step towards the light.
const REACH = 5.5;
// Twice the reach, with 4 for the alignment to blocks and 1 for interpolation.
const BRICK_SIDE = 16u;
var<workgroup> brick: array<f32, BRICK_SIDE * BRICK_SIDE * BRICK_SIDE>;

const CENTRE = vec3<f32>(zfp_SHAPE - 1u) / 2.0;
const RADIUS = CENTRE.x - 1.0;
const FORWARD = normalize(vec3(-0.8, -0.52, -0.36));
const RIGHT = normalize(vec3(FORWARD.y, -FORWARD.x, 0.0));
const UP = cross(RIGHT, FORWARD);
const LIGHT = normalize(0.8 * UP - 0.5 * RIGHT - 0.7 * FORWARD);

// Where the ray through a point of the image crosses the plane through the centre.
fn ray_middle(pixel: vec2<f32>) -> vec3<f32> {
    let offset = (pixel / f32(IMAGE_SIDE) * 2.0 - 1.0) * RADIUS;
    return CENTRE + offset.x * RIGHT - offset.y * UP;
}

fn brick_index(at: vec3<u32>) -> u32 {
    return at.x + BRICK_SIDE * (at.y + BRICK_SIDE * at.z);
}

// The digits of a number under 64 in base 4.
fn in_cube(number: u32) -> vec3<u32> {
    return vec3(number, number / 4u, number / 16u) % 4u;
}

fn fill_brick(first_block: vec3<i32>, lane: u32) {
    let block = in_cube(lane);
    zfp_load_block(vec3<u32>(max(first_block + vec3<i32>(block), vec3(0))));
    for (var i = 0u; i < 64u; i++) {
        brick[brick_index(4u * block + in_cube(i))] = zfp_block_value(in_cube(i));
    }
}

fn interpolate(at: vec3<f32>) -> f32 {
    let corners = brick_index(vec3<u32>(at)) + vec4(0u, 1u, BRICK_SIDE, BRICK_SIDE + 1u);
    let weight = fract(at);
    let square = mix(gather(corners), gather(corners + BRICK_SIDE * BRICK_SIDE), weight.z);
    let edge = mix(square.xy, square.zw, weight.y);
    return mix(edge.x, edge.y, weight.x);
}

fn gather(at: vec4<u32>) -> vec4<f32> {
    return vec4(brick[at.x], brick[at.y], brick[at.z], brick[at.w]);
}

// The light that one sample gives, and the share that it absorbs.
fn shade(at: vec3<f32>) -> vec4<f32> {
    let value = interpolate(at);
    let level = abs(value);
    // A thin veil at a low level, around a solid core.
    let veil = smoothstep(0.07, 0.08, level) - smoothstep(0.08, 0.09, level);
    let density = 0.075 * veil + smoothstep(0.15, 0.2, level);
    if density == 0.0 { return vec4(0.0); }
    // A surface faces the light where the field weakens towards it.
    let facing = smoothstep(-0.04, 0.16, 1.0 - abs(interpolate(at + LIGHT)) / level);
    let hue = select(vec3(0.03, 0.35, 1.0), vec3(1.0, 0.27, 0.03), value > 0.0);
    let colour = hue * (0.1 + 0.9 * facing) + 0.25 * facing * facing * facing;
    return vec4(colour, 1.0) * (1.0 - exp(-density));
}

@compute @workgroup_size(TILE_SIDE, TILE_SIDE)
fn main(
    @builtin(workgroup_id) tile: vec3<u32>,
    @builtin(global_invocation_id) pixel: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let ray = ray_middle(vec2<f32>(pixel.xy) + 0.5);
    let axis = ray_middle((vec2<f32>(tile.xy) + 0.5) * f32(TILE_SIDE));
    // The field is negligible outside the sphere that the volume holds.
    let half_length = sqrt(max(RADIUS * RADIUS - dot(axis - CENTRE, axis - CENTRE), 0.0));
    let stretches = ceil(half_length / STRETCH);
    var seen = vec4(0.0);
    for (var stretch = -stretches; stretch < stretches; stretch += 1.0) {
        let middle = axis + (stretch + 0.5) * STRETCH * FORWARD;
        let first_block = vec3<i32>(floor((middle - REACH) / 4.0));
        workgroupBarrier();
        if lane < 64u { fill_brick(first_block, lane); }
        workgroupBarrier();
        for (var i = 0u; i < STRETCH_SAMPLES && seen.a < 0.995; i++) {
            let at = ray + (stretch + (f32(i) + 0.5) / f32(STRETCH_SAMPLES)) * STRETCH * FORWARD;
            seen += (1.0 - seen.a) * shade(at - vec3<f32>(4 * first_block));
        }
    }
    let backdrop = vec3(0.006, 0.008, 0.018) * (1.5 - distance(ray, CENTRE) / RADIUS);
    let colour = seen.rgb + (1.0 - seen.a) * backdrop;
    pixels[pixel.y * IMAGE_SIDE + pixel.x] = pack4x8unorm(vec4(pow(colour, vec3(1.0 / 2.2)), 1.0));
}
