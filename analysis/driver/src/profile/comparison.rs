//! Lines up the rows of two profiles.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cost, Kernel, Profile, SourceLine, Threshold};

/// A row of each profile, or of only one.
type Pair<'a, T> = [Option<&'a T>; 2];

/// The rows in which two profiles differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison<'a> {
    /// With the greatest change of work first.
    pub kernels: Vec<Pair<'a, Kernel>>,
    /// Those that went another way.
    pub thresholds: Vec<Pair<'a, Threshold>>,
    /// With the greatest change of work first.
    pub source_lines: Vec<(&'a SourceLine, [Cost; 2])>,
}

impl Profile {
    pub fn compare<'a>(&'a self, other: &'a Profile) -> Comparison<'a> {
        let renaming = Renaming::between(self, other);
        Comparison {
            kernels: kernels(self, other, renaming),
            thresholds: thresholds(self, other),
            source_lines: source_lines(self, other, renaming),
        }
    }
}

/// If each profile has just one source file that the other lacks, those count as two versions of one file.
#[derive(Clone, Copy)]
struct Renaming<'a>(Option<[&'a str; 2]>);

impl<'a> Renaming<'a> {
    fn between(one: &'a Profile, other: &'a Profile) -> Renaming<'a> {
        let [one, other]: [FxHashSet<&str>; 2] =
            [one, other].map(|profile| profile.source_lines.iter().map(|(line, _)| &*line.path).collect());
        let only = |one: &FxHashSet<&'a str>, other| one.difference(other).copied().exactly_one().ok();
        Renaming(only(&one, &other).zip(only(&other, &one)).map(Into::into))
    }

    fn key(self, line: &'a SourceLine) -> (&'a str, u32) {
        (self.0.filter(|&[_, new]| new == &*line.path).map_or(&*line.path, |[old, _]| old), line.line)
    }
}

/// Tags and lines mean nothing in another dump, so there kernels go by their source, and then by their names.
fn kernels<'a>(one: &'a Profile, other: &'a Profile, renaming: Renaming<'a>) -> Vec<Pair<'a, Kernel>> {
    let mut pairs = unpaired(&one.kernels, &other.kernels);
    pairs.sort_by_key(|&[one, other]| one.or(other).map(|it| it.statement.site.line));
    if Arc::ptr_eq(&one.dump, &other.dump) {
        pair_up(&mut pairs, |kernel| Some((kernel.statement.site.line, kernel.statement.name)));
    } else {
        let spelling =
            |kernel: &Kernel| (kernel.statement.operation, kernel.statement.name.map(|it| it.base));
        pair_up(&mut pairs, |kernel| {
            Some((spelling(kernel), renaming.key(kernel.statement.site.source.as_ref()?)))
        });
        pair_up(&mut pairs, |kernel| Some(spelling(kernel)));
    }
    let counts = |pair: &Pair<'_, Kernel>| {
        pair.map(|it| it.map_or((0, 0, 0), |it| (it.work, it.launches, it.threads)))
    };
    pairs.retain(|pair| counts(pair)[0] != counts(pair)[1]);
    pairs.sort_by_key(|pair| Reverse(counts(pair)[0].0.abs_diff(counts(pair)[1].0)));
    pairs
}

fn thresholds<'a>(one: &'a Profile, other: &'a Profile) -> Vec<Pair<'a, Threshold>> {
    let mut pairs = unpaired(&one.thresholds, &other.thresholds);
    pair_up(&mut pairs, |threshold| Some(threshold.param));
    let ways = |threshold: Option<&Threshold>| threshold.map(|it| (it.taken, it.not_taken));
    pairs.retain(|&[one, other]| ways(one) != ways(other));
    pairs
}

fn source_lines<'a>(
    one: &'a Profile,
    other: &'a Profile,
    renaming: Renaming<'a>,
) -> Vec<(&'a SourceLine, [Cost; 2])> {
    let mut pairs = unpaired(&one.source_lines, &other.source_lines);
    pair_up(&mut pairs, |(line, _)| Some(renaming.key(line)));
    let costs = |pair: Pair<'a, (SourceLine, Cost)>| {
        Some((&pair[0].or(pair[1])?.0, pair.map(|row| row.map_or(Cost::default(), |&(_, cost)| cost))))
    };
    let mut lines: Vec<_> =
        pairs.into_iter().filter_map(costs).filter(|(_, [one, other])| one != other).collect();
    lines.sort_by_key(|(_, [one, other])| Reverse(one.work.abs_diff(other.work)));
    lines
}

fn unpaired<'a, T>(one: &'a [T], other: &'a [T]) -> Vec<Pair<'a, T>> {
    one.iter().map(|row| [Some(row), None]).chain(other.iter().map(|row| [None, Some(row)])).collect()
}

/// Joins single rows that have the same key, in their order.
fn pair_up<'a, T, K: Eq + Hash>(pairs: &mut Vec<Pair<'a, T>>, key: impl Fn(&'a T) -> Option<K>) {
    let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
    for (position, pair) in pairs.iter().enumerate() {
        if let [None, Some(row)] = *pair
            && let Some(key) = key(row)
        {
            waiting.entry(key).or_default().push_back(position);
        }
    }
    for position in 0..pairs.len() {
        if let [Some(row), None] = pairs[position]
            && let Some(partner) = key(row).and_then(|key| waiting.get_mut(&key)?.pop_front())
        {
            pairs[position][1] = pairs[partner][1].take();
        }
    }
    pairs.retain(|pair| pair.iter().any(Option::is_some));
}
