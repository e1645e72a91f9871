//! The lowering of each operation, and in full of those that every representation has.

#![deny(clippy::wildcard_enum_match_arm)]

use ir::prim::ConvKind;
use ir::*;
use syntax::SyntaxKind as K;
use syntax::ast::Fields;
use syntax::{Node, Token};

use crate::context::{Lowering, group};

impl Lowering {
    /// `None` when too much is missing for the expression to mean anything.
    pub(crate) fn exp(&mut self, node: Node<'_>) -> Option<Exp> {
        use Operation as O;
        let fields = &mut Fields::of(node);
        let word = fields.token(K::OpName).or_else(|| fields.token(K::Keyword));
        let operation = operation(node.kind(), word)?;
        self.saw_construct(operation.construct());
        self.saw_family(operation.family());
        Some(match operation {
            O::Value => Exp::Operand(self.operand(fields)),
            O::Unary => Exp::Un(
                self.known(word?, "an operation on one value", UnOp::from_name)?,
                self.operand(fields),
            ),
            O::Binary => {
                let op = self.known(word?, "an operation on two values", BinOp::from_name)?;
                Exp::Bin(op, self.operand(fields), self.operand(fields))
            }
            O::Conversion => self.conversion(word?, fields)?,
            O::Opaque => Exp::Opaque(self.operand(fields)),
            O::Trace => Exp::Trace(self.string(fields)?, self.operand(fields)),
            O::Copy => Exp::Replicate(Vec::new(), self.operand(fields)),
            O::Assert => Exp::Assert(Box::new(self.assert(fields))),
            O::UserParam => Exp::UserParam(self.label(fields)?, self.operand(fields)),
            O::ArrayLiteral => Exp::Array { elements: self.operands(fields), row: self.ty(fields)? },
            O::Iota8 => self.iota(PrimType::I8, fields)?,
            O::Iota16 => self.iota(PrimType::I16, fields)?,
            O::Iota32 => self.iota(PrimType::I32, fields)?,
            O::Iota64 => self.iota(PrimType::I64, fields)?,
            O::Replicate => Exp::Replicate(self.shape(fields), self.operand(fields)),
            O::Scratch => Exp::Scratch(self.prim_type(fields)?, self.all(fields, Self::opt_operand)),
            O::Index | O::FlatIndex => match self.variable(fields)? {
                array if fields.at(K::Group) => Exp::FlatIndex(array, self.flat_slice(fields)?),
                array => Exp::Index(array, self.slice(fields)?),
            },
            O::Update | O::FlatUpdate => self.update(fields)?,
            O::Reshape => self.reshape(ReshapeKind::Arbitrary, fields)?,
            O::Coerce => self.reshape(ReshapeKind::Coerce, fields)?,
            O::Rearrange => self.permutation(Exp::Rearrange, fields)?,
            O::Manifest => self.permutation(Exp::Manifest, fields)?,
            O::Concat => Exp::Concat {
                dimension: self.int(fields)?,
                size: self.operand(fields),
                arrays: self.all(fields, Self::variable),
            },
            O::UpdateAcc | O::UpdateAccUnsafe => {
                let (acc, indices, values) =
                    (self.variable(fields)?, self.operands(fields), self.operands(fields));
                Exp::UpdateAcc { acc, indices, values, safe: operation == O::UpdateAcc }
            }
            O::Apply => Exp::Apply(Box::new(self.apply(fields)?)),
            O::If | O::Match => Exp::Match(Box::new(self.match_(node.kind(), fields))),
            O::Loop => Exp::Loop(Box::new(self.loop_(fields))),
            O::WithAcc => Exp::WithAcc(Box::new(WithAcc {
                inputs: self.list(fields, Self::acc_input),
                lambda: self.lambda(fields),
            })),
            O::Map | O::Redomap | O::Scanomap | O::Screma => self.screma(operation, fields),
            O::Hist => self.soac(fields, |this, fields| SoacKind::Hist(this.list(fields, Self::histogram))),
            O::Scatter => {
                self.soac(fields, |this, fields| SoacKind::Scatter(this.all(fields, Self::destination)))
            }
            O::Stream => self.soac(fields, |this, fields| SoacKind::Stream { inits: this.operands(fields) }),
            O::FlatMap => self.soac(fields, |_, _| SoacKind::FlatMap),
            O::Vjp | O::Jvp => Op::Derivative(self.derivative(operation, fields)).into(),
            O::WithVjp => {
                let (args, lambda, adjoint) =
                    (self.operands(fields), self.lambda(fields), self.lambda(fields));
                Op::WithVjp { args, lambda, adjoint }.into()
            }
            O::SegMap | O::SegRed | O::SegScan | O::SegHist => {
                Op::Kernel(self.kernel(operation, fields)?).into()
            }
            O::Par => {
                Op::Par { parallel: self.nested_kernel(fields)?, sequential: self.nested_kernel(fields)? }
                    .into()
            }
            O::Gpu => Op::Gpu { returns: self.list(fields, Self::ty), body: self.body(fields) }.into(),
            O::GetSize => Op::Size(SizeOp::Get(self.label(fields)?, self.size_class(fields)?)).into(),
            O::GetSizeMax => Op::Size(SizeOp::GetMax(self.size_class(fields)?)).into(),
            O::CmpSize => {
                Op::Size(SizeOp::Compare(self.label(fields)?, self.size_class(fields)?, self.operand(fields)))
                    .into()
            }
            O::CalcNumBlocks => {
                let (width, max, block_size) =
                    (self.operand(fields), self.label(fields)?, self.operand(fields));
                Op::Size(SizeOp::NumBlocks { width, max, block_size }).into()
            }
            O::Alloc => Op::Alloc { bytes: self.operand(fields), space: self.space(fields) }.into(),
            O::EnsureDirect => Op::EnsureDirect(self.variable(fields)?).into(),
        })
    }

    /// A kernel's level tells which representation it is from.
    fn saw_family(&mut self, family: Family) {
        match family {
            Family::Core | Family::Derivative | Family::Kernel | Family::Multicore => {}
            Family::Soac => self.saw(Form::Soac),
            Family::Gpu => self.saw(Form::GpuOp),
            Family::Memory => self.saw(Form::Memory),
        }
    }

    fn iota(&mut self, ty: PrimType, fields: &mut Fields<'_>) -> Option<Exp> {
        self.tuple(fields).map(|[count, start, step]| Exp::Iota { count, start, step, ty })
    }

    fn permutation(&mut self, make: fn(Name, Permutation) -> Exp, fields: &mut Fields<'_>) -> Option<Exp> {
        let before = self.variable(fields);
        self.saw_construct(if before.is_some() {
            Construct::PermutationLast
        } else {
            Construct::PermutationFirst
        });
        let (order, part) = self.list_with_part(fields, Self::int);
        Some(make(before.or_else(|| self.variable(fields))?, Permutation { order, part }))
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
        self.saw_construct(op.construct());
        Some(Exp::Conv(op, value))
    }

    fn assert(&mut self, fields: &mut Fields<'_>) -> Assert {
        let condition = self.operand(fields);
        let message = self.list(fields, |this, fields| match &mut group(fields) {
            Some(value) => Some(MessagePart::Value(this.operand(value), this.prim_type(value)?)),
            None => this.string(fields).map(MessagePart::Text),
        });
        let location = self.string(fields);
        self.saw_construct(if location.is_none() {
            Construct::AssertWithoutLocation
        } else {
            Construct::AssertWithLocation
        });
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

    fn reshape(&mut self, without_splices: ReshapeKind, fields: &mut Fields<'_>) -> Option<Exp> {
        let before = self.variable(fields);
        self.saw_construct(if before.is_some() { Construct::Splices } else { Construct::ReshapeToShape });
        let kind = match before {
            Some(_) => ReshapeKind::Splices(self.list(fields, Self::splice)),
            None => without_splices,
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
        self.saw_construct(Builtin::from_name(name.text()).and_then(Builtin::construct));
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

/// Whether an index or an update is flat shows only in its slice.
#[expect(clippy::wildcard_enum_match_arm, reason = "every other expression starts with its keyword")]
fn operation(kind: K, word: Option<Token<'_>>) -> Option<Operation> {
    match kind {
        K::OperandExp => Some(Operation::Value),
        K::UnOpExp => Some(Operation::Unary),
        K::BinOpExp => Some(Operation::Binary),
        K::ConvOpExp => Some(Operation::Conversion),
        K::ArrayExp => Some(Operation::ArrayLiteral),
        K::IndexingExp => Some(Operation::Index),
        K::UpdateExp => Some(Operation::Update),
        _ => Operation::from_keyword(word?.text()),
    }
}
