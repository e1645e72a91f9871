//! Splits arrays along a last dimension of small constant size: `[3]f32` becomes three scalars, and
//! `[n][3]f32` three `[n]f32`.
//!
//! [`table`] says what each statement does with such arrays. [`classes`] unifies those that flow into
//! each other, and [`split`] rewrites the classes that nothing needs whole.

mod classes;
mod split;
mod table;

use ir::*;

use crate::context::Context;

/// One array never becomes more variables than this, which is enough for a 4 by 4 matrix.
const MAX_COMPONENTS: usize = 16;

/// A round takes off one dimension, so `[2][3]f32` needs two. Only dimensions of size 1 allow many more.
const MAX_ROUNDS: usize = 8;

/// Returns whether any array was split.
pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    if cx.has_memory() {
        return false;
    }
    // For each component, how many its array has become.
    let mut siblings = TagMap::default();
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        (cx.cancel)();
        let flat = classes::flat_variables(cx, body, candidates(body, &siblings));
        if flat.is_empty() {
            break;
        }
        let mut components = TagMap::default();
        for binding in flat {
            let parts = components_of(&mut cx.builder, &binding);
            cx.record.flattened(binding.name, &parts);
            let count = parts.len() * siblings.get(&binding.name.tag).unwrap_or(&1);
            siblings.extend(parts.iter().map(|part| (part.name.tag, count)));
            components.insert(binding.name.tag, parts);
        }
        split::run(cx, body, &components);
        changed = true;
    }
    changed
}

/// The variables of `body` whose types allow it.
fn candidates(body: &Body, siblings: &TagMap<usize>) -> Vec<Binding> {
    let mut candidates = Vec::new();
    for_each_binder(body, |binding| {
        let most = || MAX_COMPONENTS / siblings.get(&binding.name.tag).unwrap_or(&1);
        if length(&binding.ty).is_some_and(|length| (1..=most()).contains(&length)) {
            candidates.push(binding.clone());
        }
    });
    candidates
}

fn components_of(builder: &mut Builder, binding: &Binding) -> Vec<Binding> {
    let ty = component_type(&binding.ty);
    (0..length(&binding.ty).unwrap_or(0)).map(|_| builder.binding(binding.name.base, ty.clone())).collect()
}

/// The size of the last dimension, if that is constant.
fn length(ty: &Type) -> Option<usize> {
    ty.shape().last()?.as_int()?.try_into().ok()
}

fn component_type(ty: &Type) -> Type {
    let component = ty.with_shape(ty.shape()[..ty.rank() - 1].to_vec());
    Type { unique: ty.unique && component.is_array(), ..component }
}
