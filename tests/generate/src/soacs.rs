//! Maps, reductions, scans and streams.

use ir::prim::BinKind::*;
use ir::*;

use crate::generator::Generator;

impl Generator {
    /// A width, and arrays of that outer size.
    pub(crate) fn soac_inputs(&mut self) -> (Operand, Vec<Name>) {
        let first = self.array();
        let width = self.builder.type_of(first).shape()[0];
        let mut arrays = vec![first];
        arrays.extend(
            self.several(0..=2, |this| this.pick(|ty| ty.shape().first() == Some(&width)))
                .into_iter()
                .flatten(),
        );
        (width, arrays)
    }

    pub(crate) fn iota(&mut self, count: Operand) -> Name {
        self.offer(Exp::Iota { count, start: Operand::i64(0), step: Operand::i64(1), ty: PrimType::I64 })
    }

    pub(crate) fn rows(&mut self, arrays: &[Name]) -> Vec<Binding> {
        let types: Vec<Type> = arrays.iter().map(|&array| self.builder.type_of(array).peel(1)).collect();
        self.bindings(&types)
    }

    pub(crate) fn screma(&mut self) {
        let (width, mut arrays) = self.soac_inputs();
        // A lambda that updates a row consumes the whole input.
        let updates_rows = self.builder.type_of(arrays[0]).rank() > 1 && self.one_in(4);
        if updates_rows {
            arrays[0] = self.destination(arrays[0], &arrays[1..]);
        }
        let has_index = self.one_in(4);
        arrays.extend(has_index.then(|| self.iota(width)));
        let (scans, reductions, kept) = self.choose(&[
            (0, 0, 1),
            (0, 0, 1),
            (0, 0, 1),
            (0, 0, 2),
            (0, 1, 0),
            (0, 1, 0),
            (1, 0, 0),
            (0, 2, 1),
            (1, 0, 1),
            (1, 1, 1),
        ]);
        let scans = self.several(scans..=scans, Self::operator);
        let reductions = self.several(reductions..=reductions, Self::operator);
        let kept = self.several(kept..=kept, Self::row_type);
        let combined = scans.iter().chain(&reductions).flat_map(|operator| operator.lambda.returns.clone());
        let returns: Vec<Type> = combined.chain(kept).collect();
        let params = self.rows(&arrays);
        let body = self.repeated_body(&params, |this| {
            this.indices.extend(params.last().filter(|_| has_index).map(|index| (index.name, width)));
            if updates_rows {
                this.own(params[0].name);
                this.update();
            }
            this.statements(0..=4);
            this.values(&returns)
        });
        let lambda = self.lambda(params, body);
        let exp = self.screma_of(width, arrays, lambda, scans, reductions);
        self.offer_all(exp, &[]);
    }

    fn row_type(&mut self) -> Type {
        Some(self.any_type())
            .filter(|ty| ty.rank() < 3 && self.one_in(2))
            .unwrap_or_else(|| Type::prim(self.prim_type()))
    }

    pub(crate) fn screma_of(
        &mut self,
        width: Operand,
        arrays: Vec<Name>,
        lambda: Lambda,
        scans: Vec<Operator>,
        mut reductions: Vec<Operator>,
    ) -> Exp {
        let (scanned, reduced) = (Operator::total_arity(&scans), Operator::total_arity(&reductions));
        let passed = [&lambda.returns[..scanned], &lambda.returns[scanned + reduced..]].concat();
        let post = self.builder.dialect.has(Form::PostLambda).then(|| {
            if scans.is_empty() || self.one_in(2) {
                return self.builder.identity_lambda(passed);
            }
            let params = self.bindings(&passed);
            let body = self.repeated_body(&params, |this| {
                this.statements(1..=2);
                this.values(&passed)
            });
            self.lambda(params, body)
        });
        reductions.iter_mut().for_each(|operator| operator.commutative &= self.rng.bool());
        let scans = scans.into_iter().map(|operator| Operator { commutative: false, ..operator }).collect();
        Op::Soac(Soac { width, arrays, lambda, kind: SoacKind::Screma { scans, reductions, post } }).into()
    }

    /// An associative and commutative operation, and its neutral element.
    pub(crate) fn monoid(&mut self, ty: PrimType) -> (BinOp, Operand) {
        if ty == PrimType::Bool {
            let (kind, neutral) = self.choose(&[(LogAnd, true), (LogOr, false)]);
            return (kind.at(ty), Scalar::bool(neutral).into());
        }
        if ty.is_float() {
            let (kind, neutral) = self.choose(&[(FAdd, 0.0), (FMul, 1.0), (FMax, -1e3)]);
            return (kind.at(ty), Scalar::float(ty, neutral).into());
        }
        let lowest = i64::MIN >> (64 - ty.bit_width());
        let (kind, neutral) = self.choose(&[
            (Add, 0),
            (Add, 0),
            (Mul, 1),
            (Xor, 0),
            (And, -1),
            (UMax, 0),
            (SMax, lowest),
            (SMin, !lowest),
        ]);
        (kind.at(ty), Scalar::int(ty, neutral).into())
    }

    /// Floats have no associative arithmetic.
    pub(crate) fn exact_type(&mut self) -> PrimType {
        Some(self.prim_type()).filter(|ty| self.is_smooth || !ty.is_float()).unwrap_or(PrimType::I64)
    }

    pub(crate) fn commutative_operator(&mut self, (op, neutral): (BinOp, Operand)) -> Operator {
        let params = self.bindings(&[Type::prim(op.ty), Type::prim(op.ty)]);
        let body =
            self.body(|this| vec![this.builder.binary(op, params[0].name.into(), params[1].name.into())]);
        Operator { commutative: true, ..Operator::new(self.lambda(params, body), vec![neutral]) }
    }

    fn operator(&mut self) -> Operator {
        let ty = self.exact_type();
        if ty.is_int() && self.one_in(4) {
            return self.composition(ty);
        }
        let monoid = self.monoid(ty);
        let operator = self.commutative_operator(monoid);
        if self.one_in(6) { self.elementwise(operator) } else { operator }
    }

    /// Composes functions `a * x + b`, which does not commute.
    fn composition(&mut self, ty: PrimType) -> Operator {
        let params = self.bindings(&vec![Type::prim(ty); 4]);
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| Operand::from(params[index].name));
        let body = self.body(|this| {
            let scaled = this.builder.binary(Mul.at(ty), b, c);
            vec![this.builder.binary(Mul.at(ty), a, c), this.builder.binary(Add.at(ty), scaled, d)]
        });
        Operator::new(self.lambda(params, body), vec![Scalar::int(ty, 1).into(), Scalar::zero(ty).into()])
    }

    fn elementwise(&mut self, operator: Operator) -> Operator {
        let size = self.size();
        let neutral = self.private("neutral", Exp::Replicate(vec![size], operator.neutral[0]));
        let params = self.bindings(&vec![self.builder.type_of(neutral); 2]);
        let body = self.body(|this| {
            let arrays = params.iter().map(|param| param.name).collect();
            let map = this.screma_of(size, arrays, operator.lambda, Vec::new(), Vec::new());
            vec![this.private("combined", map).into()]
        });
        Operator::new(self.lambda(params, body), vec![neutral.into()])
    }

    /// Reduces and maps each chunk, so that the split does not show.
    pub(crate) fn stream(&mut self) {
        let (width, arrays) = self.soac_inputs();
        let ty = self.exact_type();
        let (monoid, inits, kept) = (self.monoid(ty), vec![self.scalar(ty)], self.row_type());
        let mut params = self.bindings(&[Type::I64, Type::prim(ty)]);
        let (chunk, total) = (params[0].name.into(), params[1].name.into());
        let rows = self.rows(&arrays);
        params.extend(rows.iter().map(|row| self.builder.binding("chunk", row.ty.array_of(&[chunk]))));
        let body = self.repeated_body(&[], |this| {
            let body = this.repeated_body(&rows, |this| {
                this.statements(0..=3);
                this.values(&[Type::prim(ty), kept])
            });
            let (lambda, operator) = (this.lambda(rows, body), this.commutative_operator(monoid));
            let chunks = params[2..].iter().map(|param| param.name).collect();
            let exp = this.screma_of(chunk, chunks, lambda, Vec::new(), vec![operator]);
            let parts = this.builder.bind_all("part", exp).expect("every operand is in scope");
            vec![this.builder.binary(monoid.0, total, parts[0].into()), parts[1].into()]
        });
        let lambda = self.lambda(params, body);
        self.offer_all(
            Op::Soac(Soac { width, arrays, lambda, kind: SoacKind::Stream { inits } }).into(),
            &[],
        );
    }
}
