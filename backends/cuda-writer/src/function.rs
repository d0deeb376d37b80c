//! Functions and the entry point.
//!
//! Global variables are locals and arguments of the entry point, and each function
//! takes references to those that it uses. Gathered in one struct, all would leave the registers
//! as soon as one array among them was indexed by a variable.

use std::collections::HashSet;
use std::fmt::{Display, Write};

use gpress_backend::naga;
use gpress_backend::naga::valid::{FunctionInfo, GlobalUse};
use gpress_backend::naga::{
    AddressSpace, Binding, Expression, Function, GlobalVariable, Handle, LocalVariable,
    ResourceBinding, Type, TypeInner,
};
use gpress_backend::{Error, Result};

use crate::expression::{Scope, Value};
use crate::types::{identifier, is_writable};
use crate::{Parameter, Writer, list, prelude, refusal, variant};

pub(crate) struct FunctionWriter<'a> {
    pub writer: &'a Writer<'a>,
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    pub scope: Scope<'a>,
    /// The functions that the code so far calls.
    pub called: &'a mut HashSet<Handle<Function>>,
    /// How many loops have begun, and the number of the innermost one that has not ended.
    pub loops: u32,
    pub current_loop: u32,
    depth: usize,
    code: String,
}

impl<'a> FunctionWriter<'a> {
    pub fn new(
        writer: &'a Writer<'a>,
        function: &'a Function,
        info: &'a FunctionInfo,
        called: &'a mut HashSet<Handle<Function>>,
    ) -> Self {
        let mut scope = Scope::of(writer, function, info);
        scope.names.extend(function.expressions.iter().filter_map(|(value, expression)| {
            match *expression {
                Expression::FunctionArgument(at) => Some((value, argument(function, at as usize))),
                Expression::LocalVariable(handle) => Some((value, local(function, handle))),
                _ => None,
            }
        }));
        let code = String::new();
        Self { writer, function, info, scope, called, loops: 0, current_loop: 0, depth: 0, code }
    }

    pub fn line(&mut self, line: impl Display) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.code, "{:indent$}{line}", "", indent = 4 * self.depth);
    }

    /// Writes `head`, and what `body` writes in braces.
    pub fn braced(&mut self, head: &str, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
        body(self)?;
        self.depth -= 1;
        self.line("}");
        Ok(())
    }

    pub fn function(mut self, handle: Handle<Function>) -> Result<String> {
        let (writer, function) = (self.writer, self.function);
        let own = function.arguments.iter().enumerate().map(|(index, declared)| {
            Ok(format!("{} {}", writer.type_name(declared.ty)?, argument(function, index)))
        });
        let globals = writer.passed_globals(self.info)?;
        let arguments =
            list(own.chain(globals.iter().map(|(ty, name)| Ok(format!("{ty} {name}")))))?;
        let result = match &function.result {
            Some(result) => writer.type_name(result.ty)?,
            None => "void".to_owned(),
        };
        let head = format!("FUNCTION {result} {}({arguments})", writer.function_name(handle));
        self.braced(&head, Self::body)?;
        Ok(self.code)
    }

    pub fn kernel(mut self, name: &str) -> Result<(String, Vec<Parameter>)> {
        let (writer, function) = (self.writer, self.function);
        let (mut arguments, mut parameters, mut locals) = (Vec::new(), Vec::new(), Vec::new());
        for (handle, global) in writer.globals(self.info) {
            let (name, bytes) = (writer.global_name(handle), writer.layouts[global.ty].size);
            match (global.space, global.binding) {
                (AddressSpace::WorkGroup, _) => {
                    let ty = writer.type_name(global.ty)?;
                    locals.push(format!("WORKGROUP {ty} {name}_memory;"));
                    locals.push(format!("{ty}& {name} = workgroup_variable({name}_memory);"));
                }
                (AddressSpace::Private, _) => {
                    locals.push(variable(
                        writer,
                        &Scope::global(writer),
                        global.ty,
                        &name,
                        global.init,
                    )?);
                }
                (AddressSpace::Uniform, Some(ResourceBinding { group: 0, binding: 0 })) => {
                    arguments.push(format!("UNIFORM {} {name}", writer.type_name(global.ty)?));
                    parameters.push(Parameter::Uniform { bytes });
                }
                (
                    AddressSpace::Storage { .. },
                    Some(ResourceBinding { group: 0, binding: binding @ 1.. }),
                ) if global.memory_decorations.is_empty() => {
                    let ty = writer.qualified_type(global.ty, global.space)?;
                    // Other invocations change a writable buffer, so it is not ours alone.
                    let restrict = if is_writable(global.space) { "" } else { " __restrict__" };
                    arguments.push(format!("{ty}*{restrict} {name}_start, u64 {name}_bytes"));
                    locals.push(format!("{ty}& {name} = *{name}_start;"));
                    parameters.push(Parameter::Storage { binding, min_bytes: bytes });
                }
                _ => return Err(writer.refuse_global(global)),
            }
        }
        for (index, input) in function.arguments.iter().enumerate() {
            let value = writer.input(input.ty, input.binding.as_ref())?;
            let (ty, name) = (writer.type_name(input.ty)?, argument(function, index));
            locals.push(format!("const {ty} {name} = {value};"));
        }
        let resident = resident_workgroups(writer.module).map(|count| format!(", {count}"));
        let bounds = format!("{}{}", writer.invocations(), resident.unwrap_or_default());
        let head = format!("KERNEL({bounds}) void {name}({})", arguments.join(", "));
        self.braced(&head, |this| {
            locals.iter().for_each(|line| this.line(line));
            this.body()
        })?;
        Ok((self.code, parameters))
    }

    fn body(&mut self) -> Result<()> {
        for (handle, declared) in self.function.local_variables.iter() {
            let name = local(self.function, handle);
            self.line(variable(self.writer, &self.scope, declared.ty, &name, declared.init)?);
        }
        self.statements(&self.function.body)
    }
}

impl Writer<'_> {
    pub(crate) fn invocations(&self) -> u32 {
        self.entry.workgroup_size.iter().product()
    }

    /// The types and names of the arguments through which a function reaches global variables.
    pub(crate) fn passed_globals(&self, info: &FunctionInfo) -> Result<Vec<(String, String)>> {
        let mut passed = Vec::new();
        for (handle, global) in self.globals(info) {
            let name = self.global_name(handle);
            if info[handle].contains(GlobalUse::QUERY) {
                passed.push(("u64".to_owned(), format!("{name}_bytes")));
            }
            passed.push((format!("{}&", self.qualified_type(global.ty, global.space)?), name));
        }
        Ok(passed)
    }

    fn input(&self, ty: Handle<Type>, binding: Option<&Binding>) -> Result<String> {
        match (binding, &self.module.types[ty].inner) {
            (Some(&Binding::BuiltIn(input)), _) => prelude::input(input, self.entry.workgroup_size),
            (None, TypeInner::Struct { members, .. }) => {
                let inputs = members.iter().map(|it| self.input(it.ty, it.binding.as_ref()));
                Ok(format!("{{{}}}", list(inputs)?))
            }
            _ => Err(refusal("@location")),
        }
    }

    fn refuse_global(&self, global: &GlobalVariable) -> Error {
        let name = global.name.as_deref().unwrap_or_default();
        self.type_name(global.ty).err().unwrap_or_else(|| match global.binding {
            _ if !global.memory_decorations.is_empty() => refusal("@coherent and @volatile"),
            Some(ResourceBinding { group, binding }) => {
                refusal(format!("{name} at @group({group}) @binding({binding})"))
            }
            None => refusal(format!("the address space {}", variant(&global.space))),
        })
    }
}

fn argument(function: &Function, index: usize) -> String {
    identifier(function.arguments[index].name.as_ref(), 'a', index)
}

fn local(function: &Function, handle: Handle<LocalVariable>) -> String {
    identifier(function.local_variables[handle].name.as_ref(), 'v', handle.index())
}

/// Declares a variable, which starts at zero if it has no initialiser.
fn variable(
    writer: &Writer<'_>,
    scope: &Scope<'_>,
    ty: Handle<Type>,
    name: &str,
    initialiser: Option<Value>,
) -> Result<String> {
    let value = initialiser.map_or(Ok("{}".to_owned()), |value| scope.value(value))?;
    Ok(format!("{} {name} = {value};", writer.type_name(ty)?))
}

/// The hint that `KernelSource` describes, which caps the registers of an invocation.
fn resident_workgroups(module: &naga::Module) -> Option<u32> {
    let mut constants = module.constants.iter().map(|(_, constant)| constant);
    let hint = constants.find(|it| it.name.as_deref() == Some("RESIDENT_WORKGROUPS"))?;
    match module.global_expressions[hint.init] {
        naga::Expression::Literal(naga::Literal::U32(count)) => Some(count),
        _ => None,
    }
}
