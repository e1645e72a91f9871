//! Statements, bodies and the expressions that every representation has.

use super::Printer;
use crate::*;

impl Printer {
    pub(super) fn stm(&mut self, stm: &Stm) {
        self.owned_by(stm.id, |p| {
            if let Some(provenance) = &stm.provenance {
                p.between("\"", "\"", |p| p.put(provenance));
                p.line();
            }
            p.hang(2, |p| {
                p.put("let ");
                p.tall_tuple(&stm.pattern, Printer::binding);
                p.put(" =");
                p.line();
                p.mark(stm.exp_part);
                p.attrs(&stm.attrs);
                if !stm.certs.is_empty() {
                    p.certs(&stm.certs);
                    p.line();
                }
                p.exp(&stm.exp);
            });
        });
    }

    pub(super) fn certs(&mut self, certs: &[Name]) {
        self.between("#{", "}", |p| p.commas(certs, Printer::name));
    }

    pub(super) fn body(&mut self, body: &Body) {
        if body.stms.is_empty() {
            self.mark(body.part);
            return self.results(body);
        }
        self.join(&body.stms, Printer::line, |p, stm| p.stm(stm));
        self.line();
        self.ending(body);
    }

    /// `in {…}`, or `return {…}` for the body of a kernel.
    pub(super) fn ending(&mut self, body: &Body) {
        if body.results.iter().any(|result| result.kind != ResultKind::Plain) {
            return self.kernel_results(body);
        }
        self.mark(body.part);
        self.put("in ");
        self.results(body);
    }

    fn results(&mut self, body: &Body) {
        self.between("{", "}", |p| p.commas(&body.results, Printer::result));
    }

    pub(super) fn lambda(&mut self, lambda: &Lambda) {
        if *lambda == Lambda::default() {
            return self.put("nilFn");
        }
        self.put("\\ ");
        self.tall_tuple(&lambda.params, Printer::binding);
        self.indented_line(|p| {
            p.mark(lambda.returns_part);
            p.put(": ");
            p.tall_tuple(&lambda.returns, Printer::ty);
            p.put(" ->");
            p.line();
            p.body(&lambda.body);
        });
    }

    /// `name(a, b)`
    pub(super) fn call(&mut self, name: &str, args: &[&dyn Fn(&mut Printer)]) {
        self.put(name);
        self.arguments(|p| p.commas(args, |p, arg| p.align(arg)));
    }

    fn call_on<'a>(
        &mut self,
        name: &str,
        first: Option<PrimType>,
        args: impl IntoIterator<Item = &'a Operand>,
    ) {
        self.put(name);
        self.arguments(|p| {
            p.put(first.map_or("", PrimType::name));
            for (index, arg) in args.into_iter().enumerate() {
                p.put(if index > 0 || first.is_some() { ", " } else { "" });
                p.align(|p| p.operand(arg));
            }
        });
    }

    pub(super) fn exp(&mut self, exp: &Exp) {
        match exp {
            Exp::Missing => self.put("…"),
            Exp::Operand(x) => self.operand(x),
            Exp::Un(op, x) => {
                self.show(format_args!("{op} "));
                self.operand(x);
            }
            Exp::Bin(op, x, y) => {
                self.show(op);
                self.between("(", ")", |p| p.commas([x, y], Printer::operand));
            }
            Exp::Conv(op, x) => {
                self.show(format_args!("{} {} ", op.kind.name(), op.from));
                self.operand(x);
                self.show(format_args!(" to {}", op.to));
            }
            Exp::Opaque(x) => self.call_on("opaque", None, [x]),
            Exp::Trace(label, x) => self.call("trace", &[&|p| p.string(label), &|p| p.operand(x)]),
            Exp::Assert(assert) => self.assert(assert),
            Exp::UserParam(name, x) => self.call("user_param", &[&|p| p.show(name), &|p| p.operand(x)]),
            Exp::Array { elements, row } => {
                self.between("[", "] : []", |p| {
                    if row.is_array() {
                        p.column(elements, Printer::operand)
                    } else {
                        p.commas(elements, Printer::operand)
                    }
                });
                self.ty(row);
            }
            Exp::Iota { count, start, step, ty } => {
                self.call_on(&format!("iota{}", ty.bit_width()), None, [count, start, step])
            }
            Exp::Replicate(shape, x) if shape.is_empty() => self.between("copy(", ")", |p| p.operand(x)),
            Exp::Replicate(shape, x) => self.call("replicate", &[&|p| p.shape(shape), &|p| p.operand(x)]),
            Exp::Scratch(element, shape) => self.call_on("scratch", Some(*element), shape),
            Exp::Index(array, slice) => {
                self.name(array);
                self.slice(slice);
            }
            Exp::FlatIndex(array, slice) => {
                self.name(array);
                self.flat_slice(slice);
            }
            Exp::Update { array, slice, value, safe } => {
                self.name(array);
                self.between(if *safe { " with? " } else { " with " }, " = ", |p| p.slice(slice));
                self.operand(value);
            }
            Exp::FlatUpdate { array, slice, value } => {
                self.name(array);
                self.between(" with ", " = ", |p| p.flat_slice(slice));
                self.operand(value);
            }
            Exp::Reshape(array, reshape) => self.reshape(array, reshape),
            Exp::Rearrange(array, permutation) => self.permute("rearrange", array, permutation),
            Exp::Manifest(array, permutation) => self.permute("manifest", array, permutation),
            Exp::Concat { dimension, size, arrays } => {
                let args: Vec<Operand> =
                    std::iter::once(*size).chain(arrays.iter().map(|&array| array.into())).collect();
                self.call_on(&format!("concat@{dimension}"), None, &args);
            }
            Exp::UpdateAcc { acc, indices, values, safe } => self.call(
                if *safe { "update_acc" } else { "update_acc_unsafe" },
                &[&|p| p.name(acc), &|p| p.tuple(indices, Printer::operand), &|p| {
                    p.tuple(values, Printer::operand)
                }],
            ),
            Exp::Apply(apply) => self.apply(apply),
            Exp::Match(match_) => self.match_(match_),
            Exp::Loop(loop_) => self.loop_(loop_),
            Exp::WithAcc(with_acc) => self.between("with_acc(", ")", |p| {
                p.tall_tuple(&with_acc.inputs, Printer::acc_input);
                p.comma_line();
                p.lambda(&with_acc.lambda);
            }),
            Exp::Op(op) => self.op(op),
        }
    }

    pub(super) fn slice(&mut self, slice: &Slice) {
        self.put("[");
        self.commas(&slice.dims, |p, dim| match dim {
            DimIndex::Fix(index) => p.operand(index),
            DimIndex::Range { start, count, stride } => {
                p.operand(start);
                p.between(" :+ ", " * ", |p| p.operand(count));
                p.operand(stride);
            }
        });
        self.put("]");
    }

    fn flat_slice(&mut self, slice: &FlatSlice) {
        self.between("[", "; ", |p| p.operand(&slice.offset));
        self.commas(&slice.dims, |p, dim| p.join(dim, |p| p.put(" : "), Printer::operand));
        self.put("]");
    }

    fn assert(&mut self, assert: &Assert) {
        let part = |p: &mut Printer, part: &MessagePart| match part {
            MessagePart::Text(text) => p.string(text),
            MessagePart::Value(value, ty) => {
                p.operand(value);
                p.show(format_args!(" : {ty}"));
            }
        };
        self.call(
            "assert",
            &[&|p| p.operand(&assert.condition), &|p| {
                p.between("{", "}", |p| p.align(|p| p.commas(&assert.message, part)));
                if let Some(location) = &assert.location {
                    p.put(", ");
                    p.string(location);
                }
            }],
        );
    }

    fn reshape(&mut self, array: &Name, reshape: &Reshape) {
        let ReshapeKind::Splices(splices) = &reshape.kind else {
            let name = if reshape.is_coercion() { "coerce" } else { "reshape" };
            return self.call(name, &[&|p| p.shape(&reshape.shape), &|p| p.name(array)]);
        };
        self.put("reshape");
        self.arguments(|p| {
            p.name(array);
            p.comma_line();
            p.arguments(|p| {
                p.column(splices, |p, splice| {
                    p.show(format_args!("{}::{}=>", splice.start, splice.count));
                    p.shape(&splice.shape);
                });
                p.put(";");
                p.line();
                p.shape(&reshape.shape);
            });
        });
    }

    fn permute(&mut self, name: &str, array: &Name, permutation: &Permutation) {
        let array: &dyn Fn(&mut Printer) = &|p| p.name(array);
        let order: &dyn Fn(&mut Printer) = &|p| p.arguments(|p| p.commas(&permutation.order, Printer::show));
        self.call(
            name,
            &if self.dialect.has(Form::ArrayBeforePermutation) { [array, order] } else { [order, array] },
        );
    }

    fn apply(&mut self, apply: &Apply) {
        self.put(if apply.safe { "apply " } else { "apply <unsafe> " });
        self.show(apply.function);
        self.arguments(|p| {
            p.commas(&apply.args, |p, arg| {
                p.align(|p| {
                    p.put(if arg.starred { "*" } else { "" });
                    p.operand(&arg.value);
                });
            });
        });
        self.line();
        self.mark(apply.returns_part);
        let returns = |p: &mut Printer| p.commas(&apply.returns, Printer::return_type);
        // The alignment came at about the time that provenance did.
        self.between(
            ": {",
            "}",
            |p| if p.dialect.has(Form::Provenance) { p.align(returns) } else { returns(p) },
        );
    }

    fn match_(&mut self, match_: &Match) {
        let sort = match match_.sort {
            MatchSort::Normal => "",
            MatchSort::Fallback => " <fallback>",
            MatchSort::Equiv => " <equiv>",
        };
        if let Some(condition) = match_.condition() {
            self.show(format_args!("if{sort} "));
            self.operand(&condition);
            self.line();
            self.between("then ", " else ", |p| p.branch(&match_.cases[0].body));
        } else {
            self.show(format_args!("match {sort} "));
            self.tuple(&match_.scrutinees, Printer::operand);
            self.line();
            self.join(&match_.cases, Printer::line, |p, case| {
                p.mark(case.values_part);
                p.put("case ");
                p.tuple(&case.values, |p, value| match value {
                    Some(value) => p.show(value),
                    None => p.put("_"),
                });
                p.put(" -> ");
                p.branch(&case.body);
            });
            self.line();
            self.put("default -> ");
        }
        self.branch(&match_.default);
        self.line();
        self.mark(match_.returns_part);
        self.put(": ");
        self.tall_tuple(&match_.returns, Printer::ty);
    }

    fn branch(&mut self, body: &Body) {
        if body.stms.is_empty() { self.body(body) } else { self.block(|p| p.body(body)) }
    }

    fn loop_(&mut self, loop_: &Loop) {
        self.between("loop ", " = ", |p| p.tall_tuple(&loop_.params, Printer::binding));
        self.tuple(&loop_.inits, Printer::operand);
        self.line();
        match &loop_.form {
            LoopForm::While(condition) => self.between("while ", " do ", |p| p.operand(condition)),
            LoopForm::For { index, bound } => self.between("for ", " do ", |p| {
                p.mark(index.name.part);
                p.name(&index.name);
                p.between(":", " < ", |p| p.ty(&index.ty));
                p.align(|p| p.operand(bound));
            }),
        }
        self.block(|p| p.body(&loop_.body));
    }

    fn acc_input(&mut self, input: &AccInput) {
        self.between("(", ", ", |p| p.shape(&input.shape));
        self.tuple(&input.arrays, Printer::name);
        if let Some(operator) = &input.operator {
            self.comma_line();
            self.between("(", ")", |p| {
                p.lambda(&operator.lambda);
                p.comma_line();
                p.tuple(&operator.neutral, Printer::operand);
            });
        }
        self.put(")");
    }
}
