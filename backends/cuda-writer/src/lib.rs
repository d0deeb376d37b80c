//! Translates gpress's WGSL kernels from naga IR to CUDA C++.
//!
//! The result has WGSL's semantics: integers wrap, shift counts are masked, division by zero is
//! defined, casts saturate, variables start at zero, types have WGSL's layout, and no product is
//! fused with a sum. What the writer does not know, it refuses by name. As [`KernelSource`]
//! allows, indices are not checked and workgroup memory is not zeroed. Subgroup operations must be
//! in control flow that is uniform over the subgroup: WGSL demands it, but naga does not check.
//!
//! The writer itself emits plain C++. All that is particular to CUDA is in the [`PRELUDE`].

mod expression;
mod function;
mod prelude;
mod statement;
mod types;

use std::collections::HashSet;
use std::fmt::{Debug, Display};

use gpress_backend::naga::proc::Layouter;
use gpress_backend::naga::valid::ModuleInfo;
use gpress_backend::naga::{EntryPoint, Module, ShaderStage};
use gpress_backend::{Error, KernelSource, ParsedKernel, Result};

use crate::expression::Scope;
use crate::function::FunctionWriter;
pub use crate::prelude::PRELUDE;

/// A kernel in CUDA C++.
#[derive(Clone, Debug)]
pub struct Translation {
    /// The source that follows the [`PRELUDE`].
    pub code: String,
    /// The name of the `__global__` function.
    pub entry: String,
    /// The threads in a block.
    pub workgroup_size: [u32; 3],
    /// What the function takes, in order.
    pub parameters: Vec<Parameter>,
}

/// A resource that a kernel uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// The uniform, as one argument passed by value.
    Uniform {
        /// Its size.
        bytes: u32,
    },
    /// A storage buffer, as two arguments: its address, and its size in bytes as 64 bits.
    Storage {
        /// Its `@binding`.
        binding: u32,
        /// The size of its type, with one element in a runtime-sized array.
        min_bytes: u32,
    },
}

/// Translates a kernel. An error names what is wrong with it, or what the writer does not support.
pub fn translate(source: &KernelSource) -> Result<Translation> {
    let parsed = source.parse()?;
    Writer::new(&parsed)
        .and_then(|writer| writer.kernel(format!("gpress_{}", source.name)))
        .map_err(|error| Error::new(error.kind(), format!("kernel {}: {error}", source.name)))
}

/// What all parts of one translation look things up in.
struct Writer<'a> {
    module: &'a Module,
    info: &'a ModuleInfo,
    entry: &'a EntryPoint,
    layouts: Layouter,
}

impl<'a> Writer<'a> {
    fn new(ParsedKernel { module, info }: &'a ParsedKernel) -> Result<Self> {
        let [entry @ EntryPoint { stage: ShaderStage::Compute, .. }] = &module.entry_points[..]
        else {
            return Err(refusal("anything but one compute entry point"));
        };
        if !module.overrides.is_empty() {
            return Err(refusal("override"));
        }
        let mut layouts = Layouter::default();
        layouts.update(module.to_ctx()).map_err(|error| Error::device(error.to_string()))?;
        Ok(Self { module, info, entry, layouts })
    }

    fn kernel(&self, entry: String) -> Result<Translation> {
        // Callers follow their callees in the module, so going backwards finds all that is called.
        let mut called = HashSet::new();
        let info = self.info.get_entry_point(0);
        let (main, parameters) =
            FunctionWriter::new(self, &self.entry.function, info, &mut called).kernel(&entry)?;
        let mut parts = vec![main];
        for (handle, function) in self.module.functions.iter().rev() {
            if called.contains(&handle) {
                let writer = FunctionWriter::new(self, function, &self.info[handle], &mut called);
                parts.push(writer.function(handle)?);
            }
        }
        parts.push(self.declarations()?);
        parts.reverse();
        let code = format!("namespace wgsl {{\n{}}}\n", parts.join("\n"));
        Ok(Translation { code, entry, workgroup_size: self.entry.workgroup_size, parameters })
    }

    /// The structs and constants.
    fn declarations(&self) -> Result<String> {
        let mut code = self.structs()?;
        for (handle, constant) in self.module.constants.iter() {
            let (ty, name) = (self.type_name(constant.ty)?, self.constant_name(handle));
            let value = Scope::global(self).value(constant.init)?;
            code += &format!("CONSTANT {ty} {name} = {value};\n");
        }
        Ok(code)
    }
}

fn refusal(what: impl Display) -> Error {
    Error::device(format!("the CUDA writer does not support {what}"))
}

/// The name of an enum's variant, without its fields.
fn variant(value: &impl Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}

/// Joins items with commas, or returns the first error among them.
fn list(items: impl IntoIterator<Item = Result<String>>) -> Result<String> {
    Ok(items.into_iter().collect::<Result<Vec<_>>>()?.join(", "))
}
