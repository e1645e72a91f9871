//! Which operations a representation has, and the rules for kernels and their levels.

use ir::*;

use crate::checker::Checker;
use crate::scope::Role;
use crate::types::Position;
use crate::{Code, Severity};

impl<'a> Checker<'a> {
    /// `part` is the name of the operation.
    pub(crate) fn op(&mut self, exp: &Exp, op: &'a Op, part: Part) {
        if !self.rules.rep.has(op.operation().family()) {
            self.not_in_representation(part, &format!("`{}`", op.keyword()));
        }
        match op {
            Op::Soac(soac) => self.soac(exp, soac),
            Op::Derivative(derivative) => self.derivative(derivative, part),
            Op::WithVjp { args, lambda, adjoint } => self.with_vjp(args, lambda, adjoint),
            Op::Kernel(kernel) => self.kernel(kernel),
            Op::Par { parallel, sequential } => {
                self.alternatives([parallel, sequential], |this, kernel| this.kernel(kernel))
            }
            Op::Gpu { returns, body } => {
                if self.level.is_some() {
                    self.error(Code::KernelLevel, part, "`gpu` cannot occur inside a kernel".to_owned());
                }
                let returns = self.types(returns, Position::Plain);
                self.scoped(|this| this.body(body, &returns, "for the types before the body"));
            }
            Op::Size(SizeOp::Get(..) | SizeOp::GetMax(_)) => {}
            Op::Size(SizeOp::Compare(_, _, size)) => self.expect_sizes([size]),
            Op::Size(SizeOp::NumBlocks { width, block_size, .. }) => self.expect_sizes([width, block_size]),
            Op::Alloc { bytes, space } => {
                self.expect_sizes([bytes]);
                self.space(space);
            }
            Op::EnsureDirect(array) => {
                let ty = self.array(*array, Severity::Warning);
                ty.memory()
                    .and_then(|memory| memory.block.as_var())
                    .into_iter()
                    .for_each(|block| _ = self.mention(block));
            }
        }
    }

    fn kernel(&mut self, kernel: &'a Kernel) {
        self.kernel_level(&kernel.level);
        self.expect_sizes(&kernel.sizes);
        if kernel.sizes.is_empty() && kernel.kind != KernelKind::Map {
            self.error(
                Code::BadDimensions,
                kernel.flat_index.name.part,
                format!("`{}` needs at least one dimension", kernel.keyword()),
            );
        }
        let outer = self.level.replace(kernel.level.kind);
        self.scoped(|this| {
            for index in kernel.indices.iter().chain([&kernel.flat_index]) {
                this.bind(index, Role::Index);
            }
            this.kernel_in_scope(kernel);
        });
        self.level = outer;
    }

    fn kernel_in_scope(&mut self, kernel: &'a Kernel) {
        let returns = self.types(&kernel.returns, Position::Plain);
        let mut kept: &[Type] = &[];
        let mut combined = Vec::new();
        match &kernel.kind {
            KernelKind::Map => {}
            KernelKind::Reduce(operators) | KernelKind::Scan(operators, _) => {
                combined = operators.iter().flat_map(|operator| self.operator(operator)).collect();
                kept = self.expect_prefix(&returns, kernel.returns_part, &combined);
            }
            KernelKind::Hist(histograms) => {
                let expected = self.histograms(histograms, kernel.segments());
                // Only one of the two kernels of a `par` runs, so each consumes for itself.
                histograms
                    .iter()
                    .flat_map(|it| &it.dests)
                    .for_each(|&dest| self.consume(dest, Severity::Error));
                self.expect_annotations(
                    &returns,
                    kernel.returns_part,
                    &expected,
                    "for the indices and values of the histograms",
                );
            }
        }
        let in_doubt = self.owner.errors > 0;
        self.scoped(|this| {
            let Body { stms, results, part } = &kernel.body;
            this.stms(stms);
            let counts_agree = this.expect_count(
                *part,
                "result",
                returns.len(),
                results.len(),
                "for the types before the body",
            );
            for (index, result) in results.iter().enumerate() {
                this.expect_outer_destination(result);
                this.kernel_result(
                    result,
                    if counts_agree && !in_doubt { &returns[index] } else { const { &Type::MISSING } },
                );
            }
        });
        if let KernelKind::Scan(_, Some(post)) = &kernel.kind {
            self.post_lambda(post, [&combined, kept].concat());
        }
    }

    /// The compiler lets each thread write to an array of its own, though the kernel has only one to return.
    fn expect_outer_destination(&mut self, BodyResult { value, kind, .. }: &BodyResult) {
        let is_local = self.array_var(value).is_some_and(|var| self.scope[var].depth == self.scope.depth());
        if is_local && matches!(kind, ResultKind::Write(_)) {
            let message =
                format!("`{value}` is bound inside the kernel, so the kernel cannot write its result there");
            self.warn(Code::UnknownVariable, value.part(), message);
        }
    }

    pub(crate) fn kernel_result(&mut self, result: &BodyResult, ty: &Type) {
        let BodyResult { certs, value, kind } = result;
        self.certs(certs);
        let tile: Vec<Operand> = match kind {
            ResultKind::Plain | ResultKind::Returns(_) => Vec::new(),
            ResultKind::Tile(dims) => {
                self.expect_sizes(dims.iter().flatten());
                dims.iter().map(|dim| dim[1]).collect()
            }
            ResultKind::RegisterTile(dims) => {
                self.expect_sizes(dims.iter().flatten());
                dims.iter().map(|dim| dim[1]).chain(dims.iter().map(|dim| dim[2])).collect()
            }
            ResultKind::Write(writes) => {
                let Some(array) = value.as_var() else { return };
                let ty =
                    if self.passes(|this| this.expect(value, ty)) { ty } else { const { &Type::MISSING } };
                for (slice, written) in writes {
                    self.slice(array, ty, slice);
                    self.expect(written, &ty.with_shape(slice.shape()));
                }
                return self.consume(array, Severity::Error);
            }
        };
        self.expect(value, &ty.array_of(&tile));
    }

    fn kernel_level(&mut self, level: &Level) {
        use LevelKind::*;
        let rep = self.rules.rep;
        self.expect_sizes(level.grid.iter().flatten());
        if level.kind == Multicore && rep.is_gpu() {
            return self.not_in_representation(level.part, "a kernel without a level");
        }
        if level.kind != Multicore && rep.is_multicore() {
            return self.not_in_representation(level.part, "a GPU level");
        }
        let problem = match (self.level, level.kind) {
            (Some(Multicore), _) | (_, Multicore) | (None, Thread | Block) | (Some(Block), InBlock) => return,
            (Some(Block), Thread) if level.grid.is_none() => return,
            // The rest of a fragment may be in any kernel.
            (None, InBlock) if self.rules.is_fragment => return,
            (None, InBlock) => "an `inblock` kernel must be inside a `block` kernel",
            (Some(Thread | InBlock), _) => "a kernel cannot occur in code that a single thread runs",
            (Some(Block), Thread | Block) => "a kernel inside a `block` kernel must be `inblock`",
        };
        self.error(Code::KernelLevel, level.part, problem.to_owned());
    }
}
