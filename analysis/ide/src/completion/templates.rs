//! Snippets for programs, functions, statements and operations.
//!
//! In a template, `%x` is a variable with a fresh tag. The places to fill in are `$x`, which starts with a default that
//! fits the scope, `&x`, which starts as `%x`, and text in backticks.

mod operations;

use std::sync::LazyLock;

use ir::prim::BinKind;
use ir::{Binding, Construct, Dialect, Name, PrimType, Rep, Scalar};
use regex_lite::Regex;
use rustc_hash::FxHashMap;

use super::forms;
use super::snippet::Snippet;
use crate::fresh::FreshTags;

pub(super) struct Template {
    pub(super) word: &'static str,
    pub(super) meaning: &'static str,
    /// The pattern of a statement that has this expression.
    pattern: &'static str,
    text: String,
}

/// The texts that the tab stops start with. They come from the nearest variables, so that the snippet checks.
pub(super) struct Defaults {
    scalar: PrimType,
    element: PrimType,
    condition: String,
    size: String,
    array: Option<Name>,
}

const SCALAR: &str = "%res : $type";

const FUNCTION_BODY: &str = "(%x : $type)\n  : {$type} = {\n  let {%y : $type} =\n    &x\n  in {%y}\n}";

pub(super) fn program(dialect: Dialect) -> Template {
    let header = if has(dialect, Construct::NameSource) { "name_source {100}\n\n" } else { "" };
    let text = format!("{header}types {{\n\n}}\n\n\n\n{}\n", entry_point(dialect));
    Template { word: "program", meaning: "a whole program with an entry point", pattern: "", text }
}

pub(super) fn functions(dialect: Dialect) -> [Template; 2] {
    [
        Template {
            word: "fun",
            meaning: "a function",
            pattern: "",
            text: format!("fun\n  `f` {FUNCTION_BODY}"),
        },
        Template { word: "entry", meaning: "an entry point", pattern: "", text: entry_point(dialect) },
    ]
}

fn entry_point(dialect: Dialect) -> String {
    let result = if has(dialect, Construct::SingleResult) { "$type" } else { "{$type}" };
    format!("entry(\"`main`\",\n      {{x: $type}},\n      {result})\n  entry_`main` {FUNCTION_BODY}")
}

/// One for each operation that has a keyword.
pub(super) fn expressions(dialect: Dialect, rep: Rep) -> impl Iterator<Item = Template> {
    forms::all(rep, dialect).filter_map(move |form| {
        let (meaning, pattern, text) = operations::sketch(form.operation, dialect, rep)?;
        Some(Template { word: form.word, meaning, pattern, text })
    })
}

pub(super) fn statements(dialect: Dialect, rep: Rep) -> Vec<Template> {
    let plain =
        Template { word: "let", meaning: "bind a value", pattern: SCALAR, text: "$initial".to_owned() };
    // Nothing tells which block a new array should be in.
    let needs_no_block = |template: &Template| !rep.has_memory() || !template.pattern.contains('[');
    let bind = |template: Template| Template {
        text: format!("let {{{}}} =\n  {}", template.pattern, indent(&template.text, 2)),
        ..template
    };
    std::iter::once(plain).chain(expressions(dialect, rep)).filter(needs_no_block).map(bind).collect()
}

fn has(dialect: Dialect, construct: Construct) -> bool {
    construct.releases().contains(dialect.release())
}

impl Defaults {
    /// The nearest of the `live` variables comes first.
    pub(super) fn new(live: &[&Binding], wanted: Option<PrimType>) -> Defaults {
        let is_number = |ty: &PrimType| ty.is_int() || ty.is_float();
        let array =
            live.iter().find(|it| it.ty.rank() == 1 && it.ty.element().as_ref().is_some_and(is_number));
        let condition = live.iter().find(|it| it.ty.as_prim() == Some(PrimType::Bool));
        let element = array.and_then(|it| it.ty.element()).or(wanted.filter(is_number));
        Defaults {
            scalar: wanted.unwrap_or(PrimType::I32),
            element: element.unwrap_or(PrimType::I32),
            condition: condition.map_or("true".to_owned(), |it| it.name.to_string()),
            size: array.map_or("1i64".to_owned(), |it| it.ty.shape()[0].to_string()),
            array: array.map(|it| it.name),
        }
    }

    /// `None` for an array that the user must name.
    fn get(&self, key: &str) -> Option<String> {
        let add = if self.element.is_float() { BinKind::FAdd } else { BinKind::Add };
        Some(match key {
            "type" => self.scalar.to_string(),
            "element" => self.element.to_string(),
            "initial" | "then" | "else" => Scalar::zero(self.scalar).to_string(),
            "neutral" | "value" => Scalar::zero(self.element).to_string(),
            "index" => Scalar::i64(0).to_string(),
            "add" => add.at(self.element).to_string(),
            "condition" => self.condition.clone(),
            "size" => self.size.clone(),
            "array" => self.array?.to_string(),
            _ => return None,
        })
    }
}

impl Template {
    pub(super) fn fill(&self, defaults: &Defaults, tags: &mut FreshTags<'_>) -> Snippet {
        static HOLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("[%$&][a-z]+|`[^`]*`").expect("the regex is valid"));
        let mut names: FxHashMap<&str, Name> = FxHashMap::default();
        let (mut snippet, mut copied) = (Snippet::default(), 0);
        for hole in HOLE.find_iter(&self.text) {
            snippet.text(&self.text[copied..hole.start()]);
            copied = hole.end();
            let (sigil, key) = hole.as_str().split_at(1);
            let mut fresh = || *names.entry(key).or_insert_with(|| tags.fresh(key));
            match (sigil, key) {
                ("%", "res") => snippet.place(key, key).text(&format!("_{}", fresh().tag.0)),
                ("`", _) => snippet.place(hole.as_str(), key.trim_end_matches('`')),
                ("&", _) => snippet.place(hole.as_str(), &fresh().to_string()),
                ("%", _) => snippet.text(&fresh().to_string()),
                _ => snippet.place(key, &defaults.get(key).unwrap_or_else(|| fresh().to_string())),
            };
        }
        snippet.text(&self.text[copied..]);
        snippet
    }
}

fn indent(text: &str, columns: usize) -> String {
    text.replace('\n', &format!("\n{:columns$}", ""))
}
