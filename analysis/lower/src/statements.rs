//! Statements, bodies and lambdas.

use std::sync::{Arc, PoisonError};

use ir::*;
use syntax::SyntaxKind as K;
use syntax::ast::{Fields, Statement};
use syntax::{Element, Node, Token};

use crate::context::{Lowering, unquoted};
use crate::source_map::Item;

impl Lowering {
    pub(crate) fn stm(&mut self, node: Node<'_>) -> Arc<Stm> {
        if let Some(stm) = self.reuse(node).as_ref().and_then(|owner| owner.at(0.into()).stm()) {
            return stm.clone();
        }
        self.statements_lowered += 1;
        let headline = node.child_token(K::LetKw).map_or(node.range(), |keyword| keyword.range());
        let lower = |this: &mut Self, id: OwnerId| {
            let fields = &mut Fields::of(node);
            let provenance = fields.token(K::Provenance).map(|token| this.provenance(token));
            fields.token(K::LetKw);
            let (pattern, pattern_part) = this.list_with_part(fields, Self::binding);
            let attrs = this.all(fields, Self::attr);
            let certs = this.certs(fields);
            let exp_node = fields.find_map(|field| field.node().filter(|node| node.kind().is_expression()));
            let exp_part = exp_node
                .map_or(Part::WHOLE, |exp| this.part(operation_word(exp).map_or(exp.range(), Token::range)));
            let exp = exp_node.and_then(|exp| this.exp(exp)).unwrap_or(Exp::Missing);
            let broken = Statement::cast(node).is_some_and(Statement::is_broken);
            let origins = Vec::new();
            let stm = Arc::new(Stm {
                id,
                origins,
                provenance,
                pattern,
                pattern_part,
                attrs,
                certs,
                exp,
                exp_part,
                broken,
            });
            (stm.clone(), Item::Stm(stm))
        };
        self.owner(node, headline, lower).0
    }

    fn provenance(&mut self, token: Token<'_>) -> Arc<str> {
        self.saw_construct(Construct::Provenance);
        if !ends_in_location(unquoted(token)) {
            self.problem(
                token.range(),
                "a string before `let` must be a location, such as \"a.fut:1:2-3\"".to_owned(),
            );
        }
        let mut provenances = self.provenances.lock().unwrap_or_else(PoisonError::into_inner);
        provenances.entry(token.id()).or_insert_with(|| unquoted(token).into()).clone()
    }

    /// A binder without a name binds nothing, and is skipped.
    pub(crate) fn binding(&mut self, fields: &mut Fields<'_>) -> Option<Binding> {
        loop {
            let fields = &mut Fields::of(fields.node(K::Binding)?);
            let attrs = self.all(fields, Self::attr);
            if let Some(name) = self.variable(fields) {
                let aliases = fields.at(K::List).then(|| {
                    self.saw_construct(Construct::Aliases);
                    self.variables(fields).into()
                });
                return Some(Binding { name, ty: self.ty(fields).unwrap_or(Type::MISSING), attrs, aliases });
            }
        }
    }

    pub(crate) fn attr(&mut self, fields: &mut Fields<'_>) -> Option<Attr> {
        let fields = &mut Fields::of(fields.node(K::Attr)?);
        Some(match self.label(fields) {
            Some(name) if fields.at(K::List) => Attr::Call(name, self.list(fields, Self::attr)),
            Some(name) => Attr::Name(name),
            None => Attr::Int(self.int(fields).unwrap_or(0)),
        })
    }

    fn certs(&mut self, fields: &mut Fields<'_>) -> Vec<Name> {
        fields.node(K::Certs).map_or_else(Vec::new, |certs| self.all(&mut Fields::of(certs), Self::variable))
    }

    /// The next body, skipping what a syntax error may have left before it.
    pub(crate) fn body(&mut self, fields: &mut Fields<'_>) -> Body {
        let node = fields.find_map(|field| field.node().filter(|node| node.kind() == K::Body));
        node.map(|node| self.body_of(node)).unwrap_or_default()
    }

    pub(crate) fn body_of(&mut self, node: Node<'_>) -> Body {
        let fields = &mut Fields::of(node);
        let stms = self.all(fields, |this, fields| Some(this.stm(fields.node(K::Stm)?)));
        fields.token(K::InKw).or_else(|| fields.token(K::ReturnKw));
        let (results, part) = self.list_with_part(fields, Self::result);
        Body { stms, results, part }
    }

    fn result(&mut self, fields: &mut Fields<'_>) -> Option<BodyResult> {
        let fields = &mut Fields::of(fields.node(K::BodyResult)?);
        let certs = self.certs(fields);
        let mut kind = match fields.token(K::Keyword).map(Token::text) {
            Some("tile") => ResultKind::Tile(self.list(fields, Self::tuple)),
            Some("blkreg_tile") => ResultKind::RegisterTile(self.list(fields, Self::tuple)),
            Some(_) if fields.keyword("manifest") => ResultKind::Returns(Manifestation::Manifest),
            Some(_) if fields.keyword("private") => ResultKind::Returns(Manifestation::Private),
            Some(_) => ResultKind::Returns(Manifestation::Default),
            None => ResultKind::Plain,
        };
        let value = self.operand(fields);
        if fields.keyword("with") {
            self.saw_construct(Construct::KernelWrites);
            kind = ResultKind::Write(
                self.list(fields, |this, fields| Some((this.slice(fields)?, this.operand(fields)))),
            );
        }
        Some(BodyResult { certs, value, kind })
    }

    pub(crate) fn opt_lambda(&mut self, fields: &mut Fields<'_>) -> Option<Lambda> {
        let node = fields.node(K::Lambda)?;
        let fields = &mut Fields::of(node);
        if fields.keyword("nilFn") {
            let part = self.part(node.range());
            return Some(Lambda { params_part: part, returns_part: part, ..Lambda::default() });
        }
        let (params, params_part) = self.list_with_part(fields, Self::binding);
        let (returns, returns_part) = self.list_with_part(fields, Self::ty);
        Some(Lambda { params, params_part, returns, returns_part, body: self.body(fields) })
    }

    pub(crate) fn lambda(&mut self, fields: &mut Fields<'_>) -> Lambda {
        self.opt_lambda(fields).unwrap_or_default()
    }
}

/// `add32`, `map`, `if`.
fn operation_word(exp: Node<'_>) -> Option<Token<'_>> {
    exp.children()
        .next()
        .and_then(Element::token)
        .filter(|token| matches!(token.kind(), K::OpName | K::Keyword))
}

/// Whether the text ends in `:1:2-3` or `:1:2-3:4`. A call chain can be very long, so only its last
/// location is looked at.
fn ends_in_location(text: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let Some((start, end)) = text.rsplit_once('-') else { return false };
    end.splitn(2, ':').all(is_number)
        && start.rsplitn(3, ':').take(2).filter(|part| is_number(part)).count() == 2
}
