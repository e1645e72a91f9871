//! Statements, and the expressions that have no nested body.

use ir::prim::BinKind;
use ir::{
    Assert, Binding, DimIndex, Exp, FlatSlice, Name, Operand, PrimType, Scalar, Slice, SourceBacktrace, Stm,
    TuningParam,
};
use itertools::Itertools;

use super::view::{Cut, Source, View};
use super::{Lowering, Value};
use crate::code::{Atom, Block, Expr, Failure, Home, Index, Kind, MessagePart, Op};

impl Lowering<'_> {
    /// Gives the values of the pattern.
    pub(super) fn statement(&mut self, stm: &Stm) -> Vec<Value> {
        let pattern = &stm.pattern[..];
        let name = || pattern[0].name;
        let value = match &stm.exp {
            Exp::Apply(apply) => return self.call(apply, pattern),
            Exp::Match(match_) => return self.match_(match_, pattern),
            Exp::Loop(loop_) => return self.loop_(loop_, pattern),
            Exp::WithAcc(with_acc) => return self.with_acc(with_acc),
            Exp::Op(op) => return self.op(op, pattern),
            Exp::Missing => unreachable!("a well-typed program is complete"),
            Exp::Operand(x) | Exp::Opaque(x) => self.value(*x),
            Exp::Un(op, x) => self.define(name(), op.ty, Expr::Op(Op::Unary(*op), vec![self.atom(*x)])),
            Exp::Bin(op, x, y) => self.define(
                name(),
                op.result_type(),
                Expr::Op(Op::Binary(*op), vec![self.atom(*x), self.atom(*y)]),
            ),
            Exp::Conv(op, x) => self.define(name(), op.to, Expr::Op(Op::Convert(*op), vec![self.atom(*x)])),
            Exp::Trace(label, x) => self.trace(label, self.value(*x)),
            Exp::Assert(assert) => self.assert(assert, &SourceBacktrace::new([stm])),
            Exp::UserParam(param, default) => {
                let number = self.params.number(TuningParam::user(*param), 0);
                let args = vec![
                    self.out.op(Op::IsSet(number), PrimType::Bool, &[]),
                    self.param(number),
                    self.atom(*default),
                ];
                self.define(name(), PrimType::I64, Expr::Op(Op::Select, args))
            }
            Exp::Array { elements, .. } => Value::Array(self.array(&pattern[0], elements)),
            Exp::Iota { count, start, step, ty } => {
                let source = Source::Iota { start: self.atom(*start), step: self.atom(*step) };
                Value::Array(self.fresh(name(), View::row_major(*ty, source, vec![self.index(*count)])))
            }
            Exp::Replicate(shape, value) => match self.value(*value) {
                value @ (Value::Acc(_) | Value::Mem) => value,
                value @ Value::Scalar(_) if shape.is_empty() => value,
                value => Value::Array(self.fresh(name(), value.to_view().replicate(&self.indices(shape)))),
            },
            Exp::Manifest(array, _) => Value::Array(self.fresh(name(), self.view(*array))),
            Exp::Scratch(element, shape) if shape.is_empty() => {
                Value::Scalar(Atom::Const(Scalar::zero(*element)))
            }
            Exp::Scratch(..) => Value::Array(self.allocate_binding(&pattern[0])),
            Exp::Index(array, slice) => self.load(name(), self.slice(&self.view(*array), slice)),
            Exp::FlatIndex(array, slice) => self.load(name(), self.flat_slice(&self.view(*array), slice)),
            Exp::Update { array, slice, value, safe } => {
                let array = self.writable(self.view(*array));
                if *safe {
                    self.write_in_bounds(&array, slice, *value);
                } else {
                    self.copy(&self.slice(&array, slice), &self.view(*value));
                }
                Value::Array(array)
            }
            Exp::FlatUpdate { array, slice, value } => {
                let array = self.writable(self.view(*array));
                self.copy(&self.flat_slice(&array, slice), &self.view(*value));
                Value::Array(array)
            }
            Exp::Reshape(array, reshape) => {
                let view = self.view(*array);
                let view = if reshape.is_coercion() || view.is_row_major() {
                    view
                } else {
                    self.temporary_copy(&view)
                };
                self.load(name(), view.reshape(self.indices(&reshape.shape)))
            }
            Exp::Rearrange(array, permutation) => {
                self.load(name(), self.view(*array).rearrange(&permutation.order))
            }
            Exp::Concat { dimension, arrays, .. } => {
                Value::Array(self.concat(&pattern[0], *dimension, arrays))
            }
            Exp::UpdateAcc { acc, indices, values, safe } => self.update_acc(*acc, indices, values, *safe),
        };
        vec![value]
    }

    /// Writes to a slice, unless some of it is outside the array.
    pub(super) fn write_in_bounds(&mut self, array: &View, slice: &Slice, value: Operand) {
        let (mut ends, mut sizes) = (Vec::new(), Vec::new());
        for (dim, size) in slice.dims.iter().zip(&array.shape) {
            match self.cut(dim) {
                Cut::Fix(index) => ends.push(index),
                Cut::Range { start, count, stride } => {
                    ends.extend([start.clone(), start + &(count + (-1).into()) * &stride])
                }
            }
            sizes.resize(ends.len(), size.clone());
        }
        self.if_in_bounds(&ends, &sizes, |this| this.copy(&this.slice(array, slice), &this.view(value)));
    }

    pub(super) fn if_in_bounds(
        &mut self,
        indices: &[Index],
        shape: &[Index],
        inside: impl FnOnce(&mut Self),
    ) {
        if indices.is_empty() {
            return inside(self);
        }
        let mut tests = Vec::new();
        for (index, size) in indices.iter().zip(shape) {
            let (index, size) = (self.out.index("at", index), self.out.index("size", size));
            tests.push(self.out.binary(BinKind::ULt, index, size));
        }
        let (is_inside, then) = (self.out.all(tests), self.scoped(inside));
        self.out.push(Kind::If(is_inside, then, Block::new()));
    }

    /// An array that aliases nothing. One that needs no memory gets none until it is written to.
    fn fresh(&mut self, name: Name, view: View) -> View {
        let stays_a_view = match view.home() {
            None => !self.destinations.contains_key(&name.tag),
            Some(Home::Static) => !self.is_consumed(name),
            Some(Home::Stack | Home::Heap | Home::Shared) => false,
        };
        if stays_a_view { view } else { self.copy_for(name, &view) }
    }

    fn array(&mut self, binding: &Binding, elements: &[Operand]) -> View {
        let constant = |&element: &Operand| match self.value(element) {
            Value::Scalar(Atom::Const(value)) => Some(value),
            _ => None,
        };
        if let Some(constants @ [_, ..]) =
            elements.iter().map(constant).collect::<Option<Vec<Scalar>>>().as_deref()
        {
            let literal = self.literal(binding.name, constants);
            return self.fresh(binding.name, literal);
        }
        let array = self.allocate_binding(binding);
        for (&element, index) in elements.iter().zip(0..) {
            self.copy(&array.at(&[index.into()]), &self.view(element));
        }
        array
    }

    fn concat(&mut self, binding: &Binding, dimension: usize, arrays: &[Name]) -> View {
        let joined = match self.concats.remove(&binding.name.tag) {
            Some(joined) => joined.reshape(self.indices(binding.ty.shape())),
            None => self.allocate_binding(binding),
        };
        let mut start = Index::from(0);
        for &array in arrays {
            let part = self.view(array);
            let whole = part.shape[..dimension].iter().map(|size| Cut::range(0.into(), size.clone()));
            let count = part.shape[dimension].clone();
            self.copy(&joined.slice(whole.chain([Cut::range(start.clone(), count.clone())])), &part);
            start = self.shortened(start + count);
        }
        joined
    }

    fn cut(&self, dim: &DimIndex) -> Cut {
        match *dim {
            DimIndex::Fix(index) => Cut::Fix(self.index(index)),
            DimIndex::Range { start, count, stride } => {
                Cut::Range { start: self.index(start), count: self.index(count), stride: self.index(stride) }
            }
        }
    }

    pub(super) fn slice(&self, array: &View, slice: &Slice) -> View {
        array.slice(slice.dims.iter().map(|dim| self.cut(dim)))
    }

    fn flat_slice(&self, array: &View, slice: &FlatSlice) -> View {
        array.flat_slice(
            self.index(slice.offset),
            slice.dims.iter().map(|dim| dim.map(|operand| self.index(operand))),
        )
    }

    fn assert(&mut self, assert: &Assert, backtrace: &SourceBacktrace) -> Value {
        let part = |part: &ir::MessagePart| match part {
            ir::MessagePart::Text(text) => MessagePart::Text(text.to_string()),
            ir::MessagePart::Value(_, PrimType::Unit) => MessagePart::Text("()".to_owned()),
            ir::MessagePart::Value(value, _) => MessagePart::Value(self.atom(*value)),
        };
        let message =
            assert.message.iter().map(part).chain([MessagePart::Text(backtrace.to_string())]).collect_vec();
        self.out.push(Kind::Check(self.atom(assert.condition), Failure::Message(message)));
        Value::UNIT
    }

    fn trace(&mut self, label: &str, value: Value) -> Value {
        if matches!(value, Value::Scalar(_) | Value::Array(_)) {
            let view = self.direct(value.to_view());
            self.out.push(Kind::Trace { label: label.to_owned(), first: view.place(), shape: view.shape });
        }
        value
    }
}
