//! The types of the values that an expression yields.

use crate::*;

pub fn operand_type(operand: &Operand, lookup: &impl Fn(Name) -> Type) -> Type {
    match operand {
        Operand::Var(name) => lookup(*name),
        Operand::Const(value, _) => Type::prim(value.ty()),
        Operand::Ext(..) | Operand::Missing => Type::MISSING,
    }
}

/// A size that only the expression itself computes is an existential: `?0` is its first result.
/// Memory annotations in the answer mean nothing. The expression need not be well typed; `None` means
/// that not even the number of results is known.
pub fn type_of(exp: &Exp, lookup: &impl Fn(Name) -> Type) -> Option<Vec<Type>> {
    Some(match exp {
        Exp::Missing => return None,
        Exp::Apply(apply) => apply.returns.iter().map(|result| result.ty.clone()).collect(),
        Exp::Match(match_) => match_.returns.clone(),
        Exp::Loop(loop_) => {
            let position: TagMap<u32> = loop_.params.iter().map(|param| param.name.tag).zip(0..).collect();
            let hide = |size: Operand| {
                size.as_var()
                    .and_then(|name| position.get(&name.tag))
                    .map_or(size, |&index| Operand::Ext(index, size.part()))
            };
            loop_.params.iter().map(|param| param.ty.map_sizes(&hide)).collect()
        }
        Exp::WithAcc(with_acc) => {
            let arrays = with_acc.inputs.iter().flat_map(|input| &input.arrays).map(|&array| lookup(array));
            arrays.chain(with_acc.lambda.returns.iter().skip(with_acc.inputs.len()).cloned()).collect()
        }
        Exp::Op(op) => op_types(op, lookup),
        _ => vec![basic_type(exp, lookup)],
    })
}

fn basic_type(exp: &Exp, lookup: &impl Fn(Name) -> Type) -> Type {
    match exp {
        Exp::Operand(x) | Exp::Opaque(x) | Exp::Trace(_, x) => operand_type(x, lookup),
        Exp::Un(op, _) => Type::prim(op.ty),
        Exp::Bin(op, ..) => Type::prim(op.result_type()),
        Exp::Conv(op, _) => Type::prim(op.to),
        Exp::Assert(_) => Type::UNIT,
        Exp::UserParam(..) => Type::I64,
        Exp::Array { elements, row } => row.array_of(&[Operand::i64(elements.len() as i64)]),
        Exp::Iota { count, ty, .. } => Type::array(*ty, vec![*count]),
        Exp::Replicate(shape, value) => operand_type(value, lookup).array_of(shape),
        Exp::Scratch(element, shape) => Type::array(*element, shape.clone()),
        Exp::Index(array, slice) => lookup(*array).with_shape(slice.shape()),
        Exp::FlatIndex(array, slice) => lookup(*array).with_shape(slice.shape()),
        Exp::Reshape(array, reshape) => lookup(*array).with_shape(reshape.shape.clone()),
        Exp::Update { array, .. } | Exp::FlatUpdate { array, .. } | Exp::Manifest(array, _) => lookup(*array),
        Exp::UpdateAcc { acc, .. } => lookup(*acc),
        Exp::Rearrange(array, permutation) => {
            let ty = lookup(*array);
            permutation.apply(ty.shape()).map_or(Type::MISSING, |shape| ty.with_shape(shape))
        }
        Exp::Concat { dimension, size, arrays } => {
            let ty = arrays.first().map_or(Type::MISSING, |&first| lookup(first));
            let mut shape = ty.shape().to_vec();
            let Some(joined) = shape.get_mut(*dimension) else { return Type::MISSING };
            *joined = *size;
            ty.with_shape(shape)
        }
        Exp::Missing | Exp::Apply(_) | Exp::Match(_) | Exp::Loop(_) | Exp::WithAcc(_) | Exp::Op(_) => {
            Type::MISSING
        }
    }
}

fn op_types(op: &Op, lookup: &impl Fn(Name) -> Type) -> Vec<Type> {
    match op {
        Op::Soac(soac) => soac_types(soac, lookup),
        Op::Derivative(Derivative { reverse, shape, lambda, .. }) => {
            let shape = shape.as_deref().unwrap_or_default();
            let params: Vec<Type> = lambda.params.iter().map(|param| param.ty.clone()).collect();
            lambda
                .returns
                .iter()
                .cloned()
                .chain(arrays_of(if *reverse { &params } else { &lambda.returns }, shape))
                .collect()
        }
        Op::WithVjp { lambda, .. } => lambda.returns.clone(),
        Op::Kernel(kernel) => kernel_types(kernel),
        Op::Par { sequential, .. } => kernel_types(sequential),
        Op::Gpu { returns, .. } => arrays_of(returns, &[Operand::i64(1)]).collect(),
        Op::Size(SizeOp::Compare(..)) => vec![Type::BOOL],
        Op::Size(_) => vec![Type::I64],
        Op::Alloc { space, .. } => vec![Type::new(TypeKind::Mem(space.clone()))],
        Op::EnsureDirect(array) => {
            let ty = lookup(*array);
            vec![ty.memory().map_or(Type::MISSING, |memory| operand_type(&memory.block, lookup)), ty]
        }
    }
}

fn arrays_of<'a>(rows: &'a [Type], outer: &'a [Operand]) -> impl Iterator<Item = Type> + 'a {
    rows.iter().map(|row| row.array_of(outer))
}

fn soac_types(soac: &Soac, lookup: &impl Fn(Name) -> Type) -> Vec<Type> {
    let Soac { width, lambda, .. } = soac;
    let outer = std::slice::from_ref(width);
    match &soac.kind {
        SoacKind::Screma { scans, reductions, post } => {
            let reduced = reductions.iter().flat_map(|operator| operator.lambda.returns.iter().cloned());
            if let Some(post) = post {
                return reduced.chain(arrays_of(&post.returns, outer)).collect();
            }
            let scanned = scans.iter().flat_map(|operator| arrays_of(&operator.lambda.returns, outer));
            let kept = arrays_of(&lambda.returns, outer)
                .skip(Operator::total_arity(scans) + Operator::total_arity(reductions));
            scanned.chain(reduced).chain(kept).collect()
        }
        SoacKind::Hist(histograms) => histogram_types(histograms, &[]),
        SoacKind::Scatter(dests) => dests.iter().map(|dest| lookup(dest.array)).collect(),
        SoacKind::Stream { inits } => {
            let values = std::iter::once(width).chain(inits).copied();
            let actual: Substitution = lambda.params.iter().map(|param| param.name.tag).zip(values).collect();
            let mut types = lambda.returns.clone();
            types.substitute(&actual);
            types
        }
        SoacKind::FlatMap => {
            let total = Operand::Ext(0, Part::WHOLE);
            let per_segment = Type::I64.array_of(outer);
            let values = lambda.returns.iter().skip(1);
            let values = values
                .map(|ty| if ty.shape().first() == Some(&total) { ty.clone() } else { ty.array_of(outer) });
            [Type::I64, per_segment.clone(), Type::BOOL.array_of(&[total]), per_segment]
                .into_iter()
                .chain(values)
                .collect()
        }
    }
}

fn histogram_types(histograms: &[Histogram], segments: &[Operand]) -> Vec<Type> {
    let types = |Histogram { shape, operator, .. }: &Histogram| {
        arrays_of(&operator.lambda.returns, &[segments, shape, &operator.shape].concat()).collect::<Vec<_>>()
    };
    histograms.iter().flat_map(types).collect()
}

fn kernel_types(kernel: &Kernel) -> Vec<Type> {
    let kept = kernel.returns.iter().enumerate().map(|(index, ty)| {
        match kernel.body.results.get(index).map(|result| &result.kind) {
            Some(ResultKind::Tile(dims)) => ty.array_of(&dims.iter().map(|dim| dim[0]).collect::<Vec<_>>()),
            Some(ResultKind::RegisterTile(dims)) => {
                ty.array_of(&dims.iter().map(|dim| dim[0]).collect::<Vec<_>>())
            }
            Some(ResultKind::Write(_)) => ty.clone(),
            Some(ResultKind::Plain | ResultKind::Returns(_)) | None => ty.array_of(&kernel.sizes),
        }
    });
    match &kernel.kind {
        KernelKind::Map | KernelKind::Scan(_, None) => kept.collect(),
        KernelKind::Scan(_, Some(post)) => arrays_of(&post.returns, &kernel.sizes).collect(),
        KernelKind::Hist(histograms) => histogram_types(histograms, kernel.segments()),
        KernelKind::Reduce(operators) => {
            let mut types = Vec::new();
            for operator in operators {
                types.extend(arrays_of(
                    &operator.lambda.returns,
                    &[kernel.segments(), &operator.shape].concat(),
                ));
            }
            let reduced = types.len();
            types.extend(kept.skip(reduced));
            types
        }
    }
}
