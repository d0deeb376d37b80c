//! Small shaders that probe WGSL's rules, with the values that its specification demands.
//!
//! Each calls `expect(got, wanted)`, and is joined to `probes/harness.wgsl`.

use std::collections::BTreeSet;

use gpress::Gpu;
use gpress::backend::{Command, Dispatch, KernelSource};

use super::{assert_cubin, compiler, source};
use crate::common::gpus;

const WORKGROUPS: u32 = 2;
const REPORT_BYTES: usize = 64 << 10;
/// The words of the buffer at binding 2, each of which starts as its own index.
const DATA_WORDS: u32 = 64;

/// Tells each `expect` its line.
fn kernel(name: &str, probe: &str) -> KernelSource {
    let lines = probe.lines().zip(1..);
    let lines = lines.map(|(line, number)| line.replace("expect(", &format!("expect({number}u, ")));
    source(name, lines.collect::<Vec<_>>().join("\n") + "\n" + include_str!("probes/harness.wgsl"))
}

/// The line, the value and the wanted value of each `expect` that ran.
fn run(gpu: &Gpu, source: &KernelSource) -> gpress::Result<Vec<[u32; 3]>> {
    let backend = gpu.backend();
    let report = gpu.allocate(REPORT_BYTES as u64)?;
    let data = gpu.allocate(4 * u64::from(DATA_WORDS))?;
    let counting: Vec<u32> = (0..DATA_WORDS).collect();
    backend.submit(&[
        Command::Clear(report.whole()),
        Command::Write { to: data.whole(), data: bytemuck::cast_slice(&counting) },
        Command::Dispatch(Dispatch {
            kernel: backend.compile(source)?,
            params: counting[..16].to_vec(),
            bindings: vec![report.whole(), data.whole()],
            workgroups: WORKGROUPS,
        }),
    ])?;
    let mut words = vec![0u32; REPORT_BYTES / 4];
    backend.read(&report, 0, bytemuck::cast_slice_mut(&mut words))?;
    Ok(words[1..].as_chunks().0[..words[0] as usize].to_vec())
}

fn check(name: &str, probe: &str, applies: fn(&str, &Gpu) -> bool) {
    let source = kernel(name, probe);
    // Ampere has instructions for subgroups that the prelude replaces on Turing.
    for architecture in [75, 90] {
        assert_cubin(&compiler(architecture).compile(&source).unwrap().image);
    }
    let lines: Vec<_> = probe.lines().collect();
    let expecting: BTreeSet<u32> =
        (1..).zip(&lines).filter(|(_, line)| line.contains("expect(")).map(|it| it.0).collect();
    for (backend, device) in gpus() {
        let gpu = device.gpu().unwrap();
        if !applies(backend, gpu) {
            eprintln!("left out: probe {name} on {backend}, which does not offer it");
            continue;
        }
        let reports = run(gpu, &source).unwrap();
        let wrong = reports.iter().filter(|[_, got, wanted]| got != wanted);
        let wrong: BTreeSet<_> = wrong
            .map(|&[line, got, _]| format!("{line}: {} got {got:#x}", lines[line as usize - 1]))
            .collect();
        assert!(wrong.is_empty(), "{name}.wgsl on {backend}: {wrong:#?}");
        let ran: BTreeSet<u32> = reports.iter().map(|report| report[0]).collect();
        assert_eq!(ran, expecting, "{name}.wgsl on {backend}: the lines that ran");
    }
}

macro_rules! probes {
    ($($name:ident),+ if $applies:expr) => {$(
        #[test]
        fn $name() {
            let probe = include_str!(concat!("probes/", stringify!($name), ".wgsl"));
            check(stringify!($name), probe, $applies);
        }
    )+};
}

probes!(arithmetic, shifts, bits, casts, variables, control, layout, workgroups if |_, _| true);
probes!(int64 if |_, gpu| gpu.capabilities().int64);
probes!(subgroups if |_, gpu| gpu.capabilities().subgroups);
// WGSL allows other results here, but the writer promises these.
probes!(exact_floats if |backend, _| backend == "cuda");
