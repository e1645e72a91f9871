//! The builder, with shorthands for the statements that differentiation makes.

use std::convert::Infallible;
use std::sync::Arc;

use ir::prim::BinKind;
use ir::traverse::{Mapper, Rebuild, Scope};
use ir::*;

use crate::cells::Cells;

pub(crate) struct Code {
    pub(crate) builder: Builder,
    pub(crate) cells: Cells,
    pub(crate) signatures: SignatureTable,
    /// The statements that were emitted or lowered so far.
    pub(crate) work: usize,
    source: Source,
}

/// The statement that new ones are attributed to, and the certificates that they get.
#[derive(Clone)]
pub(crate) struct Source {
    stm: Arc<Stm>,
    certs: Vec<Name>,
}

impl Code {
    pub(crate) fn new(program: &Program) -> Code {
        Code {
            builder: Builder::new(program),
            cells: Cells::default(),
            signatures: SignatureTable::new(program),
            work: 0,
            source: Source { stm: Arc::new(Stm::new(Vec::new(), Exp::Missing)), certs: Vec::new() },
        }
    }

    /// Until [`Code::leave`], new statements come from `stm`, and get `certs` too.
    pub(crate) fn enter(&mut self, stm: &Arc<Stm>, certs: &[Name]) -> Source {
        let outer = self.certify(certs);
        self.source.stm = stm.clone();
        self.builder.attribute_to(stm);
        outer
    }

    /// Until [`Code::leave`], new statements get `certs` too.
    pub(crate) fn certify(&mut self, certs: &[Name]) -> Source {
        let outer = self.source.clone();
        self.source.certs.extend(certs.iter().filter(|cert| !outer.certs.contains(cert)));
        outer
    }

    /// For a nested body, which is certified through its statement.
    pub(crate) fn suspend_certs(&mut self) -> Source {
        Source { stm: self.source.stm.clone(), certs: std::mem::take(&mut self.source.certs) }
    }

    pub(crate) fn leave(&mut self, outer: Source) {
        self.builder.attribute_to(&outer.stm);
        self.source = outer;
    }

    /// Returns the statements that are emitted until [`Code::close`], instead of keeping them.
    pub(crate) fn open(&mut self) -> OuterStatements {
        self.builder.open()
    }

    pub(crate) fn close(&mut self, outer: OuterStatements) -> Vec<Arc<Stm>> {
        self.builder.close(outer)
    }

    pub(crate) fn emit(&mut self, stm: impl Into<Arc<Stm>>) {
        self.work += 1;
        self.builder.certifying(&self.source.certs, |builder| builder.emit(stm));
    }

    pub(crate) fn emit_all(&mut self, stms: impl IntoIterator<Item = Arc<Stm>>) {
        stms.into_iter().for_each(|stm| self.emit(stm));
    }

    /// Emits the statements with fresh tags, and returns the results. Their variables have no place in the text, so a run
    /// does not take their values for those of the originals.
    pub(crate) fn emit_renamed(&mut self, mut body: Body) -> Vec<Operand> {
        body.rename(&mut self.builder.tags);
        let Ok(()) = body.rebuild(&mut ForgetBinders);
        for_each_binder(&body, |binding| self.builder.declare(std::slice::from_ref(binding)));
        self.emit_all(std::mem::take(&mut body.stms));
        self.certified_results(&body.results)
    }

    pub(crate) fn define(&mut self, pattern: Vec<Binding>, mut exp: Exp) {
        let Ok(()) = exp.rebuild(&mut ForgetParts);
        self.emit(self.builder.stm(pattern, exp));
    }

    pub(crate) fn bind(&mut self, base: impl Into<Symbol>, exp: Exp) -> Operand {
        let pattern = self.builder.pattern_for(base, &exp).expect("every variable is declared");
        let name = pattern[0].name;
        self.define(pattern, exp);
        name.into()
    }

    /// Binds a variable that was made earlier.
    pub(crate) fn assign(&mut self, binding: &Binding, value: Operand) {
        let value = self.coerce(value, binding.ty.shape());
        self.define(vec![Binding::new(binding.name, binding.ty.plain())], Exp::Operand(value));
    }

    /// The scalars come first, since the type of an array may mention one that comes after it.
    pub(crate) fn assign_all(&mut self, bindings: &[Binding], values: Vec<Operand>) {
        let (scalars, others): (Vec<_>, Vec<_>) =
            bindings.iter().zip(values).partition(|(it, _)| it.ty.is_prim());
        scalars.into_iter().chain(others).for_each(|(binding, value)| self.assign(binding, value));
    }

    /// The values, with copies of those whose parameters are consumed.
    pub(crate) fn lend(
        &mut self,
        params: &[Binding],
        values: &[Operand],
        consumed: &Consumption,
    ) -> Vec<Operand> {
        let lend = |(param, &value): (&Binding, _)| {
            if consumed.contains(param.name) { self.copy(value) } else { value }
        };
        params.iter().zip(values).map(lend).collect()
    }

    pub(crate) fn type_of(&self, value: impl Into<Operand>) -> Type {
        self.builder.type_of(value).plain()
    }

    pub(crate) fn shape_of(&self, value: impl Into<Operand>) -> Vec<Operand> {
        self.builder.type_of(value).shape().to_vec()
    }

    pub(crate) fn element_of(&self, value: impl Into<Operand>) -> PrimType {
        self.builder.type_of(value).element().expect("plain code has only scalars and arrays")
    }

    /// The value, made to depend on the certificates that are in force.
    pub(crate) fn certified(&mut self, value: Operand) -> Operand {
        if self.source.certs.is_empty() { value } else { self.bind("certified", Exp::Operand(value)) }
    }

    pub(crate) fn with_cert(&mut self, cert: Name, value: Scalar) -> Operand {
        self.certified_results(&[BodyResult { certs: vec![cert], ..Operand::from(value).into() }])[0]
    }

    pub(crate) fn certified_results(&mut self, results: &[BodyResult]) -> Vec<Operand> {
        let certified = |result: &BodyResult| {
            let outer = self.certify(&result.certs);
            let value = self.certified(result.value);
            self.leave(outer);
            value
        };
        results.iter().map(certified).collect()
    }

    pub(crate) fn zero(&mut self, ty: &Type) -> Operand {
        let zero = Scalar::zero(ty.element().expect("plain code has only scalars and arrays")).into();
        if ty.is_prim() { zero } else { self.bind("zeros", Exp::Replicate(ty.shape().to_vec(), zero)) }
    }

    pub(crate) fn scratch(&mut self, ty: &Type) -> Operand {
        self.bind("scratch", Exp::Scratch(ty.element().expect("it is an array"), ty.shape().to_vec()))
    }

    /// The value, in memory of its own.
    pub(crate) fn copy(&mut self, value: Operand) -> Operand {
        if self.type_of(value).is_array() { self.bind("copy", Exp::copy(array(value))) } else { value }
    }

    pub(crate) fn copy_all(&mut self, values: Vec<Operand>) -> Vec<Operand> {
        values.into_iter().map(|value| self.copy(value)).collect()
    }

    /// The value, with other names for its sizes.
    pub(crate) fn coerce(&mut self, value: Operand, shape: &[Operand]) -> Operand {
        self.reshape(value, shape, true)
    }

    pub(crate) fn reshape(&mut self, value: Operand, shape: &[Operand], is_coercion: bool) -> Operand {
        if self.shape_of(value) == shape {
            return value;
        }
        self.bind("reshaped", self.builder.reshape(array(value), shape.to_vec(), is_coercion))
    }

    /// Without indices it is the value itself, which may then be a scalar.
    pub(crate) fn index(&mut self, value: Operand, indices: &[Operand]) -> Operand {
        if indices.is_empty() {
            return value;
        }
        self.bind("element", Exp::Index(array(value), Slice::at(indices, &self.shape_of(value))))
    }

    /// Selects `count` positions from `start` on in one dimension, and all of the others.
    pub(crate) fn span(&self, value: Operand, dimension: usize, start: Operand, count: Operand) -> Slice {
        let mut slice = Slice::at(&[], &self.shape_of(value));
        slice.dims[dimension] = DimIndex::Range { start, count, stride: Operand::i64(1) };
        slice
    }

    pub(crate) fn update(&mut self, target: Operand, slice: Slice, value: Operand) -> Operand {
        let (array, value) = (array(target), self.coerce(value, &slice.shape()));
        self.bind(array.base, Exp::Update { array, slice, value, safe: false })
    }

    pub(crate) fn binary(&mut self, op: BinOp, x: Operand, y: Operand) -> Operand {
        match x.as_const().zip(y.as_const()).and_then(|(x, y)| op.fold(x, y)) {
            Some(value) => value.into(),
            None => self.bind("tmp", Exp::Bin(op, x, y)),
        }
    }

    /// Arithmetic on sizes and indices.
    pub(crate) fn int(&mut self, kind: BinKind, x: Operand, y: Operand) -> Operand {
        match (kind, x.as_int(), y.as_int()) {
            (BinKind::Add, _, Some(0)) | (BinKind::Mul, _, Some(1)) => x,
            (BinKind::Add, Some(0), _) | (BinKind::Mul, Some(1), _) => y,
            (BinKind::Mul, Some(0), _) => x,
            _ => self.binary(kind.at(PrimType::I64), x, y),
        }
    }

    pub(crate) fn all(&mut self, conditions: Vec<Operand>) -> Operand {
        let both = |x, y| self.binary(BinKind::LogAnd.at(PrimType::Bool), x, y);
        conditions.into_iter().reduce(both).unwrap_or(Scalar::bool(true).into())
    }

    /// The sum of two scalars, which for booleans is their disjunction.
    pub(crate) fn sum(&mut self, x: Operand, y: Operand) -> Operand {
        self.binary(self.arithmetic(x, [BinKind::FAdd, BinKind::Add, BinKind::LogOr]), x, y)
    }

    pub(crate) fn product(&mut self, x: Operand, y: Operand) -> Operand {
        self.binary(self.arithmetic(x, [BinKind::FMul, BinKind::Mul, BinKind::LogAnd]), x, y)
    }

    /// The one of three operations that fits the operand.
    pub(crate) fn arithmetic(&self, operand: Operand, [float, int, bool]: [BinKind; 3]) -> BinOp {
        match self.element_of(operand) {
            ty if ty.is_float() => float.at(ty),
            ty if ty.is_int() => int.at(ty),
            ty => bool.at(ty),
        }
    }

    pub(crate) fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        let [first, second] = [then, otherwise].map(|value| Body::new(Vec::new(), [value]));
        let branch = Match::if_then_else(condition, first, second, vec![self.type_of(then)]);
        self.bind("chosen", Exp::Match(Box::new(branch)))
    }

    pub(crate) fn call(&mut self, builtin: Builtin, args: &[Operand]) -> Operand {
        let apply = Apply {
            function: builtin.to_string().into(),
            function_part: Part::WHOLE,
            args: args.iter().map(|&value| Argument { value, starred: false }).collect(),
            args_part: Part::WHOLE,
            returns: vec![Type::prim(builtin.result_type()).into()],
            returns_part: Part::WHOLE,
            safe: true,
        };
        self.bind("tmp", Exp::Apply(Box::new(apply)))
    }

    pub(crate) fn assert(&mut self, condition: Operand, message: &str) -> Name {
        let message = vec![MessagePart::Text(message.into())];
        let check = |builder: &mut Builder| builder.check(message, |_| condition);
        self.builder.certifying(&self.source.certs, check).expect("checks are on")
    }

    /// The variables that these statements consume, or that share memory with one that they consume.
    pub(crate) fn consumed_by(&self, stms: &[Arc<Stm>]) -> Consumption {
        let aliasing = Aliasing::of_statements(stms, &self.signatures);
        aliasing.with_views(aliasing.consumption())
    }
}

pub(crate) fn array(value: Operand) -> Name {
    value.as_var().expect("no constant is an array")
}

/// An operand that was taken from another statement has no place in the text of this one.
struct ForgetParts;

impl Mapper for ForgetParts {
    type Error = Infallible;

    fn variable(&mut self, name: &mut Name) -> Result<(), Infallible> {
        name.part = Part::WHOLE;
        Ok(())
    }

    fn operand(&mut self, operand: &mut Operand) -> Result<(), Infallible> {
        match operand {
            Operand::Var(Name { part, .. }) | Operand::Const(_, part) | Operand::Ext(_, part) => {
                *part = Part::WHOLE;
            }
            Operand::Missing => {}
        }
        Ok(())
    }
}

struct ForgetBinders;

impl Mapper for ForgetBinders {
    type Error = Infallible;

    fn binders(&mut self, binders: &mut [Binding]) -> Result<(), Infallible> {
        binders.iter_mut().for_each(|binder| binder.name.part = Part::WHOLE);
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}
