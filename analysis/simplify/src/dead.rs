//! Removes what no result depends on: statements, and single results of branches, loops and SOACs.
//!
//! Everything is dead until a result is seen to need it, so a loop parameter that only feeds itself
//! goes too. An `assert` is needed only through its certificate.

mod liveness;

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

use self::liveness::Splitting;
use crate::context::Context;

/// Returns whether anything was removed.
pub fn remove_dead_code(body: &mut Body, rep: Rep) -> bool {
    let splitting = if rep.has_memory() { Splitting::Scalars } else { Splitting::All };
    let mut sweep = Sweep { live: liveness::live_variables(body, splitting), splitting, changed: false };
    sweep.body(body);
    sweep.changed
}

pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    (cx.cancel)();
    remove_dead_code(body, cx.optimiser.rep)
}

/// The statements that `roots` need, each of them whole.
pub(crate) fn needed_statements(stms: &[Arc<Stm>], roots: &[Operand]) -> Vec<Arc<Stm>> {
    let live = liveness::live_variables(&Body::new(stms.to_vec(), roots.iter().copied()), Splitting::None);
    stms.iter()
        .filter(|stm| stm.pattern.iter().any(|binding| live.contains(&binding.name.tag)))
        .cloned()
        .collect()
}

struct Sweep {
    live: TagSet,
    splitting: Splitting,
    changed: bool,
}

impl Sweep {
    fn body(&mut self, body: &mut Body) {
        let before = body.stms.len();
        body.stms.retain(|stm| stm.pattern.iter().any(|binding| self.is_live(binding)));
        self.changed |= body.stms.len() < before;
        for stm in body.stms.iter_mut().filter(|stm| stm.exp.has_bodies()) {
            let stm = Arc::make_mut(stm);
            if self.splitting.applies_to(stm) {
                self.prune(stm);
            }
            map_bodies(&mut stm.exp, |_, body| self.body(body));
        }
    }

    fn is_live(&self, binding: &Binding) -> bool {
        self.live.contains(&binding.name.tag)
    }

    fn prune(&mut self, stm: &mut Stm) {
        if let Some(Soac { arrays, lambda, .. }) = stm.exp.as_soac_mut() {
            let used: Vec<bool> = lambda.params.iter().map(|param| self.is_live(param)).collect();
            self.changed |= used.contains(&false);
            retain(&mut lambda.params, &used);
            retain(arrays, &used);
        }
        let keep: Vec<bool> = stm.pattern.iter().map(|binding| self.is_live(binding)).collect();
        if keep.contains(&false) {
            self.changed = true;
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
            let renumber = |size: Operand| match size {
                Operand::Ext(index, part) => {
                    Operand::Ext(keep[..index as usize].iter().filter(|&&kept| kept).count() as u32, part)
                }
                size => size,
            };
            match_.returns.iter_mut().for_each(|ty| *ty = ty.map_sizes(&renumber));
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

pub(crate) fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    items.retain(|_| keep.next().is_some_and(|&kept| kept));
}
