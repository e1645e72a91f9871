//! Finds the match that decides another, and a place for each statement between the two.

use std::sync::Arc;

use ir::*;

use super::{Rest, add_uses, binds_any, is_cheap, ordinary_match, uses_any};
use crate::context::Context;

/// How far apart the two matches may be, in statements.
const MAX_DISTANCE: usize = 48;

/// What follows `first`, up to the match `second` that tests its results.
pub(super) struct Continuation {
    /// The position of `first` in its body.
    pub(super) start: usize,
    pub(super) first: Arc<Stm>,
    pub(super) second: Arc<Stm>,
    /// The results of `first` that `second` tests.
    pub(super) tags: TagSet,
    /// The statements that `second` needs and that do not need `first`.
    pub(super) before: Vec<Arc<Stm>>,
    /// The cheap statements that go along with each arm that needs them.
    pub(super) inside: Vec<Arc<Stm>>,
    /// The statements that stay after the merged match.
    pub(super) after: Vec<Arc<Stm>>,
    /// The results of `first` that the merged match must still give.
    pub(super) extra_results: Vec<Binding>,
}

impl Continuation {
    /// `None` unless the tags would disappear.
    pub(super) fn find(
        cx: &Context<'_>,
        earlier: &[Arc<Stm>],
        second: &Arc<Stm>,
        rest: &mut Rest<'_>,
    ) -> Option<Continuation> {
        let (start, tags) = deciding_match(earlier, ordinary_match(second)?)?;
        let mut continuation = Continuation {
            start,
            first: earlier[start].clone(),
            second: second.clone(),
            tags,
            before: Vec::new(),
            inside: Vec::new(),
            after: Vec::new(),
            extra_results: Vec::new(),
        };
        continuation.place(&earlier[start + 1..], rest.used())?;
        let keeps_tag = continuation.extra_results.iter().any(|x| continuation.tags.contains(&x.name.tag));
        (!keeps_tag && continuation.may_reorder(cx)).then_some(continuation)
    }

    fn place(&mut self, between: &[Arc<Stm>], used_by_rest: &TagSet) -> Option<()> {
        let mut dependent: TagSet = self.first.pattern.iter().map(|binding| binding.name.tag).collect();
        for stm in between {
            if uses_any(stm, |name| dependent.contains(&name.tag)) {
                dependent.extend(stm.pattern.iter().map(|binding| binding.name.tag));
            }
        }
        let [mut used_before, mut used_inside, mut used_after] = <[TagSet; 3]>::default();
        add_uses(&mut used_inside, &self.second);
        add_uses(&mut used_before, &self.second.certs[..]);
        add_uses(&mut used_before, &self.second.pattern[..]);
        add_uses(&mut used_after, &self.second.pattern[..]);
        for stm in between.iter().rev() {
            let is_used_later = binds_any(stm, used_by_rest) || binds_any(stm, &used_after);
            let (is_dependent, is_needed) = (binds_any(stm, &dependent), binds_any(stm, &used_inside));
            let fits_inside = is_cheap(stm) && (is_dependent || !is_used_later);
            if binds_any(stm, &used_before) || (is_needed && !fits_inside) {
                if is_dependent {
                    return None;
                }
                add_uses(&mut used_before, stm);
                self.before.insert(0, stm.clone());
                continue;
            }
            if is_needed {
                add_uses(&mut used_inside, stm);
                self.inside.insert(0, stm.clone());
            }
            if is_used_later || !is_needed {
                add_uses(&mut used_after, stm);
                self.after.insert(0, stm.clone());
            }
        }
        let is_live = |binding: &Binding, used_after: &TagSet| {
            used_by_rest.contains(&binding.name.tag) || used_after.contains(&binding.name.tag)
        };
        for binding in &self.first.pattern {
            if is_live(binding, &used_after) {
                add_uses(&mut used_after, &binding.ty);
            }
        }
        self.extra_results = self.first.pattern.iter().filter(|x| is_live(x, &used_after)).cloned().collect();
        Some(())
    }

    /// A read of an array must not pass an update, nor one trace another.
    fn may_reorder(&self, cx: &Context<'_>) -> bool {
        let moved = [&self.before[..], &self.after].concat();
        if moved.iter().all(|stm| is_cheap(stm)) {
            return true;
        }
        let mut traces = false;
        for_each_statement(&moved[..], |stm| traces |= matches!(stm.exp, Exp::Trace(..)));
        let reads_arrays = uses_any(&moved[..], |name| !cx.builder.type_of(name).is_prim());
        let all =
            Body::new([&[self.first.clone()][..], &moved, std::slice::from_ref(&self.second)].concat(), []);
        let consumption = cx.aliasing(&all).consumption();
        !(traces || (reads_arrays && uses_any(&all, |name| consumption.contains(name))))
    }
}

/// The position of the nearest match that the scrutinees are computed from, and the results they use.
fn deciding_match(earlier: &[Arc<Stm>], second: &Match) -> Option<(usize, TagSet)> {
    let mut tested = TagSet::default();
    add_uses(&mut tested, &second.scrutinees[..]);
    for (position, stm) in earlier.iter().enumerate().rev().take(MAX_DISTANCE) {
        if binds_any(stm, &tested) {
            if !is_cheap(stm) {
                let tags = stm.pattern.iter().map(|x| x.name.tag).filter(|tag| tested.contains(tag));
                return ordinary_match(stm).map(|_| (position, tags.collect()));
            }
            add_uses(&mut tested, stm);
        }
    }
    None
}
