//! What the writer writes, and what it refuses.
//!
//! `UPDATE_SNAPSHOTS=1 cargo test cuda::writer` rewrites the expected C++.

use std::{env, fs};

use gpress::cuda::Binary;
use gpress::cuda::writer::{Parameter, Translation, translate};

use super::{assert_cubin, compiler, source};

macro_rules! snapshot {
    ($name:literal) => {
        check_snapshot(
            $name,
            include_str!(concat!("snapshots/", $name, ".wgsl")),
            include_str!(concat!("snapshots/", $name, ".cu")),
        )
    };
}

fn check_snapshot(name: &str, wgsl: &str, expected: &str) -> Translation {
    let Binary { translation, image, .. } = compiler(90).compile(&source(name, wgsl)).unwrap();
    assert_cubin(&image);
    let code = &translation.code;
    if env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(format!("tests/cuda/snapshots/{name}.cu"), code).unwrap();
    } else {
        assert!(code.lines().eq(expected.lines()), "{name}.cu has become:\n{code}");
    }
    translation
}

#[test]
fn functions_take_the_globals_that_they_use() {
    let translation = snapshot!("functions");
    let storage = |binding, min_bytes| Parameter::Storage { binding, min_bytes };
    let parameters = [Parameter::Uniform { bytes: 32 }, storage(1, 16), storage(3, 4)];
    assert_eq!(translation.parameters, parameters);
    assert_eq!(translation.entry, "gpress_functions");
}

#[test]
fn invocations_cooperate_through_the_prelude() {
    assert_eq!(snapshot!("cooperation").workgroup_size, [32, 2, 1]);
}

#[test]
fn anything_else_is_refused_by_name() {
    let bound = "@group(0) @binding(1) var";
    let cases = [
        ("", "x = sin(x);", "the function sin"),
        ("", "x = length(vec2(x));", "the function length"),
        ("", "var y: mat2x2<f32>;", "the type mat2x2<f32>"),
        ("enable wgpu_f64;", "var y = f64(x);", "the type f64"),
        ("enable f16;", "var y = f16(x);", "the type f16"),
        ("var<workgroup> y: atomic<u64>;", "atomicAdd(&y, 1);", "the type atomic<u64>"),
        (&format!("{bound} y: texture_2d<f32>;"), "_ = textureDimensions(y);", "texture_2d<f32>"),
        (&format!("{bound}<uniform> y: f32;"), "x = y;", "y at @group(0) @binding(1)"),
        ("@group(1) @binding(1) var<storage> y: f32;", "x = y;", "y at @group(1) @binding(1)"),
        ("var<immediate> y: f32;", "x = y;", "the address space Immediate"),
        ("override y: f32 = 1;", "x = y;", "override"),
        ("", "x = quadSwapX(x);", "the subgroup operation QuadSwap"),
        ("", "x = subgroupAdd(x);", "unless the workgroup size is a multiple of 32"),
        ("@fragment fn paint() {}", "", "anything but one compute entry point"),
    ];
    for (declarations, statement, named) in cases {
        let wgsl = format!(
            "{declarations} @compute @workgroup_size(8) fn main() {{ var x: f32; {statement} }}"
        );
        let message = translate(&source("odd", wgsl)).expect_err(named).to_string();
        assert!(message.starts_with("kernel odd: the CUDA writer does not support"), "{message}");
        assert!(message.ends_with(named), "{message}");
    }
}
