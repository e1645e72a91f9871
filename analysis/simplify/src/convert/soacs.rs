//! SOACs, kernels and the other operations that only some representations have.

use std::sync::Arc;

use ir::*;
use itertools::Itertools;

use super::{Converter, NoCounterpart};
use crate::normal_form;

impl Converter {
    /// Emits the statement, whose bodies have been converted.
    pub(super) fn op(&mut self, mut stm: Stm) -> Result<(), NoCounterpart> {
        let Exp::Op(op) = &mut stm.exp else { unreachable!("only an `Op` comes here") };
        match &mut **op {
            Op::Soac(Soac { kind: SoacKind::Scatter(_), .. }) if !self.has(Construct::Scatter) => {
                stm.exp = self.accumulating(stm.exp.as_soac().expect("it is a scatter").clone());
            }
            Op::Soac(soac @ Soac { kind: SoacKind::Screma { .. }, .. })
                if self.has(Construct::LastLambda) =>
            {
                normal_form::add_post(&mut self.builder, &mut stm.pattern, soac)
            }
            Op::Soac(Soac { kind: SoacKind::Screma { .. }, .. }) => {
                return self.without_last_lambda(stm);
            }
            Op::Derivative(Derivative { shape, .. }) => {
                let sizes = shape.take().unwrap_or_default();
                self.require((!sizes.is_empty()).then_some(Construct::DerivativeWithShape), stm.id)?;
                *shape = self.has(Construct::DerivativeWithShape).then_some(sizes);
            }
            Op::Kernel(kernel) => self.kernel(kernel, stm.id)?,
            Op::Par { parallel, sequential } => {
                [parallel, sequential].into_iter().try_for_each(|kernel| self.kernel(kernel, stm.id))?
            }
            Op::Size(SizeOp::Get(_, class) | SizeOp::GetMax(class) | SizeOp::Compare(_, class, _)) => self
                .require(matches!(class, SizeClass::Bespoke(..)).then_some(Construct::BespokeSize), stm.id)?,
            op => self.require(op.operation().construct(), stm.id)?,
        }
        self.builder.emit(stm);
        Ok(())
    }

    fn kernel(&mut self, kernel: &mut Kernel, owner: OwnerId) -> Result<(), NoCounterpart> {
        let writes = kernel.body.results.iter().any(|result| matches!(result.kind, ResultKind::Write(_)));
        self.require(writes.then_some(Construct::KernelWrites), owner)?;
        let KernelKind::Scan(_, post) = &mut kernel.kind else { return Ok(()) };
        match post {
            Some(lambda) if lambda.is_identity() && !self.has(Construct::ScanWithLambda) => *post = None,
            Some(_) => self.require(Some(Construct::ScanWithLambda), owner)?,
            None if self.has(Construct::ScanWithoutLambda) => {}
            // A parameter that is an array would need a place in memory.
            None if self.builder.dialect.shows(Form::Memory) && !kernel.returns.iter().all(Type::is_prim) => {
                self.require(Some(Construct::ScanWithoutLambda), owner)?
            }
            None => *post = Some(self.builder.identity_lambda(kernel.returns.clone())),
        }
        Ok(())
    }

    /// A last lambda that does something becomes a `map` of its own.
    fn without_last_lambda(&mut self, mut stm: Stm) -> Result<(), NoCounterpart> {
        let soac = stm.exp.as_soac_mut().expect("it is a screma");
        normal_form::remove_identity_post(&mut stm.pattern, soac);
        let SoacKind::Screma { scans, reductions, post } = &mut soac.kind else {
            unreachable!("it is a screma")
        };
        let (scanned, reduced) = (Operator::total_arity(scans), Operator::total_arity(reductions));
        let Some(lambda) = post.take() else {
            self.emit_screma(stm);
            return Ok(());
        };
        let outputs = stm.pattern.split_off(reduced);
        let (width, mut between, mut arrays) = (soac.width, Vec::new(), Vec::new());
        for param in &lambda.params {
            if param.ty.is_acc() {
                let is_scanned = between.len() < scanned;
                let acc = if is_scanned { None } else { take_accumulator(soac, reduced + between.len()) };
                self.require(acc.is_none().then_some(Construct::LastLambda), stm.id)?;
                arrays.extend(acc);
            } else {
                between.push(self.builder.binding(param.name.base, param.ty.array_of(&[width])));
                arrays.extend(between.last().map(|rows| rows.name));
            }
        }
        stm.pattern = [&between[..scanned], &stm.pattern, &between[scanned..]].concat();
        let map = Stm {
            attrs: stm.attrs.clone(),
            ..self.builder.stm(outputs, Op::Soac(map(width, arrays, lambda)).into())
        };
        self.builder.emit(stm);
        self.emit_screma(map);
        Ok(())
    }

    fn emit_screma(&mut self, mut stm: Stm) {
        let Soac { arrays, lambda, .. } = stm.exp.as_soac_mut().expect("it is a screma");
        if self.hides_scans && lambda.params.iter().any(|param| param.ty.is_acc()) {
            for (array, _) in arrays.iter_mut().zip(&lambda.params).filter(|(_, param)| !param.ty.is_acc()) {
                let hidden = self.builder.binding(array.base, self.builder.type_of(*array).plain());
                let opaque = Exp::Opaque(std::mem::replace(array, hidden.name).into());
                self.builder.emit(self.builder.stm(vec![hidden], opaque));
            }
        }
        self.builder.emit(stm);
    }

    /// A `scatter` is a `map` that writes to accumulators without an operator.
    fn accumulating(&mut self, Soac { width, mut arrays, mut lambda, kind }: Soac) -> Exp {
        let SoacKind::Scatter(dests) = kind else { unreachable!("it is a scatter") };
        let builder = &mut self.builder;
        let certs = dests.iter().map(|_| builder.binding("cert", Type::UNIT)).collect_vec();
        let acc_type = |(dest, cert): (&ScatterDest, &Binding)| {
            let elements = vec![builder.type_of(dest.array).peel(dest.shape.len()).plain()];
            Type::new(TypeKind::Acc(Arc::new(AccType {
                cert: cert.name,
                shape: dest.shape.clone(),
                elements,
            })))
        };
        let types = dests.iter().zip(&certs).map(acc_type).collect_vec();
        let [whole, each, done] = ["acc", "acc", "written"]
            .map(|base| types.iter().map(|ty| builder.binding(base, ty.clone())).collect_vec());

        let mut indices = std::mem::take(&mut lambda.body.results);
        let values = indices.split_off(dests.iter().map(|dest| dest.writes * dest.shape.len()).sum());
        let (mut indices, mut values) = (indices.into_iter(), values.into_iter());
        for (dest, param) in dests.iter().zip(&each) {
            let mut acc = param.name;
            for value in values.by_ref().take(dest.writes) {
                let at = indices.by_ref().take(dest.shape.len()).collect_vec();
                let certs = at.iter().chain([&value]).flat_map(|it| it.certs.iter().copied()).collect();
                let (indices, next) =
                    (at.iter().map(|it| it.value).collect(), builder.binding("acc", param.ty.clone()));
                let acc = std::mem::replace(&mut acc, next.name);
                let update = Exp::UpdateAcc { acc, indices, values: vec![value.value], safe: true };
                lambda.body.stms.push(Arc::new(Stm { certs, ..builder.stm(vec![next], update) }));
            }
            lambda.body.results.push(Operand::Var(acc).into());
        }
        lambda.params.extend(each);
        lambda.returns.clone_from(&types);
        arrays.extend(whole.iter().map(|binding| binding.name));

        let (mut pattern, mut soac) = (done.clone(), map(width, arrays, lambda));
        if builder.dialect.has(Form::PostLambda) {
            normal_form::add_post(builder, &mut pattern, &mut soac);
        }
        let body = Body::new(
            vec![Arc::new(builder.stm(pattern, Op::Soac(soac).into()))],
            done.iter().map(|it| it.name.into()),
        );
        let input =
            |dest: ScatterDest| AccInput { shape: dest.shape, arrays: vec![dest.array], operator: None };
        let inputs = dests.into_iter().map(input).collect();
        Exp::WithAcc(Box::new(WithAcc { inputs, lambda: Lambda::new([certs, whole].concat(), types, body) }))
    }
}

/// Later releases write each `scatter` with accumulators. One that still has `scatter` fuses a scan into those, and then
/// crashes on what it made.
pub(super) fn would_fuse_scans_into_accumulators(program: &Program, release: Release) -> bool {
    let mut has_scan = false;
    if Construct::Scatter.is_read_by(release) && !Construct::Scatter.is_read_by(program.dialect.release()) {
        for_each_statement(program, |stm| {
            let kind = stm.exp.as_soac().map(|soac| &soac.kind);
            has_scan |= matches!(kind, Some(SoacKind::Screma { scans, .. }) if !scans.is_empty());
        });
    }
    has_scan
}

fn map(width: Operand, arrays: Vec<Name>, lambda: Lambda) -> Soac {
    Soac {
        width,
        arrays,
        lambda,
        kind: SoacKind::Screma { scans: Vec::new(), reductions: Vec::new(), post: None },
    }
}

/// The old compilers crash on an accumulator that goes through a scan. This takes one out of the SOAC, unless the lambda does
/// more than hand it on as this result.
fn take_accumulator(Soac { arrays, lambda, .. }: &mut Soac, result: usize) -> Option<Name> {
    let acc = lambda.body.results[result].value.as_var()?;
    let input = lambda.params.iter().position(|param| param.name == acc)?;
    lambda.params.remove(input);
    lambda.returns.remove(result);
    lambda.body.results.remove(result);
    (!free_names(lambda).contains(&acc)).then(|| arrays.remove(input))
}
