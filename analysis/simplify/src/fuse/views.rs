//! Moves a slice, reshape or transposition from between a map and its consumer to the map's inputs.

use std::sync::Arc;

use ir::*;

use super::aliases::Aliases;
use super::nests::{Map, View};
use super::node::Node;
use crate::context::Context;
use crate::origins;

/// Returns whether it moved any. The map then stands where the view stood.
pub(super) fn move_above_maps(
    cx: &mut Context<'_>,
    aliases: &Aliases,
    body: &mut Body,
    is_constants: bool,
) -> bool {
    let wanted = views_that_feed_soacs(body);
    if wanted.is_empty() {
        return false;
    }
    let nodes = Node::all(cx, aliases, body, is_constants);
    let consumed: TagSet = nodes.iter().flat_map(|node| node.consumes.iter().copied()).collect();
    let mut users: TagMap<Vec<Option<usize>>> = TagMap::default();
    for (position, node) in nodes.iter().enumerate() {
        node.uses.iter().for_each(|&tag| users.entry(tag).or_default().push(Some(position)));
    }
    for_each_name(&body.results[..], |name| users.entry(name.tag).or_default().push(None));

    let mut changed = false;
    let mut places: Vec<Vec<Arc<Stm>>> = body.stms.drain(..).map(|stm| vec![stm]).collect();
    for position in 0..places.len() {
        let Some(stm) = places[position].last().cloned() else { continue };
        let Some(map) = Map::of(&stm) else { continue };
        let only_user = |result: &Binding| match users.get(&result.name.tag)?[..] {
            [Some(user)] if user > position && wanted.contains(&nodes[user].binds().next()?) => Some(user),
            _ => None,
        };
        let Some(readers) = stm.pattern.iter().map(only_user).collect::<Option<Vec<usize>>>() else {
            continue;
        };
        let Some(&first) = readers.iter().min() else { continue };
        let views: Vec<&Stm> = readers.iter().map(|&reader| &*nodes[reader].stm).collect();
        let mut kinds = views.iter().zip(&stm.pattern).map(|(view, array)| View::of(view, array));
        let Some(view) =
            kinds.next().flatten().filter(|view| kinds.all(|other| other.as_ref() == Some(view)))
        else {
            continue;
        };
        // The map moves down, perhaps past whatever consumes its inputs.
        if free_names(&*stm).iter().any(|name| consumed.contains(&aliases.memory(name.tag))) {
            continue;
        }
        let Some(stms) = rebuilt(cx, &stm, map, &view, &views, &nodes[first].stm) else {
            continue;
        };
        for (array, view) in stm.pattern.iter().zip(&views) {
            cx.record.fused(array.name, view.pattern[0].name, "fusion through a view");
        }
        places[position].pop();
        readers.iter().for_each(|&reader| places[reader].clear());
        places[first] = stms.map;
        for (reader, certified) in readers.into_iter().zip(stms.certified) {
            places[reader].extend(certified);
        }
        changed = true;
    }
    body.stms = places.concat();
    changed
}

struct Rebuilt {
    /// The views of the inputs, and then the map.
    map: Vec<Arc<Stm>>,
    /// For each view with certificates that the first lacks, a statement that keeps them.
    certified: Vec<Option<Arc<Stm>>>,
}

fn rebuilt(
    Context { builder, job, .. }: &mut Context<'_>,
    stm: &Stm,
    map: Map,
    view: &View,
    views: &[&Stm],
    first: &Stm,
) -> Option<Rebuilt> {
    builder.attribute_to(stm);
    let certs = [&stm.certs[..], &first.certs].concat();
    let (mut stms, map) =
        builder.collect(|builder| builder.certifying(&certs, |builder| map.through(builder, *job, view)));
    let (mut pattern, mut certified) = (Vec::new(), Vec::new());
    for &view in views {
        let result = &view.pattern[0];
        let is_covered = view.certs.iter().all(|cert| certs.contains(cert));
        let binding =
            if is_covered { result.clone() } else { builder.binding(result.name.base, result.ty.clone()) };
        certified.push(
            (!is_covered).then(|| Arc::new(Stm { exp: Exp::Operand(binding.name.into()), ..view.clone() })),
        );
        pattern.push(binding);
    }
    let origins = [stm].iter().chain(views).flat_map(|stm| origins::of(stm)).copied().collect();
    stms.push(Arc::new(Stm { pattern, certs, origins, exp: map?.into(), ..stm.clone() }));
    Some(Rebuilt { map: stms, certified })
}

/// The views of a SOAC's result that reach an input of another, perhaps through further views.
fn views_that_feed_soacs(body: &Body) -> TagSet {
    let viewed = |stm: &Stm| match stm.exp {
        Exp::Index(array, _) | Exp::Reshape(array, _) | Exp::Rearrange(array, _) => Some(array),
        _ => None,
    };
    let mut inputs = TagSet::default();
    for stm in body.stms.iter().rev() {
        if let Some(soac) = super::accumulators::core(stm).and_then(|core| core.exp.as_soac()) {
            inputs.extend(soac.arrays.iter().map(|array| array.tag));
        } else if let Some(array) = viewed(stm).filter(|_| inputs.contains(&stm.pattern[0].name.tag)) {
            inputs.insert(array.tag);
        }
    }
    let (mut results, mut views) = (TagSet::default(), TagSet::default());
    for stm in &body.stms {
        let names = stm.pattern.iter().map(|binding| binding.name.tag);
        if stm.exp.as_soac().is_some() {
            results.extend(names);
        } else if viewed(stm).is_some_and(|array| results.contains(&array.tag) || views.contains(&array.tag))
        {
            views.extend(names.filter(|tag| inputs.contains(tag)));
        }
    }
    views
}
