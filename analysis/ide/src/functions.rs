//! The function at a place, and the statements that its code moves to when it is inlined.

use rustc_hash::FxHashSet;
use syntax::ast::{FunctionDef, Statement};
use syntax::{Node, TextRange};

use crate::navigation;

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
    let mut seen = FxHashSet::default();
    let mut levels: Vec<Vec<TextRange>> = Vec::new();
    let mut places = vec![function];
    loop {
        let callees = places.iter().filter_map(|&place| definition_in(root, place));
        places =
            callees.filter(|callee| seen.insert(callee.range())).flat_map(|it| calls(root, it)).collect();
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

fn calls(root: Node<'_>, definition: Node<'_>) -> Vec<TextRange> {
    let name = FunctionDef::cast(definition).and_then(FunctionDef::name);
    let references = name.and_then(|name| navigation::references(root, name.range().start()));
    let uses = references.into_iter().flatten().filter(|reference| !reference.is_definition);
    uses.filter_map(|reference| statement_around(root, reference.range)).collect()
}

fn statement_around(root: Node<'_>, range: TextRange) -> Option<TextRange> {
    let path = std::iter::successors(Some(root), |node| {
        node.child_nodes().find(|child| child.range().contains_range(range))
    });
    path.filter(|&node| Statement::cast(node).is_some()).last().map(|node| node.range())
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
