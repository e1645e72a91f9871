//! Rules for loops.

use ir::traverse::for_each_body;
use ir::*;

use super::Rewriter;
use crate::dead::keep_results;
use crate::extent::Extent;

/// `#[unroll]` is ignored where it would give more statements than this.
const MAX_UNROLLED: usize = 10_000;

impl Rewriter<'_, '_> {
    /// Unrolls a loop that runs at most once or asks for it. Returns whether it did.
    pub(super) fn short_loop(&mut self, stm: &mut Stm) -> bool {
        let Exp::Loop(loop_) = &stm.exp else { return false };
        let iterations = match &loop_.form {
            LoopForm::For { bound, .. } => bound.as_int().map(|bound| bound.max(0)),
            LoopForm::While(condition) => {
                let first =
                    loop_.params.iter().zip(&loop_.inits).find(|(param, _)| *condition == param.name.into());
                (first.map_or(*condition, |(_, init)| *init) == Scalar::bool(false).into()).then_some(0)
            }
        };
        // The bound of a nested loop may become known only in a copy, so the function's budget counts too.
        let mut asks = |count: i64| {
            Attr::is_among("unroll", &stm.attrs) && copies(stm) <= MAX_UNROLLED && {
                let size = count as usize * (Extent::of(&loop_.body).statements + 1);
                size <= MAX_UNROLLED && self.cx.affords_copy(size)
            }
        };
        let Some(iterations) = iterations.filter(|&count| count <= 1 || asks(count)) else { return false };
        let mut values: Vec<BodyResult> = loop_.inits.iter().map(|&init| init.into()).collect();
        for iteration in 0..iterations {
            let mut copy = stm.exp.clone();
            if iterations > 1 {
                self.cx.record.copied(&copy.rename(&mut self.cx.builder.tags));
            }
            let Exp::Loop(mut copy) = copy else { unreachable!("renaming keeps the form") };
            if let LoopForm::For { index, .. } = &copy.form {
                let ty = index.ty.as_prim().unwrap_or(PrimType::I64);
                self.replacements.insert(index.name, Scalar::int(ty, iteration).into(), Vec::new());
            }
            self.pass_values(stm, &copy.params, &loop_.params, values);
            self.splice(&mut copy.body, &stm.certs);
            values = copy.body.results;
        }
        self.pass_values(stm, &stm.pattern, &loop_.params, values);
        true
    }

    /// Gives `names` the values. A unique parameter has memory of its own, so it gets a copy, which a
    /// later round removes if it can.
    fn pass_values(&mut self, stm: &Stm, names: &[Binding], params: &[Binding], values: Vec<BodyResult>) {
        let (owned, shared): (Vec<_>, Vec<_>) = names
            .iter()
            .zip(params)
            .zip(values)
            .partition(|((_, param), _)| param.ty.unique && param.ty.is_array());
        for ((binding, _), BodyResult { value, certs, .. }) in shared {
            self.replace(binding.name, value, [&stm.certs[..], &certs].concat(), "unrolling");
        }
        for ((binding, _), BodyResult { value, certs, .. }) in owned {
            self.usage.expect_consumption(binding.name);
            self.emit_for(
                stm,
                Binding::new(binding.name, binding.ty.plain()),
                [&stm.certs[..], &certs].concat(),
                Exp::Replicate(Vec::new(), value),
            );
        }
    }

    /// A parameter to which every iteration gives its old value, or its first, is that first value.
    pub(super) fn invariant_loop_params(&mut self, stm: &mut Stm) {
        let Exp::Loop(loop_) = &stm.exp else { return };
        let own: TagSet = loop_.params.iter().map(|param| param.name.tag).collect();
        let mut keep = vec![true; loop_.params.len()];
        for (index, ((param, &init), result)) in
            loop_.params.iter().zip(&loop_.inits).zip(&loop_.body.results).enumerate()
        {
            let has_own_size =
                param.ty.shape().iter().filter_map(Operand::as_var).any(|size| own.contains(&size.tag));
            let may_go = param.ty.is_prim() || (param.ty.is_array() && !param.ty.unique && !has_own_size);
            let mut certs = result.certs.clone();
            let returned = result
                .value
                .as_var()
                .map_or(result.value, |name| self.replacements.resolve(name, &mut certs));
            if may_go && certs.is_empty() && (returned == init || returned == param.name.into()) {
                keep[index] = false;
                self.replacements.insert(param.name, init, Vec::new());
                self.cx.record.replaced(param.name, init, "the same in every iteration");
                self.replace(stm.pattern[index].name, init, stm.certs.clone(), "the same in every iteration");
            }
        }
        if keep.contains(&false) {
            keep_results(stm, &keep);
            self.update(stm);
        }
    }
}

/// The most copies that unrolling would make of any body in the statement.
fn copies(stm: &Stm) -> usize {
    let own = match &stm.exp {
        Exp::Loop(loop_) if Attr::is_among("unroll", &stm.attrs) => match loop_.form {
            LoopForm::For { bound, .. } => bound.as_int().and_then(|bound| bound.try_into().ok()),
            LoopForm::While(_) => None,
        },
        _ => None,
    };
    let mut inner = 1;
    for_each_body(&stm.exp, |_, body| {
        inner = body.stms.iter().map(|stm| copies(stm)).fold(inner, usize::max)
    });
    own.unwrap_or(1usize).saturating_mul(inner)
}
