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
        let (mut components, writes) = (TagMap::<Vec<Binding>>::default(), uncertified_writes(body));
        for binding in flat {
            let written =
                writes.get(&binding.name.tag).and_then(|(array, at)| Some((components.get(array)?, *at)));
            let parts = components_of(&mut cx.builder, &binding, written);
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

/// For the result of each write to one component: the array, and the component. A certificate must stay on all components.
fn uncertified_writes(body: &Body) -> TagMap<(Tag, usize)> {
    let mut writes = TagMap::default();
    for_each_statement(body, |stm| {
        if let (Exp::Update { .. }, [result], []) = (&stm.exp, &stm.pattern[..], &stm.certs[..])
            && let Ok(table::Rule::Write { array, component, .. }) = table::rule(stm)
        {
            writes.insert(result.name.tag, (array.tag, component));
        }
    });
    writes
}

/// The result of a write shares all components but the `written` one with its array. Copies would multiply the statements of
/// a chain of writes.
fn components_of(
    builder: &mut Builder,
    binding: &Binding,
    written: Option<(&Vec<Binding>, usize)>,
) -> Vec<Binding> {
    let ty = component_type(&binding.ty);
    let component = |index: usize| match written {
        Some((shared, at)) if index != at => shared[index].clone(),
        _ => builder.binding(binding.name.base, ty.clone()),
    };
    (0..length(&binding.ty).unwrap_or(0)).map(component).collect()
}

/// The size of the last dimension, if that is constant.
fn length(ty: &Type) -> Option<usize> {
    ty.shape().last()?.as_int()?.try_into().ok()
}

fn component_type(ty: &Type) -> Type {
    let component = ty.with_shape(ty.shape()[..ty.rank() - 1].to_vec());
    Type { unique: ty.unique && component.is_array(), ..component }
}
