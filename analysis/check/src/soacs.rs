//! Second-order array combinators, and the operators that kernels share with them.

use ir::*;

use crate::checker::Checker;
use crate::diagnostic::counted;
use crate::statements::Arg;
use crate::{Code, Severity};

impl<'a> Checker<'a> {
    pub(crate) fn soac(&mut self, exp: &Exp, soac: &'a Soac) {
        let Soac { width, lambda, kind, .. } = soac;
        let width = if self.passes(|this| this.expect_sizes([width])) { *width } else { Operand::Missing };
        // The compiler consumes the destinations before it looks at the inputs.
        let mut binned = Vec::new();
        match kind {
            SoacKind::Hist(histograms) => binned = self.histograms(histograms, &[]),
            SoacKind::Scatter(dests) => dests.iter().for_each(|dest| drop(self.variable(dest.array))),
            SoacKind::Screma { .. } | SoacKind::Stream { .. } | SoacKind::FlatMap => {}
        }
        self.consume_operands(exp, Severity::Error);
        let rows = self.rows(soac, width);
        let why = "for the rows of the arrays";
        match kind {
            SoacKind::Screma { scans, reductions, post } => {
                let returns = self.lambda(lambda, &rows, why);
                let scanned: Vec<Type> = scans.iter().flat_map(|scan| self.operator(scan)).collect();
                let reduced: Vec<Type> =
                    reductions.iter().flat_map(|reduction| self.operator(reduction)).collect();
                let kept =
                    self.expect_prefix(&returns, lambda.returns_part, &[&scanned[..], &reduced].concat());
                if let Some(post) = post {
                    self.post_lambda(post, [&scanned, kept].concat());
                    if scans.is_empty() && !post.is_identity() && self.owner.errors == 0 {
                        self.error(
                            Code::Misplaced,
                            post.body.part,
                            "without a scan, the last lambda must return its parameters".to_owned(),
                        );
                    }
                }
            }
            SoacKind::Hist(_) => {
                let returns = self.lambda(lambda, &rows, why);
                self.expect_annotations(
                    &returns,
                    lambda.returns_part,
                    &binned,
                    "for the indices and values of the histograms",
                );
            }
            SoacKind::Scatter(dests) => {
                let returns = self.lambda(lambda, &rows, why);
                self.scatter(dests, &returns, lambda.returns_part);
            }
            SoacKind::Stream { inits } => self.stream(lambda, inits, rows),
            SoacKind::FlatMap => {
                let returns = self.lambda(lambda, &rows, why);
                self.flat_map_results(&returns, lambda.returns_part);
            }
        }
    }

    fn rows(&mut self, soac: &Soac, width: Operand) -> Vec<Arg> {
        let types: Vec<Type> = soac.arrays.iter().map(|&array| self.variable(array)).collect();
        let fits = |ty: &Type| {
            ty.is_acc() || ty.is_missing() || ty.shape().first().is_some_and(|size| sizes_agree(size, &width))
        };
        let sizes: Vec<&Operand> = types.iter().filter_map(|ty| ty.shape().first()).collect();
        // Arrays that agree outvote the width.
        let width_is_wrong =
            sizes.len() > 1 && sizes.iter().all(|&size| size == sizes[0] && !sizes_agree(size, &width));
        if width_is_wrong {
            self.error(
                Code::TypeMismatch,
                width.part(),
                format!("expected `{}`, the outer size of the arrays, found `{width}`", sizes[0]),
            );
        }
        let mut row = |(&array, ty): (&Name, &Type)| {
            if fits(ty) || (width_is_wrong && ty.is_array()) {
                return Arg { ty: ty.peel(1), source: Some(array) };
            }
            self.report(self.wrong_operand(
                Severity::Error,
                &array.into(),
                &format!("an array of outer size `{width}`"),
            ));
            Type::MISSING.into()
        };
        soac.arrays.iter().zip(&types).map(&mut row).collect()
    }

    /// Yields the types of the values that the operator takes from a lambda or kernel body.
    pub(crate) fn operator(&mut self, operator: &'a Operator) -> Vec<Type> {
        self.expect_sizes(&operator.shape);
        // With the lambda's own word for the types, a wrong neutral element is one error and not three.
        let Lambda { params, returns, .. } = &operator.lambda;
        let is_consistent = params.len() == 2 * returns.len()
            && params.iter().zip(returns.iter().cycle()).all(|(param, ty)| param.ty.agrees_with(ty));
        let types: Vec<Type> = if is_consistent {
            returns.clone()
        } else {
            operator.neutral.iter().filter_map(Operand::as_var).for_each(|name| _ = self.mention(name));
            operator.neutral.iter().map(|neutral| self.type_of(neutral)).collect()
        };
        let args: Vec<Arg> = types.iter().chain(&types).cloned().map(Arg::from).collect();
        let returns = self.lambda(&operator.lambda, &args, "for two values like the neutral elements");
        self.neutral_elements(operator, &returns);
        types.iter().map(|ty| ty.array_of(&operator.shape)).collect()
    }

    pub(crate) fn neutral_elements(&mut self, operator: &Operator, returns: &[Type]) {
        let Operator { neutral, neutral_part, .. } = operator;
        let counts_agree = self.expect_count(
            *neutral_part,
            "neutral element",
            returns.len(),
            neutral.len(),
            "for the operator's results",
        );
        for (index, neutral) in neutral.iter().enumerate() {
            self.expect(neutral, if counts_agree { &returns[index] } else { const { &Type::MISSING } });
        }
    }

    /// Checks that `written` starts with what the operators take, and yields the rest.
    pub(crate) fn expect_prefix<'t>(
        &mut self,
        written: &'t [Type],
        list: Part,
        expected: &[Type],
    ) -> &'t [Type] {
        let (first, rest) = written.split_at(expected.len().min(written.len()));
        self.expect_annotations(first, list, expected, "for the operators");
        rest
    }

    pub(crate) fn post_lambda(&mut self, post: &'a Lambda, mut types: Vec<Type>) {
        if self.owner.errors > 0 {
            types = vec![Type::MISSING; post.params.len()];
        }
        self.lambda(
            post,
            &types.into_iter().map(Arg::from).collect::<Vec<_>>(),
            "for the values that are scanned or kept",
        );
    }

    /// Yields the types of the indices and values that the histograms take.
    pub(crate) fn histograms(&mut self, histograms: &'a [Histogram], segments: &[Operand]) -> Vec<Type> {
        let mut types: Vec<Type> =
            histograms.iter().flat_map(|histogram| &histogram.shape).map(|_| Type::I64).collect();
        for Histogram { shape, race_factor, dests, operator } in histograms {
            self.expect_sizes(shape.iter().chain([race_factor]));
            let values = self.operator(operator);
            if dests.len() != values.len() {
                // The compiler pairs them up as far as they go.
                let message = format!(
                    "expected {} for these, found {}",
                    counted(values.len(), "destination"),
                    dests.len()
                );
                self.warn(Code::CountMismatch, operator.neutral_part, message);
            }
            for (&dest, value) in dests.iter().zip(&values) {
                self.expect(&dest.into(), &value.array_of(&[segments, shape].concat()));
            }
            types.extend(values);
        }
        types
    }

    fn scatter(&mut self, dests: &[ScatterDest], returns: &[Type], list: Part) {
        let total = |count: fn(&ScatterDest) -> usize| dests.iter().map(count).fold(0, usize::saturating_add);
        let (indices, values) =
            (total(|dest| dest.writes.saturating_mul(dest.shape.len())), total(|dest| dest.writes));
        let fits = self.expect_count(
            list,
            "type",
            indices.saturating_add(values),
            returns.len(),
            "for the indices and values of the writes",
        );
        let (indices, values) = if fits { returns.split_at(indices) } else { Default::default() };
        indices.iter().for_each(|index| _ = self.expect_annotation(index, &Type::I64, "for an index"));
        let mut values = values.iter();
        for ScatterDest { shape, writes, array } in dests {
            self.expect_sizes(shape);
            let ty = self.scope.type_of(*array);
            let expected = values.by_ref().take(*writes).map(|value| value.array_of(shape));
            if let Some(expected) = expected.filter(|expected| !ty.agrees_with(expected)).last() {
                self.report(self.wrong_operand(Severity::Error, &(*array).into(), &format!("`{expected}`")));
            }
        }
    }

    fn stream(&mut self, lambda: &'a Lambda, inits: &[Operand], rows: Vec<Arg>) {
        let chunk = lambda.params.first().map_or(Operand::Missing, |param| param.name.into());
        let accumulators: Vec<Arg> =
            inits.iter().map(|init| Arg { ty: self.operand(init), source: init.as_var() }).collect();
        let chunks = rows.into_iter().map(|row| Arg::from(row.ty.array_of(&[chunk])));
        let args: Vec<Arg> =
            std::iter::once(Type::I64.into()).chain(accumulators.clone()).chain(chunks).collect();
        let returns = self.lambda(lambda, &args, "for the chunk size, the accumulators and the chunks");
        let expected: Vec<Type> = accumulators.into_iter().map(|accumulator| accumulator.ty).collect();
        self.expect_annotations(
            &returns[..inits.len().min(returns.len())],
            lambda.returns_part,
            &expected,
            "for the accumulators",
        );
    }

    fn flat_map_results(&mut self, returns: &[Type], list: Part) {
        self.expect_annotations(
            &returns[..returns.len().min(1)],
            list,
            &[Type::I64],
            "for the size of a segment",
        );
        for (dimension, size) in returns.iter().flat_map(|ty| ty.shape().iter().enumerate()) {
            if matches!(size, Operand::Ext(index, _) if dimension > 0 || *index > 0) {
                self.error(
                    Code::BadExistential,
                    size.part(),
                    "only the outer size of a segment can vary, and it must be `?0`".to_owned(),
                );
            }
        }
    }

    pub(crate) fn derivative(&mut self, derivative: &'a Derivative, part: Part) {
        let Derivative { reverse, shape, args, seeds, lambda } = derivative;
        let shape = shape.as_deref().unwrap_or_default();
        self.expect_sizes(shape);
        let (args, returns) = self.applied(lambda, args);
        let (types, why) =
            if *reverse { (returns, "for the lambda's results") } else { (args, "for the arguments") };
        let counts_agree = self.expect_count(part, "seed", types.len(), seeds.len(), why);
        for (index, seed) in seeds.iter().enumerate() {
            self.expect(seed, &if counts_agree { types[index].array_of(shape) } else { Type::MISSING });
        }
    }

    pub(crate) fn with_vjp(&mut self, args: &[Operand], lambda: &'a Lambda, adjoint: &'a Lambda) {
        let (args, returns) = self.applied(lambda, args);
        let adjoint_args: Vec<Arg> = returns.iter().chain(&returns).cloned().map(Arg::from).collect();
        let adjoints = self.lambda(adjoint, &adjoint_args, "for the results and their adjoints");
        self.expect_annotations(&adjoints, adjoint.returns_part, &args, "for the arguments");
    }

    /// Yields the types of the arguments and of the results.
    fn applied(&mut self, lambda: &'a Lambda, args: &[Operand]) -> (Vec<Type>, Vec<Type>) {
        let types: Vec<Type> = args.iter().map(|arg| self.operand(arg)).collect();
        let returns = self.lambda(
            lambda,
            &types.iter().cloned().map(Arg::from).collect::<Vec<_>>(),
            "for the arguments",
        );
        (types, returns)
    }
}
