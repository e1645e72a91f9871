//! `if` and `match`.

use ir::*;

use crate::Code;
use crate::checker::Checker;
use crate::types::Position;

impl<'a> Checker<'a> {
    pub(crate) fn match_(&mut self, match_: &'a Match) {
        match match_.condition() {
            Some(condition) => self.expect(&condition, &Type::BOOL),
            None => self.cases(match_),
        }
        let returns = self.types(&match_.returns, Position::BranchResult);
        self.alternatives(match_.bodies(), |this, body| {
            this.scoped(|this| this.body(body, &returns, "for the types after the branches"));
        });
    }

    fn cases(&mut self, match_: &Match) {
        let types: Vec<Type> = match_.scrutinees.iter().map(|scrutinee| self.operand(scrutinee)).collect();
        for Case { values, values_part, .. } in &match_.cases {
            if !self.expect_count(*values_part, "value", types.len(), values.len(), "for what is matched") {
                continue;
            }
            for ((value, ty), scrutinee) in values.iter().zip(&types).zip(&match_.scrutinees) {
                if let Some(value) = value.filter(|value| !ty.agrees_with(&Type::prim(value.ty()))) {
                    let message =
                        format!("expected `{}` to match `{scrutinee}`, found `{value}`", ty.plain());
                    self.error(Code::TypeMismatch, *values_part, message);
                }
            }
        }
    }
}
