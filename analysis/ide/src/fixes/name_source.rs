//! Puts `name_source` above every tag.

use super::{Fault, Fix};
use crate::fresh::{self, FreshTags};

impl Fault<'_> {
    pub(super) fn set_name_source(&self) -> Option<Fix> {
        let next = FreshTags::new(self.db, self.file).supply.next_tag();
        if self.lowered.program.name_source.is_some() {
            let edit = fresh::set_name_source(self.parse.root(), next)?;
            return Some(self.fix(format!("Raise `name_source` to {}", next.0), [edit]));
        }
        let edit = fresh::add_name_source(self.parse, next)?;
        Some(self.fix(format!("Add `{}`", edit.new_text.trim_end()), [edit]))
    }
}
