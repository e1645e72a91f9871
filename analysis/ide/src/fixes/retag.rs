//! Gives a fresh tag to a variable whose tag is taken, and to its uses.

use db::resolve::Resolver;

use super::{Fault, Fix};
use crate::fresh::FreshTags;
use crate::substitution;

impl Fault<'_> {
    pub(super) fn retag(&self) -> Option<Fix> {
        let (binder, mut resolver) = (self.token(self.diagnostic.range)?, Resolver::new(self.db, self.file));
        let variable = resolver.resolve(binder)?;
        let mut tags = FreshTags::new(self.db, self.file);
        let fresh = tags.fresh_for(binder.text());
        if tags.has_run_out() {
            return None;
        }
        let occurrences = resolver.occurrences(variable).into_iter();
        let edits = substitution::rename(self.db, self.file, occurrences.map(|it| (it, fresh)));
        let edits = edits.into_iter().chain(tags.name_source_edit());
        Some(self.fix(format!("Give it a fresh tag, as `{fresh}`"), edits))
    }
}
