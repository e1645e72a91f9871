//! Whether a release of the compiler can read the file, and work on it.

use check::{Code, Severity};
use ir::{Construct, Form, Part, Program, Release, Tag};
use lower::{Located, Lowered};
use simplify::FIRST_SAFE_TAG;
use syntax::TextRange;

use crate::{Diagnostic, DiagnosticKind};

/// `lowest_tag` is that of the functions. Only the first use of each construct is reported, as one fix converts them all.
pub(crate) fn diagnostics(
    lowered: &Lowered,
    declared: Option<Release>,
    lowest_tag: Option<Tag>,
) -> Vec<Diagnostic> {
    let (program, root) = (&lowered.program, lowered.root());
    let release = declared.unwrap_or(program.dialect.release());
    let constructs = program.dialect.constructs().iter();
    let mut diagnostics: Vec<Diagnostic> = match declared {
        Some(release) => constructs.filter_map(|construct| unread(root, construct, release)).collect(),
        None => constructs.filter_map(|construct| mixed(lowered, construct, release)).collect(),
    };
    let Some(first) = root.syntax().tokens().find(|token| !token.kind().is_trivia()) else {
        return diagnostics;
    };
    if lacks_name_source(program) && !release.needs_large_tags() {
        let message = "without `name_source`, the compiler's fresh names will capture those in the file";
        diagnostics.push(Diagnostic::of_check(
            Code::NameSource,
            Severity::Hint,
            first.range(),
            message.to_owned(),
        ));
    }
    let of_constants = program.consts.iter().flat_map(|stm| &stm.pattern).map(|binding| binding.name.tag);
    if release.needs_large_tags()
        && !program.is_fragment()
        && of_constants.chain(lowest_tag).any(|tag| tag < FIRST_SAFE_TAG)
    {
        let message = "a compiler before 0.25.33 numbers its fresh names from 0, so its passes crash on tags this small, \
                       or miscompile them".to_owned();
        diagnostics.push(Diagnostic::new(DiagnosticKind::SmallTags, Severity::Hint, first.range(), message));
    }
    diagnostics
}

/// Only a whole dump, in the forms of a compiler that reads `name_source`, is said to lack it. The form with aliases
/// never has it, and no compiler reads that.
pub fn lacks_name_source(program: &Program) -> bool {
    let is_read = program.dialect.shows(Form::SingleEntryResult) && !program.dialect.shows(Form::Aliases);
    is_read && program.types.is_some() && !program.dialect.shows(Form::NameSource)
}

fn unread(root: Located<'_>, construct: Construct, release: Release) -> Option<Diagnostic> {
    if construct.is_read_by(release) {
        return None;
    }
    let why = match construct.is_only_printed() {
        true => "which the compiler only prints".to_owned(),
        false => format!("which is for {}", construct.releases()),
    };
    let message = format!("Futhark {release} cannot read {}, {why}", construct.description());
    Some(Diagnostic::new(DiagnosticKind::Release, Severity::Error, first_use(root, construct)?, message))
}

/// `release` is one that has most of the file's constructs.
fn mixed(lowered: &Lowered, construct: Construct, release: Release) -> Option<Diagnostic> {
    if construct.releases().contains(release) {
        return None;
    }
    let excludes = |other: &Construct| other.releases().intersection(construct.releases()).bounds().is_none();
    let other = lowered.program.dialect.constructs().iter().find(excludes)?;
    let [this, that] = [construct, other].map(|it| format!("{} is for {}", it.description(), it.releases()));
    let message = format!("no compiler reads this mix of forms: {this}, but {that}");
    let mut diagnostic = Diagnostic::new(
        DiagnosticKind::Release,
        Severity::Warning,
        first_use(lowered.root(), construct)?,
        message,
    );
    diagnostic.related.extend(first_use(lowered.root(), other).map(|range| (range, that)));
    Some(diagnostic)
}

fn first_use(root: Located<'_>, construct: Construct) -> Option<TextRange> {
    let user = root.users_of(construct).next()?;
    let of_statement = user.stm().map(|stm| match construct {
        Construct::Provenance => Part::WHOLE,
        Construct::Aliases => stm.pattern_part,
        _ => stm.exp_part,
    });
    let of_header = || Some(user.function()?.entry.as_ref()?.part);
    Some(user.part(of_statement.or_else(of_header).unwrap_or(Part::WHOLE)))
}
