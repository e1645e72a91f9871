//! The actions that are offered above a function or a test block.

use ir::InterfaceValue;
use lower::{Located, Lowered};
use syntax::ast::FunctionDef;
use syntax::{Node, SyntaxKind, TextRange};

use crate::CaseBlock;
use crate::structure::calls::sites_by_callee;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeLens {
    pub range: TextRange,
    pub kind: CodeLensKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CodeLensKind {
    /// Builds the file into an executable.
    Build,
    /// Interprets it.
    Run(EntryPoint),
    BuildAndRun(EntryPoint),
    Test,
    /// Lists the calls of a function.
    References(Vec<TextRange>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub name: String,
    /// There are none if the header is wrong, which the run then says.
    pub inputs: Vec<InterfaceValue>,
}

pub(crate) fn code_lenses(lowered: &Lowered, test_blocks: &[CaseBlock]) -> Vec<CodeLens> {
    let (mut lenses, mut native_runs) = (Vec::new(), Vec::new());
    for item in lowered.root().children() {
        let header = FunctionDef::cast(item.syntax()).and_then(FunctionDef::entry_header);
        if let Some(keyword) = header.and_then(|header| header.child_token(SyntaxKind::EntryKw)) {
            let lens = |kind: CodeLensKind| CodeLens { range: keyword.range(), kind };
            lenses.push(lens(CodeLensKind::Build));
            if let Some(entry) = entry_point(lowered, item) {
                lenses.push(lens(CodeLensKind::Run(entry.clone())));
                native_runs.push(lens(CodeLensKind::BuildAndRun(entry)));
            }
        }
    }
    // The range of a lens must lie on one line.
    let starts = test_blocks.iter().map(|block| TextRange::empty(block.range.start()));
    lenses.extend(starts.map(|range| CodeLens { range, kind: CodeLensKind::Test }));
    lenses.extend(native_runs);
    lenses.extend(reference_counts(lowered.root().syntax()));
    lenses
}

fn reference_counts(root: Node<'_>) -> impl Iterator<Item = CodeLens> {
    let sites = sites_by_callee(root);
    root.child_nodes().filter_map(FunctionDef::cast).filter_map(move |function| {
        let name = function.name()?;
        let calls = sites.get(name.text()).cloned().unwrap_or_default();
        // An entry point is called from outside, so a count of none would mislead.
        let is_telling = !calls.is_empty() || function.entry_header().is_none();
        is_telling.then(|| CodeLens { range: name.range(), kind: CodeLensKind::References(calls) })
    })
}

fn entry_point(lowered: &Lowered, item: Located<'_>) -> Option<EntryPoint> {
    let function = item.function()?;
    let entry = function.entry.as_ref()?;
    let inputs = entry.interface(function, &lowered.program).map(|it| it.inputs).unwrap_or_default();
    Some(EntryPoint { name: entry.name.to_string(), inputs })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    #[test]
    fn each_entry_point_can_be_built_and_run() {
        let (snapshot, file, offset) = fixture::position(
            "fun f () : {i32} = { {1i32} }\n$0entry(\"go\", {x: u8}, i32) main (x_1 : i8) : {i32} = { {oops",
        );
        let [build, run, native, unused] = snapshot.code_lenses(file).try_into().unwrap();
        assert_eq!(build, CodeLens { range: TextRange::at(offset, 5.into()), kind: CodeLensKind::Build });
        let CodeLensKind::Run(entry) = run.kind else { panic!("{run:?}") };
        assert_eq!(format!("{} {}: {}", entry.name, entry.inputs[0].path, entry.inputs[0].ty), "go x: u8");
        assert_eq!(native.kind, CodeLensKind::BuildAndRun(entry));
        assert_eq!(unused.kind, CodeLensKind::References(Vec::new()));
    }

    #[test]
    fn a_function_counts_its_calls() {
        let (snapshot, file, offset) =
            fixture::position("let {k_1 : i32} = apply $0f() : {i32}\nfun f () : {i32} = { {1i32} }");
        let [lens] = snapshot.code_lenses(file).try_into().unwrap();
        assert_eq!(Some(lens.range), snapshot.definition(file, offset));
        assert_eq!(lens.kind, CodeLensKind::References(vec![TextRange::at(offset, 1.into())]));
    }

    #[test]
    fn a_test_block_can_be_run() {
        let (snapshot, file, offset) = fixture::position("-- A remark.\n$0-- ==\n-- input { 1 }\n");
        let range = TextRange::empty(offset);
        assert_eq!(snapshot.code_lenses(file), [CodeLens { range, kind: CodeLensKind::Test }]);
    }
}
