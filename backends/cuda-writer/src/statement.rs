//! Statements.

use gpress_backend::Result;
use gpress_backend::naga::{
    AtomicFunction, Barrier, Block, CollectiveOperation, Expression, Function, GatherMode, Handle,
    Statement, SwitchCase, SwitchValue, TypeInner,
};

use crate::expression::Value;
use crate::function::FunctionWriter;
use crate::prelude::SUBGROUP_SIZE;
use crate::types::identifier;
use crate::{list, refusal, variant};

impl FunctionWriter<'_> {
    pub fn statements(&mut self, statements: &[Statement]) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn block(&mut self, head: &str, statements: &[Statement]) -> Result<()> {
        self.braced(head, |this| this.statements(statements))
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let value = |value| self.scope.value(value);
        match *statement {
            Statement::Emit(ref range) => range.clone().try_for_each(|value| self.emit(value)),
            Statement::Block(ref block) => self.block("", block),
            Statement::If { condition, ref accept, ref reject } => {
                self.block(&format!("if ({})", value(condition)?), accept)?;
                if reject.is_empty() { Ok(()) } else { self.block("else", reject) }
            }
            Statement::Switch { selector, ref cases } => {
                let head = format!("switch ({})", value(selector)?);
                self.braced(&head, |this| cases.iter().try_for_each(|case| this.case(case)))
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                self.braced("for (;;)", |this| this.iteration(body, continuing, break_if))
            }
            Statement::Break => self.finish(None, "break".to_owned()),
            Statement::Continue => self.finish(None, format!("goto next_{}", self.current_loop)),
            Statement::Return { value: None } => self.finish(None, "return".to_owned()),
            Statement::Return { value: Some(it) } => {
                self.finish(None, format!("return {}", value(it)?))
            }
            Statement::ControlBarrier(barrier) => {
                let group = if barrier == Barrier::SUB_GROUP { "subgroup" } else { "workgroup" };
                self.finish(None, format!("{group}Barrier()"))
            }
            Statement::Store { pointer, value: stored } => {
                let (place, stored) = (value(pointer)?, value(stored)?);
                match self.scope.is_atomic(pointer) {
                    true => self.finish(None, format!("atomicStore(&{place}, {stored})")),
                    false => self.finish(None, format!("{place} = {stored}")),
                }
            }
            Statement::Atomic { pointer, fun, value, result } => {
                self.finish(result, self.atomic(pointer, fun, value, result)?)
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                self.finish(Some(result), format!("workgroupUniformLoad(&{})", value(pointer)?))
            }
            Statement::Call { function, ref arguments, result } => {
                self.called.insert(function);
                self.finish(result, self.call(function, arguments)?)
            }
            Statement::SubgroupBallot { result, predicate } => {
                let call = format!("subgroupBallot({})", self.scope.values(predicate.as_slice())?);
                self.finish_in_subgroup(result, call)
            }
            Statement::SubgroupGather { mode, argument, result } => {
                let (name, lane) = gather(mode)?;
                let arguments = [&[argument], lane.as_slice()].concat();
                self.finish_in_subgroup(
                    result,
                    self.scope.call_by_component(result, name, &arguments)?,
                )
            }
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, result } => {
                let name = match collective_op {
                    CollectiveOperation::Reduce => format!("subgroup{op:?}"),
                    CollectiveOperation::InclusiveScan => format!("subgroupInclusive{op:?}"),
                    CollectiveOperation::ExclusiveScan => format!("subgroupExclusive{op:?}"),
                };
                self.finish_in_subgroup(
                    result,
                    self.scope.call_by_component(result, &name, &[argument])?,
                )
            }
            _ => Err(refusal(format!("the statement {}", variant(statement)))),
        }
    }

    /// Writes `code` as a statement, which keeps its value if that is `result`.
    fn finish(&mut self, result: Option<Value>, code: String) -> Result<()> {
        let Some(result) = result else {
            self.line(format_args!("{code};"));
            return Ok(());
        };
        let ty = self.scope.type_name(result)?;
        let name = identifier(self.function.named_expressions.get(&result), 'e', result.index());
        self.line(format_args!("const {ty} {name} = {code};"));
        self.scope.names.insert(result, name);
        Ok(())
    }

    fn finish_in_subgroup(&mut self, result: Value, code: String) -> Result<()> {
        if !self.writer.invocations().is_multiple_of(SUBGROUP_SIZE) {
            return Err(refusal(format!(
                "subgroup operations unless the workgroup size is a multiple of {SUBGROUP_SIZE}"
            )));
        }
        self.finish(Some(result), code)
    }

    /// Gives an expression a variable if it must be evaluated here, or would be written out more
    /// than once. The others are pure, and appear where they are used.
    fn emit(&mut self, value: Value) -> Result<()> {
        let ty = self.scope.type_of(value);
        let needs_variable = matches!(self.function.expressions[value], Expression::Load { .. })
            || matches!(ty, TypeInner::Vector { .. })
            || self.info[value].ref_count > 1;
        if needs_variable && ty.pointer_space().is_none() {
            self.finish(Some(value), self.scope.value(value)?)?;
        }
        Ok(())
    }

    fn case(&mut self, case: &SwitchCase) -> Result<()> {
        let label = match case.value {
            SwitchValue::I32(value) => format!("case {value}:"),
            SwitchValue::U32(value) => format!("case {value}u:"),
            SwitchValue::Default => "default:".to_owned(),
        };
        self.braced(&label, |this| {
            this.statements(&case.body)?;
            if !case.fall_through {
                this.line("break;");
            }
            Ok(())
        })
    }

    fn iteration(
        &mut self,
        body: &Block,
        continuing: &Block,
        break_if: Option<Value>,
    ) -> Result<()> {
        self.loops += 1;
        let outer = std::mem::replace(&mut self.current_loop, self.loops);
        // C++ cannot jump past a declaration that is still in scope, and WGSL's `continuing` uses
        // none that a `continue` skips. So the part that may be skipped has a scope of its own.
        let (always, rest) = body.split_at(body.iter().position(continues).unwrap_or(body.len()));
        self.statements(always)?;
        if !rest.is_empty() {
            self.block("", rest)?;
            self.line(format!("next_{}:;", self.current_loop));
        }
        self.statements(continuing)?;
        if let Some(condition) = break_if {
            self.line(format!("if ({}) break;", self.scope.value(condition)?));
        }
        self.current_loop = outer;
        Ok(())
    }

    fn call(&self, function: Handle<Function>, arguments: &[Value]) -> Result<String> {
        let own = arguments.iter().map(|&argument| self.scope.value(argument));
        let globals = self.writer.passed_globals(&self.writer.info[function])?;
        let arguments = list(own.chain(globals.into_iter().map(|(_, name)| Ok(name))))?;
        Ok(format!("{}({arguments})", self.writer.function_name(function)))
    }

    fn atomic(
        &self,
        pointer: Value,
        function: AtomicFunction,
        value: Value,
        result: Option<Value>,
    ) -> Result<String> {
        let (name, expected) = match (function, result) {
            (AtomicFunction::Exchange { compare: compare @ Some(_) }, Some(result)) => {
                (format!("CompareExchangeWeak<{}>", self.scope.type_name(result)?), compare)
            }
            (AtomicFunction::Subtract, _) => ("Sub".to_owned(), None),
            (AtomicFunction::InclusiveOr, _) => ("Or".to_owned(), None),
            (AtomicFunction::ExclusiveOr, _) => ("Xor".to_owned(), None),
            _ => (variant(&function), None),
        };
        let arguments = [&[pointer], expected.as_slice(), &[value]].concat();
        Ok(format!("atomic{name}(&{})", self.scope.values(&arguments)?))
    }
}

/// The prelude's function, and its second argument.
fn gather(mode: GatherMode) -> Result<(&'static str, Option<Value>)> {
    Ok(match mode {
        GatherMode::BroadcastFirst => ("subgroupBroadcastFirst", None),
        GatherMode::Broadcast(lane) | GatherMode::Shuffle(lane) => ("subgroupShuffle", Some(lane)),
        GatherMode::ShuffleDown(by) => ("subgroupShuffleDown", Some(by)),
        GatherMode::ShuffleUp(by) => ("subgroupShuffleUp", Some(by)),
        GatherMode::ShuffleXor(mask) => ("subgroupShuffleXor", Some(mask)),
        _ => return Err(refusal(format!("the subgroup operation {}", variant(&mode)))),
    })
}

/// Whether a statement holds a `continue` of the loop around it.
fn continues(statement: &Statement) -> bool {
    match statement {
        Statement::Continue => true,
        Statement::Block(block) => block.iter().any(continues),
        Statement::If { accept, reject, .. } => accept.iter().chain(reject).any(continues),
        Statement::Switch { cases, .. } => cases.iter().flat_map(|case| &case.body).any(continues),
        _ => false,
    }
}
