//! Writes two matched dumps as lines.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::matching::{ItemPair, Matching};
use super::rows::{Name, Row};
use super::{Change, Comparison, Line};
use crate::TextSize;
use crate::layout::LINE_BREAKS;

pub(super) fn render(matching: &Matching<'_>) -> Comparison {
    let mut comparison = Comparison::default();
    for item in matching.items.iter().filter(|item| !(item.old.is_empty() && item.new.is_empty())) {
        let spellings = item.new.iter().flat_map(|row| &row.names).map(|name| name.text).collect();
        ItemWriter { matching, item, spellings, start: comparison.ends(), comparison: &mut comparison }
            .write();
    }
    comparison
}

impl Comparison {
    fn ends(&self) -> (usize, usize) {
        (self.old.len(), self.new.len())
    }
}

struct ItemWriter<'w, 'a> {
    matching: &'w Matching<'a>,
    item: &'w ItemPair<'a>,
    /// The names in the new item.
    spellings: FxHashSet<&'a str>,
    comparison: &'w mut Comparison,
    /// The first lines that have not been compared.
    start: (usize, usize),
}

impl<'a> ItemWriter<'_, 'a> {
    fn write(mut self) {
        let ItemPair { old, new, equal, .. } = self.item;
        let mut next = (0, 0);
        for &(at, to) in equal.iter().chain([&(old.len(), new.len())]) {
            for row in &old[next.0..at] {
                let words = self.translated(row);
                write_row(&mut self.comparison.old, self.start.0, row, &words, None);
            }
            for row in &new[next.1..to] {
                write_row(&mut self.comparison.new, self.start.1, row, &words(row), None);
            }
            let Some(row) = new.get(to) else { break };
            if row.tokens[0].0.contains(LINE_BREAKS) {
                self.compare_lines();
            }
            write_row(&mut self.comparison.old, self.start.0, row, &words(row), Some(&old[at]));
            write_row(&mut self.comparison.new, self.start.1, row, &words(row), None);
            next = (at + 1, to + 1);
        }
        self.compare_lines();
    }

    /// Of the lines since the last comparison, all but those that are equal at either end make one change.
    fn compare_lines(&mut self) {
        let (old, new) = (&self.comparison.old[self.start.0..], &self.comparison.new[self.start.1..]);
        let is_same = |(old, new): &(&Line, &Line)| old.text.trim_start() == new.text.trim_start();
        let head = old.iter().zip(new).take_while(is_same).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
        let end = self.comparison.ends();
        let (old, new) = (self.start.0 + head..end.0 - tail, self.start.1 + head..end.1 - tail);
        // Lists are aligned under their first item, so a longer tag moves what follows it.
        let same = (self.start.0..old.start).zip(self.start.1..).chain((old.end..end.0).zip(new.end..));
        for (at, to) in same {
            self.comparison.old[at].text.clone_from(&self.comparison.new[to].text);
        }
        if !(old.is_empty() && new.is_empty()) {
            self.comparison.changes.push(Change { old, new, item: self.item.title.to_owned() });
        }
        self.start = end;
    }

    fn translated(&self, row: &Row<'a>) -> Vec<Cow<'a, str>> {
        let mut words = words(row);
        row.names.iter().for_each(|name| words[name.token] = self.spelling(name));
        words
    }

    fn spelling(&self, name: &Name<'a>) -> Cow<'a, str> {
        let (stem, tag) = name.text.rsplit_once('_').unwrap_or((name.text, ""));
        match self.matching.names.new_spelling(name) {
            Some(new) if !name.is_binder => new.into(),
            Some(new) => format!("{stem}_{}", new.rsplit('_').next().unwrap_or(tag)).into(),
            // It must not pass for the other name that has this tag now.
            None if !tag.is_empty() && self.spellings.contains(name.text) => format!("{stem}'_{tag}").into(),
            None => name.text.into(),
        }
    }
}

fn words<'a>(row: &Row<'a>) -> Vec<Cow<'a, str>> {
    row.tokens.iter().map(|(_, token)| token.text().into()).collect()
}

/// Lines before `first` are finished. If the row stands for an equal one, that says where it is.
fn write_row(
    lines: &mut Vec<Line>,
    first: usize,
    row: &Row<'_>,
    words: &[Cow<'_, str>],
    stands_for: Option<&Row<'_>>,
) {
    let places = &stands_for.unwrap_or(row).tokens;
    for (index, ((space, _), word)) in row.tokens.iter().zip(words).enumerate() {
        let indentation = space.rsplit_once(LINE_BREAKS).map(|(_, indentation)| indentation);
        if indentation.is_some() || lines.len() == first {
            let source: TextSize = places[index.min(places.len() - 1)].1.range().start();
            lines.push(Line { text: String::new(), source });
        }
        let line = &mut lines.last_mut().expect("a line was started").text;
        line.extend([indentation.unwrap_or(space), word]);
    }
}
