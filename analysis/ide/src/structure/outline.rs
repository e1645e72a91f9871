//! The named things of a file, and the kernels, SOACs and loops in them.

use syntax::ast::{Binder, FunctionDef, Kernel, Loop, Statement};
use syntax::{Element, Node, SyntaxKind as K, TextRange, Token};

/// Deeper symbols become siblings, as clients refuse JSON that nests without end.
const MAX_DEPTH: usize = 32;

/// In bytes. A signature may run to hundreds of lines.
const MAX_DETAIL_LEN: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Never blank.
    pub name: String,
    /// A type or the like, on one short line.
    pub detail: String,
    pub kind: SymbolKind,
    pub range: TextRange,
    /// The name or keyword within `range`.
    pub focus: TextRange,
    pub children: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    Function,
    Type,
    Constant,
    Kernel,
    Soac,
    Loop,
}

pub(super) fn outline(root: Node<'_>) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for item in root.child_nodes() {
        if item.kind() == K::Types {
            symbols.extend(item.child_nodes().filter_map(opaque_type));
            continue;
        }
        let mut children = Vec::new();
        operations(item, None, 0, &mut children);
        let mut definitions = definitions(item);
        match definitions.next() {
            Some(first) => symbols.push(Symbol { children, ..first }),
            None => symbols.extend(children),
        }
        symbols.extend(definitions);
    }
    symbols
}

/// The function or the constants that a top-level item defines, without their children.
pub(super) fn definitions(item: Node<'_>) -> impl Iterator<Item = Symbol> {
    let binders = Statement::cast(item).into_iter().flat_map(Statement::binders);
    let constants = binders.filter_map(move |binder| constant(item, binder));
    FunctionDef::cast(item).and_then(function).into_iter().chain(constants)
}

impl Symbol {
    fn new(kind: SymbolKind, node: Node<'_>, name: Token<'_>, detail: String) -> Symbol {
        let (range, focus) = (node.range(), name.range());
        Symbol { name: name.text().to_owned(), detail, kind, range, focus, children: Vec::new() }
    }
}

fn function(function: FunctionDef<'_>) -> Option<Symbol> {
    let (node, name) = (function.syntax(), function.name()?);
    let rest = node.children().skip_while(|child| child.range().start() < name.range().end());
    let signature = rest.take_while(|child| !matches!(child.kind(), K::Symbol | K::LBrace | K::Body));
    let entry = function.entry_header().and_then(|header| header.child_token(K::Str));
    let entry = entry.map(|name| format!("entry {} ", name.text())).unwrap_or_default();
    Some(Symbol::new(SymbolKind::Function, node, name, entry + &one_line(signature)))
}

fn constant(statement: Node<'_>, binder: Binder<'_>) -> Option<Symbol> {
    let detail = one_line(binder.ty().map(Element::Node));
    Some(Symbol::new(SymbolKind::Constant, statement, binder.name()?, detail))
}

fn opaque_type(definition: Node<'_>) -> Option<Symbol> {
    let name = definition.child_token(K::Str).filter(|_| definition.kind() == K::TypeDef)?;
    let form = definition.children().filter(|child| child.kind() == K::Keyword).nth(1);
    let mut symbol = Symbol::new(SymbolKind::Type, definition, name, one_line(form));
    if let Some(bare) = name.text().strip_prefix('"').and_then(|it| it.strip_suffix('"'))
        && !bare.trim().is_empty()
    {
        symbol.name = bare.to_owned();
    }
    Some(symbol)
}

/// Finds the outermost operations below `parent`, which stands in `statement`.
fn operations(parent: Node<'_>, statement: Option<Statement<'_>>, depth: usize, found: &mut Vec<Symbol>) {
    db::unwind_at_statement(parent);
    let statement = Statement::cast(parent).or(statement);
    for node in parent.child_nodes().filter(|node| !matches!(node.kind(), K::Binding | K::Type)) {
        match statement.and_then(|statement| operation(node, statement)) {
            Some(mut symbol) if depth < MAX_DEPTH => {
                operations(node, statement, depth + 1, &mut symbol.children);
                found.push(symbol);
            }
            symbol => {
                found.extend(symbol);
                operations(node, statement, depth, found);
            }
        }
    }
}

/// It is named after its keyword and its first result, and its detail says how often it runs.
fn operation(exp: Node<'_>, statement: Statement<'_>) -> Option<Symbol> {
    let mut rest = exp.children();
    let keyword = rest.next()?.token()?;
    let (kind, detail) = match exp.kind() {
        K::SegExp => (SymbolKind::Kernel, one_line(Kernel::cast(exp)?.index_space().map(Element::Node))),
        K::GpuExp => (SymbolKind::Kernel, String::new()),
        K::ScremaExp | K::HistExp | K::ScatterExp | K::StreamExp | K::FlatMapExp => {
            (SymbolKind::Soac, one_line(rest.find(|child| matches!(child.kind(), K::Var | K::Literal))))
        }
        K::DerivativeExp | K::WithVjpExp => (SymbolKind::Soac, String::new()),
        K::LoopExp => (SymbolKind::Loop, one_line(Loop::cast(exp)?.form())),
        _ => return None,
    };
    // The two kernels of a `par` share their statement.
    let is_whole = statement.expression().is_some_and(|it| it.range() == exp.range());
    let mut symbol = Symbol::new(kind, if is_whole { statement.syntax() } else { exp }, keyword, detail);
    if let Some(result) = statement.binders().find_map(Binder::name) {
        symbol.name = format!("{} {}", keyword.text(), result.text());
    }
    Some(symbol)
}

fn one_line<'a>(elements: impl IntoIterator<Item = Element<'a>>) -> String {
    let tokens = |it: Element<'a>| it.token().into_iter().chain(it.node().into_iter().flat_map(Node::tokens));
    let mut line = String::new();
    for token in elements.into_iter().flat_map(tokens) {
        if token.kind().is_trivia() {
            line += if line.ends_with(' ') { "" } else { " " };
        } else if line.len() < MAX_DETAIL_LEN {
            line += token.text();
        } else {
            line += "…";
            break;
        }
    }
    line.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::fixture;

    fn describe(symbols: &[Symbol], indent: &str) -> String {
        let describe_one = |it: &Symbol| {
            assert!(it.range.contains_range(it.focus));
            let children = describe(&it.children, &format!("{indent}  "));
            format!("{indent}{:?} {} | {}\n{children}", it.kind, it.name, it.detail)
        };
        symbols.iter().map(describe_one).collect()
    }

    fn check(text: &str, expected: Expect) {
        let (snapshot, file) = fixture::file(text);
        expected.assert_eq(&describe(&snapshot.outline(file), ""));
    }

    #[test]
    fn operations_nest_in_their_definitions() {
        check(
            r#"types { type "pair" = record { 0: i32 } type "" = opaque { } }
let {a_1 : bool, b_2 : i8} = loop {p_3 : bool, q_4 : i8} = {true, 0i8} while p_3 do { {false, q_4} }
entry("main", {}, i8)
  entry_main (n_5 : i64, -- The size.
              xs_6 : [n_5]i8) : {i8} = {
  let {r_7 : i8} = if a_1 then {
    let {ys_8 : [n_5]i8} = map(n_5, {xs_6}, \ {x_9 : i8} : {i8} ->
      let {y_10 : i8} = loop {z_11 : i8} = {x_9} for i_12:i64 < n_5 do { {z_11} }
      in {y_10})
    in {b_2}
  } else {b_2} : {i8}
  let {zs_13 : [n_5]i8} = segmap(thread; ; ) (j_14 < n_5) (~flat_15) : {i8} { return {returns b_2} }
  in {r_7}
}"#,
            expect![[r#"
                Type pair | record
                Type "" | opaque
                Constant a_1 | bool
                  Loop loop a_1 | while p_3
                Constant b_2 | i8
                Function entry_main | entry "main" (n_5 : i64, xs_6 : [n_5]i8) : {i8}
                  Soac map ys_8 | n_5
                    Loop loop y_10 | for i_12:i64 < n_5
                  Kernel segmap zs_13 | (j_14 < n_5)
            "#]],
        );
    }

    #[test]
    fn broken_code_has_an_outline() {
        check(
            "fun (x_1 : i8) : {i8} = {\n  let {ys_2 : } = map(n_3, \nfun g (y_4 : \n",
            expect![[r#"
            Soac map ys_2 | n_3
            Function g | (y_4 :
        "#]],
        );
    }

    #[test]
    fn very_deep_operations_become_siblings() {
        let text = "let {} = loop {} = {} while c_1 do {\n".repeat(50) + "{}" + &"} in {}".repeat(50);
        let (snapshot, file) = fixture::file(&text);
        let outline = snapshot.outline(file);
        let levels: Vec<_> = std::iter::successors(Some(&outline), |level| Some(&level.first()?.children))
            .map(Vec::len)
            .collect();
        assert_eq!((levels.len(), levels.iter().sum()), (MAX_DEPTH + 2, 50));
    }
}
