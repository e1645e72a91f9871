//! Rewrites a map, or a nest of two, so that it yields a view of what it yielded.

use std::sync::Arc;

use ir::prim::BinKind;
use ir::*;

use super::node::calls_a_function;

/// What a statement does to the outer dimensions of an array. It leaves the others alone.
#[derive(PartialEq, Eq)]
pub(super) enum View {
    Slice { start: Operand, count: Operand, stride: Operand },
    Coerce(Operand),
    Flatten(Operand),
    Unflatten(Operand, Operand),
    Transpose,
}

pub(super) struct Map {
    width: Operand,
    inputs: Vec<(Name, Binding)>,
    returns: Vec<Type>,
    body: Body,
}

impl View {
    pub(super) fn of(stm: &Stm, array: &Binding) -> Option<View> {
        let (old, new) = (array.ty.shape(), stm.pattern.first()?.ty.shape());
        let keeps_rest =
            |from: usize, to: usize| old.get(from..).is_some_and(|rest| new.get(to..) == Some(rest));
        match &stm.exp {
            Exp::Index(_, slice) => {
                let (&DimIndex::Range { start, count, stride }, rest) = slice.dims.split_first()? else {
                    return None;
                };
                // With a stride of 0, one row would be computed many times.
                let fits = stride.as_int().is_some_and(|stride| stride != 0)
                    && rest == Slice::at(&[], &old[1..]).dims;
                fits.then_some(View::Slice { start, count, stride })
            }
            Exp::Reshape(..) if new.is_empty() => None,
            Exp::Reshape(_, reshape) if reshape.is_coercion() && keeps_rest(1, 1) => {
                Some(View::Coerce(new[0]))
            }
            Exp::Reshape(..) if keeps_rest(2, 1) => Some(View::Flatten(new[0])),
            Exp::Reshape(..) if keeps_rest(1, 2) => Some(View::Unflatten(new[0], new[1])),
            Exp::Rearrange(_, permutation) if permutation.order == transposition(old.len()) => {
                Some(View::Transpose)
            }
            _ => None,
        }
    }
}

impl Map {
    /// `None` for anything but a map of arrays.
    pub(super) fn of(stm: &Stm) -> Option<Map> {
        let Soac { width, arrays, lambda, kind } = stm.exp.as_soac()?;
        let SoacKind::Screma { scans, reductions, post: None } = kind else { return None };
        let is_plain =
            scans.is_empty() && reductions.is_empty() && !lambda.params.iter().any(|param| param.ty.is_acc());
        is_plain.then(|| Map {
            width: *width,
            inputs: arrays.iter().copied().zip(lambda.params.iter().cloned()).collect(),
            returns: lambda.returns.clone(),
            body: lambda.body.clone(),
        })
    }

    /// Emits the views of the inputs.
    pub(super) fn through(
        mut self,
        builder: &mut Builder,
        signatures: &dyn Signatures,
        view: &View,
    ) -> Option<Map> {
        for (array, param) in &self.inputs {
            builder.declare(&[Binding::new(*array, param.ty.array_of(&[self.width]))]);
        }
        match *view {
            View::Slice { count, .. } if count != self.width && self.may_fail() => None,
            View::Slice { start, count, stride } => {
                for (array, param) in &mut self.inputs {
                    let mut slice = Slice::at(&[], param.ty.shape());
                    slice.dims.insert(0, DimIndex::Range { start, count, stride });
                    *array = builder.bind(array.base, Exp::Index(*array, slice)).ok()?;
                }
                Some(Map { width: count, ..self })
            }
            View::Coerce(width) => {
                for (array, param) in &mut self.inputs {
                    *array = reshaped(builder, *array, &[width], &param.ty, true)?;
                }
                Some(Map { width, ..self })
            }
            View::Unflatten(outer, inner) => self.unflattened(builder, outer, inner),
            View::Flatten(width) => self.flattened(builder, signatures, width),
            View::Transpose => self.transposed(builder, signatures),
        }
    }

    fn unflattened(mut self, builder: &mut Builder, outer: Operand, inner: Operand) -> Option<Map> {
        let mut inputs = Vec::new();
        for (array, param) in &mut self.inputs {
            let row = builder.binding("row", param.ty.array_of(&[inner]));
            let rows =
                reshaped(builder, std::mem::replace(array, row.name), &[outer, inner], &param.ty, false)?;
            inputs.push((rows, row));
        }
        let template = builder.stm(Vec::new(), Exp::Missing);
        Some(Map { width: inner, ..self }.inside(builder, outer, inputs, &template))
    }

    /// What only one of the two maps goes along is found by its index.
    fn flattened(self, builder: &mut Builder, signatures: &dyn Signatures, width: Operand) -> Option<Map> {
        let (_, inner) = self.inner(signatures).filter(|(nested, _)| nested.certs.is_empty())?;
        let (mut inputs, mut lookups) = (Vec::new(), Vec::new());
        lookups.extend(self.inputs_used_in(&inner).into_iter().map(|input| (input, BinKind::SQuot)));
        let arrays = self.arrays_by_row();
        for (row, param) in inner.inputs {
            match arrays.get(&row.tag) {
                Some(&array) => inputs.push((reshaped(builder, array, &[width], &param.ty, false)?, param)),
                None => lookups.push(((row, param), BinKind::SRem)),
            }
        }
        let mut body = inner.body;
        if !lookups.is_empty() {
            let iota =
                Exp::Iota { count: width, start: Operand::i64(0), step: Operand::i64(1), ty: PrimType::I64 };
            let flat_index = builder.binding("flat_index", Type::I64);
            let (stms, ()) = builder.collect(|builder| {
                for ((array, param), op) in lookups {
                    let index = builder.binary(op.at(PrimType::I64), flat_index.name.into(), inner.width);
                    let element = Exp::Index(array, Slice::at(&[index], param.ty.shape()));
                    builder.emit(builder.stm(vec![Binding::new(param.name, param.ty.plain())], element));
                }
            });
            body.stms.splice(..0, stms);
            inputs.push((builder.bind("flat_indices", iota).ok()?, flat_index));
        }
        Some(Map { width, inputs, returns: inner.returns, body })
    }

    fn transposed(self, builder: &mut Builder, signatures: &dyn Signatures) -> Option<Map> {
        let (nested, inner) = self.inner(signatures)?;
        let (mut outer_inputs, mut inputs) = (Vec::new(), self.inputs_used_in(&inner));
        let arrays = self.arrays_by_row();
        for (row, param) in inner.inputs {
            let Some(&array) = arrays.get(&row.tag) else {
                outer_inputs.push((row, param));
                continue;
            };
            let columns = Exp::Rearrange(array, Permutation::new(transposition(param.ty.rank() + 2)));
            let column = builder.binding("column", param.ty.array_of(&[self.width]));
            inputs.push((column.name, param));
            outer_inputs.push((builder.bind(array.base, columns).ok()?, column));
        }
        Some(Map { width: self.width, inputs, ..inner }.inside(builder, inner.width, outer_inputs, nested))
    }

    /// The map that is all of this one's lambda, if the two may change places.
    fn inner(&self, signatures: &dyn Signatures) -> Option<(&Stm, Map)> {
        let [nested] = &self.body.stms[..] else { return None };
        let mut inner = Map::of(nested)?;
        let (arrays, consumption) =
            (self.arrays_by_row(), Aliasing::of(&self.body, signatures).consumption());
        if !nested.attrs.is_empty()
            || nested.certs.iter().any(|cert| arrays.contains_key(&cert.tag))
            || inner.inputs.iter().any(|&(array, _)| consumption.contains(array))
        {
            return None;
        }
        let slots: TagMap<usize> = nested.pattern.iter().map(|binding| binding.name.tag).zip(0..).collect();
        let origin = |result: &BodyResult| {
            slots.get(&result.value.as_var()?.tag).copied().filter(|_| result.certs.is_empty())
        };
        let order: Vec<usize> = self.body.results.iter().map(origin).collect::<Option<_>>()?;
        inner.returns = order.iter().map(|&index| inner.returns[index].clone()).collect();
        inner.body.results = order.iter().map(|&index| inner.body.results[index].clone()).collect();
        Some((nested, inner))
    }

    /// The rows that a slice leaves out must still fail.
    fn may_fail(&self) -> bool {
        let mut fails = calls_a_function(&self.body.stms);
        for_each_statement(&self.body, |stm| fails |= matches!(stm.exp, Exp::Assert(_)));
        fails
    }

    fn arrays_by_row(&self) -> TagMap<Name> {
        self.inputs.iter().map(|(array, row)| (row.name.tag, *array)).collect()
    }

    fn inputs_used_in(&self, inner: &Map) -> Vec<(Name, Binding)> {
        let used: TagSet = free_names(&inner.body).iter().map(|name| name.tag).collect();
        self.inputs.iter().filter(|(_, param)| used.contains(&param.name.tag)).cloned().collect()
    }

    /// A map whose lambda is this map, in a statement like `template`.
    fn inside(
        self,
        builder: &mut Builder,
        width: Operand,
        inputs: Vec<(Name, Binding)>,
        template: &Stm,
    ) -> Map {
        let returns: Vec<Type> = self.returns.iter().map(|ty| ty.array_of(&[self.width])).collect();
        let pattern: Vec<Binding> = returns.iter().map(|ty| builder.binding("row", ty.clone())).collect();
        let results: Vec<Operand> = pattern.iter().map(|binding| binding.name.into()).collect();
        let nested = Stm { pattern, exp: self.into(), ..template.clone() };
        Map { width, inputs, returns, body: Body::new(vec![Arc::new(nested)], results) }
    }
}

impl From<Map> for Exp {
    fn from(Map { width, inputs, returns, body }: Map) -> Exp {
        let (arrays, params) = inputs.into_iter().unzip();
        let kind = SoacKind::Screma { scans: Vec::new(), reductions: Vec::new(), post: None };
        Op::Soac(Soac { width, arrays, lambda: Lambda::new(params, returns, body), kind }).into()
    }
}

fn reshaped(
    builder: &mut Builder,
    array: Name,
    outer: &[Operand],
    row: &Type,
    is_coercion: bool,
) -> Option<Name> {
    let reshape = builder.reshape(array, [outer, row.shape()].concat(), is_coercion);
    builder.bind(array.base, reshape).ok()
}

fn transposition(rank: usize) -> Vec<usize> {
    [1, 0].into_iter().chain(2..rank).collect()
}
