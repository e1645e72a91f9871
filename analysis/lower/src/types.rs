//! Types, with their memory annotations.

use std::sync::Arc;

use ir::*;
use syntax::SyntaxKind as K;
use syntax::ast::Fields;

use crate::context::{Lowering, group};

impl Lowering {
    pub(crate) fn ty(&mut self, fields: &mut Fields<'_>) -> Option<Type> {
        let node = fields.node(K::Type)?;
        let part = self.part(node.range());
        let fields = &mut Fields::of(node);
        let unique = fields.keyword("*");
        let shape = self.shape(fields);
        let kind = if fields.keyword("acc") {
            self.variable(fields).map(|cert| {
                TypeKind::Acc(Arc::new(AccType {
                    cert,
                    shape: self.shape(fields),
                    elements: self.list(fields, Self::ty),
                }))
            })
        } else if fields.keyword("mem") {
            self.saw(Form::Memory);
            if !shape.is_empty() {
                self.problem(node.range(), "there are no arrays of memory blocks".to_owned());
            }
            Some(TypeKind::Mem(self.space(fields)))
        } else {
            self.prim_type(fields).map(|element| {
                if !shape.is_empty() {
                    return TypeKind::Array(Arc::new(ArrayType {
                        element,
                        shape,
                        memory: self.memory(fields),
                    }));
                }
                if let Some(memory) = fields.node(K::Memory) {
                    self.problem(memory.range(), "a scalar is in no memory block".to_owned());
                }
                TypeKind::Prim(element)
            })
        };
        // Half a type would only cause more errors wherever the variable is used.
        let is_whole = !self.has_syntax_error() || is_complete(node);
        Some(Type { kind: kind.filter(|_| is_whole).unwrap_or(TypeKind::Missing), unique, part })
    }

    pub(crate) fn return_type(&mut self, fields: &mut Fields<'_>) -> Option<ReturnType> {
        let mut result = ReturnType::from(self.ty(fields)?);
        if let Some(aliases) = &mut group(fields) {
            result.param_aliases = self.list(aliases, Self::int);
            result.result_aliases = self.list(aliases, Self::int);
        }
        Some(result)
    }

    pub(crate) fn shape(&mut self, fields: &mut Fields<'_>) -> Vec<Operand> {
        fields
            .node(K::Shape)
            .map_or_else(Vec::new, |shape| self.all(&mut Fields::of(shape), Self::opt_operand))
    }

    pub(crate) fn space(&mut self, fields: &mut Fields<'_>) -> Space {
        let Some(fields) = &mut fields.node(K::Space).map(Fields::of) else { return Space::Default };
        self.saw(Form::DeviceMemory);
        if let Some(name) = self.label(fields) {
            return Space::Named(name);
        }
        let shape = self.shape(fields);
        self.prim_type(fields).map_or(Space::Default, |element| {
            Space::Scalar(Arc::new(ArrayType { element, shape, memory: None }))
        })
    }

    fn memory(&mut self, fields: &mut Fields<'_>) -> Option<Box<Memory>> {
        let fields = &mut Fields::of(fields.node(K::Memory)?);
        self.saw(Form::Memory);
        let (block, space) = (self.operand(fields), self.space(fields));
        let node = fields.node(K::IndexFunction)?;
        let fields = &mut Fields::of(node);
        fields.keyword("offset");
        let offset = self.index_exp(fields)?;
        let [strides, shape] = ["strides", "shape"].map(|label| {
            fields.keyword(label);
            self.list(fields, Self::index_exp)
        });
        Some(Box::new(Memory {
            block,
            space,
            index: IndexFunction { offset, strides, shape, part: self.part(node.range()) },
        }))
    }

    fn index_exp(&mut self, fields: &mut Fields<'_>) -> Option<IndexExp> {
        let Some(node) = fields.node(K::IndexExp) else {
            return self.opt_operand(fields).map(IndexExp::Leaf);
        };
        let fields = &mut Fields::of(node);
        let Some(word) = fields.token(K::OpName) else { return self.index_exp(fields) };
        let part = self.part(node.range());
        let exp = match (self.index_exp(fields)?, self.index_exp(fields)) {
            (x, Some(y)) => self
                .known(word, "an operation on two values", BinOp::from_name)
                .map(|op| IndexExp::Bin(op, Box::new([x, y]), part)),
            (x, None) => match ConvOp::from_name(word.text()) {
                Some(op) => Some(IndexExp::Conv(op, Box::new(x), part)),
                None => self
                    .known(word, "an operation on one value", UnOp::from_name)
                    .map(|op| IndexExp::Un(op, Box::new(x), part)),
            },
        };
        Some(exp.unwrap_or(IndexExp::Leaf(Operand::Missing)))
    }
}

/// Whether the type's brackets pair up around a size each, and nothing in it was skipped.
fn is_complete(ty: syntax::Node<'_>) -> bool {
    let kinds: Vec<K> = ty.tokens().map(|token| token.kind()).filter(|kind| !kind.is_trivia()).collect();
    let count = |kind: K| kinds.iter().filter(|&&found| found == kind).count();
    [(K::LBracket, K::RBracket), (K::LBrace, K::RBrace), (K::LParen, K::RParen)]
        .iter()
        .all(|&(open, close)| count(open) == count(close))
        && !kinds.iter().any(|kind| matches!(kind, K::Word | K::Unknown))
        && !kinds
            .windows(2)
            .any(|pair| matches!(pair, [K::LBracket, K::Int]) || (pair == [K::LBracket, K::RBracket]))
}
