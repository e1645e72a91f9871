//! Rules for `if` and `match`.

use std::collections::BTreeMap;

use ir::prim::{BinKind, ConvKind, UnKind};
use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Rewriter;
use super::scalars::not;
use crate::dead::keep_results;

impl Rewriter<'_, '_> {
    /// Drops the cases that cannot match. If that leaves one body, it takes the statement's place, and
    /// this returns true.
    pub(super) fn known_branch(&mut self, stm: &mut Stm) -> bool {
        let Exp::Match(match_) = &mut stm.exp else { return false };
        self.remove_negation(match_, &mut stm.certs);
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

    /// `if !c then a else b` is `if c then b else a`.
    fn remove_negation(&mut self, match_: &mut Match, certs: &mut Vec<Name>) {
        let condition = match_
            .condition()
            .filter(|_| match_.sort == MatchSort::Normal)
            .and_then(|condition| condition.as_var());
        if let Some((definition, _)) = condition.and_then(|condition| self.scope.definition(condition))
            && let Exp::Un(UnOp { kind: UnKind::Neg, .. }, positive) = definition.exp
        {
            certs.extend(&definition.certs);
            (match_.scrutinees[0], self.changed) = (positive, true);
            std::mem::swap(&mut match_.cases[0].body, &mut match_.default);
            self.tidy_certs(certs);
        }
    }

    /// Takes out of the statement each result that can be had without branching.
    pub(super) fn branch_results(&mut self, stm: &mut Stm) {
        let Exp::Match(match_) = &stm.exp else { return };
        let inner: TagSet = match_
            .bodies()
            .flat_map(|body| &body.stms)
            .flat_map(|stm| &stm.pattern)
            .map(|binding| binding.name.tag)
            .collect();
        let is_outer = |value: &Operand| value.as_var().is_none_or(|name| !inner.contains(&name.tag));
        let mut keep = vec![true; stm.pattern.len()];
        let mut first_with: FxHashMap<Vec<&BodyResult>, usize> = FxHashMap::default();
        let mut twins: BTreeMap<usize, usize> = BTreeMap::new();
        let sizes: FxHashSet<&Operand> = match_.returns.iter().flat_map(Type::shape).collect();
        for (index, binding) in stm.pattern.iter().enumerate() {
            let results: Vec<&BodyResult> = match_.bodies().map(|body| &body.results[index]).collect();
            let values: Vec<Operand> = results.iter().map(|result| result.value).collect();
            let is_plain =
                results.iter().all(|result| result.certs.is_empty()) && values.iter().all(is_outer);
            let is_size = || sizes.contains(&Operand::Ext(index as u32, Part::WHOLE));
            let is_existential =
                match_.returns[index].shape().iter().any(|size| matches!(size, Operand::Ext(..)));
            // Match-in-match needs the tag of a sum type to be a constant in each branch.
            let is_tag =
                binding.ty.as_prim() == Some(PrimType::I8) && self.cx.runs(crate::Pass::MatchInMatch);
            if is_plain && !is_existential && values.iter().all(|value| *value == values[0]) {
                keep[index] = false;
                self.replace(binding.name, values[0], stm.certs.clone(), "the same in every branch");
            } else if let Some(exp) = match_
                .condition()
                .filter(|_| is_plain && !is_size() && !is_tag)
                .and_then(|condition| without_branch(condition, &values, &binding.ty))
            {
                keep[index] = false;
                self.cx.record.rewritten(binding.name, "a branch that only picks a constant");
                self.emit_for(stm, binding.clone(), stm.certs.clone(), exp);
            } else if binding.ty.is_prim() && *first_with.entry(results.clone()).or_insert(index) != index {
                keep[index] = false;
                twins.insert(index, first_with[&results]);
            }
        }
        if !keep.contains(&false) {
            return;
        }
        for (&twin, &first) in &twins {
            self.replace(
                stm.pattern[twin].name,
                stm.pattern[first].name.into(),
                Vec::new(),
                "the same as another result",
            );
        }
        let Exp::Match(match_) = &mut stm.exp else { return };
        let revealed = |size: Operand| match size {
            Operand::Ext(index, part) if !keep[index as usize] => match twins.get(&(index as usize)) {
                Some(&first) => Operand::Ext(first as u32, part),
                None => match_.default.results[index as usize].value,
            },
            size => size,
        };
        match_.returns = match_.returns.iter().map(|ty| ty.map_sizes(&revealed)).collect();
        keep_results(stm, &keep);
        self.replacements.apply(&mut stm.pattern[..]);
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

/// One operation that chooses between the two values as the condition does.
fn without_branch(condition: Operand, values: &[Operand], ty: &Type) -> Option<Exp> {
    let bits = |value: &Operand| value.as_const().map(Scalar::bits);
    let logic = |kind: BinKind, other: Operand| Some(Exp::Bin(kind.at(PrimType::Bool), condition, other));
    match (ty.as_prim()?, bits(&values[0]), bits(&values[1])) {
        (PrimType::Bool, Some(0), Some(1)) => Some(not(condition)),
        (PrimType::Bool, Some(1), _) => logic(BinKind::LogOr, values[1]),
        (PrimType::Bool, _, Some(0)) => logic(BinKind::LogAnd, values[0]),
        (ty, Some(1), Some(0)) => Some(Exp::Conv(ConvKind::BToI.between(PrimType::Bool, ty)?, condition)),
        _ => None,
    }
}
