//! The stacks on which the forward sweep saves values for the backward sweep.
//!
//! There is one for each type of float, and one of `i64` for all else. Each is an array that grows as needed, so loops of
//! unknown length and shapes that change need nothing special. The backward sweep only moves its tops, and can be repeated.

use ir::prim::{BinKind, ConvKind};
use ir::*;
use itertools::Itertools;

use crate::cells::{Cell, Holding};
use crate::code::{Code, array};

const ELEMENTS: [PrimType; 4] = [PrimType::I64, PrimType::F16, PrimType::F32, PrimType::F64];

/// For each of [`ELEMENTS`], the variables that hold its stack after the forward sweep.
pub(super) struct Tapes([Finished; 4]);

struct Finished {
    capacity: Binding,
    items: Binding,
    top: Binding,
}

/// Has the items and the top of each stack that is used.
pub(super) struct Writer([Option<(Cell, Cell)>; 4]);

pub(super) struct Reader {
    items: [Operand; 4],
    tops: [Cell; 4],
}

/// Room for pops that run before those that are emitted first. Meanwhile each top is a variable that is not bound yet.
pub(super) struct Gap(Vec<(Cell, Binding, Operand)>);

/// Has the tops as the statements after the gap leave them.
pub(super) struct AfterGap(Gap);

impl Tapes {
    pub(super) fn new(code: &mut Code) -> Tapes {
        Tapes(ELEMENTS.map(|element| {
            let capacity = code.builder.binding("capacity", Type::I64);
            let items = code.builder.binding("tape", Type::array(element, vec![capacity.name.into()]));
            Finished { capacity, items, top: code.builder.binding("top", Type::I64) }
        }))
    }

    /// Starts the stacks that these variables need.
    pub(super) fn writer(&self, code: &mut Code, saved: impl Iterator<Item = Name>) -> Writer {
        let used: Vec<usize> = saved.map(|name| stack_of(code.element_of(name))).unique().collect();
        Writer(std::array::from_fn(|stack| {
            used.contains(&stack).then(|| {
                let empty = code.scratch(&Type::array(ELEMENTS[stack], vec![Operand::i64(0)]));
                (
                    code.cell_with("tape", empty, Holding::Resizable),
                    code.cell("top", Type::I64, Holding::Owned),
                )
            })
        }))
    }

    pub(super) fn finish(&self, code: &mut Code, writer: Writer) {
        for (finished, cells) in self.0.iter().zip(writer.0) {
            let Some((items, top)) = cells else { continue };
            let (items, top) = (code.get(items), code.get(top));
            code.assign(&finished.capacity, code.shape_of(items)[0]);
            code.assign(&finished.items, items);
            code.assign(&finished.top, top);
        }
    }

    pub(super) fn reader(&self, code: &mut Code) -> Reader {
        Reader {
            items: self.0.each_ref().map(|it| it.items.name.into()),
            tops: self.0.each_ref().map(|it| code.cell_with("top", it.top.name.into(), Holding::Owned)),
        }
    }
}

impl Writer {
    /// The arrays come first in `saved`.
    pub(super) fn push(&self, code: &mut Code, saved: &[Name]) {
        let (arrays, scalars): (Vec<Name>, Vec<Name>) =
            saved.iter().partition(|&&name| code.type_of(name).is_array());
        for array in arrays {
            let nest = code.begin_nest(&code.shape_of(array));
            let element = code.index(array.into(), &nest.indices);
            self.push_scalars(code, &[element]);
            code.end_nest(nest);
        }
        self.push_scalars(code, &scalars.into_iter().map(Operand::from).collect_vec());
    }

    fn push_scalars(&self, code: &mut Code, scalars: &[Operand]) {
        for (stack, cells) in self.0.iter().enumerate() {
            let values = scalars.iter().filter(|&&it| stack_of(code.element_of(it)) == stack).collect_vec();
            let Some((items, top)) = cells.filter(|_| !values.is_empty()) else { continue };
            let start = code.get(top);
            let end = code.int(BinKind::Add, start, Operand::i64(values.len() as i64));
            code.reserve(items, end);
            for (&value, offset) in values.into_iter().zip(0..) {
                let (position, item) =
                    (code.int(BinKind::Add, start, Operand::i64(offset)), encode(code, value));
                code.write(items, &[position], item);
            }
            code.set(top, end);
        }
    }
}

impl Reader {
    /// Binds scalars that were pushed together.
    pub(super) fn pop_scalars(&self, code: &mut Code, scalars: &[Binding]) {
        for stack in 0..ELEMENTS.len() {
            let bindings =
                scalars.iter().filter(|it| stack_of(code.element_of(it.name)) == stack).collect_vec();
            if bindings.is_empty() {
                continue;
            }
            let start = self.pop(code, stack, Operand::i64(bindings.len() as i64));
            for (binding, offset) in bindings.into_iter().zip(0..) {
                let position = code.int(BinKind::Add, start, Operand::i64(offset));
                let item = code.index(self.items[stack], &[position]);
                let value = decode(code, item, code.element_of(binding.name));
                code.assign(binding, value);
            }
        }
    }

    pub(super) fn pop_array(&self, code: &mut Code, binding: &Binding) {
        let (element, shape) = (code.element_of(binding.name), binding.ty.shape());
        let stack = stack_of(element);
        let count = shape.iter().fold(Operand::i64(1), |count, &size| code.int(BinKind::Mul, count, size));
        let start = self.pop(code, stack, count);
        let slice = code.span(self.items[stack], 0, start, count);
        let items = code.bind("items", Exp::Index(array(self.items[stack]), slice));
        let items = code.reshape(items, shape, false);

        let output = code.output(binding.name.base, &binding.ty);
        let nest = code.begin_nest(shape);
        let item = code.index(items, &nest.indices);
        let value = decode(code, item, element);
        code.write(output, &nest.indices, value);
        code.end_nest(nest);
        let output = code.get(output);
        code.assign(binding, output);
    }

    pub(super) fn leave_gap(&self, code: &mut Code) -> Gap {
        let leave = |&top: &Cell| {
            let (before, after) = (code.get(top), code.builder.binding("top", Type::I64));
            code.set(top, after.name.into());
            (top, after, before)
        };
        Gap(self.tops.iter().map(leave).collect())
    }

    /// Returns where the items start.
    fn pop(&self, code: &mut Code, stack: usize, count: Operand) -> Operand {
        let top = code.get(self.tops[stack]);
        let start = code.int(BinKind::Sub, top, count);
        code.set(self.tops[stack], start);
        start
    }
}

impl Gap {
    /// The next pops are those in the gap.
    pub(super) fn rewind(mut self, code: &mut Code) -> AfterGap {
        for (top, _, other) in &mut self.0 {
            let latest = code.get(*top);
            code.set(*top, std::mem::replace(other, latest));
        }
        AfterGap(self)
    }
}

impl AfterGap {
    pub(super) fn resume(self, code: &mut Code) {
        for (top, after_gap, latest) in self.0.0 {
            if latest != after_gap.name.into() {
                let value = code.get(top);
                code.assign(&after_gap, value);
                code.set(top, latest);
            }
        }
    }
}

fn stack_of(ty: PrimType) -> usize {
    ELEMENTS.iter().position(|&element| element == ty).unwrap_or_default()
}

/// A certificate becomes an item that it certifies, so that its assert is not dead and runs before the backward sweep.
fn encode(code: &mut Code, value: Operand) -> Operand {
    match code.element_of(value) {
        PrimType::Unit => value.as_var().map_or(Operand::i64(1), |cert| code.with_cert(cert, Scalar::i64(1))),
        PrimType::Bool => convert(code, ConvKind::BToI, value, PrimType::I64),
        ty => convert(code, ConvKind::SExt, value, ELEMENTS[stack_of(ty)]),
    }
}

fn decode(code: &mut Code, item: Operand, ty: PrimType) -> Operand {
    match ty {
        PrimType::Unit => {
            let has_passed = convert(code, ConvKind::IToB, item, PrimType::Bool);
            code.assert(has_passed, "the forward sweep has checked this").into()
        }
        PrimType::Bool => convert(code, ConvKind::IToB, item, ty),
        _ => convert(code, ConvKind::SExt, item, ty),
    }
}

fn convert(code: &mut Code, kind: ConvKind, value: Operand, to: PrimType) -> Operand {
    let from = code.element_of(value);
    if from == to { value } else { code.bind("converted", Exp::Conv(ConvOp { kind, from, to }, value)) }
}
