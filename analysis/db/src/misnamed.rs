//! A dump that is read as another representation than its own has an error on nearly every line. One message says more.

use check::{Code, Severity};
use ir::Rep;

use crate::Diagnostic;

/// Fewer errors than this may be slips, which are best marked where they are.
const MANY: usize = 3;

/// The one error that stands for all of them, if `own`, which the file's constructs point to, explains them.
pub(crate) fn summary(diagnostics: &[Diagnostic], read_as: Rep, own: Rep) -> Option<Diagnostic> {
    let lacks_memory = read_as.has_memory() && !own.has_memory();
    let is_misfit =
        |code: Code| code == Code::NotInRepresentation || (lacks_memory && code == Code::MemoryBlock);
    let misfits = || diagnostics.iter().filter(|it| it.checked_code().is_some_and(is_misfit));
    let first = misfits()
        .min_by_key(|it| it.range.start())
        .filter(|_| own != read_as && misfits().count() >= MANY)?;
    let (own, read_as) = (own.name(), read_as.name());
    let message = format!(
        "this looks like a {own} dump, but it is read as {read_as}: give it the extension `.fut_{own}`, or choose that representation"
    );
    let mut summary = Diagnostic::of_check(Code::NotInRepresentation, Severity::Error, first.range, message);
    summary.related.push((first.range, first.message.clone()));
    Some(summary)
}
