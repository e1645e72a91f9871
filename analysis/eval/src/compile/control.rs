//! Calls, branches and loops.
//!
//! A branch or loop whose course depends on an undefined value yields undefined values.

use ir::prim::BinKind;
use ir::*;

use super::Compiler;
use crate::step::{Action, End, ScalarOp, Slot};

impl<'a> Compiler<'a> {
    pub(super) fn apply(&mut self, apply: &Apply, to: Vec<Slot>) {
        let args: Vec<Slot> = apply.args.iter().map(|arg| self.slot(arg.value)).collect();
        if let Some(routine) = self.routine_number(apply.function) {
            self.allocations += to.iter().filter(|result| matches!(result, Slot::Object(_))).count();
            return self.emit(Action::Call { routine, args, to });
        }
        let builtin = Builtin::from_name(apply.function.as_str()).expect("the program is well typed");
        let operands: Vec<usize> = args.iter().map(|arg| arg.index()).collect();
        self.compute(ScalarOp::Builtin(builtin), to[0].index(), &operands);
    }

    pub(super) fn match_(&mut self, match_: &'a Match, pattern: &[Binding]) {
        self.cases(match_, &match_.cases, pattern);
    }

    /// Tries the first case, and else the others.
    fn cases(&mut self, match_: &'a Match, cases: &'a [Case], pattern: &[Binding]) {
        let results = self.slots_of(pattern);
        let arm = |this: &mut Self, body: &'a Body| {
            let values = this.body(body);
            this.assign(&results, &values);
        };
        let Some((case, others)) = cases.split_first() else { return arm(self, &match_.default) };
        let condition = self.matches(&match_.scrutinees, case);
        let then = self.nested(|this| arm(this, &case.body)).0;
        let otherwise = self.nested(|this| this.cases(match_, others, pattern)).0;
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
        let arms = [self.nested(f).0, Vec::new()];
        self.emit(Action::If { condition, arms, results: Vec::new() });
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
        self.repeat(index, end, params.clone(), |this, _| {
            this.bound(&loop_.params);
            let results = this.body(&loop_.body);
            this.assign(&params, &results);
        });
        pattern.iter().zip(params).for_each(|(result, param)| self.share(result, param));
        let (End::At(control) | End::Unless(control)) = end;
        self.undefine(control, pattern);
    }
}
