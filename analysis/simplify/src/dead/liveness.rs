//! Finds the variables that the results of a body depend on.

use std::convert::Infallible;
use std::sync::Arc;

use ir::traverse::{Scope, Walk, Walker};
use ir::*;

/// Which statements may lose some of their results and keep the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Splitting {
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
        can_split && (self == Splitting::All || stm.pattern.iter().all(|binding| binding.ty.is_prim()))
    }
}

pub(super) struct Liveness {
    /// The variables that could go, which the parameters of a function cannot.
    variables: TagMap<Variable>,
    /// Those that were found to be live, and whose needs are not yet.
    pending: Vec<Variable>,
    /// How many statements, and variables of statements that split, nothing has needed so far.
    unneeded: usize,
}

#[derive(Clone, Copy)]
struct Variable {
    statement: u32,
    slot: u32,
    role: Role,
    is_live: bool,
}

/// What a variable is to its statement.
#[derive(Clone, Copy)]
enum Role {
    Result,
    /// The first result of the scan or reduction with this index. It stands for all of them.
    FirstOfOperator(u32),
    /// Another result of the operator whose first has this slot.
    LaterOfOperator(u32),
    LoopParam,
    Row,
}

impl Liveness {
    pub(super) fn of(body: &Body, splitting: Splitting, cancel: &dyn Fn()) -> Liveness {
        let variables = TagMap::with_capacity_and_hasher(count_statements(body), Default::default());
        let mut liveness = Liveness { variables, pending: Vec::new(), unneeded: 0 };
        // Each statement, and whether it splits.
        let mut statements: Vec<(Arc<Stm>, bool)> = Vec::new();
        for_each_statement(body, |stm| {
            cancel();
            let splits = splitting.applies_to(stm);
            liveness.add(stm, statements.len() as u32, splits);
            statements.push((stm.clone(), splits));
        });
        let mut is_needed = vec![false; statements.len()];
        liveness.mark(&body.results[..]);
        while let Some(variable) = liveness.pending.pop() {
            cancel();
            let (stm, splits) = &statements[variable.statement as usize];
            if !std::mem::replace(&mut is_needed[variable.statement as usize], true) {
                liveness.unneeded -= 1;
                if *splits { liveness.control(stm) } else { liveness.mark(&**stm) }
            }
            if *splits {
                liveness.unneeded -= 1;
                liveness.needs_of(stm, variable);
            }
        }
        liveness
    }

    pub(super) fn has_dead_code(&self) -> bool {
        self.unneeded > 0
    }

    pub(super) fn is_live(&self, binding: &Binding) -> bool {
        self.variables[&binding.name.tag].is_live
    }

    fn add(&mut self, stm: &Stm, statement: u32, splits: bool) {
        let mut add = |bindings: &[Binding], role: Role| {
            for (binding, slot) in bindings.iter().zip(0..) {
                self.variables.insert(binding.name.tag, Variable { statement, slot, role, is_live: false });
            }
            self.unneeded += if splits { bindings.len() } else { 0 };
        };
        add(&stm.pattern, Role::Result);
        match (&stm.exp, stm.exp.as_soac()) {
            (Exp::Loop(loop_), _) if splits => add(&loop_.params, Role::LoopParam),
            (_, Some(soac)) if splits => add(&soac.lambda.params, Role::Row),
            _ => {}
        }
        self.unneeded += 1;

        let (scans, reductions) = if splits { operators(stm) } else { Default::default() };
        let mut results = stm.pattern.iter().zip(0..);
        for (operator, index) in scans.iter().chain(reductions).zip(0..) {
            let mut first = None;
            for (binding, slot) in results.by_ref().take(operator.neutral.len()) {
                let role = first.map_or(Role::FirstOfOperator(index), Role::LaterOfOperator);
                first.get_or_insert(slot);
                self.variables.insert(binding.name.tag, Variable { statement, slot, role, is_live: false });
            }
        }
    }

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

    fn needs_of(&mut self, stm: &Stm, variable: Variable) {
        let slot = variable.slot as usize;
        match (variable.role, stm.exp.as_soac()) {
            (Role::Result, _) => self.result(stm, slot),
            (Role::FirstOfOperator(index), _) => {
                let ((scans, reductions), index) = (operators(stm), index as usize);
                let operator = scans.get(index).unwrap_or_else(|| &reductions[index - scans.len()]);
                self.result(stm, slot);
                self.mark(operator);
                stm.pattern[slot..][..operator.neutral.len()].iter().for_each(|it| self.mark(&it.name));
            }
            (Role::LaterOfOperator(first), _) => {
                self.result(stm, slot);
                self.mark(&stm.pattern[first as usize].name);
            }
            (Role::LoopParam, _) => self.mark(&stm.pattern[slot].name),
            (Role::Row, Some(soac)) => {
                self.mark(&soac.arrays[slot]);
                self.mark(&soac.lambda.params[slot]);
            }
            (Role::Row, None) => {}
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
            (_, Some(Op::Soac(soac))) => self.mark(&soac.lambda.body.results[slot]),
            _ => {}
        }
    }
}

/// The scans and the reductions of a screma.
fn operators(stm: &Stm) -> (&[Operator], &[Operator]) {
    match stm.exp.as_soac() {
        Some(Soac { kind: SoacKind::Screma { scans, reductions, .. }, .. }) => (scans, reductions),
        _ => (&[], &[]),
    }
}

impl Walker for Liveness {
    type Error = Infallible;

    fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
        if let Some(variable) = self.variables.get_mut(&name.tag).filter(|variable| !variable.is_live) {
            variable.is_live = true;
            self.pending.push(*variable);
        }
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
        body.results.walk(self)
    }
}
