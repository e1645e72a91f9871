//! What can be written at the cursor.

mod attributes;
pub(crate) mod cursor;
pub(crate) mod forms;
pub(crate) mod scope;
mod signature;
pub(crate) mod site;
pub(crate) mod snippet;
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
use self::site::{Section, Site};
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

/// These often end a line. Nothing is offered at them, so that Enter starts a new line and takes no completion.
const LINE_ENDINGS: [&str; 8] = ["=", "->", "fun", "then", "else", "true", "false", "nilFn"];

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
        let just_typed = cursor.just_typed(text);
        if LINE_ENDINGS.contains(&just_typed) {
            return None;
        }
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
            snippet_break: snippet_break(text, cursor.word.start()),
            items: Vec::new(),
        };
        completer.complete(Site::at(&cursor, &scope, &lowered.program)?);
        let mut items = completer.items;
        items.sort_by_key(|(fit, _)| *fit);
        let may_close = !just_typed.is_empty() && LINE_ENDINGS.iter().any(|it| it.starts_with(just_typed));
        let is_incomplete = items.len() > MAX_ITEMS || may_close;
        let items = items.into_iter().take(MAX_ITEMS).map(|(_, item)| item).collect();
        Some(Completions { range: cursor.word, items, is_incomplete })
    }
}

/// A name as it must be written, with the line breaks that boxed source text may have.
pub(crate) fn spelling(name: Name) -> String {
    format!("{}_{}", name.base, name.tag.0)
}

/// Editors indent the later lines of a snippet as far as its first line is. This takes them on to the column where it starts.
fn snippet_break(text: &str, start: TextSize) -> String {
    let line = text[..start.into()].rsplit(layout::LINE_BREAKS).next().unwrap_or_default();
    let code = line.trim_start_matches(|c: char| c.is_whitespace() || c == layout::BYTE_ORDER_MARK);
    format!("{}{}", layout::line_end(text), " ".repeat(code.chars().count()))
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
    snippet_break: String,
    items: Vec<(Fit, Completion)>,
}

impl<'a> Completer<'a> {
    fn complete(&mut self, site: Site) {
        match site {
            Site::Item(section) => self.items(section),
            Site::Statement { ending } => {
                self.statements();
                self.word(Fit::Other, CompletionKind::Keyword, ending, None);
            }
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

    fn items(&mut self, section: Section) {
        let defaults = Defaults::new(&[], None);
        let program = (section == Section::EmptyFile).then(|| templates::program(self.dialect));
        for template in program.into_iter().chain(templates::functions(self.dialect)) {
            self.template(Fit::Exact, &template, &defaults);
        }
        if section != Section::Functions {
            self.statements();
        }
    }

    fn statements(&mut self) {
        let defaults = Defaults::new(&self.live(), None);
        for template in templates::statements(self.dialect, self.rep) {
            self.template(Fit::Exact, &template, &defaults);
        }
    }

    fn expressions(&mut self, wanted: &Wanted) {
        let (live, dialect, rep) = (self.live(), self.dialect, self.rep);
        self.variables(&live, wanted);
        if self.has_arguments {
            for form in forms::all(rep, dialect) {
                self.word(Fit::Near, CompletionKind::Operation, form.word, form.label());
            }
        } else {
            let defaults = Defaults::new(&live, wanted.element());
            templates::expressions(dialect, rep).for_each(|it| self.template(Fit::Near, &it, &defaults));
        }
        let mut scalar_ops: Vec<ScalarOp> = ScalarOp::all(dialect).collect();
        let fit = |op: &ScalarOp| wanted.fit(&Type::prim(op.result()));
        if self.has_arguments {
            scalar_ops = scalar_ops.into_iter().sorted_by_key(fit).unique_by(|op| op.word()).collect();
        }
        for op in scalar_ops {
            let label = if self.has_arguments { op.word() } else { op.label() };
            self.call(fit(&op), CompletionKind::Operation, &label, op.signature().label, op.snippet(&[]));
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
                self.call(
                    fit,
                    CompletionKind::Function,
                    &name,
                    callee.signature().label,
                    callee.snippet(&[]),
                );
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
        let marked = snippet.marked.replace('\n', &self.snippet_break);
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
