//! Puts arrays where their annotations say. All of this emits nothing unless memory is checked.

use ir::*;

use super::Compiler;
use crate::array::Word;
use crate::layout::{Dim, Layout, element_count};
use crate::machine::{Machine, Object, Slot};
use crate::memory::{Block, Placement};

type Formula = Box<dyn Fn(&Machine<'_>) -> u64>;

impl Compiler<'_> {
    pub(super) fn is_placed(&self, binding: &Binding) -> bool {
        self.options.check_memory && binding.ty.memory().is_some()
    }

    /// From here on, the variable's reads and writes go through its index function. No element moves.
    pub(super) fn follow_annotation(&mut self, binding: &Binding) {
        let (Some(memory), Some(element), true) =
            (binding.ty.memory(), binding.ty.element(), self.is_placed(binding))
        else {
            return;
        };
        let (slot, block, site) =
            (self.variable(binding.name).index(), self.slot(memory.block).index(), self.site(binding));
        let offset = self.formula(&memory.index.offset);
        let strides: Vec<Formula> = memory.index.strides.iter().map(|stride| self.formula(stride)).collect();
        self.infallible(move |m| {
            let Object::Block(block) = &m.objects[block] else { return };
            let mut array = m.array(slot).clone();
            let dims = array
                .layout
                .dims
                .iter()
                .zip(&strides)
                .map(|(dim, stride)| Dim { count: dim.count, stride: stride(m) as i64 });
            let layout = Layout { offset: offset(m) as i64, dims: dims.collect() };
            array.placement = Some(Box::new(Placement { block: block.clone(), layout, element, site }));
            m.set_array(slot, array);
        });
    }

    fn formula(&mut self, exp: &IndexExp) -> Formula {
        match *exp {
            IndexExp::Leaf(leaf) => {
                let slot = self.word(leaf);
                Box::new(move |m| m.words[slot].bits)
            }
            IndexExp::Un(op, ref x, _) => {
                let x = self.formula(x);
                Box::new(move |m| op.apply(x(m)))
            }
            IndexExp::Conv(op, ref x, _) => {
                let x = self.formula(x);
                Box::new(move |m| op.apply(x(m)))
            }
            IndexExp::Bin(op, ref both, _) => {
                let [x, y] = both.each_ref().map(|operand| self.formula(operand));
                Box::new(move |m| op.apply(x(m), y(m)).unwrap_or(0))
            }
        }
    }

    pub(super) fn alloc(&mut self, bytes: Operand, block: &Binding) {
        let bytes = self.word(bytes);
        // An allocation may be hoisted to where its size is nonsense, as long as it is not used.
        self.new_block(block, move |m| match m.words[bytes] {
            Word { bits, fault: 0 } => (bits as i64).max(0) as u64,
            _ => 0,
        });
    }

    pub(super) fn ensure_direct(&mut self, array: Name, pattern: &[Binding]) {
        let [block, result] = pattern else { unreachable!("the program is well typed") };
        if !self.options.check_memory {
            return self.take_over(array, result);
        }
        self.new_block_for(block, self.variable(array), &result.ty);
        self.replicate(0, self.variable(array), result);
    }

    /// Gives each array among the parameters of the entry point a block that it just fills.
    pub(super) fn place_inputs(&mut self, params: &[Binding]) {
        let by_tag: TagMap<&Binding> = params.iter().map(|param| (param.name.tag, param)).collect();
        for param in params {
            let Some(memory) = param.ty.memory().filter(|_| self.options.check_memory) else { continue };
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
        self.step(move |m| {
            m.objects[to] = Object::Block(Block::new(&m.heap, len(m), site, m.code.sites.clone())?);
            Ok(())
        });
    }
}
