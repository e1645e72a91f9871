//! Puts fates into words, for hints, hovers and the command line alike.

use std::fmt::Display;

use db::provenance::{SourceLocation, innermost_location};
use ir::{OwnerId, Stm, Symbol};
use itertools::Itertools;
use lower::Located;
use rustc_hash::FxHashMap;
use simplify::{Copies, Fates, FunctionFate, Holder, Obstacle, Outcome};
use syntax::TextRange;

/// A list names so many of its items, and counts the rest.
const MAX_LISTED: usize = 10;

/// Words with code and places among them, which a terminal and an editor show in different ways.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Phrase(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Piece {
    /// Backticks in them stand around code.
    Words(String),
    Code(String),
    /// In the dump.
    Place(TextRange),
}

/// Finds the statements that fates speak of.
pub struct Statements<'db>(FxHashMap<OwnerId, Located<'db>>);

impl Phrase {
    /// Each callback shows one kind of piece: words, in which backticks stand around code; code; and a place in the dump.
    pub fn render(
        &self,
        words: impl Fn(&str) -> String,
        code: impl Fn(&str) -> String,
        place: impl Fn(TextRange) -> String,
    ) -> String {
        let show = |piece: &Piece| match piece {
            Piece::Words(text) => words(text),
            Piece::Code(text) => code(text),
            Piece::Place(range) => place(*range),
        };
        self.0.iter().map(show).collect()
    }

    pub(crate) fn of(words: impl Display) -> Phrase {
        Phrase::default().words(words)
    }

    pub(crate) fn words(mut self, words: impl Display) -> Phrase {
        self.0.push(Piece::Words(words.to_string()));
        self
    }

    pub(crate) fn code(mut self, code: impl Display) -> Phrase {
        self.0.push(Piece::Code(on_one_line(code)));
        self
    }

    pub(crate) fn and(mut self, more: Phrase) -> Phrase {
        self.0.extend(more.0);
        self
    }

    fn list(items: Vec<Phrase>) -> Phrase {
        let omitted = items.len().saturating_sub(MAX_LISTED);
        let rest = (omitted > 0).then(|| Phrase::of(format!("{omitted} more")));
        let mut items = items.into_iter().take(MAX_LISTED).chain(rest).collect_vec();
        let last = items.pop().unwrap_or_default();
        let others = items.into_iter().reduce(|list, item| list.words(", ").and(item));
        others.map_or(Phrase::default(), |others| others.words(" and ")).and(last)
    }
}

impl<'db> Statements<'db> {
    pub(crate) fn all(root: Located<'db>) -> Statements<'db> {
        Statements(root.by_id())
    }

    /// Those that the words for these copies need.
    pub fn for_copies(root: Located<'db>, all: &[Copies]) -> Statements<'db> {
        let obstacles = || all.iter().flat_map(|copies| &copies.obstacles);
        let holders =
            all.iter().filter(|copies| copies.outcome == Outcome::Fused).flat_map(|copies| &copies.holder);
        let holders = holders.chain(obstacles().filter_map(|obstacle| Some(&obstacle.other.as_ref()?.1)));
        let ids = (holders.filter_map(|holder| Some(holder.statement.as_ref()?.id)))
            .chain(obstacles().filter_map(|obstacle| obstacle.statement))
            .chain(all.iter().flat_map(|copies| copies.calls.iter().copied()));
        Statements(root.find_all(ids))
    }

    pub fn for_function(root: Located<'db>, fate: &FunctionFate) -> Statements<'db> {
        Statements(root.find_all(fate.inlined_at.iter().copied()))
    }

    /// Such as "not fused: its width differs from that of `ys_4`, the `map` at line 9". Each is said once.
    pub fn obstacles(&self, fates: &Fates, all: &[Copies]) -> Vec<Phrase> {
        let mut phrases = Vec::new();
        for obstacle in all.iter().flat_map(|copies| &copies.obstacles) {
            // An inlined statement may have got its provenance from the call.
            let optimised = obstacle.statement.and_then(|id| fates.statements_from(id).next());
            phrases.push(self.obstacle(obstacle, optimised.map(|stm| &**stm)));
        }
        phrases.into_iter().unique().collect()
    }

    /// `optimised` is what became of the statement that the obstacle names.
    pub(crate) fn obstacle(&self, obstacle: &Obstacle, optimised: Option<&Stm>) -> Phrase {
        let Obstacle { text, statement, other, .. } = obstacle;
        let place = statement.map(|id| self.at(id, optimised));
        let other =
            other.as_ref().map(|(link, holder)| Phrase::of(format!("{link} ")).and(self.soac(holder)));
        match (other, place) {
            (Some(other), Some(place)) => Phrase::of(text).words(" (").and(other).words(")").and(place),
            (Some(other), None) => Phrase::of(text).words(" ").and(other),
            (None, place) => Phrase::of(text).and(place.unwrap_or_default()),
        }
    }

    /// Such as "`ys_4`, the `map` at line 9".
    pub fn soac(&self, holder: &Holder) -> Phrase {
        let name = Phrase::default().code(holder.name);
        let keyword = holder.soac().and_then(|soac| soac.exp.as_op()).map(|op| op.keyword());
        match holder.statement.as_deref().zip(keyword) {
            Some((stm, keyword)) => name.words(", the ").code(keyword).and(self.at(stm.id, Some(stm))),
            None => name,
        }
    }

    /// The places of the calls that brought the first of the copies, the innermost first.
    pub fn calls(&self, copies: &Copies) -> Option<Phrase> {
        let places = copies.calls.iter().filter_map(|&call| self.place(call)).collect_vec();
        (!places.is_empty()).then(|| Phrase::list(places))
    }

    /// Such as "from `a.fut:3`". The compiler gives most SOACs no provenance, but it does the calls that lead to them.
    pub fn provenance(&self, stm: &Stm, all: &[Copies]) -> Option<Phrase> {
        let calls = match all {
            [only] if only.count == 1 => &only.calls[..],
            _ => &[],
        };
        let of_call = || calls.iter().find_map(|call| source_line(self.0.get(call)?.stm()?));
        let own = source_line(stm).map(|line| Phrase::of("from ").code(line));
        own.or_else(|| Some(Phrase::of("called from ").code(of_call()?)))
    }

    /// Such as `a.fut:3` or `a.fut:3-5`: those of the statement, or else of the innermost call that has any.
    pub(crate) fn nearest_source_lines(&self, stm: &Stm, calls: &[OwnerId]) -> Option<String> {
        let of_call = || calls.iter().find_map(|call| innermost_location(self.0.get(call)?.stm()?));
        let SourceLocation { path, line, last_line, .. } = innermost_location(stm).or_else(of_call)?;
        Some(if line == last_line { format!("{path}:{line}") } else { format!("{path}:{line}-{last_line}") })
    }

    /// Such as "inlined into `main` through the call at line 9, and removed".
    pub fn function(&self, fate: &FunctionFate) -> Phrase {
        match (fate.inlined_at.is_empty(), fate.optimised.is_some()) {
            (true, true) => Phrase::of("kept"),
            (false, true) => self.inlining(fate).words(", and kept"),
            (_, false) if !fate.is_needed => Phrase::of("dead (no result depends on it)"),
            (false, false) => self.inlining(fate).words(", and removed"),
            (true, false) => Phrase::of("optimised away (no call of it is left)"),
        }
    }

    fn inlining(&self, fate: &FunctionFate) -> Phrase {
        let calls =
            fate.inlined_at.iter().filter_map(|&id| self.0.get(&id)).sorted_by_key(|it| it.range().start());
        let calls =
            calls.filter_map(|call| Some(self.place(call.id())?.and(in_source(source_line(call.stm()?)))));
        let part =
            |part: &Option<Symbol>| part.map_or(Phrase::of("the constants"), |it| Phrase::default().code(it));
        let lead =
            if fate.inlined_at.len() == 1 { " through the call at " } else { " through the calls at " };
        let hosts = Phrase::list(fate.inlined_into.iter().map(part).collect());
        Phrase::of("inlined into ").and(hosts).words(lead).and(Phrase::list(calls.collect()))
    }

    /// " at line 9 (a.fut:3)", or nothing for a statement that a pass made up.
    fn at(&self, source: OwnerId, optimised: Option<&Stm>) -> Phrase {
        let written = self.0.get(&source).and_then(|located| located.stm());
        let line = written.and_then(|stm| source_line(stm)).or_else(|| source_line(optimised?));
        self.place(source).map(|place| Phrase::of(" at ").and(place).and(in_source(line))).unwrap_or_default()
    }

    fn place(&self, statement: OwnerId) -> Option<Phrase> {
        Some(Phrase(vec![Piece::Place(self.range(statement)?)]))
    }

    /// That of its pattern, as its first line may be only provenance.
    pub(crate) fn range(&self, statement: OwnerId) -> Option<TextRange> {
        let located = self.located(statement)?;
        Some(located.part(located.stm()?.pattern_part))
    }

    pub(crate) fn located(&self, owner: OwnerId) -> Option<Located<'db>> {
        self.0.get(&owner).copied()
    }
}

/// "a, b and c", cut short if it is long.
pub fn list(items: impl Iterator<Item = String>) -> String {
    Phrase::list(items.map(Phrase::of).collect()).render(str::to_owned, str::to_owned, |_| String::new())
}

/// The fate of a binding in a few words: plainly where its copies agree, and counted where they differ.
pub fn label(all: &[Copies]) -> String {
    let total = Copies::total(all);
    let mut kinds: Vec<(Outcome, u64)> = Vec::new();
    for copies in all {
        match kinds.iter_mut().find(|(outcome, _)| outcome.is_like(copies.outcome)) {
            Some((_, count)) => *count = count.saturating_add(copies.count),
            None => kinds.push((copies.outcome, copies.count)),
        }
    }
    let plain = all.iter().map(plain_label).all_equal_value().ok();
    let is_varied = all.iter().any(|copies| copies.is_varied && plain_label(copies) != word(copies.outcome));
    match (plain.filter(|_| !is_varied), &kinds[..]) {
        (Some(plain), _) => plain,
        (None, [_]) if !is_varied && all.iter().all(|copies| copies.count == 1) => {
            format!("{total} copies: {}", all.iter().map(plain_label).join(", "))
        }
        (None, [(outcome, _)]) => format!("{} in each of {total} copies", word(*outcome)),
        (None, _) => {
            let counted = kinds.iter().sorted_by_key(|&&(_, count)| std::cmp::Reverse(count));
            format!(
                "{total} copies: {}",
                counted.map(|&(outcome, count)| format!("{count} {}", word(outcome))).join(", ")
            )
        }
    }
}

/// The [`label`], with the rules that decided it.
pub(crate) fn label_and_rules(all: &[Copies]) -> Phrase {
    let is_mixed = !all.iter().map(|copies| word(copies.outcome)).all_equal();
    let rule = |copies: &Copies| match is_mixed {
        true => format!("{}: {}", word(copies.outcome), copies.rule),
        false => copies.rule.to_owned(),
    };
    let rules = all.iter().filter(|copies| copies.outcome != Outcome::Kept).map(rule).unique().join("; ");
    let label = Phrase::default().code(label(all));
    if rules.is_empty() { label } else { label.words(format!(" ({rules})")) }
}

/// For a function that was inlined and removed.
pub fn function_label(fate: &FunctionFate) -> Option<String> {
    let label = match &fate.inlined_into[..] {
        hosts if hosts.is_empty() || fate.optimised.is_some() || !fate.is_needed => return None,
        [Some(only)] => format!("inlined into {}", on_one_line(only)),
        [None] => "inlined into the constants".to_owned(),
        all => format!("inlined into {} functions", all.len()),
    };
    Some(label)
}

fn plain_label(copies: &Copies) -> String {
    match (copies.outcome, &copies.holder) {
        (Outcome::Constant(value), _) => format!("= {value}"),
        (Outcome::Same, Some(holder)) => format!("= {}", on_one_line(holder.name)),
        (Outcome::Fused, Some(holder)) => format!("fused into {}", on_one_line(holder.name)),
        (outcome, _) => word(outcome).to_owned(),
    }
}

fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Kept => "kept",
        Outcome::Inlined => "inlined",
        Outcome::Hoisted => "hoisted",
        Outcome::Same => "replaced",
        Outcome::Constant(_) => "constant",
        Outcome::Flattened => "flattened",
        Outcome::Fused => "fused",
        Outcome::OptimisedAway => "optimised away",
        Outcome::Dead => "dead",
        _ => "rewritten",
    }
}

fn source_line(stm: &Stm) -> Option<String> {
    innermost_location(stm).map(|it| format!("{}:{}", it.path, it.line))
}

fn in_source(line: Option<String>) -> Phrase {
    line.map(|line| Phrase::of(" (").code(line).words(")")).unwrap_or_default()
}

fn on_one_line(text: impl Display) -> String {
    text.to_string().split_whitespace().join(" ")
}
