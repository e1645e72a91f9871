//! Types and bindings.

use super::Printer;
use crate::*;

impl Printer {
    pub(super) fn binding(&mut self, binding: &Binding) {
        self.attrs(&binding.attrs);
        self.mark(binding.name.part);
        self.name(&binding.name);
        self.put(" : ");
        match &binding.aliases {
            None => self.align(|p| p.ty(&binding.ty)),
            Some(aliases) => self.arguments(|p| {
                p.flat(|p| {
                    p.tuple(aliases, Printer::name);
                    p.put(", ");
                    p.ty(&binding.ty);
                });
            }),
        }
    }

    /// Each attribute on a line of its own.
    pub(super) fn attrs(&mut self, attrs: &[Attr]) {
        for attr in attrs {
            self.between("#[", "]", |p| p.attr(attr));
            self.line();
        }
    }

    fn attr(&mut self, attr: &Attr) {
        match attr {
            Attr::Name(name) => self.show(name),
            Attr::Int(value) => self.show(value),
            Attr::Call(name, args) => {
                self.show(name);
                self.between("(", ")", |p| p.commas(args, Printer::attr));
            }
        }
    }

    pub(super) fn ty(&mut self, ty: &Type) {
        self.put(if ty.unique { "*" } else { "" });
        match &ty.kind {
            TypeKind::Prim(prim) => self.put(prim.name()),
            TypeKind::Array(array) => self.array_type(array),
            TypeKind::Missing => self.put("…"),
            TypeKind::Mem(space) => {
                self.put("mem");
                self.space(space);
            }
            TypeKind::Acc(acc) => {
                self.put("acc");
                self.arguments(|p| {
                    p.name(&acc.cert);
                    p.put(", ");
                    p.align(|p| p.shape(&acc.shape));
                    p.put(", ");
                    p.tuple(&acc.elements, Printer::ty);
                });
            }
        }
    }

    fn array_type(&mut self, array: &ArrayType) {
        self.shape(&array.shape);
        self.put(array.element.name());
        if let Some(memory) = &array.memory {
            self.put(" @ ");
            self.memory(memory);
        }
    }

    pub(super) fn shape(&mut self, shape: &[Operand]) {
        shape.iter().for_each(|size| self.between("[", "]", |p| p.operand(size)));
    }

    pub(super) fn space(&mut self, space: &Space) {
        match space {
            Space::Default => {}
            Space::Named(name) => self.show(format_args!("@{name}")),
            Space::Scalar(array) => {
                self.put("@");
                self.array_type(array);
            }
        }
    }

    pub(super) fn memory(&mut self, memory: &Memory) {
        let IndexFunction { offset, strides, shape, .. } = &memory.index;
        self.operand(&memory.block);
        self.space(&memory.space);
        self.put(" ->");
        self.line();
        self.put("{");
        self.align(|p| {
            p.put("offset: ");
            p.flat(|p| p.index_exp(offset));
            for (label, items) in [("strides: [", strides), ("shape: [", shape)] {
                p.put(";");
                p.line();
                p.between(label, "]", |p| p.flat(|p| p.commas(items, Printer::index_exp)));
            }
        });
        self.put("}");
    }

    pub(super) fn index_exp(&mut self, exp: &IndexExp) {
        let args = match exp {
            IndexExp::Leaf(operand) => return self.operand(operand),
            IndexExp::Un(op, x, _) => {
                self.show(op);
                std::slice::from_ref(&**x)
            }
            IndexExp::Conv(op, x, _) => {
                self.show(op);
                std::slice::from_ref(&**x)
            }
            IndexExp::Bin(op, both, _) => {
                self.show(op);
                &both[..]
            }
        };
        args.iter().for_each(|arg| self.between(" (", ")", |p| p.index_exp(arg)));
    }

    pub(super) fn return_type(&mut self, result: &ReturnType) {
        self.ty(&result.ty);
        if !result.param_aliases.is_empty() || !result.result_aliases.is_empty() {
            self.between("#([", "], ", |p| p.commas(&result.param_aliases, Printer::show));
            self.between("[", "])", |p| p.commas(&result.result_aliases, Printer::show));
        }
    }
}
