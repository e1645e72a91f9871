//! Which items, rows and names of two dumps are each other's counterparts.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp};

use super::rows::{Id, Item, Name, Row, hash, untagged};

/// For two large dumps that have little in common. After this, changes are larger than they need be.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Matching<'a> {
    /// In the order of the new dump, and then what it lacks.
    pub(super) items: Vec<ItemPair<'a>>,
    pub(super) names: Names<'a>,
}

pub(super) struct ItemPair<'a> {
    pub(super) title: &'a str,
    pub(super) old: &'a [Row<'a>],
    pub(super) new: &'a [Row<'a>],
    /// The rows that are the same, in order.
    pub(super) equal: Vec<Pair>,
}

/// An index among the old things, and one among the new.
type Pair = (usize, usize);

/// One to one.
#[derive(Default)]
pub(super) struct Names<'a> {
    /// With the spelling in the new dump.
    forward: FxHashMap<Id<'a>, (Id<'a>, &'a str)>,
    taken: FxHashSet<Id<'a>>,
}

impl<'a> Matching<'a> {
    pub(super) fn new(old: &'a [Item<'a>], new: &'a [Item<'a>]) -> Matching<'a> {
        let aligner = Aligner { deadline: Instant::now() + PATIENCE };
        let mut names = Names::default();
        let mut items = Vec::new();
        for (old, new) in pair_items(old, new) {
            if let Some((old, new)) =
                old.and_then(|item| item.function).zip(new.and_then(|item| item.function))
            {
                names.pair(Id::Function(old), Id::Function(new), new);
            }
            let title = new.or(old).map_or("", |item| item.title);
            let [old, new] = [old, new].map(|item| item.map_or(&[][..], |item| &item.rows));
            let equal = aligner.rows(old, new);
            equal.iter().for_each(|&(at, to)| names.pair_binders(&old[at], &new[to]));
            names.pair_leftovers(old, new, &aligner);
            items.push(ItemPair { title, old, new, equal });
        }
        for ItemPair { old, new, equal, .. } in &mut items {
            equal.retain(|&(at, to)| names.agree(&old[at], &new[to]));
        }
        Matching { items, names }
    }
}

impl<'a> Names<'a> {
    pub(super) fn new_spelling(&self, old: &Name<'a>) -> Option<&'a str> {
        Some(self.forward.get(&old.id)?.1)
    }

    fn pair(&mut self, old: Id<'a>, new: Id<'a>, spelling: &'a str) {
        if !self.forward.contains_key(&old) && self.taken.insert(new) {
            self.forward.insert(old, (new, spelling));
        }
    }

    fn pair_binders(&mut self, old: &Row<'a>, new: &Row<'a>) {
        old.binders().zip(new.binders()).for_each(|(old, new)| self.pair(old.id, new.id, new.text));
    }

    /// A statement that moved or changed still binds the same variables, so their uses are no change.
    fn pair_leftovers(&mut self, old: &[Row<'a>], new: &[Row<'a>], aligner: &Aligner) {
        let old = old
            .iter()
            .filter(|row| row.binders().any(|name| !self.forward.contains_key(&name.id)))
            .collect_vec();
        let new =
            new.iter().filter(|row| row.binders().any(|name| !self.taken.contains(&name.id))).collect_vec();
        let [old_looks, new_looks] = [&old, &new].map(|rows| rows.iter().map(|row| row.look).collect_vec());
        in_any_order(&old_looks, &new_looks)
            .into_iter()
            .for_each(|(at, to)| self.pair_binders(old[at], new[to]));

        let old = old
            .iter()
            .flat_map(|row| row.binders())
            .filter(|name| !self.forward.contains_key(&name.id))
            .collect_vec();
        let new = new
            .iter()
            .flat_map(|row| row.binders())
            .filter(|name| !self.taken.contains(&name.id))
            .collect_vec();
        let [old_stems, new_stems] =
            [&old, &new].map(|names| names.iter().map(|name| name.stem()).collect_vec());
        for (at, to) in aligner.common(&old_stems, &new_stems) {
            self.pair(old[at].id, new[to].id, new[to].text);
        }
    }

    /// For rows of one shape. A name that nothing binds is paired where it is first seen.
    fn agree(&mut self, old: &Row<'a>, new: &Row<'a>) -> bool {
        old.names.iter().zip(&new.names).all(|(old, new)| {
            let is_local = |name: &Name<'_>| matches!(name.id, Id::Local(_));
            let is_alike = untagged(old.text).eq(untagged(new.text));
            if is_alike && !is_local(old) && !is_local(new) {
                self.pair(old.id, new.id, new.text);
            }
            // A variable that got another name counts once, where it is bound.
            let is_use = matches!(old.id, Id::Local(_) | Id::Global(_) | Id::Free(_)) && !old.is_binder;
            (is_alike || is_use) && self.forward.get(&old.id).is_some_and(|&(id, _)| id == new.id)
        })
    }
}

/// Of the functions that share a name but for its tags, those with the same code are paired first.
fn pair_items<'a>(
    old: &'a [Item<'a>],
    new: &'a [Item<'a>],
) -> Vec<(Option<&'a Item<'a>>, Option<&'a Item<'a>>)> {
    let name = |item: &Item<'_>| hash((item.function.is_some(), untagged(item.title).collect_vec()));
    let code = |item: &Item<'_>| hash((name(item), item.rows.iter().map(|row| row.origin).collect_vec()));
    let header = |item: &Item<'_>| hash((name(item), item.rows.first().map(|row| row.look)));
    let (mut old, mut pairs) =
        (old.iter().map(Some).collect_vec(), new.iter().map(|new| (None, Some(new))).collect_vec());
    for key in [&code as &dyn Fn(&Item<'_>) -> u64, &header, &name] {
        let (old_left, old_keys): (Vec<usize>, Vec<u64>) =
            old.iter().enumerate().filter_map(|(at, item)| Some((at, key((*item)?)))).unzip();
        let new_left = pairs.iter().positions(|(old, _)| old.is_none()).collect_vec();
        for (at, to) in in_any_order(&old_keys, &new_left.iter().map(|&to| key(&new[to])).collect_vec()) {
            pairs[new_left[to]].0 = old[old_left[at]].take();
        }
    }
    pairs.extend(old.into_iter().flatten().map(|old| (Some(old), None)));
    pairs
}

/// Pairs the first of each key with the first, the second with the second, and so on.
fn in_any_order(old: &[u64], new: &[u64]) -> Vec<Pair> {
    let mut waiting = old.iter().copied().zip(0..old.len()).rev().into_group_map();
    new.iter().enumerate().filter_map(|(to, key)| Some((waiting.get_mut(key)?.pop()?, to))).collect()
}

/// Adds pairs from the gaps between the given ones. Two gaps that look the same need no search.
fn refine(
    pairs: Vec<Pair>,
    old: &[Row<'_>],
    new: &[Row<'_>],
    search: impl Fn([&[Row<'_>]; 2]) -> Vec<Pair>,
) -> Vec<Pair> {
    let (mut refined, mut start) = (Vec::new(), (0, 0));
    for end in pairs.into_iter().chain([(old.len(), new.len())]) {
        let (old, new) = (&old[start.0..end.0], &new[start.1..end.1]);
        let look_the_same = old.iter().map(|row| row.look).eq(new.iter().map(|row| row.look));
        let found = if look_the_same {
            (0..old.len()).zip(0..).collect()
        } else if old.is_empty() || new.is_empty() {
            Vec::new()
        } else {
            search([old, new])
        };
        refined.extend(found.into_iter().map(|(at, to)| (start.0 + at, start.1 + to)).chain([end]));
        start = (end.0 + 1, end.1 + 1);
    }
    refined.pop();
    refined
}

struct Aligner {
    deadline: Instant,
}

impl Aligner {
    /// Rows with an origin that no other has are anchors. Between them, ever less has to be the same.
    fn rows(&self, old: &[Row<'_>], new: &[Row<'_>]) -> Vec<Pair> {
        let keys = |rows: [&[Row<'_>]; 2], key: fn(&Row<'_>) -> u64| {
            rows.map(|rows| rows.iter().map(key).collect_vec())
        };
        let mut pairs = refine(Vec::new(), old, new, |gaps| {
            let origins = keys(gaps, |row| row.origin);
            let mut counts: FxHashMap<u64, [usize; 2]> = FxHashMap::default();
            for (side, origins) in origins.iter().enumerate() {
                origins.iter().for_each(|&origin| counts.entry(origin).or_default()[side] += 1);
            }
            // On keys that occur once, this takes no more than sorting them, however they have moved.
            self.common_among(Algorithm::Hunt, &origins[0], &origins[1], |key| counts[key] == [1, 1])
        });
        for key in [|row: &Row<'_>| row.role, |row: &Row<'_>| row.look, |row: &Row<'_>| row.shape] {
            pairs = refine(pairs, old, new, |gaps| {
                let [old, new] = keys(gaps, key);
                self.common(&old, &new)
            });
        }
        pairs
    }

    /// A long common subsequence.
    fn common(&self, old: &[u64], new: &[u64]) -> Vec<Pair> {
        let sets = [old, new].map(|keys| keys.iter().collect::<FxHashSet<&u64>>());
        self.common_among(Algorithm::Myers, old, new, |key| sets.iter().all(|set| set.contains(key)))
    }

    /// The search is slowed by what it cannot pair, so it gets only the candidates.
    fn common_among(
        &self,
        algorithm: Algorithm,
        old: &[u64],
        new: &[u64],
        is_candidate: impl Fn(&u64) -> bool,
    ) -> Vec<Pair> {
        let [(old_at, old), (new_at, new)]: [(Vec<usize>, Vec<u64>); 2] = [old, new]
            .map(|keys| keys.iter().copied().enumerate().filter(|(_, key)| is_candidate(key)).unzip());
        if old == new {
            return old_at.into_iter().zip(new_at).collect();
        }
        let edits = similar::capture_diff_slices_deadline(algorithm, &old, &new, Some(self.deadline));
        let equal = edits.iter().filter(|edit| matches!(edit, DiffOp::Equal { .. }));
        equal
            .flat_map(|edit| edit.old_range().zip(edit.new_range()))
            .map(|(at, to)| (old_at[at], new_at[to]))
            .collect()
    }
}
