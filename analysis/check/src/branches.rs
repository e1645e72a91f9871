//! `if` and `match`.

use ir::*;

use crate::Code;
use crate::checker::Checker;
use crate::consumption::ResultAliases;
use crate::types::Position;

impl<'a> Checker<'a> {
    pub(crate) fn match_(&mut self, match_: &'a Match) -> Vec<ResultAliases> {
        match match_.condition() {
            Some(condition) => self.expect(&condition, &Type::BOOL),
            None => self.cases(match_),
        }
        let returns = self.types(&match_.returns, Position::BranchResult);
        let depth = self.scope.depth();
        let mut aliases = vec![ResultAliases::default(); returns.len()];
        self.alternatives(match_.bodies(), |this, body| {
            this.scoped(|this| {
                this.body(body, &returns, "for the types after the branches");
                for (all, branch) in aliases.iter_mut().zip(this.body_aliases(body, depth)) {
                    all.outer.extend(branch.outer);
                    all.inner.extend(branch.inner);
                }
            });
        });
        // What one branch consumes, another may return: nothing else can reach it any more.
        for result in &mut aliases {
            result.outer.retain(|&var| self.aliases.death(var).is_none());
        }
        aliases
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
