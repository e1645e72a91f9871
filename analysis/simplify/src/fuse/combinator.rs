//! A SOAC taken apart, so that each value stands next to what it is for.

use std::sync::Arc;

use ir::*;

/// A result of a lambda.
#[derive(Clone)]
pub(super) struct Value {
    pub(super) result: BodyResult,
    pub(super) ty: Type,
}

#[derive(Default)]
pub(super) struct Combinator {
    pub(super) inputs: Vec<(Name, Binding)>,
    pub(super) stms: Vec<Arc<Stm>>,
    /// The arrays whose rows the first lambda gives.
    pub(super) mapped: Vec<(Binding, Value)>,
    pub(super) reductions: Vec<Operator>,
    pub(super) reduced: Vec<(Binding, Value)>,
    pub(super) scans: Vec<Operator>,
    pub(super) post: Post,
    pub(super) writes: Option<Writes>,
}

/// What happens after the scans. A screma without a last lambda has the identity here.
#[derive(Default)]
pub(super) struct Post {
    /// Parameters, with the values of the first lambda that reach them through a scan, or unchanged.
    pub(super) scanned: Vec<(Binding, Value)>,
    pub(super) carried: Vec<(Binding, Value)>,
    pub(super) stms: Vec<Arc<Stm>>,
    pub(super) mapped: Vec<(Binding, Value)>,
}

/// The results of a histogram, scatter or `flatmap`, which can have no others.
pub(super) struct Writes {
    pub(super) kind: SoacKind,
    pub(super) pattern: Vec<Binding>,
    pub(super) indices: Vec<Value>,
    pub(super) values: Vec<Value>,
}

impl Value {
    pub(super) fn of(param: &Binding) -> Value {
        Value { result: Operand::Var(param.name).into(), ty: param.ty.plain() }
    }

    fn is(&self, param: &Binding) -> bool {
        self.result.certs.is_empty() && self.result.value == param.name.into()
    }
}

impl Combinator {
    /// `None` for a stream.
    pub(super) fn new(builder: &mut Builder, pattern: &[Binding], soac: &Soac) -> Option<Combinator> {
        let mut combinator = Combinator {
            inputs: soac.arrays.iter().copied().zip(soac.lambda.params.iter().cloned()).collect(),
            stms: soac.lambda.body.stms.clone(),
            ..Combinator::default()
        };
        let mut values = values_of(&soac.lambda);
        let index_count = match &soac.kind {
            SoacKind::Stream { .. } => return None,
            SoacKind::Screma { scans, reductions, post } => {
                (combinator.scans, combinator.reductions) = (scans.clone(), reductions.clone());
                combinator.sort_results(builder, pattern, values, post.as_ref());
                return Some(combinator);
            }
            SoacKind::Hist(histograms) => histograms.iter().map(|histogram| histogram.shape.len()).sum(),
            SoacKind::Scatter(dests) => dests.iter().map(|dest| dest.writes * dest.shape.len()).sum(),
            SoacKind::FlatMap => 0,
        };
        let indices = values.drain(..index_count).collect();
        combinator.writes =
            Some(Writes { kind: soac.kind.clone(), pattern: pattern.to_vec(), indices, values });
        Some(combinator)
    }

    pub(super) fn is_map(&self) -> bool {
        self.scans.is_empty()
            && self.reductions.is_empty()
            && self.writes.is_none()
            && self.post.mapped.is_empty()
    }

    /// Makes a value of the first lambda known in the last.
    pub(super) fn carry(&mut self, builder: &mut Builder, base: Symbol, value: Value) -> Value {
        let param = builder.binding(base, value.ty.clone());
        let carried = Value::of(&param);
        self.post.carried.push((param, value));
        carried
    }

    pub(super) fn finish(mut self, builder: &mut Builder, width: Operand) -> (Vec<Binding>, Exp) {
        let (pattern, values, kind) = match self.writes.take() {
            Some(Writes { kind, pattern, indices, values }) => (pattern, [indices, values].concat(), kind),
            None if self.post.is_identity() => {
                let scanned = self.post.mapped.into_iter().zip(self.post.scanned);
                let scanned = scanned.map(|((binding, _), (_, value))| (binding, value));
                let (pattern, values) = scanned.chain(self.reduced).chain(self.mapped).unzip();
                (
                    pattern,
                    values,
                    SoacKind::Screma { scans: self.scans, reductions: self.reductions, post: None },
                )
            }
            None => {
                for (binding, value) in std::mem::take(&mut self.mapped) {
                    let carried = self.carry(builder, binding.name.base, value);
                    self.post.mapped.push((binding, carried));
                }
                let Post { scanned, mut carried, stms, mapped } = self.post;
                let (arrays, rows): (Vec<Binding>, Vec<Value>) = mapped.into_iter().unzip();
                let mut post = lambda(Vec::new(), stms, rows);
                let used: TagSet = free_names(&post).iter().map(|name| name.tag).collect();
                carried.retain(|(param, _)| used.contains(&param.name.tag));
                post.params = scanned.iter().chain(&carried).map(|(param, _)| param.clone()).collect();
                let pattern = self.reduced.iter().map(|(binding, _)| binding.clone()).chain(arrays).collect();
                let values = scanned.into_iter().chain(self.reduced).chain(carried).map(|(_, value)| value);
                let kind =
                    SoacKind::Screma { scans: self.scans, reductions: self.reductions, post: Some(post) };
                (pattern, values.collect(), kind)
            }
        };
        let (arrays, params) = self.inputs.into_iter().unzip();
        (pattern, Op::Soac(Soac { width, arrays, lambda: lambda(params, self.stms, values), kind }).into())
    }

    fn sort_results(
        &mut self,
        builder: &mut Builder,
        pattern: &[Binding],
        values: Vec<Value>,
        post: Option<&Lambda>,
    ) {
        let (scan_count, reduction_count) =
            (Operator::total_arity(&self.scans), Operator::total_arity(&self.reductions));
        let (scanned, rest) = values.split_at(scan_count);
        let (reduced, kept) = rest.split_at(reduction_count);
        let Some(post) = post else {
            let params: Vec<Binding> =
                scanned.iter().map(|value| builder.binding("x", value.ty.clone())).collect();
            self.post.scanned = pairs(&params, scanned);
            self.post.mapped = pattern.iter().cloned().zip(params.iter().map(Value::of)).collect();
            self.reduced = pairs(&pattern[scan_count..], reduced);
            self.mapped = pairs(&pattern[scan_count + reduction_count..], kept);
            return;
        };
        self.reduced = pairs(pattern, reduced);
        self.post.scanned = pairs(&post.params, scanned);
        self.post.carried = pairs(&post.params[scan_count..], kept);
        self.post.stms = post.body.stms.clone();
        let carried: TagMap<&(Binding, Value)> =
            self.post.carried.iter().map(|it| (it.0.name.tag, it)).collect();
        for (binding, value) in pairs(&pattern[reduction_count..], &values_of(post)) {
            let source = value.result.value.as_var().and_then(|name| carried.get(&name.tag));
            match source.filter(|(param, _)| value.is(param)) {
                Some((_, early)) => self.mapped.push((binding, early.clone())),
                None => self.post.mapped.push((binding, value)),
            }
        }
    }
}

impl Post {
    fn is_identity(&self) -> bool {
        self.mapped.len() == self.scanned.len()
            && self.mapped.iter().zip(&self.scanned).all(|((_, value), (param, _))| value.is(param))
    }
}

fn pairs(bindings: &[Binding], values: &[Value]) -> Vec<(Binding, Value)> {
    bindings.iter().cloned().zip(values.iter().cloned()).collect()
}

fn values_of(lambda: &Lambda) -> Vec<Value> {
    let results = lambda.body.results.iter().cloned().zip(lambda.returns.iter().cloned());
    results.map(|(result, ty)| Value { result, ty }).collect()
}

fn lambda(params: Vec<Binding>, stms: Vec<Arc<Stm>>, values: Vec<Value>) -> Lambda {
    let (results, returns) = values.into_iter().map(|value| (value.result, value.ty)).unzip();
    Lambda::new(params, returns, Body { stms, results, part: Part::WHOLE })
}
