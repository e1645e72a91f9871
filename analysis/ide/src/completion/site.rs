//! What kind of thing belongs at the cursor, and of which type.

use std::convert::Infallible;

use ir::traverse::{Walk, Walker};
use ir::*;
use lower::Located;
use syntax::{Node, SyntaxKind as K, Token, ast};

use super::cursor::{Cursor, Level};
use super::forms::{self, Callee};
use super::scope::Scope;
use super::wanted::Wanted;

pub(crate) enum Site {
    /// Outside all functions and statements.
    Item(Section),
    /// With the word that comes before the results of the body.
    Statement {
        ending: &'static str,
    },
    Expression(Wanted),
    Operand(Wanted),
    Function(Wanted),
    /// With the type that the expression of the statement gives this place.
    Type(Option<Type>),
    /// With the attribute that this is an argument of.
    Attribute(Option<String>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    EmptyFile,
    Constants,
    /// No constant can come after a function.
    Functions,
}

impl Site {
    /// `None` where a new name, or only punctuation, can come.
    pub(crate) fn at(cursor: &Cursor<'_>, scope: &Scope<'_>, program: &Program) -> Option<Site> {
        if let Some(section) = section(cursor) {
            return Some(Site::Item(section));
        }
        if starts_statement(cursor) {
            return Some(Site::Statement { ending: if is_in_kernel_body(cursor) { "return" } else { "in" } });
        }
        let level = cursor.innermost();
        if cursor.brackets.iter().any(|level| level.is(K::LBracket) && level.head == "#") {
            return Some(Site::Attribute(level.is(K::LParen).then(|| level.head.to_owned())));
        }
        let annotation = scope.owner.stm().and_then(|stm| stm.pattern.first()).map(|it| it.ty.plain());
        let element = Wanted::prim(annotation.as_ref().and_then(Type::element));
        let expression = cursor.expression();
        let is_outer = cursor.brackets.len() == 1;
        let wanted = match (level.open.map(Token::kind), level.head) {
            _ if level.last() == "@" => {
                let is_space = level.tokens.iter().rev().nth(1).is_none_or(|it| it.text() == "mem");
                return (!is_space).then_some(Site::Operand(Wanted::Memory));
            }
            (None, _) => return outside_brackets(expression?, annotation),
            (Some(K::LBracket), _) if is_outer && expression.is_some_and(|it| it.len() == 1) => element,
            (Some(K::LBracket), _) | (Some(K::LBrace), "->") if !is_in_results(cursor) => Wanted::SIZE,
            (Some(K::LBrace), "#") => Wanted::Type(Type::UNIT),
            (Some(K::LParen), "acc") => Wanted::Type(Type::UNIT),
            (Some(K::LParen), _) if cursor.path.iter().any(|it| it.kind() == K::IndexFunction) => {
                Wanted::SIZE
            }
            _ if is_in_results(cursor) => Wanted::of(result_type(cursor, scope.owner, level.commas)),
            _ if wants_type(level) => {
                let is_fresh = level.head == "let" && level.last() == ":";
                let inferred = is_fresh.then(|| scope.inferred_types()?.into_iter().nth(level.commas));
                return Some(Site::Type(inferred.flatten().filter(is_writable)));
            }
            (_, "let" | "\\" | "loop") => return None,
            _ if expression.is_none() => return None,
            (Some(K::LParen), "scratch") if level.commas == 0 => return Some(Site::Type(None)),
            (Some(K::LBrace), "=") => Wanted::of(loop_param(scope.owner, level.commas)),
            (Some(K::LParen), _) if level.last() == "<" || level.last().ends_with('=') => Wanted::SIZE,
            _ => argument(cursor, scope.owner, program).unwrap_or(Wanted::Anything),
        };
        Some(Site::Operand(wanted))
    }
}

/// Whether nothing in the type is unknown.
fn is_writable(ty: &Type) -> bool {
    !ty.is_missing() && ty.shape().iter().all(|size| matches!(size, Operand::Var(_) | Operand::Const(..)))
}

/// `None` inside an item.
fn section(cursor: &Cursor<'_>) -> Option<Section> {
    let Some(anchor) = cursor.anchor else {
        let is_other_code = |it: Token<'_>| !it.kind().is_trivia() && it.range() != cursor.word;
        return Some(if cursor.path[0].tokens().any(is_other_code) {
            Section::Constants
        } else {
            Section::EmptyFile
        });
    };
    let [_, item] = cursor.path[..] else { return None };
    let is_closed = anchor.kind() == K::RBrace && cursor.brackets.is_empty();
    match item.kind() {
        K::Function if is_closed => Some(Section::Functions),
        K::NameSource | K::Types if is_closed => Some(Section::Constants),
        _ => cursor.follows_statement.then_some(Section::Constants),
    }
}

fn starts_statement(cursor: &Cursor<'_>) -> bool {
    let (Some(anchor), Some(parent)) = (cursor.anchor, cursor.path.last()) else { return false };
    cursor.follows_statement
        || body_opener(*parent).is_some_and(|opener| opener.range() == anchor.range())
        || match (anchor.text(), parent.kind()) {
            ("{", K::GpuExp) => true,
            ("{", _) => {
                let is_branch = cursor.brackets.len() == 1
                    && matches!(cursor.innermost().head, "then" | "else" | "->")
                    && cursor
                        .path
                        .iter()
                        .rfind(|it| it.kind().is_expression())
                        .is_some_and(|it| matches!(it.kind(), K::IfExp | K::MatchExp));
                is_branch && cursor.starts_line
            }
            _ => anchor.kind() == K::Provenance,
        }
}

fn is_in_kernel_body(cursor: &Cursor<'_>) -> bool {
    let mut around = cursor.enclosing_nodes().iter().rev();
    let owner = around.find(|node| node.kind().is_expression() || ast::Lambda::cast(**node).is_some());
    owner.is_some_and(|&owner| ast::Kernel::cast(owner).is_some())
}

/// The token before the body of a function, lambda, loop or kernel.
fn body_opener(node: Node<'_>) -> Option<Token<'_>> {
    (ast::FunctionDef::cast(node).and_then(ast::FunctionDef::open_brace))
        .or_else(|| ast::Lambda::cast(node)?.arrow())
        .or_else(|| ast::Loop::cast(node)?.open_brace())
        .or_else(|| ast::Kernel::cast(node)?.open_brace())
}

fn outside_brackets(expression: &[Token<'_>], annotation: Option<Type>) -> Option<Site> {
    let words: Vec<&str> = expression.iter().map(|token| token.text()).collect();
    let is_conversion = |word: &str| prim::ConvKind::from_name(word).is_some();
    Some(Site::Operand(match words[..] {
        [] => return Some(Site::Expression(Wanted::of(annotation))),
        ["apply"] | ["apply", "<unsafe>"] => return Some(Site::Function(Wanted::of(annotation))),
        ["if"] | ["if", "<equiv>" | "<fallback>"] | [.., "while"] => Wanted::Type(Type::BOOL),
        ["loop", .., ty, "<"] => Wanted::prim(PrimType::from_name(ty)),
        ["loop", .., ":"] | [.., ":", "[", "]"] => return Some(Site::Type(None)),
        [.., "to"] => return Some(Site::Type(annotation.filter(Type::is_prim))),
        [word] if is_conversion(word) => return Some(Site::Type(None)),
        [word, from] if is_conversion(word) => Wanted::prim(PrimType::from_name(from)),
        [word] => Wanted::Type(Type::prim(UnOp::from_name(word)?.ty)),
        [_, "with", .., "="] => Wanted::prim(annotation.and_then(|ty| ty.element())),
        [.., "<="] => Wanted::SIZE,
        _ => return None,
    }))
}

/// After the colon of a binding, or in a list of types.
fn wants_type(level: &Level<'_>) -> bool {
    let words: Vec<&str> = level.tokens.iter().map(|token| token.text()).collect();
    let before_type = words.iter().rfind(|word| !matches!(**word, "[" | "]" | "*"));
    before_type.map_or(level.head == ":", |&word| word == ":")
}

fn is_in_results(cursor: &Cursor<'_>) -> bool {
    let open = cursor.innermost().open.map(|open| open.range().start());
    cursor.path.windows(2).any(|pair| {
        (pair[0].kind(), pair[1].kind()) == (K::Body, K::List) && Some(pair[1].range().start()) == open
    })
}

fn result_type(cursor: &Cursor<'_>, owner: Located<'_>, index: usize) -> Option<Type> {
    let hide = |size: Operand| if matches!(size, Operand::Ext(..)) { Operand::Missing } else { size };
    if let Some(function) = owner.function() {
        return Some(function.signature.returns.get(index)?.ty.map_sizes(&hide));
    }
    let (exp, open) = (&owner.stm()?.exp, cursor.innermost().open?);
    let mut of_lambda = None;
    let Ok(()) = exp.walk(&mut Lambdas(|lambda: &Lambda| {
        if owner.part(lambda.body.part).start() == open.range().start() {
            of_lambda = lambda.returns.get(index).cloned();
        }
    }));
    let declared = match (exp, exp.as_op()) {
        _ if of_lambda.is_some() => of_lambda.as_ref(),
        (Exp::Loop(_), _) => return loop_param(owner, index),
        (Exp::Match(match_), _) => match_.returns.get(index),
        (_, Some(Op::Kernel(kernel))) => kernel.returns.get(index),
        (_, Some(Op::Par { sequential, .. })) => sequential.returns.get(index),
        (_, Some(Op::Gpu { returns, .. })) => returns.get(index),
        _ => None,
    };
    declared.map(|ty| ty.map_sizes(&hide))
}

fn loop_param(owner: Located<'_>, index: usize) -> Option<Type> {
    let Exp::Loop(loop_) = &owner.stm()?.exp else { return None };
    Some(loop_.params.get(index)?.ty.plain())
}

fn argument(cursor: &Cursor<'_>, owner: Located<'_>, program: &Program) -> Option<Wanted> {
    let (word, level) = cursor.arguments()?;
    if !cursor.is_call() {
        return match BinOp::from_name(word) {
            Some(op) => Some(Wanted::prim(Some(op.ty))),
            None => forms::find(word, program.dialect)?.wanted(level.commas),
        };
    }
    let signature = match Callee::find(program, word)? {
        Callee::Builtin(builtin) => {
            return Some(Wanted::prim(builtin.param_types().get(level.commas).copied()));
        }
        Callee::Defined(signature) => signature,
    };
    let given = if let Exp::Apply(apply) = &owner.stm()?.exp { &apply.args[..] } else { &[] };
    let actual = |size: Operand| match signature.params.iter().position(|it| Some(it.name) == size.as_var()) {
        Some(index) => {
            given.get(index).filter(|_| index < level.commas).map_or(Operand::Missing, |it| it.value)
        }
        None => size,
    };
    Some(Wanted::Type(signature.params.get(level.commas)?.ty.map_sizes(&actual)))
}

/// Visits the lambdas that are directly in an expression.
struct Lambdas<F>(F);

impl<F: FnMut(&Lambda)> Walker for Lambdas<F> {
    type Error = Infallible;

    fn lambda(&mut self, lambda: &Lambda) -> Result<(), Infallible> {
        self.0(lambda);
        Ok(())
    }
}
