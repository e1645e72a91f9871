//! The expressions that every representation has.

use ir::prim::{BuiltinKind, ConvKind};
use ir::*;
use syntax::SyntaxKind as K;
use syntax::ast::Fields;
use syntax::{Node, Token};

use crate::context::{Lowering, group};

impl Lowering {
    /// `None` when too much is missing for the expression to mean anything.
    pub(crate) fn exp(&mut self, node: Node<'_>) -> Option<Exp> {
        let fields = &mut Fields::of(node);
        let word = fields.token(K::OpName).or_else(|| fields.token(K::Keyword));
        let text = word.map_or("", Token::text);
        Some(match node.kind() {
            K::OperandExp => Exp::Operand(self.operand(fields)),
            K::UnOpExp => Exp::Un(
                self.known(word?, "an operation on one value", UnOp::from_name)?,
                self.operand(fields),
            ),
            K::BinOpExp => {
                let op = self.known(word?, "an operation on two values", BinOp::from_name)?;
                Exp::Bin(op, self.operand(fields), self.operand(fields))
            }
            K::ConvOpExp => self.conversion(word?, fields)?,
            K::OpaqueExp => Exp::Opaque(self.operand(fields)),
            K::TraceExp => Exp::Trace(self.string(fields)?, self.operand(fields)),
            K::CopyExp => Exp::Replicate(Vec::new(), self.operand(fields)),
            K::AssertExp => Exp::Assert(Box::new(self.assert(fields))),
            K::UserParamExp => Exp::UserParam(self.label(fields)?, self.operand(fields)),
            K::ArrayExp => Exp::Array { elements: self.operands(fields), row: self.ty(fields)? },
            K::IotaExp => {
                let [count, start, step] = self.tuple(fields)?;
                Exp::Iota { count, start, step, ty: PrimType::from_name(&text.replace("ota", ""))? }
            }
            K::ReplicateExp => Exp::Replicate(self.shape(fields), self.operand(fields)),
            K::ScratchExp => Exp::Scratch(self.prim_type(fields)?, self.all(fields, Self::opt_operand)),
            K::IndexingExp => match self.variable(fields)? {
                array if fields.at(K::Group) => Exp::FlatIndex(array, self.flat_slice(fields)?),
                array => Exp::Index(array, self.slice(fields)?),
            },
            K::UpdateExp => self.update(fields)?,
            K::ReshapeExp => self.reshape(text, fields)?,
            K::PermuteExp => {
                let before = self.variable(fields);
                self.saw_either(Form::ArrayBeforePermutation, before.is_some());
                let (order, part) = self.list_with_part(fields, Self::int);
                let make = if text == "manifest" { Exp::Manifest } else { Exp::Rearrange };
                make(before.or_else(|| self.variable(fields))?, Permutation { order, part })
            }
            K::ConcatExp => Exp::Concat {
                dimension: self.int(fields)?,
                size: self.operand(fields),
                arrays: self.all(fields, Self::variable),
            },
            K::UpdateAccExp => {
                let (acc, indices, values) =
                    (self.variable(fields)?, self.operands(fields), self.operands(fields));
                Exp::UpdateAcc { acc, indices, values, safe: text == "update_acc" }
            }
            K::ApplyExp => Exp::Apply(Box::new(self.apply(fields)?)),
            K::IfExp | K::MatchExp => Exp::Match(Box::new(self.match_(node.kind(), fields))),
            K::LoopExp => Exp::Loop(Box::new(self.loop_(fields))),
            K::WithAccExp => Exp::WithAcc(Box::new(WithAcc {
                inputs: self.list(fields, Self::acc_input),
                lambda: self.lambda(fields),
            })),
            kind => self.op(kind, text, fields)?.into(),
        })
    }

    fn conversion(&mut self, word: Token<'_>, fields: &mut Fields<'_>) -> Option<Exp> {
        let kind = self.known(word, "a conversion", ConvKind::from_name)?;
        let what = |direction: &str| format!("a type that `{}` converts {direction}", kind.name());
        let from = fields.token(K::PrimType)?;
        let value = self.operand(fields);
        fields.keyword("to");
        let to = fields.token(K::PrimType)?;
        let read = |token: Token<'_>| PrimType::from_name(token.text());
        let Some(op) = read(from).zip(read(to)).and_then(|(from, to)| kind.between(from, to)) else {
            self.known(from, &what("from"), |_| read(from).filter(|&ty| kind.accepts(ty)))?;
            return self.known(to, &format!("{} from `{}`", what("to"), from.text()), |_| None);
        };
        if matches!(kind, ConvKind::FpToBits | ConvKind::BitsToFp) {
            self.saw(Form::BitCastConversions);
        }
        Some(Exp::Conv(op, value))
    }

    fn assert(&mut self, fields: &mut Fields<'_>) -> Assert {
        let condition = self.operand(fields);
        let message = self.list(fields, |this, fields| match &mut group(fields) {
            Some(value) => Some(MessagePart::Value(this.operand(value), this.prim_type(value)?)),
            None => this.string(fields).map(MessagePart::Text),
        });
        let location = self.string(fields);
        self.saw_either(Form::AssertWithoutLocation, location.is_none());
        Assert { condition, message, location }
    }

    pub(crate) fn slice(&mut self, fields: &mut Fields<'_>) -> Option<Slice> {
        fields.at(K::List).then(|| {
            let (dims, part) = self.list_with_part(fields, |this, fields| match &mut group(fields) {
                Some(range) => {
                    this.tuple(range).map(|[start, count, stride]| DimIndex::Range { start, count, stride })
                }
                None => this.opt_operand(fields).map(DimIndex::Fix),
            });
            Slice { dims, part }
        })
    }

    fn flat_slice(&mut self, fields: &mut Fields<'_>) -> Option<FlatSlice> {
        let fields = &mut group(fields)?;
        Some(FlatSlice { offset: self.operand(fields), dims: self.all(fields, Self::tuple) })
    }

    fn update(&mut self, fields: &mut Fields<'_>) -> Option<Exp> {
        let array = self.variable(fields)?;
        fields.keyword("with");
        let safe = fields.keyword("?");
        Some(if fields.at(K::Group) {
            Exp::FlatUpdate { array, slice: self.flat_slice(fields)?, value: self.operand(fields) }
        } else {
            Exp::Update { array, slice: self.slice(fields)?, value: self.operand(fields), safe }
        })
    }

    fn reshape(&mut self, word: &str, fields: &mut Fields<'_>) -> Option<Exp> {
        let before = self.variable(fields);
        self.saw_either(Form::Splices, before.is_some());
        let kind = match before {
            Some(_) => ReshapeKind::Splices(self.list(fields, Self::splice)),
            None if word == "coerce" => ReshapeKind::Coerce,
            None => ReshapeKind::Arbitrary,
        };
        let shape_part = self.part(fields.clone().next()?.range());
        let shape = self.shape(fields);
        Some(Exp::Reshape(before.or_else(|| self.variable(fields))?, Reshape { kind, shape, shape_part }))
    }

    fn splice(&mut self, fields: &mut Fields<'_>) -> Option<Splice> {
        let node = fields.node(K::Group)?;
        let fields = &mut Fields::of(node);
        Some(Splice {
            start: self.int(fields)?,
            count: self.int(fields)?,
            shape: self.shape(fields),
            part: self.part(node.range()),
        })
    }

    fn apply(&mut self, fields: &mut Fields<'_>) -> Option<Apply> {
        let safe = !fields.keyword("<unsafe>");
        let name = fields.token(K::FunName)?;
        let is_bit_cast =
            |builtin: Builtin| matches!(builtin.kind, BuiltinKind::ToBits | BuiltinKind::FromBits);
        if Builtin::from_name(name.text()).is_some_and(is_bit_cast) {
            self.saw_older(Form::BitCastConversions);
        }
        let (args, args_part) = self.list_with_part(fields, |this, fields| {
            let starred = fields.keyword("*");
            Some(Argument { value: this.opt_operand(fields)?, starred })
        });
        let (returns, returns_part) = self.list_with_part(fields, Self::return_type);
        let (function, function_part) = (Symbol::new(name.text()), self.part(name.range()));
        Some(Apply { function, function_part, args, args_part, returns, returns_part, safe })
    }

    fn match_(&mut self, kind: K, fields: &mut Fields<'_>) -> Match {
        let sorts = [("<fallback>", MatchSort::Fallback), ("<equiv>", MatchSort::Equiv)];
        let sort = sorts
            .into_iter()
            .find(|(word, _)| fields.keyword(word))
            .map_or(MatchSort::Normal, |(_, sort)| sort);
        let mut match_ = if kind == K::IfExp {
            Match::if_then_else(self.operand(fields), self.body(fields), self.body(fields), Vec::new())
        } else {
            let (scrutinees, cases) = (self.operands(fields), self.all(fields, Self::case));
            Match {
                scrutinees,
                cases,
                default: self.body(fields),
                returns: Vec::new(),
                returns_part: Part::WHOLE,
                sort,
            }
        };
        (match_.returns, match_.returns_part) = self.list_with_part(fields, Self::ty);
        Match { sort, ..match_ }
    }

    fn case(&mut self, fields: &mut Fields<'_>) -> Option<Case> {
        let fields = &mut group(fields)?;
        fields.keyword("case");
        let value = |this: &mut Self, fields: &mut Fields<'_>| {
            if fields.keyword("_") {
                Some(None)
            } else {
                this.opt_operand(fields).map(|value| value.as_const())
            }
        };
        let (values, values_part) = self.list_with_part(fields, value);
        Some(Case { values, values_part, body: self.body(fields) })
    }

    fn loop_(&mut self, fields: &mut Fields<'_>) -> Loop {
        let params = self.list(fields, Self::binding);
        let (inits, inits_part) = self.list_with_part(fields, Self::opt_operand);
        let _ = fields.keyword("for") || fields.keyword("while");
        let form = match self.binding(fields) {
            Some(index) => LoopForm::For { index, bound: self.operand(fields) },
            None => LoopForm::While(self.operand(fields)),
        };
        Loop { params, inits, inits_part, form, body: self.body(fields) }
    }

    fn acc_input(&mut self, fields: &mut Fields<'_>) -> Option<AccInput> {
        let fields = &mut group(fields)?;
        Some(AccInput {
            shape: self.shape(fields),
            arrays: self.variables(fields),
            operator: self.lambda_then_neutral(fields),
        })
    }
}
