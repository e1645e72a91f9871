//! Which stops a line stands for, in the dump or in its Futhark source.

use eval::debug::Stop;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use syntax::{TextRange, TextSize};

use crate::provenance::SourceLocation;
use crate::{File, Runnable, Snapshot};

pub struct StopPlaces<'a> {
    snapshot: &'a Snapshot,
    file: File,
    stops: &'a [Stop],
    /// For each stop, that of its pattern or its results.
    ranges: Vec<TextRange>,
    /// For each stop, where its statement ends.
    ends: Vec<TextSize>,
    /// The stops whose statements differentiation has made.
    derived: FxHashSet<usize>,
    dialect: ir::Dialect,
    /// The stops in the order of the text.
    in_order: Vec<usize>,
}

impl<'a> StopPlaces<'a> {
    pub fn new(snapshot: &'a Snapshot, file: File, runnable: &Runnable, stops: &'a [Stop]) -> StopPlaces<'a> {
        let ranges = stops.iter().map(|stop| runnable.range_of(stop.place).unwrap_or_default()).collect_vec();
        let statements = runnable.lowered().root().by_id();
        let whole = |stop: &Stop| Some(statements.get(&stop.statement()?.id)?.range());
        let ends = stops
            .iter()
            .zip(&ranges)
            .map(|(stop, &range)| whole(stop).unwrap_or(range).cover(range).end())
            .collect();
        let in_order = (0..stops.len()).sorted_by_key(|&stop| ranges[stop].start()).collect();
        let is_derived = |&stop: &usize| {
            stops[stop].statement().is_some_and(|ran| {
                let written = statements.get(&ran.id).and_then(|it| it.stm());
                let names = |stm: &ir::Stm| stm.pattern.iter().map(|it| it.name).collect_vec();
                written.is_none_or(|it| names(it) != names(ran) || it.exp.operation() != ran.exp.operation())
            })
        };
        let derived = (0..stops.len()).filter(is_derived).collect();
        StopPlaces {
            snapshot,
            file,
            stops,
            ranges,
            ends,
            derived,
            dialect: runnable.lowered().program.dialect,
            in_order,
        }
    }

    pub fn range(&self, stop: usize) -> TextRange {
        self.ranges[stop]
    }

    /// Whether differentiation has made its statement from the one in its range.
    pub fn is_derived(&self, stop: usize) -> bool {
        self.derived.contains(&stop)
    }

    /// The expression of its statement, or its results, on one line of at most so many characters.
    pub fn code(&self, stop: usize, width: usize) -> String {
        let text = self.snapshot.text(self.file);
        let code = match self.stops[stop].statement() {
            Some(stm) if self.is_derived(stop) => &ir::print::expression(&stm.exp, self.dialect),
            Some(_) => text[TextRange::new(self.ranges[stop].end(), self.ends[stop])]
                .trim_start()
                .trim_start_matches('='),
            None => &text[self.ranges[stop]],
        };
        let mut letters = code.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
        letters.by_ref().take(width).collect::<String>() + if letters.next().is_some() { "…" } else { "" }
    }

    /// The innermost location of its statement that is in a file of the user's.
    pub fn source(&self, stop: usize) -> Option<SourceLocation<'a>> {
        db::provenance::innermost_location(self.stops[stop].statement()?)
    }

    /// Those that start on the line. Otherwise that of the statement whose head goes on there, or else the next one.
    /// An operator may have several stops at one place.
    pub fn on_line(&self, line: TextRange) -> Vec<usize> {
        let start = |position: usize| self.ranges[self.in_order[position]].start();
        let first_from =
            |offset: TextSize| self.in_order.partition_point(|&stop| self.ranges[stop].start() < offset);
        let (first, next) = (first_from(line.start()), first_from(line.end()));
        let nearest = match first.checked_sub(1) {
            _ if first < next => return self.in_order[first..next].to_vec(),
            Some(before) if self.ends[self.in_order[before]] > line.start() => start(before),
            _ if next < self.in_order.len() => start(next),
            _ => return Vec::new(),
        };
        self.in_order[first_from(nearest)..first_from(nearest + TextSize::new(1))].to_vec()
    }

    /// For a line, counted from 1, of the file whose path `is_source`. A line becomes many statements, of which the first in
    /// each body stands for it. The bodies of the functions that it calls do not count.
    pub fn from_source_line(&self, line: u32, mut is_source: impl FnMut(&str) -> bool) -> Vec<usize> {
        let statements = self.snapshot.statements_from_line(self.file, line, &mut is_source);
        let outermost_from = |range: &TextRange| {
            let first = self.in_order.partition_point(|&stop| self.ranges[stop].start() < range.start());
            let start = self
                .in_order
                .get(first)
                .map(|&stop| self.ranges[stop].start())
                .filter(|&it| range.contains(it));
            self.in_order[first..]
                .iter()
                .copied()
                .take_while(move |&stop| Some(self.ranges[stop].start()) == start)
        };
        let all: FxHashSet<usize> = statements.iter().flat_map(outermost_from).collect();
        let follows_another = |stop: usize, link: fn(&Stop) -> Option<usize>| {
            std::iter::successors(link(&self.stops[stop]), |&other| link(&self.stops[other]))
                .any(|other| all.contains(&other))
        };
        let mut is_own =
            |stop: usize| self.source(stop).is_some_and(|it| it.line == line && is_source(it.path));
        let firsts = all.iter().copied().filter(|&stop| !follows_another(stop, |it| it.previous));
        firsts.filter(|&stop| !follows_another(stop, |it| it.parent) || is_own(stop)).sorted().collect()
    }
}
