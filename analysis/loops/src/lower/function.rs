//! Functions and calls.

use ir::{Apply, Binding, Body, Builtin, Consumption, Rename};

use super::in_place::Origins;
use super::slot::Slot;
use super::{Callee, Lowering, Value};
use crate::code::{self, Argument, Expr, Function, Home, Kind, Op, Reference, Var};
use crate::writer::Writes;

impl Lowering<'_> {
    pub(super) fn function(&mut self, function: &ir::Function, number: usize) -> Function {
        let (signature, body) = (&function.signature, &function.body);
        let params: Vec<Slot> =
            signature.params.iter().map(|it| self.new_slot(it.name, &it.ty).fixed()).collect();
        let results: Vec<Slot> = signature.returns.iter().map(|it| self.new_slot("result", &it.ty)).collect();
        self.params.owner = Some(function.tuning_name());
        self.start_function(body, self.owned_by(body));
        let body = self.nested(|this| {
            this.enter(body);
            this.bind_all(&signature.params, this.contents(&params, &signature.params));
            let values = this.run(body);
            results.iter().zip(&values).for_each(|(slot, value)| this.store(slot, value));
            this.leave();
        });
        let name = format!("{}_fn{number}", code::stem(function.name().as_str()));
        Function {
            name,
            origin: Some(function.id),
            params: variables(&params),
            results: variables(&results),
            body,
        }
    }

    pub(super) fn start_function(&mut self, body: &Body, consumption: Consumption) {
        self.sole_views.clear();
        (self.consumption, self.origins) = (vec![consumption], Origins::default());
        self.origins.add(body);
    }

    pub(super) fn call(&mut self, apply: &Apply, pattern: &[Binding]) -> Vec<Value> {
        let args: Vec<Value> = apply.args.iter().map(|arg| self.value(arg.value)).collect();
        match self.callees.get(&apply.function).copied() {
            Some(Callee { function, number: None }) => self.inline(function, args),
            Some(Callee { function, .. }) => self.call_function(function, args, pattern),
            None => {
                let builtin = Builtin::from_name(apply.function.as_str())
                    .expect("a well-typed program calls what exists");
                let call = Expr::Op(Op::Builtin(builtin), args.iter().map(Value::atom).collect());
                vec![self.define(pattern[0].name, builtin.result_type(), call)]
            }
        }
    }

    pub(super) fn call_function(
        &mut self,
        function: &ir::Function,
        values: Vec<Value>,
        pattern: &[Binding],
    ) -> Vec<Value> {
        let may_return_argument = pattern.iter().any(|binding| binding.ty.is_array());
        let mut args = Vec::new();
        for (param, value) in function.signature.params.iter().zip(values) {
            match value {
                Value::Scalar(atom) => args.push(Argument::Scalar(atom)),
                Value::Array(view) => {
                    let must_copy = param.ty.unique && view.home() == Some(Home::Static);
                    let view = if must_copy { self.writable(view) } else { view };
                    let first =
                        if may_return_argument { self.lasting(view) } else { self.direct(view) }.place();
                    args.push(Argument::Array(Reference {
                        is_counted: self.is_counted(first.pointer),
                        first,
                    }));
                }
                Value::Acc(_) | Value::Mem => {}
            }
        }
        let slots: Vec<Slot> = pattern.iter().map(|binding| self.declare_slot(binding)).collect();
        let function = self.callees[&function.name()].number.expect("an entry point takes no accumulator");
        self.out.push(Kind::Call { function, results: variables(&slots), args });
        self.claim(&slots, pattern)
    }

    fn inline(&mut self, function: &ir::Function, args: Vec<Value>) -> Vec<Value> {
        // Functions may use the same tags as their callers.
        let mut lambda =
            ir::Lambda::new(function.signature.params.clone(), Vec::new(), function.body.clone());
        lambda.rename(&mut self.tags);
        self.consumption.push(self.owned_by(&lambda.body));
        self.origins.add(&lambda.body);
        self.enter(&lambda.body);
        self.bind_all(&lambda.params, args);
        let results = self.run(&lambda.body);
        self.leave_with_results();
        self.consumption.pop();
        results
    }

    /// What the body consumes or returns.
    fn owned_by(&self, body: &Body) -> Consumption {
        ir::Aliasing::of(body, &self.signatures).consumption_with(body.values())
    }
}

fn variables(slots: &[Slot]) -> Vec<Var> {
    slots.iter().filter_map(Slot::variable).collect()
}
