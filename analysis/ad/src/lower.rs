//! Turns the lambda of a derivative into *plain code*, so that differentiation needs few rules.
//!
//! Plain code binds fresh tags. Its calls are inlined unless they are recursive, its SOACs are loops, its accumulators
//! are arrays, and the derivatives inside it are already differentiated. No update is of the kind that may be dropped.

mod accumulators;
mod calls;
mod derivatives;
mod soacs;

use std::sync::Arc;

use ir::traverse::Rebuild;
use ir::*;
use rustc_hash::FxHashMap;

use self::accumulators::Accumulator;
use self::calls::Call;
use crate::cells::{loop_header, match_header};
use crate::code::Code;
use crate::refusal::{DEEPEST, MOST_STATEMENTS, Reason};

pub(crate) type Functions<'a> = FxHashMap<Symbol, &'a Function>;

type Result<T = ()> = std::result::Result<T, Reason>;

pub(crate) struct Lowering<'a> {
    code: &'a mut Code,
    functions: &'a Functions<'a>,
    cancel: &'a dyn Fn(),
    /// What stands for each variable of the function that is being lowered. An accumulator has its certificate.
    values: Substitution,
    /// By their certificates.
    accumulators: TagMap<Arc<Accumulator>>,
    /// Those that are being inlined, the outermost first.
    calls: Vec<Call>,
    /// Whether the nearest derivative around is a `vjp`, so that a `with_vjp` matters.
    is_reversed: bool,
    depth: usize,
    most_work: usize,
}

impl<'a> Lowering<'a> {
    /// `depth` is the number of bodies around the derivative.
    pub(crate) fn new(
        code: &'a mut Code,
        functions: &'a Functions<'a>,
        depth: usize,
        cancel: &'a dyn Fn(),
    ) -> Lowering<'a> {
        let (most_work, (values, accumulators, calls)) = (code.work + MOST_STATEMENTS, Default::default());
        Lowering {
            code,
            functions,
            cancel,
            values,
            accumulators,
            calls,
            is_reversed: false,
            depth,
            most_work,
        }
    }

    /// Emits the statements, and returns the results.
    fn body(&mut self, body: &Body) -> Result<Vec<BodyResult>> {
        self.depth += 1;
        body.stms.iter().try_for_each(|stm| self.stm(stm))?;
        self.depth -= 1;
        let result =
            |it: &BodyResult| BodyResult { certs: self.certs(&it.certs), ..self.value(it.value).into() };
        Ok(body.results.iter().map(result).collect())
    }

    fn stm(&mut self, stm: &Arc<Stm>) -> Result {
        self.code.work += 1;
        self.check_limits()?;
        let certs = self.certs(&stm.certs);
        let outer = self.code.enter(stm, &certs);
        self.exp(stm)?;
        self.code.leave(outer);
        Ok(())
    }

    /// Any variable may be a certificate. An array becomes a `unit`, since it may be consumed before the last use.
    fn certs(&mut self, certs: &[Name]) -> Vec<Name> {
        let scalar = |&cert: &Name| {
            let cert = self.value(cert).as_var()?;
            if self.code.type_of(cert).is_prim() {
                Some(cert)
            } else {
                self.code.with_cert(cert, Scalar::UNIT).as_var()
            }
        };
        certs.iter().filter_map(scalar).collect()
    }

    fn check_limits(&self) -> Result {
        (self.cancel)();
        if self.code.work > self.most_work {
            Err(Reason::TooLarge)
        } else if self.depth > DEEPEST {
            Err(Reason::TooDeep)
        } else {
            Ok(())
        }
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn exp(&mut self, stm: &Arc<Stm>) -> Result {
        let pattern = &stm.pattern;
        match &stm.exp {
            Exp::Operand(x) | Exp::Opaque(x) | Exp::Trace(_, x) | Exp::Replicate(_, x)
                if pattern[0].ty.is_acc() =>
            {
                self.certify_accumulator(self.value(*x))?;
                self.bind(pattern, vec![self.value(*x)]);
            }
            Exp::Operand(x) if stm.certs.is_empty() => self.bind(pattern, vec![self.value(*x)]),
            // The grammar has no copy of a constant, which the operand may have become.
            Exp::Replicate(_, x) if pattern[0].ty.is_prim() => self.keep(stm, Exp::Operand(*x)),
            Exp::Assert(_) if self.is_unchecked() => self.bind(pattern, vec![Scalar::UNIT.into()]),
            Exp::Update { array, slice, value, safe: true } => {
                let updated = self.safe_update(self.value(*array), self.lowered(slice), self.value(*value));
                self.bind(pattern, vec![updated]);
            }
            Exp::UpdateAcc { acc, indices, values, safe } => {
                self.update_acc(self.value(*acc), &self.all(indices), &self.all(values), *safe)?;
                self.bind(pattern, vec![self.value(*acc)]);
            }
            Exp::WithAcc(with_acc) => self.with_acc(pattern, with_acc)?,
            Exp::Apply(apply) => self.call(stm, apply)?,
            Exp::Match(match_) => self.match_(pattern, match_)?,
            Exp::Loop(loop_) => self.loop_(pattern, loop_)?,
            Exp::Op(op) => self.op(stm, op)?,
            Exp::Missing
            | Exp::Operand(_)
            | Exp::Un(..)
            | Exp::Bin(..)
            | Exp::Conv(..)
            | Exp::Opaque(_)
            | Exp::Trace(..)
            | Exp::Assert(_)
            | Exp::UserParam(..)
            | Exp::Array { .. }
            | Exp::Iota { .. }
            | Exp::Replicate(..)
            | Exp::Scratch(..)
            | Exp::Index(..)
            | Exp::Update { .. }
            | Exp::FlatIndex(..)
            | Exp::FlatUpdate { .. }
            | Exp::Reshape(..)
            | Exp::Rearrange(..)
            | Exp::Manifest(..)
            | Exp::Concat { .. } => self.keep(stm, stm.exp.clone()),
        }
        Ok(())
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn op(&mut self, stm: &Stm, op: &Op) -> Result {
        let values = match op {
            Op::Soac(soac) => self.soac(&stm.pattern, soac)?,
            Op::Derivative(derivative) => self.derivative(&stm.pattern, derivative)?,
            Op::WithVjp { args, lambda, adjoint } => self.with_vjp(args, lambda, adjoint)?,
            Op::Size(_) => {
                self.keep(stm, stm.exp.clone());
                return Ok(());
            }
            Op::Kernel(_) | Op::Par { .. } | Op::Gpu { .. } | Op::Alloc { .. } | Op::EnsureDirect(_) => {
                return Err(Reason::Kernel(op.keyword()));
            }
        };
        self.bind(&stm.pattern, values);
        Ok(())
    }

    /// Emits a statement that is plain already.
    fn keep(&mut self, stm: &Stm, mut exp: Exp) {
        exp.substitute(&self.values);
        let (pattern, provenance) = (self.fresh(&stm.pattern), self.provenance(stm));
        let (attrs, exp_part) = (stm.attrs.clone(), stm.exp_part);
        self.code.emit(Stm { provenance, attrs, exp_part, ..self.code.builder.stm(pattern, exp) });
    }

    fn match_(&mut self, pattern: &[Binding], match_: &Match) -> Result {
        let mut header = match_header(match_);
        header.scrutinees = self.all(&match_.scrutinees);
        header.returns = match_.returns.iter().map(|ty| self.ty(ty)).collect();
        let mut branches = Vec::new();
        for body in match_.bodies() {
            let open = self.code.begin_branch();
            let results = self.body(body)?;
            branches.push(self.code.end_branch(open, results));
        }
        let pattern = self.fresh(pattern);
        self.code.end_match(pattern, header, branches);
        Ok(())
    }

    fn loop_(&mut self, pattern: &[Binding], loop_: &Loop) -> Result {
        let mut header = loop_header(loop_);
        header.inits = self.all(&header.inits);
        header.params = self.fresh(&loop_.params);
        header.form = match &loop_.form {
            LoopForm::For { index, bound } => {
                let bound = self.value(*bound);
                LoopForm::For { index: self.fresh(std::slice::from_ref(index)).remove(0), bound }
            }
            LoopForm::While(condition) => LoopForm::While(match self.value(*condition) {
                constant @ Operand::Const(..) => self.code.bind("condition", Exp::Operand(constant)),
                variable => variable,
            }),
        };
        let open = self.code.begin_loop();
        header.body.results = self.body(&loop_.body)?;
        let pattern = self.fresh(pattern);
        self.code.end_loop(open, pattern, header);
        Ok(())
    }

    /// Emits the body of a lambda, which gets copies of the arguments that it consumes.
    fn apply(&mut self, lambda: &Lambda, mut args: Vec<Operand>) -> Result<Vec<Operand>> {
        if lambda.params.iter().any(|param| param.ty.is_array()) {
            args = self.code.lend(&lambda.params, &args, &self.code.consumed_by(&lambda.body.stms));
        }
        self.bind(&lambda.params, args);
        let results = self.body(&lambda.body)?;
        self.certified(&results)
    }

    /// The values of results, which now carry their certificates.
    fn certified(&mut self, results: &[BodyResult]) -> Result<Vec<Operand>> {
        let certified = |result: &BodyResult| {
            let outer = self.code.certify(&result.certs);
            let value = match self.accumulator(result.value) {
                Ok(_) => self.certify_accumulator(result.value).map(|()| result.value),
                Err(_) => Ok(self.code.certified(result.value)),
            };
            self.code.leave(outer);
            value
        };
        results.iter().map(certified).collect()
    }

    /// Lets the values stand for the variables.
    fn bind(&mut self, variables: &[Binding], values: Vec<Operand>) {
        self.values.extend(variables.iter().map(|binding| binding.name.tag).zip(values.iter().copied()));
        for (binding, value) in variables.iter().zip(values).filter(|(binding, _)| binding.ty.is_array()) {
            let value = self.code.coerce(value, self.ty(&binding.ty).shape());
            self.values.insert(binding.name.tag, value);
        }
    }

    /// New variables that stand for these. That of an accumulator is a `unit` that nothing uses.
    fn fresh(&mut self, variables: &[Binding]) -> Vec<Binding> {
        let fresh = |it: &Binding| Name { part: it.name.part, ..self.code.builder.tags.fresh(it.name.base) };
        let names: Vec<Name> = variables.iter().map(fresh).collect();
        for (old, &new) in variables.iter().zip(&names) {
            let value = old.ty.as_acc().map_or(new.into(), |acc| self.value(acc.cert));
            self.values.insert(old.name.tag, value);
        }
        let binding = |(old, new): (&Binding, Name)| Binding::new(new, self.ty(&old.ty));
        let bindings: Vec<Binding> = variables.iter().zip(names).map(binding).collect();
        self.code.builder.declare(&bindings);
        bindings
    }

    fn ty(&self, ty: &Type) -> Type {
        if ty.is_acc() { Type::UNIT } else { self.lowered(ty) }
    }

    fn value(&self, value: impl Into<Operand>) -> Operand {
        self.lowered(&value.into())
    }

    fn all<T: Copy + Into<Operand>>(&self, values: &[T]) -> Vec<Operand> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn lowered<T: Rebuild + Clone>(&self, node: &T) -> T {
        let mut node = node.clone();
        node.substitute(&self.values);
        node
    }
}
