//! Makes a file fit for its release of the compiler.

use super::{Fault, Fix};
use crate::{refactor, releases};

impl Fault<'_> {
    pub(super) fn convert(&self) -> Option<Fix> {
        let title = format!("Convert the file for Futhark {}", db::dialect(self.db, self.file).release());
        Some(self.fix(title, [releases::convert(self.db, self.file).ok()??]))
    }

    pub(super) fn raise_tags(&self) -> Option<Fix> {
        Some(
            self.fix(
                "Renumber with large tags".to_owned(),
                refactor::renumber_tags(self.db, self.file).ok()?,
            ),
        )
    }
}
