//! Types and names.

use gpress_backend::Result;
use gpress_backend::naga::common::wgsl::{TryToWgsl, TypeContext};
use gpress_backend::naga::valid::FunctionInfo;
use gpress_backend::naga::{
    AddressSpace, ArraySize, Constant, Function, GlobalVariable, Handle, Scalar, StorageAccess,
    StructMember, Type, TypeInner,
};

use crate::{Writer, refusal, variant};

/// A name that is no C++ keyword and is unlike any other: the shader's own, then a letter for the
/// kind of thing and its number among those.
pub(crate) fn identifier(name: Option<&String>, kind: char, number: usize) -> String {
    let name = name.map_or("", String::as_str);
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    format!("{name}_{kind}{number}")
}

pub(crate) fn member_name(members: &[StructMember], index: usize) -> String {
    identifier(members[index].name.as_ref(), 'm', index)
}

pub(crate) fn scalar_name(scalar: Scalar) -> Result<&'static str> {
    match scalar.try_to_wgsl() {
        Some(name @ ("bool" | "u32" | "i32" | "u64" | "i64" | "f32")) => Ok(name),
        name => Err(refusal(format!("the type {}", name.unwrap_or(&variant(&scalar.kind))))),
    }
}

impl Writer<'_> {
    pub(crate) fn constant_name(&self, handle: Handle<Constant>) -> String {
        identifier(self.module.constants[handle].name.as_ref(), 'c', handle.index())
    }

    pub(crate) fn global_name(&self, handle: Handle<GlobalVariable>) -> String {
        identifier(self.module.global_variables[handle].name.as_ref(), 'g', handle.index())
    }

    pub(crate) fn function_name(&self, handle: Handle<Function>) -> String {
        identifier(self.module.functions[handle].name.as_ref(), 'f', handle.index())
    }

    /// The global variables that a function or its callees use.
    pub(crate) fn globals(
        &self,
        info: &FunctionInfo,
    ) -> impl Iterator<Item = (Handle<GlobalVariable>, &GlobalVariable)> {
        self.module.global_variables.iter().filter(|&(handle, _)| !info[handle].is_empty())
    }

    pub(crate) fn type_name(&self, handle: Handle<Type>) -> Result<String> {
        let ty = &self.module.types[handle];
        match ty.inner {
            TypeInner::Struct { .. } => Ok(identifier(ty.name.as_ref(), 't', handle.index())),
            _ => self.unnamed_type(&ty.inner),
        }
    }

    /// A pointer is a reference, and a runtime-sized array stands as its first element.
    pub(crate) fn unnamed_type(&self, ty: &TypeInner) -> Result<String> {
        Ok(match *ty {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar @ Scalar { width: 4, .. }) => {
                scalar_name(scalar)?.to_owned()
            }
            TypeInner::Vector { size, scalar } => {
                format!("vec<{}, {}>", scalar_name(scalar)?, size as u8)
            }
            TypeInner::Pointer { base, space } => {
                format!("{}&", self.qualified_type(base, space)?)
            }
            TypeInner::Array { base, size, stride } => {
                let mut element = self.type_name(base)?;
                if self.is_padded(base, stride) {
                    element = format!("padded<{element}>");
                }
                match size {
                    ArraySize::Constant(length) => format!("array<{element}, {length}>"),
                    _ => element,
                }
            }
            _ => {
                let mut name = String::new();
                // Writing to a string cannot fail.
                let _ = self.module.to_ctx().write_type_inner(ty, &mut name);
                return Err(refusal(format!("the type {name}")));
            }
        })
    }

    /// The type of a variable, `const` where its address space is read-only.
    pub(crate) fn qualified_type(&self, ty: Handle<Type>, space: AddressSpace) -> Result<String> {
        let qualifier = if is_writable(space) { "" } else { "const " };
        Ok(format!("{qualifier}{}", self.type_name(ty)?))
    }

    /// Whether there is a gap after each element of an array, as there is after a `vec3`.
    pub(crate) fn is_padded(&self, element: Handle<Type>, stride: u32) -> bool {
        self.layouts[element].size != stride
    }

    /// Declares every struct, with each member at WGSL's offset.
    pub(crate) fn structs(&self) -> Result<String> {
        // Initialisers pass over bit-fields that have no name.
        let padding = |bytes: u32| "    u32 : 32;\n".repeat(bytes as usize / 4);
        let mut code = String::new();
        for (handle, ty) in self.module.types.iter() {
            let TypeInner::Struct { ref members, span } = ty.inner else { continue };
            code += &format!("struct {} {{\n", self.type_name(handle)?);
            let mut end = 0;
            for (index, member) in members.iter().enumerate() {
                code += &padding(member.offset - end);
                let (ty, name) = (self.type_name(member.ty)?, member_name(members, index));
                code += &format!("    {ty} {name};\n");
                end = member.offset + self.layouts[member.ty].size;
            }
            code += &padding(span - end);
            code += "};\n";
        }
        Ok(code)
    }
}

pub(crate) fn is_writable(space: AddressSpace) -> bool {
    space.access().contains(StorageAccess::STORE)
}
