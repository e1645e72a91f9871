//! What each statement needs to hold, and what to say if it does not. The words are the interpreter's.

use ir::*;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::conditions::{Conditions, truth};

#[derive(Clone)]
pub(super) struct Guard {
    pub(super) condition: Operand,
    pub(super) message: Vec<MessagePart>,
    /// The certificates of the statement, whose asserts have the better message.
    pub(super) after: Vec<Name>,
}

/// Each guard takes those before it for granted.
pub(super) struct Guards {
    /// That no new size is negative. Not even a view that is never used may have one.
    pub(super) sizes: Vec<Guard>,
    pub(super) own: Vec<Guard>,
}

/// Emits the conditions, which cannot fail.
pub(super) fn of(builder: &mut Builder, stm: &Stm, location: &dyn Fn(OwnerId) -> String) -> Guards {
    let guards = Guards { sizes: Vec::new(), own: Vec::new() };
    let mut needs = Needs { conditions: Conditions(builder), stm, location, guards };
    needs.statement();
    needs.guards
}

/// One guard for all those of a view and of the views that it is made from.
pub(super) fn joined(builder: &mut Builder, guards: Vec<Guard>, location: &str) -> Guard {
    let certs = guards.iter().flat_map(|guard| &guard.after).copied().collect_vec();
    let unit = Exp::Operand(Scalar::UNIT.into());
    let cert = builder.certifying(&certs, |builder| builder.scalar("cert", PrimType::Unit, unit));
    let condition =
        guards.iter().fold(truth(true), |all, guard| Conditions(builder).and(all, guard.condition));
    let message =
        Message::new(format!("{location}: this view, or one that it is made from, does not fit its array"));
    Guard { condition, message: message.0, after: cert.as_var().into_iter().collect() }
}

struct Needs<'a> {
    conditions: Conditions<'a>,
    stm: &'a Stm,
    location: &'a dyn Fn(OwnerId) -> String,
    guards: Guards,
}

impl Needs<'_> {
    #[deny(clippy::wildcard_enum_match_arm)]
    fn statement(&mut self) {
        let stm = self.stm;
        match &stm.exp {
            Exp::Bin(op, x, y) if op.kind.needs_nonzero_divisor() => {
                let condition = self.conditions.is_nonzero(*y, op.ty);
                self.need(condition, || {
                    Message::new(format!("division by zero: {op}(")).value(*x, op.ty).text(", 0)")
                });
            }
            Exp::Index(array, slice) | Exp::Update { array, slice, safe: false, .. } => {
                self.slice(*array, slice)
            }
            Exp::FlatIndex(array, slice) | Exp::FlatUpdate { array, slice, .. } => {
                self.flat_slice(*array, slice)
            }
            Exp::UpdateAcc { acc, indices, safe: false, .. } => self.update_acc(*acc, indices),
            Exp::Reshape(array, reshape) => self.reshape(*array, reshape),
            Exp::Concat { dimension, size, arrays } => self.concat(*dimension, *size, arrays),
            Exp::Array { row, .. } => self.sizes(row.shape(), &[]),
            Exp::Iota { count, .. } => self.sizes(&[*count], &[]),
            Exp::Replicate(shape, _) | Exp::Scratch(_, shape) => self.sizes(shape, &[]),
            Exp::Op(op) if stm.exp.has_bodies() => self.results(op, &stm.pattern),
            Exp::Update { safe: true, .. } | Exp::UpdateAcc { safe: true, .. } => {}
            Exp::Missing
            | Exp::Operand(_)
            | Exp::Un(..)
            | Exp::Bin(..)
            | Exp::Conv(..)
            | Exp::Opaque(_)
            | Exp::Trace(..)
            | Exp::Assert(_)
            | Exp::UserParam(..)
            | Exp::Rearrange(..)
            | Exp::Manifest(..)
            | Exp::Apply(_)
            | Exp::Match(_)
            | Exp::Loop(_)
            | Exp::WithAcc(_)
            | Exp::Op(_) => {}
        }
    }

    fn need(&mut self, condition: Operand, message: impl FnOnce() -> Message) {
        self.guards.own.extend(self.guard(condition, message));
    }

    fn guard(&self, condition: Operand, message: impl FnOnce() -> Message) -> Option<Guard> {
        (condition != truth(true)).then(|| {
            let start = Message::new(format!("{}: ", (self.location)(self.stm.id)));
            Guard { condition, message: [start.0, message().0].concat(), after: self.stm.certs.clone() }
        })
    }

    fn shape(&self, array: Name) -> Vec<Operand> {
        self.conditions.0.type_of(array).shape().to_vec()
    }

    /// `known` are the sizes of arrays that exist.
    fn sizes(&mut self, sizes: &[Operand], known: &[Operand]) {
        let mut known: FxHashSet<Operand> = known.iter().copied().collect();
        for &size in sizes.iter().filter(|&&size| known.insert(size)) {
            let condition = self.conditions.is_size(size);
            let message = || Message::new("the size of an array is negative: ").int(size);
            self.guards.sizes.extend(self.guard(condition, message));
        }
    }

    /// A SOAC or kernel makes its arrays before a body has shown that there can be such rows.
    fn results(&mut self, op: &Op, pattern: &[Binding]) {
        let mut known: Vec<Operand> = pattern.iter().map(|binding| binding.name.into()).collect();
        if let Op::Soac(soac) = op {
            known.extend(soac.arrays.iter().flat_map(|&array| self.shape(array)));
        }
        self.sizes(&pattern.iter().flat_map(|binding| binding.ty.shape()).copied().collect_vec(), &known);
    }

    fn slice(&mut self, array: Name, slice: &Slice) {
        let shape = self.shape(array);
        self.sizes(&slice.shape(), &shape);
        let condition = self.conditions.slice_fits(slice, &shape);
        self.need(condition, || {
            let indices = Message::new(format!("`{array}[")).list(&slice.dims, |message, dim| match *dim {
                DimIndex::Fix(index) => message.int(index),
                DimIndex::Range { start, count, stride } => {
                    message.int(start).text(" :+ ").int(count).text(" * ").int(stride)
                }
            });
            indices.out_of_bounds(&shape)
        });
    }

    fn flat_slice(&mut self, array: Name, slice: &FlatSlice) {
        let shape = self.shape(array);
        self.sizes(&slice.shape(), &shape);
        let condition = self.conditions.flat_slice_fits(slice, shape[0]);
        self.need(condition, || {
            let start = Message::new(format!("`{array}[")).int(slice.offset).text("; ");
            let dim = |message: Message, &[count, stride]: &[Operand; 2]| {
                message.int(count).text(" : ").int(stride)
            };
            start.list(&slice.dims, dim).out_of_bounds(&shape)
        });
    }

    fn update_acc(&mut self, acc: Name, indices: &[Operand]) {
        let ty = self.conditions.0.type_of(acc);
        let shape = &ty.as_acc().expect("the program is well typed").shape;
        let condition = self.conditions.slice_fits(&Slice::at(indices, &[]), shape);
        self.need(condition, || {
            let indices = Message::new("index [").list(indices, |message, &index| message.int(index));
            indices.text("] is out of bounds for an accumulator of shape ").shape(shape)
        });
    }

    fn reshape(&mut self, array: Name, reshape: &Reshape) {
        let (old, new) = (self.shape(array), &reshape.shape);
        self.sizes(new, &old);
        let condition = self.conditions.reshape_fits(&old, reshape);
        self.need(condition, || {
            let start = Message::new(format!("`{array}` has shape ")).shape(&old);
            start.text(", so it cannot be given the shape ").shape(new)
        });
    }

    fn concat(&mut self, dimension: usize, size: Operand, arrays: &[Name]) {
        let sizes: Vec<Operand> = arrays.iter().map(|&array| self.shape(array)[dimension]).collect();
        let (total, condition) = self.conditions.add_up_to(&sizes, size);
        self.need(condition, || {
            Message::new("the arrays add up to a size of ").int(total).text(", but the type says ").int(size)
        });
    }
}

struct Message(Vec<MessagePart>);

impl Message {
    fn new(text: impl Into<Text>) -> Message {
        Message(Vec::new()).text(text)
    }

    fn text(mut self, text: impl Into<Text>) -> Message {
        self.0.push(MessagePart::Text(text.into()));
        self
    }

    fn value(mut self, value: Operand, ty: PrimType) -> Message {
        self.0.push(MessagePart::Value(value, ty));
        self
    }

    fn int(self, value: Operand) -> Message {
        self.value(value, PrimType::I64)
    }

    fn list<T>(self, items: &[T], show: impl Fn(Message, &T) -> Message) -> Message {
        let separated = |message: Message, index: usize| if index > 0 { message.text(", ") } else { message };
        items.iter().enumerate().fold(self, |message, (index, item)| show(separated(message, index), item))
    }

    fn shape(self, shape: &[Operand]) -> Message {
        shape.iter().fold(self, |message, &size| message.text("[").int(size).text("]"))
    }

    fn out_of_bounds(self, shape: &[Operand]) -> Message {
        self.text("]` is out of bounds for an array of shape ").shape(shape)
    }
}
