//! Calls, branches, loops and `with_acc`.

use std::sync::Arc;

use ir::*;
use rustc_hash::FxHashSet;

use crate::checker::Checker;
use crate::consumption::ResultAliases;
use crate::diagnostic::counted;
use crate::scope::{Role, VarId};
use crate::statements::Arg;
use crate::types::Position;
use crate::{Code, Severity};

impl<'a> Checker<'a> {
    pub(crate) fn apply(&mut self, apply: &Apply) -> Vec<ResultAliases> {
        let args: Vec<Operand> = apply.args.iter().map(|arg| arg.value).collect();
        let written = self.types(apply.returns.iter().map(|result| &result.ty), Position::FunctionResult);
        self.callees.push(apply.function);
        let builtin;
        let signature = match self.globals.function(apply.function) {
            Some(signature) => signature,
            None if let Some(found) = Builtin::from_name(apply.function.as_str()) => {
                builtin = builtin_signature(apply.function, found);
                Some(&builtin)
            }
            None => {
                let (severity, code) = if self.globals.is_fragment {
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
                self.consume_arguments(&signature.params, &args, Severity::Error);
            }
        }
        let aliases = |result: &ReturnType| {
            let args = result
                .param_aliases
                .iter()
                .filter_map(|&index| apply.args.get(index))
                .filter(|arg| !arg.starred);
            ResultAliases {
                results: result.result_aliases.clone(),
                ..self.aliasing(args.filter_map(|arg| arg.value.as_var()))
            }
        };
        apply.returns.iter().map(aliases).collect()
    }

    /// Checks arguments against parameters whose types may mention each other. If they fit, returns
    /// the argument for each parameter.
    fn arguments(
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
            !param.ty.is_prim()
                || ((self.globals.is_fragment || !ty.is_missing()) && ty.agrees_with(&param.ty))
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

    fn consume_arguments(&mut self, params: &[Binding], args: &[Operand], at_worst: Severity) {
        for (_, arg) in params.iter().zip(args).filter(|(param, _)| param.ty.unique) {
            self.consume_operand(arg, at_worst);
        }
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

    pub(crate) fn match_(&mut self, match_: &'a Match) -> Vec<ResultAliases> {
        match match_.condition() {
            Some(condition) => self.expect(&condition, &Type::BOOL),
            None => self.cases(match_),
        }
        let returns = self.types(&match_.returns, Position::BranchResult);
        let depth = self.scope.depth();
        let mut aliases = vec![ResultAliases::default(); returns.len()];
        self.alternatives(match_.bodies(), |this, body| {
            this.scoped(|this| {
                this.body(body, &returns, "for the types after the branches");
                for (all, branch) in aliases.iter_mut().zip(this.body_aliases(body, depth)) {
                    all.outer.extend(branch.outer);
                    all.inner.extend(branch.inner);
                }
            });
        });
        // What one branch consumes, another may return: nothing else can reach it any more.
        for result in &mut aliases {
            result.outer.retain(|&var| self.aliases.death(var).is_none());
        }
        aliases
    }

    fn cases(&mut self, match_: &Match) {
        let types: Vec<Type> = match_.scrutinees.iter().map(|scrutinee| self.operand(scrutinee)).collect();
        for Case { values, values_part, .. } in &match_.cases {
            if !self.expect_count(*values_part, "value", types.len(), values.len(), "for what is matched") {
                continue;
            }
            for ((value, ty), scrutinee) in values.iter().zip(&types).zip(&match_.scrutinees) {
                if let Some(value) = value.filter(|value| !ty.agrees_with(&Type::prim(value.ty()))) {
                    let message =
                        format!("expected `{}` to match `{scrutinee}`, found `{value}`", ty.plain());
                    self.error(Code::TypeMismatch, *values_part, message);
                }
            }
        }
    }

    pub(crate) fn loop_(&mut self, loop_: &'a Loop) -> Vec<ResultAliases> {
        let Loop { params, inits, inits_part, form, body } = loop_;
        let strictness = self.strictness();
        if inits.len() != params.len() {
            // The compiler drops initial values that have no parameter.
            let severity = if inits.len() > params.len() { Severity::Warning } else { Severity::Error };
            let message = format!(
                "expected {} for the parameters, found {}",
                counted(params.len(), "initial value"),
                inits.len()
            );
            self.say(severity, Code::CountMismatch, *inits_part, message);
        }
        let inits_fit = inits.len() >= params.len() && self.arguments(params, inits, strictness).is_some();
        inits.iter().filter_map(Operand::as_var).for_each(|init| _ = self.mention(init));
        if let LoopForm::For { index, bound } = form {
            if index.ty.as_prim().is_some_and(|ty| !ty.is_int()) {
                self.error(
                    Code::TypeMismatch,
                    index.ty.part,
                    format!("expected an integer type, found `{}`", index.ty),
                );
            } else if *bound == index.name.into() {
                // The compiler takes the index to be in scope here.
                self.warn(
                    Code::UnknownVariable,
                    bound.part(),
                    format!("`{bound}` is the index, so it has no value before the loop"),
                );
            } else {
                self.expect_or(strictness, bound, &index.ty);
            }
        }
        let init_vars: Vec<Option<VarId>> = inits.iter().map(|init| self.array_var(init)).collect();
        if inits_fit {
            self.consume_arguments(params, inits, strictness);
        }
        let depth = self.scope.depth();
        self.behind_barrier("loop", |this| {
            let vars = this.bind_declarations(params);
            // A parameter that its initial value does not fit may be the one that is wrong.
            for ((&var, param), init) in vars.iter().zip(params).zip(inits).filter(|_| !inits_fit) {
                this.scope[var].trusted &= this.type_of(init).agrees_with(&param.ty);
            }
            match form {
                LoopForm::For { index, bound } => {
                    let var = this.bind(index, Role::SharedParam);
                    this.scope[var].trusted &=
                        this.globals.lenient || this.type_of(bound).agrees_with(&index.ty);
                    this.scope[var].trusted &= index.ty.as_prim().is_some_and(PrimType::is_int);
                }
                LoopForm::While(condition) => this.while_condition(condition, params),
            }
            let mut returns = loop_result_types(params);
            for (ty, _) in returns.iter_mut().zip(&vars).filter(|(_, var)| !this.scope[**var].trusted) {
                *ty = Type::MISSING;
            }
            this.body(body, &returns, "for the loop's parameters");
            loop_aliases(params, &vars, &init_vars, &this.body_aliases(body, depth))
        })
    }

    fn while_condition(&mut self, condition: &Operand, params: &[Binding]) {
        let Some(name) = condition.as_var() else { return };
        if params.iter().any(|param| param.name == name) {
            self.expect(condition, &Type::BOOL);
        } else if self.resolve_or(Severity::Warning, name).is_some() {
            // The compiler does not look at a condition from outside the loop.
            self.expect_or(Severity::Warning, condition, &Type::BOOL);
        }
    }

    pub(crate) fn with_acc(&mut self, with_acc: &'a WithAcc) -> Vec<ResultAliases> {
        let WithAcc { inputs, lambda } = with_acc;
        let mut args = vec![Arg::from(Type::UNIT); inputs.len()];
        for (index, input) in inputs.iter().enumerate() {
            let elements = self.acc_input(input);
            let acc = |cert: &Binding| AccType { cert: cert.name, shape: input.shape.clone(), elements };
            args.push(
                lambda
                    .params
                    .get(index)
                    .map_or(Type::MISSING, |cert| Type::new(TypeKind::Acc(Arc::new(acc(cert)))))
                    .into(),
            );
        }
        let depth = self.scope.depth();
        let lambda_aliases = self.scoped(|this| {
            this.lambda_in_scope(lambda, &args, "for the certificates and accumulators");
            this.body_aliases(&lambda.body, depth)
        });
        let arrays = inputs.iter().flat_map(|input| &input.arrays).map(|_| ResultAliases::default());
        let others = lambda_aliases
            .into_iter()
            .skip(inputs.len())
            .map(|result| ResultAliases { inner: Vec::new(), ..result });
        arrays.chain(others).collect()
    }

    /// Yields the types of the elements.
    fn acc_input(&mut self, input: &'a AccInput) -> Vec<Type> {
        let AccInput { shape, arrays, operator } = input;
        self.expect_sizes(shape);
        let mut elements = Vec::new();
        for &array in arrays {
            let ty = self.variable(array);
            if ty.is_missing()
                || ty.shape().get(..shape.len()).is_some_and(|outer| shapes_agree(outer, shape))
            {
                elements.push(ty.peel(shape.len()));
            } else {
                let outer: String = shape.iter().map(|size| format!("[{size}]")).collect();
                self.report(self.wrong_operand(
                    Severity::Error,
                    &array.into(),
                    &format!("an array that starts `{outer}`"),
                ));
                elements.push(Type::MISSING);
            }
            self.consume(array, Severity::Error);
        }
        if let Some(operator) = operator {
            let indices = shape.iter().map(|_| Type::I64);
            let args: Vec<Arg> =
                indices.chain(elements.clone()).chain(elements.clone()).map(Arg::from).collect();
            let returns = self.lambda(&operator.lambda, &args, "for the indices and two elements");
            self.neutral_elements(operator, &returns);
        }
        elements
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

/// What the body must return: the parameters' types, with each mention of a parameter made the
/// matching result.
fn loop_result_types(params: &[Binding]) -> Vec<Type> {
    let mut types: Vec<Type> = params.iter().map(|param| param.ty.clone()).collect();
    if !types.iter().any(Type::is_array) {
        return types;
    }
    let positions: TagMap<usize> = params.iter().map(|param| param.name.tag).zip(0..).collect();
    let position = |operand: &Operand| positions.get(&operand.as_var()?.tag).copied();
    for ty in &mut types {
        let TypeKind::Array(array) = &mut ty.kind else { continue };
        if !array
            .shape
            .iter()
            .chain(array.memory.iter().map(|memory| &memory.block))
            .any(|operand| position(operand).is_some())
        {
            continue;
        }
        let ArrayType { shape, memory, .. } = Arc::make_mut(array);
        for size in shape {
            *size = position(size).map_or(*size, |index| Operand::Ext(index as u32, size.part()));
        }
        if let Some(memory) = memory
            && let Some(index) = position(&memory.block)
            && let TypeKind::Mem(space) = &params[index].ty.kind
        {
            (memory.block, memory.space) = (Operand::Ext(index as u32, memory.block.part()), space.clone());
        }
    }
    types
}

/// A result that is not unique may be its initial value, what the body returns for it, or, through any
/// parameter that this aliases, the same for that parameter.
fn loop_aliases(
    params: &[Binding],
    vars: &[VarId],
    inits: &[Option<VarId>],
    body: &[ResultAliases],
) -> Vec<ResultAliases> {
    let aliases = |(index, param): (usize, &Binding)| {
        let mut all = ResultAliases::default();
        if param.ty.unique || !param.ty.is_array() {
            return all;
        }
        let (mut pending, mut seen) = (vec![index], FxHashSet::from_iter([index]));
        while let Some(index) = pending.pop() {
            all.outer.extend(inits.get(index).copied().flatten());
            let Some(result) = body.get(index) else { continue };
            all.outer.extend(&result.outer);
            all.inner.extend(&result.inner);
            pending.extend(
                result
                    .inner
                    .iter()
                    .filter_map(|var| vars.binary_search(var).ok())
                    .filter(|&next| seen.insert(next)),
            );
        }
        all
    };
    params.iter().enumerate().map(aliases).collect()
}
