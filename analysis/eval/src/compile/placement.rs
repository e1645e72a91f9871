//! Puts arrays where their annotations say. All of this emits nothing unless memory is checked.

use std::rc::Rc;

use ir::*;

use super::Compiler;
use crate::buffer::Word;
use crate::layout::element_count;
use crate::machine::{Machine, Object};
use crate::memory::{Block, Sharing};
use crate::step::{Action, Annotation, ScalarOp, Slot};

impl Compiler<'_> {
    pub(super) fn checks_memory(&self) -> bool {
        self.settings.options.check_memory
    }

    pub(super) fn is_placed(&self, binding: &Binding) -> bool {
        self.checks_memory() && binding.ty.memory().is_some()
    }

    /// From here on, the variable's reads and writes go through its index function. No element moves.
    pub(super) fn follow_annotation(&mut self, binding: &Binding) {
        self.place(binding, false);
    }

    /// The same for a result that its statement goes on to write.
    pub(super) fn place_early(&mut self, binding: &Binding) {
        if self.is_placed(binding) {
            self.follow_annotation(binding);
            self.placed_early.insert(binding.name.tag);
        }
    }

    /// The same for a result that any thread may update until its statement ends.
    pub(super) fn place_for_contention(&mut self, binding: &Binding) {
        self.place(binding, true);
    }

    fn place(&mut self, binding: &Binding, is_contended: bool) {
        let Some(memory) = binding.ty.memory().filter(|_| self.checks_memory()) else { return };
        let (array, block) = (self.variable(binding.name).index(), self.slot(memory.block).index());
        let (site, offset) = (self.site(binding), self.formula(&memory.index.offset));
        let strides = memory.index.strides.iter().map(|stride| self.formula(stride)).collect();
        let mut is_per_core = false;
        for_each_name(&binding.ty, |name| is_per_core |= self.cores.contains(&name.tag));
        let annotation = Annotation { array, block, offset, strides, site, is_contended, is_per_core };
        self.emit(Action::Place(Box::new(annotation)));
    }

    pub(super) fn formula(&mut self, exp: &IndexExp) -> usize {
        let (op, operands) = match *exp {
            IndexExp::Leaf(leaf) => return self.word(leaf),
            IndexExp::Un(op, ref x, _) => (ScalarOp::Unary(op), vec![self.formula(x)]),
            IndexExp::Conv(op, ref x, _) => (ScalarOp::Convert(op), vec![self.formula(x)]),
            IndexExp::Bin(op, ref both, _) => {
                (ScalarOp::Binary(op), both.iter().map(|x| self.formula(x)).collect())
            }
        };
        let to = self.new_word();
        self.compute(op, to, &operands);
        to
    }

    pub(super) fn alloc(&mut self, bytes: Operand, block: &Binding) {
        if !self.checks_memory() {
            return;
        }
        let bytes = self.word(bytes);
        // An allocation may be hoisted to where its size is nonsense, as long as it is not used.
        self.new_block(block, move |m| match m.words[bytes] {
            Word { bits, fault: 0 } => (bits as i64).max(0) as u64,
            _ => 0,
        });
    }

    pub(super) fn ensure_direct(&mut self, array: Name, pattern: &[Binding]) {
        let [block, result] = pattern else { unreachable!("the program is well typed") };
        if !self.checks_memory() {
            let old_block = self.lookup(array).1.memory().map_or(Slot::Nothing, |it| self.slot(it.block));
            return self.assign(&self.slots_of(pattern), &[old_block, self.variable(array)]);
        }
        self.new_block_for(block, self.variable(array), &result.ty);
        self.replicate(0, self.variable(array), result);
    }

    /// Gives each array among the parameters of the entry point a block that it just fills.
    pub(super) fn place_inputs(&mut self, params: &[Binding]) {
        let by_tag: TagMap<&Binding> = params.iter().map(|param| (param.name.tag, param)).collect();
        for param in params {
            let Some(memory) = param.ty.memory().filter(|_| self.checks_memory()) else { continue };
            if let Some(block) = memory.block.as_var().and_then(|name| by_tag.get(&name.tag)) {
                self.new_block_for(block, self.variable(param.name), &param.ty);
            }
            self.copy(self.variable(param.name), param);
        }
    }

    fn new_block_for(&mut self, block: &Binding, array: Slot, ty: &Type) {
        let element_size = ty.element().map_or(0, PrimType::byte_size) as u64;
        self.new_block(block, move |m| {
            element_size * element_count(&m.array(array.index()).layout.shape()).unwrap_or(0) as u64
        });
    }

    fn new_block(&mut self, block: &Binding, len: impl Fn(&Machine<'_>) -> u64 + 'static) {
        let (Slot::Object(to), site) = (self.variable(block.name), self.site(block)) else { return };
        let TypeKind::Mem(space) = &block.ty.kind else { unreachable!("the program is well typed") };
        let (is_on_gpu, is_in_registers) = (matches!(space, Space::Named(_)), space.is_registers());
        self.infallible(move |m| {
            let sharing = match m.threads.size_of_this_block() {
                Some(threads) if is_in_registers => Sharing::Registers { threads },
                _ => Sharing::Common,
            };
            m.objects[to] =
                Object::Block(Rc::new(Block::new(len(m), site, is_on_gpu, sharing, m.threads.current())));
        });
    }
}
