//! The occurrences of variables that consume them.
//!
//! Unlike the checker, this goes on after a fault: what cannot be consumed is still marked where the code
//! tries to.

use ir::{Aliasing, Effect, SignatureTable};
use lower::Located;
use rustc_hash::FxHashSet;
use syntax::{TextRange, TextSize};

use db::{Db, File, FunctionItem};

/// The consuming occurrences in some part of a file.
pub(super) struct Consumers {
    /// A name is known by its end, as a star before it may or may not belong to it.
    ends: FxHashSet<TextSize>,
}

impl Consumers {
    /// Covers at least `range`.
    pub(super) fn new(db: &dyn Db, file: File, range: TextRange) -> Consumers {
        let root = db::lowered(db, file).root();
        let constants = root.children_in(range).filter(|item| item.stm().is_some());
        let mut ends: FxHashSet<TextSize> =
            constants.flat_map(|it| ends_in(it, signatures(db, file))).collect();
        for (place, function) in super::functions_in(db, file, range) {
            let own = in_function(db, function).iter().map(|end| place.start() + end);
            ends.extend(own.filter(|&end| end >= range.start()));
        }
        Consumers { ends }
    }

    pub(super) fn contains(&self, name: TextRange) -> bool {
        self.ends.contains(&name.end())
    }
}

#[salsa::tracked]
fn signatures(db: &dyn Db, file: File) -> SignatureTable {
    SignatureTable::new(&db::lowered(db, file).program)
}

/// Relative to the start of the function.
#[salsa::tracked(returns(deref))]
fn in_function<'db>(db: &'db dyn Db, function: FunctionItem<'db>) -> Vec<TextSize> {
    ends_in(function.located(db), signatures(db, function.file(db)))
}

fn ends_in(item: Located<'_>, signatures: &SignatureTable) -> Vec<TextSize> {
    let mut ends = Vec::new();
    let mut loans = Vec::new();
    for located in item.descendants_in(item.range()) {
        db::unwind_if_cancelled();
        let Some(stm) = located.stm() else { continue };
        stm.exp.for_each_effect(signatures, |effect| match effect {
            Effect::Consumes(operand) => ends.push(located.part(operand.part).end()),
            Effect::Lends { operand, param } => loans.push((param.name, located.part(operand.part).end())),
            _ => {}
        });
    }
    if !loans.is_empty() {
        let stms = item
            .function()
            .map_or(item.stm().map(std::slice::from_ref).unwrap_or_default(), |it| &it.body.stms);
        let consumption = Aliasing::of_statements(stms, signatures).consumption();
        ends.extend(loans.into_iter().filter(|&(param, _)| consumption.contains(param)).map(|(_, end)| end));
    }
    ends
}
