//! The top-level constants after optimisation, as functions see them.

use std::sync::Arc;

use ir::*;

use crate::context::Context;

pub(crate) struct Constants {
    stms: Vec<Arc<Stm>>,
    pub(crate) tags: Arc<TagSet>,
    /// What each constant that a function mentions has become.
    pub(crate) values: Substitution,
    /// The position of the statement that binds each, and its position in the pattern.
    places: TagMap<(usize, usize)>,
    consumed: Consumption,
}

impl Constants {
    pub(crate) fn new(body: &Body, values: Substitution, aliasing: &Aliasing) -> Constants {
        let places = body.stms.iter().enumerate().flat_map(|(position, stm)| {
            stm.pattern.iter().enumerate().map(move |(slot, binding)| (binding.name.tag, (position, slot)))
        });
        let (places, consumed): (TagMap<_>, _) =
            (places.collect(), aliasing.with_views(aliasing.consumption()));
        Constants {
            stms: body.stms.clone(),
            tags: Arc::new(places.keys().copied().collect()),
            values,
            places,
            consumed,
        }
    }

    /// The position of the statement that binds the constant.
    pub(crate) fn position(&self, tag: Tag) -> Option<usize> {
        self.places.get(&tag).map(|&(position, _)| position)
    }

    /// The statement that binds the constant, and its position in the pattern.
    pub(crate) fn definition(&self, name: Name) -> Option<(&Arc<Stm>, usize)> {
        self.places.get(&name.tag).map(|&(position, slot)| (&self.stms[position], slot))
    }

    pub(crate) fn binding(&self, tag: Tag) -> Option<&Binding> {
        self.places.get(&tag).map(|&(position, slot)| &self.stms[position].pattern[slot])
    }

    /// Whether a later constant consumes it. A definition may mention it, but a function must not read it.
    pub(crate) fn is_consumed(&self, name: Name) -> bool {
        self.consumed.contains(name) && self.places.contains_key(&name.tag)
    }
}

/// Makes the optimised constants fit for functions to use. The results of both bodies are the exported ones.
pub(crate) fn settle(cx: &mut Context<'_>, source: &Body, body: &mut Body) {
    let builder = &mut cx.builder;
    body.stms.iter().for_each(|stm| builder.declare(&stm.pattern));
    let mut added = certified_results(builder, source, body);
    added.extend(restored_sizes(builder, source, body));
    added.extend(separate_names(builder, source, body));
    insert_early(body, added);
    cx.record.copied(&rename_formerly_nested(builder, source, body));
}

/// A function can mention a constant but not its certificates, so those move to a statement.
fn certified_results(builder: &mut Builder, source: &Body, body: &mut Body) -> Vec<Stm> {
    let certified =
        body.results.iter_mut().zip(source.values()).filter(|(result, _)| !result.certs.is_empty());
    let bind = |(result, original): (&mut BodyResult, Operand)| {
        let base = original.as_var().map_or("constant".into(), |name| name.base);
        let binding = builder.binding(base, builder.type_of(result.value));
        let BodyResult { certs, value, .. } = std::mem::replace(result, Operand::Var(binding.name).into());
        Stm { certs, ..Stm::new(vec![binding], Exp::Operand(value)) }
    };
    certified.map(bind).collect()
}

/// Functions know an array by the sizes that it had in the source, and a certified size has a new name.
fn restored_sizes(builder: &mut Builder, source: &Body, body: &mut Body) -> Vec<Stm> {
    let tags = source.values().filter_map(|value| Some(value.as_var()?.tag));
    let values: Substitution = tags.zip(body.values()).collect();
    let bindings = source.stms.iter().flat_map(|stm| &stm.pattern);
    let exported = bindings.filter(|binding| values.contains_key(&binding.name.tag));
    let mut coercions = Vec::new();
    for (binding, result) in exported.zip(&mut body.results) {
        let Some(array) = result.value.as_var() else { continue };
        let ty = builder.type_of(array);
        let known = |(size, found): (&Operand, &Operand)| {
            *size.as_var().and_then(|name| values.get(&name.tag)).unwrap_or(found)
        };
        let shape: Vec<Operand> = binding.ty.shape().iter().zip(ty.shape()).map(known).collect();
        if shape != ty.shape() && ty.memory().is_none() {
            let coerced = builder.binding(binding.name.base, ty.with_shape(shape.clone()));
            result.value = coerced.name.into();
            coercions.push(Stm::new(vec![coerced], builder.reshape(array, shape, true)));
        }
    }
    coercions
}

/// A function cannot see that two constants alias each other, so it may return both as results that do not.
/// They must not become one variable.
fn separate_names(builder: &mut Builder, source: &Body, body: &mut Body) -> Vec<Stm> {
    let (mut seen, mut names) = (TagSet::default(), Vec::new());
    for (result, original) in body.results.iter_mut().zip(source.values()) {
        let (Some(array), Some(original)) = (result.value.as_var(), original.as_var()) else { continue };
        let ty = builder.type_of(array);
        if ty.is_array() && !seen.insert(array.tag) {
            let binding = builder.binding(original.base, ty);
            result.value = binding.name.into();
            names.push(Stm::new(vec![binding], Exp::Operand(array.into())));
        }
    }
    names
}

/// Each goes right after what it needs, since a later constant may call a function that reads it.
fn insert_early(body: &mut Body, added: Vec<Stm>) {
    let mut ranked: Vec<(usize, Arc<Stm>)> = (1..).zip(body.stms.drain(..)).collect();
    let mut ranks = TagMap::default();
    for (rank, stm) in &ranked {
        ranks.extend(stm.pattern.iter().map(|binding| (binding.name.tag, *rank)));
    }
    for stm in added {
        let rank =
            free_names(&stm).iter().filter_map(|name| ranks.get(&name.tag).copied()).max().unwrap_or(0);
        ranks.insert(stm.pattern[0].name.tag, rank);
        ranked.push((rank, Arc::new(stm)));
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    body.stms.extend(ranked.into_iter().map(|(_, stm)| stm));
}

/// A variable that has come up from a nested body may share its tag with one in a function.
fn rename_formerly_nested(builder: &mut Builder, source: &Body, body: &mut Body) -> TagMap<Name> {
    let mut nested = TagSet::default();
    for stm in &source.stms {
        for_each_binder(&stm.exp, |binding| _ = nested.insert(binding.name.tag));
    }
    let was_nested = |binding: &Binding| nested.contains(&binding.name.tag);
    let mut renamed = TagMap::default();
    for stm in body.stms.iter_mut().filter(|stm| stm.pattern.iter().any(was_nested)) {
        for Binding { name, .. } in
            Arc::make_mut(stm).pattern.iter_mut().filter(|binding| was_nested(binding))
        {
            let old = std::mem::replace(name, builder.tags.fresh(name.base));
            renamed.insert(old.tag, *name);
        }
    }
    body.substitute(&renamed.iter().map(|(&tag, &name)| (tag, name.into())).collect());
    renamed
}
