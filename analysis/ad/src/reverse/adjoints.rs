//! The *adjoint* of each active variable: the sum of what its uses have given it so far.
//!
//! The adjoint of an array is updated in place. A view has none, since what is added to an element of it goes straight to
//! the array behind it. So reading an element costs constant time in both sweeps.

use std::sync::Arc;

use ir::*;

use super::{Reverse, views};
use crate::cells::{Cell, Holding};
use crate::code::Code;

#[derive(Default)]
pub(super) struct Adjoints {
    cells: TagMap<Cell>,
    views: TagMap<Arc<Stm>>,
}

/// What the variables for an adjoint are called.
pub(super) fn base(variable: Name) -> String {
    format!("{}_adj", variable.base)
}

impl Reverse<'_> {
    pub(super) fn declare_adjoints(&mut self, params: &[Binding], body: &Body) {
        let (views, others): (Vec<_>, Vec<_>) = body.stms.iter().partition(|stm| views::is_view(stm));
        self.adjoints.views.extend(views.into_iter().map(|stm| (stm.pattern[0].name.tag, stm.clone())));
        let bindings = params.iter().chain(others.into_iter().flat_map(|stm| &stm.pattern));
        for Binding { name, ty, .. } in bindings.filter(|binding| self.activity.has(binding.name)) {
            self.adjoints.cells.insert(name.tag, self.code.cell(base(*name), ty.plain(), Holding::Owned));
        }
    }

    /// `None` if nothing was given to the variable.
    pub(super) fn adjoint(&mut self, variable: Name) -> Option<Operand> {
        self.code.peek(*self.adjoints.cells.get(&variable.tag)?)
    }

    pub(super) fn adjoint_or_zero(&mut self, variable: &Binding) -> Operand {
        self.adjoint(variable.name).unwrap_or_else(|| self.code.zero(&variable.ty))
    }

    /// As [`Reverse::add`], for a share that nothing else reaches. The first to arrive becomes the adjoint.
    pub(super) fn give(&mut self, mut target: Operand, mut share: Operand) {
        if !self.activity.has(target) {
            return;
        }
        let outer = self.code.certify(&[]);
        while let Some(view) = self.view(target)
            && let Some((source, is_coercion)) = views::whole_source(&view.exp)
        {
            self.code.certify(&view.certs);
            (target, share) = (source, self.code.reshape(share, &self.code.shape_of(source), is_coercion));
        }
        match self.cell(target) {
            Some(cell) if self.code.peek(cell).is_none() => self.code.set(cell, share),
            _ => self.add(target, share),
        }
        self.code.leave(outer);
    }

    /// Gives the adjoint of an expression that only moves the elements of one operand to that operand.
    pub(super) fn give_through(&mut self, exp: &Exp, share: Operand) {
        match views::whole_source(exp) {
            Some((source, _)) => self.give(source, share),
            None => self.add_elements(share, |code, indices| views::source_element(code, exp, indices)),
        }
    }

    pub(super) fn add(&mut self, target: Operand, share: Operand) {
        if self.activity.has(target) {
            self.add_elements(share, |_, indices| (target, indices.to_vec()));
        }
    }

    /// `destination` says to which element of which variable each element of the share belongs.
    fn add_elements(
        &mut self,
        share: Operand,
        destination: impl FnOnce(&mut Code, &[Operand]) -> (Operand, Vec<Operand>),
    ) {
        let nest = self.code.begin_nest(&self.code.shape_of(share));
        let element = self.code.index(share, &nest.indices);
        let (mut target, mut indices) = destination(self.code, &nest.indices);
        let outer = self.code.certify(&[]);
        while let Some(view) = self.view(target) {
            self.code.certify(&view.certs);
            (target, indices) = views::source_element(self.code, &view.exp, &indices);
        }
        let cell = self.cell(target).expect("what an active view shows is active");
        if indices.is_empty() {
            let sum = self.code.peek(cell).map_or(element, |old| self.code.sum(old, element));
            self.code.set(cell, sum);
        } else {
            let adjoint = self.code.get(cell);
            self.code.set(cell, adjoint);
            let old = self.code.index(adjoint, &indices);
            let sum = self.code.sum(old, element);
            self.code.write(cell, &indices, sum);
        }
        self.code.leave(outer);
        self.code.end_nest(nest);
    }

    fn view(&self, value: Operand) -> Option<Arc<Stm>> {
        self.adjoints.views.get(&value.as_var()?.tag).cloned()
    }

    fn cell(&self, value: Operand) -> Option<Cell> {
        self.adjoints.cells.get(&value.as_var()?.tag).copied()
    }
}
