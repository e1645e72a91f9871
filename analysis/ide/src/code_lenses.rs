//! The actions that are offered above a function.

use syntax::ast::FunctionDef;
use syntax::{Node, SyntaxKind, TextRange};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeLens {
    pub range: TextRange,
    pub kind: CodeLensKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeLensKind {
    /// Builds the file into an executable.
    Build,
}

pub(crate) fn code_lenses(root: Node<'_>) -> Vec<CodeLens> {
    let headers = root.child_nodes().filter_map(FunctionDef::cast).filter_map(FunctionDef::entry_header);
    let keywords = headers.filter_map(|header| header.child_token(SyntaxKind::EntryKw));
    keywords.map(|keyword| CodeLens { range: keyword.range(), kind: CodeLensKind::Build }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    #[test]
    fn each_entry_point_can_be_built() {
        let (snapshot, file, offset) = fixture::position(
            "fun f () : {i32} = { {1i32} }\n$0entry(\"main\", {}, i32) main () : {i32} = { {oops",
        );
        let range = TextRange::at(offset, 5.into());
        assert_eq!(snapshot.code_lenses(file), [CodeLens { range, kind: CodeLensKind::Build }]);
    }
}
