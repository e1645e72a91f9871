//! Creates an array in the place that a later update or `concat` would copy it to.

use std::sync::Arc;

use ir::{Binding, Body, Exp, Name, Operand, Slice, Stm, Tag, TagMap};
use itertools::Itertools;

use super::view::View;
use super::{Lowering, Value};
use crate::code::Index;

/// The most statements from the creation of an array to its copying. This keeps the search linear.
const WINDOW: usize = 32;
/// The most variables that they may bind, and the most parts of a `concat`, for the same reason.
const WIDEST: usize = 128;

/// Whether each array that the expression yields is new.
fn creates(exp: &Exp) -> bool {
    matches!(exp, Exp::Scratch(..) | Exp::Replicate(..)) || exp.as_op().is_some() && exp.has_bodies()
}

impl Lowering<'_> {
    /// For the origin of each array that a statement of the body copies into another, that statement's position.
    pub(super) fn copiers(&self, body: &Body) -> TagMap<usize> {
        let mut copiers = TagMap::default();
        for (position, stm) in body.stms.iter().enumerate() {
            let copied: Vec<Operand> = match &stm.exp {
                Exp::Update { slice, value, safe: false, .. } if slice.indices().is_none() => vec![*value],
                Exp::Concat { dimension: 0, arrays, .. } if arrays.len() <= WIDEST => {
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
        // An assert that has yet to run may be what keeps the place inside the array.
        if !array.ty.is_array()
            || stms.len() > WINDOW
            || stms.iter().map(|stm| stm.pattern.len()).sum::<usize>() > WIDEST
            || !stms.iter().all(|stm| self.is_bound(&stm.certs[..]))
        {
            return;
        }
        let Some(views) = self.successive_views(array.name, between) else { return };
        let place = match &copier.exp {
            Exp::Update { array: target, slice, .. } => self.place_in_update(*target, slice, between),
            Exp::Concat { arrays, .. } => self.place_in_concat(array, arrays, stms),
            _ => None,
        };
        if let Some(place) = place.filter(View::is_row_major) {
            self.destinations.insert(array.name.tag, place);
            self.sole_views.extend(views.into_iter().filter(|_| creates(&stms[0].exp)));
        }
    }

    /// The variables that may be views of the array that the first of `stms` creates. Each must be dead once
    /// there is a newer one, and the last after the statement that follows `stms`.
    fn successive_views(&self, array: Name, stms: &[Arc<Stm>]) -> Option<Vec<Tag>> {
        let arrays = |stm: &Stm| -> Vec<Tag> {
            stm.pattern
                .iter()
                .filter(|binding| !binding.ty.is_prim())
                .map(|binding| binding.name.tag)
                .collect()
        };
        let mut views = if creates(&stms[0].exp) { vec![array.tag] } else { arrays(&stms[0]) };
        let mut live = 0..views.len();
        for (position, stm) in stms.iter().enumerate().skip(1) {
            let mut uses = 0;
            ir::for_each_name(stm, |name| uses += usize::from(views.contains(&name.tag)));
            if uses > 0 && !arrays(stm).is_empty() {
                if uses > 1 || views[live].iter().any(|&view| self.is_used_after(view, position)) {
                    return None;
                }
                live = views.len()..views.len() + arrays(stm).len();
                views.extend(arrays(stm));
            }
        }
        (live.len() == 1 && !self.is_used_after(views[live.start], stms.len())).then_some(views)
    }

    /// The slice is written early, so nothing in between may read the target.
    fn place_in_update(&self, target: Name, slice: &Slice, between: &[Arc<Stm>]) -> Option<View> {
        let target = self.values.get(&target.tag)?.as_view().filter(|target| target.is_writable())?;
        let memory = target.memory().filter(|memory| !self.globals.contains(memory))?;
        let is_read = |name: &Name| match self.values.get(&name.tag) {
            Some(Value::Array(view)) => view.memory().is_some_and(|other| memory.may_overlap(other)),
            value => matches!(value, Some(Value::Acc(_))),
        };
        (self.is_bound(slice) && !ir::free_names(between).iter().any(is_read))
            .then(|| self.slice(target, slice))
    }

    fn place_in_concat(&mut self, origin: &Binding, parts: &[Name], stms: &[Arc<Stm>]) -> Option<View> {
        let shape = |part: &Name| {
            if let Some(value) = self.values.get(&part.tag) {
                return Some(value.as_view()?.shape.clone());
            }
            let later = stms.iter().flat_map(|stm| &stm.pattern).find(|bound| bound.name == *part)?;
            // Any other size could turn out to be negative.
            let rows = later.ty.shape()[0];
            let is_valid = rows == origin.ty.shape()[0] || rows.as_int().is_some_and(|rows| rows >= 0);
            self.known_shape(later).filter(|_| is_valid)
        };
        let shapes: Vec<Vec<Index>> = parts.iter().map(shape).collect::<Option<_>>()?;
        let position = parts
            .iter()
            .positions(|&part| self.origins.of(part.into()) == Some(origin.name.tag))
            .exactly_one()
            .ok()?;
        let rows =
            |shapes: &[Vec<Index>]| shapes.iter().fold(Index::from(0), |sum, shape| sum + shape[0].clone());
        let result = &stms.last()?.pattern[0];
        if !self.concats.contains_key(&result.name.tag) {
            // An array with the result's own sizes could be created in the result's destination.
            let shape =
                self.known_shape(result).unwrap_or_else(|| [&[rows(&shapes)], &shapes[0][1..]].concat());
            let joined = self.allocate_for(result.name, result.ty.element()?, shape);
            self.keep_alive(&Value::Array(joined.clone()), stms.len() - 1);
            self.concats.insert(result.name.tag, joined);
        }
        Some(self.concats[&result.name.tag].rows(rows(&shapes[..position]), shapes[position][0].clone()))
    }

    fn is_bound(&self, code: &(impl ir::traverse::Walk + ?Sized)) -> bool {
        ir::free_names(code).iter().all(|name| self.values.contains_key(&name.tag))
    }
}
