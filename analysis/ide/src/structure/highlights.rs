//! The occurrences of a name, each with what it does to the variable.

use db::{Db, File};
use syntax::{TextRange, TextSize};

use super::consumption::Consumers;
use crate::navigation::{self, Reference};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Highlight {
    pub range: TextRange,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Bind,
    Read,
    Consume,
}

pub(super) fn highlights(db: &dyn Db, file: File, offset: TextSize) -> Option<Vec<Highlight>> {
    let references = navigation::references(db, file, offset)?;
    let consumers = Consumers::new(db, file, references.first()?.range.cover(references.last()?.range));
    let highlight = |Reference { range, is_definition }| {
        let usage = if consumers.contains(range) { Access::Consume } else { Access::Read };
        Highlight { range, access: if is_definition { Access::Bind } else { usage } }
    };
    Some(references.into_iter().map(highlight).collect())
}

#[cfg(test)]
mod tests {
    use super::Access::*;
    use crate::fixture;

    #[test]
    fn reading_is_told_from_consuming_and_binding() {
        let (snapshot, file, offset) = fixture::position(
            "fun other (xs_1 : i8) : {i8} = { {xs_1} }
fun f (xs_1 : *[2i64]i8) : {[2i64]i8} = {
  let {x_2 : i8} = $0xs_1[0i64]
  let {ys_3 : [2i64]i8} = xs_1 with [1i64] = x_2
  in {ys_3}
}",
        );
        let highlights = snapshot.highlights(file, offset).unwrap();
        assert_eq!(highlights.iter().map(|it| it.access).collect::<Vec<_>>(), [Bind, Read, Consume]);
        assert_eq!(highlights[1].range.start(), offset);
    }
}
