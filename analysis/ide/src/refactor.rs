//! Edits that keep the meaning of a program.

pub(crate) mod fresh;
pub(crate) mod layout;
mod provenance;

use syntax::TextRange;

use crate::{File, Snapshot, TextEdit};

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

    /// Editors keep this in their key bindings, so it never changes.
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
}

impl Snapshot {
    /// What makes sense to offer at this cursor or selection. It may yet be refused.
    pub fn refactorings(&self, file: File, range: TextRange) -> Vec<Refactoring> {
        Refactoring::ALL.into_iter().filter(|&it| self.refactor(file, range, it).is_ok()).collect()
    }

    /// The edits are in the order of the text, and do not overlap.
    pub fn refactor(
        &self,
        file: File,
        range: TextRange,
        refactoring: Refactoring,
    ) -> Result<Vec<TextEdit>, Refusal> {
        match refactoring {
            Refactoring::StripProvenance => provenance::strip(self.text(file), self.root(file), range),
            _ => Err(Refusal::NotHere("this cannot be done here")),
        }
    }
}
