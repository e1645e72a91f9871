//! What each operation does beside computing its results: what they alias, what it consumes, and whether it can fail.
//!
//! The checker, the passes, the interpreter, the back end and the editor all go by this. It holds for broken code too.

#![deny(clippy::wildcard_enum_match_arm)]

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::*;

/// Says which arguments a call consumes. The compiler goes by the callee's signature, whatever stars the call has.
pub trait Signatures {
    /// `None` if the function is not known. The stars at the call then decide.
    fn consumes(&self, function: Symbol, param: usize) -> Option<bool>;
}

/// Knows no function.
pub struct ByStars;

/// Those of all the functions of a program.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct SignatureTable(FxHashMap<Symbol, Arc<Signature>>);

/// One thing that a statement does to memory, apart from what the statements in its bodies do. A `result` is a position
/// in its pattern.
#[derive(Clone, Copy, Debug)]
pub enum Effect<'a> {
    /// Neither this operand nor any alias of it may be used afterwards.
    Consumes(Name),
    /// A lambda gets the operand, or its rows, as a parameter. To consume that is to consume the operand.
    Lends { operand: Name, param: &'a Binding },
    /// A loop's parameter starts as this value, or gets it from the body. A unique parameter takes it over, and any other
    /// aliases it.
    Carries { value: Name, param: &'a Binding },
    /// The result is all of this array. A match has one of these for each branch.
    Is { result: usize, source: Name },
    /// The result may share memory with this array.
    Aliases { result: usize, source: Name },
    /// A call's result may share memory with another of its results.
    AliasesResult { result: usize, other: usize },
    /// The result has the memory of an operand that is consumed, and so aliases nothing.
    Replaces { result: usize, operand: Name },
}

/// Whether an operation can fail, and how long it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    /// It takes constant time and cannot fail.
    None,
    /// It cannot fail, and the sizes of its operands bound its time.
    Time,
    /// As [`Risk::Time`], but for what its bodies do.
    OfBodies,
    /// It may fail, or not end, or must not run more or less often than it does.
    Failure,
}

impl Signatures for ByStars {
    fn consumes(&self, _: Symbol, _: usize) -> Option<bool> {
        None
    }
}

impl SignatureTable {
    /// Of two functions with one name, the first counts.
    pub fn new(program: &Program) -> SignatureTable {
        SignatureTable(program.functions.iter().rev().map(|it| (it.name(), it.signature.clone())).collect())
    }
}

impl Signatures for SignatureTable {
    fn consumes(&self, function: Symbol, param: usize) -> Option<bool> {
        Some(self.0.get(&function)?.params.get(param)?.ty.unique)
    }
}

impl Exp {
    /// Scalars are not left out, since the types of operands are not known here. They alias nothing.
    pub fn for_each_effect<'a>(&'a self, signatures: &dyn Signatures, mut f: impl FnMut(Effect<'a>)) {
        let f: &mut dyn FnMut(Effect<'a>) = &mut f;
        match self {
            Exp::Missing
            | Exp::Un(..)
            | Exp::Bin(..)
            | Exp::Conv(..)
            | Exp::Assert(_)
            | Exp::UserParam(..)
            | Exp::Array { .. }
            | Exp::Iota { .. }
            | Exp::Replicate(..)
            | Exp::Scratch(..)
            | Exp::Manifest(..)
            | Exp::Concat { .. } => {}
            Exp::Operand(x) => x.as_var().into_iter().for_each(|source| f(Effect::Is { result: 0, source })),
            Exp::Opaque(x) | Exp::Trace(_, x) => {
                x.as_var().into_iter().for_each(|source| f(Effect::Aliases { result: 0, source }))
            }
            Exp::Index(array, _)
            | Exp::FlatIndex(array, _)
            | Exp::Reshape(array, _)
            | Exp::Rearrange(array, _) => f(Effect::Aliases { result: 0, source: *array }),
            Exp::Update { array, .. } | Exp::FlatUpdate { array, .. } | Exp::UpdateAcc { acc: array, .. } => {
                updates([*array], f)
            }
            Exp::Apply(apply) => call(apply, signatures, f),
            Exp::Match(match_) => {
                let sources = match_.bodies().flat_map(|body| variables(body.values()));
                sources.for_each(|(result, source)| f(Effect::Is { result, source }));
            }
            Exp::Loop(loop_) => iteration(loop_, f),
            Exp::WithAcc(with_acc) => {
                let arrays = with_acc.inputs.iter().flat_map(|input| input.arrays.iter().copied());
                updates(arrays.clone(), f);
                let (first, others) =
                    (arrays.count(), with_acc.lambda.body.values().skip(with_acc.inputs.len()));
                variables(others)
                    .for_each(|(index, source)| f(Effect::Aliases { result: first + index, source }));
            }
            Exp::Op(op) => operation(op, f),
        }
    }

    /// The operands that the expression consumes whatever its bodies do.
    pub fn consumed_operands(&self, signatures: &dyn Signatures) -> Vec<Name> {
        let mut consumed = Vec::new();
        self.for_each_effect(signatures, |effect| {
            if let Effect::Consumes(operand) = effect {
                consumed.push(operand);
            }
        });
        consumed
    }

    pub fn risk(&self) -> Risk {
        match self {
            Exp::Bin(op, _, divisor) if op.kind.needs_nonzero_divisor() => {
                if divisor.as_int().is_some_and(|value| value != 0) { Risk::None } else { Risk::Failure }
            }
            Exp::Apply(apply) if Builtin::from_name(apply.function.as_str()).is_some() => Risk::None,
            Exp::Operand(_) | Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Rearrange(..) => Risk::None,
            Exp::Array { .. } => Risk::Time,
            Exp::Match(_) => Risk::OfBodies,
            Exp::Op(op) => match &**op {
                // Without an array, nothing shows that the width is not negative.
                Op::Soac(Soac { arrays, kind: SoacKind::Screma { .. }, .. }) if !arrays.is_empty() => {
                    Risk::OfBodies
                }
                Op::Soac(_)
                | Op::Derivative(_)
                | Op::WithVjp { .. }
                | Op::Kernel(_)
                | Op::Par { .. }
                | Op::Gpu { .. }
                | Op::Size(_)
                | Op::Alloc { .. }
                | Op::EnsureDirect(_) => Risk::Failure,
            },
            // An index or a size may be right only because of a check that comes before it.
            Exp::Missing
            | Exp::Opaque(_)
            | Exp::Trace(..)
            | Exp::Assert(_)
            | Exp::UserParam(..)
            | Exp::Iota { .. }
            | Exp::Replicate(..)
            | Exp::Scratch(..)
            | Exp::Index(..)
            | Exp::Update { .. }
            | Exp::FlatIndex(..)
            | Exp::FlatUpdate { .. }
            | Exp::Reshape(..)
            | Exp::Manifest(..)
            | Exp::Concat { .. }
            | Exp::UpdateAcc { .. }
            | Exp::Apply(_)
            | Exp::Loop(_)
            | Exp::WithAcc(_) => Risk::Failure,
        }
    }

    /// Whether a second run of it gives nothing that the first did not, so that the two may be merged. Those with bodies
    /// never are. Two new arrays or blocks must still stay apart if either is consumed.
    pub fn is_repeatable(&self) -> bool {
        match self {
            Exp::Operand(_)
            | Exp::Un(..)
            | Exp::Bin(..)
            | Exp::Conv(..)
            | Exp::Assert(_)
            | Exp::UserParam(..)
            | Exp::Array { .. }
            | Exp::Iota { .. }
            | Exp::Replicate(..)
            | Exp::Scratch(..)
            | Exp::Index(..)
            | Exp::FlatIndex(..)
            | Exp::Reshape(..)
            | Exp::Rearrange(..)
            | Exp::Manifest(..)
            | Exp::Concat { .. } => true,
            Exp::Apply(apply) => Builtin::from_name(apply.function.as_str()).is_some(),
            Exp::Op(op) => matches!(**op, Op::Size(_)),
            Exp::Missing
            | Exp::Opaque(_)
            | Exp::Trace(..)
            | Exp::Update { .. }
            | Exp::FlatUpdate { .. }
            | Exp::UpdateAcc { .. }
            | Exp::Match(_)
            | Exp::Loop(_)
            | Exp::WithAcc(_) => false,
        }
    }
}

/// Whether the expression takes constant time and cannot fail, so that it may run where it would not have.
pub fn can_speculate(exp: &Exp) -> bool {
    exp.risk() == Risk::None
}

/// The arrays that the results of a kernel's body write to in place, each with the position of its result.
pub(crate) fn written_arrays(body: &Body) -> impl Iterator<Item = (usize, Name)> {
    variables(body.values()).filter(|&(index, _)| matches!(body.results[index].kind, ResultKind::Write(_)))
}

fn call<'a>(apply: &Apply, signatures: &dyn Signatures, f: &mut dyn FnMut(Effect<'a>)) {
    let is_consumed =
        |index: usize| signatures.consumes(apply.function, index).unwrap_or(apply.args[index].starred);
    let args = variables(apply.args.iter().map(|arg| arg.value));
    args.filter(|&(index, _)| is_consumed(index)).for_each(|(_, arg)| f(Effect::Consumes(arg)));
    for (result, returned) in apply.returns.iter().enumerate().filter(|(_, it)| !it.ty.is_prim()) {
        let borrowed = returned.param_aliases.iter().filter(|&&it| it < apply.args.len() && !is_consumed(it));
        let sources = borrowed.filter_map(|&index| apply.args[index].value.as_var());
        sources.for_each(|source| f(Effect::Aliases { result, source }));
        let others = returned.result_aliases.iter().filter(|&&other| other != result);
        others.for_each(|&other| f(Effect::AliasesResult { result, other }));
    }
}

fn iteration<'a>(loop_: &'a Loop, f: &mut dyn FnMut(Effect<'a>)) {
    for (result, param) in loop_.params.iter().enumerate().filter(|(_, param)| !param.ty.is_prim()) {
        let init = loop_.inits.get(result).and_then(Operand::as_var);
        let next = loop_.body.results.get(result).and_then(|it| it.value.as_var());
        init.into_iter().chain(next).for_each(|value| f(Effect::Carries { value, param }));
        if param.ty.unique {
            init.into_iter().for_each(|init| f(Effect::Consumes(init)));
        } else {
            f(Effect::Aliases { result, source: param.name });
        }
    }
}

fn operation<'a>(op: &'a Op, f: &mut dyn FnMut(Effect<'a>)) {
    match op {
        Op::Soac(Soac { arrays, lambda, kind, .. }) => {
            match kind {
                SoacKind::Screma { .. } | SoacKind::FlatMap => {}
                SoacKind::Hist(histograms) => updates(bins(histograms), f),
                SoacKind::Scatter(dests) => updates(dests.iter().map(|dest| dest.array), f),
                SoacKind::Stream { inits } => lends(inits.iter().copied(), lambda.params.iter().skip(1), f),
            }
            let first = if let SoacKind::Stream { inits } = kind { 1 + inits.len() } else { 0 };
            lends(arrays.iter().map(|&array| array.into()), lambda.params.iter().skip(first), f);
        }
        Op::Derivative(Derivative { args, lambda, .. }) | Op::WithVjp { args, lambda, .. } => {
            lends(args.iter().copied(), lambda.params.iter(), f)
        }
        Op::Kernel(kernel) => destinations(kernel, f),
        Op::Par { parallel, sequential } => {
            [parallel, sequential].into_iter().for_each(|it| destinations(it, f))
        }
        Op::Gpu { .. } | Op::Size(_) | Op::Alloc { .. } => {}
        Op::EnsureDirect(array) => f(Effect::Aliases { result: 1, source: *array }),
    }
}

fn destinations<'a>(kernel: &Kernel, f: &mut dyn FnMut(Effect<'a>)) {
    match &kernel.kind {
        KernelKind::Map | KernelKind::Reduce(_) | KernelKind::Scan(..) => {}
        KernelKind::Hist(histograms) => updates(bins(histograms), f),
    }
    written_arrays(&kernel.body).for_each(|(result, operand)| update(result, operand, f));
}

fn bins(histograms: &[Histogram]) -> impl Iterator<Item = Name> {
    histograms.iter().flat_map(|histogram| histogram.dests.iter().copied())
}

/// The first results are these arrays, changed in place.
fn updates<'a>(arrays: impl IntoIterator<Item = Name>, f: &mut dyn FnMut(Effect<'a>)) {
    arrays.into_iter().enumerate().for_each(|(result, operand)| update(result, operand, f));
}

fn update<'a>(result: usize, operand: Name, f: &mut dyn FnMut(Effect<'a>)) {
    f(Effect::Consumes(operand));
    f(Effect::Replaces { result, operand });
}

fn lends<'a>(
    operands: impl Iterator<Item = Operand>,
    params: impl Iterator<Item = &'a Binding>,
    f: &mut dyn FnMut(Effect<'a>),
) {
    let pairs = operands.zip(params).filter(|(_, param)| !param.ty.is_prim());
    pairs
        .filter_map(|(operand, param)| Some(Effect::Lends { operand: operand.as_var()?, param }))
        .for_each(f);
}

/// The operands that are variables, with their positions.
fn variables(operands: impl Iterator<Item = Operand>) -> impl Iterator<Item = (usize, Name)> {
    operands.enumerate().filter_map(|(index, operand)| Some((index, operand.as_var()?)))
}
