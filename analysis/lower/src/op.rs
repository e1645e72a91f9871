//! SOACs, kernels and memory operations.

use ir::*;
use syntax::SyntaxKind as K;
use syntax::ast::Fields;

use crate::context::{Lowering, group};

impl Lowering {
    pub(crate) fn derivative(&mut self, operation: Operation, fields: &mut Fields<'_>) -> Derivative {
        let shape = fields.at(K::Shape).then(|| self.shape(fields));
        self.saw_construct(if shape.is_some() {
            Construct::DerivativeWithShape
        } else {
            Construct::DerivativeWithoutShape
        });
        let (args, seeds) = (self.operands(fields), self.operands(fields));
        Derivative { reverse: operation == Operation::Vjp, shape, args, seeds, lambda: self.lambda(fields) }
    }

    /// One whose lambda comes last. `kind` reads what stands between that and the arrays.
    pub(crate) fn soac(
        &mut self,
        fields: &mut Fields<'_>,
        kind: fn(&mut Self, &mut Fields<'_>) -> SoacKind,
    ) -> Exp {
        let (width, arrays, kind) = (self.operand(fields), self.variables(fields), kind(self, fields));
        Op::Soac(Soac { width, arrays, lambda: self.lambda(fields), kind }).into()
    }

    pub(crate) fn destination(&mut self, fields: &mut Fields<'_>) -> Option<ScatterDest> {
        let dest = &mut group(fields)?;
        Some(ScatterDest { shape: self.shape(dest), writes: self.int(dest)?, array: self.variable(dest)? })
    }

    pub(crate) fn screma(&mut self, operation: Operation, fields: &mut Fields<'_>) -> Exp {
        let (width, arrays, lambda) = (self.operand(fields), self.variables(fields), self.lambda(fields));
        let [scans, reductions] = [Operation::Scanomap, Operation::Redomap].map(|alone| {
            let operator =
                |this: &mut Self, fields: &mut Fields<'_>| this.lambda_then_neutral(&mut group(fields)?);
            if [alone, Operation::Screma].contains(&operation) {
                self.list(fields, operator)
            } else {
                Vec::new()
            }
        });
        let post = self.opt_lambda(fields);
        self.saw_construct(if post.is_some() { Construct::LastLambda } else { Construct::NoLastLambda });
        Op::Soac(Soac { width, arrays, lambda, kind: SoacKind::Screma { scans, reductions, post } }).into()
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

    pub(crate) fn histogram(&mut self, fields: &mut Fields<'_>) -> Option<Histogram> {
        let fields = &mut group(fields)?;
        let (shape, race_factor, dests) = (self.shape(fields), self.operand(fields), self.variables(fields));
        Some(Histogram { shape, race_factor, dests, operator: self.neutral_then_lambda(fields) })
    }

    pub(crate) fn nested_kernel(&mut self, fields: &mut Fields<'_>) -> Option<Box<Kernel>> {
        fields.keyword("seq");
        let fields = &mut Fields::of(fields.node(K::SegExp)?);
        let word = fields.token(K::OpName)?;
        self.kernel(Operation::from_keyword(word.text())?, fields).map(Box::new)
    }

    pub(crate) fn kernel(&mut self, operation: Operation, fields: &mut Fields<'_>) -> Option<Kernel> {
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
        let early_kind = operators_first.then(|| self.kernel_kind(operation, fields));
        let (returns, returns_part) = self.list_with_part(fields, Self::ty);
        let body = self.body(fields);
        let mut kind = early_kind.unwrap_or_else(|| self.kernel_kind(operation, fields));
        if operation != Operation::SegMap {
            self.saw_construct(if operators_first {
                Construct::OperatorsBeforeBody
            } else {
                Construct::OperatorsAfterBody
            });
        }
        if let KernelKind::Scan(_, post) = &mut kind {
            *post = self.opt_lambda(fields);
            self.saw_construct(if post.is_some() {
                Construct::ScanWithLambda
            } else {
                Construct::ScanWithoutLambda
            });
        }
        Some(Kernel { level, indices, sizes, flat_index, returns, returns_part, body, kind })
    }

    fn kernel_kind(&mut self, operation: Operation, fields: &mut Fields<'_>) -> KernelKind {
        let operator =
            |this: &mut Self, fields: &mut Fields<'_>| Some(this.neutral_then_lambda(&mut group(fields)?));
        match operation {
            Operation::SegRed => KernelKind::Reduce(self.list(fields, operator)),
            Operation::SegScan => KernelKind::Scan(self.list(fields, operator), None),
            Operation::SegHist => KernelKind::Hist(self.list(fields, Self::histogram)),
            _ => {
                assert_eq!(operation, Operation::SegMap, "every kernel has its arm");
                KernelKind::Map
            }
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

    pub(crate) fn size_class(&mut self, fields: &mut Fields<'_>) -> Option<SizeClass> {
        let fields = &mut group(fields)?;
        Some(match fields.token(K::Keyword)?.text() {
            "bespoke" => {
                self.saw_construct(Construct::BespokeSize);
                SizeClass::Bespoke(self.label(fields)?, self.int(fields)?)
            }
            "threshold" => {
                let default = if fields.keyword("def") { None } else { self.int(fields) };
                SizeClass::Threshold { default, path: self.all(fields, Self::label) }
            }
            name => SizeClass::Named(Symbol::new(name)),
        })
    }
}
