//! The promises of the `Backend` trait, on every GPU backend, and the choice of a device.

use std::thread;

use gpress::backend::{Backend, Command, Dispatch, Kernel, Slice};
use gpress::{BackendKind, Buffer, CudaBackend, Device, ErrorKind};

use super::source;
use crate::common::{assert_same_bytes, gpus};

fn backends() -> impl Iterator<Item = (&'static str, &'static dyn Backend)> {
    gpus().iter().map(|(name, device)| (*name, device.gpu().unwrap().backend()))
}

/// Bytes that differ between any two pieces of a transfer.
fn pattern(seed: usize, bytes: usize) -> Vec<u8> {
    (seed..seed + bytes).map(|at| (at % 251 + at / 65521) as u8).collect()
}

fn filled(backend: &dyn Backend, data: &[u8]) -> Buffer {
    let buffer = backend.allocate(data.len().next_multiple_of(4) as u64).unwrap();
    backend.submit(&[Command::Write { to: buffer.whole(), data }]).unwrap();
    buffer
}

fn read(backend: &dyn Backend, buffer: &Buffer, offset: u64, bytes: usize) -> Vec<u8> {
    let mut data = vec![0; bytes];
    backend.read(buffer, offset, &mut data).unwrap();
    data
}

/// Writes the sum of the uniform, and of binding 1's first word and length, to binding 2.
fn adder(backend: &dyn Backend) -> Kernel {
    let wgsl = "@group(0) @binding(0) var<uniform> term: u32;
        @group(0) @binding(1) var<storage> input: array<u32>;
        @group(0) @binding(2) var<storage, read_write> output: u32;
        @compute @workgroup_size(1) fn main() { output = input[0] + arrayLength(&input) + term; }";
    backend.compile(&source("adder", wgsl)).unwrap()
}

fn dispatch<'a>(kernel: &Kernel, bindings: &[Slice<'a>], workgroups: u32) -> Command<'a> {
    let (kernel, bindings) = (kernel.clone(), bindings.to_vec());
    Command::Dispatch(Dispatch { kernel, params: vec![100], bindings, workgroups })
}

#[test]
fn transfers_of_any_size_come_back_on_many_threads() {
    for (name, backend) in backends() {
        thread::scope(|scope| {
            for (seed, bytes) in
                [5, 65536, 65537, (2 << 20) + 3, 21_000_001].into_iter().enumerate()
            {
                scope.spawn(move || {
                    let data = pattern(seed, bytes);
                    let buffer = filled(backend, &data);
                    assert_same_bytes(&read(backend, &buffer, 4, bytes - 4), &data[4..], name);
                });
            }
        });
    }
}

#[test]
fn commands_run_in_order_on_their_slices_and_outlive_dropped_buffers() {
    for (name, backend) in backends() {
        let kernel = adder(backend);
        let step = backend.capabilities().binding_alignment;
        let input = filled(backend, &vec![1; 2 * step as usize]);
        let output = filled(backend, &[2; 16]);
        let part = |buffer, offset, bytes| Buffer::slice(buffer, offset, bytes).unwrap();
        let commands = [
            Command::Write { to: part(&input, step, 4), data: &7u32.to_le_bytes() },
            dispatch(&kernel, &[part(&input, step, 12), output.whole()], 1),
            dispatch(&kernel, &[input.whole(), output.whole()], 0),
            Command::Clear(part(&output, 4, 4)),
            Command::Copy { from: part(&input, step + 4, 4), to: part(&output, 8, 4) },
        ];
        backend.submit(&commands).unwrap();
        drop(commands);
        drop((input, kernel));
        let expected = [110, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2];
        assert_eq!(read(backend, &output, 0, 16), expected, "{name}");
    }
}

#[test]
fn bad_requests_are_errors_that_leave_the_backend_working() {
    for (name, backend) in backends() {
        let kernel = adder(backend);
        let (input, output) = (filled(backend, &[0; 32]), filled(backend, &[3; 16]));
        let foreign = Buffer::new((), 16);
        let mut outside = output.whole();
        outside.offset = 4;
        let commands = [
            dispatch(&kernel, &[input.whole()], 1),
            dispatch(&kernel, &[input.slice(4, 4).unwrap(), output.whole()], 1),
            dispatch(&kernel, &[input.slice(0, 0).unwrap(), output.whole()], 1),
            Command::Clear(foreign.whole()),
            Command::Clear(outside),
            Command::Copy { from: output.whole(), to: input.whole() },
        ];
        for command in commands {
            assert!(backend.submit(std::slice::from_ref(&command)).is_err(), "{name}: {command:?}");
        }
        assert!(backend.read(&output, 4, &mut [0; 16]).is_err(), "{name}");
        let refusal = backend.allocate(1 << 60).unwrap_err().kind();
        assert!(matches!(refusal, ErrorKind::Limit | ErrorKind::OutOfMemory), "{name}");
        assert_eq!(read(backend, &output, 0, 16), [3; 16], "{name}");
    }
}

#[test]
fn cuda_wraps_pointers_and_runs_out_of_memory_or_is_refused_without_a_driver() {
    if !CudaBackend::is_installed() {
        assert_eq!(Device::open(BackendKind::Cuda).unwrap_err().kind(), ErrorKind::Unavailable);
        return;
    }
    let backend = CudaBackend::open(|_| true).unwrap();
    let everything = backend.allocate(backend.capabilities().max_buffer_bytes);
    assert_eq!(everything.unwrap_err().kind(), ErrorKind::OutOfMemory);

    let data = pattern(0, 64);
    let owned = filled(&backend, &data);
    let pointer = backend.pointer(&owned).unwrap();
    // SAFETY: both lie inside `owned`, which outlives them.
    let (wrapped, misaligned) =
        unsafe { (backend.wrap(pointer + 16, 32), backend.wrap(pointer + 4, 32)) };
    assert_eq!(read(&backend, &wrapped.unwrap(), 0, 32), data[16..48]);
    assert_eq!(misaligned.unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(read(&backend, &owned, 0, 64), data);
    assert!(CudaBackend::open(|_| true).unwrap().pointer(&owned).is_err());
}

#[test]
fn a_device_is_selected_by_index_name_or_pci_address() {
    for (name, _) in backends() {
        let kind: BackendKind = name.parse().unwrap();
        let listed = Device::list_of(kind);
        let first = &listed[0];
        let address = first.pci_address.iter().flat_map(|it| [it.clone(), format!("0000{it}")]);
        for wanted in ["0".to_owned(), first.name[1..].to_uppercase()].into_iter().chain(address) {
            assert_eq!(Device::select(kind, &wanted).unwrap().info(), *first, "{wanted}");
        }
        // The 100 of an H100, or lavapipe's vector width.
        let mut numbers = first.name.split(|letter: char| !letter.is_ascii_digit());
        if let Some(model) = numbers.find(|number| number.len() >= 3) {
            assert_eq!(Device::select(kind, model).unwrap().info(), *first, "{model}");
        }
        for wanted in [&listed.len().to_string(), "abacus", "ffff:ff:1f.7"] {
            let error = Device::select(kind, wanted).unwrap_err();
            assert_eq!(
                error.to_string(),
                format!("no device of backend {name} matches {wanted:?}")
            );
        }
    }
    let last = (Device::list().len() - 1).to_string();
    assert_eq!(Device::select(BackendKind::Auto, &last).unwrap().info().backend, "cpu");
}
