//! What a file consists of: kinds of token, symbols, calls, and ranges to fold or select.

pub(crate) mod calls;
mod consumption;
mod folding;
mod highlights;
mod modifiers;
mod outline;
mod roles;
mod search;
mod selection;
mod tokens;

use syntax::{TextRange, TextSize};

pub use self::calls::Calls;
pub use self::folding::{Fold, FoldKind};
pub use self::highlights::{Access, Highlight};
pub use self::modifiers::{Modifier, Modifiers};
pub use self::outline::{Symbol, SymbolKind};
pub use self::search::{FoundSymbol, Rank};
pub use self::tokens::{SemanticToken, TokenKind};
use crate::{File, Snapshot};
use db::{Db, FunctionItem};

impl Snapshot {
    /// The tokens that overlap `range`, in order. Punctuation is left out.
    pub fn semantic_tokens(&self, file: File, range: TextRange) -> Vec<SemanticToken> {
        tokens::semantic_tokens(&self.db, file, range)
    }

    /// Opaque types, constants and functions, with the kernels, SOACs and loops in them.
    pub fn outline(&self, file: File) -> Vec<Symbol> {
        outline::outline(self.root(file))
    }

    /// The symbols of the outline whose names hold the letters of `query` in order. They are not sorted
    /// by rank.
    pub fn search_symbols(&self, file: File, query: &str) -> Vec<FoundSymbol> {
        search::search(self.outline(file), query)
    }

    /// Each occurrence of the name at `offset`.
    pub fn highlights(&self, file: File, offset: TextSize) -> Option<Vec<Highlight>> {
        highlights::highlights(&self.db, file, offset)
    }

    /// The function or constant that the name at `offset` stands for.
    pub fn call_item(&self, file: File, offset: TextSize) -> Option<Symbol> {
        calls::item_at(&self.db, file, offset)
    }

    /// The function or constant of this name that is nearest to where it was before any edits.
    pub fn call_item_named(&self, file: File, name: &str, near: TextSize) -> Option<Symbol> {
        calls::item_named(self.root(file), name, near)
    }

    pub fn incoming_calls(&self, file: File, callee: &Symbol) -> Vec<Calls> {
        calls::incoming(self.root(file), callee)
    }

    /// Built-in functions are left out, as they have no place in the file.
    pub fn outgoing_calls(&self, file: File, caller: &Symbol) -> Vec<Calls> {
        calls::outgoing(self.root(file), caller)
    }

    /// In the order of the text. At most one starts on each line.
    pub fn folds(&self, file: File) -> Vec<Fold> {
        folding::folds(self.root(file), self.text(file))
    }

    /// Ever larger ranges around `offset`. The last is the whole file.
    pub fn selection_ranges(&self, file: File, offset: TextSize) -> Vec<TextRange> {
        selection::selection_ranges(self.root(file), offset)
    }
}

/// The functions that overlap or touch `range`, each with its place.
fn functions_in(
    db: &dyn Db,
    file: File,
    range: TextRange,
) -> impl Iterator<Item = (TextRange, FunctionItem<'_>)> {
    let places = db::lowered(db, file).root().children().filter(|item| item.function().is_some());
    let all = places.map(|item| item.range()).zip(db::functions(db, file).iter().copied());
    all.filter(move |(place, _)| place.intersect(range).is_some())
}
