//! The optimised program as text, with the way from each statement of the source to what it became.

use ir::print::Printed;
use ir::{OwnerId, Program, Tag};
use lower::Located;
use rustc_hash::FxHashMap;
use simplify::Optimiser;
use syntax::ast::{FunctionDef, Statement};
use syntax::{Node, Parse, TextRange};

use crate::compile::{self, CompileError};
use crate::db::{self, Db, File};
use crate::diagnostics::Diagnostic;
use crate::names::tag_of;
use crate::{optimiser, stages};

pub struct Listing {
    pub text: String,
    /// One for each statement and each function's name in the source, in the order of the text.
    pub links: Vec<Link>,
}

pub struct Link {
    pub source: TextRange,
    /// In the listing's text. Empty if nothing is left of the source.
    pub output: Vec<TextRange>,
}

/// Without `stage`, the final program. `None` if there is no such stage.
pub(crate) fn listing(db: &Db, file: File, stage: Option<usize>) -> Result<Option<Listing>, CompileError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    let cancel = || db.unwind_if_revision_cancelled();
    let program = match stage {
        Some(index) => stages::for_editor(db, file).get(index).map(|stage| stage.program.clone()),
        None => optimiser::for_editor(db, file).as_ref().map(|it| it.run(db, Optimiser::program)),
    };
    Ok(program.map(|program| print(&program, db::lowered(db, file).root(), &cancel)))
}

fn print(program: &Program, source: Located<'_>, cancel: &dyn Fn()) -> Listing {
    let Printed { text, marks } = ir::print::program(program);
    cancel();
    // The printer tells where a statement starts, and the parser where it ends.
    let parse = Parse::new(text);
    let origins = further_origins(program);
    let mut outputs: FxHashMap<OwnerId, Vec<TextRange>> = FxHashMap::default();
    for_each_node(parse.root(), &mut |node| {
        let Some(range) = linked_range(node) else { return };
        cancel();
        let marks_before = marks.partition_point(|&(_, offset)| offset <= range.start().into());
        let Some(id) = marks[..marks_before].last().map(|(place, _)| place.owner) else { return };
        let further = first_tag(node).and_then(|tag| origins.get(&(id, tag)));
        for &origin in further.into_iter().flatten().filter(|&&origin| origin != id).chain([&id]) {
            outputs.entry(origin).or_default().push(range);
        }
    });
    let links = source.descendants_in(source.range()).filter_map(|located| {
        let source = linked_range(located.syntax())?;
        Some(Link { source, output: outermost(outputs.remove(&located.id()).unwrap_or_default()) })
    });
    Listing { links: links.collect(), text: parse.text().to_owned() }
}

/// Several statements may have one id, so the first variable that each binds tells them apart.
fn further_origins(program: &Program) -> FxHashMap<(OwnerId, Tag), Vec<OwnerId>> {
    let mut origins = FxHashMap::default();
    ir::for_each_statement(program, |stm| {
        if let Some(first) = stm.pattern.first().filter(|_| !stm.origins.is_empty()) {
            origins.insert((stm.id, first.name.tag), stm.origins.clone());
        }
    });
    origins
}

fn first_tag(node: Node<'_>) -> Option<Tag> {
    tag_of(Statement::cast(node)?.binders().next()?.name()?)
}

fn linked_range(node: Node<'_>) -> Option<TextRange> {
    match FunctionDef::cast(node) {
        Some(function) => Some(function.name()?.range()),
        None => Statement::cast(node).map(|_| node.range()),
    }
}

fn for_each_node<'a>(node: Node<'a>, f: &mut impl FnMut(Node<'a>)) {
    f(node);
    node.child_nodes().for_each(|child| for_each_node(child, f));
}

/// Each range comes before those inside it.
fn outermost(mut ranges: Vec<TextRange>) -> Vec<TextRange> {
    ranges.dedup_by(|later, earlier| earlier.contains_range(*later));
    ranges
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::{CompileError, Pass, fixture};

    const TEXT: &str = r#"fun square (n_8 : i32) : {i32} = {
  "a.fut:1:2-3"
  let {square_9 : i32} = mul32(n_8, n_8)
  in {square_9}
}
entry("main", {x: i32}, i32) main (x_1 : i32) : {i32} = {
  let {unused_2 : i32} = add32(x_1, x_1)
  let {y_3 : i32} = apply square(x_1) : {i32}
  let {z_4 : i32} = xor32(x_1, y_3)
  in {z_4}
}"#;

    /// What became of the innermost statement at a cursor that stands before `place`.
    fn linked(place: &str) -> Vec<String> {
        let (snapshot, file, offset) = fixture::position(&TEXT.replace(place, &format!("$0{place}")));
        let listing = snapshot.listing(file, None).unwrap().unwrap();
        let link = listing.links.iter().rfind(|link| link.source.contains(offset)).unwrap();
        link.output.iter().map(|&range| listing.text[range].split_whitespace().join(" ")).collect()
    }

    #[test]
    fn a_statement_leads_to_all_of_what_it_became() {
        let [output] = &linked("xor32")[..] else { panic!() };
        assert!(output.starts_with("let {z_4 : i32} = xor32(") && output.ends_with(')'), "{output}");
        assert_eq!(linked("main ("), ["main"]);
    }

    #[test]
    fn an_inlined_statement_belongs_to_the_call() {
        assert!(linked("apply")[0].ends_with("mul32(x_1, x_1)"));
    }

    #[test]
    fn a_removed_statement_leads_nowhere() {
        assert!(linked("unused_2").is_empty());
    }

    #[test]
    fn the_stages_lead_from_the_source_to_the_optimised_program() {
        let (snapshot, file) = fixture::file(TEXT);
        let stages = snapshot.stages(file).unwrap();
        let text = |stage| snapshot.listing(file, stage).unwrap().map(|listing| listing.text);
        assert_eq!((stages[0].name, stages[0].statements, stages[1].name), ("source", 4, "inline"));
        assert!(stages.iter().tuple_windows().all(|(a, b)| a.name != b.name));
        assert_eq!(stages.last().unwrap().statements, 2);
        assert!(text(Some(0)).unwrap().contains("apply square"));
        assert_eq!(text(Some(stages.len() - 1)), text(None));
        assert_eq!(text(None), snapshot.optimised_text(file, Pass::ALL).ok());
        assert_eq!(text(Some(stages.len())), None);
    }

    #[test]
    fn a_program_with_errors_has_no_listing_and_no_stages() {
        let (snapshot, file) = fixture::file(&TEXT.replace("x_1, y_3", "x_1, true"));
        assert!(matches!(snapshot.listing(file, Some(0)), Err(CompileError::HasErrors(_))));
        assert!(matches!(snapshot.stages(file), Err(CompileError::HasErrors(_))));
    }
}
