//! The dialect: a prelude that gives C++ the vocabulary of WGSL, and a table of what it holds.

use gpress_backend::Result;
use gpress_backend::naga::common::wgsl::TryToWgsl;
use gpress_backend::naga::{BuiltIn, MathFunction};

use crate::{refusal, variant};

/// The CUDA C++ that every translation starts with.
pub const PRELUDE: &str = include_str!("prelude.cuh");

/// The invocations in a subgroup.
pub(crate) const SUBGROUP_SIZE: u32 = 32;

/// How a built-in function of the prelude takes vectors.
pub(crate) enum Vectors {
    ByComponent,
    Whole,
}

/// A built-in function's name, which is the one that WGSL gives it.
pub(crate) fn function(function: MathFunction) -> Result<(&'static str, Vectors)> {
    use MathFunction::*;
    let name = function.try_to_wgsl().ok_or_else(|| refusal(variant(&function)))?;
    match function {
        Abs | Min | Max | Clamp | Sign | Floor | Ceil | Trunc | Round | Sqrt | Fma | Ldexp
        | CountOneBits | ReverseBits | CountLeadingZeros | CountTrailingZeros | FirstLeadingBit
        | FirstTrailingBit | ExtractBits | InsertBits => Ok((name, Vectors::ByComponent)),
        Dot | Pack2x16float | Unpack2x16float => Ok((name, Vectors::Whole)),
        _ => Err(refusal(format!("the function {name}"))),
    }
}

/// The value of an entry point's input. The prelude has all that a compute shader may ask for.
pub(crate) fn input(input: BuiltIn, [x, y, z]: [u32; 3]) -> Result<String> {
    let name = input.try_to_wgsl().ok_or_else(|| refusal(variant(&input)))?;
    Ok(format!("builtin<{x}, {y}, {z}>::{name}()"))
}
