//! Joins shader files into a kernel, behind a prelude of constants.
//!
//! Every file stays valid WGSL. Types and capabilities are chosen by swapping files that declare
//! the same names. Drivers leave long loops rolled, which moves arrays out of registers, so a
//! comment can ask for a loop to be written out:
//!
//! ```wgsl
//! for (var i = 0u; i < COUNT; i++) { // unroll
//! for (var i = 0u; i < 32u; i++) { // unroll if FLAG
//! ```
//!
//! The bound is a literal or a constant of the prelude, and the closing brace has the same
//! indentation as the `for`. The body may `break` but not `continue`.

use std::fmt::Write;

use gpress_backend::KernelSource;

use crate::{Error, Result};

/// A shader file, from [`shader!`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct File {
    pub path: &'static str,
    pub text: &'static str,
}

/// Embeds a file of the `shaders` folder.
macro_rules! shader {
    ($path:literal) => {
        $crate::gpu::composer::File {
            path: concat!("shaders/", $path, ".wgsl"),
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path, ".wgsl")),
        }
    };
}
pub(crate) use shader;

/// Declares a kernel's uniform once for both sides: a Rust struct, and in `FILE` the WGSL struct
/// with its variable at binding 0. Vectors come first, so that the two layouts agree.
macro_rules! uniform {
    (
        $(#[$doc:meta])* $variable:ident: $name:ident
        vectors { $($(#[$vector_doc:meta])* $vector:ident,)* }
        words { $($(#[$word_doc:meta])* $word:ident,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub(super) struct $name {
            $($(#[$vector_doc])* pub $vector: [u32; 4],)*
            $($(#[$word_doc])* pub $word: u32,)*
        }

        impl $name {
            pub const FILE: $crate::gpu::composer::File = $crate::gpu::composer::File {
                path: module_path!(),
                text: concat!(
                    "struct ", stringify!($name), " {",
                    $(stringify!($vector), ": vec4<u32>,",)*
                    $(stringify!($word), ": u32,",)*
                    "} @group(0) @binding(0) var<uniform> ",
                    stringify!($variable), ": ", stringify!($name), ";"
                ),
            };

            pub fn words(&self) -> Vec<u32> {
                let mut words = [$(&self.$vector[..],)* &[$(self.$word),*][..]].concat();
                words.resize(words.len().next_multiple_of(4), 0);
                words
            }

            /// These values as a WGSL constant, to stand in for the variable.
            #[allow(dead_code, reason = "only the uniforms of exported modules need it")]
            pub fn as_constant(&self) -> String {
                let members = [
                    $(format!("vec4({})", self.$vector.map(|word| format!("{word}u")).join(", ")),)*
                    $(format!("{}u", self.$word),)*
                ];
                let (variable, name) = (stringify!($variable), stringify!($name));
                format!("const {variable} = {name}({});\n", members.join(", "))
            }
        }
    };
}
pub(crate) use uniform;

// The path identifies a file, and is far quicker to hash than its text.
impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for File {}

impl std::hash::Hash for File {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

/// The value of a constant in the prelude.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    Flag(bool),
    Number(u32),
    Table(&'static [u8]),
}

/// All that a kernel is made from, and its key in the cache.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    pub name: String,
    pub constants: Vec<(&'static str, Constant)>,
    pub files: Vec<File>,
}

impl Recipe {
    /// The kernel's text.
    pub fn compose(&self) -> Result<KernelSource> {
        let mut source =
            KernelSource { name: self.name.clone(), wgsl: String::new(), origins: Vec::new() };
        for (line, (name, constant)) in (1..).zip(&self.constants) {
            let value = match constant {
                Constant::Flag(flag) => flag.to_string(),
                Constant::Number(number) => format!("{number}u"),
                Constant::Table(table) => {
                    let entries: Vec<_> = table.iter().map(u8::to_string).collect();
                    format!("array<u32, {}>({})", table.len(), entries.join(", "))
                }
            };
            emit(&mut source, ("prelude", line), format_args!("const {name} = {value};"));
        }
        for file in &self.files {
            let lines: Vec<_> = (1..).zip(file.text.lines()).collect();
            self.expand(&mut source, file.path, &lines)?;
        }
        Ok(source)
    }

    fn expand(
        &self,
        source: &mut KernelSource,
        path: &'static str,
        mut lines: &[(u32, &str)],
    ) -> Result<()> {
        while let [(number, line), rest @ ..] = lines {
            lines = rest;
            let origin = (path, *number);
            let malformed = || Error::device(format!("{path}:{number}: cannot unroll this loop"));
            let marked = match line.split_once(" // unroll") {
                Some((head, tail)) => Some(self.marked_loop(head, tail).ok_or_else(malformed)?),
                None => None,
            };
            let Some(marked) = marked.filter(|marked| marked.wanted) else {
                emit(source, origin, line);
                continue;
            };
            let closing = format!("{}}}", marked.indent);
            let end = rest.iter().position(|(_, line)| *line == closing).ok_or_else(malformed)?;
            // A switch gives `break` the meaning that it had in the loop.
            let breaks = rest[..end].iter().any(|(_, line)| line.contains("break;"));
            emit(source, origin, if breaks { "switch 0u { default {" } else { "{ {" });
            for step in 0..marked.count {
                emit(source, origin, format_args!("{{ const {} = {step}u;", marked.counter));
                self.expand(source, path, &rest[..end])?;
                emit(source, origin, "}");
            }
            emit(source, origin, "} }");
            lines = &rest[end + 1..];
        }
        Ok(())
    }

    fn marked_loop<'a>(&self, head: &'a str, tail: &str) -> Option<MarkedLoop<'a>> {
        let (indent, rest) = head.split_once("for (var ")?;
        let (counter, rest) = rest.split_once(" = 0u; ")?;
        let bound = rest.strip_prefix(&format!("{counter} < "))?;
        let bound = bound.strip_suffix(&format!("; {counter}++) {{"))?;
        let count = match self.constant(bound) {
            Some(Constant::Number(count)) => count,
            _ => bound.strip_suffix('u')?.parse().ok()?,
        };
        let wanted =
            tail.is_empty() || self.constant(tail.strip_prefix(" if ")?)? == Constant::Flag(true);
        Some(MarkedLoop { indent, counter, count, wanted })
    }

    fn constant(&self, name: &str) -> Option<Constant> {
        self.constants.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
    }
}

struct MarkedLoop<'a> {
    indent: &'a str,
    counter: &'a str,
    count: u32,
    wanted: bool,
}

fn emit(source: &mut KernelSource, origin: (&'static str, u32), line: impl std::fmt::Display) {
    // Writing to a string cannot fail.
    let _ = writeln!(source.wgsl, "{line}");
    source.origins.push(origin);
}
