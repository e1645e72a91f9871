//! A `with_acc` that ends in a SOAC, as a scatter does in 0.27.1, fuses as that SOAC.

use std::sync::Arc;

use ir::*;

/// What a `with_acc` has around its last statement. That of a bare SOAC is empty.
#[derive(Default)]
pub(super) struct Wrapper {
    inputs: Vec<AccInput>,
    /// The variables for the updated arrays.
    arrays: Vec<Binding>,
    certs: Vec<Binding>,
    accumulators: Vec<Binding>,
    before: Vec<Arc<Stm>>,
    results: Vec<BodyResult>,
    /// The results of the SOAC that only the `with_acc` itself sees.
    hidden: TagSet,
}

/// The SOAC that the statement is, or that it wraps and gets its other results from.
pub fn core(stm: &Stm) -> Option<&Stm> {
    let Exp::WithAcc(with_acc) = &stm.exp else { return stm.exp.as_soac().map(|_| stm) };
    let body = &with_acc.lambda.body;
    let last = body.stms.last()?;
    let mut unclaimed: TagSet = last.pattern.iter().map(|binding| binding.name.tag).collect();
    let claims = |result: &BodyResult| {
        result.certs.is_empty() && result.value.as_var().is_some_and(|name| unclaimed.remove(&name.tag))
    };
    let is_screma = matches!(last.exp.as_soac()?.kind, SoacKind::Screma { .. });
    (is_screma && body.results.iter().skip(with_acc.inputs.len()).all(claims)).then_some(last)
}

impl Wrapper {
    /// Takes apart a statement that has a [`core`]. The SOAC binds the other results itself.
    pub(super) fn remove(stm: &Stm) -> (Wrapper, Stm) {
        let (Exp::WithAcc(with_acc), Some(core)) = (&stm.exp, core(stm)) else {
            return (Wrapper::default(), stm.clone());
        };
        let WithAcc { inputs, lambda } = &**with_acc;
        let (certs, accumulators) = lambda.params.split_at(inputs.len());
        let (results, others) = lambda.body.results.split_at(inputs.len());
        let (arrays, outer) = stm.pattern.split_at(stm.pattern.len() - others.len());
        let (mut core, mut hidden) = (core.clone(), TagSet::default());
        let tags = others.iter().filter_map(|result| Some(result.value.as_var()?.tag));
        let outer: TagMap<&Binding> = tags.zip(outer).collect();
        for binding in &mut core.pattern {
            match outer.get(&binding.name.tag) {
                Some(&outer) => *binding = outer.clone(),
                None => _ = hidden.insert(binding.name.tag),
            }
        }
        let wrapper = Wrapper {
            inputs: inputs.clone(),
            arrays: arrays.to_vec(),
            certs: certs.to_vec(),
            accumulators: accumulators.to_vec(),
            before: lambda.body.stms[..lambda.body.stms.len() - 1].to_vec(),
            results: results.to_vec(),
            hidden,
        };
        (wrapper, core)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.before.is_empty()
    }

    pub(super) fn updates_any(&self, arrays: &[Name]) -> bool {
        let updated: TagSet = self.arrays.iter().map(|binding| binding.name.tag).collect();
        arrays.iter().any(|array| updated.contains(&array.tag))
    }

    pub(super) fn hides(&self, result: Name) -> bool {
        self.hidden.contains(&result.tag)
    }

    pub(super) fn extend(&mut self, other: Wrapper) {
        self.inputs.extend(other.inputs);
        self.arrays.extend(other.arrays);
        self.certs.extend(other.certs);
        self.accumulators.extend(other.accumulators);
        self.before.extend(other.before);
        self.results.extend(other.results);
        self.hidden.extend(other.hidden);
    }

    /// The pattern and the expression of a `with_acc` around `core`.
    pub(super) fn around(self, builder: &mut Builder, mut core: Stm) -> (Vec<Binding>, Exp) {
        let Wrapper { inputs, arrays: mut pattern, certs, accumulators, mut before, mut results, hidden } =
            self;
        let mut returns: Vec<Type> = accumulators.iter().map(|accumulator| accumulator.ty.plain()).collect();
        for binding in core.pattern.iter_mut().filter(|binding| !hidden.contains(&binding.name.tag)) {
            let inner = builder.binding(binding.name.base, binding.ty.clone());
            returns.push(inner.ty.clone());
            results.push(Operand::Var(inner.name).into());
            pattern.push(std::mem::replace(binding, inner));
        }
        before.push(Arc::new(core));
        let body = Body { stms: before, results, part: Part::WHOLE };
        let lambda = Lambda::new([certs, accumulators].concat(), returns, body);
        (pattern, Exp::WithAcc(Box::new(WithAcc { inputs, lambda })))
    }
}
