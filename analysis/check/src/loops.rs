//! Loops.

use std::sync::Arc;

use ir::*;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::diagnostic::counted;
use crate::scope::{Role, VarId};
use crate::{Code, Severity};

impl<'a> Checker<'a> {
    pub(crate) fn loop_(&mut self, exp: &Exp, loop_: &'a Loop) {
        let Loop { params, inits, inits_part, form, body } = loop_;
        let strictness = self.error_in(Rule::LoopOperands);
        if inits.len() != params.len() {
            // The compiler drops initial values that have no parameter.
            let severity = if inits.len() > params.len() { Severity::Warning } else { Severity::Error };
            let message = format!(
                "expected {} for the parameters, found {}",
                counted(params.len(), "initial value"),
                inits.len()
            );
            self.say(severity, Code::CountMismatch, *inits_part, message);
        }
        let inits_fit = inits.len() >= params.len() && self.arguments(params, inits, strictness).is_some();
        inits.iter().filter_map(Operand::as_var).for_each(|init| _ = self.mention(init));
        if let LoopForm::For { index, bound } = form {
            if index.ty.as_prim().is_some_and(|ty| !ty.is_int()) {
                self.error(
                    Code::TypeMismatch,
                    index.ty.part,
                    format!("expected an integer type, found `{}`", index.ty),
                );
            } else if *bound == index.name.into() {
                // The compiler takes the index to be in scope here.
                self.warn(
                    Code::UnknownVariable,
                    bound.part(),
                    format!("`{bound}` is the index, so it has no value before the loop"),
                );
            } else {
                self.expect_or(strictness, bound, &index.ty);
            }
        }
        if inits_fit {
            self.consume_operands(exp, strictness);
        }
        let vars = self.behind_barrier("loop", |this| {
            let vars = this.bind_declarations(params);
            // A parameter that its initial value does not fit may be the one that is wrong.
            for ((&var, param), init) in vars.iter().zip(params).zip(inits).filter(|_| !inits_fit) {
                this.scope[var].trusted &= this.type_of(init).agrees_with(&param.ty);
            }
            match form {
                LoopForm::For { index, bound } => {
                    let var = this.bind(index, Role::SharedParam);
                    this.scope[var].trusted &=
                        strictness != Severity::Error || this.type_of(bound).agrees_with(&index.ty);
                    this.scope[var].trusted &= index.ty.as_prim().is_some_and(PrimType::is_int);
                }
                LoopForm::While(condition) => this.while_condition(condition, params),
            }
            let mut returns = loop_result_types(params);
            for (ty, _) in returns.iter_mut().zip(&vars).filter(|(_, var)| !this.scope[**var].trusted) {
                *ty = Type::MISSING;
            }
            this.body(body, &returns, "for the loop's parameters");
            vars
        });
        self.expect_consumable_results(&vars, body);
    }

    /// The compiler overlooks that the next iteration would consume an array from outside the loop, or one that another
    /// parameter has too.
    fn expect_consumable_results(&mut self, params: &[VarId], body: &Body) {
        if params.iter().all(|&param| self.aliases.consumed(param).is_none()) {
            return;
        }
        let reach = |value: Operand| {
            let array = value.as_var().and_then(|name| self.array_named(name));
            self.reach_from_inside(Vec::from_iter(array), &FxHashMap::default())
        };
        let reached = body.values().take(params.len()).map(reach).collect_vec();
        let holders = reached
            .iter()
            .zip(params)
            .flat_map(|((inner, _), &param)| inner.iter().map(move |&var| (var, param)));
        let holders = holders.into_group_map();
        for ((&param, value), (inner, outer)) in params.iter().zip(body.values()).zip(&reached) {
            let name = |var: VarId| self.scope[var].binding.name;
            let alias =
                match (outer.first(), inner.iter().flat_map(|var| &holders[var]).find(|&&it| it != param)) {
                    _ if self.aliases.consumed(param).is_none() => continue,
                    (Some(&outer), _) => format!("`{}` from outside the loop", name(outer)),
                    (None, Some(&other)) => format!("the parameter `{}`", name(other)),
                    (None, None) => continue,
                };
            let message =
                format!("the next iteration consumes `{}`, which would then alias {alias}", name(param));
            self.warn(Code::CannotConsume, value.part(), message);
        }
    }

    fn while_condition(&mut self, condition: &Operand, params: &[Binding]) {
        let Some(name) = condition.as_var() else { return };
        if params.iter().any(|param| param.name == name) {
            self.expect(condition, &Type::BOOL);
        } else if self.resolve_or(Severity::Warning, name).is_some() {
            // The compiler does not look at a condition from outside the loop.
            self.expect_or(Severity::Warning, condition, &Type::BOOL);
        }
    }
}

/// What the body must return: the parameters' types, with each mention of a parameter made the
/// matching result.
fn loop_result_types(params: &[Binding]) -> Vec<Type> {
    let mut types: Vec<Type> = params.iter().map(|param| param.ty.clone()).collect();
    if !types.iter().any(Type::is_array) {
        return types;
    }
    let positions: TagMap<usize> = params.iter().map(|param| param.name.tag).zip(0..).collect();
    let position = |operand: &Operand| positions.get(&operand.as_var()?.tag).copied();
    for ty in &mut types {
        let TypeKind::Array(array) = &mut ty.kind else { continue };
        if !array
            .shape
            .iter()
            .chain(array.memory.iter().map(|memory| &memory.block))
            .any(|operand| position(operand).is_some())
        {
            continue;
        }
        let ArrayType { shape, memory, .. } = Arc::make_mut(array);
        for size in shape {
            *size = position(size).map_or(*size, |index| Operand::Ext(index as u32, size.part()));
        }
        if let Some(memory) = memory
            && let Some(index) = position(&memory.block)
            && let TypeKind::Mem(space) = &params[index].ty.kind
        {
            (memory.block, memory.space) = (Operand::Ext(index as u32, memory.block.part()), space.clone());
        }
    }
    types
}
