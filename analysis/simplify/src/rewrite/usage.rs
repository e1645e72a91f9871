//! What happens to arrays later on, which decides whether they may be shared or read later than they were.

use ir::{Body, Consumption, Name, Tag, TagMap};

use crate::context::{Context, needing_own_memory};

pub(super) struct Usage {
    needs_own_memory: Consumption,
    /// Consumed, or an alias of something that is.
    dies: Consumption,
    mentions: TagMap<u32>,
    /// Variables from here on were made during the walk, and nothing is known of them.
    first_new: Tag,
}

impl Usage {
    pub(super) fn new(cx: &Context<'_>, body: &Body) -> Usage {
        let first_new = cx.builder.tags.next_tag();
        let mut usage = Usage {
            needs_own_memory: Consumption::default(),
            dies: Consumption::default(),
            mentions: TagMap::default(),
            first_new,
        };
        if !cx.has_memory() {
            usage.needs_own_memory = needing_own_memory(body);
            usage.dies = Consumption::of(body).with_aliases(body);
            cx.consumed_constants.iter().for_each(|&constant| usage.dies.insert(constant));
            ir::for_each_name(body, |name| *usage.mentions.entry(name.tag).or_default() += 1);
        }
        usage
    }

    /// Whether another variable may become an alias of this array, or it of another.
    pub(super) fn may_share(&self, array: Name) -> bool {
        array.tag < self.first_new && !self.needs_own_memory.contains(array)
    }

    /// Whether the array can be read anywhere in its scope.
    pub(super) fn survives(&self, array: Name) -> bool {
        array.tag < self.first_new && !self.dies.contains(array)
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
