//! Released items that nothing here needs any more.

#![allow(deprecated)]

use std::cell::Cell;

use driver::FactKind;
use itertools::Itertools;
use syntax::ast::{FunctionDef, Statement};
use syntax::{Node, TextRange};

use crate::functions::definition_in;
use crate::structure::calls::sites_by_callee;
use crate::{CompileError, File, Pass, Snapshot, StageSummary};

#[deprecated(note = "use `Snapshot::facts` and `Snapshot::stages_with`")]
pub struct Explanation {
    /// In the order of the text.
    pub bindings: Vec<ExplainedBinding>,
    pub stages: Vec<StageSummary>,
}

#[deprecated(note = "use `Fact`")]
pub struct ExplainedBinding {
    /// Of its name.
    pub range: TextRange,
    /// Such as `= 42i32 (constant folding)`. The parameters of loops and lambdas have only remarks.
    pub fate: Option<String>,
    pub remarks: Vec<Remark>,
}

/// Why a pass left a binding alone.
#[deprecated(note = "use `Fact`")]
pub struct Remark {
    /// Such as "not fused: also used", which reads on with the place, if there is one.
    pub text: String,
    pub place: Option<TextRange>,
}

#[deprecated(note = "use `LinkedText`")]
pub struct Listing {
    pub text: String,
    /// One for each statement and each function's name in the source, in the order of the text.
    pub links: Vec<Link>,
}

#[deprecated(note = "use `SourceLink`")]
pub struct Link {
    pub source: TextRange,
    /// In the listing's text. Empty if nothing is left of the source.
    pub output: Vec<TextRange>,
}

impl Snapshot {
    #[deprecated(note = "use `Snapshot::facts` and `Snapshot::stages_with`")]
    pub fn explain(&self, file: File, passes: &[Pass]) -> Result<Explanation, CompileError> {
        let facts = self.facts(file, passes)?.into_iter().filter(|fact| fact.kind != FactKind::Function);
        let mut bindings = Vec::new();
        for (range, facts) in &facts.chunk_by(|fact| fact.subject) {
            let mut binding = ExplainedBinding { range, fate: None, remarks: Vec::new() };
            for fact in facts {
                let last = Cell::new(None);
                let text = fact.phrase.render(str::to_owned, str::to_owned, |range| {
                    last.set(Some(range));
                    format!("line {}", db::line_number(&self.db, file, range.start()))
                });
                // A remark stops before its last place.
                match (fact.kind, text.rsplit_once(" at line ").filter(|_| last.get().is_some())) {
                    (FactKind::Obstacle, Some((text, _))) => {
                        binding.remarks.push(Remark { text: text.to_owned(), place: last.get() })
                    }
                    (FactKind::Obstacle, None) => binding.remarks.push(Remark { text, place: None }),
                    _ => binding.fate = Some(text),
                }
            }
            bindings.push(binding);
        }
        Ok(Explanation { bindings, stages: self.stages_with(file, passes)? })
    }

    #[deprecated(note = "use `Snapshot::linked_text`")]
    pub fn listing(&self, file: File, stage: Option<usize>) -> Result<Option<Listing>, CompileError> {
        Ok(self.linked_text(file, stage)?.map(|linked| Listing {
            links: linked
                .links
                .into_iter()
                .map(|link| Link { source: link.source, output: link.output })
                .collect(),
            text: linked.text,
        }))
    }

    /// The statements that call the function in this range, then those that call their functions, and so on.
    #[deprecated(note = "use `Snapshot::footprint`")]
    pub fn calls_towards(&self, file: File, function: TextRange) -> Vec<Vec<TextRange>> {
        calls_towards(self.root(file), function)
    }
}

fn calls_towards(root: Node<'_>, function: TextRange) -> Vec<Vec<TextRange>> {
    let mut sites = sites_by_callee(root);
    let mut levels: Vec<Vec<TextRange>> = Vec::new();
    let mut places = vec![function];
    loop {
        let callees =
            places.iter().filter_map(|&place| FunctionDef::cast(definition_in(root, place)?)?.name());
        // Each callee is taken once, so that recursion ends.
        let calls = callees.filter_map(|callee| sites.remove(callee.text())).flatten();
        places = calls.filter_map(|call| statement_around(root, call)).collect();
        if places.is_empty() {
            return levels;
        }
        levels.push(places.clone());
    }
}

fn statement_around(root: Node<'_>, range: TextRange) -> Option<TextRange> {
    root.path_to(range).filter(|&node| Statement::cast(node).is_some()).last().map(|node| node.range())
}

impl crate::Host {
    /// Shows the failures of the test blocks in these ranges, in place of their earlier ones.
    #[deprecated(note = "use `Host::show_verdicts`")]
    pub fn show_tests(&mut self, file: File, blocks: &[TextRange], failures: Vec<crate::TestFailure>) {
        let is_in_blocks =
            |old: &crate::TestFailure| blocks.iter().any(|block| block.contains_range(old.range));
        self.runs[&file].replace_failures(&mut self.db, is_in_blocks, failures);
    }
}

impl Snapshot {
    #[deprecated(note = "use `case_blocks`")]
    pub fn test_blocks(&self, file: File) -> Vec<crate::TestBlock> {
        crate::case_blocks(self.text(file)).into_iter().map(Into::into).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    #[test]
    fn calls_come_nearest_first_and_recursion_ends() {
        let (snapshot, file, offset) = fixture::position(
            "fun f () : {i32} = { {$01i32} }
             fun g () : {i32} = { let {a_1 : i32} = apply f() : {i32} let {b_2 : i32} = apply g() : {i32} in {b_2} }",
        );
        let function = snapshot.function_in(file, TextRange::empty(offset)).unwrap();
        assert_eq!(function.name, "f");
        let calls = snapshot.calls_towards(file, function.range);
        let texts: Vec<Vec<_>> = calls
            .iter()
            .map(|level| level.iter().map(|&call| &snapshot.text(file)[call]).collect())
            .collect();
        assert_eq!(texts, [["let {a_1 : i32} = apply f() : {i32}"], ["let {b_2 : i32} = apply g() : {i32}"]]);
    }

    #[test]
    fn an_explanation_has_fates_and_remarks_that_end_in_a_place() {
        let text = include_str!("../../../examples/8-fusion.fut_soacs");
        let (snapshot, file) = fixture::file(text);
        let Explanation { bindings, stages } = snapshot.explain(file, Pass::ALL).unwrap();
        let binding = |name: &str| bindings.iter().find(|binding| &text[binding.range] == name).unwrap();
        assert_eq!(binding("squares_3").fate.as_deref(), Some("fused into sums_4 (vertical fusion)"));
        let [Remark { text: remark, place: Some(_) }] = &binding("sums_4").remarks[..] else { panic!() };
        assert!(
            remark.starts_with("not fused: a result of its SOAC") && remark.ends_with("line 27)"),
            "{remark}"
        );
        assert!(stages.iter().any(|stage| stage.name == "fuse"));
    }
}
