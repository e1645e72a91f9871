//! What connects an entry point to the runtime: a wrapper that checks the sizes of its arguments.

use ir::prim::BinKind;
use ir::{Binding, Interface, InterfaceValue, Operand, PrimType, Scalar, Text};

use super::view::View;
use super::{Lowering, Value};
use crate::Error;
use crate::code::{self, Failure, Function, Home, Kind, Label, MessagePart, Port, Var};

pub(super) struct Entry<'a> {
    pub(super) name: Text,
    pub(super) function: &'a ir::Function,
    pub(super) interface: Interface,
    /// Why it cannot be built. It then fails when it is called.
    pub(super) obstacle: Option<Error>,
}

impl Lowering<'_> {
    pub(super) fn entry(&mut self, entry: Entry<'_>, number: usize) -> code::Entry {
        let Entry { name, function, interface, obstacle } = entry;
        let input = |input: InterfaceValue| {
            let param = &function.signature.params[input.index];
            Port {
                is_consumed: input.ty.rank > 0 && param.ty.unique,
                ..self.port(param.name.into(), input, false)
            }
        };
        let inputs: Vec<Port> = interface.inputs.into_iter().map(input).collect();
        let outputs: Vec<Port> =
            interface.outputs.into_iter().map(|it| self.port("result".into(), it, true)).collect();
        let body = self.scoped(|this| match &obstacle {
            Some(error) => {
                let failure = Failure::Message(vec![MessagePart::Text(error.to_string())]);
                this.out.push(Kind::Check(Scalar::bool(false).into(), failure));
            }
            None => {
                this.bind_ports(function, &inputs);
                this.call_entry(function, &outputs);
            }
        });
        let [params, results] =
            [&inputs, &outputs].map(|ports| ports.iter().flat_map(Port::variables).collect());
        let wrapper = format!("{}_entry{number}", code::stem(&name));
        let function = Function { name: wrapper, origin: Some(function.id), params, results, body };
        code::Entry { name, inputs, outputs, function, obstacle }
    }

    fn port(&self, label: Label, description: InterfaceValue, is_mutable: bool) -> Port {
        let var = |label: Label, ty: PrimType| Var { is_mutable, ..self.out.supply.var(label, ty) };
        let (value, rank) = (var(label, description.ty.element), description.ty.rank);
        let shape = (0..rank).map(|_| var("size".into(), PrimType::I64)).collect();
        let value = if rank > 0 { value.pointing_to(Home::Shared) } else { value };
        Port { description, is_consumed: false, value, shape }
    }

    /// A size is that of the first input to give it. The others must agree.
    fn bind_ports(&mut self, function: &ir::Function, inputs: &[Port]) {
        let params = &function.signature.params;
        // Neither a memory block nor a `unit` is read from the input.
        for param in params {
            if param.ty.is_mem() {
                self.bind(param.name, Value::Mem);
            } else if param.ty.as_prim() == Some(PrimType::Unit) {
                self.bind(param.name, Value::UNIT);
            }
        }
        let (scalars, arrays): (Vec<&Port>, Vec<&Port>) =
            inputs.iter().partition(|input| input.shape.is_empty());
        for input in scalars {
            self.bind(params[input.description.index].name, Value::Scalar(input.value.into()));
        }
        for input in arrays {
            let param = &params[input.description.index];
            for (dimension, &size) in param.ty.shape().iter().enumerate() {
                self.match_size(input, dimension, size);
            }
            let array = View::of_memory(input.value, self.indices(param.ty.shape()));
            self.bind(param.name, Value::Array(array));
        }
    }

    fn match_size(&mut self, input: &Port, dimension: usize, size: Operand) {
        let actual = input.shape[dimension].into();
        if let Some(name) = size.as_var().filter(|name| !self.values.contains_key(&name.tag)) {
            return self.bind(name, Value::Scalar(actual));
        }
        let (argument, expected) = (input.description.path.clone(), self.atom(size));
        let agrees = self.out.binary(BinKind::Eq, actual, expected);
        self.out.push(Kind::Check(agrees, Failure::WrongSize { argument, dimension, actual, expected }));
    }

    fn call_entry(&mut self, function: &ir::Function, outputs: &[Port]) {
        let signature = &function.signature;
        let args = signature.params.iter().map(|param| self.value(param.name)).collect();
        let result = |result: &ir::ReturnType| Binding::new(self.tags.fresh("result"), result.ty.clone());
        let pattern: Vec<Binding> = signature.returns.iter().map(result).collect();
        let results = self.call_function(function, args, &pattern);
        for output in outputs {
            match &results[output.description.index] {
                Value::Array(view) => {
                    self.hand_over(view, output.value);
                    for (&to, size) in output.shape.iter().zip(&view.shape) {
                        let size = self.out.index("size", size);
                        self.out.push(Kind::Assign(to, size));
                    }
                }
                scalar => self.out.push(Kind::Assign(output.value, scalar.atom())),
            }
        }
    }
}
