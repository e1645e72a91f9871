//! What happens to arrays later on, which decides whether they may be shared or read later than they were.

use std::convert::Infallible;
use std::sync::Arc;

use ir::traverse::{Scope, Walk, Walker};
use ir::*;

use crate::constants::Constants;
use crate::context::Context;

pub(super) struct Usage<'a> {
    constants: Option<&'a Constants>,
    /// The arrays that must not gain an alias: those that are consumed, and the results. A function's type may promise that
    /// these alias nothing, and it may return any constant.
    needs_own_memory: Consumption,
    /// Consumed, or an alias of something that is.
    dies: Consumption,
    /// Only those of arrays are all counted.
    mentions: TagMap<u32>,
    /// Variables from here on were made during the walk, and nothing is known of them.
    first_new: Tag,
}

impl<'a> Usage<'a> {
    pub(super) fn new(cx: &Context<'a>, body: &Body) -> Usage<'a> {
        let mut usage = Usage {
            constants: cx.constants,
            needs_own_memory: Consumption::default(),
            dies: Consumption::default(),
            mentions: TagMap::default(),
            first_new: cx.builder.tags.next_tag(),
        };
        if !cx.has_memory() {
            let aliasing = cx.aliasing(body);
            (cx.cancel)();
            usage.needs_own_memory = aliasing.consumption_with(body.values());
            usage.dies = aliasing.with_views(aliasing.consumption());
            let Ok(()) = body.walk(&mut Counter { mentions: &mut usage.mentions, cancel: cx.cancel });
        }
        usage
    }

    /// Whether another variable may become an alias of this array, or it of another.
    pub(super) fn may_share(&self, array: Name) -> bool {
        array.tag < self.first_new && !self.needs_own_memory.contains(array)
    }

    /// Whether the array can be read anywhere in its scope.
    pub(super) fn survives(&self, array: Name) -> bool {
        array.tag < self.first_new
            && !self.dies.contains(array)
            && self.constants.is_none_or(|constants| !constants.is_consumed(array))
    }

    pub(super) fn is_mentioned_once(&self, name: Name) -> bool {
        self.mentions.get(&name.tag) == Some(&1)
    }

    /// All that was to happen to `old` now happens to `new`, as well as all that did before.
    pub(super) fn merge(&mut self, old: Name, new: Name) {
        if !self.may_share(old) {
            self.needs_own_memory.insert(new);
        }
        if !self.survives(old) {
            self.dies.insert(new);
        }
        self.mention_again(new);
    }

    pub(super) fn expect_consumption(&mut self, array: Name) {
        self.needs_own_memory.insert(array);
        self.dies.insert(array);
    }

    pub(super) fn mention_again(&mut self, name: Name) {
        self.mentions.remove(&name.tag);
    }
}

/// Skips types and arithmetic, which is most of a program and mentions no array.
struct Counter<'a> {
    mentions: &'a mut TagMap<u32>,
    cancel: &'a dyn Fn(),
}

impl Walker for Counter<'_> {
    type Error = Infallible;

    fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
        *self.mentions.entry(name.tag).or_default() += 1;
        Ok(())
    }

    fn ty(&mut self, _: &Type) -> Result<(), Infallible> {
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
        body.walk(self)
    }

    fn stm(&mut self, stm: &Arc<Stm>) -> Result<(), Infallible> {
        (self.cancel)();
        match stm.exp {
            Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Assert(_) => self.certs(&stm.certs),
            Exp::Operand(_) if stm.pattern[0].ty.is_prim() => self.certs(&stm.certs),
            _ => Stm::walk(stm, self),
        }
    }
}
