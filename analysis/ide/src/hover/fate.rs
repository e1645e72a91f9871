//! What the optimiser makes of a variable or a function, with the code that it became.

use std::sync::Arc;

use db::{Db, File};
use driver::wording::{Phrase, Statements};
use ir::{Stm, Tag};
use itertools::Itertools;
use lower::Located;
use simplify::{Copies, Fates, Outcome};

use super::code;
use crate::markdown::{bullets, inline_code, prose};

/// `path` leads from a top-level item to the statement that binds the variable.
pub(super) fn of_variable(db: &dyn Db, file: File, path: &[Located<'_>], tag: Tag) -> Vec<String> {
    // A function's parameter stands in no statement, so there is nothing to wait for.
    let Some(stm) = path.last().and_then(|last| last.stm()) else { return Vec::new() };
    let (item, block) = (path[0], path[path.len().saturating_sub(2)]);
    let is_in_pattern = stm.pattern.iter().any(|binding| binding.name.tag == tag);
    let fates = match db::fates(db, file, item, block) {
        Ok(fates) => fates,
        Err(reason) => return Vec::from_iter(is_in_pattern.then(|| format!("Not optimised: {reason}."))),
    };
    let (lowered, all) = (db::lowered(db, file), fates.of(tag));
    let writer = Writer { db, file, statements: Statements::for_copies(lowered.root(), all) };
    let obstacles = writer.statements.obstacles(fates, all);
    let obstacles = obstacles.iter().map(|obstacle| sentence(writer.markdown(obstacle)));
    if !is_in_pattern {
        return obstacles.collect();
    }
    // The code comes last, as it may be long.
    let code = code::statements(&optimised_code(fates, stm, all), lowered.program.dialect);
    writer.copies(stm, tag, all).into_iter().chain(obstacles).chain(code).collect()
}

pub(super) fn of_function(db: &dyn Db, file: File, item: Located<'_>) -> Vec<String> {
    let fate = match db::fates(db, file, item, item) {
        Ok(fates) => fates.function(),
        Err(reason) => return vec![format!("Not optimised: {reason}.")],
    };
    let Some(fate) = fate else { return Vec::new() };
    let lowered = db::lowered(db, file);
    let writer = Writer { db, file, statements: Statements::for_function(lowered.root(), fate) };
    let is_plain = fate.optimised.is_some() && fate.inlined_at.is_empty();
    let words = (!is_plain).then(|| sentence(writer.markdown(&writer.statements.function(fate))));
    let code = fate
        .optimised
        .iter()
        .map(|it| format!("Optimised:\n\n{}", code::function(it, lowered.program.dialect)));
    words.into_iter().chain(code).collect()
}

/// An inlined call, or a copy of a variable, leaves no statement. What computes its value then stands in.
fn optimised_code<'a>(fates: &'a Fates, stm: &Stm, all: &'a [Copies]) -> Vec<&'a Arc<Stm>> {
    let own = fates.statements_from(stm.id).collect_vec();
    let holders = all.iter().filter_map(|copies| copies.holder.as_ref()?.statement.as_ref());
    if own.is_empty() { holders.unique_by(|&stm| Arc::as_ptr(stm)).collect() } else { own }
}

struct Writer<'db> {
    db: &'db dyn Db,
    file: File,
    statements: Statements<'db>,
}

impl Writer<'_> {
    fn copies(&self, stm: &Stm, tag: Tag, all: &[Copies]) -> Vec<String> {
        let calls = |copies: &Copies| self.statements.calls(copies).map(|calls| self.markdown(&calls));
        let from = self.statements.provenance(stm, all).map(|line| sentence(self.markdown(&line)));
        let total = Copies::total(all);
        let (outcome, way) = match all {
            [only] if only.count == 1 => {
                let way = calls(only).filter(|_| only.holder.is_some());
                (self.outcome(tag, only), way.map(|calls| format!("Inlined through {calls}.")))
            }
            [only] => (format!("{} All {total} copies agree.", self.outcome(tag, only)), None),
            _ => {
                let bullet = |copies: &Copies| {
                    let which = match (copies.count, calls(copies)) {
                        (1, Some(calls)) => format!(" Inlined through {calls}."),
                        (1, None) => String::new(),
                        (count, _) if copies.is_varied => format!(" {} more are like it.", count - 1),
                        (count, _) => format!(" This holds for {count}."),
                    };
                    self.outcome(tag, copies) + &which
                };
                (format!("It has {total} copies.\n\n{}", bullets(all.iter().map(bullet))), None)
            }
        };
        let origin = from.into_iter().chain(way).join(" ");
        [outcome, origin].into_iter().filter(|paragraph| !paragraph.is_empty()).collect()
    }

    fn outcome(&self, tag: Tag, copies: &Copies) -> String {
        let name = copies.holder.as_ref().map(|holder| holder.name);
        let code = name.map(|name| inline_code(&name.to_string())).unwrap_or_default();
        let renamed =
            if name.is_some_and(|name| name.tag != tag) { format!(", as {code}") } else { String::new() };
        let outcome = match (copies.outcome, &copies.holder) {
            (Outcome::Kept, _) => return format!("Still computed after optimisation{renamed}."),
            (Outcome::Constant(value), _) => format!("Optimised to {}", inline_code(&value.to_string())),
            (Outcome::Same, _) => format!("Optimised to {code}"),
            (Outcome::Inlined, _) => return format!("Inlined, and still computed{renamed}."),
            (Outcome::Hoisted, _) => format!("Hoisted{renamed}"),
            (Outcome::Fused, Some(holder)) => {
                return format!(
                    "Fused into {}, by {}.",
                    self.markdown(&self.statements.soac(holder)),
                    copies.rule
                );
            }
            (Outcome::Flattened, _) => "Flattened".to_owned(),
            (Outcome::OptimisedAway, _) => "Optimised away".to_owned(),
            (Outcome::Dead, _) => "Removed".to_owned(),
            _ => format!("Rewritten{renamed}"),
        };
        format!("{outcome} ({}).", prose(copies.rule))
    }

    fn markdown(&self, phrase: &Phrase) -> String {
        phrase.render(prose, inline_code, |range| {
            format!("line {}", db::line_number(self.db, self.file, range.start()))
        })
    }
}

fn sentence(mut text: String) -> String {
    if let Some(initial) = text.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    text + "."
}
