//! Finds the variables that the results of a body depend on.

use std::convert::Infallible;

use ir::traverse::{Scope, Walk, Walker, for_each_body};
use ir::*;

/// Which statements may lose some of their results and keep the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Splitting {
    None,
    Scalars,
    All,
}

impl Splitting {
    pub(super) fn applies_to(self, stm: &Stm) -> bool {
        let can_split = match &stm.exp {
            Exp::Match(_) | Exp::Loop(_) => true,
            Exp::Op(op) => match &**op {
                Op::Soac(soac) => matches!(soac.kind, SoacKind::Screma { post: None, .. }),
                Op::Kernel(kernel) => kernel.kind == KernelKind::Map,
                _ => false,
            },
            _ => false,
        };
        can_split
            && (self == Splitting::All
                || (self == Splitting::Scalars && stm.pattern.iter().all(|binding| binding.ty.is_prim())))
    }
}

pub(super) fn live_variables(body: &Body, splitting: Splitting) -> TagSet {
    let mut statements: Vec<std::sync::Arc<Stm>> = Vec::new();
    collect(body, &mut statements);
    let mut sources = TagMap::with_capacity_and_hasher(statements.len(), Default::default());
    for (index, stm) in statements.iter().enumerate() {
        let mut add = |bindings: &[Binding], source: fn(usize) -> Source| {
            sources.extend(
                bindings.iter().enumerate().map(|(slot, binding)| (binding.name.tag, (index, source(slot)))),
            );
        };
        add(&stm.pattern, Source::Result);
        match (&stm.exp, stm.exp.as_soac()) {
            (Exp::Loop(loop_), _) if splitting.applies_to(stm) => add(&loop_.params, Source::LoopParam),
            (_, Some(soac)) if splitting.applies_to(stm) => add(&soac.lambda.params, Source::Row),
            _ => {}
        }
    }
    let mut marker = Marker {
        live: TagSet::with_capacity_and_hasher(sources.len(), Default::default()),
        pending: Vec::new(),
    };
    let mut visited = vec![false; statements.len()];
    marker.mark(&body.results[..]);
    while let Some(tag) = marker.pending.pop() {
        let Some(&(index, source)) = sources.get(&tag) else { continue };
        let (stm, is_first) = (&*statements[index], !std::mem::replace(&mut visited[index], true));
        if splitting.applies_to(stm) {
            if is_first {
                marker.control(stm);
            }
            marker.source(stm, source);
        } else if is_first {
            marker.mark(stm);
        }
    }
    marker.live
}

fn collect(body: &Body, statements: &mut Vec<std::sync::Arc<Stm>>) {
    for stm in &body.stms {
        statements.push(stm.clone());
        if stm.exp.has_bodies() {
            for_each_body(&stm.exp, |_, body| collect(body, statements));
        }
    }
}

/// Which of its statement's binders a variable is.
#[derive(Clone, Copy)]
enum Source {
    Result(usize),
    LoopParam(usize),
    Row(usize),
}

struct Marker {
    live: TagSet,
    pending: Vec<Tag>,
}

impl Marker {
    fn mark(&mut self, node: &(impl Walk + ?Sized)) {
        let Ok(()) = node.walk(self);
    }

    /// What a statement needs for any of its results.
    fn control(&mut self, stm: &Stm) {
        self.mark(&stm.certs[..]);
        match (&stm.exp, stm.exp.as_op()) {
            (Exp::Match(match_), _) => self.mark(&match_.scrutinees[..]),
            (Exp::Loop(loop_), _) => {
                let (LoopForm::For { bound: operand, .. } | LoopForm::While(operand)) = &loop_.form;
                self.mark(operand);
            }
            (_, Some(Op::Soac(soac))) => self.mark(&soac.width),
            (_, Some(Op::Kernel(kernel))) => {
                self.mark(&kernel.sizes[..]);
                kernel.level.grid.iter().for_each(|grid| self.mark(&grid[..]));
            }
            _ => {}
        }
    }

    fn source(&mut self, stm: &Stm, source: Source) {
        match (source, &stm.exp, stm.exp.as_soac()) {
            (Source::Result(slot), ..) => self.result(stm, slot),
            (Source::LoopParam(slot), ..) => self.mark(&stm.pattern[slot].name),
            (Source::Row(slot), _, Some(soac)) => {
                self.mark(&soac.arrays[slot]);
                self.mark(&soac.lambda.params[slot]);
            }
            (Source::Row(_), _, None) => {}
        }
    }

    fn result(&mut self, stm: &Stm, slot: usize) {
        self.mark(&stm.pattern[slot]);
        match (&stm.exp, stm.exp.as_op()) {
            (Exp::Match(match_), _) => match_.bodies().for_each(|body| self.mark(&body.results[slot])),
            (Exp::Loop(loop_), _) => {
                self.mark(&loop_.params[slot].name);
                self.mark(&loop_.params[slot]);
                self.mark(&loop_.inits[slot]);
                self.mark(&loop_.body.results[slot]);
            }
            (_, Some(Op::Kernel(kernel))) => {
                self.mark(&kernel.returns[slot]);
                self.mark(&kernel.body.results[slot]);
            }
            (_, Some(Op::Soac(Soac { lambda, kind: SoacKind::Screma { scans, reductions, .. }, .. }))) => {
                self.mark(&lambda.body.results[slot]);
                let mut start = 0;
                for operator in scans.iter().chain(reductions) {
                    let slots = start..start + operator.neutral.len();
                    start = slots.end;
                    // The first result of an operator stands for all of them.
                    if slot == slots.start {
                        self.mark(operator);
                        stm.pattern[slots].iter().for_each(|binding| self.mark(&binding.name));
                    } else if slots.contains(&slot) {
                        self.mark(&stm.pattern[slots.start].name);
                    }
                }
            }
            _ => {}
        }
    }
}

impl Walker for Marker {
    type Error = Infallible;

    fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
        if self.live.insert(name.tag) {
            self.pending.push(name.tag);
        }
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
        body.results.walk(self)
    }
}
