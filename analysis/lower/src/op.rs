//! SOACs, kernels and memory operations.

use ir::*;
use syntax::SyntaxKind as K;
use syntax::ast::Fields;

use crate::context::{Lowering, group};

impl Lowering {
    /// `word` is the name of the operation, which `fields` is already past.
    pub(crate) fn op(&mut self, kind: K, word: &str, fields: &mut Fields<'_>) -> Option<Op> {
        Some(match kind {
            K::DerivativeExp => {
                let shape = fields.at(K::Shape).then(|| self.shape(fields));
                self.saw_either(Form::DerivativeShape, shape.is_some());
                let (args, seeds) = (self.operands(fields), self.operands(fields));
                Op::Derivative(Derivative {
                    reverse: word == "vjp",
                    shape,
                    args,
                    seeds,
                    lambda: self.lambda(fields),
                })
            }
            K::WithVjpExp => Op::WithVjp {
                args: self.operands(fields),
                lambda: self.lambda(fields),
                adjoint: self.lambda(fields),
            },
            K::SegExp => Op::Kernel(self.kernel(word, fields)?),
            K::ParExp => {
                Op::Par { parallel: self.nested_kernel(fields)?, sequential: self.nested_kernel(fields)? }
            }
            K::GpuExp => {
                self.saw(Form::GpuOp);
                Op::Gpu { returns: self.list(fields, Self::ty), body: self.body(fields) }
            }
            K::SizeExp => Op::Size(self.size_op(word, fields)?),
            K::AllocExp => {
                self.saw(Form::Memory);
                Op::Alloc { bytes: self.operand(fields), space: self.space(fields) }
            }
            K::EnsureDirectExp => Op::EnsureDirect(self.variable(fields)?),
            _ => Op::Soac(self.soac(kind, word, fields)),
        })
    }

    fn soac(&mut self, kind: K, word: &str, fields: &mut Fields<'_>) -> Soac {
        self.saw(Form::Soac);
        let (width, arrays) = (self.operand(fields), self.variables(fields));
        let kind = match kind {
            K::HistExp => SoacKind::Hist(self.list(fields, Self::histogram)),
            K::StreamExp => SoacKind::Stream { inits: self.operands(fields) },
            K::FlatMapExp => SoacKind::FlatMap,
            K::ScatterExp => {
                self.saw_older(Form::NoScatter);
                SoacKind::Scatter(self.all(fields, |this, fields| {
                    let dest = &mut group(fields)?;
                    Some(ScatterDest {
                        shape: this.shape(dest),
                        writes: this.int(dest)?,
                        array: this.variable(dest)?,
                    })
                }))
            }
            _ => return Soac { width, arrays, lambda: self.lambda(fields), kind: self.screma(word, fields) },
        };
        Soac { width, arrays, lambda: self.lambda(fields), kind }
    }

    fn screma(&mut self, word: &str, fields: &mut Fields<'_>) -> SoacKind {
        let [scans, reductions] = ["scanomap", "redomap"].map(|alone| {
            let operator =
                |this: &mut Self, fields: &mut Fields<'_>| this.lambda_then_neutral(&mut group(fields)?);
            if word == alone || word == "screma" { self.list(fields, operator) } else { Vec::new() }
        });
        let post = self.opt_lambda(fields);
        self.saw_either(Form::PostLambda, post.is_some());
        SoacKind::Screma { scans, reductions, post }
    }

    pub(crate) fn lambda_then_neutral(&mut self, fields: &mut Fields<'_>) -> Option<Operator> {
        let commutative = fields.keyword("commutative");
        let lambda = self.opt_lambda(fields)?;
        let (neutral, neutral_part) = self.list_with_part(fields, Self::opt_operand);
        Some(Operator { lambda, neutral, neutral_part, commutative, shape: Vec::new() })
    }

    fn neutral_then_lambda(&mut self, fields: &mut Fields<'_>) -> Operator {
        let (neutral, neutral_part) = self.list_with_part(fields, Self::opt_operand);
        let (shape, commutative) = (self.shape(fields), fields.keyword("commutative"));
        Operator { lambda: self.lambda(fields), neutral, neutral_part, commutative, shape }
    }

    fn histogram(&mut self, fields: &mut Fields<'_>) -> Option<Histogram> {
        let fields = &mut group(fields)?;
        let (shape, race_factor, dests) = (self.shape(fields), self.operand(fields), self.variables(fields));
        Some(Histogram { shape, race_factor, dests, operator: self.neutral_then_lambda(fields) })
    }

    fn nested_kernel(&mut self, fields: &mut Fields<'_>) -> Option<Box<Kernel>> {
        fields.keyword("seq");
        let fields = &mut Fields::of(fields.node(K::SegExp)?);
        let word = fields.token(K::OpName)?;
        self.kernel(word.text(), fields).map(Box::new)
    }

    fn kernel(&mut self, word: &str, fields: &mut Fields<'_>) -> Option<Kernel> {
        let level = self.level(fields)?;
        let index = |this: &mut Self, fields: &mut Fields<'_>| {
            Some(Binding { ty: Type::I64, ..this.binding(fields)? })
        };
        let (indices, sizes) = self
            .list(fields, |this, fields| Some((index(this, fields)?, this.operand(fields))))
            .into_iter()
            .unzip();
        let flat_index = index(self, fields)?;
        let operators_first = fields.clone().take_while(|field| field.kind() == K::List).count() > 1;
        let early_kind = operators_first.then(|| self.kernel_kind(word, fields));
        let (returns, returns_part) = self.list_with_part(fields, Self::ty);
        let body = self.body(fields);
        let mut kind = early_kind.unwrap_or_else(|| self.kernel_kind(word, fields));
        if word != "segmap" {
            self.saw_either(Form::OperatorsAfterBody, !operators_first);
        }
        if let KernelKind::Scan(_, post) = &mut kind {
            *post = self.opt_lambda(fields);
            self.saw_either(Form::ScanPostLambda, post.is_some());
        }
        Some(Kernel { level, indices, sizes, flat_index, returns, returns_part, body, kind })
    }

    fn kernel_kind(&mut self, word: &str, fields: &mut Fields<'_>) -> KernelKind {
        let operator =
            |this: &mut Self, fields: &mut Fields<'_>| Some(this.neutral_then_lambda(&mut group(fields)?));
        match word {
            "segred" => KernelKind::Reduce(self.list(fields, operator)),
            "segscan" => KernelKind::Scan(self.list(fields, operator), None),
            "seghist" => KernelKind::Hist(self.list(fields, Self::histogram)),
            _ => KernelKind::Map,
        }
    }

    fn level(&mut self, fields: &mut Fields<'_>) -> Option<Level> {
        let node = fields.node(K::Group)?;
        let fields = &mut Fields::of(node);
        let levels =
            [("thread", LevelKind::Thread), ("block", LevelKind::Block), ("inblock", LevelKind::InBlock)];
        let kind = levels
            .into_iter()
            .find(|(word, _)| fields.keyword(word))
            .map_or(LevelKind::Multicore, |(_, kind)| kind);
        self.saw(if kind == LevelKind::Multicore { Form::MulticoreOp } else { Form::GpuOp });
        let virtualisation = if fields.keyword("full") {
            Virtualisation::Full(self.list(fields, Self::int))
        } else if fields.keyword("virtualise") {
            Virtualisation::Virtualise
        } else {
            Virtualisation::None
        };
        let grid = fields.at(K::Keyword).then(|| {
            ["grid=", "blocksize="].map(|label| {
                fields.keyword(label);
                self.operand(fields)
            })
        });
        Some(Level { kind, virtualisation, grid, part: self.part(node.range()) })
    }

    fn size_op(&mut self, word: &str, fields: &mut Fields<'_>) -> Option<SizeOp> {
        self.saw(Form::GpuOp);
        Some(match word {
            "get_size" => SizeOp::Get(self.label(fields)?, self.size_class(fields)?),
            "get_size_max" => SizeOp::GetMax(self.size_class(fields)?),
            "cmp_size" => {
                SizeOp::Compare(self.label(fields)?, self.size_class(fields)?, self.operand(fields))
            }
            _ => SizeOp::NumBlocks {
                width: self.operand(fields),
                max: self.label(fields)?,
                block_size: self.operand(fields),
            },
        })
    }

    fn size_class(&mut self, fields: &mut Fields<'_>) -> Option<SizeClass> {
        let fields = &mut group(fields)?;
        Some(match fields.token(K::Keyword)?.text() {
            "bespoke" => SizeClass::Bespoke(self.label(fields)?, self.int(fields)?),
            "threshold" => {
                let default = if fields.keyword("def") { None } else { self.int(fields) };
                SizeClass::Threshold { default, path: self.all(fields, Self::label) }
            }
            name => SizeClass::Named(Symbol::new(name)),
        })
    }
}
