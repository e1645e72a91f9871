//! What each token is, beyond what its spelling shows.

use db::resolve::{BinderKind, Extent, Resolver};
use db::{Db, File};
use ir::Builtin;
use syntax::{Element, Node, SyntaxKind as K, TextRange, Token};

use super::consumption::Consumers;
use super::modifiers::{Modifier, Modifiers};
use super::roles::{self, Roles};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    pub range: TextRange,
    pub kind: TokenKind,
    pub modifiers: Modifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Variable,
    Parameter,
    Function,
    Type,
    /// A field of a record, or a tuning parameter.
    Property,
    Constructor,
    Attribute,
    Keyword,
    Number,
    String,
    Comment,
}

impl TokenKind {
    /// In the order of their discriminants.
    pub const ALL: [TokenKind; 11] = {
        use TokenKind::*;
        [
            Variable,
            Parameter,
            Function,
            Type,
            Property,
            Constructor,
            Attribute,
            Keyword,
            Number,
            String,
            Comment,
        ]
    };
}

pub(super) fn semantic_tokens(db: &dyn Db, file: File, range: TextRange) -> Vec<SemanticToken> {
    let top_level = roles::of_top_level(db, file);
    let mut functions = super::functions_in(db, file, range).peekable();
    let (consumers, resolver) = (Consumers::new(db, file, range), Resolver::new(db, file));
    let mut walk = Walk { range, top_level, roles: top_level, consumers, resolver, tokens: Vec::new() };
    let root = file.parse(db).root();
    for item in root.children() {
        let function = functions.next_if(|(place, _)| *place == item.range());
        walk.roles = function.map_or(top_level, |(_, function)| roles::of_function(db, function));
        walk.visit(item, root);
    }
    walk.tokens
}

struct Walk<'a> {
    range: TextRange,
    top_level: &'a Roles,
    /// The roles within the item that is being visited.
    roles: &'a Roles,
    consumers: Consumers,
    resolver: Resolver<'a>,
    tokens: Vec<SemanticToken>,
}

impl Walk<'_> {
    fn visit(&mut self, element: Element<'_>, parent: Node<'_>) {
        let range = element.range();
        if range.end() <= self.range.start() || range.start() >= self.range.end() {
            return;
        }
        match element {
            Element::Node(node) => {
                db::unwind_at_statement(node);
                node.children().for_each(|child| self.visit(child, node));
            }
            Element::Token(token) => {
                let class = self.classify(token, parent);
                self.tokens.extend(class.map(|(kind, modifiers)| SemanticToken { range, kind, modifiers }));
            }
        }
    }

    fn classify(&mut self, token: Token<'_>, parent: Node<'_>) -> Option<(TokenKind, Modifiers)> {
        let plain = Modifiers::default();
        Some(match (token.kind(), parent.kind()) {
            (K::Var, _) => self.variable(token).unwrap_or((TokenKind::Variable, plain)),
            (K::FunName, K::Function) => (TokenKind::Function, Modifier::Declaration.into()),
            (K::FunName, _) => (
                TokenKind::Function,
                plain.with(Modifier::Builtin, Builtin::from_name(token.text()).is_some()),
            ),
            (K::OpName, _) => (TokenKind::Function, Modifier::Builtin.into()),
            (K::PrimType, _) | (K::Label, K::Space) => (TokenKind::Type, Modifier::Builtin.into()),
            (K::Keyword, K::Type) if token.text() != "*" => (TokenKind::Type, Modifier::Builtin.into()),
            (K::Str, K::TypeDef | K::EntryType) => {
                let is_first = parent.child_token(K::Str).map(Token::range) == Some(token.range());
                (TokenKind::Type, plain.with(Modifier::Declaration, is_first && parent.kind() == K::TypeDef))
            }
            (K::Label, K::Attr) => (TokenKind::Attribute, plain),
            (K::Label, K::Variant) => (TokenKind::Constructor, plain),
            (K::Label, _) => (TokenKind::Property, plain),
            (K::LetKw | K::InKw | K::ReturnKw | K::FunKw | K::EntryKw | K::Keyword, _) => {
                (TokenKind::Keyword, plain)
            }
            (K::Literal, _) if matches!(token.text(), "true" | "false") => (TokenKind::Keyword, plain),
            (K::Literal | K::Int, _) => (TokenKind::Number, plain),
            (K::Str, _) => (TokenKind::String, plain),
            (K::Comment, _) => (TokenKind::Comment, plain),
            (K::Provenance, _) => (TokenKind::Comment, Modifier::Provenance.into()),
            _ => return None,
        })
    }

    fn variable(&mut self, token: Token<'_>) -> Option<(TokenKind, Modifiers)> {
        let variable = self.resolver.resolve(token)?;
        let is_constant = variable.extent == Extent::File;
        let modifiers = if is_constant { self.top_level } else { self.roles }
            .get(variable.tag)
            .with(Modifier::Declaration, variable.is_bound_at(token.range()))
            .with(Modifier::Constant, is_constant)
            .with(Modifier::Consumed, self.consumers.contains(token.range()));
        let is_parameter = variable.definition.is_some_and(|it| it.kind == BinderKind::Parameter);
        Some((if is_parameter { TokenKind::Parameter } else { TokenKind::Variable }, modifiers))
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use itertools::Itertools;

    use super::*;
    use crate::{TextSize, fixture};

    fn has(token: &SemanticToken, modifier: Modifier) -> bool {
        token.modifiers.with(modifier, true) == token.modifiers
    }

    /// The tokens with the modifier stand between `«` and `»`.
    #[track_caller]
    fn check(modifier: Modifier, marked: &str) {
        let text = marked.replace(['«', '»'], "");
        let (snapshot, file) = fixture::file(&text);
        let tokens = snapshot.semantic_tokens(file, TextRange::up_to(TextSize::of(&text)));
        let marks = tokens.iter().filter(|it| has(it, modifier));
        let marks = marks.map(|it| (it.range, format!("«{}»", &text[it.range])));
        assert_eq!(fixture::replace(&text, marks), marked);
        for token in tokens {
            assert_eq!(snapshot.semantic_tokens(file, TextRange::at(token.range.start(), 1.into())), [token]);
        }
    }

    #[test]
    fn every_word_has_a_kind() {
        let text = r#"types { type "t" = sum { [i8] #some (opaque "u", [0]) } }
let {k_1 : bool} = true -- Why not.
#[inline] entry("go", {x: f32}, f32) go (x_2 : f32) : {f32} = {
  "a.fut:1:2-3" let {y_3 : f32} = apply sqrt32(x_2) : {f32}
  in {y_3, k_1}
}"#;
        let (snapshot, file) = fixture::file(text);
        let tokens = snapshot.semantic_tokens(file, TextRange::up_to(TextSize::of(text)));
        let describe = |token: &SemanticToken| {
            let modifiers = Modifier::ALL.into_iter().filter(|&it| has(token, it));
            let modifiers = modifiers.map(|it| format!(" {it:?}")).join("");
            format!("{} {:?}{modifiers}\n", &text[token.range], token.kind)
        };
        expect![[r#"
            types Keyword
            type Keyword
            "t" Type Declaration
            sum Keyword
            i8 Type Builtin
            some Constructor
            opaque Keyword
            "u" Type
            0 Number
            let Keyword
            k_1 Variable Declaration Constant
            bool Type Builtin
            true Keyword
            -- Why not. Comment
            inline Attribute
            entry Keyword
            "go" String
            x Property
            f32 Type Builtin
            go Function Declaration
            x_2 Parameter Declaration
            "a.fut:1:2-3" Comment Provenance
            y_3 Variable Declaration
            apply Keyword
            sqrt32 Function Builtin
            x_2 Parameter
            in Keyword
            y_3 Variable
            k_1 Variable Constant
        "#]]
        .assert_eq(&tokens.iter().map(describe).unique().join(""));
    }

    #[test]
    fn a_size_is_one_wherever_it_occurs() {
        check(
            Modifier::Size,
            "let {«k_1» : i64} = 3i64
fun f («n_2» : i64, i_3 : i64, xs_4 : [«n_2»][«k_1»]i32) : {i64} = { {«n_2», i_3} }
fun g (n_2 : i64) : {i64} = { {n_2, «k_1»} }",
        );
    }

    #[test]
    fn certificates_are_told_from_other_units() {
        check(
            Modifier::Certificate,
            r#"fun f («c_1» : unit, u_2 : unit, «t_5» : unit, a_6 : acc(«t_5», [1i64], {i8})) : {unit} = {
  let {«d_3» : unit} = assert(true, {"no"})
  let {v_4 : unit} = #{«c_1»} u_2
  in {v_4}
}"#,
        );
    }

    #[test]
    fn memory_blocks_are_marked_even_in_pasted_code() {
        check(
            Modifier::Memory,
            "let {«a_1» : mem@device} = alloc(8i64, @device)
let {xs_2 : [2i64]i32 @ «b_9» -> {offset: 0i64; strides: [1i64]; shape: [2i64]}} = scratch(i32, 2i64)
in {«a_1», «b_9», xs_2}",
        );
    }

    #[test]
    fn updates_loops_and_calls_consume() {
        check(
            Modifier::Consumed,
            "fun f (a_1 : *[2i64]i8, b_2 : [2i64]i8) : {i8} = {
  let {c_3 : [2i64]i8} = «a_1» with [0i64] = 1i8
  let {d_4 : [2i64]i8, e_5 : [2i64]i8} =
    loop {p_6 : *[2i64]i8, q_7 : [2i64]i8} = {«c_3», b_2} for i_8:i64 < 2i64 do { {p_6, q_7} }
  let {x_9 : i8} = apply f(«d_4», *e_5) : {i8}
  let {y_10 : i8} = apply unknown(d_4, *«e_5») : {i8}
  in {x_9}
}",
        );
    }

    #[test]
    fn a_soac_consumes_what_its_lambda_does() {
        check(
            Modifier::Consumed,
            "let {r_1 : [2i64][2i64]i8} = map(2i64, {xss_2, «yss_3»},
  \\ {xs_4 : [2i64]i8, ys_5 : [2i64]i8} : {[2i64]i8} ->
    let {x_6 : i8} = xs_4[0i64]
    let {alias_7 : [2i64]i8} = if true then {ys_5} else {ys_5} : {[2i64]i8}
    let {zs_8 : [2i64]i8} = «alias_7» with [0i64] = x_6
    in {zs_8})",
        );
    }

    #[test]
    fn a_kernel_consumes_what_it_writes_to() {
        check(
            Modifier::Consumed,
            "let {r_1 : [2i64]i8} = segmap(thread; ; ) (i_2 < 2i64) (~flat_3) : {[2i64]i8} {
  return {«xs_4» with ([i_2] = 1i8)}
}",
        );
    }
}
