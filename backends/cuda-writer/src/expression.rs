//! Expressions. A pointer is written as the place that it points to.

use std::collections::HashMap;

use gpress_backend::Result;
use gpress_backend::naga::proc::TypeResolution;
use gpress_backend::naga::valid::FunctionInfo;
use gpress_backend::naga::{
    ArraySize, BinaryOperator, Expression, Function, Handle, Literal, RelationalFunction, Scalar,
    ScalarKind, Type, TypeInner, UnaryOperator,
};

use crate::prelude::{self, Vectors};
use crate::types::{member_name, scalar_name};
use crate::{Writer, list, refusal, variant};

pub(crate) type Value = Handle<Expression>;

/// The expressions of one function, or those of the module's initialisers.
pub(crate) struct Scope<'a> {
    writer: &'a Writer<'a>,
    function: Option<(&'a Function, &'a FunctionInfo)>,
    /// The expressions that a C++ variable holds by now.
    pub names: HashMap<Value, String>,
}

impl<'a> Scope<'a> {
    pub fn global(writer: &'a Writer<'a>) -> Self {
        Self { writer, function: None, names: HashMap::new() }
    }

    pub fn of(writer: &'a Writer<'a>, function: &'a Function, info: &'a FunctionInfo) -> Self {
        Self { function: Some((function, info)), ..Self::global(writer) }
    }

    fn resolution(&self, value: Value) -> &'a TypeResolution {
        self.function.map_or_else(|| &self.writer.info[value], |(_, info)| &info[value].ty)
    }

    pub fn type_of(&self, value: Value) -> &'a TypeInner {
        self.resolution(value).inner_with(&self.writer.module.types)
    }

    pub fn type_name(&self, value: Value) -> Result<String> {
        match self.resolution(value) {
            TypeResolution::Handle(handle) => self.writer.type_name(*handle),
            TypeResolution::Value(inner) => self.writer.unnamed_type(inner),
        }
    }

    pub fn is_atomic(&self, pointer: Value) -> bool {
        self.type_of(pointer).is_atomic_pointer(&self.writer.module.types)
    }

    /// The type of a scalar, or of a vector's components.
    fn scalar(&self, value: Value) -> Result<Scalar> {
        self.type_of(value).scalar().ok_or_else(|| refusal("arithmetic on composites"))
    }

    fn vector_size(&self, value: Value) -> Option<usize> {
        match *self.type_of(value) {
            TypeInner::Vector { size, .. } => Some(size as usize),
            _ => None,
        }
    }

    /// C++ that binds as tightly as a function call.
    pub fn value(&self, value: Value) -> Result<String> {
        if let Some(name) = self.names.get(&value) {
            return Ok(name.clone());
        }
        let writer = self.writer;
        let expression = match self.function {
            Some((function, _)) => &function.expressions[value],
            None => &writer.module.global_expressions[value],
        };
        Ok(match *expression {
            Expression::Literal(value) => literal(value)?,
            Expression::Constant(handle) => writer.constant_name(handle),
            Expression::GlobalVariable(handle) => writer.global_name(handle),
            Expression::ZeroValue(ty) => format!("{}{{}}", writer.type_name(ty)?),
            Expression::Compose { ty, ref components } => self.compose(ty, components)?,
            Expression::Splat { value: scalar, .. } => {
                self.by_component(value, &[scalar], |it| Ok(it[0].clone()))?
            }
            Expression::Swizzle { size, vector, pattern } => {
                let picked = pattern[..size as usize].iter();
                let picked = list(picked.map(|&at| self.component(vector, at as usize)))?;
                format!("{}{{{{{picked}}}}}", self.type_name(value)?)
            }
            Expression::Access { base, index } => self.element(base, &self.value(index)?)?,
            Expression::AccessIndex { base, index } => match self.pointee(base) {
                Some(TypeInner::Struct { members, .. }) => {
                    format!("{}.{}", self.value(base)?, member_name(members, index as usize))
                }
                _ => self.element(base, &index.to_string())?,
            },
            Expression::Load { pointer } if self.is_atomic(pointer) => {
                format!("atomicLoad(&{})", self.value(pointer)?)
            }
            Expression::Load { pointer } => self.value(pointer)?,
            Expression::Unary { op, expr } => self.by_component(value, &[expr], |it| {
                Ok(match op {
                    UnaryOperator::Negate => format!("negate({})", it[0]),
                    UnaryOperator::LogicalNot => format!("(!{})", it[0]),
                    UnaryOperator::BitwiseNot => format!("(~{})", it[0]),
                })
            })?,
            Expression::Binary { op, left, right } => {
                let scalar = self.scalar(left)?;
                self.by_component(value, &[left, right], |it| binary(op, scalar, &it[0], &it[1]))?
            }
            Expression::Select { condition, accept, reject } => {
                self.call_by_component(value, "select", &[reject, accept, condition])?
            }
            Expression::Relational { fun: RelationalFunction::All, argument } => {
                format!("bool({})", self.components(argument)?.join(" & "))
            }
            Expression::Relational { fun: RelationalFunction::Any, argument } => {
                format!("bool({})", self.components(argument)?.join(" | "))
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments: Vec<_> =
                    [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                match prelude::function(fun)? {
                    (name, Vectors::ByComponent) => {
                        self.call_by_component(value, name, &arguments)?
                    }
                    (name, Vectors::Whole) => format!("{name}({})", self.values(&arguments)?),
                }
            }
            Expression::As { expr, target } => {
                let saturates = self.scalar(expr)?.kind == ScalarKind::Float
                    && matches!(target.kind, ScalarKind::Sint | ScalarKind::Uint);
                let prefix = if saturates { "saturate_" } else { "" };
                self.call_by_component(
                    value,
                    &format!("{prefix}{}", scalar_name(target)?),
                    &[expr],
                )?
            }
            Expression::Bitcast { expr, ty } => {
                format!("bitcast<{}>({})", writer.type_name(ty)?, self.value(expr)?)
            }
            Expression::ArrayLength(array) => self.array_length(array)?,
            _ => return Err(refusal(format!("the expression {}", variant(expression)))),
        })
    }

    pub fn values(&self, values: &[Value]) -> Result<String> {
        list(values.iter().map(|&value| self.value(value)))
    }

    /// A component of a vector. A scalar stands for all components.
    fn component(&self, value: Value, index: usize) -> Result<String> {
        let whole = self.value(value)?;
        Ok(if self.vector_size(value).is_some() { format!("{whole}.at[{index}]") } else { whole })
    }

    fn components(&self, value: Value) -> Result<Vec<String>> {
        (0..self.vector_size(value).unwrap_or(1)).map(|at| self.component(value, at)).collect()
    }

    /// Makes each component of `result` from the same component of the operands.
    fn by_component(
        &self,
        result: Value,
        operands: &[Value],
        operation: impl Fn(&[String]) -> Result<String>,
    ) -> Result<String> {
        let ty = self.type_name(result)?;
        let component = |index| {
            let operands = operands.iter().map(|&operand| self.component(operand, index));
            operation(&operands.collect::<Result<Vec<_>>>()?)
        };
        match self.vector_size(result) {
            Some(size) => Ok(format!("{ty}{{{{{}}}}}", list((0..size).map(component))?)),
            None => component(0),
        }
    }

    pub fn call_by_component(&self, result: Value, name: &str, of: &[Value]) -> Result<String> {
        self.by_component(result, of, |arguments| Ok(format!("{name}({})", arguments.join(", "))))
    }

    fn compose(&self, ty: Handle<Type>, parts: &[Value]) -> Result<String> {
        let name = self.writer.type_name(ty)?;
        let elements = match self.writer.module.types[ty].inner {
            TypeInner::Struct { .. } => return Ok(format!("{name}{{{}}}", self.values(parts)?)),
            TypeInner::Vector { .. } => {
                list(parts.iter().map(|&part| Ok(self.components(part)?.join(", "))))?
            }
            _ => self.values(parts)?,
        };
        Ok(format!("{name}{{{{{elements}}}}}"))
    }

    /// The type of a value, or of what it points to. `None` for a pointer to a vector's part.
    fn pointee(&self, value: Value) -> Option<&'a TypeInner> {
        match self.type_of(value) {
            TypeInner::Pointer { base, .. } => Some(&self.writer.module.types[*base].inner),
            TypeInner::ValuePointer { .. } => None,
            ty => Some(ty),
        }
    }

    fn element(&self, indexed: Value, index: &str) -> Result<String> {
        let whole = self.value(indexed)?;
        let Some(&TypeInner::Array { base, size, stride }) = self.pointee(indexed) else {
            return Ok(format!("{whole}.at[{index}]"));
        };
        let unpad = if self.writer.is_padded(base, stride) { ".value" } else { "" };
        Ok(match size {
            ArraySize::Dynamic => format!("(&{whole})[{index}]{unpad}"),
            _ => format!("{whole}.at[{index}]{unpad}"),
        })
    }

    fn array_length(&self, array: Value) -> Result<String> {
        let global = self.function.and_then(|(function, _)| function.originating_global(array));
        let (Some(global), Some(TypeInner::Array { stride, .. })) = (global, self.pointee(array))
        else {
            return Err(refusal("arrayLength of a function's argument"));
        };
        let module = self.writer.module;
        let offset = match &module.types[module.global_variables[global].ty].inner {
            TypeInner::Struct { members, .. } => members.last().map_or(0, |last| last.offset),
            _ => 0,
        };
        Ok(format!("u32(({}_bytes - {offset}) / {stride})", self.writer.global_name(global)))
    }
}

fn literal(literal: Literal) -> Result<String> {
    let ty = scalar_name(literal.scalar())?;
    Ok(match literal {
        Literal::Bool(value) => value.to_string(),
        Literal::U32(value) => format!("{value}u"),
        Literal::U64(value) => format!("{value}ull"),
        Literal::I32(value @ 0..) => value.to_string(),
        // C++ has no negative literals, and the lowest number has no positive twin.
        Literal::I32(value) => format!("{ty}({value:#x}u)"),
        Literal::I64(value) => format!("{ty}({value:#x}ull)"),
        Literal::F32(value) => format!("({value:e}f)"),
        _ => return Err(refusal(format!("the literal {literal:?}"))),
    })
}

fn binary(operator: BinaryOperator, scalar: Scalar, left: &str, right: &str) -> Result<String> {
    use BinaryOperator::*;
    let infix = |symbol| format!("({left} {symbol} {right})");
    let call = |name| format!("{name}({left}, {right})");
    // C++'s own operator compiles faster, where it means the same.
    let wrapping = |symbol, name| match scalar.kind {
        ScalarKind::Uint => infix(symbol),
        _ => call(name),
    };
    let (ty, bits) = (scalar_name(scalar)?, 8 * u32::from(scalar.width));
    let count = || format!("({right} & {})", bits - 1);
    Ok(match operator {
        Add => wrapping("+", "add"),
        Subtract => wrapping("-", "subtract"),
        Multiply => wrapping("*", "multiply"),
        Divide => call("divide"),
        Modulo => call("remainder"),
        Equal => infix("=="),
        NotEqual => infix("!="),
        Less => infix("<"),
        LessEqual => infix("<="),
        Greater => infix(">"),
        GreaterEqual => infix(">="),
        And | LogicalAnd if scalar == Scalar::BOOL => format!("bool{}", infix("&")),
        InclusiveOr | LogicalOr if scalar == Scalar::BOOL => format!("bool{}", infix("|")),
        And | LogicalAnd => infix("&"),
        InclusiveOr | LogicalOr => infix("|"),
        ExclusiveOr => infix("^"),
        ShiftLeft if scalar.kind == ScalarKind::Sint => {
            format!("{ty}(u{bits}({left}) << {})", count())
        }
        ShiftLeft => format!("({left} << {})", count()),
        ShiftRight => format!("({left} >> {})", count()),
    })
}
