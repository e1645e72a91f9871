//! The SOACs that write into an array: `hist`, `scatter` and `with_acc`.

use std::sync::Arc;

use ir::prim::BinKind;
use ir::*;

use crate::generator::Generator;

impl Generator {
    pub(crate) fn hist(&mut self) {
        let (width, arrays) = self.soac_inputs();
        let (element, size) = (self.exact_type(), self.size());
        let dest = self.array_of_type(&Type::array(element, vec![size]));
        let dest = self.destination(dest, &arrays);
        let params = self.rows(&arrays);
        let body = self.repeated_body(&params, |this| {
            this.statements(0..=2);
            let any = this.scalar(PrimType::I64);
            vec![this.i64_op(BinKind::SRem, any, Operand::i64(4)), this.scalar(element)]
        });
        let monoid = self.monoid(element);
        let operator = Operator { commutative: false, ..self.commutative_operator(monoid) };
        let histogram =
            Histogram { shape: vec![size], race_factor: Operand::i64(1), dests: vec![dest], operator };
        let lambda = self.lambda(params, body);
        self.offer(Op::Soac(Soac { width, arrays, lambda, kind: SoacKind::Hist(vec![histogram]) }).into());
    }

    /// The array, consumed, or a copy if the SOAC's `inputs` share its memory.
    pub(crate) fn destination(&mut self, array: Name, inputs: &[Name]) -> Name {
        self.consume(array, &inputs.iter().map(|&input| input.into()).collect::<Vec<_>>())
    }

    /// A `scatter`, or the `with_acc` that later versions have in its place.
    pub(crate) fn scatter(&mut self) {
        let (width, mut arrays) = self.soac_inputs();
        // Distinct indices, since the order of writes is not defined.
        let (start, step) = self.choose(&[(0, 1), (-1, 1), (2, -1), (0, 2)]);
        let (start, step) = (Operand::i64(start), Operand::i64(step));
        arrays.insert(0, self.private("indices", Exp::Iota { count: width, start, step, ty: PrimType::I64 }));
        let dest = self.array();
        let ty = self.builder.type_of(dest);
        let dest = self.destination(dest, &arrays);
        let (shape, row) = (vec![ty.shape()[0]], ty.peel(1));
        let params = self.rows(&arrays);
        let body = self.repeated_body(&params, |this| {
            this.statements(0..=2);
            vec![params[0].name.into(), this.value(&row)]
        });
        let lambda = self.lambda(params, body);
        let exp = if self.builder.dialect.has(Form::NoScatter) || self.one_in(3) {
            self.with_acc(AccInput { shape, arrays: vec![dest], operator: None }, width, arrays, lambda)
        } else {
            let kind = SoacKind::Scatter(vec![ScatterDest { shape, writes: 1, array: dest }]);
            Op::Soac(Soac { width, arrays, lambda, kind }).into()
        };
        self.offer(exp);
    }

    /// `write` gives an index and a value for each row of `arrays`.
    fn with_acc(&mut self, mut input: AccInput, width: Operand, mut arrays: Vec<Name>, write: Lambda) -> Exp {
        let Lambda { mut params, mut returns, mut body, .. } = write;
        let row = returns.remove(1);
        if let Some(ty) = row.as_prim().filter(|ty| (self.is_smooth || !ty.is_float()) && self.one_in(2)) {
            let monoid = self.monoid(ty);
            let mut operator = Operator { commutative: false, ..self.commutative_operator(monoid) };
            operator.lambda.params.insert(0, self.builder.binding("index", Type::I64));
            input.operator = Some(operator);
        }
        let cert = self.builder.binding("acc_cert", Type::UNIT);
        let acc = AccType { cert: cert.name, shape: input.shape.clone(), elements: vec![row] };
        let acc = Type::new(TypeKind::Acc(Arc::new(acc)));
        let [outer, inner, updated] = [(); 3].map(|()| self.builder.binding("acc", acc.clone()));
        let (indices, values) = (vec![body.results[0].value], vec![body.results[1].value]);
        body.results = vec![Operand::from(updated.name).into()];
        let update = Exp::UpdateAcc { acc: inner.name, indices, values, safe: true };
        body.stms.push(Arc::new(Stm::new(vec![updated], update)));
        params.push(inner);
        arrays.push(outer.name);
        let body = self.body(|this| {
            let map = this.screma_of(width, arrays, this.lambda(params, body), Vec::new(), Vec::new());
            vec![this.private("acc", map).into()]
        });
        Exp::WithAcc(Box::new(WithAcc { inputs: vec![input], lambda: self.lambda(vec![cert, outer], body) }))
    }
}
