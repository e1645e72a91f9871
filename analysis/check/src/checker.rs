//! The state of a check, and how it reports.

use ir::{LevelKind, Name, Operand, OwnerId, Part, Place, PrimType, Rule, Symbol, Type};

use crate::aliases::{Aliases, Death};
use crate::diagnostic::counted;
use crate::scope::{Scope, VarId};
use crate::summary::Skipping;
use crate::{Code, Diagnostic, Environment, Rules, Severity};

pub(crate) struct Checker<'a> {
    pub(crate) environment: &'a dyn Environment,
    pub(crate) rules: Rules,
    pub(crate) scope: Scope<'a>,
    pub(crate) aliases: Aliases,
    /// Each time that a variable died while it was in scope, in whichever branch.
    pub(crate) deaths: Vec<(VarId, Death)>,
    /// Each variable that was named where it was consumed, but for the arguments without a star, of which the compiler's
    /// analysis of aliases does not know.
    pub(crate) consumed: Vec<VarId>,
    /// Whether the code makes a view in which two indices are one element.
    pub(crate) has_overlapping_view: bool,
    /// Whether a result of the function may be a constant, or a view of one.
    pub(crate) returns_constant: bool,
    pub(crate) owner: Owner,
    /// The level of the innermost kernel.
    pub(crate) level: Option<LevelKind>,
    /// Variables at a lesser depth than this belong to someone else, whom the text describes.
    pub(crate) barrier: (u32, &'static str),
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Counts muted diagnostics as well as shown ones.
    pub(crate) reported: usize,
    pub(crate) callees: Vec<Symbol>,
    pub(crate) skipping: Option<Skipping<'a>>,
    pub(crate) statements_checked: usize,
    pub(crate) cancel: &'a dyn Fn(),
}

/// The statement or item that is being checked.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub(crate) id: OwnerId,
    /// After a syntax error, what the statement seems to say is not worth a remark.
    pub(crate) muted: bool,
    pub(crate) errors: usize,
}

impl Owner {
    pub(crate) fn new(id: OwnerId, muted: bool) -> Owner {
        Owner { id, muted, errors: 0 }
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn new(environment: &'a dyn Environment, owner: Owner, scope: Scope<'a>) -> Checker<'a> {
        Checker {
            environment,
            rules: environment.rules(),
            scope,
            aliases: Aliases::default(),
            deaths: Vec::new(),
            consumed: Vec::new(),
            has_overlapping_view: false,
            returns_constant: false,
            owner,
            level: None,
            barrier: (0, ""),
            diagnostics: Vec::new(),
            reported: 0,
            callees: Vec::new(),
            skipping: None,
            statements_checked: 0,
            cancel: &|| {},
        }
    }

    pub(crate) fn place(&self, part: Part) -> Place {
        self.owner.id.at(part)
    }

    pub(crate) fn report(&mut self, diagnostic: Diagnostic) {
        self.owner.errors += usize::from(diagnostic.severity == Severity::Error);
        self.reported += 1;
        if !self.owner.muted {
            self.diagnostics.push(diagnostic);
        }
    }

    pub(crate) fn say(&mut self, severity: Severity, code: Code, part: Part, message: String) {
        self.report(Diagnostic::new(code, severity, self.place(part), message));
    }

    pub(crate) fn error(&mut self, code: Code, part: Part, message: String) {
        self.say(Severity::Error, code, part, message);
    }

    pub(crate) fn warn(&mut self, code: Code, part: Part, message: String) {
        self.say(Severity::Warning, code, part, message);
    }

    /// The severity of breaking a rule that only some releases of the compiler have.
    pub(crate) fn error_in(&self, rule: Rule) -> Severity {
        if rule.releases().contains(self.rules.release) { Severity::Error } else { Severity::Warning }
    }

    /// Whether `f` finds no error in the current statement.
    pub(crate) fn passes(&mut self, f: impl FnOnce(&mut Self)) -> bool {
        let before = self.owner.errors;
        f(self);
        self.owner.errors == before
    }

    /// Reads the operand, and yields its type.
    pub(crate) fn operand(&mut self, operand: &Operand) -> Type {
        if let Operand::Var(name) = operand {
            return self.variable(*name);
        }
        ir::operand_type(operand, &|_| Type::MISSING)
    }

    pub(crate) fn variable(&mut self, name: Name) -> Type {
        self.read(name, Severity::Error)
    }

    /// The type of an operand that has been checked already.
    pub(crate) fn type_of(&self, operand: &Operand) -> Type {
        ir::operand_type(operand, &|name| self.scope.type_of(name))
    }

    pub(crate) fn expect(&mut self, operand: &Operand, expected: &Type) {
        self.expect_or(Severity::Error, operand, expected);
    }

    pub(crate) fn expect_or(&mut self, severity: Severity, operand: &Operand, expected: &Type) {
        let found = self.operand(operand);
        if !found.agrees_with(expected) {
            self.report(self.wrong_operand(severity, operand, &format!("`{}`", expected.plain())));
        }
    }

    pub(crate) fn expect_prim(&mut self, operand: &Operand, expected: PrimType) {
        self.expect(operand, &Type::prim(expected));
    }

    pub(crate) fn expect_sizes<'o>(&mut self, sizes: impl IntoIterator<Item = &'o Operand>) {
        sizes.into_iter().for_each(|size| self.expect(size, &Type::I64));
    }

    pub(crate) fn wrong_operand(&self, severity: Severity, operand: &Operand, expected: &str) -> Diagnostic {
        let message =
            format!("expected {expected}, found `{operand}` of type `{}`", self.type_of(operand).plain());
        let diagnostic = Diagnostic::new(Code::TypeMismatch, severity, self.place(operand.part()), message);
        match operand.as_var().and_then(|name| self.scope.find(name)) {
            Some(var) => {
                diagnostic.with_related(self.scope[var].place(), format!("`{operand}` is bound here"))
            }
            None => diagnostic,
        }
    }

    /// Reports a list of the wrong length, and says why so many were expected.
    pub(crate) fn expect_count(
        &mut self,
        part: Part,
        noun: &str,
        expected: usize,
        found: usize,
        why: &str,
    ) -> bool {
        if expected != found {
            self.error(
                Code::CountMismatch,
                part,
                format!("expected {} {why}, found {found}", counted(expected, noun)),
            );
        }
        expected == found
    }

    /// Compares a type that is written out with the one that `source` calls for.
    pub(crate) fn expect_annotation(&mut self, written: &Type, expected: &Type, source: &str) -> bool {
        self.expect_annotation_or(Severity::Error, written, expected, source)
    }

    pub(crate) fn expect_annotation_or(
        &mut self,
        of_sizes: Severity,
        written: &Type,
        expected: &Type,
        source: &str,
    ) -> bool {
        let agrees = written.agrees_with(expected);
        if !agrees {
            let message = format!("expected `{}` {source}, found `{}`", expected.plain(), written.plain());
            self.wrong_annotation(of_sizes, written, expected, message);
        }
        agrees
    }

    /// If only a size differs, that alone is blamed, with the severity `of_sizes`.
    pub(crate) fn wrong_annotation(
        &mut self,
        of_sizes: Severity,
        written: &Type,
        expected: &Type,
        message: String,
    ) {
        let same_but_sizes = (written.element(), written.rank()) == (expected.element(), expected.rank());
        let size = written
            .shape()
            .iter()
            .zip(expected.shape())
            .find(|(a, b)| same_but_sizes && !ir::sizes_agree(a, b));
        match size {
            Some((size, _)) => self.say(of_sizes, Code::TypeMismatch, size.part(), message),
            None => self.error(Code::TypeMismatch, written.part, message),
        }
    }

    pub(crate) fn expect_annotations(
        &mut self,
        written: &[Type],
        list: Part,
        expected: &[Type],
        source: &str,
    ) {
        if self.expect_count(list, "type", expected.len(), written.len(), source) {
            for (written, expected) in written.iter().zip(expected) {
                self.expect_annotation(written, expected, source);
            }
        }
    }
}
