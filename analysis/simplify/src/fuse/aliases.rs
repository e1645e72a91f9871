//! Groups the variables that may share memory. A group that is too large only costs a fusion.

use ir::*;
use petgraph::unionfind::UnionFind;

pub(super) struct Aliases(TagMap<Tag>);

impl Aliases {
    pub(super) fn new(aliasing: &Aliasing) -> Aliases {
        let pairs: Vec<[Tag; 2]> = aliasing.pairs().map(<[Tag; 2]>::from).collect();
        let mut tags = pairs.concat();
        tags.sort_unstable();
        tags.dedup();
        let indices: TagMap<usize> = tags.iter().copied().zip(0..).collect();
        let mut sets = UnionFind::new(tags.len());
        pairs.iter().for_each(|[a, b]| _ = sets.union(indices[a], indices[b]));
        Aliases(tags.iter().zip(sets.into_labeling()).map(|(&tag, root)| (tag, tags[root])).collect())
    }

    /// The same for all variables of a group.
    pub(super) fn memory(&self, tag: Tag) -> Tag {
        self.0.get(&tag).copied().unwrap_or(tag)
    }
}
