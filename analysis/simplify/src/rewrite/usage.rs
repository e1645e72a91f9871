//! What happens to arrays later on, which decides whether they may be shared.

use ir::{Body, Consumption, Name, Tag};

use crate::context::Context;

pub(super) struct Usage {
    /// Consumed, or returned from the function, whose type may promise that it aliases nothing.
    needs_own_memory: Consumption,
    /// Variables from here on were made during the walk, and nothing is known of them.
    first_new: Tag,
}

impl Usage {
    pub(super) fn new(cx: &Context<'_>, body: &Body) -> Usage {
        let is_function = cx.signature.is_some();
        Usage {
            needs_own_memory: Consumption::with_results(body, |_| is_function),
            first_new: cx.builder.tags.next_tag(),
        }
    }

    /// Whether another variable may become an alias of this array, or it of another.
    pub(super) fn may_share(&self, array: Name) -> bool {
        array.tag < self.first_new && !self.needs_own_memory.contains(array)
    }
}
