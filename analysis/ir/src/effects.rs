//! What a pass must respect when it shares, moves or drops a statement: consumption and failure.
//!
//! These answers are for well-typed programs, and err on the safe side. The checker has the exact rules.

use crate::traverse::for_each_body;
use crate::*;

/// The variables that are consumed somewhere, directly or through something that aliases them.
#[derive(Clone, Debug, Default)]
pub struct Consumption(TagSet);

impl Consumption {
    pub fn of(body: &Body) -> Consumption {
        Consumption::with_results(body, |_| false)
    }

    /// As if the results of `body` whose index is `consumed` were consumed afterwards.
    pub fn with_results(body: &Body, consumed: impl Fn(usize) -> bool) -> Consumption {
        let mut consumption = Consumption::default();
        consumption.body(body, consumed);
        consumption
    }

    pub fn contains(&self, name: Name) -> bool {
        self.0.contains(&name.tag)
    }

    /// In no order.
    pub fn tags(&self) -> impl Iterator<Item = Tag> {
        self.0.iter().copied()
    }

    pub fn insert(&mut self, name: Name) {
        self.0.insert(name.tag);
    }

    /// Adds the variables of `body` that alias a consumed one, and so are dead once that happens.
    pub fn with_aliases(mut self, body: &Body) -> Consumption {
        if !self.0.is_empty() {
            self.spread(body);
        }
        self
    }

    fn spread(&mut self, body: &Body) {
        for stm in &body.stms {
            if stm.exp.has_bodies() {
                for_each_body(&stm.exp, |_, body| self.spread(body));
            }
            if stm.pattern.iter().all(|binding| binding.ty.is_prim()) {
                continue;
            }
            let dies = |value: Operand| value.as_var().is_some_and(|name| self.contains(name));
            let all_die = aliased_operands(&stm.exp).into_iter().any(|name| self.contains(name))
                || match &stm.exp {
                    Exp::Loop(loop_) => loop_
                        .body
                        .values()
                        .zip(&loop_.params)
                        .any(|(value, param)| !param.ty.unique && dies(value)),
                    Exp::WithAcc(with_acc) => {
                        with_acc.lambda.body.values().skip(with_acc.inputs.len()).any(dies)
                    }
                    Exp::Apply(_) => stm.pattern.iter().any(|binding| self.contains(binding.name)),
                    _ => false,
                };
            let in_a_branch = |index: usize| match &stm.exp {
                Exp::Match(match_) => match_.bodies().any(|body| dies(body.results[index].value)),
                _ => false,
            };
            let dying: Vec<Tag> = (0..stm.pattern.len())
                .filter(|&index| all_die || in_a_branch(index))
                .map(|index| stm.pattern[index].name.tag)
                .collect();
            self.0.extend(dying);
        }
    }

    /// Goes backwards, so that a variable's fate is known before the statement that binds it.
    fn body(&mut self, body: &Body, consumed: impl Fn(usize) -> bool) {
        for (index, result) in body.results.iter().enumerate() {
            if consumed(index) || matches!(result.kind, ResultKind::Write(_)) {
                self.0.extend(result.value.as_var().map(|name| name.tag));
            }
        }
        body.stms.iter().rev().for_each(|stm| self.stm(stm));
    }

    fn stm(&mut self, stm: &Stm) {
        let is_consumed = |binding: &Binding| !binding.ty.is_prim() && self.contains(binding.name);
        let any = stm.pattern.iter().any(is_consumed);
        match &stm.exp {
            Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Assert(_) => return,
            Exp::Match(match_) => {
                let consumed: Vec<bool> = stm.pattern.iter().map(is_consumed).collect();
                match_.bodies().for_each(|body| self.body(body, |index| consumed[index]));
            }
            Exp::Loop(loop_) => {
                // A parameter that is not unique passes on its aliases, and may move to any other.
                let shared = |param: &Binding| !param.ty.unique && !param.ty.is_prim();
                let leaks = loop_
                    .params
                    .iter()
                    .zip(&stm.pattern)
                    .any(|(param, result)| shared(param) && is_consumed(result));
                self.body(&loop_.body, |index| {
                    loop_.params[index].ty.unique || (leaks && shared(&loop_.params[index]))
                });
                // A shared result that came to alias a unique parameter would alias its dead initial value.
                if loop_.params.iter().any(shared) {
                    let unique = loop_.params.iter().filter(|param| param.ty.unique);
                    self.0.extend(unique.map(|param| param.name.tag));
                }
                let inits = loop_.params.iter().zip(&loop_.inits).filter(|(param, _)| leaks && shared(param));
                self.0.extend(inits.filter_map(|(_, init)| Some(init.as_var()?.tag)));
            }
            Exp::WithAcc(_) => for_each_body(&stm.exp, |_, body| self.body(body, |_| any)),
            exp => {
                if exp.has_bodies() {
                    for_each_body(exp, |_, body| self.body(body, |_| false));
                }
                if any {
                    self.0.extend(aliased_operands(exp).into_iter().map(|name| name.tag));
                }
            }
        }
        if let Some(Op::Soac(Soac { arrays, lambda, kind, .. })) = stm.exp.as_op() {
            let mut args: Vec<Operand> = arrays.iter().map(|&array| array.into()).collect();
            if let SoacKind::Stream { inits } = kind {
                args = [&[Operand::Missing], &inits[..], &args].concat();
            }
            let pairs = lambda.params.iter().zip(args).filter(|(param, _)| self.contains(param.name));
            let through_params: Vec<Tag> = pairs.filter_map(|(_, arg)| Some(arg.as_var()?.tag)).collect();
            self.0.extend(through_params);
        }
        self.0.extend(consumed_operands(&stm.exp).into_iter().map(|name| name.tag));
    }
}

/// The operands that the expression itself consumes, apart from what its nested bodies do.
pub fn consumed_operands(exp: &Exp) -> Vec<Name> {
    let dests =
        |histograms: &[Histogram]| histograms.iter().flat_map(|histogram| histogram.dests.clone()).collect();
    let kernel_dests = |kernel: &Kernel| {
        if let KernelKind::Hist(histograms) = &kernel.kind { dests(histograms) } else { Vec::new() }
    };
    match exp {
        Exp::Update { array, .. } | Exp::FlatUpdate { array, .. } | Exp::UpdateAcc { acc: array, .. } => {
            vec![*array]
        }
        Exp::Apply(apply) => {
            apply.args.iter().filter(|arg| arg.starred).filter_map(|arg| arg.value.as_var()).collect()
        }
        Exp::Loop(loop_) => {
            let unique = loop_.params.iter().zip(&loop_.inits).filter(|(param, _)| param.ty.unique);
            unique.filter_map(|(_, init)| init.as_var()).collect()
        }
        Exp::WithAcc(with_acc) => with_acc.inputs.iter().flat_map(|input| input.arrays.clone()).collect(),
        Exp::Op(op) => match &**op {
            Op::Soac(Soac { kind: SoacKind::Hist(histograms), .. }) => dests(histograms),
            Op::Soac(Soac { kind: SoacKind::Scatter(dests), .. }) => {
                dests.iter().map(|dest| dest.array).collect()
            }
            Op::Kernel(kernel) => kernel_dests(kernel),
            Op::Par { parallel, sequential } => [kernel_dests(parallel), kernel_dests(sequential)].concat(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// The operands that an array which the expression yields may alias, apart from what it gets from its
/// nested bodies.
pub fn aliased_operands(exp: &Exp) -> Vec<Name> {
    match exp {
        Exp::Operand(x) | Exp::Opaque(x) | Exp::Trace(_, x) => x.as_var().into_iter().collect(),
        Exp::Index(array, _)
        | Exp::FlatIndex(array, _)
        | Exp::Reshape(array, _)
        | Exp::Rearrange(array, _) => vec![*array],
        Exp::Apply(apply) => {
            let indices = apply.returns.iter().flat_map(|result| &result.param_aliases);
            indices.filter_map(|&index| apply.args.get(index)?.value.as_var()).collect()
        }
        Exp::Loop(loop_) => {
            let shared = loop_
                .params
                .iter()
                .zip(&loop_.inits)
                .filter(|(param, _)| !param.ty.unique && !param.ty.is_prim());
            shared.filter_map(|(_, init)| init.as_var()).collect()
        }
        Exp::Op(op) => {
            if let Op::EnsureDirect(array) = **op {
                vec![array]
            } else {
                Vec::new()
            }
        }
        _ => Vec::new(),
    }
}

/// Whether the expression takes constant time and cannot fail, so that it may run where it would not have.
pub fn can_speculate(exp: &Exp) -> bool {
    match exp {
        Exp::Bin(op, _, divisor) if op.kind.needs_nonzero_divisor() => {
            divisor.as_int().is_some_and(|value| value != 0)
        }
        Exp::Operand(_) | Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Rearrange(..) => true,
        Exp::Apply(apply) => Builtin::from_name(apply.function.as_str()).is_some(),
        _ => false,
    }
}
