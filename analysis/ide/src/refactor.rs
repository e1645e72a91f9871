//! Edits that keep the meaning of a program.
//!
//! Each refactoring first finds its target, which is cheap and decides whether it is offered. Those that
//! replace names edit the places that a substitution changes. Those that rewrite code print new IR, and `patch`
//! makes small edits of it.

mod dead_code;
mod extract;
mod fresh_tags;
mod guard;
mod inline_call;
mod inline_variable;
mod optimise;
mod patch;
mod provenance;
mod renumber;
mod site;
#[cfg(test)]
mod tests;

use ir::{Name, Symbol};
use syntax::TextRange;

use self::site::Site;
use crate::{File, Snapshot, TextEdit, fresh};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Refactoring {
    InlineVariable,
    InlineCall,
    ExtractFunction,
    FreshTags,
    RemoveDeadCode,
    ApplyOptimiser,
    StripProvenance,
    RenumberTags,
}

/// Why a refactoring was not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    NotHere(&'static str),
    #[error("`{0}` has errors")]
    FunctionErrors(Symbol),
    #[error("the top level of the file has errors")]
    TopLevelErrors,
    #[error("`{0}` is computed, and an operand can only be a variable or a constant")]
    NotACopy(Name),
    #[error("the uses of `{0}` would lose its certificates or attributes")]
    Annotated(Name),
    #[error("`{0}` is used after `while` or in `copy`, where a constant cannot stand")]
    NeedsVariable(Name),
    #[error("`{0}` and `{1}` are not in the same place in memory")]
    OtherMemory(Name, Name),
    #[error("`{0}` has no body in this file")]
    NoBody(Symbol),
    #[error("`{0}` is an accumulator, which cannot be passed to or from a function")]
    Accumulator(Name),
    #[error("a function that a kernel calls can only work on scalars")]
    InKernel,
    #[error("the function would consume `{0}`, which shares memory with its argument `{1}`")]
    ConsumesAlias(Name, Name),
    #[error("the result would be wrong: {0}")]
    WouldBreak(String),
}

impl Refactoring {
    pub const ALL: [Refactoring; 8] = [
        Refactoring::InlineVariable,
        Refactoring::InlineCall,
        Refactoring::ExtractFunction,
        Refactoring::FreshTags,
        Refactoring::RemoveDeadCode,
        Refactoring::ApplyOptimiser,
        Refactoring::StripProvenance,
        Refactoring::RenumberTags,
    ];

    /// Users keep this in their key bindings, so it never changes.
    pub fn name(self) -> &'static str {
        match self {
            Refactoring::InlineVariable => "inline-variable",
            Refactoring::InlineCall => "inline-call",
            Refactoring::ExtractFunction => "extract-function",
            Refactoring::FreshTags => "fresh-tags",
            Refactoring::RemoveDeadCode => "remove-dead-code",
            Refactoring::ApplyOptimiser => "apply-optimiser",
            Refactoring::StripProvenance => "strip-provenance",
            Refactoring::RenumberTags => "renumber-tags",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Refactoring::InlineVariable => "Inline variable",
            Refactoring::InlineCall => "Inline call",
            Refactoring::ExtractFunction => "Extract into function",
            Refactoring::FreshTags => "Give the selection fresh tags",
            Refactoring::RemoveDeadCode => "Remove dead code",
            Refactoring::ApplyOptimiser => "Replace function with its optimised form",
            Refactoring::StripProvenance => "Strip provenance",
            Refactoring::RenumberTags => "Renumber tags",
        }
    }

    /// Whether it is about the code at the cursor or in the selection. The others are on offer all through a
    /// function or a file, so an editor should list them only when asked.
    pub fn is_local(self) -> bool {
        use Refactoring::*;
        matches!(self, InlineVariable | InlineCall | ExtractFunction | FreshTags)
    }
}

pub(crate) fn renumber_tags(db: &dyn db::Db, file: File) -> Result<Vec<TextEdit>, Refusal> {
    renumber::renumber(&Site::new(db, file, TextRange::default()))
}

impl Snapshot {
    /// What makes sense to offer at this cursor or selection. It may yet be refused.
    pub fn refactorings(&self, file: File, range: TextRange) -> Vec<Refactoring> {
        let site = &Site::new(&self.db, file, range);
        let is_offered = |refactoring: &Refactoring| match refactoring {
            Refactoring::InlineVariable => inline_variable::find(site).is_ok(),
            Refactoring::InlineCall => inline_call::find(site).is_ok(),
            Refactoring::ExtractFunction => extract::find(site).is_ok(),
            Refactoring::FreshTags => fresh_tags::has_binder(site),
            Refactoring::RemoveDeadCode => dead_code::is_likely(site),
            Refactoring::ApplyOptimiser => optimise::find(site).is_ok(),
            Refactoring::StripProvenance => provenance::is_present(site),
            Refactoring::RenumberTags => renumber::has_variables(site),
        };
        Refactoring::ALL.into_iter().filter(is_offered).collect()
    }

    /// The edits are in the order of the text, and do not overlap.
    pub fn refactor(
        &self,
        file: File,
        range: TextRange,
        refactoring: Refactoring,
    ) -> Result<Vec<TextEdit>, Refusal> {
        let site = &Site::new(&self.db, file, range);
        let mut edits = match refactoring {
            Refactoring::InlineVariable => inline_variable::inline(site),
            Refactoring::InlineCall => inline_call::inline(site),
            Refactoring::ExtractFunction => extract::extract(site),
            Refactoring::FreshTags => fresh_tags::retag(site),
            Refactoring::RemoveDeadCode => dead_code::remove(site),
            Refactoring::ApplyOptimiser => optimise::apply(site),
            Refactoring::StripProvenance => provenance::strip(site),
            Refactoring::RenumberTags => renumber::renumber(site),
        }?;
        edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
        match refactoring {
            // These change no code, and mending one error may bring to light another.
            Refactoring::FreshTags | Refactoring::StripProvenance | Refactoring::RenumberTags => {}
            _ => {
                let result = guard::check(site, &edits)?;
                edits.splice(..0, fresh::name_source_for(&self.db, file, &result));
            }
        }
        Ok(edits)
    }
}
