//! Who calls whom. A caller is a function, or the statement of a constant.

use db::{Db, File};
use rustc_hash::FxHashMap;
use syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

use super::outline::definitions;
use super::{Symbol, SymbolKind};
use crate::navigation;

/// The calls between one item and another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Calls {
    /// The item that was not asked about.
    pub other: Symbol,
    /// The callee's name in each call.
    pub sites: Vec<TextRange>,
}

/// The callee's name in each call below `node`, by that name and in the order of the text.
pub(crate) fn sites_by_callee(node: Node<'_>) -> FxHashMap<&str, Vec<TextRange>> {
    let mut sites: FxHashMap<&str, Vec<TextRange>> = FxHashMap::default();
    for_each_callee(node, &mut |name| sites.entry(name.text()).or_default().push(name.range()));
    sites
}

pub(super) fn item_at(db: &dyn Db, file: File, offset: TextSize) -> Option<Symbol> {
    let name = navigation::definition(db, file, offset)?;
    definitions(file.parse(db).root().path_to(name).nth(1)?).find(|symbol| symbol.focus == name)
}

pub(super) fn item_named(root: Node<'_>, name: &str, near: TextSize) -> Option<Symbol> {
    let named = root.child_nodes().flat_map(definitions).filter(|symbol| symbol.name == name);
    named.min_by_key(|symbol| u32::from(symbol.focus.start()).abs_diff(near.into()))
}

pub(super) fn incoming(root: Node<'_>, callee: &Symbol) -> Vec<Calls> {
    if callee.kind != SymbolKind::Function {
        return Vec::new();
    }
    let calls_from = |item: Node<'_>| {
        let sites = sites_by_callee(item).remove(callee.name.as_str())?;
        Some(Calls { other: definitions(item).next()?, sites })
    };
    root.child_nodes().filter_map(calls_from).collect()
}

pub(super) fn outgoing(root: Node<'_>, caller: &Symbol) -> Vec<Calls> {
    let mut sites = root.path_to(caller.focus).nth(1).map(sites_by_callee).unwrap_or_default();
    let functions = root.child_nodes().filter(|item| item.kind() == K::Function).flat_map(definitions);
    let mut calls: Vec<Calls> = functions
        .filter_map(|other| Some(Calls { sites: sites.remove(other.name.as_str())?, other }))
        .collect();
    calls.sort_by_key(|calls| calls.sites[0].start());
    calls
}

fn for_each_callee<'a>(node: Node<'a>, f: &mut impl FnMut(Token<'a>)) {
    db::unwind_at_statement(node);
    match node.kind() {
        K::ApplyExp => node.child_token(K::FunName).into_iter().for_each(f),
        K::Binding | K::Type => {}
        _ => node.child_nodes().for_each(|child| for_each_callee(child, f)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    const TEXT: &str = "let {k_1 : f32} = apply leaf() : {f32}
fun leaf () : {f32} = { {1f32} }
fun twice () : {f32} = {
  let {a_2 : f32} = apply twice() : {f32}
  let {b_3 : f32} = if true then { let {c_4 : f32} = apply leaf() : {f32} in {c_4} } else {k_1} : {f32}
  let {d_5 : f32} = apply sqrt32(b_3) : {f32}
  let {e_6 : f32} = apply leaf(
";

    /// The callers and the callees of the item at the cursor, each with the number of calls.
    fn hierarchy(at: &str) -> Option<[String; 2]> {
        let (snapshot, file, offset) = fixture::position(&TEXT.replacen(&at.replace("$0", ""), at, 1));
        let item = snapshot.call_item(file, offset)?;
        assert_eq!(snapshot.call_item_named(file, &item.name, 0.into()).as_ref(), Some(&item));
        let describe = |calls: Vec<Calls>| {
            calls
                .iter()
                .map(|it| format!("{} {}", it.other.name, it.sites.len()))
                .collect::<Vec<_>>()
                .join(", ")
        };
        Some([snapshot.incoming_calls(file, &item), snapshot.outgoing_calls(file, &item)].map(describe))
    }

    #[test]
    fn functions_and_constants_call() {
        assert_eq!(hierarchy("apply le$0af").unwrap(), ["k_1 1, twice 2", ""]);
        assert_eq!(hierarchy("fun $0twice").unwrap(), ["twice 1", "twice 1, leaf 2"]);
        assert_eq!(hierarchy("else {$0k_1}").unwrap(), ["", "leaf 1"]);
    }

    #[test]
    fn locals_and_builtins_are_no_items() {
        assert_eq!(hierarchy("$0a_2"), None);
        assert_eq!(hierarchy("$0sqrt32"), None);
    }
}
