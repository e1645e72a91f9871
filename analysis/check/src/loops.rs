//! Loops.

use std::cell::OnceCell;
use std::sync::Arc;

use ir::*;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::consumption::Callees;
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

    /// A unique parameter may be consumed by the next iteration, or as a result of the loop. The compiler overlooks that it may
    /// then be an array from outside the loop, or one that another parameter has too.
    fn expect_consumable_results(&mut self, params: &[VarId], body: &Body) {
        let is_unique = |param: VarId| self.scope[param].binding.ty.unique;
        if !params.iter().any(|&param| is_unique(param)) {
            return;
        }
        let reach = |value: Operand| {
            let array = value.as_var().and_then(|name| self.array_named(name));
            self.reach_from_inside(Vec::from_iter(array), &FxHashMap::default())
        };
        let reached = body.values().take(params.len()).map(reach).collect_vec();
        let holders = reached
            .iter()
            .enumerate()
            .flat_map(|(index, (inner, _))| inner.iter().map(move |&var| (var, index)));
        let (holders, aliasing) = (holders.into_group_map(), OnceCell::new());
        let mut warnings = Vec::new();
        for (index, (inner, outer)) in
            reached.iter().enumerate().filter(|&(index, _)| is_unique(params[index]))
        {
            let shared =
                inner.iter().copied().find(|&var| params.binary_search(&var).is_ok() && !is_unique(var));
            let suspects =
                inner.iter().flat_map(|var| &holders[var]).copied().filter(|&other| other != index);
            let aliasing = || aliasing.get_or_init(|| Aliasing::of(body, &Callees(self.environment)));
            let twin = || suspects.unique().find(|&other| may_share(aliasing(), body, [index, other]));
            let name = |var: VarId| self.scope[var].binding.name;
            let alias = match outer.first() {
                Some(&outer) => format!("`{}` from outside the loop", name(outer)),
                None if let Some(other) = shared.or_else(|| Some(params[twin()?])) => {
                    format!("the parameter `{}`", name(other))
                }
                None => continue,
            };
            let message = format!(
                "`{}` may be consumed, but in the next iteration it may alias {alias}",
                name(params[index])
            );
            warnings.push((body.results[index].value.part(), message));
        }
        warnings.into_iter().for_each(|(part, message)| self.warn(Code::CannotConsume, part, message));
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

/// Whether two results of the body may share memory. Two results of one match do not if they are apart in each branch, as
/// when buffers are swapped.
fn may_share(aliasing: &Aliasing, body: &Body, results: [usize; 2]) -> bool {
    let [Some(a), Some(b)] = results.map(|index| body.results.get(index)?.value.as_var()) else {
        return false;
    };
    for stm in &body.stms {
        if let Exp::Match(match_) = &stm.exp
            && let [Some(a), Some(b)] = [a, b].map(|name| stm.pattern.iter().position(|it| it.name == name))
        {
            return match_.bodies().any(|branch| may_share(aliasing, branch, [a, b]));
        }
    }
    !aliasing.sources(a.tag, |_| false).is_disjoint(&aliasing.sources(b.tag, |_| false))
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
