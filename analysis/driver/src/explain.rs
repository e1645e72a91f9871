//! What became of each function and each binding, and why a pass left one alone.

use db::{Db, Diagnostic, File};
use ir::Binding;
use ir::traverse::for_each_body;
use itertools::Itertools;
use lower::Located;
use simplify::{Copies, Fates, Outcome, Pass};
use syntax::TextRange;

use crate::compile::{self, CompileError};
use crate::wording::{self, Phrase, Statements};

/// One thing that is said of a function or a variable.
#[non_exhaustive]
pub struct Fact {
    /// Its name, where it is defined.
    pub subject: TextRange,
    pub kind: FactKind,
    /// Such as `= 42i32 (constant folding)`.
    pub phrase: Phrase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FactKind {
    /// The fate of a variable that is still computed as it was.
    Kept,
    /// Any other fate of a variable.
    Changed,
    /// Why a pass left a variable alone.
    Obstacle,
    /// The fate of a function that was inlined or removed.
    Function,
}

/// In the order of the text.
pub fn explain(db: &dyn Db, file: File, passes: &[Pass]) -> Result<Vec<Fact>, CompileError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    let root = db::lowered(db, file).root();
    let items = root.children().into_group_map_by(|item| item.function().map(|function| function.name()));
    let mut explainer = Explainer { statements: Statements::all(root), facts: Vec::new() };
    compile::with_parts(db, file, passes, |parts| {
        for (part, fates) in Fates::of_program(parts) {
            items.get(&part).into_iter().flatten().for_each(|&item| explainer.item(item, &fates));
        }
    });
    explainer.facts.sort_by_key(|fact| fact.subject.start());
    Ok(explainer.facts)
}

struct Explainer<'db> {
    statements: Statements<'db>,
    facts: Vec<Fact>,
}

impl Explainer<'_> {
    fn item(&mut self, item: Located<'_>, fates: &Fates) {
        if let Some((function, fate)) = item.function().zip(fates.function())
            && (fate.optimised.is_none() || !fate.inlined_at.is_empty())
        {
            let (subject, phrase) = (item.part(function.signature.name_part), self.statements.function(fate));
            self.facts.push(Fact { subject, kind: FactKind::Function, phrase });
        }
        for located in item.descendants_in(item.range()) {
            let Some(stm) = located.stm() else { continue };
            for Binding { name, .. } in &stm.pattern {
                let (subject, all) = (located.part(name.part), fates.of(name.tag));
                let is_kept = all.iter().all(|copies| copies.outcome == Outcome::Kept);
                let line = self.statements.provenance(stm, all).map(|line| Phrase::of(", ").and(line));
                let kind = if is_kept { FactKind::Kept } else { FactKind::Changed };
                self.facts.push(Fact {
                    subject,
                    kind,
                    phrase: wording::label_and_rules(all).and(line.unwrap_or_default()),
                });
                self.obstacles(subject, fates, all);
            }
            for_each_body(&stm.exp, |scope, _| {
                for Binding { name, .. } in scope.binders() {
                    self.obstacles(located.part(name.part), fates, fates.of(name.tag));
                }
            });
        }
    }

    fn obstacles(&mut self, subject: TextRange, fates: &Fates, all: &[Copies]) {
        let phrases = self.statements.obstacles(fates, all).into_iter();
        self.facts.extend(phrases.map(|phrase| Fact { subject, kind: FactKind::Obstacle, phrase }));
    }
}
