//! Calls, and arguments against parameters, which loops have too.

use ir::*;

use crate::checker::Checker;
use crate::types::Position;
use crate::{Code, Severity};

impl Checker<'_> {
    pub(crate) fn apply(&mut self, exp: &Exp, apply: &Apply) {
        let args: Vec<Operand> = apply.args.iter().map(|arg| arg.value).collect();
        let written = self.types(apply.returns.iter().map(|result| &result.ty), Position::FunctionResult);
        self.callees.push(apply.function);
        let builtin;
        let signature = match self.environment.callee(apply.function) {
            Some(callee) => callee.signature.as_deref(),
            None if let Some(found) = Builtin::from_name(apply.function.as_str()) => {
                builtin = builtin_signature(apply.function, found);
                Some(&builtin)
            }
            None => {
                let (severity, code) = if self.rules.is_fragment {
                    (Severity::Hint, Code::FreeName)
                } else {
                    (Severity::Error, Code::UnknownFunction)
                };
                self.say(
                    severity,
                    code,
                    apply.function_part,
                    format!("no function `{}` is defined here", apply.function),
                );
                None
            }
        };
        let why = "for the function's parameters";
        match signature.filter(|signature| {
            self.expect_count(apply.args_part, "argument", signature.params.len(), args.len(), why)
        }) {
            None => args.iter().for_each(|arg| drop(self.operand(arg))),
            Some(signature) => {
                if let Some(actual) = self.arguments(&signature.params, &args, Severity::Error) {
                    self.call_results(apply, &written, signature, &actual);
                }
                self.expect_true_stars(apply, signature);
                if signature.params.iter().any(|param| param.ty.unique) {
                    self.consume_operands(exp, Severity::Error);
                }
            }
        }
    }

    /// The compiler takes a result to alias no argument that has a star, even if the function does not consume that.
    fn expect_true_stars(&mut self, apply: &Apply, signature: &Signature) {
        for (index, (arg, param)) in apply.args.iter().zip(&signature.params).enumerate() {
            if arg.starred
                && !param.ty.unique
                && apply.returns.iter().any(|result| result.param_aliases.contains(&index))
                && let Some(var) = self.array_var(&arg.value)
                // The star may be the first character of the name.
                && !self.scope[var].binding.name.base.as_str().starts_with('*')
            {
                let (value, function) = (arg.value, apply.function);
                let message = format!(
                    "`{function}` does not consume `{value}`, and the star hides that a result aliases it"
                );
                self.warn(Code::CannotConsume, value.part(), message);
            }
        }
    }

    /// Checks arguments against parameters whose types may mention each other. If they fit, returns
    /// the argument for each parameter.
    pub(crate) fn arguments(
        &mut self,
        params: &[Binding],
        args: &[Operand],
        if_consumed: Severity,
    ) -> Option<Substitution> {
        let types: Vec<Type> = args
            .iter()
            .map(|arg| {
                arg.as_var().map_or_else(
                    || operand_type(arg, &|_| Type::MISSING),
                    |name| self.read(name, if_consumed),
                )
            })
            .collect();
        // A size that is itself wrong says nothing about the arrays that mention it.
        let is_sound = |param: &Binding, ty: &Type| {
            !param.ty.is_prim() || ((self.rules.is_fragment || !ty.is_missing()) && ty.agrees_with(&param.ty))
        };
        let pairs = params.iter().zip(args).zip(&types);
        let actual: Substitution = pairs
            .map(|((param, &arg), ty)| {
                (param.name.tag, if is_sound(param, ty) { arg } else { Operand::Missing })
            })
            .collect();
        self.passes(|this| {
            for ((param, arg), ty) in params.iter().zip(args).zip(&types) {
                let expected = substituted(&param.ty, &actual);
                if !ty.agrees_with(&expected) {
                    this.report(this.wrong_operand(Severity::Error, arg, &format!("`{expected}`")));
                }
            }
        })
        .then_some(actual)
    }

    fn call_results(
        &mut self,
        apply: &Apply,
        written: &[Type],
        signature: &Signature,
        actual: &Substitution,
    ) {
        let source = "from the function's signature";
        if !self.expect_count(apply.returns_part, "type", signature.returns.len(), written.len(), source) {
            return;
        }
        for ((result, ty), declared) in apply.returns.iter().zip(written).zip(&signature.returns) {
            let expected = ReturnType {
                ty: Type { unique: declared.ty.unique, ..substituted(&declared.ty, actual) },
                ..declared.clone()
            };
            let same_promises = (ty.is_prim() || result.ty.unique == declared.ty.unique)
                && (&result.param_aliases, &result.result_aliases)
                    == (&declared.param_aliases, &declared.result_aliases);
            if self.expect_annotation(ty, &expected.ty, source) && !same_promises {
                let found = ReturnType {
                    ty: Type { unique: result.ty.unique, ..result.ty.plain() },
                    ..result.clone()
                };
                self.error(
                    Code::TypeMismatch,
                    result.ty.part,
                    format!("expected `{expected}` {source}, found `{found}`"),
                );
            }
        }
    }
}

fn builtin_signature(name: Symbol, builtin: Builtin) -> Signature {
    let param = |(ty, tag): (PrimType, u64)| Binding::new(Name::new(name, Tag(tag)), Type::prim(ty));
    let params = builtin.param_types().into_iter().zip(0..).map(param).collect();
    Signature {
        name,
        name_part: Part::WHOLE,
        params,
        returns: vec![Type::prim(builtin.result_type()).into()],
    }
}

fn substituted(ty: &Type, actual: &Substitution) -> Type {
    ty.map_sizes(&|size| size.as_var().and_then(|name| actual.get(&name.tag)).copied().unwrap_or(size))
}
