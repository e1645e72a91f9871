//! Unifies the arrays that flow into each other, and finds the classes that nothing needs whole.

use std::convert::Infallible;

use ir::traverse::{Scope, Walk, Walker};
use ir::*;
use petgraph::unionfind::UnionFind;

use super::length;
use super::table::{self, Blocker, Rule};
use crate::Pass;
use crate::context::Context;
use crate::record::Refused;

/// The candidates that can be split. For the others, the record says why not.
pub(super) fn flat_variables(cx: &mut Context<'_>, body: &Body, candidates: Vec<Binding>) -> Vec<Binding> {
    if candidates.is_empty() {
        return candidates;
    }
    let params = cx.signature.iter().flat_map(|signature| &signature.params);
    let mut classes = Classes {
        cx,
        params: params.map(|param| param.name.tag).collect(),
        candidates: &candidates,
        positions: candidates.iter().enumerate().map(|(index, x)| (x.name.tag, index)).collect(),
        sets: UnionFind::new(candidates.len()),
        blocked: Vec::new(),
        statement: None,
    };
    for_each_statement(body, |stm| classes.stm(stm));
    classes.statement = None;
    body.values().for_each(|value| classes.block(value, Blocker::Result));
    let Classes { mut sets, blocked, .. } = classes;
    let mut reasons = vec![None; candidates.len()];
    for (position, blocker, statement) in blocked {
        reasons[sets.find_mut(position)].get_or_insert((blocker, statement));
    }
    let mut flat = Vec::new();
    for (position, binding) in candidates.into_iter().enumerate() {
        let reason = reasons[sets.find_mut(position)];
        let refused = reason.map(|(blocker, statement)| Refused {
            pass: Pass::Flatten,
            text: format!("not flattened: {blocker}"),
            statement,
            other: None,
        });
        cx.record.refuse(binding.name, Pass::Flatten, refused);
        if reason.is_none() {
            flat.push(binding);
        }
    }
    flat
}

struct Classes<'a, 'cx> {
    cx: &'a Context<'cx>,
    params: TagSet,
    candidates: &'a [Binding],
    positions: TagMap<usize>,
    sets: UnionFind<usize>,
    blocked: Vec<(usize, Blocker, Option<OwnerId>)>,
    statement: Option<OwnerId>,
}

impl Classes<'_, '_> {
    fn stm(&mut self, stm: &Stm) {
        (self.cx.cancel)();
        self.statement = Some(stm.id);
        let result = stm.pattern.first().map_or(Operand::Missing, |binding| binding.name.into());
        match table::rule(stm) {
            Ok(Rule::Literal(_)) => {}
            Ok(Rule::Each(arrays)) => self.unify(stm, &[&[result], &arrays[..]].concat()),
            Ok(Rule::Read { array, component }) => self.select(array, component, result),
            Ok(Rule::Write { array, component, value }) => {
                self.unify(stm, &[result, array.into()]);
                self.select(array, component, value);
            }
            Ok(Rule::Pass(groups)) => groups.iter().for_each(|group| self.unify(stm, group)),
            Err(blocker) => {
                let Ok(()) = stm.walk(&mut BlockAll(self, blocker));
            }
        }
    }

    /// `part` is read from one component of the array or written to it, and so runs across the others.
    fn select(&mut self, array: Name, component: usize, part: Operand) {
        self.block(part, Blocker::Slice);
        if self.length(array.into()).is_some_and(|length| component >= length) {
            self.block(array.into(), Blocker::OutOfBounds);
        }
    }

    fn unify(&mut self, stm: &Stm, group: &[Operand]) {
        let Some((member, first)) = group.iter().find_map(|&x| Some((x, self.position(x)?))) else { return };
        for &value in group {
            if let Some(position) = self.position(value) {
                self.sets.union(first, position);
            }
            if self.length(value) != self.length(member) {
                self.block(member, self.misfit(stm, value));
            }
        }
    }

    /// Why a value cannot be split like the others of its group.
    fn misfit(&self, stm: &Stm, value: Operand) -> Blocker {
        match (value.as_var(), stm.exp.as_op()) {
            (Some(name), _) if self.params.contains(&name.tag) => Blocker::Parameter,
            (Some(name), _) if self.cx.constant(name).is_some() => Blocker::Constant,
            (_, Some(op)) => Blocker::Operation(op.keyword()),
            _ if matches!(stm.exp, Exp::Index(..) | Exp::Update { .. }) => Blocker::Slice,
            _ => Blocker::OtherSize,
        }
    }

    fn block(&mut self, value: Operand, blocker: Blocker) {
        self.blocked.extend(self.position(value).map(|position| (position, blocker, self.statement)));
    }

    fn position(&self, value: Operand) -> Option<usize> {
        self.positions.get(&value.as_var()?.tag).copied()
    }

    fn length(&self, value: Operand) -> Option<usize> {
        length(&self.candidates[self.position(value)?].ty)
    }
}

/// Blocks all that goes into a statement and its bodies, and all that comes out.
struct BlockAll<'a, 'b, 'cx>(&'a mut Classes<'b, 'cx>, Blocker);

impl Walker for BlockAll<'_, '_, '_> {
    type Error = Infallible;

    fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
        self.0.block((*name).into(), self.1);
        Ok(())
    }

    fn binders(&mut self, binders: &[Binding]) -> Result<(), Infallible> {
        binders.iter().try_for_each(|binding| self.variable(&binding.name))
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
        body.results.walk(self)
    }
}
