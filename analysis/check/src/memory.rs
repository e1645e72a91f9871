//! Memory blocks and index functions.
//!
//! Like the compiler, this compares the ranks of index functions but not their offsets or strides,
//! except where an array must be contiguous.

use ir::prim::BinKind;
use ir::*;

use crate::Code;
use crate::checker::Checker;
use crate::types::Position;

impl Checker<'_> {
    /// Reports a block or an annotation where there can be none. Returns whether there can.
    pub(crate) fn memory_position(&mut self, ty: &Type, position: Position) -> bool {
        if !self.rules.rep.has_memory() {
            self.not_in_representation(ty.part, "memory in a type");
        } else if position == Position::Plain {
            self.error(Code::Misplaced, ty.part, "this type cannot say anything of memory".to_owned());
        }
        self.rules.rep.has_memory() && position != Position::Plain
    }

    pub(crate) fn memory_annotation(&mut self, ty: &Type, position: Position) {
        let Some(memory) = ty.memory() else {
            // A bug report often quotes statements without their annotations.
            if self.rules.rep.has_memory() && position != Position::Plain && !self.rules.is_fragment {
                let message = "this array needs a memory block and an index function, as in `@ mem_1 -> {…}`";
                self.error(Code::MemoryBlock, ty.part, message.to_owned());
            }
            return;
        };
        if !self.memory_position(ty, position) {
            return;
        }
        let IndexFunction { offset, strides, shape, part } = &memory.index;
        if strides.len().min(shape.len()) != ty.rank() {
            let message = format!(
                "expected {} strides and sizes, found {} and {}",
                ty.rank(),
                strides.len(),
                shape.len()
            );
            return self.error(Code::IndexFunction, *part, message);
        }
        if matches!(position, Position::FunctionResult | Position::BranchResult) {
            // The compiler leaves the names of a callee in these, so they need not be in scope.
            return for_each_name(memory, |name| _ = self.mention(name));
        }
        self.block(&memory.block);
        std::iter::once(offset).chain(strides).for_each(|exp| self.index_exp(exp, PrimType::I64));
        for (written, size) in shape.iter().zip(ty.shape()) {
            if !matches!(written, IndexExp::Leaf(leaf) if sizes_agree(leaf, size)) {
                let message = format!("expected `{size}`, the size in the type, found `{written}`");
                self.error(Code::IndexFunction, written.part(), message);
            } else if !self.type_of(size).agrees_with(&Type::I64) {
                self.index_exp(written, PrimType::I64);
            }
        }
    }

    fn block(&mut self, block: &Operand) {
        let ty = self.operand(block);
        if !ty.is_mem() && !ty.is_missing() {
            self.error(
                Code::MemoryBlock,
                block.part(),
                format!("expected a memory block, found `{block}` of type `{}`", ty.plain()),
            );
        }
    }

    fn index_exp(&mut self, exp: &IndexExp, expected: PrimType) {
        let (args, arg_type, found) = match exp {
            IndexExp::Leaf(leaf) => return self.expect_prim(leaf, expected),
            IndexExp::Un(op, x, _) => (std::slice::from_ref(&**x), op.ty, op.ty),
            IndexExp::Conv(op, x, _) => (std::slice::from_ref(&**x), op.from, op.to),
            IndexExp::Bin(op, both, _) => (&both[..], op.ty, op.result_type()),
        };
        if found != expected {
            return self.error(
                Code::TypeMismatch,
                exp.part(),
                format!("expected `{expected}`, found an operation that yields `{found}`"),
            );
        }
        args.iter().for_each(|arg| self.index_exp(arg, arg_type));
    }

    /// Checks that an array which a body returns is where its result type says.
    pub(crate) fn result_memory(&mut self, value: &Operand, declared: &Memory, results: &[BodyResult]) {
        let ty = self.type_of(value);
        let Some(actual) = ty.memory().map(|memory| memory.block) else { return };
        let Operand::Ext(index, part) = declared.block else {
            if !sizes_agree(&declared.block, &actual) {
                let message =
                    format!("expected an array in `{}`, but `{value}` is in `{actual}`", declared.block);
                self.error(Code::MemoryBlock, value.part(), message);
            }
            return;
        };
        let Some(BodyResult { value: block, .. }) = results.get(index as usize) else {
            return self.error(
                Code::BadExistential,
                part,
                format!("there is no result {index} to be this block"),
            );
        };
        let expected = Type::new(TypeKind::Mem(declared.space.clone()));
        if !self.type_of(block).agrees_with(&expected) {
            let message = format!(
                "`?{index}` must be a `{expected}`, but result {index} is `{block}` of type `{}`",
                self.type_of(block).plain()
            );
            self.error(Code::BadExistential, part, message);
        } else if *block != actual {
            self.warn(
                Code::MemoryBlock,
                block.part(),
                format!("this is returned as the block of `{value}`, which is in `{actual}`"),
            );
        }
    }

    /// A function can only return arrays that start their block and are in row-major order.
    pub(crate) fn expect_direct(&mut self, value: &Operand) {
        let ty = self.type_of(value);
        if let Some(Memory { index, .. }) = ty.memory()
            && (index.offset != IndexExp::constant(0) || !is_row_major(index, IndexExp::constant(1)))
        {
            let message = format!(
                "`{value}` cannot be returned, as it does not fill its block from offset 0 in row-major order"
            );
            self.error(Code::IndexFunction, value.part(), message);
        }
    }

    /// A reshape moves no element, so one index function must be able to describe its result.
    pub(crate) fn expect_reshapable(&mut self, array: Name, reshape: &Reshape) {
        let ty = self.scope.type_of(array);
        let Some(Memory { index, .. }) = ty.memory() else { return };
        let mut old = ty.shape().iter().peekable();
        let only_adds_ones =
            reshape.shape.iter().all(|new| old.next_if_eq(&new).is_some() || *new == Operand::i64(1));
        let is_contiguous = || {
            index.strides.last().is_some_and(|last| is_row_major(index, last.clone()))
                && !index.strides.contains(&IndexExp::constant(0))
        };
        if !(reshape.is_coercion() || (only_adds_ones && old.next().is_none()) || is_contiguous()) {
            let message = format!(
                "`{array}` cannot be reshaped where it is, as its strides are not those of row-major order"
            );
            self.error(Code::IndexFunction, array.part, message);
        }
    }

    /// An array may be in a block of its own pattern only if the expression returns it in that block.
    pub(crate) fn pattern_memory(&mut self, stm: &Stm, positions: &TagMap<u32>) {
        for (index, binding) in stm.pattern.iter().enumerate() {
            let Some(block) = binding.ty.memory().and_then(|memory| memory.block.as_var()) else { continue };
            let Some(&position) = positions.get(&block.tag) else { continue };
            let source = match &stm.exp {
                Exp::Apply(apply) => apply.returns[index].ty.memory().map(|memory| memory.block),
                Exp::Match(match_) => match_.returns[index].memory().map(|memory| memory.block),
                Exp::Loop(loop_) => loop_.params[index].ty.memory().map(|memory| {
                    let carried = loop_
                        .params
                        .get(position as usize)
                        .is_some_and(|param| memory.block == param.name.into());
                    if carried { Operand::Ext(position, Part::WHOLE) } else { memory.block }
                }),
                _ => None,
            };
            if let Some(source) = source.filter(|&source| source != Operand::Ext(position, Part::WHOLE)) {
                let message = format!(
                    "the expression returns this array in `{source}`, and `{block}` is its result {position}"
                );
                self.error(Code::MemoryBlock, block.part, message);
            }
        }
    }
}

/// Whether each stride is the next stride times the next size, written just as the compiler would.
fn is_row_major(index: &IndexFunction, mut expected: IndexExp) -> bool {
    index.strides.iter().zip(&index.shape).rev().all(|(stride, size)| {
        let matches = *stride == expected;
        expected = IndexExp::binary(BinKind::MulNw.at(PrimType::I64), stride.clone(), size.clone());
        matches
    })
}
