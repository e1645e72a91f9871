//! The function at a place.

use syntax::ast::FunctionDef;
use syntax::{Node, TextRange};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionSpan {
    pub name: String,
    pub range: TextRange,
}

pub(crate) fn function_in(root: Node<'_>, range: TextRange) -> Option<FunctionSpan> {
    let node = definition_in(root, range)?;
    Some(FunctionSpan { name: FunctionDef::cast(node)?.name()?.text().to_owned(), range: node.range() })
}

pub(crate) fn definition_in(root: Node<'_>, range: TextRange) -> Option<Node<'_>> {
    root.child_nodes()
        .find(|&node| node.range().intersect(range).is_some() && FunctionDef::cast(node).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    #[test]
    fn a_constant_is_in_no_function() {
        let (snapshot, file, offset) =
            fixture::position("let {k_1 : i32} = $01i32\n\nfun f () : {i32} = { {k_1} }");
        assert_eq!(snapshot.function_in(file, TextRange::empty(offset)), None);
    }
}
