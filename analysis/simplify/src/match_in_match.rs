//! Moves a match into the arms of an earlier one that decides it, so that the tag between them goes.
//!
//! A body is read from its end, and a match is merged before the bodies in it are explored. So in a
//! chain, what moves into a match already holds all the later ones, and an arm that becomes a function
//! has no tag to return.

mod continuation;
mod leaves;
mod merge;
mod plan;

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

use self::continuation::Continuation;
use self::plan::Plan;
use crate::context::Context;

/// The statements that any function may gain. It may also gain two for each that it has.
const BASE_BUDGET: usize = 32;

/// Returns whether any matches were merged.
pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    // Constants are computed once, and memory annotations fix the order of statements.
    if cx.signature.is_none() || cx.has_memory() {
        return false;
    }
    let (mut size, mut has_tags) = (0, false);
    for_each_statement(body, |stm| {
        size += 1;
        has_tags |= ordinary_match(stm)
            .is_some_and(|match_| match_.bodies().flat_map(Body::values).any(|x| x.as_const().is_some()));
    });
    if !has_tags {
        return false;
    }
    for_each_binder(body, |binding| cx.builder.declare(std::slice::from_ref(binding)));
    for_each_name(body, |name| {
        if let Some((stm, slot)) = cx.constant(name) {
            cx.builder.declare(&stm.pattern[slot..=slot]);
        }
    });
    let mut merger = Merger { cx, budget: BASE_BUDGET + 2 * size, depth: 0, changed: false };
    merger.body(body);
    merger.changed
}

struct Merger<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    /// How many statements may still be added.
    budget: usize,
    depth: usize,
    changed: bool,
}

/// What is being done about the match at hand.
enum State {
    /// No earlier match of this body decides it, or the budget is spent.
    NotLifting,
    /// It ends this continuation, whose uses say what would have to be shared.
    Analysing(Continuation),
    LiftingOut(Continuation, Plan),
}

/// The end of a body, which is finished.
struct Rest<'a> {
    /// The last comes first.
    stms: Vec<Arc<Stm>>,
    results: &'a [BodyResult],
    used: TagSet,
    /// How many of the statements `used` covers. Most bodies never ask.
    covered: usize,
}

impl Merger<'_, '_> {
    fn body(&mut self, body: &mut Body) {
        self.depth += 1;
        let mut earlier = std::mem::take(&mut body.stms);
        let mut rest = Rest { stms: Vec::new(), results: &body.results, used: TagSet::default(), covered: 0 };
        while let Some(mut stm) = earlier.pop() {
            (self.cx.cancel)();
            self.merge_chain(&mut earlier, &mut stm, &mut rest);
            self.finish(stm, &mut rest);
        }
        body.stms = rest.stms.into_iter().rev().collect();
        self.depth -= 1;
    }

    /// Merges `last` with the match that decides it, and the outcome with the one that decides that.
    fn merge_chain(&mut self, earlier: &mut Vec<Arc<Stm>>, last: &mut Arc<Stm>, rest: &mut Rest<'_>) {
        let mut moves = 0;
        let mut state = self.enter(earlier, last, rest);
        loop {
            state = match state {
                State::NotLifting => return,
                State::Analysing(continuation) => match self.plan(&continuation, moves) {
                    Some(plan) => State::LiftingOut(continuation, plan),
                    None => State::NotLifting,
                },
                State::LiftingOut(mut continuation, plan) => {
                    (self.cx.cancel)();
                    moves = if plan.moves_an_arm() { moves + 1 } else { 0 };
                    earlier.truncate(continuation.start);
                    earlier.append(&mut continuation.before);
                    continuation.after.drain(..).rev().for_each(|stm| self.finish(stm, rest));
                    *last = Arc::new(self.merge(continuation, plan));
                    self.enter(earlier, last, rest)
                }
            };
        }
    }

    fn enter(&self, earlier: &[Arc<Stm>], last: &Arc<Stm>, rest: &mut Rest<'_>) -> State {
        let continuation = Continuation::find(self.cx, earlier, last, rest);
        continuation.filter(|_| self.budget > 0).map_or(State::NotLifting, State::Analysing)
    }

    fn finish(&mut self, mut stm: Arc<Stm>, rest: &mut Rest<'_>) {
        if stm.exp.has_bodies() {
            map_bodies(&mut Arc::make_mut(&mut stm).exp, |_, body| self.body(body));
        }
        rest.stms.push(stm);
    }
}

impl Rest<'_> {
    fn used(&mut self) -> &TagSet {
        add_uses(&mut self.used, self.results);
        add_uses(&mut self.used, &self.stms[self.covered..]);
        (self.results, self.covered) = (&[], self.stms.len());
        &self.used
    }
}

/// `<equiv>` and `<fallback>` mean something to later passes of the compiler, and so may an attribute.
fn ordinary_match(stm: &Stm) -> Option<&Match> {
    let Exp::Match(match_) = &stm.exp else { return None };
    (match_.sort == MatchSort::Normal && stm.attrs.is_empty()).then_some(match_)
}

/// Whether the statement may run anywhere that its operands are known, and any number of times.
fn is_cheap(stm: &Stm) -> bool {
    stm.certs.is_empty() && can_speculate(&stm.exp) && stm.pattern.iter().all(|binding| binding.ty.is_prim())
}

fn binds_any(stm: &Stm, tags: &TagSet) -> bool {
    stm.pattern.iter().any(|binding| tags.contains(&binding.name.tag))
}

fn add_uses(tags: &mut TagSet, node: &(impl traverse::Walk + ?Sized)) {
    for_each_name(node, |name| _ = tags.insert(name.tag));
}

fn uses_any(node: &(impl traverse::Walk + ?Sized), is_wanted: impl Fn(Name) -> bool) -> bool {
    let mut found = false;
    for_each_name(node, |name| found |= is_wanted(name));
    found
}
