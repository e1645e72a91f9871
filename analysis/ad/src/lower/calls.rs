//! Inlines calls.

use std::sync::Arc;

use ir::*;

use super::{Lowering, Result};
use crate::refusal::Reason;

pub(super) struct Call {
    function: Symbol,
    is_safe: bool,
    provenance: Option<Arc<str>>,
}

impl Lowering<'_> {
    /// A recursive call stays, which does no harm unless a derivative goes through it.
    pub(super) fn call(&mut self, stm: &Stm, apply: &Apply) -> Result {
        let is_recursive = self.calls.iter().any(|call| call.function == apply.function);
        let callee = self.functions.get(&apply.function);
        let Some(&Function { signature, body, .. }) = callee.filter(|_| !is_recursive) else {
            if callee.is_some_and(|it| it.signature.params.iter().any(|param| param.ty.is_acc())) {
                return Err(Reason::Recursion(apply.function));
            }
            self.keep(stm, stm.exp.clone());
            return Ok(());
        };
        let args = apply.args.iter().map(|arg| self.value(arg.value)).collect();
        // Functions may use the same tags.
        let callers = std::mem::take(&mut self.values);
        let provenance = stm.provenance.clone();
        self.calls.push(Call { function: apply.function, is_safe: apply.safe, provenance });
        self.bind(&signature.params, args);
        let results = self.body(body)?;
        let values = self.certified(&results)?;
        self.calls.pop();
        self.values = callers;
        self.bind(&stm.pattern, values);
        Ok(())
    }

    pub(super) fn is_unchecked(&self) -> bool {
        self.calls.iter().any(|call| !call.is_safe)
    }

    /// That of an assert has the calls too, for its backtrace.
    pub(super) fn provenance(&self, stm: &Stm) -> Option<Arc<str>> {
        if !matches!(stm.exp, Exp::Assert(_)) {
            return stm.provenance.clone();
        }
        let calls = self.calls.iter().map(|call| &call.provenance);
        let chain: Vec<&str> = calls.chain([&stm.provenance]).filter_map(Option::as_deref).collect();
        (!chain.is_empty()).then(|| chain.join("->").into())
    }
}
