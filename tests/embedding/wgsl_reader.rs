//! The WGSL module, joined to shaders of the tests' own.

use std::borrow::Cow;

use gpress::backend::naga::back::pipeline_constants::process_overrides;
use gpress::backend::{KernelSource, ParsedKernel};
use gpress::zfp::{DeviceStream, Format, Header, Mode, WgslReader};
use gpress::{Buffer, DType, ErrorKind, Gpu, WgpuBackend, wgpu};

use super::{backend, devices};
use crate::common::fields::{Kind, TYPES, field};
use crate::common::{BASELINE, WGPU, assert_same_bytes, c_zfp};

/// Names that the decoder's own files use too.
const ORDINARY_NAMES: &str = "
    struct Header { planes: u32 }
    alias Word = f32;
    const SIZE = 3;
    var<private> position: vec2<f32>;
    var<private> block: Header;
    fn add(stream: Word, table: Word) -> Word { return stream + table; }
    fn job() {}
";

fn parse(wgsl: String) -> ParsedKernel {
    KernelSource { name: "test".into(), wgsl, origins: Vec::new() }.parse().unwrap()
}

/// Runs `main` in so many workgroups, and returns the `bytes` that it writes to `out` in group 0.
/// Group 1 holds `inputs`, from binding 3 on.
fn run(gpu: &Gpu, wgsl: String, inputs: &[&Buffer], workgroups: usize, bytes: usize) -> Vec<u8> {
    let (device, out) = (backend(gpu).device(), gpu.allocate(bytes as u64).unwrap());
    let source = wgpu::ShaderSource::Naga(Cow::Owned(parse(wgsl).module));
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    for (group, first_binding, buffers) in [(0, 0, &[&out][..]), (1, 3, inputs)] {
        let resources = buffers.iter().map(|it| WgpuBackend::raw(it).unwrap().as_entire_binding());
        let entries = resources.zip(first_binding..);
        let entries: Vec<_> =
            entries.map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
        let layout = &pipeline.get_bind_group_layout(group);
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        pass.set_bind_group(group, &device.create_bind_group(&descriptor), &[]);
    }
    pass.dispatch_workgroups(workgroups as u32, 1, 1);
    drop(pass);
    backend(gpu).queue().submit([encoder.finish()]);
    let mut result = vec![0; bytes];
    gpu.backend().read(&out, 0, &mut result).unwrap();
    result
}

/// C's stream of a seeded field on the device, and what C decodes from it.
fn c_stream(gpu: &Gpu, format: &Format, header: Header) -> (Buffer, Vec<u8>) {
    let array = field(format.dtype(), format.shape(), Kind::Wide, 7);
    let (mode, header) = (format.mode(), header == Header::Full);
    let bytes = c_zfp::compress(&array, mode, header);
    let stream = DeviceStream::upload(gpu, format, &bytes, None).unwrap();
    let values = c_zfp::decompress(&bytes, array.layout(), mode, header);
    (stream.buffers().stream.clone(), values.bytes().to_vec())
}

/// Reads every value in C order, a row for each workgroup.
fn check_values(gpu: &Gpu, dtype: DType, shape: &[usize], rate: f64, header: Header) {
    let format = Format::new(dtype, shape, Mode::Rate(rate)).unwrap().header(header);
    let (stream, expected) = c_stream(gpu, &format, header);
    let reader = WgslReader::new(gpu, &format).unwrap();
    let width = shape[shape.len() - 1];
    let (mut coordinates, mut rows) = ("x".to_owned(), 1);
    for len in shape.iter().rev().skip(1) {
        coordinates += &format!(", row.x / {rows}u % {len}u");
        rows *= len;
    }
    let main = format!(
        "@group(0) @binding(0) var<storage, read_write> out: array<zfp_Value>;
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) row: vec3<u32>) {{
            for (var x = 0u; x < {width}u; x++) {{
                out[row.x * {width}u + x] = zfp_value_at(zfp_Coordinates({coordinates}));
            }}
        }}"
    );
    let wgsl = main + ORDINARY_NAMES + &reader.wgsl("zfp", 1, 3).unwrap();
    let values = run(gpu, wgsl, &[&stream, reader.table()], rows, expected.len());
    assert_same_bytes(&values, &expected, format_args!("{dtype} {shape:?} at rate {rate}"));
}

#[test]
fn values_equal_those_of_c() {
    for device in devices() {
        let gpu = device.gpu().unwrap();
        check_values(gpu, DType::F32, &[9, 14, 19], 7.3, Header::Full);
        check_values(gpu, DType::F64, &[21, 30], 41.1, Header::None);
        check_values(gpu, DType::I64, &[203], 37.25, Header::Full);
    }
}

#[test]
fn four_dimensions_equal_those_of_c() {
    check_values(WGPU.gpu().unwrap(), DType::I32, &[5, 9, 6, 7], 11.01, Header::Full);
}

#[test]
fn two_modules_share_a_shader_and_clamp_their_coordinates() {
    let gpu = BASELINE.gpu().unwrap();
    let line = Format::new(DType::F32, &[10], Mode::Rate(20.0)).unwrap();
    let plane = Format::new(DType::F32, &[7, 10], Mode::Rate(12.0)).unwrap();
    let [(a, a_values), (b, b_values)] = [&line, &plane].map(|it| c_stream(gpu, it, Header::Full));
    let [a_reader, b_reader] = [&line, &plane].map(|it| WgslReader::new(gpu, it).unwrap());
    let main = "
        @group(0) @binding(0) var<storage, read_write> out: array<f32, 4>;
        @compute @workgroup_size(1) fn main() {
            b_load_block(vec2(1u, 1u));
            out[0] = a_value_at(a_SHAPE + 100u);
            out[1] = b_block_value(vec2(2u, 1u));
            out[2] = b_value_at(vec2(~0u, 2u));
            b_load_block(vec2(0u, ~0u));
            out[3] = b_block_value(vec2(7u, 4u));
        }";
    let wgsl =
        main.to_owned() + &a_reader.wgsl("a", 1, 3).unwrap() + &b_reader.wgsl("b", 1, 5).unwrap();
    let values = run(gpu, wgsl, &[&a, a_reader.table(), &b, b_reader.table()], 1, 16);
    let expected = [(&a_values, 9), (&b_values, 56), (&b_values, 29), (&b_values, 43)];
    assert_eq!(values, expected.map(|(values, at)| &values[4 * at..][..4]).concat());
}

#[test]
fn every_type_and_dimensionality_suits_a_fragment_shader_with_overrides() {
    let main = "override AT = 1u; @fragment fn main() { _ = zfp_value_at(zfp_Coordinates(AT)); }";
    for (device, dtype) in devices().into_iter().flat_map(|it| TYPES.map(|dtype| (it, dtype))) {
        for dims in 1..=4 {
            let format = Format::new(dtype, &[6; 4][..dims], Mode::Rate(16.0)).unwrap();
            let reader = WgslReader::new(device.gpu().unwrap(), &format).unwrap();
            let ParsedKernel { module, info } =
                parse(main.to_owned() + &reader.wgsl("zfp", 2, 0).unwrap());
            process_overrides(&module, &info, None, &Default::default()).unwrap();

            let variables = || module.global_variables.iter().map(|(_, it)| it);
            let bindings = variables().filter_map(|it| it.binding.map(|at| (at.group, at.binding)));
            let mut bindings: Vec<_> = bindings.collect();
            bindings.sort_unstable();
            assert_eq!(bindings, [(2, 0), (2, 1)]);
            let functions = module.functions.iter().map(|(_, it)| &it.name);
            for name in variables().map(|it| &it.name).chain(functions).flatten() {
                assert!(name.starts_with("zfp_"), "{name}");
            }
        }
    }
}

#[test]
fn what_a_shader_cannot_read_is_refused() {
    let gpu = BASELINE.gpu().unwrap();
    let reader = |len, mode| WgslReader::new(gpu, &Format::new(DType::F32, &[len], mode).unwrap());
    let error = reader(64, Mode::Accuracy(0.1)).unwrap_err();
    assert!(error.to_string().contains("fixed rate"), "{error}");
    assert_eq!(reader(1 << 28, Mode::Rate(8.0)).unwrap_err().kind(), ErrorKind::Limit);
    for prefix in ["", "_", "3d", "my volume"] {
        let error = reader(64, Mode::Rate(8.0)).unwrap().wgsl(prefix, 0, 0).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
}
