//! Calls, branches and loops.
//!
//! A branch or loop whose course depends on an undefined value yields undefined values.

use ir::prim::BinKind;
use ir::*;

use super::Compiler;
use crate::step::{Action, End, ScalarOp, Slot, Step};

impl<'a> Compiler<'a> {
    pub(super) fn apply(&mut self, apply: &Apply, mut to: Vec<Slot>) {
        let mut args: Vec<Slot> = apply.args.iter().map(|arg| self.slot(arg.value)).collect();
        if let Some(routine) = self.routine_number(apply.function) {
            self.allocations += to.iter().filter(|result| matches!(result, Slot::Object(_))).count();
            args.extend(self.neighbour_arguments());
            to.extend(self.depth_result());
            return self.emit(Action::Call { routine, args, to });
        }
        let builtin = Builtin::from_name(apply.function.as_str()).expect("the program is well typed");
        let operands: Vec<usize> = args.iter().map(|arg| arg.index()).collect();
        self.compute(ScalarOp::Builtin(builtin), to[0].index(), &operands);
    }

    pub(super) fn match_(&mut self, match_: &'a Match, pattern: &[Binding]) {
        let depth = self.depth_result_of(match_);
        self.cases(match_, &match_.cases, pattern, depth);
    }

    /// Tries the first case, and else the others.
    fn cases(&mut self, match_: &'a Match, cases: &'a [Case], pattern: &[Binding], depth: Option<Slot>) {
        let results: Vec<Slot> = self.slots_of(pattern).into_iter().chain(depth).collect();
        let arm = |this: &mut Self, body: &'a Body| {
            let values = this.with_depth(depth.is_some(), |this| this.body_or_branch(body, true));
            this.assign(&results, &values);
        };
        let Some((case, others)) = cases.split_first() else { return arm(self, &match_.default) };
        let condition = self.matches(&match_.scrutinees, case);
        let then = self.nested(|this| arm(this, &case.body)).0;
        let otherwise = self.nested(|this| this.cases(match_, others, pattern, depth)).0;
        self.emit(Action::If { condition, arms: [then, otherwise], results });
        self.undefine(condition, pattern);
    }

    fn matches(&mut self, scrutinees: &[Operand], case: &Case) -> usize {
        let mut all = None;
        for (&scrutinee, value) in scrutinees.iter().zip(&case.values) {
            let Some(value) = value else { continue };
            let mut is_equal = self.word(scrutinee);
            if (value.ty(), value.bits()) != (PrimType::Bool, 1) {
                let literal = self.literal(value.bits());
                is_equal = self.binary(BinKind::Eq.at(value.ty()), is_equal, literal);
            }
            all = Some(
                all.map_or(is_equal, |all| self.binary(BinKind::LogAnd.at(PrimType::Bool), all, is_equal)),
            );
        }
        all.unwrap_or_else(|| self.literal(1))
    }

    /// Runs the steps that `f` emits only if the word is true.
    pub(super) fn only_if(&mut self, condition: usize, f: impl FnOnce(&mut Self)) {
        self.either(condition, f, |_| {});
    }

    /// Runs the steps that one of the two emits.
    pub(super) fn either(
        &mut self,
        condition: usize,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let results = Vec::from_iter(self.depth_result());
        let arms = [self.arm(&results, then), self.arm(&results, otherwise)];
        self.emit(Action::If { condition, arms, results });
    }

    fn arm(&mut self, depth: &[Slot], f: impl FnOnce(&mut Self)) -> Vec<Step> {
        let steps = self.nested(|this| {
            let values = this.with_depth(!depth.is_empty(), |this| {
                f(this);
                Vec::new()
            });
            this.assign(depth, &values);
        });
        steps.0
    }

    fn undefine(&mut self, control: usize, pattern: &[Binding]) {
        let accumulates = pattern.iter().any(|binding| binding.ty.is_acc());
        let values = pattern.iter().filter(|binding| !binding.ty.is_mem());
        let results = values.map(|binding| self.variable(binding.name)).collect();
        self.emit(Action::Undefine { control, results, accumulates });
    }

    pub(super) fn loop_(&mut self, loop_: &'a Loop, pattern: &'a [Binding]) {
        let (inits, params) = (self.slots(&loop_.inits), self.declare(&loop_.params));
        self.assign(&params, &inits);
        if self.settings.options.loops_copy {
            let consumed = loop_.params.iter().filter(|param| param.ty.unique && param.ty.is_array());
            consumed.for_each(|param| self.copy(self.variable(param.name), param));
        }
        let (index, end) = match &loop_.form {
            LoopForm::For { index, bound } => (Some(index), End::At(self.word(*bound))),
            LoopForm::While(condition) => (None, End::Unless(self.word(*condition))),
        };
        self.repeat(index, end, params.clone(), |this, counter| {
            this.enter_iteration(counter);
            if index.is_none() {
                this.count_while_iteration();
            }
            this.bound(&loop_.params);
            let results = this.body(&loop_.body);
            this.assign(&params, &results);
        });
        pattern.iter().zip(params).for_each(|(result, param)| self.share(result, param));
        let (End::At(control) | End::Unless(control)) = end;
        self.undefine(control, pattern);
    }
}
