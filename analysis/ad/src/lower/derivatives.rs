//! `jvp`, `vjp` and `with_vjp`. Those inside a lambda are met while it is lowered, and so are done first.

use ir::*;

use super::{Lowering, Result};
use crate::derivative::Plain;
use crate::refusal::Reason;
use crate::slopes::Mode;

impl Lowering<'_> {
    /// Returns the values for the pattern, which alias nothing.
    pub(crate) fn derivative(
        &mut self,
        pattern: &[Binding],
        derivative: &Derivative,
    ) -> Result<Vec<Operand>> {
        let Derivative { reverse, shape, args, seeds, lambda } = derivative;
        let is_outer_accumulator = |name: &Name| self.code.type_of(self.value(*name)).is_acc();
        if pattern.iter().chain(&lambda.params).any(|binding| binding.ty.is_acc())
            || free_names(lambda).iter().any(is_outer_accumulator)
        {
            return Err(Reason::OuterAccumulator);
        }
        let (args, seeds) = (self.all(args), self.all(seeds));
        let shape = self.all(shape.as_deref().unwrap_or_default());
        let params = self.fresh(&lambda.params);
        let accumulators = std::mem::take(&mut self.accumulators);
        let body = self.separately(*reverse, |this| this.body(&lambda.body))?;
        self.accumulators = accumulators;
        self.check_limits()?;

        let types: Vec<Type> = pattern.iter().map(|binding| self.ty(&binding.ty)).collect();
        let mode = if *reverse { Mode::Reverse } else { Mode::Forward };
        let values = Plain { mode, shape, args, seeds, params, body }.emit(self.code, &types)?;
        Ok(self.code.copy_all(values))
    }

    /// Under a `vjp` it leaves a `with_vjp` of a simpler form. The first lambda only names the results, which are computed
    /// before it. The second takes only their adjoints, and reads copies of arrays, which nothing consumes.
    pub(super) fn with_vjp(
        &mut self,
        args: &[Operand],
        lambda: &Lambda,
        adjoint: &Lambda,
    ) -> Result<Vec<Operand>> {
        let args = self.all(args);
        let results = self.apply(lambda, args.clone())?;
        if !self.is_reversed || results.is_empty() {
            return Ok(self.code.copy_all(results));
        }
        if adjoint.params.iter().chain(&lambda.params).any(|param| param.ty.is_acc()) {
            return Err(Reason::OuterAccumulator);
        }
        let types: Vec<Type> = results.iter().map(|&result| self.code.type_of(result)).collect();
        let params: Vec<Binding> =
            types.iter().map(|ty| self.code.builder.binding("seed", ty.clone())).collect();
        let adjoint_args =
            results.iter().copied().chain(params.iter().map(|param| param.name.into())).collect();
        let body = self.separately(false, |this| {
            Ok(this.apply(adjoint, adjoint_args)?.into_iter().map(BodyResult::from).collect())
        })?;
        let mut adjoint = Lambda::new(params, Vec::new(), body);
        let copies = free_names(&adjoint).into_iter().map(|name| (name.tag, self.code.copy(name.into())));
        adjoint.substitute(&copies.collect());

        let lambda = Lambda::new(Vec::new(), types.clone(), Body::new(Vec::new(), results));
        let pattern: Vec<Binding> =
            types.into_iter().map(|ty| self.code.builder.binding("result", ty)).collect();
        let values = pattern.iter().map(|binding| binding.name.into()).collect();
        self.code.define(pattern, Op::WithVjp { args, lambda, adjoint }.into());
        Ok(values)
    }

    /// A body of what `lower` emits and returns.
    fn separately(
        &mut self,
        is_reversed: bool,
        lower: impl FnOnce(&mut Self) -> Result<Vec<BodyResult>>,
    ) -> Result<Body> {
        let was_reversed = std::mem::replace(&mut self.is_reversed, is_reversed);
        let (outer, source) = (self.code.open(), self.code.suspend_certs());
        let results = lower(self)?;
        self.code.leave(source);
        self.is_reversed = was_reversed;
        Ok(Body { stms: self.code.close(outer), results, part: Part::WHOLE })
    }
}
