//! Creates an array in the place that a later update or `concat` would copy it to.

use std::sync::Arc;

use ir::{Binding, Body, Exp, Name, Operand, Slice, Stm, TagMap, TagSet};

use super::{Emitter, Value};
use crate::index::Index;
use crate::view::{Home, Memory, View};

/// The most statements from the creation of an array to its copying. This keeps the search linear.
const WINDOW: usize = 32;

impl Emitter<'_> {
    /// For the origin of each array that a statement of the body copies into another, that statement's position.
    pub(super) fn copiers(&self, body: &Body) -> TagMap<usize> {
        let mut copiers = TagMap::default();
        for (position, stm) in body.stms.iter().enumerate() {
            let copied: Vec<Operand> = match &stm.exp {
                Exp::Update { slice, value, safe: false, .. } if slice.indices().is_none() => vec![*value],
                Exp::Concat { dimension: 0, arrays, .. } => {
                    arrays.iter().map(|&array| array.into()).collect()
                }
                _ => continue,
            };
            copiers.extend(copied.into_iter().filter_map(|array| Some((self.origins.of(array)?, position))));
        }
        copiers
    }

    /// Offers a destination for an array that the first of `stms` creates and the last copies.
    pub(super) fn offer_place(&mut self, array: &Binding, stms: &[Arc<Stm>]) {
        let [between @ .., copier] = stms else { return };
        if !array.ty.is_array() || stms.len() > WINDOW || !self.is_dead_after(array.name, between) {
            return;
        }
        let place = match &copier.exp {
            Exp::Update { array: target, slice, .. } if self.is_bound(&copier.certs[..]) => {
                self.place_in_update(*target, slice, between)
            }
            Exp::Concat { arrays, .. } => self.place_in_concat(array.name, arrays, stms),
            _ => None,
        };
        self.destinations.extend(place.filter(View::is_row_major).map(|place| (array.name.tag, place)));
    }

    /// Whether nothing that may be a view of the array is used after the statement that follows `stms`.
    fn is_dead_after(&self, array: Name, stms: &[Arc<Stm>]) -> bool {
        let mut views = TagSet::from_iter([array.tag]);
        for stm in stms {
            if ir::free_names(stm).iter().any(|name| views.contains(&name.tag)) {
                views.extend(
                    stm.pattern
                        .iter()
                        .filter(|binding| !binding.ty.is_prim())
                        .map(|binding| binding.name.tag),
                );
            }
        }
        views.into_iter().all(|view| !self.is_used_after(view, stms.len()))
    }

    /// The slice is written early, so nothing in between may read the target.
    fn place_in_update(&self, target: Name, slice: &Slice, between: &[Arc<Stm>]) -> Option<View> {
        let target = self.values.get(&target.tag)?.as_view().filter(|target| target.is_writable())?;
        let memory = target.memory().filter(|memory| !self.globals.contains(&memory.pointer))?;
        let is_read = |name: &Name| match self.values.get(&name.tag) {
            Some(Value::Array(view)) => view.memory().is_some_and(|other| self.may_overlap(memory, other)),
            value => matches!(value, Some(Value::Acc(_))),
        };
        (self.is_bound(slice) && !ir::free_names(between).iter().any(is_read))
            .then(|| self.slice(target, slice))
    }

    fn place_in_concat(&mut self, origin: Name, parts: &[Name], stms: &[Arc<Stm>]) -> Option<View> {
        let shape = |part: &Name| match self.values.get(&part.tag) {
            Some(value) => Some(value.as_view()?.shape.clone()),
            None => {
                self.known_shape(stms.iter().flat_map(|stm| &stm.pattern).find(|bound| bound.name == *part)?)
            }
        };
        let shapes: Vec<Vec<Index>> = parts.iter().map(shape).collect::<Option<_>>()?;
        let position = parts.iter().position(|&part| self.origins.of(part.into()) == Some(origin.tag))?;
        let rows =
            |shapes: &[Vec<Index>]| shapes.iter().fold(Index::from(0), |sum, shape| sum + shape[0].clone());
        let result = &stms.last()?.pattern[0];
        if !self.concats.contains_key(&result.name.tag) {
            // An array with the result's own sizes could be created in the result's destination.
            let own = self.known_shape(result).filter(|_| self.is_bound(&stms[stms.len() - 1].certs[..]));
            let shape = own.unwrap_or_else(|| [&[rows(&shapes)], &shapes[0][1..]].concat());
            let joined = self.allocate_for(result.name, result.ty.element()?, shape);
            self.keep_alive(&Value::Array(joined.clone()), stms.len() - 1);
            self.concats.insert(result.name.tag, joined);
        }
        Some(self.concats[&result.name.tag].rows(rows(&shapes[..position]), shapes[position][0].clone()))
    }

    fn is_bound(&self, code: &(impl ir::traverse::Walk + ?Sized)) -> bool {
        ir::free_names(code).iter().all(|name| self.values.contains_key(&name.tag))
    }

    /// A pointer cannot lead into memory that was allocated after it was set.
    fn may_overlap(&self, one: &Memory, other: &Memory) -> bool {
        let leads_to = |from: &Memory, to: &Memory| {
            from.home == Home::Shared
                && (to.home == Home::Shared || self.names.is_older(&to.pointer, &from.pointer))
        };
        one == other || leads_to(one, other) || leads_to(other, one)
    }
}
