//! Finds the line in the dump, and the lines in its source, of what a run counted.
//!
//! A statement belongs to the innermost location of its provenance that is outside the prelude. Without one, it belongs
//! where the statement around it does, or else where its body starts, or else to the calls of its function, in
//! proportion to their runs.

use std::collections::BTreeMap;
use std::rc::Rc;

use db::line_index::LineIndex;
use eval::profile::{Counts, StatementCounts};
use ir::{Exp, OwnerId, Part, Place, Stm, Symbol};
use lower::{Located, Lowered};
use rustc_hash::FxHashMap;
use syntax::{SyntaxKind, TextSize};

use super::{Site, SourceLine};

/// The lines that share a cost. The shares add up to 1, and `None` has that of calls with no source.
type Shares = Rc<[(Option<SourceLine>, f64)]>;

pub(super) struct Sites<'a> {
    lines: LineIndex,
    /// The statements that ran, in the order of the text.
    ran: Vec<(&'a Stm, &'a StatementCounts)>,
    /// All statements and top-level items.
    owners: FxHashMap<OwnerId, (Located<'a>, Origin)>,
    callers: FxHashMap<Symbol, Shares>,
}

#[derive(Clone)]
enum Origin {
    Line(SourceLine),
    CallersOf(Symbol),
    Unknown,
}

impl<'a> Sites<'a> {
    pub(super) fn new(dump: &'a Lowered, text: &str, counts: &'a Counts) -> Sites<'a> {
        let (ran, owners, callers) = Default::default();
        let mut sites = Sites { lines: LineIndex::new(text), ran, owners, callers };
        for item in dump.root().children() {
            let origin = item.function().map_or(Origin::Unknown, |it| Origin::CallersOf(it.name()));
            sites.add(item, &origin, counts);
        }
        let mut calls: FxHashMap<Symbol, Vec<(Origin, u64)>> = FxHashMap::default();
        for (stm, counts) in &sites.ran {
            if let Exp::Apply(call) = &stm.exp {
                calls.entry(call.function).or_default().push((sites.owners[&stm.id].1.clone(), counts.runs));
            }
        }
        for function in &dump.program.functions {
            shares_of_callers(function.name(), &calls, &mut sites.callers);
        }
        sites
    }

    pub(super) fn ran(&self) -> impl Iterator<Item = (&'a Stm, &'a StatementCounts)> {
        self.ran.iter().copied()
    }

    pub(super) fn statement(&self, id: OwnerId) -> Option<&'a Stm> {
        self.owners.get(&id)?.0.stm().map(|stm| &**stm)
    }

    pub(super) fn of_statement(&self, id: OwnerId) -> Option<Site> {
        self.of_place(id.at(Part::WHOLE))
    }

    pub(super) fn of_place(&self, place: Place) -> Option<Site> {
        let (located, _) = self.owners.get(&place.owner)?;
        // A statement starts with its provenance, on the line before its `let`.
        let keyword = located.syntax().child_token(SyntaxKind::LetKw).map(|it| it.range().start());
        let start = located.part(place.part).start().max(keyword.unwrap_or_default());
        let source = self.sources(place.owner).into_iter().find(|&(_, share)| share == 1.0);
        Some(Site {
            line: self.lines.line_at(start.into()) + 1,
            source: source.map(|(line, _)| line.clone()),
        })
    }

    /// Each with its share of the statement's cost.
    pub(super) fn sources(&self, id: OwnerId) -> Vec<(&SourceLine, f64)> {
        match self.owners.get(&id) {
            Some((_, Origin::Line(line))) => vec![(line, 1.0)],
            Some((_, Origin::CallersOf(function))) => self.callers[function]
                .iter()
                .filter_map(|(line, share)| Some((line.as_ref()?, *share)))
                .collect(),
            Some((_, Origin::Unknown)) | None => Vec::new(),
        }
    }

    fn add(&mut self, located: Located<'a>, outer: &Origin, counts: &'a Counts) {
        let origin = match (located.stm().and_then(|stm| db::provenance::innermost_location(stm)), outer) {
            (Some(it), _) => Origin::Line(SourceLine { path: it.path.into(), line: it.line }),
            (None, Origin::Line(_)) => outer.clone(),
            (None, _) => first_line_inside(located).map_or_else(|| outer.clone(), Origin::Line),
        };
        self.ran.extend(located.stm().map(|stm| &**stm).zip(counts.statements.get(&located.id())));
        for child in located.children() {
            self.add(child, &origin, counts);
        }
        self.owners.insert(located.id(), (located, origin));
    }
}

/// The lines of a statement's provenance that are outside the prelude, from the outermost call on.
fn user_lines(located: Located<'_>) -> impl Iterator<Item = SourceLine> {
    let provenance = located.stm().and_then(|stm| stm.provenance.as_deref()).unwrap_or_default();
    let chain = db::provenance::locations(provenance, TextSize::new(0)).into_iter();
    chain.filter(|it| !it.is_in_prelude()).map(|it| SourceLine { path: it.path.into(), line: it.line })
}

fn first_line_inside(located: Located<'_>) -> Option<SourceLine> {
    located.stm()?;
    located.descendants_in(located.range()).find_map(|inner| user_lines(inner).next())
}

fn shares_of_callers(
    function: Symbol,
    calls: &FxHashMap<Symbol, Vec<(Origin, u64)>>,
    known: &mut FxHashMap<Symbol, Shares>,
) -> Shares {
    if let Some(shares) = known.get(&function) {
        return shares.clone();
    }
    // A recursive call finds this, and so weighs nothing.
    known.insert(function, Rc::new([]));
    let mut weights: BTreeMap<Option<SourceLine>, f64> = BTreeMap::new();
    for (origin, runs) in calls.get(&function).into_iter().flatten() {
        let shares: Shares = match origin {
            Origin::Line(line) => Rc::new([(Some(line.clone()), 1.0)]),
            Origin::CallersOf(caller) => shares_of_callers(*caller, calls, known),
            Origin::Unknown => Rc::new([(None, 1.0)]),
        };
        for (line, share) in shares.iter() {
            *weights.entry(line.clone()).or_default() += share * *runs as f64;
        }
    }
    if !calls.contains_key(&function) {
        weights.insert(None, 1.0);
    }
    let total: f64 = weights.values().sum();
    let shares: Shares = weights.into_iter().map(|(line, weight)| (line, weight / total)).collect();
    known.insert(function, shares.clone());
    shares
}
