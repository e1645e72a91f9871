//! Keeps apart the results of a function whose types say that they are.
//!
//! The compiler takes a constant, and a call that returns one, to alias nothing. A pass that looks through either
//! may find that two results are views of one constant.

use std::sync::Arc;

use ir::*;

use crate::context::Context;

/// Copies the later of two such results. With memory there is no block for a copy.
pub(crate) fn separate(cx: &mut Context<'_>, body: &mut Body) {
    let Some(Signature { returns, .. }) = cx.signature.filter(|_| !cx.has_memory()) else { return };
    let arrays = || (0..returns.len()).filter(|&index| returns[index].ty.is_array());
    if arrays().nth(1).is_none() {
        return;
    }
    let Some(constants) = cx.constants.filter(|it| !it.tags.is_empty()) else { return };
    let (aliasing, is_array) =
        (cx.aliasing(body), |tag: &Tag| constants.binding(*tag).is_some_and(|it| it.ty.is_array()));
    if !aliasing.consumption_with(body.values()).tags().any(|tag| is_array(&tag)) {
        return;
    }
    let may_share =
        |a: usize, b: usize| returns[a].result_aliases.contains(&b) || returns[b].result_aliases.contains(&a);
    let mut holders: TagMap<Vec<usize>> = TagMap::default();
    for index in arrays() {
        let Some(result) = body.results[index].value.as_var() else { continue };
        let sources = aliasing.sources(result.tag, |_| false);
        let held = || sources.iter().copied().filter(is_array);
        if held().filter_map(|tag| holders.get(&tag)).flatten().all(|&other| may_share(index, other)) {
            held().for_each(|tag| holders.entry(tag).or_default().push(index));
        } else {
            copy(cx, body, index);
        }
    }
}

fn copy(cx: &mut Context<'_>, body: &mut Body, index: usize) {
    let Some(array) = body.results[index].value.as_var() else { return };
    let local = body.stms.iter().flat_map(|stm| &stm.pattern).find(|binding| binding.name == array);
    let Some(source) = local.or_else(|| cx.constants?.binding(array.tag)) else { return };
    let copy = cx.builder.binding(array.base, source.ty.plain());
    body.results[index].value = copy.name.into();
    body.stms.push(Arc::new(Stm::new(vec![copy], Exp::copy(array))));
}
