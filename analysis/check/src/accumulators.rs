//! `with_acc`.

use std::sync::Arc;

use ir::*;

use crate::Severity;
use crate::checker::Checker;
use crate::statements::Arg;

impl<'a> Checker<'a> {
    pub(crate) fn with_acc(&mut self, exp: &Exp, with_acc: &'a WithAcc) {
        let WithAcc { inputs, lambda } = with_acc;
        let mut args = vec![Arg::from(Type::UNIT); inputs.len()];
        let all_elements: Vec<Vec<Type>> = inputs.iter().map(|input| self.acc_input(input)).collect();
        for (index, (input, elements)) in inputs.iter().zip(all_elements.iter().cloned()).enumerate() {
            let acc = |cert: &Binding| AccType { cert: cert.name, shape: input.shape.clone(), elements };
            args.push(
                lambda
                    .params
                    .get(index)
                    .map_or(Type::MISSING, |cert| Type::new(TypeKind::Acc(Arc::new(acc(cert)))))
                    .into(),
            );
        }
        self.consume_operands(exp, Severity::Error);
        for (input, elements) in inputs.iter().zip(all_elements) {
            self.acc_operator(input, elements);
        }
        self.scoped(|this| this.lambda_in_scope(lambda, &args, "for the certificates and accumulators"));
    }

    /// Yields the types of the elements.
    fn acc_input(&mut self, input: &'a AccInput) -> Vec<Type> {
        let AccInput { shape, arrays, .. } = input;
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
        }
        elements
    }

    fn acc_operator(&mut self, AccInput { shape, operator, .. }: &'a AccInput, elements: Vec<Type>) {
        if let Some(operator) = operator {
            let indices = shape.iter().map(|_| Type::I64);
            let args: Vec<Arg> = indices.chain(elements.clone()).chain(elements).map(Arg::from).collect();
            let returns = self.lambda(&operator.lambda, &args, "for the indices and two elements");
            self.neutral_elements(operator, &returns);
        }
    }
}
