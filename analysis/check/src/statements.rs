//! Statements, bodies and lambdas.

use ir::*;

use crate::checker::{Checker, Owner};
use crate::results::ResultAliases;
use crate::scope::{Role, VarId};
use crate::types::Position;
use crate::{Code, Diagnostic, Severity};

/// What a lambda is applied to.
#[derive(Clone)]
pub(crate) struct Arg {
    pub(crate) ty: Type,
    /// What is consumed if the parameter is.
    pub(crate) source: Option<Name>,
}

impl From<Type> for Arg {
    fn from(ty: Type) -> Arg {
        Arg { ty, source: None }
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn stms(&mut self, stms: &'a [std::sync::Arc<Stm>]) {
        let outer = self.owner;
        for stm in stms {
            (self.cancel)();
            self.statements_checked += 1;
            self.owner = Owner::new(stm.id, stm.broken);
            self.stm(stm);
        }
        self.owner = outer;
    }

    fn stm(&mut self, stm: &'a Stm) {
        self.certs(&stm.certs);
        let mut aliases = Vec::new();
        let is_sound = self.passes(|this| aliases = this.exp_unless_summarised(stm));
        // What a faulty expression yields is anyone's guess, so the pattern is then believed.
        let types =
            if is_sound && !stm.broken { type_of(&stm.exp, &|name| self.scope.type_of(name)) } else { None };
        let vars = self.bind_all(&stm.pattern, Position::Binding, |_| Role::Local);
        if let Some(types) = types {
            self.pattern(stm, &vars, &types);
            self.link(&stm.exp, &vars, aliases);
        }
    }

    fn pattern(&mut self, stm: &Stm, vars: &[VarId], types: &[Type]) {
        if !self.expect_count(
            stm.pattern_part,
            "name",
            types.len(),
            vars.len(),
            "for the results of the expression",
        ) {
            return;
        }
        for ((binding, &var), ty) in stm.pattern.iter().zip(vars).zip(types) {
            // A wrong size has had its error, but does not excuse the rest of the type.
            if !binding.ty.agrees_with(ty)
                && (self.scope[var].trusted || !binding.ty.without_sizes().agrees_with(&ty.without_sizes()))
            {
                let (name, declared, given) = (binding.name, &binding.ty, &ty.named_by(&stm.pattern));
                self.scope[var].trusted = declared.agrees_with(given);
                if !self.scope[var].trusted {
                    let (plain_declared, plain_given) = (declared.plain(), given.plain());
                    let message = format!(
                        "`{name}` is declared as `{plain_declared}`, but the expression gives `{plain_given}`"
                    );
                    self.wrong_annotation(Severity::Error, declared, given, message);
                }
            }
        }
        if self.rules.rep.has_memory() && vars.len() > 1 {
            self.pattern_memory(stm, &stm.pattern.iter().map(|binding| binding.name.tag).zip(0..).collect());
        }
    }

    pub(crate) fn exp(&mut self, stm: &'a Stm) -> Vec<ResultAliases> {
        let (first_consumed, first_death, errors) =
            (self.consumed.len(), self.deaths.len(), self.owner.errors);
        self.operands_and_bodies(&stm.exp, stm.exp_part);
        if self.deaths.len() > first_death && self.owner.errors == errors {
            self.expect_apart(stm, first_death);
        }
        self.result_aliases_of(stm, first_consumed)
    }

    pub(crate) fn certs(&mut self, certs: &[Name]) {
        for &cert in certs {
            let ty = self.resolve(cert).map_or(Type::MISSING, |var| self.scope[var].ty().clone());
            if self.error_in(Rule::CertificateTypes) == Severity::Error && !ty.agrees_with(&Type::UNIT) {
                let message =
                    format!("a certificate must be a `unit`, but `{cert}` has type `{}`", ty.plain());
                self.error(Code::CertificateType, cert.part, message);
            }
        }
    }

    /// Checks a body, whose variables stay in scope, against the types that it must return.
    pub(crate) fn body(&mut self, body: &'a Body, expected: &[Type], why: &str) {
        self.stms(&body.stms);
        body.results.iter().for_each(|result| self.certs(&result.certs));
        if !self.expect_count(body.part, "result", expected.len(), body.results.len(), why) {
            return body.values().for_each(|value| drop(self.operand(&value)));
        }
        for (BodyResult { value, .. }, declared) in body.results.iter().zip(expected) {
            let ty = self.instantiate(declared, expected, &body.results);
            if self.operand(value).agrees_with(&ty) {
                declared
                    .memory()
                    .into_iter()
                    .for_each(|memory| self.result_memory(value, memory, &body.results));
                continue;
            }
            let mut diagnostic = self.wrong_operand(Severity::Error, value, &format!("`{}`", ty.plain()));
            diagnostic.related.insert(0, (self.place(declared.part), "the type is declared here".to_owned()));
            self.report(diagnostic);
        }
    }

    /// The type with each `?i` replaced by result `i`.
    fn instantiate(&mut self, declared: &Type, all_declared: &[Type], results: &[BodyResult]) -> Type {
        if !declared.shape().iter().any(|size| matches!(size, Operand::Ext(..))) {
            return declared.clone();
        }
        let mut actual = |&size: &Operand| {
            let Operand::Ext(index, part) = size else { return size };
            let problem = match results.get(index as usize).map(|result| result.value) {
                Some(value) if self.type_of(&value).agrees_with(&Type::I64) => {
                    return if self.is_unbound(&value) { Operand::Missing } else { value };
                }
                // That result gets its own error.
                Some(_) if all_declared[index as usize].agrees_with(&Type::I64) => return Operand::Missing,
                Some(value) => {
                    format!("result {index} is `{value}` of type `{}`", self.type_of(&value).plain())
                }
                None => format!("there is no result {index}"),
            };
            let diagnostic = Diagnostic::new(
                Code::BadExistential,
                Severity::Error,
                self.place(part),
                format!("this size must be an `i64`, but {problem}"),
            );
            self.report(diagnostic);
            Operand::Missing
        };
        declared.with_shape(declared.shape().iter().map(&mut actual).collect())
    }

    fn is_unbound(&mut self, operand: &Operand) -> bool {
        operand.as_var().is_some_and(|name| self.mention(name).is_none()) && !self.rules.is_fragment
    }

    /// Checks the lambda of a SOAC or operator, which may consume nothing but its parameters. Returns
    /// its result types, with those that are in doubt made missing.
    pub(crate) fn lambda(&mut self, lambda: &'a Lambda, args: &[Arg], why: &str) -> Vec<Type> {
        let (params, returns) = self.behind_barrier("lambda", |this| this.lambda_in_scope(lambda, args, why));
        for (param, arg) in params.into_iter().zip(args) {
            if let (Some(severity), Some(source)) = (self.aliases.consumed(param), arg.source) {
                self.consume(source, severity);
            }
        }
        returns
    }

    pub(crate) fn lambda_in_scope(
        &mut self,
        lambda: &'a Lambda,
        args: &[Arg],
        why: &str,
    ) -> (Vec<VarId>, Vec<Type>) {
        let params = self.bind_all(&lambda.params, Position::Binding, |_| Role::OwnedParam);
        if self.expect_count(lambda.params_part, "parameter", args.len(), params.len(), why) {
            let of_sizes = self.error_in(Rule::LambdaParameterSizes);
            for (&param, arg) in params.iter().zip(args) {
                let ty = self.scope[param].ty().clone();
                self.scope[param].trusted &= self.expect_annotation_or(of_sizes, &ty, &arg.ty, why);
            }
        }
        let mut returns = self.types(&lambda.returns, Position::Plain);
        if !self.passes(|this| this.body(&lambda.body, &returns, "for the lambda's result types")) {
            returns.fill(Type::MISSING);
        }
        (params, returns)
    }

    pub(crate) fn not_in_representation(&mut self, part: Part, what: &str) {
        let message = format!("{what} cannot occur in a `.fut_{}` file", self.rules.rep.name());
        self.error(Code::NotInRepresentation, part, message);
    }
}
