//! Which variables share memory, and which are dead because some of it was consumed.
//!
//! Aliases form a graph and not a set for each variable, so a chain of n views costs n and not n².
//! Consuming a variable consumes all that it aliases, and kills all that alias any of those.

use std::collections::BTreeSet;

use ir::Place;
use rustc_hash::FxHashSet;

use crate::Severity;
use crate::scope::VarId;

#[derive(Default)]
pub(crate) struct Aliases {
    /// Most variables are scalars, which never get a node.
    nodes: Vec<Option<Box<Node>>>,
    /// Earlier states, so that one branch does not see what another consumed.
    trail: Vec<(VarId, State)>,
}

struct Node {
    /// The variables that this one aliases, along with all that they alias.
    sources: Vec<VarId>,
    views: Vec<VarId>,
    /// Other results of the same statement that this one aliases. That does not extend to their sources.
    siblings: Vec<VarId>,
    sibling_of: Vec<VarId>,
    /// Other results of the same statement that share memory with this one, unknown to the compiler.
    overlooked: Vec<VarId>,
    state: State,
}

#[derive(Clone, Copy)]
struct State {
    /// How bad it is to use what was consumed here.
    consumed: Option<Severity>,
    death: Option<Death>,
}

#[derive(Clone, Copy)]
pub(crate) struct Death {
    pub(crate) severity: Severity,
    pub(crate) place: Place,
    /// The variable that is named at `place`.
    pub(crate) consumed: VarId,
    /// The next variable on the way there.
    pub(crate) via: VarId,
}

/// What one branch did to the variables.
pub(crate) struct Effects(Vec<(VarId, State)>);

impl Aliases {
    pub(crate) fn add_variable(&mut self) {
        self.nodes.push(None);
    }

    pub(crate) fn death(&self, var: VarId) -> Option<Death> {
        self.node(var).state.death
    }

    pub(crate) fn consumed(&self, var: VarId) -> Option<Severity> {
        self.node(var).state.consumed
    }

    pub(crate) fn add_source(&mut self, var: VarId, source: VarId) {
        self.node_mut(var).sources.push(source);
        self.node_mut(source).views.push(var);
        if let Some(death) = self.death(source) {
            self.kill(var, Death { via: source, ..death });
        }
    }

    pub(crate) fn add_sibling(&mut self, var: VarId, sibling: VarId) {
        self.node_mut(var).siblings.push(sibling);
        self.node_mut(sibling).sibling_of.push(var);
    }

    pub(crate) fn add_overlooked_sibling(&mut self, var: VarId, sibling: VarId) {
        self.node_mut(sibling).overlooked.push(var);
    }

    /// The variable and all that it aliases, each with the variable through which it was reached.
    /// The sources of a variable that is not `open` are left out.
    pub(crate) fn closure(&self, var: VarId, open: impl Fn(VarId) -> bool) -> Vec<(VarId, VarId)> {
        let mut found = vec![(var, var)];
        if self.node(var).sources.is_empty() && self.node(var).siblings.is_empty() {
            return found;
        }
        let mut seen = FxHashSet::from_iter([var]);
        let mut siblings = Vec::new();
        let mut next = 0;
        while let Some(&(var, _)) = found.get(next) {
            next += 1;
            if open(var) {
                let node = self.node(var);
                found.extend(
                    node.sources.iter().filter(|&&source| seen.insert(source)).map(|&source| (source, var)),
                );
                siblings.extend(node.siblings.iter().map(|&sibling| (sibling, var)));
            }
        }
        found.extend(siblings.into_iter().filter(|&(sibling, _)| seen.insert(sibling)));
        found
    }

    /// What the variable's own statement made it an alias of.
    pub(crate) fn direct(&self, var: VarId) -> impl Iterator<Item = VarId> {
        self.node(var).sources.iter().chain(&self.node(var).siblings).copied()
    }

    /// The inverse of [`Aliases::direct`].
    pub(crate) fn direct_views(&self, var: VarId) -> impl Iterator<Item = VarId> {
        self.node(var).views.iter().chain(&self.node(var).sibling_of).copied()
    }

    /// The later variables that alias this one, directly or not.
    pub(crate) fn views(&self, var: VarId) -> Vec<VarId> {
        let mut found = BTreeSet::new();
        let mut pending = vec![var];
        while let Some(next) = pending.pop() {
            pending.extend(self.node(next).views.iter().filter(|&&view| found.insert(view)));
        }
        found.into_iter().collect()
    }

    /// Consumes the [closure](Self::closure) of the variable that is named at `place`. Returns what dies.
    pub(crate) fn consume(
        &mut self,
        closure: &[(VarId, VarId)],
        place: Place,
        severity: Severity,
    ) -> Vec<(VarId, Death)> {
        let consumed = closure[0].0;
        let mut killed = Vec::new();
        let mut dying: Vec<(VarId, VarId, Severity)> = Vec::new();
        for &(var, via) in closure {
            let state = self.node(var).state;
            self.set(
                var,
                State { consumed: Some(state.consumed.map_or(severity, |old| old.min(severity))), ..state },
            );
            let death = Death { severity, place, consumed, via };
            if self.kill(var, death) {
                killed.push((var, death));
                let node = self.node(var);
                dying.extend(node.views.iter().chain(&node.sibling_of).map(|&view| (view, var, severity)));
                dying.extend(node.overlooked.iter().map(|&sibling| (sibling, var, Severity::Warning)));
            }
        }
        while let Some((var, via, severity)) = dying.pop() {
            let death = Death { severity, place, consumed, via };
            if self.kill(var, death) {
                killed.push((var, death));
                dying.extend(self.node(var).views.iter().map(|&view| (view, var, severity)));
            }
        }
        killed
    }

    pub(crate) fn checkpoint(&self) -> usize {
        self.trail.len()
    }

    pub(crate) fn changed_since(&self, checkpoint: usize) -> impl Iterator<Item = VarId> {
        self.trail[checkpoint..].iter().map(|&(var, _)| var)
    }

    /// Undoes all since the checkpoint, and returns it for [`Aliases::replay`].
    pub(crate) fn rewind(&mut self, checkpoint: usize) -> Effects {
        let changes = self.trail.split_off(checkpoint);
        let effects = changes.iter().map(|&(var, _)| (var, self.node(var).state)).collect();
        changes.into_iter().rev().for_each(|(var, state)| self.node_mut(var).state = state);
        Effects(effects)
    }

    pub(crate) fn replay(&mut self, effects: Effects, still_in_scope: impl Fn(VarId) -> bool) {
        for (var, state) in effects.0.into_iter().filter(|&(var, _)| still_in_scope(var)) {
            let old = self.node(var).state;
            let consumed = old.consumed.into_iter().chain(state.consumed).min();
            if consumed != old.consumed {
                self.set(var, State { consumed, ..old });
            }
            if let Some(death) = state.death {
                self.kill(var, death);
            }
        }
    }

    /// Returns whether the variable is now more dead than it was.
    fn kill(&mut self, var: VarId, death: Death) -> bool {
        let state = self.node(var).state;
        let is_worse = state.death.is_none_or(|old| death.severity < old.severity);
        if is_worse {
            self.set(var, State { death: Some(death), ..state });
        }
        is_worse
    }

    fn set(&mut self, var: VarId, state: State) {
        let old = std::mem::replace(&mut self.node_mut(var).state, state);
        self.trail.push((var, old));
    }

    fn node(&self, var: VarId) -> &Node {
        static UNTOUCHED: Node = Node::new();
        self.nodes[var.0 as usize].as_deref().unwrap_or(&UNTOUCHED)
    }

    fn node_mut(&mut self, var: VarId) -> &mut Node {
        self.nodes[var.0 as usize].get_or_insert_with(|| Box::new(Node::new()))
    }
}

impl Node {
    const fn new() -> Node {
        let state = State { consumed: None, death: None };
        Node {
            sources: Vec::new(),
            views: Vec::new(),
            siblings: Vec::new(),
            sibling_of: Vec::new(),
            overlooked: Vec::new(),
            state,
        }
    }
}
