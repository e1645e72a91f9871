//! What connects an entry point to the runtime's `main`: a checking wrapper, and a table of its values.

use ir::{Binding, Function, Interface, InterfaceValue, Operand, PrimType, Scalar};

use super::slot::Slot;
use super::{Emitter, Value};
use crate::{Error, c};

pub(crate) struct Entry<'a> {
    pub(crate) name: &'a str,
    pub(crate) function: &'a Function,
    pub(crate) interface: Interface,
    /// Why it cannot be built. It then fails when it is called.
    pub(crate) obstacle: Option<Error>,
}

/// The `rt_type` with this name in the value format.
pub(super) fn runtime_type(name: &str) -> String {
    format!("RT_{}", name.to_uppercase())
}

impl Entry<'_> {
    fn wrapper(&self, number: usize) -> String {
        format!("{}_entry{number}", c::stem(self.name))
    }
}

impl Emitter<'_> {
    pub(super) fn entries(&mut self, entries: &[Entry<'_>]) {
        for (number, entry) in entries.iter().enumerate() {
            self.attribute_to(entry.function.id);
            self.code.blank_line();
            self.block(
                format_args!(
                    "static void {}(const rt_value *inputs, rt_value *outputs)",
                    entry.wrapper(number)
                ),
                |this| match &entry.obstacle {
                    Some(error) => {
                        this.code.line(format_args!("rt_fail(\"%s\", {});", c::string(&error.to_string())))
                    }
                    None => {
                        this.bind_inputs_of(entry);
                        this.call_entry(entry);
                    }
                },
            );
            self.forget_locals();
        }
        self.code.origin = None;
        self.code.blank_line();
        self.code.open("const rt_entry rt_entries[] =");
        for (number, entry) in entries.iter().enumerate() {
            let params = &entry.function.signature.params;
            self.code.open(format_args!(
                "{{{}, {}, (const rt_port[])",
                c::string(entry.name),
                entry.wrapper(number)
            ));
            for input in &entry.interface.inputs {
                self.port(input, input.ty.rank > 0 && params[input.index].ty.unique);
            }
            self.code.line("{0}}, (const rt_port[]) {");
            entry.interface.outputs.iter().for_each(|output| self.port(output, false));
            self.code.line("{0}}");
            self.code.close_with("},");
        }
        self.code.line("{0}");
        self.code.close_with("};\n");
        self.finish_function();
    }

    fn port(&mut self, value: &InterfaceValue, consumed: bool) {
        let (name, ty) = (c::string(&value.path), runtime_type(&value.ty.element_name()));
        self.code.line(format_args!("{{{name}, {ty}, {}, {}}},", value.ty.rank, u8::from(consumed)));
    }

    /// A size is that of the first input to give it. The others must agree.
    fn bind_inputs_of(&mut self, entry: &Entry<'_>) {
        let params = &entry.function.signature.params;
        let inputs = entry
            .interface
            .inputs
            .iter()
            .enumerate()
            .map(|(position, input)| (position, input, &params[input.index]));
        let (scalars, arrays): (Vec<_>, Vec<_>) = inputs.partition(|(_, input, _)| input.ty.rank == 0);
        // Neither a memory block nor a `unit` is read from the input.
        for param in params {
            if param.ty.is_mem() {
                self.bind(param.name, Value::Mem);
            } else if param.ty.as_prim() == Some(PrimType::Unit) {
                self.bind(param.name, self.value(Scalar::UNIT));
            }
        }
        for (position, input, param) in scalars {
            let ty = input.ty.element;
            let value =
                self.define(param.name, ty, format_args!("inputs[{position}].scalar.{}", c::type_name(ty)));
            self.bind(param.name, value);
        }
        for (position, input, param) in arrays {
            for (dimension, &size) in param.ty.shape().iter().enumerate() {
                self.match_size(
                    &input.path,
                    dimension,
                    size,
                    &format!("inputs[{position}].shape[{dimension}]"),
                );
            }
            let slot = Slot::new(self.names.variable(param.name), &param.ty);
            for ((ty, ident), field) in slot.variables().into_iter().zip(["data", "block"]) {
                self.code.line(format_args!("{ty}{ident} = inputs[{position}].{field};"));
            }
            let param = std::slice::from_ref(param);
            self.bind_all(param, self.contents(&[slot], param));
        }
    }

    fn match_size(&mut self, path: &str, dimension: usize, size: Operand, actual: &str) {
        if let Some(name) = size.as_var().filter(|name| !self.values.contains_key(&name.tag)) {
            let value = self.define(name, PrimType::I64, actual);
            return self.bind(name, value);
        }
        let (expected, path) = (self.atom(size), c::string(path));
        self.code.line(format_args!(
            "if ({actual} != {expected}) rt_wrong_size({path}, {dimension}, {actual}, {expected});"
        ));
    }

    fn call_entry(&mut self, entry: &Entry<'_>) {
        let signature = &entry.function.signature;
        let args = signature.params.iter().map(|param| self.value(param.name)).collect();
        let pattern: Vec<Binding> = signature
            .returns
            .iter()
            .map(|result| Binding::new(self.tags.fresh("result"), result.ty.clone()))
            .collect();
        let results = self.call_function(entry.function, args, &pattern);
        for (position, output) in entry.interface.outputs.iter().enumerate() {
            let (to, view) = (format!("outputs[{position}]"), results[output.index].to_view());
            let Some(memory) = view.memory() else {
                self.code.line(format_args!(
                    "{to}.scalar.{} = {};",
                    c::type_name(view.element),
                    view.first()
                ));
                continue;
            };
            let block = self.give_reference(memory);
            self.code.line(format_args!("{to}.data = {}, {to}.block = {block};", view.address()));
            for (dimension, size) in view.shape.iter().enumerate() {
                self.code.line(format_args!("{to}.shape[{dimension}] = {size};"));
            }
        }
    }
}
