//! The function at a place, and the statements that its code moves to when it is inlined.

use syntax::ast::{FunctionDef, Statement};
use syntax::{Node, TextRange};

use crate::structure::calls::sites_by_callee;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionSpan {
    pub name: String,
    pub range: TextRange,
}

pub(crate) fn function_in(root: Node<'_>, range: TextRange) -> Option<FunctionSpan> {
    let node = definition_in(root, range)?;
    Some(FunctionSpan { name: FunctionDef::cast(node)?.name()?.text().to_owned(), range: node.range() })
}

pub(crate) fn calls_towards(root: Node<'_>, function: TextRange) -> Vec<Vec<TextRange>> {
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

fn definition_in(root: Node<'_>, range: TextRange) -> Option<Node<'_>> {
    root.child_nodes()
        .find(|&node| node.range().intersect(range).is_some() && FunctionDef::cast(node).is_some())
}

fn statement_around(root: Node<'_>, range: TextRange) -> Option<TextRange> {
    root.path_to(range).filter(|&node| Statement::cast(node).is_some()).last().map(|node| node.range())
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
    fn a_constant_is_in_no_function() {
        let (snapshot, file, offset) =
            fixture::position("let {k_1 : i32} = $01i32\n\nfun f () : {i32} = { {k_1} }");
        assert_eq!(snapshot.function_in(file, TextRange::empty(offset)), None);
    }
}
