//! Prints the CUDA C++ for a WGSL kernel, to read or to give to `nvcc`.
//!
//! `cargo run -p gpress-cuda-writer --example translate -- kernel.wgsl`

use gpress_backend::{Error, KernelSource, Result};
use gpress_cuda_writer::{PRELUDE, translate};

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).ok_or_else(|| Error::invalid("name a WGSL file"))?;
    let wgsl = std::fs::read_to_string(path)?;
    let source = KernelSource { name: "kernel".to_owned(), wgsl, origins: Vec::new() };
    print!("{PRELUDE}{}", translate(&source)?.code);
    Ok(())
}
