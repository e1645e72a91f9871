//! What can be written at the cursor.

mod attributes;
pub(crate) mod cursor;
pub(crate) mod forms;
pub(crate) mod scope;
mod signature;
pub(crate) mod site;
mod snippet;
mod templates;
#[cfg(test)]
mod tests;
pub(crate) mod wanted;

use ir::{Binding, Builtin, Name, PrimType, Program, Rep, Type};
use itertools::Itertools;

pub use self::signature::SignatureHelp;

use self::cursor::Cursor;
use self::forms::{Callee, ScalarOp};
use self::scope::Scope;
use self::site::Site;
use self::snippet::Snippet;
use self::templates::{Defaults, Template};
use self::wanted::{Fit, Wanted};
use crate::fresh::FreshTags;
use crate::hover::operations;
use crate::layout::{self, Layout};
use crate::{File, Snapshot, TextEdit, TextRange, TextSize};
use db::Db;

/// A longer list is cut, and asked for again as the word grows.
const MAX_ITEMS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completions {
    /// The word that an item replaces. It holds the cursor, and lies on one line.
    pub range: TextRange,
    /// The best comes first.
    pub items: Vec<Completion>,
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub detail: Option<String>,
    /// Its later lines are indented for the place where it goes.
    pub text: String,
    /// The same with tab stops, in LSP's syntax. Editors indent its later lines themselves.
    pub snippet: Option<String>,
    /// Raises `name_source` above the fresh tags in the text.
    pub name_source: Option<TextEdit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Variable,
    Function,
    Operation,
    Type,
    Attribute,
    Keyword,
    Snippet,
}

impl Completion {
    /// What the operation, built-in function or attribute means, in Markdown.
    pub fn documentation(&self) -> Option<String> {
        match self.kind {
            CompletionKind::Variable | CompletionKind::Type => None,
            CompletionKind::Attribute => operations::describe_attribute(&self.label).map(str::to_owned),
            CompletionKind::Function => {
                Builtin::from_name(&self.label).and(operations::describe(&self.label))
            }
            _ => operations::describe(self.label.split(' ').next()?),
        }
    }
}

impl Snapshot {
    pub fn completions(&self, file: File, offset: TextSize) -> Option<Completions> {
        let (db, text) = (&self.db, self.text(file));
        let lowered = db::lowered(db, file);
        let cursor = Cursor::at(file.parse(db), offset)?;
        let scope = Scope::at(db, file, &cursor);
        let rest_of_line = text[cursor.word.end().into()..].lines().next().unwrap_or_default().trim_start();
        let mut completer = Completer {
            db,
            file,
            program: &lowered.program,
            rep: db::rep(db, file),
            dialect: db::dialect(db, file),
            scope: &scope,
            typed: text[TextRange::new(cursor.word.start(), offset)].to_lowercase(),
            has_arguments: !rest_of_line.is_empty() && !rest_of_line.starts_with("--"),
            layout: Layout::at(text, cursor.word.start()),
            line_end: layout::line_end(text),
            items: Vec::new(),
        };
        completer.complete(Site::at(&cursor, &scope, &lowered.program)?);
        let mut items = completer.items;
        items.sort_by_key(|(fit, _)| *fit);
        let is_incomplete = items.len() > MAX_ITEMS;
        let items = items.into_iter().take(MAX_ITEMS).map(|(_, item)| item).collect();
        Some(Completions { range: cursor.word, items, is_incomplete })
    }
}

/// A name as it must be written, with the line breaks that boxed source text may have.
pub(crate) fn spelling(name: Name) -> String {
    format!("{}_{}", name.base, name.tag.0)
}

struct Completer<'a> {
    db: &'a dyn Db,
    file: File,
    program: &'a Program,
    rep: Rep,
    dialect: ir::Dialect,
    scope: &'a Scope<'a>,
    /// The word up to the cursor, in lower case.
    typed: String,
    /// Whether the line goes on after the word, so that only the word is wanted.
    has_arguments: bool,
    layout: Layout,
    line_end: &'static str,
    items: Vec<(Fit, Completion)>,
}

impl<'a> Completer<'a> {
    fn complete(&mut self, site: Site) {
        match site {
            Site::Statement { ending } => self.statements(ending),
            Site::Expression(wanted) => self.expressions(&wanted),
            Site::Operand(wanted) => self.variables(&self.live(), &wanted),
            Site::Function(wanted) => self.functions(&wanted),
            Site::Type(inferred) => self.types(inferred),
            Site::Attribute(within) => {
                for name in attributes::within(within.as_deref()) {
                    self.word(Fit::Exact, CompletionKind::Attribute, name, None);
                }
            }
        }
    }

    fn live(&self) -> Vec<&'a Binding> {
        self.scope.live(self.db, self.file)
    }

    fn statements(&mut self, ending: &str) {
        let defaults = Defaults::new(&self.live(), None);
        for template in templates::statements(self.dialect, self.rep) {
            self.template(Fit::Exact, &template, &defaults);
        }
        self.word(Fit::Other, CompletionKind::Keyword, ending, None);
    }

    fn expressions(&mut self, wanted: &Wanted) {
        let (live, dialect, rep) = (self.live(), self.dialect, self.rep);
        self.variables(&live, wanted);
        let templates = if self.has_arguments { Vec::new() } else { templates::expressions(dialect, rep) };
        let defaults = Defaults::new(&live, wanted.element());
        templates.iter().for_each(|template| self.template(Fit::Near, template, &defaults));
        for form in forms::all(rep, dialect) {
            if templates.iter().all(|template| template.word != form.word) {
                self.word(Fit::Near, CompletionKind::Operation, form.word, form.label());
            }
        }
        let mut scalar_ops: Vec<ScalarOp> = ScalarOp::all(dialect).collect();
        let fit = |op: &ScalarOp| wanted.fit(&Type::prim(op.result()));
        if self.has_arguments {
            scalar_ops = scalar_ops.into_iter().sorted_by_key(fit).unique_by(|op| op.word()).collect();
        }
        for op in scalar_ops {
            let label = if self.has_arguments { op.word() } else { op.label() };
            self.call(fit(&op), CompletionKind::Operation, &label, op.signature().label, op.snippet());
        }
    }

    fn variables(&mut self, live: &[&Binding], wanted: &Wanted) {
        let by_fit =
            live.iter().map(|binding| (wanted.fit(&binding.ty), binding)).sorted_by_key(|(fit, _)| *fit);
        let named = by_fit.map(|(fit, binding)| (fit, spelling(binding.name), binding));
        let best = named.filter(|(_, name, _)| self.matches(name)).take(MAX_ITEMS + 1).collect_vec();
        for (fit, name, binding) in best {
            self.word(fit, CompletionKind::Variable, &name, Some(binding.ty.plain().to_string()));
        }
    }

    fn functions(&mut self, wanted: &Wanted) {
        let defined = self.program.functions.iter().map(|function| Callee::Defined(&function.signature));
        let builtins = forms::builtins(self.dialect);
        for callee in defined.chain(builtins.map(Callee::Builtin)) {
            let (name, fit) = (callee.name(), wanted.fit(&callee.first_result()));
            if self.matches(&name) {
                self.call(fit, CompletionKind::Function, &name, callee.signature().label, callee.snippet());
            }
        }
    }

    fn types(&mut self, inferred: Option<Type>) {
        let arrays = self.scope.bindings().map(|binding| &binding.ty).filter(|ty| !ty.is_prim());
        let in_use = arrays.filter(|ty| !ty.is_missing()).map(Type::plain).unique().take(MAX_ITEMS);
        let types = inferred.into_iter().chain(PrimType::ALL.map(Type::prim)).chain(in_use);
        let memory = self.rep.has_memory().then(|| "mem".to_owned());
        for name in types.map(|ty| ty.to_string()).chain(memory).unique() {
            self.word(Fit::Exact, CompletionKind::Type, &name, None);
        }
    }

    fn template(&mut self, fit: Fit, template: &Template, defaults: &Defaults) {
        let mut tags = FreshTags::new(self.db, self.file);
        let snippet = template.fill(defaults, &mut tags);
        if let Some(item) = self.snippet(fit, CompletionKind::Snippet, template.word, &snippet) {
            item.detail = Some(template.meaning.to_owned());
            item.name_source = tags.name_source_edit();
        }
    }

    fn call(&mut self, fit: Fit, kind: CompletionKind, label: &str, detail: String, snippet: Snippet) {
        if self.has_arguments {
            self.word(fit, kind, label, Some(detail));
        } else if let Some(item) = self.snippet(fit, kind, label, &snippet) {
            item.detail = Some(detail);
        }
    }

    fn snippet(
        &mut self,
        fit: Fit,
        kind: CompletionKind,
        label: &str,
        snippet: &Snippet,
    ) -> Option<&mut Completion> {
        let text = self.layout.fit(&snippet.plain);
        let marked = snippet.marked.replace('\n', self.line_end);
        let item = self.word(fit, kind, label, None)?;
        (item.text, item.snippet) = (text, Some(marked));
        Some(item)
    }

    fn word(
        &mut self,
        fit: Fit,
        kind: CompletionKind,
        word: &str,
        detail: Option<String>,
    ) -> Option<&mut Completion> {
        if !self.matches(word) {
            return None;
        }
        let (label, text) = (word.replace('\n', " "), self.layout.fit(word));
        self.items.push((fit, Completion { label, kind, detail, text, snippet: None, name_source: None }));
        self.items.last_mut().map(|(_, item)| item)
    }

    /// Editors match loosely, so all that has the typed characters in their order is kept.
    fn matches(&self, label: &str) -> bool {
        let mut rest = label.chars().flat_map(char::to_lowercase);
        self.typed.chars().all(|typed| rest.any(|c| c == typed))
    }
}
