//! Functions and calls.
//!
//! A function borrows its arguments, and stores its results through pointers to the caller's slots.

use ir::{Apply, Binding, Body, Builtin, Consumption, Function, Rename};
use itertools::Itertools;

use super::pieces::Locals;
use super::slot::Slot;
use super::{Emitter, Value};
use crate::c::{Atom, Ident};
use crate::in_place::Origins;
use crate::prim;
use crate::reachable::is_inlined;
use crate::stencil::Offsets;
use crate::view::{Home, View};

impl Emitter<'_> {
    pub(super) fn declare_function(&mut self, function: &Function) {
        let (head, ..) = self.signature(function);
        self.file.line(format_args!("{head};"));
        self.forget_locals();
    }

    pub(super) fn define_function(&mut self, function: &Function) {
        let (head, results, params) = self.signature(function);
        let (ident, body) = (self.callees[&function.name()].ident.clone(), &function.body);
        self.attribute_to(function.id);
        self.tuning.owner = Some(function.tuning_name());
        self.start_function(ident, body, self.owned_by(body));
        self.code.open(head);
        self.enter(&function.body);
        self.bind_all(&function.signature.params, self.contents(&params, &function.signature.params));
        let values = self.run(&function.body);
        results.iter().zip(&values).for_each(|(slot, value)| self.store(slot, value));
        self.leave();
        self.code.close();
        self.finish_function();
    }

    pub(super) fn start_function(&mut self, ident: Ident, body: &Body, consumption: Consumption) {
        self.function = ident;
        self.sole_views.clear();
        (self.consumption, self.origins, self.offsets) = (Vec::new(), Origins::default(), Offsets::default());
        self.analyse(body, consumption);
        self.code.blank_line();
    }

    pub(super) fn finish_function(&mut self) {
        let next = self.code.top_level();
        self.file.append(std::mem::replace(&mut self.code, next));
        self.forget_locals();
    }

    pub(super) fn forget_locals(&mut self) {
        self.names.forget();
        self.locals = Locals::default();
    }

    pub(super) fn call(&mut self, apply: &Apply, pattern: &[Binding]) -> Vec<Value> {
        let args: Vec<Value> = apply.args.iter().map(|arg| self.value(arg.value)).collect();
        match self.callees.get(&apply.function).map(|callee| callee.function) {
            Some(function) if is_inlined(function) => self.inline(function, args),
            Some(function) => self.call_function(function, args, pattern),
            None => {
                let builtin = Builtin::from_name(apply.function.as_str())
                    .expect("a well-typed program calls what exists");
                let args: Vec<Atom> = args.iter().map(|arg| arg.atom().clone()).collect();
                vec![self.define(pattern[0].name, builtin.result_type(), prim::builtin(builtin, &args))]
            }
        }
    }

    pub(super) fn call_function(
        &mut self,
        function: &Function,
        args: Vec<Value>,
        pattern: &[Binding],
    ) -> Vec<Value> {
        let may_return_argument = pattern.iter().any(|binding| binding.ty.is_array());
        let mut words = Vec::new();
        for (param, arg) in function.signature.params.iter().zip(args) {
            match arg {
                Value::Scalar(atom) => words.push(atom.to_string()),
                Value::Array(view) => {
                    let view = if param.ty.unique && view.home() == Some(Home::Static) {
                        self.writable(view)
                    } else {
                        view
                    };
                    let view: View = if may_return_argument { self.lasting(view) } else { self.direct(view) };
                    words.extend(
                        [view.address()].into_iter().chain(view.memory().map(|memory| self.block_of(memory))),
                    );
                }
                Value::Acc(_) | Value::Mem => {}
            }
        }
        let slots: Vec<Slot> =
            pattern.iter().map(|binding| self.declare_slot(binding.name, &binding.ty)).collect();
        let results = slots.iter().flat_map(Slot::variables).map(|(_, ident)| format!("&{ident}"));
        self.code.line(format_args!(
            "{}({});",
            self.callees[&function.name()].ident,
            results.chain(words).format(", ")
        ));
        self.claim(&slots, pattern)
    }

    fn inline(&mut self, function: &Function, args: Vec<Value>) -> Vec<Value> {
        // Functions may use the same tags as their callers.
        let mut lambda =
            ir::Lambda::new(function.signature.params.clone(), Vec::new(), function.body.clone());
        lambda.rename(&mut self.tags);
        self.analyse(&lambda.body, self.owned_by(&lambda.body));
        self.enter(&lambda.body);
        self.bind_all(&lambda.params, args);
        let results = self.run(&lambda.body);
        self.leave_with_results();
        self.consumption.pop();
        results
    }

    /// The head of the C function, and the slots of its results and of its parameters.
    fn signature(&mut self, function: &Function) -> (String, Vec<Slot>, Vec<Slot>) {
        let signature = &function.signature;
        let params: Vec<Slot> = signature
            .params
            .iter()
            .map(|param| Slot::new(self.names.variable(param.name), &param.ty))
            .collect();
        let results: Vec<Slot> = signature
            .returns
            .iter()
            .map(|result| Slot::new(format!("*{}", self.names.temporary("result")).into(), &result.ty))
            .collect();
        let variables = results.iter().chain(&params).flat_map(Slot::variables);
        let list = variables.map(|(ty, ident)| self.locals.declare(ty, &ident)).join(", ");
        let ident = &self.callees[&function.name()].ident;
        (format!("static void {ident}({})", if list.is_empty() { "void" } else { &list }), results, params)
    }

    /// What the body consumes or returns.
    fn owned_by(&self, body: &Body) -> Consumption {
        ir::Aliasing::of(body, &self.signatures).consumption_with(body.values())
    }

    fn analyse(&mut self, body: &Body, consumption: Consumption) {
        self.consumption.push(consumption);
        self.origins.add(body);
        self.offsets.add(body);
    }
}
