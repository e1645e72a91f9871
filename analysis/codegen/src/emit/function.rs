//! Functions, calls, and the top-level constants.
//!
//! A function borrows its arguments, and stores its results through pointers to the caller's slots.

use std::sync::Arc;

use ir::{Apply, Binding, Body, Builtin, Consumption, Function, Name, Operand, Rename, Stm, TagSet};
use itertools::Itertools;

use super::slot::Slot;
use super::{Emitter, Value};
use crate::c::Atom;
use crate::in_place::Origins;
use crate::prim;
use crate::reachable::is_inlined;
use crate::view::{Home, View};

impl Emitter<'_> {
    pub(super) fn declare_function(&mut self, function: &Function) {
        let names = self.names.clone();
        let (head, ..) = self.signature(function);
        self.code.line(format_args!("{head};"));
        self.names = names;
    }

    pub(super) fn define_function(&mut self, function: &Function) {
        let global_names = self.names.clone();
        let (head, results, params) = self.signature(function);
        self.code.line("");
        self.code.open(head);
        self.analyse(&function.body, Consumption::with_results(&function.body, |_| true));
        self.enter(&function.body);
        self.bind_all(&function.signature.params, self.contents(&params, &function.signature.params));
        let values = self.run(&function.body);
        results.iter().zip(&values).for_each(|(slot, value)| self.store(slot, value));
        self.leave();
        self.code.close();
        self.names = global_names;
    }

    /// Computes the constants, and keeps those that functions use in global variables.
    pub(super) fn constants(&mut self, consts: &[Arc<Stm>], functions: &[&Function]) {
        let bindings = used_constants(consts, functions);
        let body = Body::new(consts.to_vec(), bindings.iter().map(|binding| binding.name.into()));
        let nested = self.code.nested();
        let outer = std::mem::replace(&mut self.code, nested);
        self.analyse(&body, Consumption::of(&body));
        self.enter(&body);
        let mut slots = Vec::new();
        for (binding, value) in bindings.iter().zip(self.run(&body)) {
            let slot = match value {
                Value::Scalar(Atom::Const(_)) => Slot::Known(value.clone()),
                _ => Slot::new(self.names.variable(binding.name), &binding.ty),
            };
            self.store(&slot, &value);
            slots.push(slot);
        }
        self.leave();
        let inner = std::mem::replace(&mut self.code, outer);

        self.code.line("");
        slots
            .iter()
            .flat_map(Slot::variables)
            .for_each(|(ty, ident)| self.code.line(format_args!("static {ty}{ident};")));
        self.code.open("void rt_compute_constants(void)");
        self.code.append(inner);
        self.code.close();
        let mut values = Vec::new();
        self.block("void rt_release_constants(void)", |this| values = this.claim(&slots, &bindings));
        self.values.extend(bindings.iter().map(|binding| binding.name.tag).zip(values));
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
                        [view.address()].into_iter().chain(view.memory().map(|memory| memory.block())),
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
        self.origins.add(&lambda.body);
        self.consumption.push(Consumption::with_results(&lambda.body, |_| true));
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
        let list =
            results.iter().chain(&params).flat_map(Slot::variables).map(|(ty, ident)| ty + &ident).join(", ");
        let ident = &self.callees[&function.name()].ident;
        (format!("static void {ident}({})", if list.is_empty() { "void" } else { &list }), results, params)
    }

    fn analyse(&mut self, body: &Body, consumption: Consumption) {
        self.consumption = vec![consumption];
        self.origins = Origins::default();
        self.origins.add(body);
    }
}

/// The constants that the functions mention, and the sizes of those.
fn used_constants(consts: &[Arc<Stm>], functions: &[&Function]) -> Vec<Binding> {
    let mut used: TagSet =
        functions.iter().flat_map(|&function| ir::free_names(function)).map(|name| name.tag).collect();
    let all = || consts.iter().flat_map(|stm| &stm.pattern);
    let sizes =
        all().filter(|binding| used.contains(&binding.name.tag)).flat_map(|binding| binding.ty.shape());
    let sizes: Vec<Name> = sizes.filter_map(Operand::as_var).collect();
    used.extend(sizes.iter().map(|size| size.tag));
    all().filter(|binding| used.contains(&binding.name.tag)).cloned().collect()
}
