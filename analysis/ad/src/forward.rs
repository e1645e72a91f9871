//! Forward mode: each active variable gets a *tangent*, which is computed right after it.
//!
//! Whatever happens to an array happens to its tangent too, so tangents alias and consume each other as the arrays do.

#![deny(clippy::wildcard_enum_match_arm)]

use std::sync::Arc;

use ir::*;

use crate::activity::Activity;
use crate::cells::{loop_header, match_header};
use crate::code::{Code, array};
use crate::slopes::{Mode, Slopes};

/// Emits the body, and returns its results and then their tangents. It may consume a seed if it consumes that parameter.
pub(crate) fn emit(
    code: &mut Code,
    params: &[Binding],
    body: &Body,
    activity: &Activity,
    seeds: &[Operand],
) -> Vec<Operand> {
    let tangents = params.iter().map(|param| param.name.tag).zip(seeds.iter().copied()).collect();
    let mut forward = Forward { code, activity, tangents };
    let results = forward.body(body, &Vec::from_iter(0..body.results.len()));
    code.certified_results(&results)
}

struct Forward<'a> {
    code: &'a mut Code,
    activity: &'a Activity,
    tangents: TagMap<Operand>,
}

impl Forward<'_> {
    /// Returns the results, and then the tangents of those at `positions`.
    fn body(&mut self, body: &Body, positions: &[usize]) -> Vec<BodyResult> {
        body.stms.iter().for_each(|stm| self.stm(stm));
        let mut results = body.results.clone();
        for result in positions.iter().map(|&position| &body.results[position]) {
            results.push(BodyResult { value: self.tangent(result.value), ..result.clone() });
        }
        results
    }

    fn stm(&mut self, stm: &Arc<Stm>) {
        if !self.activity.has_any(&stm.pattern) {
            return self.code.emit(stm.clone());
        }
        let outer = self.code.enter(stm, &stm.certs);
        if let Exp::Match(match_) = &stm.exp {
            self.match_(&stm.pattern, match_);
        } else if let Exp::Loop(loop_) = &stm.exp {
            self.loop_(&stm.pattern, loop_);
        } else {
            self.code.emit(stm.clone());
            self.basic(&stm.pattern[0], &stm.exp);
        }
        self.code.leave(outer);
    }

    fn basic(&mut self, result: &Binding, exp: &Exp) {
        let exp = match Slopes::of(exp) {
            Some(slopes) => Exp::Operand(self.scalar(result.name, &slopes)),
            None => self.mirrored(exp.clone()),
        };
        let tangent = self.bind_tangent(result);
        self.code.define(vec![tangent], exp);
    }

    fn scalar(&mut self, result: Name, slopes: &Slopes) -> Operand {
        let mut sum = None;
        for (operand, slope) in slopes.iter().filter(|&(operand, _)| self.activity.has(operand)) {
            let change = self.tangent(operand);
            let term = slopes.scale(self.code, slope, result, change, Mode::Forward);
            sum = Some(sum.map_or(term, |sum| self.code.sum(sum, term)));
        }
        sum.expect("an active result has an active operand")
    }

    /// The same operation on the tangents of the values that it moves.
    fn mirrored(&mut self, mut exp: Exp) -> Exp {
        match &mut exp {
            Exp::Trace(_, x) => return Exp::Operand(self.tangent(*x)),
            Exp::Operand(x) | Exp::Opaque(x) | Exp::Replicate(_, x) => *x = self.tangent(*x),
            Exp::Index(source, _)
            | Exp::FlatIndex(source, _)
            | Exp::Reshape(source, _)
            | Exp::Rearrange(source, _)
            | Exp::Manifest(source, _) => *source = array(self.tangent(*source)),
            Exp::Update { array: target, value, .. } | Exp::FlatUpdate { array: target, value, .. } => {
                (*target, *value) = (array(self.tangent(*target)), self.tangent(*value));
            }
            Exp::Array { elements, .. } => elements.iter_mut().for_each(|it| *it = self.tangent(*it)),
            Exp::Concat { arrays, .. } => arrays.iter_mut().for_each(|it| *it = array(self.tangent(*it))),
            Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Match(_) | Exp::Loop(_) => {
                unreachable!("these have rules of their own")
            }
            Exp::Assert(_) | Exp::UserParam(..) | Exp::Iota { .. } | Exp::Scratch(..) | Exp::Apply(_) => {
                unreachable!("these are never active")
            }
            Exp::Missing | Exp::UpdateAcc { .. } | Exp::WithAcc(_) | Exp::Op(_) => {
                unreachable!("the code is plain")
            }
        }
        exp
    }

    fn match_(&mut self, pattern: &[Binding], match_: &Match) {
        let (active, mut header) = (self.active_positions(pattern), match_header(match_));
        header.returns.extend(active.iter().map(|&position| match_.returns[position].clone()));
        let branch = |body: &Body| {
            let open = self.code.begin_branch();
            let results = self.body(body, &active);
            self.code.end_branch(open, results)
        };
        let branches = match_.bodies().map(branch).collect();
        let pattern = self.with_tangents(pattern, &active);
        self.code.end_match(pattern, header, branches);
    }

    fn loop_(&mut self, pattern: &[Binding], loop_: &Loop) {
        let (active, mut header) = (self.active_positions(&loop_.params), loop_header(loop_));
        header.inits.extend(active.iter().map(|&position| self.tangent(loop_.inits[position])));
        header.params = self.with_tangents(&loop_.params, &active);
        let open = self.code.begin_loop();
        header.body.results = self.body(&loop_.body, &active);
        let pattern = self.with_tangents(pattern, &active);
        self.code.end_loop(open, pattern, header);
    }

    fn active_positions(&self, bindings: &[Binding]) -> Vec<usize> {
        (0..bindings.len()).filter(|&position| self.activity.has(bindings[position].name)).collect()
    }

    fn with_tangents(&mut self, bindings: &[Binding], positions: &[usize]) -> Vec<Binding> {
        let tangents = positions.iter().map(|&position| self.bind_tangent(&bindings[position]));
        bindings.iter().cloned().chain(tangents).collect()
    }

    fn bind_tangent(&mut self, binding: &Binding) -> Binding {
        let tangent = self.code.builder.binding(format!("{}_tan", binding.name.base), binding.ty.clone());
        self.tangents.insert(binding.name.tag, tangent.name.into());
        tangent
    }

    fn tangent(&mut self, value: impl Into<Operand>) -> Operand {
        let value = value.into();
        match value.as_var().filter(|&name| self.activity.has(name)) {
            Some(name) => self.tangents[&name.tag],
            None => self.code.zero(&self.code.type_of(value)),
        }
    }
}
