//! Snippets for statements and for the expressions that have bodies.
//!
//! In a template, `%x` is a variable with a fresh tag, and `$x` is a place to fill in.

use std::sync::LazyLock;

use ir::prim::BinKind;
use ir::{Binding, Dialect, Form, Name, PrimType, Rep, Scalar};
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
const ARRAY: &str = "%res : [$size]$element";

const IF: &str = "if $condition\nthen {$then}\nelse {$else}\n: {$type}";
const MATCH: &str = "match {$condition}\ncase {true} -> {$then}\ndefault -> {$else}\n: {$type}";
const LOOP: &str = "loop {%acc : $type} = {$initial}\nfor %i:i64 < $size do {\n  let {%next : $type} =\n    %acc\n  in {%next}\n}";
const BODY: &str = "\\ {%x : $element}\n  : {$element} ->\n  let {%y : $element} =\n    %x\n  in {%y}";
const IDENTITY: &str = "\\ {%z : $element}\n  : {$element} ->\n  {%z}";
const OPERATOR: &str = "\\ {%a : $element,\n   %b : $element}\n  : {$element} ->\n  let {%c : $element} =\n    $add(%a, %b)\n  in {%c}";
const BUCKET: &str = "\\ {%x : $element}\n  : {i64,\n     $element} ->\n  {$index, %x}";
const CHUNK: &str =
    "\\ {%chunk : i64,\n   %acc : $element,\n   %part : [%chunk]$element}\n  : {$element} ->\n  {%acc}";

pub(super) fn expressions(dialect: Dialect, rep: Rep) -> Vec<Template> {
    let soac = |word: &str, rest: &[&str], post: Option<&str>| {
        let post = post.filter(|_| dialect.has(Form::PostLambda));
        let arguments = [&["$size", "{$array}"], rest, post.as_slice()].concat().join(",\n");
        format!("{word}({})", indent(&arguments, word.len() + 1))
    };
    let operators = format!("{{{OPERATOR},\n{{$neutral}}}}");
    let histogram = format!("{{[$size], 1i64, {{$destination}},\n{{$neutral}},\n{OPERATOR}}}");
    let level = if rep.is_gpu() { "thread; ; " } else { "" };
    let segmap =
        format!("segmap({level})\n(%i < $size) (~%flat) : {{$element}} {{\n  return {{returns $value}}\n}}");
    let all = [
        ("if", "choose by a condition", SCALAR, IF.to_owned()),
        ("match", "choose by values", SCALAR, MATCH.to_owned()),
        ("loop", "repeat a number of times", SCALAR, LOOP.to_owned()),
        ("map", "compute each element", ARRAY, soac("map", &[BODY], Some(IDENTITY))),
        ("redomap", "map and reduce", "%res : $element", soac("redomap", &[BODY, &operators], Some("nilFn"))),
        ("scanomap", "map and scan", ARRAY, soac("scanomap", &[BODY, &operators], Some(IDENTITY))),
        ("screma", "map, scan and reduce", ARRAY, soac("screma", &[BODY, &operators, "{}"], Some(IDENTITY))),
        ("hist", "combine values in bins", ARRAY, soac("hist", &[&histogram, BUCKET], None)),
        (
            "scatter",
            "write at indices",
            ARRAY,
            soac("scatter", &["([$size], 1, $destination)", BUCKET], None),
        ),
        ("streamSeq", "fold over chunks", "%res : $element", soac("streamSeq", &["{$neutral}", CHUNK], None)),
        ("segmap", "compute each element in a kernel", ARRAY, segmap),
    ];
    let words: Vec<&str> = forms::all(rep, dialect).map(|form| form.word).collect();
    let all = all.into_iter().map(|(word, meaning, pattern, text)| Template { word, meaning, pattern, text });
    all.filter(|template| words.contains(&template.word)).collect()
}

pub(super) fn statements(dialect: Dialect, rep: Rep) -> Vec<Template> {
    let plain =
        Template { word: "let", meaning: "bind a value", pattern: SCALAR, text: "$initial".to_owned() };
    // Nothing tells which block a new array should be in.
    let has_pattern = |template: &Template| !rep.has_memory() || template.pattern != ARRAY;
    let bind = |template: Template| Template {
        text: format!("let {{{}}} =\n  {}", template.pattern, indent(&template.text, 2)),
        ..template
    };
    std::iter::once(plain).chain(expressions(dialect, rep)).filter(has_pattern).map(bind).collect()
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
            LazyLock::new(|| Regex::new("[%$][a-z]+").expect("the regex is valid"));
        let mut names: FxHashMap<&str, Name> = FxHashMap::default();
        let (mut snippet, mut copied) = (Snippet::default(), 0);
        for hole in HOLE.find_iter(&self.text) {
            snippet.text(&self.text[copied..hole.start()]);
            copied = hole.end();
            let (sigil, key) = hole.as_str().split_at(1);
            let mut fresh = || *names.entry(key).or_insert_with(|| tags.fresh(key));
            match (sigil, key) {
                ("%", "res") => snippet.place(key, key).text(&format!("_{}", fresh().tag.0)),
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
