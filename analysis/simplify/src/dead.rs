//! Removes what no result depends on: statements, and single results of branches, loops and SOACs.
//!
//! Everything is dead until a result is seen to need it, so a loop parameter that only feeds itself
//! goes too. An `assert` is needed only through its certificate.

mod liveness;

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

use self::liveness::{Liveness, Splitting};
use crate::context::Context;

/// Returns whether anything was removed.
pub fn remove_dead_code(body: &mut Body, rep: Rep) -> bool {
    remove(body, rep, &|| {})
}

pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    remove(body, cx.rep, cx.cancel)
}

fn remove(body: &mut Body, rep: Rep, cancel: &dyn Fn()) -> bool {
    let splitting = if rep.has_memory() { Splitting::Scalars } else { Splitting::All };
    let liveness = Liveness::of(body, splitting, cancel);
    let has_dead_code = liveness.has_dead_code();
    if has_dead_code {
        Sweep { liveness, splitting, cancel }.body(body);
    }
    has_dead_code
}

struct Sweep<'a> {
    liveness: Liveness,
    splitting: Splitting,
    cancel: &'a dyn Fn(),
}

impl Sweep<'_> {
    fn body(&self, body: &mut Body) {
        body.stms.retain(|stm| {
            (self.cancel)();
            stm.pattern.iter().any(|binding| self.liveness.is_live(binding))
        });
        for stm in body.stms.iter_mut().filter(|stm| stm.exp.has_bodies()) {
            let stm = Arc::make_mut(stm);
            if self.splitting.applies_to(stm) {
                self.prune(stm);
            }
            map_bodies(&mut stm.exp, |_, body| self.body(body));
        }
    }

    fn prune(&self, stm: &mut Stm) {
        let live = |bindings: &[Binding]| -> Vec<bool> {
            bindings.iter().map(|binding| self.liveness.is_live(binding)).collect()
        };
        if let Some(Soac { arrays, lambda, .. }) = stm.exp.as_soac_mut() {
            let used = live(&lambda.params);
            retain(&mut lambda.params, &used);
            retain(arrays, &used);
        }
        let keep = live(&stm.pattern);
        if keep.contains(&false) {
            keep_results(stm, &keep);
        }
    }
}

/// Drops the other results of a branch, loop, screma or `segmap`. An operator goes or stays whole.
pub(crate) fn keep_results(stm: &mut Stm, keep: &[bool]) {
    retain(&mut stm.pattern, keep);
    match &mut stm.exp {
        Exp::Match(match_) => {
            match_.bodies_mut().for_each(|body| retain(&mut body.results, keep));
            retain(&mut match_.returns, keep);
            renumber_existentials(&mut match_.returns, keep.iter().map(|&kept| kept.into()));
        }
        Exp::Loop(loop_) => {
            retain(&mut loop_.params, keep);
            retain(&mut loop_.inits, keep);
            retain(&mut loop_.body.results, keep);
        }
        Exp::Op(op) => match &mut **op {
            Op::Soac(Soac { lambda, kind: SoacKind::Screma { scans, reductions, .. }, .. }) => {
                retain(&mut lambda.returns, keep);
                retain(&mut lambda.body.results, keep);
                let mut next = 0;
                for operators in [scans, reductions] {
                    operators.retain(|operator| {
                        next += operator.neutral.len();
                        keep[next - operator.neutral.len()..next].contains(&true)
                    });
                }
            }
            Op::Kernel(kernel) => {
                retain(&mut kernel.returns, keep);
                retain(&mut kernel.body.results, keep);
            }
            _ => {}
        },
        _ => {}
    }
}

/// Makes each `?0` follow its result, when each result becomes as many as `counts` says.
pub(crate) fn renumber_existentials(types: &mut [Type], counts: impl Iterator<Item = usize>) {
    let starts: Vec<usize> =
        counts.scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect();
    let renumber = |size: Operand| match size {
        Operand::Ext(index, part) => Operand::Ext(starts[index as usize] as u32, part),
        size => size,
    };
    types.iter_mut().for_each(|ty| *ty = ty.map_sizes(&renumber));
}

pub(crate) fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    items.retain(|_| keep.next().is_some_and(|&kept| kept));
}
