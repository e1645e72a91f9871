//! Finds the outermost derivatives of a program and replaces them. All around them stays as it is.

use std::sync::Arc;

use ir::traverse::{Walk, map_bodies};
use ir::*;

use crate::Differentiated;
use crate::cells::Cells;
use crate::code::Code;
use crate::lower::{Functions, Lowering};
use crate::refusal::{MOST_STATEMENTS_IN_ALL, Reason, Refusal};

pub(crate) fn has_derivatives(code: &(impl Walk + ?Sized)) -> bool {
    let mut found = false;
    for_each_statement(code, |stm| {
        found |= matches!(stm.exp.as_op(), Some(Op::Derivative(_) | Op::WithVjp { .. }));
    });
    found
}

pub(crate) fn program(source: &Program, cancel: &dyn Fn()) -> Differentiated {
    // Callees are inlined as they are written, since a `with_vjp` in one means more under a `vjp`.
    let functions = source.functions.iter().rev().map(|function| (function.name(), &**function)).collect();
    let mut expansion =
        Expansion { code: Code::new(source), functions, refusals: Vec::new(), depth: 0, cancel };
    let mut program = source.clone();
    program.forget_aliases();
    if has_derivatives(&program.consts[..]) {
        expansion.declare(&program.consts[..]);
        expansion.stms(&mut program.consts);
    }
    for function in program.functions.iter_mut().filter(|function| has_derivatives(&function.body)) {
        expansion.declare(&**function);
        expansion.stms(&mut Arc::make_mut(function).body.stms);
    }
    if let Some(name_source) = &mut program.name_source {
        name_source.next = expansion.code.builder.tags.next_tag();
    }
    Differentiated { program, refusals: expansion.refusals }
}

struct Expansion<'a> {
    code: Code,
    functions: Functions<'a>,
    refusals: Vec<Refusal>,
    depth: usize,
    cancel: &'a dyn Fn(),
}

impl Expansion<'_> {
    fn declare(&mut self, code: &(impl Walk + ?Sized)) {
        for_each_binder(code, |binding| self.code.builder.declare(std::slice::from_ref(binding)));
    }

    fn stms(&mut self, stms: &mut Vec<Arc<Stm>>) {
        let (outer, source) = (self.code.open(), self.code.suspend_certs());
        self.depth += 1;
        std::mem::take(stms).into_iter().for_each(|stm| self.stm(stm));
        self.depth -= 1;
        self.code.leave(source);
        *stms = self.code.close(outer);
    }

    fn stm(&mut self, mut stm: Arc<Stm>) {
        let outer = self.code.enter(&stm, &stm.certs);
        if let Some(op @ Op::Derivative(derivative)) = stm.exp.as_op() {
            if let Err(reason) = self.derivative(&stm.pattern, derivative) {
                self.refuse(&stm, Refusal { place: stm.id.at(Part::WHOLE), keyword: op.keyword(), reason });
            }
        } else if let Some(Op::WithVjp { args, lambda, .. }) = stm.exp.as_op() {
            self.with_vjp(&stm.pattern, args, lambda);
        } else {
            if stm.exp.has_bodies() {
                map_bodies(&mut Arc::make_mut(&mut stm).exp, |_, body| self.stms(&mut body.stms));
            }
            self.code.builder.emit(stm);
        }
        self.code.leave(outer);
    }

    /// It emits nothing if it fails.
    fn derivative(&mut self, pattern: &[Binding], derivative: &Derivative) -> Result<(), Reason> {
        let work = self.code.work;
        if work > MOST_STATEMENTS_IN_ALL {
            return Err(Reason::TooMany);
        }
        let (outer, source) = (self.code.open(), self.code.certify(&[]));
        let mut lowering = Lowering::new(&mut self.code, &self.functions, self.depth, self.cancel);
        let values = lowering.derivative(pattern, derivative);
        self.code.leave(source);
        self.code.cells = Cells::default();
        let stms = self.code.close(outer);
        let values = values.inspect_err(|_| self.code.work = work)?;
        stms.into_iter().for_each(|stm| self.code.builder.emit(stm));
        self.code.assign_all(pattern, values);
        Ok(())
    }

    /// Outside a derivative it is the first lambda, which keeps its SOACs.
    fn with_vjp(&mut self, pattern: &[Binding], args: &[Operand], lambda: &Lambda) {
        let args = self.code.lend(&lambda.params, args, &self.code.consumed_by(&lambda.body.stms));
        self.code.assign_all(&lambda.params, args);
        let mut stms = lambda.body.stms.clone();
        self.stms(&mut stms);
        self.code.emit_all(stms);
        let results = self.code.certified_results(&lambda.body.results);
        let results = self.code.copy_all(results);
        self.code.assign_all(pattern, results);
    }

    /// Emits an assert that fails with the reason.
    fn refuse(&mut self, stm: &Arc<Stm>, refusal: Refusal) {
        // Nothing can stand in for an accumulator. What runs or builds the program then refuses the statement itself.
        if stm.pattern.iter().any(|binding| binding.ty.is_acc()) {
            self.code.emit(stm.clone());
        } else {
            let cert = self.code.assert(Scalar::bool(false).into(), &refusal.to_string());
            let outer = self.code.certify(&[cert]);
            let zeros = stm.pattern.iter().map(|binding| self.code.zero(&binding.ty)).collect();
            self.code.assign_all(&stm.pattern, zeros);
            self.code.leave(outer);
        }
        self.refusals.push(refusal);
    }
}
