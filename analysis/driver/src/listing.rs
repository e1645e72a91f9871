//! The optimised program as text, with the way from each statement of the source to what it became.

use std::sync::Arc;

use db::{Db, Diagnostic, File};
use ir::{OwnerId, Program, Stm, Symbol};
use lower::{Located, Lowered};
use rustc_hash::{FxHashMap, FxHashSet};
use simplify::{Origin, Origins};
use syntax::{Parse, TextRange};

use crate::compile::{self, CompileError};
use crate::stages;

#[non_exhaustive]
pub struct LinkedText {
    pub text: String,
    /// One for each statement and each function's name in the source, in the order of the text.
    pub links: Vec<SourceLink>,
}

#[non_exhaustive]
pub struct SourceLink {
    pub source: TextRange,
    /// In the listing's text, and in its order. Empty if nothing is left of the source.
    pub output: Vec<TextRange>,
    /// Whether it is an inlined call or a removed function. `output` then has the stretches of code that came through
    /// it, whose statements have links of their own.
    pub is_indirect: bool,
    /// Whether it is only left as part of other statements, with which it was merged or fused.
    pub is_merged: bool,
}

/// Without `stage`, the final program. `None` if there is no such stage.
pub fn listing(db: &dyn Db, file: File, stage: Option<usize>) -> Result<Option<LinkedText>, CompileError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    let (source, cancel) = (db::lowered(db, file).root(), || db.unwind_if_revision_cancelled());
    let Some(index) = stage else {
        let (program, origins) = simplify::assemble(&db::parts(db, file));
        return Ok(Some(print(&program, &origins, source, &cancel)));
    };
    let (stages, origins) = stages::with_all_passes(db, file);
    Ok(stages.get(index).map(|stage| print(&stage.program, origins, source, &cancel)))
}

/// Each statement with the function that holds it, before those that are nested in it.
pub(crate) fn statements(program: &Program) -> Vec<(Option<Symbol>, Arc<Stm>)> {
    let mut statements = Vec::new();
    ir::for_each_statement(&program.consts[..], |stm| statements.push((None, stm.clone())));
    for function in &program.functions {
        ir::for_each_statement(&function.body, |stm| statements.push((Some(function.name()), stm.clone())));
    }
    statements
}

fn print(program: &Program, origins: &Origins, source: Located<'_>, cancel: &dyn Fn()) -> LinkedText {
    let text = ir::print::program(program).text;
    cancel();
    // Reading the text back gives the same statements, now with their ranges.
    let parse = Parse::new(text);
    cancel();
    let printed = Lowered::new(&parse, None);
    let root = printed.root();
    let read_back = root.by_id();

    let mut links = Links {
        text: parse.text(),
        outputs: FxHashMap::default(),
        inlined_calls: FxHashSet::default(),
        leading: FxHashSet::default(),
    };
    for ((function, stm), (_, read)) in statements(program).into_iter().zip(statements(&printed.program)) {
        cancel();
        links.leading.insert(stm.id);
        origins.of(function, &stm).iter().for_each(|origin| links.add(origin, read_back[&read.id].range()));
    }
    let name = |item: Located<'_>| item.function().map(|it| (it.name(), item.part(it.signature.name_part)));
    let names: FxHashMap<Symbol, TextRange> = root.children().filter_map(name).collect();
    let link = |located: Located<'_>| match (located.stm(), name(located)) {
        (Some(_), _) => Some(links.of_statement(located)),
        (_, Some((function, source))) => Some(match names.get(&function) {
            Some(&output) => {
                SourceLink { source, output: vec![output], is_indirect: false, is_merged: false }
            }
            None => SourceLink {
                source,
                output: links.of_removed_function(located),
                is_indirect: true,
                is_merged: false,
            },
        }),
        _ => None,
    };
    let links = source.descendants_in(source.range()).inspect(|_| cancel()).filter_map(link).collect();
    LinkedText { links, text: parse.text().to_owned() }
}

struct Links<'a> {
    text: &'a str,
    /// The outermost statements that came from, or through, each statement of the source.
    outputs: FxHashMap<OwnerId, Vec<TextRange>>,
    inlined_calls: FxHashSet<OwnerId>,
    /// The statements of the source that are the first origin of one in the output.
    leading: FxHashSet<OwnerId>,
}

impl Links<'_> {
    /// A statement must be added before those that are nested in it.
    fn add(&mut self, origin: &Origin, output: TextRange) {
        for &source in origin.calls.iter().chain([&origin.statement]) {
            let outputs = self.outputs.entry(source).or_default();
            if outputs.last().is_none_or(|last| !last.contains_range(output)) {
                outputs.push(output);
            }
        }
        self.inlined_calls.extend(&origin.calls);
    }

    fn of_statement(&self, statement: Located<'_>) -> SourceLink {
        let mut output = self.outputs.get(&statement.id()).cloned().unwrap_or_default();
        output.sort_by_key(|range| range.start());
        let is_indirect = self.inlined_calls.contains(&statement.id());
        SourceLink {
            is_merged: !is_indirect && !output.is_empty() && !self.leading.contains(&statement.id()),
            source: statement.range(),
            output: if is_indirect { self.stretches(output) } else { output },
            is_indirect,
        }
    }

    fn of_removed_function(&self, function: Located<'_>) -> Vec<TextRange> {
        let outputs = function.descendants_in(function.range()).filter_map(|it| self.outputs.get(&it.id()));
        self.stretches(outputs.flatten().copied().collect())
    }

    /// Joins the ranges that overlap, or that only white space parts.
    fn stretches(&self, mut ranges: Vec<TextRange>) -> Vec<TextRange> {
        ranges.sort_by_key(|range| range.start());
        ranges.dedup_by(|later, earlier| {
            let gap = TextRange::new(earlier.end().min(later.start()), later.start());
            let joins = self.text[gap].trim_start().is_empty();
            *earlier = if joins { earlier.cover(*later) } else { *earlier };
            joins
        });
        ranges
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use simplify::Pass;

    use super::*;
    use crate::{fixture, optimised_program, stages};

    const TEXT: &str = r#"fun square (n_8 : i32) : {i32} = {
  "a.fut:1:2-3"
  let {square_9 : i32} = mul32(n_8, n_8)
  in {square_9}
}
entry("main", {x: i32}, i32) main (x_1 : i32) : {i32} = {
  let {unused_2 : i32} = add32(x_1, x_1)
  let {y_3 : i32} = apply square(x_1) : {i32}
  let {z_4 : i32} = xor32(x_1, y_3)
  let {again_5 : i32} = xor32(x_1, y_3)
  let {w_6 : i32} = apply square(z_4) : {i32}
  let {v_7 : i32} = or32(w_6, again_5)
  in {v_7}
}"#;

    /// What became of the innermost statement at `place`, and whether the link is indirect.
    fn linked(place: &str) -> (Vec<String>, bool) {
        let ((db, file), offset) = (fixture::file(TEXT), TEXT.find(place).unwrap() as u32);
        let listing = listing(&db, file, None).unwrap().unwrap();
        let link = listing.links.iter().rfind(|link| link.source.contains(offset.into())).unwrap();
        let expression =
            |&range: &TextRange| listing.text[range].rsplit('=').next().unwrap().trim().to_owned();
        (link.output.iter().map(expression).collect(), link.is_indirect)
    }

    #[test]
    fn a_statement_leads_to_what_it_became() {
        assert!(matches!(&linked("z_4 :").0[..], [only] if only.starts_with("xor32(")));
        assert_eq!(linked("main ("), (vec!["main".to_owned()], false));
        assert!(linked("unused_2").0.is_empty());
    }

    #[test]
    fn a_merged_statement_leads_to_the_one_that_stayed() {
        assert_eq!(linked("again_5 :"), linked("z_4 :"));
        let (db, file) = fixture::file(TEXT);
        let merged =
            listing(&db, file, None).unwrap().unwrap().links.into_iter().filter(|link| link.is_merged);
        assert!(TEXT[merged.exactly_one().ok().unwrap().source].starts_with("let {again_5"));
    }

    #[test]
    fn an_inlined_statement_leads_to_all_its_copies_and_a_call_to_its_own() {
        let (first, second) = ("mul32(x_1, x_1)".to_owned(), "mul32(z_4, z_4)".to_owned());
        assert_eq!(linked("mul32"), (vec![first.clone(), second.clone()], false));
        assert_eq!(linked("square (n_8"), (vec![first.clone(), second.clone()], true));
        assert_eq!(linked("y_3 :"), (vec![first], true));
        assert_eq!(linked("w_6 :"), (vec![second], true));
    }

    #[test]
    fn the_stages_lead_from_the_source_to_the_optimised_program() {
        let (db, file) = fixture::file(TEXT);
        let stages = stages(&db, file, Pass::ALL).unwrap();
        let text = |stage| listing(&db, file, stage).unwrap().map(|listing| listing.text);
        assert_eq!((stages[0].name, stages[0].statements, stages[1].name), ("source", 7, "inline"));
        assert!(stages.iter().tuple_windows().all(|(a, b)| a.name != b.name));
        assert_eq!(stages.last().unwrap().statements, 4);
        assert!(text(Some(0)).unwrap().contains("apply square"));
        assert_eq!(text(Some(stages.len() - 1)), text(None));
        assert_eq!(
            text(None).unwrap(),
            ir::print::program(&optimised_program(&db, file, Pass::ALL).unwrap()).text
        );
        assert_eq!(text(Some(stages.len())), None);
    }

    #[test]
    fn a_program_with_errors_has_no_listing_and_no_stages() {
        let (db, file) = fixture::file(&TEXT.replace("x_1, y_3", "x_1, true"));
        assert!(matches!(listing(&db, file, Some(0)), Err(CompileError::HasErrors(_))));
        assert!(matches!(stages(&db, file, Pass::ALL), Err(CompileError::HasErrors(_))));
    }
}
