//! Rules for `if` and `match`.

use ir::prim::BinKind;
use ir::*;

use super::Rewriter;

impl Rewriter<'_, '_> {
    /// Drops the cases that cannot match. If that leaves one body, it takes the statement's place, and
    /// this returns true.
    pub(super) fn known_branch(&mut self, stm: &mut Stm) -> bool {
        let Exp::Match(match_) = &mut stm.exp else { return false };
        if self.cx.has_memory() && !stm.pattern.iter().all(|binding| binding.ty.is_prim()) {
            return false;
        }
        let Match { scrutinees, cases, default, .. } = &mut **match_;
        let before = cases.len();
        cases.retain(|case| matches(case, scrutinees) != Some(false));
        if let Some(certain) = cases.iter().position(|case| matches(case, scrutinees) == Some(true)) {
            *default = std::mem::take(&mut cases[certain].body);
            cases.truncate(certain);
        }
        self.changed |= cases.len() < before;
        if !cases.is_empty() {
            return false;
        }
        self.splice(default, &stm.certs);
        for (binding, result) in stm.pattern.iter().zip(std::mem::take(&mut default.results)) {
            self.replace(binding.name, result.value, result.certs, "known branch");
        }
        true
    }
}

/// `None` if that depends on a variable.
fn matches(case: &Case, scrutinees: &[Operand]) -> Option<bool> {
    let mut certain = Some(true);
    for (pattern, scrutinee) in case.values.iter().zip(scrutinees) {
        match (pattern, scrutinee.as_const()) {
            (Some(pattern), Some(value))
                if BinKind::Eq.at(value.ty()).fold(*pattern, value) == Some(Scalar::bool(false)) =>
            {
                return Some(false);
            }
            (Some(_), None) => certain = None,
            _ => {}
        }
    }
    certain
}
