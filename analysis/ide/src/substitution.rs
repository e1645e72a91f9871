//! Applies a substitution to the IR, and finds what it did to each place in the text.
//!
//! Only the statements and function headers that mention a replaced variable are copied and substituted, each
//! without the statements nested in it. A name that lowering dropped has no place in the IR, and is simply
//! given its replacement.

use std::convert::Infallible;

use db::resolve::Occurrence;
use db::{Db, File};
use ir::traverse::{Rebuild, Scope, Walk, Walker, map_bodies};
use ir::{Binding, Body, Name, Operand, Substitution};
use itertools::Itertools;
use lower::{Located, Lowered};
use rustc_hash::FxHashMap;
use syntax::{TextRange, TextSize};

use crate::TextEdit;

/// How many variables with one tag are substituted in one statement, each at the cost of a copy of it. Any
/// further ones are treated as if they had not been lowered.
const MAX_ROUNDS: usize = 8;

/// An occurrence of a variable, and what is to take its place.
pub(crate) type Replacement<'db> = (Occurrence<'db>, Operand);

/// What the substituted IR has in the place of an occurrence.
pub(crate) struct Outcome<'db> {
    pub(crate) occurrence: Occurrence<'db>,
    /// `None` if the place was dropped from its list.
    pub(crate) operand: Option<Operand>,
}

/// One outcome for each replacement, in the order of the text.
pub(crate) fn substitute<'db>(
    db: &dyn Db,
    file: File,
    replacements: impl IntoIterator<Item = Replacement<'db>>,
) -> Vec<Outcome<'db>> {
    let lowered = db::lowered(db, file);
    let mut by_owner = FxHashMap::default();
    for replacement in replacements {
        let owner = owner_of(lowered, replacement.0.range);
        by_owner.entry(owner.id()).or_insert_with(|| (owner, Vec::new())).1.push(replacement);
    }
    let outcomes = by_owner.into_values().flat_map(|(owner, replacements)| {
        let pasted_results = lowered.program.pasted_results.as_ref().filter(|(id, _)| *id == owner.id());
        match (owner.stm(), owner.function(), pasted_results) {
            (Some(stm), ..) => substitute_in(db, owner, &**stm, replacements),
            (_, Some(function), _) => substitute_in(db, owner, &**function, replacements),
            (.., Some((_, results))) => substitute_in(db, owner, results, replacements),
            _ => replacements.into_iter().map(Outcome::unlowered).collect(),
        }
    });
    outcomes.sorted_by_key(|outcome| outcome.occurrence.range.start()).collect()
}

/// The edits that give these occurrences their new names, in the order of the text.
pub(crate) fn rename<'db>(
    db: &dyn Db,
    file: File,
    names: impl IntoIterator<Item = (Occurrence<'db>, Name)>,
) -> Vec<TextEdit> {
    let text = file.parse(db).text();
    let outcomes =
        substitute(db, file, names.into_iter().map(|(occurrence, name)| (occurrence, name.into())));
    let edit = |Outcome { occurrence: Occurrence { range, .. }, operand }| {
        let new_text = respelled(&text[range], operand?.as_var()?);
        (new_text != text[range]).then_some(TextEdit { range, new_text })
    };
    outcomes.into_iter().filter_map(edit).collect()
}

/// A name that quotes lines of source keeps their indentation if only its tag changes.
fn respelled(written: &str, name: Name) -> String {
    let lines = |base| str::lines(base).map(str::trim_start);
    let base = syntax::split_variable(written).map(|(base, _)| base);
    let base = base.filter(|&base| lines(base).eq(lines(name.base.as_str())));
    format!("{}_{}", base.unwrap_or(name.base.as_str()), name.tag.0)
}

/// The innermost statement or item that holds all of `range`, or else the file.
fn owner_of(lowered: &Lowered, range: TextRange) -> Located<'_> {
    let path = lowered.root().path_to(range.start());
    path.filter(|owner| owner.range().contains_range(range)).last().unwrap_or(lowered.root())
}

/// `ir` is what `owner` was lowered to.
fn substitute_in<'db>(
    db: &dyn Db,
    owner: Located<'_>,
    ir: &(impl Walk + Rebuild + Clone),
    replacements: Vec<Replacement<'db>>,
) -> Vec<Outcome<'db>> {
    let mut ir = ir.clone();
    map_bodies(&mut ir, |_, body| body.stms.clear());
    let before = operands(owner, &ir);
    let (mut pending, mut outcomes) = (Vec::new(), Vec::new());
    for (occurrence, new) in replacements {
        match before.get(&occurrence.range.end()).and_then(Operand::as_var) {
            Some(old) => pending.push((occurrence, old.tag, new)),
            None => outcomes.push(Outcome::unlowered((occurrence, new))),
        }
    }
    // A substitution goes by tags. Where pasted code has given one tag to several variables, each takes a round.
    for _ in 0..MAX_ROUNDS {
        if pending.is_empty() {
            break;
        }
        db.unwind_if_revision_cancelled();
        let substitution: Substitution = pending.iter().map(|&(_, tag, new)| (tag, new)).collect();
        let mut substituted = ir.clone();
        ir::rename_by(&mut substituted, &substitution);
        let after = operands(owner, &substituted);
        let done = pending.extract_if(.., |(_, tag, new)| substitution[tag] == *new);
        outcomes.extend(done.map(|(occurrence, ..)| Outcome {
            occurrence,
            operand: after.get(&occurrence.range.end()).copied(),
        }));
    }
    outcomes.extend(pending.into_iter().map(|(occurrence, _, new)| Outcome::unlowered((occurrence, new))));
    outcomes
}

impl<'db> Outcome<'db> {
    fn unlowered((occurrence, new): Replacement<'db>) -> Outcome<'db> {
        Outcome { occurrence, operand: Some(new) }
    }
}

/// The binders, uses and constants of `ir`, by where they end. A star before a name may or may not belong to it.
fn operands(owner: Located<'_>, ir: &impl Walk) -> FxHashMap<TextSize, Operand> {
    let mut operands = Operands { owner, by_end: FxHashMap::default() };
    let Ok(()) = ir.walk(&mut operands);
    operands.by_end
}

struct Operands<'a> {
    owner: Located<'a>,
    by_end: FxHashMap<TextSize, Operand>,
}

impl Walker for Operands<'_> {
    type Error = Infallible;

    fn operand(&mut self, operand: &Operand) -> Result<(), Infallible> {
        if *operand != Operand::Missing {
            self.by_end.insert(self.owner.part(operand.part()).end(), *operand);
        }
        Ok(())
    }

    fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
        self.operand(&Operand::Var(*name))
    }

    fn binders(&mut self, binders: &[Binding]) -> Result<(), Infallible> {
        binders.iter().try_for_each(|binding| self.variable(&binding.name))?;
        binders.walk(self)
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
        body.walk(self)
    }
}
