//! `with_acc`.

use std::sync::Arc;

use ir::*;

use crate::Severity;
use crate::checker::Checker;
use crate::consumption::ResultAliases;
use crate::statements::Arg;

impl<'a> Checker<'a> {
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
