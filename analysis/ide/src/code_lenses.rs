//! The actions that are offered above an entry point or a test block.

use ir::InterfaceValue;
use lower::{Located, Lowered};
use syntax::ast::FunctionDef;
use syntax::{SyntaxKind, TextRange};

use crate::TestBlock;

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
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub name: String,
    /// There are none if the header is wrong, which the run then says.
    pub inputs: Vec<InterfaceValue>,
}

pub(crate) fn code_lenses(lowered: &Lowered, test_blocks: &[TestBlock]) -> Vec<CodeLens> {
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
    lenses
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
        let [build, run, native] = snapshot.code_lenses(file).try_into().unwrap();
        assert_eq!(build, CodeLens { range: TextRange::at(offset, 5.into()), kind: CodeLensKind::Build });
        let CodeLensKind::Run(entry) = run.kind else { panic!("{run:?}") };
        assert_eq!(format!("{} {}: {}", entry.name, entry.inputs[0].path, entry.inputs[0].ty), "go x: u8");
        assert_eq!(native.kind, CodeLensKind::BuildAndRun(entry));
    }

    #[test]
    fn a_test_block_can_be_run() {
        let (snapshot, file, offset) = fixture::position("-- A remark.\n$0-- ==\n-- input { 1 }\n");
        let range = TextRange::empty(offset);
        assert_eq!(snapshot.code_lenses(file), [CodeLens { range, kind: CodeLensKind::Test }]);
    }
}
