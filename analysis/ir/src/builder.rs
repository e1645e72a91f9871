//! The context through which all new IR is made.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::prim::UnKind;
use crate::*;

pub struct Builder {
    pub tags: TagSupply,
    pub dialect: Dialect,
    pub checks: Checks,
    /// A tag is bound once, so one flat table serves every scope.
    scope: TagMap<(Symbol, Type)>,
    functions: FxHashMap<Symbol, Arc<Signature>>,
    replacements: TagMap<Vec<Operand>>,
    stms: Vec<Arc<Stm>>,
    certs: Vec<Name>,
    source: Source,
}

/// Whether a check that is asked for becomes an `assert`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    Emit,
    Omit,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    #[error("there is no function `{0}`")]
    UnknownFunction(Symbol),
    #[error("`{function}` takes {expected} arguments, not {found}")]
    ArgumentCount { function: Symbol, expected: usize, found: usize },
    #[error("the type of `{0}` is not known, since it uses a variable that is not in scope")]
    UnknownType(Symbol),
    #[error("`{0}` would be {1} values, not one")]
    NotOneValue(Symbol, usize),
}

/// The statement that new ones are attributed to.
#[derive(Clone)]
struct Source {
    id: OwnerId,
    origins: Vec<OwnerId>,
    provenance: Option<Arc<str>>,
}

impl Builder {
    /// A builder that knows the functions and the constants of `program`.
    pub fn new(program: &Program) -> Builder {
        let mut builder = Builder::empty(program.tag_supply(), program.dialect);
        program.functions.iter().for_each(|function| builder.declare_function(function.signature.clone()));
        program.consts.iter().for_each(|stm| builder.declare(&stm.pattern));
        builder
    }

    pub fn empty(tags: TagSupply, dialect: Dialect) -> Builder {
        Builder {
            tags,
            dialect,
            checks: Checks::Emit,
            scope: TagMap::default(),
            functions: FxHashMap::default(),
            replacements: TagMap::default(),
            stms: Vec::new(),
            certs: Vec::new(),
            source: Source { id: OwnerId::NONE, origins: Vec::new(), provenance: None },
        }
    }

    pub fn declare(&mut self, bindings: &[Binding]) {
        self.scope.extend(
            bindings.iter().map(|binding| (binding.name.tag, (binding.name.base, binding.ty.clone()))),
        );
    }

    pub fn declare_function(&mut self, signature: Arc<Signature>) {
        self.functions.insert(signature.name, signature);
    }

    pub fn signature(&self, function: Symbol) -> Option<&Arc<Signature>> {
        self.functions.get(&function)
    }

    /// Missing for a variable that was never declared.
    pub fn type_of(&self, operand: impl Into<Operand>) -> Type {
        operand_type(&operand.into(), &|name| {
            self.scope.get(&name.tag).map_or(Type::MISSING, |(_, ty)| ty.clone())
        })
    }

    /// The variable as its binder spells it.
    pub fn spelling(&self, name: Name) -> Name {
        Name { base: self.scope.get(&name.tag).map_or(name.base, |(base, _)| *base), ..name }
    }

    /// A new variable, in scope from now on, for use as a parameter or in a pattern.
    pub fn binding(&mut self, base: impl Into<Symbol>, ty: Type) -> Binding {
        let binding = Binding::new(self.tags.fresh(base), ty);
        self.declare(std::slice::from_ref(&binding));
        binding
    }

    /// Records the operands that stand for a source variable from now on.
    pub fn replace(&mut self, name: Name, operands: Vec<Operand>) {
        self.replacements.insert(name.tag, operands);
    }

    pub fn replacement(&self, name: Name) -> Option<&[Operand]> {
        self.replacements.get(&name.tag).map(Vec::as_slice)
    }

    /// Adds a finished statement, with the certificates that are in force.
    pub fn emit(&mut self, stm: impl Into<Arc<Stm>>) {
        let mut stm = stm.into();
        for cert in &self.certs {
            if !stm.certs.contains(cert) {
                Arc::make_mut(&mut stm).certs.push(*cert);
            }
        }
        self.declare(&stm.pattern);
        self.stms.push(stm);
    }

    /// A statement that is attributed to the current source, and not yet emitted.
    pub fn stm(&self, pattern: Vec<Binding>, exp: Exp) -> Stm {
        let Source { id, origins, provenance } = self.source.clone();
        Stm { id, origins, provenance, ..Stm::new(pattern, exp) }
    }

    /// Fresh variables of the types that `exp` yields.
    pub fn pattern_for(&mut self, base: impl Into<Symbol>, exp: &Exp) -> Result<Vec<Binding>, BuildError> {
        let base = base.into();
        let types =
            type_of(exp, &|name| self.type_of(name)).filter(|types| !types.iter().any(Type::is_missing));
        let types = types.ok_or(BuildError::UnknownType(base))?;
        let names: Vec<Name> = types.iter().map(|_| self.tags.fresh(base)).collect();
        let reveal = |size: Operand| match size {
            Operand::Ext(index, _) => names.get(index as usize).map_or(Operand::Missing, |&name| name.into()),
            size => size,
        };
        Ok(names.iter().zip(&types).map(|(&name, ty)| Binding::new(name, ty.map_sizes(&reveal))).collect())
    }

    /// Binds the results of `exp` to fresh variables.
    pub fn bind_all(&mut self, base: impl Into<Symbol>, exp: Exp) -> Result<Vec<Name>, BuildError> {
        let pattern = self.pattern_for(base, &exp)?;
        let names = pattern.iter().map(|binding| binding.name).collect();
        self.emit(self.stm(pattern, exp));
        Ok(names)
    }

    pub fn bind(&mut self, base: impl Into<Symbol>, exp: Exp) -> Result<Name, BuildError> {
        let base = base.into();
        match self.bind_all(base, exp)?[..] {
            [name] => Ok(name),
            ref names => Err(BuildError::NotOneValue(base, names.len())),
        }
    }

    /// Binds `pattern` to the results of a body whose statements have been emitted.
    ///
    /// A size that the pattern binds is another name for a size of the results, so an array with such
    /// a size is coerced.
    pub fn bind_results(&mut self, pattern: &[Binding], results: Vec<BodyResult>, certs: &[Name]) {
        let sizes = pattern.iter().filter(|binding| binding.ty.as_prim() == Some(PrimType::I64));
        let own: TagSet = sizes.map(|binding| binding.name.tag).collect();
        let is_own = |size: &Operand| size.as_var().is_some_and(|name| own.contains(&name.tag));
        let (scalars, others): (Vec<_>, Vec<_>) =
            pattern.iter().zip(results).partition(|(binding, _)| binding.ty.is_prim());
        for (binding, result) in scalars.into_iter().chain(others) {
            let exp = match result.value {
                Operand::Var(array) if binding.ty.shape().iter().any(is_own) => {
                    self.reshape(array, binding.ty.shape().to_vec(), true)
                }
                value => Exp::Operand(value),
            };
            self.emit(Stm { certs: [certs, &result.certs].concat(), ..self.stm(vec![binding.clone()], exp) });
        }
    }

    /// Binds a scalar whose type is known, which cannot fail.
    pub fn scalar(&mut self, base: impl Into<Symbol>, ty: PrimType, exp: Exp) -> Operand {
        let binding = self.binding(base, Type::prim(ty));
        let name = binding.name;
        self.emit(self.stm(vec![binding], exp));
        name.into()
    }

    /// Constants are folded.
    pub fn binary(&mut self, op: BinOp, x: Operand, y: Operand) -> Operand {
        match x.as_const().zip(y.as_const()).and_then(|(x, y)| op.fold(x, y)) {
            Some(value) => value.into(),
            None => self.scalar("tmp", op.result_type(), Exp::Bin(op, x, y)),
        }
    }

    pub fn not(&mut self, x: Operand) -> Operand {
        self.scalar("not", PrimType::Bool, Exp::Un(UnKind::Neg.at(PrimType::Bool), x))
    }

    /// A call of a known function, with the result types that follow from its arguments.
    pub fn call(&self, function: Symbol, args: &[Operand]) -> Result<Exp, BuildError> {
        let Signature { params, returns, .. } =
            &**self.signature(function).ok_or(BuildError::UnknownFunction(function))?;
        if params.len() != args.len() {
            return Err(BuildError::ArgumentCount { function, expected: params.len(), found: args.len() });
        }
        let mut returns = returns.clone();
        returns.substitute(&params.iter().map(|param| param.name.tag).zip(args.iter().copied()).collect());
        let args = params
            .iter()
            .zip(args)
            .map(|(param, &value)| Argument { value, starred: param.ty.unique })
            .collect();
        let part = Part::WHOLE;
        Ok(Exp::Apply(Box::new(Apply {
            function,
            function_part: part,
            args,
            args_part: part,
            returns,
            returns_part: part,
            safe: true,
        })))
    }

    /// A reshape in the form that the dialect has.
    pub fn reshape(&self, array: Name, shape: Vec<Operand>, is_coercion: bool) -> Exp {
        let splice = |start: usize, count: usize, shape: &[Operand]| Splice {
            start,
            count,
            shape: shape.to_vec(),
            part: Part::WHOLE,
        };
        let kind = match (self.dialect.has(Form::Splices), is_coercion) {
            (true, true) => ReshapeKind::Splices(
                shape.chunks(1).enumerate().map(|(dim, size)| splice(dim, 1, size)).collect(),
            ),
            (true, false) => ReshapeKind::Splices(vec![splice(0, self.type_of(array).rank(), &shape)]),
            (false, true) => ReshapeKind::Coerce,
            (false, false) => ReshapeKind::Arbitrary,
        };
        Exp::Reshape(array, Reshape { kind, shape, shape_part: Part::WHOLE })
    }

    pub fn identity_lambda(&mut self, types: Vec<Type>) -> Lambda {
        let params: Vec<Binding> = types.iter().map(|ty| self.binding("x", ty.clone())).collect();
        let body = Body::new(Vec::new(), params.iter().map(|param| param.name.into()));
        Lambda::new(params, types, body)
    }

    /// Asserts the condition that `condition` builds and yields the certificate, unless checks are off.
    pub fn check(
        &mut self,
        message: Vec<MessagePart>,
        condition: impl FnOnce(&mut Self) -> Operand,
    ) -> Option<Name> {
        if self.checks == Checks::Omit {
            return None;
        }
        let condition = condition(self);
        let location = (!self.dialect.has(Form::AssertWithoutLocation)).then(|| "unknown location".into());
        self.scalar("cert", PrimType::Unit, Exp::Assert(Box::new(Assert { condition, message, location })))
            .as_var()
    }

    /// Runs `f`, and returns the statements that it emits instead of keeping them.
    pub fn collect<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> (Vec<Arc<Stm>>, T) {
        let outer = self.open();
        let value = f(self);
        (self.close(outer), value)
    }

    /// A body of the statements that `f` emits and the results that it returns.
    pub fn body<E>(&mut self, f: impl FnOnce(&mut Self) -> Result<Vec<Operand>, E>) -> Result<Body, E> {
        let (stms, results) = self.collect(f);
        Ok(Body::new(stms, results?))
    }

    /// Starts a nested list of statements. This and [`Builder::close`] are [`Builder::collect`] for a
    /// caller that owns the builder, and so cannot be borrowed by a closure as well.
    pub fn open(&mut self) -> OuterStatements {
        OuterStatements(std::mem::take(&mut self.stms), std::mem::take(&mut self.certs))
    }

    pub fn close(&mut self, outer: OuterStatements) -> Vec<Arc<Stm>> {
        self.certs = outer.1;
        std::mem::replace(&mut self.stms, outer.0)
    }

    /// Attaches `certs` to every statement that `f` emits.
    pub fn certifying<T>(&mut self, certs: &[Name], f: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.certs.len();
        self.certs.extend(certs);
        let value = f(self);
        self.certs.truncate(outer);
        value
    }

    /// New statements come from `stm` from now on, and get its provenance.
    pub fn attribute_to(&mut self, stm: &Stm) {
        self.source = Source { id: stm.id, origins: stm.origins.clone(), provenance: stm.provenance.clone() };
    }
}

/// The statements that were being emitted when a nested list was opened.
pub struct OuterStatements(Vec<Arc<Stm>>, Vec<Name>);
